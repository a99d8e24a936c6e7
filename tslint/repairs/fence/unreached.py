"""The last resort: scripted code raises where inference never goes, and compiles no further."""

import ast
from collections.abc import Iterator

from tslint.diagnostics import Fix
from tslint.infer import problems
from tslint.infer.problems import Problem
from tslint.infer.python import values as eager
from tslint.infer.relations import fits
from tslint.infer.script.units import Compiled
from tslint.infer.script.values import Held
from tslint.intents import AddDecorator, InsertBefore, Intent, ref
from tslint.repairs.annotate.inference import Parameter, inference
from tslint.repairs.annotate.trials import parameter_of
from tslint.repairs.building import SCRIPTING
from tslint.repairs.context import Context
from tslint.repairs.fence.eager_only import eager_block
from tslint.repairs.fence.outcomes import comes_out
from tslint.repairs.reach import ERRORS_IN_CODE, callers_of, is_chained, reached
from tslint.repairs.registry import repair
from tslint.repairs.signatures.calls import compiled_calls
from tslint.syntax.flow import use_def
from tslint.syntax.guards import Guard, guards, is_always_reached
from tslint.syntax.outline import outline
from tslint.syntax.sites import Site

_FENCE = f"""\
if {SCRIPTING}:
    raise {ref("builtins.RuntimeError")}("This branch is not supported in TorchScript")"""
_ASSUMPTION = "scripted code never needs it, as it will raise there"
_OTHER_ERRORS = (
    problems.AnnotationMismatch,
    problems.BranchTypes,
    problems.ComprehensionClause,
    problems.MixedContainer,
    problems.ModuleIndex,
    problems.NestedFunction,
    problems.NoneDefault,
    problems.RecursiveCall,
    problems.ReturnTypes,
    problems.RuntimeFlag,
    problems.SequentialInput,
    problems.TakenForTensor,
    problems.TypeChange,
    problems.UnsetVariable,
    problems.UnsupportedAnnotation,
    problems.UnsupportedSyntax,
    problems.UntypedContainer,
    problems.UntypedList,
    problems.VariadicParameters,
)


@repair(*ERRORS_IN_CODE, *_OTHER_ERRORS, turn="last")
def fence_unreached(ctx: Context) -> Iterator[Fix]:
    if "is-scripting-prunes" not in ctx.compiler.table.features:
        return
    for problem, unit in ctx.sightings:
        if not isinstance(unit, Compiled) or not (starts := _around(problem, unit, ctx)):
            continue
        for start in _ranked(starts, unit, ctx):
            if intents := _fence(start, unit, ctx, set()):
                what = _described(start, unit)
                yield Fix(f"Leave {what} to eager mode", intents, _ASSUMPTION, last_resort=True)
        return


@repair(problems.ArgumentCount, problems.MissingMethod, problems.UnsupportedFunction, turn="last")
def fence_broken_branch(ctx: Context) -> Fix | None:
    """A statement that raises in eager mode too is of no use to either mode."""
    unit, statement, node = ctx.compiled, ctx.statement, ctx.node
    if not unit or not isinstance(ctx.at(statement).parent, ast.If) or eager_block(ctx):
        return None
    match ctx.problem:
        case problems.ArgumentCount(call=call):
            is_broken = _counts_alike(unit.values.get(getattr(call.site.node, "func", node)))
        case problems.MissingMethod(receiver=receiver, exists_in_eager=exists):
            # Python code may put anything on a tensor, or pass something else for one.
            is_broken = not exists and receiver.type.kind == "Tuple" and bool(receiver.type.name)
        case problem:
            is_broken = not problem.exists
    if not is_broken or not isinstance(node, ast.expr) or not is_always_reached(node, ctx.source):
        return None
    if "is-scripting-prunes" not in ctx.compiler.table.features:
        return None
    message = f"Leave {_described(ctx.site.at(statement), unit)} to eager mode, where it raises too"
    return Fix(message, (InsertBefore(ctx.span(statement), _FENCE),), _ASSUMPTION, last_resort=True)


def _counts_alike(callee: object) -> bool:
    """Whether it is a plain function, which takes the same arguments in both modes."""
    match callee:
        case Held(eager.Function(ast.FunctionDef(_, spec, _, []), wrapped=None)):
            return not (spec.vararg or spec.kwarg or spec.kwonlyargs)
    return False


@repair(problems.UnscriptableClass, turn="last")
def fence_users_of_class(ctx: Context) -> Fix | None:
    """A class is compiled only because some function names it."""
    classes = {unit for _, unit in ctx.sightings}
    users = [(e, e.reaches[cls]) for e in reached(ctx) for cls in classes if cls in e.reaches]
    fences = []
    for user, site in users:
        *_, start = None, *_starts(site, user, ctx)
        fences.append(_fence(start, user, ctx, set()) if start else ())
    if not fences or not all(fences) or "is-scripting-prunes" not in ctx.compiler.table.features:
        return None
    intents = tuple(dict.fromkeys(intent for each in fences for intent in each))
    message = f"Leave what uses `{ctx.problem.cls.name}` to eager mode"
    return Fix(message, intents, _ASSUMPTION, last_resort=True)


def _ranked(starts: list[Site], unit: Compiled, ctx: Context) -> list[Site]:
    """The smallest fence goes first, unless another error needs a larger one anyway."""
    needed = _needed(unit, ctx)
    return [e for e in starts[::-1] if e in needed] + [e for e in starts if e not in needed]


