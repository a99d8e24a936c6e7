"""`# tslint: ignore[rule-name]` comments."""

import re
import tokenize
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from tslint.diagnostics import Diagnostic
from tslint.driver.catalogue import SOURCE_RULES, UNUSED_IGNORE
from tslint.project import Source
from tslint.spans import Position, Span

_RULE = r"(?:TS\d+|[a-z]+(?:-[a-z]+)+)"
# Rules that follow without brackets, as in `ignore=TS201`, must not pass for "every rule".
_DIRECTIVE = re.compile(
    r"#\s*tslint:\s*ignore(?![\w-])"
    rf"(?:\s*\[(?P<listed>[^]#]*)\]?|[\s:=(]+(?P<bare>{_RULE}(?:,\s*{_RULE})*))?"
)
# mypy wants this to start the comment, and torch takes it for a signature unless it ends the line.
_TYPE_IGNORE = re.compile(r"#\s*type:\s*ignore")
_BREAKS = (tokenize.NL, tokenize.NEWLINE)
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
            # It may end a type comment, which has findings of its own.
            rows = range(row, rows.stop) if found.start() else rows
        for rule, offsets in _rules(found):
            start, end = (Position(row, column + 1 + offset) for offset in offsets)
            ignores.append(Ignore(rule, Span(source.path, start, end), rows))
    return ignores


def can_be_silenced(diagnostic: Diagnostic) -> bool:
    return diagnostic.code not in {rule.code for rule in (*SOURCE_RULES, UNUSED_IGNORE)}


def silencing_edits(source: Source, diagnostics: Iterable[Diagnostic]) -> list[tuple[Span, str]]:
    """Where to put which text so that a file's diagnostics are silenced, in order."""
    tokens = _tokens(source)
    # A backslash or a long string leaves no room for a comment until its last line.
    ends = [token.start[0] for token in tokens if token.type in _BREAKS]
    wanted: defaultdict[int, set[str]] = defaultdict(set)
    for diagnostic in diagnostics:
        wanted[bisect_left(ends, diagnostic.at.start.row, hi=len(ends) - 1)].add(diagnostic.name)
    # By the last row that each speaks for.
    present = {ignore.rows[-1]: ignore.at for ignore in ignores_in(source) if ignore.rule}
    edits = []
    for index, names in sorted(wanted.items()):
        row, listed = ends[index], ", ".join(sorted(names))
        line, comment = source.line(row), f"# tslint: ignore[{listed}]"
        if row in present:
            at, text = present[row].end, f", {listed}"
        elif _TYPE_IGNORE.search(line):
            at = Position(ends[index - 1] + 1 if index else 1, 1)
            first = source.lines[at.row - 1]
            ending = first.removeprefix(first.rstrip("\r\n")) or "\n"
            text = first.removesuffix(first.lstrip()) + comment + ending
        else:
            at, text = Position(row, len(line.rstrip()) + 1), f"  {comment}"
        edits.append((Span(source.path, at, at), text))
    return sorted(edits)


def _rules(directive: re.Match[str]) -> Sequence[tuple[str | None, tuple[int, int]]]:
    """Each rule that a directive names, with its place in the comment."""
    if directive.lastgroup is None:
        return [(None, directive.span())]
    names = re.compile(r"[^\s,]+").finditer(directive.string, *directive.span(directive.lastgroup))
    return [(name[0], name.span()) for name in names] or [("", directive.span())]


def _joined_rows(tokens: list[tokenize.TokenInfo], index: int) -> range:
    """The row of a token, with those that backslashes and long strings join to it."""
    before = (tokens[i] for i in range(index - 1, -1, -1) if tokens[i].type in _BREAKS)
    after = (tokens[i] for i in range(index, len(tokens)) if tokens[i].type in _BREAKS)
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
