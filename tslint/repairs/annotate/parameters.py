"""Annotating parameters."""

import ast
import re
from collections.abc import Iterator

from tslint.diagnostics import Fix
from tslint.infer import problems, types
from tslint.infer.python import calls
from tslint.infer.script import casting, syntax
from tslint.infer.script.overloads import Formal
from tslint.infer.types import Type
from tslint.intents import AnnotateParameter, InsertBefore, Intent, Replace
from tslint.repairs.annotate.inference import Inference, Parameter, inference, operands
from tslint.repairs.annotate.joining import join
from tslint.repairs.annotate.spelling import DTYPE, shown, spelled
from tslint.repairs.annotate.supplies import Supply
from tslint.repairs.annotate.trials import on_trial, parameter_of, passed
from tslint.repairs.building import SCRIPTING, fix
from tslint.repairs.context import Context, RepairContext
from tslint.repairs.registry import repair
from tslint.spans import Position, Span
from tslint.syntax.nodes import decorator_names, defaults, nodes_in, without_docstring
from tslint.syntax.places import Place, place_of
from tslint.syntax.scopes import readings
from tslint.syntax.sites import Site
from tslint.syntax.uses import is_given_to

_NUMBERS = (types.INT, types.FLOAT)
# The last has a tracer call the scripted function, to which it gives sizes as tensors.
_TYPE_CHECKERS = {
    "beartype",
    "typechecked",
    "jaxtyped",
    "validate_call",
    "validate_arguments",
    "script_if_tracing",
}


@repair(problems.NoneDefault, problems.TakenForTensor, problems.AnnotationMismatch)
@repair(problems.ArgumentType, problems.NumberMismatch, problems.MissingMethod)
def annotate_parameter(ctx: Context) -> Iterator[Fix | None]:
    """For each parameter that the problem is about, in this function or in one that it calls."""
    problem, unit = ctx.problem, ctx.compiled
    blamed: list[tuple[ast.AST, ast.AST]] = []
    match problem:
        case problems.NoneDefault() | problems.TakenForTensor():
            blamed.append((problem.at.node, problem.function.original.node))
        case problems.AnnotationMismatch(role=role) if unit:
            blamed += [(problem.annotation.node, unit.site.node)] * (role == "default")
        case _:
            blamed += _declared_as(getattr(problem, "formal", None))
            blamed += ((node, unit.site.node) for node in operands(problem, unit)) if unit else ()
    for node, function in blamed:
        if parameter := inference(ctx).parameter(node, function):
            yield from _annotations_for(parameter, inference(ctx))


@repair(problems.UncheckedOptional)
def pass_optional_on(ctx: RepairContext[problems.UncheckedOptional]) -> Iterator[Fix | None]:
    """The callee gets the None in eager mode, so it is the one to deal with it."""
    call = ctx.compiled and ctx.compiled.calls.get(ctx.problem.use.node)
    formals = (f for a, f in (passed(call) if call else ()) if a.node is ctx.node)
    for node, function in _declared_as(next(formals, None)):
        parameter = (known := inference(ctx)).parameter(node, function)
        if parameter and (not node.annotation or _copes_with_none(parameter, known)):
            yield from _annotations_for(parameter, known)


def _annotations_for(parameter: Parameter, known: Inference) -> Iterator[Fix | None]:
    """The ways to give a parameter the type that it has in eager mode."""
    unit, node = parameter
    declared, given = unit.type_of(node), known.supplies(parameter)
    origin = getattr(unit.typed(node), "origin", None)
    if origin and origin.kind != "unannotated" and declared.known and declared.present != types.ANY:
        given = [Supply(declared), *given]
        kind = join(each.type for each in given)
    else:
        kind = known.choose(parameter, given)
    if declared == types.optional(types.ANY) and all(e.type == types.NONE for e in given):
        return
    if kind == declared or not kind.known or not _admits_default(parameter, kind):
        return
    if known.is_refuted(parameter, kind, given):
        yield only_ever_none(parameter, types.UNKNOWN, given, known)
    elif kind.present.kind == "Union" and known.misfit(parameter, kind).errors:
        yield _repeat_default(parameter, kind, given, known)
        yield _for_compiled_callers(parameter, given, known)
    elif types.NUMBER in kind.members and known.misfit(parameter, kind).errors:
        yield _fix(parameter, join([kind, types.FLOAT]), given, known, f"`{node.arg}` is a float")
    # A function that takes several kinds of value may serve none of them once it takes one.
    elif not _is_told_apart(parameter) or not known.misfit(parameter, kind).errors:
        yield _fix(parameter, kind, given, known, _assumption(parameter, kind, given, known))


