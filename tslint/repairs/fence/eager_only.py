"""Keeping what only serves eager mode out of the compiler's way."""

import ast
from collections.abc import Collection, Sequence
from dataclasses import replace

from tslint.diagnostics import Fix
from tslint.infer import problems, types
from tslint.intents import AddDefinition, Replace, ReplaceStatement, Wrap, keep
from tslint.repairs.building import SCRIPTING, fix
from tslint.repairs.classes.hierarchy import in_snake_case
from tslint.repairs.context import Context, RepairContext
from tslint.repairs.registry import repair
from tslint.repairs.signatures.calls import callee_of
from tslint.syntax.effects import changes_in_place
from tslint.syntax.flow import use_def
from tslint.syntax.guards import guards, leaves
from tslint.syntax.nodes import (
    argument_values,
    bound_arguments,
    is_mangled,
    is_plain,
    is_same,
    last_name,
    nodes_in,
    own_attribute,
    positional_names,
    walk,
)
from tslint.syntax.scopes import fresh_name, occurrences
from tslint.syntax.uses import receiving_call

_LOG_LEVELS = "debug info warning warn error exception critical log warning_once".split()
_REPORTERS = (
    *("builtins.print", "warnings.warn"),
    *("sys.stdout.write", "sys.stderr.write", "sys.stdout.flush"),
)
_CHECKPOINT_OPTIONS = "use_reentrant preserve_rng_state context_fn determinism_check debug".split()
_UNREADABLE = (
    problems.UnsupportedSyntax,
    problems.VariadicParameters,
    problems.NestedFunction,
    problems.ComprehensionClause,
)
# What means something else in another function.
_BOUND_TO_FRAME = (
    ast.Break,
    ast.Continue,
    ast.Yield,
    ast.YieldFrom,
    ast.Await,
    ast.Nonlocal,
    ast.Delete,
)


@repair(
    problems.PythonOnlyCall,
    problems.GlobalValue,
    problems.UnconvertibleAttribute,
    problems.UnknownKeyword,
    problems.NotAValue,
)
def guard_logging(ctx: Context) -> Fix | None:
    """A statement that only reports goes under `if not torch.jit.is_scripting():`."""
    match ctx.statement:
        case ast.Expr(value=ast.Call() as call) as statement if only_reports(ctx, call):
            intent = Wrap(ctx.span(statement), f"if not {SCRIPTING}:")
            assumption = "scripted code can do without what its arguments change"
            assuming = assumption if _does_more(call) else None
            return fix("Report only in eager mode", intent, assuming=assuming)
    return None


@repair(problems.UnsupportedFunction)
def guard_checkpoint(ctx: RepairContext[problems.UnsupportedFunction]) -> Fix | None:
    """Checkpointing changes no result, so the scripted code can make the plain call."""
    call = ctx.call_of(ctx.node) or ctx.node
    if not ctx.is_call(call, "torch.utils.checkpoint.checkpoint"):
        return None
    if not isinstance(call, ast.Call) or not call.args:
        return None
    function, *arguments = call.args
    branch = ctx.at(ctx.statement).parent
    if isinstance(branch, ast.If) and _has_plain_twin(ctx, branch, call):
        intent = ctx.replace(branch.test, f"{ctx.keep(branch.test)} and not {SCRIPTING}")
        return fix("Checkpoint only in eager mode", intent)
    passed: list[ast.expr | ast.keyword] = [*arguments]
    passed += (each for each in call.keywords if each.arg not in _CHECKPOINT_OPTIONS)
    return _plain_when_scripting(ctx, call, function, passed, None)


