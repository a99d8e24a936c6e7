"""What older releases spelled otherwise: `Variable`, `x.new`, and the classes of tensors."""

import ast

from tslint.diagnostics import Fix
from tslint.infer import problems, types
from tslint.infer.tensors import problems as tensor_problems
from tslint.infer.tensors.results import LEGACY_DTYPES
from tslint.infer.types import Type
from tslint.project.index import is_spelled
from tslint.repairs.certainty import destinations, is_certain, is_measure, origins
from tslint.repairs.context import Context, RepairContext
from tslint.repairs.idioms.table import TENSOR, Idiom, always, first_fit, idioms
from tslint.repairs.registry import repair
from tslint.repairs.sequences import concatenation
from tslint.syntax.nodes import has_star, is_literal, keyword, last_name, nodes_in, own_attribute

_FACTORIES = [
    f"torch.{name}{like}"
    for name in ("zeros", "ones", "empty", "full", "rand", "randn", "randint")
    for like in ("", "_like")
] + [f"torch.{name}" for name in ("eye", "arange", "linspace", "from_numpy", "tensor")]
_OPERATIONS = (ast.BinOp, ast.UnaryOp, ast.Attribute, ast.Subscript, ast.AugAssign)
_MAKE_VIEWS = ("view", "reshape", "expand", "expand_as", "repeat", "unsqueeze", "permute", "t")
# Each legacy type with its dtype and its device.
_LEGACY = [
    (f"{home}.{name}", f"torch.{dtype}", device)
    for home, device in (("torch", "cpu"), ("torch.cuda", "cuda"))
    for name, dtype in LEGACY_DTYPES.items()
]


def _stays_on_its_gpu(ctx: Context) -> str:
    return f"`{ctx.site.text}` is on no other GPU than the current one"


idioms(
    (problems.LegacyConstructor, problems.ArgumentType, tensor_problems.TensorType),
    *(
        Idiom(
            f"Convert it to `{dtype}`",
            f"X.type({spelling})",
            f"X.to({dtype}).{device}()",
            X=TENSOR if device == "cpu" else lambda ctx: TENSOR(ctx) and _stays_on_its_gpu(ctx),
        )
        for name, dtype, device in _LEGACY
        for spelling in (name, repr(name))
    ),
    *(
        Idiom(
            "Test the device and the dtype",
            f"X.type() {sign} {name!r}",
            form.format(f"X.is_{device} and X.dtype == {dtype}"),
            "the tensor is not sparse",
        )
        for name, dtype, device in _LEGACY
        for sign, form in (("==", "{}"), ("!=", "not ({})"))
    ),
    *(
        Idiom(
            "Compare dtypes and devices",
            f"X.type() {sign} Y.type()",
            form.format("X.dtype == Y.dtype and X.device.type == Y.device.type"),
            "neither tensor is sparse",
        )
        for sign, form in (("==", "{}"), ("!=", "not ({})"))
    ),
)


def _has_no_history(ctx: Context) -> bool:
    """Whether it is a new object that is cut off from autograd already."""
    match ctx.node:
        case ast.Attribute(attr="data") | ast.Call(ast.Attribute(attr="detach")):
            return True
        case ast.Call() as call:
            return ctx.is_call(call, *_FACTORIES) and not keyword(call, "requires_grad")
    return False


def _is_only_computed_with(ctx: Context) -> bool:
    """A parameter that got into a module, or into other code, could be registered with it."""
    values = [ctx.node]
    for user in (use.parent for each in values for use in destinations(ctx, each)):
        # A method such as `to` may hand back the parameter itself.
        call = ctx.call_of(user) if isinstance(user, ast.Attribute) else None
        if call and last_name(call.func) not in _MAKE_VIEWS and call not in values:
            values.append(call)
        if not isinstance(user, _OPERATIONS) and not ctx.is_torch_call(user):
            return False
    return True


# `Variable(t)` cuts `t` off from its history, so it is `t.detach()` and not just `t`.
idioms(
    (problems.LegacyConstructor, problems.ModuleInForward, problems.UnsupportedFunction),
    *(
        Idiom(
            f"Use the tensor without `{name.rpartition('.')[2]}`",
            f"{name}(X{given}, **UNUSED)",
            f"X{detached}{tracking}",
            **({} if detached else {"X": _has_no_history}),
            **({"it": _is_only_computed_with} if default else {}),
        )
        for name, default in (
            ("torch.autograd.Variable", ""),
            ("torch.autograd.variable.Variable", ""),
            ("torch.nn.Parameter", ".requires_grad_()"),
            ("torch.nn.parameter.Parameter", ".requires_grad_()"),
        )
        for given, tracking in (
            (", requires_grad=False", ""),
            (", requires_grad=True", ".requires_grad_()"),
            (", requires_grad=FLAG", ".requires_grad_(FLAG)"),
            ("", default),
        )
        for detached in ("", ".detach()")
    ),
)


