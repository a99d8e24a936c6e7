"""What the repairs of loops and of indexing both need to know about a container of modules."""

import ast

from tslint.infer.script.module_types import ModuleType
from tslint.infer.script.values import Submodule, Typed
from tslint.repairs.context import Context
from tslint.syntax.effects import is_trivial


def container(ctx: Context, node: ast.expr) -> ModuleType | None:
    """The container of modules or parameters that an expression names."""
    for unit in ctx.units:
        match unit.values.get(node):
            case Submodule(module_type) | Typed(type=(_, _, _, _, ModuleType() as module_type)) if (
                module_type.container
            ):
                return module_type if is_trivial(node) else None
    return None


def item_name(node: ast.expr, module_type: ModuleType | None) -> str:
    """What to call one item: `layer` for `self.layers`."""
    name = (getattr(node, "attr", None) or getattr(node, "id", "")).strip("_").lower()
    stem = name.removesuffix("_list")
    if stem == name:
        stem = name[:-2] if name.endswith(("ches", "shes")) else name.removesuffix("s")
    if stem != name and len(stem) > 1 and not name.endswith(("ss", "bias")):
        return stem
    return "parameter" if module_type and module_type.container == "ParameterList" else "layer"


def jumps(loop: ast.AST) -> list[ast.stmt]:
    """The `break` and `continue` statements that belong to a loop."""
    found: list[ast.stmt] = []
    for child in ast.iter_child_nodes(loop):
        if isinstance(child, ast.Break | ast.Continue):
            found.append(child)
        elif not isinstance(child, ast.For | ast.While | ast.expr):
            found += jumps(child)
    return found
