"""Tensor methods and functions that only eager mode has."""

import ast

from tslint.diagnostics import Fix
from tslint.infer import problems, types
from tslint.repairs.building import fix
from tslint.repairs.context import RepairContext
from tslint.repairs.idioms.table import TENSOR, Idiom, always, idioms
from tslint.repairs.registry import repair
from tslint.spelling import closest

_CASTS = {"bool": "bool", "bfloat16": "bfloat16", "cdouble": "complex128", "chalf": "complex32"}
_SYNONYMS = {"spmm": "mm", "dsmm": "mm", "hsmm": "hspmm", "saddmm": "sspaddmm"}

idioms(
    problems.MissingMethod,
    *(
        Idiom(f"Use `.to(torch.{dtype})`", f"X.{name}()", f"X.to(torch.{dtype})", X=TENSOR)
        for name, dtype in _CASTS.items()
    ),
    Idiom("Use `.numel()`", "X.nelement()", "X.numel()", X=TENSOR),
    Idiom("Write `False`, which it always is", "X.volatile", "False", X=TENSOR),
    Idiom("Use `.dim()`", "X.ndimension()", "X.dim()", X=TENSOR),
    *(
        Idiom(f"Call `.{name}()` on the tensor", f"X.dtype.{name}", f"X.{name}()", X=TENSOR)
        for name in ("is_floating_point", "is_complex", "is_signed")
    ),
    Idiom(
        "Copy it with `.to`",
        "X.new_tensor(DATA)",
        "DATA.detach().to(X.device, X.dtype, copy=True)",
        X=TENSOR,
        DATA=always("a tensor", types.TENSOR),
    ),
)
idioms(
    problems.UnsupportedFunction,
    *(
        Idiom(f"Use `torch.{new}`", f"torch.{old}(*ARGS)", f"torch.{new}(*ARGS)")
        for old, new in _SYNONYMS.items()
    ),
    Idiom("Ask a new tensor", "torch.get_default_dtype()", "torch.empty(0).dtype"),
    *(
        Idiom(
            "Clamp it in place of `clamp_probs`",
            f"torch.distributions.{home}.clamp_probs(X)",
            "X.clamp(torch.finfo(X.dtype).eps, 1 - torch.finfo(X.dtype).eps)",
        )
        for home in ("utils", "continuous_bernoulli")
    ),
)


idioms(
    problems.PythonOnlyCall,
    Idiom(
        "Clone it",
        "copy.deepcopy(X)",
        "X.detach().clone()",
        "`{X}` is a tensor, whose copy needs no gradient",
        X=TENSOR,
    ),
)
idioms(
    problems.UnknownKeyword,
    *(
        Idiom(
            message,
            f"F(*ARGS, requires_grad={flag}, **OPTIONS)",
            f"F(*ARGS, **OPTIONS){tracking}",
            it=lambda ctx: ctx.is_torch_call(ctx.node),
        )
        for message, flag, tracking in (
            ("Remove it, since `False` is the default", "False", ""),
            ("Call `.requires_grad_()` on the result", "True", ".requires_grad_()"),
            ("Call `.requires_grad_()` on the result", "FLAG", ".requires_grad_(FLAG)"),
        )
    ),
)


@repair(problems.MissingMethod)
def correct_method(ctx: RepairContext[problems.MissingMethod]) -> Fix | None:
    """A misspelled method raises in eager mode too."""
    member, known = ctx.node, ctx.compiler.table.tensor.eager_names
    if not isinstance(member, ast.Attribute) or not ctx.call_of(member):
        return None
    if ctx.problem.exists_in_eager or not TENSOR(ctx.at(member.value)):
        return None
    in_place = member.attr.endswith("_")
    meant = closest(member.attr, [each for each in known if each.endswith("_") == in_place])
    if meant is None or ctx.is_assumed(member.value):
        return None
    intent = ctx.replace(member, f"{ctx.keep(member.value)}.{meant}")
    return fix(f"Call `{meant}`", intent, assuming="nothing adds that method to the tensor")
