"""Arguments that eager mode converts or renames by itself, and the compiler does not."""

import ast

from tslint.diagnostics import Fix
from tslint.infer import problems
from tslint.infer.python import values as eager
from tslint.infer.script.values import Held, Method, Value
from tslint.intents import AddArgument, RemoveArgument, Replace, ref
from tslint.repairs.building import fix
from tslint.repairs.context import Context, RepairContext
from tslint.repairs.registry import repair
from tslint.repairs.sequences import destinations, ignores_kind
from tslint.spans import Position
from tslint.spelling import closest
from tslint.syntax.nodes import is_plain, items_of, keyword, number

# The positions of parameters that only eager mode has a name for.
_RENAMED = {"split_size_or_sections": 1}
_PLAIN_LISTS = ("List[int]", "List[float]", "List[str]")
# Where these want an int, eager mode refuses a fraction.
_TAKE_SIZES = {
    *(
        "view",
        "reshape",
        "expand",
        "repeat",
        "permute",
        "narrow",
        "split",
        "chunk",
        "topk",
        "unfold",
    ),
    *("zeros", "ones", "empty", "full", "rand", "randn", "randint", "randperm", "eye", "one_hot"),
    *("new_zeros", "new_ones", "new_empty", "new_full", "interpolate", "pad", "roll", "size"),
    *("squeeze", "unsqueeze", "transpose", "select", "cat", "stack", "softmax", "kthvalue"),
    *(f"{kind}_pool{n}d" for kind in ("avg", "max", "adaptive_avg", "adaptive_max") for n in "123"),
}


@repair(problems.NumberMismatch, problems.ArgumentType)
def convert_argument(ctx: Context) -> Fix | None:
    """For an argument that is not of the type that its parameter has."""
    node, formal = ctx.node, ctx.problem.formal
    if not isinstance(node, ast.expr) or formal is None:
        return None
    expected = str(formal.type)
    wanted = str(formal.type.present)
    items = items_of(node)
    if wanted in ("float", "List[float]") and (ints := [e for e in items if ctx.type(e) == "int"]):
        intents = map(ctx.as_float, ints)
        return fix("Pass a float", *intents, assuming=_float_assumption(ctx, ints, expected))
    if wanted in ("int", "List[int]") and _wants_an_index(ctx):
        kinds = (
            ("number", "float", "Tensor")
            if wanted == "int" or items != [node]
            else ("number", "float")
        )
        others = [each for each in items if ctx.type(each) in kinds]
        # Annotating the parameter is the repair for those.
        if others and not any(map(ctx.is_assumed, others)):
            return fix("Pass an int", *(ctx.wrap(each, "builtins.int") for each in others))
    if wanted == "bool" and number(node) in (0, 1) and ctx.is_torch_call(_call(ctx)):
        return fix("Pass a bool", ctx.replace(node, repr(bool(number(node)))))
    return None


@repair(problems.NumberMismatch, problems.UnsupportedIndex)
def cast_bound(ctx: Context) -> Fix | None:
    """Eager mode takes a tensor of one integer as a bound of a `range` or a slice."""
    ctx = ctx.at(getattr(ctx.problem, "part", ctx).node)
    node = ctx.node
    if not isinstance(node, ast.expr) or ctx.type(node) not in ("Tensor", "number", "float"):
        return None
    # A parameter without annotation may be None, which a slice takes.
    is_bound = isinstance(ctx.parent, ast.Slice) and not ctx.is_assumed(node)
    if is_bound or ctx.is_call(ctx.parent, "builtins.range"):
        return fix("Convert it with `int`", ctx.wrap(node, "builtins.int"))
    return None


@repair(problems.UnknownKeyword)
def rename_keyword(ctx: RepairContext[problems.UnknownKeyword]) -> Fix | None:
    """A misspelling raises in eager mode too, and NumPy's spelling means the same there."""
    argument, problem = ctx.node, ctx.problem
    meant = problem.in_eager or closest(problem.keyword, problem.unused)
    if not isinstance(argument, ast.keyword) or meant in (None, problem.keyword):
        return None
    # A decorator may take keywords that the function under it does not.
    call = problem.call.site.node
    if any(_is_wrapped(unit.values.get(getattr(call, "func", call))) for unit in ctx.units):
        return None
    at = ctx.span(argument)
    name = at._replace(end=Position(at.start.row, at.start.column + len(problem.keyword)))
    return fix(f"Rename it to `{meant}`", Replace(name, meant))


