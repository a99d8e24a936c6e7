"""Which other files may reach the code in a file, judged by their text alone.

This is what keeps a run on one file of a large project cheap: only these files are examined.
"""

import re
from bisect import bisect_right
from collections import deque
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from tslint.project import Project

_HEADER = re.compile(r"(?m)^([ \t]*)(?:async[ \t]+)?(?:def|class)[ \t]+(\w+)")
_COMPILED_ANYWAY = re.compile(r"@(?:[\w.]*export|property|[\w.]*script_method)\s*\Z")


def importers(project: Project, paths: Iterable[Path]) -> set[Path]:
    """The files that name one of `paths` as a module, and those that name them, and so on."""
    found: set[Path] = set()
    pending, asked = list(paths), set()
    while pending:
        path = pending.pop()
        is_package = path.name == "__init__.py"
        name = path.parent.name if is_package else path.stem
        users = [] if name in asked else project.files_mentioning(name)
        asked.add(name)
        if is_package:
            # `from . import name` does not spell out the package.
            inside = path.parent.parts
            users += (file for file in project.files() if file.parts[: len(inside)] == inside)
        pending += set(users) - found
        found.update(users)
    return found


class Member(NamedTuple):
    """A function, or a method by its class and its own name."""

    owner: str
    name: str

    @property
    def qualified(self) -> str:
        return self.name if self.owner == self.name else f"{self.owner}.{self.name}"


class Callers:
    """Follows names backwards from a function to the `forward` methods that may call it."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._members: dict[Path, tuple[list[int], list[Member]]] = {}
        self._mentions: dict[Member, list[tuple[Path, Member | None]]] = {}

    def members(self, path: Path) -> list[Member]:
        """What a file defines at its top level and in its classes."""
        return self._outline(path)[1]

    def modules_reaching(self, member: Member) -> Iterator[Path]:
        """The files whose modules may reach `member`, nearest first."""
        pending, seen = deque([member]), {member}
        while pending:
            for path, caller in self._mentions_of(pending.popleft()):
                if caller is None:
                    yield path
                elif caller not in seen:
                    seen.add(caller)
                    pending.append(caller)

    def _mentions_of(self, member: Member) -> list[tuple[Path, Member | None]]:
        if member not in self._mentions:
            owners = set(self._project.files_mentioning(member.owner))
            files = filter(owners.__contains__, self._project.files_mentioning(member.name))
            found = ((path, caller) for path in files for caller in self._callers(path, member))
            self._mentions[member] = list(dict.fromkeys(found))
        return self._mentions[member]

    def _callers(self, path: Path, member: Member) -> Iterator[Member | None]:
        """What uses `member` in one file; None for code that is compiled with its module."""
        text = self._project.text(path)
        offsets, members = self._outline(path)
        for start in _occurrences(member.name, text):
            after = text[start : start + 200].removeprefix(member.name)
            if renamed := re.match(r"\s+as\s+(\w+)", after):
                yield Member(renamed[1], renamed[1])
                continue
            index = bisect_right(offsets, start) - 1
            if index < 0 or text.endswith(("def ", "class "), 0, start):
                continue
            caller, called = members[index], after.startswith("(")
            if caller.name == "__init__":
                # A function that is stored may be called later; one that is called is done with.
                if not called and text.endswith(("=", "= "), 0, start):
                    yield None
            elif caller.name == "forward" or _COMPILED_ANYWAY.search(
                text, max(offsets[index] - 80, 0), offsets[index]
            ):
                yield None
            elif called:
                yield caller

    def _outline(self, path: Path) -> tuple[list[int], list[Member]]:
        if path not in self._members:
            offsets, members = [], []
            owner, inner = "", None
            for header in _HEADER.finditer(self._project.text(path)):
                indent, name = len(header[1]), header[2]
                if indent == 0 or not owner:
                    owner, inner = name, None if "class" in header[0].split() else 0
                elif inner is None:
                    inner = indent
                elif indent > inner:
                    continue
                offsets.append(header.start())
                members.append(Member(owner, name))
            self._members[path] = offsets, members
        return self._members[path]


def _occurrences(word: str, text: str) -> Iterator[int]:
    # A regular expression for each word would cost more to compile than to run.
    start = text.find(word)
    while start >= 0:
        end = start + len(word)
        sides = text[start - 1 : start] + text[end : end + 1]
        if not any(f"_{side}".isidentifier() for side in sides):
            yield start
        start = text.find(word, end)
