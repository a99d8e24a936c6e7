"""`# tslint: ignore[rule-name]` comments."""

import re
import tokenize
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tslint.project import Source
from tslint.spans import Position, Span

_RULE = r"(?:TS\d+|[a-z]+(?:-[a-z]+)+)"
# Rules that follow without brackets, as in `ignore=TS201`, must not pass for "every rule".
_DIRECTIVE = re.compile(
    r"#\s*tslint:\s*ignore(?![\w-])"
    rf"(?:\s*\[(?P<listed>[^]#]*)\]?|[\s:=(]+(?P<bare>{_RULE}(?:,\s*{_RULE})*))?"
)
_NOT_CODE = (tokenize.COMMENT, tokenize.NL, tokenize.INDENT, tokenize.DEDENT)


class Ignore(NamedTuple):
    """One rule in one comment."""

    # As written; None for a comment that names none, and so silences every rule.
    rule: str | None
    at: Span
    rows: range

    def covers(self, span: Span) -> bool:
        # A formatter that breaks a long line leaves the comment on the last piece.
        return span.start.row in self.rows or span.end.row in self.rows


def ignores_in(source: Source) -> list[Ignore]:
    """A comment speaks for its own line; one that stands alone, for the next line of code."""
    if not _DIRECTIVE.search(source.text):
        return []
    tokens = _tokens(source)
    ignores = []
    for index, token in enumerate(tokens):
        found = _DIRECTIVE.search(token.string) if token.type == tokenize.COMMENT else None
        if not found:
            continue
        row, column = token.start
        if token.line[:column].strip():
            rows = _joined_rows(tokens, index)
        else:
            code = (i for i in range(index, len(tokens)) if tokens[i].type not in _NOT_CODE)
            rows = _joined_rows(tokens, next(code, index))
        for rule, offsets in _rules(found):
            start, end = (Position(row, column + 1 + offset) for offset in offsets)
            ignores.append(Ignore(rule, Span(source.path, start, end), rows))
    return ignores


def silencing_edit(source: Source, row: int, rule: str) -> tuple[Span, str]:
    """Where to put which text so that `rule` is silenced on a row."""
    tokens = _tokens(source)
    # A backslash or a long string leaves no room for a comment until its last line.
    ends = (t for t in tokens if t.type in (tokenize.NL, tokenize.NEWLINE) and t.start[0] >= row)
    row = next((token.start[0] for token in ends), row)
    for ignore in reversed(ignores_in(source)):
        if ignore.rule and ignore.at.start.row == row:
            return ignore.at._replace(start=ignore.at.end), f", {rule}"
    end = Position(row, len(source.line(row).rstrip()) + 1)
    return Span(source.path, end, end), f"  # tslint: ignore[{rule}]"


def _rules(directive: re.Match[str]) -> Sequence[tuple[str | None, tuple[int, int]]]:
    """Each rule that a directive names, with its place in the comment."""
    if directive.lastgroup is None:
        return [(None, directive.span())]
    names = re.compile(r"[^\s,]+").finditer(directive.string, *directive.span(directive.lastgroup))
    return [(name[0], name.span()) for name in names] or [("", directive.span())]


def _joined_rows(tokens: list[tokenize.TokenInfo], index: int) -> range:
    """The row of a token, with those that backslashes and long strings join to it."""
    breaks = (tokenize.NL, tokenize.NEWLINE)
    before = (tokens[i] for i in range(index - 1, -1, -1) if tokens[i].type in breaks)
    after = (tokens[i] for i in range(index, len(tokens)) if tokens[i].type in breaks)
    first = next((token.start[0] + 1 for token in before), 1)
    return range(first, next(after, tokens[-1]).start[0] + 1)


def _tokens(source: Source) -> list[tokenize.TokenInfo]:
    """As many as can be read: the tokenizer gives up on some text that is not Python."""

    def readable() -> Iterator[tokenize.TokenInfo]:
        lines = (line.rstrip("\r\n") + "\n" for line in source.lines)
        try:
            yield from tokenize.generate_tokens(lines.__next__)
        except (tokenize.TokenError, SyntaxError):
            return

    return list(readable())
