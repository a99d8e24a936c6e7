"""Annotating variables, and the expressions whose type the compiler cannot tell."""

import ast
from collections.abc import Iterator
from typing import TypeVar

from tslint.diagnostics import Fix
from tslint.infer import problems, relations, types
from tslint.infer.script.units import Compiled
from tslint.infer.tensors import facts, flow
from tslint.infer.types import Type
from tslint.intents import AnnotateVariable, Intent, Replace, ReplaceStatement, keep, ref
from tslint.repairs.annotate.inference import inference
from tslint.repairs.annotate.joining import join
from tslint.repairs.annotate.spelling import shown, spelled
from tslint.repairs.annotate.trials import passed
from tslint.repairs.building import fix
from tslint.repairs.context import Context, RepairContext
from tslint.repairs.registry import repair
from tslint.syntax.effects import is_pure
from tslint.syntax.nodes import number
from tslint.syntax.outline import outline
from tslint.syntax.scopes import occurrences, parameter_named, readings
from tslint.syntax.sites import Site

_Problem = TypeVar("_Problem")
_INTS = types.list_of(types.INT)


def settled_units(ctx: Context) -> list[Compiled]:
    """The functions that met a problem, as they will be once their parameters are annotated."""
    return [inference(ctx).settled(unit) for unit in ctx.units]


def lasting(record: type[_Problem], ctx: Context) -> list[_Problem]:
    """Those functions' problems of one kind that annotating parameters will not mend."""
    found = (problem for unit in settled_units(ctx) for problem in unit.problems)
    return [problem for problem in found if isinstance(problem, record)]


@repair(problems.TypeChange)
def make_variable_optional(ctx: RepairContext[problems.TypeChange]) -> Fix | None:
    """For a variable that starts as None, or is set to None later."""
    problem = ctx.problem
    first = problem.first
    changes = [each for each in lasting(problems.TypeChange, ctx) if each.first == first]
    found = [value.type for each in changes for value in (each.before, each.after)]
    kind = join(found)
    fits = all(relations.fits(each, kind) for each in found)
    if kind.kind != "Optional" or kind.present.kind == "Union" or not fits:
        return None
    statement = outline(first.source).statement(first.node)
    value = _assigned(first.node, statement)
    intent = value and _declared(first.at(value), kind, ctx)
    return fix(f"Annotate `{first.text}` as {shown(kind)}", intent) if intent else None


@repair(problems.UntypedContainer)
def annotate_container(ctx: RepairContext[problems.UntypedContainer]) -> Fix | None:
    problem = ctx.problem
    uses = [each for each in lasting(problems.UntypedContainer, ctx) if each.at == problem.at]
    found = [each.evidence for each in uses if each.evidence]
    if not found or any(_takes_tensors(unit, problem.at) for unit in settled_units(ctx)):
        found.append(problem.assumed)
    kind = join(found).present
    if kind.kind != ("Dict" if "ict(" in problem.at.text or "{" in problem.at.text else "List"):
        return None
    assumption = None
    if kind.args[-1].present.kind == "Union":
        return None
    if kind.args[-1] == types.NUMBER:
        item = _kind_of_items(uses, ctx)
        if item == types.NUMBER and _is_computed_with(problem.at):
            item, assumption = types.FLOAT, "what `item()` gives there is a float"
        kind = kind._replace(args=(*kind.args[:-1], item))
    intent = _declared(problem.at, kind, ctx) if kind != problem.assumed else None
    return fix(f"Annotate it as {shown(kind)}", intent, assuming=assumption) if intent else None


@repair(problems.UntypedList)
def annotate_tolist(ctx: RepairContext[problems.UntypedList]) -> Fix | None:
    """The annotation must match the tensor's rank and kind of dtype, or the call raises."""
    problem = ctx.problem
    call = problem.at.node
    if (
        not ctx.compiled
        or not isinstance(call, ast.Call)
        or not isinstance(call.func, ast.Attribute)
    ):
        return None
    takers = [
        (each.callee, formal)
        for each in ctx.compiled.calls.values()
        for argument, formal in passed(each)
        if argument.node is call
    ]
    if any(callee.endswith("pack_padded_sequence") for callee, _ in takers):
        lengths = keep(problem.at.at(call.func.value).span)
        return fix("Pass the lengths as a tensor", Replace(problem.at.span, f"{lengths}.cpu()"))
    is_certain = any(formal.type.present == _INTS and not formal.size for _, formal in takers)
    assumption = None if is_certain else "the tensor has one dimension and holds integers"
    intent = _declared(problem.at, _INTS, ctx)
    return fix("Annotate it as `List[int]`", intent, assuming=assumption) if intent else None


@repair(problems.AnnotationMismatch)
def correct_variable(ctx: RepairContext[problems.AnnotationMismatch]) -> Iterator[Fix]:
    problem = ctx.problem
    if problem.role != "variable":
        return
    if problem.declared == types.FLOAT and (literal := number(problem.at.node)) is not None:
        intent = Replace(problem.at.span, repr(float(literal)))
        yield fix(
            "Write it as a float", intent, assuming="its uses take a float as they did the int"
        )
        return
    mismatches = lasting(problems.AnnotationMismatch, ctx)
    kind = join(each.value.type for each in mismatches if each.at == problem.at)
    kind = types.optional(problem.declared) if kind == types.NONE else kind
    if code := spelled(kind, problem.at, ctx.compiler):
        yield fix(f"Annotate it as {shown(kind)}", Replace(problem.annotation.span, code))


