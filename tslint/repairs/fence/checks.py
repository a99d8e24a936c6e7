"""Code that only checks a value or words an error, and that scripted code can do without."""

import ast
import json
from itertools import groupby

from tslint.diagnostics import Fix
from tslint.infer import problems
from tslint.intents import InsertBefore, Intent, ReplaceStatement, Wrap, ref
from tslint.repairs.annotate.inference import inference
from tslint.repairs.building import SCRIPTING
from tslint.repairs.certainty import origins
from tslint.repairs.context import Context
from tslint.repairs.fence.eager_only import eager_block
from tslint.repairs.reach import ERRORS_IN_CODE
from tslint.repairs.registry import repair
from tslint.repairs.repeatability import written_callees
from tslint.repairs.signatures.calls import compiled_calls
from tslint.syntax.effects import changes_in_place, is_pure
from tslint.syntax.mutators import mutates
from tslint.syntax.nodes import argument_values, is_target, nodes_in, own_attribute, walk
from tslint.syntax.scopes import self_class

_ACTING = ("setattr", "delattr", "exec", "eval", "open", "print")
_EXITS = (ast.Return, ast.Break, ast.Continue)
_OTHER_ERRORS = (
    problems.ComprehensionClause,
    problems.NestedFunction,
    problems.RecursiveCall,
    problems.UnsupportedAnnotation,
    problems.UnsupportedSyntax,
    problems.VariadicParameters,
)


@repair(*ERRORS_IN_CODE, *_OTHER_ERRORS, turn="last")
def check_in_eager_mode(ctx: Context) -> Fix | None:
    """`check_shape(x, ..., 3)` goes under `if not torch.jit.is_scripting():`."""
    function, unit = ctx.function, ctx.compiled
    if not isinstance(function, ast.FunctionDef) or not unit or function.name == "forward":
        return None
    calls = {ctx.at(call, each.site.source).site for each, call in compiled_calls(function, ctx)}
    if not calls or not all(isinstance(each.parent, ast.Expr) for each in calls):
        return None
    raises = any(isinstance(each, ast.Raise | ast.Assert) for each in walk(function))
    if inference(ctx).is_entry(unit) or not raises or not _only_looks(ctx.at(function)):
        return None
    statements = {each.parent for each in calls}
    intents: dict[Intent, None] = {}
    for site in sorted(calls, key=lambda each: each.span):
        here = ctx.at(site.node, site.source)
        assert isinstance(site.node, ast.Call)
        if not all(map(is_pure, argument_values(site.node))):
            return None
        runs = groupby(here.outline.block(here.statement), statements.__contains__)
        intents |= {
            Wrap(here.stretch([*r]), f"if not {SCRIPTING}:"): None for is_call, r in runs if is_call
        }
    assumption = f"scripted code can do without the checks that `{function.name}` makes"
    message = f"Call `{function.name}` only in eager mode"
    return Fix(message, tuple(intents), assumption, last_resort=True)


def _only_looks(ctx: Context) -> bool:
    """Whether a function can do nothing that its caller would see, but raise or give a result."""

    def is_harmless(node: ast.AST) -> bool:
        match node:
            case ast.Attribute() | ast.Subscript():
                return not is_target(node)
            case ast.Call(ast.Name(name) as callee):
                is_builtin = ctx.dotted(callee).startswith("builtins.") and name not in _ACTING
                return is_builtin or name == getattr(ctx.node, "name", "")
            case ast.Call(ast.Attribute(owner, "append")):
                lists = origins(ctx.at(node), owner)
                return all(isinstance(each, ast.List | ast.ListComp) for each in lists)
            case ast.Call(ast.Attribute(owner, method)):
                # A module or a library may do anything.
                is_open = ctx.dotted(owner) or any(
                    self_class(each, ctx.source) for each in nodes_in(owner, ast.Name)
                )
                return is_pure(node) or not (is_open or mutates(method) or method == "backward")
        return not isinstance(node, ast.Call | ast.AugAssign | ast.Global | ast.Nonlocal)

    return all(map(is_harmless, walk(ctx.node)))


def _is_query(ctx: Context) -> bool:
    """For a call in a test. A library's function is taken to change nothing there."""
    assert isinstance(ctx.node, ast.Call)
    callee = ctx.node.func
    if written := written_callees(ctx.site.at(callee), ctx):
        return all(_only_looks(ctx.at(each.node, each.source)) for each in written)
    is_method = isinstance(callee, ast.Attribute) and not own_attribute(callee)
    return is_method or bool(ctx.dotted(callee))


@repair(*ERRORS_IN_CODE, *_OTHER_ERRORS, turn="last")
def simplify_check(ctx: Context) -> Fix | None:
    """For an error in an `assert`, in the test before a `raise`, or on the way to one."""
    statement, at = ctx.statement, ctx.span(ctx.statement)
    if "is-scripting-prunes" not in ctx.compiler.table.features or eager_block(ctx):
        return None
    branch, block = ctx.at(statement).parent, ctx.outline.block(statement)
    change: Intent
    assumption = "scripted code may raise with another message"
    match statement:
        case ast.Assert(test, ast.expr() as message) if ctx.node in walk(message):
            code = f"if {SCRIPTING}:\n    assert {ctx.keep(test)}\nelse:\n    {ctx.keep(statement)}"
            change = ReplaceStatement(at, code)
        case ast.Assert(test) | ast.If(test, [ast.Raise()], []) if ctx.node in walk(test):
            acts = not all(_is_query(ctx.at(each)) for each in nodes_in(test, ast.Call))
            if acts or changes_in_place(test) or ctx.outline.is_elif(statement):
                return None
            change = Wrap(at, f"if not {SCRIPTING}:")
            assumption = "scripted code can do without this check"
        case _ if isinstance(branch, ast.If) and _always_raises(block):
            text = json.dumps(f"Failed at the test `{ast.unparse(branch.test)}`")
            code = f"if {SCRIPTING}:\n    raise {ref('builtins.RuntimeError')}({text})"
            change = InsertBefore(ctx.span(block[0]), code)
        case _:
            return None
    return Fix("Make the full check only in eager mode", (change,), assumption, last_resort=True)


def _always_raises(block: list[ast.stmt]) -> bool:
    exits = (e for part in block for e in walk(part) if isinstance(e, _EXITS))
    return isinstance(block[-1], ast.Raise) and not any(exits)
