"""Operators that a project registers, which the compiler knows only by their schemas."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

from tslint.checks.rule import Finding, rule
from tslint.infer.script.units import Compiled
from tslint.infer.tensors.flow import infer


@rule("TS867", "dropped-operator-call", "warning", on=ast.Expr)
def dropped_operator_call(statement: ast.Expr, compiled: Compiled) -> Iterator[Finding]:
    if not isinstance(call := statement.value, ast.Call):
        return
    match infer(compiled).library_name(call.func).split("."):
        case ["torch", "ops", library, name, *_] if _changes_nothing(compiled, library, name):
            yield Finding(
                f"The compiler removes this call, since `{library}::{name}` is declared to change"
                " nothing and no result is used",
                "Declare the argument that it changes, or use its result",
                at=compiled.site.at(call),
            )


def _changes_nothing(compiled: Compiled, library: str, name: str) -> bool:
    """Whether the file, or one that it uses, declares that. A schema marks a change with `!`."""
    namespace = compiled.function.original.frame.namespace
    declared = re.compile(
        rf"""["'](?:{library}::)?{name}\([^!"']*\) *->[^"']*["'](?!.*CONSERVATIVE)"""
        rf"""|["']{library}::{name}["'],\s*mutates_args=(?:\(\)|\[\])"""
    )
    texts = map(namespace.program.project.text, namespace.dependencies())
    return any(map(declared.search, texts))
