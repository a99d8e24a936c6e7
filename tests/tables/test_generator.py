import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
import torch

from tslint import tables
from tslint.tables import table_for
from tslint.tables.generator.probing import annotation
from tslint.tables.generator.schema_text import parse_schema

# All of the generator takes minutes, so this runs its quick sections and samples the others.
SAMPLE = """
import json, sys, warnings
warnings.simplefilter("ignore")
from generator import __main__ as main, namespaces
main.torch.set_num_threads(1)
table = {}
for section in ("operators", "tensor", "fills"):
    table.update(main.isolated(main.SECTIONS[section]))
listed = namespaces.import_listed()
found = namespaces.members(listed)
canonical = namespaces.canonical_names(found)
chosen = {"relu", "max_pool2d", "no_grad", "PackedSequence", "float32", "Dropout", "Linear"}
few = [member for member in found if member.name in chosen and "quant" not in member.namespace]
table.update({**main.names({}, few, canonical), **main.modules(few, canonical)})
json.dump([main.torch.__version__, table], sys.stdout)
"""


@pytest.mark.parametrize("python", [sys.executable, os.environ.get("TSLINT_TEST_TORCH14_PYTHON")])
def test_the_generator_makes_the_shipped_table(python):
    if not python:
        pytest.skip("TSLINT_TEST_TORCH14_PYTHON names no interpreter")
    folder = Path(tables.__file__).parent
    run = subprocess.run([python, "-B", "-c", SAMPLE], cwd=folder, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    version, fresh = json.loads(run.stdout)
    shipped = table_for(version)
    assert "module torch.nn.Dropout" in fresh
    assert [key for key, value in fresh.items() if shipped.member(key) != value] == []


def test_printed_schemas_read_as_torch_holds_them():
    for schema in torch._C._jit_get_all_schemas():
        if not schema.name.startswith(("aten::", "prim::")):
            continue
        read = parse_schema(str(schema))
        assert read["returns"] == [annotation(each.type) for each in schema.returns], schema
        assert [
            (p["name"], p["type"], p.get("size"), "default" in p, "keyword_only" in p)
            for p in read["parameters"]
        ] == [
            (a.name, annotation(a.type), a.N, a.has_default_value(), a.kwarg_only)
            for a in schema.arguments
        ], schema
