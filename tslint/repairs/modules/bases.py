"""`super().forward(...)`, where the base class is the project's own or one of torch's layers."""

import ast
import re

from tslint.diagnostics import Fix
from tslint.infer import problems
from tslint.infer.python import lineage
from tslint.infer.python import values as eager
from tslint.intents import AddMethod, Intent, Replace, ref
from tslint.repairs.building import SCRIPTING, fix
from tslint.repairs.classes.hierarchy import Hierarchy, hierarchy_of, in_snake_case
from tslint.repairs.context import Context, RepairContext
from tslint.repairs.layers import FUNCTIONAL_FORMS
from tslint.repairs.registry import repair
from tslint.repairs.unroll.chains import chain
from tslint.syntax.nodes import (
    is_plain,
    method_named,
    own_attribute,
    receiver_name,
    signature,
    without_docstring,
)
from tslint.tables import ModuleClass

# The function behind each layer that has parameters, and the attributes that it is given in order.
_TRANSPOSED = "weight bias stride padding output_padding groups dilation"
LAYER_FUNCTIONS = {
    "Linear": ("linear", "weight bias"),
    "LayerNorm": ("layer_norm", "normalized_shape weight bias eps"),
    "GroupNorm": ("group_norm", "num_groups weight bias eps"),
    "PReLU": ("prelu", "weight"),
    "Embedding": ("embedding", "weight padding_idx max_norm norm_type scale_grad_by_freq sparse"),
    **{f"ConvTranspose{n}d": (f"conv_transpose{n}d", _TRANSPOSED) for n in (1, 2, 3)},
}
_BATCH_NORM = f"""\
def {{name}}(self, x):
    if not {SCRIPTING}:
        return super().forward(x)
    # TorchScript cannot call the base class, so its work is repeated here.
    self._check_input_dim(x)
    mean, variance = self.running_mean, self.running_var
    momentum = 0.0 if self.momentum is None else self.momentum
    if self.training and not self.track_running_stats:
        return {{function}}(x, None, None, self.weight, self.bias, True, momentum, self.eps)
    if self.training and self.num_batches_tracked is not None:
        self.num_batches_tracked.add_(1)
        if self.momentum is None:
            momentum = 1.0 / float(self.num_batches_tracked)
    of_batch = self.training or mean is None
    return {{function}}(x, mean, variance, self.weight, self.bias, of_batch, momentum, self.eps)
"""


@repair(problems.SuperCall)
def reach_the_base(ctx: RepairContext[problems.SuperCall]) -> Fix | None:
    family, call, target = hierarchy_of(ctx), ctx.call_of(ctx.node), ctx.problem.target
    if not family or not call:
        return None
    if not is_plain(call) or not _has_one_meaning(ctx, family):
        return None
    given = call.args if _is_super(ctx) else call.args[1:]
    if not _is_super(ctx) and [ast.unparse(each) for each in call.args[:1]] != ["self"]:
        return None
    name = ctx.problem.name
    overriding = [each for each in family.defining(name) if not _defines(each.node, target)]
    if not overriding:
        return fix(f"Call `{name}` on `self`", _call_on_self(ctx, call, name, given))
    if isinstance(target, eager.Function):
        return _own_base(ctx, call, given, target, family)
    table = family.cls.frame.namespace.program.table
    layer = table.module_class(target.name) if isinstance(target, eager.External) else None
    arguments = [*given, *(each.value for each in call.keywords)]
    if layer is None or name != "forward" or not arguments:
        return None
    made = _layer(ctx, call, arguments, layer, family)
    return fix(f"Do what `{layer.name.rpartition('.')[2]}` does", *made) if made else None


def _is_super(ctx: Context) -> bool:
    return isinstance(getattr(ctx.node, "value", None), ast.Call)


def _defines(owner: ast.AST, target: eager.Value | None) -> bool:
    return isinstance(target, eager.Function) and target.node in getattr(owner, "body", ())


def _has_one_meaning(ctx: Context, family: Hierarchy) -> bool:
    """Under multiple inheritance, `super()` leads elsewhere for each subclass."""
    if not _is_super(ctx):
        return True
    named = [ast.unparse(each) for each in ast.walk(ctx.node) if isinstance(each, ast.Name)]
    heirs = list(map(family.evaluated, family.subclasses))
    if named not in (["super"], ["super", family.node.name, "self"]) or not all(heirs):
        return False
    table, cls = family.cls.frame.namespace.program.table, family.cls
    rests = (
        each.mro[each.mro.index(cls) + 1 :]
        for each in (cls, *filter(None, heirs))
        if cls in each.mro
    )
    providers = {lineage.provider(rest, ctx.problem.name, table) for rest in rests}
    # A mixin that is used with one base only has none of its own that could answer.
    return len(providers - {None, lineage.MODULE}) == 1


