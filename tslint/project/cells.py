"""A notebook's cell as Python, line for line, with IPython's own syntax masked."""

import re
from difflib import SequenceMatcher
from typing import NamedTuple

from tslint.syntax.parsing import parse_quietly
from tslint.syntax.source import split_lines

MASK = "# \N{SYMBOL FOR ESCAPE} "
_STATEMENT_MASK = f"pass  {MASK}"
# For what may define any name. The analysis assumes just that of a file which calls `globals`.
_BINDING_MASK = f"globals()  {MASK}"

_BINDS = r"(?:[\w.,:*()\s]|\[[^]]*\])+=\s*[%!]|%(?:run|time|store|pylab|load|paste)\b"
# The commonest of those that work without their `%`.
_BARE = "pip|conda|mamba|uv|cd|ls|ll|cat|mkdir|rm|cp|mv|env|run|time|timeit|matplotlib|load_ext"
_MAGIC = re.compile(rf"\s*(?:(?P<binds>{_BINDS})|[%!?,;/]|[^#]*\?\s*$|(?:{_BARE})\s+[^\s=])")
# Cell magics whose body is run as Python in the notebook's own namespace.
_PYTHON_CELL_MAGICS = ("time", "timeit", "capture", "prun", "debug")
_PROMPT = re.compile(r"(?:>>>|\.\.\.|In \[\d+\]:| *\.{3,}:)(?: |$)|")


class Masked(NamedTuple):
    # As the user wrote them, and as Python.
    written: list[str]
    lines: list[str]
    # The prompt or the common indentation that was taken from each line.
    prefixes: list[str]
    # If the cell is no Python even so, what was tried. `lines` are then all masked.
    rejected: list[str] | None = None

    def unmasked(self, code: str) -> str:
        """The cell as the user would write it, given its Python after an edit."""
        new = split_lines(code)
        pieces: list[str] = []
        for tag, i, j, k, m in SequenceMatcher(None, self.lines, new).get_opcodes():
            bare = (re.sub(rf"(?:pass  |globals\(\)  )?{MASK}", "", each) for each in new[k:m])
            edited = (self.prefix(i + 1) * bool(each.strip()) + each for each in bare)
            pieces += self.written[i:j] if tag == "equal" else edited
        return "".join(pieces)

    def prefix(self, row: int) -> str:
        return self.prefixes[min(row, len(self.prefixes)) - 1] if self.prefixes else ""


def masked(code: str) -> Masked:
    written = split_lines(code)
    prefixes = _prefixes(written)
    lines = [line.removeprefix(prefix) for line, prefix in zip(written, prefixes, strict=True)]
    magic = re.match(r"\s*%%(\w+|!)", "".join(lines))
    if magic and magic[1] not in _PYTHON_CELL_MAGICS:
        return Masked(written, [MASK + line for line in lines], prefixes)
    # A line that starts with `%` may be the rest of an expression or a string, so only lines at
    # which the parser stops are masked. Its tokenizer can stop at a later one first.
    while row := _rejected_row("".join(lines)):
        earlier = range(min(row, len(lines)) - 1, -1, -1)
        found = ((i, _MAGIC.match(lines[i])) for i in earlier if MASK not in lines[i])
        index, magic = next(((i, each) for i, each in found if each), (0, None))
        if magic is None:
            first, *others = written
            hidden = [_BINDING_MASK + first, *(MASK + line for line in others)]
            return Masked(written, hidden, prefixes, lines)
        statement, mask = (
            lines[index].lstrip(),
            _BINDING_MASK if magic["binds"] else _STATEMENT_MASK,
        )
        lines[index] = lines[index].removesuffix(statement) + mask + statement
        while lines[index].rstrip().endswith("\\") and index + 1 < len(lines):
            index += 1
            lines[index] = MASK + lines[index]
    return Masked(written, lines, prefixes)


def _prefixes(lines: list[str]) -> list[str]:
    """IPython takes away the first line's indentation, and then the prompts of pasted code."""
    first = next((line for line in lines if line.strip() and not line.startswith("%%")), "")
    indent = first.removesuffix(first.lstrip(" \t"))
    prefixes = [indent if line.startswith(indent) else "" for line in lines]
    code = "".join(lines)
    if re.search(r"(?m)^\s*(?:>>>|In \[\d+\]:)(?:\s|$)", code) and _rejected_row(code):
        prompts = (_PROMPT.match(line, len(own)) for line, own in zip(lines, prefixes, strict=True))
        return [line[: found.end()] for line, found in zip(lines, prompts, strict=True) if found]
    return prefixes


def _rejected_row(code: str) -> int | None:
    try:
        parse_quietly(code)
    except SyntaxError as error:
        return error.lineno or 1
    except (ValueError, RecursionError, MemoryError):
        # No mask would help, and parsing the whole text reports it.
        pass
    return None
