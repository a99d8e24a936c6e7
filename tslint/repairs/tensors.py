"""Tensor methods and constructors that only eager mode has."""

import ast

from tslint.diagnostics import Fix
from tslint.infer import problems
from tslint.infer.tensors.results import LEGACY_DTYPES
from tslint.intents import RemoveArgument, ref
from tslint.repairs.sequences import LIST, concatenation
from tslint.repairs.spot import Spot, fix, mends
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


@mends(problems.MissingMethod)
def spell_method(spot: Spot) -> Fix | None:
    """`x.bool()` becomes `x.to(torch.bool)`, and `x.nelement()` becomes `x.numel()`."""
    match _method_call(spot):
        case ast.Call(func=ast.Attribute(value=tensor, attr=name), args=[], keywords=[]) as call:
            if name in _CASTS:
                code = f"{spot.keep(tensor)}.to({ref(f'torch.{_CASTS[name]}')})"
                return fix(f"Use `.to(torch.{_CASTS[name]})`", spot.replace(call, code))
            if name in _METHOD_SYNONYMS:
                code = f"{spot.keep(tensor)}.{_METHOD_SYNONYMS[name]}()"
                return fix(f"Use `.{_METHOD_SYNONYMS[name]}()`", spot.replace(call, code))
    return None


@mends(problems.MissingMethod)
def correct_method(spot: Spot) -> Fix | None:
    """A misspelled method raises in eager mode too."""
    call = _method_call(spot)
    if call is None or not isinstance(call.func, ast.Attribute) or spot.problem.exists_in_eager:
        return None
    name, known = call.func.attr, table_for(spot.project.target_torch).tensor.eager_names
    meant = closest(name, [each for each in known if each.endswith("_") == name.endswith("_")])
    if meant is None or spot.is_assumed(call.func.value):
        return None
    intent = spot.replace(call.func, f"{spot.keep(call.func.value)}.{meant}")
    return fix(f"Call `{meant}`", intent, assuming="nothing adds that method to the tensor")


@mends(problems.UnsupportedFunction)
def spell_function(spot: Spot) -> Fix | None:
    """`torch.spmm` is another name for `torch.mm`."""
    callee = spot.node.func if isinstance(spot.node, ast.Call) else spot.node
    if isinstance(callee, ast.expr) and (name := _FUNCTION_SYNONYMS.get(spot.dotted(callee))):
        return fix(
            f"Use `torch.{name}`, which is the same", spot.replace(callee, ref(f"torch.{name}"))
        )
    return None


@mends(problems.MissingMethod)
def new_like(spot: Spot) -> Fix | None:
    """`x.new(2, 3)` becomes `x.new_empty([2, 3])`, and `x.new_tensor(data)` a `torch.tensor`."""
    call = _method_call(spot)
    if call is None or not isinstance(call.func, ast.Attribute):
        return None
    tensor, name = call.func.value, call.func.attr
    if name == "new" and not call.keywords and (sizes := _sizes(spot, call.args)):
        match spot.at(call).parent:
            case ast.Attribute(attr="zero_") as method if isinstance(
                whole := spot.at(method).parent, ast.Call
            ):
                code = f"{spot.keep(tensor)}.new_zeros({sizes})"
                return fix("Use `.new_zeros`", spot.replace(whole, code))
        return fix(
            "Use `.new_empty`", spot.replace(call, f"{spot.keep(tensor)}.new_empty({sizes})")
        )
    if len(call.args) != 1 or not is_plain(call) or not is_trivial(tensor):
        return None
    [given], x = call.args, spot.keep(tensor)
    is_tensor = spot.type(given) == "Tensor" and not spot.is_assumed(given)
    if name == "new_tensor" and is_tensor and not call.keywords:
        code = f"{spot.keep(given)}.detach().to({x}.device, {x}.dtype, copy=True)"
        return fix("Copy it with `.to`", spot.replace(call, code))
    is_data = name == "new_tensor" or (name == "new" and _is_data(spot, given))
    if not is_data or not (data := _data(spot, call.args[0])):
        return None
    options = [spot.keep(each) for each in call.keywords]
    options += [
        f"{key}={spot.keep(tensor)}.{key}" for key in ("dtype", "device") if not keyword(call, key)
    ]
    code = f"{_TENSOR}({', '.join([data, *options])})"
    return fix("Use `torch.tensor` with its dtype and device", spot.replace(call, code))


