"""Which root the cursor is in."""

import ast
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from tslint.diagnostics import Definition
from tslint.lsp.analyses import View
from tslint.project import SourceError, Target

_Definition = ast.FunctionDef | ast.ClassDef


class Choice(NamedTuple):
    name: str
    target: Target
    # Those of the target's roots that are meant; None for all.
    keys: frozenset[str] | None


def root_at(view: View, path: Path, row: int) -> Choice | None:
    """The root that is scripted on a row or defined around it, else the definition around it."""
    try:
        names = list(_names_around(view.project.source(path).tree, row))
    except SourceError:
        return None
    roots = view.analysis.roots
    here = [r for r in roots if r.at.path == path and r.at.start.row <= row <= r.at.end.row]
    for name in reversed(names):
        here = here or [r for r in roots if Definition(path, name) in (r.definition, r.builder)]
    if here:
        return Choice(here[0].name, Target(path), frozenset(root.key for root in here))
    return Choice(names[0], Target(path, names[0]), None) if names else None


def _names_around(node: ast.AST, row: int, prefix: str = "") -> Iterator[str]:
    """The qualified names of the definitions that hold a row, from the outermost on."""
    for child in ast.iter_child_nodes(node):
        if isinstance(child, _Definition):
            first = min(part.lineno for part in (child, *child.decorator_list))
            if first <= row <= (child.end_lineno or first):
                yield prefix + child.name
                inner = "." if isinstance(child, ast.ClassDef) else ".<locals>."
                yield from _names_around(child, row, prefix + child.name + inner)
        elif not isinstance(child, ast.expr):
            yield from _names_around(child, row, prefix)
