"""The commonest of `torch.distributions`, written out as tensor operations."""

import ast

from tslint.diagnostics import Fix
from tslint.infer import problems, types
from tslint.intents import InsertBefore, Intent, ReplaceStatement, ref
from tslint.repairs.building import fix
from tslint.repairs.context import Context, RepairContext
from tslint.repairs.idioms.table import written
from tslint.repairs.inline.variables import substitution
from tslint.repairs.registry import repair
from tslint.syntax.effects import can_hoist
from tslint.syntax.nodes import bound_arguments, is_plain

_LOG_ROOT = "0.5 * math.log(2 * math.pi)"
_PICK = "torch.multinomial(L.exp().reshape(-1, L.size(-1)), 1, True).view(L.shape[:-1])"
# Unlike `gather`, a comparison with these broadcasts, as `log_prob` does.
_CLASSES = "torch.arange(L.size(-1), device=L.device)"
# Members by the number of arguments that they are called with; None for a property.
_MEMBERS: dict[str, dict[tuple[str, int | None], str]] = {
    "Normal": {
        ("sample", 0): "torch.normal(LOC.detach(), SCALE.detach())",
        ("rsample", 0): "LOC + torch.randn_like(SCALE) * SCALE",
        ("log_prob", 1): f"-0.5 * ((X - LOC) / SCALE) ** 2 - SCALE.log() - {_LOG_ROOT}",
        ("entropy", 0): f"0.5 + {_LOG_ROOT} + SCALE.log()",
        **dict.fromkeys([("loc", None), ("mean", None)], "LOC.expand_as(SCALE)"),
        **dict.fromkeys([("scale", None), ("stddev", None)], "SCALE"),
    },
    "Bernoulli": {
        ("sample", 0): "torch.bernoulli(P.detach())",
        ("sample", 1): "torch.bernoulli(P.detach().expand(list(X) + list(P.shape)))",
        ("probs", None): "P",
    },
    "Categorical": {
        ("sample", 0): _PICK,
        ("log_prob", 1): f"torch.where({_CLASSES} == X.unsqueeze(-1), L, 0.0).sum(-1)",
        # An impossible class has a logit of minus infinity, and adds nothing.
        ("entropy", 0): "-(L.nan_to_num() * L.exp()).sum(-1)",
        ("logits", None): "L",
        ("probs", None): "L.exp()",
    },
}


@repair(problems.UnsupportedFunction)
def write_out_distribution(ctx: RepairContext[problems.UnsupportedFunction]) -> Fix | None:
    built = ctx.node
    if not isinstance(built, ast.Call) or not is_plain(built):
        return None
    dotted = ctx.dotted(built.func)
    kind = dotted.rpartition(".")[2]
    if not dotted.startswith("torch.distributions.") or kind not in _MEMBERS:
        return None
    state, found = _state(ctx, built, kind), substitution(ctx, built)
    if not state or not found or not can_hoist(built, ctx.source):
        return None
    (names, setup), (uses, is_named) = state, found
    intents: list[Intent] = [
        (ReplaceStatement if is_named else InsertBefore)(ctx.span(ctx.statement), setup)
    ]
    for use in uses:
        member = ctx.at(use).parent
        if not isinstance(member, ast.Attribute):
            return None
        call = ctx.call_of(member)
        template = _MEMBERS[kind].get((member.attr, len(call.args) if call else None))
        if template is None or (call and call.keywords):
            return None
        code = written(ctx, template, X=call.args[0] if call and call.args else "", **names)
        intents.append(ctx.replace(call or member, code))
    assumption = "rounding may differ, and nothing relies on the distribution's argument checks"
    return fix(f"Write `{kind}` out with tensor operations", *intents, assuming=assumption)


def _state(ctx: Context, built: ast.Call, kind: str) -> tuple[dict[str, str], str] | None:
    """The variables that replace the distribution, and the statements that set them."""
    order = ("loc", "scale") if kind == "Normal" else ("probs", "logits")
    given = bound_arguments(built, order)
    code = {name: ctx.keep(value) for name, value in given.items()}
    match kind, sorted(name for name in given if name in order):
        case "Normal", ["loc", "scale"] if ctx.type_of(given["loc"]) == types.TENSOR:
            loc, scale = ctx.fresh("loc"), ctx.fresh("scale")
            # The sum broadcasts the scale, be it a tensor or a number.
            spread = f"{ref('torch.zeros_like')}({loc}) + {code['scale']}"
            setup = f"{loc} = {code['loc']}\n{scale} = {spread}"
            return {"LOC": loc, "SCALE": scale}, setup
        case "Categorical", ["logits"]:
            name = ctx.fresh("log_p")
            return {"L": name}, f"{name} = {code['logits']}.log_softmax(-1)"
        case "Categorical", ["probs"]:
            name, normalise = ctx.fresh("log_p"), ref("torch.nn.functional.normalize")
            value = f"{normalise}({code['probs']}, 1.0, -1).clamp(min=1e-38).log()"
            return {"L": name}, f"{name} = {value}"
        case "Bernoulli", ["probs"]:
            name = ctx.fresh("probs")
            return {"P": name}, f"{name} = {ref('torch.as_tensor')}({code['probs']})"
    return None
