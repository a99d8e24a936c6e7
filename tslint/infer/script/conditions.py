"""Conditions: which of them the compiler decides itself, and what they tell it about variables."""

from __future__ import annotations

import ast
from collections.abc import Mapping
from itertools import pairwise
from types import MappingProxyType
from typing import NamedTuple

from tslint.infer import problems, relations, types
from tslint.infer.python import expressions as python
from tslint.infer.python import lineage
from tslint.infer.python import values as eager
from tslint.infer.python.frames import Frame, Run
from tslint.infer.script import attributes, blame, builtin_forms, calls, expressions, signatures
from tslint.infer.script.body import Body, Variable
from tslint.infer.script.values import BOOL, UNKNOWN, Argument, Form, Held, Typed, Value
from tslint.infer.types import Type

Refinements = Mapping[str, Type]


class Condition(NamedTuple):
    # Its outcome, if the compiler knows it and so compiles one branch alone.
    static: bool | None = None
    if_true: Refinements = MappingProxyType({})
    if_false: Refinements = MappingProxyType({})
    # Whether the compiler may know the outcome although the model does not.
    doubtful: bool = False

    def negated(self) -> Condition:
        static = None if self.static is None else not self.static
        return Condition(static, self.if_false, self.if_true, self.doubtful)


_RUNTIME = Condition()
_DOUBTFUL = Condition(doubtful=True)
_TRUTHY = ("bool", "int", "float", "number", "Tensor", "Unknown")


def compile_condition(body: Body, node: ast.expr) -> Condition:
    if isinstance(node, ast.Call):
        callee = expressions.sugared(body, node.func)
        condition = _of_call(body, callee, node)
        if condition is None:
            value = body.compiled.values[node] = calls.compile_call(body, callee, node, None)
            return _truth(body, expressions.as_typed(body, value, node), node)
    elif (condition := _special(body, node)) is None:
        return _truth(body, expressions.typed(body, node), node)
    body.compiled.values[node] = as_value(condition)
    return condition


def as_value(condition: Condition) -> Typed:
    return BOOL if condition.static is None else BOOL._replace(constant=condition.static)


def refine(body: Body, refinements: Refinements) -> None:
    """Narrow variables for the rest of the current block."""
    for name, narrowed in refinements.items():
        variable = body.find(name)
        if variable and isinstance(variable.value, Typed):
            value = variable.value._replace(type=narrowed)
            body.blocks[-1].typed[name] = Variable(value, variable.node)


def _special(body: Body, node: ast.expr) -> Condition | None:
    match node:
        case ast.UnaryOp(ast.Not(), operand):
            return compile_condition(body, operand).negated()
        case ast.BoolOp(operator, operands):
            return _joined(body, operands, isinstance(operator, ast.Or))
        case ast.Compare(ast.Call(ast.Name("type") as callee) as call, [_]) if expressions.sugared(
            body, callee
        ) == Held(eager.External("builtins.type")):
            # The call is refused. That a class is no value to compare it with adds nothing.
            expressions.typed(body, call)
            with body.doubtful():
                expressions.sugared(body, node.comparators[0])
            return _DOUBTFUL
        case ast.Compare(left, [ast.Is()], [right]):
            return _identity(body, left, right)
        case ast.Compare(left, [ast.IsNot()], [right]):
            return _identity(body, left, right).negated()
        case ast.Compare(ast.Name(), [ast.Eq() | ast.NotEq() as equality], [ast.Constant(None)]):
            # It is refused, but go on as if it said `is`, so that nothing else is blamed.
            expressions.typed(body, node)
            with body.doubtful():
                condition = _identity(body, node.left, node.comparators[0])
            narrowing = Condition(if_false=condition.if_false)
            return narrowing if isinstance(equality, ast.Eq) else narrowing.negated()
        case ast.Compare(left, [_, _, *_] as operators, rest):
            chain = [Argument(each, expressions.typed(body, each)) for each in (left, *rest)]
            for relation, pair in zip(operators, pairwise(chain), strict=True):
                if not isinstance(relation, ast.Is | ast.IsNot):
                    _truth(body, expressions.binary(body, relation, *pair, node), node)
            return _RUNTIME
    return None


