"""Adding to and removing from comma-separated lists: arguments, parameters, items, imports."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any, Self

import libcst as cst

from tslint.edits.splices import Unfixable

Gap = cst.BaseParenthesizableWhitespace
_NONE, _SPACE = cst.SimpleWhitespace(""), cst.SimpleWhitespace(" ")
_DEFAULT = cst.MaybeSentinel.DEFAULT
# Where libcst keeps the space between a last item and the closing bracket.
_OWN_GAP: dict[type, str] = {
    cst.Arg: "whitespace_after_arg",
    cst.Param: "whitespace_after_param",
    cst.ParamSlash: "whitespace_after",
}


@dataclass
class Items:
    """The list in a call, a signature, a display or a `from` import."""

    items: list[Any]
    # The space before each item, comments included, and last that before the closing bracket.
    gaps: list[Gap]
    has_trailing_comma: bool

    @classmethod
    def of(cls, node: Any) -> Self:
        items, opening, closing = _parts(node)
        commas = [item.comma for item in items if isinstance(item.comma, cst.Comma)]
        gaps = [opening, *(comma.whitespace_after for comma in commas)]
        ends = [*gaps[len(items) :], *(_own_gap(last) for last in items[-1:]), closing]
        gaps[len(items) :] = [next((gap for gap in ends if not gap.empty), _NONE)]
        return cls(items, gaps, bool(items) and len(commas) == len(items))

    def into(self, node: Any) -> Any:
        # libcst gives the last gap to the last comma, or else to the last item or the bracket.
        closing = _NONE if self.has_trailing_comma and self.items else self.gaps[-1]
        items = []
        for item, gap in zip(self.items, self.gaps[1:], strict=True):
            is_last = item is self.items[-1]
            comma = item.comma if isinstance(item.comma, cst.Comma) else cst.Comma()
            has_comma = self.has_trailing_comma or not is_last
            item = item.with_changes(
                comma=comma.with_changes(whitespace_after=gap) if has_comma else _DEFAULT
            )
            if name := _OWN_GAP.get(type(item)):
                item = item.with_changes(**{name: _NONE if has_comma else closing})
            items.append(item)
        return _with_parts(node, items, self.gaps[0] if items else _NONE, closing)

    @property
    def are_one_to_a_line(self) -> bool:
        return bool(self.items) and all(map(is_break, self.gaps[1:-1] or self.gaps[:1]))

    def insert(self, index: int, item: Any, *, own_line: bool) -> None:
        """A comment stays on the line of the item that it follows."""
        gaps, is_last = self.gaps, index >= len(self.items)
        if not self.items:
            gaps.append(_NONE)
        elif not is_last:
            gaps.insert(index + 1, _ending(gaps[index], None) if own_line else _SPACE)
        elif own_line:
            gaps[-1:] = _ending(gaps[-2], gaps[-1]), _ending(gaps[-1], None, otherwise=gaps[-1])
        else:
            gaps.insert(-1, _SPACE)
        self.items.insert(index, item)

    def remove(self, index: int) -> None:
        before, after = self.gaps[index : index + 2]
        if index == len(self.items) - 1:
            gap = _ending(after, before, otherwise=after)
        else:
            gap = after if index and is_break(after) and not is_break(before) else before
        self.gaps[index : index + 2] = [gap]
        del self.items[index]


def edit(node: Any, added: Sequence[tuple[int, Any]] = (), removed: Collection[int] = ()) -> Any:
    """Insert items before those at given indices, or past the last, and remove others."""
    listed = Items.of(node)
    own_line, gone = listed.are_one_to_a_line, [listed.items[index] for index in removed]
    for count, (index, item) in enumerate(sorted(added, key=lambda each: each[0])):
        listed.insert(index + count, item, own_line=own_line)
    for item in gone:
        listed.remove(listed.items.index(item))
    return listed.into(node)


def is_break(gap: Gap) -> bool:
    return isinstance(gap, cst.ParenthesizedWhitespace)


def _ending(gap: Gap, like: Gap | None, otherwise: Gap = _SPACE) -> Gap:
    """A line break with the indentation of one gap, and the comments of another."""
    if not isinstance(gap, cst.ParenthesizedWhitespace):
        return otherwise
    model = like if isinstance(like, cst.ParenthesizedWhitespace) else cst.ParenthesizedWhitespace()
    return gap.with_changes(first_line=model.first_line, empty_lines=model.empty_lines)


def _own_gap(item: Any) -> Gap:
    return getattr(item, _OWN_GAP.get(type(item), ""), _NONE)


def _parts(node: Any) -> tuple[list[Any], Gap, Gap]:
    match node:
        case cst.Call():
            return [*node.args], node.whitespace_before_args, _NONE
        case cst.FunctionDef():
            return [*node.params.children], node.whitespace_before_params, _NONE
        case cst.List(elements=items, lbracket=left, rbracket=right):
            return [*items], left.whitespace_after, right.whitespace_before
        case cst.Tuple(elements=items, lpar=[*_, opening], rpar=[closing, *_]):
            return [*items], opening.whitespace_after, closing.whitespace_before
        case cst.ImportFrom(names=[*names], lpar=cst.LeftParen() as a, rpar=cst.RightParen() as b):
            return names, a.whitespace_after, b.whitespace_before
        case cst.ImportFrom(names=[*items]) | cst.Tuple(elements=items):
            return [*items], _NONE, _NONE
    raise Unfixable("the list is no longer there")


def _with_parts(node: Any, items: list[Any], opening: Gap, closing: Gap) -> Any:
    match node:
        case cst.Call():
            return node.with_changes(args=items, whitespace_before_args=opening)
        case cst.FunctionDef():
            return node.with_changes(params=_parameters(items), whitespace_before_params=opening)
        case cst.List():
            return node.with_changes(elements=items, rbracket=cst.RightSquareBracket(closing))
        case cst.Tuple():
            rpar = [cst.RightParen(closing), *node.rpar[1:]] if node.rpar else ()
            return node.with_changes(elements=items, rpar=rpar)
    return node.with_changes(names=items, rpar=node.rpar and cst.RightParen(closing))


def _parameters(items: list[Any]) -> cst.Parameters:
    parts: dict[str, Any] = {"params": [], "kwonly_params": []}
    for item in items:
        if isinstance(item, cst.ParamSlash):
            parts |= {"posonly_params": parts["params"], "posonly_ind": item, "params": []}
        elif isinstance(item, cst.ParamStar) or item.star == "*":
            parts["star_arg"] = item
        elif item.star == "**":
            parts["star_kwarg"] = item
        else:
            parts["kwonly_params" if "star_arg" in parts else "params"].append(item)
    return cst.Parameters(**parts)
