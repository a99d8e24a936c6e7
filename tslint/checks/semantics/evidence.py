"""What a value is in Python, where its TorchScript type does not tell."""

from __future__ import annotations

import ast

from tslint.checks.semantics import flow
from tslint.infer import types
from tslint.infer.python import values as eager
from tslint.infer.script.units import Compiled
from tslint.infer.script.values import VARIES, Form, Submodule
from tslint.infer.tensors.facts import Parts, Size
from tslint.infer.tensors.flow import infer
from tslint.infer.tensors.promotion import INEXACT, INTEGRAL

_MAX_DEPTH = 12


def builtin_called(compiled: Compiled, node: ast.Call) -> str | None:
    """The built-in function that both modes take a call for."""
    form = compiled.values.get(node.func)
    if type(form) is not Form or type(node.func) is not ast.Name:
        return None
    return None if shadowing(compiled, form.name) else form.name


def shadowing(compiled: Compiled, name: str) -> eager.Function | eager.External | None:
    """The function that the file has put in a built-in one's place."""
    found = compiled.function.original.frame.find(name)
    if isinstance(found, eager.External):
        return None if found.name.startswith("builtins.") else found
    return found if isinstance(found, eager.Function) else None


def is_assumed(compiled: Compiled, node: ast.AST) -> bool:
    """Whether it is a Tensor only for want of an annotation, and so anything in Python."""
    typed = compiled.typed(node)
    return bool(typed and typed.origin and typed.origin.kind == "unannotated")


def constant(compiled: Compiled, node: ast.expr) -> object:
    """The value of a literal, or of a variable or attribute that holds one; else `VARIES`."""
    found = flow.sources(compiled, node)
    typed = compiled.typed(found[0]) if len(found) == 1 else None
    if typed and typed.origin and isinstance(typed.origin.held, eager.Const):
        return typed.origin.held.value
    return typed.constant if typed else VARIES


def is_integral(compiled: Compiled, node: ast.expr, depth: int = 0) -> bool | None:
    """Whether a tensor, or the result of `item()`, holds integers. None if nothing suggests either.

    Where inference has no dtype, a parameter of the model or the output of a layer counts as float.
    """
    found, inferred = compiled.type_of(node), infer(compiled)
    if found in (types.INT, types.BOOL, types.FLOAT):
        return found != types.FLOAT
    dtypes = inferred.tensor(node).dtypes
    if dtypes <= INTEGRAL or dtypes <= INEXACT:
        return dtypes <= INTEGRAL
    if depth > _MAX_DEPTH:
        return None
    verdicts = {_of_source(compiled, each, depth + 1) for each in flow.sources(compiled, node)}
    return verdicts.pop() if len(verdicts) == 1 else False if False in verdicts else None


def _of_source(compiled: Compiled, node: ast.expr | ast.arg, depth: int) -> bool | None:
    typed, call = compiled.typed(node), compiled.calls.get(node)
    match node:
        case ast.arg():
            return (
                False
                if any(_needs_floats(compiled, u) for _, u in flow.uses(compiled, node))
                else None
            )
        case ast.Attribute() if typed and typed.origin and typed.origin.module_type:
            member = typed.origin.module_type.members.get(node.attr)
            return None if member and member.slot.kind != "parameter" else False
        case ast.Subscript(inner) | ast.UnaryOp(operand=inner):
            return is_integral(compiled, inner, depth)
        case ast.BinOp(left, _, right):
            # Only one side is followed far, which keeps long formulas cheap.
            sides = is_integral(compiled, left, depth), is_integral(compiled, right, depth + 6)
            return False if False in sides else all(sides) or None
        case ast.Call() if _needs_floats(compiled, node):
            return False
        case ast.Call() if call and call.symbol and (subject := call.argument("self")):
            inner_verdict = is_integral(compiled, subject.node, depth)
            return inner_verdict if call.symbol == "aten::item" else inner_verdict and None
    return None


def _needs_floats(compiled: Compiled, user: ast.AST) -> bool:
    if not isinstance(user, ast.Call):
        return False
    callee, call = compiled.values.get(user.func), compiled.calls.get(user)
    if isinstance(callee, Submodule):
        return "Embed" not in callee.module_type.name
    name = call.callee if call else ""
    if name.startswith("torch.nn.functional."):
        return not name.endswith(("embedding", "one_hot", "pad", "loss", "entropy"))
    return name.endswith((".mean", ".std", ".var", ".norm", "softmax"))


def sequence_kind(compiled: Compiled, node: ast.expr) -> type | None:
    """Whether Python sees a `tuple` or a `list`. The compiler's `List` stands for both."""
    found, fact = compiled.type_of(node), infer(compiled).facts.get(node)
    if isinstance(fact, Size | Parts):
        return tuple
    if found.kind not in ("List", "Tuple"):
        return None
    kinds = {_sequence_kind(compiled, each) for each in flow.sources(compiled, node)}
    return kinds.pop() if len(kinds) == 1 else None


def _sequence_kind(compiled: Compiled, node: ast.expr | ast.arg) -> type | None:
    typed, call = compiled.typed(node), compiled.calls.get(node)
    if typed and typed.origin and isinstance(typed.origin.held, eager.Items):
        return typed.origin.held.kind if isinstance(node, ast.Attribute) else None
    match node:
        case ast.List() | ast.ListComp() | ast.Call(ast.Name("list" | "sorted")):
            return list
        case ast.Tuple():
            return tuple
        case ast.Call() if call and call.symbol and call.callee.startswith(("Tensor.", "torch.")):
            # Every list that one of torch's operators gives is a tuple in Python.
            return tuple
    return None
