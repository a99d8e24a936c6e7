"""Who else in the project uses a definition or an attribute, in eager code too."""

import ast
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from tslint.project import Project, Source, SourceError
from tslint.project.searches import Found, Search
from tslint.project.words import nodes_near
from tslint.syntax.nodes import Definition
from tslint.syntax.outline import outline
from tslint.syntax.scopes import binders_of, dotted_name, local_scope
from tslint.syntax.source import kept_with_source

_REFLECTION = {f"builtins.{name}attr" for name in ("get", "set", "has", "del")}
_SEARCHES_PER_INDEX = 30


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
    others = list(_readable(users, project))
    carriers -= {other.path for other in others if _has_its_own(name, other, carriers, project)}
    for other in (source, *others):
        nodes = _named(name, other)
        aliases = {n.asname or name for n in nodes if isinstance(n, ast.alias)}
        if other.path in carriers:
            aliases.add(name)
        for alias in sorted(aliases):
            names = (node for node in _named(alias, other) if isinstance(node, ast.Name))
            found += [Use(other, n) for n in names if _may_be_ours(n, other, carriers, project)]
        members = (node for node in nodes if isinstance(node, ast.Attribute))
        found += [Use(other, n) for n in members if _module_at(n.value, other, project) in carriers]
    return found


def has_other_uses(
    function: ast.FunctionDef, source: Source, known: Collection[ast.AST], project: Project
) -> bool:
    """Whether the project spells a function's name anywhere but at the `known` nodes.

    Imports and calls can take more forms than are followed, so a fix that changes a signature
    asks this before it claims to have seen every call.
    """
    name = function.name
    if (found := project.search(Search(name, source.path, "word"))) is None:
        return True
    others = list(_readable(found.users, project))
    namesakes = {other.path for other in others if _defines(name, other.tree)}
    return len(others) < len(found.users) or any(
        node not in known and _may_name(name, node, where, namesakes, project)
        for where in (source, *others)
        for node in nodes_near(where, name)
    )


def _may_name(
    name: str, node: ast.AST, where: Source, namesakes: set[Path], project: Project
) -> bool:
    match node:
        case ast.Constant(value=str(text)) if text == name:
            # As for `getattr`. A list of exports calls nothing.
            return not where.segment(outline(where).statement(node)).startswith("__all__")
        case ast.alias(name=imported, asname=str(renamed)) if imported == name:
            heirs = project.search(Search(renamed, where.path))
            return heirs is None or bool(heirs.users)
        case ast.Name(id=found) if found == name:
            return not local_scope(node, where) and not _defines(name, where.tree)
        case ast.Attribute(receiver, found) if found == name:
            if holder := self_class(receiver, where):
                return not _defines(name, holder)
            return _module_at(receiver, where, project) not in namesakes
    return False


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
    users = _search(Search(name, source.path, "attribute"), project).users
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
            source = project.source(path)
            _ = source.tree
            yield source


def _named(name: str, source: Source) -> list[ast.AST]:
    return _index(source).named(name)


class _Index:
    """A file's nodes by name. It looks for each until indexing them all would have been cheaper."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._found: dict[str, list[ast.AST]] = {}
        self._is_whole = False

    def named(self, name: str) -> list[ast.AST]:
        if name not in self._found and not self._is_whole:
            if len(self._found) < _SEARCHES_PER_INDEX:
                near = nodes_near(self._source, name)
                self._found[name] = [node for node in near if _name_in(node) == name]
            else:
                self._found, self._is_whole = {}, True
                for node in ast.walk(self._source.tree):
                    if found := _name_in(node):
                        self._found.setdefault(found, []).append(node)
        return self._found.get(name, [])


_index = kept_with_source(_Index)


def _name_in(node: ast.AST) -> str | None:
    match node:
        case (
            ast.Name(id=name)
            | ast.Attribute(attr=name)
            | ast.alias(name=name)
            | ast.Call(args=[_, ast.Constant(value=str(name)), *_])
        ):
            return name
    return None


def _may_be_ours(
    name: ast.Name, where: Source, carriers: frozenset[Path], project: Project
) -> bool:
    """Whether a name is neither a local variable nor imported from an unrelated file."""
    if (dotted := dotted_name(name, where)) is None or dotted.startswith("builtins."):
        return local_scope(name, where) is None
    return _origin(dotted, where, project) in carriers


def _has_its_own(name: str, where: Source, carriers: frozenset[Path], project: Project) -> bool:
    """Whether a file's global of this name is something else than the carriers hand on."""
    imported = (outline(where).imported(each) for each in binders_of(name, where.tree))
    origins = {_origin(dotted, where, project) for dotted in imported if dotted}
    is_imported_otherwise = bool(origins) and None not in origins and origins.isdisjoint(carriers)
    return is_imported_otherwise or _defines(name, where.tree)


def _defines(name: str, scope: ast.Module | ast.ClassDef) -> bool:
    return any(getattr(each, "name", None) == name for each in scope.body)


def _origin(dotted: str, where: Source, project: Project) -> Path | None:
    """The file from which a dotted name takes its last part."""
    module = dotted.rpartition(".")[0]
    return project.find_spelled(module if module.strip(".") else f"{module}.", where.path)


def _module_at(node: ast.expr, where: Source, project: Project) -> Path | None:
    dotted = dotted_name(node, where)
    return project.find_spelled(dotted, where.path) if dotted else None
