"""Ways to write sizes that only one of the two modes takes, or that they read differently."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from tslint.infer import types
from tslint.infer.problems import Problem
from tslint.infer.tensors import problems
from tslint.infer.tensors.facts import Dtype, Inferred, Invocation, Size
from tslint.infer.tensors.results import LEGACY_DTYPES

_LIST_METHODS = ("append", "extend", "insert", "pop", "remove", "reverse", "sort", "clear")


def size_forms(inferred: Inferred) -> Iterator[Problem]:
    for invocation in inferred.invocations:
        node, name, _ = invocation
        if name in LEGACY_DTYPES:
            if len(node.args) == 1 and isinstance(inferred.facts.get(node.args[0]), Size):
                yield problems.LegacySize(inferred.site(node), LEGACY_DTYPES[name])
        elif problem := _separate(inferred, invocation):
            yield problem


def _separate(inferred: Inferred, invocation: Invocation) -> Problem | None:
    """The compiler gathers ints into any last list; eager mode only into the sole parameter."""
    call = invocation.call
    if not call or not call.match or not call.symbol:
        return None
    positional = [each for each in call.match.overload.formals if not each.keyword_only]
    if len(positional) <= 1 + bool(call.receiver) or positional[-1].type.kind != "List":
        return None
    pairs = zip(call.arguments, call.match.formals, strict=True)
    gathered = [
        argument
        for argument, formal in pairs
        if formal and formal.name == positional[-1].name and formal.type == types.INT
    ]
    if not gathered or any(each.value.type != types.INT for each in gathered):
        return None
    sizes = tuple(dict.fromkeys(each.node for each in gathered))
    if not inferred.runs_eagerly or any(type(inferred.facts.get(n)) is Dtype for n in sizes):
        return None
    return problems.SeparateSizes(inferred.site(invocation.node), call.callee, sizes)


def sizes_as_lists(inferred: Inferred) -> Iterator[Problem]:
    """To the compiler a `torch.Size` is a list, and to Python a tuple."""
    sizes = {node: fact for node, fact in inferred.facts.items() if type(fact) is Size}
    if not sizes:
        return
    found: list[tuple[ast.expr, ast.AST, bool]] = []
    for node, call in inferred.compiled.calls.items():
        operands = [each.node for each in call.arguments]
        if call.callee in ("+", "+=") and len(operands) == 2 and call.match:
            for size, other in (operands, operands[::-1]):
                # A list can be extended by any sequence.
                is_extension = call.callee == "+=" and size is operands[1]
                if size in sizes and _is_list(other) and not is_extension:
                    is_changed = call.callee == "+="
                    found.append((sizes[size].node if is_changed else size, node, is_changed))
        elif call.receiver and call.receiver.node in sizes and call.callee.endswith(_LIST_METHODS):
            found.append((sizes[call.receiver.node].node, node, True))
    written = (target for target, _ in inferred.item_assignments if target.value in sizes)
    found += [(sizes[target.value].node, target, True) for target in written]
    for size, use, is_changed in found if found and inferred.runs_eagerly else ():
        yield problems.SizeAsList(inferred.site(size), inferred.site(use), is_changed)


def _is_list(node: ast.expr) -> bool:
    """Whether it is a list in eager mode too. A `List[int]` parameter may be given a tuple."""
    match node:
        case ast.List() | ast.ListComp() | ast.Call(ast.Name("list")):
            return True
        case ast.BinOp(left, ast.Add() | ast.Mult(), right):
            return _is_list(left) and not isinstance(
                right, ast.Attribute | ast.Subscript | ast.Call
            )
    return False
