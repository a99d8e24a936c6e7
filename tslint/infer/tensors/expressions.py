"""The facts about expressions."""

from __future__ import annotations

import ast
import operator
from collections.abc import Callable
from typing import Any

from tslint.infer import types
from tslint.infer.script.units import Compiled
from tslint.infer.script.values import Typed
from tslint.infer.tensors import attributes, ranks, results
from tslint.infer.tensors.facts import (
    Dtype,
    Fact,
    Inferred,
    Invocation,
    Items,
    Number,
    Parts,
    Size,
    join,
)
from tslint.infer.tensors.promotion import ANY, Operand, Rank
from tslint.syntax.nodes import children, walk

Variables = dict[str, Fact]

# Each operator's name in the tables.
OPERATORS: dict[type, str] = {
    ast.Add: "add",
    ast.Sub: "sub",
    ast.Mult: "mul",
    ast.Div: "div",
    ast.FloorDiv: "floor_divide",
    ast.Mod: "remainder",
    ast.Pow: "pow",
    ast.MatMult: "matmul",
    ast.BitAnd: "__and__",
    ast.BitOr: "__or__",
    ast.BitXor: "__xor__",
    ast.LShift: "__lshift__",
    ast.RShift: "__rshift__",
    ast.Eq: "eq",
    ast.NotEq: "ne",
    ast.Lt: "lt",
    ast.LtE: "le",
    ast.Gt: "gt",
    ast.GtE: "ge",
    ast.USub: "neg",
    ast.Invert: "bitwise_not",
}
_FOLDED: dict[type, Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: operator.pow,
}
_MAX_EXPONENT = 400
_MAX_FOLDED = 1e300


