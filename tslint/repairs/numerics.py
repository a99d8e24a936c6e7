"""NumPy in compiled code."""

import ast
import re

from tslint.diagnostics import Fix
from tslint.infer import problems
from tslint.intents import ref
from tslint.repairs.building import NUMBERS, fix
from tslint.repairs.context import Context, RepairContext
from tslint.repairs.registry import repair
from tslint.repairs.sequences import destinations
from tslint.syntax.flow import use_def
from tslint.syntax.nodes import is_plain, number

# These give the same number in `math`, for any finite argument.
_SAME_IN_MATH = {
    **{name: name for name in ("sin", "cos", "tan", "tanh", "fabs")},
    "arctan": "atan",
    "arctan2": "atan2",
    "deg2rad": "radians",
    "rad2deg": "degrees",
}
# `math` raises where these are infinite or NaN.
_FINITE_IN_MATH = {
    **{name: name for name in ("sqrt", "log", "log10", "log1p", "exp", "sinh", "cosh")},
    "arcsin": "asin",
    "arccos": "acos",
}
_COUNTS = ("size", "shape", "dim", "ndim", "numel", "len")
_DTYPES = {
    **{name: name for name in ("float16", "float32", "float64", "int32", "int64", "uint8")},
    "double": "float64",
    "single": "float32",
    "bool_": "bool",
}


@repair(problems.PythonOnlyCall)
def scalar_math(ctx: RepairContext[problems.PythonOnlyCall]) -> Fix | None:
    """`np.sqrt(n)` becomes `math.sqrt(n)`, where the arguments are plain numbers."""
    call, name = _numpy_call(ctx)
    if call is None or call.keywords:
        return None
    # NumPy's scalars have methods that Python's lack.
    if any(isinstance(ctx.at(use).parent, ast.Attribute) for use in destinations(ctx, call)):
        return None
    arguments = ctx.keep_all(call.args)
    if name == "prod" and re.fullmatch(
        r"(List|Tuple)\[int(, int)*]", " ".join(map(ctx.type, call.args))
    ):
        code = f"{ref('builtins.int')}({ref('torch.tensor')}({arguments}).prod())"
        outer = ctx.at(call).parent
        whole = (
            outer if isinstance(outer, ast.Call) and ctx.is_call(outer, "builtins.int") else call
        )
        return fix("Multiply the sizes with torch", ctx.replace(whole, code))
    if not all(ctx.type(each) in NUMBERS for each in call.args):
        return None
    assumption = None
    is_sure = all((number(each) or 0) > 0 for each in call.args) or name in _SAME_IN_MATH
    if not is_sure and not (name == "sqrt" and _is_a_magnitude(ctx, call.args[0])):
        assumption = "the result is always finite"
    if function := _SAME_IN_MATH.get(name) or _FINITE_IN_MATH.get(name):
        intent = ctx.replace(call.func, ref(f"math.{function}"))
        return fix(f"Use `math.{function}`", intent, assuming=assumption)
    if name == "log2":
        code = f"{ref('math.log')}({arguments}, 2)"
        return fix(
            "Use `math.log`", ctx.replace(call, code), assuming="the last digit does not matter"
        )
    if name in ("floor", "ceil") and ctx.is_call(ctx.at(call).parent, "builtins.int"):
        return fix(f"Use `math.{name}`", ctx.replace(call.func, ref(f"math.{name}")))
    if name in ("floor", "ceil") and ctx.type(call.args[0]) == "float":
        code = f"{ref('builtins.float')}({ref(f'math.{name}')}({arguments}))"
        return fix(f"Use `math.{name}`", ctx.replace(call, code), assuming=assumption)
    if name in ("abs", "absolute"):
        return fix("Use `abs`", ctx.replace(call.func, ref("builtins.abs")))
    if name == "power" and any(ctx.type(each) == "float" for each in call.args):
        return fix("Use `math.pow`", ctx.replace(call.func, ref("math.pow")), assuming=assumption)
    return None


