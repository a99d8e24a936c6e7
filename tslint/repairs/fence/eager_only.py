"""Keeping what only serves eager mode out of the compiler's way."""

import ast

from tslint.diagnostics import Fix
from tslint.infer import problems
from tslint.intents import AddDefinition, Replace, ReplaceStatement, Wrap, keep
from tslint.repairs.building import SCRIPTING, fix
from tslint.repairs.context import Context, RepairContext
from tslint.repairs.registry import repair
from tslint.syntax.effects import changes_in_place
from tslint.syntax.nodes import own_attribute
from tslint.syntax.scopes import fresh_name, local_scope

_LOG_LEVELS = {
    "debug",
    "info",
    "warning",
    "warn",
    "error",
    "exception",
    "critical",
    "log",
    "warning_once",
}
_REPORTERS = (
    "builtins.print",
    "warnings.warn",
    "sys.stdout.write",
    "sys.stderr.write",
    "sys.stdout.flush",
)
_CHECKPOINT_OPTIONS = {
    "use_reentrant",
    "preserve_rng_state",
    "context_fn",
    "determinism_check",
    "debug",
}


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
        case ast.Expr(value=ast.Call() as call) as statement if _only_reports(ctx, call):
            intent = Wrap(ctx.span(statement), f"if not {SCRIPTING}:")
            assumption = "scripted code can do without what its arguments change"
            assuming = assumption if _does_more(call) else None
            return fix("Report only in eager mode", intent, assuming=assuming)
    return None


@repair(problems.UnsupportedFunction)
def guard_checkpoint(ctx: RepairContext[problems.UnsupportedFunction]) -> Fix | None:
    """Checkpointing changes no result, so the scripted code can make the plain call."""
    calls = (
        n for n in (ctx.node, ctx.parent) if ctx.is_call(n, "torch.utils.checkpoint.checkpoint")
    )
    call = next(calls, None)
    if not isinstance(call, ast.Call) or not call.args:
        return None
    function, *arguments = call.args
    branch = ctx.at(ctx.statement).parent
    if (
        isinstance(branch, ast.If)
        and branch.body == [ctx.statement]
        and _has_plain_twin(ctx, branch, call)
    ):
        intent = ctx.replace(branch.test, f"{ctx.keep(branch.test)} and not {SCRIPTING}")
        return fix("Checkpoint only in eager mode", intent)
    passed: list[ast.expr | ast.keyword] = [*arguments]
    passed += (each for each in call.keywords if each.arg not in _CHECKPOINT_OPTIONS)
    plain = f"{ctx.keep(function)}({', '.join(map(ctx.keep, passed))})"
    statement = ctx.statement
    if isinstance(statement, ast.Assign | ast.Return) and statement.value == call:
        scripted = ctx.text(statement, {call: plain})
        code = f"if {SCRIPTING}:\n    {scripted}\nelse:\n    {ctx.keep(statement)}"
        return fix("Checkpoint only in eager mode", ReplaceStatement(ctx.span(statement), code))
    return None


@repair(problems.UnsupportedSyntax)
def move_eager_block(ctx: RepairContext[problems.UnsupportedSyntax]) -> Fix | None:
    """Unsupported syntax is refused even where scripting never goes, but not in a callee."""
    guards = (each for each in ctx.outline.ancestors(ctx.node) if _is_eager_only(ctx, each))
    guard = next(guards, None)
    if not isinstance(guard, ast.If) or not any(ctx.node in ast.walk(s) for s in guard.body):
        return None
    inside = [node for statement in guard.body for node in ast.walk(statement)]
    if any(
        isinstance(n, ast.Return | ast.Break | ast.Continue | ast.Yield | ast.Nonlocal)
        for n in inside
    ):
        return None
    shared = {name for node in inside if isinstance(node, ast.Global) for name in node.names}
    names = [
        n for n in inside if isinstance(n, ast.Name) and local_scope(n, ctx.source) is ctx.function
    ]
    elsewhere = [n for n in ast.walk(ctx.function) if n not in set(inside)]
    outside = {getattr(n, "id", getattr(n, "arg", None)) for n in elsewhere}
    written = {n.id for n in names if not isinstance(n.ctx, ast.Load)}
    if (written | shared) & outside or any(getattr(n, "attr", "").startswith("__") for n in inside):
        return None
    passed = ", ".join(dict.fromkeys(n.id for n in names if n.id in outside))
    name = fresh_name(
        f"_{getattr(ctx.function, 'name', '').strip('_')}_in_eager_mode", ctx.source.tree
    )
    body = ctx.stretch(guard.body)
    definition = AddDefinition(body, f"def {name}({passed}):\n    {keep(body)}")
    return fix("Move the block into a function", definition, Replace(body, f"{name}({passed})"))


def _is_eager_only(ctx: Context, node: ast.AST) -> bool:
    match node:
        case ast.If(test=ast.UnaryOp(op=ast.Not(), operand=test)):
            return ctx.is_call(test, "torch.jit.is_scripting")
    return False


def _only_reports(ctx: Context, call: ast.Call) -> bool:
    if ctx.is_call(call, *_REPORTERS):
        return True
    match call.func:
        case ast.Attribute(value=logger, attr=level) if level in _LOG_LEVELS:
            return "log" in ast.unparse(logger).lower() and ctx.type(logger) != "Tensor"
    return False


def _does_more(report: ast.Call) -> bool:
    """Whether its arguments change something, or run a layer or a method that may."""
    given = (*report.args, *report.keywords)
    calls = (node for each in given for node in ast.walk(each) if isinstance(node, ast.Call))
    return any(map(changes_in_place, given)) or any(own_attribute(each.func) for each in calls)


def _has_plain_twin(ctx: Context, branch: ast.If, call: ast.Call) -> bool:
    """Whether the other way through an `if` is the same statement without the checkpoint."""
    block = ctx.outline.block(branch)
    following = (
        block[block.index(branch) + 1 :][:1] if isinstance(branch.body[0], ast.Return) else []
    )
    plain = ast.unparse(ast.Call(call.args[0], call.args[1:], []))
    copy_of = ast.unparse(branch.body[0]).replace(ast.unparse(call), plain)
    return [ast.unparse(each) for each in branch.orelse or following] == [copy_of]