@mends(problems.LegacyConstructor, problems.StarredList)
def legacy_constructor(spot: Spot) -> Fix | None:
    """`torch.Tensor(2, 3)` becomes `torch.empty`, and `torch.LongTensor([1])` a `torch.tensor`."""
    call = spot.parent if isinstance(spot.node, ast.Starred) else _call_around(spot)
    if not isinstance(call, ast.Call) or call.keywords:
        return None
    is_default = spot.dotted(call.func) == "torch.Tensor"
    if not is_default and not (legacy := _legacy_type(spot.dotted(call.func))):
        return None
    options = "" if is_default or not legacy else f", dtype={ref(f'torch.{legacy[0]}')}"
    options += ', device="cuda"' * ("cuda" in spot.dotted(call.func))
    if sizes := _sizes(spot, call.args):
        return fix(
            "Use `torch.empty`", spot.replace(call, f"{ref('torch.empty')}({sizes}{options})")
        )
    if len(call.args) != 1 or not _is_data(spot, call.args[0]) or "bool" in spot.type(call.args[0]):
        return None
    if not (data := _data(spot, call.args[0], as_floats=is_default)):
        return None
    assumption = None
    if is_default and not is_literal(call.args[0]) and "float" not in spot.type(call.args[0]):
        options, assumption = f", dtype={ref('torch.float32')}", "the default dtype is float32"
    return fix(
        "Use `torch.tensor`", spot.replace(call, f"{_TENSOR}({data}{options})"), assuming=assumption
    )


@mends(problems.LegacyConstructor, problems.ArgumentType)
def cast_by_dtype(spot: Spot) -> Fix | None:
    """`x.type(torch.LongTensor)` also moves `x` to the CPU, and so does its replacement."""
    for call in (spot.node, spot.parent):
        match call:
            case ast.Call(func=ast.Attribute(value=tensor, attr="type"), args=[kind], keywords=[]):
                name = kind.value if isinstance(kind, ast.Constant) else spot.dotted(kind)
                if legacy := _legacy_type(str(name)):
                    dtype = ref(f"torch.{legacy[0]}")
                    code = f"{spot.keep(tensor)}.to({dtype}).{legacy[1]}()"
                    return fix(f"Convert it to `torch.{legacy[0]}`", spot.replace(call, code))
    return None


@mends(problems.ArgumentType)
def compare_by_dtype(spot: Spot) -> Fix | None:
    """`x.type() == "torch.cuda.HalfTensor"` becomes a test of the device and the dtype."""
    match spot.problem.call.site.node:
        case (
            ast.Compare(
                left=ast.Call(func=ast.Attribute(value=tensor, attr="type"), args=[]),
                ops=[ast.Eq() | ast.NotEq() as operator],
                comparators=[ast.Constant(value=str(name))],
            ) as test
        ) if is_trivial(tensor) and (legacy := _legacy_type(name)):
            x = spot.keep(tensor)
            code = f"{x}.is_{legacy[1]} and {x}.dtype == {ref(f'torch.{legacy[0]}')}"
            intent = spot.replace(test, code if isinstance(operator, ast.Eq) else f"not ({code})")
            return fix("Test the device and the dtype", intent, assuming="the tensor is not sparse")
    return None


@mends(problems.MissingMethod)
def ask_the_tensor(spot: Spot) -> Fix | None:
    """`x.dtype.is_floating_point` becomes `x.is_floating_point()`."""
    match spot.node:
        case (
            ast.Attribute(
                value=ast.Attribute(value=tensor, attr="dtype"),
                attr="is_floating_point" | "is_complex" | "is_signed" as name,
            ) as node
        ) if spot.type(tensor) == "Tensor":
            return fix(
                f"Call `.{name}()` on the tensor",
                spot.replace(node, f"{spot.keep(tensor)}.{name}()"),
            )
    return None


@mends(problems.LegacyConstructor, problems.ModuleInForward, problems.UnsupportedFunction)
def unwrap_variable(spot: Spot) -> Fix | None:
    """`Variable(t)` cuts `t` off from its history, so it is `t.detach()` and not just `t`."""
    call = _call_around(spot)
    if call is None or len(call.args) != 1 or not is_plain(call):
        return None
    is_parameter = spot.is_call(call, "torch.nn.Parameter", "torch.nn.parameter.Parameter")
    if not is_parameter and not spot.is_call(
        call, "torch.autograd.Variable", "torch.autograd.variable.Variable"
    ):
        return None
    # Assigned to a module, a parameter would be registered with it.
    statement = spot.statement
    if is_parameter and any(not isinstance(t, ast.Name) for t in getattr(statement, "targets", ())):
        return None
    if not all(is_pure(each) for each in call.keywords if each.arg != "requires_grad"):
        return None
    [tensor] = call.args
    flag = keyword(call, "requires_grad")
    tracking = _tracking(spot, flag.value) if flag else ".requires_grad_()" * is_parameter
    is_alias = not _is_new(spot, tensor) and not _is_detached(tensor)
    code = spot.keep(tensor) + ".detach()" * is_alias + tracking
    name = "Parameter" if is_parameter else "Variable"
    return fix(f"Use the tensor without `{name}`", spot.replace(call, code))


