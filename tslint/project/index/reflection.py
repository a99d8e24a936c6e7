"""The ways in which code can touch an attribute without spelling `.name`."""

import ast
import re
from collections.abc import Iterator

from tslint.project.index.attributes import WRITERS
from tslint.project.index.lookup import answered_once, sources_for
from tslint.project.project import Project
from tslint.project.searches import Search
from tslint.project.words import nodes_near
from tslint.syntax.flow import use_def
from tslint.syntax.memo import kept_with_node
from tslint.syntax.mutators import mutated_by
from tslint.syntax.nodes import keyword
from tslint.syntax.scopes import dotted_name, local_scope
from tslint.syntax.sites import Site
from tslint.syntax.source import Source, kept_with_source

_READERS = ("getattr", "hasattr", "__getattr__", "__getattribute__", "attrgetter", "methodcaller")
_PICKLERS = ("pickle", "cloudpickle", "dill", "joblib")


@answered_once
def in_strings(name: str, source: Source, project: Project) -> list[Site]:
    """The strings that are a name, or a dotted path through it, as `mock.patch` takes."""
    return [
        Site(each, node)
        for each in sources_for(Search(name, source.path, "string"), source, project)
        for node in nodes_near(each, name)
        if isinstance(node, ast.Constant) and isinstance(node.value, str)
        if name in node.value.split(".") and not any(map(str.isspace, node.value))
    ]


def computed_uses(name: str, source: Source, project: Project, *, writes: bool) -> Iterator[Site]:
    """The objects whose attribute of a computed name, which may be this one, is written or read.

    Each is the `x` of `setattr(x, key, ...)`, `getattr(x, f"_{how}")`, `vars(x).update(...)` or the
    like, in a file that can get hold of an object of `source`. The caller judges a `self`
    or a `super()`.
    """
    search = Search("", source.path, "computed-write" if writes else "computed-read")
    for each in sources_for(search, source, project):
        for receiver, key, is_write in _computed_in(each):
            if is_write == writes and (key is None or name_pattern(key).fullmatch(name)):
                yield Site(each, receiver)


def whole_pickles(source: Source, project: Project) -> Iterator[Site]:
    """The calls that may save or load a whole object of a file's class, and not only its weights.

    Such an object is rebuilt without its constructor, so it lacks what that has gained since.
    """
    for each in sources_for(Search("", source.path, "pickle"), source, project):
        yield from _pickles_in(each)


@answered_once
def mixes_classes(source: Source, project: Project) -> bool:
    """Whether a class of a file may get a subclass of several bases that `subclasses` misses.

    That is one made by `type(name, (first, second), {})`, or from a variable in a function.
    """
    for each in sources_for(Search("", source.path, "computed-bases"), source, project):
        for node in nodes_near(each, "type", "class"):
            match node:
                case ast.Call(ast.Name("type"), [_, ast.Tuple([_, _, *_]), _]):
                    return True
                case ast.ClassDef(bases=[_, _, *_] as bases):
                    if any(isinstance(e, ast.Name) and local_scope(e, each) for e in bases):
                        return True
    return False


@kept_with_source
def _computed_in(source: Source) -> list[tuple[ast.expr, ast.expr | None, bool]]:
    """Each object, the key if there is just one, and whether it is a write."""
    found: list[tuple[ast.expr, ast.expr | None, bool]] = []
    for node in nodes_near(source, *WRITERS, *_READERS, "vars", "globals", "__dict__"):
        match node:
            case ast.Call(ast.Name("vars"), [owner]) | ast.Attribute(owner, "__dict__"):
                found += _through_dict(owner, Site(source, node))
            case ast.Call(ast.Name("globals")):
                found += _through_dict(node, Site(source, node))
            case ast.Call(ast.Name(called) | ast.Attribute(attr=called) as callee, [first, *rest]):
                is_bound = called.startswith("__") and len(rest) < 1 + (called == "__setattr__")
                receiver = getattr(callee, "value", callee)
                owner, key = (receiver, first) if is_bound or not rest else (first, rest[0])
                if called in (*WRITERS, *_READERS) and not isinstance(key, ast.Constant):
                    found.append((owner, key, called in WRITERS))
    return found


def _through_dict(owner: ast.expr, table: Site) -> Iterator[tuple[ast.expr, ast.expr | None, bool]]:
    user = table.parent
    key = user.slice if isinstance(user, ast.Subscript) else None
    is_assigned = isinstance(getattr(table.node, "ctx", None), ast.Store)
    if not isinstance(key, ast.Constant):
        yield owner, key, is_assigned or mutated_by(user) is table.node


@kept_with_node
def name_pattern(key: ast.expr) -> re.Pattern[str]:
    """What a computed name can be, by its literal parts."""
    return re.compile(_literal_parts(key))


def _literal_parts(key: ast.expr) -> str:
    match key:
        case ast.Constant(str(text)):
            return re.escape(text)
        case ast.JoinedStr(parts):
            return "".join(map(_literal_parts, parts))
        case ast.BinOp(left, ast.Add(), right):
            return _literal_parts(left) + _literal_parts(right)
        case ast.BinOp(ast.Constant(str(text)), ast.Mod()):
            return re.escape(text.partition("%")[0]) + ".*"
        case ast.Call(ast.Attribute(ast.Constant(str(text)), "format")):
            return re.escape(text.partition("{")[0]) + ".*"
    return ".*"


@kept_with_source
def _pickles_in(source: Source) -> list[Site]:
    calls = nodes_near(source, "save", "dump", "dumps", "load", "loads")
    sites = (Site(source, node) for node in calls if isinstance(node, ast.Call))
    return list(filter(_may_pickle_module, sites))


def _may_pickle_module(site: Site) -> bool:
    call = site.node
    assert isinstance(call, ast.Call)
    library, _, function = (dotted_name(call.func, site.source) or "").rpartition(".")
    if library == "torch" and function == "load":
        only_weights = keyword(call, "weights_only")
        return only_weights is not None and getattr(only_weights.value, "value", 0) is not True
    if (library, function) == ("torch", "save") or (library in _PICKLERS and "dump" in function):
        return not call.args or _may_hold_module(site.at(call.args[0]), set())
    return library in _PICKLERS and "load" in function


def _may_hold_module(value: Site, seen: set[ast.AST]) -> bool:
    parts: list[ast.expr]
    match value.node:
        case ast.Call(ast.Attribute(attr="state_dict" | "item" | "numpy" | "tolist" | "detach")):
            return False
        case ast.Constant() | ast.JoinedStr() | ast.BinOp() | ast.Compare():
            return False
        case ast.Dict(values=parts) | ast.List(parts) | ast.Tuple(parts):
            pass
        case ast.Name() as name if isinstance(
            scope := local_scope(name, value.source), ast.FunctionDef
        ):
            definitions = use_def(scope).definitions(name) - seen
            seen |= definitions
            parts = []
            for definition in definitions:
                match value.at(definition).parent:
                    case ast.Assign(value=given) | ast.For(iter=given):
                        parts.append(given)
                    case _:
                        return True
        case ast.Call(ast.Name("range")):
            return False
        case _:
            return True
    return any(_may_hold_module(value.at(each), seen) for each in parts)
