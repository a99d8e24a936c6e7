"""Doing without `from __future__ import annotations`, which hides class-level annotations."""

import ast
from collections.abc import Iterator

from tslint.diagnostics import Fix
from tslint.infer.python.namespaces import Namespace
from tslint.intents import DeleteStatement, Intent, Replace, ReplaceStatement
from tslint.project import Source
from tslint.syntax.outline import outline
from tslint.syntax.scopes import binders_of, dotted_name

_MESSAGE = "Remove `from __future__ import annotations`"
_SUBSCRIPTABLE = ("typing.", "collections.abc.", "torch.jit.")
_BUILTIN_GENERICS = {f"builtins.{name}" for name in ("list", "tuple", "dict", "set", "type")}


def evaluate_annotations(namespace: Namespace) -> Fix | None:
    """Remove the import, if it is there, and quote what Python might fail to evaluate."""
    if not namespace.postpones_annotations:
        return Fix(_MESSAGE, ())
    source = namespace.source
    intents = list(_without_import(source))
    is_modern = False
    for node in _evaluated(source):
        if _can_be_evaluated(node, source):
            is_modern |= any(_needs_new_python(each, source) for each in ast.walk(node))
        elif any(mark in (text := ast.unparse(node)) for mark in "'\"\\"):
            return None
        else:
            intents.append(Replace(source.span(node), f'"{text}"'))
    # Every release since torch 2.9 needs Python 3.10.
    release = tuple(map(int, (namespace.program.project.target_torch or "2.9").split(".")))
    assumption = "the file is run by Python 3.10 or later"
    return Fix(_MESSAGE, tuple(intents), assumption if is_modern and release < (2, 9) else None)


def _without_import(source: Source) -> Iterator[Intent]:
    for statement in source.tree.body:
        if isinstance(statement, ast.ImportFrom) and statement.module == "__future__":
            others = [each.name for each in statement.names if each.name != "annotations"]
            if not others:
                yield DeleteStatement(source.span(statement))
            elif len(others) < len(statement.names):
                code = f"from __future__ import {', '.join(others)}"
                yield ReplaceStatement(source.span(statement), code)


def _evaluated(source: Source) -> Iterator[ast.expr]:
    """Every annotation but those of local variables."""
    for node in ast.walk(source.tree):
        match node:
            case ast.arg(annotation=ast.expr() as found):
                yield found
            case ast.FunctionDef() | ast.AsyncFunctionDef() if node.returns:
                yield node.returns
            case ast.AnnAssign(annotation=found):
                scopes = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.Module)
                scope = next(a for a in outline(source).ancestors(node) if isinstance(a, scopes))
                yield from [found] * isinstance(scope, ast.ClassDef | ast.Module)


def _can_be_evaluated(node: ast.expr, source: Source) -> bool:
    name = dotted_name(node.value if isinstance(node, ast.Subscript) else node, source) or ""
    match node:
        case ast.Constant():
            return True
        case ast.Name():
            return _is_defined(node, source)
        case ast.Attribute(owner):
            is_known = name.startswith(("torch.", *_SUBSCRIPTABLE)) or name == "numpy.ndarray"
            return is_known and _can_be_evaluated(owner, source)
        case ast.Subscript(head, index):
            is_generic = name.startswith(_SUBSCRIPTABLE) or name in _BUILTIN_GENERICS
            return is_generic and all(_can_be_evaluated(each, source) for each in (head, index))
        case ast.BinOp(left, ast.BitOr(), right):
            is_quoted = any(isinstance(getattr(each, "value", 0), str) for each in (left, right))
            return not is_quoted and all(_can_be_evaluated(e, source) for e in (left, right))
        case ast.Tuple(items) | ast.List(items):
            return all(_can_be_evaluated(each, source) for each in items)
    return False


def _is_defined(name: ast.Name, source: Source) -> bool:
    """Whether an earlier top-level statement binds it, and no class around it does."""
    tree = outline(source)
    owner = tree.enclosing(name, ast.ClassDef)
    if owner and binders_of(name.id, owner):
        return False
    statements = map(tree.statement, binders_of(name.id, source.tree))
    earlier = (each for each in statements if (each.end_lineno or 0) < name.lineno)
    is_builtin = dotted_name(name, source) == f"builtins.{name.id}"
    return is_builtin or any(tree.parent(each) is source.tree for each in earlier)


def _needs_new_python(node: ast.AST, source: Source) -> bool:
    head = dotted_name(node.value, source) if isinstance(node, ast.Subscript) else None
    return isinstance(node, ast.BinOp) or bool(head and not head.startswith(("typing.", "torch.")))
