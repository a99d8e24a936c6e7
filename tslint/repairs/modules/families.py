"""A module's class with its ancestors and descendants, and what they do with an attribute."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from functools import cached_property

from tslint.infer.python import lineage
from tslint.infer.python import values as eager
from tslint.infer.script.module_types import ModuleType
from tslint.infer.script.units import Unit
from tslint.intents import InsertAfter, Intent, ReplaceStatement, keep
from tslint.project import Project
from tslint.project.index import attribute_uses, is_write, receiver_of, subclasses
from tslint.repairs.context import Context
from tslint.syntax.memo import kept_with_node
from tslint.syntax.nodes import method_named, own_attribute, receiver_name
from tslint.syntax.outline import outline
from tslint.syntax.scopes import fresh_name, self_class
from tslint.syntax.sites import Site

_NO_SCOPE = ast.Module([], [])


class Family:
    """Every class whose methods may run on an instance that has the methods of `cls`."""

    def __init__(self, cls: eager.Class, project: Project) -> None:
        assert isinstance(cls.node, ast.ClassDef)
        self.cls, self.node, self.source, self.project = cls, cls.node, cls.site.source, project

    @cached_property
    def descendants(self) -> list[Site]:
        return [Site(*each) for each in subclasses(self.node, self.source, self.project)[1:]]

    @cached_property
    def heirs(self) -> list[eager.Class] | None:
        """The descendants with their ancestry, unless one is defined inside a function."""
        program = self.cls.frame.namespace.program
        found = [
            program.namespace(each.source.path).lookup(getattr(each.node, "name", ""))
            for each in self.descendants
        ]
        classes = [each for each in found if isinstance(each, eager.Class)]
        return classes if len(classes) == len(found) else None

    @cached_property
    def members(self) -> list[Site]:
        ancestors = (each.site for each in self.cls.mro if isinstance(each, eager.Class))
        return [*ancestors, *self.descendants]

    def is_own(self, use: Site) -> bool:
        """Whether a use of an attribute is on `self`, in one of these classes."""
        holder = self_class(receiver_of(use), use.source)
        return any(holder is each.node for each in self.members)

    def uses(self, name: str) -> list[Site]:
        """What may touch the attribute: on `self` here, and on anything but `self` anywhere."""
        sources = dict.fromkeys(each.source for each in self.members)
        found = (use for each in sources for use in attribute_uses(name, each, self.project))
        return [
            use
            for use in dict.fromkeys(found)
            if self.is_own(use) or not self_class(receiver_of(use), use.source)
        ]

    def writes(self, name: str) -> list[Site]:
        return [use for use in self.uses(name) if is_write(use)]

    def calls(self, name: str) -> bool:
        uses = filter(self.is_own, self.uses(name))
        return any(isinstance(use.parent, ast.Call) and use.parent.func is use.node for use in uses)

    def is_always_set(self, name: str) -> bool:
        """Whether each instance has the attribute, and never as None."""
        constructors = filter(None, (method_named(each.node, "__init__") for each in self.members))
        values = filter(None, map(assigned_value, self.writes(name)))
        return any(always_sets(each.body, name) for each in constructors) and not any(
            isinstance(each, ast.Constant) for value in values for each in outcomes(value)
        )

    def defining(self, name: str) -> list[Site]:
        """The classes that bind a name in their bodies."""
        return [each for each in self.members if name in _class_names(each.node)]

    def fresh(self, wanted: str, taken: tuple[str, ...] = ()) -> str:
        """A name for a new attribute or method that none of these classes has."""
        used = set(taken).union(*(_member_names(each.node) for each in self.members))
        return fresh_name(wanted, _NO_SCOPE, used)

    def in_constructor(self, code: str) -> Intent | None:
        """Run `code`, which sets an attribute, before any method of a new instance runs."""
        constructor = method_named(self.node, "__init__")
        heirs = filter(None, (method_named(each.node, "__init__") for each in self.descendants))
        if not all(_base_call(each, self.node.name) for each in heirs):
            return None
        if constructor is None:
            first = next(each for each in self.node.body if isinstance(each, ast.FunctionDef))
            if self.cls.mro[1:] != [lineage.MODULE] or first.decorator_list or self.descendants:
                return None
            at = self.source.span(first)
            added = f"def __init__(self):\n    super().__init__()\n    {code}\n\n{keep(at)}"
            return None if self.node.decorator_list else ReplaceStatement(at, added)
        start = _base_call(constructor, None)
        if start is None or receiver_name(constructor) != "self":
            return None
        runs_methods = any(
            isinstance(node, ast.Return)
            or (isinstance(node, ast.Call) and ast.unparse(node.func) == "self")
            or ((name := own_attribute(node)) and self.defining(name))
            for node in ast.walk(constructor)
        )
        return InsertAfter(self.source.span(start if runs_methods else constructor.body[-1]), code)


def family_of(ctx: Context) -> Family | None:
    """The family of the class whose method holds a problem, if that is a module's class."""
    cls = ctx.units[0].function.original.owner if ctx.units else None
    is_written = cls is not None and isinstance(cls.node, ast.ClassDef)
    return Family(cls, ctx.project) if cls and is_written and module_types_of(ctx) else None


