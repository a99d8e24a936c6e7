"""The value of an expression in the middle of a script, from only the statements that shape it."""

from __future__ import annotations

import ast
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain

from tslint.infer.python import calls, containers, contexts, definitions, expressions, statements
from tslint.infer.python.frames import MAX_STEPS, Frame, RaisedError, Run
from tslint.infer.python.namespaces import Namespace
from tslint.infer.python.values import Arguments, Class, Function, Unknown, Value
from tslint.syntax.nodes import last_name, walk
from tslint.syntax.source import Source, kept_with_source
from tslint.syntax.statements import blocks_of, bound_names, globals_used

# A loop that scripts one model after another is followed for this many rounds.
_MAX_ROUNDS = 8
_MAX_ALIAS_DEPTH = 5
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.Import, ast.ImportFrom)

# Each enclosing block, outermost first, with the index of the statement that holds a node.
_Path = list[tuple[list[ast.stmt], int]]


def values_at(namespace: Namespace, node: ast.expr | ast.stmt, run: Run) -> Iterator[Value]:
    """What an expression evaluates to, or a definition defines, each time the code gets there."""
    path = _path_to(namespace.body or [], node)
    if not path:
        return
    in_function = any(isinstance(block[index], ast.FunctionDef) for block, index in path[:-1])
    frame = Frame(run, namespace, {}, before=None if in_function else node.lineno)
    run.globals[namespace] = frame.variables
    chosen = _slice(path, node, namespace.source, in_function=in_function)
    if in_function and not any(map(_may_change, chosen[0])):
        # Globals that are only bound come from the namespace, so that each exists only once.
        chosen[0] = []
    for reached in _descend(path, chosen, frame):
        try:
            if isinstance(node, ast.expr):
                yield expressions.evaluate(node, reached)
            else:
                statements.execute([node], reached)
                yield reached.variables[next(bound_names(node))]
        except RaisedError:
            yield Unknown("raises")


class _Block:
    """Where in a block each name is bound and read, so that a slice need not read it all."""

    def __init__(self, block: list[ast.stmt], *, is_top_level: bool) -> None:
        self._binding: dict[str, list[int]] = defaultdict(list)
        self._reading: dict[str, list[int]] = defaultdict(list)
        self._first_assigned: dict[str, int] = {}
        self._length = len(block)
        self._read: dict[ast.stmt, set[str]] = {}
        functions = {each.name: each for each in block if isinstance(each, ast.FunctionDef)}
        for index, statement in enumerate(block):
            is_plain = not isinstance(statement, _DEFINITIONS)
            # The file's own definitions come from its namespace, so that each exists only once.
            for name in bound_names(statement) if is_plain or not is_top_level else ():
                self._binding[name].append(index)
                if is_plain:
                    self._first_assigned.setdefault(name, index)
            read = self.names_read(statement) if is_plain else set()
            # A function of the script may change a variable that it is not given.
            inside = (globals_used(functions[name]) for name in read & functions.keys())
            for name in read.union(*inside):
                self._reading[name].append(index)

    def names_read(self, statement: ast.stmt) -> set[str]:
        if statement not in self._read:
            self._read[statement] = _names_read(statement)
        return self._read[statement]

    def assigns(self, name: str, before: int) -> bool:
        return self._first_assigned.get(name, before) < before

    def first_reading(self, name: str, after: int) -> int:
        """The next statement that reads a name; or the end of the block."""
        return next((each for each in self._reading.get(name, ()) if each > after), self._length)

    def latest(self, names: set[str], variables: Iterable[str], before: int) -> int:
        """The last statement that binds one of `names`, or may change one of `variables`; or -1."""
        places = chain(map(self._binding.get, names), map(self._reading.get, variables))
        counted = ((each, bisect_left(each, before)) for each in places if each)
        return max((each[count - 1] for each, count in counted if count), default=-1)


@kept_with_source
def _blocks(source: Source) -> dict[ast.stmt, _Block]:
    """By their first statements."""
    return {}


