"""What the findings of these rules have in common: places and severities."""

from __future__ import annotations

import ast

from tslint.checks.semantics.flow import always_runs
from tslint.diagnostics import Severity
from tslint.infer.script.units import Compiled
from tslint.syntax.sites import Site


def text(compiled: Compiled, node: ast.AST) -> str:
    return compiled.site.at(node).text


def shown(compiled: Compiled, use: ast.AST | None) -> tuple[tuple[str, Site], ...]:
    return (("the difference shows", compiled.site.at(use)),) if use else ()


def severity(compiled: Compiled, node: ast.AST, *, raises: bool = True) -> Severity:
    """An error only where every call of the function fails."""
    return "error" if raises and always_runs(compiled, node) else "warning"