def module_type_of(unit: Unit) -> ModuleType | None:
    """The module whose method was compiled."""
    definition = getattr(getattr(unit, "receiver", None), "definition", None)
    return definition if isinstance(definition, ModuleType) else None


def module_types_of(ctx: Context) -> list[ModuleType]:
    return list(filter(None, map(module_type_of, ctx.units)))


def keeper_of(site: Site, module_type: ModuleType, project: Project) -> Family | None:
    """The family of the class whose code, at a site, gave a module an attribute."""
    holder = holder_of(site, module_type.cls)
    return Family(holder, project) if holder else None


def holder_of(site: Site, cls: eager.Class | eager.External) -> eager.Class | None:
    """The class, among `cls` and its ancestors, in whose body a site lies."""
    around = outline(site.source).enclosing(site.node, ast.ClassDef)
    ancestors = cls.mro if isinstance(cls, eager.Class) else []
    return next((c for c in ancestors if isinstance(c, eager.Class) and c.node is around), None)


def in_snake_case(class_name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])", "_", class_name.strip("_")).lower()


def method_around(use: Site) -> ast.FunctionDef | None:
    return outline(use.source).enclosing(use.node, ast.FunctionDef)


def is_in_constructor(use: Site) -> bool:
    return getattr(method_around(use), "name", "") == "__init__"


def assigned_value(write: Site) -> ast.expr | None:
    """What a plain assignment stores."""
    match write.parent:
        case ast.Assign(value=value) | ast.AnnAssign(value=ast.expr() as value):
            return value
    return None


def always_sets(block: list[ast.stmt], name: str) -> bool:
    for statement in block:
        match statement:
            case ast.If(body=body, orelse=orelse):
                if always_sets(body, name) and always_sets(orelse, name):
                    return True
            case ast.Assign() | ast.AnnAssign():
                stored = (n for n in ast.walk(statement) if own_attribute(n) == name)
                if any(isinstance(getattr(n, "ctx", None), ast.Store) for n in stored):
                    return True
            case ast.Raise():
                return True
    return False


def outcomes(value: ast.expr) -> Iterator[ast.expr]:
    """The expressions that a choice may give."""
    match value:
        case ast.IfExp(body=body, orelse=orelse):
            yield from (*outcomes(body), *outcomes(orelse))
        case ast.BoolOp(ast.Or(), [ast.BoolOp(ast.And(), [*_, chosen]), otherwise]):
            yield from (*outcomes(chosen), *outcomes(otherwise))
        case _:
            yield value


def _base_call(constructor: ast.FunctionDef, through: str | None) -> ast.stmt | None:
    """The call of a base's `__init__`, unless it goes around the class named `through`."""
    for statement in constructor.body:
        match statement:
            case ast.Expr(ast.Call(ast.Attribute(base, "__init__"))):
                code = ast.unparse(base)
                skips = code.startswith(f"super({through},") or code.endswith("Module")
                return None if through and skips and code != through else statement
    return None


def _class_names(owner: ast.AST) -> Iterator[str]:
    for statement in getattr(owner, "body", ()):
        match statement:
            case ast.FunctionDef(name=name) | ast.AnnAssign(target=ast.Name(id=name)):
                yield name
            case ast.Assign(targets=targets):
                names = (node for target in targets for node in ast.walk(target))
                yield from (node.id for node in names if isinstance(node, ast.Name))


@kept_with_node
def _member_names(owner: ast.AST) -> set[str]:
    nodes = list(ast.walk(owner))
    literals = (n.value for n in nodes if isinstance(n, ast.Constant) and isinstance(n.value, str))
    return {*_class_names(owner), *filter(None, map(own_attribute, nodes)), *literals}
