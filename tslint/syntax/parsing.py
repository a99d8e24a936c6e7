"""Python's parser, with limits and with errors that name their cause."""

import ast
import re
import sys
import warnings
from collections.abc import Sequence
from itertools import accumulate
from pathlib import Path

from tslint.errors import SourceError
from tslint.spans import Position, Span
from tslint.syntax.nodes import children

MAX_NESTING = 1000
# The parser's peak for the densest code. Untouched, so much memory costs nothing.
_BYTES_PER_CHARACTER = 1000

_TOO_DEEP = f"The code is nested deeper than the limit of {MAX_NESTING} levels"

# What a line that this Python rejects looks like when a later one accepts it.
_NEWER_SYNTAX = (
    ((3, 13), "A type parameter's default", r"^\s*(async\s+)?(def|class|type)\s+\w+\s*\[[^]]*="),
    ((3, 12), "A type parameter list", r"^\s*(async\s+)?(def|class)\s+\w+\s*\["),
    ((3, 12), "The `type` statement", r"^\s*type\s+\w+\s*[=\[]"),
    (
        (3, 12),
        "An f-string with its own quote, a backslash or a line break between braces",
        r"""(?i)\b(?:r?f|fr)(["'])(?:(?!\1).)*\{(?:[^{}]*(?:\1[^{}]*\1|\\)[^{}]*\}|[^}"']*$)""",
    ),
    ((3, 14), "A template string", r"""(?i)(?<![\w"'\\%])(r?t|tr)["']"""),
    ((3, 14), "`except` with several types and no parentheses", r"^\s*except\*?\s+[\w.]+\s*,"),
    ((3, 15), "A lazy import", r"^\s*lazy\s+(import|from)\s"),
)


def parse(path: Path, lines: Sequence[str]) -> ast.Module:
    text = "".join(lines)
    if "\0" in text:
        # Python does not say where it is.
        row = next(row for row, line in enumerate(lines, 1) if "\0" in line)
        raise SourceError.at_row("This line holds a null byte", path, "syntax-error", row)
    try:
        tree = parse_quietly(text)
    except SyntaxError as error:
        raise _explained(error, path, lines) from None
    except ValueError as error:
        raise SourceError.at_row(f"Invalid syntax: {error}", path, "syntax-error") from None
    except (RecursionError, MemoryError) as error:
        # The parser reports the overflow of its own stack as a MemoryError too. If it was really
        # short of memory, asking for what it can need raises that again.
        if isinstance(error, MemoryError):
            bytes(_BYTES_PER_CHARACTER * len(text))
        raise SourceError.at_row(_TOO_DEEP, path, "limit-exceeded") from None
    if deep_row := _too_deep(tree, lines):
        raise SourceError.at_row(_TOO_DEEP, path, "limit-exceeded", deep_row)
    return tree


def parse_quietly(text: str) -> ast.Module:
    """Parse without the warnings about escapes and literals, which are not ours to give."""
    with warnings.catch_warnings(action="ignore"):
        return ast.parse(text)


def _explained(error: SyntaxError, path: Path, lines: Sequence[str]) -> SourceError:
    row = min(max(error.lineno or 1, 1), len(lines))
    line = lines[row - 1].rstrip("\r\n")
    column = min(max(error.offset or 1, 1), len(line) + 1)
    end = (error.end_offset or 0) if error.end_lineno == row else 0
    end = min(max(end, column + 1), len(line) + 1)
    span = Span(path, Position(row, column), Position(row, end))
    running = sys.version_info[:2]
    for version, construct, pattern in _NEWER_SYNTAX:
        if version > running and re.search(pattern, line[:500]):
            needed, found = (".".join(map(str, pair)) for pair in (version, running))
            return SourceError(
                f"{construct} needs Python {needed}, and tslint is running on Python {found}; "
                "install tslint with a newer Python",
                span,
            )
    reason = error.msg.removeprefix("invalid syntax").lstrip(". ")
    return SourceError(f"Invalid syntax: {reason}" if reason else "Invalid syntax", span)


def _too_deep(tree: ast.Module, lines: Sequence[str]) -> int | None:
    """The row of a node that lies below the limit, if there is one.

    Each level takes at least a character, so short nodes need not be entered, which makes this
    far cheaper than a full walk.
    """
    starts = [0, *accumulate(map(len, lines))]
    pending: list[tuple[ast.AST, int, int]] = [(tree, 0, 1)]
    while pending:
        node, depth, row = pending.pop()
        if depth > MAX_NESTING:
            return row
        for child in children(node):
            if not isinstance(child, ast.stmt | ast.expr):
                pending.append((child, depth + 1, row))
                continue
            last = min(child.end_lineno or child.lineno, len(lines))
            length = starts[last] - starts[min(child.lineno, last) - 1]
            # Decorators lie before the start of their definition.
            if depth + length >= MAX_NESTING or getattr(child, "decorator_list", None):
                pending.append((child, depth + 1, child.lineno))
    return None
