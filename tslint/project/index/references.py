"""The uses of a module-level function or class, and the subclasses of a class."""

import ast
from collections.abc import Collection
from pathlib import Path

from tslint.project.index.lookup import answered_once, found_by, named, readable
from tslint.project.project import Project
from tslint.project.searches import Search
from tslint.project.words import nodes_near
from tslint.syntax.nodes import Definition
from tslint.syntax.outline import outline
from tslint.syntax.scopes import binders_of, dotted_name, local_scope, self_class
from tslint.syntax.sites import Site
from tslint.syntax.source import Source


@answered_once
def references(definition: Definition, source: Source, project: Project) -> list[Site]:
    """Every expression that names a module-level function or class."""
    name = definition.name
    found = []
    users, carriers = found_by(Search(name, source.path), project)
    others = list(readable(users, project))
    carriers -= {other.path for other in others if _has_its_own(name, other, carriers, project)}
    for other in (source, *others):
        nodes = named(name, other)
        aliases = {n.asname or name for n in nodes if isinstance(n, ast.alias)}
        if other.path in carriers:
            aliases.add(name)
        for alias in sorted(aliases):
            names = (node for node in named(alias, other) if isinstance(node, ast.Name))
            found += [Site(other, n) for n in names if _may_be_ours(n, other, carriers, project)]
        members = (node for node in nodes if isinstance(node, ast.Attribute))
        found += [
            Site(other, n) for n in members if _module_at(n.value, other, project) in carriers
        ]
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
    others = list(readable(found.users, project))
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
            importers = project.search(Search(renamed, where.path))
            return importers is None or bool(importers.users)
        case ast.Name(id=found) if found == name:
            return not local_scope(node, where) and not _defines(name, where.tree)
        case ast.Attribute(receiver, found) if found == name:
            if holder := self_class(receiver, where):
                return not _defines(name, holder)
            return _module_at(receiver, where, project) not in namesakes
    return False


@answered_once
def subclasses(
    owner: ast.ClassDef, source: Source, project: Project
) -> list[tuple[Source, ast.ClassDef]]:
    """A class and all that derive from it."""
    found, seen = [(source, owner)], set[ast.AST]({owner})
    names = found.copy()
    for where, each in names:
        for use in references(each, where, project):
            user = use.at(use.parent).parent if isinstance(use.parent, ast.IfExp) else use.parent
            if user is None or user in seen:
                continue
            seen.add(user)
            match user:
                case ast.ClassDef():
                    found.append((use.source, user))
                    names.append((use.source, user))
                # After `Backbone = Net`, the other name is followed as if it were a class's.
                case ast.Assign([ast.Name(alias)]) if user in use.source.tree.body:
                    names.append((use.source, ast.ClassDef(alias, [], [], [], [])))
    return found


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