def _path_to(block: list[ast.stmt], node: ast.expr | ast.stmt) -> _Path:
    start = node.lineno, node.col_offset
    index = bisect_right(block, start, key=lambda each: (each.lineno, each.col_offset)) - 1
    holder = block[index] if index >= 0 else None
    if holder is None or start >= (holder.end_lineno or 0, holder.end_col_offset or 0):
        return []
    inner = () if holder is node else (_path_to(each, node) for each in blocks_of(holder))
    return [(block, index), *next(filter(None, inner), [])]


def _slice(
    path: _Path, node: ast.AST, source: Source, *, in_function: bool
) -> list[list[ast.stmt]]:
    """For each block, the earlier statements that bind or may change what a node depends on."""
    known = _blocks(source)
    for depth, (block, _) in enumerate(path):
        if block[0] not in known:
            known[block[0]] = _Block(block, is_top_level=not depth)
    if in_function:
        # It runs when the top level first uses it.
        top, index = path[0]
        use = known[top[0]].first_reading(getattr(top[index], "name", ""), after=index)
        path = [(top, use if isinstance(top[index], _DEFINITIONS) else index), *path[1:]]
    # A variable that is made from a needed one may be a part of it, or a handle on it.
    aliases: dict[str, int] = {}
    for _ in range(_MAX_ALIAS_DEPTH):
        chosen = _needed_by(path, node, known, aliases)
        before = len(aliases)
        for statement in chain.from_iterable(chosen):
            if not isinstance(statement, _DEFINITIONS) and not _gives_no_part(statement):
                for name in bound_names(statement):
                    aliases.setdefault(name, statement.lineno)
        if len(aliases) == before:
            break
    return chosen


def _may_change(statement: ast.stmt) -> bool:
    match statement:
        case ast.Assign([ast.Name()]) | ast.AnnAssign(ast.Name()):
            return False
    return True


def _gives_no_part(statement: ast.stmt) -> bool:
    """The result of scripting is a model of its own."""
    value = getattr(statement, "value", None)
    return isinstance(value, ast.Call) and last_name(value.func) in ("script", "trace")


def _needed_by(
    path: _Path,
    node: ast.AST,
    known: dict[ast.stmt, _Block],
    aliases: dict[str, int],
) -> list[list[ast.stmt]]:
    """`aliases` has the row from which the uses of each count."""
    needed = _names_read(node)
    chosen: list[list[ast.stmt]] = [[] for _ in path]
    for depth in reversed(range(len(path))):
        block, index = path[depth]
        holder = block[index] if index < len(block) else None
        if isinstance(holder, ast.For) and needed & set(bound_names(holder)):
            needed |= _names_read(holder.iter)
        elif isinstance(holder, ast.With):
            needed = needed.union(*(_names_read(item.context_expr) for item in holder.items))
        around = [(known[outer[0]], end) for outer, end in path[: depth + 1]]
        while True:
            variables = [n for n in needed if any(each.assigns(n, end) for each, end in around)]
            used = [(known[block[0]].latest(set(), [n], index), row) for n, row in aliases.items()]
            latest = known[block[0]].latest(needed, variables, index)
            index = max([latest, *(at for at, row in used if at >= 0 and block[at].lineno > row)])
            if index < 0:
                break
            chosen[depth].append(statement := block[index])
            match statement:
                case ast.Assign([ast.Name(name)]):
                    # What the name held before is of no account, unless the statement reads it.
                    needed.discard(name)
            needed |= known[block[0]].names_read(statement)
    return [each[::-1] for each in chosen]


def _names_read(node: ast.AST) -> set[str]:
    names = (each for each in walk(node) if isinstance(each, ast.Name))
    return {each.id for each in names if each not in getattr(node, "targets", ())}


def _descend(path: _Path, slices: list[list[ast.stmt]], frame: Frame) -> Iterator[Frame]:
    (block, index), rest, chosen = path[0], path[1:], slices[1:]
    for statement in slices[0]:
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
        if isinstance(holder, ast.With):
            contexts.enter(holder.items, frame)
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
