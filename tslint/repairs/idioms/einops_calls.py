"""Calls of einops with a literal pattern, as torch operations."""

import ast

from tslint.diagnostics import Fix
from tslint.einops_lowering import PatternError, einsum_equation, lower
from tslint.infer import problems
from tslint.intents import Intent
from tslint.repairs.building import fix
from tslint.repairs.certainty import is_never_eager, may_be_array
from tslint.repairs.context import Context, RepairContext
from tslint.repairs.idioms.stand_ins import stand_in
from tslint.repairs.idioms.table import named, written
from tslint.repairs.registry import repair
from tslint.syntax.effects import is_pure
from tslint.syntax.nodes import is_plain

_TENSORS, _SHAPES = "typing.List[torch.Tensor]", "typing.List[typing.List[int]]"
_STAND_INS = {
    "pack": f'''\
def _pack(tensors: {_TENSORS}, pattern: str) -> typing.Tuple[torch.Tensor, {_SHAPES}]:
    """`einops.pack`, which TorchScript cannot compile."""
    if not torch.jit.is_scripting():
        return einops.pack(tensors, pattern)
    before, after = [len(side.split()) for side in pattern.split("*")]
    flat = [t.reshape(t.shape[:before] + [-1] + t.shape[t.dim() - after :]) for t in tensors]
    return torch.cat(flat, before), [t.shape[before : t.dim() - after] for t in tensors]
''',
    "unpack": f'''\
def _unpack(tensor: torch.Tensor, shapes: {_SHAPES}, pattern: str) -> {_TENSORS}:
    """`einops.unpack`, which TorchScript cannot compile."""
    if not torch.jit.is_scripting():
        return einops.unpack(tensor, shapes, pattern)
    dim = len(pattern.split("*")[0].split())
    sizes = [int(torch.tensor(shape + [1]).prod()) for shape in shapes]
    rest = tensor.size(dim) - sum([max(size, 0) for size in sizes])
    parts = tensor.split([size if size >= 0 else rest for size in sizes], dim)
    return [t.reshape(t.shape[:dim] + s + t.shape[dim + 1 :]) for t, s in zip(parts, shapes)]
''',
}


@repair(problems.EinopsCall)
def lower_einops(ctx: RepairContext[problems.EinopsCall]) -> Fix | None:
    """`rearrange(x, "b h n d -> b n (h d)")` becomes `x.transpose(1, 2).flatten(2, 3)`."""
    call, name = ctx.node, ctx.problem.name
    # Older releases cannot compile `unflatten` and `movedim`.
    if not isinstance(call, ast.Call) or not ctx.compiler.operator("aten::movedim"):
        return None
    if name in _STAND_INS:
        own, definition = stand_in(ctx, f"_{name}", _STAND_INS[name])
        return fix("Call a function that compiles", ctx.replace(call.func, own), *definition)
    texts = [*map(_text, call.args)]
    try:
        match name, call.args, texts:
            case "einsum", [*operands, _], [*_, str(pattern)] if not call.keywords:
                return _einsum(ctx, call, operands, pattern)
            case "rearrange" | "repeat", [tensor, _], [_, str(pattern)]:
                return _lowered(ctx, call, name, tensor, pattern)
            case "reduce", [tensor, _, _], [_, str(pattern), str(reduction)]:
                return _lowered(ctx, call, reduction, tensor, pattern)
    except PatternError:
        pass
    return None


def _text(node: ast.expr) -> object:
    match node:
        case ast.Constant(value) | ast.JoinedStr([ast.Constant(value)]):
            return value
    return None


def _einsum(ctx: Context, call: ast.Call, operands: list[ast.expr], pattern: str) -> Fix:
    code = written(ctx, "torch.einsum(E, *ARGS)", E=f'"{einsum_equation(pattern)}"', ARGS=operands)
    return fix("Use `torch.einsum`", ctx.replace(call, code), assuming=_doubt(ctx, operands))


def _lowered(
    ctx: Context, call: ast.Call, operation: str, tensor: ast.expr, pattern: str
) -> Fix | None:
    lengths = {each.arg or "": ctx.keep(each.value) for each in call.keywords}
    kind = ctx.type_of(tensor).kind
    acting = [lengths[each.arg or ""] for each in call.keywords if not is_pure(each)]
    if not is_plain(call) or len(acting) > 1:
        return None
    whole = written(ctx, "torch.stack(X)" if kind in ("List", "Tuple") else "X", X=tensor)
    lowering = lower(operation, pattern, whole, lengths)
    before: list[Intent] = []
    if lowering.expression.count(whole) > 1:
        if not (held := named(ctx, tensor, "tensor")) or whole != ctx.keep(tensor):
            return None
        lowering, before = lower(operation, pattern, held[0], lengths), held[1]
    if not all(each in lowering.expression for each in acting):
        return None
    assuming = (
        "`...` stands for at least one dimension" if lowering.needs_axes else _doubt(ctx, [tensor])
    )
    message = "Write the pattern as torch operations"
    return fix(message, *before, ctx.replace(call, lowering.expression), assuming=assuming)


def _doubt(ctx: Context, operands: list[ast.expr]) -> str | None:
    """einops takes arrays and lists as well."""
    if is_never_eager(ctx):
        return None
    varying = (
        each
        for each in operands
        if ctx.is_assumed(each) or may_be_array(ctx, each) or not ctx.type_of(each).known
    )
    return next((f"`{ctx.site.at(each).text}` is always a tensor" for each in varying), None)
