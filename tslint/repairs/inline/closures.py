"""Local functions, lambdas and `partial`: done in place, or moved out of their function."""

import ast
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress

from tslint.diagnostics import Fix
from tslint.infer import problems
from tslint.intents import AddArgument, AddDefinition, AddMethod, Intent, keep
from tslint.repairs.building import fix
from tslint.repairs.classes.assumptions import for_new_method
from tslint.repairs.classes.hierarchy import hierarchy_of
from tslint.repairs.context import Context, RepairContext
from tslint.repairs.inline.expansion import Callee, CannotInlineError, Expansion
from tslint.repairs.inline.variables import is_hidden_at, substitution
from tslint.repairs.registry import repair
from tslint.syntax.nodes import (
    argument_values,
    defaults,
    is_literal,
    is_mangled,
    is_plain,
    last_name,
    nodes_in,
    parameters,
)
from tslint.syntax.scopes import binders_of, fresh_name, local_scope, occurrences, self_class

# A longer one reads better as a function of its own, if it is called more than once.
_MAX_REPEATED = 60


@repair(problems.NestedFunction)
def remove_local_function(ctx: RepairContext[problems.NestedFunction]) -> Fix | None:
    inner = ctx.node
    if not isinstance(inner, ast.FunctionDef | ast.Lambda):
        return None
    if getattr(inner, "decorator_list", None) or (found := substitution(ctx, inner)) is None:
        return None
    uses, removal = found
    calls = ctx.calls_among(uses)
    last = inner.body if isinstance(inner, ast.Lambda) else inner.body[-1]
    is_short = len(calls) < 2 or len(ctx.source.segment(last)) <= _MAX_REPEATED
    if len(calls) == len(uses) and is_short:
        with suppress(CannotInlineError):
            made = [Expansion(ctx.at(call)).intents(Callee(inner, ctx.source)) for call in calls]
            # Two calls would take the same names for their variables.
            if len(calls) == 1 or all(len(each) == 1 for each in made):
                intents = (intent for each in made for intent in each)
                return fix("Put its body in place of each call", *removal, *intents)
    return _lifted(ctx, inner, uses, removal) if uses and removal else None


def _lifted(
    ctx: Context, inner: ast.FunctionDef | ast.Lambda, uses: list[ast.expr], removal: list[Intent]
) -> Fix | None:
    """It becomes a method or a global function, and is passed what it captured."""
    outer, name, calls = ctx.function, last_name(uses[0]) or "", ctx.calls_among(uses)
    if not isinstance(outer, ast.FunctionDef) or not _can_move(ctx, inner, name):
        return None
    reads = [n for n in nodes_in(inner, ast.Name) if local_scope(n, ctx.source) is outer]
    receiver = next((n.id for n in reads if self_class(n, ctx.source)), None)
    captured = {n.id: n for n in reads if n.id != receiver}
    # What captures nothing can go on being passed around as a value.
    if captured and len(calls) < len(uses):
        return None
    # Another local function must move first.
    if any(isinstance(e, ast.FunctionDef) for n in captured for e in binders_of(n, outer)):
        return None
    if not all(_is_bound_at(ctx, each, call) for each in captured.values() for call in calls):
        return None
    wanted, at, passed = f"_{name.lstrip('_')}", ctx.span(outer), sorted(captured)
    added: Intent
    if not receiver:
        callee, kind, assuming = _global_name(ctx, wanted, outer), "module-level function", None
        added = AddDefinition(at, definition_code(ctx, inner, callee, passed))
    elif classes := hierarchy_of(ctx):
        longer = f"_{outer.name.strip('_')}{wanted}"
        new = classes.fresh(*classes.told_apart([wanted, longer], [name]))
        callee, kind, assuming = f"{receiver}.{new}", "method", for_new_method(classes, new)
        code = definition_code(ctx, inner, new, [receiver, *passed])
        added = AddMethod(classes.cls.site.span, code, after=at)
    else:
        return None
    renamed = (ctx.replace(use, callee) for use in uses)
    given = (AddArgument(ctx.span(each), ", ".join(passed), index=0) for each in calls if passed)
    return fix(f"Make `{name}` a {kind}", *removal, added, *renamed, *given, assuming=assuming)


def _global_name(ctx: Context, wanted: str, outer: ast.FunctionDef) -> str:
    """A private local function can keep its name, if nothing else in the file has it."""
    tree = ctx.source.tree
    is_kept = getattr(ctx.node, "name", None) == wanted and not binders_of(wanted, tree)
    is_alone = len(occurrences(wanted, tree)) == len(occurrences(wanted, outer))
    return wanted if is_kept and is_alone else fresh_name(wanted, tree)


def definition_code(
    ctx: Context,
    function: ast.FunctionDef | ast.Lambda,
    name: str,
    leading: list[str],
    without: Collection[str] = (),
) -> str:
    """A function that moves within its file, under another name and with other parameters."""
    header = _header(function, name, leading, without, ctx.keep)
    if isinstance(function, ast.Lambda):
        return f"{header}\n    return {ctx.keep(function.body)}"
    start = ctx.span(function.body[0]).start
    # The comments above the first statement belong to the body.
    while (above := ctx.source.line(start.row - 1)).lstrip().startswith("#"):
        start = start._replace(row=start.row - 1, column=above.index("#") + 1)
    end = ctx.span(function).end
    end = end._replace(column=len(ctx.source.line(end.row)) + 1)
    return f"{header}\n    {keep(ctx.span(function)._replace(start=start, end=end))}"


