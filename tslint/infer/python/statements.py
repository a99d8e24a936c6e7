"""Executing statements."""

from __future__ import annotations

import ast
import re
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from typing import Any, Literal

from tslint.infer.python import (
    changes,
    containers,
    contexts,
    definitions,
    expressions,
    layers,
    objects,
    operators,
)
from tslint.infer.python.frames import Frame, RaisedError
from tslint.infer.python.values import (
    NONE,
    Const,
    Imported,
    Instance,
    Items,
    Tensor,
    Unknown,
    Value,
    derived,
    widened,
)
from tslint.syntax.effects import is_pure
from tslint.syntax.guards import operands
from tslint.syntax.nodes import last_name

Exit = Literal["return", "break", "continue"] | None

_PROBED = ("AttributeError", "TypeError", "ValueError", "KeyError", "IndexError")

# Loops that visit every layer are costly, and nearly all of them only initialise weights.
_VISITS_LAYERS = re.compile(r"(named_)?(modules|parameters|buffers)")


def execute(block: list[ast.stmt], frame: Frame) -> Exit:
    run = frame.run
    for statement in block:
        run.steps -= 1
        if run.steps < 0:
            raise RaisedError
        handler = _HANDLERS.get(type(statement))
        if handler and (leaving := handler(statement, frame)):
            return leaving
    return None


def assign(target: ast.expr, value: Value, frame: Frame, statement: ast.AST) -> None:
    if type(target) is ast.Name and not (frame.defining or frame.global_names):
        frame.variables[target.id] = value
        return
    match target:
        case ast.Name("__annotations__") if frame.defining:
            objects.annotate_by_dict(frame.defining, frame.site(statement))
        case ast.Name(name) if name in frame.global_names:
            frame.run.rebind(frame.namespace, name, value)
        case ast.Name(name):
            frame.variables[name] = value
        case ast.Attribute(receiver, name):
            owner = expressions.evaluate(receiver, frame)
            if type(owner) is Tensor and (holder := expressions.holder_of(receiver, frame)):
                holder.tags[last_name(receiver), name] = value
            objects.set_attribute(
                owner, frame.mangled(name), value, frame.site(statement), frame.run
            )
        case ast.Subscript(receiver, index):
            owner, key = expressions.evaluate(receiver, frame), expressions.index(index, frame)
            changes.before_write(owner, key, value, frame.site(statement), frame.run)
            containers.set_item(owner, key, value, frame.site(statement))
        case ast.Tuple(targets) | ast.List(targets):
            for inner, part in zip(targets, _unpacked(targets, value), strict=True):
                name_or_more = inner.value if isinstance(inner, ast.Starred) else inner
                assign(name_or_more, part, frame, statement)


def _unpacked(targets: list[ast.expr], value: Value) -> list[Value]:
    parts = containers.items_of(value)
    star = next((i for i, each in enumerate(targets) if isinstance(each, ast.Starred)), None)
    if parts.exact and star is None and len(parts.items) == len(targets):
        return parts.items
    if parts.exact and star is not None and len(parts.items) >= len(targets) - 1:
        end = len(parts.items) - (len(targets) - star - 1)
        return [*parts.items[:star], Items(list, parts.items[star:end]), *parts.items[end:]]
    return [derived("unpacked", None, value) for _ in targets]


def _assign(node: ast.Assign, frame: Frame) -> None:
    value = expressions.evaluate(node.value, frame)
    for target in node.targets:
        assign(target, value, frame, node)


def _annotated(node: ast.AnnAssign, frame: Frame) -> None:
    if frame.defining and isinstance(node.target, ast.Name):
        frame.defining.annotations[node.target.id] = node.annotation
    if node.value:
        assign(node.target, expressions.evaluate(node.value, frame), frame, node)


def _augmented(node: ast.AugAssign, frame: Frame) -> None:
    left = expressions.evaluate(node.target, frame)
    right = expressions.evaluate(node.value, frame)
    grows = isinstance(left, Instance) or (isinstance(left, Items) and left.kind is list)
    if grows and isinstance(node.op, ast.Add):
        containers.extend(left, right, frame.site(node), frame.run)
    else:
        assign(node.target, operators.binary(node.op, left, right), frame, node)


def _expression(node: ast.Expr, frame: Frame) -> None:
    if type(node.value) is not ast.Constant:
        expressions.evaluate(node.value, frame)


def _return(node: ast.Return, frame: Frame) -> Exit:
    frame.result = expressions.evaluate(node.value, frame) if node.value else NONE
    return "return"


