"""What a rewrite must assume in a project that runs its eager code under one of torch's tracers."""

from tslint.project.searches import Kind, shows
from tslint.repairs.certainty import is_never_eager
from tslint.repairs.context import Context


def unless_traced(ctx: Context) -> str | None:
    """For a conversion to a Python value, which a tracer refuses or takes for a constant."""
    is_traced = _may_run_under("tracer", ctx) or _may_run_under("transform", ctx)
    return "this code is never traced" if is_traced else None


def unless_transformed(ctx: Context) -> str | None:
    """For a call of `requires_grad_`, which `vmap` and its like refuse."""
    return "this code never runs under `torch.func`" if _may_run_under("transform", ctx) else None


def _may_run_under(kind: Kind, ctx: Context) -> bool:
    return not is_never_eager(ctx) and shows(kind, ctx.source.path, ctx.project)
