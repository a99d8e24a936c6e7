"""How a test comes out in inference, as far as the code itself tells.

Where no example shows how a model is called, that is with the settings that it is built with, in
eval mode, and without those optional arguments that no call in the project passes.
"""

import ast
from collections import defaultdict
from dataclasses import replace
from itertools import product
from typing import NamedTuple

from tslint.infer.python import operators
from tslint.infer.python import values as eager
from tslint.infer.script.units import Compiled
from tslint.repairs.annotate.inference import inference
from tslint.repairs.classes.assumptions import for_copy
from tslint.repairs.classes.hierarchy import hierarchy_of, module_type_of
from tslint.repairs.context import Context
from tslint.repairs.reach import reached
from tslint.repairs.signatures.calls import compiled_calls
from tslint.syntax.flow import use_def
from tslint.syntax.guards import truth_of
from tslint.syntax.nodes import bound_arguments, defaults, is_literal, is_plain, own_attribute
from tslint.syntax.sites import Site

_MAX_DEPTH = 4
_Source = tuple[ast.AST, Compiled]


def comes_out(test: ast.expr, wanted: bool, unit: Compiled, ctx: Context) -> bool:
    """It takes a search to learn that nothing changes a setting, so that is asked last."""
    return all(_Judge(ctx, trusts).outcome(test, unit) is wanted for trusts in (True, False))


class _Judge(NamedTuple):
    ctx: Context
    trusts_settings: bool

    def outcome(self, test: ast.expr, unit: Compiled, depth: int = _MAX_DEPTH) -> bool | None:
        """None if it may be either."""
        found = {self._of(*each, depth - 1) for each in _sources(test, unit, self.ctx) if depth}
        return found.pop() if len(found) == 1 else None

    def _of(self, node: ast.AST, unit: Compiled, depth: int) -> bool | None:
        match node:
            case ast.Attribute() if own_attribute(node) == "training" and lacks_examples(self.ctx):
                return False
            case ast.UnaryOp(ast.Not()) | ast.BoolOp():
                return truth_of(node, lambda operand: self.outcome(operand, unit, depth))
            case ast.Compare(left, [relation], [right]):
                sides = (
                    [v for e in _sources(side, unit, self.ctx) for v in self._values(*e)]
                    for side in (left, right)
                )
                found = {operators.truth(operators.compare(relation, *e)) for e in product(*sides)}
            case _:
                found = set(map(operators.truth, self._values(node, unit)))
        return found.pop() if len(found) == 1 else None

    def _values(self, node: ast.AST, unit: Compiled) -> list[eager.Value]:
        """Of a literal, or of a setting in each instance that is built, if nothing changes it."""
        unknown: list[eager.Value] = [eager.Unknown("varies")]
        if isinstance(node, ast.expr) and is_literal(node):
            return [eager.lifted(ast.literal_eval(node))]
        ctx, name = self.ctx, own_attribute(node)
        classes = name and hierarchy_of(replace(ctx, units=(unit,)))
        if not name or not classes or not lacks_examples(ctx):
            return unknown
        holders = filter(None, map(module_type_of, ctx.shared(_by_function)[unit.site]))
        members = [each.members.get(name) for each in holders]
        values = [each.slot.value if each else unknown[0] for each in members]
        is_plain = values and all(type(each) is eager.Const for each in values)
        is_fixed = is_plain and (self.trusts_settings or not for_copy(classes, name))
        return values if is_fixed else unknown


def _by_function(ctx: Context) -> dict[Site, list[Compiled]]:
    found = defaultdict(list)
    for unit in reached(ctx):
        found[unit.site].append(unit)
    return found


def _sources(node: ast.expr, unit: Compiled, ctx: Context) -> list[_Source]:
    """What a value may be, seen through variables and parameters."""
    known = ctx.shared(_earlier_sources)
    found: list[_Source] = [(node, unit)]
    seen = set(found)
    for each in found:
        if each not in known:
            known[each] = [*dict.fromkeys(_step(*each, ctx))]
        found += (source for source in known[each] if source not in seen)
        seen.update(known[each])
    return [each for each in found if not known[each]]


def _earlier_sources(ctx: Context) -> dict[_Source, list[_Source]]:
    return {}


def _step(node: ast.AST, unit: Compiled, ctx: Context) -> list[_Source]:
    """Nothing if it cannot be followed further."""
    match node, unit.site.at(node).parent, unit.site.node:
        case ast.Name(ctx=ast.Load()), _, ast.FunctionDef() as function:
            return [(each, unit) for each in use_def(function).definitions(node)]
        case ast.Name(), ast.Assign(value=value), _:
            return [(value, unit)]
        case ast.arg(name), _, ast.FunctionDef() as function:
            default, known = defaults(function).get(name), inference(ctx)
            given: list[tuple[ast.expr | None, Compiled]] = []
            if known.is_entry(unit):
                is_switch = isinstance(getattr(default, "value", 0), bool | None)
                if not is_switch or not lacks_examples(ctx) or _is_passed(name, unit, ctx):
                    return []
                given.append((default, unit))
            names = [formal.name for formal in unit.overload.formals]
            for caller, call in compiled_calls(function, ctx):
                argument = bound_arguments(call, names).get(name)
                is_default = not argument and is_plain(call)
                given.append((default, unit) if is_default else (argument, caller))
            followed = [(each, where) for each, where in given if each]
            return [*followed] if len(followed) == len(given) else []
    return []


def _is_passed(name: str, unit: Compiled, ctx: Context) -> bool:
    found = inference(ctx).callers(unit.site)
    calls = (each for each in (*found.calls, *found.samples) if each.certain)
    return any(each.arguments is None or name in each.arguments for each in calls)


def lacks_examples(ctx: Context) -> bool:
    return not ctx.project.settings.examples and not any(each.run.inputs for each in ctx.builds)
