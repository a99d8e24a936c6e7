"""Annotating variables, and the expressions whose type the compiler cannot tell."""

import ast
from collections.abc import Iterator

from tslint.diagnostics import Fix
from tslint.infer import problems, relations, types
from tslint.infer.script.units import Compiled
from tslint.infer.tensors import facts, flow
from tslint.infer.types import Type
from tslint.intents import (
    AnnotateVariable,
    DeleteStatement,
    Intent,
    Replace,
    ReplaceStatement,
    keep,
    ref,
)
from tslint.repairs.annotate import recorded
from tslint.repairs.annotate.inference import lasting, settled_units
from tslint.repairs.annotate.joining import join
from tslint.repairs.annotate.spelling import shown, spelled
from tslint.repairs.annotate.trials import is_filled_with_none, passed
from tslint.repairs.building import TAKES_A_FLOAT, fix
from tslint.repairs.certainty import is_torch_only, origins
from tslint.repairs.context import Context, RepairContext
from tslint.repairs.registry import repair
from tslint.syntax.effects import is_pure
from tslint.syntax.flow import use_def
from tslint.syntax.nodes import children, is_same, is_target, number
from tslint.syntax.outline import outline
from tslint.syntax.places import place_of
from tslint.syntax.scopes import occurrences, parameter_named, readings, shared_names
from tslint.syntax.sites import Site

_INTS = types.list_of(types.INT)
_NEW_DICT = ast.Call(ast.Name("dict"), [], [])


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
    pairs = _pairs(first.statement)
    value = next((value for target, value in pairs if target is first.node), None)
    intent = value and _declared(first.at(value), kind, ctx)
    return fix(f"Annotate `{first.text}` as {shown(kind)}", intent) if intent else None


@repair(problems.TypeChange)
def type_the_nones(ctx: RepairContext[problems.TypeChange]) -> Fix | None:
    """For `past = [None] * layers`, where `past` is a list of optional values."""
    match ctx.statement:
        case ast.Assign(
            [_], ast.BinOp(ast.List() as nones, ast.Mult()) | (ast.ListComp() as nones)
        ):
            kind = ctx.problem.before.type.present
            intent = is_filled_with_none(ctx.problem) and _declared(ctx.site.at(nones), kind, ctx)
            return fix(f"Annotate it as {shown(kind)}", intent) if intent else None
    return None


@repair(problems.UntypedContainer)
def annotate_container(ctx: RepairContext[problems.UntypedContainer]) -> Fix | None:
    problem = ctx.problem
    uses = [each for each in lasting(problems.UntypedContainer, ctx) if each.at == problem.at]
    found = [each.evidence for each in uses if each.evidence]
    if not all(each.known for each in found) or not found:
        found += _recorded(problem.at, ctx)
    if not found or any(_takes_tensors(unit, problem.at) for unit in settled_units(ctx)):
        found.append(problem.assumed)
    kind = join(found).present
    is_list = isinstance(ctx.node, ast.List) or ctx.site.called == "builtins.list"
    if kind.kind != ("List" if is_list else "Dict") or kind.args[-1].present.kind == "Union":
        return None
    assumption = None
    if kind.args[-1] == types.NUMBER:
        item = _kind_of_items(uses, ctx)
        if item == types.NUMBER and _is_computed_with(problem.at):
            item, assumption = types.FLOAT, "what `item()` gives there is a float"
        kind = kind._replace(args=(*kind.args[:-1], item))
    intent = _declared(problem.at, kind, ctx) if kind != problem.assumed else None
    return fix(f"Annotate it as {shown(kind)}", intent, assuming=assumption) if intent else None


@repair(problems.ArgumentType, problems.UntypedContainer, turn="last")
def hold_anything(ctx: Context) -> Fix | None:
    """A dict of results may have values of several types, if it is only filled and returned."""
    match ctx.at_use().statement, ctx.function:
        case ast.Assign([ast.Subscript(ast.Name() as holder)]), ast.FunctionDef() as function:
            kind = ctx.type_of(holder)
            definitions = [ctx.at(e).parent for e in use_def(function).definitions(holder)]
        case _:
            return None
    match definitions:
        case [ast.Assign(value=ast.Dict() as display)] if kind.kind == "Dict":
            if not _is_computed_with(site := ctx.at(display).site):
                intent = _declared(site, kind := types.dict_of(kind.args[0], types.ANY), ctx)
                return fix(f"Annotate it as {shown(kind)}", intent) if intent else None
    return None


@repair(problems.UntypedList)
def annotate_tolist(ctx: RepairContext[problems.UntypedList]) -> Fix | None:
    """The annotation must match the tensor's rank and kind of dtype, or the call raises."""
    problem = ctx.problem
    match problem.at.node:
        case ast.Call(ast.Attribute(tensor)) as call if ctx.compiled:
            calls = ctx.compiled.calls.values()
        case _:
            return None
    takers = [(each.callee, f) for each in calls for given, f in passed(each) if given.node is call]
    if any(callee.endswith("pack_padded_sequence") for callee, _ in takers):
        lengths = ctx.keep(tensor)
        if not all(is_torch_only(ctx, each) for each in origins(ctx, tensor)):
            # It may be an array in eager mode.
            lengths = f"{ref('torch.as_tensor')}({lengths})"
        return fix("Pass the lengths as a tensor", ctx.replace(call, f"{lengths}.cpu()"))
    kind = join(_recorded(problem.at, ctx))
    assumption: str | None = "the tensor is always like the example's"
    if any(formal.type.present == _INTS and not formal.size for _, formal in takers):
        kind, assumption = _INTS, None
    elif kind.kind != "List" or not kind.known:
        kind, assumption = _INTS, "the tensor has one dimension and holds integers"
    intent = _declared(problem.at, kind, ctx)
    return fix(f"Annotate it as {shown(kind)}", intent, assuming=assumption) if intent else None


