"""New code as libcst nodes, with the original's own nodes where it keeps some."""

from __future__ import annotations

import ast
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Protocol

import libcst as cst

from tslint.edits.parentheses import Context, grouped
from tslint.syntax.parsing import parse_quietly

HOLE = re.compile(r"__tslint_kept_(\d+)__")
Line = cst.BaseStatement | cst.EmptyLine
# An expression, or neighbouring statements.
Kept = ast.expr | Sequence[ast.stmt]

_LEVEL = "    "
_CONFIG = cst.PartialParserConfig(default_indent=_LEVEL)


class Original(Protocol):
    """The code that is being rewritten."""

    @property
    def quote(self) -> str: ...
    @property
    def indent_unit(self) -> str: ...
    def expression(self, node: ast.expr) -> cst.BaseExpression: ...
    def lines(self, statements: Sequence[ast.stmt]) -> list[Line]: ...


@dataclass(frozen=True)
class Template:
    """Code with a `hole` for each thing that it keeps."""

    code: str
    kept: Sequence[Kept] = field(default=(), hash=False)

    def expression(self, original: Original, context: Context = ("", "")) -> cst.BaseExpression:
        new = cst.parse_expression(self.code.strip(), _CONFIG)
        filled = new.visit(_Filler(self, original, ("(", "\n)")))
        assert isinstance(filled, cst.BaseExpression)
        return grouped(filled, context)

    def lines(self, original: Original) -> list[Line]:
        parsed = cst.parse_module(f"{self.code}\n" if self.code else "", _CONFIG)
        module = parsed.visit(_Filler(self, original, ("", "")))
        return [*module.header, *detached(module.body), *module.footer]

    def statement(self, original: Original) -> Any:
        """The node of a template that is one statement, such as a `def` around a parameter."""
        [line] = self.lines(original)
        return line.body[0] if isinstance(line, cst.SimpleStatementLine) else line


def hole(index: int) -> str:
    return f"__tslint_kept_{index}__"


def parsed(code: str) -> ast.Module | None:
    with suppress(SyntaxError, ValueError):
        return parse_quietly(code)
    return None


def detached(statements: Sequence[Any]) -> list[Line]:
    """With the comments and blank lines above each statement as lines of their own."""
    return [
        line
        for statement in statements
        for line in (*statement.leading_lines, statement.with_changes(leading_lines=()))
    ]


def attached(lines: Sequence[Any]) -> tuple[list[cst.BaseStatement], list[cst.EmptyLine]]:
    """The inverse of `detached`: the statements, and the lines that are left below the last."""
    statements, pending = [], []
    for line in lines:
        if isinstance(line, cst.EmptyLine):
            pending.append(line)
        else:
            statements.append(line.with_changes(leading_lines=pending))
            pending = []
    return statements, pending


class _Filler(cst.CSTTransformer):
    """Fills the holes, and puts the rest into the file's style."""

    def __init__(self, template: Template, original: Original, context: Context) -> None:
        self._template = template
        self._original = original
        self._context = context
        self._f_strings = 0

    def _kept(self, node: cst.CSTNode) -> Kept | None:
        found = isinstance(node, cst.Name) and HOLE.fullmatch(node.value)
        return self._template.kept[int(found[1])] if found else None

    def leave_Name(self, original_node: cst.Name, updated_node: cst.Name) -> cst.BaseExpression:
        if not isinstance(kept := self._kept(updated_node), ast.expr):
            return updated_node
        before, _, after = self._template.code.partition(updated_node.value)
        context = self._context[0] + before, after + self._context[1]
        new = grouped(self._original.expression(kept), context)
        return new.with_changes(
            lpar=[*updated_node.lpar, *new.lpar], rpar=[*new.rpar, *updated_node.rpar]
        )

    def leave_SimpleStatementLine(
        self, original_node: cst.SimpleStatementLine, updated_node: cst.SimpleStatementLine
    ) -> cst.BaseStatement | cst.FlattenSentinel[cst.BaseStatement]:
        match updated_node.body:
            case [cst.Expr(value=name)] if isinstance(kept := self._kept(name), Sequence):
                lines = [*updated_node.leading_lines, *self._original.lines(kept)]
                return cst.FlattenSentinel(attached(lines)[0])
        return updated_node

    def visit_FormattedString(self, node: cst.FormattedString) -> None:
        self._f_strings += 1

    def leave_FormattedString(
        self, original_node: cst.FormattedString, updated_node: cst.FormattedString
    ) -> cst.FormattedString:
        self._f_strings -= 1
        return updated_node

    def leave_SimpleString(
        self, original_node: cst.SimpleString, updated_node: cst.SimpleString
    ) -> cst.SimpleString:
        text, quote = updated_node.raw_value, self._original.quote
        if self._f_strings or len(updated_node.quote) > 1 or set(text) & set("'\"\\"):
            return updated_node
        return updated_node.with_changes(value=f"{updated_node.prefix}{quote}{text}{quote}")

    def leave_EmptyLine(
        self, original_node: cst.EmptyLine, updated_node: cst.EmptyLine
    ) -> cst.EmptyLine:
        return updated_node if updated_node.comment else cst.EmptyLine(indent=False)

    def leave_ParenthesizedWhitespace(
        self, original_node: cst.ParenthesizedWhitespace, updated_node: cst.ParenthesizedWhitespace
    ) -> cst.ParenthesizedWhitespace:
        indent = updated_node.last_line.value.replace(_LEVEL, self._original.indent_unit)
        return updated_node.with_changes(last_line=cst.SimpleWhitespace(indent))
