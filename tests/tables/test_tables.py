import gzip
import json
import subprocess
import sys
from pathlib import Path

import pytest

from tslint import tables
from tslint.report.summary import FIRST_WITHOUT_SCRIPT
from tslint.tables import (
    Absent,
    Builtin,
    Class,
    Constant,
    Dispatch,
    Foreign,
    Function,
    Namespace,
    SpecialForm,
    Uncompilable,
    releases,
    table_for,
    tables_for,
)

FILES = sorted((Path(tables.__file__).parent / "releases").iterdir())
every_table = pytest.mark.parametrize(
    "table", [table_for("{}.{}".format(*release)) for release in releases()], ids=repr
)


def test_the_promised_releases_ship():
    assert {(1, 4), (1, 5), (1, 13), (2, 13)} < set(releases())
    assert sum(major == 2 for major, _ in releases()) >= 3


@pytest.mark.parametrize(
    ("version", "expected"),
    [
        ("2.13.0+cpu", [(2, 13)]),
        ("1.4", [(1, 4)]),
        ("1.10.2", [(1, 5), (1, 13)]),
        ("1.2", [(1, 4)]),
        ("9.0", releases()[-1:]),
        (None, [(2, 13)]),
    ],
)
def test_a_version_gets_its_table_or_its_neighbours(version, expected):
    assert [table.version for table in tables_for(version)] == expected


def test_reading_does_not_import_torch():
    program = (
        "import sys; from tslint.tables import table_for\n"
        "assert table_for(None).module_class('torch.nn.Linear').forward\n"
        "assert 'torch' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", program], check=True)


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.name)
def test_a_table_is_json_with_nothing_of_the_machine_that_made_it(path):
    text = gzip.decompress(path.read_bytes()).decode()
    table = table_for(path.name.removeprefix("torch-"))
    assert json.loads(text)["operator aten::add"] == table.member("operator aten::add")
    assert "site-packages" not in text
    assert " 0x" not in text


@every_table
def test_every_entry_decodes(table):
    assert all(table.operator(symbol) for symbol in table.keys("operator"))
    assert all(table.module_class(name) for name in table.keys("module"))
    assert table.module_class("torch.nn.Conv2d").forward
    assert table.keys("dtypes") and table.keys("fill") and table.keys("keywords")
    uncovered = [name for name in table.keys("name") if table.lookup(name) is None]
    assert all("cuda" in name for name in uncovered)


@every_table
def test_aliases_lead_to_one_entry(table):
    for alias, name in [
        ("torch.nn.modules.conv.Conv2d", "torch.nn.Conv2d"),
        ("torch.nn.parameter.Parameter", "torch.nn.Parameter"),
        ("torch.nn.functional.conv2d", "torch.conv2d"),
        ("torch.nn.functional.torch.cat", "torch.cat"),
        ("torch.distributions.normal.Normal", "torch.distributions.Normal"),
        ("torch.long", "torch.int64"),
    ]:
        assert table.lookup(alias).name == name


@every_table
def test_each_kind_of_name(table):
    assert table.lookup("torch.cat") == Builtin("torch.cat", "aten::cat")
    assert table.lookup("math.sqrt") == Builtin("math.sqrt", "aten::sqrt")
    assert table.lookup("torch.int64") == Constant("torch.int64", "int", 4, "dtype")
    assert table.lookup("torch.nn") == Namespace("torch.nn", complete=True)
    assert table.lookup("torch.jit.annotations.List") == Foreign("typing.List")
    assert table.lookup("torch.jit.annotations.Any") == Foreign("typing.Any")
    for name, kind in [
        ("torch.nn.functional.relu", Function),
        ("torch.nn.functional.max_pool2d", Dispatch),
        ("torch.utils.checkpoint.checkpoint", Uncompilable),
        ("torch.jit.annotate", SpecialForm),
        ("torch.nn.Linear", Class),
    ]:
        assert isinstance(table.lookup(name), kind), name


@every_table
def test_only_a_complete_namespace_lacks_names(table):
    assert table.lookup("torch.nn.functional.rellu") == Absent("torch.nn.functional.rellu")
    assert table.lookup("torch.nope.more") == Absent("torch.nope")
    for name in ("torch.optim.Adam", "math.sumprod", "torch.__version__", "numpy.pi"):
        assert table.lookup(name) is None


@every_table
def test_operators_written_in_torchscript_come_last(table):
    last = table.operator("aten::mul")[-1]
    assert last.parameters[0].type in ("int", "complex")
    assert last.parameters[1].type == "Tensor"
    assert {each.parameters[0].size for each in table.operator("aten::_pair")} == {2}


@every_table
def test_the_details_of_an_overload(table):
    along = next(each for each in table.operator("aten::max") if each.overload == "dim")
    assert (along.result, along.fields) == ("Tuple[Tensor, Tensor]", ("values", "indices"))
    assert [each.required for each in along.parameters] == [True, True, False]
    dtype = next(p for each in table.operator("aten::ones") for p in each.parameters if p.role)
    assert (dtype.name, dtype.role, dtype.keyword_only) == ("dtype", "dtype", True)
    assert table.operator("aten::format")[0].vararg
    assert "dtype" not in [each.overload for each in table.operator("aten::view")]


@every_table
def test_tensor_members(table):
    assert table.tensor.properties["shape"] == "List[int]"
    assert table.tensor.casts["float"] == "float32"
    assert "bool" in table.tensor.eager_names - table.tensor.casts.keys()
    assert "requires_grad" in table.eager_keywords("torch.zeros")
    assert table.numpy_keywords["axis"] == "dim"


@every_table
def test_a_module_follows_its_arguments(table):
    linear = table.module_class("torch.nn.Linear")
    assert linear.variant("bias", "False").attributes["bias"].type == "NoneType"
    assert linear.attributes["in_features"].copies == "in_features"
    assert linear.methods["forward"].reads == {"weight", "bias"}
    assert table.module_class("torch.nn.Dropout").variant("p", "int").outcome == "rejected"
    pool = table.module_class("torch.nn.MaxPool2d")
    assert pool.forward[0].result == "Tensor"
    assert pool.variant("return_indices", "True").forward[0].result == "Tuple[Tensor, Tensor]"
    assert len(table.module_class("torch.nn.LSTM").forward) == 2
    assert table.module_class("torch.nn.DataParallel").forward is None


def test_a_dispatch_may_choose_twice():
    unique = table_for("2.13").lookup("torch.unique")
    assert (unique.argument, unique.if_true.argument) == ("return_inverse", "return_counts")
    assert unique.if_true.if_true.result == "Tuple[Tensor, Tensor, Tensor]"
    assert unique.if_false.if_false.result == "Tensor"


def test_releases_differ():
    old, new = table_for("1.4"), table_for("2.13")
    assert {"enum", "partial-like-call", "with"} <= new.features - old.features
    withdrawn = [
        r for r in releases() if "public-script" not in table_for(f"{r[0]}.{r[1]}").features
    ]
    assert withdrawn[0] == FIRST_WITHOUT_SCRIPT
    assert "partial-like-call" in table_for("1.5").features
    assert isinstance(old.lookup("torch.linalg.norm"), Absent)
    padded = new.module_class("torch.nn.Conv2d").variant("padding", "str")
    assert padded.attributes["padding"].type == "str"
