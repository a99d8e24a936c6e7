"""NumPy on plain numbers, and arrays that only become tensors."""

import ast

from tslint.diagnostics import Fix
from tslint.infer import problems, types
from tslint.infer.types import Type
from tslint.repairs.building import fix
from tslint.repairs.certainty import (
    acts_as_plain_number,
    destinations,
    is_certain,
    is_magnitude,
    origins,
)
from tslint.repairs.context import Context
from tslint.repairs.idioms.table import (
    Condition,
    Idiom,
    always,
    first_fit,
    idioms,
    replacing,
    typed,
    written,
)
from tslint.repairs.registry import repair
from tslint.syntax.nodes import is_plain, last_name, nodes_in, number

_SCALAR = typed(types.INT, types.FLOAT)
_NUMBER = always("a plain number", types.INT, types.FLOAT)
_INT = always("an int", types.INT)
_FLOAT = always("a float", types.FLOAT)
_DTYPES = {
    **{name: name for name in "float16 float32 float64 int8 int16 int32 int64 uint8".split()},
    "double": "float64",
    "single": "float32",
    "bool_": "bool",
}


def _is_positive(node: ast.AST) -> bool:
    """Whether it is made of positive constants alone."""
    match node:
        case ast.BinOp(left, ast.Add() | ast.Mult() | ast.Div(), right):
            return _is_positive(left) and _is_positive(right)
        case ast.Attribute(attr="pi" | "e"):
            return True
    return (number(node) or 0) > 0


def _within(domain: str, kind: Condition = _NUMBER) -> Condition:
    """`math` raises where NumPy gives an infinity or NaN."""

    def condition(ctx: Context) -> bool | str:
        node = ctx.node
        if (verdict := kind(ctx)) is not True:
            return verdict
        is_within = {
            "positive": _is_positive(node),
            "finite": number(node) is not None or is_magnitude(ctx, node),
            "zero or more": _is_positive(node) or is_magnitude(ctx, node),
        }.get(domain, number(node) is not None and abs(number(node) or 0) <= 1)
        return is_within or f"`{ctx.site.text}` is always {domain}"

    return condition


def _is_plain_enough(ctx: Context) -> bool | str:
    call = ctx.node
    assert isinstance(call, ast.Call)
    # NumPy's scalars have methods that Python's lack.
    if any(isinstance(use.parent, ast.Attribute) for use in destinations(ctx, call)):
        return False
    is_root = ctx.is_call(call, "numpy.sqrt") and _is_positive(call.args[0])
    return acts_as_plain_number(ctx, call, nonzero=is_root) or (
        "a Python number serves in place of NumPy's, which can be divided by when it is zero"
    )


def _are_ints(kind: Type) -> bool:
    return kind.kind in ("List", "Tuple") and set(kind.args) == {types.INT}


def _row(name: str, replacement: str, arguments: str = "X", **conditions: Condition) -> Idiom:
    message = f"Use `{replacement.removeprefix('float(').partition('(')[0]}`"
    pattern = f"numpy.{name}({arguments})"
    return Idiom(message, pattern, replacement, **conditions, it=_is_plain_enough)


_SIZES = always("a sequence of ints", _are_ints)
_PRODUCT = 'int(torch.tensor(X, device="cpu").prod())'


def _multiplies(ctx: Context) -> bool:
    match ctx.node:
        case ast.Lambda(
            ast.arguments(args=[a, b]), ast.BinOp(ast.Name(x), ast.Mult(), ast.Name(y))
        ):
            return {a.arg, b.arg} == {x, y}
    return isinstance(ctx.node, ast.expr) and ctx.dotted(ctx.node) == "operator.mul"


@repair(problems.PythonOnlyCall, problems.NestedFunction)
def reduce_to_product(ctx: Context) -> list[Fix]:
    """`reduce(mul, x.shape)`, with or without a first 1."""
    message, call = "Multiply the sizes with torch", ctx.parent if _multiplies(ctx) else ctx.node
    patterns = ("functools.reduce(F, X)", "functools.reduce(F, X, 1)")
    rows = (Idiom(message, each, _PRODUCT, F=_multiplies, X=_SIZES) for each in patterns)
    return first_fit(ctx.at(call), *rows) if isinstance(call, ast.Call) else []


