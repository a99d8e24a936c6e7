"""`map` and `filter` as comprehensions, and comprehensions with a filter as loops."""

import ast

from tslint.diagnostics import Fix
from tslint.infer import problems
from tslint.intents import InsertBefore, ReplaceStatement, ref
from tslint.repairs.building import fix
from tslint.repairs.certainty import is_computed
from tslint.repairs.context import Context, RepairContext
from tslint.repairs.inline.closures import applied, is_partial
from tslint.repairs.registry import repair
from tslint.repairs.sequences import as_list, is_drained, is_iterated
from tslint.syntax.effects import can_hoist, is_pure, is_trivial, may_change
from tslint.syntax.nodes import is_plain, nodes_in, parameters, walk
from tslint.syntax.scopes import binders_of, bindings, occurrences, parameter_named

_EARLY = "it does no harm to make all the items before the first is used"


@repair(problems.NestedFunction, problems.PythonOnlyCall)
def map_to_comprehension(ctx: Context) -> Fix | None:
    """`map(lambda t: f(t), xs)` becomes `[f(t) for t in xs]`, and `filter` likewise."""
    both = ("builtins.map", "builtins.filter")
    call = next((n for n in (ctx.node, ctx.parent) if ctx.is_call(n, *both)), None)
    if not isinstance(call, ast.Call) or len(call.args) < 2 or not is_plain(call):
        return None
    function, *sequences = call.args
    wanted = "abc"[: len(sequences)] if sequences[1:] else ["item"]
    targets = [ctx.fresh(name) for name in wanted]
    match function:
        case ast.Lambda(ast.arguments(args=names, defaults=[])) if parameters(function) == names:
            targets, result = [each.arg for each in names], ctx.keep(function.body)
        case ast.Name() | ast.Attribute() if is_trivial(function):
            result = f"{ctx.keep(function)}({', '.join(targets)})"
        case ast.Call(_, given, keywords) if is_partial(ctx, function):
            if not all(map(is_pure, (*given, *keywords))):
                return None
            result = applied(ctx, function, targets, [])
        case _:
            return None
    here, items, target = ctx.at(call), ctx.keep_all(sequences), ", ".join(targets)
    if len(targets) != len(sequences) or not is_iterated(here):
        return None
    loop = f"for {target} in " + (f"{ref('builtins.zip')}({items})" if sequences[1:] else items)
    code = f"[{result} {loop}]" if ctx.is_call(call, both[0]) else f"[{target} {loop} if {result}]"
    message, consumer = "Use a list comprehension", here.parent
    if isinstance(consumer, ast.Call) and ctx.is_call(consumer, "builtins.tuple"):
        return as_list(ctx, consumer, message, ctx.replace(consumer, code))
    if isinstance(consumer, ast.Call) and ctx.is_call(consumer, "builtins.list"):
        call = consumer
    return fix(message, ctx.replace(call, code), assuming=None if is_drained(here) else _EARLY)


@repair(problems.ComprehensionClause)
def comprehension_to_loop(ctx: RepairContext[problems.ComprehensionClause]) -> Fix | None:
    """A comprehension with a filter, or with several `for` clauses, becomes a loop."""
    kinds = (ast.ListComp, ast.DictComp, ast.GeneratorExp)
    whole = next((each for each in ctx.outline.outwards(ctx.node) if isinstance(each, kinds)), None)
    if whole is None or not can_hoist(whole, ctx.source):
        return None
    extended = _extended(ctx, whole)
    if isinstance(whole, ast.GeneratorExp) and not extended and not is_drained(ctx.at(whole)):
        return None
    # An assignment to an item evaluates its value before its key.
    if isinstance(whole, ast.DictComp) and _depend_on_order(ctx, whole.key, whole.value):
        return None
    renamed = _private_names(ctx, whole)

    def text(node: ast.expr) -> str:
        changes: dict[ast.expr, str] = {
            n: renamed[n] for n in nodes_in(node, ast.Name) if n in renamed
        }
        return ctx.text(node, changes) if changes else ctx.keep(node)

    statement = ctx.statement
    name, is_whole = (extended, True) if extended else _result_name(ctx, whole)
    if isinstance(whole, ast.DictComp):
        empty, step = "{}", f"{name}[{text(whole.key)}] = {text(whole.value)}"
    else:
        empty, step = "[]", f"{name}.append({text(whole.elt)})"
    nested = []
    for clause in whole.generators:
        nested.append(f"for {text(clause.target)} in {text(clause.iter)}:")
        nested += (f"if {text(test)}:" for test in clause.ifs)
    # If the items turn out to be no tensors, the next round annotates it.
    lines = [] if extended else [f"{name} = {empty}"]
    lines += ("    " * depth + line for depth, line in enumerate([*nested, step]))
    at, code = ctx.span(statement), "\n".join(lines)
    if is_whole:
        return fix("Build it in a loop", ReplaceStatement(at, code))
    return fix("Build it in a loop", InsertBefore(at, code), ctx.replace(whole, name))


def _depend_on_order(ctx: Context, key: ast.expr, value: ast.expr) -> bool:
    return may_change(key, [value], ctx.source) or may_change(value, [key], ctx.source)


def _extended(ctx: Context, whole: ast.expr) -> str | None:
    """The list in `items.extend(generator)`, which takes each item as soon as it is made."""
    match ctx.statement:
        case ast.Expr(ast.Call(ast.Attribute(ast.Name(name) as items, "extend"), [given])):
            is_list = ctx.type_of(items).kind == "List" and is_computed(ctx, items)
            if is_list and given is whole and isinstance(whole, ast.GeneratorExp):
                return None if binders_of(name, whole) else name
    return None


def _private_names(
    ctx: Context, whole: ast.ListComp | ast.DictComp | ast.GeneratorExp
) -> dict[ast.Name, str]:
    """New names for the comprehension's variables that the function has other uses for."""
    outermost = set(walk(whole.generators[0].iter))
    renamed: dict[ast.Name, str] = {}
    for name in {
        name for clause in whole.generators for name, _ in bindings(ast.Expr(clause.target))
    }:
        own = [each for each in occurrences(name, whole) if each not in outermost]
        is_parameter = parameter_named(name, ctx.function)
        if is_parameter or len(occurrences(name, ctx.function)) > len(own):
            renamed |= dict.fromkeys(own, ctx.fresh(name))
    return renamed


def _result_name(ctx: Context, whole: ast.expr) -> tuple[str, bool]:
    """The variable to fill, and whether the statement does nothing but assign to it."""
    match ctx.statement:
        case ast.Assign(targets=[ast.Name(id=name)], value=value) if value is whole:
            is_only = len(binders_of(name, ctx.function)) == 1
            if is_only and not occurrences(name, whole):
                return name, True
    return ctx.fresh("selected"), False
