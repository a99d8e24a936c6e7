"""Which files hold a word: the cheap question to ask before parsing any of them."""

import unicodedata
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

_ONLY_WORDS = bytes(
    byte if byte > 127 or chr(byte).isalnum() or chr(byte) == "_" else ord(" ")
    for byte in range(256)
)


class WordIndex:
    """Outlives a snapshot, so that after an edit only the edited file is indexed again."""

    def __init__(self) -> None:
        self._texts: Mapping[str, str] = {}
        self._files: defaultdict[bytes, list[str]] = defaultdict(list)

    def update(self, texts: Mapping[str, str]) -> None:
        """Make the index that of exactly these texts, which are keyed by path."""
        if texts is self._texts:
            return
        for path, text in self._texts.items():
            if texts.get(path) != text:
                for word in _words(text):
                    self._files[word].remove(path)
        for path, text in texts.items():
            if self._texts.get(path) != text:
                for word in _words(text):
                    self._files[word].append(path)
        self._texts = texts

    def holding(self, word: str) -> list[Path]:
        return [Path(path) for path in sorted(self._files.get(_utf8(word), ()))]


def _words(text: str) -> set[bytes]:
    return set(_utf8(text).translate(_ONLY_WORDS).split())


def _utf8(text: str) -> bytes:
    # Python compares identifiers in this form.
    return unicodedata.normalize("NFKC", text).encode(errors="replace")
