"""The value of an expression in the middle of a script, from only the statements that shape it."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from contextlib import suppress

from tslint.infer.eager import calls, containers, definitions, expressions, statements
from tslint.infer.eager.frames import MAX_STEPS, Frame, RaisedError, Run
from tslint.infer.eager.namespaces import Namespace, blocks_of, bound_names
from tslint.infer.eager.values import Arguments, Class, Function, Unknown, Value

# A loop that scripts one model after another is followed for this many rounds.
_MAX_ROUNDS = 8
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.Import, ast.ImportFrom)


def values_at(namespace: Namespace, node: ast.expr | ast.stmt, run: Run) -> Iterator[Value]:
    """What an expression evaluates to, or a definition defines, each time the code gets there."""
    path = _path_to(namespace.body or [], node)
    if not path:
        return
    in_function = any(isinstance(block[index], ast.FunctionDef) for block, index in path[:-1])
    frame = Frame(run, namespace, {}, before=None if in_function else node.lineno)
    chosen = _slice(path, node, top_level=not in_function)
    for reached in _descend(path, chosen, frame):
        try:
            if isinstance(node, ast.expr):
                yield expressions.evaluate(node, reached)
            else:
                statements.execute([node], reached)
                yield reached.variables[next(bound_names(node))]
        except RaisedError:
            yield Unknown("raises")


def _path_to(block: list[ast.stmt], node: ast.expr | ast.stmt) -> list[tuple[list[ast.stmt], int]]:
    """Each enclosing block, outermost first, with the index of the statement that holds a node."""
    start = node.lineno, node.col_offset
    for index, statement in enumerate(block):
        end = statement.end_lineno or 0, statement.end_col_offset or 0
        if (statement.lineno, statement.col_offset) <= start < end:
            inner = () if statement is node else (_path_to(b, node) for b in blocks_of(statement))
            return [(block, index), *next(filter(None, inner), [])]
    return []


def _slice(
    path: list[tuple[list[ast.stmt], int]], node: ast.AST, *, top_level: bool
) -> set[ast.stmt]:
    """The earlier statements that bind, or may change, the names that a node depends on."""
    needed, chosen = _names_read(node), set()
    for depth, (block, index) in reversed(list(enumerate(path))):
        if depth == 0 and not top_level:
            break
        holder = block[index]
        if isinstance(holder, ast.For) and needed & set(bound_names(holder)):
            needed |= _names_read(holder.iter)
        # The file's own definitions come from its namespace, so that each exists only once.
        earlier = [s for s in block[:index] if depth or not isinstance(s, _DEFINITIONS)]
        variables = {name for outer, end in path[: depth + 1] for name in _variables(outer[:end])}
        for statement in reversed(earlier):
            if needed & set(bound_names(statement)) or _changes(statement, needed & variables):
                chosen.add(statement)
                needed |= _names_read(statement)
    return chosen


def _variables(block: list[ast.stmt]) -> Iterator[str]:
    plain = (statement for statement in block if not isinstance(statement, _DEFINITIONS))
    return (name for statement in plain for name in bound_names(statement))


def _names_read(node: ast.AST) -> set[str]:
    return {each.id for each in ast.walk(node) if isinstance(each, ast.Name)}


def _changes(statement: ast.stmt, names: set[str]) -> bool:
    return not isinstance(statement, _DEFINITIONS) and bool(names & _names_read(statement))


def _descend(
    path: list[tuple[list[ast.stmt], int]], chosen: set[ast.stmt], frame: Frame
) -> Iterator[Frame]:
    (block, index), rest = path[0], path[1:]
    for statement in block[:index]:
        if statement in chosen:
            frame.run.steps = MAX_STEPS
            with suppress(RaisedError):
                statements.execute([statement], frame)
    frame.run.steps = MAX_STEPS
    holder = block[index]
    if not rest:
        yield frame
    elif isinstance(holder, ast.For):
        items = containers.items_of(expressions.evaluate(holder.iter, frame))
        for item in items.items[:_MAX_ROUNDS] if items.exact else containers.samples(items):
            statements.assign(holder.target, item, frame, holder)
            yield from _descend(rest, chosen, frame)
    elif isinstance(holder, ast.ClassDef):
        cls = (
            frame.find(holder.name) if frame.before is None else frame.namespace.lookup(holder.name)
        )
        defining = cls if isinstance(cls, Class) else None
        inside = Frame(frame.run, frame.namespace, {}, frame, None, defining)
        yield from _descend(rest, chosen, inside)
    elif isinstance(holder, ast.FunctionDef | ast.AsyncFunctionDef):
        yield from _descend(rest, chosen, _entered(holder, frame))
    else:
        yield from _descend(rest, chosen, frame)


def _entered(node: ast.FunctionDef | ast.AsyncFunctionDef, outer: Frame) -> Frame:
    """A function's scope with its parameters as free as if nothing called it."""
    function = Function(
        node, outer.closure(), definitions.qualified(node.name, outer), outer.defining
    )
    frame = Frame(outer.run, outer.namespace, {}, function.frame, function)
    calls.bind(function, Arguments([], {}, frame.site(node)), frame)
    for parameter in node.args.args:
        cls = outer.defining if parameter.arg == "self" else None
        if parameter.annotation and not isinstance(parameter.annotation, ast.Constant):
            annotated = expressions.evaluate(parameter.annotation, frame)
            cls = annotated if isinstance(annotated, Class) else None
        if cls and node.name != "__init__":
            arguments = Arguments([], {}, frame.site(parameter))
            frame.variables[parameter.arg] = calls.instantiate(cls, arguments, frame)
    return frame
