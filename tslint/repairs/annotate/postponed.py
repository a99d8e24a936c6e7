"""Doing without `from __future__ import annotations`, which hides class-level annotations."""

import ast
from collections.abc import Iterator

from tslint.infer.python import lineage
from tslint.infer.python import values as eager
from tslint.infer.python.namespaces import Namespace
from tslint.intents import DeleteStatement, Intent, Replace, ReplaceStatement
from tslint.project.index import is_spelled
from tslint.repairs.annotate.spelling import SINCE, annotations_in
from tslint.syntax.nodes import Definition, Function, items_of
from tslint.syntax.outline import outline
from tslint.syntax.scopes import binders_of, dotted_name
from tslint.syntax.source import Source

# Classes that every Python and every torch has.
_CLASSES = {
    *(
        f"builtins.{each}"
        for each in "int float complex bool str bytes list tuple dict set".split()
    ),
    *(f"torch.{each}" for each in "Tensor Size device dtype Generator nn.Parameter".split()),
    *("typing.Any", "typing.Callable", "numpy.ndarray"),
}
# How many arguments each takes, if that is fixed. Once evaluated, a wrong number raises.
_ARITIES = {
    **dict.fromkeys("Optional List Sequence Iterable Iterator Set Type ClassVar Final".split(), 1),
    **dict.fromkeys(("Dict", "Mapping", "Callable"), 2),
    **dict.fromkeys(("Tuple", "Union", "Literal", "list", "tuple", "dict", "set", "type")),
}


def evaluate_annotations(namespace: Namespace) -> list[Intent] | None:
    """Remove the import, if it is there, and quote what some Python might fail to evaluate."""
    if not namespace.postpones_annotations:
        return []
    source = namespace.source
    intents = list(_without_import(source))
    for node in annotations_in(source):
        is_plain = _can_be_evaluated(node, namespace) and not _is_read_as_text(node, namespace)
        if _is_local(node, source) or is_plain:
            continue
        if any(mark in (text := ast.unparse(node)) for mark in '"\\'):
            return None
        intents.append(Replace(source.span(node), f'"{text}"'))
    return intents


def _without_import(source: Source) -> Iterator[Intent]:
    for statement in source.tree.body:
        if isinstance(statement, ast.ImportFrom) and statement.module == "__future__":
            others = [each.name for each in statement.names if each.name != "annotations"]
            if not others:
                yield DeleteStatement(source.span(statement))
            elif len(others) < len(statement.names):
                code = f"from __future__ import {', '.join(others)}"
                yield ReplaceStatement(source.span(statement), code)


def _is_local(annotation: ast.expr, source: Source) -> bool:
    """Python never evaluates that of an assignment in a function."""
    parent, *around = outline(source).ancestors(annotation)
    scope = next((each for each in around if isinstance(each, Definition)), None)
    return isinstance(parent, ast.AnnAssign) and isinstance(scope, Function)


def _is_read_as_text(annotation: ast.expr, namespace: Namespace) -> bool:
    """Whether it is a dataclass's, in a project that may look at the types of the fields."""
    source, project = namespace.source, namespace.program.project
    field, owner, *_ = outline(source).ancestors(annotation)
    is_field = isinstance(field, ast.AnnAssign) and getattr(owner, "decorator_list", None)
    readers = ("fields", "__dataclass_fields__", "__annotations__")
    return bool(is_field) and any(is_spelled(each, source, project) for each in readers)


def _can_be_evaluated(node: ast.expr, namespace: Namespace) -> bool:
    python = namespace.program.project.python_version
    match node:
        case ast.Constant(value):
            # Inside brackets a string is parsed, and older releases refuse a number.
            is_whole = not isinstance(outline(namespace.source).parent(node), ast.expr)
            return is_whole or value is None or (isinstance(value, str) and value.isidentifier())
        case ast.Subscript(head, index):
            home, _, name = (dotted_name(head, namespace.source) or "").rpartition(".")
            parts = items_of(index)
            exists = home in ("typing", "torch.jit") or (
                home in ("builtins", "collections.abc") and python >= SINCE["builtin-generics"]
            )
            if name not in _ARITIES or _ARITIES[name] not in (None, len(parts)):
                return False
            match name.lower(), parts:
                case "callable", [ast.List(arguments), result]:
                    parts = [*arguments, result]
                case "callable", [ast.Constant(dots), part] if dots is Ellipsis:
                    parts = [part]
                case "tuple", [part, ast.Constant(dots)] if dots is Ellipsis:
                    parts = [part]
                case "callable", _:
                    return False
            return (
                exists
                and _is_defined(head, namespace.source)
                and all(_can_be_evaluated(each, namespace) for each in parts)
            )
        case ast.BinOp(left, ast.BitOr(), right) if python >= SINCE["union-operator"]:
            is_quoted = any(isinstance(getattr(each, "value", 0), str) for each in (left, right))
            return not is_quoted and all(_can_be_evaluated(e, namespace) for e in (left, right))
    name = dotted_name(node, namespace.source) or ""
    held = namespace.lookup(node.id) if isinstance(node, ast.Name) else None
    is_class = (
        name in _CLASSES
        or isinstance(held, eager.Class)
        or lineage.is_module(eager.External(name), namespace.program.table)
    )
    return is_class and _is_defined(node, namespace.source)


def _is_defined(node: ast.expr, source: Source) -> bool:
    """Whether an earlier top-level statement binds its first name, and no class around it does."""
    if not isinstance(node, ast.Name):
        return isinstance(node, ast.Attribute) and _is_defined(node.value, source)
    tree = outline(source)
    owner = tree.enclosing(node, ast.ClassDef)
    if owner and binders_of(node.id, owner):
        return False
    statements = map(tree.statement, binders_of(node.id, source.tree))
    earlier = (each for each in statements if (each.end_lineno or 0) < node.lineno)
    is_builtin = dotted_name(node, source) == f"builtins.{node.id}"
    return is_builtin or any(tree.parent(each) is source.tree for each in earlier)
