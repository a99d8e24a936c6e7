"""The pieces from which text for people is made."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

from click import style, unstyle

SEVERITY_COLOURS = {"error": "red", "warning": "yellow"}
# GitHub obeys `::name` at the start of a line and `##[name]` anywhere; Azure, `##vso[name]`.
RUNNER_COMMAND = re.compile(r"(?m)##\w*\[|^[^\S\n]*::")


def printable(text: str) -> str:
    """Spell out each character that could move the cursor, start a line or hide its neighbours."""
    if text.isprintable():
        return text
    return "".join(
        c if c.isprintable() or unicodedata.category(c) == "Zs" else ascii(c)[1:-1] for c in text
    )


def width(text: str) -> int:
    """How many cells of a terminal the text fills."""
    if text.isascii():
        return len(text)
    wide = sum(unicodedata.east_asian_width(c) in "WF" for c in text)
    return len(text) + wide - sum(unicodedata.category(c) in ("Mn", "Me") for c in text)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def uncapitalised(sentence: str) -> str:
    """A sentence as the rest of another. A name such as `NumPy` or `GPT` keeps its capital."""
    first = sentence.partition(" ")[0]
    is_word = first[1:] == first[1:].lower() and first not in ("Python", "Tensor")
    return sentence[:1].lower() + sentence[1:] if is_word else sentence


def bold(text: str, colour: str | None = None) -> str:
    return style(text, fg=colour, bold=True)


def aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    """Rows of styled cells as lines, in columns."""
    sizes = [[width(unstyle(cell)) for cell in row] for row in rows]
    widest = [max(column) for column in zip(*sizes, strict=True)]
    return [
        "  ".join(
            cell + " " * (most - own) for cell, own, most in zip(row, size, widest, strict=True)
        ).rstrip()
        for row, size in zip(rows, sizes, strict=True)
    ]


def as_text(lines: Iterable[str]) -> str:
    """With nothing left that a CI runner would take for a command, were it in a log."""
    return RUNNER_COMMAND.sub(_spelled_out, "".join(f"{line}\n" for line in lines))


def as_json(value: object) -> str:
    """As `as_text`. Such characters can only be in a string, where an escape means the same."""
    import json

    text = json.dumps(value, indent=2) + "\n"
    return RUNNER_COMMAND.sub(lambda found: rf"{found[0][:-1]}\u005b", text)


def _spelled_out(found: re.Match[str]) -> str:
    return rf"{found[0][:-1]}\x{ord(found[0][-1]):x}"
