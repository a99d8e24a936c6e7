"""Which values have their compiled type in eager mode too, for every instance and every caller.

The compiler sees one instance. Another may hold a tuple, a parameter or None in the same attribute,
and Python checks no annotation, so only the form of the code that makes a value counts.
"""

import ast
from collections.abc import Iterator

from tslint.infer import types
from tslint.project.index import TooWidelyUsedError
from tslint.repairs.classes.hierarchy import hierarchy_of, module_types_of
from tslint.repairs.context import Context
from tslint.syntax.flow import use_def
from tslint.syntax.nodes import assigned_by, children, is_target, last_name, number
from tslint.syntax.scopes import readings, self_class
from tslint.syntax.sites import Site

_MAX_STEPS = 200
_COUNTS = ("size", "shape", "dim", "ndim", "ndimension", "numel", "nelement")
_NOT_OF_ARRAYS = (
    "permute movedim unflatten unsqueeze expand contiguous t dim chunk float to".split()
)
_TYPE_TESTS = ("builtins.isinstance", "torch.is_tensor")
_CONVERSIONS = ("builtins.int", "builtins.float", "builtins.bool", "builtins.range")
_CONSTANTS = ("math.pi", "math.e", "numpy.pi", "numpy.e")
# These give plain numbers, or a sequence of them, when they are given some.
_PLAIN = [f"builtins.{name}" for name in "abs min max round sum list tuple".split()]
# Eager mode takes nothing but an integer for each of these arguments, when there are several.
_SIZED = {
    **dict.fromkeys(("view", "reshape", "expand"), slice(None)),
    **dict.fromkeys(("Linear", "Embedding", "Conv1d", "Conv2d", "Conv3d"), slice(2)),
}


def is_never_eager(ctx: Context) -> bool:
    """Under `@torch.jit.script`, a function only ever gets its compiled types."""
    return any("script" in unit.function.marks for unit in ctx.units[:1])


def is_certain(ctx: Context, node: ast.AST) -> bool:
    """Whether it is made of literals, sizes and the results of torch alone."""
    return is_never_eager(ctx) or _Derivation(ctx.type_of(node), signed=True).holds(ctx, node)


def is_magnitude(ctx: Context, node: ast.AST) -> bool:
    """Whether it is made of sizes and of literals, with nothing that could make it negative."""
    return _Derivation(ctx.type_of(node), signed=False).holds(ctx, node)


def is_measure(ctx: Context, node: ast.AST) -> bool:
    """Whether it is a tensor's `shape`, `size` or the like. A module may have its own."""
    is_named = isinstance(node, ast.Attribute) and node.attr in _COUNTS
    return is_named and ctx.type_of(getattr(node, "value", node)) == types.TENSOR


def origins(ctx: Context, node: ast.AST) -> list[ast.AST]:
    """What a value may be, seen through variables and choices. Other bindings stand as they are."""
    found: list[ast.AST] = [node]
    for each in found:
        if isinstance(each, ast.IfExp):
            found += (each.body, each.orelse)
        for definition in _definitions(ctx, each):
            value = assigned_by(ctx.at(definition).parent) or definition
            found += [value] * (value not in found)
    return [e for e in found if not isinstance(e, ast.IfExp) and not _definitions(ctx, e)]


def is_computed(ctx: Context, node: ast.AST) -> bool:
    """Whether this function makes it, with an operator or a display, or has it from torch.

    It is then no None or iterator, though its items or its kind of number may vary.
    """
    made = (ast.BinOp, ast.UnaryOp, ast.Compare, ast.List, ast.Tuple, ast.ListComp)
    return all(
        isinstance(each, made)
        or ctx.is_call(each, *_PLAIN)
        or (isinstance(each, ast.expr) and is_certain(ctx, each))
        for each in origins(ctx, node)
    )


