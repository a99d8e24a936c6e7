"""Calls: of operators, of torch's functions, and of the user's functions, methods and modules."""

from __future__ import annotations

import ast

from tslint.infer import problems, types
from tslint.infer.python import lineage
from tslint.infer.python import values as eager
from tslint.infer.script import (
    blame,
    builtin_forms,
    classes,
    expressions,
    library_calls,
    members,
    mismatches,
    overloads,
    signatures,
)
from tslint.infer.script.body import Body
from tslint.infer.script.values import (
    TENSOR,
    UNKNOWN,
    Argument,
    Call,
    Form,
    Held,
    Method,
    Overloaded,
    Submodule,
    Typed,
    Unrolled,
    Value,
)
from tslint.infer.types import Type

# None where a starred list or `**` makes the arguments unknowable.
Arguments = tuple[Argument, ...] | None


def compile_call(body: Body, callee: Value, node: ast.Call, hint: Type | None) -> Value:
    match callee:
        case Form():
            return builtin_forms.call(body, callee, node, hint)
        case Overloaded():
            return apply(body, callee, arguments_of(body, node), node)
        case Submodule(module_type):
            return call_module(body, module_type.type, node)
        case Method(function, receiver):
            return call_function(body, function, receiver, arguments_of(body, node), node)
        case Held(eager.Function() as function) if not isinstance(function.node, ast.Lambda):
            return call_function(body, function, None, arguments_of(body, node), node)
        case Held(eager.External() as external):
            return library_calls.call(body, external, node, hint)
        case Held(eager.Class() as cls):
            return _construct(body, cls, node)
        case Held(eager.Bound(function, eager.Class())):
            # A classmethod is compiled with its class in the first parameter's place.
            return call_function(body, function, types.UNKNOWN, arguments_of(body, node), node)
        case Unrolled() | Typed(Type("Tuple")) if _is_slice_of_modules(body, node.func):
            body.report(problems.ModuleAsValue(body.site(node), "slice-called", None))
        case Typed():
            return _call_value(body, callee, node)
        case _:
            expressions.as_typed(body, callee, node.func)
    return skip(body, node)


def _is_slice_of_modules(body: Body, node: ast.expr) -> bool:
    return isinstance(node, ast.Subscript) and type(body.compiled.values[node.value]) is Submodule


def skip(body: Body, node: ast.Call) -> Typed:
    """Look through the arguments of a failed or unknown call, and ask nothing of them."""
    for argument in (*node.args, *(keyword.value for keyword in node.keywords)):
        if isinstance(argument, ast.Starred):
            expressions.spread(body, argument)
        else:
            expressions.sugared(body, argument)
    return UNKNOWN


def arguments_of(body: Body, node: ast.Call) -> Arguments:
    arguments: list[Argument] = []
    complete = True
    for each in node.args:
        if isinstance(each, ast.Starred):
            spread = expressions.spread(body, each)
            arguments += [Argument(each, value) for value in spread or ()]
            complete &= spread is not None
        else:
            arguments.append(_argument(body, each, expressions.typed(body, each)))
    for keyword in node.keywords:
        compile_value = expressions.typed if keyword.arg else expressions.sugared
        value = compile_value(body, keyword.value)
        complete &= keyword.arg is not None
        if isinstance(value, Typed):
            arguments.append(_argument(body, keyword.value, value, keyword))
    return tuple(arguments) if complete else None


def _argument(
    body: Body, node: ast.expr, value: Typed, keyword: ast.keyword | None = None
) -> Argument:
    if not isinstance(node, ast.Tuple | ast.List):
        return Argument(node, value, keyword)
    return Argument(node, value, keyword, tuple(filter(None, map(body.compiled.typed, node.elts))))


def apply(body: Body, callee: Overloaded, arguments: Arguments, node: ast.AST) -> Typed:
    """Match arguments against overloads, and give the result."""
    if arguments is None or not callee.overloads:
        results = {overload.result for overload in callee.overloads}
        return TENSOR if results == {types.TENSOR} else UNKNOWN
    name, candidates, symbol, receiver = callee
    match = overloads.resolve(candidates, blame.given(arguments, receiver))
    call = Call(body.site(node), name, candidates, arguments, symbol, receiver, match)
    body.compiled.calls[node] = call
    if match is None:
        if body.doubt:
            return UNKNOWN
        found, result = mismatches.explain(call, body.compiler.table)
        for problem in found:
            body.report(problem)
        return Typed(result)
    if call.symbol:
        body.report(mismatches.partial_like(call))
    return Typed(match.result)


def operator(body: Body, name: str, symbol: str, operands: list[Argument], node: ast.AST) -> Typed:
    callee = Overloaded(name, body.compiler.operator(symbol), symbol)
    return apply(body, callee, tuple(operands), node)


