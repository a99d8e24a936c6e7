"""`super().forward(...)`, where the base class is the project's own or one of torch's layers."""

import ast
import re
from dataclasses import replace

from tslint.diagnostics import Fix
from tslint.infer import problems
from tslint.infer.python import lineage
from tslint.infer.python import values as eager
from tslint.intents import AddMethod, Replace, ref
from tslint.project.index import mixes_classes
from tslint.repairs.building import also_assuming, fix
from tslint.repairs.classes.assumptions import for_new_method, is_set_from_outside
from tslint.repairs.classes.hierarchy import Hierarchy, hierarchy_of, in_snake_case
from tslint.repairs.context import Context, RepairContext
from tslint.repairs.idioms.table import replacing, written
from tslint.repairs.inline.layers import FUNCTIONAL_FORMS
from tslint.repairs.registry import repair
from tslint.repairs.unroll.chains import chain
from tslint.syntax.nodes import (
    argument_values,
    is_plain,
    is_same,
    method_named,
    nodes_in,
    own_attribute,
    positional_names,
    receiver_name,
    signature,
    without_docstring,
)
from tslint.syntax.scopes import self_class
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
_REPEATED = "# TorchScript cannot call the base class, so its work is repeated here."
# What is too long to write in place, by layer and method.
_METHODS = {
    ("BatchNorm", "forward"): f"""(self, x):
    if not torch.jit.is_scripting():
        return super().forward(x)
    {_REPEATED}
    self._check_input_dim(x)
    mean, variance = self.running_mean, self.running_var
    momentum = 0.0 if self.momentum is None else self.momentum
    if self.training and not self.track_running_stats:
        return FN.batch_norm(x, None, None, self.weight, self.bias, True, momentum, self.eps)
    if self.training and self.num_batches_tracked is not None:
        self.num_batches_tracked.add_(1)
        if self.momentum is None:
            momentum = 1.0 / float(self.num_batches_tracked)
    of_batch = self.training or mean is None
    return FN.batch_norm(x, mean, variance, self.weight, self.bias, of_batch, momentum, self.eps)
""",
    ("Conv", "_conv_forward"): f"""(self, x, weight, bias: typing.Optional[torch.Tensor]):
    if not torch.jit.is_scripting():
        return super()._conv_forward(x, weight, bias)
    {_REPEATED}
    if self.padding_mode == "zeros":
        return FN.convNd(x, weight, bias, self.stride, self.padding, self.dilation, self.groups)
    x = FN.pad(x, self._reversed_padding_repeated_twice, mode=self.padding_mode)
    return FN.convNd(x, weight, bias, self.stride, 0, self.dilation, self.groups)
""",
}


@repair(problems.SuperCall)
def reach_the_base(ctx: RepairContext[problems.SuperCall]) -> list[Fix]:
    classes, call, target = hierarchy_of(ctx), ctx.call_of(ctx.node), ctx.problem.target
    if not classes or not call or not is_plain(call) or not _has_one_meaning(ctx, classes):
        return []
    given, name = call.args if _is_super(ctx) else call.args[1:], ctx.problem.name
    if not _is_super(ctx) and not any(self_class(each, ctx.source) for each in call.args[:1]):
        return []
    arguments = ctx.keep_all([*given, *call.keywords])
    if all(_defines(each.node, target) for each in classes.defining(name)):
        # A subclass that overrides it need not be in the project.
        doubt = f"no subclass overrides `{name}`, and no instance replaces it"
        return replacing(ctx, f"Call `{name}` on `self`", call, f"self.{name}({arguments})", doubt)
    if isinstance(target, eager.Function):
        return _own_base(ctx, call, arguments, target)
    layer = isinstance(target, eager.External) and ctx.compiler.table.module_class(target.name)
    inputs = argument_values(call)[not _is_super(ctx) :]
    if not layer or not inputs:
        return []
    kind = re.sub(r"\dd$", "", layer.name.rpartition(".")[2])
    if (template := _METHODS.get((kind, name))) and _is_super(ctx):
        new = classes.fresh(f"_{in_snake_case(kind)}", f"_base_{name.lstrip('_')}")
        code = template.replace("FN.", "torch.nn.functional.").replace("Nd(", f"{layer.name[-2:]}(")
        intents = (
            AddMethod(classes.cls.site.span, written(ctx, f"def {new}{code}")),
            ctx.replace(call, f"self.{new}({', '.join(map(ctx.keep, inputs))})"),
        )
        message = f"Write out what torch's `{kind}` does there, as `{new}`"
        made = fix(message, *intents, assuming=for_new_method(classes, new))
        return [made] if not call.keywords or len(inputs) == 1 else []
    return _layer(ctx, call, inputs, layer, classes) if name == "forward" else []


def _patches(ctx: Context, classes: Hierarchy) -> str | None:
    """`super()` finds what was put in the method's place, and a copy of its work does not."""
    if _is_super(ctx) and mixes_classes(classes.source, ctx.project):
        return "no class that is made at run time has another base after this one"
    is_patched = is_set_from_outside(name := ctx.problem.name, classes.source, ctx.project)
    return f"nothing replaces `{name}` on the base class" if is_patched else None


