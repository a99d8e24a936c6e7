"""The statements of a script that are there for their effect on all that follows."""

from __future__ import annotations

import ast
import re

from .slicing import Slicer
from .statements import DEFINITIONS, IMPORTS, assigns_into, base, binds, callee, calls, last_name

# Slow to import, and without effect on torch. They are imported only if the root needs them.
_TOOLS = frozenset(
    "IPython cv2 datasets gradio librosa matplotlib mlflow onnx onnxruntime pandas seaborn sklearn"
    " tensorboard tensorboardX tensorflow wandb".split()
)
# Their functions act on the machine, and not on the program.
_SYSTEM = frozenset("logging os pathlib shutil subprocess sys time".split())
_DEFINES_OPERATORS = frozenset(["define", "impl", "load_library"])
# Any other decorator or base class may enter what it is given in a registry.
_REGISTERS_NOTHING = re.compile(
    r"no_grad|inference_mode|autocast|script|main|command|option|argument|fixture|dataclass"
    r"|contextmanager|(lru_)?cache|Module|\w*Dataset|object"
)


def set_up(slicer: Slicer) -> list[ast.AST]:
    """Imports, registrations and patches, none of which the root need mention."""
    imports = [each for each in slicer.leaves if isinstance(each, IMPORTS)]
    imported = {name: _package(each) for each in imports for name in binds(each)}
    return [leaf for leaf in slicer.leaves if _is_set_up(leaf, slicer, imported)]


def _is_set_up(leaf: ast.AST, slicer: Slicer, imported: dict[str, str]) -> bool:
    if isinstance(leaf, IMPORTS):
        return "*" in binds(leaf) or _package(leaf) not in _TOOLS
    if isinstance(leaf, DEFINITIONS):
        marks = [*leaf.decorator_list, *getattr(leaf, "bases", ())]
        names = (last_name(getattr(each, "func", each)) for each in marks)
        return not all(map(_REGISTERS_NOTHING.fullmatch, names))
    if slicer.is_activity(leaf):
        return False
    changed = assigns_into(leaf)
    if "os" in changed or ("sys" in changed | _bases(leaf) and "attr='path'" in ast.dump(leaf)):
        return True
    if isinstance(leaf, ast.Expr) and isinstance(leaf.value, ast.Call):
        if callee(leaf.value) in _DEFINES_OPERATORS:
            return True
        origin = base(leaf.value)
        is_known = origin in imported or origin in slicer.functions or origin == "setattr"
        changed = {origin} if is_known and not _makes_objects(leaf, slicer) else set()
    else:
        changed &= imported.keys()
    is_patch = any(imported.get(name) not in _TOOLS | _SYSTEM for name in changed)
    return is_patch and not any(map(_is_computed, slicer.needed((), [leaf])))


def _makes_objects(leaf: ast.AST, slicer: Slicer) -> bool:
    """Then it probably builds a model, and is the script's work and not its preparation."""
    names = {name for call in calls(leaf) for name in slicer.called_through(callee(call))}
    return any(name == "script" or name[:1].isupper() for name in names)


def _is_computed(leaf: ast.AST) -> bool:
    """Whether it binds a variable to what a call gives, which may be data or the model."""
    return not isinstance(leaf, (*DEFINITIONS, *IMPORTS)) and bool(binds(leaf) and calls(leaf))


def _bases(leaf: ast.AST) -> set[str]:
    return {base(call) for call in calls(leaf)}


def _package(statement: ast.Import | ast.ImportFrom) -> str:
    if isinstance(statement, ast.Import):
        return statement.names[0].name.partition(".")[0]
    return "" if statement.level else (statement.module or "").partition(".")[0]
