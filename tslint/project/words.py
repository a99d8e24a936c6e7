"""Finding an identifier in text: the cheap question to ask before parsing a file."""

import ast
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cached_property
from pathlib import Path

from tslint.syntax.mutators import MUTATING
from tslint.syntax.nodes import children, walk
from tslint.syntax.source import Source

_SEARCHES_PER_INDEX = 20
_SPACED = bytes(each if each > 127 or f"_{each:c}".isidentifier() else 32 for each in range(256))
_SELF = (" self.", "\tself.", "(self.", "[self.")
_REMARK = re.compile(r"\n[ \t]*(?:#|>>> )[^\r\n]*")
_IN_QUOTES = re.compile(r"""[\w.]*["']""")
# What follows an attribute that is changed, or is one of several targets, and what comes before.
_CHANGED = re.compile(
    r"(?:\[.*\])?(?:[ \t\\]*(?:[-+*/%&|^@]|//|\*\*|<<|>>)?=(?!=)|[ \t]*:.*=|"
    rf"\.(?:\w+_|{'|'.join(sorted(MUTATING))})\b)"
)
_UNPACKED = re.compile(r"(?:\[.*\])?(?:,[\w \t.,*()\[\]]*+|[\w\s.,*]*+[)\]][ \t]*)=(?!=)")
_BINDS = re.compile(r"\b(?:del|as)\s|\bfor\s(?!.*\sin\s)")
_CALLS = re.compile(r"\w\(")
_SETS = re.compile(r"""(?:setattr|delattr|\.object)_*\([^"']*["']\Z""")


def occurrences(word: str, text: str) -> Iterator[int]:
    """Where `word` stands whole, be it in code, a string or a comment."""
    # A regular expression for each word would cost more to compile than to run.
    start = text.find(word)
    while start >= 0:
        end = start + len(word)
        before, after = text[start - 1 : start] or " ", text[end : end + 1] or " "
        if not (f"_{before}".isidentifier() or f"_{after}".isidentifier()):
            yield start
        start = text.find(word, end)


def mentions(word: str, text: str) -> bool:
    return word in text and next(occurrences(word, text), None) is not None


def is_in_remark(start: int, text: str) -> bool:
    """Whether an offset lies on a line that is all comment, or is an example in a docstring."""
    line = max(text.rfind("\n", max(start - 300, 0), start), 0)
    return _REMARK.fullmatch(text, line, start) is not None


def words_in(text: str, encoding: str = "utf-8") -> list[bytes]:
    return text.encode(encoding, "replace").translate(_SPACED).split()


class WordIndex:
    """Which texts hold a word. It searches them until indexing them all would have been cheaper."""

    def __init__(self, texts: Mapping[Path, str]) -> None:
        self._texts = texts
        self._holders = _Holders(texts)
        # What the index says of these is out of date.
        self._edited: frozenset[Path] = frozenset()

    def after(self, edits: Mapping[Path, str]) -> "WordIndex":
        """For the same files, some of which have another text."""
        later = WordIndex({**self._texts, **edits})
        later._holders, later._edited = self._holders, self._edited.union(edits)
        return later

    def holding(self, word: str, among: frozenset[Path]) -> Iterator[Path]:
        holders = self._holders
        if holders.searches_left < 0 and word.isascii():
            among = among & self._edited.union(holders.by_word.get(word.encode(), ()))
        for path in among:
            holders.searches_left -= 1
            if mentions(word, self._texts.get(path, "")):
                yield path


class _Holders:
    def __init__(self, texts: Mapping[Path, str]) -> None:
        self._texts = texts
        self.searches_left = _SEARCHES_PER_INDEX * len(texts)

    @cached_property
    def by_word(self) -> dict[bytes, list[Path]]:
        holders = defaultdict(list)
        for path, text in self._texts.items():
            # A word may stand next to a dash or a quotation mark that is not ASCII.
            for word in set(words_in(text, "ascii")):
                holders[word].append(path)
        return holders


def names_attribute(word: str, text: str, on_self: bool) -> bool:
    """Whether `word` follows a dot, or a quote as in `getattr(it, "word")`."""
    return any(
        text.endswith((".", '"', "'"), 0, start) and (on_self or not text.endswith(_SELF, 0, start))
        for start in occurrences(word, text)
    )


def may_quote(word: str, text: str) -> bool:
    """Whether `word` may be a string, or a part of a dotted path in one."""
    return any(_IN_QUOTES.match(text, start) for start in occurrences(word, text))


def may_change_attribute(word: str, text: str) -> bool:
    """Whether `word` may be assigned, deleted or changed in place, on anything but `self`."""
    for start in occurrences(word, text):
        if not text.endswith(".", 0, start):
            if text[start - 1] in "\"'" and _SETS.search(text, max(start - 200, 0), start):
                return True
        elif not text.endswith(_SELF, 0, start):
            before, end = text[text.rfind("\n", 0, start) + 1 : start], start + len(word)
            if _CHANGED.match(text, end) or _BINDS.search(before):
                return True
            if _UNPACKED.match(text, end) and not _CALLS.search(before):
                return True
    return False


def nodes_near(source: Source, *words: str) -> list[ast.AST]:
    """What `ast.walk` gives, without the far greater part whose rows hold none of `words`."""
    # Identifiers outside ASCII are normalised, and so may be spelled otherwise in the text.
    if not all(map(str.isascii, words)):
        return walk(source.tree)
    offsets = (offset for word in words for offset in occurrences(word, source.text))
    rows = sorted(source.position(offset).row for offset in offsets)
    found: list[ast.AST] = [source.tree] if rows else []
    for node in found:
        for child in children(node):
            if isinstance(child, ast.stmt | ast.expr):
                first = (getattr(child, "decorator_list", None) or [child])[0].lineno
                index = bisect_left(rows, first)
                if index == len(rows) or rows[index] > (child.end_lineno or first):
                    continue
            found.append(child)
    return found