idioms(
    problems.MissingMethod,
    Idiom("Multiply the sizes with torch", "torch.Size(X).numel()", _PRODUCT),
    Idiom("Multiply the sizes with torch", "X.numel()", _PRODUCT, X=typed(_are_ints)),
)
idioms(
    problems.PythonOnlyCall,
    # Under `int`, an array or NaN has always raised.
    Idiom("Multiply the sizes with torch", "int(numpy.prod(X))", _PRODUCT, X=typed(_are_ints)),
    Idiom(
        "Multiply the sizes with torch", "numpy.prod(X)", _PRODUCT, X=_SIZES, it=_is_plain_enough
    ),
    Idiom("Multiply the sizes with torch", "math.prod(X)", _PRODUCT, X=_SIZES),
    *(
        Idiom(f"Use `math.{name}`", f"int(numpy.{name}(X))", f"math.{name}(X)", X=_SCALAR)
        for name in ("floor", "ceil")
    ),
    *(
        Idiom(
            f"Use `math.{name}`",
            f"numpy.{name}(X).astype({kind}){ending}",
            f"math.{name}(X)",
            X=_within("finite"),
            **({} if ending else {"it": _is_plain_enough}),
        )
        for name in ("floor", "ceil")
        for ending in (".item()", "")
        for kind in ("int", "'int'", "numpy.int64")
    ),
    Idiom("Use `math.sqrt`", "int(numpy.sqrt(X))", "int(math.sqrt(X))", X=_SCALAR),
    *(
        _row(name, f"float(math.{name}(X))", X=_within("finite", _FLOAT))
        for name in ("floor", "ceil")
    ),
    *(_row(name, f"math.{name}(X)", X=_within("finite")) for name in ("sin", "cos", "tan")),
    *(_row(name, f"math.{name}(X)", X=_NUMBER) for name in ("tanh", "fabs")),
    _row("arctan", "math.atan(X)", X=_NUMBER),
    _row("arctan2", "math.atan2(X, Y)", "X, Y", X=_NUMBER, Y=_NUMBER),
    *(_row(name, "math.radians(X)", X=_NUMBER) for name in ("deg2rad", "radians")),
    *(_row(name, "math.degrees(X)", X=_NUMBER) for name in ("rad2deg", "degrees")),
    *(_row(name, "abs(X)", X=_NUMBER) for name in ("abs", "absolute")),
    _row("sqrt", "math.sqrt(X)", X=_within("zero or more")),
    *(_row(name, f"math.{name}(X)", X=_within("positive")) for name in ("log", "log10", "log1p")),
    *(_row(name, f"math.{name}(X)", X=_within("small")) for name in ("exp", "sinh", "cosh")),
    *(_row(f"arc{name}", f"math.a{name}(X)", X=_within("in [-1, 1]")) for name in ("sin", "cos")),
    _row("power", "math.pow(X, Y)", "X, Y", X=_within("positive"), Y=_FLOAT),
    *(_row(f"{name}imum", f"{name}(X, Y)", "X, Y", X=_INT, Y=_INT) for name in ("min", "max")),
    *(_row(name, f"{name}(X)", X=_SIZES) for name in ("sum", "min", "max")),
    Idiom(
        "Use `math.log`",
        "numpy.log2(X)",
        "math.log(X, 2)",
        "`{X}` is a positive number, and the last digit does not matter",
        X=_SCALAR,
    ),
)


# Each with the conversion that it makes.
_TAKING_ARRAYS = {
    **{f"torch.{name}": "" for name in ("from_numpy", "tensor", "as_tensor")},
    "torch.FloatTensor": ".float()",
    "torch.LongTensor": ".long()",
}


@repair(problems.PythonOnlyCall, problems.UnsupportedFunction)
def build_with_torch(ctx: Context) -> list[Fix]:
    """`torch.from_numpy(np.eye(k).astype(np.float32))` becomes `torch.eye(k, dtype=...)`."""
    around = ctx.outline.outwards(ctx.node)
    match next((each for each in around if ctx.is_call(each, *_TAKING_ARRAYS)), None):
        case ast.Call(_, [given], []) as call:
            array, *others = origins(ctx, given) or [given]
        case _:
            return []
    if others or not isinstance(array, ast.expr) or not (code := _as_tensor(ctx, array, None)):
        return []
    message, doubt = "Build the tensor with torch", _doubt(ctx, array)
    ending = _TAKING_ARRAYS[ctx.dotted(call.func)]
    # To a legacy constructor, an array of one number and no dimensions is a size.
    if ending and any(_is_one_number(ctx, each) for each in nodes_in(array, ast.Call)):
        return []
    if array is given:
        return replacing(ctx, message, call, code + ending, doubt)
    # The variable holds the tensor, if this is all that reads it.
    if [each.node for each in destinations(ctx, array)] != [given]:
        return []
    intents = ctx.replace(array, code), ctx.replace(call, ctx.keep(given) + ending)
    return [fix(message, *intents, assuming=doubt)]


