"""A module's class with its ancestors, subclasses and mixins, and what they do with a name."""

from __future__ import annotations

import ast
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import chain, count
from typing import NamedTuple

from tslint.infer.python import lineage
from tslint.infer.python import values as eager
from tslint.infer.script.module_types import ModuleType
from tslint.infer.script.units import Unit
from tslint.project import Project, index
from tslint.project.index.lookup import answered_once
from tslint.repairs.context import Context
from tslint.syntax.memo import kept_with_node
from tslint.syntax.nodes import method_named, methods_of, nodes_in, positional_names
from tslint.syntax.scopes import binders_in, call_of, self_class
from tslint.syntax.sites import Site
from tslint.syntax.source import Source

# Each is called on a module, with the name of the attribute that it sets.
_REGISTERING = ("add_module", "register_module", "register_buffer", "register_parameter")


class Hierarchy(NamedTuple):
    """Every class whose methods may run on an instance that has the methods of `cls`.

    It holds nothing itself: each answer is worked out once for a snapshot of the project.
    """

    cls: eager.Class
    project: Project

    @property
    def node(self) -> ast.ClassDef:
        assert isinstance(self.cls.node, ast.ClassDef)
        return self.cls.node

    @property
    def source(self) -> Source:
        return self.cls.site.source

    @property
    def constructor(self) -> ast.FunctionDef | None:
        """The class's own `__init__`."""
        return method_named(self.node, "__init__")

    @property
    def subclasses(self) -> list[Site]:
        return _relatives(*self).subclasses

    @property
    def classes(self) -> Collection[Site]:
        """All that are written in source."""
        return _relatives(*self).written

    @property
    def is_known(self) -> bool:
        """Whether every member is known: no base is out of sight, and none has `__getattr__`."""
        return _relatives(*self).is_known and not self.defining("__getattr__")

    def evaluated(self, subclass: Site) -> eager.Class | None:
        """A subclass with its ancestry, unless it is defined inside a function."""
        return _evaluated(subclass, self.cls)

    def defining(self, name: str) -> list[Site]:
        """The classes that bind a name in their bodies."""
        return _members(*self).definers.get(name, [])

    def is_self(self, value: Site) -> bool:
        """Whether an expression is `self` in one of these classes."""
        holder = isinstance(value.node, ast.expr) and self_class(value.node, value.source)
        return bool(holder and value.at(holder) in self.classes)

    def is_own(self, use: Site) -> bool:
        """Whether a use of an attribute is on `self`, in one of these classes."""
        return _registers(use.node) or self.is_self(use.at(index.receiver_of(use)))

    def own_uses(self, name: str) -> list[Site]:
        """Each `self.name` and `setattr(self, "name", ...)` or its like. It searches no file."""
        return _members(*self).uses.get(name, [])

    def own_writes(self, name: str) -> list[Site]:
        return list(filter(is_write, self.own_uses(name)))

    def own_changes(self, name: str) -> list[Site]:
        return [use for use in self.own_uses(name) if is_write(use) or index.is_mutation(use)]

    def uses(self, name: str) -> list[Site]:
        """Its own uses, and those on anything but `self`. `writes` is far cheaper."""
        return self.own_uses(name) + _uses_elsewhere(name, self.source, self.project)

    def changes(self, name: str) -> list[Site]:
        """What may assign the attribute or change its value in place, on `self` or any object."""
        return self.own_changes(name) + index.outside_changes(name, self.source, self.project)

    def writes(self, name: str) -> list[Site]:
        return list(filter(is_write, self.changes(name)))

    def calls(self, name: str) -> bool:
        return any(call_of(use.node, use.source) for use in self.own_uses(name))

    def has(self, name: str) -> bool:
        """Whether these classes, or torch's among their bases, have or quote a name."""
        return name in _members(*self).names

    def qualified(self, name: str) -> str:
        """A private name with the class's in it, and a number if an ancestor is called the same."""
        namesakes = [each for each in self.cls.mro if getattr(each, "name", "") == self.cls.name]
        number = len(namesakes) if namesakes[1:] else ""
        return f"_{in_snake_case(self.node.name)}{number}_{name.strip('_')}"

    def told_apart(self, wanted: Sequence[str], subjects: Iterable[str]) -> list[str]:
        """Names for a new member, which no relative can be getting for another at this moment.

        `subjects` are the attributes, functions or globals that the member is named after.
        """
        readers = (e for name in subjects for e in _members(*self).readers.get(name.lower(), ()))
        is_shared = any(each is not self.node for each in readers)
        return [self.qualified(each) if is_shared else each for each in wanted]

    def fresh(self, *wanted: str, taken: Collection[str] = ()) -> str:
        """The first free one of some names. A number is the last resort, so give several.

        Raises TooWidelyUsedError if even a private name cannot be shown to be free.
        """
        for name in wanted:
            with suppress(index.TooWidelyUsedError):
                if name not in taken and self._is_free(name):
                    return name
        private = f"_{wanted[0].lstrip('_')}"
        names = chain([private], (f"{private}_{n}" for n in count(2)))
        return next(name for name in names if name not in taken and self._is_free(name))

    def _is_free(self, name: str) -> bool:
        """Whether a new attribute or method of this name would neither hide nor be hidden."""
        if self.has(name):
            return False
        # As by `setattr(model, key, value)` for each of a configuration's keys.
        computed = index.computed_uses(name, self.source, self.project, writes=True)
        is_open = not name.startswith("_") and any(computed)
        return not is_open and not _is_expected(name, self.source, self.project)


