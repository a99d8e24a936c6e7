"""Random numbers from Python or NumPy, which scripted code can draw only from torch."""

import ast

from tslint.diagnostics import Fix
from tslint.infer import problems
from tslint.intents import ref
from tslint.repairs.building import SCRIPTING, fix
from tslint.repairs.context import RepairContext
from tslint.repairs.registry import repair
from tslint.syntax.effects import is_pure
from tslint.syntax.nodes import is_plain

_UNIT = f"{ref('builtins.float')}({ref('torch.rand')}(()))"
_WHOLE = f"{ref('builtins.int')}({ref('torch.randint')}({{}}, ()))"
_BETWEEN = f"{{0}} + ({{1}} - {{0}}) * {_UNIT}"
# By the function and its number of arguments.
_DRAWS = {
    **dict.fromkeys([("random.random", 0), ("numpy.random.random", 0)], _UNIT),
    **dict.fromkeys([("numpy.random.rand", 0), ("numpy.random.uniform", 0)], _UNIT),
    **dict.fromkeys([("random.uniform", 2), ("numpy.random.uniform", 2)], _BETWEEN),
    **dict.fromkeys([("random.randrange", 1), ("numpy.random.randint", 1)], _WHOLE),
    **dict.fromkeys(
        [("random.randrange", 2), ("numpy.random.randint", 2)], _WHOLE.format("{}, {}")
    ),
    ("random.randint", 2): _WHOLE.format("{}, {} + 1"),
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
    code = f"{draw.format(*map(ctx.keep, call.args))} if {SCRIPTING} else {ctx.keep(call)}"
    assuming = "the scripted model may draw other numbers, from torch's generator"
    return fix("Draw with torch when scripting", ctx.replace(call, code), assuming=assuming)
