"""Taking a constructor's arguments from the examples' real run, where they cannot be worked out."""

from __future__ import annotations

from collections.abc import Mapping

from tslint.diagnostics import Definition
from tslint.infer.python import calls
from tslint.infer.python.frames import Frame, Run
from tslint.infer.python.values import (
    TENSOR,
    Arguments,
    Class,
    Const,
    Entries,
    External,
    Function,
    Instance,
    Items,
    Slot,
    Unknown,
    Value,
    key_of,
    sequence,
)
from tslint.project.observations import Construction, LiveValue
from tslint.syntax.sites import Site

_MAX_DEPTH = 6


def with_live_arguments(cls: Class, arguments: Arguments, frame: Frame) -> Arguments:
    """Of the real calls that fit what is known, each is taken in turn."""
    run = frame.run
    observed = run.program.project.observed
    made = observed.constructions.get(Definition(cls.site.source.path, cls.qualified_name))
    given = (*arguments.positional, *arguments.keywords.values())
    is_open = arguments.more_positional or arguments.more_keywords
    if not made or not (is_open or any(map(_has_gaps, given))):
        return arguments
    fitting = [each for each in made if _fits(each, arguments)]
    if not fitting:
        return arguments
    if len(fitting) > 1:
        run.doubts += 1
    turn = run.live_calls[cls] = run.live_calls.get(cls, -1) + 1
    call = fitting[turn % len(fitting)]
    named = _named(call, arguments)

    def filled(name: str | None, value: Value | None) -> Value:
        live = call.values.get(name or "")
        is_needed = value is None or _has_gaps(value)
        known = _lifted(live, arguments.site, frame) if live and is_needed else None
        return known or value or Unknown("not recorded")

    if is_open and not call.has_more:
        return Arguments([], {n: filled(n, named.get(n)) for n in call.values}, arguments.site)
    names = dict(enumerate(call.positional))
    return arguments._replace(
        positional=[filled(names.get(i), each) for i, each in enumerate(arguments.positional)],
        keywords={name: filled(name, each) for name, each in arguments.keywords.items()},
    )


def live_target(example: Function, entry: int, run: Run) -> Value | None:
    """The module that an entry of an example really gave, built as it was then."""
    where = Definition(example.site.source.path, example.qualified_name)
    targets = run.program.project.observed.targets.get(where, ())
    frame = Frame(run, example.frame.namespace, {})
    return _lifted(targets[entry], example.site, frame) if entry < len(targets) else None


def _named(call: Construction, arguments: Arguments) -> Mapping[str, Value]:
    by_position = () if arguments.more_positional else arguments.positional
    return dict(zip(call.positional, by_position, strict=False)) | arguments.keywords


def _fits(call: Construction, arguments: Arguments) -> bool:
    return all(
        live.kind == "constant" and live.value == value.value
        for name, value in _named(call, arguments).items()
        if isinstance(value, Const) and (live := call.values.get(name))
    )


def _has_gaps(value: Value, depth: int = 0) -> bool:
    """A parameter that no construction site gives is no gap: it stands for every value."""
    match value:
        case Unknown():
            return value.parameter is None
        case _ if depth == _MAX_DEPTH:
            return False
        case Items(items=parts, exact=is_exact):
            pass
        case Entries(entries, is_exact):
            parts = [each for _, each in entries.values()]
        case Instance(is_module=False):
            parts, is_exact = [slot.value for slot in value.attributes.values()], not value.open
        case _:
            return False
    return not is_exact or any(_has_gaps(each, depth + 1) for each in parts)


def _lifted(live: LiveValue, site: Site, frame: Frame) -> Value | None:
    """None unless all of it can be told. A module may have unknown arguments."""
    program = frame.run.program
    cls = None
    if live.definition:
        found = program.namespace(live.definition.path).lookup(live.definition.name)
        if not isinstance(found, Class):
            return None
        cls = found
    lifted = [_lifted(each, site, frame) for each in live.parts]
    if live.kind != "module" and any(each is None for each in lifted):
        return None
    parts = [each or Unknown("not recorded") for each in lifted]
    match live.kind:
        case "constant":
            return Const(live.value)
        case "tensor":
            return TENSOR
        case "list":
            return sequence(list, parts)
        case "tuple":
            return Items(tuple, parts, cls=cls) if cls else sequence(tuple, parts)
        case "dict":
            return Entries(
                {key_of(k): (k, v) for k, v in zip(parts[::2], parts[1::2], strict=True)}
            )
        case "module":
            count = len(parts) - len(live.names)
            keywords = dict(zip(live.names, parts[count:], strict=True))
            callee = cls or program.external(str(live.value))
            return calls.call(callee, Arguments(parts[:count], keywords, site), frame)
        case "object":
            slots = {name: Slot(each, site) for name, each in zip(live.names, parts, strict=True)}
            # What else a dict with attributes answers is up to its class.
            is_open = live.value == "builtins.dict"
            return Instance(cls or External(str(live.value)), site, False, slots, open=is_open)
    return None
