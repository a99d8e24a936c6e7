"""Tensor methods and constructors that only eager mode has."""

import ast

from tslint.diagnostics import Fix
from tslint.infer import problems
from tslint.infer.tensors.results import LEGACY_DTYPES
from tslint.intents import RemoveArgument, ref
from tslint.repairs.building import fix
from tslint.repairs.context import Context, RepairContext
from tslint.repairs.registry import repair
from tslint.repairs.sequences import LIST, concatenation
from tslint.spelling import closest
from tslint.syntax.effects import is_pure, is_trivial
from tslint.syntax.nodes import is_literal, is_plain, keyword
from tslint.tables import table_for

_TENSOR = ref("torch.tensor")
_CASTS = {"bool": "bool", "bfloat16": "bfloat16", "cdouble": "complex128", "chalf": "complex32"}
_METHOD_SYNONYMS = {"nelement": "numel", "ndimension": "dim"}
_FUNCTION_SYNONYMS = {
    "torch.spmm": "mm",
    "torch.dsmm": "mm",
    "torch.hsmm": "hspmm",
    "torch.saddmm": "sspaddmm",
}
_FACTORIES = [
    f"torch.{name}{like}"
    for name in ("zeros", "ones", "empty", "full", "rand", "randn", "randint")
    for like in ("", "_like")
] + [f"torch.{name}" for name in ("eye", "arange", "linspace", "from_numpy", "tensor")]


@repair(problems.MissingMethod)
def spell_method(ctx: RepairContext[problems.MissingMethod]) -> Fix | None:
    """`x.bool()` becomes `x.to(torch.bool)`, and `x.nelement()` becomes `x.numel()`."""
    match _method_call(ctx):
        case ast.Call(func=ast.Attribute(value=tensor, attr=name), args=[], keywords=[]) as call:
            if name in _CASTS:
                code = f"{ctx.keep(tensor)}.to({ref(f'torch.{_CASTS[name]}')})"
                return fix(f"Use `.to(torch.{_CASTS[name]})`", ctx.replace(call, code))
            if name in _METHOD_SYNONYMS:
                code = f"{ctx.keep(tensor)}.{_METHOD_SYNONYMS[name]}()"
                return fix(f"Use `.{_METHOD_SYNONYMS[name]}()`", ctx.replace(call, code))
    return None


@repair(problems.MissingMethod)
def correct_method(ctx: RepairContext[problems.MissingMethod]) -> Fix | None:
    """A misspelled method raises in eager mode too."""
    call = _method_call(ctx)
    if call is None or not isinstance(call.func, ast.Attribute) or ctx.problem.exists_in_eager:
        return None
    name, known = call.func.attr, table_for(ctx.project.target_torch).tensor.eager_names
    meant = closest(name, [each for each in known if each.endswith("_") == name.endswith("_")])
    if meant is None or ctx.is_assumed(call.func.value):
        return None
    intent = ctx.replace(call.func, f"{ctx.keep(call.func.value)}.{meant}")
    return fix(f"Call `{meant}`", intent, assuming="nothing adds that method to the tensor")


@repair(problems.UnsupportedFunction)
def spell_function(ctx: RepairContext[problems.UnsupportedFunction]) -> Fix | None:
    """`torch.spmm` is another name for `torch.mm`."""
    callee = ctx.node.func if isinstance(ctx.node, ast.Call) else ctx.node
    if isinstance(callee, ast.expr) and (name := _FUNCTION_SYNONYMS.get(ctx.dotted(callee))):
        return fix(
            f"Use `torch.{name}`, which is the same", ctx.replace(callee, ref(f"torch.{name}"))
        )
    return None


