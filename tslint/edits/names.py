"""Spelling importable names with what a file imports, and hiding no name with a new import."""

import ast
import builtins
from collections import ChainMap
from collections.abc import Container, Iterator

from tslint.edits.imports import Import
from tslint.edits.layout import Layout
from tslint.edits.splices import Unfixable
from tslint.project.stars import Stars
from tslint.syntax.nodes import Function, first_row
from tslint.syntax.scopes import binders_in, bound_name


def spell(dotted: str, place: ast.AST, layout: Layout, stars: Stars) -> tuple[str, Import | None]:
    """How to write a dotted name at a node, and the import that this needs."""
    module, _, name = dotted.rpartition(".")
    package, path = dotted.partition(".")[0], layout.source.path
    local, module_level = _local_names(place, layout), binders_in(layout.source.tree)

    def means_only(alias: str, target: str) -> bool:
        meanings = set(map(layout.outline.imported, module_level.get(alias, ())))
        is_hidden = alias in local or meanings - {target}
        return not is_hidden and not stars.may_rebind(alias, target, path)

    def is_free(alias: str, target: str) -> bool:
        is_taken = hasattr(builtins, alias) or not means_only(alias, target)
        return not is_taken and not stars.may_be_noticed(alias, target, path)

    if module == "builtins":
        if not means_only(name, dotted):
            raise Unfixable(f"the builtin `{name}` is shadowed there")
        return name, None
    spellings = [
        alias + dotted.removeprefix(target)
        for alias, target in _imported_before(place, name, layout)
        if f"{dotted}.".startswith(f"{target}.") and means_only(alias, target)
    ]
    if spellings:
        return min(spellings, key=lambda spelling: spelling.count(".")), None
    whole = package, package, dotted, Import("torch" if package == "torch" else module or package)
    alone = name, dotted, name, Import(module, name)
    is_class = name[:1].isupper() and package != "torch"
    choices = [whole] if not module else [alone, whole] if is_class else [whole, alone]
    for alias, target, spelling, needed in choices:
        if is_free(alias, target):
            return spelling, needed
    raise Unfixable(f"`{package}` means something else there, or to a file that imports from it")


def _imported_before(place: ast.AST, sought: str, layout: Layout) -> Iterator[tuple[str, str]]:
    """The names that imports have certainly bound by the time a node is reached."""
    row = first_row(layout.outline.statement(place))
    for statement in layout.source.tree.body:
        if isinstance(statement, ast.Import | ast.ImportFrom) and statement.lineno < row:
            for alias in statement.names:
                name, target = bound_name(alias), layout.outline.imported(alias)
                if target in ("typing.*", "math.*"):
                    yield sought, target.replace("*", sought)
                elif name and target:
                    yield name, target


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
