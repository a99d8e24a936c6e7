"""Lambdas, nested functions and comprehension filters, written out."""

import ast

from tslint.diagnostics import Fix
from tslint.infer import problems
from tslint.intents import (
    AddDefinition,
    AddMethod,
    DeleteStatement,
    InsertBefore,
    Intent,
    ReplaceStatement,
    keep,
    ref,
)
from tslint.project.outline import bindings, defaults, parameters
from tslint.repairs.effects import can_hoist, is_trivial
from tslint.repairs.names import (
    binders_of,
    fresh_name,
    local_scope,
    occurrences,
    parameter_named,
    readings,
)
from tslint.repairs.sequences import as_list, is_consumed_once
from tslint.repairs.spot import Spot, annotation, fix, mends
from tslint.repairs.syntax import is_plain, signature
from tslint.repairs.uses import attribute_uses, self_class

_OF_EVERY_MODULE = {"_apply", "_buffers", "_modules", "_parameters", "_version"}


@mends(problems.NestedFunction, problems.PythonOnlyCall)
def map_to_comprehension(spot: Spot) -> Fix | None:
    """`map(lambda t: f(t), xs)` becomes `[f(t) for t in xs]`, and `filter` likewise."""
    both = ("builtins.map", "builtins.filter")
    call = next((n for n in (spot.node, spot.parent) if spot.is_call(n, *both)), None)
    if not isinstance(call, ast.Call) or len(call.args) < 2 or not is_plain(call):
        return None
    consumer = spot.at(call).parent
    if not _is_drained(spot, call):
        return None
    function, *sequences = call.args
    match function:
        case ast.Lambda(args=ast.arguments(args=names, defaults=[])) if (
            len(parameters(function)) == len(names) == len(sequences)
        ):
            target, result = ", ".join(each.arg for each in names), spot.keep(function.body)
        case ast.Name() | ast.Attribute() if len(sequences) == 1 and is_trivial(function):
            target = spot.fresh("item")
            result = f"{spot.keep(function)}({target})"
        case _:
            return None
    items = spot.keep_all(sequences)
    loop = f"for {target} in " + (f"{ref('builtins.zip')}({items})" if sequences[1:] else items)
    code = f"[{result} {loop}]" if spot.is_call(call, both[0]) else f"[{target} {loop} if {result}]"
    message = "Use a list comprehension"
    if isinstance(consumer, ast.Call) and spot.is_call(consumer, "builtins.tuple"):
        return as_list(spot, consumer, message, spot.replace(consumer, code))
    whole = (
        consumer
        if isinstance(consumer, ast.Call) and spot.is_call(consumer, "builtins.list")
        else call
    )
    return fix(message, spot.replace(whole, code))


@mends(problems.ComprehensionClause)
def comprehension_to_loop(spot: Spot) -> Fix | None:
    """A comprehension with a filter, or with several `for` clauses, becomes a loop."""
    kinds = (ast.ListComp, ast.DictComp, ast.GeneratorExp)
    whole = next(
        (n for n in (spot.node, *spot.outline.ancestors(spot.node)) if isinstance(n, kinds)), None
    )
    if whole is None or not can_hoist(whole, spot.source):
        return None
    if isinstance(whole, ast.GeneratorExp) and not _is_drained(spot, whole):
        return None
    renamed = _private_names(spot, whole)

    def text(node: ast.expr) -> str:
        changes: dict[ast.expr, str] = {
            n: renamed[n] for n in ast.walk(node) if isinstance(n, ast.Name) and n in renamed
        }
        return spot.text(node, changes) if changes else spot.keep(node)

    statement = spot.statement
    name, is_whole = _result_name(spot, whole)
    if isinstance(whole, ast.DictComp):
        kind = f"Dict[{_item_type(spot, whole, whole.key)}, {_item_type(spot, whole, whole.value)}]"
        empty, step = "{}", f"{name}[{text(whole.key)}] = {text(whole.value)}"
    else:
        kind = f"List[{_item_type(spot, whole, whole.elt)}]"
        empty, step = "[]", f"{name}.append({text(whole.elt)})"
    if (spelled := annotation(kind)) is None:
        return None
    nested = []
    for clause in whole.generators:
        nested.append(f"for {text(clause.target)} in {text(clause.iter)}:")
        nested += (f"if {text(test)}:" for test in clause.ifs)
    lines = [f"{name}: {spelled} = {empty}"]
    lines += ("    " * depth + line for depth, line in enumerate([*nested, step]))
    at, code = spot.span(statement), "\n".join(lines)
    if is_whole:
        return fix("Build it in a loop", ReplaceStatement(at, code))
    return fix("Build it in a loop", InsertBefore(at, code), spot.replace(whole, name))