def may_be_array(ctx: Context, node: ast.AST) -> bool:
    """Whether it stems from a parameter that may take NumPy's arrays too.

    Functions are written for both, and so are modules that have no tensors or layers of their own.
    """
    kinds = {each.slot.kind for e in module_types_of(ctx) for each in e.members.values()}
    is_layer = any(each.instance.layer for each in module_types_of(ctx))
    if kinds - {"plain"} or is_layer or is_never_eager(ctx):
        return False
    found = origins(ctx, node)
    for each in found:
        if isinstance(each, ast.arg) and not each.annotation:
            users = [ctx.at(use).parent or use for use in readings(each.arg, ctx.function)]
            is_asked = any(ctx.is_call(user, *_TYPE_TESTS) for user in users)
            if is_asked or not any(is_torch_only(ctx, user) for user in users):
                return True
        if isinstance(each, ast.expr) and not is_torch_only(ctx, each):
            # A target gets its value from the rest of its statement.
            whole = ctx.outline.statement(each) if is_target(each) else each
            parts = (part for part in children(whole) if isinstance(part, ast.expr))
            found += [e for part in parts for e in origins(ctx, part) if e not in found]
    return False


def is_torch_only(ctx: Context, node: ast.AST) -> bool:
    """Whether it is a call of one of torch's functions, or a member that arrays do not have."""
    callee = node.func if isinstance(node, ast.Call) else node
    is_member = isinstance(callee, ast.Attribute) and callee.attr in _NOT_OF_ARRAYS
    return is_member or (isinstance(callee, ast.expr) and ctx.dotted(callee).startswith("torch."))


def _definitions(ctx: Context, node: ast.AST) -> frozenset[ast.AST]:
    match node, ctx.function:
        case ast.Name(ctx=ast.Load()), ast.FunctionDef() as function:
            return use_def(function).definitions(node)
    return frozenset()


class _Derivation:
    """One question, followed back through variables and the attributes of `self`."""

    def __init__(self, kind: types.Type, *, signed: bool) -> None:
        self._kind, self._signed = kind, signed
        self._seen: set[ast.AST] = set()

    def holds(self, ctx: Context, node: ast.AST) -> bool:
        if node in self._seen:
            return True
        self._seen.add(node)
        is_typed = any(node in unit.values for unit in ctx.units)
        if len(self._seen) > _MAX_STEPS or not (is_typed or self._keeps_kind(ctx, node)):
            return False
        parts = self._parts(ctx, node)
        return parts is not None and all(self.holds(ctx, each) for each in parts)

    def _keeps_kind(self, ctx: Context, node: ast.AST) -> bool:
        """In a constructor or a skipped branch, no compiler has held the values to one type."""
        match node:
            case ast.Constant(int()):
                return self._kind in (types.INT, types.FLOAT)
            case ast.Constant(float()) | ast.BinOp(op=ast.Div() | ast.Pow()):
                return self._kind == types.FLOAT
            case ast.Call():
                is_whole = ctx.is_call(node, "builtins.int", "builtins.len")
                return is_whole or (self._kind == types.FLOAT and not ctx.is_torch_call(node))
        return not isinstance(node, ast.Constant | ast.List | ast.Tuple | ast.ListComp)

    def _parts(self, ctx: Context, node: ast.AST) -> list[ast.AST] | None:
        """What the answer depends on, or None if it is no."""
        match node:
            case ast.Constant():
                return []
            case ast.BinOp(op=ast.Sub()) | ast.UnaryOp() | ast.AugAssign() if not self._signed:
                return None
            case ast.BinOp(left, ast.FloorDiv()):
                return [left]
            case ast.BinOp(left, _, right) | ast.IfExp(_, left, right):
                return [left, right]
            case ast.Compare(left, _, others):
                return [left, *others]
            case ast.UnaryOp(_, inner) | ast.Subscript(inner) | ast.Starred(inner):
                return [inner]
            case ast.ListComp(inner):
                return [inner]
            case ast.List(items, ast.Load()) | ast.Tuple(items, ast.Load()):
                return [*items]
            case ast.Call():
                return self._of_call(ctx, node)
            case ast.Attribute(owner, name):
                if is_measure(ctx, node) or name == "training" or ctx.dotted(node) in _CONSTANTS:
                    return []
                return [] if self_class(owner, ctx.source) and self._is_set(ctx, name) else None
            case ast.Name(ctx=ast.Load()):
                return [*_definitions(ctx, node)] or None
            case ast.arg() if isinstance(ctx.function, ast.FunctionDef):
                uses = use_def(ctx.function).uses(node)
                return [] if any(_is_size(ctx.site.at(use)) for use in uses) else None
        return self._of_target(ctx, node)

    def _of_call(self, ctx: Context, call: ast.Call) -> list[ast.AST] | None:
        name = ctx.dotted(call.func)
        if name == "builtins.len" or is_measure(ctx, call.func):
            return []
        if self._signed and (name in _CONVERSIONS or name[:5] == "math."):
            return []
        if name in (*_PLAIN, *_CONVERSIONS):
            return [*call.args]
        return [] if self._signed and ctx.is_torch_call(call) else None

    def _of_target(self, ctx: Context, target: ast.AST) -> list[ast.AST] | None:
        match holder := ctx.at(target).parent:
            case ast.Tuple(ctx=ast.Store()) | ast.List(ctx=ast.Store()) | ast.Starred():
                return self._of_target(ctx, holder)
            case ast.Assign(value=value) | ast.AnnAssign(value=ast.expr() as value):
                return [value] if value is not target else None
            case ast.For(iter=value) | ast.comprehension(iter=value):
                return [value] if value is not target else None
            case ast.AugAssign(first, _, value) if self._signed and first is target:
                if isinstance(function := ctx.function, ast.FunctionDef):
                    return [value, *use_def(function).definitions(target)]
        return None

    def _is_set(self, ctx: Context, name: str) -> bool:
        """Whether an attribute is used as a size, or else each of its writes is certain."""
        if (classes := hierarchy_of(ctx)) is None:
            return False
        try:
            if any(map(_is_size, classes.own_uses(name))):
                return True
            writes = classes.changes(name)
        except TooWidelyUsedError:
            return False
        return bool(writes) and all(self._written(ctx.at(e.node, e.source)) for e in writes)

    def _written(self, write: Context) -> bool:
        is_plain = is_target(write.node) and not isinstance(write.parent, ast.AugAssign)
        parts = self._of_target(write, write.node) if is_plain else None
        return parts is not None and all(self.holds(write, each) for each in parts)