@repair(problems.NotAValue, problems.ModuleAsValue, turn="first")
def guard_own_checkpoint(ctx: Context) -> Fix | None:
    """`checkpoint(self._forward, (x,), params, flag)`, where that is the project's own helper."""
    call = receiving_call(ctx.site)
    helper = call and ctx.compiled and callee_of(call, ctx.compiled)
    if not call or not helper or call.args[:1] != [ctx.node] or not is_plain(call):
        return None
    if not isinstance(helper.node, ast.FunctionDef) or helper.owner:
        return None
    function, *others = positional_names(helper.node) or [""]
    results = [each.value for each in nodes_in(helper.node, ast.Return)]
    handing = [each for each in results if _checkpoints(each, function)]
    match [each for each in results if each not in handing]:
        case [ast.Call(ast.Name(name), [ast.Starred(ast.Name(rest))], [])] if name == function:
            given = bound_arguments(call, [function, *others])
        case _:
            return None
    inputs = given.get(rest, ast.Tuple(call.args[len(others) + 1 :]))
    if not handing or not isinstance(inputs, ast.Tuple | ast.List):
        return None
    assuming = f"`{helper.name}` only saves memory, and scripted code can do without that"
    made = _plain_when_scripting(ctx, call, call.args[0], inputs.elts, assuming)
    # As a last resort it goes first the second time, and so the helper is left as it is.
    return made and replace(made, last_resort=True)


def _checkpoints(result: ast.expr | None, function: str) -> bool:
    match result:
        case ast.Call(callee, [ast.Name(first), *_]):
            return first == function and "checkpoint" in ast.unparse(callee).lower()
    return False


def _plain_when_scripting(
    ctx: Context,
    call: ast.Call,
    function: ast.expr,
    passed: Sequence[ast.expr | ast.keyword],
    assuming: str | None,
) -> Fix | None:
    statement = ctx.statement
    if not isinstance(statement, ast.Assign | ast.Return) or statement.value is not call:
        return None
    plain = f"{ctx.keep(function)}({', '.join(map(ctx.keep, passed))})"
    code = f"if {SCRIPTING}:\n    {ctx.text(statement, {call: plain})}\n"
    code += ("" if isinstance(statement, ast.Return) else "else:\n    ") + ctx.keep(statement)
    change = ReplaceStatement(ctx.span(statement), code)
    return fix("Checkpoint only in eager mode", change, assuming=assuming)


@repair(*_UNREADABLE, turn="last")
def move_eager_block(ctx: Context) -> Fix | None:
    """Unsupported syntax is refused even where scripting never goes, but not in a callee."""
    function, unit, block = ctx.function, ctx.compiled, eager_block(ctx)
    if not block or not unit or not isinstance(function, ast.FunctionDef):
        return None
    # One block of a function in each round, so that they get different names.
    others = (eager_block(ctx.at(p.at.node)) for p in unit.problems if isinstance(p, _UNREADABLE))
    if any(each and each[0].lineno < block[0].lineno for each in others):
        return None
    nodes = dict.fromkeys(node for statement in block for node in walk(statement))
    returns = any(isinstance(each, ast.Return) for each in nodes)
    if any(map(_is_bound_to_frame, nodes)) or (returns and not leaves(block)):
        return None
    if not (variables := _variables(nodes, function, ctx)):
        return None
    given, results = (", ".join(each) for each in variables)
    owner = in_snake_case(getattr(ctx.at(function).parent, "name", ""))
    stem = "_".join(filter(None, (owner, function.name.strip("_"))))
    name = fresh_name(f"_{stem}_in_eager_mode", ctx.source.tree)
    call, ending = f"{name}({given})", ""
    if leaves(block) and (returns or isinstance(block[-1], ast.Raise)):
        call = f"return {call}"
    elif results:
        call, ending = f"{results} = {call}", f"\n    return {results}"
    body = ctx.stretch(block)
    definition = AddDefinition(body, f"def {name}({given}):\n    {keep(body)}{ending}")
    return fix("Move the block into a function", definition, Replace(body, call))


