"""Evaluates expressions."""

from __future__ import annotations

import ast
import functools
from collections.abc import Callable, Sequence

from . import (
    attributes,
    calls,
    containers,
    iteration,
    operators,
    prelude,
    sequences,
    statements,
    subscripts,
    tensors,
    texts,
)
from .branches import branch, settle
from .errors import Raised, Unsupported
from .evaluation import Evaluation
from .frames import Closure, Frame, FunctionNode
from .program import type_arguments
from .spelling import negation, type_of
from .values import Value, is_dynamic_list, is_tensor

_CONVERSIONS: dict[int, Callable[[Value], Value]] = {ord("r"): repr, ord("s"): str, ord("a"): ascii}


@functools.singledispatch
def evaluate(node: ast.expr, ev: Evaluation, frame: Frame) -> Value:
    raise Unsupported(f"an expression of the kind `{type(node).__name__}` cannot be followed")


def condition(node: ast.expr, ev: Evaluation, frame: Frame) -> Value:
    """The truth of `node`: a bool, or a symbol for one."""
    match node:
        case ast.BoolOp(op, [first, *others]) if others:
            rest = functools.partial(condition, ast.BoolOp(op, others), ev, frame)
            arms = (rest, lambda: False) if isinstance(op, ast.And) else (lambda: True, rest)
            return branch(ev, condition(first, ev, frame), *arms)
        case ast.BoolOp(_, [last]):
            return condition(last, ev, frame)
    return operators.truth(ev, evaluate(node, ev, frame))


def closure(node: FunctionNode, ev: Evaluation, frame: Frame) -> Value:
    defaults = tuple(evaluate(default, ev, frame) for default in node.args.defaults)
    keywords = zip(node.args.kwonlyargs, node.args.kw_defaults, strict=True)
    keyword_defaults = {p.arg: evaluate(value, ev, frame) for p, value in keywords if value}
    return ev.heap.new(Closure(ev, node, frame, defaults, keyword_defaults))


evaluate.register(ast.Lambda, closure)


@evaluate.register
def _constant(node: ast.Constant, ev: Evaluation, frame: Frame) -> Value:
    return node.value


@evaluate.register
def _name(node: ast.Name, ev: Evaluation, frame: Frame) -> Value:
    return settle(ev, lambda: frame.load(ev, node.id))


@evaluate.register
def _named(node: ast.NamedExpr, ev: Evaluation, frame: Frame) -> Value:
    statements.assign(ev, frame, node.target, value := evaluate(node.value, ev, frame))
    return value


@evaluate.register
def _attribute(node: ast.Attribute, ev: Evaluation, frame: Frame) -> Value:
    return attributes.get(ev, evaluate(node.value, ev, frame), frame.mangled(node.attr))


@evaluate.register
def _subscript(node: ast.Subscript, ev: Evaluation, frame: Frame) -> Value:
    if not isinstance(node.value, ast.Attribute) or node.value.attr != "shape":
        return subscripts.get(ev, evaluate(node.value, ev, frame), evaluate(node.slice, ev, frame))
    # One size does not rely on the rank, as the whole shape does.
    owner, index = evaluate(node.value.value, ev, frame), evaluate(node.slice, ev, frame)
    if is_tensor(owner) and type_of(ev, index) == "int":
        return tensors.size(ev, owner, index)
    return subscripts.get(ev, attributes.get(ev, owner, "shape"), index)


@evaluate.register
def _slice(node: ast.Slice, ev: Evaluation, frame: Frame) -> Value:
    bounds = (node.lower, node.upper, node.step)
    return slice(*(bound and evaluate(bound, ev, frame) for bound in bounds))


@evaluate.register
def _binary(node: ast.BinOp, ev: Evaluation, frame: Frame) -> Value:
    left, right = evaluate(node.left, ev, frame), evaluate(node.right, ev, frame)
    return operators.binary(ev, operators.SIGNS[type(node.op)], left, right)


