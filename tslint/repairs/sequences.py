"""Starred shapes, tuples of unknown length, and unpacking."""

import ast
from itertools import groupby

from tslint.diagnostics import Fix
from tslint.infer import problems
from tslint.intents import Intent, ReplaceStatement, ref
from tslint.repairs.building import fix
from tslint.repairs.context import Context, RepairContext
from tslint.repairs.registry import repair
from tslint.syntax.effects import is_pure, is_trivial
from tslint.syntax.nodes import has_star
from tslint.syntax.scopes import occurrences, readings

LIST = ref("builtins.list")
# What takes its sizes or dimensions either one by one or as a single list.
_SIZED_METHODS = {
    *("view", "reshape", "expand", "repeat", "permute", "tile", "flip", "resize_"),
    *("new_zeros", "new_ones", "new_empty"),
}
_SIZED_FUNCTIONS = [f"torch.{name}" for name in ("zeros", "ones", "empty", "rand", "randn")]
_READERS = [f"builtins.{name}" for name in ("len", "list", "zip", "enumerate", "sum", "min", "max")]


@repair(problems.StarredList)
def starred_sizes(ctx: RepairContext[problems.StarredList]) -> Fix | None:
    """`x.view(n, *x.shape[2:])` becomes `x.view([n] + list(x.shape[2:]))`."""
    call = ctx.parent if isinstance(ctx.node, ast.Starred) else ctx.node
    if not isinstance(call, ast.Call) or not has_star(call.args):
        return None
    is_method = getattr(call.func, "attr", "") in _SIZED_METHODS and ctx.is_torch_call(call)
    if not is_method and not ctx.is_call(call, *_SIZED_FUNCTIONS):
        return None
    match call.args:
        case [ast.Starred(value=sizes)] if ctx.type(sizes) == "List[int]" and not _is_lazy(
            ctx, sizes
        ):
            code = ctx.keep(sizes)
        # Its one item may itself be the list of sizes.
        case [ast.Starred(value=sizes)] if ctx.is_assumed(sizes):
            return None
        case _:
            code = concatenation(ctx, call.args)
    head = f"{ctx.keep(call.func)}({code}"
    rest = f", {ctx.keep_all(call.keywords)}" if call.keywords else ""
    return fix("Pass the sizes as one list", ctx.replace(call, f"{head}{rest})"))


@repair(problems.StarredList)
def starred_display(ctx: RepairContext[problems.StarredList]) -> Fix | None:
    """`(n, *rest)` becomes `[n] + list(rest)`."""
    display = ctx.parent if isinstance(ctx.node, ast.Starred) else ctx.node
    if not isinstance(display, ast.List | ast.Tuple) or not has_star(display.elts):
        return None
    if not isinstance(display.ctx, ast.Load):
        return None
    if separate := _separate_assignments(ctx.at(display), display):
        return separate
    intent = ctx.replace(display, concatenation(ctx, display.elts))
    if isinstance(display, ast.List):
        return fix("Join lists with `+`", intent)
    return as_list(ctx, display, "Join lists with `+`", intent)


@repair(problems.StarredList, problems.NotATuple)
def starred_target(ctx: Context) -> Fix | None:
    """`*dims, n = x.shape` becomes `dims, n = list(x.shape[:-1]), x.shape[-1]`."""
    match ctx.statement:
        case ast.Assign(targets=[ast.Tuple(elts=targets) | ast.List(elts=targets)], value=value):
            if not has_star(targets):
                return None
        case _:
            return None
    kind = ctx.type(value)
    if not (kind == "Tensor" or kind.startswith("List[")) or _is_lazy(ctx, value):
        return None
    before, whole = "", ctx.keep(value)
    if not is_trivial(value):
        whole = ctx.fresh("values")
        before = f"{whole} = {ctx.keep(value)}\n"
    star = next(index for index, target in enumerate(targets) if isinstance(target, ast.Starred))
    after = len(targets) - star - 1
    names, parts = [], []
    for index, target in enumerate(targets):
        if isinstance(target, ast.Starred):
            if isinstance(name := target.value, ast.Name) and not readings(name.id, ctx.function):
                continue
            if ctx.is_assumed(value):
                return None
            rest = f"{whole}[{star or ''}:{-after or ''}]"
            names.append(ctx.keep(target.value))
            parts.append(f"{LIST}({rest}.unbind(0))" if kind == "Tensor" else f"{LIST}({rest})")
        else:
            names.append(ctx.keep(target))
            parts.append(f"{whole}[{index if index < star else index - len(targets)}]")
    code = f"{before}{', '.join(names)} = {', '.join(parts)}"
    intent = ReplaceStatement(ctx.span(ctx.statement), code)
    return fix("Take the items by index", intent, assuming=_tensor_assumption(ctx, value))


