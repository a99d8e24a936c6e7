"""Wrapping a signature that annotations make too long, as black and ruff would.

Only the space between parameters is edited, so fixes that each annotate one do not conflict.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from tslint.edits import sequences
from tslint.edits.layout import LINE_END, Layout
from tslint.edits.splices import Phase, Splice, in_order, insertion, overlap, spliced
from tslint.syntax.nodes import Function, parameters

# A comment that speaks for its own line would lose the parameters that it is about.
_PRAGMA = re.compile(r"(?i)#\s*(noqa|nosec|(type|tslint|pylint|pyright|fmt|yapf)\s*:)")


def wrap_signature(function: Function, edits: Sequence[Splice], layout: Layout) -> list[Splice]:
    """The line breaks to add to `edits`, if the parameters are on one line that they overfill."""
    if not (every := parameters(function)):
        return []
    start, end = layout.line_start(layout.start(every[0])), layout.line_end(layout.end(every[0]))
    own = in_order(each for each in edits if start <= each.start and each.end <= end)
    own = [each for each in own if not LINE_END.search(each.text)]
    if not own or not _fits(layout.text[start:end], layout):
        return []
    if _fits(spliced(layout.text, own, start, end), layout):
        return []
    items, close = sequences.items(function, layout)
    has_pragma = any(map(_PRAGMA.search, layout.comments(start, end)))
    has_own_body = layout.starts_line(layout.start(function.body[0]))
    if has_pragma or not has_own_body or items[0].start < start or items[-1].stop > end:
        return []

    first, last = items[0], items[-1]
    if layout.starts_line(first.start):
        # An earlier fix, or the formatter, has given them a line of their own.
        if not layout.starts_line(close):
            return []
        inner, around = layout.line_indent(start), []
    elif layout.row(close) == function.lineno:
        outer = layout.line_indent(start)
        inner, newline = outer + layout.unit(function), layout.newline(start)
        opening = layout.text.rindex("(", start, first.start) + 1
        around = [
            Splice(opening, first.start, newline + inner, Phase.CLOSE_EXPRESSION),
            Splice(last.stop, close, newline + outer, Phase.HEADER),
        ]
        inside = [each for each in edits if first.start <= each.start and each.end <= last.stop]
        line = inner + spliced(layout.text, in_order(inside), first.start, last.stop)
        # Formatters end a lone parameter with a comma, and take one that is there for a wish.
        if len(items) > 1 and last.stop == last.end and _fits(line, layout):
            return around
    else:
        return []
    breaks = _one_to_a_line(items, layout.newline(start) + inner)
    return around + [each for each in breaks if not any(overlap(each, edit) for edit in edits)]


def _one_to_a_line(items: Sequence[sequences.Item], line_break: str) -> Iterator[Splice]:
    for before, after in pairwise(items):
        yield Splice(before.stop, after.start, line_break, Phase.CLOSE_EXPRESSION)
    if items[-1].stop == items[-1].end:
        yield insertion(items[-1].end, ",", Phase.AFTER_STATEMENT)


def _fits(line: str, layout: Layout) -> bool:
    return len(line.expandtabs(4)) <= layout.line_length