def _truth(body: Body, value: Typed, node: ast.expr) -> Condition:
    found, features = value.type, body.compiler.table.features
    if isinstance(value.constant, bool):
        return Condition(value.constant)
    if found == types.UNKNOWN and value.origin and value.origin.module_type:
        member = value.origin.module_type.members.get(value.origin.name)
        return _RUNTIME if member and member.kind != "constant" else _DOUBTFUL
    allowed = (
        found.kind in _TRUTHY
        or (found.kind in ("List", "Dict") and "container-truthiness" in features)
        or (found == types.STR and "string-truthiness" in features)
        or (
            found.kind == "class"
            and (not found.definition or "__bool__" in found.definition.cls.variables)
        )
    )
    if allowed:
        return _RUNTIME
    site = body.site(node)
    mixed = blame.of_origin(value, site, None) if found.kind == "Union" else None
    body.report(mixed or problems.NotACondition(site, value))
    # Go on as if it said `is not None`, which is nearly always what it means.
    if found.kind == "Optional" and isinstance(node, ast.Name):
        return Condition(if_true={node.id: found.present})
    return Condition(found != types.NONE) if found.kind in ("NoneType", "module") else _RUNTIME


def _joined(body: Body, operands: list[ast.expr], is_or: bool) -> Condition:
    """`or` is worked out as the negation of an `and` of negations."""
    merged = Condition(static=True)
    first = True
    for operand in operands:
        # Even after a static False, the compiler goes on to the next operand.
        with body.block():
            refine(body, merged.if_true)
            other = compile_condition(body, operand)
        other = other.negated() if is_or else other
        statics = {merged.static, other.static}
        static = False if False in statics else True if statics == {True} else None
        shared = {name: t for name, t in merged.if_false.items() if other.if_false.get(name) == t}
        merged = Condition(
            static,
            {**merged.if_true, **other.if_true},
            other.if_false if first else shared,
            static is None and (merged.doubtful or other.doubtful),
        )
        first = False
    return merged.negated() if is_or else merged


def _identity(body: Body, left: ast.expr, right: ast.expr) -> Condition:
    first, second = expressions.typed(body, left).type, expressions.typed(body, right).type
    if types.NONE not in (first, second):
        return _RUNTIME
    node, other = (left, first) if second == types.NONE else (right, second)
    if other == types.UNKNOWN:
        return _DOUBTFUL
    if other.kind != "Optional":
        return Condition(other == types.NONE)
    return Condition(if_false={node.id: other.present}) if isinstance(node, ast.Name) else _RUNTIME


def _of_call(body: Body, callee: Value, node: ast.Call) -> Condition | None:
    """The compiler knows its tests by what is called, under whatever name."""
    match callee:
        case Form("isinstance" | "hasattr" as form):
            return reflective(body, form, node)
        case Held(eager.External("torch.jit.isinstance")):
            return reflective(body, "jit.isinstance", node)
        case Typed(Type("Unknown")) if getattr(node.func, "attr", None) == "isinstance":
            calls.skip(body, node)
            return _DOUBTFUL
    return None


def reflective(body: Body, form: str, node: ast.Call) -> Condition:
    """A call of `isinstance`, `jit.isinstance` or `hasattr`."""
    if builtin_forms.refuse_arguments(body, form, node):
        return _DOUBTFUL
    subject, asked = node.args
    if form != "hasattr":
        return _isinstance(body, subject, asked)
    owner = expressions.sugared(body, subject)
    if not (isinstance(asked, ast.Constant) and isinstance(asked.value, str)):
        body.report(problems.ComputedName(body.site(node)))
        return _DOUBTFUL
    has = attributes.has(body, owner, asked.value, node)
    return _DOUBTFUL if has is None else Condition(has)


