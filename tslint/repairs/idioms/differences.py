"""Code that compiles and then means something else, spelled so that both modes agree."""

import ast
import re
from collections.abc import Callable, Iterable

from tslint.diagnostics import Fix
from tslint.infer import differences, problems, types
from tslint.infer.python import values as eager
from tslint.infer.tensors.results import LEGACY_DTYPES
from tslint.intents import InsertAfter, Replace, ref
from tslint.repairs.building import fix, in_either_mode
from tslint.repairs.context import Context, RepairContext
from tslint.repairs.idioms.table import (
    TENSOR,
    Idiom,
    always,
    first_fit,
    is_tensor,
    no_array,
    replacing_all,
    typed,
    written,
)
from tslint.repairs.registry import repair
from tslint.repairs.tracers import unless_traced
from tslint.spans import Span
from tslint.syntax.nodes import has_star, items_of, last_name, number
from tslint.syntax.scopes import fresh_name

_Repair = Callable[[Context], Iterable[Fix]]


def restores_meaning(record: type) -> Callable[[_Repair], _Repair]:
    """Register a repair that gives compiled code the meaning that it has in Python."""

    def register(function: _Repair) -> _Repair:
        @repair(record)
        def in_both_modes(ctx: Context) -> list[Fix]:
            assert ctx.compiled
            # While a parameter is wrongly taken for a Tensor, the difference may not be real.
            if any(isinstance(each, problems.TakenForTensor) for each in ctx.compiled.problems):
                return []
            return [in_either_mode(each, ctx.compiled) for each in function(ctx)]

        return function

    return register


def rows(record: type, *idioms: Idiom) -> None:
    restores_meaning(record)(lambda ctx: first_fit(ctx, *idioms))


rows(
    differences.BuiltinOfTensor,
    # Of no rows at all, Python's sum is the int 0.
    Idiom("Use `.sum(0)`", "sum(X)", "X.sum(0)", "`{X}` is a tensor with at least one row"),
    *(Idiom("Wrap it in `bool()`", f"{name}(X)", f"bool({name}(X))") for name in ("any", "all")),
    *(
        Idiom(f"Use `.{name}()`", f"{name}(X)", f"X.{name}()", "`{X}` is a vector without NaN")
        for name in ("min", "max")
    ),
)
rows(
    differences.TensorAsScalar,
    *(
        Idiom(
            "Pass the factor as `alpha=`",
            f"X.{name}(N, Y)",
            f"X.{name}(Y, alpha=N)",
            N=typed(types.INT, types.FLOAT),
            Y=TENSOR,
        )
        for name in ("add", "add_", "sub", "sub_")
    ),
    # In eager mode it is there to take arrays too.
    Idiom(
        "Use `to` when scripting",
        "torch.as_tensor(X, **OPTIONS)",
        "X.to(**OPTIONS) if torch.jit.is_scripting() else torch.as_tensor(X, **OPTIONS)",
    ),
)
rows(
    differences.TensorExtreme,
    *(
        row
        for name, bound in (("min", "max"), ("max", "min"))
        for clamps in ["a tensor serves where the number used to be chosen"]
        for row in (
            Idiom(
                f"Use `torch.{name}`",
                f"{name}(X, Y)",
                f"torch.{name}(X, Y)",
                "both are tensors of one dtype, and neither is NaN",
                X=TENSOR,
                Y=TENSOR,
            ),
            Idiom("Use `clamp`", f"{name}(X, Y)", f"X.clamp({bound}=Y)", clamps, X=TENSOR),
            Idiom("Use `clamp`", f"{name}(Y, X)", f"X.clamp({bound}=Y)", clamps, X=TENSOR),
        )
    ),
)
rows(
    differences.IdentityTest,
    *(
        Idiom(f"Compare with `{sign}`", f"X {test} Y", f"X {sign} Y", assuming, X=kind, Y=kind)
        for test, sign in (("is", "=="), ("is not", "!="))
        for kind, assuming in (
            (typed(types.STR), "equal strings are meant to match"),
            (typed(lambda found: found.kind == "enum"), None),
        )
    ),
)
rows(differences.SelfExtension, Idiom("Extend it by a copy", "X", "X[:]"))
rows(differences.BoolItem, Idiom("Wrap it in `int()`", "X", "int(X)"))


def _is_whole(ctx: Context) -> bool | str:
    match ctx.node:
        case ast.BinOp(base, _, exponent) | ast.Call(_, [base, exponent]):
            return (number(exponent) or 0) > 0 and always("an int")(ctx.at(base))
    return True


rows(
    differences.WidenedInt,
    Idiom("Wrap it in `int()`", "X", "int(X)", X=_is_whole),
    Idiom(
        "Wrap it in `int()`",
        "X",
        "int(X)",
        "it is a power of ints whose exponent is never negative",
    ),
)


def _is_updated_in_place(ctx: Context) -> bool | str:
    """A number has no such method, and a selection is a copy."""
    indices = items_of(ctx.node.slice) if isinstance(ctx.node, ast.Subscript) else []
    if any(ctx.type_of(each).kind in ("Tensor", "List") for each in indices):
        return False
    return no_array(ctx) if (verdict := is_tensor(ctx)) is True else verdict


rows(
    differences.LostUpdate,
    *(
        Idiom(f"Call `{method}`", f"X {sign}= Y", f"X.{method}(Y)", X=_is_updated_in_place)
        for sign, method in (
            ("|", "bitwise_or_"),
            ("&", "bitwise_and_"),
            ("^", "bitwise_xor_"),
            ("**", "pow_"),
            ("%", "remainder_"),
        )
    ),
    Idiom("Assign the remainder", "X %= Y", "X = X % Y"),
)