def _is_super(ctx: Context) -> bool:
    return isinstance(getattr(ctx.node, "value", None), ast.Call)


def _defines(owner: ast.AST, target: eager.Value | None) -> bool:
    return isinstance(target, eager.Function) and target.node in getattr(owner, "body", ())


def _has_one_meaning(ctx: Context, classes: Hierarchy) -> bool:
    """Under multiple inheritance, `super()` leads elsewhere for each subclass."""
    if not _is_super(ctx):
        return True
    named = [each.id for each in nodes_in(ctx.node, ast.Name)]
    subclasses = list(map(classes.evaluated, classes.subclasses))
    if named not in (["super"], ["super", classes.node.name, "self"]) or not all(subclasses):
        return False
    table, cls = classes.cls.frame.namespace.program.table, classes.cls
    rests = (
        each.mro[each.mro.index(cls) + 1 :]
        for each in (cls, *filter(None, subclasses))
        if cls in each.mro
    )
    providers = {lineage.provider(rest, ctx.problem.name, table) for rest in rests}
    # A mixin that is used with one base only has none of its own that could answer.
    return len(providers - {None, lineage.MODULE}) == 1


def _own_base(ctx: Context, call: ast.Call, arguments: str, target: eager.Function) -> list[Fix]:
    """The base's method moves to a name that nothing overrides, and leaves a call of it behind."""
    method, source = target.node, target.site.source
    if not isinstance(method, ast.FunctionDef) or not target.owner or method.decorator_list:
        return []
    spec, base = method.args, Hierarchy(target.owner, ctx.project)
    if spec.vararg or spec.kwarg or spec.kwonlyargs or receiver_name(method) != "self":
        return []
    passed, doubt = positional_names(method)[1:], _patches(ctx, base)
    match without_docstring(method):
        case [ast.Return(ast.Call(callee, handed, []))] if name := own_attribute(callee):
            inner = method_named(base.node, name)
            is_passed_on = [getattr(each, "id", None) for each in handed] == passed
            if inner and is_same(inner.args, spec) and is_passed_on:
                return replacing(ctx, f"Call `{name}`", call, f"self.{name}({arguments})", doubt)
    if "# type:" in source.segment(method) or not ctx.project.owns(source.path):
        return []
    name = base.fresh(base.qualified(method.name))
    returns = f" -> {ast.unparse(method.returns)}" if method.returns else ""
    stub = (
        f"def {method.name}({signature(method)}){returns}:\n"
        f"    # Subclasses call `{name}`, since TorchScript has no `super()`.\n"
        f"    return self.{name}({', '.join(passed)})"
    )
    moved = (
        Replace(source.name_span(method), name),
        AddMethod(base.cls.site.span, stub, after=source.span(method)),
    )
    message = f"Move the work of `{target.qualified_name}` to `{name}`, and call that"
    fixes = replacing(ctx, message, call, f"self.{name}({arguments})", doubt)
    assuming = for_new_method(base, name)
    return [also_assuming(replace(e, intents=(*moved, *e.intents)), assuming) for e in fixes]


def _layer(
    ctx: Context, call: ast.Call, given: list[ast.expr], layer: ModuleClass, classes: Hierarchy
) -> list[Fix]:
    kind, x = layer.name.rpartition(".")[2], ", ".join(map(ctx.keep, given))
    message = f"Write out what torch's `{kind}` does there"
    if not kind.endswith("Loss") and len(given) > 1:
        return []
    if kind == "Sequential":
        loop = chain(ctx, call, given[0], "self")
        return [fix(message, *loop, assuming=_patches(ctx, classes))] if loop else []
    shared = layer.methods.get("_conv_forward")
    if re.fullmatch(r"Conv\dd", kind) and shared and "bias" in str(shared.signatures):
        # It is this method, not `conv2d`, that honours `padding_mode`.
        function, settings = "self._conv_forward", ["self.weight", "self.bias"]
    elif kind in LAYER_FUNCTIONS:
        function = _functional(LAYER_FUNCTIONS[kind][0])
        settings = [f"self.{name}" for name in LAYER_FUNCTIONS[kind][1].split()]
    elif kind in FUNCTIONAL_FORMS and not call.keywords and (reads := _reads(layer)) is not None:
        function = _functional(FUNCTIONAL_FORMS[kind][0])
        settings = [f"{name}=self.{name}" for name in reads]
    else:
        return []
    code = f"{function}({', '.join([x, *settings])})"
    return replacing(ctx, message, call, code, _patches(ctx, classes))


def _reads(layer: ModuleClass) -> list[str] | None:
    """The attributes that a layer without state hands to its function, by the same names."""
    forward = layer.methods.get("forward")
    return sorted(forward.reads) if forward and forward.signatures else None


def _functional(name: str) -> str:
    return ref(f"torch.nn.functional.{name}")
