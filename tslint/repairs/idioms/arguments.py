"""Arguments that eager mode converts or renames by itself, and the compiler does not."""

import ast

from tslint.diagnostics import Fix
from tslint.infer import problems, types
from tslint.infer.python import values as eager
from tslint.infer.script.values import Held, Method, Value
from tslint.intents import Replace
from tslint.repairs.building import fix, together
from tslint.repairs.certainty import destinations, is_certain, is_computed, may_be_array
from tslint.repairs.context import Context, RepairContext
from tslint.repairs.idioms.table import (
    TENSOR,
    Idiom,
    idioms,
    no_array,
    replacing,
    replacing_all,
    typed,
    written,
)
from tslint.repairs.registry import repair
from tslint.repairs.sequences import ignores_kind
from tslint.repairs.tracers import unless_traced
from tslint.spans import Position
from tslint.spelling import closest
from tslint.syntax.nodes import items_of, last_name, nodes_in, number

_TORCHS = {"axis": "dim", "keepdims": "keepdim"}
_WIDER = (types.NUMBER, types.FLOAT, types.TENSOR)
_PLAIN_LISTS = [types.list_of(each) for each in (types.INT, types.FLOAT, types.STR)]
# Where these want an int, eager mode refuses a fraction.
_TAKE_SIZES = {
    *"view reshape expand repeat permute narrow split chunk topk unfold unflatten".split(),
    *"zeros ones empty full rand randn randint randperm eye one_hot interpolate pad".split(),
    *"new_zeros new_ones new_empty new_full squeeze unsqueeze transpose select cat stack".split(),
    *("softmax", "kthvalue", "roll", "size"),
    *(f"{kind}_pool{n}d" for kind in ("avg", "max", "adaptive_avg", "adaptive_max") for n in "123"),
}
# Functions that are written in Python, and only hand their floats to an operator.
_PASS_FLOATS_ON = ("dropout", "dropout1d", "dropout2d", "dropout3d", "leaky_relu", "elu")


@repair(problems.NumberMismatch, problems.ArgumentType)
def convert_argument(ctx: Context) -> list[Fix]:
    """For an argument that is not of the type that its parameter has."""
    node, formal, call = ctx.node, ctx.problem.formal, ctx.problem.call
    if not isinstance(node, ast.expr) or formal is None:
        return []
    wanted, items = formal.type.present, items_of(node)
    if wanted.kind == "Tuple" and len(set(wanted.args)) == 1:
        wanted = types.list_of(wanted.args[0])
    name = last_name(getattr(call.site.node, "func", node))
    is_torch = ctx.is_torch_call(call.site.node)
    if wanted in (types.FLOAT, types.list_of(types.FLOAT)):
        ints = [each for each in items if ctx.type_of(each) == types.INT]
        if ints and not is_torch:
            assuming = "the callee treats a float as it did the int"
            return [fix("Pass a float", *map(ctx.as_float, ints), assuming=assuming)]
        # An operator converts what it is given itself, and refuses a tensor that is trained.
        converts = formal.type == types.FLOAT and (call.symbol or name in _PASS_FLOATS_ON)
        doubtful = [e for e in ints if not converts and not is_certain(ctx, e)]
        return _converted(ctx, ints, "float", doubtful)
    if wanted in (types.INT, types.list_of(types.INT)) and is_torch and name in _TAKE_SIZES:
        kinds = _WIDER if wanted == types.INT or items != [node] else _WIDER[:2]
        others = [each for each in items if ctx.type_of(each) in kinds]
        # Annotating the parameter is the repair for those.
        if not any(map(ctx.is_assumed, others)):
            is_single = formal.type == types.INT or items != [node]
            doubtful = [] if is_single or is_computed(ctx, node) else [node]
            return _converted(ctx, others, "int", doubtful)
    if wanted == types.BOOL and number(node) in (0, 1) and is_torch:
        return [fix("Pass a bool", ctx.replace(node, repr(bool(number(node)))))]
    return []


def _converted(
    ctx: Context, values: list[ast.expr], to: str, doubtful: list[ast.expr]
) -> list[Fix]:
    """Another instance may have a tuple, a parameter or None where this one has a number."""
    message = f"Pass {'an' if to == 'int' else 'a'} {to}"
    doubt = f"`{ctx.site.at(doubtful[0]).text}` is always a plain number" if doubtful else None
    if any(each.id != "self" for value in values for each in nodes_in(value, ast.Name)):
        doubt = together(doubt, unless_traced(ctx))
    if doubt:
        changes = {each: written(ctx, f"{to}(X)", X=each) for each in values}
        return replacing_all(ctx, message, changes, doubt)
    intents = [ctx.as_float(e) if to == "float" else ctx.wrap(e, "builtins.int") for e in values]
    return [fix(message, *intents)] if values else []


