"""Models for `export.py speed`, with random weights. Most need transformers."""

import sys
from pathlib import Path

import torch
from torch import nn

sys.path.insert(0, str(Path(__file__).parents[1] / "fixtures" / "shipping"))

from spotter import Spotter


def spotter():
    model = Spotter({"bands": 40, "width": 256, "words": 12, "activation": "sigmoid"})
    return model.eval(), (torch.randn(4, 100, 40), 0.5)


def encoder():
    layer = nn.TransformerEncoderLayer(256, 4, 1024, batch_first=True)
    return nn.TransformerEncoder(layer, 4).eval(), (torch.randn(2, 64, 256),)


def distilbert():
    return _of_transformers("DistilBert", n_layers=4, dim=256, n_heads=4, hidden_dim=1024)


def gpt2():
    return _of_transformers("GPT2", n_layer=4, n_embd=256, n_head=4, use_cache=False)


def vit():
    sizes = {"hidden_size": 192, "num_attention_heads": 3, "intermediate_size": 768}
    return _of_transformers("ViT", (2, 3, 96, 96), num_hidden_layers=4, image_size=96, **sizes)


def resnet():
    return _of_transformers("ResNet", (2, 3, 96, 96), depths=[1, 1, 1, 1])


def _of_transformers(family, picture=None, **options):
    import transformers

    config = getattr(transformers, f"{family}Config")(**options)
    model = getattr(transformers, f"{family}Model")(config)
    return model.eval(), (torch.randn(picture) if picture else torch.randint(1000, (2, 64)),)
