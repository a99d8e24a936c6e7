"""Names for a hoisted expression, read off the expression."""

import ast
import re
from collections.abc import Iterator

from tslint.repairs.classes.hierarchy import in_snake_case
from tslint.syntax.nodes import last_name

_WORDS: dict[type, str] = {
    ast.Eq: "is",
    ast.Is: "is",
    ast.In: "is",
    ast.NotEq: "is_not",
    ast.IsNot: "is_not",
    ast.NotIn: "is_not",
    ast.Gt: "is_above",
    ast.GtE: "is_at_least",
    ast.Lt: "is_below",
    ast.LtE: "is_at_most",
    ast.And: "and",
    ast.Or: "or",
    ast.Not: "not",
    ast.Add: "plus",
    ast.Sub: "minus",
    ast.USub: "minus",
    ast.Mult: "times",
    ast.Div: "over",
    ast.FloorDiv: "over",
}
_MOST_WORDS = 8


def names_for(node: ast.expr, *, is_test: bool) -> list[str]:
    """The best first: `has_bn` for `self.bn == True`, `config_size` for `self.config.size`."""
    whole = _joined(node)
    match node:
        case ast.Name():
            # Libraries set and look for public names, such as `device`.
            return [f"_{whole}", f"_global_{whole}"]
        case ast.Compare(subject, [ast.Gt() | ast.NotEq() | ast.IsNot()], [ast.Constant(0 | None)]):
            return [f"has_{_joined(subject)}", whole]
        case ast.Compare(subject, [ast.Eq() | ast.Is()], [ast.Constant(True)]):
            return names_for(subject, is_test=True)
        case ast.Attribute() | ast.Subscript() if is_test:
            return [re.sub("^(use_|with_|has_)?", "has_", whole, count=1), f"{whole}_is_set"]
    return [whole]


def _joined(node: ast.expr) -> str:
    words = re.findall(r"[a-z0-9]+", "_".join(_words(node)).lower())
    return re.sub(r"^(?=\d|$)", "is_", "_".join(words[:_MOST_WORDS]))


def _words(node: ast.AST) -> Iterator[str]:
    match node:
        case ast.Name(name):
            yield "" if name == "self" else name
        case ast.Constant(value):
            yield str(value).replace("'", "") or "empty"
        case ast.Attribute(owner, name):
            yield from (*_words(owner), name)
        case ast.Call(ast.Attribute(owner, "get"), [key, *_]):
            yield from (*_words(owner), *_words(key))
        case ast.Call(ast.Name("isinstance"), [subject, asked]):
            yield from (*_words(subject), "is", in_snake_case(last_name(asked) or "listed"))
        case ast.Call(ast.Attribute(ast.Attribute(_, library), name), []):
            yield from (library, name)
        case ast.Call(callee, [first, *_]):
            yield from (last_name(callee) or "", *_words(first))
        case ast.Compare(left, [ast.Eq() | ast.NotEq() as operator], [ast.Attribute() as right]):
            relation = "equals" if isinstance(operator, ast.Eq) else "differs_from"
            yield from (*_words(left), relation, *_words(right))
        case ast.BoolOp(operator, parts):
            yield f"_{_WORDS[type(operator)]}_".join("_".join(_words(each)) for each in parts)
        case _:
            yield _WORDS.get(type(node), "")
            yield from (word for each in ast.iter_child_nodes(node) for word in _words(each))
