"""Typing expressions."""

from __future__ import annotations

import ast
from collections.abc import Callable
from typing import Any

from tslint import tables
from tslint.infer import problems, types
from tslint.infer.python import values as eager
from tslint.infer.script import (
    attributes,
    blame,
    calls,
    conditions,
    displays,
    library_calls,
    subscripts,
    variables,
)
from tslint.infer.script.body import Body
from tslint.infer.script.values import (
    STR,
    UNKNOWN,
    VARIES,
    Argument,
    Form,
    Held,
    Iteration,
    Origin,
    Submodule,
    Typed,
    Unrolled,
    Value,
)
from tslint.infer.types import Type

# Each operator's sign, its name among the compiler's operators, and its special method.
OPERATORS: dict[type, tuple[str, str, str]] = {
    ast.Add: ("+", "add", "add"),
    ast.Sub: ("-", "sub", "sub"),
    ast.Mult: ("*", "mul", "mul"),
    ast.Div: ("/", "div", "truediv"),
    ast.FloorDiv: ("//", "floordiv", "floordiv"),
    ast.Mod: ("%", "remainder", "mod"),
    ast.Pow: ("**", "pow", "pow"),
    ast.MatMult: ("@", "matmul", "matmul"),
    ast.BitAnd: ("&", "__and__", "and"),
    ast.BitOr: ("|", "__or__", "or"),
    ast.BitXor: ("^", "__xor__", "xor"),
    ast.LShift: ("<<", "__lshift__", "lshift"),
    ast.RShift: (">>", "__rshift__", "rshift"),
    ast.Eq: ("==", "eq", "eq"),
    ast.NotEq: ("!=", "ne", "ne"),
    ast.Lt: ("<", "lt", "lt"),
    ast.LtE: ("<=", "le", "le"),
    ast.Gt: (">", "gt", "gt"),
    ast.GtE: (">=", "ge", "ge"),
    ast.In: ("in", "__contains__", "contains"),
    ast.NotIn: ("not in", "__contains__", "contains"),
    ast.USub: ("-", "neg", "neg"),
    ast.Invert: ("~", "bitwise_not", "invert"),
}


def sugared(body: Body, node: ast.expr, hint: Type | None = None) -> Value:
    """Compile an expression that need not be a value: it may be called, looped over or named.

    `hint` is the type that an annotation asks for, which empty containers take on.
    """
    handler = _HANDLERS.get(type(node))
    value = body.compiled.values[node] = handler(body, node, hint) if handler else UNKNOWN
    return value


def typed(body: Body, node: ast.expr, hint: Type | None = None) -> Typed:
    value = sugared(body, node, hint)
    return value if type(value) is Typed else as_typed(body, value, node)


def as_typed(body: Body, value: Value, node: ast.expr) -> Typed:
    site = body.site(node)
    match value:
        case Typed():
            return value
        case Submodule(module_type):
            return Typed(module_type.type, Origin("first-class", site))
        case Unrolled(items, exact):
            parts = [as_typed(body, item, node).type for item in items]
            return Typed(types.tuple_of(parts), Origin("first-class", site)) if exact else UNKNOWN
        case Held():
            body.report(_python_value(body, value, node))
        case Iteration("unknown"):
            pass
        case _:
            body.report(problems.NotAValue(site, noun(value)))
    return UNKNOWN


def noun(value: Value) -> str:
    """What something is that is no value to the compiler."""
    match value:
        case Iteration(name):
            return f"`{name}`"
        case Unrolled():
            return "a sequence that is unrolled"
        case Form("slice object"):
            return "a slice"
        case Form("int" | "float" | "bool" | "str" | "list" | "tuple" | "dict") | Held(
            eager.Class()
        ):
            return "a class"
        case Form("raised"):
            return "an exception"
    return "a function"


def _python_value(body: Body, value: Held, node: ast.expr) -> problems.Problem | None:
    site, held = body.site(node), value.value
    if isinstance(held, eager.Function | eager.Class | eager.TypeExpression):
        is_lambda = isinstance(held, eager.Function) and isinstance(held.node, ast.Lambda)
        if not is_lambda:
            return problems.NotAValue(
                site, "a function" if isinstance(held, eager.Function) else "a class"
            )
    if not isinstance(held, eager.External):
        return problems.GlobalValue(site, held, value.enclosed)
    entry = body.compiler.table.lookup(held.name)
    if isinstance(entry, tables.Class):
        if library_calls.is_legacy(held.name):
            return problems.LegacyConstructor(site, held.name)
        return problems.NotAValue(site, "a class")
    if isinstance(entry, tables.Absent):
        return problems.UnsupportedFunction(site, held.name, exists=False)
    if isinstance(entry, tables.Constant | tables.Opaque) or held.name.startswith("sys.float_info"):
        return problems.GlobalValue(site, held, value.enclosed)
    # A name that the tables do not cover may be a constant, if it is read through its module.
    is_numpy_type = held.name.startswith(("numpy.float", "numpy.int", "numpy.uint", "numpy.bool"))
    if entry or is_numpy_type or isinstance(node, ast.Name):
        is_class = is_numpy_type or held.name.rpartition(".")[2][:1].isupper()
        return problems.NotAValue(site, "a class" if is_class else "a function")
    return None


def spread(body: Body, node: ast.Starred) -> list[Typed] | None:
    """The values of a starred expression, or None if their number is not known."""
    value = sugared(body, node.value)
    if isinstance(value, Unrolled):
        value = as_typed(body, value, node.value)
    found = value.type if isinstance(value, Typed) else None
    if found and found.kind == "Tuple":
        return [Typed(element) for element in found.args]
    if found != types.UNKNOWN and value != Iteration("unknown", UNKNOWN):
        site = body.site(node)
        blamed = (
            blame.of_parameter(value.origin, site, None, "used")
            if isinstance(value, Typed)
            else None
        )
        body.report(blamed or problems.StarredList(site, found))
    return None


