"""Telling the compiler, at class level, that an attribute is constant or a property is not its."""

import ast

from tslint.infer import types
from tslint.infer.python import lineage
from tslint.infer.python import values as eager
from tslint.infer.types import Type
from tslint.intents import DeclareAttribute, Intent, ListName, ref
from tslint.repairs.classes.hierarchy import Hierarchy
from tslint.repairs.context import Context
from tslint.repairs.reach import reached
from tslint.syntax.memo import kept_with_node
from tslint.syntax.mutators import mutated_by
from tslint.syntax.nodes import decorator_names, walk
from tslint.syntax.sites import Site

_CONSTANTS = "__constants__"
_SCALARS = (types.INT, types.FLOAT, types.BOOL, types.STR)
_ENTRY_MARKS = {"export", "ignore", "script_method"}


def is_changed_when_scripted(name: str, classes: Hierarchy, ctx: Context) -> bool:
    """Whether code that runs on the scripted module, however it is built, changes an attribute."""
    if name in ctx.shared(_changed_by_compiled_code):
        return True
    return any(may_be_compiled(use, classes) for use in classes.own_changes(name))


def may_be_compiled(use: Site, classes: Hierarchy) -> bool:
    """Whether its method is one that torch compiles, or is named by one, in any instance."""
    uses, seen = [use], set[ast.FunctionDef]()
    for each in uses:
        if (method := each.enclosing(ast.FunctionDef)) and method not in seen:
            if method.name == "forward" or _ENTRY_MARKS & decorator_names(method):
                return True
            seen.add(method)
            uses += classes.own_uses(method.name)
    return False


def declare_constant(classes: Hierarchy, name: str, kind: Type | None) -> list[Intent]:
    """`name: Final[kind]` where nothing can hide it or be hidden by it, else `__constants__`.

    Ask `is_changed_when_scripted` first, and state `assumptions.for_constant`.
    """
    if kind in _SCALARS and _takes_final(classes):
        return [DeclareAttribute(classes.cls.site.span, name, f"{ref('typing.Final')}[{kind}]")]
    return list_constant(classes, name)


def list_constant(classes: Hierarchy, name: str) -> list[Intent]:
    return list_name(classes, _CONSTANTS, name)


def list_name(classes: Hierarchy, variable: str, name: str) -> list[Intent]:
    """Only the nearest such list counts: a new one repeats the inherited, and each below grows."""
    cls = classes.cls
    names = [name]
    if variable not in cls.variables:
        inherited = lineage.find(cls, variable)
        layer = lineage.library_base(cls, cls.frame.namespace.program.table)
        if isinstance(inherited, eager.Items):
            names[:0] = filter(None, map(eager.text_of, inherited.items))
        elif layer and variable == _CONSTANTS:
            names[:0] = sorted(layer.constants)
    below = (each for each in classes.defining(variable) if each in classes.subclasses)
    return [
        *(ListName(cls.site.span, variable, each) for each in names),
        *(ListName(subclass.span, variable, name) for subclass in below),
    ]


def _takes_final(classes: Hierarchy) -> bool:
    """The compiler reads the annotations of one class alone, and never postponed ones."""
    cls = classes.cls
    if cls.frame.namespace.postpones_annotations or classes.project.python_version < (3, 8):
        return False
    # torch 1.x may run on Python 3.7, whatever the project says.
    if cls.frame.namespace.program.table.version < (2, 0):
        return False
    if classes.node.decorator_list or _CONSTANTS in cls.variables or classes.subclasses:
        return False
    return all(
        not each.annotations if isinstance(each, eager.Class) else each == lineage.MODULE
        for each in cls.mro[1:]
    )


def _changed_by_compiled_code(ctx: Context) -> set[str]:
    functions = {unit.site.node for unit in reached(ctx) if unit.function.name != "__init__"}
    return set().union(*map(_changed_attributes, functions))


@kept_with_node
def _changed_attributes(function: ast.AST) -> set[str]:
    changed = set()
    for node in walk(function):
        is_stored = isinstance(getattr(node, "ctx", None), ast.Store | ast.Del)
        target = mutated_by(node) or (node if is_stored else None)
        while isinstance(target, ast.Subscript):
            target = target.value
        if isinstance(target, ast.Attribute):
            changed.add(target.attr)
    return changed