def _is_size(use: Site) -> bool:
    match use.parent:
        case ast.Call(callee, [_, _, *_] as given):
            return use.node in given[_SIZED.get(last_name(callee) or "", slice(0))]
    return False


def destinations(ctx: Context, node: ast.AST) -> list[Context]:
    """Where a value is used: in its own place, or where the variable that it sets is read."""
    match ctx.at(node).parent, ctx.function:
        case ast.Assign([ast.Name() as target]), ast.FunctionDef() as function:
            return [ctx.at(each) for each in use_def(function).uses(target)]
        case ast.IfExp(test) as choice, _ if test is not node:
            return destinations(ctx, choice)
    return [ctx.at(node)]


def acts_as_plain_number(ctx: Context, scalar: ast.expr, *, nonzero: bool = False) -> bool:
    """Whether no use of a NumPy scalar could tell it from Python's.

    It has methods, gives a factory its dtype, divides by zero, and takes roots of what is negative.
    """
    found = [scalar]
    for each in found:
        for use in destinations(ctx, each):
            carriers = list(_carriers(ctx, use.node, nonzero and each is scalar))
            if None in carriers:
                return False
            found += (carrier for carrier in carriers if carrier and carrier not in found)
    return True


def _carriers(ctx: Context, use: ast.AST, nonzero: bool) -> Iterator[ast.expr | None]:
    """What is a NumPy scalar because `use` is one; None where the difference may show."""
    match user := ctx.at(use).parent:
        case ast.BinOp(left, operator, right) | ast.AugAssign(left, operator, right):
            other = left if use is right else right
            if ctx.type_of(other) == types.TENSOR:
                return
            divides = isinstance(operator, ast.Div | ast.FloorDiv | ast.Mod)
            is_total = isinstance(operator, ast.Add | ast.Sub | ast.Mult) or (
                divides and (bool(number(right)) or (nonzero and use is right))
            )
            yield user if is_total and isinstance(user, ast.BinOp) else None
        case ast.UnaryOp():
            yield user
        case ast.Call(callee) if ctx.dotted(callee).startswith("numpy."):
            return
        case ast.Call(callee) if last_name(callee) in _SIZED or ctx.is_call(user, *_CONVERSIONS):
            return
        case _:
            yield None
