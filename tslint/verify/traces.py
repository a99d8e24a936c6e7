"""The calls of the tracer in some files. They are roots of `verify` alone: nothing is compiled."""

import ast
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from tslint.diagnostics import Root
from tslint.project import Project, SourceError
from tslint.project.words import nodes_near
from tslint.syntax.scopes import dotted_name
from tslint.syntax.source import Source

_TRACERS = ("torch.jit.trace", "torch.jit.trace_module")


def trace_roots(paths: Iterable[Path], project: Project) -> Iterator[Root]:
    for path in paths:
        text = project.text(path)
        if "trace" in text and "jit" in text:
            with suppress(SourceError):
                yield from _roots_in(project.source(path))


def _roots_in(source: Source) -> list[Root]:
    imported = nodes_near(source, "trace", "trace_module")
    aliases = {each.asname for each in imported if isinstance(each, ast.alias) and each.asname}
    roots = []
    for node in nodes_near(source, "trace", "trace_module", *aliases):
        if isinstance(node, ast.Call) and dotted_name(node.func, source) in _TRACERS:
            for traced in [*node.args, *(each.value for each in node.keywords)][:1]:
                name, at = " ".join(source.segment(traced).lstrip("*").split()), source.span(traced)
                key = f"{source.path}::{name}@{at.start.row}:{at.start.column}"
                roots.append(Root(key, name, "module", "trace", at, definition=None))
    return sorted(roots, key=lambda root: root.at)