def call_function(
    body: Body, function: eager.Function, receiver: Type | None, arguments: Arguments, node: ast.AST
) -> Typed:
    site = body.site(node)
    name = function.original.qualified_name.rpartition("<locals>.")[2]
    if isinstance(function.original.node, ast.Lambda):
        return UNKNOWN
    if "cached" in function.marks:
        body.report(problems.PythonCallAtSave(site, function, "cached"))
        return UNKNOWN
    if function.marks & {"ignore", "unused"}:
        return _call_python(body, function, receiver, arguments, node)
    units = members.compile_method(body.compiler, function, receiver)
    if not all(unit.finished for unit in units):
        if not function.overloads:
            body.report(problems.RecursiveCall(site, function))
        return UNKNOWN
    if any(unit.overload.vararg for unit in units):
        arguments = None
    result = apply(body, Overloaded(name, tuple(unit.overload for unit in units)), arguments, node)
    call = body.compiled.calls.get(node)
    matched = call.match.overload if call and call.match and len(units) > 1 else None
    for unit in units:
        if matched in (None, unit.overload):
            body.reach(unit, node)
            for problem in signatures.none_defaults(unit.overload):
                body.report(problem._replace(use=site))
    if len(units) > 1:
        return result
    return Typed(units[0].overload.result, units[0].result_origin)


def _call_python(
    body: Body, function: eager.Function, receiver: Type | None, arguments: Arguments, node: ast.AST
) -> Typed:
    stub = signatures.stub(body.compiler, function, receiver)
    body.reach(stub, node)
    if "unused" not in function.marks:
        body.report(problems.PythonCallAtSave(body.site(node), function, "ignore"))
    elif len(body.blocks) == 1 and body.result is None and body.compiled.function.name == "forward":
        body.report(problems.UnusedCall(body.site(node), function))
    if not stub.overload.vararg:
        apply(body, Overloaded(function.qualified_name, (stub.overload,)), arguments, node)
    return Typed(stub.overload.result)


def call_module(body: Body, module: Type, node: ast.Call) -> Typed:
    module_type = module.definition
    arguments = arguments_of(body, node)
    function = members.forward_of(module_type)
    if function and "staticmethod" not in function.marks:
        return call_function(body, function, module, arguments, node)
    callee = members.forward_overloads(body.compiler, module_type)
    if callee is None:
        body.report(problems.MissingForward(body.site(node), module_type))
        return UNKNOWN
    if module_type.container == "Sequential" and arguments and len(arguments) == 1:
        given = arguments[0].value.type
        if given.present.kind not in ("Tensor", "Unknown", "NoneType"):
            body.report(problems.SequentialInput(body.site(node), module_type, given, None))
            return UNKNOWN
    return apply(body, Overloaded(f"{module_type.name}.forward", callee), arguments, node)


def _call_value(body: Body, callee: Typed, node: ast.Call) -> Typed:
    site, origin = body.site(node), callee.origin
    match callee.type:
        case Type("Unknown") | Type("class", definition=None):
            pass
        case Type("class") if method := special_method(callee.type, "call"):
            return call_function(body, method, callee.type, arguments_of(body, node), node)
        case Type("module") | Type("Union", (Type("module"), *_)):
            body.report(problems.ModuleAsValue(site, "called", origin and origin.site))
        case _:
            blamed = blame.of_none(callee, site.at(node.func)) or blame.of_origin(
                callee, site, None
            )
            body.report(blamed or problems.NotCallable(site, callee))
    return skip(body, node)


def special_method(found: Type, name: str) -> eager.Function | None:
    """The method, such as `__add__`, by which one of the user's classes takes on an operator."""
    is_own = found.kind == "class" and found.definition
    return own_method(found.definition.cls, f"__{name}__") if is_own else None


def call_special(
    body: Body, owner: Argument, name: str, arguments: Arguments, node: ast.AST
) -> Typed:
    """Apply an operator to an object or a module, which must define the method for it."""
    found = owner.value.type
    cls = getattr(found.definition, "cls", None)
    if method := special_method(found, name):
        return call_function(body, method, found, arguments, node)
    if (
        cls
        and not lineage.find(cls, f"__{name}__")
        and "dataclass" not in getattr(cls, "marks", ())
    ):
        body.report(problems.MissingMethod(body.site(node), owner.value, f"__{name}__", False))
    return UNKNOWN


def own_method(cls: eager.Class, name: str) -> eager.Function | None:
    """A script class has only the methods in its own body."""
    found = cls.variables.get(name)
    return found if isinstance(found, eager.Function) else None


def _construct(body: Body, cls: eager.Class, node: ast.Call) -> Value:
    site, compiler = body.site(node), body.compiler
    if classes.is_exception(cls):
        return builtin_forms.call(body, Form("exception"), node, None)
    if classes.is_module_class(compiler, cls):
        body.report(problems.ModuleInForward(site, cls.name))
        return skip(body, node)
    if lineage.inherits(cls, "torch.autograd.Function"):
        body.report(problems.PythonCallAtSave(site, cls, "autograd"))
        return skip(body, node)
    found = classes.class_type(compiler, cls)
    unit = compiler.classes.get(cls)
    if unit is None or found is None:
        return skip(body, node)
    body.reach(unit, node)
    if unit.constructor is None:
        if "__init__" not in cls.variables:
            reason = "enum-call" if found.kind == "enum" else "no-init"
            body.report(problems.UnscriptableClass(site, cls, reason))  # type: ignore[arg-type]
        skip(body, node)
    elif unit.constructor.vararg:
        skip(body, node)
    else:
        apply(body, Overloaded(cls.name, (unit.constructor,)), arguments_of(body, node), node)
    return Typed(found)
