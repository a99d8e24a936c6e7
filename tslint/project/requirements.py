"""Which Pythons a project says that it supports."""

import re
from collections.abc import Iterator
from pathlib import Path

from tslint.project.layout import text_of, toml_of

PythonVersion = tuple[int, int]

_IN_SETUP = re.compile(r"""python_requires["']?\s*[=:]\s*["']?([^"'\n]*)""")
_CLAUSE = re.compile(r"([<>=!~^]*)\s*(\d{1,3})(?:\.(\d{1,3}))?[\w.*]*")


def lower_bounds(folder: Path) -> Iterator[PythonVersion]:
    """The versions at which the requirements in a folder's packaging files begin."""
    for specifier in _specifiers(folder):
        for operator, major, minor in _CLAUSE.findall(specifier):
            if not operator.startswith(("<", "!")):
                yield int(major), int(minor or 0)


def _specifiers(folder: Path) -> Iterator[str]:
    match toml_of(folder / "pyproject.toml"):
        case {"project": {"requires-python": str(specifier)}}:
            yield specifier
        case {"tool": {"poetry": {"dependencies": {"python": str(specifier)}}}}:
            yield specifier
    for name in ("setup.cfg", "setup.py"):
        yield from _IN_SETUP.findall(text_of(folder / name))
