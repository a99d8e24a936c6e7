"""What the repairs of loops and of indexing both need to know about a container of modules."""

import ast
from collections.abc import Collection

from tslint.infer.python import lineage
from tslint.infer.script.module_types import ModuleType
from tslint.infer.script.values import Submodule, Typed
from tslint.repairs.context import Context
from tslint.syntax.effects import is_trivial
from tslint.syntax.nodes import last_name, number
from tslint.syntax.scopes import fresh_name


def container(ctx: Context, node: ast.expr) -> ModuleType | None:
    """The sequence of modules or parameters that an expression names."""
    found = []
    for unit in ctx.units:
        match unit.values.get(node):
            case Submodule(held) | Typed(type=(_, _, _, _, ModuleType() as held)):
                found.append(held)
    return found[0] if found and _is_path(node) and all(map(is_sequence, found)) else None


def is_sequence(held: ModuleType) -> bool:
    """Whether a loop over it gives what its indices do, in both modes."""
    return is_listed(held) and is_dense(held)


def is_listed(held: ModuleType) -> bool:
    """Whether it is one of torch's containers that number their items."""
    protocol = ("__iter__", "__getitem__", "__len__", "__reversed__")
    is_own = any(lineage.find(held.cls, each) for each in protocol)
    return held.container in ("Sequential", "ModuleList", "ParameterList") and not is_own


def holds_sequences(held: ModuleType | None) -> bool:
    return held is not None and all(map(is_sequence, submodules(held)))


def submodules(owner: ModuleType) -> list[ModuleType]:
    return [each.module_type for each in owner.items().values() if isinstance(each, Submodule)]


def is_dense(held: ModuleType) -> bool:
    """A compiled loop passes over an item that is None, and so would count the rest wrongly."""
    return len(held.items()) == len(lineage.contents(held.instance))


def item_name(holder: ast.expr) -> str:
    """What to call one item: `layer` for `self.layers`, `encoder_layer` for `self.encoder`."""
    name = (last_name(holder) or "").strip("_").lower()
    stem = name.removesuffix("_list")
    if stem == name:
        stem = name[:-2] if name.endswith(("ches", "shes")) else name.removesuffix("s")
    if stem != name and len(stem) > 2 and not name.endswith(("ss", "bias")):
        return stem
    if name.endswith("layer"):
        return "sublayer"
    return f"{name}_layer" if name not in ("", "self") else "layer"


def free_name(scope: ast.AST, *wanted: str, taken: Collection[str] = ()) -> str:
    """The first of some names that a function does not use, or else the last with a number."""
    names = [fresh_name(each, scope, taken) for each in wanted]
    return next((name for name in names if name in wanted), names[-1])


def _is_path(node: ast.expr) -> bool:
    if isinstance(node, ast.Subscript) and number(node.slice) is not None:
        return _is_path(node.value)
    return is_trivial(node)
