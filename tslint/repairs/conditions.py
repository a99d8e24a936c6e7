"""Tests and choices that Python allows and the compiler does not."""

import ast
import operator
from collections.abc import Callable
from functools import partial
from typing import Any

from tslint.diagnostics import Fix
from tslint.infer import differences, problems, types
from tslint.intents import ref
from tslint.repairs.building import also_assuming, fix, in_either_mode
from tslint.repairs.context import Context, RepairContext
from tslint.repairs.idioms.table import Idiom, idioms
from tslint.repairs.reach import ERRORS_IN_CODE
from tslint.repairs.registry import repair
from tslint.syntax.effects import is_trivial
from tslint.syntax.guards import guards
from tslint.syntax.nodes import is_none, is_same, items_of, number, walk
from tslint.syntax.scopes import parameter_named
from tslint.syntax.uses import is_test

_TESTABLE = ("int", "float", "bool", "str", "List", "Dict", "Tensor")
_ORDERINGS: dict[type, Callable[[Any, Any], bool]] = {
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
}


@repair(problems.NotACondition, problems.AnnotationMismatch)
@repair(problems.ArgumentType, problems.NumberMismatch)
def or_as_conditional(ctx: Context) -> Fix | None:
    """`a or b` as a value, which compiles to a bool, becomes `a if a else b`."""
    values = (unit.typed(node) for unit in ctx.units for node in walk(ctx.node))
    origins = (value.origin for value in values if value and value.origin)
    made = (o.site.node for o in origins if o.kind == "boolean" and o.site.source is ctx.source)
    for choice in (ctx.node, ctx.parent, *made):
        match choice:
            case ast.BoolOp(op=ast.Or(), values=[_, _]) if not is_test(ctx.site.at(choice)):
                if found := _as_conditional(ctx, choice, partial(_truth, ctx)):
                    return found
                first = choice.values[0]
                found = _as_conditional(ctx, choice, lambda each: f"{ctx.keep(each)} is not None")
                if found and ctx.type_of(first) == types.NONE:
                    return also_assuming(found, f"`{ctx.at(first).site.text}` is never 0 or empty")
    return None


@repair(differences.BooleanAsValue)
def operand_as_conditional(ctx: RepairContext[differences.BooleanAsValue]) -> Fix | None:
    choice = ctx.node
    if not isinstance(choice, ast.BoolOp) or len(set(map(ctx.type_of, choice.values))) > 1:
        return None
    found = _as_conditional(ctx, choice, lambda each: _truth(ctx, each) or ctx.keep(each))
    return found and in_either_mode(found, ctx.units[0])


@repair(problems.NotACondition)
def spell_out_truth(ctx: RepairContext[problems.NotACondition]) -> Fix | None:
    """`if name:` of an optional variable becomes `if name is not None and name:`."""
    node = ctx.node
    if not isinstance(node, ast.Name) or not is_test(ctx.site):
        return None
    test = _truth(ctx, node)
    if ctx.type_of(node).kind == "Optional" and ctx.type_of(node).present.kind == "Tuple":
        intent = ctx.replace(node, f"{node.id} is not None")
        return fix("Compare it with None", intent, assuming=f"`{node.id}` is never empty or False")
    if ctx.type_of(node) == types.NONE and parameter_named(node.id, ctx.function):
        test = f"False if {node.id} is None else {ref('builtins.bool')}({node.id})"
    if test and _next_excludes_zero(ctx):
        test = f"{node.id} is not None"
    return fix("Say what is tested", ctx.replace(node, test)) if test else None


@repair(*ERRORS_IN_CODE, problems.NoneComparison, turn="last")
def skip_dead_operands(ctx: Context) -> Fix | None:
    """The compiler skips a branch that it knows to be dead, but not such an operand."""
    for test, needs, whole in guards(ctx.site):
        values = {getattr(unit.typed(test), "constant", None) for unit in ctx.units}
        if isinstance(whole, ast.BoolOp) and values == {not needs} and is_test(ctx.site.at(whole)):
            end = whole.values.index(test) + 1
            first, rest = (
                (" and " if needs else " or ").join(map(ctx.keep, part))
                for part in (whole.values[:end], whole.values[end:])
            )
            code = f"{rest} if {first} else False" if needs else f"True if {first} else {rest}"
            message = f"Choose by `{ctx.at(test).site.text}`, so that the rest is not compiled"
            return Fix(message, (ctx.replace(whole, code),), last_resort=True)
    return None


