"""Following facts through the statements of a compiled function."""

from __future__ import annotations

import ast
from functools import reduce

from tslint.infer import types
from tslint.infer.script.units import Compiled
from tslint.infer.tensors import ranks, results
from tslint.infer.tensors.expressions import OPERATORS, Reader, Variables
from tslint.infer.tensors.facts import Fact, Inferred, Items, Parts, Size, join
from tslint.infer.tensors.promotion import Operand, Rank
from tslint.syntax.nodes import parameters, walk


def infer(compiled: Compiled) -> Inferred:
    """The facts of a function, worked out once. Nothing is assumed about its parameters."""
    inferred = compiled.dtypes
    if inferred is None:
        inferred = compiled.dtypes = Inferred(compiled)
        flow = _Flow(inferred)
        flow.run(getattr(compiled.site.node, "body", []))
        inferred.result = reduce(join, flow.returned) if flow.returned else None
    return inferred


def rank_of(compiled: Compiled, node: ast.expr) -> Rank:
    return infer(compiled).rank(node)


def _result(callee: Compiled) -> Fact | None:
    """A size or a relative rank is left out, since what it refers to is in another function."""
    result = infer(callee).result
    if not isinstance(result, Operand) or not (own := result.rank):
        return None
    return result.with_rank(Rank.at_least(own.least)) if own.base else result


class _Flow:
    def __init__(self, inferred: Inferred) -> None:
        self._inferred = inferred
        self._compiled = inferred.compiled
        self._reader = Reader(inferred, _result)
        self.returned: list[Fact | None] = []
        node, unpacked = self._compiled.site.node, ranks.of_parameters(self._compiled)
        for each in parameters(node) if isinstance(node, ast.FunctionDef) else ():
            if self._compiled.type_of(each) == types.TENSOR:
                given = unpacked.get(each.arg) or Rank.at_least(0)
                self._reader.variables[each.arg] = Operand().with_rank(given)

    def run(self, statements: list[ast.stmt]) -> bool:
        """Whether control can reach the end of the block. It does not enter a pruned one."""
        for statement in statements:
            if statement not in self._compiled.statements or not self._statement(statement):
                return False
        return True

    def _statement(self, node: ast.stmt) -> bool:
        read = self._reader.read
        match node:
            case ast.Assign(targets, value):
                self._assign(targets, value)
            case ast.AnnAssign(target, _, ast.expr() as value):
                self._assign([target], value)
            case ast.AugAssign():
                self._augment(node)
            case ast.Expr(value):
                read(value)
            case ast.Assert(test):
                read(test)
            case ast.Return(value):
                self.returned.append(read(value) if value else None)
                return False
            case ast.Raise() | ast.Break() | ast.Continue():
                return False
            case ast.If():
                return self._branch(node)
            case ast.For() | ast.While():
                self._loop(node)
            case ast.With(_, body):
                return self.run(body)
            case _:
                self._forget_assigned(node)
        return True

    def _assign(self, targets: list[ast.expr], value: ast.expr) -> None:
        fact = self._reader.read(value)
        if isinstance(value, ast.List):
            # Once it has a name, a list may be changed.
            fact = None
        for target in targets:
            if isinstance(target, ast.Subscript):
                self._reader.read(target)
                self._inferred.item_assignments.append((target, value))
            else:
                self._bind(target, fact or self._inferred.number(value))

    def _bind(self, target: ast.expr, fact: Fact | None) -> None:
        variables = self._reader.variables
        match target:
            case ast.Name(name) if fact and self._fits(target, fact):
                variables[name] = self._inferred.facts[target] = fact
            case ast.Name(name) | ast.Starred(ast.Name(name)):
                variables.pop(name, None)
            case ast.Attribute(ast.Name(name), "data"):
                variables.pop(name, None)
            case ast.Tuple(targets) | ast.List(targets):
                is_matched = isinstance(fact, Items) and len(fact.items) == len(targets)
                for index, inner in enumerate(targets):
                    item = fact.items[index] if is_matched and isinstance(fact, Items) else None
                    self._bind(inner, fact.each if isinstance(fact, Parts) else item)

    def _fits(self, target: ast.expr, fact: Fact) -> bool:
        """The compiler may convert a tensor to the number that the variable held before."""
        return isinstance(fact, Operand) == (self._compiled.type_of(target) == types.TENSOR)

    def _augment(self, node: ast.AugAssign) -> None:
        target, inferred = node.target, self._inferred
        fact = self._reader.read(target)
        self._reader.read(node.value)
        if self._compiled.type_of(target) == types.TENSOR:
            name = OPERATORS[type(node.op)]
            in_place = f"__i{name[2:]}" if name.startswith("__") else f"{name}_"
            results.applied(inferred, node, in_place, target, node.value)
        if not isinstance(fact, Operand | Size) or isinstance(node.op, ast.MatMult):
            self._bind(target, None)

    def _branch(self, node: ast.If) -> bool:
        reader = self._reader
        reader.read(node.test)
        before, ends = reader.variables, []
        for block in (node.body, node.orelse):
            reader.variables = dict(before)
            if self.run(block):
                ends.append(reader.variables)
        reader.variables = reduce(_merged, ends) if ends else {}
        return bool(ends)

    def _loop(self, node: ast.For | ast.While) -> None:
        """One pass, which knows nothing of what an earlier round may have assigned."""
        reader = self._reader
        items = reader.read(node.iter) if isinstance(node, ast.For) else None
        self._forget_assigned(node)
        before = dict(reader.variables)
        if isinstance(node, ast.While):
            reader.read(node.test)
        elif isinstance(items, Parts):
            self._bind(node.target, items.each)
        elif isinstance(items, Operand):
            self._bind(node.target, items.with_rank(self._inferred.rank(node.iter).plus(-1)))
        self.run(node.body)
        reader.variables = before

    def _forget_assigned(self, node: ast.stmt) -> None:
        variables = self._reader.variables
        kept = set()
        for inner in walk(node) if variables else ():
            if isinstance(inner, ast.AugAssign) and isinstance(inner.target, ast.Name):
                # In place, a tensor keeps its dtype.
                if isinstance(variables.get(inner.target.id), Operand):
                    kept.add(inner.target)
            elif isinstance(inner, ast.Name) and type(inner.ctx) is ast.Store and inner not in kept:
                variables.pop(inner.id, None)


def _merged(first: Variables, second: Variables) -> Variables:
    joined = {
        name: fact if fact is second.get(name) else join(fact, second.get(name))
        for name, fact in first.items()
    }
    return {name: fact for name, fact in joined.items() if fact}
