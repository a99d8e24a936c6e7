"""Archives that the project's torch writes, and another one is to load."""

import os
import sys

import pytest

TORCH14 = os.environ.get("TSLINT_TEST_TORCH14_PYTHON")
ATTENTION = """
    class Attend(nn.Module):
        def __init__(self):
            super().__init__()
            self.attention = nn.MultiheadAttention(4, 2)

        def forward(self, x):
            return self.attention(x, x, x, need_weights=False)[0]

    torch.jit.script(Attend()).save("model.pt")
"""
LINEAR = "torch.jit.script(nn.Linear(2, 2)).save('model.pt')"


def test_an_older_target_lacks_what_torchs_own_layers_call(verified):
    [finding] = verified(ATTENTION, target_torch="1.13").diagnostics
    assert finding.name == "newer-than-target"
    assert "`aten::scaled_dot_product_attention`" in finding.message


def test_an_older_target_that_lacks_nothing(verified):
    assert verified(LINEAR, target_torch="1.13").diagnostics == ()


def test_a_runtime_that_loads_the_archive_overrules_the_tables(verified):
    outcome = verified(LINEAR, runtime=sys.executable, target_torch="1.4")
    assert outcome.diagnostics == ()
    assert "loads it too" in outcome.verdicts[0].notes[-1]


@pytest.mark.skipif(not TORCH14, reason="no interpreter with torch 1.4")
def test_the_real_torch_1_4_and_its_table_both_refuse_the_format(verified):
    outcome = verified(LINEAR, runtime=TORCH14)
    assert outcome.verdicts[0].stages["load"].status == "failed"
    for [finding] in (outcome.diagnostics, verified(LINEAR, target_torch="1.4").diagnostics):
        assert "it reads formats up to 2, and the archive has format 3" in finding.message
