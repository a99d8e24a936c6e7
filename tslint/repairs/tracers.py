"""What a rewrite must assume in a project that runs its eager code under one of torch's tracers."""

from tslint.project.index import is_spelled
from tslint.repairs.certainty import is_never_eager
from tslint.repairs.context import Context

_TRANSFORMS = ("vmap", "jacrev", "jacfwd", "functorch")
_TRACERS = ("trace", "trace_module", "onnx", "symbolic_trace", *_TRANSFORMS)


def unless_traced(ctx: Context) -> str | None:
    """For a conversion to a Python value, which a tracer refuses or takes for a constant."""
    return "this code is never traced" if _may_run_under(_TRACERS, ctx) else None


def unless_transformed(ctx: Context) -> str | None:
    """For a call of `requires_grad_`, which these refuse."""
    return "this code never runs under `torch.func`" if _may_run_under(_TRANSFORMS, ctx) else None


def _may_run_under(names: tuple[str, ...], ctx: Context) -> bool:
    is_named = any(is_spelled(each, ctx.source, ctx.project) for each in names)
    return is_named and not is_never_eager(ctx)
