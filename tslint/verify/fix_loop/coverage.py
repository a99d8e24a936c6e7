"""Whether the code that a fix edits was run when results were compared.

It is looked for in the original, since a fix may add code that eager mode is not meant to reach.
"""

import ast
import re
from collections.abc import Callable, Iterator, Sequence
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import accumulate

from tslint import intents
from tslint.intents import anchor
from tslint.project import Project, Source, split_lines
from tslint.project.observations import has_effect
from tslint.spans import Span
from tslint.syntax.nodes import Definition, Function, walk
from tslint.verify.fix_loop.excerpts import statements
from tslint.verify.fix_loop.steps import Step
from tslint.verify.trials import Trial

_Code = ast.stmt | ast.expr
_Splitter = Callable[[str], list[str]]
# These change no code that was there.
_ADDITIONS = (
    intents.DeclareAttribute
    | intents.ListName
    | intents.AddDecorator
    | intents.RemoveDecorator
    | intents.AddMethod
    | intents.AddDefinition
)
_LINES_THEN_WORDS = (split_lines, re.compile(r"\w+|\W").findall)


def never_run(step: Step, original: Project, trials: Sequence[Trial]) -> Span | None:
    """The first place that a step edits and that none of the original's trials has run."""
    missed = []
    for intent in step.fix.intents:
        if isinstance(intent, _ADDITIONS):
            continue
        at = anchor(intent)
        source = original.source(at.path)
        place = _in_original(at, step.before.source(at.path), source)
        for code in _edited(place, source, isinstance(intent, intents.ReplaceStatement)):
            if not any(trial.has_run(at.path, code) for trial in trials):
                missed.append(source.span(code))
    return min(missed, default=None)


def _edited(place: Span, source: Source, is_replaced: bool) -> Iterator[_Code]:
    """What must have run for an edit to show. Code outside functions runs on import."""
    around = list(_statements_around(place, source))
    if not any(isinstance(each, Function) for each in around):
        return
    statement = around[-1]
    inner = [each for each in statements(statement) if has_effect(each)]
    if is_replaced:
        yield from (each for each in inner if not isinstance(each, ast.Raise))
    # A signature shows only in a call, and the header of a loop only in a round.
    if isinstance(statement, Function | ast.For):
        yield from inner[:1]
    elif has_effect(statement):
        yield statement
        yield from _skippable(statement, place, source)


def _statements_around(place: Span, source: Source) -> Iterator[ast.stmt]:
    """The outermost first."""
    scope: ast.AST | None = source.tree
    while scope is not None:
        holders = [each for each in statements(scope) if source.span(each).contains(place)]
        yield from holders
        scope = holders[-1] if holders and isinstance(holders[-1], Definition) else None


def _skippable(statement: ast.stmt, place: Span, source: Source) -> Iterator[ast.expr]:
    """The parts around a place that a statement can run without."""
    for node in walk(statement):
        match node:
            case ast.IfExp(body=first, orelse=second):
                parts = [first, second]
            case ast.BoolOp(values=[_, *parts]):
                pass
            case ast.Lambda(body=body):
                parts = [body]
            case (
                ast.ListComp(elt=item)
                | ast.SetComp(elt=item)
                | ast.GeneratorExp(elt=item)
                | ast.DictComp(value=item)
            ) if source.span(node).contains(place):
                yield item
                continue
            case _:
                continue
        yield from (each for each in parts if source.span(each).contains(place))


def _in_original(place: Span, edited: Source, original: Source) -> Span:
    """Earlier rounds of fixing have moved a place, or have written the code there."""
    if edited.text == original.text:
        return place
    first, last = edited.offset(place.start), edited.offset(place.end) - 1
    start, end = (
        _moved(each, edited.text, original.text, _LINES_THEN_WORDS) for each in (first, last)
    )
    # A line that was inserted counts as the code that follows it.
    start = len(original.text) - len(original.text[start:].lstrip())
    return Span(place.path, original.position(start), original.position(max(start, end)))


def _moved(offset: int, text: str, other: str, splitters: Sequence[_Splitter]) -> int:
    """Where a character of `text` is in `other`, or else the start of what stands in its place."""
    if not splitters:
        return 0
    for is_equal, here, there in _blocks(text, other, splitters[0]):
        if offset in here:
            inside = offset - here.start
            if not is_equal:
                pieces = text[here.start : here.stop], other[there.start : there.stop]
                inside = _moved(inside, *pieces, splitters[1:])
            return there.start + inside
    return len(other)


@lru_cache(maxsize=8)
def _blocks(text: str, other: str, split: _Splitter) -> list[tuple[bool, range, range]]:
    """Whether each stretch of a text is the same in another, with its place in both."""
    sides = split(text), split(other)
    here, there = ([0, *accumulate(map(len, side))] for side in sides)
    matched = SequenceMatcher(None, *sides, autojunk=False).get_opcodes()
    return [
        (tag == "equal", range(here[first], here[last]), range(there[start], there[end]))
        for tag, first, last, start, end in matched
    ]
