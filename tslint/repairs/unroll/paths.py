"""The way from `self` to a submodule, where some index, key or name is known only at run time."""

import ast
from collections.abc import Sequence
from typing import Literal, NamedTuple

from tslint.infer.python import lineage
from tslint.infer.script.module_types import ModuleType
from tslint.infer.script.values import Submodule
from tslint.project.index import name_pattern
from tslint.repairs.classes.hierarchy import module_types_of
from tslint.repairs.context import Context
from tslint.syntax.nodes import double_quoted, number


class Step(NamedTuple):
    # The whole expression, up to and with this step.
    node: ast.expr
    how: Literal["attribute", "item", "getattr", "_modules"]
    key: ast.expr

    @property
    def literal(self) -> object:
        """The key, if it is written out."""
        return self.key.value if isinstance(self.key, ast.Constant) else number(self.key)

    @property
    def varies(self) -> bool:
        return self.literal is None

    def code(self, owner: str, key: str | None = None) -> str:
        key = key or double_quoted(self.key)
        return {
            "attribute": f"{owner}.{self.literal}",
            "item": f"{owner}[{key}]",
            "getattr": f"getattr({owner}, {key})",
            "_modules": f"{owner}._modules[{key}]",
        }[self.how]

    def may_mean(self, name: str, owner: ModuleType) -> bool:
        if self.varies:
            return self.how == "item" or bool(name_pattern(self.key).fullmatch(name))
        if isinstance(self.literal, int):
            return [name] == list(lineage.contents(owner.instance))[self.literal :][:1]
        return name == self.literal


def steps_from(ctx: Context, node: ast.expr) -> list[Step]:
    """The attributes and items that are taken of an expression, one after another."""
    parent = ctx.at(node).parent
    match parent, parent and ctx.at(parent).parent:
        case ast.Attribute(_, "_modules"), ast.Subscript(_, key) as item:
            step = Step(item, "_modules", key)
        case ast.Attribute(_, name) as attribute, _:
            step = Step(attribute, "attribute", ast.Constant(name))
        case ast.Subscript(_, ast.Slice() | ast.Tuple()), _:
            return []
        case ast.Subscript(owner, key) as item, _ if owner is node:
            step = Step(item, "item", key)
        case ast.Call(args=[owner, key]) as call, _ if ctx.is_call(call, "builtins.getattr"):
            step = Step(call, "getattr", key)
            return [step, *steps_from(ctx, call)] if owner is node else []
        case _:
            return []
    return [step, *steps_from(ctx, step.node)]


def modules_at(ctx: Context, path: Sequence[Step]) -> list[ModuleType]:
    """The modules that a path from `self` may lead to."""
    found = module_types_of(ctx)
    for step in path:
        found = taken(found, step)
    return found


def taken(owners: list[ModuleType], step: Step) -> list[ModuleType]:
    """The modules that one step may lead to."""
    items = (e for owner in owners for n, e in owner.items().items() if step.may_mean(n, owner))
    return list(dict.fromkeys(e.module_type for e in items if isinstance(e, Submodule)))


def within_modules(ctx: Context, path: list[Step]) -> list[Step]:
    """A path without what follows its last module's member, such as an index into a tensor."""
    first = next(place for place, step in enumerate(path) if step.varies)
    ends = (n for n in range(first + 1, len(path)) if not modules_at(ctx, path[:n]))
    return path[: next(ends, len(path))]
