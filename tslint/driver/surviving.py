"""What is still compiled after the bodies of some functions have been replaced."""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Iterator

from tslint.infer.python import values as eager
from tslint.infer.script.classes import ScriptClass
from tslint.infer.script.compiler import Compiler
from tslint.infer.script.module_types import ModuleType
from tslint.infer.script.units import Compiled, Unit
from tslint.infer.script.values import Submodule
from tslint.syntax.grafting import Graft


def after(graft: Graft, old: Compiler) -> Compiler:
    """A compiler with the units that neither hold edited code nor rest on one that does."""
    new = Compiler(old.program)
    units = [*old.functions.values(), *old.module_types.values(), *old.classes.values()]
    holding = [each for each in units if not graft.removed.isdisjoint(_code_of(each))]
    stale = _with_users({*holding, *old.crashes}, units)
    # Nothing records who reads the source of a function that stays in Python, or who has the
    # type of a script class.
    known = {n for u in holding if not isinstance(u, Compiled) or u.statements for n in _code_of(u)}
    if not known.issuperset(graft.functions) or not stale.isdisjoint(old.classes.values()):
        return new
    new.functions = {key: unit for key, unit in old.functions.items() if unit not in stale}
    new.module_types = {key: unit for key, unit in old.module_types.items() if unit not in stale}
    new.classes = old.classes
    for unit in units if graft.has_moved_rows else ():
        # These hold rows. All else that a unit knows, it knows by nodes.
        unit.findings = None
    return new


def _code_of(unit: Unit) -> Iterator[ast.AST]:
    if isinstance(unit, Compiled):
        yield from (unit.function.node, unit.site.node)
    if isinstance(unit, ModuleType):
        yield unit.instance.site.node
    if isinstance(unit, ModuleType | ScriptClass) and isinstance(unit.cls, eager.Class):
        for cls in unit.cls.mro:
            yield from getattr(cls.node, "body", ()) if isinstance(cls, eager.Class) else ()


def _with_users(found: set[Unit], units: list[Unit]) -> set[Unit]:
    users = defaultdict(list)
    for unit in units:
        for needed in _needs(unit):
            users[needed].append(unit)
    pending = list(found)
    for unit in pending:
        pending += (new := set(users[unit]) - found)
        found |= new
    return found


def _needs(unit: Unit) -> Iterator[object]:
    yield from unit.reaches
    if isinstance(unit, Compiled):
        yield from unit.reaches_in_doubt
        if unit.receiver and isinstance(unit.receiver.definition, Unit):
            yield unit.receiver.definition
    if isinstance(unit, ModuleType):
        held = (member.value for member in unit.members.values())
        yield from (each.module_type for each in held if isinstance(each, Submodule))
