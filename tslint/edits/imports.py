"""Spelling importable names with what a file imports, and adding the imports that it lacks."""

import ast
import re
import sys
from collections import ChainMap, defaultdict
from collections.abc import Container, Iterator
from functools import lru_cache
from itertools import takewhile
from typing import NamedTuple

from tslint.edits import sequences
from tslint.edits.layout import Layout
from tslint.edits.splices import Phase, Splice, Unfixable, insertion
from tslint.syntax.nodes import Definition, Function, first_row
from tslint.syntax.scopes import binders_in, bindings

_Statement = ast.Import | ast.ImportFrom


class Import(NamedTuple):
    """`import module`, or `from module import name`. They sort as isort puts them."""

    name: str
    module: str

    @property
    def code(self) -> str:
        return f"from {self.module} import {self.name}" if self.name else f"import {self.module}"

    @property
    def order(self) -> tuple[bool, bool, str, str]:
        is_standard = self.module.partition(".")[0] in sys.stdlib_module_names
        return not is_standard, bool(self.name), self.module, self.name


def spell(dotted: str, place: ast.AST, layout: Layout) -> tuple[str, Import | None]:
    """How to write a dotted name at a node, and the import that this needs."""
    module, _, name = dotted.rpartition(".")
    package = dotted.partition(".")[0]
    local = _local_names(place, layout)
    bound = _module_names(layout)
    if module == "builtins":
        if name in local or name in bound:
            raise Unfixable(f"the builtin `{name}` is shadowed there")
        return name, None

    spellings = [
        alias + dotted.removeprefix(target)
        for alias, target in _aliases(place, layout)
        if alias not in local and f"{dotted}.".startswith(f"{target}.")
    ]
    if _is_star_imported(module, layout) and name not in local and name not in bound:
        spellings.append(name)
    if spellings:
        return min(spellings, key=lambda spelling: spelling.count(".")), None

    def is_free(alias: str) -> bool:
        # A name that is read but never bound comes from a star import, which must keep it.
        return alias not in local and alias not in bound and alias not in _names_read(layout)

    is_class = name[:1].isupper()
    if module and is_class and package != "torch" and is_free(name):
        return name, Import(name, module)
    imported = package if package == "torch" else module or package
    if is_free(package) or (package not in local and bound.get(package, {package}) == {package}):
        return dotted, Import("", imported)
    if module and is_free(name) and not hasattr(sys.modules["builtins"], name):
        return name, Import(name, module)
    raise Unfixable(f"`{package}` means something else there")


def add_imports(imports: set[Import], layout: Layout) -> Iterator[Splice]:
    """Put imports among the file's first ones, on an existing line where that is its habit."""
    body = layout.source.tree.body
    is_prelude = [_is_prelude(statement, index) for index, statement in enumerate(body)]
    rest = body[sum(takewhile(bool, is_prelude)) :]
    leading = [s for s in takewhile(lambda s: isinstance(s, _Statement), rest) if _alone(s, layout)]
    by_module = defaultdict(list)
    for each in sorted(imports, key=lambda each: each.order):
        by_module[each.module, bool(each.name)].append(each)

    lines = []
    for (module, is_from), group in by_module.items():
        names = [each.name for each in group]
        hosts = [s for s in leading if isinstance(s, ast.ImportFrom) and _takes_names(s, module)]
        if not is_from or (len(hosts) > 1 and all(len(host.names) == 1 for host in hosts)):
            lines += group
        elif hosts:
            yield from _extend(hosts[0], names, layout)
        else:
            lines.append(Import(", ".join(names), module))
    yield from _add_lines(lines, leading, rest[0], layout)


