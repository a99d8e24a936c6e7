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
from tslint.intents import AnnotateParameter, Intent, Replace
from tslint.repairs.annotate.inference import Inference, Parameter, inference, operands
from tslint.repairs.annotate.joining import join
from tslint.repairs.annotate.spelling import DTYPE, shown, spelled
from tslint.repairs.annotate.supplies import Supply
from tslint.repairs.annotate.trials import parameter_of, passed
from tslint.repairs.context import RepairContext
from tslint.repairs.registry import repair
from tslint.spans import Position, Span
from tslint.syntax.nodes import defaults
from tslint.syntax.sites import Site

_NUMBERS = (types.INT, types.FLOAT)


@repair(problems.NoneDefault, problems.TakenForTensor)
def annotate_parameter(
    ctx: RepairContext[problems.NoneDefault | problems.TakenForTensor],
) -> Iterator[Fix | None]:
    problem = ctx.problem
    known = inference(ctx)
    if parameter := known.parameter(problem.at.node, problem.function.original.node):
        yield from annotations_for(parameter, known)


@repair(problems.ArgumentType, problems.NumberMismatch)
def admit_argument(
    ctx: RepairContext[problems.ArgumentType | problems.NumberMismatch],
) -> Iterator[Fix | None]:
    """For an annotation that leaves out what the function is given in eager mode."""
    problem = ctx.problem
    if not problem.formal or not parameter_of(problem.formal):
        return
    known = inference(ctx)
    if parameter := _own_parameter(problem.formal, known):
        yield from annotations_for(parameter, known)


@repair(problems.UncheckedOptional)
def pass_optional_on(ctx: RepairContext[problems.UncheckedOptional]) -> Iterator[Fix | None]:
    """The callee gets the None in eager mode, so it is the one to deal with it."""
    problem = ctx.problem
    call = ctx.compiled and ctx.compiled.calls.get(problem.use.node)
    formals = (f for a, f in (passed(call) if call else ()) if a.node is problem.at.node)
    if not (formal := next(filter(parameter_of, formals), None)):
        return
    known = inference(ctx)
    parameter = _own_parameter(formal, known)
    if parameter and (not parameter.node.annotation or _copes_with_none(parameter, known)):
        yield from annotations_for(parameter, known)


@repair(problems.ArgumentType, problems.NumberMismatch, problems.MissingMethod)
def annotate_operand(
    ctx: RepairContext[problems.ArgumentType | problems.NumberMismatch | problems.MissingMethod],
) -> Iterator[Fix | None]:
    """For a parameter that is declared `Any`, or is taken for a Tensor among sizes."""
    problem = ctx.problem
    if not ctx.compiled:
        return
    for node in operands(problem, ctx.compiled):
        known = inference(ctx)
        if parameter := known.parameter(node, ctx.compiled.site.node):
            yield from annotations_for(parameter, known)


@repair(problems.AnnotationMismatch)
def admit_default(ctx: RepairContext[problems.AnnotationMismatch]) -> Iterator[Fix | None]:
    problem = ctx.problem
    if problem.role == "default" and ctx.compiled:
        known = inference(ctx)
        if parameter := known.parameter(problem.annotation.node, ctx.compiled.site.node):
            yield from annotations_for(parameter, known)


