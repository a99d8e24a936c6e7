"""How many dimensions the result of an expression has, from those of its parts."""

from __future__ import annotations

import ast
from collections.abc import Iterable

from tslint.infer import types
from tslint.infer.script.units import Compiled
from tslint.infer.script.values import Call
from tslint.infer.tensors import promotion
from tslint.infer.tensors.facts import Inferred
from tslint.infer.tensors.promotion import Rank
from tslint.syntax.nodes import has_star, indices

_KEEPING = frozenset(
    "clone contiguous detach cpu cuda softmax log_softmax flip t transpose permute to type type_as"
    " isnan isinf isfinite masked_fill logical_not triu tril cumsum relu sigmoid tanh".split()
)
_SIZED = frozenset("view reshape expand repeat zeros ones empty full rand randn randint".split())
_FIXED = {
    "scalar_tensor": 0,
    **dict.fromkeys("arange linspace logspace randperm masked_select".split(), 1),
    **dict.fromkeys("eye mm outer".split(), 2),
    "bmm": 3,
}
_GIVING_DIMENSIONS = frozenset("flatten nonzero cat stack".split())
_REDUCING = frozenset(
    "sum nansum prod mean nanmean std var norm max min amax amin median argmax argmin any all"
    " count_nonzero trace logsumexp".split()
)
# The tables have these with two tensors or with an in-place form, as they have the elementwise.
_NOT_ELEMENTWISE = frozenset("squeeze matmul dot where resize resize_as set as_strided".split())


def of_expression(inferred: Inferred, node: ast.expr) -> Rank | None:
    """None if the expression is no operation on tensors, or if nothing is known of its result."""
    compiled = inferred.compiled
    match node:
        case ast.UnaryOp(operand=operand):
            return inferred.rank(operand)
        case ast.BinOp(left, operator, right) if type(operator) is not ast.MatMult:
            return _broadcast(inferred, (left, right))
        case ast.Compare(left, [_], [right]):
            return _broadcast(inferred, (left, right))
        case ast.Subscript(owner, index) if compiled.type_of(owner) == types.TENSOR:
            changes = [_change(inferred, each) for each in indices(node)]
            if None in changes:
                return None
            rank = inferred.rank(owner).plus(sum(filter(None, changes)))
            return rank._replace(least=max(rank.least, 1)) if type(index) is ast.Slice else rank
        case ast.Call() if (call := compiled.calls.get(node)) and call.match:
            is_torch = call.callee.startswith(("Tensor.", "torch."))
            return _of_call(inferred, call) if is_torch else None
    return None


def of_parameters(compiled: Compiled) -> dict[str, Rank]:
    """`n, c, h, w = x.shape`, which every call gets to, tells the rank of a parameter."""
    found: dict[str, Rank] = {}
    returns = (each.lineno for each in compiled.nodes(ast.Return))
    end = min(returns, default=0)
    for statement in getattr(compiled.site.node, "body", ()):
        match statement:
            case ast.Assign(
                [ast.Tuple(names)],
                ast.Attribute(ast.Name(name), "shape")
                | ast.Call(ast.Attribute(ast.Name(name), "size"), []),
            ) if statement.lineno < end and not has_star(names):
                stores = (e for e in compiled.nodes(ast.Name) if type(e.ctx) is ast.Store)
                if not any(e.id == name and e.lineno < statement.lineno for e in stores):
                    found.setdefault(name, Rank.exactly(len(names)))
    return found


def _broadcast(inferred: Inferred, operands: Iterable[ast.expr]) -> Rank:
    tensors = (e for e in operands if inferred.compiled.type_of(e).kind in ("Tensor", "Unknown"))
    ranks = [rank for rank in map(inferred.rank, tensors) if rank.exact != 0]
    least = max((rank.least for rank in ranks), default=0)
    if len({rank.base for rank in ranks}) > 1:
        return Rank.at_least(least)
    return max(ranks, key=lambda rank: rank.more, default=Rank.exactly(0))._replace(least=least)


def _change(inferred: Inferred, index: ast.expr) -> int | None:
    if isinstance(index, ast.Slice) or getattr(index, "value", None) is Ellipsis:
        return 0
    if inferred.rank(index).exact == 0:
        return -1
    return {types.INT: -1, types.NONE: 1}.get(inferred.compiled.type_of(index))


def _of_call(inferred: Inferred, call: Call) -> Rank | None:
    name = (call.symbol or call.callee).replace("::", ".").rpartition(".")[2]
    name = name.removeprefix("new_").rstrip("_") if name[:2] != "__" else name
    given = [each.node for each in (call.receiver, *call.arguments) if each]
    if name in _FIXED:
        return Rank.exactly(_FIXED[name])
    if name in _GIVING_DIMENSIONS:
        return Rank.at_least(1)
    if name in _SIZED:
        return _of_sizes(inferred, call)
    if name in ("tensor", "as_tensor") and call.arguments:
        return _of_data(inferred, call.arguments[0].node)
    subject = call.argument("self") or call.argument("input")
    if subject is None or name in _NOT_ELEMENTWISE:
        return None
    rank, table = inferred.rank(subject.node), inferred.table
    if name in _KEEPING or name in table.tensor.casts or name.endswith("_like"):
        return rank
    if name == "unsqueeze":
        return rank.plus(1)
    has_operand = any(map(call.argument, ("other", "exponent", "min", "max")))
    if has_operand and (promotion.covers(table, name, 2) or name in ("clamp", "clip")):
        return _broadcast(inferred, given)
    if name in _REDUCING:
        return Rank.exactly(0) if len(given) == 1 else _reduced(rank, call)
    return rank if promotion.covers(table, f"{name}_", 1) else None


def _reduced(rank: Rank, call: Call) -> Rank | None:
    dim, keepdim = call.argument("dim"), call.argument("keepdim")
    if dim and keepdim and keepdim.value.constant is not False:
        return rank if keepdim.value.constant is True else None
    return rank.plus(-1) if dim and dim.value.type == types.INT else None


def _of_data(inferred: Inferred, data: ast.expr) -> Rank | None:
    found, depth = inferred.compiled.type_of(data), 0
    while found.kind in ("List", "Tuple") and found.args:
        found, depth = found.args[0], depth + 1
    if found.kind in ("int", "float", "bool", "number", "complex"):
        return Rank.exactly(depth)
    return Rank.at_least(depth)


def _of_sizes(inferred: Inferred, call: Call) -> Rank | None:
    pairs = zip(call.arguments, call.match.formals, strict=True) if call.match else ()
    sizes = [a for a, formal in pairs if formal and formal.name in ("size", "shape", "repeats")]
    if sizes and all(each.value.type == types.INT and not each.value.named for each in sizes):
        return Rank.exactly(len(sizes))
    match [each.node for each in sizes]:
        case [ast.List(items) | ast.Tuple(items)] if not has_star(items):
            return Rank.exactly(len(items))
        case [ast.Attribute(model, "shape") | ast.Call(ast.Attribute(model, "size"), [], [])]:
            return inferred.rank(model)
    return Rank.at_least(1) if len(sizes) > 1 else None
