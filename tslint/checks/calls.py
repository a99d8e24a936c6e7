"""TS1xx: calls and their arguments."""

import ast

from tslint.checks import phrases
from tslint.checks.rule import Finding, rule
from tslint.infer import problems, types
from tslint.infer.python import layers
from tslint.infer.python import values as eager
from tslint.infer.script.values import Call
from tslint.spelling import closest
from tslint.syntax.nodes import last_name
from tslint.syntax.sites import Site

_INSTEAD = {
    "bool": "Use `.to(torch.bool)`",
    "new": "Use `new_empty`, `new_zeros` or `torch.tensor`",
    "new_tensor": "Use `torch.tensor` with `dtype=` and `device=`",
    "nelement": "Use `numel`",
    "ndimension": "Use `dim`",
    "numpy": "Keep the computation in torch",
}


def _call_site(call: Call | None) -> tuple[str, Site | None]:
    return "in the call", call and call.site


@rule("TS101", "unknown-keyword")
def unknown_keyword(problem: problems.UnknownKeyword) -> Finding:
    call, keyword = problem.call, problem.keyword
    related = (_call_site(call),)
    if problem.in_eager == keyword:
        message = f"`{call.callee}` takes `{keyword}` only in eager mode"
        return Finding(message, "Pass it by position, or get its effect in another way", related)
    meant = problem.in_eager or closest(keyword, problem.unused)
    help = f"Write `{meant}`" if meant else _choices(problem.unused)
    return Finding(f"`{call.callee}` has no keyword `{keyword}`", help, related)


def _choices(unused: frozenset[str]) -> str:
    names = ", ".join(f"`{name}`" for name in sorted(unused))
    return f"It takes {names}" if names else "Remove it"


@rule("TS102", "partial-like-options")
def partial_like_options(problem: problems.PartialLikeOptions) -> Finding:
    missing = " and ".join(f"`{name}`" for name in problem.missing)
    return Finding(
        f"`{problem.call.callee}` also needs {missing} on torch 1.4 and older",
        "Pass all of `dtype`, `layout` and `device`, or none of them",
    )


@rule("TS103", "argument-count")
def argument_count(problem: problems.ArgumentCount) -> Finding:
    callee = problem.call.callee
    if problem.missing:
        message = f"`{callee}` needs an argument for `{problem.missing}` when compiled"
        return Finding(message, "Pass it, even if eager mode has a default for it")
    return Finding(
        f"`{callee}` has no form that takes these {len(problem.call.arguments)} arguments",
        "Check them against the signature; several sizes may have to be one list",
    )


@rule("TS104", "argument-type")
def argument_type(problem: problems.ArgumentType) -> Finding:
    call, argument, formal = problem.call, problem.argument, problem.formal
    help = "Convert the value, or correct the type where it comes from"
    related = (
        _call_site(call),
        *(phrases.origin(each.value) for each in call.arguments if each is argument),
    )
    if not isinstance(call.site.node, ast.Call):
        if call.callee == "[]=":
            container, *_, item = (phrases.typed(each.value) for each in call.arguments)
            return Finding(
                f"{item} cannot be stored at this index of {container}",
                help,
                related[1:],
                call.site,
            )
        known = (each.value for each in call.arguments if each.value.type.kind != "Unknown")
        operands = " and ".join(map(phrases.typed, known))
        return Finding(
            f"`{call.callee}` is not defined for {operands}", help, related[1:], call.site
        )
    if argument and formal:
        given = phrases.typed(argument.value)
        message = f"`{call.callee}` wants `{formal.type}` for `{formal.name}`, but gets {given}"
        return Finding(message, help, related)
    listed = ", ".join(str(each.value.type) for each in (call.receiver, *call.arguments) if each)
    return Finding(f"`{call.callee}` has no form that takes `({listed})`", help, related)


@rule("TS105", "number-type")
def number_type(problem: problems.NumberMismatch) -> Finding:
    call, formal = problem.call, problem.formal
    subject = f"`{call.callee}` wants" if call else "The compiler wants"
    where = (
        f" for `{formal.name}`" if formal and call and isinstance(call.site.node, ast.Call) else ""
    )
    wants_float = types.FLOAT in (problem.wanted, *problem.wanted.args)
    held = problem.value.origin and problem.value.origin.held
    return Finding(
        f"{subject} `{problem.wanted}`{where}, but gets {phrases.typed(problem.value)}",
        "Write a float, or wrap the value in `float()`" if wants_float else "Wrap it in `int()`",
        (_call_site(call), phrases.origin(problem.value), phrases.literal(held)),
    )


