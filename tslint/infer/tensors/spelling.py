"""Other things used as dtypes, and dtypes used as other things."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import Literal

from tslint.infer import types
from tslint.infer.problems import Problem
from tslint.infer.script.values import Call, Form
from tslint.infer.tensors import problems
from tslint.infer.tensors.facts import Dtype, Inferred, Invocation
from tslint.infer.tensors.promotion import ANY
from tslint.infer.tensors.results import LEGACY_DTYPES
from tslint.syntax.outline import outline

_PYTHON = {"bool": "bool", "int": "int64", "float": "float64", "complex": "complex128"}
_NUMPY = {
    **{name: name for name in ANY},
    **_PYTHON,
    **{f"{name}_": dtype for name, dtype in _PYTHON.items()},
    "half": "float16",
    "single": "float32",
    "double": "float64",
    "long": "int64",
}

Kind = Literal["python", "numpy", "string", "legacy"]


def misspelled(inferred: Inferred) -> Iterator[Problem]:
    for invocation in inferred.invocations:
        node = invocation.node
        method = getattr(node.func, "attr", "") if invocation.name == "to" else ""
        slots = [each.value for each in node.keywords if each.arg == "dtype"]
        for slot in [*slots, *node.args] if method else slots:
            match _meant(inferred, slot):
                case (dtype, kind) if (method, kind) != ("type", "legacy"):
                    works = kind == "python" and method != "type"
                    in_eager: Literal["works", "raises"] = "works" if works else "raises"
                    at = inferred.site(slot)
                    yield problems.DtypeSpelling(at, dtype, kind, in_eager, (slot, node))
        if method == "type" and (problem := _tensor_type(inferred, invocation)):
            yield problem


def _meant(inferred: Inferred, node: ast.expr) -> tuple[str, Kind] | None:
    """The dtype that a Python type, a NumPy type, a string or a tensor type stands for."""
    value = inferred.compiled.values.get(node)
    if isinstance(value, Form):
        return (_PYTHON[value.name], "python") if value.name in _PYTHON else None
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        entry = inferred.table.lookup(f"torch.{node.value.removeprefix('torch.')}")
        is_dtype = entry and getattr(entry, "role", None) == "dtype"
        return (entry.name.rpartition(".")[2], "string") if entry and is_dtype else None
    home, _, name = inferred.library_name(node).rpartition(".")
    if home == "numpy" and name in _NUMPY:
        return _NUMPY[name], "numpy"
    if home == "builtins" and name in _PYTHON:
        return _PYTHON[name], "python"
    return (LEGACY_DTYPES[name], "legacy") if home == "torch" and name in LEGACY_DTYPES else None


def _tensor_type(inferred: Inferred, invocation: Invocation) -> Problem | None:
    """The compiler reads `x.type(...)` as `x.to(...)`."""
    node = invocation.node
    match node:
        case ast.Call(args=[ast.Constant(str(name))]) if name.endswith("Tensor"):
            return problems.TensorType(inferred.site(node), name)
        # `y.type(x.type())` becomes `y.to(x)`, which is as good.
        case ast.Call(args=[], keywords=[]) if _is_examined(inferred, node):
            comparison = outline(inferred.compiled.site.source).parent(node)
            call = inferred.compiled.calls.get(comparison) if comparison else None
            # The compiler refuses to compare it with a string.
            return (
                None if call and not call.match else problems.TensorType(inferred.site(node), None)
            )
    return None


def _is_examined(inferred: Inferred, text: ast.AST | None) -> bool:
    """Whether text is compared, searched, returned or used as a key, unlike that of a message."""
    parent = outline(inferred.compiled.site.source).parent(text) if text else None
    return isinstance(parent, ast.Compare | ast.Return | ast.Subscript | ast.Attribute)


def misused(inferred: Inferred) -> Iterator[Problem]:
    """Each use of a dtype in which it matters that the compiler holds it as an int."""
    dtypes = [node for node, fact in inferred.facts.items() if type(fact) is Dtype]
    if not dtypes:
        return
    parents = outline(inferred.compiled.site.source)
    # Most are given by keyword, and that is known without a look at the tree.
    keywords = {each.value for found in inferred.invocations for each in found.node.keywords}
    for node in dtypes:
        if isinstance(node, ast.expr) and node not in keywords:
            yield from _use(inferred, node, parents.parent(node))


def _use(inferred: Inferred, node: ast.expr, parent: ast.AST | None) -> Iterator[Problem]:
    at = inferred.site(node)
    match parent:
        case ast.Compare(left, [ast.Eq() | ast.NotEq() | ast.Is() | ast.IsNot()], [right]):
            other = right if left is node else left
            if meant := _meant(inferred, other):
                explained = (other, parent)
                yield problems.DtypeSpelling(inferred.site(other), *meant, "unequal", explained)
            elif (
                isinstance(other, ast.Constant)
                and type(other.value) is int
                and inferred.runs_eagerly
            ):
                yield problems.DtypeAsValue(at, "number")
        case ast.BinOp(ast.Constant(str()), ast.Mod()):
            yield from _as_text(inferred, node, parent)
        case ast.Call(ast.Name("str") | ast.Attribute(ast.Constant(str()), "format")):
            yield from _as_text(inferred, node, parent)
        case ast.FormattedValue():
            yield from _as_text(inferred, node, outline(at.source).parent(parent))
        case ast.BinOp() if inferred.runs_eagerly:
            yield problems.DtypeAsValue(at, "number")
        case ast.Call() if (call := inferred.compiled.calls.get(parent)) and call.symbol:
            if problem := _positional(inferred, node, parent, call):
                yield problem


def _as_text(inferred: Inferred, dtype: ast.expr, text: ast.AST | None) -> Iterator[Problem]:
    if _is_examined(inferred, text):
        yield problems.DtypeAsValue(inferred.site(dtype), "text")


def _positional(inferred: Inferred, dtype: ast.expr, node: ast.Call, call: Call) -> Problem | None:
    index = next((i for i, each in enumerate(call.arguments) if each.node is dtype), None)
    results = {overload.result for overload in call.overloads}
    if index is None or types.TENSOR not in results:
        return None
    formal = call.match.formals[index] if call.match else None
    if call.match and (not formal or formal.role or call.match.result != types.TENSOR):
        return None
    if call.symbol == "aten::view" and len(call.arguments) == 1:
        return problems.DtypeAsValue(inferred.site(dtype), "view")
    slots = [f for overload in call.overloads for f in overload.formals if f.role == "dtype"]
    if not call.match and not (slots and all(each.keyword_only for each in slots)):
        return None
    has_keyword = bool(slots) and all(each.arg != "dtype" for each in node.keywords)
    parameter = formal.name if formal else None
    at = inferred.site(dtype)
    return problems.PositionalDtype(at, node, call.callee, parameter, has_keyword, (dtype, node))
