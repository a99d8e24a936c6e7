"""Who else in the project uses a definition or an attribute, in eager code too."""

import ast
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from tslint.project import Project, Source, SourceError
from tslint.project.outline import Definition, outline
from tslint.project.searches import Found, Search
from tslint.project.source import kept_with_source
from tslint.project.words import nodes_near
from tslint.repairs.names import dotted_name, local_scope

_REFLECTION = {f"builtins.{name}attr" for name in ("get", "set", "has", "del")}


class TooWidelyUsedError(Exception):
    """Nothing can be vouched for that needs all the uses of this name."""


class Use(NamedTuple):
    source: Source
    node: ast.expr

    @property
    def parent(self) -> ast.AST | None:
        return outline(self.source).parent(self.node)


def references(definition: Definition, source: Source, project: Project) -> list[Use]:
    """Every expression that names a module-level function or class."""
    name = definition.name
    found = []
    users, carriers = _search(Search(name, source.path), project)
    for other in (source, *_readable(users, project)):
        nodes = _named(name, other)
        aliases = {n.asname or name for n in nodes if isinstance(n, ast.alias)}
        is_own = any(getattr(each, "name", None) == name for each in other.tree.body)
        if other is source or not is_own:
            aliases.add(name)
        for alias in sorted(aliases):
            names = (node for node in _named(alias, other) if isinstance(node, ast.Name))
            found += [Use(other, n) for n in names if _may_be_ours(n, other, carriers, project)]
        members = (node for node in nodes if isinstance(node, ast.Attribute))
        found += [Use(other, n) for n in members if _is_project_module(n.value, other, project)]
    return found


def subclasses(
    owner: ast.ClassDef, source: Source, project: Project
) -> list[tuple[Source, ast.ClassDef]]:
    """A class and all that derive from it."""
    found = [(source, owner)]
    for where, each in found:
        for use in references(each, where, project):
            derived = use.parent
            if isinstance(derived, ast.ClassDef) and (use.source, derived) not in found:
                found.append((use.source, derived))
    return found


def attribute_uses(name: str, source: Source, project: Project) -> list[Use]:
    """Each `anything.name`, and each `getattr(anything, "name")` and its like (the call).

    The files searched are those that can get hold of an object of a class in `source`: its
    importers, and the project's files that they import and may hand the object to. For what a
    subclass does with `self`, ask with the subclass's source.
    """
    users = _search(Search(name, source.path, is_attribute=True), project).users
    sources = (source, *_readable(users, project))
    return [use for each in sources for use in attribute_uses_in(name, each)]


def attribute_uses_in(name: str, source: Source) -> list[Use]:
    return [
        Use(source, node)
        for node in _named(name, source)
        if isinstance(node, ast.Attribute)
        or (isinstance(node, ast.Call) and dotted_name(node.func, source) in _REFLECTION)
    ]


def self_class(node: ast.expr, source: Source) -> ast.ClassDef | None:
    """The class in whose method an expression is `self`."""
    if isinstance(node, ast.Name) and (method := local_scope(node, source)):
        owner = outline(source).parent(method)
        first = [parameter.arg for parameter in (*method.args.posonlyargs, *method.args.args)][:1]
        if isinstance(owner, ast.ClassDef) and first == [node.id] and not is_static(method):
            return owner
    return None


def is_static(method: ast.AST) -> bool:
    decorators = getattr(method, "decorator_list", ())
    return any(isinstance(each, ast.Name) and each.id == "staticmethod" for each in decorators)


def _search(search: Search, project: Project) -> Found:
    if (found := project.search(search)) is None:
        raise TooWidelyUsedError
    return found


def _readable(paths: list[Path], project: Project) -> Iterator[Source]:
    for path in paths:
        with suppress(SourceError):
            if project.source(path).tree:
                yield project.source(path)


def _named(name: str, source: Source) -> list[ast.AST]:
    return _index(source)(name)


@kept_with_source
def _index(source: Source) -> Callable[[str], list[ast.AST]]:
    return cache(partial(_nodes_named, source))


def _nodes_named(source: Source, name: str) -> list[ast.AST]:
    nodes: list[ast.AST] = []
    for node in nodes_near(source, name):
        match node:
            case (
                ast.Name(id=found)
                | ast.Attribute(attr=found)
                | ast.alias(name=found)
                | ast.Call(args=[_, ast.Constant(value=str(found)), *_])
            ) if found == name:
                nodes.append(node)
    return nodes


def _may_be_ours(
    name: ast.Name, where: Source, carriers: frozenset[Path], project: Project
) -> bool:
    """Whether a name is neither a local variable nor imported from an unrelated file."""
    if (dotted := dotted_name(name, where)) is None or dotted.startswith("builtins."):
        return local_scope(name, where) is None
    return _module_file(dotted.rpartition(".")[0] or ".", where, project) in carriers


def _is_project_module(node: ast.expr, where: Source, project: Project) -> bool:
    dotted = dotted_name(node, where)
    file = dotted and _module_file(dotted, where, project)
    return isinstance(file, Path) and project.owns(file)


def _module_file(dotted: str, where: Source, project: Project) -> Path | None:
    name = dotted.lstrip(".")
    return project.find_module(name, len(dotted) - len(name), where.path)