def _add_lines(
    lines: list[Import], leading: list[ast.stmt], first: ast.stmt, layout: Layout
) -> Iterator[Splice]:
    newline = layout.newline(layout.start(first))
    for rank, line in enumerate(lines):
        section = [s for s in leading if _as_import(s).order[0] == line.order[0]]
        earlier = [s for s in section if _as_import(s).order <= line.order]
        text = line.code + newline
        if earlier or (leading and line.order[0] and not section):
            at = layout.next_line(layout.end((earlier or leading)[-1]))
        else:
            at = layout.line_start(layout.start((section or [first])[0]))
            at = at if leading else layout.above_comments(first)
            # A new section is set off from what follows it.
            if not section and all(later.order[0] != line.order[0] for later in lines[rank + 1 :]):
                text += newline * (2 if isinstance(first, Definition) and line is lines[-1] else 1)
        yield insertion(at, text, Phase.IMPORT, rank)


def _extend(statement: ast.ImportFrom, names: list[str], layout: Layout) -> Iterator[Splice]:
    present = [alias.name for alias in statement.names]
    is_sorted = present == sorted(present)
    added = [
        (sum(other < name for other in present) if is_sorted else len(present), name)
        for name in names
    ]
    return sequences.edit(sequences.items(statement, layout), layout, added=added)


def _is_prelude(statement: ast.stmt, index: int) -> bool:
    match statement:
        case ast.Expr(value=ast.Constant(value=str())):
            return index == 0
        # A notebook's magics read as `pass`, and `%%time` must stay first in its cell.
        case ast.ImportFrom(module="__future__") | ast.Pass():
            return True
    return False


def _alone(statement: ast.stmt, layout: Layout) -> bool:
    end = layout.end(statement)
    rest = layout.text[end : layout.line_end(end)]
    return layout.starts_line(layout.start(statement)) and not re.match(r"\s*;\s*[^\s#]", rest)


def _takes_names(statement: ast.ImportFrom, module: str) -> bool:
    return statement.module == module and not statement.level and statement.names[0].name != "*"


def _as_import(statement: ast.stmt) -> Import:
    assert isinstance(statement, _Statement)
    name = statement.names[0].name
    if isinstance(statement, ast.Import):
        return Import("", name)
    return Import(name, "~" * statement.level + (statement.module or ""))


def _is_star_imported(module: str, layout: Layout) -> bool:
    return module in ("typing", "math") and any(
        isinstance(s, ast.ImportFrom) and s.module == module and s.names[0].name == "*"
        for s in _top_imports(layout)
    )


def _aliases(place: ast.AST, layout: Layout) -> Iterator[tuple[str, str]]:
    """The names that imports have certainly bound by the time a node is reached."""
    row = first_row(layout.outline.statement(place))
    for statement in _top_imports(layout):
        if statement.lineno < row:
            for alias in statement.names:
                name = alias.asname or alias.name.partition(".")[0]
                target = layout.outline.imported(alias)
                if target and _module_names(layout)[name] == {target}:
                    yield name, target


@lru_cache(maxsize=32)
def _top_imports(layout: Layout) -> list[_Statement]:
    return [each for each in layout.source.tree.body if isinstance(each, _Statement)]


@lru_cache(maxsize=32)
def _module_names(layout: Layout) -> dict[str, set[str]]:
    """What each global can be: the dotted names imported as it, and "" for anything else."""
    names = defaultdict(set)
    for name, node in bindings(layout.source.tree):
        names[name].add(layout.outline.imported(node) or "")
    return dict(names)


@lru_cache(maxsize=32)
def _names_read(layout: Layout) -> frozenset[str]:
    if "*" not in _module_names(layout):
        return frozenset()
    return frozenset(n.id for n in ast.walk(layout.source.tree) if isinstance(n, ast.Name))


def _local_names(place: ast.AST, layout: Layout) -> Container[str]:
    """The names that hide globals at a node. A class's names do not reach its methods' bodies."""
    scopes = []
    inside_function = False
    for scope in layout.outline.ancestors(place):
        is_function = isinstance(scope, Function | ast.Lambda)
        if is_function or (isinstance(scope, ast.ClassDef) and not inside_function):
            scopes.append(scope)
        inside_function |= is_function
    return ChainMap(*map(binders_in, scopes))