def _if(node: ast.If, frame: Frame) -> Exit:
    forced = False if _raises(node.body) else True if _raises(node.orelse) else None
    # The way that a real run went tells nothing of each operand of an `and` or an `or`.
    is_live = frame.run.is_example and frame.run.constructing and len(operands(node.test)) == 1
    if forced is None and is_live:
        forced = frame.run.program.project.observed.branch_when_built(frame.namespace.source, node)
    # In a script, one of the two runs must take the branch, which may change the model.
    wanted = None if frame.run.constructing else frame.run.unknown_is
    holds = expressions.test(node.test, frame, forced, wanted)
    return execute(node.body if holds else node.orelse, frame)


def _raises(block: list[ast.stmt]) -> bool:
    last = block[-1] if block else None
    if type(last) is ast.Assert:
        return isinstance(last.test, ast.Constant) and last.test.value == 0
    return type(last) is ast.Raise


def _for(node: ast.For, frame: Frame) -> Exit:
    if frame.run.constructing and _only_sets_weights(node, frame):
        return None
    items = containers.items_of(expressions.evaluate(node.iter, frame))

    def rounds() -> Exit:
        for item in list(items.items) if items.exact else containers.samples(items):
            assign(node.target, item, frame, node)
            if (leaving := execute(node.body, frame)) in ("return", "break"):
                return "return" if leaving == "return" else None
        return execute(node.orelse, frame)

    return rounds() if items.exact else _repeated(rounds, frame)


def _only_sets_weights(loop: ast.For, frame: Frame) -> bool:
    match loop.iter:
        case ast.Call(func=ast.Attribute(attr=name)) if _VISITS_LAYERS.fullmatch(name):
            return not changes.may_restructure(loop)
        case ast.Call(func=ast.Attribute(attr="children" | "named_children")) if frame.function:
            # A home-made `Module.apply` does what the function that it is given does.
            given = [each for each in map(layers.function_in, frame.variables.values()) if each]
            writes = changes.writes_of(frame.function.node)
            if given and not (writes.own or writes.others or writes.computes_names):
                return not any(changes.may_restructure(function.node) for function in given)
    return False


def _while(node: ast.While, frame: Frame) -> Exit:
    for _ in range(64):
        holds = operators.truth(frame.run.settled(expressions.evaluate(node.test, frame)))
        if holds is None:
            break
        if not holds:
            return execute(node.orelse, frame)
        if (leaving := execute(node.body, frame)) in ("return", "break"):
            return "return" if leaving == "return" else None
    leaving = _repeated(lambda: execute(node.body, frame), frame)
    if leaving in ("return", "break"):
        return "return" if leaving == "return" else None
    return execute(node.orelse, frame)


def _repeated(rounds: Callable[[], Exit], frame: Frame) -> Exit:
    """Run sample rounds of a loop of unknown length, and forget the numbers that they leave."""
    before = dict(frame.variables)
    frame.run.repeating += 1
    try:
        leaving = rounds()
    finally:
        frame.run.repeating -= 1
    for name, value in frame.variables.items():
        if before.get(name) is not value:
            frame.variables[name] = widened(value)
    if leaving == "return":
        frame.result = Unknown("returned from a loop of unknown length")
    return leaving


def _with(node: ast.With, frame: Frame) -> Exit:
    exits: list[Exit] = []
    with ExitStack() as patches:
        for item in node.items:
            match item.context_expr:
                case ast.Call(
                    ast.Attribute(mock, "object"), [owner, ast.Constant(str(name)), value], []
                ) if last_name(mock) == "patch":
                    if isinstance(module := expressions.evaluate(owner, frame), Imported):
                        new = expressions.evaluate(value, frame)
                        patches.enter_context(module.namespace.patched(name, new))
        contexts.around(node.items, frame, lambda: exits.append(execute(node.body, frame)))
    return exits[0]


def _try(node: ast.Try, frame: Frame) -> Exit:
    try:
        if _is_probe(node, frame) and _lacks_attribute(node.body[0], frame):
            raise RaisedError
        leaving = execute(node.body, frame)
        # A package that is not installed here may be installed where the model is scripted.
        missing = node.handlers and _missing_import(node.body, frame)
        if missing and not frame.run.decide(missing, frame.site(node)):
            raise RaisedError
        if _is_probe(node, frame) and not frame.run.decide(Unknown("probe"), frame.site(node)):
            raise RaisedError
        leaving = leaving or execute(node.orelse, frame)
    except RaisedError:
        if not node.handlers:
            raise
        leaving = execute(node.handlers[0].body, frame)
    return execute(node.finalbody, frame) or leaving


