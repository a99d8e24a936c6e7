"""Models beside archives that are right or wrong for them, to try the check itself."""

import random
import tempfile

import numpy as np
import torch
from torch import Tensor, nn

from tslint.export.findings import Refusal
from tslint.export.worker import state
from tslint.export.worker.checking import Check
from tslint.export.worker.examples import example_from
from tslint.export.worker.runtime import Runtime


class Base(nn.Module):
    def __init__(self):
        super().__init__()
        self.scale = nn.Parameter(torch.linspace(1, 2, 4))
        self.register_buffer("total", torch.zeros(()))
        self.calls = 0
        self.past = torch.zeros(())


def pair(eager, scripted, *arguments):
    """Two modules with these methods as `forward`."""
    kinds = (type("Net", (Base,), {"forward": each}) for each in (eager, scripted))
    return lambda: (*(kind() for kind in kinds), arguments or (torch.rand(2, 6, 4),))


def checked(name):
    """What the check finds, or why it refuses."""
    runtime = Runtime()
    torch.manual_seed(0)
    model, other, arguments = PAIRS[name]()
    with tempfile.TemporaryDirectory() as folder:
        archive = f"{folder}/model.pt"
        torch.jit.script(other).save(archive)
        example = example_from((model, arguments), "forward")
        try:
            check = Check(example, "forward", archive, runtime, folder, lambda doing: None)
            return check.run(state.fingerprints(model))
        except Refusal as refusal:
            return refusal.reason
        finally:
            runtime.close()


def plain(self, x):
    return x * self.scale


def by_length(self, x):
    return x * self.scale / x.size(1)


def by_six(self, x):
    return x * self.scale / 6


def by_six_guarded(self, x):
    assert x.dim() == 3 and x.size(1) == 6, "fixed to 6"
    return x * self.scale / 6


def by_sign(self, x):
    return x * self.scale if x.sum() >= 0 else x


def as_double(self, x):
    return (x * self.scale).double()


def changes_argument(self, x):
    result = x * self.scale
    x.add_(1)
    return result


def counts(self, x):
    self.calls += 1
    return x * self.scale + self.calls


def counts_once(self, x):
    return x * self.scale + 1


def counts_guarded(self, x):
    assert x.size(0) == 2, "fixed to 2"
    result = x * self.scale
    self.calls += 1
    return result + self.calls


def streams(self, x):
    self.past = x + self.past.expand_as(x)
    return self.past / x.size(0)


def streams_by_two(self, x):
    self.past = x + self.past.expand_as(x)
    return self.past / 2


def totals(self, x):
    self.total += 1
    return x * self.scale


def with_number(self, x, power: int):
    return x**power


def with_two(self, x, power: int):
    return x**2


def all_items(self, items: list[Tensor]):
    return torch.stack(items).sum(0)


def two_items(self, items: list[Tensor]):
    return items[0] + items[1]


def keyed(self, x):
    return {"low": x, "high": x + 1}


def keyed_otherwise(self, x) -> dict[str, Tensor]:
    return {"high": x, "low": x + 1}


def as_tuple(self, x):
    return x, x + 1


def torch_noise(self, x):
    return x + torch.rand(())


def wider_noise(self, x):
    return x + torch.rand(()) * 3


def frozen_noise(self, x):
    return x + 0.5


def python_noise(self, x):
    return x + random.random()


def own_generator(self, x):
    return x + np.random.default_rng().random()


def stray_in_a_batch_of_one(self, x):
    return own_generator(self, x) if len(x) == 1 else unchanged(self, x)


def unchanged(self, x):
    return x.clone()


def python_coin(self, x):
    self.calls += 1
    return (x if np.random.rand() < 0.7 else -x) * self.calls


def torch_coin(self, x):
    self.calls += 1
    return (x if torch.rand(()) < 0.7 else -x) * self.calls


def no_coin(self, x):
    self.calls += 1
    return x * self.calls


def other_weights():
    model, other, arguments = pair(plain, plain)()
    other.scale.data[0] += 1e-6
    return model, other, arguments


PAIRS = {
    "same": pair(by_length, by_length),
    "guarded size": pair(by_length, by_six_guarded),
    "guarded state": pair(counts, counts_guarded),
    "stream": pair(streams, streams),
    "dict as tuple": pair(keyed, as_tuple),
    "torch noise": pair(torch_noise, torch_noise),
    "python noise": pair(python_noise, torch_noise),
    "own generator": pair(own_generator, torch_noise),
    "python coin": pair(python_coin, torch_coin),
    "stray memory": pair(stray_in_a_batch_of_one, unchanged),
    "frozen size": pair(by_length, by_six),
    "frozen size of a stream": pair(streams, streams_by_two),
    "frozen branch": pair(by_sign, plain),
    "frozen number": pair(with_number, with_two, torch.rand(3), 2),
    "frozen list": pair(all_items, two_items, [torch.rand(3), torch.rand(3)]),
    "frozen counter": pair(counts, counts_once),
    "frozen buffer": pair(totals, plain),
    "moving buffer": pair(plain, totals),
    "frozen torch noise": pair(torch_noise, frozen_noise),
    "frozen python noise": pair(python_noise, frozen_noise),
    "frozen generator": pair(own_generator, frozen_noise),
    "frozen coin": pair(python_coin, no_coin),
    "other distribution": pair(python_noise, wider_noise),
    "other dtype": pair(plain, as_double),
    "other keys": pair(keyed, keyed_otherwise),
    "other weights": other_weights,
    "lost update": pair(changes_argument, plain),
    "raises on the example": pair(by_length, by_six_guarded, torch.rand(2, 5, 4)),
}