@repair(problems.MissingMethod)
def new_like(ctx: RepairContext[problems.MissingMethod]) -> list[Fix]:
    """`x.new(2, 3)` becomes `x.new_empty([2, 3])`, and `x.new_tensor(data)` a `torch.tensor`."""
    call = ctx.call_of(ctx.node)
    if not call or ctx.problem.receiver.type != types.TENSOR:
        return []
    rows, is_new = [], ctx.problem.name == "new"
    if is_new and (sizes := _sizes(ctx, call.args)):
        rows += [
            Idiom("Use `.new_zeros`", "X.new(*ARGS).zero_()", f"X.new_zeros({sizes})", ARGS=_sized),
            Idiom("Use `.new_empty`", "X.new(*ARGS)", f"X.new_empty({sizes})", ARGS=_sized),
        ]
    # `torch.tensor` takes all that `new_tensor` does, whatever an attribute turns out to hold.
    is_open = not is_new and any(own_attribute(e) and not ctx.type_of(e).known for e in call.args)
    if len(call.args) == 1 and (data := "DATA" if is_open else _data(ctx, call.args[0])):
        missing = (f", {key}=X.{key}" for key in ("dtype", "device") if not keyword(call, key))
        rows.append(
            Idiom(
                "Use `torch.tensor` with its dtype and device",
                f"X.{'new' if is_new else 'new_tensor'}(DATA, **OPTIONS)",
                f"torch.tensor({data}, **OPTIONS{''.join(missing)})",
                **({"DATA": _is_data} if is_new else {}),
            )
        )
    return first_fit(ctx, *rows)


@repair(problems.LegacyConstructor, problems.StarredList, tensor_problems.LegacySize)
def legacy_constructor(ctx: Context) -> list[Fix]:
    """`torch.Tensor(2, 3)` becomes `torch.empty`, and `torch.LongTensor([1])` a `torch.tensor`."""
    call = ctx.node if isinstance(ctx.node, ast.Call) else ctx.parent
    name = ctx.dotted(call.func) if isinstance(call, ast.Call) else ""
    dtype, device = next((each[1:] for each in _LEGACY if each[0] == name), ("", "cpu"))
    if not isinstance(call, ast.Call) or not (dtype or name == "torch.Tensor"):
        return []
    ctx = ctx.at(call)
    # Unlike the factories, these never follow `torch.device` as a default.
    options = f', dtype={dtype}, device="{device}"' if dtype else ', device="cpu"'
    whole = {} if dtype else {"it": _has_torchs_defaults}
    if sizes := _sizes(ctx, call.args):
        code = f"torch.empty({sizes}{options})"
        row = Idiom("Use `torch.empty`", f"{name}(*ARGS)", code, ARGS=_sized, **whole)
        return first_fit(ctx, row)
    data = _data(ctx, call.args[0], as_floats=not dtype) if len(call.args) == 1 else None
    if not data or _item(ctx.type_of(call.args[0])) == types.BOOL:
        return []
    if not dtype and not is_literal(call.args[0]):
        options = f", dtype=torch.float32{options}"
    code = f"torch.tensor({data}{options})"
    row = Idiom("Use `torch.tensor`", f"{name}(DATA)", code, DATA=_is_data, **whole)
    return first_fit(ctx, row)


def _has_torchs_defaults(ctx: Context) -> bool | str:
    setters = ("set_default_dtype", "set_default_tensor_type")
    is_changed = any(is_spelled(each, ctx.source, ctx.project) for each in setters)
    return "the default tensor type is float32 on the CPU" if is_changed else True


def _sizes(ctx: Context, arguments: list[ast.expr]) -> str | None:
    """The arguments of a legacy constructor as one list, if they are sizes and not data."""
    match arguments:
        case []:
            return "[0]"
        case [shape] if _is_shape(ctx, shape):
            return "*ARGS"
        case [ast.Starred(shape)] if _is_shape(ctx, shape):
            return ctx.keep(shape)
        case [only] if not isinstance(only, ast.Starred) and ctx.type_of(only) != types.INT:
            return None
    return concatenation(ctx, arguments) if has_star(arguments) else "[*ARGS]"


def _sized(ctx: Context) -> bool | str:
    """One argument alone is a size only for as long as it is an int."""
    call = ctx.parent
    assert isinstance(call, ast.Call)
    return len(call.args) > 1 or _is_shape(ctx, call.args[0]) or always("a size")(ctx)


def _is_shape(ctx: Context, node: ast.expr) -> bool:
    """Whether it is a `torch.Size` in eager mode, which is all that tells sizes from data."""
    while isinstance(node, ast.Subscript) and isinstance(node.slice, ast.Slice):
        node = node.value
    measures = (getattr(each, "func", each) for each in origins(ctx, node))
    is_measured = all(is_measure(ctx, each) for each in measures)
    return is_measured and ctx.type_of(node).kind == "List"


def _is_data(ctx: Context) -> bool | str:
    """A legacy constructor takes a `torch.Size` or an int for sizes, and shares an array."""
    displays = (ast.List, ast.Tuple, ast.ListComp)
    if all(
        isinstance(each, displays) or ctx.is_call(each, "builtins.range", "builtins.list")
        for each in origins(ctx, ctx.node)
    ):
        return True
    kind = ctx.type_of(ctx.node)
    is_list = kind.kind == "List" and kind.args[0] != types.INT and not is_certain(ctx, ctx.node)
    return is_list and f"`{ctx.site.text}` is always a list of numbers"


def _data(ctx: Context, data: ast.expr, *, as_floats: bool = False) -> str | None:
    """Data as the compiled `torch.tensor` takes it: a list with one type of number in it."""
    if ctx.is_call(data, "builtins.range"):
        return "list(DATA)"
    if is_literal(data) and isinstance(data, ast.List | ast.Tuple):
        numbers = nodes_in(data, ast.Constant)
        ints = [node for node in numbers if type(node.value) is int]
        if ints and (as_floats or any(isinstance(node.value, float) for node in numbers)):
            return ctx.text(data, {node: f"{node.value!r}.0" for node in ints})
        return "DATA"
    return "DATA" if _item(ctx.type_of(data)) in (types.INT, types.FLOAT, types.BOOL) else None


def _item(kind: Type) -> Type:
    return _item(kind.args[0]) if kind.kind in ("List", "Tuple") and kind.args else kind
