"""The ways to get an instance of a root, best first.

A recipe names a call by its callee and its rank among such calls, and not by its place, so that
it holds for every version of the file.
"""

import ast
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Literal

from tslint.diagnostics import Definition, Root
from tslint.project import Project, SourceError
from tslint.spans import Span
from tslint.syntax.outline import outline
from tslint.verify.worker import messages

_MAX_SITES = 3


@dataclass(frozen=True)
class Recipe:
    kind: messages.RecipeKind
    path: Path
    name: str
    ordinal: int = 0
    row: int = 0
    # Which of a scripting call's arguments, counting those with keywords last.
    argument: int = 0
    # The name of the class or function that must come out.
    type: str | None = None
    arguments: tuple[tuple[str, str], ...] = ()

    def message(self, project: Project) -> messages.Recipe:
        return messages.Recipe(
            kind=self.kind,
            path=str(self.path),
            module=project.module_name(self.path)[1],
            name=self.name,
            ordinal=self.ordinal,
            argument=self.argument,
            type=self.type,
            arguments=dict(self.arguments),
        )

    def phrase(self, arguments: dict[str, str]) -> str | None:
        match self.kind:
            case "scripted" | "constructed":
                return f"built at {self.path.name}:{self.row}"
            case "example":
                return f"from the example `{self.name}`"
            case "maker":
                listed = ", ".join(f"{name}={text}" for name, text in arguments.items())
                return f"built as `{self.name}({listed})`"
        return None


def recipes(root: Root, project: Project) -> tuple[Recipe, ...]:
    return tuple(dict.fromkeys(_recipes(root, project)))


def _recipes(root: Root, project: Project) -> Iterator[Recipe]:
    definition = root.definition
    expected = _last(definition.name) if definition else None
    if root.reason == "example" and root.builder:
        yield Recipe("example", *root.builder, type=expected)
    elif root.reason == "call" and (found := _scripting_call(root.at, project)):
        site = _site("scripted", found[0], root.at.path, project, expected)
        yield replace(site, argument=found[1])
    elif root.builder:
        yield Recipe("maker", *root.builder)
    elif root.reason == "named" and (not definition or root.name != _last(definition.name)):
        yield Recipe("value", root.at.path, root.name)
    if definition is None or root.reason == "example":
        return
    if root.kind == "module":
        yield from islice(_construction_sites(definition, project), _MAX_SITES)
    if "<locals>" not in definition.name:
        kind: Literal["maker", "value"] = "maker" if root.kind == "module" else "value"
        yield Recipe(kind, *definition, type=expected, arguments=root.arguments)


def _scripting_call(at: Span, project: Project) -> tuple[ast.Call, int] | None:
    """The innermost call with an argument that holds a place, and which argument that is."""
    source = project.source(at.path)
    places = outline(source)
    for node in places.starting_on(at.start.row)[::-1]:
        for call in (each for each in places.ancestors(node) if isinstance(each, ast.Call)):
            for index, value in enumerate([*call.args, *(each.value for each in call.keywords)]):
                if source.span(value).contains(at):
                    return call, index
    return None


def _construction_sites(definition: Definition, project: Project) -> Iterator[Recipe]:
    """Calls of the class, other than in methods, where the arguments depend on an instance."""
    name = _last(definition.name)
    importers = project.importers(definition.path) if project.owns(definition.path) else ()
    for path in dict.fromkeys([definition.path, *sorted(importers)]):
        if f"{name}(" not in project.text(path).replace(f"class {name}(", ""):
            continue
        try:
            calls = _calls_of(name, path, project)
        except SourceError:
            continue
        places = outline(project.source(path))
        for call in calls:
            if not places.enclosing(call, ast.ClassDef):
                yield _site("constructed", call, path, project, name)


def _site(
    kind: Literal["scripted", "constructed"],
    call: ast.Call,
    path: Path,
    project: Project,
    expected: str | None,
) -> Recipe:
    name = _callee(call)
    ordinal = _calls_of(name, path, project).index(call)
    return Recipe(kind, path, name, ordinal, call.lineno, type=expected)


def _calls_of(name: str, path: Path, project: Project) -> list[ast.Call]:
    nodes = ast.walk(project.source(path).tree)
    found = [node for node in nodes if isinstance(node, ast.Call) and _callee(node) == name]
    return sorted(found, key=lambda call: (call.lineno, call.col_offset))


def _callee(call: ast.Call) -> str:
    match call.func:
        case ast.Name(id=name) | ast.Attribute(attr=name):
            return name
    return ""


def _last(name: str) -> str:
    return name.rpartition(".")[2]
