"""The commonest of `torch.distributions`, written out as tensor operations."""

import ast

from tslint.diagnostics import Fix
from tslint.infer import problems
from tslint.intents import InsertBefore, Intent, ReplaceStatement, ref
from tslint.repairs.building import fix
from tslint.repairs.context import Context, RepairContext
from tslint.repairs.registry import repair
from tslint.repairs.sequences import LIST
from tslint.syntax.effects import can_hoist
from tslint.syntax.nodes import bound_arguments, is_plain
from tslint.syntax.scopes import occurrences

_LOG_ROOT = f"0.5 * {ref('math.log')}(2 * {ref('math.pi')})"
_SIZES = f"{LIST}({{0}}) + {LIST}({{probs}}.shape)"
_ROWS = "{logits}.exp().reshape(-1, {logits}.size(-1))"
# Members by the number of arguments that they are called with; None for a property.
_MEMBERS: dict[str, dict[tuple[str, int | None], str]] = {
    "Normal": {
        ("sample", 0): f"{ref('torch.normal')}({{loc}}.detach(), {{scale}}.detach())",
        ("rsample", 0): f"{{loc}} + {ref('torch.randn_like')}({{scale}}) * {{scale}}",
        (
            "log_prob",
            1,
        ): f"-0.5 * (({{0}} - {{loc}}) / {{scale}}) ** 2 - {{scale}}.log() - {_LOG_ROOT}",
        ("entropy", 0): f"0.5 + {_LOG_ROOT} + {{scale}}.log()",
        **dict.fromkeys([("loc", None), ("mean", None)], "{loc}.expand_as({scale})"),
        **dict.fromkeys([("scale", None), ("stddev", None)], "{scale}"),
    },
    "Bernoulli": {
        ("sample", 0): f"{ref('torch.bernoulli')}({{probs}}.detach())",
        ("sample", 1): f"{ref('torch.bernoulli')}({{probs}}.detach().expand({_SIZES}))",
        ("probs", None): "{probs}",
    },
    "Categorical": {
        ("sample", 0): f"{ref('torch.multinomial')}({_ROWS}, 1, True).view({{logits}}.shape[:-1])",
        ("log_prob", 1): "{logits}.gather(-1, {0}.long().unsqueeze(-1)).squeeze(-1)",
        # An impossible class has a logit of minus infinity, and adds nothing.
        ("entropy", 0): "-({logits}.nan_to_num() * {logits}.exp()).sum(-1)",
        ("logits", None): "{logits}",
        ("probs", None): "{logits}.exp()",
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
    if (state := _state(ctx, built, kind)) is None:
        return None
    names, setup = state
    at = ctx.span(ctx.statement)
    uses: list[ast.expr] = [built]
    intents: list[Intent] = [InsertBefore(at, setup)]
    match ctx.parent:
        case ast.Assign(targets=[ast.Name(id=name) as target]):
            uses = [each for each in occurrences(name, ctx.function) if each is not target]
            intents = [ReplaceStatement(at, setup)]
        case _ if not can_hoist(built, ctx.source):
            return None
    for use in uses:
        member = ctx.at(use).parent
        if not isinstance(member, ast.Attribute):
            return None
        call = ctx.call_of(member)
        whole: ast.expr = member
        arguments = None
        if call and not call.keywords:
            whole, arguments = call, call.args
        template = _MEMBERS[kind].get((member.attr, None if arguments is None else len(arguments)))
        if template is None:
            return None
        intents.append(
            ctx.replace(whole, template.format(*map(ctx.keep, arguments or ()), **names))
        )
    assumption = "rounding may differ, and nothing relies on the distribution's argument checks"
    return fix(f"Write `{kind}` out with tensor operations", *intents, assuming=assumption)


def _state(ctx: Context, built: ast.Call, kind: str) -> tuple[dict[str, str], str] | None:
    """The variables that replace the distribution, and the statements that set them."""
    order = ("loc", "scale") if kind == "Normal" else ("probs", "logits")
    given = bound_arguments(built, order)
    code = {name: ctx.keep(value) for name, value in given.items()}
    match kind, sorted(name for name in given if name in order):
        case "Normal", ["loc", "scale"] if ctx.type(given["loc"]) == "Tensor":
            loc, scale = ctx.fresh("loc"), ctx.fresh("scale")
            # The sum broadcasts the scale, be it a tensor or a number.
            spread = f"{ref('torch.zeros_like')}({loc}) + {code['scale']}"
            setup = f"{loc} = {code['loc']}\n{scale} = {spread}"
            return {"loc": loc, "scale": scale}, setup
        case "Categorical", ["logits"]:
            name = ctx.fresh("log_p")
            return {"logits": name}, f"{name} = {code['logits']}.log_softmax(-1)"
        case "Categorical", ["probs"]:
            name, normalise = ctx.fresh("log_p"), ref("torch.nn.functional.normalize")
            value = f"{normalise}({code['probs']}, 1.0, -1).clamp(min=1e-38).log()"
            return {"logits": name}, f"{name} = {value}"
        case "Bernoulli", ["probs"]:
            name = ctx.fresh("probs")
            return {"probs": name}, f"{name} = {ref('torch.as_tensor')}({code['probs']})"
    return None
