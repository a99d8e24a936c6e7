"""Result dtypes and fill values."""

import ast

from tslint.checks.rule import Finding, rule
from tslint.infer.tensors import problems
from tslint.infer.tensors.promotion import INEXACT, INTEGRAL, Operand
from tslint.infer.tensors.ranges import limits
from tslint.tables.dtypes import REFUSED

_WANTED = {
    "mask": "a bool tensor",
    "condition": "a bool tensor",
    "indices": "an int64 or bool tensor",
}


def _with_article(noun: str) -> str:
    return f"an {noun}" if noun[0] in "aeio" else f"a {noun}"


def _described(operand: Operand) -> str:
    if operand.form == "number":
        return _with_article(operand.dtype or "number")
    if operand.dtype:
        return _with_article(f"{operand.dtype} tensor")
    if operand.dtypes <= INEXACT:
        return "a floating-point tensor"
    if operand.dtypes <= INTEGRAL:
        return "an integer tensor"
    return "a tensor" if "bool" in operand.dtypes else "a tensor of numbers"


@rule("TS701", "in-place-dtype")
def in_place_dtype(problem: problems.CannotHold) -> Finding:
    return Finding(
        f"This works in place on {_described(problem.tensor)}, which cannot hold the result",
        "Convert the tensor first, or assign the result instead, as in `x = x + y`",
    )


@rule("TS702", "refused-dtype")
def refused_dtype(problem: problems.RefusedDtype) -> Finding:
    name, _, parameter = problem.name.partition(".")
    given = " and ".join(map(_described, problem.operands))
    if parameter not in ("", "rounded"):
        what = "An index" if name == "index" else f"The `{parameter}` of `{name}`"
        what = "The tensor given to `one_hot`" if parameter == "self" else what
        return Finding(
            f"{what} cannot be {given}", f"Give it {_WANTED.get(parameter, 'an int64 tensor')}"
        )
    node = problem.at.node
    if isinstance(node, ast.Call):
        name = getattr(node.func, "attr", name)
    subject = f"`{name}`" if isinstance(node, ast.Call) else f"`{problem.at.text}`"
    if all(each.dtypes <= INEXACT for each in problem.operands) and len(problem.operands) == 2:
        # One of them may be float32 only by default, and the program may have changed that.
        is_doubtful = {each.dtype for each in problem.operands} == {"float32", "float64"}
        finding = Finding(f"{subject} fails for {given}", "Convert one of them")
        return finding._replace(severity="warning") if is_doubtful else finding
    has_mask = any(each.dtype == "bool" and each.form != "number" for each in problem.operands)
    if has_mask and name in ("sub", "sub_", "neg"):
        return Finding(
            f"{subject} fails for {given}", "Invert a mask with `~`, or convert it first"
        )
    return Finding(
        f"{subject} fails for {given}", "Convert it first, as with `.float()` or `.long()`"
    )


@rule("TS703", "version-dependent-dtype", "warning")
def version_dependent_dtype(problem: problems.VersionDependent) -> Finding:
    older, newer = (
        f"{'fails' if outcome == REFUSED else f'gives {outcome}'} on torch {major}.{minor}"
        for (major, minor), outcome in (problem.older, problem.newer)
    )
    return Finding(
        f"`{problem.at.text}` {older}, but {newer}",
        "Convert the operands, or pass `dtype=`, so that the code says which is meant",
    )


@rule("TS704", "fill-out-of-range")
def fill_out_of_range(problem: problems.FillOutOfRange) -> Finding:
    eager, scripted = problem.modes
    least, greatest = limits(problem.dtype) or (0, 0)
    message = f"`{problem.at.text}` does not fit {problem.dtype}"
    help = f"Use a value from {least:.10g} to {greatest:.10g}, or a wider dtype"
    if "int" in problem.dtype:
        help = f"Use a value from {least} to {greatest}, or a wider dtype"
    if scripted == REFUSED:
        return Finding(f"{message}, so this fails when it runs", help)
    if eager == REFUSED:
        outcome = "eager mode raises, but scripted code silently stores another number"
        return Finding(f"{message}: {outcome}", help, severity="warning")
    return Finding(f"{message}, and wraps around", help, severity="warning")


@rule("TS705", "fill-truncated", "warning")
def fill_truncated(problem: problems.FillTruncated) -> Finding:
    return Finding(
        f"`{problem.at.text}` is cut off to {int(problem.value)} in this {problem.dtype} tensor",
        "Make the tensor a floating-point one, or write the whole number that is meant",
    )


@rule("TS706", "bool-becomes-int", "warning")
def bool_becomes_int(problem: problems.BoolBecomesInt) -> Finding:
    flag = problem.at.at(problem.flags[0]).text
    outcome = "which the bool tensor cannot hold" if problem.raises else "not bool"
    return Finding(
        f"The compiler passes `{flag}` as an int, so the result is int64, {outcome}",
        "Wrap the bool in `torch.tensor`",
        severity="error" if problem.raises else None,
    )


@rule("TS707", "factory-dtype", "warning")
def factory_dtype(problem: problems.FactoryDtype) -> Finding:
    eager, scripted = problem.modes
    return Finding(
        f"This `torch.{problem.name}` gives {eager} in eager mode, but {scripted} when scripted",
        f"Pass `dtype=torch.{eager}`",
    )