def _call_on_self(ctx: Context, call: ast.Call, name: str, given: list[ast.expr]) -> Intent:
    return ctx.replace(call, f"self.{name}({ctx.keep_all([*given, *call.keywords])})")


def _own_base(
    ctx: Context, call: ast.Call, given: list[ast.expr], target: eager.Function, family: Hierarchy
) -> Fix | None:
    """The base's method moves to a name that nothing overrides, and leaves a call of it behind."""
    method, source = target.node, target.site.source
    if not isinstance(method, ast.FunctionDef) or not target.owner or method.decorator_list:
        return None
    spec, base = method.args, Hierarchy(target.owner, ctx.project)
    if spec.vararg or spec.kwarg or spec.kwonlyargs or receiver_name(method) != "self":
        return None
    passed = ", ".join(each.arg for each in (*spec.posonlyargs, *spec.args)[1:])
    match without_docstring(method):
        case [ast.Return(ast.Call(callee, arguments, []))] if name := own_attribute(callee):
            inner = method_named(base.node, name)
            is_same = inner and ast.dump(inner.args) == ast.dump(spec)
            is_passed_on = ", ".join(map(ast.unparse, arguments)) == passed
            if is_same and is_passed_on and len(base.defining(name)) == 1:
                return fix(f"Call `{name}`", _call_on_self(ctx, call, name, given))
    if "# type:" in source.segment(method) or not ctx.project.owns(source.path):
        return None
    name = base.fresh(f"_{in_snake_case(base.node.name)}_{method.name.strip('_')}")
    returns = f" -> {ast.unparse(method.returns)}" if method.returns else ""
    stub = (
        f"def {method.name}({signature(method)}){returns}:\n"
        f"    # Subclasses call `{name}`, since TorchScript has no `super()`.\n"
        f"    return self.{name}({passed})"
    )
    return fix(
        f"Move the work of `{target.qualified_name}` to `{name}`, and call that",
        Replace(source.name_span(method), name),
        AddMethod(base.cls.site.span, stub, after=source.span(method)),
        _call_on_self(ctx, call, name, given),
    )


def _layer(
    ctx: Context, call: ast.Call, given: list[ast.expr], layer: ModuleClass, family: Hierarchy
) -> list[Intent] | None:
    kind, x = layer.name.rpartition(".")[2], ", ".join(map(ctx.keep, given))
    if not kind.endswith("Loss") and len(given) > 1:
        return None
    if kind == "Sequential":
        return chain(ctx, call, given[0], "self")
    if re.fullmatch(r"Conv\dd", kind):
        # It is this method, not `conv2d`, that honours `padding_mode`.
        shared = layer.methods.get("_conv_forward")
        takes_bias = shared and any("bias" in str(each) for each in shared.signatures)
        code = f"self._conv_forward({x}, self.weight, self.bias)"
        return [ctx.replace(call, code)] if takes_bias else None
    if re.fullmatch(r"BatchNorm\dd", kind):
        name = family.fresh("_batch_norm")
        method = _BATCH_NORM.format(name=name, function=_functional("batch_norm"))
        return [AddMethod(family.cls.site.span, method), ctx.replace(call, f"self.{name}({x})")]
    if kind in LAYER_FUNCTIONS:
        function, names = LAYER_FUNCTIONS[kind]
        settings = [f"self.{name}" for name in names.split()]
    elif kind in FUNCTIONAL_FORMS and not call.keywords and (reads := _reads(layer)) is not None:
        function = FUNCTIONAL_FORMS[kind][0]
        settings = [f"{name}=self.{name}" for name in reads]
    else:
        return None
    return [ctx.replace(call, f"{_functional(function)}({', '.join([x, *settings])})")]


def _reads(layer: ModuleClass) -> list[str] | None:
    """The attributes that a layer without state hands to its function, by the same names."""
    forward = layer.methods.get("forward")
    return sorted(forward.reads) if forward and forward.signatures else None


def _functional(name: str) -> str:
    return ref(f"torch.nn.functional.{name}")
