"""Finding an identifier in text: the cheap question to ask before parsing a file."""

from collections.abc import Iterator


def occurrences(word: str, text: str) -> Iterator[int]:
    """Where `word` stands whole, be it in code, a string or a comment."""
    # A regular expression for each word would cost more to compile than to run.
    start = text.find(word)
    while start >= 0:
        end = start + len(word)
        sides = text[start - 1 : start] + text[end : end + 1]
        if not any(f"_{side}".isidentifier() for side in sides):
            yield start
        start = text.find(word, end)


def mentions(word: str, text: str) -> bool:
    return word in text and next(occurrences(word, text), None) is not None