@repair(problems.AnnotationMismatch)
def correct_variable(ctx: RepairContext[problems.AnnotationMismatch]) -> Fix | None:
    problem = ctx.problem
    if problem.role != "variable":
        return None
    if problem.declared == types.FLOAT and number(ctx.node) is not None:
        assert isinstance(ctx.node, ast.expr)
        return fix("Write it as a float", ctx.as_float(ctx.node), assuming=TAKES_A_FLOAT)
    mismatches = lasting(problems.AnnotationMismatch, ctx)
    kind = join(each.value.type for each in mismatches if each.at == problem.at)
    kind = types.optional(problem.declared) if kind == types.NONE else kind
    return reannotate(problem.annotation, kind, ctx)


@repair(problems.RepeatedAnnotation)
def drop_repeated_annotation(ctx: RepairContext[problems.RepeatedAnnotation]) -> Fix | None:
    return without_annotation(ctx.site) if getattr(ctx.node, "value", None) else None


@repair(problems.ArgumentType, problems.MissingMethod, problems.NotACondition, problems.NotATuple)
@repair(problems.NotIterable, problems.UnsupportedIndex, problems.AnnotationMismatch)
def drop_any(ctx: Context) -> Iterator[Fix | None]:
    """The compiler can do nothing with an `Any`, and finds the variable's type without it."""
    for node in (ctx.node, *children(ctx.node)):
        if ctx.type_of(node) == types.ANY and isinstance(ctx.function, ast.FunctionDef):
            for definition in use_def(ctx.function).definitions(node):
                yield without_annotation(ctx.site.at(ctx.outline.statement(definition)))


def reannotate(annotation: Site, kind: Type, ctx: Context) -> Fix | None:
    code = spelled(kind, annotation, ctx.compiler)
    return fix(f"Annotate it as {shown(kind)}", Replace(annotation.span, code)) if code else None


def without_annotation(statement: Site) -> Fix | None:
    """The compiler then takes the type from the value."""
    match statement.node:
        case ast.AnnAssign(target, _, ast.expr() as value):
            code = f"{keep(statement.at(target).span)} = {keep(statement.at(value).span)}"
            return fix("Remove the annotation", ReplaceStatement(statement.span, code))
        case ast.AnnAssign():
            return fix("Remove the annotation", DeleteStatement(statement.span))
    return None


@repair(problems.MixedContainer)
def write_items_as_floats(ctx: RepairContext[problems.MixedContainer]) -> Fix | None:
    items = getattr(ctx.node, "elts", None) or getattr(ctx.node, "values", [])
    ints = [each for each in items if ctx.type_of(each) == types.INT]
    if set(map(ctx.type_of, items)) != {types.INT, types.FLOAT} or None in map(number, ints):
        return None
    return fix("Write every item as a float", *map(ctx.as_float, ints), assuming=TAKES_A_FLOAT)


def _variable_of(value: Site) -> str | None:
    pairs = _pairs(value.statement)
    return next((t.id for t, each in pairs if each is value.node and type(t) is ast.Name), None)


def _recorded(value: Site, ctx: Context) -> list[Type]:
    """The containers that a run showed in the variable that a value is assigned to."""
    name = _variable_of(value)
    seen = recorded.of_variable(ctx.compiler, ctx.units[0], name) if name and ctx.units else []
    return [each for each in seen if each.kind in ("List", "Dict")]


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
    name, function = _variable_of(display), display.enclosing(ast.FunctionDef)
    if not function or not name:
        return True
    parents = (display.at(each).parent for each in readings(name, function))
    return not all(
        isinstance(each, ast.Return | ast.Tuple | ast.Attribute) or is_target(each)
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
    statement, pairs = value.at(value.statement), _pairs(value.statement)
    targets = [target for target, each in pairs if each is value.node]
    if targets and all(_may_be_annotated(value.at(each)) for each in targets):
        if len(pairs) == 1:
            return AnnotateVariable(statement.span, code)
        if _can_be_split(pairs):
            lines = (
                f"{keep(value.at(name).span)}{f': {code}' * (each is value.node)}"
                f" = {keep(value.at(each).span)}"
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
    if target.node.id in shared_names(function):
        return False
    if target.statement in function.body:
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
    is_aliased = len(set(values)) < len(values) and not isinstance(values[0], ast.Constant)
    is_plain = all(is_pure(each) or is_same(each, _NEW_DICT) for each in values)
    targets = [place_of(target) for target, _ in pairs]
    is_read = any(not t or occurrences(t.variable, each) for t in targets for each in values)
    return is_plain and not is_aliased and not is_read
