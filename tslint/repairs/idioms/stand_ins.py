"""Small functions that stand in for what TorchScript lacks, and defer to it in eager mode."""

import ast
import math

from tslint.diagnostics import Fix
from tslint.infer import problems, types
from tslint.intents import AddDefinition, Intent
from tslint.repairs.building import fix
from tslint.repairs.context import Context, RepairContext
from tslint.repairs.idioms.table import written
from tslint.repairs.registry import repair
from tslint.syntax.nodes import Definition, methods_of
from tslint.syntax.scopes import fresh_name

# For each dtype: the bits of its fraction, and its largest exponent.
_FORMATS = {"float32": (23, 127), "float16": (10, 15), "bfloat16": (7, 127), "float64": (52, 1023)}
_SUM = '''\
def _sum_tensors(terms: typing.List[torch.Tensor]) -> torch.Tensor:
    """The builtin `sum`, which TorchScript has only for numbers."""
    if not torch.jit.is_scripting():
        return sum(terms)
    total = torch.tensor(0) + terms[0]
    for term in terms[1:]:
        total = total + term
    return total
'''
_JOIN = '''\
def _join_{plural}(parts: typing.List[typing.List[{item}]]) -> typing.List[{item}]:
    """`sum(parts, [])` for lists of {plural}, which TorchScript does not have."""
    joined: typing.List[{item}] = []
    for part in parts:
        joined = joined + part
    return joined
'''
_ITEMS = {types.INT: ("ints", "int"), types.TENSOR: ("tensors", "torch.Tensor")}


@repair(problems.ArgumentType)
def join_lists(ctx: RepairContext[problems.ArgumentType]) -> Fix | None:
    match ctx.problem.call.site.node:
        case ast.Call(_, [parts, ast.List([])], []) as call if ctx.is_call(call, "builtins.sum"):
            kind = ctx.type_of(parts)
        case _:
            return None
    for each, (plural, item) in _ITEMS.items():
        if kind == types.list_of(types.list_of(each)):
            name, added = stand_in(ctx, f"_join_{plural}", _JOIN.format(plural=plural, item=item))
            change = ctx.replace(call, f"{name}({ctx.keep(parts)})")
            return fix("Join them in a function that compiles", change, *added)
    return None


@repair(problems.ArgumentType)
def sum_tensors(ctx: RepairContext[problems.ArgumentType]) -> Fix | None:
    match ctx.problem.call.site.node:
        case ast.Call(_, [terms], []) as call if ctx.is_call(call, "builtins.sum"):
            kind = ctx.type_of(terms)
        case _:
            return None
    if kind.kind not in ("List", "Tuple") or set(kind.args) != {types.TENSOR}:
        return None
    name, definition = stand_in(ctx, "_sum_tensors", _SUM)
    return fix("Add them up in a function that compiles", ctx.replace(call.func, name), *definition)


@repair(problems.UnsupportedFunction)
def finfo_by_dtype(ctx: RepairContext[problems.UnsupportedFunction]) -> Fix | None:
    """`torch.finfo(dtype).eps` becomes `_finfo_eps(dtype)`."""
    match ctx.parent:
        case ast.Attribute(ast.Call(args=[dtype]) as call, field) as node if field in (
            "eps",
            "max",
            "min",
            "tiny",
        ) and ctx.is_call(call, "torch.finfo"):
            name, definition = stand_in(ctx, f"_finfo_{field}", _finfo(field))
            intent = ctx.replace(node, f"{name}({ctx.keep(dtype)})")
            return fix("Look the limit up in a function that compiles", intent, *definition)
    return None


def _finfo(field: str) -> str:
    lines = [
        f"def _finfo_{field}(dtype: torch.dtype) -> float:",
        f'    """`torch.finfo(dtype).{field}`, which TorchScript does not have."""',
        "    if not torch.jit.is_scripting():",
        f"        return torch.finfo(dtype).{field}",
    ]
    for kind, (fraction, exponent) in _FORMATS.items():
        eps = 2.0**-fraction
        largest = math.ldexp(2 - eps, exponent)
        limits = {"eps": eps, "max": largest, "min": -largest, "tiny": 2.0 ** (1 - exponent)}
        lines += [f"    if dtype == torch.{kind}:", f"        return {limits[field]!r}"]
    return "\n".join([*lines, '    raise TypeError("expected a floating-point dtype")'])


def stand_in(ctx: Context, wanted: str, template: str) -> tuple[str, list[Intent]]:
    """A function's name, and what adds it. In the template it alone has a docstring."""
    name, is_defined = helper_name(ctx, wanted, template.split('"""')[1])
    # Before all others, since a decorator compiles its function on the spot.
    definitions = (each for each in ctx.source.tree.body if isinstance(each, Definition))
    first = min(map(ctx.span, (*definitions, ctx.statement)))
    code = written(ctx, template.replace(f"def {wanted}(", f"def {name}("))
    return name, [] if is_defined else [AddDefinition(first, code)]


def helper_name(ctx: Context, wanted: str, docstring: str) -> tuple[str, bool]:
    """A name for a global function, and whether a fix has added it: its docstring tells."""
    for each in methods_of(ctx.source.tree):
        if ast.get_docstring(each) == docstring:
            return each.name, True
    return fresh_name(wanted, ctx.source.tree), False
