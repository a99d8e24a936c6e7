"""What some fixes want of one file: whether they agree, and the splices that they come to."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence

from tslint.edits.changes import Footprint
from tslint.edits.claims import claims, defines_a_name_twice
from tslint.edits.layout import Layout
from tslint.edits.lowering import lower, lower_fully
from tslint.edits.markers import Resolver
from tslint.edits.rewriting import rewrite
from tslint.edits.splices import Splice, Unfixable
from tslint.intents import Intent
from tslint.project.stars import Stars

# Footprints are filed by the stretches of this many characters that they touch.
_STRETCH = 1024


class Demand:
    """One fix's part in one file. Raises Unfixable."""

    def __init__(self, intents: Sequence[Intent], layout: Layout, stars: Stars) -> None:
        self.intents = intents
        changes = lower(intents, Resolver(layout, stars))
        self.footprints = [Footprint.of(change, layout) for change in changes]
        self.answers = dict(claim for intent in intents for claim in claims(intent, layout))
        if defines_a_name_twice(intents, layout):
            raise Unfixable("it gives two functions the same name")
        earlier = Granted()
        for footprint in self.footprints:
            if earlier.clashes(footprint, is_same_fix=True):
                raise Unfixable("two of its edits overlap")
            earlier.file(footprint)


class Granted:
    """The demands on one file that go together."""

    def __init__(self) -> None:
        self._answers: dict[Hashable, Hashable] = {}
        self._footprints: defaultdict[int, list[Footprint]] = defaultdict(list)

    def allows(self, demand: Demand) -> bool:
        agrees = all(self._answers.get(key, own) == own for key, own in demand.answers.items())
        return agrees and not any(self.clashes(e, is_same_fix=False) for e in demand.footprints)

    def add(self, demand: Demand) -> None:
        self._answers |= demand.answers
        for footprint in demand.footprints:
            self.file(footprint)

    def file(self, footprint: Footprint) -> None:
        for stretch in _stretches(footprint):
            self._footprints[stretch].append(footprint)

    def clashes(self, new: Footprint, *, is_same_fix: bool) -> bool:
        return any(
            a.swallows(b, is_same_fix=is_same_fix)
            for stretch in _stretches(new)
            for old in self._footprints[stretch]
            for a, b in ((old, new), (new, old))
        )


def splices_for(demands: Iterable[Demand], layout: Layout, stars: Stars) -> list[Splice]:
    """Raises Unfixable."""
    intents = [intent for demand in demands for intent in demand.intents]
    return rewrite(lower_fully(intents, Resolver(layout, stars)), layout)


def _stretches(footprint: Footprint) -> range:
    return range(footprint.at.start // _STRETCH, footprint.at.end // _STRETCH + 1)
