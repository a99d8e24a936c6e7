"""Dtypes, sizes and tensor data that the two modes read differently."""

import ast

from tslint.diagnostics import Fix
from tslint.infer.tensors import problems
from tslint.infer.tensors.promotion import ANY, INTEGRAL
from tslint.infer.tensors.results import LEGACY_DTYPES, leaves
from tslint.intents import AddArgument, Intent, RemoveArgument, Replace, ref
from tslint.repairs.spot import Spot, fix, mends
from tslint.repairs.tensors import cast_by_dtype
from tslint.spans import Span
from tslint.syntax.effects import is_trivial
from tslint.syntax.nodes import keyword

# NumPy and torch mean different dtypes by these.
_AMBIGUOUS = ("float", "int")

mends(problems.TensorType)(cast_by_dtype)


def _dtype(name: str) -> str:
    return ref(f"torch.{name}")


@mends(problems.RefusedDtype)
def invert_mask(spot: Spot) -> Fix | None:
    """`1 - mask` becomes `~mask`."""
    match spot.node:
        case ast.BinOp(ast.Constant(int(one)), ast.Sub(), mask) as node if one == 1:
            intent = spot.replace(node, f"~{spot.keep(mask)}")
            return fix("Invert it with `~`", intent, assuming="a bool mask is what is wanted")
    return None


@mends(problems.BoolBecomesInt)
def pass_flag_as_tensor(spot: Spot) -> Fix:
    intents = (spot.wrap(flag, "torch.tensor") for flag in spot.problem.flags)
    return fix("Pass the bool as a tensor", *intents)


@mends(problems.FactoryDtype)
def state_the_dtype(spot: Spot) -> Fix | None:
    dtype = spot.problem.modes.eager
    if not isinstance(spot.node, ast.Call) or keyword(spot.node, "dtype"):
        return None
    return fix(
        f"Pass `dtype=torch.{dtype}`",
        AddArgument(spot.span(spot.node), _dtype(dtype), keyword="dtype"),
        assuming="the default dtype is float32" if dtype == "float32" else None,
    )


@mends(problems.DtypeSpelling)
def spell_dtype(spot: Spot) -> Fix:
    problem: problems.DtypeSpelling = spot.problem
    assumption = None
    if problem.in_eager == "unequal":
        assumption = "the comparison, whose outcome was always the same, is meant to test the dtype"
    elif getattr(spot.node, "value", None) in _AMBIGUOUS or problem.kind == "legacy":
        assumption = f"`torch.{problem.dtype}` is all that is meant"
    assert isinstance(spot.node, ast.expr)
    intent = spot.replace(spot.node, _dtype(problem.dtype))
    return fix(f"Write `torch.{problem.dtype}`", intent, assuming=assumption)


@mends(problems.PositionalDtype)
def name_the_dtype(spot: Spot) -> Fix | None:
    problem: problems.PositionalDtype = spot.problem
    dtype = problem.call.args[-1]
    if not problem.has_keyword or dtype is not spot.node:
        return None
    call, at = spot.span(problem.call), spot.span(dtype)
    named = AddArgument(call, spot.source.segment(at), keyword="dtype")
    return fix("Pass it as `dtype=`", RemoveArgument(call, at), named)


@mends(problems.DtypeAsValue)
def compare_the_dtype(spot: Spot) -> Fix | None:
    """`str(x.dtype) == "torch.float32"` becomes `x.dtype == torch.float32`."""
    match spot.at(spot.parent or spot.node).parent:
        case ast.Compare(
            ast.Call(ast.Name("str"), [dtype]) as text,
            [ast.Eq() | ast.NotEq()],
            [ast.Constant(str(name)) as expected],
        ) if name.startswith("torch.") and name.removeprefix("torch.") in ANY:
            intents = spot.replace(text, spot.keep(dtype)), spot.replace(expected, ref(name))
            return fix("Compare the dtype itself", *intents)
    return None


@mends(problems.TensorType)
def compare_dtypes_and_devices(spot: Spot) -> Fix | None:
    match spot.parent:
        case ast.Compare(
            ast.Call(ast.Attribute(left, "type"), []),
            [ast.Eq() | ast.NotEq() as operator],
            [ast.Call(ast.Attribute(right, "type"), [])],
        ) as test if is_trivial(left) and is_trivial(right):
            a, b = spot.keep(left), spot.keep(right)
            code = f"{a}.dtype == {b}.dtype and {a}.device.type == {b}.device.type"
            intent = spot.replace(test, code if isinstance(operator, ast.Eq) else f"not ({code})")
            return fix("Compare dtypes and devices", intent, assuming="neither tensor is sparse")
    return None


@mends(problems.SeparateSizes)
def gather_sizes(spot: Spot) -> Fix:
    sizes = spot.problem.sizes
    whole = spot.stretch(sizes)
    comma = "," * (len(sizes) == 1)
    return fix("Put them in a tuple", Replace(whole, f"({spot.keep_all(sizes)}{comma})"))


@mends(problems.SizeAsList)
def list_the_size(spot: Spot) -> Fix:
    assert isinstance(spot.node, ast.expr)
    assumption = "nothing else needs it to be a tuple" if spot.problem.is_changed else None
    return fix("Wrap it in `list()`", spot.wrap(spot.node, "builtins.list"), assuming=assumption)


