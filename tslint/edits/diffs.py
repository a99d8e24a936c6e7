"""New texts as a patch."""

import difflib
import io
import os
from collections.abc import Mapping
from pathlib import Path

from tslint.project import Project


def unified_diff(texts: Mapping[Path, str], project: Project) -> str:
    """A diff of whole files that `git apply` and `patch -p1` take in the working directory."""
    lines: list[str] = []
    for path, text in sorted(texts.items()):
        source = project.source(path)
        # Through the file's bytes, so that a notebook's diff is one of its JSON.
        encoding = "utf-8" if source.encoding == "utf-8-sig" else source.encoding
        saved = (source.encode(each).decode(encoding) for each in (source.text, text))
        # To git, a lone carriage return ends no line.
        old, new = (io.StringIO(each, newline="\n").readlines() for each in saved)
        name = Path(os.path.relpath(path)).as_posix()
        lines += difflib.unified_diff(old, new, _label(f"a/{name}"), _label(f"b/{name}"))
    return "".join(
        line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n" for line in lines
    )


def _label(name: str) -> str:
    """A file name as git writes it, so that no name can pass for a line of the patch."""
    if name.isprintable() and not set(name) & set('"\\'):
        return f"{name}\t" if " " in name else name
    escaped = (
        chr(b) if 32 <= b < 127 and b not in b'"\\' else f"\\{b:03o}" for b in os.fsencode(name)
    )
    return f'"{"".join(escaped)}"'