@repair(problems.NotATuple, problems.TakenForTensor)
def unbind_tensor(ctx: Context) -> Fix | None:
    """`a, b = t` becomes `a, b = t[0], t[1]`, or `a, b = (t * 2).unbind(0)`."""
    ctx = ctx.at_use()
    match ctx.statement:
        case ast.Assign(targets=[ast.Tuple(elts=[_, _, *_] as targets)], value=value):
            if ctx.type(value) != "Tensor" or has_star(targets):
                return None
        case _:
            return None
    whole = ctx.keep(value)
    # Indices go on working in eager mode if the value should be a list after all.
    if is_trivial(value):
        intent = ctx.replace(value, ", ".join(f"{whole}[{n}]" for n in range(len(targets))))
        return fix("Take its rows by index", intent, assuming=_tensor_assumption(ctx, value))
    calls = (unit.calls.get(value) for unit in ctx.units)
    if all(call and call.match and call.symbol for call in calls) and not isinstance(
        value, ast.Subscript
    ):
        return fix("Split it with `.unbind(0)`", ctx.replace(value, f"{whole}.unbind(0)"))
    return None


@repair(problems.NotATuple)
def tuple_to_list(ctx: RepairContext[problems.NotATuple]) -> Fix | None:
    """`tuple(xs)` becomes `list(xs)`, or a list comprehension."""
    call = ctx.node if ctx.is_call(ctx.node, "builtins.tuple") else ctx.parent
    if not ctx.is_call(call, "builtins.tuple") or not isinstance(call, ast.Call):
        return None
    match call.args:
        case [ast.GeneratorExp() as items]:
            code = f"[{ctx.inside(items)}]"
        case [ast.ListComp() as items]:
            code = ctx.keep(items)
        case [items]:
            code = f"{LIST}({ctx.keep(items)})"
        case _:
            return None
    return as_list(ctx, call, "Use a list, whose length may vary", ctx.replace(call, code))


@repair(problems.PythonOnlyCall)
def reverse_by_slice(ctx: RepairContext[problems.PythonOnlyCall]) -> Fix | None:
    """`reversed(xs)` becomes `xs[::-1]`, and `reversed(range(n))` a range that counts down."""
    match ctx.node:
        case ast.Call(args=[items]) as call if ctx.is_call(call, "builtins.reversed"):
            if not is_consumed_once(ctx, call):
                return None
        case _:
            return None
    match items:
        case ast.Call(args=[stop]) if ctx.is_call(items, "builtins.range"):
            code = f"{ctx.keep(items.func)}({_less_one(ctx, stop)}, -1, -1)"
        case ast.Call(args=[start, stop]) if ctx.is_call(items, "builtins.range"):
            if not is_pure(items):
                return None
            code = f"{ctx.keep(items.func)}({_less_one(ctx, stop)}, {_less_one(ctx, start)}, -1)"
        case _ if ctx.is_call(items, "builtins.range", "builtins.enumerate", "builtins.zip"):
            code = f"{LIST}({ctx.keep(items)})[::-1]"
        case _ if ctx.type(items).startswith(("List[", "Tuple[")):
            # The slice is a copy, which would miss what the loop does to the list.
            loop = ctx.parent
            if isinstance(loop, ast.For) and _is_changed_in(items, loop):
                return None
            code = f"{ctx.keep(items)}[::-1]"
        case _:
            return None
    return fix("Go backwards without `reversed`", ctx.replace(call, code))


@repair(problems.UnsupportedSyntax)
def set_to_list(ctx: RepairContext[problems.UnsupportedSyntax]) -> Fix | None:
    """`x in {"a", "b"}` becomes `x in ["a", "b"]`."""
    match ctx.node, ctx.parent:
        case ast.Set(elts=items) as display, ast.Compare(ops=[ast.In() | ast.NotIn()]) as test:
            # A set compares by hash, which for a tensor is its identity.
            is_by_value = ctx.type(test.left) != "Tensor" or _are_strings(items)
            if test.left is not display and is_by_value:
                return fix("Use a list", ctx.replace(display, f"[{ctx.inside(display)}]"))
    return None


def concatenation(ctx: Context, items: list[ast.expr]) -> str:
    """A new list of items, some of them starred."""
    terms = []
    for is_starred, run in groupby(items, lambda item: isinstance(item, ast.Starred)):
        if is_starred:
            values = [item.value for item in run if isinstance(item, ast.Starred)]
            terms += [ctx.keep(v) if _is_new_list(v) else f"{LIST}({ctx.keep(v)})" for v in values]
        else:
            terms.append(f"[{ctx.keep_all(list(run))}]")
    return " + ".join(terms)


