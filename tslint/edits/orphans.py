"""Imports whose last use a fix has taken away."""

import ast
import re
import sys
from collections.abc import Iterator, Sequence

from tslint.edits.splices import Range, Splice, spliced
from tslint.project import Project, Source
from tslint.project.searches import Search

# Importing these does nothing that other code could rely on.
_INERT = {*sys.stdlib_module_names, "einops", "numpy"} - {"__future__"}


def without_orphans(text: str, splices: Sequence[Splice], old: Source, project: Project) -> str:
    """The text that some splices gave, less the imports that only the replaced code needed."""
    gone = {w for (start, end), _ in splices for w in re.findall(r"\w+", old.text[start:end])}
    orphans = {
        name
        for _, alias in _imports(old)
        if (name := alias.asname or alias.name) in gone and _count(name, text) == 1
        if _count(name, old.text) > 1
        if (found := project.search(Search(name, old.path))) and not found.users
    }
    if not orphans or old.path.name == "__init__.py":
        return text
    new = old.with_text(text)
    statements = dict.fromkeys(each for each, _ in _imports(new))
    return spliced(text, (cut for each in statements for cut in _cuts(each, orphans, new)))


def _count(name: str, text: str) -> int:
    """By the text, since strings and `__all__` can name it too. Any member is another thing."""
    return len(re.findall(rf"(?<![\w.]){re.escape(name)}\b", text))


def _imports(source: Source) -> Iterator[tuple[ast.Import | ast.ImportFrom, ast.alias]]:
    for statement in source.tree.body:
        if isinstance(statement, ast.Import | ast.ImportFrom):
            for alias in statement.names:
                module = getattr(statement, "module", None) or alias.name
                if module.partition(".")[0] in _INERT and not getattr(statement, "level", 0):
                    yield statement, alias


def _cuts(
    statement: ast.Import | ast.ImportFrom, orphans: set[str], source: Source
) -> Iterator[Splice]:
    """Only a line that holds nothing else is edited, so that no comment is lost."""
    kept = [each for each in statement.names if (each.asname or each.name) not in orphans]
    _, start, end = source.span(statement)
    line, first = source.line(start.row), source.offset(start)
    if kept == statement.names or line.rstrip() != source.segment(statement):
        return
    if kept:
        names = Range(source.offset(source.span(statement.names[0]).start), source.offset(end))
        code = ", ".join(map(ast.unparse, kept)) + ")" * line.rstrip().endswith(")")
        yield Splice(names, code)
    elif ending := re.compile(r"[ \t]*(\r\n|\r|\n)").match(source.text, source.offset(end)):
        yield Splice(Range(first, ending.end()), "")
