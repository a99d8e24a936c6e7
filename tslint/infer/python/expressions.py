"""Evaluating expressions."""

from __future__ import annotations

import ast
import builtins
import re
from collections.abc import Callable, Iterator
from typing import Any

from tslint.infer.python import calls, containers, definitions, objects, operators, statements
from tslint.infer.python.frames import Frame
from tslint.infer.python.values import (
    FALSE,
    NONE,
    TRUE,
    Arguments,
    Class,
    Const,
    Entries,
    External,
    Instance,
    Items,
    Super,
    Tensor,
    TypeExpression,
    Unknown,
    Value,
    derived,
    key_of,
    lifted,
    sequence,
    text_of,
)
from tslint.syntax.nodes import last_name

_TYPES = (External, Class, TypeExpression)
_VERSION = External("torch.__version__")
_BUILTINS = {name: External(f"builtins.{name}") for name in dir(builtins)}


def evaluate(node: ast.expr, frame: Frame) -> Value:
    handler = _HANDLERS.get(type(node))
    return handler(node, frame) if handler else Unknown("unmodelled expression")


def test(
    node: ast.expr, frame: Frame, forced: bool | None = None, wanted: bool | None = None
) -> bool:
    """Which way a condition goes.

    If it is unknown, `forced` is the way that does not raise, and `wanted` the way to guess.
    """
    if type(node) is ast.UnaryOp and type(node.op) is ast.Not:
        opposite = (None if each is None else not each for each in (forced, wanted))
        return not test(node.operand, frame, *opposite)
    if type(node) is ast.BoolOp:
        combine = all if type(node.op) is ast.And else any
        return combine(test(operand, frame, forced, wanted) for operand in node.values)
    return holds(evaluate(node, frame), node, frame, forced, wanted)


def holds(
    value: Value,
    node: ast.AST,
    frame: Frame,
    forced: bool | None = None,
    wanted: bool | None = None,
) -> bool:
    value = frame.run.settled(value)
    known = operators.truth(value)
    if known is not None:
        return known
    unknown = value if isinstance(value, Unknown) else Unknown("truth")
    return frame.run.decide(unknown, frame.site(node), forced, wanted)


def index(node: ast.expr, frame: Frame) -> Value | slice:
    if not isinstance(node, ast.Slice):
        return evaluate(node, frame)
    bounds = [
        evaluate(each, frame) if each else NONE for each in (node.lower, node.upper, node.step)
    ]
    plain = [bound.value for bound in bounds if isinstance(bound, Const)]
    valid = len(plain) == 3 and plain[2] != 0 and all(isinstance(b, int | None) for b in plain)
    return slice(*plain) if valid else Unknown("slice", slice)


def _constant(node: ast.Constant, frame: Frame) -> Value:
    literals = frame.namespace.literals
    if node not in literals:
        if isinstance(node.value, bytes) or node.value is Ellipsis:
            return Unknown("unmodelled constant")
        literals[node] = Const(node.value, frame.site(node))
    return literals[node]


def _name(node: ast.Name, frame: Frame) -> Value:
    name = node.id
    value = frame.variables.get(name) or frame.find(name)
    if value is not None and type(value) is not Unknown:
        return value
    if value is None or value.reason == "star import":
        if name == "__name__":
            return Const(frame.namespace.path.stem)
        return _BUILTINS.get(name) or Unknown("undefined")
    return frame.run.settled(value)


def _attribute(node: ast.Attribute, frame: Frame) -> Value:
    owner = evaluate(node.value, frame)
    found = objects.get_attribute(owner, frame.mangled(node.attr), frame, node)
    if (
        type(owner) is Tensor
        and type(found) is Unknown
        and (holder := holder_of(node.value, frame))
    ):
        found = holder.tags.get((last_name(node.value), node.attr), found)
    return frame.run.settled(found) if found else Unknown("no such attribute")


def holder_of(tensor: ast.expr, frame: Frame) -> Instance | None:
    """The `self` of `self.weight`."""
    match tensor:
        case ast.Attribute(ast.Name(name)) if isinstance(holder := frame.find(name), Instance):
            return holder
    return None


def _call(node: ast.Call, frame: Frame) -> Value:
    callee = evaluate(node.func, frame)
    if type(callee) is External and callee.name == "builtins.super" and not node.args:
        return _super(frame)
    return calls.call(callee, arguments_of(node, frame), frame)