@repair(problems.MissingMethod)
def new_like(ctx: RepairContext[problems.MissingMethod]) -> Fix | None:
    """`x.new(2, 3)` becomes `x.new_empty([2, 3])`, and `x.new_tensor(data)` a `torch.tensor`."""
    call = _method_call(ctx)
    if call is None or not isinstance(call.func, ast.Attribute):
        return None
    tensor, name = call.func.value, call.func.attr
    if name == "new" and not call.keywords and (sizes := _sizes(ctx, call.args)):
        match ctx.at(call).parent:
            case ast.Attribute(attr="zero_") as method if isinstance(
                whole := ctx.at(method).parent, ast.Call
            ):
                code = f"{ctx.keep(tensor)}.new_zeros({sizes})"
                return fix("Use `.new_zeros`", ctx.replace(whole, code))
        return fix("Use `.new_empty`", ctx.replace(call, f"{ctx.keep(tensor)}.new_empty({sizes})"))
    if len(call.args) != 1 or not is_plain(call) or not is_trivial(tensor):
        return None
    [given], x = call.args, ctx.keep(tensor)
    is_tensor = ctx.type(given) == "Tensor" and not ctx.is_assumed(given)
    if name == "new_tensor" and is_tensor and not call.keywords:
        code = f"{ctx.keep(given)}.detach().to({x}.device, {x}.dtype, copy=True)"
        return fix("Copy it with `.to`", ctx.replace(call, code))
    is_data = name == "new_tensor" or (name == "new" and _is_data(ctx, given))
    if not is_data or not (data := _data(ctx, call.args[0])):
        return None
    options = [ctx.keep(each) for each in call.keywords]
    options += [
        f"{key}={ctx.keep(tensor)}.{key}" for key in ("dtype", "device") if not keyword(call, key)
    ]
    code = f"{_TENSOR}({', '.join([data, *options])})"
    return fix("Use `torch.tensor` with its dtype and device", ctx.replace(call, code))


@repair(problems.LegacyConstructor, problems.StarredList)
def legacy_constructor(ctx: Context) -> Fix | None:
    """`torch.Tensor(2, 3)` becomes `torch.empty`, and `torch.LongTensor([1])` a `torch.tensor`."""
    call = ctx.parent if isinstance(ctx.node, ast.Starred) else _call_around(ctx)
    if not isinstance(call, ast.Call) or call.keywords:
        return None
    is_default = ctx.dotted(call.func) == "torch.Tensor"
    if not is_default and not (legacy := _legacy_type(ctx.dotted(call.func))):
        return None
    options = "" if is_default or not legacy else f", dtype={ref(f'torch.{legacy[0]}')}"
    options += ', device="cuda"' * ("cuda" in ctx.dotted(call.func))
    if sizes := _sizes(ctx, call.args):
        return fix(
            "Use `torch.empty`", ctx.replace(call, f"{ref('torch.empty')}({sizes}{options})")
        )
    if len(call.args) != 1 or not _is_data(ctx, call.args[0]) or "bool" in ctx.type(call.args[0]):
        return None
    if not (data := _data(ctx, call.args[0], as_floats=is_default)):
        return None
    assumption = None
    if is_default and not is_literal(call.args[0]) and "float" not in ctx.type(call.args[0]):
        options, assumption = f", dtype={ref('torch.float32')}", "the default dtype is float32"
    return fix(
        "Use `torch.tensor`", ctx.replace(call, f"{_TENSOR}({data}{options})"), assuming=assumption
    )


@repair(problems.LegacyConstructor, problems.ArgumentType)
def cast_by_dtype(ctx: Context) -> Fix | None:
    """`x.type(torch.LongTensor)` also moves `x` to the CPU, and so does its replacement."""
    for call in (ctx.node, ctx.parent):
        match call:
            case ast.Call(func=ast.Attribute(value=tensor, attr="type"), args=[kind], keywords=[]):
                name = kind.value if isinstance(kind, ast.Constant) else ctx.dotted(kind)
                if legacy := _legacy_type(str(name)):
                    dtype = ref(f"torch.{legacy[0]}")
                    code = f"{ctx.keep(tensor)}.to({dtype}).{legacy[1]}()"
                    return fix(f"Convert it to `torch.{legacy[0]}`", ctx.replace(call, code))
    return None