def _needed(unit: Compiled, ctx: Context) -> set[Site]:
    """The fences that a function's errors need, and itself if all its calls lie behind some."""
    known = ctx.shared(_needed_by_unit)
    if unit not in known:
        known[unit] = {start for each in unit.errors for start in _around(each, unit, ctx)[:1]}
        calls = callers_of(unit, ctx)
        if calls and all(_needed(e, ctx).intersection(_starts(at, e, ctx)) for e, at in calls):
            known[unit].add(unit.site)
    return known[unit]


def _needed_by_unit(ctx: Context) -> dict[Compiled, set[Site]]:
    return {}


def _around(problem: Problem, unit: Compiled, ctx: Context) -> list[Site]:
    """The places for a fence that would hide a problem."""
    places = [getattr(problem, "use", None) or problem.at]
    match problem:
        case problems.ReturnTypes(earlier=earlier):
            places.append(earlier)
        case problems.BranchTypes(at) | problems.UnsetVariable(at) if isinstance(at.node, ast.If):
            places += (at.at(arm[0]) for arm in (at.node.body, at.node.orelse) if arm)
    inside = (each for each in places if unit.site.span.contains(each.span))
    return next(filter(None, ([*_starts(each, unit, ctx)] for each in inside)), [])


def _starts(place: Site, unit: Compiled, ctx: Context) -> Iterator[Site]:
    """The first statement of each unreached stretch around a place, and last the function."""
    tree, observed = outline(place.source), ctx.project.observed

    def is_unreached(statement: ast.stmt) -> bool:
        is_seen_idle = observed.never_reach(place.source, statement)
        return is_seen_idle or _is_never_run(place.at(statement), unit, ctx)

    if eager_block(ctx.at(place.node, place.source)):
        return
    for statement in (place.node, *tree.ancestors(place.node)):
        if not isinstance(statement, ast.stmt):
            continue
        if statement is unit.site.node:
            yield from [unit.site] * is_unreached(statement)
            return
        if not is_unreached(statement):
            return
        block = tree.block(statement)
        first = block.index(statement)
        while first and is_unreached(block[first - 1]):
            first -= 1
        # A fence before an `elif` covers the rest of the chain.
        if first or isinstance(tree.parent(statement), ast.If):
            yield place.at(block[first])


def _is_never_run(place: Site, unit: Compiled, ctx: Context) -> bool:
    """Whether a guard keeps inference from it, or from every call of its function."""
    known, called = ctx.shared(_never_called), unit.site.node
    if called not in known:
        # For a cycle of calls.
        known[called] = False
        calls = [] if inference(ctx).is_entry(unit) else compiled_calls(called, ctx)
        is_idle = bool(calls) and all(_is_never_run(e.site.at(c), e, ctx) for e, c in calls)
        known[called] = is_idle and not is_chained(unit, ctx)
    parts = (part for guard in guards(place) for part in guard.parts())
    return known[called] or any(_is_never_met(part, unit, ctx) for part in parts)


def _never_called(ctx: Context) -> dict[ast.AST, bool]:
    return {}


def _is_never_met(guard: Guard, unit: Compiled, ctx: Context) -> bool:
    """Whether it asks for what compiled code never gives it, which needs no example."""
    if comes_out(guard.test, not guard.needs, unit, ctx):
        return True
    function, known = unit.site.node, inference(ctx)
    if not isinstance(function, ast.FunctionDef) or not isinstance(guard.test, ast.Name):
        return False
    match [(each, unit.site.at(each).parent) for each in use_def(function).definitions(guard.test)]:
        case [(_, ast.Assign(value=ast.Call() | ast.Compare() | ast.BoolOp() as test))]:
            # The compiler forgets the outcome of a test once a variable holds it.
            nodes = filter(None, map(parameter_of, unit.overload.formals))
            return _is_always(test, not guard.needs, unit) and all(
                each.is_eager or fits(each.type, unit.type_of(node))
                for node in nodes
                for each in known.supplies(Parameter(unit, node))
            )
    return False


def _is_always(test: ast.expr, wanted: bool, unit: Compiled) -> bool:
    if isinstance(test, ast.BoolOp):
        combine = any if wanted == isinstance(test.op, ast.Or) else all
        return combine(_is_always(each, wanted, unit) for each in test.values)
    return getattr(unit.typed(test), "constant", None) is wanted


def _fence(start: Site, unit: Compiled, ctx: Context, seen: set[Compiled]) -> tuple[Intent, ...]:
    """A function is fenced where it is called. A `forward` is compiled even if it is not."""
    if not ctx.project.owns(start.source.path):
        return ()
    if start != unit.site:
        return (InsertBefore(start.span, _FENCE),)
    if unit in seen or inference(ctx).is_entry(unit) or unit.function.name.startswith("__"):
        return ()
    named = callers_of(unit, ctx)
    calls = [(each, each.site.at(call)) for each, call in compiled_calls(unit.site.node, ctx)]
    fences = []
    for caller, site in named or calls:
        starts = _ranked([*_starts(site, caller, ctx)], caller, ctx)
        fences.append(_fence(starts[0], caller, ctx, seen | {unit}) if starts else ())
    if not named or not all(fences):
        if unit.function.marks & {"property", "staticmethod", "classmethod"}:
            return ()
        fences.append((AddDecorator(start.tight_span, ref("torch.jit.unused")),))
    return tuple(dict.fromkeys(intent for each in fences for intent in each))


def _described(start: Site, unit: Compiled) -> str:
    """It has no row in it, so that the fix is known again after other edits."""
    function = f"`{unit.function.original.qualified_name}`"
    guard = None if start == unit.site else next(guards(start), None)
    if not guard:
        return function
    return f"what {function} does {'if' if guard.needs else 'unless'} `{start.at(guard.test).text}`"
