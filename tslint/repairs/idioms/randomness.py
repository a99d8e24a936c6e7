"""Random numbers from Python or NumPy, which scripted code can draw only from torch."""

import ast

from tslint.diagnostics import Fix
from tslint.infer import problems
from tslint.repairs.building import SCRIPTING, fix
from tslint.repairs.context import RepairContext
from tslint.repairs.idioms.table import written
from tslint.repairs.registry import repair
from tslint.syntax.effects import is_pure
from tslint.syntax.nodes import is_plain

_UNIT = "float(torch.rand(()))"
_RANGES = ("random.randrange", "numpy.random.randint")
_BETWEEN = f"A + (B - A) * {_UNIT}"
# By the function and its number of arguments.
_DRAWS = {
    ("random.random", 0): _UNIT,
    **{(f"numpy.random.{name}", 0): _UNIT for name in ("random", "rand", "uniform")},
    **{(name, 2): _BETWEEN for name in ("random.uniform", "numpy.random.uniform")},
    **{(name, 1): "int(torch.randint(A, ()))" for name in _RANGES},
    **{(name, 2): "int(torch.randint(A, B, ()))" for name in _RANGES},
    ("random.randint", 2): "int(torch.randint(A, B + 1, ()))",
}


@repair(problems.PythonOnlyCall, turn="last")
def draw_with_torch(ctx: RepairContext[problems.PythonOnlyCall]) -> Fix | None:
    """Eager mode keeps its own generator, so that a seeded run gives what it did."""
    call = ctx.node
    if not isinstance(call, ast.Call) or call.keywords or not is_plain(call):
        return None
    draw = _DRAWS.get((ctx.dotted(call.func), len(call.args)))
    if not draw or not all(map(is_pure, call.args)):
        return None
    if "is-scripting-prunes" not in ctx.compiler.table.features:
        return None
    drawn = written(ctx, draw, **dict(zip("AB", call.args, strict=False)))
    code = f"{drawn} if {SCRIPTING} else {ctx.keep(call)}"
    assuming = "the scripted model may draw other numbers, from torch's generator"
    return fix("Draw with torch when scripting", ctx.replace(call, code), assuming=assuming)
