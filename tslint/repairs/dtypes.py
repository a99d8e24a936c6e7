"""Dtypes, sizes and tensor data that the two modes read differently."""

import ast

from tslint.diagnostics import Fix
from tslint.infer.tensors import problems
from tslint.infer.tensors.promotion import ANY, INTEGRAL
from tslint.infer.tensors.results import LEGACY_DTYPES, leaves
from tslint.intents import AddArgument, Intent, RemoveArgument, Replace, ref
from tslint.repairs.building import fix
from tslint.repairs.context import Context, RepairContext
from tslint.repairs.registry import repair
from tslint.repairs.tensors import cast_by_dtype
from tslint.spans import Span
from tslint.syntax.effects import is_trivial
from tslint.syntax.nodes import keyword

# NumPy and torch mean different dtypes by these.
_AMBIGUOUS = ("float", "int")

repair(problems.TensorType)(cast_by_dtype)


def _dtype(name: str) -> str:
    return ref(f"torch.{name}")


@repair(problems.RefusedDtype)
def invert_mask(ctx: RepairContext[problems.RefusedDtype]) -> Fix | None:
    """`1 - mask` becomes `~mask`."""
    match ctx.node:
        case ast.BinOp(ast.Constant(int(one)), ast.Sub(), mask) as node if one == 1:
            intent = ctx.replace(node, f"~{ctx.keep(mask)}")
            return fix("Invert it with `~`", intent, assuming="a bool mask is what is wanted")
    return None


@repair(problems.BoolBecomesInt)
def pass_flag_as_tensor(ctx: RepairContext[problems.BoolBecomesInt]) -> Fix:
    intents = (ctx.wrap(flag, "torch.tensor") for flag in ctx.problem.flags)
    return fix("Pass the bool as a tensor", *intents)


@repair(problems.FactoryDtype)
def state_the_dtype(ctx: RepairContext[problems.FactoryDtype]) -> Fix | None:
    dtype = ctx.problem.modes.eager
    if not dtype or not isinstance(ctx.node, ast.Call) or keyword(ctx.node, "dtype"):
        return None
    return fix(
        f"Pass `dtype=torch.{dtype}`",
        AddArgument(ctx.span(ctx.node), _dtype(dtype), keyword="dtype"),
        assuming="the default dtype is float32" if dtype == "float32" else None,
    )


@repair(problems.DtypeSpelling)
def spell_dtype(ctx: RepairContext[problems.DtypeSpelling]) -> Fix:
    problem: problems.DtypeSpelling = ctx.problem
    assumption = None
    if problem.in_eager == "unequal":
        assumption = "the comparison, whose outcome was always the same, is meant to test the dtype"
    elif getattr(ctx.node, "value", None) in _AMBIGUOUS or problem.kind == "legacy":
        assumption = f"`torch.{problem.dtype}` is all that is meant"
    assert isinstance(ctx.node, ast.expr)
    intent = ctx.replace(ctx.node, _dtype(problem.dtype))
    return fix(f"Write `torch.{problem.dtype}`", intent, assuming=assumption)


@repair(problems.PositionalDtype)
def name_the_dtype(ctx: RepairContext[problems.PositionalDtype]) -> Fix | None:
    problem: problems.PositionalDtype = ctx.problem
    dtype = problem.call.args[-1]
    if not problem.has_keyword or dtype is not ctx.node:
        return None
    call, at = ctx.span(problem.call), ctx.span(dtype)
    named = AddArgument(call, ctx.source.segment(at), keyword="dtype")
    return fix("Pass it as `dtype=`", RemoveArgument(call, at), named)


@repair(problems.DtypeAsValue)
def compare_the_dtype(ctx: RepairContext[problems.DtypeAsValue]) -> Fix | None:
    """`str(x.dtype) == "torch.float32"` becomes `x.dtype == torch.float32`."""
    match ctx.at(ctx.parent or ctx.node).parent:
        case ast.Compare(
            ast.Call(ast.Name("str"), [dtype]) as text,
            [ast.Eq() | ast.NotEq()],
            [ast.Constant(str(name)) as expected],
        ) if name.startswith("torch.") and name.removeprefix("torch.") in ANY:
            intents = ctx.replace(text, ctx.keep(dtype)), ctx.replace(expected, ref(name))
            return fix("Compare the dtype itself", *intents)
    return None


