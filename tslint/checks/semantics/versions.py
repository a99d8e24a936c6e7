"""torch's version, which is more than a string only in Python."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from tslint.checks.rule import Finding, rule
from tslint.checks.semantics import flow
from tslint.infer.script.units import Compiled
from tslint.syntax.memo import kept_with_node
from tslint.syntax.nodes import nodes_in
from tslint.syntax.scopes import dotted_name


@rule("TS845", "version-as-text", "warning", on=ast.Compare)
def version_as_text(node: ast.Compare, compiled: Compiled) -> Iterator[Finding]:
    if not isinstance(node.ops[0], ast.Lt | ast.LtE | ast.Gt | ast.GtE):
        return
    if not _reads_a_version(compiled.site.node):
        return
    values = (e for side in (node.left, *node.comparators) for e in flow.sources(compiled, side))
    names = (dotted_name(e, compiled.site.source) for e in values if isinstance(e, ast.expr))
    if "torch.__version__" in names:
        yield Finding(
            'When scripted, `torch.__version__` is plain text, in which "2.13" is below "2.2"',
            "Compare it in `__init__`, and keep the answer in an attribute",
            at=compiled.site.at(node),
        )


@kept_with_node
def _reads_a_version(function: ast.AST) -> bool:
    return any(each.attr == "__version__" for each in nodes_in(function, ast.Attribute))
