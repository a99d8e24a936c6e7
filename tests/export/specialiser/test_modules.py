"""Modules: their weights, their state between calls, and torch's own layers."""

import collections
import functools
import io

import pytest
import torch
from archives import assert_agrees, cases, export, rows
from torch import nn
from torch.nn.utils import parametrizations, rnn

case = cases(MODELS := [])


@case
class Counters(nn.Module):
    def __init__(self):
        super().__init__()
        self.calls = 0
        self.register_buffer("mean", torch.zeros(4))
        self.register_buffer("total", torch.zeros(4))

    def forward(self, x):
        self.calls += 1
        self.mean = 0.5 * self.mean + x.mean(0)
        self.total += x.sum(0)
        return x * (2 if self.calls > 3 else 1) + self.mean + self.total


@case
class GrowingTable(nn.Module):
    def __init__(self):
        super().__init__()
        self.table = None

    def forward(self, x):
        if self.table is None or len(self.table) < len(x):
            self.table = torch.arange(len(x))[:, None] / len(x)
        return x + self.table[: len(x)]


@case
class FirstOfEachSize(nn.Module):
    def __init__(self):
        super().__init__()
        self.by_shape, self.by_name = {(6, 4): torch.ones(6, 4)}, {}

    def forward(self, x):
        if x.shape not in self.by_shape:
            self.by_shape[x.shape] = x
        try:
            first = self.by_name[f"rows{len(x)}"]
        except KeyError:
            first = self.by_name[f"rows{len(x)}"] = x.sum()
        return self.by_shape[x.shape] + first


@case
class History(nn.Module):
    def __init__(self):
        super().__init__()
        self.seen = []

    def forward(self, x):
        if not hasattr(self, "first"):
            self.first = x.sum()
        self.seen.append(x.mean())
        self.seen = self.seen[-3:]
        return torch.stack(self.seen) + self.first


@case
class Window(nn.Module):
    def __init__(self):
        super().__init__()
        self.recent = collections.deque([torch.zeros(4)] * 2, maxlen=2)

    def forward(self, x):
        self.recent.append(x[0])
        return sum(self.recent) + self.positions(len(x))[-1]

    @staticmethod
    @functools.cache
    def positions(count):
        return torch.arange(count)


@case
class Hooked(nn.Module):
    def __init__(self):
        super().__init__()
        self.first = parametrizations.weight_norm(nn.Linear(4, 4))
        self.second = nn.utils.spectral_norm(nn.Linear(4, 4))
        self.first.register_forward_pre_hook(lambda _, args: args[0] + 1)
        self.first.register_forward_hook(self.remember)

    def remember(self, module, args, output):
        self.__hidden = output

    def forward(self, x):
        return self.second(self.first(x)) + self.__hidden


class Reverse(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x):
        ctx.save_for_backward(x)
        return x.flip(0)


@case
class Layers(nn.Module):
    def __init__(self):
        super().__init__()
        self.heads = nn.ModuleDict({"class": nn.LSTM(4, 4, bidirectional=True)})
        self.block = nn.Sequential(nn.Linear(4, 8), nn.ReLU(), nn.Linear(8, 4))
        self.scripted = torch.jit.script(nn.Linear(4, 4))

    def forward(self, x):
        packed = rnn.pack_sequence([x, x[:1]], enforce_sorted=False)
        padded, _ = rnn.pad_packed_sequence(self.heads["class"](packed)[0])
        y = self.block(x[None])
        y += Reverse.apply(self.scripted(x))
        return padded, nn.Softmax(dim=-1)(y), nn.Upsample(size=len(x))(y)


@case
class Encoder(nn.Module):
    def __init__(self):
        super().__init__()
        self.encoder = nn.TransformerEncoder(
            nn.TransformerEncoderLayer(4, 2, 8, batch_first=True), 1
        )

    def forward(self, x):
        padding = torch.arange(len(x) + 1)[None] >= len(x)
        return self.encoder(torch.cat([x, x[:1]])[None], src_key_padding_mask=padding)


@pytest.mark.parametrize("cls", MODELS)
def test_agrees_with_eager_mode_over_several_calls(cls):
    assert_agrees(cls().eval())


def test_padded_positions_are_zero_without_gradients_as_in_eager_mode():
    with torch.no_grad():
        assert_agrees(Encoder().eval())


def test_training_mode_updates_statistics_and_is_guarded():
    model = nn.Sequential(nn.BatchNorm1d(4), nn.Dropout())
    archive, _ = export(model, *rows()[:1])
    assert model[0].num_batches_tracked == 0
    for module in (model, archive):
        module(rows()[1][0])
    torch.testing.assert_close(archive.state_dict(), model.state_dict())
    with pytest.raises(torch.jit.Error, match="training mode"):
        archive.eval()(*rows()[0])


def test_weights_keep_their_names_and_ties():
    model = nn.Sequential(nn.Linear(4, 4), nn.Linear(4, 4))
    model[1].weight = model[0].weight
    archive, _ = export(model, rows()[0])
    weights = archive.state_dict()
    torch.testing.assert_close(weights, model.state_dict(), rtol=0, atol=0)
    assert weights["0.weight"].data_ptr() == weights["1.weight"].data_ptr()


def test_the_model_and_the_generator_are_left_as_they_were():
    class Decaying(nn.Linear):
        def forward(self, x):
            self.weight.data.mul_(0.5)
            self.bias = self.bias
            self.last = x
            return super().forward(x) + torch.rand(4)

    model = Decaying(4, 4)
    weight, state = model.weight.clone(), torch.get_rng_state()
    export(model, rows()[0])
    assert torch.equal(model.weight, weight)
    assert torch.equal(torch.get_rng_state(), state)
    assert not hasattr(model, "last")
    assert type(model.bias) is nn.Parameter


def test_no_device_is_baked_in():
    class Placed(nn.Linear):
        device = torch.device("cpu")

        def forward(self, x):
            offset = torch.arange(len(x)).to(self.device) * torch.tensor([2.0])
            return super().forward(x.to("cpu")) + offset[:, None] + torch.ones(4)

    _, result = export(Placed(4, 4), rows()[0])
    torch.jit.save(result.module, buffer := io.BytesIO())
    buffer.seek(0)
    assert torch.jit.load(buffer, map_location="meta")(torch.ones(5, 4, device="meta")).is_meta


def test_exported_methods_share_the_state():
    class Stream(nn.Module):
        steps = 0

        def step(self, x):
            self.steps += 1
            return x * self.steps

        @torch.jit.export
        def skip(self, count: int = 10) -> int:
            self.steps += count
            return self.steps

    archive, _ = export(Stream(), (torch.ones(1),), method="step")
    assert [archive.step(torch.ones(1)).item(), archive.skip(), archive(torch.ones(1)).item()] == [
        1,
        11,
        12,
    ]


def test_quantised_layers_stay_as_they_are():
    class Scaled(nn.Sequential):
        def forward(self, x, *scales):
            return super().forward(x) * len(scales)

    model = torch.ao.quantization.quantize_dynamic(Scaled(nn.Linear(4, 2)).eval())
    assert_agrees(model, [(x, 1) for (x,) in rows()])
