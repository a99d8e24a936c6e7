"""The uses of an attribute, by its name and on any object."""

import ast

from tslint.project.index.lookup import answered_once, found_by, named, readable, sources_for
from tslint.project.project import Project
from tslint.project.searches import Search
from tslint.project.words import mentions
from tslint.syntax.mutators import mutated_by
from tslint.syntax.nodes import last_name
from tslint.syntax.outline import outline
from tslint.syntax.scopes import dotted_name, local_scope, self_class
from tslint.syntax.sites import Site
from tslint.syntax.source import Source

_READERS = ("builtins.getattr", "builtins.hasattr")
# Each takes an object and the name of the attribute that it sets or deletes.
WRITERS = ("setattr", "delattr", "__setattr__", "__delattr__", "object")


@answered_once
def attribute_uses(name: str, source: Source, project: Project) -> list[Site]:
    """Each `anything.name`, and each `getattr(anything, "name")` and its like (the call).

    The files searched are those that can get hold of an object of a class in `source`. For what a
    subclass does with `self`, ask with the subclass's source. A common name is read in many files:
    where only changes matter, `outside_changes` is far cheaper.
    """
    sources = sources_for(Search(name, source.path, "attribute"), source, project)
    return [use for each in sources for use in attribute_uses_in(name, each)]


def attribute_uses_in(name: str, source: Source) -> list[Site]:
    return [
        Site(source, node)
        for node in named(name, source)
        if isinstance(node, ast.Attribute)
        or (
            isinstance(node, ast.Call)
            and (_sets(node) or dotted_name(node.func, source) in _READERS)
        )
    ]


@answered_once
def outside_changes(name: str, source: Source, project: Project) -> list[Site]:
    """Each write to the attribute, or change of its value in place, on anything but `self`.

    Every file counts, whatever it imports, since objects also arrive through registries and
    pickles. What a class and its relatives do with `self` is in `attribute_uses_in` their files.
    The `self` of a plain function, or of a class with a computed base, may be any object.
    """
    strays = found_by(Search("", source.path, "stray-self"), project).users
    sources = (
        *sources_for(Search(name, source.path, "change"), source, project),
        *readable((each for each in strays if mentions(name, project.text(each))), project),
    )
    return [
        use
        for each in dict.fromkeys(sources)
        for use in attribute_uses_in(name, each)
        if (is_write(use) or is_mutation(use)) and not _is_in_known_class(use)
    ]


def _is_in_known_class(use: Site) -> bool:
    """Whether it is on `self`, in a class whose bases are written out and so can be followed."""
    holder = self_class(receiver_of(use), use.source)
    return holder is not None and not any(_is_computed(use.at(each)) for each in holder.bases)


def _is_computed(base: Site) -> bool:
    match base.node:
        case ast.Subscript(maker) | ast.Call(maker):
            library = (dotted_name(maker, base.source) or "").partition(".")[0]
            return library not in ("typing", "collections", "builtins")
        case ast.Name() as name:
            return local_scope(name, base.source) is not None
    return False


def receiver_of(use: Site) -> ast.expr:
    assert isinstance(use.node, ast.Call | ast.Attribute)
    return use.node.args[0] if isinstance(use.node, ast.Call) else use.node.value


def may_be_missed(use: Site) -> bool:
    """Whether code goes on if the attribute is not there: under `try`, or `with suppress(...)`."""
    blocks = (
        each for each in outline(use.source).ancestors(use.node) if isinstance(each, ast.With)
    )
    managers = (getattr(e.context_expr, "func", e.context_expr) for b in blocks for e in b.items)
    return use.enclosing(ast.Try) is not None or "suppress" in map(last_name, managers)


def is_write(use: Site) -> bool:
    if isinstance(use.node, ast.Call):
        return _sets(use.node)
    return not isinstance(getattr(use.node, "ctx", None), ast.Load)


def is_mutation(use: Site) -> bool:
    """Whether a use changes in place what it reads, or an item of that: `a.b[0].append(1)`."""
    while mutated_by(parent := use.parent) is not use.node:
        if not isinstance(parent, ast.Subscript) or parent.value is not use.node:
            return False
        use = use.at(parent)
    return True


def _sets(call: ast.Call) -> bool:
    """Also `monkeypatch.setattr` and `mock.patch.object`."""
    return getattr(call.func, "attr", getattr(call.func, "id", None)) in WRITERS