@repair(problems.TensorType)
def compare_dtypes_and_devices(ctx: RepairContext[problems.TensorType]) -> Fix | None:
    match ctx.parent:
        case ast.Compare(
            ast.Call(ast.Attribute(left, "type"), []),
            [ast.Eq() | ast.NotEq() as operator],
            [ast.Call(ast.Attribute(right, "type"), [])],
        ) as test if is_trivial(left) and is_trivial(right):
            a, b = ctx.keep(left), ctx.keep(right)
            code = f"{a}.dtype == {b}.dtype and {a}.device.type == {b}.device.type"
            intent = ctx.replace(test, code if isinstance(operator, ast.Eq) else f"not ({code})")
            return fix("Compare dtypes and devices", intent, assuming="neither tensor is sparse")
    return None


@repair(problems.SeparateSizes)
def gather_sizes(ctx: RepairContext[problems.SeparateSizes]) -> Fix:
    sizes = ctx.problem.sizes
    whole = ctx.stretch(sizes)
    comma = "," * (len(sizes) == 1)
    return fix("Put them in a tuple", Replace(whole, f"({ctx.keep_all(sizes)}{comma})"))


@repair(problems.SizeAsList)
def list_the_size(ctx: RepairContext[problems.SizeAsList]) -> Fix:
    assert isinstance(ctx.node, ast.expr)
    assumption = "nothing else needs it to be a tuple" if ctx.problem.is_changed else None
    return fix("Wrap it in `list()`", ctx.wrap(ctx.node, "builtins.list"), assuming=assumption)


@repair(problems.LegacySize)
def allocate_by_size(ctx: RepairContext[problems.LegacySize]) -> Fix | None:
    call = ctx.node
    if not isinstance(call, ast.Call) or call.keywords:
        return None
    code = f"{ref('torch.empty')}({ctx.keep(call.args[0])}, dtype={_dtype(ctx.problem.dtype)})"
    return fix("Use `torch.empty`", ctx.replace(call, code))


@repair(problems.UnreadableData)
def make_data_readable(ctx: RepairContext[problems.UnreadableData]) -> Fix | None:
    problem: problems.UnreadableData = ctx.problem
    call, data = problem.call, ctx.node
    if problem.kind == "empty" and isinstance(data, ast.expr):
        legacy = LEGACY_DTYPES.get(ctx.dotted(call.func).rpartition(".")[2])
        if keyword(call, "requires_grad") or data not in call.args:
            return None
        options = [f"dtype={_dtype(legacy)}"] if legacy else [*map(ctx.keep, call.keywords)]
        code = f"{ref('torch.zeros')}({', '.join(['0', *options])})"
        return fix("Use `torch.zeros`", ctx.replace(call, code))
    if problem.kind == "tuples" and isinstance(data, ast.List | ast.Tuple):
        rows = [each for each in _displays(data) if isinstance(each, ast.Tuple)]
        intents = [intent for row in rows for intent in _bracketed(ctx, row)]
        return fix("Write the rows as lists", *intents) if intents else None
    if not problem.narrower:
        return None
    assumption = None if data in call.args else "the list's other uses take floats as well"
    floats = map(ctx.as_float, problem.narrower)
    return fix("Make them all floats", *floats, assuming=assumption)


def _displays(node: ast.expr) -> list[ast.List | ast.Tuple]:
    if isinstance(node, ast.List | ast.Tuple):
        return [node, *(inner for item in node.elts for inner in _displays(item))]
    return []