@repair(problems.NoneComparison, problems.ArgumentType, problems.UncheckedOptional)
def compare_with_none(ctx: Context) -> Fix | None:
    """`x != None`, `x in (None, "a")`, and `x == "a"` of an optional `x`, by way of `is`."""
    test = ctx.node if isinstance(ctx.node, ast.Compare) else ctx.parent
    match test:
        case ast.Compare(left, [ast.Eq() | ast.NotEq() | ast.In() | ast.NotIn() as how], [right]):
            x, kind, items = ctx.keep(left), ctx.type_of(left), items_of(right)
        case _:
            return None
    is_negated = isinstance(how, ast.NotEq | ast.NotIn)
    is_member = isinstance(how, ast.In | ast.NotIn)
    others = [each for each in items if not is_none(each)]
    if not is_trivial(left) or (items != [right] and not is_member):
        return None
    if not others and items:
        code = f"{x} is {'not ' * is_negated}None"
    elif others != items:
        rest = f"{x} {'not ' * is_negated}in [{', '.join(map(ctx.keep, others))}]"
        code = f"{x} is not None and {rest}" if is_negated else f"{x} is None or {rest}"
    elif kind.kind == "Optional" and kind.present != types.TENSOR and isinstance(left, ast.Name):
        if not all(isinstance(each, ast.Constant) or number(each) for each in items):
            return None
        code = f"{x} is None or " if is_negated else f"{x} is not None and "
        code += ctx.keep(test)
    else:
        return None
    # An array is compared item by item, and its result is of no use as a test.
    is_same_value = is_test(ctx.site.at(test)) or not ctx.is_assumed(left)
    assumption = None if is_same_value else f"`{ctx.at(left).site.text}` is not a NumPy array"
    return fix("Test for `None` with `is`", ctx.replace(test, code), assuming=assumption)


@repair(problems.PythonOnlyCall)
def type_to_isinstance(ctx: RepairContext[problems.PythonOnlyCall]) -> Fix | None:
    """`type(x) is tuple` becomes `isinstance(x, tuple)`, which the compiler decides itself."""
    match test := ctx.parent:
        case ast.Compare(
            ast.Call(args=[value]) as call,
            [ast.Is() | ast.Eq() | ast.IsNot() | ast.NotEq() as how],
            [kind],
        ) if ctx.is_call(call, "builtins.type") and ctx.dotted(kind):
            negation = "not " * isinstance(how, ast.IsNot | ast.NotEq)
            code = f"{negation}{ref('builtins.isinstance')}({ctx.keep(value)}, {ctx.keep(kind)})"
            assumption = f"the value is never of a subclass of `{ctx.at(kind).site.text}`"
            return fix("Use `isinstance`", ctx.replace(test, code), assuming=assumption)
    return None


idioms(
    problems.UnsupportedAnnotation,
    Idiom("Test for `None` with `is`", "not isinstance(X, type(None))", "X is not None"),
    Idiom("Test for `None` with `is`", "isinstance(X, type(None))", "X is None"),
)


def _as_conditional(
    ctx: Context, choice: ast.BoolOp, truth: Callable[[ast.expr], str | None]
) -> Fix | None:
    *tested, last = choice.values
    code = ctx.keep(last)
    for each in reversed(tested):
        if not is_trivial(each) or not (test := truth(each)):
            return None
        if isinstance(choice.op, ast.Or):
            code = f"{ctx.keep(each)} if {test} else {code}"
        else:
            code = f"{code if each is tested[-1] else f'({code})'} if {test} else {ctx.keep(each)}"
    return fix("Choose with `if` and `else`", ctx.replace(choice, code))


def _truth(ctx: Context, node: ast.expr) -> str | None:
    """A test that compiles, and that is true exactly when a value is."""
    kind, x = ctx.type_of(node), ctx.keep(node)
    if kind.present.kind not in _TESTABLE or kind == types.TENSOR:
        return None
    # An attribute that is a number here may be None in another instance.
    may_be_none = kind.kind == "Optional" or isinstance(node, ast.Attribute)
    return f"{x} is not None and {x}" if may_be_none else x


def _next_excludes_zero(ctx: Context) -> bool:
    """Whether it is the first `n` of `n and n > 0`."""
    parent, node = ctx.parent, ctx.node
    if not isinstance(parent, ast.BoolOp) or not isinstance(parent.op, ast.And):
        return False
    assert isinstance(node, ast.expr)
    match parent.values[parent.values.index(node) + 1 :]:
        case [ast.Compare(left, [how], [bound]), *_] if type(how) in _ORDERINGS:
            limit = number(bound)
            return is_same(left, node) and limit is not None and not _ORDERINGS[type(how)](0, limit)
    return False