@mends(problems.UnknownKeyword)
def track_gradients_afterwards(spot: Spot) -> Fix | None:
    """`torch.zeros(n, requires_grad=True)` becomes `torch.zeros(n).requires_grad_()`."""
    call = spot.parent if isinstance(spot.node, ast.keyword) else spot.node
    if not isinstance(call, ast.Call) or not spot.is_torch_call(call):
        return None
    if (flag := keyword(call, "requires_grad")) is None or not is_pure(flag):
        return None
    removal = RemoveArgument(spot.span(call), spot.span(flag))
    if tracking := _tracking(spot, flag.value):
        intent = spot.replace(call, spot.keep(call) + tracking)
        return fix("Call `.requires_grad_()` on the result", removal, intent)
    return fix("Remove it, since `False` is the default", removal)


def _call_around(spot: Spot) -> ast.Call | None:
    """The spot's call, whether the spot is the call or its callee."""
    return spot.call_of(spot.node) or (spot.node if isinstance(spot.node, ast.Call) else None)


def _method_call(spot: Spot) -> ast.Call | None:
    call = _call_around(spot)
    is_method = (
        call and isinstance(call.func, ast.Attribute) and spot.type(call.func.value) == "Tensor"
    )
    return call if is_method else None


def _sizes(spot: Spot, arguments: list[ast.expr]) -> str | None:
    """The arguments of a legacy constructor as one list, if they are sizes and not data."""
    match arguments:
        case []:
            return "[0]"
        case [shape] if _is_shape(spot, shape):
            return spot.keep(shape)
        case [ast.Starred(value=sizes)] if spot.type(sizes) == "List[int]":
            return spot.keep(sizes)
        case [only] if spot.type(only) != "int":
            return None
    return concatenation(spot, arguments)


def _is_shape(spot: Spot, node: ast.expr) -> bool:
    """Whether it is a `torch.Size` in eager mode, which is all that tells sizes from data."""
    match node:
        case ast.Subscript(value=whole, slice=ast.Slice()):
            return _is_shape(spot, whole)
        case ast.Attribute(tensor, "shape") | ast.Call(ast.Attribute(tensor, "size"), [], []):
            return spot.type(tensor) == "Tensor"
    return False


def _is_data(spot: Spot, node: ast.expr) -> bool:
    """Whether a legacy constructor certainly takes it for data. Other ints may be a shape."""
    is_display = isinstance(node, ast.List | ast.Tuple | ast.ListComp)
    is_list = spot.type(node).startswith(("List[float", "List[List"))
    return is_display or is_list or spot.is_call(node, "builtins.range", "builtins.list")


def _data(spot: Spot, data: ast.expr, as_floats: bool = False) -> str | None:
    """Data as the compiled `torch.tensor` takes it: a list with one type of number in it."""
    if spot.is_call(data, "builtins.range"):
        return f"{LIST}({spot.keep(data)})"
    if is_literal(data) and isinstance(data, ast.List | ast.Tuple):
        numbers = [node for node in ast.walk(data) if isinstance(node, ast.Constant)]
        ints = [node for node in numbers if type(node.value) is int]
        if ints and (as_floats or any(isinstance(node.value, float) for node in numbers)):
            return spot.text(data, {node: f"{node.value!r}.0" for node in ints})
        return spot.keep(data)
    kind = spot.type(data)
    is_numbers = kind.startswith(("List[", "Tuple[")) and "Tensor" not in kind
    return spot.keep(data) if is_numbers or (kind in ("int", "float") and not as_floats) else None


def _legacy_type(name: str) -> tuple[str, str] | None:
    """The dtype and the device of a type such as `torch.cuda.LongTensor`."""
    home, _, kind = name.rpartition(".")
    if home in ("torch", "torch.cuda") and (dtype := LEGACY_DTYPES.get(kind)):
        return dtype, "cuda" if home == "torch.cuda" else "cpu"
    return None


def _tracking(spot: Spot, flag: ast.expr) -> str:
    if isinstance(flag, ast.Constant):
        return ".requires_grad_()" if flag.value else ""
    return f".requires_grad_({spot.keep(flag)})"


def _is_new(spot: Spot, tensor: ast.expr) -> bool:
    return (
        isinstance(tensor, ast.Call)
        and spot.is_call(tensor, *_FACTORIES)
        and not keyword(tensor, "requires_grad")
    )


def _is_detached(tensor: ast.expr) -> bool:
    match tensor:
        case ast.Attribute(attr="data") | ast.Call(func=ast.Attribute(attr="detach")):
            return True
    return False
