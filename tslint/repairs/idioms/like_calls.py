"""`*_like` calls with only some of dtype, layout and device, which torch 1.4 refuses."""

import ast

from tslint.diagnostics import Fix
from tslint.infer import problems
from tslint.intents import AddArgument, Intent, RemoveArgument, ref
from tslint.repairs.building import fix
from tslint.repairs.context import Context, RepairContext
from tslint.repairs.idioms.table import named
from tslint.repairs.registry import repair
from tslint.syntax.nodes import bound_arguments, is_plain, keyword

_OPTIONS = ("dtype", "layout", "device")


@repair(problems.PartialLikeOptions)
def pass_all_options(ctx: RepairContext[problems.PartialLikeOptions]) -> Fix | None:
    if (found := _named_base(ctx)) is None:
        return None
    call, base, name, intents = found
    if intents:
        intents.append(ctx.replace(base, name))
    missing = [option for option in _OPTIONS if not keyword(call, option)]
    intents += (AddArgument(ctx.span(call), f"{name}.{option}", option) for option in missing)
    return fix(f"Pass {' and '.join(f'`{option}`' for option in missing)} too", *intents)


@repair(problems.PartialLikeOptions)
def use_the_plain_factory(ctx: RepairContext[problems.PartialLikeOptions]) -> Fix | None:
    if (found := _named_base(ctx)) is None:
        return None
    call, base, name, intents = found
    factory = ctx.dotted(call.func).removesuffix("_like")
    if keyword(call, "memory_format") or not call.args:
        return None
    at, shape = ctx.span(call), f"{name}.shape"
    intents.append(ctx.replace(call.func, ref(factory)))
    if factory != "torch.randint":
        intents.append(ctx.replace(base, shape))
    elif any(each.arg in ("low", "high") for each in call.keywords):
        return None
    else:
        intents += [RemoveArgument(at, ctx.span(base)), AddArgument(at, shape)]
    missing = [option for option in ("dtype", "device") if not keyword(call, option)]
    intents += (AddArgument(at, f"{name}.{option}", option) for option in missing)
    assumption = "the result need not keep a channels-last or sparse layout"
    is_requested = ctx.project.settings.like_style == "full"
    return Fix(f"Use `{factory}` with its shape", tuple(intents), assumption, is_requested)


def _named_base(ctx: Context) -> tuple[ast.Call, ast.expr, str, list[Intent]] | None:
    """The call, its first argument, a way to repeat that for free, and what this needs."""
    call = ctx.node
    if not isinstance(call, ast.Call) or not is_plain(call):
        return None
    if (base := bound_arguments(call, ["input"]).get("input")) is None:
        return None
    held = named(ctx, base, "base")
    return held and (call, base, *held)