@repair(problems.ArgumentType)
def compare_by_dtype(ctx: RepairContext[problems.ArgumentType]) -> Fix | None:
    """`x.type() == "torch.cuda.HalfTensor"` becomes a test of the device and the dtype."""
    match ctx.problem.call.site.node:
        case (
            ast.Compare(
                left=ast.Call(func=ast.Attribute(value=tensor, attr="type"), args=[]),
                ops=[ast.Eq() | ast.NotEq() as operator],
                comparators=[ast.Constant(value=str(name))],
            ) as test
        ) if is_trivial(tensor) and (legacy := _legacy_type(name)):
            x = ctx.keep(tensor)
            code = f"{x}.is_{legacy[1]} and {x}.dtype == {ref(f'torch.{legacy[0]}')}"
            intent = ctx.replace(test, code if isinstance(operator, ast.Eq) else f"not ({code})")
            return fix("Test the device and the dtype", intent, assuming="the tensor is not sparse")
    return None


@repair(problems.MissingMethod)
def ask_the_tensor(ctx: RepairContext[problems.MissingMethod]) -> Fix | None:
    """`x.dtype.is_floating_point` becomes `x.is_floating_point()`."""
    match ctx.node:
        case (
            ast.Attribute(
                value=ast.Attribute(value=tensor, attr="dtype"),
                attr="is_floating_point" | "is_complex" | "is_signed" as name,
            ) as node
        ) if ctx.type(tensor) == "Tensor":
            return fix(
                f"Call `.{name}()` on the tensor",
                ctx.replace(node, f"{ctx.keep(tensor)}.{name}()"),
            )
    return None


@repair(problems.LegacyConstructor, problems.ModuleInForward, problems.UnsupportedFunction)
def unwrap_variable(ctx: Context) -> Fix | None:
    """`Variable(t)` cuts `t` off from its history, so it is `t.detach()` and not just `t`."""
    call = _call_around(ctx)
    if call is None or len(call.args) != 1 or not is_plain(call):
        return None
    is_parameter = ctx.is_call(call, "torch.nn.Parameter", "torch.nn.parameter.Parameter")
    if not is_parameter and not ctx.is_call(
        call, "torch.autograd.Variable", "torch.autograd.variable.Variable"
    ):
        return None
    # Assigned to a module, a parameter would be registered with it.
    statement = ctx.statement
    if is_parameter and any(not isinstance(t, ast.Name) for t in getattr(statement, "targets", ())):
        return None
    if not all(is_pure(each) for each in call.keywords if each.arg != "requires_grad"):
        return None
    [tensor] = call.args
    flag = keyword(call, "requires_grad")
    tracking = _tracking(ctx, flag.value) if flag else ".requires_grad_()" * is_parameter
    is_alias = not _is_new(ctx, tensor) and not _is_detached(tensor)
    code = ctx.keep(tensor) + ".detach()" * is_alias + tracking
    name = "Parameter" if is_parameter else "Variable"
    return fix(f"Use the tensor without `{name}`", ctx.replace(call, code))


@repair(problems.UnknownKeyword)
def track_gradients_afterwards(ctx: RepairContext[problems.UnknownKeyword]) -> Fix | None:
    """`torch.zeros(n, requires_grad=True)` becomes `torch.zeros(n).requires_grad_()`."""
    call = ctx.parent if isinstance(ctx.node, ast.keyword) else ctx.node
    if not isinstance(call, ast.Call) or not ctx.is_torch_call(call):
        return None
    if (flag := keyword(call, "requires_grad")) is None or not is_pure(flag):
        return None
    removal = RemoveArgument(ctx.span(call), ctx.span(flag))
    if tracking := _tracking(ctx, flag.value):
        intent = ctx.replace(call, ctx.keep(call) + tracking)
        return fix("Call `.requires_grad_()` on the result", removal, intent)
    return fix("Remove it, since `False` is the default", removal)