def _constant(body: Body, node: ast.Constant, hint: Type | None) -> Value:
    value = node.value
    if value is Ellipsis:
        body.report(problems.UnsupportedSyntax(body.site(node), "`...` outside an index"))
    elif type(value) is int and value > 2**63:
        body.report(problems.UnsupportedSyntax(body.site(node), "an integer beyond 64 bits"))
    found = types.OF_PYTHON_TYPE.get(type(value))
    return Typed(found, constant=value) if found else UNKNOWN


def _attribute(body: Body, node: ast.Attribute, hint: Type | None) -> Value:
    return attributes.read(body, sugared(body, node.value), node.attr, node, node.value)


def _call(body: Body, node: ast.Call, hint: Type | None) -> Value:
    return library_calls.of_einops(body, node) or calls.compile_call(
        body, sugared(body, node.func), node, hint
    )


def binary(body: Body, op: ast.AST, left: Argument, right: Argument, node: ast.AST) -> Typed:
    sign, name, special = OPERATORS[type(op)]
    if name == "__contains__":
        left, right = right, left
    first, second = left.value.type, right.value.type
    if method := calls.special_method(first, special):
        return calls.call_function(body, method, first, (right,), node)
    if first.kind == "class" and (
        not first.definition or "dataclass" in first.definition.cls.marks
    ):
        return UNKNOWN
    if first.kind == "module" and name == "__contains__" and first.definition.container:
        return Typed(types.BOOL)
    if name == "add" and first.kind == second.kind == "Tuple":
        return Typed(types.tuple_of(first.args + second.args))
    if name == "remainder" and first == types.STR:
        return STR
    if name in ("eq", "ne") and {first.kind, second.kind} & {"NoneType", "Optional"}:
        if types.UNKNOWN not in (first, second):
            body.report(problems.NoneComparison(body.site(node), left.value, right.value))
        return UNKNOWN
    result = calls.operator(body, sign, f"aten::{name}", [left, right], node)
    if name == "pow" and first == second == types.INT:
        return result._replace(origin=Origin("power", body.site(node)))
    if result.type == types.FLOAT:
        # Arithmetic hands on the float that `**` made of two ints.
        powers = (o for o in (left.value.origin, right.value.origin) if o and o.kind == "power")
        return result._replace(origin=next(powers, None))
    if (
        result.type.kind == "List"
        and left.value.origin
        and left.value.origin.kind in ("empty", "mixed")
    ):
        return result._replace(origin=left.value.origin)
    return result


def _binary(body: Body, node: ast.BinOp, hint: Type | None) -> Value:
    left, right = (Argument(each, typed(body, each)) for each in (node.left, node.right))
    return binary(body, node.op, left, right, node)


def _unary(body: Body, node: ast.UnaryOp, hint: Type | None) -> Value:
    if isinstance(node.op, ast.Not):
        return conditions.as_value(conditions.compile_condition(body, node))
    operand = typed(body, node.operand)
    if isinstance(node.op, ast.UAdd):
        return operand
    sign, name, special = OPERATORS[type(node.op)]
    constant = operand.constant
    if name == "neg" and type(constant) in (int, float):
        return operand._replace(constant=-constant)  # type: ignore[operator]
    if method := calls.special_method(operand.type, special):
        return calls.call_function(body, method, operand.type, (), node)
    return calls.operator(body, sign, f"aten::{name}", [Argument(node.operand, operand)], node)


def _compare(body: Body, node: ast.Compare, hint: Type | None) -> Value:
    if len(node.ops) > 1 or isinstance(node.ops[0], ast.Is | ast.IsNot):
        return conditions.as_value(conditions.compile_condition(body, node))
    left, right = (Argument(each, typed(body, each)) for each in (node.left, node.comparators[0]))
    return binary(body, node.ops[0], left, right, node)


def _boolean(body: Body, node: ast.BoolOp, hint: Type | None) -> Value:
    conditions.compile_condition(body, node)
    return Typed(types.BOOL, Origin("boolean", body.site(node)), VARIES)


def _formatted(body: Body, node: ast.JoinedStr, hint: Type | None) -> Value:
    for part in node.values:
        if isinstance(part, ast.FormattedValue):
            typed(body, part.value)
    return STR


def _named(body: Body, node: ast.NamedExpr, hint: Type | None) -> Value:
    value = sugared(body, node.value)
    variables.bind(body, node.target, value)
    # The `:=` is refused. That its name ends with an operand of `and` is no second problem.
    variables.lose(body, node.target.id, lambda use: None)
    return value


_HANDLERS: dict[type, Callable[[Body, Any, Type | None], Value]] = {
    ast.Constant: _constant,
    ast.Name: lambda body, node, hint: variables.read(body, node),
    ast.Attribute: _attribute,
    ast.Call: _call,
    ast.Subscript: lambda body, node, hint: subscripts.read(body, node, hint),
    ast.BinOp: _binary,
    ast.UnaryOp: _unary,
    ast.Compare: _compare,
    ast.BoolOp: _boolean,
    ast.IfExp: lambda body, node, hint: conditions.conditional(body, node, hint),
    ast.JoinedStr: _formatted,
    ast.NamedExpr: _named,
    **dict.fromkeys(
        (ast.List, ast.Tuple, ast.Dict, ast.ListComp, ast.GeneratorExp, ast.DictComp),
        lambda body, node, hint: displays.compile_display(body, node, hint),
    ),
}
