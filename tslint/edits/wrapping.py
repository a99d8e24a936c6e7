"""Wrapping a signature that annotations make too long, as black and ruff would."""

import re
from collections.abc import Iterator
from typing import Any

import libcst as cst

from tslint.edits.changes import Modify
from tslint.edits.layout import Layout
from tslint.edits.parentheses import code_of
from tslint.edits.sequences import Gap, Items, is_break
from tslint.edits.templates import Original
from tslint.syntax.nodes import Function, first_row, parameters

# A comment that speaks for its own line would lose the parameters that it is about.
_PRAGMA = re.compile(r"(?i)#\s*(noqa|nosec|(type|tslint|pylint|pyright|fmt|yapf)\s*:)")


def wrap_signature(function: Function, layout: Layout) -> Iterator[Modify]:
    """For one whose parameters are on a line of their own or of the `def`, and fitted there."""
    if not (every := parameters(function)):
        return
    row, indent = every[0].lineno, layout.indent(layout.range(function).start)

    def fits(line: str) -> bool:
        return len(line.expandtabs(4)) <= layout.line_length

    def header(node: cst.FunctionDef) -> list[str]:
        body = cst.IndentedBlock([], header=getattr(node.body, "header", cst.TrailingWhitespace()))
        bare = node.with_changes(leading_lines=(), decorators=(), lines_after_decorators=())
        return [indent + line for line in code_of(bare.with_changes(body=body)).split("\n")[:-2]]

    def wrap(node: cst.FunctionDef, original: Original) -> Any:
        listed, lines = Items.of(node), header(node)
        opening, closing = listed.gaps[0], listed.gaps[-1]
        is_apart = is_break(opening) and is_break(closing)
        if not listed.items or len(lines) != (3 if is_apart else 1) or fits(lines[is_apart]):
            return node
        inner = _break(original.indent_unit)
        if not is_apart:
            listed.gaps[0], listed.gaps[-1] = inner, _break("")
            # Formatters end a lone parameter with a comma, and take one that is there for a wish.
            may_share = len(listed.items) > 1 and not listed.has_trailing_comma
            if may_share and fits(header(shared := listed.into(node))[1]):
                return shared
        elif isinstance(opening, cst.ParenthesizedWhitespace):
            inner = _break(opening.last_line.value)
        listed.gaps[1:-1] = [inner] * (len(listed.items) - 1)
        listed.has_trailing_comma = True
        return listed.into(node)

    line = layout.source.line(row)
    if fits(line) and not _PRAGMA.search(line) and first_row(function.body[0]) > row:
        yield Modify(function, wrap)


def _break(indent: str) -> Gap:
    return cst.ParenthesizedWhitespace(indent=True, last_line=cst.SimpleWhitespace(indent))