@evaluate.register
def _unary(node: ast.UnaryOp, ev: Evaluation, frame: Frame) -> Value:
    if isinstance(node.op, ast.Not):
        return negation(ev, condition(node.operand, ev, frame))
    return operators.unary(ev, operators.SIGNS[type(node.op)], evaluate(node.operand, ev, frame))


@evaluate.register
def _boolean(node: ast.BoolOp, ev: Evaluation, frame: Frame) -> Value:
    first, *others = node.values
    value = evaluate(first, ev, frame)
    if not others:
        return value
    rest = functools.partial(_boolean, ast.BoolOp(node.op, others), ev, frame)
    short: Callable[[], Value] = functools.partial(ev.resolve, value)
    arms = (rest, short) if isinstance(node.op, ast.And) else (short, rest)
    return branch(ev, operators.truth(ev, value), *arms)


@evaluate.register
def _compare(node: ast.Compare, ev: Evaluation, frame: Frame) -> Value:
    def chain(left: Value, position: int) -> Value:
        right = evaluate(node.comparators[position], ev, frame)
        result = operators.compare(ev, node.ops[position], left, right)
        if position + 1 == len(node.ops):
            return result
        holds = operators.truth(ev, result)
        return branch(ev, holds, lambda: chain(right, position + 1), lambda: ev.resolve(result))

    return chain(evaluate(node.left, ev, frame), 0)


@evaluate.register
def _conditional(node: ast.IfExp, ev: Evaluation, frame: Frame) -> Value:
    arms = (functools.partial(evaluate, arm, ev, frame) for arm in (node.body, node.orelse))
    return branch(ev, condition(node.test, ev, frame), *arms)


@evaluate.register(ast.Tuple)
@evaluate.register(ast.List)
def _sequence(node: ast.Tuple | ast.List, ev: Evaluation, frame: Frame) -> Value:
    cls = tuple if isinstance(node, ast.Tuple) else list
    values = _elements(node.elts, ev, frame)

    def build() -> Value:
        items = _spread(ev, node.elts, values)
        return sequences.copy(ev, items, cls) if is_dynamic_list(items) else ev.heap.new(cls(items))

    return settle(ev, build)


@evaluate.register
def _set(node: ast.Set, ev: Evaluation, frame: Frame) -> Value:
    return calls.call(ev, set, [_sequence(ast.List(node.elts), ev, frame)], {})


@evaluate.register
def _dict(node: ast.Dict, ev: Evaluation, frame: Frame) -> Value:
    result = ev.heap.new({})
    for key, value in zip(node.keys, node.values, strict=True):
        if key is None:
            calls.call_method(ev, result, "update", evaluate(value, ev, frame))
        else:
            subscripts.put(ev, result, evaluate(key, ev, frame), evaluate(value, ev, frame))
    return result


@evaluate.register
def _generator(node: ast.GeneratorExp, ev: Evaluation, frame: Frame) -> Value:
    return _comprehension(node.generators, node.elt, ev, frame)


@evaluate.register
def _list_comprehension(node: ast.ListComp, ev: Evaluation, frame: Frame) -> Value:
    return iteration.collect(ev, _comprehension(node.generators, node.elt, ev, frame))


@evaluate.register
def _set_comprehension(node: ast.SetComp, ev: Evaluation, frame: Frame) -> Value:
    return calls.call(ev, set, [_comprehension(node.generators, node.elt, ev, frame)], {})


@evaluate.register
def _dict_comprehension(node: ast.DictComp, ev: Evaluation, frame: Frame) -> Value:
    pairs = _comprehension(node.generators, ast.Tuple([node.key, node.value]), ev, frame)
    result = ev.heap.new({})
    iteration.for_each(ev, pairs, lambda pair: subscripts.put(ev, result, *pair))
    return result


@evaluate.register
def _yield(node: ast.Yield, ev: Evaluation, frame: Frame) -> None:
    frame.on_yield(node.value and evaluate(node.value, ev, frame))


@evaluate.register
def _yield_from(node: ast.YieldFrom, ev: Evaluation, frame: Frame) -> None:
    iteration.for_each(ev, evaluate(node.value, ev, frame), lambda v: frame.on_yield(v) or False)