def annotations_for(parameter: Parameter, known: Inference) -> Iterator[Fix | None]:
    """The ways to give a parameter the type that it has in eager mode."""
    unit, node = parameter
    declared, given = unit.type_of(node), known.supplies(parameter)
    origin = getattr(unit.typed(node), "origin", None)
    if declared.present == types.ANY:
        kind = known.choose(parameter, given)
    elif origin and origin.kind != "unannotated" and declared.known:
        kind = join([declared, *(each.type for each in given)])
    else:
        kind = known.choose(parameter, given)
    if kind == declared or not kind.known or not _admits_default(parameter, kind):
        return
    if kind.present.kind == "Union" and known.misfit(parameter, kind).errors:
        yield _repeat_default(parameter, kind, given, known)
        yield _for_compiled_callers(parameter, given, known)
        return
    # A function that takes several kinds of value may serve none of them once it takes one.
    if _is_told_apart(parameter) and known.misfit(parameter, kind).errors:
        return
    if all(each.type == types.NONE for each in given) and _is_only_ever_none(
        parameter, kind, known
    ):
        yield _fix(parameter, types.NONE, given, known, f"`{node.arg}` is never given a value")
        return
    if types.NUMBER in kind.members and known.misfit(parameter, kind).errors:
        kind = join([kind, types.FLOAT])
        yield _fix(parameter, kind, given, known, f"`{node.arg}` is a float")
        return
    yield _fix(parameter, kind, given, known, _assumption(parameter, kind, given, known))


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
    message = f"Annotate `{parameter.node.arg}` as {shown(written[parameter])}"
    return Fix(message, (*filter(None, intents), *more), assumption)


def _feeding(given: list[Supply], known: Inference) -> Iterator[tuple[Parameter, Type]]:
    """The callers' parameters on whose types the choice rests, and that have no finding.

    Left as tensors they would still compile, and be cut down to numbers at the call.
    """
    for _, site, caller, _ in given:
        if not site or not caller:
            continue
        names = {each.id for each in ast.walk(site.node) if isinstance(each, ast.Name)}
        for formal in caller.overload.formals:
            upstream = _own_parameter(formal, known) if formal.name in names else None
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
    return None if as_tensor > as_number else assumption


def _admits_default(parameter: Parameter, kind: Type) -> bool:
    function = parameter.unit.function.original
    node = defaults(function.node).get(parameter.node.arg)
    return not node or casting.is_castable(calls.default_value(node, function), kind)


def _is_told_apart(parameter: Parameter) -> bool:
    """Whether the outcome of an `isinstance` of it is kept, which hides it from the compiler."""
    assignments = (each.value for each in parameter.unit.nodes(ast.Assign))
    tests = (each for value in assignments for each in ast.walk(value))
    wanted = f"isinstance({parameter.node.arg},"
    return any(isinstance(e, ast.Call) and ast.unparse(e).startswith(wanted) for e in tests)


def _copes_with_none(parameter: Parameter, known: Inference) -> bool:
    unit, node = parameter
    trial = known.trials.compiled(unit, {node: types.optional(unit.type_of(node))})
    return len(trial.problems) <= len(unit.problems)


def _is_only_ever_none(parameter: Parameter, kind: Type, known: Inference) -> bool:
    """Whether it stands for a function or a module, for which there is no annotation."""
    trial = known.trials.compiled(parameter.unit, {parameter.node: kind})
    callees = (p.at.node for p in trial.problems if isinstance(p, problems.NotCallable))
    return any(ast.unparse(getattr(c, "func", c)) == parameter.node.arg for c in callees)


def _for_compiled_callers(
    parameter: Parameter, given: list[Supply], known: Inference
) -> Fix | None:
    """Leave out of account the callers that stay in Python, where they pass another type."""
    kind = known.type_of(parameter)
    others = (each.site for each in given if each.is_eager and join([each.type, kind]) != kind)
    other = next(others, None)
    if (
        not other
        or parameter.node.annotation
        or kind.present.kind == "Union"
        or kind == types.TENSOR
    ):
        return None
    return _fix(
        parameter, kind, given, known, f"the call that passes `{other.text}` is not compiled"
    )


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


def _own_parameter(formal: Formal | None, known: Inference) -> Parameter | None:
    if formal and formal.origin and formal.origin.function and (node := parameter_of(formal)):
        return known.parameter(node, formal.origin.function.original.node)
    return None


def _as_written(parameter: Parameter, kind: Type, known: Inference) -> Type:
    if kind.present != types.INT or "dtype-annotation" not in known.compiler.table.features:
        return kind
    trial = known.trials.compiled(parameter.unit, {parameter.node: types.INT})
    is_dtype = "dtype" in parameter.node.arg or any(
        formal.role == "dtype" and ast.unparse(argument.node) == parameter.node.arg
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
