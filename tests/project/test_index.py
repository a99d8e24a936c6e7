import ast
from textwrap import dedent

import pytest

from tslint.project import Project, Source, index, load_settings
from tslint.project.index import attribute_uses, callers
from tslint.syntax.effects import can_hoist
from tslint.syntax.scopes import fresh_name

FILES = {
    "pkg/__init__.py": "from .layers import Block, scale",
    "pkg/layers.py": """
        def scale(x, by=1): ...
        class Block:
            def forward(self, x, *rest):
                return self.step(scale(x))
            def step(self, x): ...
        class Other:
            def forward(self, scale):
                return self.step(scale(0))
    """,
    "train.py": """
        import engine, pkg
        from pkg import Block, scale as grow
        class Net:
            def __init__(self):
                self.block = Block().eval()
            def forward(self, x):
                return self.block(x, 1) + grow(x, by=2) + pkg.scale(*x)
        layers = [grow]
    """,
    "engine.py": "def run(model):\n    model.step(5)",
    "unrelated.py": "from other import scale\nscale(9)\nmodel.step(9)",
}


@pytest.fixture
def calls_of(tmp_path):
    (tmp_path / "pkg").mkdir()
    for name, text in FILES.items():
        (tmp_path / name).write_text(dedent(text))
    project = Project(load_settings(tmp_path))
    source = project.source(tmp_path / "pkg/layers.py")

    def find(name):
        function = next(n for n in ast.walk(source.tree) if getattr(n, "name", "") == name)
        found = callers(function, source, project)
        return {ast.unparse(each.call): each for each in found.calls}, found.escapes

    find.uses = lambda name: attribute_uses(name, source, project)
    return find


def test_function_is_followed_through_imports_and_aliases(calls_of):
    calls, escapes = calls_of("scale")
    assert set(calls) == {"scale(x)", "grow(x, by=2)", "pkg.scale(*x)"}
    assert calls["grow(x, by=2)"].arguments["by"].value == 2
    assert calls["pkg.scale(*x)"].arguments is None
    assert escapes


def test_forward_is_followed_through_its_instances(calls_of):
    calls, escapes = calls_of("forward")
    assert [ast.unparse(extra) for extra in calls["self.block(x, 1)"].extra] == ["1"]
    assert not escapes


def test_method_called_on_an_unknown_object_is_uncertain(calls_of):
    calls, _ = calls_of("step")
    certainty = {code: each.certain for code, each in calls.items()}
    assert certainty == {"self.step(scale(x))": True, "model.step(5)": False}


def test_attributes_are_sought_only_where_the_object_can_go(calls_of):
    assert {use.source.path.name for use in calls_of.uses("step")} == {"layers.py", "engine.py"}


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("y = torch.cat([x, here()], 1)", True),
        ("y = first() + here()", False),
        ("y = x * 2 + here()", False),
        ("y = here() + later()", True),
        ("y = a if c else here()", False),
        ("y = c and here()", False),
        ("y = [a for a in here()]", True),
        ("y = [here() for a in b]", False),
        ("while here(): pass", False),
    ],
)
def test_hoisting(tmp_path, code, expected):
    source = Source(tmp_path / "a.py", code)
    node = next(n for n in ast.walk(source.tree) if ast.unparse(n) == "here()")
    assert can_hoist(node, source) is expected


def test_fresh_names_avoid_locals_globals_and_builtins():
    function = ast.parse("def f(a, x1): return a2").body[0]
    names = [fresh_name(name, function) for name in ("a", "b", "x1", "sum")]
    assert names == ["a3", "b", "x1_2", "sum_"]


@pytest.fixture
def user_of(tree):
    """The model's file and its project, where `use.py` has some code."""

    def write(code, imports="from model import Net"):
        use = f"import importlib, pickle, torch\n{imports}\n{code}\n"
        project = tree({"model.py": "class Net: ...", "use.py": use})
        return project.source(tree.root / "model.py"), project

    return write


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("m.depth = 1", True),
        ("m.depth += 1", True),
        ("m.depth: int = 1", True),
        ("a, m.depth, b = c", True),
        ("(\n    m.depth,\n    b,\n) = c", True),
        ("del m.depth", True),
        ("for m.depth in c: pass", True),
        ("m.depth[0].append(1)", True),
        ("m.depth.mul_(2)", True),
        ("setattr(m.body[0], 'depth', 1)", True),
        ("mock.patch.object(m, 'depth', 1)", True),
        ("f(m.depth, bias=False)", False),
        ("a = m.depth == 1", False),
        ("class Other:\n    def f(self):\n        self.depth = 1", False),
    ],
)
def test_changes_count_whatever_their_file_imports(user_of, code, expected):
    assert bool(index.outside_changes("depth", *user_of(code, imports=""))) is expected


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("setattr(m, key, 1)", True),
        ("setattr(m, f'de{rest}', 1)", True),
        ("vars(m).update(options)", True),
        ("m.__dict__[key] = 1", True),
        ("setattr(m, f'conv{i}', 1)", False),
        ("setattr(m, 'width', 1)", False),
        ("print(vars(m), getattr(m, key))", False),
    ],
)
def test_computed_writes(user_of, code, expected):
    assert any(index.computed_uses("depth", *user_of(code), writes=True)) is expected


@pytest.mark.parametrize(
    ("imports", "expected"), [("", False), ("importlib.import_module(name)", True)]
)
def test_a_file_that_imports_by_name_may_hold_any_object(user_of, imports, expected):
    assert bool(index.in_strings("depth", *user_of("patch('a.depth')", imports))) is expected


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("torch.save(m, 'f')", True),
        ("torch.save({'net': m, 'adam': adam.state_dict()}, 'f')", True),
        ("pickle.dumps(m)", True),
        ("torch.load('f', weights_only=False)", True),
        ("torch.save({'net': m.state_dict(), 'step': 1}, 'f')", False),
        ("def f(m):\n    state = m.state_dict()\n    torch.save(state, 'f')", False),
        ("torch.load('f', weights_only=True)", False),
    ],
)
def test_whole_pickles(user_of, code, expected):
    assert any(index.whole_pickles(*user_of(code))) is expected


def test_a_remark_or_a_namesake_is_no_use(tree):
    project = tree(
        {
            "a.py": "def scale(): ...\ndef other(): ...",
            "b.py": "def scale(): ...",
            "remark.py": "from a import other\n# Copied from a.scale",
            "namesake.py": "from a import other\nfrom b import scale",
            "user.py": "import a\na.scale()",
        }
    )
    assert [path.name for path in project.users_of("scale", tree.root / "a.py")] == [
        "a.py",
        "user.py",
    ]