def _isinstance(body: Body, subject: ast.expr, asked: ast.expr) -> Condition:
    found = expressions.typed(body, subject).type
    nodes = _classes(asked)
    if found.kind in ("module", "Unknown"):
        return _is_module_of(body, found, nodes) if found.definition else _DOUBTFUL
    # `Number` has no methods, and so compiles as a class of which nothing is an instance.
    number = eager.External("numbers.Number")
    nodes = [each for each in nodes if _evaluated(body, each) != number]
    wanted = [signatures.read_annotation(body, each) for each in nodes]
    if not all(each.known for each in (found, *wanted)):
        return _DOUBTFUL
    members = (types.INT, types.FLOAT, types.COMPLEX) if found == types.NUMBER else found.members
    matching = [m for m in members if any(relations.is_subtype(m, each) for each in wanted)]
    others = [member for member in members if member not in matching]
    if found == types.ANY:
        matching = [
            each if each.kind not in ("list", "tuple") else types.UNKNOWN for each in wanted
        ]
    if not matching or not others:
        return Condition(bool(matching))
    if not isinstance(subject, ast.Name):
        return _RUNTIME
    return Condition(None, {subject.id: types.union(matching)}, {subject.id: types.union(others)})


def _classes(asked: ast.expr) -> list[ast.expr]:
    if isinstance(asked, ast.Tuple):
        return [each for item in asked.elts for each in _classes(item)]
    return [asked]


def _evaluated(body: Body, node: ast.expr) -> eager.Value:
    namespace = body.compiled.function.original.frame.namespace
    return python.evaluate(node, Frame(Run(body.compiler.program), namespace, {}))


def _is_module_of(body: Body, module: Type, asked: list[ast.expr]) -> Condition:
    """The compiler compares a module's own type, and knows nothing of its base classes."""
    named = [_evaluated(body, node) for node in asked]
    for node, cls in zip(asked, named, strict=True):
        if not isinstance(cls, eager.Class | eager.External):
            return _DOUBTFUL
        if lineage.is_module(cls, body.compiler.table):
            site = body.site(node)
            body.needs_instance(cls, problems.UnsupportedAnnotation(site, site, "module"))
    if module.definition.cls not in named:
        return Condition(False)
    # A class has a type for each configuration, and its name means only the first compiled.
    return Condition(True) if module.name == "Identity" else _DOUBTFUL


def conditional(body: Body, node: ast.IfExp, hint: Type | None) -> Typed:
    condition = compile_condition(body, node.test)
    arms = []
    for taken, arm in ((True, node.body), (False, node.orelse)):
        if condition.static in (None, taken):
            with body.block(), body.doubtful(condition.doubtful):
                refine(body, condition.if_true if taken else condition.if_false)
                arms.append(expressions.typed(body, arm, hint))
    if len(arms) == 1:
        return arms[0]
    merged = merge(*arms, to_union=hint is not None and hint.kind == "Union")
    if condition.doubtful:
        return merged if merged and arms[0].type == arms[1].type else UNKNOWN
    if merged is None:
        site = body.site(node)
        body.report(
            blame.of_origin(arms[0], site, arms[1].type, "given")
            or blame.of_origin(arms[1], site, arms[0].type, "given")
            or problems.BranchTypes(site, None, arms[0], arms[1])
        )
    return merged or UNKNOWN


def merge(first: Typed, second: Typed, *, to_union: bool = False) -> Typed | None:
    """The value that is either of two, or None if they have no common type."""
    found = relations.unify(first.type, second.type, to_union=to_union)
    if found is None:
        return None
    origin = first.origin if first.origin is second.origin or not second.origin else None
    if first.origin and first.origin.kind in ("unannotated", "empty", "first-class"):
        origin = first.origin
    elif second.origin and second.origin.kind in ("unannotated", "empty", "first-class"):
        origin = second.origin
    return Typed(found, origin)
