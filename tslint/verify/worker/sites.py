"""The straight line of statements that leads to a call in the user's code."""

from __future__ import annotations

import ast
from itertools import islice, takewhile
from typing import Any, Iterable, Iterator

from .programs import Program, Workspace
from .statements import FUNCTIONS, callee, executed, reads

_MAX_CONFIGURATIONS = 8


class Loops:
    """Picks one round of each loop around a site. Every combination is a configuration."""

    def __init__(self, configuration: int) -> None:
        self._configuration = configuration
        self._lengths: dict[int, int] = {}

    @property
    def configurations(self) -> int:
        return min(self._combinations(None), _MAX_CONFIGURATIONS)

    def pick(self, row: int, values: Iterable[Any]) -> Any:
        rounds = list(islice(values, _MAX_CONFIGURATIONS))
        self._lengths[row] = len(rounds)
        return rounds[self._configuration // self._combinations(row) % len(rounds)]

    def _combinations(self, before: int | None) -> int:
        count = 1
        for row, length in self._lengths.items():
            if row == before:
                break
            count *= length
        return count


def reach(
    workspace: Workspace, path: str, module: str, name: str, ordinal: int
) -> tuple[Program, ast.Call]:
    """The `ordinal`th call of `name` in a file, and a program in which it can be evaluated.

    The program calls `__pick__(row, values)` for a loop, and `__guess__(name)` for a parameter
    that no caller in the file supplies.
    """
    tree = workspace.tree(path)
    parents = {child: node for node in ast.walk(tree) for child in ast.iter_child_nodes(node)}
    call = _calls_of(name, parents)[ordinal]
    ancestors = list(_ancestors(call, parents))
    steps = _steps_to(call, parents, set())
    if any(isinstance(each, FUNCTIONS) for each in ancestors):
        program = workspace.module(path, module)
        program.extend(steps)
        return program, call
    earlier = list(takewhile(lambda each: each not in ancestors, tree.body))
    return workspace.script(path, module, earlier + steps), call


def _calls_of(name: str, nodes: Iterable[ast.AST]) -> list[ast.Call]:
    found = [each for each in nodes if isinstance(each, ast.Call) and callee(each) == name]
    return sorted(found, key=lambda call: (call.lineno, call.col_offset))


def _ancestors(node: ast.AST, parents: dict[ast.AST, ast.AST]) -> Iterator[ast.AST]:
    while node in parents:
        node = parents[node]
        yield node


def _steps_to(node: ast.AST, parents: dict[ast.AST, ast.AST], seen: set[ast.AST]) -> list[ast.stmt]:
    """What runs before `node`, from the start of the top-level statement that leads to it."""
    steps: list[ast.stmt] = []
    for parent in _ancestors(node, parents):
        if isinstance(parent, (ast.Module, ast.ClassDef)):
            break
        for field in ("body", "orelse", "finalbody"):
            block = getattr(parent, field, None)
            if isinstance(block, list) and node in block:
                steps[:0] = block[: block.index(node)]
        if isinstance(parent, FUNCTIONS):
            seen.add(parent)
            for caller in _calls_of(parent.name, parents):
                if isinstance(caller.func, ast.Name) and seen.isdisjoint(
                    _ancestors(caller, parents)
                ):
                    return _steps_to(caller, parents, seen) + _parameters(parent, caller) + steps
            steps[:0] = _parameters(parent, None)
        loops = [parent] if isinstance(parent, ast.For) else getattr(parent, "generators", [])
        for loop in reversed(loops):
            if node is not loop and node is not loop.iter:
                picked = _call("__pick__", str(loop.iter.lineno), loop.iter)
                steps.insert(0, _assign(loop.target, picked, loop.iter))
        if isinstance(parent, ast.With) and node in parent.body:
            # Kept whole, as its files must be open while its statements run.
            count = parent.body.index(node)
            if count and any(item.optional_vars for item in parent.items):
                steps[:count] = [ast.copy_location(ast.With(parent.items, steps[:count]), parent)]
        node = parent
    return [step for step in steps if not any(isinstance(n, ast.Return) for n in executed(step))]


def _parameters(
    function: ast.FunctionDef | ast.AsyncFunctionDef, caller: ast.Call | None
) -> list[ast.stmt]:
    spec = function.args
    positional = [each.arg for each in (*getattr(spec, "posonlyargs", ()), *spec.args)]
    keyword_only = [each.arg for each in spec.kwonlyargs]
    values = {name: _call("__guess__", repr(name)) for name in positional + keyword_only}
    values.update(zip(reversed(positional), reversed(spec.defaults)))
    values.update((name, value) for name, value in zip(keyword_only, spec.kw_defaults) if value)
    if caller and not any(isinstance(each, ast.Starred) for each in caller.args):
        values.update(zip(positional, caller.args))
        values.update((each.arg, each.value) for each in caller.keywords if each.arg in values)
    if spec.kwarg:
        values[spec.kwarg.arg] = ast.Dict([], [])
    # Caller and callee share one namespace here, so arguments are read before names are bound.
    early = {}
    for name, value in values.items():
        if reads(value) & (values.keys() - {name}):
            early[f"__{name}_argument__"] = value
            values[name] = ast.Name(f"__{name}_argument__", ast.Load())
    assigned = {**early, **values}.items()
    return [_assign(ast.Name(name, ast.Store()), value, function) for name, value in assigned]


def _call(name: str, literal: str, *rest: ast.expr) -> ast.expr:
    first = ast.parse(literal, mode="eval").body
    return ast.Call(ast.Name(name, ast.Load()), [first, *rest], [])


def _assign(target: ast.expr, value: ast.expr, place: ast.AST) -> ast.stmt:
    return ast.fix_missing_locations(ast.copy_location(ast.Assign([target], value), place))