@repair(problems.RepeatedAnnotation)
def drop_repeated_annotation(ctx: RepairContext[problems.RepeatedAnnotation]) -> Fix | None:
    match ctx.node:
        case ast.AnnAssign(target, _, ast.expr() as value) as statement:
            code = f"{ctx.keep(target)} = {ctx.keep(value)}"
            return fix("Remove this annotation", ReplaceStatement(ctx.span(statement), code))
    return None


@repair(problems.MixedContainer)
def write_items_as_floats(ctx: RepairContext[problems.MixedContainer]) -> Fix | None:
    items = getattr(ctx.node, "elts", None) or getattr(ctx.node, "values", [])
    ints = [each for each in items if ctx.type(each) == "int"]
    if set(map(ctx.type, items)) != {"int", "float"} or None in map(number, ints):
        return None
    intents = map(ctx.as_float, ints)
    assumption = "their uses take floats as they did the ints"
    return fix("Write every item as a float", *intents, assuming=assumption)


def _kind_of_items(uses: list[problems.UntypedContainer], ctx: Context) -> Type:
    """`item()` gives an int or a float, which shows only in the dtype of its tensor."""
    kinds: set[str] = set()
    for unit in settled_units(ctx):
        for call in filter(None, (unit.calls.get(each.use.node) for each in uses)):
            fact = flow.infer(unit).facts.get(call.arguments[-1].node)
            kinds |= fact.kinds if isinstance(fact, facts.Number) else {"int", "float"}
    return Type(kinds.pop()) if len(kinds) == 1 else types.NUMBER


def _is_computed_with(display: Site) -> bool:
    """Whether more is done with a container than to fill it and return it."""
    tree = outline(display.source)
    names = [name for name, value in _pairs(tree.statement(display.node)) if value is display.node]
    function = tree.enclosing(display.node, ast.FunctionDef)
    if not function or not names:
        return True
    parents = map(tree.parent, readings(ast.unparse(names[0]), function))
    return not all(
        isinstance(each, ast.Return | ast.Tuple | ast.Attribute)
        or isinstance(getattr(each, "ctx", None), ast.Store)
        for each in parents
    )


def _takes_tensors(unit: Compiled, display: Site) -> bool:
    """Whether a tensor is put into the container too."""
    for call in unit.calls.values():
        if call.symbol in ("aten::append", "aten::insert", "aten::_set_item") and call.match:
            origin = (call.receiver or call.arguments[0]).value.origin
            if origin and origin.site == display and call.arguments[-1].value.type == types.TENSOR:
                return True
    return False


def _assigned(target: ast.AST, statement: ast.stmt) -> ast.expr | None:
    return next((value for name, value in _pairs(statement) if name is target), None)


def _pairs(statement: ast.stmt) -> list[tuple[ast.expr, ast.expr]]:
    """What an assignment sets, each with its value."""
    match statement:
        case ast.Assign([ast.Tuple(targets)], ast.Tuple(values)) if len(targets) == len(values):
            return list(zip(targets, values, strict=True))
        case ast.Assign(targets, value):
            return [(target, value) for target in targets]
        case ast.AnnAssign(target, _, ast.expr() as value):
            return [(target, value)]
    return []


def _declared(value: Site, kind: Type, ctx: Context) -> Intent | None:
    """Give an expression a type: by annotating its variable where the compiler allows that."""
    code = spelled(kind, value, ctx.compiler)
    if not code:
        return None
    tree = outline(value.source)
    statement = value.at(tree.statement(value.node))
    assert isinstance(statement.node, ast.stmt)
    pairs = _pairs(statement.node)
    targets = [target for target, each in pairs if each is value.node]
    if targets and all(_may_be_annotated(value.at(each)) for each in targets):
        if len(pairs) == 1:
            return AnnotateVariable(statement.span, code)
        if _can_be_split(pairs):
            lines = (
                f"{ast.unparse(name)}{f': {code}' * (each is value.node)} = {ast.unparse(each)}"
                for name, each in pairs
            )
            return ReplaceStatement(statement.span, "\n".join(lines))
    return Replace(value.span, f"{ref('torch.jit.annotate')}({code}, {keep(value.span)})")


def _may_be_annotated(target: Site) -> bool:
    """Not a variable of an enclosing block, nor an attribute outside `__init__`."""
    tree = outline(target.source)
    function = tree.enclosing(target.node, ast.FunctionDef)
    if not function or not isinstance(target.node, ast.Name):
        return bool(function and function.name == "__init__") and type(target.node) is ast.Attribute
    if tree.statement(target.node) in function.body:
        return True
    around = [
        tree.block(each) for each in tree.ancestors(target.node) if isinstance(each, ast.stmt)
    ]
    before = (
        s for block in around[1:-1] for s in block if (s.end_lineno or 0) < target.node.lineno
    )
    is_parameter = parameter_named(target.node.id, function)
    return not is_parameter and not any(occurrences(target.node.id, each) for each in before)


def _can_be_split(pairs: list[tuple[ast.expr, ast.expr]]) -> bool:
    """Whether `a, b = [], []` or `a = b = None` may be one assignment after another."""
    values = [value for _, value in pairs]
    is_shared = len(set(values)) < len(values) and not isinstance(values[0], ast.Constant)
    names = {n.id for value in values for n in ast.walk(value) if isinstance(n, ast.Name)}
    is_plain = all(is_pure(value) or ast.unparse(value) == "dict()" for value in values)
    targets = {ast.unparse(target).partition(".")[0] for target, _ in pairs}
    return is_plain and not is_shared and targets.isdisjoint(names)
