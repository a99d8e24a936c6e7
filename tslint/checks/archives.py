"""TS6xx: code that compiles, and then cannot be saved, loaded or run."""

from tslint.checks.rule import Finding, rule
from tslint.infer import problems

_STAYS_IN_PYTHON = {
    "autograd": ("is an `autograd.Function`", "Compute its forward pass directly when scripting"),
    "ignore": ("is marked `@torch.jit.ignore`", "Make it compile, or call it only in eager mode"),
    "cached": ("is wrapped in a cache", "Remove the cache"),
}
_NAMED = {
    "attribute": "an attribute",
    "class": "a class",
    "parameter": "a parameter",
    "file": "code from a file",
}


@rule("TS601", "python-call-at-save")
def python_call_at_save(problem: problems.PythonCallAtSave) -> Finding:
    reason, help = _STAYS_IN_PYTHON[problem.reason]
    name = getattr(problem.callee, "name", problem.at.text)
    return Finding(
        f"`{name}` {reason}, so the call stays in Python and the model cannot be saved",
        help,
        (("it is defined", getattr(problem.callee, "site", None)),),
    )


@rule("TS602", "unloadable-name")
def unloadable_name(problem: problems.UnloadableName) -> Finding:
    return Finding(
        f"An archive with {_NAMED[problem.of]} named `{problem.name}` cannot be loaded",
        "Use an ASCII identifier that is not a keyword",
    )


@rule("TS603", "unused-call")
def unused_call(problem: problems.UnusedCall) -> Finding:
    return Finding(
        f"`{problem.function.name}` is marked `@torch.jit.unused`, so this call always raises",
        "Make it compile, or call it only in eager mode",
    )
