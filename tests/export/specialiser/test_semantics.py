"""Where TorchScript's meaning differs from Python's, the archive has Python's."""

import copy
import math

import einops
import numpy as np
import pytest
import torch
import torch.nn.functional as F
from archives import assert_agrees, cases

case = cases(FUNCTIONS := [])


@case
def arithmetic_on_sizes(x):
    n = x.size(0)
    powers = n**2, n**5, 2**n, 2.0**n, n**-1, 1 << n
    rounded = round(n / 2), math.ceil(n / 4), int(-n / 2), -n // 2, -n % 4, n // 0.1, -n % 0.7
    return powers, rounded, math.log2(n), math.log(n + 1, 3), (n > 2) + 1, n and 7, divmod(7, n)


@case
def large_floats(x):
    return (x > 0.5).long() * 1e10, x.masked_fill(x > 0.5, torch.finfo(x.dtype).min)


@case
def booleans_stay_boolean(x):
    mask = x > 0
    mask[:, 1:] |= x[:, :-1] > 0.5
    return mask & (len(x) > 2), torch.full(x.shape, True), torch.where(mask, True, False)


@case
def identities_that_change_the_dtype(x):
    mask = x > 0.5
    ones = mask * 1, mask * 1.0, mask.long() / 1, mask.mul(1), len(x) / 1
    return ones, mask + 0, mask.long() - 0.0


@case
def arrays_that_share_memory_with_tensors(x):
    counts, table = np.zeros(4), np.ones((2, 4), dtype=np.float32)
    torch.from_numpy(counts).add_(len(x))
    if len(x) > 2:
        table[1] = x[2].numpy()
    return float(counts[0]), table, int(np.int32(len(x)) * np.int32(2**30))


@case
def tensors_from_data(x):
    n = len(x)
    mixed = torch.tensor([[n, 0.5], [0, 1]]), torch.tensor([x.min(), x.max()])
    legacy = torch.LongTensor([n, 1]), torch.FloatTensor(n, 2).fill_(1), x.new(2).zero_()
    return mixed, legacy, x.new_tensor(range(n)), torch.tensor([0.1 * n], dtype=torch.float64)


@case
def constants_are_fresh_on_each_call(x):
    total = torch.tensor([1.0, 2.0])
    total += x.sum()
    return total


@case
def indices(x):
    cube = x[:, :, None] * x[:, None]
    masks = cube[x > 0.5, 0], cube[..., x[0] > 0.5], x[torch.where(x > 0.5)]
    return masks, x[:, [True, False, True, False]], cube[0, :, [1, 2]], x[range(len(x)), 0]


@case
def writes_through_indices(x):
    out = x.clone()
    out[x.sum(1).argmax()][0] = 9
    out[0] = x.sum(0, keepdim=True)
    out[x < 0] = 0.5
    out[:, [0, 2]] += 1
    return out


@case
def sizes_in_every_form(x):
    n = (x[:, 0] > -9).sum()
    shape = x.shape[:-1] + (2, -1)  # noqa: RUF005
    return (
        torch.zeros((n, 2), dtype=int),
        x.view(shape),
        x.sum(axis=0, keepdims=True),
        shape.numel(),
    )


@case
def items_keep_their_type(x):
    return x[0, 0].item(), x.argmax().item(), (x > 0).all().item(), x.tolist(), x.max(1).indices


@case
def unused_draws_count(x):
    torch.rand(len(x))
    return F.dropout(x, 0.5) + torch.randn_like(x)


@case
def numpy_on_sizes(x):
    n = len(x)
    return np.sqrt(n), np.ceil(n / 2).astype(int), np.prod(x.shape), np.minimum(n, 2)


@case
def numpy_on_arrays(x):
    table = np.array([[p / np.power(10, j / 2) for j in range(4)] for p in range(len(x))])
    table[:, 0::2] = np.sin(table[:, 0::2])
    grid = np.arange(len(x))[:, None] / 2 + x.numpy().mean(axis=0)
    return torch.FloatTensor(table), torch.from_numpy(np.concatenate([grid, np.ones((1, 4))]))


@case
def einops_patterns(x):
    y = einops.rearrange(x, "n (a b) -> b (n a)", a=2)
    packed, shapes = einops.pack([x, x[:, 0]], "n *")
    return einops.reduce(y, "b m -> b", "max"), einops.unpack(packed, shapes, "n *")


@case
def distributions(x):
    normal = torch.distributions.Normal(x, x.exp())
    return normal.log_prob(normal.sample()), torch.distributions.Categorical(logits=x).entropy()


@case
def forces_from_an_energy(x):
    with torch.enable_grad():
        x = x.clone().requires_grad_(True)
        (force,) = torch.autograd.grad((x**3).sum(), x)
    return force


@case
def copies_and_strings(x):
    original = {"rows": [x]}
    duplicate = copy.deepcopy(original)
    duplicate["rows"][0].add_(1)
    return original["rows"], duplicate["rows"], f"{len(x)} rows"


@pytest.mark.parametrize("function", FUNCTIONS)
def test_agrees_with_eager_mode(function):
    assert assert_agrees(function).raising == ()
