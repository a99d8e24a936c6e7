"""New texts as a patch."""

import difflib
import io
import os
from collections.abc import Mapping
from pathlib import Path

from tslint.project import Project


def unified_diff(texts: Mapping[Path, str], project: Project) -> bytes:
    """A patch of the files' own bytes, for `git apply` or `patch -p1` in the working folder."""
    lines: list[bytes] = []
    for path, text in sorted(texts.items()):
        source = project.source(path)
        old, new = (io.BytesIO(source.encode(each)).readlines() for each in (source.text, text))
        name = Path(os.path.relpath(path)).as_posix()
        before, after = (_label(f"{side}/{name}").encode() for side in "ab")
        lines += difflib.diff_bytes(difflib.unified_diff, old, new, before, after)
    ending = b"\n\\ No newline at end of file\n"
    return b"".join(line if line.endswith(b"\n") else line + ending for line in lines)


def _label(name: str) -> str:
    """A file name as git writes it, so that no name can pass for a line of the patch."""
    if name.isprintable() and not set(name) & set('"\\'):
        return f"{name}\t" if " " in name else name
    escaped = (
        chr(b) if 32 <= b < 127 and b not in b'"\\' else f"\\{b:03o}" for b in os.fsencode(name)
    )
    return f'"{"".join(escaped)}"'
