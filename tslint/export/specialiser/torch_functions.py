"""The parts of torch that are neither operators nor Python code that can be followed."""

from __future__ import annotations

import functools

import torch
import torch.utils.checkpoint
from torch.utils.hooks import RemovableHandle

from tslint.export.findings import Note

from . import (
    arrays,
    calls,
    fixing,
    iteration,
    operations,
    prelude,
    scalars,
    schemas,
    sequences,
    subscripts,
    tensors,
)
from .errors import Unsupported
from .evaluation import Evaluation
from .operations import Operation
from .registry import handles
from .spelling import argument
from .values import Symbol, Value, class_of, is_dynamic_list, is_static, is_tensor, same

_MODULES = torch.nn.modules.module
_OVERRIDES = torch.overrides


@handles(
    _OVERRIDES.has_torch_function,
    _OVERRIDES.has_torch_function_unary,
    _OVERRIDES.has_torch_function_variadic,
    "torch.is_scripting",
    "torch.is_tracing",
    torch.is_autocast_enabled,
    torch._C._is_tracing,
    "torch.is_compiling",
    "torch.is_dynamo_compiling",
    "torch.is_exporting",
    "torch.is_in_onnx_export",
    "torch.is_fake",
)
def _never(ev: Evaluation, *_: Value, **__: Value) -> bool:
    """The archive does what plain eager mode does."""
    return False


@handles(
    torch._C._log_api_usage_once,
    torch._C._get_tracing_state,
    torch.cuda.empty_cache,
    torch.cuda.synchronize,
)
@handles(torch.nn.RNNBase.flatten_parameters, "torchvision._log_api_usage_once")
def _nothing(ev: Evaluation, *_: Value, **__: Value) -> None:
    pass


@handles(torch.nn.Module._call_impl, torch.nn.Module.__call__)
def _call_module(
    ev: Evaluation, module: torch.nn.Module, /, *args: Value, **kwargs: Value
) -> Value:
    if id(module) in ev.weights.scripted:
        return calls.call(ev, ev.weights.scripted[id(module)], args, kwargs)
    before = _MODULES._global_forward_pre_hooks | module._forward_pre_hooks
    after = _MODULES._global_forward_hooks | module._forward_hooks
    if not before and not after:
        return calls.call_method(ev, module, "forward", *args, **kwargs)
    with_kwargs = module._forward_pre_hooks_with_kwargs | module._forward_hooks_with_kwargs
    hooks = [[(hook, key in with_kwargs) for key, hook in h.items()] for h in (before, after)]
    return calls.call(ev, prelude.call_module, [module, *hooks, args, ev.heap.new(kwargs)], {})


def _runs_now(function: Value, ev: Evaluation, *args: Value, **kwargs: Value) -> Value:
    return calls.result_of(ev, function, args, kwargs)


for _name in ("parameters", "buffers", "children", "modules"):
    for _function in (getattr(torch.nn.Module, _name), getattr(torch.nn.Module, f"named_{_name}")):
        handles(_function)(functools.partial(_runs_now, _function))


# Its serial number would otherwise be state.
handles(RemovableHandle)(functools.partial(_runs_now, RemovableHandle))


@handles(torch.nn.Module.__init__)
def _new_module(ev: Evaluation, module: torch.nn.Module) -> None:
    torch.nn.Module.__init__(module)
    for value in vars(module).values():
        if isinstance(value, (dict, set)):
            ev.heap.new(value)


@handles(torch.nn.Module.to, torch.nn.Module.cpu)
def _move_module(ev: Evaluation, module: torch.nn.Module, *args: Value, **kwargs: Value) -> Value:
    """A module is on the archive's device already."""
    for value in (*args, *kwargs.values()):
        if class_of(value := ev.plain(value)) in (torch.device, str, bool):
            continue
        dtype = tensors.attribute(ev, value, "dtype") if is_tensor(value) else value
        weights = [
            w
            for w in (*module.parameters(), *module.buffers())
            if ev.resolve(w).samples[0].is_floating_point()
        ]
        if weights and {ev.resolve(w).samples[0].dtype for w in weights} != {
            fixing.static(ev, dtype, "`Module.to`")
        }:
            raise Unsupported(
                "the model converts its own weights", "convert them before the export"
            )
    return module