@repair(problems.NumberMismatch, problems.UnsupportedIndex)
def cast_bound(ctx: Context) -> list[Fix]:
    """Eager mode takes a tensor of one integer as a bound of a `range` or a slice."""
    ctx = ctx.at(getattr(ctx.problem, "part", ctx).node)
    if not isinstance(node := ctx.node, ast.expr) or ctx.type_of(node) not in _WIDER:
        return []
    if ctx.is_call(ctx.parent, "builtins.range"):
        return _converted(ctx, [node], "int", [])
    if isinstance(ctx.parent, ast.Slice) and not ctx.is_assumed(node):
        return _converted(ctx, [node], "int", [] if is_computed(ctx, node) else [node])
    return []


@repair(problems.UnknownKeyword)
def rename_keyword(ctx: RepairContext[problems.UnknownKeyword]) -> list[Fix]:
    """A misspelling raises in eager mode too, and NumPy's spelling means the same there."""
    argument, problem = ctx.node, ctx.problem
    meant = problem.in_eager or closest(problem.keyword, problem.unused)
    if not isinstance(argument, ast.keyword) or meant in (None, problem.keyword):
        return []
    # A decorator may take keywords that the function under it does not.
    call = problem.call.site.node
    callees = [unit.values.get(getattr(call, "func", call)) for unit in ctx.units]
    if any(map(_is_wrapped, callees)):
        return []
    at = ctx.span(argument)
    name = at._replace(end=Position(at.start.row, at.start.column + len(problem.keyword)))
    message, receiver = f"Rename it to `{meant}`", getattr(getattr(call, "func", 0), "value", None)
    if problem.in_eager and receiver and may_be_array(ctx, receiver):
        assert isinstance(call, ast.Call)
        given = [f"{_TORCHS.get(e.arg or '', e.arg)}={ctx.keep(e.value)}" for e in call.keywords]
        code = f"{ctx.keep(call.func)}({', '.join([*map(ctx.keep, call.args), *given])})"
        return replacing(ctx, "Use torch's keywords", call, code, str(no_array(ctx.at(receiver))))
    is_fixed = ctx.is_torch_call(call) or all(isinstance(each, Held) for each in callees)
    assuming = None if is_fixed else f"nothing else that is called here takes `{problem.keyword}`"
    return [fix(message, Replace(name, meant), assuming=assuming)]


def _is_wrapped(callee: Value | None) -> bool:
    match callee:
        case Held(eager.Function() as function) | Method(function):
            return bool(function.wrappers)
    return False


def _takes_a_list(ctx: Context) -> bool:
    """Compiled, the result is a list, which does not index as a tuple does."""
    return all(map(ignores_kind, destinations(ctx, ctx.node)))


_DEFAULT = "Remove it, since `False` is the default"
idioms(
    problems.UnknownKeyword,
    Idiom(
        "Pass it by position",
        "torch.split(X, split_size_or_sections=SIZES, **OPTIONS)",
        "torch.split(X, SIZES, **OPTIONS)",
    ),
    Idiom(_DEFAULT, "torch.nonzero(X, as_tuple=False)", "torch.nonzero(X)"),
    Idiom(_DEFAULT, "X.nonzero(as_tuple=False)", "X.nonzero()"),
    Idiom(
        "Use `torch.where`", "torch.nonzero(X, as_tuple=True)", "torch.where(X)", it=_takes_a_list
    ),
    Idiom("Use `torch.where`", "X.nonzero(as_tuple=True)", "torch.where(X)", it=_takes_a_list),
    Idiom(
        "Reverse the sorted list",
        "sorted(X, reverse=True)",
        "sorted(X)[::-1]",
        X=typed(*_PLAIN_LISTS),
    ),
)
idioms(
    (problems.ArgumentCount, problems.ArgumentType, problems.UnknownKeyword),
    # The operator has no default for the order.
    *(
        Idiom("Say that it is the 2-norm", f"X.norm({given})", f"X.norm(2, {given})", X=TENSOR)
        for given in ("dim=DIM", "dim=DIM, keepdim=KEEP")
    ),
)
idioms(
    problems.ArgumentType,
    Idiom(
        "Remove it, since `None` is the default",
        "X.get(KEY, None)",
        "X.get(KEY)",
        X=typed(lambda kind: kind.kind == "Dict"),
    ),
)
idioms(
    problems.PythonOnlyCall,
    Idiom("Use the value without `cast`", "typing.cast(TYPE, X)", "X"),
)


def _is_text(ctx: Context) -> bool:
    return isinstance(getattr(ctx.node, "value", None), str)


_NUMBER = typed(types.INT, types.FLOAT)
# For a setting such as `padding`, which is either a number or a word.
idioms(
    problems.ArgumentType,
    *(
        Idiom(
            "Compare only a string with the string",
            f"X {sign} TEXT",
            f"X {sign} TEXT if isinstance(X, builtins.str) else {sign == '!='}",
            X=_NUMBER,
            TEXT=_is_text,
        )
        for sign in ("==", "!=")
    ),
)