class Reader:
    """Works out the facts of expressions from those of the variables at one point."""

    def __init__(self, inferred: Inferred, result_of: Callable[[Compiled], Fact | None]) -> None:
        self.inferred = inferred
        self.compiled = inferred.compiled
        self.variables: Variables = {}
        self._result_of = result_of

    def read(self, node: ast.expr) -> Fact | None:
        handler = _HANDLERS.get(type(node), Reader._other)
        fact: Fact | None = handler(self, node)
        value = self.compiled.values.get(node)
        if type(value) is Typed and value.type == types.TENSOR:
            tensor = fact if isinstance(fact, Operand) else Operand()
            if not tensor.rank:
                fact = tensor.with_rank(
                    ranks.of_expression(self.inferred, node) or Rank.at_least(0)
                )
        if fact is not None:
            self.inferred.facts[node] = fact
        return fact

    def _other(self, node: ast.AST) -> None:
        for child in children(node):
            if isinstance(child, ast.expr):
                self.read(child)

    def _name(self, node: ast.Name) -> Fact | None:
        return self.variables.get(node.id)

    def _attribute(self, node: ast.Attribute) -> Fact | None:
        owner, value = self.read(node.value), self.compiled.values.get(node)
        if type(value) is not Typed:
            return None
        if value.type == types.INT and (name := self._dtype_named(value)):
            return Dtype(frozenset({name}) & ANY or ANY)
        if value.type == types.TENSOR and value.origin and value.origin.kind == "attribute":
            return attributes.of_attribute(value.origin, self.inferred.table)
        if isinstance(owner, Items) and node.attr in ("values", "indices"):
            is_pair = self.compiled.type_of(node.value).fields == ("values", "indices")
            return owner.items[node.attr == "indices"] if is_pair else None
        if self.compiled.type_of(node.value) != types.TENSOR:
            return None
        match node.attr:
            case "dtype":
                return Dtype(self.inferred.tensor(node.value).dtypes)
            case "shape":
                return Size(node)
        return owner if node.attr in ("T", "mT", "data") else None

    def _dtype_named(self, value: Typed) -> str | None:
        entry = self.inferred.table.lookup(value.named) if value.named else None
        return (
            entry.name.rpartition(".")[2]
            if entry and getattr(entry, "role", "") == "dtype"
            else None
        )

    def _call(self, node: ast.Call) -> Fact | None:
        func, inferred = node.func, self.inferred
        if isinstance(func, ast.Attribute):
            self.read(func.value)
        for argument in node.args:
            self.read(argument)
        for keyword in node.keywords:
            self.read(keyword.value)
        call = self.compiled.calls.get(node)
        library = inferred.library_name(func)
        is_method = call and call.receiver and call.receiver.value.type == types.TENSOR
        if library.startswith("torch.") or (call and is_method):
            name = (library or call.callee if call else library).rpartition(".")[2]
            # `torch.linalg.norm` and the like are other operators than their last names say.
            symbol = call.symbol.partition("::")[2] if call and call.symbol else name
            invocation = Invocation(node, symbol, call)
            inferred.invocations.append(invocation)
            if is_method and "squeeze_" in name and isinstance(func, ast.Attribute):
                self._forget_rank(func.value)
            return results.of_invocation(inferred, invocation)
        is_own = call and call.match and call.match.overload.signature is None
        if call and is_own and (callee := self.compiled.callee(call)):
            return self._result_of(callee)
        match node:
            case ast.Call(ast.Name("float"), [ast.Constant("inf" | "-inf" | "nan" as text)]):
                return _literal(float(text))
            case ast.Call(ast.Attribute(tensor, "tolist")):
                inferred.listings.append((node, tensor))
        return None

    def _forget_rank(self, node: ast.expr) -> None:
        if isinstance(node, ast.Name) and node.id in self.variables:
            self.variables[node.id] = Operand(self.inferred.tensor(node).dtypes)

    def _binary(self, node: ast.BinOp) -> Fact | None:
        left, right = self.read(node.left), self.read(node.right)
        found = self.compiled.type_of(node)
        if found == types.TENSOR:
            name = OPERATORS[type(node.op)]
            return results.applied(self.inferred, node, name, node.left, node.right)
        if found.kind == "List":
            sizes = [each for each in (left, right) if isinstance(each, Size)]
            is_tuple = isinstance(node.left, ast.Tuple) or isinstance(node.right, ast.Tuple)
            return Size(node) if len(sizes) + is_tuple == 2 else None
        return self._folded(node)

    def _folded(self, node: ast.BinOp) -> Number | None:
        numbers = self.inferred.number(node.left), self.inferred.number(node.right)
        values = [each.value for each in numbers if each and each.value is not None]
        fold = _FOLDED.get(type(node.op))
        if len(values) < 2 or not fold or (fold is operator.pow and abs(values[1]) > _MAX_EXPONENT):
            return None
        try:
            value = fold(*values)
        except ArithmeticError:
            return None
        is_huge = isinstance(value, int) and abs(value) > _MAX_FOLDED
        return None if is_huge or isinstance(value, complex) else _literal(value)

    def _unary(self, node: ast.UnaryOp) -> Fact | None:
        self.read(node.operand)
        name = OPERATORS.get(type(node.op))
        if name and self.compiled.type_of(node) == types.TENSOR:
            return results.applied(self.inferred, node, name, node.operand)
        number = self.inferred.number(node.operand) if name == "neg" else None
        return _literal(-number.value) if number and number.value is not None else None

    def _compare(self, node: ast.Compare) -> Fact | None:
        self._other(node)
        name = OPERATORS.get(type(node.ops[0]))
        if name and len(node.ops) == 1 and self.compiled.type_of(node) == types.TENSOR:
            return results.applied(self.inferred, node, name, node.left, node.comparators[0])
        return None

    def _subscript(self, node: ast.Subscript) -> Fact | None:
        owner, index = self.read(node.value), node.slice
        self.read(index)
        if self.compiled.type_of(node.value) == types.TENSOR:
            for part in index.elts if isinstance(index, ast.Tuple) else (index,):
                if self.inferred.tensor(part).dtypes != ANY:
                    results.applied(self.inferred, part, "index.indices", part)
        is_slice = isinstance(index, ast.Slice)
        match owner:
            case Operand(dtypes):
                return Operand(dtypes)
            case Size() if is_slice:
                return Size(node)
            case Parts(each):
                return owner if is_slice else each
            case Items(items) if isinstance(index, ast.Constant) and type(index.value) is int:
                return items[index.value] if index.value < len(items) else None
        return None

    def _conditional(self, node: ast.IfExp) -> Fact | None:
        self.read(node.test)
        return join(self.read(node.body), self.read(node.orelse))

    def _display(self, node: ast.List | ast.Tuple) -> Fact | None:
        items = tuple(map(self.read, node.elts))
        return None if any(type(each) is ast.Starred for each in node.elts) else Items(items)

    def _comprehension(self, node: ast.ListComp | ast.GeneratorExp | ast.DictComp) -> None:
        outer, self.variables = self.variables, dict(self.variables)
        for generator in node.generators:
            self.read(generator.iter)
            for name in walk(generator.target):
                self.variables.pop(getattr(name, "id", ""), None)
        self._other(node)
        self.variables = outer


def _literal(value: float) -> Number:
    return Number(frozenset({type(value).__name__}), value)


_HANDLERS: dict[type, Callable[[Reader, Any], Any]] = {
    ast.Name: Reader._name,
    ast.Attribute: Reader._attribute,
    ast.Call: Reader._call,
    ast.BinOp: Reader._binary,
    ast.UnaryOp: Reader._unary,
    ast.Compare: Reader._compare,
    ast.Subscript: Reader._subscript,
    ast.IfExp: Reader._conditional,
    **dict.fromkeys((ast.List, ast.Tuple), Reader._display),
    **dict.fromkeys((ast.ListComp, ast.GeneratorExp, ast.DictComp), Reader._comprehension),
    **dict.fromkeys((ast.Constant, ast.Lambda), lambda reader, node: None),
}
