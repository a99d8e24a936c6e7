"""What the findings of these rules have in common: places, severities and fixes."""

from __future__ import annotations

import ast

from tslint.checks.semantics.flow import always_runs
from tslint.diagnostics import Fix, Severity
from tslint.infer.script.units import Compiled
from tslint.intents import Intent, Replace, keep, ref
from tslint.repairs.building import in_either_mode
from tslint.syntax.sites import Site


def text(compiled: Compiled, node: ast.AST) -> str:
    return compiled.site.at(node).text


def kept(compiled: Compiled, node: ast.AST) -> str:
    return keep(compiled.site.at(node).span)


def replace(compiled: Compiled, node: ast.AST, code: str) -> Replace:
    return Replace(compiled.site.at(node).span, code)


def wrap(compiled: Compiled, node: ast.AST, function: str) -> Replace:
    """Pass an expression through a function, given by its dotted name."""
    return replace(compiled, node, f"{ref(function)}({kept(compiled, node)})")


def offer(
    compiled: Compiled, message: str, *intents: Intent, assuming: str | None = None
) -> tuple[Fix, ...]:
    return (in_either_mode(Fix(message, intents, assuming), compiled),)


def shown(compiled: Compiled, use: ast.AST | None) -> tuple[tuple[str, Site], ...]:
    return (("the difference shows", compiled.site.at(use)),) if use else ()


def severity(compiled: Compiled, node: ast.AST, *, raises: bool = True) -> Severity:
    """An error only where every call of the function fails."""
    return "error" if raises and always_runs(compiled, node) else "warning"
