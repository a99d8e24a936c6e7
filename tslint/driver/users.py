"""Which modules in other files may reach a function, judged by their text alone.

This is what keeps a run on one file of a large project cheap: only these files are examined.
"""

import re
from bisect import bisect_right
from collections import deque
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

from tslint.diagnostics import Definition
from tslint.project import Project
from tslint.project.words import mentions, occurrences, words_in

# Starting with a literal, and not with `^`, makes the search several times as fast.
_HEADER = re.compile(r"\n([ \t]*+)(?:async[ \t]+)?(?:def|class)[ \t]+(\w+)")
_FROM_TORCH = re.compile(r"from torch[. ].*")
_COMPILED_ANYWAY = re.compile(r"@(?:[\w.]*export|property|[\w.]*script_method)\s*\Z")
# Splitting all the text into words costs about as much as this many searches.
_SEARCHES_PER_PASS = 30


class Member(NamedTuple):
    """A function, or a method by its class and its own name."""

    path: Path
    owner: str
    name: str

    @property
    def definition(self) -> Definition:
        is_method = self.owner != self.name
        return Definition(self.path, f"{self.owner}.{self.name}" if is_method else self.name)


class Callers:
    """Follows names backwards from a function to the `forward` methods that may call it.

    The way leads only through the `others`. A caller in the scope gets a search of its own.
    """

    def __init__(self, project: Project, others: set[Path]) -> None:
        self._project = project
        self._others = others
        self._users_of = cache(project.users_of)
        self._members: dict[Path, tuple[list[int], list[Member]]] = {}
        self._mentions: dict[Member, list[tuple[Path, Member | None]]] = {}

    def members(self, path: Path) -> list[Member]:
        """What a file defines at its top level and in its classes."""
        return self._outline(path)[1]

    def worth_seeking(self, members: list[Member]) -> list[Member]:
        """If they are many, only those that the other files name at all."""
        if len({member.owner for member in members}) < _SEARCHES_PER_PASS:
            return members
        absent = {name.encode() for member in members for name in (member.owner, member.name)}
        for path in self._others:
            absent.difference_update(words_in(self._project.text(path)))
        return [m for m in members if absent.isdisjoint((m.owner.encode(), m.name.encode()))]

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
            users = filter(self._others.__contains__, self._users_of(member.owner, member.path))
            files = (path for path in users if mentions(member.name, self._project.text(path)))
            found = ((path, caller) for path in files for caller in self._callers(path, member))
            self._mentions[member] = list(dict.fromkeys(found))
        return self._mentions[member]

    def _callers(self, path: Path, member: Member) -> Iterator[Member | None]:
        """What uses `member` in one file; None for code that is compiled with its module."""
        text = self._project.text(path)
        offsets, members = self._outline(path)
        is_torchs = any(mentions(member.name, line) for line in _FROM_TORCH.findall(text))
        for start in occurrences(member.name, text):
            if text.endswith("torch.", 0, start) or (is_torchs and text[start - 1] != "."):
                continue
            after = text[start : start + 200].removeprefix(member.name)
            if renamed := re.match(r"\s+as\s+(\w+)", after):
                yield Member(path, renamed[1], renamed[1])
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
            for header in _HEADER.finditer(f"\n{self._project.text(path)}"):
                indent, name = len(header[1]), header[2]
                if indent == 0 or not owner:
                    owner, inner = name, None if "class" in header[0].split() else 0
                elif inner is None:
                    inner = indent
                elif indent > inner:
                    continue
                offsets.append(header.start())
                members.append(Member(path, owner, name))
            self._members[path] = offsets, members
        return self._members[path]