def hierarchy_of(ctx: Context) -> Hierarchy | None:
    """That of the class whose method holds a problem, if that is a module's class."""
    cls = ctx.units[0].function.original.owner if ctx.units else None
    is_written = cls is not None and isinstance(cls.node, ast.ClassDef)
    return Hierarchy(cls, ctx.project) if cls and is_written and module_types_of(ctx) else None


def hierarchy_at(site: Site, module: ModuleType, project: Project) -> Hierarchy | None:
    """That of the class, among a module's own and its ancestors, in whose body a site lies."""
    holder = holder_of(site, module.cls)
    return Hierarchy(holder, project) if holder else None


def holder_of(site: Site, cls: eager.Class | eager.External) -> eager.Class | None:
    """The class, among `cls` and its ancestors, in whose body a site lies."""
    around = site.enclosing(ast.ClassDef)
    ancestors = cls.mro if isinstance(cls, eager.Class) else []
    return next((c for c in ancestors if isinstance(c, eager.Class) and c.node is around), None)


def module_type_of(unit: Unit) -> ModuleType | None:
    """The module whose method was compiled."""
    definition = getattr(getattr(unit, "receiver", None), "definition", None)
    return definition if isinstance(definition, ModuleType) else None


def module_types_of(ctx: Context) -> list[ModuleType]:
    return list(filter(None, map(module_type_of, ctx.units)))


def in_snake_case(class_name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])", "_", class_name.strip("_")).lower()


def is_write(use: Site) -> bool:
    """As the index has it, and also `self.register_buffer("name", ...)` and its like."""
    return _registers(use.node) or index.is_write(use)


def _registers(node: ast.AST) -> bool:
    return isinstance(node, ast.Call) and getattr(node.func, "attr", "") in _REGISTERING


class _Relatives(NamedTuple):
    subclasses: list[Site]
    written: dict[Site, None]
    library: set[str]
    is_known: bool


