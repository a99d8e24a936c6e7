"""A function's parameters and result as the compiler takes them, and the check of its defaults."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import TYPE_CHECKING

from tslint.infer import problems, types
from tslint.infer.python import calls as python
from tslint.infer.python import values as eager
from tslint.infer.script import casting, hints, syntax
from tslint.infer.script.body import Body, Variable
from tslint.infer.script.overloads import Formal, Overload
from tslint.infer.script.units import Compiled
from tslint.infer.script.values import UNKNOWN, Origin, Submodule, Typed, Value
from tslint.infer.types import Type
from tslint.syntax.memo import kept_with_node
from tslint.syntax.nodes import Function, defaults
from tslint.syntax.sites import Site

if TYPE_CHECKING:
    from tslint.infer.script.compiler import Compiler

# For a function whose signature is refused, so that its callers are not blamed as well.
ANY_ARGUMENTS = Overload((), types.UNKNOWN, vararg=True)


def read_annotation(body: Body, node: ast.expr, comment_of: Site | None = None) -> Type:
    """The type that an annotation in the function being compiled stands for."""
    frame = body.compiled.function.original.frame
    whole = comment_of or body.site(node)
    indirect = comment_of is not None
    reader = hints.Reader(body.compiler, whole, frame, body.report, body.reach, False, indirect)
    return reader.read(node)


def declare(body: Body, function: eager.Function) -> Overload:
    """Bind the parameters in the body's outermost block, and return the signature."""
    node, receiver = function.node, body.compiled.receiver
    assert not isinstance(node, ast.Lambda)
    spec = node.args
    parameters = [*spec.posonlyargs, *spec.args, *spec.kwonlyargs]
    if receiver and parameters:
        own = parameters.pop(0)
        is_module = receiver.kind == "module"
        _bind(body, own, Submodule(receiver.definition) if is_module else Typed(receiver))
    written, returns, comment_of = _annotations(body, function, parameters)
    given = defaults(node)
    formals = []
    for parameter, annotation in zip(parameters, written, strict=True):
        site, default = body.site(parameter), given.get(parameter.arg)
        if annotation:
            declared = read_annotation(body, annotation, comment_of)
            kind = (
                "none-default" if declared == types.TENSOR and _is_none(default) else "annotation"
            )
            value = Typed(declared, Origin(kind, site, function))  # type: ignore[arg-type]
        else:
            value = Typed(types.TENSOR, Origin("unannotated", site, function))
        if default:
            _check_default(body, function, parameter, value, default)
        _bind(body, parameter, value)
        keyword_only = parameter in spec.kwonlyargs
        formals.append(
            Formal(parameter.arg, value.type, not default, keyword_only, origin=value.origin)
        )
    if returns:
        body.declared_result = (
            read_annotation(body, returns, comment_of),
            comment_of or body.site(returns),
        )
    for variadic in filter(None, (spec.vararg, spec.kwarg)):
        _bind(body, variadic, UNKNOWN)
    return Overload(tuple(formals), types.UNKNOWN, vararg=bool(spec.vararg or spec.kwarg))


def _bind(body: Body, parameter: ast.arg, value: Value) -> None:
    block = body.blocks[0]
    names = block.typed if isinstance(value, Typed) else block.untyped
    names[parameter.arg] = Variable(value, parameter)
    body.compiled.values[parameter] = value


def _annotations(
    body: Body, function: eager.Function, parameters: list[ast.arg]
) -> tuple[list[ast.expr | None], ast.expr | None, Site | None]:
    """The parameters' and the result's annotations; and the function, if a comment gives them."""
    comment = syntax.type_comment(function.site)
    if isinstance(comment, ast.FunctionType):
        if len(comment.argtypes) == len(parameters):
            return [*comment.argtypes], comment.returns, function.site
        if not function.node.args.vararg and not function.node.args.kwarg:
            body.report(problems.TypeComment(function.site, syntax.type_comment_row(function.site)))
    return [each.annotation for each in parameters], getattr(function.node, "returns", None), None


def _is_none(default: ast.expr | None) -> bool:
    return isinstance(default, ast.Constant) and default.value is None


def _check_default(
    body: Body, function: eager.Function, parameter: ast.arg, declared: Typed, default: ast.expr
) -> None:
    value = python.default_value(default, function)
    site, at_default = body.site(parameter), body.site(default)
    if eager.kind_of(value) is type(None):
        # None passes for a Tensor until the function is saved, which `none_defaults` is for.
        if declared.type != types.TENSOR and not casting.is_castable(value, declared.type):
            body.report(problems.NoneDefault(site, function, declared.type))
        return
    actual = casting.type_of(body.compiler, value)
    if not casting.is_castable(value, declared.type):
        if declared.origin and declared.origin.kind == "unannotated":
            body.report(problems.TakenForTensor(site, function, at_default, "default", actual))
        else:
            given = Typed(actual or types.UNKNOWN)
            body.report(
                problems.AnnotationMismatch(at_default, site, declared.type, given, "default")
            )
    elif eager.kind_of(value) in (list, dict):
        body.report(problems.MutableDefault(at_default, function, parameter.arg))


def none_defaults(overload: Overload) -> Iterator[problems.NoneDefault]:
    """The Tensor parameters that default to None, with which a function cannot be saved."""
    for formal in overload.formals:
        if formal.type == types.TENSOR and not formal.required and defaults_to_none(formal.origin):
            assert formal.origin and formal.origin.function
            yield problems.NoneDefault(formal.origin.site, formal.origin.function, formal.type)


def defaults_to_none(origin: Origin | None) -> bool:
    if origin and origin.function and isinstance(origin.site.node, ast.arg):
        return origin.site.node.arg in _with_default_none(origin.function.node)
    return False


@kept_with_node
def _with_default_none(function: Function | ast.Lambda) -> set[str]:
    return {name for name, default in defaults(function).items() if _is_none(default)}


def stub(compiler: Compiler, function: eager.Function, receiver: Type | None) -> Compiled:
    """The signature alone, of a function whose body stays in Python."""
    key = (function.node, receiver, "stub")
    if key not in compiler.functions:
        compiled = compiler.functions[key] = Compiled(function, receiver)
        body = Body(compiler, compiled)
        compiled.overload = declare(body, function.original)
        compiled.overload.result = (
            body.declared_result[0] if body.declared_result else types.UNKNOWN
        )
        # Defaults count for nothing, so only the annotations can be at fault.
        formals = compiled.overload.formals
        compiled.overload.formals = tuple(formal._replace(required=True) for formal in formals)
        kept = (p for p in compiled.problems if isinstance(p, problems.UnsupportedAnnotation))
        compiled.problems = list(kept)
        compiled.finished = True
    return compiler.functions[key]
