"""Dtypes, sizes and tensor data that the two modes read differently."""

import ast
from collections.abc import Iterable

from tslint.diagnostics import Fix
from tslint.infer import types
from tslint.infer.tensors import problems
from tslint.infer.tensors.promotion import ANY, INTEGRAL
from tslint.infer.tensors.results import LEGACY_DTYPES, leaves
from tslint.intents import AddArgument, RemoveArgument, Replace, ref
from tslint.repairs.building import fix
from tslint.repairs.certainty import is_certain, is_torch_only
from tslint.repairs.context import Context, RepairContext
from tslint.repairs.idioms.iterators import bracketed
from tslint.repairs.idioms.table import Idiom, always, idioms, replacing, written
from tslint.repairs.registry import repair
from tslint.repairs.tracers import unless_traced
from tslint.syntax.nodes import keyword

# NumPy and torch mean different dtypes by these.
_AMBIGUOUS = ("float", "int")

idioms(
    problems.RefusedDtype,
    Idiom("Invert it with `~`", "1 - MASK", "~MASK", "a bool mask is what is wanted"),
)


def _dtype(name: str) -> str:
    return ref(f"torch.{name}")


def _unless_certain(ctx: Context, values: Iterable[ast.expr], what: str) -> str | None:
    varying = (ctx.site.at(each).text for each in values if not is_certain(ctx, each))
    return next((f"`{text}` is always {what}" for text in varying), None)


@repair(problems.BoolBecomesInt)
def pass_flag_as_tensor(ctx: RepairContext[problems.BoolBecomesInt]) -> list[Fix]:
    message, flags = "Pass the bool as a tensor", ctx.problem.flags
    doubt = _unless_certain(ctx, flags, "a bool")
    if len(flags) == 1:
        return replacing(ctx, message, flags[0], written(ctx, "torch.tensor(X)", X=flags[0]), doubt)
    return [fix(message, *(ctx.wrap(flag, "torch.tensor") for flag in flags), assuming=doubt)]


@repair(problems.FactoryDtype)
def state_the_dtype(ctx: RepairContext[problems.FactoryDtype]) -> Fix | None:
    dtype, call = ctx.problem.modes.eager, ctx.node
    if not dtype or not isinstance(call, ast.Call) or keyword(call, "dtype"):
        return None
    numbers = (each for each in call.args if ctx.type_of(each).kind not in ("List", "Tuple"))
    doubt = _unless_certain(ctx, numbers, "the kind of number that it is here")
    return fix(
        f"Pass `dtype=torch.{dtype}`",
        AddArgument(ctx.span(call), _dtype(dtype), keyword="dtype"),
        assuming="the default dtype is float32" if dtype == "float32" else doubt,
    )


@repair(problems.DtypeSpelling)
def spell_dtype(ctx: RepairContext[problems.DtypeSpelling]) -> Fix:
    problem = ctx.problem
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
    problem = ctx.problem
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


@repair(problems.SeparateSizes)
def gather_sizes(ctx: RepairContext[problems.SeparateSizes]) -> Fix:
    sizes = ctx.problem.sizes
    whole = ctx.stretch(sizes)
    comma = "," * (len(sizes) == 1)
    return fix("Put them in a tuple", Replace(whole, f"({ctx.keep_all(sizes)}{comma})"))


@repair(problems.SizeAsList)
def list_the_size(ctx: RepairContext[problems.SizeAsList]) -> list[Fix]:
    assert isinstance(ctx.node, ast.expr)
    message, code = "Wrap it in `list()`", written(ctx, "list(X)", X=ctx.node)
    if ctx.problem.is_changed:
        assumption = "nothing else needs it to be a tuple"
        return [fix(message, ctx.replace(ctx.node, code), assuming=assumption)]
    return replacing(ctx, message, ctx.node, code, unless_traced(ctx))


