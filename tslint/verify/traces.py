"""The calls of the tracer in some files. They are roots of `verify` alone: nothing is compiled."""

import ast
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path

from tslint.diagnostics import Root
from tslint.project import Project, SourceError
from tslint.project.index import TooWidelyUsedError, references
from tslint.project.words import nodes_near
from tslint.syntax.nodes import nodes_in
from tslint.syntax.outline import outline
from tslint.syntax.scopes import call_of, dotted_name, parameter_named
from tslint.syntax.sites import Site
from tslint.syntax.source import Source

_TRACERS = ("torch.jit.trace", "torch.jit.trace_module")


def trace_roots(paths: Collection[Path], project: Project) -> list[Root]:
    """A helper that traces what it is given has its roots where it is called."""
    calls: list[tuple[Source, ast.Call]] = []
    for path in dict.fromkeys([*paths, *project.files()] if paths else ()):
        text = project.text(path)
        if "trace" in text and "jit" in text:
            with suppress(SourceError):
                source = project.source(path)
                for call in _tracer_calls(source):
                    calls += _outer_calls(call, source, project) or [(source, call)]
    roots = {_root(call, source) for source, call in calls if source.path in paths}
    return sorted(roots, key=lambda root: root.at)


def _tracer_calls(source: Source) -> Iterator[ast.Call]:
    names = ["trace", "trace_module"]
    imports = (each for each in nodes_near(source, *names) if isinstance(each, ast.alias))
    for node in nodes_near(source, *names, *(each.asname for each in imports if each.asname)):
        if isinstance(node, ast.Call) and dotted_name(node.func, source) in _TRACERS:
            yield node


def _outer_calls(call: ast.Call, source: Source, project: Project) -> list[tuple[Source, ast.Call]]:
    """Those of a constructor that traces, or from other files of a function that is given a model.

    The worker follows calls within one file by itself.
    """
    scopes = [
        each
        for each in outline(source).ancestors(call)
        if isinstance(each, ast.FunctionDef | ast.ClassDef)
    ]
    traced = nodes_in(_first_argument(call), ast.Name)
    owner: ast.FunctionDef | ast.ClassDef
    match scopes:
        case [ast.FunctionDef("__init__"), ast.ClassDef() as cls]:
            owner = cls
        case [ast.FunctionDef() as helper] if any(parameter_named(n.id, helper) for n in traced):
            owner = helper
        case _:
            return []
    uses: list[Site] = []
    with suppress(TooWidelyUsedError):
        uses = references(owner, source, project)
    return [
        (use.source, outer)
        for use in uses
        if isinstance(owner, ast.ClassDef) or use.source.path != source.path
        if (outer := call_of(use.node, use.source))
    ]


def _first_argument(call: ast.Call) -> ast.expr:
    return [*call.args, *(each.value for each in call.keywords), call][0]


def _root(call: ast.Call, source: Source) -> Root:
    is_direct = dotted_name(call.func, source) in _TRACERS
    name = " ".join(
        source.segment(_first_argument(call) if is_direct else call).lstrip("*").split()
    )
    at = source.span(call)
    key = f"{source.path}::{name}@{at.start.row}:{at.start.column}"
    return Root(key, name, "module", "trace", at, definition=None)