def eager_block(ctx: Context) -> list[ast.stmt]:
    """The statements around a node that a test of `is_scripting()` keeps from the compiler."""
    for guard in guards(ctx.site):
        failed = (part.test for part in guard.parts() if not part.needs)
        is_eager = any(ctx.is_call(each, "torch.jit.is_scripting") for each in failed)
        if is_eager and isinstance(owner := guard.owner, ast.If):
            if owner not in ctx.outline.ancestors(ctx.node):
                return ctx.outline.after(owner)
            arm = owner.body if guard.needs else owner.orelse
            return [] if not arm or ctx.outline.is_elif(arm[0]) else arm
    return []


def _is_bound_to_frame(node: ast.AST) -> bool:
    name = last_name(node) or ""
    is_special = is_mangled(name) or name in ("super", "locals", "vars")
    return is_special or isinstance(node, _BOUND_TO_FRAME)


def _variables(
    nodes: Collection[ast.AST], function: ast.FunctionDef, ctx: Context
) -> tuple[list[str], list[str]] | None:
    """What some code takes from its function, and gives back. None if any may have no value."""
    flow, given, results = use_def(function), dict[str, None](), dict[str, None]()
    if ctx.outline.enclosing(function, ast.FunctionDef) or nodes_in(function, ast.Lambda):
        return None
    declarations = nodes_in(function, ast.Global)
    shared = {name for each in declarations for name in each.names}
    others = (use for name in shared for use in occurrences(name, function))
    # A handler around the block would miss what it had assigned before it raised.
    if not all(each in nodes for each in (*declarations, *others, *nodes_in(function, ast.Try))):
        return None
    around = (each for each in ctx.outline.ancestors(ctx.node) if each not in nodes)
    is_repeated = any(isinstance(each, ast.For | ast.While) for each in around)
    # What the other arm of its `if` assigns never gets into the block.
    branch = ctx.at(next(iter(nodes))).parent
    arms = (branch.body, branch.orelse) if isinstance(branch, ast.If) and not is_repeated else ()
    apart = {
        e for arm in arms if not any(s in nodes for s in arm) for part in arm for e in walk(part)
    }
    for name in sorted(nodes_in(function, ast.Name), key=ctx.span):
        definitions = flow.definitions(name) - apart
        inner = {each for each in definitions if each in nodes}
        # In a loop, the block may read what it assigned in an earlier round.
        is_local = inner == definitions and not (inner and flow.may_be_unset(name) and is_repeated)
        if name.id in shared or (is_local if name in nodes else not inner):
            continue
        if flow.may_be_unset(name):
            return None
        if inner:
            results[name.id] = None
        if inner != definitions:
            given[name.id] = None
    return [*given], [*results]


def only_reports(ctx: Context, call: ast.Call) -> bool:
    if ctx.is_call(call, *_REPORTERS):
        return True
    match call.func:
        case ast.Attribute(value=logger, attr=level) if level in _LOG_LEVELS:
            return "log" in ctx.at(logger).site.text.lower() and ctx.type_of(logger) != types.TENSOR
    return False


def _does_more(report: ast.Call) -> bool:
    """Whether its arguments change something, or run a layer or a method that may."""
    given = argument_values(report)
    calls = (call for each in given for call in nodes_in(each, ast.Call))
    return any(map(changes_in_place, given)) or any(own_attribute(each.func) for each in calls)


def _has_plain_twin(ctx: Context, branch: ast.If, call: ast.Call) -> bool:
    """Whether the other way through an `if` is the same statement without the checkpoint."""
    following = ctx.outline.after(branch)[:1] if isinstance(branch.body[0], ast.Return) else []
    plain = ast.Call(call.args[0], call.args[1:], [])
    match branch.body, branch.orelse or following:
        case [ast.Return(own)], [ast.Return(other)]:
            return own is call and is_same(other, plain)
        case [ast.Assign(targets, own)], [ast.Assign(other_targets, other)]:
            return own is call and is_same(other, plain) and is_same(targets, other_targets)
    return False
