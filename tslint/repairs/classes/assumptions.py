"""What a fix must assume when it adds state to a module, or copies some.

Each function gives None if nothing in the project could notice, and the fix is then safe.
"""

import ast
import re
from collections.abc import Callable, Iterable

from tslint.infer.python import values as eager
from tslint.project import Project, index
from tslint.project.index.lookup import answered_once
from tslint.project.searches import Search
from tslint.repairs.classes.hierarchy import Hierarchy
from tslint.syntax.nodes import method_named, receiver_name
from tslint.syntax.scopes import call_of, self_class
from tslint.syntax.sites import Site
from tslint.syntax.source import Source, kept_with_source
from tslint.syntax.uses import receiving_call

# Libraries list children too, so the project's own code cannot vouch for this one.
NEW_CHILD = "nothing depends on the number or order of the module's children"
_COPYING = ("__getstate__", "__reduce__", "__reduce_ex__", "__copy__", "__deepcopy__")
_SCRIPTING = re.compile(r"\bscript\(|jit\.load\(|to_torchscript\(")
_LOOKUPS = ("get", "pop", "getattr", "hasattr")


def for_new_attribute(classes: Hierarchy, name: str) -> str | None:
    """For a name from `Hierarchy.fresh` that `__init__` is to set, and other methods to read."""
    if _any(lambda: [_is_pickled(classes.source, classes.project)]):
        return f"no model was pickled whole before this change, since it would lack `{name}`"
    if any(map(classes.defining, _COPYING)) or classes.own_uses("__dict__"):
        return f"code that copies or lists the module's attributes copes with `{name}`"
    return for_new_method(classes, name)


def for_new_method(classes: Hierarchy, name: str) -> str | None:
    """For a name from `Hierarchy.fresh` that the class itself is to have."""
    if _any(lambda: [_lends_a_method(*classes)]):
        return f"the methods of `{classes.node.name}` only ever run on a `{classes.node.name}`"
    return None if classes.is_known else f"the module has no other member `{name}`"


def for_copy(classes: Hierarchy, *names: str) -> str | None:
    """For attributes whose values are copied, or relied on, as the constructors leave them.

    The caller sees to what the constructors do, and may refuse where `changes_later` has any.
    """
    stale = [f"`{name}`" for name in names if _may_change(classes, name)]
    return f"nothing changes {' or '.join(stale)} once the module is built" if stale else None


def for_constant(classes: Hierarchy, *names: str) -> str | None:
    """For attributes that the compiler is to take for constants, which a caller cannot then set."""
    toggled = [f"`{name}`" for name in names if _may_be_toggled(classes, name)]
    return f"nothing sets {' or '.join(toggled)} on the scripted module" if toggled else None


def changes_later(classes: Hierarchy, name: str) -> list[Site]:
    """The writes and changes in place that do not stand in one of the constructors."""
    return [
        use for use in classes.changes(name) if not (is_in_constructor(use) and classes.is_own(use))
    ]


def is_set_from_outside(name: str, source: Source, project: Project) -> bool:
    """Whether anything may change an attribute other than on `self`, or a global of a file."""
    is_plain = _any(lambda: index.outside_changes(name, source, project))
    return is_plain or is_set_indirectly(name, source, project)


def is_set_by_name(classes: Hierarchy, name: str) -> bool:
    """Whether an attribute may be set in a way that `Hierarchy.writes` does not show."""
    source, project = classes.source, classes.project
    is_own = _any(lambda: map(classes.is_self, _computed_writes(name, source, project)))
    return is_own or is_set_indirectly(name, source, project)


def is_in_constructor(use: Site) -> bool:
    return getattr(use.enclosing(ast.FunctionDef), "name", "") == "__init__"


def _may_be_toggled(classes: Hierarchy, name: str) -> bool:
    """Most projects have a computed `setattr`. It counts if the name stands near scripting."""
    source, project = classes.source, classes.project
    if _any(lambda: index.outside_changes(name, source, project)):
        return True
    found = project.search(Search(name, source.path, "word"))
    is_near = found is None or any(
        map(_speaks_of_scripting, (source, *map(project.source, found.users)))
    )
    return is_near and is_set_indirectly(name, source, project)


@kept_with_source
def _speaks_of_scripting(source: Source) -> bool:
    return _SCRIPTING.search(source.text) is not None


def _may_change(classes: Hierarchy, name: str) -> bool:
    """A subclass's constructor goes on after this class's has ended."""
    writers = (use.enclosing(ast.ClassDef) for use in classes.own_writes(name))
    if not {each.node for each in classes.subclasses}.isdisjoint(writers):
        return True
    return is_set_by_name(classes, name) or _any(lambda: changes_later(classes, name))


def is_set_indirectly(name: str, source: Source, project: Project) -> bool:
    """Whether a string or a computed `setattr` may name an attribute or a global of a file."""
    return _any(
        lambda: (
            not self_class(each.node, each.source)
            for each in _computed_writes(name, source, project)
            if isinstance(each.node, ast.expr)
        )
    ) or _any(lambda: map(_may_name_target, index.in_strings(name, source, project)))


def _any(search: Callable[[], Iterable[object]]) -> bool:
    """What is too widely used to search may hold anything."""
    try:
        return any(search())
    except index.TooWidelyUsedError:
        return True


@answered_once
def _lends_a_method(cls: eager.Class, project: Project) -> bool:
    """After `forward = Net.forward`, another class has that method, and none that is added."""
    classes = Hierarchy(cls, project)
    for use in index.references(classes.node, classes.source, project):
        match member := use.parent:
            case ast.Attribute(_, name, ast.Load()) if name != "__init__":
                method, call = method_named(classes.node, name), call_of(member, use.source)
                is_own = call and call.args and classes.is_self(use.at(call.args[0]))
                if method and receiver_name(method) == "self" and not is_own:
                    return True
    return False


@answered_once
def _is_pickled(source: Source, project: Project) -> bool:
    return any(index.whole_pickles(source, project))


@answered_once
def _computed_writes(name: str, source: Source, project: Project) -> list[Site]:
    return list(index.computed_uses(name, source, project, writes=True))


def _may_name_target(string: Site) -> bool:
    """Whether a string is handed to code that may set it, as `mock.patch` and `prune` do.

    One that is only stored can reach no attribute but through a computed `setattr`.
    """
    match receiving_call(string) or string.parent:
        case ast.Call(ast.Name(called) | ast.Attribute(attr=called)):
            return called not in _LOOKUPS and not called[0].isupper()
        case ast.Subscript(ast.Attribute(attr="__dict__" | "_modules"), ctx=ast.Store()):
            return True
        case ast.Subscript(table, ctx=ast.Store()):
            return string.at(table).called in ("builtins.vars", "builtins.globals")
    return False
