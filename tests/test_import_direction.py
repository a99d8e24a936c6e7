"""Imports flow one way through the package."""

import ast
from pathlib import Path

import pytest

import tslint

PACKAGE = Path(tslint.__file__).parent
# Each may import only those before it.
LAYERS = [
    "__init__",
    "spans",
    "errors",
    "syntax",
    "spelling",
    "einops_lowering",
    "intents",
    "diagnostics",
    "project",
    "tables",
    "infer",
    "repairs",
    "checks",
    "driver",
    "edits",
    "verify",
    "export",
    "report",
    "api",
    "lsp",
    "cli",
    "__main__",
]


def imported_modules(path):
    for node in ast.walk(ast.parse(path.read_bytes())):
        match node:
            case ast.Import(names):
                yield from (alias.name for alias in names)
            case ast.ImportFrom("tslint", names, 0):
                yield from (f"tslint.{a.name}" for a in names if a.name != "__version__")
            case ast.ImportFrom(module, _, 0):
                yield module
            case ast.ImportFrom(module, _, level):
                package = path.parents[level - 1].relative_to(PACKAGE.parent)
                yield ".".join([*package.parts, module or "__init__"])


def layer_of(path):
    return path.relative_to(PACKAGE).parts[0].removesuffix(".py")


def test_every_part_has_a_layer():
    assert {layer_of(path) for path in PACKAGE.rglob("*.py")} == set(LAYERS)


@pytest.mark.parametrize("layer", LAYERS)
def test_imports_flow_down(layer):
    above = LAYERS[LAYERS.index(layer) + 1 :]
    upward = [
        f"{path.relative_to(PACKAGE)} imports {module}"
        for path in PACKAGE.rglob("*.py")
        if layer_of(path) == layer
        for module in imported_modules(path)
        if module.startswith("tslint.") and module.split(".")[1] in above
    ]
    assert upward == []
