"""Where new imports go: among the file's own, as isort would put them."""

import ast
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import dropwhile, groupby
from typing import NamedTuple

import libcst as cst

from tslint.edits import sequences
from tslint.edits.changes import Change, Insert, Modify
from tslint.edits.layout import Layout
from tslint.edits.templates import Template
from tslint.syntax.nodes import Definition

_Statement = ast.Import | ast.ImportFrom


class Import(NamedTuple):
    """`import module`, or `from module import name`."""

    module: str
    name: str = ""

    @property
    def code(self) -> str:
        return f"from {self.module} import {self.name}" if self.name else f"import {self.module}"

    @property
    def package(self) -> str:
        return self.module.partition(".")[0]

    @property
    def is_third_party(self) -> bool:
        return self.package not in sys.stdlib_module_names

    @property
    def order(self) -> tuple[bool, bool, str, str]:
        return self.is_third_party, bool(self.name), self.module, self.name


def add_imports(imports: Iterable[Import], before_row: int, layout: Layout) -> Iterator[Change]:
    """`before_row` is where the first of them is needed."""
    # `%%time` must stay first in its cell, and a cell that cannot be read is no place for one.
    body = [each for each in layout.source.tree.body if not layout.source.is_masked(each.lineno)]
    rest = list(dropwhile(lambda each: _is_prelude(each, body), body[:-1])) + body[-1:]
    early = (each for each in rest if each.lineno < before_row)
    runs = [list(run) for key, run in groupby(early, lambda s: isinstance(s, _Statement)) if key]
    leading = runs[0] if runs and runs[0][0] is rest[0] else []
    groups = defaultdict(list)
    for new in sorted(imports, key=lambda each: each.order):
        # A script may have to set things up before a package is first imported.
        holders = (run for run in runs if any(_as_import(s).package == new.package for s in run))
        groups[tuple(next(holders, leading))].append(new)
    for run, group in groups.items():
        lines: list[Import] = []
        for (module, is_from), same in groupby(group, lambda new: (new.module, bool(new.name))):
            hosts = [s for s in run if isinstance(s, ast.ImportFrom) and _takes_names(s, module)]
            if not is_from or (len(hosts) > 1 and all(len(host.names) == 1 for host in hosts)):
                lines += same
            elif hosts:
                yield _extend(hosts[0], [new.name for new in same])
            else:
                lines.append(Import(module, ", ".join(new.name for new in same)))
        yield from _add_lines(lines, run, run[0] if run else rest[0], layout)


def _add_lines(
    lines: list[Import], run: tuple[ast.stmt, ...], first: ast.stmt, layout: Layout
) -> Iterator[Insert]:
    for line, following in zip(lines, [*lines[1:], None], strict=False):
        section = [s for s in run if _as_import(s).is_third_party == line.is_third_party]
        earlier = [s for s in section if _as_import(s).order <= line.order]
        if earlier or (run and line.is_third_party and not section):
            yield Insert((earlier or run)[-1], Template(line.code), is_after=True)
        elif section:
            yield Insert(section[0], Template(line.code))
        else:
            # A new section is set off from what follows it.
            ends_section = not following or following.is_third_party != line.is_third_party
            blank = 2 if isinstance(first, Definition) and not following else ends_section
            comments = 0 if run else layout.heading(first)[0]
            yield Insert(first, Template(line.code + "\n" * blank), above=comments)


def _extend(statement: ast.ImportFrom, names: list[str]) -> Modify:
    present = [alias.name for alias in statement.names]
    is_sorted = present == sorted(present)
    places = [sum(other < name or not is_sorted for other in present) for name in names]
    added = [(at, cst.ImportAlias(cst.Name(name))) for at, name in zip(places, names, strict=True)]
    return Modify(statement, lambda node, _: sequences.edit(node, added))


def _is_prelude(statement: ast.stmt, body: list[ast.stmt]) -> bool:
    match statement:
        case ast.Expr(value=ast.Constant(value=str())):
            return statement is body[0]
        case ast.ImportFrom(module="__future__"):
            return True
    return False


def _takes_names(statement: ast.ImportFrom, module: str) -> bool:
    return statement.module == module and not statement.level and statement.names[0].name != "*"


def _as_import(statement: ast.stmt) -> Import:
    assert isinstance(statement, _Statement)
    name = statement.names[0].name
    if isinstance(statement, ast.Import):
        return Import(name)
    return Import("~" * statement.level + (statement.module or ""), name)