@mends(problems.LegacySize)
def allocate_by_size(spot: Spot) -> Fix | None:
    call = spot.node
    if not isinstance(call, ast.Call) or call.keywords:
        return None
    code = f"{ref('torch.empty')}({spot.keep(call.args[0])}, dtype={_dtype(spot.problem.dtype)})"
    return fix("Use `torch.empty`", spot.replace(call, code))


@mends(problems.UnreadableData)
def make_data_readable(spot: Spot) -> Fix | None:
    problem: problems.UnreadableData = spot.problem
    call, data = problem.call, spot.node
    if problem.kind == "empty" and isinstance(data, ast.expr):
        legacy = LEGACY_DTYPES.get(spot.dotted(call.func).rpartition(".")[2])
        if keyword(call, "requires_grad") or data not in call.args:
            return None
        options = [f"dtype={_dtype(legacy)}"] if legacy else [*map(spot.keep, call.keywords)]
        code = f"{ref('torch.zeros')}({', '.join(['0', *options])})"
        return fix("Use `torch.zeros`", spot.replace(call, code))
    if problem.kind == "tuples" and isinstance(data, ast.List | ast.Tuple):
        rows = [each for each in _displays(data) if isinstance(each, ast.Tuple)]
        intents = [intent for row in rows for intent in _bracketed(spot, row)]
        return fix("Write the rows as lists", *intents) if intents else None
    if not problem.narrower:
        return None
    assumption = None if data in call.args else "the list's other uses take floats as well"
    floats = map(spot.as_float, problem.narrower)
    return fix("Make them all floats", *floats, assuming=assumption)


def _displays(node: ast.expr) -> list[ast.List | ast.Tuple]:
    if isinstance(node, ast.List | ast.Tuple):
        return [node, *(inner for item in node.elts for inner in _displays(item))]
    return []


def _bracketed(spot: Spot, row: ast.Tuple) -> list[Intent]:
    """A tuple in a display or a call always has its own parentheses."""
    path, start, end = spot.span(row)
    opening = Span(path, start, start._replace(column=start.column + 1))
    closing = Span(path, end._replace(column=end.column - 1), end)
    return [Replace(opening, "["), Replace(closing, "]")]


@mends(problems.TensorFromTensors)
def convert_items(spot: Spot) -> Fix | None:
    """`torch.tensor([x.item()])` becomes `torch.tensor([float(x.item())])`."""
    items: tuple[tuple[ast.expr, str | None], ...] = spot.problem.items
    if not items:
        return None
    intents = [spot.wrap(node, f"builtins.{kind or 'float'}") for node, kind in items]
    is_known = all(kind for _, kind in items)
    assumption = None if is_known else "the items come from floating-point tensors"
    return fix("Convert each item", *intents, assuming=assumption)


@mends(problems.TensorFromTensors)
def copy_or_stack(spot: Spot) -> Fix | None:
    problem: problems.TensorFromTensors = spot.problem
    call, data = spot.node, problem.data
    if not isinstance(call, ast.Call) or keyword(call, "requires_grad") or data not in call.args:
        return None
    options = f"dtype={_dtype(problem.legacy)}" if problem.legacy else spot.keep_all(call.keywords)
    conversion = f".to({options})" if options else ""
    if problem.kind == "tensor" and not problem.legacy:
        code = spot.keep(data) + conversion
        # What the compiler takes for a tensor may be a number or a list in eager mode.
        if not spot.is_torch_call(data):
            code = (
                f"{ref('torch.as_tensor')}({', '.join(filter(None, (spot.keep(data), options)))})"
            )
        return fix("Copy it explicitly", spot.replace(call, f"{code}.detach().clone()"))
    is_flat = spot.type(data).startswith(("List[Tensor]", "Tuple[Tensor"))
    is_doubtful = spot.is_call(data, "builtins.list") or any(map(spot.is_assumed, leaves(data)))
    if problem.kind == "tensors" and is_flat and not is_doubtful:
        code = f"{ref('torch.stack')}({spot.keep(data)}).detach(){conversion}"
        assumption = (
            "there are tensors, without dimensions, and the result may stay on their device"
        )
        return fix("Use `torch.stack`", spot.replace(call, code), assuming=assumption)
    return None


@mends(problems.RoundedData)
def fill_with_the_number(spot: Spot) -> Fix | None:
    call, data = spot.node, spot.problem.data
    if not isinstance(call, ast.Call) or call is data or not call.keywords:
        return None
    if keyword(call, "requires_grad"):
        return None
    match data:
        case ast.List([value]) if spot.type(value) == "float":
            size = "[1]"
        case value if spot.type(value) == "float":
            size = "[]"
        case _:
            return None
    code = f"{ref('torch.full')}({size}, {spot.keep(value)}, {spot.keep_all(call.keywords)})"
    return fix("Use `torch.full`", spot.replace(call, code)) if data in call.args else None


@mends(problems.RoundedData)
def assign_a_tensor(spot: Spot) -> Fix | None:
    value = spot.problem.data
    if value is not spot.node:
        return None
    assert isinstance(value, ast.expr)
    code = f"{ref('torch.full')}([], {spot.keep(value)}, dtype={_dtype('float64')})"
    return fix("Assign a float64 tensor", spot.replace(value, code))


@mends(problems.ListedAs)
def widen_before_listing(spot: Spot) -> Fix | None:
    problem: problems.ListedAs = spot.problem
    assert isinstance(spot.node, ast.expr)
    if problem.kind != "int" or not problem.tensor.dtypes <= INTEGRAL - {"bool"}:
        return None
    return fix("Convert it to int64", spot.replace(spot.node, f"{spot.keep(spot.node)}.long()"))