def copy_of(
    ctx: Context,
    callee: Callee,
    name: str,
    leading: list[str],
    body: Sequence[ast.stmt | str],
    fixed: Mapping[str, str],
) -> str:
    """A copy of a function of any file, for this one, with code in the place of some parameters."""
    if any(is_mangled(each.attr) for each in nodes_in(callee.node, ast.Attribute)):
        raise CannotInlineError
    home, top = ctx.at(callee.node, callee.source), ctx.at(ctx.source.tree)

    def code(node: ast.expr | ast.stmt) -> str:
        changes: dict[ast.expr, str] = {}
        for each in nodes_in(node, ast.Name):
            if each.id in fixed or not binders_of(each.id, callee.node):
                changes[each] = fixed.get(each.id) or callee.meaning(each, top)
        return home.text(node, changes)

    lines = (each if isinstance(each, str) else code(each) for each in body)
    header = _header(callee.node, name, leading, fixed, code)
    return "\n".join([header, *lines]).replace("\n", "\n    ")


def _header(
    function: ast.FunctionDef | ast.Lambda,
    name: str,
    leading: list[str],
    without: Collection[str],
    code: Callable[[ast.expr], str],
) -> str:
    spec, given, listed = function.args, defaults(function), [*leading]
    for each in (each for each in parameters(function) if each.arg not in without):
        stars = "*" * (each is spec.vararg) + "**" * (each is spec.kwarg)
        annotation = f": {code(each.annotation)}" if each.annotation else ""
        sign = " = " if annotation else "="
        default = sign + code(given[each.arg]) if each.arg in given else ""
        listed += ["*"] * (each in spec.kwonlyargs and not spec.vararg and "*" not in listed)
        listed.append(stars + each.arg + annotation + default)
    returns = getattr(function, "returns", None)
    return f"def {name}({', '.join(listed)}){f' -> {code(returns)}' if returns else ''}:"


def _can_move(ctx: Context, inner: ast.FunctionDef | ast.Lambda, name: str) -> bool:
    names = {each.id for each in nodes_in(inner, ast.Name)}
    is_entangled = names & {name, "super"} or any(
        nodes_in(inner, kind) for kind in (ast.Nonlocal, ast.Yield, ast.YieldFrom)
    )
    is_private = any(is_mangled(e.attr) for e in nodes_in(inner, ast.Attribute))
    # Defaults and annotations are evaluated at the definition, which will run at another time.
    annotations = (getattr(inner, "returns", None), *(e.annotation for e in parameters(inner)))
    is_fixed = all(map(is_literal, defaults(inner).values())) and all(
        ctx.dotted(each) for whole in annotations if whole for each in nodes_in(whole, ast.Name)
    )
    is_outermost = ctx.outline.enclosing(ctx.function, ast.FunctionDef) is None
    return is_fixed and is_outermost and not is_entangled and not is_private


def _is_bound_at(ctx: Context, variable: ast.Name, call: ast.Call) -> bool:
    """Whether a captured variable certainly has a value at a call, and nothing there hides it."""
    around = list(ctx.outline.ancestors(call))
    for binder in binders_of(variable.id, ctx.function):
        is_earlier = isinstance(binder, ast.Name) and binder.lineno < call.lineno
        block = ctx.outline.block(ctx.outline.statement(binder)) if is_earlier else []
        if isinstance(binder, ast.arg) or any(each in around for each in block):
            return not is_hidden_at(ctx, variable, call)
    return False


@repair(problems.PythonOnlyCall)
def apply_partial(ctx: RepairContext[problems.PythonOnlyCall]) -> Fix | None:
    """`partial(f, dim=1)(x)` becomes `f(x, dim=1)`, through a local variable too."""
    made = ctx.node
    if not isinstance(made, ast.Call) or not is_partial(ctx, made):
        return None
    found = substitution(ctx, made, argument_values(made))
    calls = ctx.calls_among(found[0]) if found else []
    if not found or len(calls) < len(found[0]) or not all(map(is_plain, calls)):
        return None
    intents = (
        ctx.replace(call, applied(ctx, made, [*map(ctx.keep, call.args)], call.keywords))
        for call in calls
    )
    return fix("Pass the arguments at each call", *found[1], *intents)


def is_partial(ctx: Context, node: ast.expr) -> bool:
    is_plain_call = isinstance(node, ast.Call) and bool(node.args) and is_plain(node)
    return is_plain_call and ctx.is_call(node, "functools.partial")


def applied(ctx: Context, partial: ast.Call, given: list[str], keywords: list[ast.keyword]) -> str:
    function, *first = partial.args
    named = {each.arg: ctx.keep(each) for each in (*partial.keywords, *keywords)}
    return f"{ctx.keep(function)}({', '.join([*map(ctx.keep, first), *given, *named.values()])})"