def _is_a_magnitude(ctx: Context, node: ast.AST, depth: int = 8) -> bool:
    """Whether a number is made of sizes and of the module's settings, without a subtraction."""
    parts: list[ast.AST]
    match node:
        case ast.Constant() | ast.Attribute(ast.Name("self")):
            return True
        case ast.Attribute(attr=name) | ast.Call(ast.Attribute(attr=name) | ast.Name(name)) if (
            name in _COUNTS
        ):
            return True
        case ast.BinOp(left, operator, right) if not isinstance(operator, ast.Sub):
            parts = [left, right]
        case ast.Subscript(whole) | ast.Call(ast.Name("int" | "float"), [whole]):
            parts = [whole]
        case ast.Tuple(items):
            parts = [*items]
        case ast.Name() if isinstance(ctx.function, ast.FunctionDef):
            statements = map(ctx.outline.statement, use_def(ctx.function).definitions(node))
            parts = [each.value if isinstance(each, ast.Assign) else each for each in statements]
        case _:
            return False
    return bool(depth and parts) and all(_is_a_magnitude(ctx, e, depth - 1) for e in parts)


@repair(problems.PythonOnlyCall, problems.UnsupportedFunction)
def build_with_torch(ctx: Context) -> Fix | None:
    """`torch.from_numpy(np.eye(k).astype(np.float32))` becomes `torch.eye(k, dtype=...)`."""
    for node in (ctx.node, *ctx.outline.ancestors(ctx.node)):
        if isinstance(node, ast.Call) and ctx.is_call(node, "torch.from_numpy") and node.args:
            if code := _as_tensor(ctx, node.args[0], None):
                return fix("Build the tensor with torch", ctx.replace(node, code))
            return None
    return None


def _numpy_call(ctx: Context) -> tuple[ast.Call | None, str]:
    for call in (ctx.node, ctx.parent):
        if isinstance(call, ast.Call) and is_plain(call) and ctx.node in (call, call.func):
            home, _, name = ctx.dotted(call.func).rpartition(".")
            if home == "numpy":
                return call, name
    return None, ""


def _as_tensor(ctx: Context, array: ast.expr, dtype: str | None) -> str | None:
    """Torch's spelling of an array of constants, converted to `dtype` if that is given."""
    if not isinstance(array, ast.Call) or not is_plain(array):
        return None
    match array:
        case ast.Call(func=ast.Attribute(value=inner, attr="astype"), args=[kind], keywords=[]):
            return None if dtype else (name := _dtype(ctx, kind)) and _as_tensor(ctx, inner, name)
        case ast.Call(
            func=ast.Attribute(value=inner, attr="flatten" | "reshape" as method), keywords=[]
        ) if not ctx.dotted(inner) and (method == "reshape" or not array.args):
            code = _as_tensor(ctx, inner, dtype)
            return code and f"{code}.{method}({ctx.keep_all(array.args)})"
        case ast.Call(keywords=[ast.keyword(arg="dtype", value=kind)]) if dtype is None:
            if (dtype := _dtype(ctx, kind)) is None:
                return None
        case ast.Call(keywords=[_, *_]):
            return None
    name = ctx.dotted(array.func).removeprefix("numpy.")
    if name in ("eye", "identity", "zeros", "ones") and len(array.args) == 1:
        function, dtype = name.replace("identity", "eye"), dtype or "float64"
    elif name == "arange" and all(ctx.type(each) == "int" for each in array.args):
        function, dtype = name, dtype or "int64"
    elif name in ("array", "asarray") and len(array.args) == 1:
        kind_of_item = ctx.type(array.args[0]).replace("List[", "").rstrip("]")
        if kind_of_item not in NUMBERS:
            return None
        function, dtype = "tensor", dtype or f"{kind_of_item}64"
    else:
        return None
    return f"{ref(f'torch.{function}')}({ctx.keep_all(array.args)}, dtype={ref(f'torch.{dtype}')})"


def _dtype(ctx: Context, kind: ast.expr) -> str | None:
    name = kind.value if isinstance(kind, ast.Constant) else ctx.dotted(kind).removeprefix("numpy.")
    return _DTYPES.get(str(name))
