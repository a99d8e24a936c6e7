"""`map` and `filter` as comprehensions, and comprehensions with a filter as loops."""

import ast

from tslint.diagnostics import Fix
from tslint.infer import problems
from tslint.intents import (
    InsertBefore,
    ReplaceStatement,
    ref,
)
from tslint.repairs.building import annotation, fix
from tslint.repairs.context import Context, RepairContext
from tslint.repairs.registry import repair
from tslint.repairs.sequences import as_list, is_consumed_once
from tslint.syntax.effects import can_hoist, is_trivial
from tslint.syntax.nodes import is_plain, parameters
from tslint.syntax.scopes import binders_of, bindings, occurrences, parameter_named


@repair(problems.NestedFunction, problems.PythonOnlyCall)
def map_to_comprehension(ctx: Context) -> Fix | None:
    """`map(lambda t: f(t), xs)` becomes `[f(t) for t in xs]`, and `filter` likewise."""
    both = ("builtins.map", "builtins.filter")
    call = next((n for n in (ctx.node, ctx.parent) if ctx.is_call(n, *both)), None)
    if not isinstance(call, ast.Call) or len(call.args) < 2 or not is_plain(call):
        return None
    consumer = ctx.at(call).parent
    if not _is_drained(ctx, call):
        return None
    function, *sequences = call.args
    match function:
        case ast.Lambda(args=ast.arguments(args=names, defaults=[])) if (
            len(parameters(function)) == len(names) == len(sequences)
        ):
            target, result = ", ".join(each.arg for each in names), ctx.keep(function.body)
        case ast.Name() | ast.Attribute() if len(sequences) == 1 and is_trivial(function):
            target = ctx.fresh("item")
            result = f"{ctx.keep(function)}({target})"
        case _:
            return None
    items = ctx.keep_all(sequences)
    loop = f"for {target} in " + (f"{ref('builtins.zip')}({items})" if sequences[1:] else items)
    code = f"[{result} {loop}]" if ctx.is_call(call, both[0]) else f"[{target} {loop} if {result}]"
    message = "Use a list comprehension"
    if isinstance(consumer, ast.Call) and ctx.is_call(consumer, "builtins.tuple"):
        return as_list(ctx, consumer, message, ctx.replace(consumer, code))
    whole = (
        consumer
        if isinstance(consumer, ast.Call) and ctx.is_call(consumer, "builtins.list")
        else call
    )
    return fix(message, ctx.replace(whole, code))


@repair(problems.ComprehensionClause)
def comprehension_to_loop(ctx: RepairContext[problems.ComprehensionClause]) -> Fix | None:
    """A comprehension with a filter, or with several `for` clauses, becomes a loop."""
    kinds = (ast.ListComp, ast.DictComp, ast.GeneratorExp)
    whole = next(
        (n for n in (ctx.node, *ctx.outline.ancestors(ctx.node)) if isinstance(n, kinds)), None
    )
    if whole is None or not can_hoist(whole, ctx.source):
        return None
    if isinstance(whole, ast.GeneratorExp) and not _is_drained(ctx, whole):
        return None
    renamed = _private_names(ctx, whole)

    def text(node: ast.expr) -> str:
        changes: dict[ast.expr, str] = {
            n: renamed[n] for n in ast.walk(node) if isinstance(n, ast.Name) and n in renamed
        }
        return ctx.text(node, changes) if changes else ctx.keep(node)

    statement = ctx.statement
    name, is_whole = _result_name(ctx, whole)
    if isinstance(whole, ast.DictComp):
        kind = f"Dict[{_item_type(ctx, whole, whole.key)}, {_item_type(ctx, whole, whole.value)}]"
        empty, step = "{}", f"{name}[{text(whole.key)}] = {text(whole.value)}"
    else:
        kind = f"List[{_item_type(ctx, whole, whole.elt)}]"
        empty, step = "[]", f"{name}.append({text(whole.elt)})"
    if (spelled := annotation(kind)) is None:
        return None
    nested = []
    for clause in whole.generators:
        nested.append(f"for {text(clause.target)} in {text(clause.iter)}:")
        nested += (f"if {text(test)}:" for test in clause.ifs)
    lines = [f"{name}: {spelled} = {empty}"]
    lines += ("    " * depth + line for depth, line in enumerate([*nested, step]))
    at, code = ctx.span(statement), "\n".join(lines)
    if is_whole:
        return fix("Build it in a loop", ReplaceStatement(at, code))
    return fix("Build it in a loop", InsertBefore(at, code), ctx.replace(whole, name))


def _is_drained(ctx: Context, iterator: ast.expr) -> bool:
    """Whether all items are made at once. In a loop, making them alternates with its body."""
    statement = ctx.at(iterator).statement
    return is_consumed_once(ctx, iterator) and not isinstance(statement, ast.For)


def _private_names(
    ctx: Context, whole: ast.ListComp | ast.DictComp | ast.GeneratorExp
) -> dict[ast.Name, str]:
    """New names for the comprehension's variables that the function has other uses for."""
    outermost = set(ast.walk(whole.generators[0].iter))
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


def _item_type(
    ctx: Context, whole: ast.ListComp | ast.DictComp | ast.GeneratorExp, item: ast.expr
) -> str:
    """An item's type. Where inference has none, the compiler's own guess, for it to judge."""
    if known := ctx.type(item):
        return known
    for clause in whole.generators:
        if ast.unparse(clause.target) == ast.unparse(item):
            if any(ctx.is_call(node, "builtins.range") for node in ast.walk(clause.iter)):
                return "int"
            if (kind := ctx.type(clause.iter)).startswith("List["):
                return kind.removeprefix("List[")[:-1]
    return "Tensor"