@answered_once
def _relatives(cls: eager.Class, project: Project) -> _Relatives:
    assert isinstance(cls.node, ast.ClassDef)
    found = index.subclasses(cls.node, cls.site.source, project)[1:]
    subclasses = [Site(*each) for each in found]
    # Only a subclass with several bases can bring in more.
    mixed = [cls, *(_evaluated(Site(*each), cls) for each in found if len(each[1].bases) > 1)]
    ancestors = [ancestor for each in mixed if each for ancestor in each.mro]
    written = [each.site for each in ancestors if isinstance(each, eager.Class)]
    table = cls.frame.namespace.program.table
    return _Relatives(
        subclasses,
        dict.fromkeys(written + subclasses),
        {each.name for each in ancestors if isinstance(each, eager.External)},
        all(each and lineage.is_known(each, table) for each in mixed),
    )


def _evaluated(subclass: Site, base: eager.Class) -> eager.Class | None:
    namespace = base.frame.namespace.program.namespace(subclass.source.path)
    found = namespace.lookup(getattr(subclass.node, "name", ""))
    return found if isinstance(found, eager.Class) and found.node is subclass.node else None


@dataclass
class _Members:
    definers: dict[str, list[Site]] = field(default_factory=dict)
    uses: dict[str, list[Site]] = field(default_factory=dict)
    readers: dict[str, list[ast.AST]] = field(default_factory=dict)
    names: set[str] = field(default_factory=set)


@answered_once
def _members(cls: eager.Class, project: Project) -> _Members:
    relatives, found = _relatives(cls, project), _Members()
    for site in relatives.written:
        for name in binders_in(site.node):
            found.definers.setdefault(name, []).append(site)
        for name, use in _uses_on_self(site.node):
            found.uses.setdefault(name, []).append(site.at(use))
        for name in _read_by_methods(site.node):
            found.readers.setdefault(name.lower(), []).append(site.node)
        literals = (each.value for each in nodes_in(site.node, ast.Constant))
        found.names.update(each for each in literals if isinstance(each, str))
    found.names.update(found.definers, found.uses)
    table = cls.frame.namespace.program.table
    for base in filter(None, map(table.module_class, {*relatives.library, lineage.MODULE.name})):
        found.names.update(base.methods, base.class_attributes, base.annotations, base.attributes)
        found.names.update(each.name for each in base.constructor)
        found.names.update(*(each.reads for each in base.methods.values()))
    return found


@kept_with_node
def _read_by_methods(owner: ast.AST) -> set[str]:
    methods = [each for each in methods_of(owner) if each.name != "__init__"]
    names = {node.id for each in methods for node in nodes_in(each, ast.Name)}
    return names | {node.attr for each in methods for node in nodes_in(each, ast.Attribute)}


@kept_with_node
def _uses_on_self(owner: ast.AST) -> list[tuple[str, ast.AST]]:
    return [use for method in methods_of(owner) for use in _uses_in(method)]


def _uses_in(method: ast.FunctionDef) -> Iterator[tuple[str, ast.AST]]:
    receivers = positional_names(method)[:1]
    for node in (*nodes_in(method, ast.Attribute), *nodes_in(method, ast.Call)):
        match node:
            case ast.Attribute(ast.Name(receiver), name) | ast.Call(
                ast.Name(), [ast.Name(receiver), ast.Constant(str(name)), *_]
            ) if receiver in receivers:
                yield name, node
            case ast.Call(ast.Attribute(ast.Name(receiver), how), [ast.Constant(str(name)), *_]):
                if receiver in receivers and how in _REGISTERING:
                    yield name, node


@answered_once
def _uses_elsewhere(name: str, source: Source, project: Project) -> list[Site]:
    uses = index.attribute_uses(name, source, project)
    return [use for use in uses if not self_class(index.receiver_of(use), use.source)]


@answered_once
def _is_expected(name: str, source: Source, project: Project) -> bool:
    """Whether other code gives such objects an attribute of this name, or copes with its lack."""
    if index.outside_changes(name, source, project):
        return True
    return index.is_spelled(name, source, project) and (
        bool(index.in_strings(name, source, project))
        or any(map(index.may_be_missed, _uses_elsewhere(name, source, project)))
    )