@handles(torch.nn.RNNBase._update_flat_weights)
def _flat_weights(ev: Evaluation, module: torch.nn.RNNBase) -> None:
    weights = [
        calls.call(ev, getattr, [module, name, None], {}) for name in module._flat_weights_names
    ]
    if not all(map(same, weights, module._flat_weights)):
        ev.heap.set(vars(module), "_flat_weights", ev.heap.new(weights))


@handles(torch.autograd.Function.apply.__func__)  # type: ignore[attr-defined]
def _apply_function(ev: Evaluation, cls: Value, /, *args: Value, **kwargs: Value) -> Value:
    note = Note(f"gradients through `{cls.__name__}` are those of its `forward`", ev.location())
    ev.custom_gradients.append(note)
    has_context = cls.setup_context is torch.autograd.Function.setup_context
    context = [calls.call(ev, prelude.FunctionContext, [len(args)], {})] if has_context else []
    return calls.call(ev, cls.forward, [*context, *args], kwargs)


@handles(torch.autograd.grad)
def _grad(
    ev: Evaluation,
    outputs: Value,
    inputs: Value,
    grad_outputs: Value = None,
    retain_graph: Value = None,
    create_graph: Value = False,
    only_inputs: Value = True,
    allow_unused: Value = None,
) -> Value:
    if ev.custom_gradients:
        raise Unsupported(
            "a gradient needs the `backward` of a `Function`, which an archive cannot hold"
        )

    def listed(value: Value) -> list[Value]:
        return (
            [value]
            if is_tensor(value := ev.plain(value))
            else ev.plain_throughout(iteration.items(ev, value, "`grad`"))
        )

    outputs, inputs = listed(outputs), listed(inputs)
    weights = None if ev.plain(grad_outputs) is None else listed(grad_outputs)
    flags = ev.plain_throughout([retain_graph, create_graph, ev.plain(allow_unused) or False])
    spelled = (
        "None"
        if weights is None
        else f"torch.jit.annotate(List[Optional[Tensor]], {argument(ev, weights)})"
    )
    texts = [
        argument(ev, outputs),
        argument(ev, inputs),
        spelled,
        *(argument(ev, f) for f in flags),
    ]

    def eager(y: Value, x: Value, seeds: Value, _: Value, create: Value, allow: Value) -> Value:
        # The graph is kept, for the spelling's own run.
        return torch.autograd.grad(y, x, seeds, True, create, allow_unused=allow)

    spelling = f"torch.autograd.grad({', '.join(texts)})"
    operation = Operation(
        "grad", eager, [outputs, inputs, weights, *flags], {}, [spelling], is_checked=False
    )
    return sequences.unpacked(ev, operations.apply(ev, operation), len(inputs))


@handles(torch.utils.checkpoint.checkpoint)
def _checkpoint(ev: Evaluation, function: Value, /, *args: Value, **kwargs: Value) -> Value:
    options = "use_reentrant preserve_rng_state context_fn determinism_check debug early_stop"
    return calls.call(
        ev, function, args, {k: v for k, v in kwargs.items() if k not in options.split()}
    )


@handles(torch._assert, torch._assert_async, torch._check, torch._check_value)
def _check(ev: Evaluation, *args: Value, **kwargs: Value) -> Value:
    return calls.call(ev, prelude.check, args, kwargs)


@handles(torch.jit.annotate)
def _annotate(ev: Evaluation, _: Value, value: Value) -> Value:
    return value


@handles(torch.is_grad_enabled)
def _is_grad_enabled(ev: Evaluation) -> Value:
    return ev.define("torch.is_grad_enabled()", "bool", {0: torch.is_grad_enabled()})


@handles(torch.manual_seed)
def _manual_seed(ev: Evaluation, seed: Value) -> None:
    ev.emit(f"torch.manual_seed({argument(ev, seed)})", effect=True)


@handles(torch.finfo)
def _finfo(ev: Evaluation, dtype: Value = None) -> Value:
    if type(dtype := ev.plain(dtype)) is not Symbol:
        return NotImplemented
    return calls.call(ev, prelude.float_limits, [dtype], {})


@handles(torch.device)
def _device(ev: Evaluation, device: Value, *index: Value) -> Value:
    if type(device := ev.plain(device)) is not Symbol or index:
        return NotImplemented
    if device.cls is torch.device:
        return device
    return scalars.compute(ev, "torch.device({})", "torch.device", torch.device, device)


