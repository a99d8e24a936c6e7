"""Adding to and removing from comma-separated lists: arguments, parameters, items, imports.

`ast` knows nothing of commas and redundant parentheses, so libcst says where they are.
"""

from __future__ import annotations

import ast
from collections.abc import Collection, Iterator, Sequence
from itertools import groupby
from typing import TYPE_CHECKING, NamedTuple

from tslint.edits.layout import LINE_END, Layout
from tslint.edits.splices import Phase, Splice, Unfixable, insertion
from tslint.syntax.nodes import Function

if TYPE_CHECKING:
    import libcst as cst
    from libcst.metadata import CodePosition


class Item(NamedTuple):
    start: int
    end: int
    # Just past its comma, or `end` if it has none.
    stop: int


class Items(NamedTuple):
    items: list[Item]
    # The offset of the closing bracket, or the end of a list that has none.
    close: int


def items(
    node: ast.Call | ast.List | ast.Tuple | ast.ImportFrom | Function, layout: Layout
) -> Items:
    import libcst as cst
    from libcst.metadata import MetadataWrapper, WhitespaceInclusivePositionProvider

    start = layout.source.offset(layout.source.span(node).start)
    if isinstance(node, Function):
        prefix, code = "", layout.text[start : layout.start(node.body[0])] + "pass"
    elif isinstance(node, ast.ImportFrom):
        prefix, code = "", layout.text[start : layout.end(node)]
    else:
        prefix, code = "[", f"[{layout.text[start : layout.end(node)]}]"
    try:
        module = cst.parse_module(code + "\n")
        ranges = MetadataWrapper(module, True).resolve(WhitespaceInclusivePositionProvider)
    except (cst.ParserSyntaxError, RecursionError) as error:
        raise Unfixable(f"libcst cannot read line {node.lineno}") from error
    line_starts = [0, *(match.end() for match in LINE_END.finditer(code + "\n"))]

    def offset(position: CodePosition) -> int:
        return start - len(prefix) + line_starts[position.line - 1] + position.column

    def item(member: cst.CSTNode) -> Item:
        first = offset(ranges[member].start)
        trivia = (cst.Comma, cst.BaseParenthesizableWhitespace)
        parts = [part for part in member.children if not isinstance(part, trivia)]
        end = offset(ranges[parts[-1]].end) if parts else first + 1
        commas = [part for part in member.children if isinstance(part, cst.Comma)]
        return Item(first, end, offset(ranges[commas[0].whitespace_after].start) if commas else end)

    concrete = module.body[0]
    if isinstance(concrete, cst.FunctionDef):
        close = offset(ranges[concrete.params].end)
        return Items([item(member) for member in concrete.params.children], close)
    return Items([item(member) for member in _members(concrete)], layout.end(node) - 1)


def _members(line: cst.CSTNode) -> Sequence[cst.CSTNode]:
    import libcst as cst

    match line.children[0]:
        case cst.ImportFrom(names=[*names]):
            return names
        case cst.Expr(value=cst.List(elements=[only])):
            match only.value:
                case cst.Call(args=members) | cst.List(elements=members):
                    return members
                case cst.Tuple(elements=members):
                    return members
    raise Unfixable("the list has no brackets")


def edit(
    sequence: Items,
    layout: Layout,
    *,
    added: Sequence[tuple[int, str]] = (),
    removed: Collection[int] = (),
) -> Iterator[Splice]:
    """Insert code before the items at given indices, or past the last, and remove other items."""
    every = sequence.items
    kept = [index for index in range(len(every)) if index not in removed]
    one_a_line = bool(every) and all(layout.starts_line(item.start) for item in every[1:] or every)
    trailing = []
    for rank, (index, code) in enumerate(added):
        following = next((every[other] for other in kept if other >= index), None)
        if following is None:
            trailing.append(code)
            continue
        breaks = one_a_line and layout.starts_line(following.start)
        gap = _line_break(following, layout) if breaks else " "
        yield insertion(following.start, f"{code},{gap}", Phase.LIST_ITEM, rank)
    if trailing and kept:
        yield from _append(trailing, every[kept[-1]], one_a_line and not removed, layout)
    elif trailing:
        yield insertion(
            every[0].start if every else sequence.close, ", ".join(trailing), Phase.LIST_ITEM
        )
    for is_removed, run in groupby(range(len(every)), lambda index: index in removed):
        if is_removed:
            indices = list(run)
            yield _remove(every, indices[0], indices[-1], layout)


def _line_break(item: Item, layout: Layout) -> str:
    return layout.newline(item.start) + layout.line_indent(item.start)


def _append(codes: list[str], last: Item, one_a_line: bool, layout: Layout) -> Iterator[Splice]:
    gap = _line_break(last, layout) if one_a_line else " "
    line_end = layout.line_end(last.stop)
    if not (one_a_line and layout.text[last.stop : line_end].lstrip().startswith("#")):
        yield insertion(last.end, "".join(f",{gap}{code}" for code in codes), Phase.LIST_ITEM)
    # A comment after the last item stays with that item.
    elif last.stop > last.end:
        yield insertion(line_end, "".join(f"{gap}{code}," for code in codes), Phase.LIST_ITEM)
    else:
        yield insertion(last.end, ",", Phase.LIST_ITEM)
        yield insertion(line_end, gap + f",{gap}".join(codes), Phase.LIST_ITEM)


def _remove(every: list[Item], first: int, last: int, layout: Layout) -> Splice:
    start, stop = every[first].start, every[last].stop
    rest = layout.text[stop : layout.line_end(stop)].strip()
    if layout.starts_line(start) and not rest:
        return Splice(layout.line_start(start), layout.next_line(stop), "")
    if last + 1 < len(every) and layout.row(every[last + 1].start) == layout.row(stop):
        return Splice(start, every[last + 1].start, "")
    if first > 0 and not layout.comments(every[first - 1].end, start):
        return Splice(every[first - 1].end, every[last].end, "")
    return Splice(start, stop, "")
