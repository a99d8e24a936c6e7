"""How many dimensions a tensor has: as a number, or as so many more than another tensor."""

from __future__ import annotations

import ast
from typing import NamedTuple

from tslint.checks.semantics import flow
from tslint.infer import types
from tslint.infer.script.units import Compiled
from tslint.infer.script.values import Call
from tslint.infer.tensors.flow import infer
from tslint.syntax.nodes import has_star

_MAX_DEPTH = 8
_KEEPING = frozenset(
    "clone contiguous detach abs neg exp log sqrt relu sigmoid tanh softmax log_softmax cumsum flip"
    " t transpose permute to type_as float double half long int isnan isinf isfinite masked_fill"
    " logical_not triu tril".split()
)
_SIZED = frozenset("view reshape expand repeat zeros ones empty full rand randn randint".split())
_FIXED = {"arange": 1, "linspace": 1, "randperm": 1, "eye": 2, "mm": 2, "outer": 2, "bmm": 3}
_REDUCING = frozenset("sum mean prod amax amin any all argmax argmin logsumexp".split())


class Rank(NamedTuple):
    # Where the tensor that it is counted from arises; None if it is counted from zero.
    base: ast.AST | None
    more: int

    def plus(self, count: int) -> Rank:
        return Rank(self.base, self.more + count)


def exact_rank(compiled: Compiled, node: ast.expr) -> int | None:
    base, more = rank(compiled, node)
    return None if base else more


def has_dimensions(compiled: Compiled, node: ast.expr) -> bool:
    return infer(compiled).tensor(node).form == "dimensioned" or rank(compiled, node).more > 0


def rank(compiled: Compiled, node: ast.expr, depth: int = 0) -> Rank:
    if infer(compiled).tensor(node).form == "zero-dimensional":
        return Rank(None, 0)
    found = flow.sources(compiled, node)
    if len(found) != 1 or depth > _MAX_DEPTH:
        return Rank(node, 0)
    return _of_source(compiled, found[0], depth + 1) or Rank(found[0], 0)


def _of_source(compiled: Compiled, node: ast.expr | ast.arg, depth: int) -> Rank | None:
    match node:
        case ast.arg():
            return _from_unpacked_shape(compiled, node)
        case ast.Name() if isinstance(loop := flow.parent(compiled, node), ast.For):
            is_tensor = compiled.type_of(loop.iter) == types.TENSOR
            return rank(compiled, loop.iter, depth).plus(-1) if is_tensor else None
        case ast.UnaryOp(operand=operand):
            return rank(compiled, operand, depth)
        case ast.BinOp(_, ast.MatMult(), _):
            return None
        case ast.BinOp(left, _, right) | ast.Compare(left, [_], [right]):
            tensors = [
                e for e in (left, right) if compiled.type_of(e) in (types.TENSOR, types.UNKNOWN)
            ]
            ranks = [rank(compiled, each, depth + len(tensors) - 1) for each in tensors]
            return max(ranks, key=lambda r: r.more) if len({r.base for r in ranks}) == 1 else None
        case ast.Subscript(owner) if compiled.type_of(owner) == types.TENSOR:
            changes = [_change(compiled, each) for each in indices(node)]
            return (
                None
                if None in changes
                else rank(compiled, owner, depth).plus(sum(filter(None, changes)))
            )
        case ast.Call() if (call := compiled.calls.get(node)) and call.match:
            is_torch = call.callee.startswith(("Tensor.", "torch."))
            return _of_call(compiled, call, depth) if is_torch else None
    return None


def indices(node: ast.Subscript) -> list[ast.expr]:
    return node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]


def _change(compiled: Compiled, index: ast.expr) -> int | None:
    if isinstance(index, ast.Slice) or getattr(index, "value", None) is Ellipsis:
        return 0
    if infer(compiled).tensor(index).form == "zero-dimensional":
        return -1
    return {types.INT: -1, types.NONE: 1}.get(compiled.type_of(index))


def _from_unpacked_shape(compiled: Compiled, parameter: ast.arg) -> Rank | None:
    for _, user in flow.uses(compiled, parameter):
        if isinstance(user, ast.Attribute) and user.attr in ("shape", "size"):
            sizes = user if user.attr == "shape" else flow.parent(compiled, user)
            match statement := sizes and flow.parent(compiled, sizes):
                case ast.Assign([ast.Tuple(names)]) if flow.always_runs(compiled, statement):
                    return Rank(None, len(names))
    return None


def _of_call(compiled: Compiled, call: Call, depth: int) -> Rank | None:
    name, subject = call.callee.rpartition(".")[2].removeprefix("new_"), call.argument("self")
    if name in _FIXED:
        return Rank(None, _FIXED[name])
    if name in _SIZED:
        return _of_sizes(compiled, call, depth)
    if name == "tensor" and call.arguments:
        data = call.arguments[0].value.type
        return Rank(None, str(data).count("List[")) if data.kind == "List" else None
    if subject is None:
        return None
    if name in _KEEPING or name.endswith("_like") or name == "unsqueeze":
        return rank(compiled, subject.node, depth).plus(name == "unsqueeze")
    if name in _REDUCING and (dim := call.argument("dim")):
        keepdim = call.argument("keepdim")
        if keepdim and keepdim.value.constant is not False:
            return rank(compiled, subject.node, depth) if keepdim.value.constant is True else None
        return rank(compiled, subject.node, depth).plus(-1) if dim.value.type == types.INT else None
    return None


def _of_sizes(compiled: Compiled, call: Call, depth: int) -> Rank | None:
    pairs = zip(call.arguments, call.match.formals, strict=True) if call.match else ()
    sizes = [a for a, formal in pairs if formal and formal.name in ("size", "shape", "repeats")]
    if sizes and all(each.value.type == types.INT and not each.value.named for each in sizes):
        return Rank(None, len(sizes))
    match [each.node for each in sizes]:
        case [ast.List(items) | ast.Tuple(items)] if not has_star(items):
            return Rank(None, len(items))
        case [ast.Attribute(model, "shape") | ast.Call(ast.Attribute(model, "size"), [], [])]:
            return rank(compiled, model, depth)
    return None