def only_ever_none(
    parameter: Parameter, kind: Type, given: list[Supply], known: Inference
) -> Fix | None:
    """For what has no script type, such as a function, if no call gives it a value.

    Scripted code refuses a value, and then sets the variable so that the compiler knows it is None.
    """
    unit, node = parameter
    assert isinstance(unit.site.node, ast.FunctionDef)
    kind, body = types.optional(_with_any(kind.present)), without_docstring(unit.site.node)
    annotation = _annotation(parameter, kind, known)
    if not annotation or not body or {each.type for each in given} != {types.NONE}:
        return None
    code = (
        f"if {SCRIPTING}:\n"
        f'    assert {node.arg} is None, "`{node.arg}` is not supported in TorchScript"\n'
        f"    {node.arg} = None"
    )
    intents = annotation, InsertBefore(unit.site.at(body[0]).span, code)
    message = f"Take `{node.arg}` of `{unit.function.original.qualified_name}` only in eager mode"
    return Fix(message, intents, "scripted code is never given a value for it", last_resort=True)


def _with_any(kind: Type) -> Type:
    if not kind.known and not kind.args:
        return types.ANY
    return kind._replace(args=tuple(map(_with_any, kind.args)))


def _fix(
    parameter: Parameter,
    kind: Type,
    given: list[Supply],
    known: Inference,
    assumption: str | None,
    *more: Intent,
) -> Fix | None:
    kinds = {parameter: kind} | dict(_feeding(given, known))
    written = {each: _as_written(each, found, known) for each, found in kinds.items()}
    intents = [_annotation(each, found, known) for each, found in written.items()]
    if None in intents:
        return None
    if any(_is_checked(each.unit.site) for each in kinds):
        assumption = assumption or "every call meets the annotation, which a decorator enforces"
    message = f"Annotate `{parameter.node.arg}` as {shown(written[parameter])}"
    return fix(message, *filter(None, intents), *more, assuming=assumption)


def _is_checked(function: Site) -> bool:
    return any(decorator_names(e) & _TYPE_CHECKERS for e in (function.node, function.parent))


def _feeding(given: list[Supply], known: Inference) -> Iterator[tuple[Parameter, Type]]:
    """The callers' parameters on whose types the choice rests, and that have no finding.

    Left as tensors they would still compile, and be cut down to numbers at the call.
    """
    for _, site, caller, _ in given:
        if not site or not caller:
            continue
        names = {each.id for each in nodes_in(site.node, ast.Name)}
        for formal in caller.overload.formals:
            node = parameter_of(formal) if formal.name in names else None
            upstream = node and known.parameter(node, caller.site.node)
            is_open = formal.origin and formal.origin.kind == "unannotated"
            if upstream and is_open and not known.is_blamed(upstream):
                kind = known.type_of(upstream)
                if kind.known and kind != types.TENSOR:
                    yield upstream, kind
                    yield from _feeding(known.supplies(upstream), known)


def _assumption(
    parameter: Parameter, kind: Type, given: list[Supply], known: Inference
) -> str | None:
    """A wrong type is refused aloud, but for a tensor, which the compiler turns into any number."""
    untyped = next((each.site for each in given if each.type == types.UNKNOWN and each.site), None)
    unit = parameter.unit
    if untyped and kind.present in _NUMBERS:
        assumption = f"`{untyped.text}` is not a tensor"
    elif kind.present == types.INT and known.is_entry(unit) and known.callers(unit.site).strays:
        assumption = f"no caller passes a tensor for `{parameter.node.arg}`"
    else:
        return None
    as_tensor, as_number = (known.misfit(parameter, each) for each in (types.TENSOR, kind.present))
    return None if as_number.is_less(as_tensor) else assumption


def _admits_default(parameter: Parameter, kind: Type) -> bool:
    function = parameter.unit.function.original
    node = defaults(function.node).get(parameter.node.arg)
    return not node or casting.is_castable(calls.default_value(node, function), kind)