def arguments_of(node: ast.Call, frame: Frame) -> Arguments:
    positional, exact = _spread(node.args, frame)
    keywords: dict[str, Value] = {}
    more_keywords = False
    for keyword in node.keywords:
        value = evaluate(keyword.value, frame)
        if keyword.arg:
            keywords[keyword.arg] = value
            continue
        more_keywords |= not (isinstance(value, Entries) and value.exact)
        if isinstance(value, Entries):
            keywords |= {k: v for k, (_, v) in value.entries.items() if isinstance(k, str)}
    return Arguments(positional, keywords, frame.site(node), not exact, more_keywords)


def _super(frame: Frame) -> Value:
    function = frame.function
    if function and function.owner and function.node.args.args:
        return Super(function.owner, frame.find(function.node.args.args[0].arg) or NONE)
    return Unknown("super")


def _spread(nodes: list[ast.expr], frame: Frame) -> tuple[list[Value], bool]:
    values: list[Value] = []
    exact = True
    for node in nodes:
        if isinstance(node, ast.Starred):
            spread = containers.items_of(evaluate(node.value, frame))
            values += spread.items
            exact &= spread.exact
        else:
            values.append(evaluate(node, frame))
    return values, exact


def _display(node: ast.List | ast.Tuple | ast.Set, frame: Frame) -> Value:
    values, exact = _spread(node.elts, frame)
    kind = list if type(node) is ast.List else tuple if type(node) is ast.Tuple else set
    return sequence(kind, containers.distinct(values) if kind is set else values, exact=exact)


def _dict(node: ast.Dict, frame: Frame) -> Value:
    result = Entries({})
    for key_node, value_node in zip(node.keys, node.values, strict=True):
        value = evaluate(value_node, frame)
        if key_node is None:
            containers.update(result, value)
        else:
            containers.put(result, evaluate(key_node, frame), value)
    return result


def _comprehension(
    node: ast.ListComp | ast.SetComp | ast.GeneratorExp | ast.DictComp, frame: Frame
) -> Value:
    inner, exact = frame.inner(), [True]
    if frame.defining:
        inner.variables.update(frame.variables)
    rounds = _rounds(node.generators, inner, exact)
    if isinstance(node, ast.DictComp):
        pairs = [(evaluate(node.key, inner), evaluate(node.value, inner)) for _ in rounds]
        known = all(containers.is_known(key) for key, _ in pairs)
        return Entries({key_of(key): (key, value) for key, value in pairs}, exact[0] and known)
    values = [evaluate(node.elt, inner) for _ in rounds]
    if type(node) is ast.SetComp:
        return containers.as_set(values, exact=exact[0])
    return sequence(list if type(node) is ast.ListComp else map, values, exact=exact[0])


def _rounds(clauses: list[ast.comprehension], frame: Frame, exact: list[bool]) -> Iterator[None]:
    if not clauses:
        yield None
        return
    clause = clauses[0]
    items = containers.items_of(evaluate(clause.iter, frame))
    exact[0] &= items.exact
    for item in list(items.items) if items.exact else containers.samples(items):
        frame.run.step()
        statements.assign(clause.target, item, frame, clause.target)
        outcomes = [operators.truth(evaluate(condition, frame)) for condition in clause.ifs]
        exact[0] &= None not in outcomes
        if False not in outcomes:
            yield from _rounds(clauses[1:], frame, exact)


def _subscript(node: ast.Subscript, frame: Frame) -> Value:
    owner = evaluate(node.value, frame)
    if isinstance(owner, External) and owner.name.startswith(("typing.", "builtins.", "torch.")):
        return TypeExpression(node, frame)
    found = containers.get_item(owner, index(node.slice, frame), frame, node)
    return frame.run.settled(found)


def _binary(node: ast.BinOp, frame: Frame) -> Value:
    left, right = evaluate(node.left, frame), evaluate(node.right, frame)
    if isinstance(node.op, ast.BitOr) and isinstance(left, _TYPES):
        return TypeExpression(node, frame)
    return operators.binary(node.op, left, right)


