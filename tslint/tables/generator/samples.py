"""Small instances of torch's modules, and inputs that they run on."""

from __future__ import annotations

import inspect
import itertools
from typing import Any

from .probing import complaint, torch

SIZE = 4
_ARGUMENTS: dict[str, Any] = {
    "kernel_size": 2,
    "stride": 1,
    "padding": 1,
    "dilation": 1,
    "groups": 1,
    "num_groups": 2,
    "nhead": 2,
    "num_heads": 2,
    "num_layers": 1,
    "upscale_factor": 2,
    "downscale_factor": 2,
    "norm_type": 2.0,
    "threshold": 0.5,
    "value": 0.5,
    "dim": 1,
    "mode": "LSTM",
    "bias": True,
    "cutoffs": [2],
    "unflattened_size": (2, 2),
}
_CONVOLUTION = {
    "kernel_size": (2,),
    "stride": (1,),
    "padding": (0,),
    "dilation": (1,),
    "transposed": False,
    "output_padding": (0,),
    "padding_mode": "zeros",
}
# Arguments that a class needs beyond, or instead of, the usual ones.
_PARTICULAR: dict[str, dict[str, Any]] = {
    "_ConvNd": _CONVOLUTION,
    "_ConvTransposeNd": _CONVOLUTION,
    "AdaptiveLogSoftmaxWithLoss": {"div_value": 2.0},
    "Fold": {"output_size": (3, 3)},
    "FractionalMaxPool2d": {"output_size": 2},
    "FractionalMaxPool3d": {"output_size": 2},
    "Transformer": {"d_model": SIZE, "nhead": 2, "num_encoder_layers": 1, "num_decoder_layers": 1},
    "Upsample": {"scale_factor": 2.0},
    "UpsamplingBilinear2d": {"scale_factor": 2.0},
    "UpsamplingNearest2d": {"scale_factor": 2.0},
}


def constructor_parameters(cls: Any) -> list[inspect.Parameter]:
    return list(inspect.signature(cls.__init__).parameters.values())[1:]


def _argument(name: str) -> Any:
    if name in ("encoder_layer", "decoder_layer"):
        layer = getattr(torch.nn, f"Transformer{name[:7].title()}Layer")
        return layer(SIZE, 2, SIZE)
    return torch.nn.ReLU() if name == "module" else _ARGUMENTS.get(name, SIZE)


def sample_arguments(cls: Any) -> dict[str, Any] | None:
    """Keyword arguments that build the class, if any are found."""
    required = [
        each.name
        for each in constructor_parameters(cls)
        if each.default is each.empty and each.kind is each.POSITIONAL_OR_KEYWORD
    ]
    usual = {**{name: _argument(name) for name in required}, **_PARTICULAR.get(cls.__name__, {})}
    # The recurrent layers hide their parameters behind `*args, **kwargs`.
    recurrent = {"input_size": SIZE, "hidden_size": SIZE}
    return next((each for each in (usual, recurrent) if not complaint(cls, **each)), None)


def sample_inputs(module: Any) -> tuple[Any, ...] | None:
    """Arguments on which the module runs, if any are found."""
    floats = [torch.full((SIZE,) * rank, 0.5) for rank in (4, 3, 5, 2)]
    indices = [torch.zeros((SIZE,) * rank, dtype=torch.long) for rank in (2, 1, 3, 4, 5)]
    candidates = itertools.chain(
        ((x,) * count for count in (1, 2, 3) for x in floats + indices),
        itertools.product(floats, indices),
        [(floats[3], floats[3], torch.ones(SIZE))],
    )
    return next((inputs for inputs in candidates if not complaint(module, *inputs)), None)