def _is_told_apart(parameter: Parameter) -> bool:
    """Whether the outcome of an `isinstance` of it is kept, which hides it from the compiler."""
    unit, node = parameter
    kept = (use for assignment in unit.nodes(ast.Assign) for use in readings(node.arg, assignment))
    return any(is_given_to(unit.site.at(use), "isinstance") for use in kept)


def _copes_with_none(parameter: Parameter, known: Inference) -> bool:
    unit, node = parameter
    trial = on_trial(known.compiler, unit, {node: types.optional(unit.type_of(node))})
    return len(trial.problems) <= len(unit.problems)


def _for_compiled_callers(
    parameter: Parameter, given: list[Supply], known: Inference
) -> Fix | None:
    """Leave out of account the callers that stay in Python, where they pass another type."""
    kind = known.type_of(parameter)
    others = (each.site for each in given if each.is_eager and join([each.type, kind]) != kind)
    other = next(others, None)
    is_useless = kind.present.kind == "Union" or kind == types.TENSOR
    if not other or parameter.node.annotation or is_useless:
        return None
    assumption = f"the call that passes `{other.text}` is not compiled"
    return _fix(parameter, kind, given, known, assumption)


def _repeat_default(
    parameter: Parameter, kind: Type, given: list[Supply], known: Inference
) -> Fix | None:
    """`stride=1`, where callers pass pairs, becomes `stride: Tuple[int, int] = (1, 1)`."""
    unit, node = parameter
    default = defaults(unit.function.original.node).get(node.arg)
    others = join(each.type for each in given if not each.site or each.site.node is not default)
    if not default or others.kind != "Tuple" or {*others.args, others} != set(kind.members):
        return None
    site = unit.site.at(default)
    code = f"({', '.join([site.text] * len(others.args))}{',' * (len(others.args) == 1)})"
    assumption = f"`{node.arg}={code}` means the same as `{node.arg}={site.text}`"
    return _fix(parameter, others, given, known, assumption, Replace(site.span, code))


def _declared_as(formal: Formal | None) -> Iterator[tuple[ast.arg, ast.AST]]:
    """A parameter's node and its function's, if that is read from source."""
    if formal and formal.origin and formal.origin.function and (node := parameter_of(formal)):
        yield node, formal.origin.function.original.node


def _as_written(parameter: Parameter, kind: Type, known: Inference) -> Type:
    if kind.present != types.INT or "dtype-annotation" not in known.compiler.table.features:
        return kind
    trial = on_trial(known.compiler, parameter.unit, {parameter.node: types.INT})
    is_dtype = "dtype" in parameter.node.arg or any(
        formal.role == "dtype" and place_of(argument.node) == Place(parameter.node.arg)
        for call in trial.calls.values()
        for argument, formal in passed(call)
    )
    return (DTYPE if kind == types.INT else types.optional(DTYPE)) if is_dtype else kind


def _annotation(parameter: Parameter, kind: Type, known: Inference) -> Intent | None:
    unit, node = parameter
    code = spelled(kind, unit.site, known.compiler)
    if not code or not known.compiler.program.project.owns(unit.site.source.path):
        return None
    if not isinstance(syntax.type_comment(unit.site), ast.FunctionType):
        return AnnotateParameter(unit.site.tight_span, node.arg, code)
    index = [formal.name for formal in unit.overload.formals].index(node.arg)
    return Replace(_in_type_comments(unit.site)[index], code)


def _in_type_comments(function: Site) -> list[Span]:
    """Where each parameter's type stands: in the one comment, or in a comment of its own."""
    assert isinstance(function.node, ast.FunctionDef)
    source, spans = function.source, []
    for row in range(function.node.lineno, function.span.end.row + 1):
        comment = re.search(r"# type:\s*(?!ignore|\s|\(\.\.\.\))(.*\S)", source.line(row))
        if not comment:
            continue
        text = comment[1] if "->" in comment[1] else f"({comment[1]}) -> None"
        offset = comment.start(1) + ("->" in comment[1])
        for each in ast.parse(text, mode="func_type").argtypes:
            columns = (offset + each.col_offset, offset + (each.end_col_offset or 0))
            spans.append(Span(source.path, *(Position(row, column) for column in columns)))
    return spans