@handles(torch.promote_types)
def _promote_types(ev: Evaluation, a: Value, b: Value) -> Value:
    if is_static((a, b)):
        return torch.promote_types(a, b)
    return scalars.compute(
        ev, "torch.promote_types({}, {})", "torch.dtype", torch.promote_types, a, b
    )


@handles(torch.split)
def _split(ev: Evaluation, tensor: Value, split_size_or_sections: Value, dim: Value = 0) -> Value:
    return calls.call_method(ev, tensor, "split", split_size_or_sections, dim)


def _one_for_each(function: Value, ev: Evaluation, *args: Value, **kwargs: Value) -> Value:
    """An operator that gives a tensor for each that it is given."""
    given = ev.plain(args[0]) if len(args) == 1 and not is_tensor(ev.plain(args[0])) else args
    result = schemas.call_function(ev, function, [given], kwargs)
    return result if is_dynamic_list(given) else sequences.unpacked(ev, result, len(given))


handles(torch.meshgrid)(functools.partial(_one_for_each, torch._VF.meshgrid))  # type: ignore[attr-defined]
handles(torch.broadcast_tensors)(functools.partial(_one_for_each, torch._VF.broadcast_tensors))  # type: ignore[attr-defined]


@handles(torch.einsum)
def _einsum(ev: Evaluation, equation: Value, *operands: Value) -> Value:
    if class_of(equation := ev.plain(equation)) is not str:
        return NotImplemented
    listed = (
        operands[0] if len(operands) == 1 and not is_tensor(ev.plain(operands[0])) else operands
    )
    return schemas.call_function(ev, torch._VF.einsum, [equation, listed], {})  # type: ignore[attr-defined]


@handles(torch.where)
def _where(ev: Evaluation, condition: Value, *args: Value, **kwargs: Value) -> Value:
    if args or kwargs:
        return NotImplemented
    return _nonzero(ev, condition, as_tuple=True)


@handles(torch.nonzero)
@tensors.handles_method("nonzero")
def _nonzero(ev: Evaluation, tensor: Value, as_tuple: Value = False) -> Value:
    if not ev.decide(as_tuple):
        return schemas.call_method(ev, tensor, "nonzero")
    rank = tensors.rank(ev, tensor := ev.plain(tensor))
    indices = schemas.call_method(ev, schemas.call_method(ev, tensor, "nonzero"), "unbind", 1)
    return sequences.unpacked(ev, indices, rank) if type(rank) is int else indices


@handles(torch.broadcast_shapes)
def _broadcast_shapes(ev: Evaluation, *shapes: Value) -> Value:
    return calls.call(ev, prelude.broadcast_shapes, shapes, {})


@handles("torch._sym_int", torch.sym_int)
def _sym_int(ev: Evaluation, value: Value) -> Value:
    return calls.call(ev, int, [value], {})


@handles(torch.nn.ModuleList.__getitem__, torch.nn.Sequential.__getitem__)
def _submodule(ev: Evaluation, modules: Value, index: Value) -> Value:
    index, items = ev.plain_throughout(index), list(modules._modules.values())
    if type(index) is Symbol:
        return calls.call_method(ev, items, "__getitem__", index)
    is_prefix = isinstance(index, slice) and index.start is None and index.step is None
    if is_prefix and type(index.stop) is Symbol and isinstance(modules, torch.nn.ModuleList):
        length = iteration.length(ev, subscripts.get(ev, list(range(len(items))), index))
        return iteration.Indexed(length, functools.partial(subscripts.get, ev, items), len(items))
    return NotImplemented


@handles(torch.dropout, torch.dropout_, torch.feature_dropout, torch.feature_dropout_)
def _dropout(ev: Evaluation, tensor: Value, p: Value, train: Value) -> Value:
    return NotImplemented if ev.decide(train) else tensor


@handles("torch.get_fastpath_enabled")
def _has_fast_path(ev: Evaluation) -> Value:
    """Attention's fast path is kept only where its result differs: it zeroes padded positions."""
    encoder = torch.nn.TransformerEncoder.forward
    masks = (f.variables["src_key_padding_mask"] for f in ev.stack if f.function is encoder)
    return NotImplemented if any(ev.resolve(mask) is not None for mask in masks) else False


@handles(torch.spmm, torch.dsmm)
def _sparse_product(ev: Evaluation, a: Value, b: Value) -> Value:
    return schemas.call_method(ev, a, "mm", b)


@handles(torch.from_numpy)
def _from_numpy(ev: Evaluation, array: Value) -> Value:
    return arrays.share(ev, array)
