"""The ways to get an instance of a root, best first.

A recipe names a call by its callee and its rank among such calls, and not by its place, so that
it holds for every version of the file.
"""

import ast
import re
from collections.abc import Iterator, Set
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Literal

from tslint.diagnostics import Definition, Root
from tslint.project import Project
from tslint.project.index import TooWidelyUsedError, references
from tslint.project.words import nodes_near
from tslint.spans import Span
from tslint.syntax.nodes import last_name, walk
from tslint.syntax.outline import outline
from tslint.syntax.scopes import binders_of, call_of, dotted_name
from tslint.syntax.sites import Site
from tslint.verify.worker import messages

_MAX_SITES = 3
_PASSES = ("freeze", "optimize_for_inference", "optimize_for_mobile")
_PASS = re.compile(r"jit\.freeze|optimize_for_(inference|mobile)")
_SAVES = ("save", "_save_for_lite_interpreter")


@dataclass(frozen=True)
class Recipe:
    kind: messages.RecipeKind
    path: Path
    name: str
    ordinal: int = 0
    row: int = 0
    # Which of a scripting call's arguments, counting those with keywords last. None for the object
    # whose method it calls.
    argument: int | None = 0
    # For what is saved: the first and last row of the call that must have scripted or traced it.
    rows: tuple[int, int] = (0, 0)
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
            rows=self.rows,
            type=self.type,
            arguments=dict(self.arguments),
        )

    def phrase(self, arguments: dict[str, str]) -> str | None:
        match self.kind:
            case "scripted" | "constructed":
                return f"built at {self.path.name}:{self.row}"
            case "saved":
                verb = "saved" if self.name in _SAVES else "made"
                return f"as {verb} at {self.path.name}:{self.row}"
            case "example":
                return f"from the example `{self.name}`"
            case "maker":
                listed = ", ".join(f"{name}={text}" for name, text in arguments.items())
                return f"built as `{self.name}({listed})`"
        return None


def recipes(root: Root, project: Project) -> tuple[Recipe, ...]:
    return tuple(dict.fromkeys(_recipes(root, project)))


def shipping_recipes(root: Root, project: Project) -> Iterator[list[Recipe]]:
    """Where a root's archive may be frozen or optimised: the calls that may save that archive.

    Each list is for when none of those before it turns out to.
    """
    call, path = _call_that_makes(root, project), root.at.path
    if call is None or root.kind != "module":
        return
    source = project.source(path)
    later = [
        (each, dotted_name(each.func, source))
        for each in _calls_of({*_PASSES, *_SAVES}, path, project)
        if (each.end_lineno or 0) >= call.lineno
    ]
    passes = [each for each, name in later if name and _PASS.search(name)]
    saves = [each for each, name in later if name in (None, "torch.jit.save") and _is_save(each)]
    if passes:
        for calls in (saves, passes):
            yield [_saved_by(each, call, root, project) for each in calls]
    elif root.reason == "call" and _may_optimise(call, project):
        yield [_saved_by(call, call, root, project)]


def _is_save(call: ast.Call) -> bool:
    return last_name(call.func) in _SAVES


def _call_that_makes(root: Root, project: Project) -> ast.Call | None:
    if root.reason == "trace":
        return outline(project.source(root.at.path)).find(root.at, ast.Call)
    found = _scripting_call(root.at, project) if root.reason == "call" else None
    return found[0] if found else None


def _may_optimise(call: ast.Call, project: Project) -> bool:
    """Whether a call scripts through a helper, in a project that has a pass somewhere."""
    is_helper = last_name(call.func) != "script"
    return is_helper and any(_PASS.search(project.text(each)) for each in project.files())


def _saved_by(call: ast.Call, scripting: ast.Call, root: Root, project: Project) -> Recipe:
    site = _site("saved", call, root.at.path, project, None)
    return replace(site, rows=(scripting.lineno, scripting.end_lineno or scripting.lineno))


def _recipes(root: Root, project: Project) -> Iterator[Recipe]:
    definition = root.definition
    expected = _last(definition.name) if definition else None
    if root.reason == "example" and root.builder:
        yield Recipe("example", *root.builder, type=expected)
    elif root.reason == "call" and (found := _scripting_call(root.at, project)):
        site = _site("scripted", found[0], root.at.path, project, expected)
        yield replace(site, argument=found[1])
    elif root.reason == "trace" and (call := _call_that_makes(root, project)):
        yield _saved_by(call, call, root, project)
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


def _scripting_call(at: Span, project: Project) -> tuple[ast.Call, int | None] | None:
    """The innermost call with an argument that holds a place, and which argument that is."""
    source = project.source(at.path)
    places = outline(source)
    for node in places.starting_on(at.start.row)[::-1]:
        for call in (each for each in places.ancestors(node) if isinstance(each, ast.Call)):
            for index, value in enumerate([*call.args, *(each.value for each in call.keywords)]):
                if source.span(value).contains(at):
                    return call, index
            if isinstance(call.func, ast.Attribute) and source.span(call.func.value) == at:
                return call, None
    return None


def _construction_sites(definition: Definition, project: Project) -> Iterator[Recipe]:
    """Calls of the class, other than in methods, where the arguments depend on an instance."""
    name, source = _last(definition.name), project.source(definition.path)
    classes = [each for each in binders_of(name, source.tree) if isinstance(each, ast.ClassDef)]
    try:
        uses = references(classes[-1], source, project) if classes else []
    except TooWidelyUsedError:
        uses = [Site(source, each.func) for each in _calls_of({name}, source.path, project)]
    for use in uses:
        call = call_of(use.node, use.source)
        if call and not outline(use.source).enclosing(call, ast.ClassDef):
            yield _site("constructed", call, use.source.path, project, name)


def _site(
    kind: messages.RecipeKind, call: ast.Call, path: Path, project: Project, expected: str | None
) -> Recipe:
    name = last_name(call.func) or ""
    ordinal = _calls_of({name}, path, project).index(call)
    return Recipe(kind, path, name, ordinal, call.lineno, type=expected)


def _calls_of(names: Set[str], path: Path, project: Project) -> list[ast.Call]:
    source = project.source(path)
    nodes = nodes_near(source, *names) if all(names) else walk(source.tree)
    found = [n for n in nodes if isinstance(n, ast.Call) and (last_name(n.func) or "") in names]
    return sorted(found, key=lambda call: (call.lineno, call.col_offset))


def _last(name: str) -> str:
    return name.rpartition(".")[2]