def as_list(ctx: Context, node: ast.expr, message: str, *intents: Intent) -> Fix | None:
    """A fix that turns a tuple into a list, as safe as the tuple's uses allow."""
    uses = [ctx.at(each) for each in destinations(ctx, node)]
    doubtful = [use for use in uses if not ignores_kind(use)]
    # A list does not index, add or compare as a tuple does.
    if any(isinstance(use.parent, ast.Subscript | ast.BinOp | ast.Compare) for use in doubtful):
        return None
    assumption = "what receives the tuple takes a list as well" if doubtful else None
    return fix(message, *intents, assuming=assumption)


def is_consumed_once(ctx: Context, iterator: ast.expr) -> bool:
    """Whether an iterator is run through on the ctx, so that a list can stand in for it."""
    match ctx.at(iterator).parent:
        case ast.For() | ast.comprehension() | ast.Starred():
            return True
        case ast.Assign(targets=[ast.Tuple() | ast.List()]):
            return True
        case ast.Call() as call if ctx.is_call(call, "builtins.zip", "builtins.enumerate"):
            return is_consumed_once(ctx, call)
        case call:
            return ctx.is_call(call, "builtins.tuple", *_READERS)


def _separate_assignments(ctx: Context, display: ast.List | ast.Tuple) -> Fix | None:
    """`b, n, device = *x.shape, x.device` becomes one assignment for each part."""
    match ctx.parent:
        case ast.Assign(targets=[ast.Tuple(elts=targets)]) as statement if not has_star(targets):
            spare = len(targets) - len(display.elts)
        case _:
            return None
    stars = sum(isinstance(each, ast.Starred) for each in display.elts)
    assigned = {
        node.id for target in targets for node in ast.walk(target) if isinstance(node, ast.Name)
    }
    is_entangled = any(occurrences(name, display) for name in assigned)
    if stars != 1 or spare < 0 or is_entangled or not all(isinstance(t, ast.Name) for t in targets):
        return None
    lines, names = [], list(map(ctx.keep, targets))
    for value in display.elts:
        if isinstance(value, ast.Starred):
            taken, names = names[: spare + 1], names[spare + 1 :]
            lines.append(f"{', '.join(taken)}{',' * (not spare)} = {ctx.keep(value.value)}")
        else:
            lines.append(f"{names.pop(0)} = {ctx.keep(value)}")
    return fix(
        "Assign the parts separately", ReplaceStatement(ctx.span(statement), "\n".join(lines))
    )


def destinations(ctx: Context, node: ast.expr) -> list[ast.expr]:
    """The expressions that hold a value: itself, or the readings of the variable that it sets."""
    match ctx.at(node).parent:
        case ast.Assign(targets=[ast.Name(id=name)]):
            return [*readings(name, ctx.function)]
        case ast.IfExp() as choice if choice.test is not node:
            return destinations(ctx, choice)
    return [node]


def ignores_kind(ctx: Context) -> bool:
    """Whether a sequence is used in a way that cannot tell a list from a tuple."""
    match ctx.parent:
        case ast.keyword() as argument:
            return ignores_kind(ctx.at(argument))
        case ast.Subscript(slice=index):
            return index is not ctx.node and not isinstance(index, ast.Slice)
        case ast.Compare(ops=[ast.In() | ast.NotIn()], left=left):
            return left is not ctx.node
        case ast.Call() as call if ctx.is_torch_call(call):
            return True
    return isinstance(ctx.node, ast.expr) and is_consumed_once(ctx, ctx.node)


def _are_strings(items: list[ast.expr]) -> bool:
    return all(isinstance(item, ast.Constant) and isinstance(item.value, str) for item in items)


def _is_new_list(node: ast.expr) -> bool:
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mult):
        return isinstance(node.left, ast.List) or isinstance(node.right, ast.List)
    return isinstance(node, ast.List | ast.ListComp)


def _is_lazy(ctx: Context, node: ast.expr) -> bool:
    """Whether what the compiler takes for a list is an iterator in eager mode."""
    lazy = (f"builtins.{name}" for name in ("range", "map", "zip", "reversed"))
    is_view = isinstance(node, ast.Call) and getattr(node.func, "attr", "") in (
        "keys",
        "values",
        "items",
    )
    return is_view or isinstance(node, ast.GeneratorExp) or ctx.is_call(node, *lazy)


def _is_changed_in(items: ast.expr, loop: ast.For) -> bool:
    code = ast.unparse(items)
    return any(
        isinstance(node, ast.expr) and ast.unparse(node) == code
        for statement in loop.body
        for node in ast.walk(statement)
    )


def _less_one(ctx: Context, bound: ast.expr) -> str:
    if isinstance(bound, ast.Constant) and isinstance(bound.value, int):
        return str(bound.value - 1)
    return f"{ctx.keep(bound)} - 1"


def _tensor_assumption(ctx: Context, value: ast.expr) -> str | None:
    if ctx.is_assumed(value):
        return f"`{ast.unparse(value)}` is a tensor, and not a list or a tuple"
    return None