def _call_around(ctx: Context) -> ast.Call | None:
    """The ctx's call, whether the ctx is the call or its callee."""
    return ctx.call_of(ctx.node) or (ctx.node if isinstance(ctx.node, ast.Call) else None)


def _method_call(ctx: Context) -> ast.Call | None:
    call = _call_around(ctx)
    is_method = (
        call and isinstance(call.func, ast.Attribute) and ctx.type(call.func.value) == "Tensor"
    )
    return call if is_method else None


def _sizes(ctx: Context, arguments: list[ast.expr]) -> str | None:
    """The arguments of a legacy constructor as one list, if they are sizes and not data."""
    match arguments:
        case []:
            return "[0]"
        case [shape] if _is_shape(ctx, shape):
            return ctx.keep(shape)
        case [ast.Starred(value=sizes)] if ctx.type(sizes) == "List[int]":
            return ctx.keep(sizes)
        case [only] if ctx.type(only) != "int":
            return None
    return concatenation(ctx, arguments)


def _is_shape(ctx: Context, node: ast.expr) -> bool:
    """Whether it is a `torch.Size` in eager mode, which is all that tells sizes from data."""
    match node:
        case ast.Subscript(value=whole, slice=ast.Slice()):
            return _is_shape(ctx, whole)
        case ast.Attribute(tensor, "shape") | ast.Call(ast.Attribute(tensor, "size"), [], []):
            return ctx.type(tensor) == "Tensor"
    return False


def _is_data(ctx: Context, node: ast.expr) -> bool:
    """Whether a legacy constructor certainly takes it for data. Other ints may be a shape."""
    is_display = isinstance(node, ast.List | ast.Tuple | ast.ListComp)
    is_list = ctx.type(node).startswith(("List[float", "List[List"))
    return is_display or is_list or ctx.is_call(node, "builtins.range", "builtins.list")


def _data(ctx: Context, data: ast.expr, as_floats: bool = False) -> str | None:
    """Data as the compiled `torch.tensor` takes it: a list with one type of number in it."""
    if ctx.is_call(data, "builtins.range"):
        return f"{LIST}({ctx.keep(data)})"
    if is_literal(data) and isinstance(data, ast.List | ast.Tuple):
        numbers = [node for node in ast.walk(data) if isinstance(node, ast.Constant)]
        ints = [node for node in numbers if type(node.value) is int]
        if ints and (as_floats or any(isinstance(node.value, float) for node in numbers)):
            return ctx.text(data, {node: f"{node.value!r}.0" for node in ints})
        return ctx.keep(data)
    kind = ctx.type(data)
    is_numbers = kind.startswith(("List[", "Tuple[")) and "Tensor" not in kind
    return ctx.keep(data) if is_numbers or (kind in ("int", "float") and not as_floats) else None


def _legacy_type(name: str) -> tuple[str, str] | None:
    """The dtype and the device of a type such as `torch.cuda.LongTensor`."""
    home, _, kind = name.rpartition(".")
    if home in ("torch", "torch.cuda") and (dtype := LEGACY_DTYPES.get(kind)):
        return dtype, "cuda" if home == "torch.cuda" else "cpu"
    return None


def _tracking(ctx: Context, flag: ast.expr) -> str:
    if isinstance(flag, ast.Constant):
        return ".requires_grad_()" if flag.value else ""
    return f".requires_grad_({ctx.keep(flag)})"


def _is_new(ctx: Context, tensor: ast.expr) -> bool:
    return (
        isinstance(tensor, ast.Call)
        and ctx.is_call(tensor, *_FACTORIES)
        and not keyword(tensor, "requires_grad")
    )


def _is_detached(tensor: ast.expr) -> bool:
    match tensor:
        case ast.Attribute(attr="data") | ast.Call(func=ast.Attribute(attr="detach")):
            return True
    return False
