"""Small functions that stand in for what TorchScript lacks, and defer to it in eager mode."""

import ast
import math

from tslint.diagnostics import Fix
from tslint.infer import problems
from tslint.intents import AddDefinition, Intent, ref
from tslint.repairs.building import SCRIPTING, fix
from tslint.repairs.context import Context, RepairContext
from tslint.repairs.registry import repair
from tslint.syntax.scopes import fresh_name

# For each dtype: the bits of its fraction, and its largest exponent.
_FORMATS = {"float32": (23, 127), "float16": (10, 15), "bfloat16": (7, 127), "float64": (52, 1023)}
_SUM = f"""\
def {{name}}(terms: {ref("typing.List")}[{ref("torch.Tensor")}]) -> {ref("torch.Tensor")}:
    \"\"\"The builtin `sum`, which TorchScript has only for numbers.\"\"\"
    if not {SCRIPTING}:
        return {ref("builtins.sum")}(terms)
    total = {ref("torch.tensor")}(0) + terms[0]
    for term in terms[1:]:
        total = total + term
    return total
"""


@repair(problems.ArgumentType)
def sum_tensors(ctx: RepairContext[problems.ArgumentType]) -> Fix | None:
    call = ctx.problem.call.site.node
    if not isinstance(call, ast.Call):
        return None
    if not ctx.is_call(call, "builtins.sum") or len(call.args) != 1 or call.keywords:
        return None
    [terms] = call.args
    if ctx.type(terms).replace(", Tensor", "") not in ("List[Tensor]", "Tuple[Tensor]"):
        return None
    name, definition = _stand_in(ctx, "sum_tensors", _SUM)
    return fix("Add them up in a function that compiles", ctx.replace(call.func, name), *definition)


@repair(problems.UnsupportedFunction)
def finfo_by_dtype(ctx: RepairContext[problems.UnsupportedFunction]) -> Fix | None:
    """`torch.finfo(dtype).eps` becomes `finfo_eps(dtype)`."""
    match ctx.parent:
        case (
            ast.Attribute(
                value=ast.Call(args=[dtype]) as call, attr="eps" | "max" | "min" | "tiny" as field
            ) as node
        ) if ctx.is_call(call, "torch.finfo"):
            name, definition = _stand_in(ctx, f"finfo_{field}", _finfo(field))
            intent = ctx.replace(node, f"{name}({ctx.keep(dtype)})")
            return fix("Look the limit up in a function that compiles", intent, *definition)
    return None


def _finfo(field: str) -> str:
    lines = [
        f"def {{name}}(dtype: {ref('torch.dtype')}) -> float:",
        f'    """`torch.finfo(dtype).{field}`, which TorchScript does not have."""',
        f"    if not {SCRIPTING}:",
        f"        return {ref('torch.finfo')}(dtype).{field}",
    ]
    for kind, (fraction, exponent) in _FORMATS.items():
        eps = 2.0**-fraction
        largest = math.ldexp(2 - eps, exponent)
        limits = {"eps": eps, "max": largest, "min": -largest, "tiny": 2.0 ** (1 - exponent)}
        lines += [f"    if dtype == {ref(f'torch.{kind}')}:", f"        return {limits[field]!r}"]
    return "\n".join([*lines, '    raise TypeError("expected a floating-point dtype")'])


def _stand_in(ctx: Context, wanted: str, template: str) -> tuple[str, list[Intent]]:
    """The function's name, and what adds it unless an earlier fix has: its docstring tells."""
    docstring = template.split('"""')[1]
    definitions = [s for s in ctx.source.tree.body if isinstance(s, ast.FunctionDef | ast.ClassDef)]
    for each in definitions:
        if ast.get_docstring(each) == docstring:
            return each.name, []
    name = fresh_name(wanted, ctx.source.tree)
    # Before all others, since a decorator compiles its function on the ctx.
    first = min(map(ctx.span, (*definitions, ctx.statement)))
    return name, [AddDefinition(first, template.format(name=name))]