@rule("TS106", "unsupported-method")
def unsupported_method(problem: problems.MissingMethod) -> Finding:
    found, name = problem.receiver.type, problem.name
    related = (phrases.origin(problem.receiver),) if found != types.TENSOR else ()
    if problem.exists_in_eager:
        help = _INSTEAD.get(name, "Use a function of `torch` that does the same")
        return Finding(f"`{found}.{name}` exists only in eager mode", help, related)
    origin = problem.receiver.origin
    if origin and isinstance(origin.held, eager.Items) and (named := origin.held.cls):
        return Finding(
            f"`{origin.name}` is taken for a plain tuple, so it has no field `{name}`",
            f"Annotate it at class level: `{origin.name}: {named.name}`",
            related,
        )
    is_dtype = (
        found == types.INT
        and last_name(getattr(problem.at.node, "value", problem.at.node)) == "dtype"
    )
    return Finding(
        f"A value of type {phrases.typed(problem.receiver)} has no attribute `{name}`",
        "A dtype is an int when compiled: ask the tensor"
        if is_dtype
        else "Check the name and the type",
        related,
    )


@rule("TS107", "unsupported-function")
def unsupported_function(problem: problems.UnsupportedFunction) -> Finding:
    if not problem.exists:
        message = f"`{problem.name}` does not exist in the target release of torch"
        return Finding(message, "Check its spelling, and the `target-torch` setting")
    return Finding(
        f"`{problem.name}` cannot be compiled",
        "Write it with tensor operations, compute it in `__init__`, or keep it to eager mode"
        " with `if not torch.jit.is_scripting():`",
    )


@rule("TS107", "unsupported-function")
def native_root(problem: problems.NativeRoot) -> Finding:
    return Finding(
        f"`{problem.name}` has no Python source, so it cannot be scripted by itself",
        "Script a function of your own that calls it",
    )


@rule("TS107", "unsupported-function")
def scripting_removed(problem: problems.ScriptingRemoved) -> Finding:
    return Finding(
        "torch {}.{} has no `torch.jit.script`".format(*problem.release),
        "Script with an older release of torch, and name it in the `target-torch` setting",
    )


@rule("TS108", "python-only-call")
def python_only_call(problem: problems.PythonOnlyCall) -> Finding:
    name = problem.name
    if name.startswith(("numpy.random", "random.")):
        help = "Draw with `torch.rand` or `torch.randint`, which follow torch's seed"
    elif name.startswith("numpy"):
        help = "Use `math` for numbers and `torch` for arrays"
    elif name.startswith("logging"):
        help = "Put it under `if not torch.jit.is_scripting():`"
    else:
        help = "Write it with loops, lists and tensor operations, or move it to `__init__`"
    return Finding(f"`{name}` needs Python, and a scripted model has none", help)


@rule("TS109", "legacy-constructor")
def legacy_constructor(problem: problems.LegacyConstructor) -> Finding:
    if problem.name.endswith("Variable"):
        return Finding("`Variable` cannot be compiled", "Use `detach()`, which is what it does")
    if isinstance(problem.at.node, ast.Call):
        help = "Use `torch.tensor` for data, and `torch.empty` or `torch.zeros` for a size"
        return Finding(f"`{problem.name}(...)` cannot be compiled", help)
    return Finding(
        f"`{problem.name}` is not a value when compiled", "Use a dtype such as `torch.long`"
    )


@rule("TS110", "starred-list")
def starred_list(problem: problems.StarredList) -> Finding:
    what = f"a `{problem.type}`" if problem.type else "this"
    return Finding(
        f"Only a tuple can be starred, and the length of {what} is not known when compiling",
        "Pass the list whole, joining lists with `+`",
    )


@rule("TS111", "layer-argument")
def layer_argument(problem: problems.LayerArgument) -> Finding:
    layer = problem.layer.details.name.rpartition(".")[2]
    kinds = dict.fromkeys("bool" if k in ("True", "False") else k for k in problem.accepted)
    given = layers.given_kind(problem.value)
    what = f"is `{given}`" if given else "holds `None`"
    return Finding(
        f"`{layer}` does not compile when `{problem.parameter}` {what}",
        f"Give it {' or '.join(f'`{kind}`' for kind in kinds)}"
        if kinds
        else "Give it the type of its default",
        (phrases.literal(problem.value),),
    )


@rule("TS112", "not-callable")
def not_callable(problem: problems.NotCallable) -> Finding:
    return Finding(
        f"A value of type `{problem.callee.type}` cannot be called",
        "Functions and modules cannot be arguments: make it a submodule, or call it by name",
        (phrases.origin(problem.callee),),
    )


@rule("TS113", "runtime-flag")
def runtime_flag(problem: problems.RuntimeFlag) -> Finding:
    return Finding(
        f"`{problem.parameter}` decides what `{problem.callee}` returns, so it must be a constant",
        "Pass a literal, or an attribute that is declared `Final[bool]`",
    )