def _unary(node: ast.UnaryOp, frame: Frame) -> Value:
    result = operators.unary(node.op, evaluate(node.operand, frame))
    if isinstance(result, Const) and isinstance(node.operand, ast.Constant):
        return Const(result.value, frame.site(node))
    return result


def _boolean(node: ast.BoolOp, frame: Frame) -> Value:
    stops_at = isinstance(node.op, ast.Or)
    for operand in node.values[:-1]:
        value = evaluate(operand, frame)
        if holds(value, operand, frame) == stops_at:
            return frame.run.settled(value)
    return evaluate(node.values[-1], frame)


def _as_releases(right: Value, frame: Frame) -> tuple[Value, Value] | None:
    """`torch.__version__` and a text as numbers, unless only the patch level could tell."""
    named = re.match(r"(\d+)\.(\d+)", text_of(right) or "")
    if not named or (other := (int(named[1]), int(named[2]))) == frame.run.program.table.version:
        return None
    return lifted(frame.run.program.table.version), lifted(other)


def _compare(node: ast.Compare, frame: Frame) -> Value:
    left = evaluate(node.left, frame)
    if type(node.ops[0]) is ast.In:
        match node.comparators:
            case [ast.Call(ast.Name("dir"), [owner])]:
                asked = Arguments([evaluate(owner, frame), left], {}, frame.site(node))
                return calls.call(_BUILTINS["hasattr"], asked, frame)
    outcomes = []
    for operator, operand in zip(node.ops, node.comparators, strict=True):
        right = evaluate(operand, frame)
        sides = (left == _VERSION and _as_releases(right, frame)) or (left, right)
        outcomes.append(operators.compare(operator, *sides))
        left = right
    if len(outcomes) == 1:
        return outcomes[0]
    truths = [operators.truth(outcome) for outcome in outcomes]
    if False in truths:
        return FALSE
    return derived("comparison", bool, *outcomes) if None in truths else TRUE


def _conditional(node: ast.IfExp, frame: Frame) -> Value:
    return evaluate(node.body if test(node.test, frame) else node.orelse, frame)


def _formatted(node: ast.JoinedStr, frame: Frame) -> Value:
    parts = []
    for part in node.values:
        if isinstance(part, ast.FormattedValue):
            spec = text_of(evaluate(part.format_spec, frame)) if part.format_spec else ""
            value = evaluate(part.value, frame)
            if spec is None or len(spec) > 4 or part.conversion != -1:
                return Unknown("formatted string", str)
            parts.append(text_of(operators.computed(format, str, value, Const(spec))))
        else:
            parts.append(text_of(evaluate(part, frame)))
    if None in parts:
        return Unknown("formatted string", str)
    return lifted("".join(filter(None, parts)))


def _named(node: ast.NamedExpr, frame: Frame) -> Value:
    frame.variables[node.target.id] = evaluate(node.value, frame)
    return frame.variables[node.target.id]


def _yield(node: ast.Yield | ast.YieldFrom, frame: Frame) -> Value:
    value = evaluate(node.value, frame) if node.value else NONE
    if frame.at_yield:
        frame.at_yield(value)
        return NONE
    if frame.yielded is None:
        frame.yielded = Items(map, [])
    produced = value if isinstance(node, ast.YieldFrom) else Items(list, [value])
    containers.extend(frame.yielded, produced, frame.site(node), frame.run)
    return Unknown("sent to a generator")


_HANDLERS: dict[type, Callable[[Any, Frame], Value]] = {
    ast.Constant: _constant,
    ast.Name: _name,
    ast.Attribute: _attribute,
    ast.Call: _call,
    ast.List: _display,
    ast.Tuple: _display,
    ast.Set: _display,
    ast.Dict: _dict,
    ast.ListComp: _comprehension,
    ast.SetComp: _comprehension,
    ast.GeneratorExp: _comprehension,
    ast.DictComp: _comprehension,
    ast.Subscript: _subscript,
    ast.BinOp: _binary,
    ast.UnaryOp: _unary,
    ast.BoolOp: _boolean,
    ast.Compare: _compare,
    ast.IfExp: _conditional,
    ast.JoinedStr: _formatted,
    ast.NamedExpr: _named,
    ast.Yield: _yield,
    ast.YieldFrom: _yield,
    ast.Lambda: lambda node, frame: definitions.define_lambda(node, frame),
}
