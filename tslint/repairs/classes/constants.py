"""Telling the compiler, at class level, that an attribute is constant or a property is not its."""

import ast

from tslint.infer.python import lineage
from tslint.infer.python import values as eager
from tslint.intents import DeclareAttribute, Intent, ListName, ref
from tslint.repairs.classes.hierarchy import Hierarchy

_CONSTANTS = "__constants__"


def declare_constant(family: Hierarchy, name: str, kind: str | None) -> list[Intent]:
    """`name: Final[kind]` where nothing can hide it or be hidden by it, else `__constants__`."""
    if kind and _takes_final(family):
        return [DeclareAttribute(family.cls.site.span, name, f"{ref('typing.Final')}[{kind}]")]
    return list_name(family, _CONSTANTS, name)


def list_name(family: Hierarchy, variable: str, name: str) -> list[Intent]:
    """Only the nearest such list counts: a new one repeats the inherited, and each heir's grows."""
    cls = family.cls
    names = [name]
    if variable not in cls.variables:
        inherited = lineage.find(cls, variable)
        layer = lineage.library_base(cls, cls.frame.namespace.program.table)
        if isinstance(inherited, eager.Items):
            names[:0] = filter(None, map(eager.text_of, inherited.items))
        elif layer and variable == _CONSTANTS:
            names[:0] = sorted(layer.constants)
    heirs = (each for each in family.defining(variable) if each in family.subclasses)
    return [
        *(ListName(cls.site.span, variable, each) for each in names),
        *(ListName(heir.span, variable, name) for heir in heirs),
    ]


def _takes_final(family: Hierarchy) -> bool:
    """The compiler reads the annotations of one class alone, and never postponed ones."""
    cls, release = family.cls, family.project.target_torch
    # torch 1.x may run on Python 3.7, which has no `typing.Final`.
    if cls.frame.namespace.postpones_annotations or (release and release.startswith("1.")):
        return False
    if family.node.decorator_list or family.subclasses or _CONSTANTS in cls.variables:
        return False
    return isinstance(cls.node, ast.ClassDef) and all(
        not each.annotations if isinstance(each, eager.Class) else each == lineage.MODULE
        for each in cls.mro[1:]
    )