def _is_one_number(ctx: Context, call: ast.Call) -> bool:
    is_array = ctx.is_call(call, "numpy.array", "numpy.asarray")
    return is_array and any(ctx.type_of(each).kind != "List" for each in call.args[:1])


def _doubt(ctx: Context, array: ast.expr) -> str | None:
    """`array` and `arange` take their dtype from the numbers that they are given."""
    calls = [each for each in nodes_in(array, ast.Call) if not each.keywords]
    if any(ctx.is_call(each, "numpy.linspace") for each in nodes_in(array, ast.Call)):
        return "the last digit does not matter"
    inferring = (e for e in calls if ctx.is_call(e, "numpy.array", "numpy.asarray", "numpy.arange"))
    is_sure = all(is_certain(ctx, given) for call in inferring for given in call.args)
    return None if is_sure else "the numbers in it always have the types that they have here"


def _as_tensor(ctx: Context, array: ast.expr, dtype: str | None) -> str | None:
    """Torch's spelling of an array of constants, converted to `dtype` if that is given."""
    if not isinstance(array, ast.Call) or not is_plain(array):
        return None
    match array:
        case ast.Call(ast.Attribute(inner, "astype"), [kind], []):
            return None if dtype else (name := _dtype(ctx, kind)) and _as_tensor(ctx, inner, name)
        case ast.Call(ast.Attribute(inner, "flatten" | "reshape" as method), given, []) if (
            not ctx.dotted(inner) and (method == "reshape" or not given)
        ):
            code = _as_tensor(ctx, inner, dtype)
            return code and f"{code}.{method}({ctx.keep_all(given)})"
        case ast.Call(_, [inner, *offset], named) if ctx.is_call(array, "numpy.triu", "numpy.tril"):
            code, diagonal = _as_tensor(ctx, inner, dtype), [*offset, *(e.value for e in named)]
            # NumPy would make a matrix of a vector.
            sizes = [e for each in getattr(inner, "args", ())[:1] for e in ctx.type_of(each).args]
            is_matrix = ctx.is_call(inner, "numpy.ones") and len(sizes) > 1
            ending = f".{last_name(array.func)}({ctx.keep_all(diagonal)})"
            return code + ending if code and is_matrix else None
        case ast.Call(keywords=[ast.keyword("dtype", kind)]) if dtype is None:
            if (dtype := _dtype(ctx, kind)) is None:
                return None
        case ast.Call(keywords=[_, *_]):
            return None
    name, kinds = ctx.dotted(array.func).removeprefix("numpy."), [*map(ctx.type_of, array.args)]
    if name in ("eye", "identity", "zeros", "ones") and len(kinds) == 1:
        function, item = name.replace("identity", "eye"), types.FLOAT
    elif name == "linspace" and len(kinds) == 3 and dtype in (None, "float64"):
        function, item = name, types.FLOAT if {*kinds} <= {types.INT, types.FLOAT} else kinds[0]
    elif name == "arange" and set(kinds) == {types.INT}:
        function, item = name, types.INT
    elif name in ("array", "asarray") and len(kinds) == 1:
        function, item = "tensor", kinds[0]
        while item.kind == "List":
            item = item.args[0]
    else:
        return None
    template = f'torch.{function}(*ARGS, dtype=torch.{dtype or f"{item}64"}, device="cpu")'
    return written(ctx, template, ARGS=array.args) if item in (types.INT, types.FLOAT) else None


def _dtype(ctx: Context, kind: ast.expr) -> str | None:
    name = kind.value if isinstance(kind, ast.Constant) else ctx.dotted(kind).removeprefix("numpy.")
    return _DTYPES.get(str(name))
