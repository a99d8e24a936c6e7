"""Arguments of torch's layers that work in eager mode and have the wrong type for the compiler."""

import ast

from tslint.diagnostics import Fix
from tslint.infer import problems
from tslint.infer.python import values as eager
from tslint.infer.python.layers import given_kind
from tslint.repairs.building import fix
from tslint.repairs.certainty import is_certain
from tslint.repairs.context import Context, RepairContext
from tslint.repairs.registry import repair
from tslint.syntax.nodes import has_star, keyword, number

# Where eager mode would take something else as well as an int.
_NOT_ONLY_INT = {"None", "tuple[int]", "list[int]", "str", "float"}
_PLAIN = {"float", "True", "False"}


@repair(problems.LayerArgument)
def convert_layer_argument(ctx: RepairContext[problems.LayerArgument]) -> Fix | None:
    """`nn.Dropout(0)` becomes `nn.Dropout(0.0)`, and `nn.ReLU(1)` becomes `nn.ReLU(True)`."""
    problem = ctx.problem
    argument, given = _argument(ctx, problem.layer, problem.parameter), given_kind(problem.value)
    if argument is None or given not in ("int", "float", "None"):
        return None
    if given == "int" and "float" in problem.accepted:
        wanted: type = float
    elif set(problem.accepted) - {"None"} == {"True", "False"}:
        wanted = bool
    else:
        return None
    message = f"Pass a {wanted.__name__}"
    if number(argument) is not None or isinstance(argument, ast.Constant):
        return fix(message, ctx.replace(argument, repr(wanted(number(argument)))))
    # Another instance may be given None, several numbers, or a parameter to train.
    is_plain = is_certain(ctx, argument) or set(problem.accepted) <= _PLAIN
    assuming = (
        None if is_plain else f"`{ctx.site.at(argument).text}` is always a number, and never None"
    )
    return fix(message, ctx.wrap(argument, f"builtins.{wanted.__name__}"), assuming=assuming)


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
