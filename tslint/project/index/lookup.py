"""From a name to the files and the nodes that spell it."""

import ast
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import wraps
from pathlib import Path
from typing import ParamSpec, TypeVar, cast

from tslint.errors import SourceError
from tslint.project.project import Project
from tslint.project.searches import Found, Search
from tslint.project.words import mentions, nodes_near
from tslint.syntax.nodes import walk
from tslint.syntax.source import Source, kept_with_source

_SEARCHES_PER_INDEX = 30

_Question = ParamSpec("_Question")
_Answer = TypeVar("_Answer")


class TooWidelyUsedError(Exception):
    """Nothing can be vouched for that needs all the uses of this name."""


def answered_once(ask: Callable[_Question, _Answer]) -> Callable[_Question, _Answer]:
    """For a function whose last positional argument is the project. Answers must not be changed.

    Whoever asks again depends on the same searches, so those are noted again.
    """

    @wraps(ask)
    def cached(*args: _Question.args, **options: _Question.kwargs) -> _Answer:
        project, key = cast(Project, args[-1]), (ask, *args[:-1], *options.items())
        if key not in project.answers:
            earlier, project.searched = project.searched, set()
            try:
                project.answers[key] = ask(*args, **options), project.searched
            except TooWidelyUsedError:
                project.answers[key] = TooWidelyUsedError, project.searched
            finally:
                project.searched = earlier
        answer, searched = project.answers[key]
        project.searched |= searched
        if answer is TooWidelyUsedError:
            raise TooWidelyUsedError
        return cast(_Answer, answer)

    return cached


def found_by(search: Search, project: Project) -> Found:
    if (found := project.search(search)) is None:
        raise TooWidelyUsedError
    return found


def sources_for(search: Search, source: Source, project: Project) -> Iterator[Source]:
    """A file, and the others that a search from it finds."""
    yield source
    yield from readable(found_by(search, project).users, project)


def readable(paths: Iterable[Path], project: Project) -> Iterator[Source]:
    for path in paths:
        with suppress(SourceError):
            source = project.source(path)
            _ = source.tree
            yield source


def is_spelled(name: str, source: Source, project: Project) -> bool:
    """Whether a word stands in any file that can get hold of this one's objects. Parses nothing."""
    if mentions(name, source.text):
        return True
    found = project.search(Search(name, source.path, "mention"))
    return found is None or bool(found.users)


def named(name: str, source: Source) -> list[ast.AST]:
    """A file's variables, attributes, imports and `getattr`-like calls with this name."""
    return _by_name(source).named(name)


class _NodesByName:
    """It looks for each name until indexing them all would have been cheaper."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._found: dict[str, list[ast.AST]] = {}
        self._is_whole = False

    def named(self, name: str) -> list[ast.AST]:
        if name not in self._found and not self._is_whole:
            if len(self._found) < _SEARCHES_PER_INDEX:
                near = nodes_near(self._source, name)
                self._found[name] = [node for node in near if _name_in(node) == name]
            else:
                self._found, self._is_whole = {}, True
                for node in walk(self._source.tree):
                    if found := _name_in(node):
                        self._found.setdefault(found, []).append(node)
        return self._found.get(name, [])


_by_name = kept_with_source(_NodesByName)


def _name_in(node: ast.AST) -> str | None:
    match node:
        case (
            ast.Name(id=name)
            | ast.Attribute(attr=name)
            | ast.alias(name=name)
            | ast.Call(args=[_, ast.Constant(value=str(name)), *_])
        ):
            return name
    return None
