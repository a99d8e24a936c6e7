"""Annotating a module's attribute at class level, the one place where the compiler looks."""

import ast
from collections.abc import Iterable

from tslint.infer.python import lineage
from tslint.infer.python import values as eager
from tslint.infer.script import hints, module_types
from tslint.infer.script.compiler import Compiler
from tslint.infer.script.module_types import ModuleType
from tslint.infer.script.units import Unit
from tslint.infer.types import Type, parse_type
from tslint.intents import DeclareAttribute, Intent, ref
from tslint.repairs.annotate.postponed import evaluate_annotations
from tslint.repairs.annotate.spelling import spelled
from tslint.repairs.classes.hierarchy import holder_of


def declare(
    compiler: Compiler, holders: Iterable[ModuleType], name: str, kind: Type
) -> list[Intent] | None:
    """Declare an attribute for some modules, or None if that cannot be done for them all."""
    intents: list[Intent] = []
    for module_type in holders:
        found = _declare(compiler, module_type, name, kind)
        if found is None:
            return None
        intents += found
    return list(dict.fromkeys(intents))


def _declare(
    compiler: Compiler, module_type: ModuleType, name: str, kind: Type
) -> list[Intent] | None:
    """Only the annotations of the nearest class that has any are read."""
    cls, member = module_type.cls, module_type.members.get(name)
    if not isinstance(cls, eager.Class):
        return None
    target = (member and holder_of(member.slot.site, cls)) or cls
    nearest = module_types.declarations(compiler, cls).owner
    if nearest and cls.mro.index(nearest) < cls.mro.index(target):
        target = nearest
    # In a dataclass an annotation would make a field.
    if "dataclass" in target.marks or not compiler.program.project.owns(target.site.source.path):
        return None
    inherited = {} if target is nearest else _inherited(compiler, cls, nearest, target)
    codes = inherited | {name: spelled(kind, target.site, compiler)}
    unblocking = evaluate_annotations(target.frame.namespace)
    if None in codes.values() or unblocking is None:
        return None
    added = (DeclareAttribute(target.site.span, n, code) for n, code in codes.items() if code)
    return [*added, *unblocking]


def _inherited(
    compiler: Compiler, cls: eager.Class, owner: eager.Class | None, target: eager.Class
) -> dict[str, str | None]:
    """The annotations that a first one in `target` would hide, as code for that class."""
    if owner is None:
        layer = lineage.library_base(cls, compiler.table)
        attributes = layer.attributes.items() if layer else ()
        telling = {name: each.type for name, each in attributes if each.value_type}
        return {n: spelled(parse_type(t), target.site, compiler) for n, t in telling.items()}

    def repeated(node: ast.expr) -> str | None:
        if hints.is_final(node) and not isinstance(node, ast.Subscript):
            return ref("typing.Final")
        kind = hints.in_unit(compiler, Unit(), owner.site.at(node), owner.frame).read(node)
        code = spelled(kind, target.site, compiler)
        return code and f"{ref('typing.Final')}[{code}]" if hints.is_final(node) else code

    return {name: repeated(node) for name, node in owner.annotations.items()}