@repair(problems.UnknownKeyword)
def pass_by_position(ctx: RepairContext[problems.UnknownKeyword]) -> Fix | None:
    """For a parameter that has another name in each mode."""
    argument, call = ctx.node, ctx.parent
    if (
        not isinstance(argument, ast.keyword)
        or not isinstance(call, ast.Call)
        or not is_plain(call)
    ):
        return None
    if call.keywords[0] is not argument or _RENAMED.get(argument.arg or "") != len(call.args):
        return None
    return fix("Pass it by position", ctx.replace(argument, ctx.keep(argument.value)))


@repair(problems.ArgumentCount, problems.ArgumentType, problems.UnknownKeyword)
def state_the_norm(ctx: Context) -> Fix | None:
    """`x.norm(dim=1)` becomes `x.norm(2, dim=1)`: the operator has no default for the order."""
    match call := ctx.parent if isinstance(ctx.node, ast.keyword) else ctx.node:
        case ast.Call(func=ast.Attribute(value=tensor, attr="norm"), args=[]) if (
            ctx.type(tensor) == "Tensor"
        ):
            if is_plain(call) and keyword(call, "dim") and not keyword(call, "p"):
                return fix("Say that it is the 2-norm", AddArgument(ctx.span(call), "2", index=0))
    return None


@repair(problems.UnknownKeyword)
def nonzero_without_flag(ctx: RepairContext[problems.UnknownKeyword]) -> Fix | None:
    """`nonzero(as_tuple=False)` is the default, and `torch.where` gives the tuple."""
    flag, call = ctx.node, ctx.parent
    if (
        not isinstance(flag, ast.keyword)
        or not isinstance(call, ast.Call)
        or flag.arg != "as_tuple"
    ):
        return None
    if not isinstance(flag.value, ast.Constant) or not isinstance(call.func, ast.Attribute):
        return None
    if not flag.value.value:
        return fix(
            "Remove it, since `False` is the default",
            RemoveArgument(ctx.span(call), ctx.span(flag)),
        )
    # Compiled, the result is a list, which does not index as a tuple does.
    if not all(ignores_kind(ctx.at(each)) for each in destinations(ctx, call)):
        return None
    mask = ctx.keep(call.args[0] if call.args else call.func.value)
    return fix("Use `torch.where`", ctx.replace(call, f"{ref('torch.where')}({mask})"))


@repair(problems.UnknownKeyword)
def sort_then_reverse(ctx: RepairContext[problems.UnknownKeyword]) -> Fix | None:
    match ctx.parent:
        case ast.Call(args=[items], keywords=[ast.keyword("reverse", ast.Constant(True))]) as call:
            if ctx.is_call(call, "builtins.sorted") and ctx.type(items) in _PLAIN_LISTS:
                code = f"{ctx.keep(call.func)}({ctx.keep(items)})[::-1]"
                return fix("Reverse the sorted list", ctx.replace(call, code))
    return None


@repair(problems.PythonOnlyCall)
def drop_cast(ctx: RepairContext[problems.PythonOnlyCall]) -> Fix | None:
    match ctx.node:
        case ast.Call(args=[_, value]) as call if ctx.is_call(call, "typing.cast"):
            return fix("Use the value without `cast`", ctx.replace(call, ctx.keep(value)))
    return None


def _call(ctx: Context) -> ast.AST | None:
    """The call of which the ctx is an argument, or an item of one."""
    parts = (ast.keyword, ast.List, ast.Tuple)
    return next(
        (each for each in ctx.outline.ancestors(ctx.node) if not isinstance(each, parts)), None
    )


def _wants_an_index(ctx: Context) -> bool:
    """Whether eager mode takes nothing but whole numbers there, so that `int` cuts nothing off."""
    call = _call(ctx)
    name = getattr(getattr(call, "func", None), "attr", "")
    return name in _TAKE_SIZES and ctx.is_torch_call(call)


def _float_assumption(ctx: Context, ints: list[ast.expr], expected: str) -> str | None:
    if not ctx.is_torch_call(_call(ctx)):
        return "the callee treats a float as it did the int"
    variables = [each for each in ints if number(each) is None]
    # Another instance may have a tuple or None where this one has an int.
    if variables and expected != "float":
        return f"`{ast.unparse(variables[0])}` is always a single number"
    return None


def _is_wrapped(callee: Value | None) -> bool:
    match callee:
        case Held(eager.Function() as function) | Method(function):
            return bool(function.wrappers)
    return False