@evaluate.register
def _formatted(node: ast.FormattedValue, ev: Evaluation, frame: Frame) -> Value:
    convert = _CONVERSIONS.get(node.conversion, lambda value: value)
    value = evaluate(node.value, ev, frame)
    specification = evaluate(node.format_spec, ev, frame) if node.format_spec else ""
    return texts.text(lambda v, spec: format(convert(v), spec), value, specification)


@evaluate.register
def _joined(node: ast.JoinedStr, ev: Evaluation, frame: Frame) -> Value:
    return texts.text(lambda *parts: "".join(parts), *_elements(node.values, ev, frame))


@evaluate.register
def _call(node: ast.Call, ev: Evaluation, frame: Frame) -> Value:
    function = evaluate(node.func, ev, frame)
    values = _elements(node.args, ev, frame)
    keywords = [(k.arg, evaluate(k.value, ev, frame)) for k in node.keywords]
    if hasattr(node, "lineno"):
        frame.line = node.lineno
    if function is super and not values:
        return attributes.Super(frame.load(ev, "__class__"), frame.first_argument)
    if function is next and isinstance(node.args[0], ast.GeneratorExp):
        function = prelude.first  # nothing else can reach the generator, so it need not run on
    if function is locals:
        return ev.heap.new({k: v for k, v in frame.variables.items() if k.isidentifier()})

    def call() -> Value:
        kwargs: dict[str, Value] = {}
        for name, value in keywords:
            entries = {name: value} if name else containers.entries(ev, value)
            if repeated := entries.keys() & kwargs.keys():
                raise Raised(TypeError(f"got multiple values for argument '{repeated.pop()}'"))
            kwargs.update(entries)
        args = _spread(ev, node.args, values)
        if is_dynamic_list(args) and calls.takes_a_list(ev.plain(function)):
            args = [args]
        elif is_dynamic_list(args) and function is zip and args.type.startswith("List[Tuple["):
            width = len(type_arguments(args.type[5:-1]))
            return calls.call(ev, prelude.transposed, [args, width], {})
        return calls.call(ev, function, sequences.static_items(ev, args), kwargs)

    return settle(ev, call)


def _elements(nodes: Sequence[ast.expr], ev: Evaluation, frame: Frame) -> list[Value]:
    return [
        iteration.collect(ev, evaluate(node.value, ev, frame))
        if isinstance(node, ast.Starred)
        else evaluate(node, ev, frame)
        for node in nodes
    ]


def _spread(ev: Evaluation, nodes: Sequence[ast.expr], values: list[Value]) -> Value:
    """A list of `values`, with the items of the starred ones. Its length may be residual."""
    items: Value = []
    for node, value in zip(nodes, values, strict=True):
        more = ev.plain(value) if isinstance(node, ast.Starred) else [value]
        if is_dynamic_list(items) or is_dynamic_list(more):
            items = sequences.concatenate(ev, items, more)
        else:
            items += more
    return items


def _comprehension(
    clauses: list[ast.comprehension], element: ast.expr, ev: Evaluation, outer: Frame
) -> Value:
    first = evaluate(clauses[0].iter, ev, outer)

    def produce(consume: Callable[[Value], Value]) -> None:
        frame = Frame(outer.function, ev.heap.new({}), outer.line, outer, outer.first_argument)

        def loop(depth: int, iterable: Value) -> None:
            def step(item: Value) -> bool:
                statements.assign(ev, frame, clauses[depth].target, item)
                tests = ast.BoolOp(ast.And(), clauses[depth].ifs or [ast.Constant(True)])
                branch(ev, condition(tests, ev, frame), inner, lambda: None)
                return False

            def inner() -> None:
                if depth + 1 == len(clauses):
                    consume(evaluate(element, ev, frame))
                else:
                    loop(depth + 1, evaluate(clauses[depth + 1].iter, ev, frame))

            iteration.for_each(ev, iterable, step)

        loop(0, first)

    return iteration.Generator(ev, produce)