@repair(problems.UnreadableData)
def make_data_readable(ctx: RepairContext[problems.UnreadableData]) -> Fix | None:
    problem = ctx.problem
    call, data = problem.call, ctx.node
    if problem.kind == "empty" and isinstance(data, ast.expr):
        legacy = LEGACY_DTYPES.get(ctx.dotted(call.func).rpartition(".")[2])
        if keyword(call, "requires_grad") or data not in call.args:
            return None
        options = (
            [f"dtype={_dtype(legacy)}", 'device="cpu"']
            if legacy
            else [*map(ctx.keep, call.keywords)]
        )
        code = f"{ref('torch.zeros')}({', '.join(['0', *options])})"
        return fix("Use `torch.zeros`", ctx.replace(call, code))
    if problem.kind == "tuples" and isinstance(data, ast.List | ast.Tuple):
        rows = [each for each in _displays(data) if isinstance(each, ast.Tuple)]
        intents = [intent for row in rows for intent in bracketed(ctx, row)]
        return fix("Write the rows as lists", *intents) if intents else None
    if not problem.narrower:
        return None
    assumption = "the list's other uses take floats as well"
    if isinstance(data, ast.expr) and data in call.args:
        assumption = _unless_certain(ctx, leaves(data), "the kind of number that it is here") or ""
    floats = map(ctx.as_float, problem.narrower)
    return fix("Make them all floats", *floats, assuming=assumption or None)


def _displays(node: ast.expr) -> list[ast.List | ast.Tuple]:
    if isinstance(node, ast.List | ast.Tuple):
        return [node, *(inner for item in node.elts for inner in _displays(item))]
    return []


@repair(problems.TensorFromTensors)
def convert_items(ctx: RepairContext[problems.TensorFromTensors]) -> Fix | None:
    """`torch.tensor([x.item()])` becomes `torch.tensor([float(x.item())])`."""
    items = ctx.problem.items
    if not items:
        return None
    intents = [ctx.wrap(node, f"builtins.{kind or 'float'}") for node, kind in items]
    is_known = all(kind for _, kind in items)
    assumption = None if is_known else "the items come from floating-point tensors"
    return fix("Convert each item", *intents, assuming=assumption)


@repair(problems.TensorFromTensors)
def copy_or_stack(ctx: RepairContext[problems.TensorFromTensors]) -> Fix | None:
    problem = ctx.problem
    call, data = ctx.node, problem.data
    if not isinstance(call, ast.Call) or keyword(call, "requires_grad") or data not in call.args:
        return None
    options = f"dtype={_dtype(problem.legacy)}" if problem.legacy else ctx.keep_all(call.keywords)
    conversion = f".to({options})" if options else ""
    if problem.kind == "tensor" and not problem.legacy:
        code = ctx.keep(data) + conversion
        # What the compiler takes for a tensor may be a number or a list in eager mode.
        if not ctx.is_torch_call(data) or not is_torch_only(ctx, data):
            code = f"{ref('torch.as_tensor')}({', '.join(filter(None, (ctx.keep(data), options)))})"
        return fix("Copy it explicitly", ctx.replace(call, f"{code}.detach().clone()"))
    is_flat = set(ctx.type_of(data).args) == {types.TENSOR}
    is_doubtful = ctx.is_call(data, "builtins.list") or any(map(ctx.is_assumed, leaves(data)))
    if problem.kind == "tensors" and is_flat and not is_doubtful:
        code = f"{ref('torch.stack')}({ctx.keep(data)}).detach(){conversion}"
        assumption = (
            "there are tensors, without dimensions, and the result may stay on their device"
        )
        return fix("Use `torch.stack`", ctx.replace(call, code), assuming=assumption)
    return None


_FLOAT = always("a float", types.FLOAT)
idioms(
    problems.RoundedData,
    *(
        Idiom(
            "Use `torch.full`",
            f"torch.{name}({data}, dtype=DTYPE, **OPTIONS)",
            f"torch.full({size}, X, dtype=DTYPE, **OPTIONS)",
            X=_FLOAT,
            OPTIONS=lambda ctx: getattr(ctx.node, "arg", "") == "device",
        )
        for name in ("tensor", "as_tensor")
        for data, size in (("[X]", "[1]"), ("X", "[]"))
    ),
    Idiom(
        "Assign a float64 tensor",
        "X",
        'torch.full([], X, dtype=torch.float64, device="cpu")',
        X=_FLOAT,
    ),
)


@repair(problems.ListedAs)
def widen_before_listing(ctx: RepairContext[problems.ListedAs]) -> Fix | None:
    problem = ctx.problem
    assert isinstance(ctx.node, ast.expr)
    if problem.kind != "int" or not problem.tensor.dtypes <= INTEGRAL - {"bool"}:
        return None
    return fix("Convert it to int64", ctx.replace(ctx.node, f"{ctx.keep(ctx.node)}.long()"))
