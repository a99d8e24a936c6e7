"""How dtypes are written and used."""

from tslint.checks.rule import Finding, rule
from tslint.infer.tensors import problems

_KINDS = {
    "python": "a Python type",
    "numpy": "a NumPy type",
    "string": "a string",
    "legacy": "a tensor type",
}


@rule("TS711", "dtype-spelling")
def dtype_spelling(problem: problems.DtypeSpelling) -> Finding:
    outcome = {
        "works": "which only eager mode takes for a dtype",
        "raises": "not a dtype",
        "unequal": "which never equals a dtype",
    }[problem.in_eager]
    return Finding(
        f"`{problem.at.text}` is {_KINDS[problem.kind]}, {outcome}",
        f"Write `torch.{problem.dtype}`",
    )


@rule("TS712", "positional-dtype")
def positional_dtype(problem: problems.PositionalDtype) -> Finding:
    help = "Pass it as `dtype=`" if problem.has_keyword else "Convert the tensor with `.to(...)`"
    if problem.parameter is None:
        return Finding(f"`{problem.callee}` takes its dtype only by keyword", help)
    return Finding(
        f"`{problem.callee}` takes no dtype here: eager mode raises, and the compiler reads"
        f" `{problem.at.text}` as a number for `{problem.parameter}`",
        help,
    )


@rule("TS713", "dtype-as-value", "warning")
def dtype_as_value(problem: problems.DtypeAsValue) -> Finding:
    subject = f"`{problem.at.text}` is an int to the compiler"
    if problem.use == "view":
        return Finding(
            f"{subject}, so `view` takes it for a size and does not reinterpret the bits",
            "Reinterpret the tensor outside the scripted code",
            severity="error",
        )
    if problem.use == "text":
        return Finding(f"{subject}, so its text is digits such as `6`", "Compare the dtype itself")
    return Finding(f"{subject}, but no number in eager mode", "Compare it only with other dtypes")


@rule("TS714", "tensor-type")
def tensor_type(problem: problems.TensorType) -> Finding:
    if problem.name:
        return Finding(
            f"The compiler reads `type` as `to`, and `{problem.name}` as a device, which fails",
            "Convert with `.to(...)` and a dtype",
        )
    return Finding(
        f"When scripted, `{problem.at.text}` gives the tensor itself, not the name of its type",
        "Use its `dtype` and `device`",
        severity="warning",
    )
