"""Choosing the statements of a file that some names need, without its training and its output."""

from __future__ import annotations

import ast
import copy
import re
from functools import lru_cache
from typing import AbstractSet, Iterable, Iterator, Sequence

from .statements import (
    DEFINITIONS,
    FUNCTIONS,
    IMPORTS,
    assigns_into,
    base,
    binds,
    callee,
    calls,
    executed,
    is_main_block,
    reads,
)

_TRAINING = {"backward", "step", "zero_grad", "fit"}
# The names of what a script does with a model. Weights do not matter here.
_USE = re.compile(
    r"(?i)^(print|exit|summary|watch|export|DataLoader|predict|generate|main|run)$"
    r"|(^|_)(train(ing)?_|finetune|evaluate|validate|test|benchmark|plot|save|dump)"
    r"|^(load_state_dict|load_weights|load_pretrained\w*)$"
)
_HARMLESS = ("print", "exit")
_BLOCKS = ("body", "orelse", "finalbody", "handlers")
_BRANCHING = (ast.If, ast.Try, ast.With, ast.ExceptHandler)


class Slicer:
    """Slices one list of statements. A leaf is a simple statement, a definition or a loop."""

    def __init__(self, body: Sequence[ast.stmt]) -> None:
        self.body = body
        # Each leaf with the names that decide whether it is reached.
        self.leaves = dict(_leaves(body, frozenset()))
        self.functions = {each.name: each for each in self.leaves if isinstance(each, FUNCTIONS)}
        self._modules = {
            name for each in self.leaves if isinstance(each, ast.Import) for name in binds(each)
        }
        self._affecting: dict[str, list[ast.AST]] = {}

    @property
    def is_script(self) -> bool:
        """Whether running all of it would train, evaluate or save something."""
        made = ((call, leaf) for leaf in self.leaves for call in calls(leaf))
        return any(self._is_activity(*each) for each in made if callee(each[0]) not in _HARMLESS)

    @property
    def names(self) -> set[str]:
        return {name for leaf in self.leaves for name in binds(leaf)}

    def needed(self, names: Iterable[str], leaves: Iterable[ast.AST] = ()) -> set[ast.AST]:
        """`leaves`, those that bind or change one of `names`, and all that these need in turn."""
        if not self._affecting:
            for leaf in self.leaves:
                for name in self._affected(leaf):
                    self._affecting.setdefault(name, []).append(leaf)
        found: set[ast.AST] = set()
        seen = set(names)
        pending = [*leaves, *(leaf for name in seen for leaf in self._affecting.get(name, ()))]
        while pending:
            leaf = pending.pop()
            if leaf not in found:
                found.add(leaf)
                more = reads(leaf) | self.leaves[leaf]
                if more & {"globals", "eval"}:
                    more |= {each.name for each in self.leaves if isinstance(each, DEFINITIONS)}
                pending += (each for name in more - seen for each in self._affecting.get(name, ()))
                seen |= more
        return found

    def is_activity(self, leaf: ast.AST) -> bool:
        """Whether it is what a script does with a model, and not what makes the model."""
        return any(self._is_activity(call, leaf) for call in calls(leaf))

    def called_through(self, name: str) -> set[str]:
        """A callee's name, and if the file defines it, the names of all that it calls in turn."""
        seen, pending = {name}, [name]
        while pending:
            function = self.functions.get(pending.pop())
            called = _called_by(function) - seen if function else frozenset()
            pending += called
            seen |= called
        return seen

    def _affected(self, leaf: ast.AST) -> set[str]:
        if isinstance(leaf, (*DEFINITIONS, *IMPORTS)):
            return set(binds(leaf))
        if self.is_activity(leaf):
            return set()
        names = {*binds(leaf), *assigns_into(leaf)}
        for each in executed(leaf):
            if isinstance(each, ast.Expr) and isinstance(each.value, ast.Call):
                names |= self._changed_by(each.value)
            # `for layer in model.modules(): layer.flag = True` changes `model`.
            if isinstance(each, ast.For) and binds(each.target) & _written_through(each):
                names |= reads(each.iter) - self._modules
        return names

    def _changed_by(self, call: ast.Call) -> set[str]:
        """What a call may be there to change, given that its result is not used."""
        if callee(call) == "print":
            return set()
        names = set(map(base, call.args))
        if isinstance(call.func, ast.Attribute):
            names.add(base(call.func))
        elif callee(call) in self.functions:
            inside = ast.walk(self.functions[callee(call)])
            names.update(n for each in inside if isinstance(each, ast.Global) for n in each.names)
        elif callee(call) == "exec":
            names.clear()
        return names - self._modules

    def _is_activity(self, call: ast.Call, leaf: ast.AST) -> bool:
        name = callee(call)
        if self.called_through(name) & _TRAINING:
            return True
        # `model.train()` sets a flag, and `train(model)` trains.
        if name == "train" and isinstance(call.func, ast.Name):
            return True
        if name in ("print", "trace"):
            return isinstance(leaf, ast.Expr)
        # `model = make_test_model()` is how the model is made, whatever the name says.
        builds = isinstance(leaf, ast.Assign) and not binds(leaf) & reads(leaf)
        return bool(_USE.search(name)) and not (builds and name != "DataLoader")


def pruned(node: ast.AST, keep: AbstractSet[ast.AST]) -> ast.AST | None:
    """A statement with only the leaves in `keep`; None if it holds none of them."""
    if not isinstance(node, _BRANCHING):
        return node if node in keep else None
    if keep.isdisjoint(leaves_of(node)):
        return None
    if isinstance(node, ast.Try):
        # These decide which branch runs.
        tried = (leaf for each in node.body for leaf in leaves_of(each))
        keep = {*keep, *(each for each in tried if isinstance(each, (*IMPORTS, ast.Raise)))}
    result = copy.copy(node)
    for field in _BLOCKS:
        block = getattr(node, field, None)
        if block:
            kept = [pruned(each, keep) or _emptied(each) for each in block]
            setattr(result, field, kept)
    return result


def leaves_of(node: ast.AST) -> list[ast.AST]:
    return [leaf for leaf, _ in _leaves([node], frozenset())]


def _emptied(node: ast.AST) -> ast.AST:
    nothing = ast.copy_location(ast.Pass(), node)
    if isinstance(node, ast.ExceptHandler):
        return ast.copy_location(ast.ExceptHandler(node.type, node.name, [nothing]), node)
    return nothing


def _leaves(
    block: Sequence[ast.AST], conditions: frozenset[str]
) -> Iterator[tuple[ast.AST, frozenset[str]]]:
    for node in block:
        if isinstance(node, ast.If) and is_main_block(node):
            yield from _leaves(node.orelse, conditions)
        elif isinstance(node, _BRANCHING):
            inner = [each for field in _BLOCKS for each in getattr(node, field, ())]
            header = (each for each in ast.iter_child_nodes(node) if each not in inner)
            yield from _leaves(inner, conditions.union(*map(reads, header)))
        else:
            yield node, conditions


def _written_through(loop: ast.For) -> set[str]:
    statements = (each for each in executed(loop) if isinstance(each, ast.Expr))
    made = [each.value for each in statements if isinstance(each.value, ast.Call)]
    touched = (part for call in made if callee(call) != "print" for part in (call.func, *call.args))
    return assigns_into(loop) | set(map(base, touched))


@lru_cache(maxsize=None)
def _called_by(function: ast.AST) -> frozenset[str]:
    return frozenset(callee(each) for each in ast.walk(function) if isinstance(each, ast.Call))
