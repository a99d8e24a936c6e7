"""Where a list can stand in for a tuple or an iterator."""

import ast
from itertools import groupby

from tslint.diagnostics import Fix
from tslint.intents import Intent, ref
from tslint.repairs.building import fix
from tslint.repairs.certainty import destinations, may_be_array
from tslint.repairs.context import Context
from tslint.syntax.nodes import is_same, nodes_in

_DRAINING = [f"builtins.{name}" for name in "list tuple sorted sum min max".split()]
# The methods of an array that take several axes only as a tuple.
_OVER_AXES = "all any max mean min prod squeeze std sum var".split()
_PAIRING = ("builtins.zip", "builtins.enumerate")


def concatenation(ctx: Context, items: list[ast.expr]) -> str:
    """A new list of items, some of them starred."""
    terms = []
    for is_starred, run in groupby(items, lambda item: isinstance(item, ast.Starred)):
        if is_starred:
            for value in (item.value for item in run if isinstance(item, ast.Starred)):
                code = ctx.keep(value)
                terms.append(code if _is_new_list(value) else f"{ref('builtins.list')}({code})")
        else:
            terms.append(f"[{ctx.keep_all(list(run))}]")
    return " + ".join(terms)


def as_list(ctx: Context, node: ast.expr, message: str, *intents: Intent) -> Fix | None:
    """A fix that turns a tuple into a list, as safe as the tuple's uses allow."""
    uses = destinations(ctx, node)
    if any(map(tells_kind, uses)):
        return None
    assumption = "what receives the tuple takes a list as well"
    return fix(message, *intents, assuming=None if all(map(ignores_kind, uses)) else assumption)


def tells_kind(ctx: Context, seen: frozenset[ast.AST] = frozenset()) -> bool:
    """Whether this function would notice: a list does not index, add or compare as a tuple does."""
    if ctx.node in seen or ignores_kind(ctx):
        return False
    match user := ctx.parent:
        case ast.Subscript(_, ast.Slice(), ast.Load()):
            return tells_kind(ctx.at(user), seen)
        case ast.Assign([ast.Name()]) | ast.IfExp():
            onward = destinations(ctx, ctx.node)
            return any(tells_kind(each, seen | {ctx.node}) for each in onward)
        case ast.Call():
            return ctx.is_call(user, "builtins.isinstance", "builtins.type", "builtins.hash")
    return isinstance(user, ast.Subscript | ast.BinOp | ast.AugAssign | ast.Compare)


def ignores_kind(ctx: Context) -> bool:
    """Whether a sequence is used in a way that cannot tell a list from a tuple."""
    match ctx.parent:
        case ast.keyword() as argument:
            return ignores_kind(ctx.at(argument))
        case ast.Subscript(_, index, ast.Load()):
            return index is not ctx.node and not isinstance(index, ast.Slice)
        case ast.Compare(left, [ast.In() | ast.NotIn()]):
            return left is not ctx.node
        case ast.Call(ast.Attribute(owner, name)) as call if name in _OVER_AXES:
            return ctx.is_torch_call(call) and not may_be_array(ctx, owner)
        case ast.Call() as call if ctx.is_torch_call(call) or ctx.is_call(call, "builtins.len"):
            return True
    return is_iterated(ctx)


def is_iterated(ctx: Context) -> bool:
    """Whether it is only run through, once, where it stands."""
    match ctx.parent:
        case ast.For(iter=items) | ast.comprehension(iter=items):
            return items is ctx.node
        case ast.Call() as call if ctx.is_call(call, *_PAIRING):
            return is_iterated(ctx.at(call))
    return is_drained(ctx)


def is_drained(ctx: Context) -> bool:
    """Whether all its items are taken at once. In a loop, making them alternates with the body."""
    match ctx.parent:
        case ast.Starred() | ast.Assign([ast.Tuple() | ast.List()]):
            return True
        case ast.Call(ast.Attribute(receiver, "extend" | "join"), [items], []):
            # A list grows while its new items are made, and they may look at it.
            return not any(is_same(each, receiver) for each in nodes_in(items, type(receiver)))
        case ast.Call(_, [_], []) as call:
            return ctx.is_call(call, *_DRAINING)
    return False


def _is_new_list(node: ast.expr) -> bool:
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mult):
        return isinstance(node.left, ast.List) or isinstance(node.right, ast.List)
    return isinstance(node, ast.List | ast.ListComp)