def _is_probe(node: ast.Try, frame: Frame) -> bool:
    """Whether it asks a question by failing, which an operation on abstract values never does."""
    if not frame.function or not node.handlers or _raises(node.handlers[0].body):
        return False
    caught = node.handlers[0].type
    return any(getattr(each, "id", "") in _PROBED for each in getattr(caught, "elts", [caught]))


def _lacks_attribute(statement: ast.stmt, frame: Frame) -> bool:
    """Whether it is a `getattr` without a default, of what is known not to be there."""
    match getattr(statement, "value", None):
        case ast.Call(ast.Name("getattr"), [_, _] as given, []) as call if all(map(is_pure, given)):
            asking = ast.Call(ast.copy_location(ast.Name("hasattr"), call), given, [])
            found = expressions.evaluate(ast.copy_location(asking, call), frame)
            return isinstance(found, Const) and not found.value
    return False


def _missing_import(block: list[ast.stmt], frame: Frame) -> Unknown | None:
    for statement in block:
        if isinstance(statement, ast.If) and (missing := _missing_import(statement.body, frame)):
            return missing
        if isinstance(statement, ast.Import | ast.ImportFrom) and statement.names[0].name != "*":
            value = frame.namespace.imported(statement, statement.names[0])
            if isinstance(value, Unknown):
                return value
    return None


def _match(node: ast.Match, frame: Frame) -> Exit:
    subject = expressions.evaluate(node.subject, frame)
    for case in node.cases:
        matched = _matches(case.pattern, subject, frame)
        if matched and (case.guard is None or expressions.test(case.guard, frame)):
            return execute(case.body, frame)
    return None


def _matches(pattern: ast.pattern, subject: Value, frame: Frame) -> bool:
    outcome: Value = derived("pattern", bool, subject)
    match pattern:
        case ast.MatchOr(patterns):
            return any(_matches(each, subject, frame) for each in patterns)
        case ast.MatchAs(None, name):
            frame.variables[name or "_"] = subject
            return True
        case ast.MatchValue(value):
            expected = expressions.evaluate(value, frame)
            outcome = operators.compare(ast.Eq(), frame.run.settled(subject), expected)
    return expressions.holds(outcome, pattern, frame)


def _import(node: ast.Import | ast.ImportFrom, frame: Frame) -> None:
    for alias in node.names:
        if alias.name == "*":
            continue
        name = alias.asname or alias.name.partition(".")[0]
        if frame.imports is None:
            frame.variables[name] = frame.namespace.imported(node, alias)
        else:
            frame.variables.pop(name, None)
            frame.imports[name] = partial(frame.namespace.imported_once, node, alias)


def _delete(node: ast.Delete, frame: Frame) -> None:
    for target in node.targets:
        match target:
            case ast.Attribute(receiver, name):
                owner = expressions.evaluate(receiver, frame)
                objects.delete_attribute(owner, name, frame.site(node), frame.run)
            case ast.Subscript(receiver, index):
                owner = expressions.evaluate(receiver, frame)
                containers.delete_item(owner, expressions.index(index, frame))


def _global(node: ast.Global, frame: Frame) -> None:
    frame.global_names += tuple(node.names)


def _nonlocal(node: ast.Nonlocal, frame: Frame) -> None:
    """Assignments stay in their own frame, so the enclosing function's variable is lost."""
    outer = frame.parent
    while outer:
        shared = outer.variables.keys() & node.names
        outer.variables.update((name, Unknown("bound by a function")) for name in shared)
        outer = outer.parent


def _raise(node: ast.Raise, frame: Frame) -> Exit:
    raise RaisedError


def _define(node: ast.FunctionDef | ast.AsyncFunctionDef, frame: Frame) -> None:
    name = frame.mangled(node.name) if frame.defining else node.name
    frame.variables[name] = definitions.define_function(node, frame)


def _define_class(node: ast.ClassDef, frame: Frame) -> None:
    frame.variables[node.name] = definitions.define_class(node, frame)


_HANDLERS: dict[type, Callable[[Any, Frame], Exit]] = {
    ast.Assign: _assign,
    ast.AnnAssign: _annotated,
    ast.AugAssign: _augmented,
    ast.Expr: _expression,
    ast.Return: _return,
    ast.If: _if,
    ast.For: _for,
    ast.While: _while,
    ast.With: _with,
    ast.Try: _try,
    ast.Match: _match,
    ast.Import: _import,
    ast.ImportFrom: _import,
    ast.Delete: _delete,
    ast.Global: _global,
    ast.Nonlocal: _nonlocal,
    ast.Raise: _raise,
    ast.Break: lambda node, frame: "break",
    ast.Continue: lambda node, frame: "continue",
    ast.FunctionDef: _define,
    ast.AsyncFunctionDef: _define,
    ast.ClassDef: _define_class,
}