@mends(problems.NestedFunction)
def lift_function(spot: Spot) -> Fix | None:
    """A nested function, or a lambda that has a name, moves out and is passed what it captured."""
    statement, outer = spot.statement, spot.function
    inner: ast.FunctionDef | ast.Lambda
    match statement:
        case ast.FunctionDef(name=name, decorator_list=[]):
            inner = statement
        case ast.Assign(targets=[ast.Name(id=name)], value=ast.Lambda() as function) if (
            function is spot.node
        ):
            inner = function
        case _:
            return None
    if not isinstance(outer, ast.FunctionDef) or not _can_move(spot, inner, name):
        return None
    uses = readings(name, outer)
    calls = spot.calls_among(uses)
    if len(calls) < len(uses) or any(local_scope(use, spot.source) is not outer for use in uses):
        return None
    reads = [
        n
        for n in ast.walk(inner)
        if isinstance(n, ast.Name) and local_scope(n, spot.source) is outer
    ]
    receiver = next((n for n in reads if self_class(n, spot.source)), None)
    owner = receiver and self_class(receiver, spot.source)
    captured = sorted({n.id for n in reads if not self_class(n, spot.source)})
    if not all(_is_bound_at(spot, variable, call) for variable in captured for call in calls):
        return None
    if owner:
        assert receiver is not None
        wanted = f"_{name.lstrip('_')}"
        is_taken = wanted in _OF_EVERY_MODULE or attribute_uses(wanted, spot.source, spot.project)
        new_name = fresh_name(wanted, owner, [wanted] if is_taken else [])
        callee, leading = f"{receiver.id}.{new_name}", [receiver.id, *captured]
    else:
        callee = new_name = fresh_name(f"_{name.lstrip('_')}", spot.source.tree)
        leading = captured
    code = definition_code(spot, inner, new_name, leading)
    intents: list[Intent] = [DeleteStatement(spot.span(statement))]
    if owner:
        intents.append(AddMethod(spot.span(owner), code, after=spot.span(outer)))
    else:
        intents.append(AddDefinition(spot.span(outer), code))
    for call in calls:
        own = spot.keep_all([*call.args, *call.keywords])
        intents.append(spot.replace(call, f"{callee}({', '.join(filter(None, [*captured, own]))})"))
    return fix(f"Make `{name}` a {'method' if owner else 'module-level function'}", *intents)


def definition_code(
    spot: Spot, inner: ast.FunctionDef | ast.Lambda, name: str, leading: list[str]
) -> str:
    own = ast.unparse(inner.args) if isinstance(inner, ast.Lambda) else signature(inner)
    header = f"def {name}({', '.join(filter(None, [*leading, own]))})"
    if isinstance(inner, ast.Lambda):
        return f"{header}:\n    return {spot.keep(inner.body)}"
    returns = f" -> {spot.keep(inner.returns)}" if inner.returns else ""
    first = inner.body[0]
    start = spot.span(first).start
    # The comments above the first statement belong to the body.
    while (above := spot.source.line(start.row - 1)).lstrip().startswith("#"):
        start = start._replace(row=start.row - 1, column=above.index("#") + 1)
    end = spot.span(inner).end
    end = end._replace(column=len(spot.source.line(end.row)) + 1)
    return f"{header}{returns}:\n    {keep(spot.span(inner)._replace(start=start, end=end))}"


def _is_drained(spot: Spot, iterator: ast.expr) -> bool:
    """Whether all items are made at once. In a loop, making them alternates with its body."""
    statement = spot.at(iterator).statement
    return is_consumed_once(spot, iterator) and not isinstance(statement, ast.For)


def _can_move(spot: Spot, inner: ast.FunctionDef | ast.Lambda, name: str) -> bool:
    binders = binders_of(name, spot.function)
    is_entangled = any(
        isinstance(node, ast.Nonlocal | ast.Yield | ast.YieldFrom)
        or getattr(node, "id", "") in (name, "super")
        for node in ast.walk(inner)
    )
    # Defaults are evaluated at the definition, which is about to run at another time.
    has_fixed_defaults = all(isinstance(value, ast.Constant) for value in defaults(inner).values())
    is_outermost = spot.outline.enclosing(spot.function, ast.FunctionDef) is None
    return len(binders) == 1 and has_fixed_defaults and is_outermost and not is_entangled


def _is_bound_at(spot: Spot, variable: str, call: ast.Call) -> bool:
    """Whether a captured variable certainly has a value at a call, and nothing there hides it."""
    around = list(spot.outline.ancestors(call))
    for node in around[: around.index(spot.function)]:
        if isinstance(node, ast.expr | ast.FunctionDef) and binders_of(variable, node):
            return False
    for binder in binders_of(variable, spot.function):
        if isinstance(binder, ast.arg):
            return True
        if isinstance(binder, ast.Name) and binder.lineno < call.lineno:
            statement = spot.outline.statement(binder)
            if statement in around or any(each in around for each in spot.outline.block(statement)):
                return True
    return False


def _private_names(
    spot: Spot, whole: ast.ListComp | ast.DictComp | ast.GeneratorExp
) -> dict[ast.Name, str]:
    """New names for the comprehension's variables that the function has other uses for."""
    outermost = set(ast.walk(whole.generators[0].iter))
    renamed: dict[ast.Name, str] = {}
    for name in {
        name for clause in whole.generators for name, _ in bindings(ast.Expr(clause.target))
    }:
        own = [each for each in occurrences(name, whole) if each not in outermost]
        is_parameter = parameter_named(name, spot.function)
        if is_parameter or len(occurrences(name, spot.function)) > len(own):
            renamed |= dict.fromkeys(own, spot.fresh(name))
    return renamed


def _result_name(spot: Spot, whole: ast.expr) -> tuple[str, bool]:
    """The variable to fill, and whether the statement does nothing but assign to it."""
    match spot.statement:
        case ast.Assign(targets=[ast.Name(id=name)], value=value) if value is whole:
            is_only = len(binders_of(name, spot.function)) == 1
            if is_only and not occurrences(name, whole):
                return name, True
    return spot.fresh("selected"), False


def _item_type(
    spot: Spot, whole: ast.ListComp | ast.DictComp | ast.GeneratorExp, item: ast.expr
) -> str:
    """An item's type. Where inference has none, the compiler's own guess, for it to judge."""
    if known := spot.type(item):
        return known
    for clause in whole.generators:
        if ast.unparse(clause.target) == ast.unparse(item):
            if any(spot.is_call(node, "builtins.range") for node in ast.walk(clause.iter)):
                return "int"
            if (kind := spot.type(clause.iter)).startswith("List["):
                return kind.removeprefix("List[")[:-1]
    return "Tensor"
