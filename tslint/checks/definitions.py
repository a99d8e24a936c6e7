"""TS5xx: names, and the functions and classes that they stand for."""

from typing import NamedTuple

from tslint.checks import phrases
from tslint.checks.rule import Finding, rule
from tslint.infer import problems
from tslint.syntax.sites import Site

_CLASSES = {
    "dataclass": (
        "The dataclass `{}` can be used only once it is scripted",
        "Decorate it with `@torch.jit.script`, or make it a NamedTuple",
    ),
    "factory": ("A field of the script dataclass `{}` has a default factory", "Pass the value"),
    "inherits": ("The script class `{}` cannot have a base class", "Copy in what it inherits"),
    "no-init": (
        "`{}` has no `__init__` of its own, and script classes inherit nothing",
        "Define one",
    ),
    "module": (
        "`{}` is a module, so an instance must be scripted, not the class",
        "Build it first",
    ),
    "enum-call": (
        "The enum `{}` cannot be called in compiled code",
        "Compare values with its members' `value`",
    ),
    "enum-values": (
        "The values of the enum `{}` must be all ints, all floats or all strings",
        "Give them one type",
    ),
}


class InstalledCode(NamedTuple):
    """`at` is the user's code that leads to an error in an installed package."""

    at: Site
    cause: Site
    message: str


@rule("TS501", "global-value")
def global_value(problem: problems.GlobalValue) -> Finding:
    where = "a variable of the enclosing function" if problem.enclosed else "a global"
    return Finding(
        f"`{problem.at.text}` is {where}, which compiled code cannot read",
        "Make it an attribute of the module, or a parameter's default",
        (phrases.literal(problem.value),),
    )


@rule("TS502", "undefined-name")
def undefined_name(problem: problems.UndefinedName) -> Finding:
    return Finding(
        f"`{problem.name}` is not defined here",
        "Define it first: every branch is compiled, and a loop's body only once",
    )


@rule("TS503", "decorator-hides-globals")
def decorator_hides_globals(problem: problems.HiddenGlobal) -> Finding:
    return Finding(
        f"This decorator makes the compiler seek `{problem.use.text}` in the decorator's file",
        "Do the decorator's work inside the function, with a `with` block if it has that form",
        (("the name is used", problem.use),),
    )


@rule("TS504", "recursive-call")
def recursive_call(problem: problems.RecursiveCall) -> Finding:
    return Finding(f"`{problem.function.name}` is called recursively", "Write it as a loop")


@rule("TS505", "unscriptable-class")
def unscriptable_class(problem: problems.UnscriptableClass) -> Finding:
    message, help = _CLASSES[problem.reason]
    return Finding(message.format(problem.cls.name), help)


@rule("TS506", "not-a-value")
def not_a_value(problem: problems.NotAValue) -> Finding:
    if problem.named:
        return Finding(
            f"`{problem.at.text}` is {problem.what}, which a branch or loop cannot hand on",
            "Use it inside each branch",
            (("it is set", problem.named),),
        )
    if problem.what.startswith("`"):
        return Finding(f"{problem.what} can only be looped over", "Wrap it in `list()`")
    return Finding(
        f"`{problem.at.text}` is {problem.what}, which is not a value in compiled code",
        "Use it directly: it cannot be stored, passed or compared",
    )


@rule("TS507", "installed-code")
def installed_code(problem: InstalledCode) -> Finding:
    return Finding(
        f"`{problem.at.text}` leads to installed code that cannot be compiled",
        "Write it with torch's own operations, or use a scriptable form if the package has one",
        ((problem.message, problem.cause),),
    )


@rule("TS507", "installed-code")
def einops_call(problem: problems.EinopsCall) -> Finding:
    return Finding(
        f"`einops.{problem.name}` cannot be compiled", "Write it with torch's own operations"
    )


@rule("TS508", "untyped-overload")
def untyped_overload(problem: problems.UntypedOverload) -> Finding:
    return Finding("This overload has no annotations", "Annotate its parameters and its result")