@restores_meaning(differences.MathOfTensor)
def pass_floats(ctx: RepairContext[differences.MathOfTensor]) -> list[Fix]:
    """These take integers alone."""
    if ctx.is_call(ctx.node, "math.factorial", "math.gcd", "math.ldexp"):
        return []
    changes = {each: written(ctx, "float(X)", X=each) for each in ctx.problem.tensors}
    return replacing_all(ctx, "Pass it a float", changes, unless_traced(ctx))


@restores_meaning(differences.TensorAsIndex)
def index_with_ints(ctx: RepairContext[differences.TensorAsIndex]) -> list[Fix]:
    message, indices = "Index with an int", ctx.problem.indices
    if ctx.problem.are_single:
        changes = {each: written(ctx, "int(X)", X=each) for each in indices}
        return replacing_all(ctx, message, changes, unless_traced(ctx))
    intents = (ctx.wrap(each, "builtins.int") for each in indices)
    return [fix(message, *intents, assuming="the index is a single integer")]


@restores_meaning(differences.ExtraDimensions)
def squeeze_value(ctx: RepairContext[differences.ExtraDimensions]) -> list[Fix]:
    code = "X" + ".squeeze(0)" * ctx.problem.extra
    return first_fit(ctx, Idiom("Squeeze them out", "X", code, X=always("a tensor", items=False)))


@restores_meaning(differences.MisreadIndex)
def spell_index(ctx: RepairContext[differences.MisreadIndex]) -> list[Fix]:
    index, reason, whole = ctx.node, ctx.problem.reason, ctx.problem.subscript
    if reason == "bools":
        code = f"torch.tensor(X{'' if isinstance(index, ast.List) else ', dtype=torch.bool'})"
        return first_fit(ctx, Idiom("Make a tensor of it", "X", code, X=always("a list of bools")))
    if reason == "mask":
        first = Idiom("Apply the mask first", "X[MASK, *REST]", "X[MASK][:, *REST]")
        return first_fit(ctx.at(whole), first)
    # From 32 items on, Python too takes a list for one index.
    if isinstance(index, ast.List) and 0 < len(index.elts) < 32 and not has_star(index.elts):
        return first_fit(ctx.at(whole), Idiom("Write the indices out", "X[[*ITEMS]]", "X[*ITEMS]"))
    code = "MASK" if reason == "where-mask" else "MASK != 0"
    assuming = "the mask has the sizes of the dimensions that it selects from"
    row = Idiom("Index with the mask", "torch.where(MASK)", code, assuming)
    return first_fit(ctx, row) if index is whole.slice else []


@restores_meaning(differences.StaticIsinstance)
def ask_otherwise(ctx: RepairContext[differences.StaticIsinstance]) -> list[Fix]:
    assert isinstance(ctx.node, ast.Call)
    asked, missing = ctx.node.args[1], ctx.problem.missing
    if missing:
        code = written(ctx, f"(*CLASSES, builtins.{missing})", CLASSES=items_of(asked))
        return [fix(f"Name `{missing}` too", ctx.replace(asked, code))]
    dtype = LEGACY_DTYPES.get(name := last_name(asked) or "")
    test = f'X.dtype == torch.{dtype} and X.device.type == "cpu"'
    assuming = "`{X}` is always a dense tensor"
    row = Idiom("Test the dtype and the device", f"isinstance(X, torch.{name})", test, assuming)
    return first_fit(ctx, row) if dtype else []


@restores_meaning(differences.ShadowedBuiltin)
def call_by_another_name(ctx: RepairContext[differences.ShadowedBuiltin]) -> list[Fix]:
    node, meant = ctx.node, ctx.problem.meant
    assert isinstance(node, ast.Name)
    if isinstance(meant, eager.External):
        return [fix(f"Write `{meant.name}`", ctx.replace(node, f"{ref('torch')}.{node.id}"))]
    if meant.node not in ctx.source.tree.body or meant.node is ctx.function:
        return []
    # An alias leaves every other user of the name as it is.
    alias = fresh_name(f"_own_{node.id}", ctx.source.tree)
    intents = InsertAfter(meant.site.span, f"{alias} = {node.id}"), ctx.replace(node, alias)
    return [fix(f"Call it as `{alias}`", *intents)]


@restores_meaning(differences.FormatFields)
def plain_braces(ctx: RepairContext[differences.FormatFields]) -> list[Fix]:
    """Where each placeholder says no more than its place and its value's type do."""
    source, span, arguments = ctx.source, ctx.site.span, ctx.problem.call.arguments
    fields = list(differences.BRACES.finditer(source.segment(span)))
    if [each[0] for each in fields] != ctx.problem.fields or len(fields) > len(arguments):
        return []
    intents, start = [], source.offset(span.start)
    for index, (field, argument) in enumerate(zip(fields, arguments, strict=False)):
        spec = {types.INT: "|:d", types.STR: "|:s|!s"}.get(argument.value.type, "")
        if not re.fullmatch(rf"\{{({index})?({spec})\}}", field[0]):
            return []
        ends = (source.position(start + each) for each in (field.start() + 1, field.end() - 1))
        intents += [Replace(Span(span.path, *ends), "")] * (field[0] != "{}")
    return [fix("Use plain `{}`", *intents)]
