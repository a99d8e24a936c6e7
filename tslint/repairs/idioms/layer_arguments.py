"""Arguments of torch's layers that work in eager mode and have the wrong type for the compiler."""

import ast

from tslint.diagnostics import Fix
from tslint.infer import problems, types
from tslint.infer.python import values as eager
from tslint.infer.python.layers import given_kind
from tslint.repairs.annotate.supplies import traced
from tslint.repairs.building import fix
from tslint.repairs.certainty import is_certain
from tslint.repairs.context import Context, RepairContext
from tslint.repairs.idioms.table import written
from tslint.repairs.registry import repair
from tslint.syntax.effects import is_trivial
from tslint.syntax.nodes import has_star, keyword, number

# Where eager mode would take something else as well as an int.
_NOT_ONLY_INT = {"None", "tuple[int]", "list[int]", "str", "float"}
_PLAIN = {"float", "True", "False"}
_NUMBERS = (types.INT, types.FLOAT, types.BOOL, types.NONE)


@repair(problems.LayerArgument)
def convert_layer_argument(ctx: RepairContext[problems.LayerArgument]) -> list[Fix]:
    """`nn.Dropout(0)` becomes `nn.Dropout(0.0)`, and `nn.ReLU(1)` becomes `nn.ReLU(True)`."""
    problem = ctx.problem
    argument, given = _argument(ctx, problem.layer, problem.parameter), given_kind(problem.value)
    if argument is None or given not in ("int", "float", "None"):
        return []
    if given == "int" and "float" in problem.accepted:
        wanted: type = float
    elif set(problem.accepted) - {"None"} == {"True", "False"}:
        wanted = bool
    else:
        return []
    message = f"Pass a {wanted.__name__}"
    if number(argument) is not None or isinstance(argument, ast.Constant):
        return [fix(message, ctx.replace(argument, repr(wanted(number(argument)))))]
    # Another instance may be given None, several numbers, or a tensor that changes later.
    site, takes_number = ctx.site.at(argument), set(problem.accepted) <= _PLAIN
    change = ctx.wrap(argument, f"builtins.{wanted.__name__}")
    if is_certain(ctx, argument) or (
        takes_number and all(kind in _NUMBERS for kind, _ in traced(ctx.compiler, site))
    ):
        return [fix(message, change)]
    fixes = [
        fix(message, change, assuming=f"`{site.text}` is always a plain number, and never None")
    ]
    if given == "int" and is_trivial(argument):
        code = written(
            ctx, f"{wanted.__name__}(X) if isinstance(X, builtins.int) else X", X=argument
        )
        fixes.append(Fix(f"{message} for an int", (ctx.replace(argument, code),), stopgap=True))
    return fixes


@repair(problems.InvalidConstant)
def convert_numpy_size(ctx: RepairContext[problems.InvalidConstant]) -> Fix | None:
    """`nn.Linear(np.prod(shape), 10)` becomes `nn.Linear(int(np.prod(shape)), 10)`."""
    problem = ctx.problem
    layer = getattr(getattr(ctx.sightings[0].unit, "instance", None), "layer", None)
    if problem.parameter and layer:
        argument = _argument(ctx, layer, problem.parameter)
        variants = (v for v in layer.details.variants if v.parameter == problem.parameter)
        is_scalar = not any(v.given in _NOT_ONLY_INT and v.outcome != "invalid" for v in variants)
    else:
        argument = ctx.node.value if isinstance(ctx.node, ast.Assign | ast.AnnAssign) else None
        is_scalar = False
    values = problem.value.items if isinstance(problem.value, eager.Items) else [problem.value]
    nodes = argument.elts if isinstance(argument, ast.Tuple | ast.List) else [argument]
    is_spread = isinstance(problem.value, eager.Items) == (nodes != [argument])
    if argument is None or len(nodes) != len(values) or not is_spread:
        return None
    pairs = zip(nodes, values, strict=True)
    sizes = [node for node, value in pairs if node and _is_numpy_int(value)]
    # Another instance may have an array, a fraction or None there.
    is_number = is_scalar or (argument not in sizes and "size" in (problem.parameter or ""))
    intents = [ctx.wrap(each, "builtins.int") for each in sizes]
    assumption = None if is_number else f"`{ctx.site.at(argument).text}` is always one integer"
    if not problem.parameter:
        assumption = "nothing relies on its being a NumPy integer"
    return fix("Convert it with `int`", *intents, assuming=assumption) if intents else None


def _is_numpy_int(value: eager.Value) -> bool:
    return isinstance(value, eager.Foreign) and value.type.startswith("numpy.int")


def _argument(ctx: Context, layer: eager.Layer, parameter: str) -> ast.expr | None:
    """The expression that a constructor call gives a parameter."""
    call = ctx.node
    if not isinstance(call, ast.Call):
        return None
    if named := keyword(call, parameter):
        return named.value
    names = [each.name for each in layer.details.constructor]
    # `nn.Dropout.__init__(self, p)` passes the instance too.
    callee = call.func
    is_unbound = getattr(callee, "attr", "") == "__init__" and ctx.dotted(callee) != ""
    index = names.index(parameter) + is_unbound if parameter in names else len(call.args)
    is_starred = has_star(call.args[: index + 1])
    return call.args[index] if index < len(call.args) and not is_starred else None
