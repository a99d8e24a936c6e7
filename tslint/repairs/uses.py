"""Who else in the project uses a definition or an attribute, in eager code too."""

import ast
from collections.abc import Callable, Iterator
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple
from weakref import WeakKeyDictionary

from tslint.project import Project, Source, SourceError
from tslint.project.outline import Definition, outline
from tslint.repairs.names import dotted_name, local_scope

_Files = Callable[[Project, Path], frozenset[Path]]
_REFLECTION = {f"builtins.{name}attr" for name in ("get", "set", "has", "del")}


class Use(NamedTuple):
    source: Source
    node: ast.expr

    @property
    def parent(self) -> ast.AST | None:
        return outline(self.source).parent(self.node)


def references(definition: Definition, source: Source, project: Project) -> list[Use]:
    """Every expression that names a module-level function or class."""
    name = definition.name
    found = []
    for other in _mentioning(name, _importers(project, source.path), source, project):
        nodes = _by_name(other.tree)
        aliases = {n.asname or name for n in nodes.get(name, ()) if isinstance(n, ast.alias)}
        is_own = any(getattr(each, "name", None) == name for each in other.tree.body)
        if other is source or not is_own:
            aliases.add(name)
        for alias in sorted(aliases):
            names = (node for node in nodes.get(alias, ()) if isinstance(node, ast.Name))
            found += [Use(other, n) for n in names if _may_be_ours(n, other, source, project)]
        members = (node for node in nodes.get(name, ()) if isinstance(node, ast.Attribute))
        found += [Use(other, n) for n in members if _is_project_module(n.value, other, project)]
    return found


def subclasses(
    owner: ast.ClassDef, source: Source, project: Project
) -> list[tuple[Source, ast.ClassDef]]:
    """A class and all that derive from it."""
    found = [(source, owner)]
    for where, each in found:
        for use in references(each, where, project):
            derived = use.parent
            if isinstance(derived, ast.ClassDef) and (use.source, derived) not in found:
                found.append((use.source, derived))
    return found


def attribute_uses(name: str, source: Source, project: Project) -> list[Use]:
    """Each `anything.name`, and each `getattr(anything, "name")` and its like (the call).

    The files searched are those that can get hold of an object of a class in `source`: its
    importers, and the project's files that they import and may hand the object to.
    """
    importers = _importers(project, source.path)
    files = importers.union(*(_imports(project, path) for path in importers))
    found = []
    for other in _mentioning(name, files, source, project):
        for node in _by_name(other.tree).get(name, ()):
            if isinstance(node, ast.Attribute) or (
                isinstance(node, ast.Call) and dotted_name(node.func, other) in _REFLECTION
            ):
                found.append(Use(other, node))
    return found


def self_class(node: ast.expr, source: Source) -> ast.ClassDef | None:
    """The class in whose method an expression is `self`."""
    if isinstance(node, ast.Name) and (method := local_scope(node, source)):
        owner = outline(source).parent(method)
        first = [parameter.arg for parameter in (*method.args.posonlyargs, *method.args.args)][:1]
        if isinstance(owner, ast.ClassDef) and first == [node.id] and not is_static(method):
            return owner
    return None


def is_static(method: ast.AST) -> bool:
    decorators = getattr(method, "decorator_list", ())
    return any(isinstance(each, ast.Name) and each.id == "staticmethod" for each in decorators)


def _mentioning(
    word: str, files: frozenset[Path], source: Source, project: Project
) -> Iterator[Source]:
    yield source
    if len(files) > 1:
        for path in project.files_mentioning(word, on_behalf_of=source.path):
            if path in files and path != source.path and _parses(project, path):
                yield project.source(path)


def _per_project(find: _Files) -> _Files:
    """Remember answers for as long as their snapshot lives, and not keep it alive."""
    answers: WeakKeyDictionary[Project, dict[Path, frozenset[Path]]] = WeakKeyDictionary()

    def remembered(project: Project, path: Path) -> frozenset[Path]:
        known = answers.setdefault(project, {})
        if path not in known:
            known[path] = find(project, path)
        return known[path]

    return remembered


@_per_project
def _importers(project: Project, path: Path) -> frozenset[Path]:
    """A file and all that import it, directly or not."""
    found = [path]
    for file in found:
        is_package = file.name == "__init__.py"
        word = file.parent.name if is_package else file.stem
        candidates = project.files_mentioning(word, on_behalf_of=path)
        if is_package:
            # `from . import name` does not spell out the package.
            candidates += [other for other in project.files() if file.parent in other.parents]
        found += {c for c in candidates if c not in found and file in _imports(project, c)}
    return frozenset(found)


@_per_project
def _imports(project: Project, path: Path) -> frozenset[Path]:
    wanted = []
    for node in _statements(project.source(path).tree) if _parses(project, path) else ():
        if isinstance(node, ast.Import):
            wanted += [(alias.name, 0) for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            module = node.module or ""
            names = (module, *(f"{module}.{alias.name}".lstrip(".") for alias in node.names))
            wanted += [(name, node.level) for name in names]
    files = (project.find_module(dotted, level, path) for dotted, level in wanted)
    return frozenset(file for file in files if file and project.owns(file) and file.suffix)


def _statements(node: ast.AST) -> Iterator[ast.AST]:
    for child in ast.iter_child_nodes(node):
        if not isinstance(child, ast.expr):
            yield child
            yield from _statements(child)


def _parses(project: Project, path: Path) -> bool:
    try:
        return bool(project.source(path).tree)
    except SourceError:
        return False


@lru_cache(maxsize=32)
def _by_name(tree: ast.Module) -> dict[str, list[ast.AST]]:
    nodes: dict[str, list[ast.AST]] = {}
    for node in ast.walk(tree):
        match node:
            case ast.Name(id=name) | ast.Attribute(attr=name) | ast.alias(name=name):
                nodes.setdefault(name, []).append(node)
            case ast.Call(args=[_, ast.Constant(value=str(name)), *_]):
                nodes.setdefault(name, []).append(node)
    return nodes


def _may_be_ours(name: ast.Name, where: Source, home: Source, project: Project) -> bool:
    """Whether a name is neither a local variable nor imported from an unrelated file."""
    if (dotted := dotted_name(name, where)) is None or dotted.startswith("builtins."):
        return local_scope(name, where) is None
    return _module_file(dotted.rpartition(".")[0] or ".", where, project) in _importers(
        project, home.path
    )


def _is_project_module(node: ast.expr, where: Source, project: Project) -> bool:
    dotted = dotted_name(node, where)
    file = dotted and _module_file(dotted, where, project)
    return isinstance(file, Path) and project.owns(file)


def _module_file(dotted: str, where: Source, project: Project) -> Path | None:
    name = dotted.lstrip(".")
    return project.find_module(name, len(dotted) - len(name), where.path)