def _bracketed(ctx: Context, row: ast.Tuple) -> list[Intent]:
    """A tuple in a display or a call always has its own parentheses."""
    path, start, end = ctx.span(row)
    opening = Span(path, start, start._replace(column=start.column + 1))
    closing = Span(path, end._replace(column=end.column - 1), end)
    return [Replace(opening, "["), Replace(closing, "]")]


@repair(problems.TensorFromTensors)
def convert_items(ctx: RepairContext[problems.TensorFromTensors]) -> Fix | None:
    """`torch.tensor([x.item()])` becomes `torch.tensor([float(x.item())])`."""
    items: tuple[tuple[ast.expr, str | None], ...] = ctx.problem.items
    if not items:
        return None
    intents = [ctx.wrap(node, f"builtins.{kind or 'float'}") for node, kind in items]
    is_known = all(kind for _, kind in items)
    assumption = None if is_known else "the items come from floating-point tensors"
    return fix("Convert each item", *intents, assuming=assumption)


@repair(problems.TensorFromTensors)
def copy_or_stack(ctx: RepairContext[problems.TensorFromTensors]) -> Fix | None:
    problem: problems.TensorFromTensors = ctx.problem
    call, data = ctx.node, problem.data
    if not isinstance(call, ast.Call) or keyword(call, "requires_grad") or data not in call.args:
        return None
    options = f"dtype={_dtype(problem.legacy)}" if problem.legacy else ctx.keep_all(call.keywords)
    conversion = f".to({options})" if options else ""
    if problem.kind == "tensor" and not problem.legacy:
        code = ctx.keep(data) + conversion
        # What the compiler takes for a tensor may be a number or a list in eager mode.
        if not ctx.is_torch_call(data):
            code = f"{ref('torch.as_tensor')}({', '.join(filter(None, (ctx.keep(data), options)))})"
        return fix("Copy it explicitly", ctx.replace(call, f"{code}.detach().clone()"))
    is_flat = ctx.type(data).startswith(("List[Tensor]", "Tuple[Tensor"))
    is_doubtful = ctx.is_call(data, "builtins.list") or any(map(ctx.is_assumed, leaves(data)))
    if problem.kind == "tensors" and is_flat and not is_doubtful:
        code = f"{ref('torch.stack')}({ctx.keep(data)}).detach(){conversion}"
        assumption = (
            "there are tensors, without dimensions, and the result may stay on their device"
        )
        return fix("Use `torch.stack`", ctx.replace(call, code), assuming=assumption)
    return None


@repair(problems.RoundedData)
def fill_with_the_number(ctx: RepairContext[problems.RoundedData]) -> Fix | None:
    call, data = ctx.node, ctx.problem.data
    if not isinstance(call, ast.Call) or call is data or not call.keywords:
        return None
    if keyword(call, "requires_grad"):
        return None
    match data:
        case ast.List([value]) if ctx.type(value) == "float":
            size = "[1]"
        case value if ctx.type(value) == "float":
            size = "[]"
        case _:
            return None
    code = f"{ref('torch.full')}({size}, {ctx.keep(value)}, {ctx.keep_all(call.keywords)})"
    return fix("Use `torch.full`", ctx.replace(call, code)) if data in call.args else None


@repair(problems.RoundedData)
def assign_a_tensor(ctx: RepairContext[problems.RoundedData]) -> Fix | None:
    value = ctx.problem.data
    if value is not ctx.node:
        return None
    assert isinstance(value, ast.expr)
    code = f"{ref('torch.full')}([], {ctx.keep(value)}, dtype={_dtype('float64')})"
    return fix("Assign a float64 tensor", ctx.replace(value, code))


@repair(problems.ListedAs)
def widen_before_listing(ctx: RepairContext[problems.ListedAs]) -> Fix | None:
    problem: problems.ListedAs = ctx.problem
    assert isinstance(ctx.node, ast.expr)
    if problem.kind != "int" or not problem.tensor.dtypes <= INTEGRAL - {"bool"}:
        return None
    return fix("Convert it to int64", ctx.replace(ctx.node, f"{ctx.keep(ctx.node)}.long()"))
