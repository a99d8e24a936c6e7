"""Modules without state that are built in compiled code, and their functional forms."""

import ast

from tslint.diagnostics import Fix
from tslint.infer import problems
from tslint.intents import ref
from tslint.repairs.building import fix
from tslint.repairs.certainty import is_certain
from tslint.repairs.context import RepairContext
from tslint.repairs.idioms.table import replacing_all
from tslint.repairs.inline.variables import substitution
from tslint.repairs.registry import repair
from tslint.syntax.effects import is_pure
from tslint.syntax.nodes import argument_values, bound_arguments, is_plain

_LOSS = "size_average reduce reduction"
_POOLS = {
    "MaxPool": ("max_pool", "kernel_size stride padding dilation return_indices ceil_mode"),
    "AvgPool": ("avg_pool", "kernel_size stride padding ceil_mode count_include_pad"),
    "AdaptiveAvgPool": ("adaptive_avg_pool", "output_size"),
    "AdaptiveMaxPool": ("adaptive_max_pool", "output_size return_indices"),
}
# Each class with its function, and its constructor's parameters, which the function has too.
# A new `Dropout` is in training mode, and that is its function's default.
FUNCTIONAL_FORMS = {
    "Softmax": ("softmax", "dim"),
    "Softmin": ("softmin", "dim"),
    "LogSoftmax": ("log_softmax", "dim"),
    "Sigmoid": ("sigmoid", ""),
    "LogSigmoid": ("logsigmoid", ""),
    "Tanh": ("tanh", ""),
    "Softsign": ("softsign", ""),
    "ReLU": ("relu", "inplace"),
    "ReLU6": ("relu6", "inplace"),
    "LeakyReLU": ("leaky_relu", "negative_slope inplace"),
    "ELU": ("elu", "alpha inplace"),
    "CELU": ("celu", "alpha inplace"),
    "SELU": ("selu", "inplace"),
    "GELU": ("gelu", "approximate"),
    "GLU": ("glu", "dim"),
    "SiLU": ("silu", "inplace"),
    "Mish": ("mish", "inplace"),
    "Hardtanh": ("hardtanh", "min_val max_val inplace"),
    "Hardswish": ("hardswish", "inplace"),
    "Hardsigmoid": ("hardsigmoid", "inplace"),
    "Softplus": ("softplus", "beta threshold"),
    "Dropout": ("dropout", "p inplace"),
    "Dropout2d": ("dropout2d", "p inplace"),
    "Dropout3d": ("dropout3d", "p inplace"),
    "PixelShuffle": ("pixel_shuffle", "upscale_factor"),
    "PixelUnshuffle": ("pixel_unshuffle", "downscale_factor"),
    "Unfold": ("unfold", "kernel_size dilation padding stride"),
    "Fold": ("fold", "output_size kernel_size dilation padding stride"),
    "Upsample": ("interpolate", "size scale_factor mode align_corners recompute_scale_factor"),
    "CosineSimilarity": ("cosine_similarity", "dim eps"),
    "PairwiseDistance": ("pairwise_distance", "p eps keepdim"),
    "L1Loss": ("l1_loss", _LOSS),
    "MSELoss": ("mse_loss", _LOSS),
    "SmoothL1Loss": ("smooth_l1_loss", f"{_LOSS} beta"),
    "HuberLoss": ("huber_loss", "reduction delta"),
    "KLDivLoss": ("kl_div", f"{_LOSS} log_target"),
    "SoftMarginLoss": ("soft_margin_loss", _LOSS),
    "MarginRankingLoss": ("margin_ranking_loss", f"margin {_LOSS}"),
    "CosineEmbeddingLoss": ("cosine_embedding_loss", f"margin {_LOSS}"),
    "BCELoss": ("binary_cross_entropy", f"weight {_LOSS}"),
    "BCEWithLogitsLoss": ("binary_cross_entropy_with_logits", f"weight {_LOSS} pos_weight"),
    "NLLLoss": ("nll_loss", "weight size_average ignore_index reduce reduction"),
    "CrossEntropyLoss": (
        "cross_entropy",
        "weight size_average ignore_index reduce reduction label_smoothing",
    ),
    **{
        f"{name}{n}d": (f"{function}{n}d", parameters)
        for name, (function, parameters) in _POOLS.items()
        for n in (1, 2, 3)
    },
}


@repair(problems.ModuleInForward)
def functional_form(ctx: RepairContext[problems.ModuleInForward]) -> list[Fix] | None:
    """`nn.Softmax(dim=1)(x)` becomes `F.softmax(x, dim=1)`, through a local variable too."""
    built = ctx.node if isinstance(ctx.node, ast.Call) else ctx.parent
    if not isinstance(built, ast.Call) or not is_plain(built):
        return None
    dotted = ctx.dotted(built.func)
    form = FUNCTIONAL_FORMS.get(dotted.rpartition(".")[2])
    if form is None or not dotted.startswith("torch.nn."):
        return None
    function, names = form[0], form[1].split()
    settings = bound_arguments(built, names)
    if len(built.args) > len(names) or not set(settings) <= set(names):
        return None
    # Moving a layer without state changes nothing.
    match ctx.at(built).parent:
        case ast.Attribute(attr="to" | "cuda" | "cpu") as method if moved := ctx.call_of(method):
            if "weight" in "".join(settings) or not all(map(is_pure, argument_values(moved))):
                return None
            built = moved
    if (found := substitution(ctx, built, settings.values())) is None:
        return None
    (uses, removal), changes = found, dict[ast.expr, str]()
    home = "torch" if function in ("sigmoid", "tanh") else "torch.nn.functional"
    options = [f"{name}={ctx.keep(value)}" for name, value in settings.items()]
    for use in uses:
        call = ctx.call_of(use)
        if not call or not call.args:
            return None
        # The settings now come after the inputs, which matters if both have effects.
        if not any(all(map(is_pure, each)) for each in (settings.values(), call.args)):
            return None
        arguments = ", ".join([ctx.keep_all([*call.args, *call.keywords]), *options])
        changes[call] = f"{ref(f'{home}.{function}')}({arguments})"
    # `Upsample` makes a float of whatever number it is given, and its function does not.
    factor, message = settings.get("scale_factor"), f"Call `{home}.{function}`"
    is_sure = factor is None or is_certain(ctx, factor)
    doubt = None if is_sure else "`scale_factor` is never a tensor or a NumPy float32"
    if not removal:
        return replacing_all(ctx, message, changes, doubt)
    return [fix(message, *removal, *map(ctx.replace, changes, changes.values()), assuming=doubt)]
