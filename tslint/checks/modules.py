"""TS3xx: modules, their attributes and their containers."""

import ast

from tslint.checks import phrases
from tslint.checks.rule import Finding, rule
from tslint.infer import problems, types
from tslint.infer.python import values as eager
from tslint.spelling import closest
from tslint.syntax.nodes import walk

_NEW_ATTRIBUTE = {
    "missing": (
        "`{}` is not set in `__init__`, and compiled code cannot add it",
        "Set it in `__init__`, or use a variable",
    ),
    "constant": (
        "`{}` is a constant, and cannot be assigned",
        "Take it out of `__constants__`, or drop its `Final`",
    ),
    "not-an-object": (
        "`{}` of a `{}` cannot be assigned in compiled code",
        "Use an in-place method such as `copy_`, or a new variable",
    ),
    "read-only": ("The property `{}` has no setter", "Give it one, or assign what it reads"),
    "in-branch": (
        "`{}` is first set inside a branch or loop",
        "Set it at the top level of `__init__` first",
    ),
}
_UNREADABLE = {
    "key": ("has keys that a dict cannot have", "Use str, int, float or Tensor keys"),
    "overflow": ("holds an integer beyond 64 bits", "Make it smaller"),
    "raises": ("is a property that raises", "Raise `AttributeError`"),
}
_AS_VALUE = {
    "called": (
        "A module that was put into a tuple or list can no longer be called",
        "Call its `forward`, or loop over the whole container",
    ),
    "rebound": (
        "A name for a module cannot be set in a branch or loop and used outside it",
        "Call the module inside each branch, and give each loop its own name",
    ),
    "unpacked": ("A container of modules cannot be unpacked", "Index it with literals"),
    "slice-called": ("A slice of a container of modules cannot be called", "Loop over its layers"),
}


@rule("TS301", "missing-attribute")
def missing_attribute(problem: problems.MissingAttribute) -> Finding:
    name, module_type = problem.name, problem.module_type
    if name == "__class__":
        return Finding("`__class__` does not exist in compiled code", "Write the name out")
    if name.startswith("__"):
        return Finding(
            f"The compiler does not find the private name `{name}`", "Use one underscore"
        )
    meant = closest(name, module_type.members)
    help = f"Did you mean `{meant}`?" if meant and meant != name else "Set it in `__init__`"
    return Finding(f"`{module_type.name}` has no attribute `{name}` when it is scripted", help)


@rule("TS301", "missing-attribute")
def inherited_read(problem: problems.InheritedRead) -> Finding:
    base = problem.base.removeprefix("torch.")
    return Finding(
        f"`{problem.name}` is deleted, but the `forward` of `{base}` reads it and is compiled",
        f"Keep `{problem.name}`, or give `{problem.module_type.name}` a `forward` of its own",
    )


@rule("TS302", "conditional-attribute")
def conditional_attribute(problem: problems.ConditionalAttribute) -> Finding:
    name, owner = problem.name, problem.module_type.name
    if problem.is_none:
        return Finding(
            f"`{name}` is None in this `{owner}`, but code that uses it is compiled",
            f"Guard it with `if self.{name} is not None:`, or with a flag that is `Final[bool]`",
            (("it is set to None", problem.assigned),),
        )
    return Finding(
        f"`{name}` is not set in this `{owner}`, but code that uses it is compiled",
        "Declare the flag that guards it `Final[bool]`, or set it to None and test for that",
        (("it is set only", problem.assigned),),
    )


@rule("TS303", "class-attribute")
def class_attribute(problem: problems.ClassAttribute) -> Finding:
    return Finding(
        f"`{problem.name}` belongs to the class `{problem.cls.name}`, not to the instance",
        "Declare it `Final`, or set it in `__init__`",
        (phrases.literal(problem.value),),
    )


@rule("TS304", "unconvertible-attribute")
def unconvertible_attribute(problem: problems.UnconvertibleAttribute) -> Finding:
    value = problem.slot.value
    what = phrases.python_value(value)
    if what.endswith("of modules"):
        help = "Use `nn.ModuleList` or `nn.ModuleDict`"
    elif what.startswith("an empty"):
        help = "Annotate it at class level"
    elif isinstance(value, eager.Instance):
        help = "Copy the fields that are read to attributes of the module"
    elif isinstance(value, eager.Function | eager.Bound | eager.Partial):
        help = "Make it a method, a named function or a submodule"
    else:
        help = "Store a number, string or tensor, or a list, tuple or dict of one such type"
    return Finding(
        f"`{problem.name}` is {what}, which has no TorchScript type",
        help,
        (("it is set", problem.slot.site), ("it is read", problem.at)),
        cause=problem.slot.site,
    )


@rule("TS305", "new-attribute")
def new_attribute(problem: problems.NewAttribute) -> Finding:
    message, help = _NEW_ATTRIBUTE[problem.reason]
    return Finding(message.format(problem.name, problem.owner.type), help)


@rule("TS306", "attribute-type-change")
def attribute_type_change(problem: problems.AttributeTypeChange) -> Finding:
    starts_empty = problem.before.type == types.NONE
    return Finding(
        f"`{problem.name}` is `{problem.before.type}`,"
        f" and cannot be assigned {phrases.typed(problem.after)}",
        f"Annotate it `{types.optional(problem.after.type)}` at class level"
        if starts_empty
        else "Give it a first value of the type that it will hold",
        (phrases.origin(problem.before),),
    )


@rule("TS307", "invalid-constant")
def invalid_constant(problem: problems.InvalidConstant) -> Finding:
    return Finding(
        f"`{problem.owner}.{problem.name}` is a constant,"
        f" and cannot be {phrases.python_value(problem.value)}",
        "Pass a plain Python number"
        if problem.parameter
        else "Give it a number, string or tuple, or do not make it constant",
    )


@rule("TS308", "module-index")
def module_index(problem: problems.ModuleIndex) -> Finding:
    kind = problem.module_type.container
    if problem.reason == "missing":
        message = f"This `{kind}` has no such item, and the code that asks for it is compiled"
        return Finding(message, "Guard it with a flag that is `Final[bool]`")
    return Finding(
        f"A `{kind}` can be indexed only with a literal",
        "Loop over it with `items`"
        if (kind or "").endswith("Dict")
        else "Loop over it with `enumerate` or `zip`",
    )


@rule("TS309", "module-loop")
def module_loop(problem: problems.ModuleLoop) -> Finding:
    if problem.reason == "jump":
        message = (
            f"A loop over modules or a tuple is unrolled, so it cannot have `{problem.at.text}`"
        )
        return Finding(message, "Put the rest of the body under an `if`")
    return Finding(
        "Modules and tuples cannot be zipped with something whose length is known only at run time",
        "Use `enumerate` on the modules, and index the list",
    )


@rule("TS310", "module-as-value")
def module_as_value(problem: problems.ModuleAsValue) -> Finding:
    return Finding(*_AS_VALUE[problem.reason], (("it comes from the code", problem.came_from),))


@rule("TS311", "stale-module-name", "warning")
def stale_module_name(problem: problems.StaleName) -> Finding:
    return Finding(
        f"`{problem.at.text}` goes on meaning the module that it was first bound to",
        "Use another name",
        (("it is bound to a module", problem.first),),
    )


@rule("TS312", "super-call")
def super_call(problem: problems.SuperCall) -> Finding:
    return Finding(
        f"Compiled code cannot reach a base class's `{problem.name}`",
        "Move the shared code to a method with a name of its own, and call it on `self`",
    )


@rule("TS313", "computed-attribute-name")
def computed_attribute_name(problem: problems.ComputedName) -> Finding:
    return Finding(
        "The name of an attribute must be a string literal",
        "Keep the layers in an `nn.ModuleList` and loop over it, or name each one",
    )


@rule("TS314", "module-in-forward")
def module_in_forward(problem: problems.ModuleInForward) -> Finding:
    return Finding(
        f"`{problem.name}` is a module, and compiled code cannot build one",
        "Build it in `__init__`, or call its form in `torch.nn.functional`",
    )


@rule("TS315", "unscriptable-hook")
def unscriptable_hook(problem: problems.UnscriptableHook) -> Finding:
    function = problem.hook.function
    if isinstance(function, eager.Foreign):
        name = function.type.rpartition(".")[2]
        remover = "prune.remove" if name == "prune" else f"remove_{name}"
        help = f"Call `{remover}` on it before scripting, which keeps the trained weight"
        return Finding(f"`{name}` adds a hook that cannot be compiled", help)
    if problem.reason == "signature":
        return Finding(
            "Hooks are compiled too, and this one's parameters do not match `forward`",
            "Use a function `(module, inputs: Tuple[...], output)` with `forward`'s types",
        )
    what = phrases.python_value(function)
    return Finding(
        f"Hooks are compiled too, and this one is {what}",
        "Use a named function, or remove the hook before scripting",
    )


@rule("TS316", "unscriptable-layer")
def unscriptable_layer(problem: problems.UnscriptableLayer) -> Finding:
    if problem.lazy:
        return Finding(
            f"`{problem.name}` has no parameters until it has run",
            "Run the model once before scripting",
        )
    help = (
        "Script its `module`"
        if "Parallel" in problem.name
        else "Write its computation in a module of your own"
    )
    return Finding(f"torch's `{problem.name}` cannot be compiled", help)


@rule("TS317", "missing-forward")
def missing_forward(problem: problems.MissingForward) -> Finding:
    module_type = problem.module_type
    return Finding(
        f"`{module_type.name}` has no `forward`, so it cannot be called once scripted",
        "Loop over its layers"
        if module_type.container
        else "Define `forward`: `__call__` is not compiled",
    )


@rule("TS317", "missing-forward")
def overloaded_root(problem: problems.OverloadedRoot) -> Finding:
    return Finding(
        f"The `forward` of `{problem.module_type.name}` has overloads,"
        " so only compiled code can call it once scripted",
        "Script a module of your own that calls it",
    )


@rule("TS318", "module-method")
def module_method(problem: problems.ModuleMethod) -> Finding:
    return Finding(
        f"`{problem.name}` of `nn.Module` cannot be used in compiled code",
        "Name the parameters or submodules one by one, or do this outside the model",
    )


@rule("TS319", "sequential-input")
def sequential_input(problem: problems.SequentialInput) -> Finding:
    help = "Loop over the layers, so that the value keeps its type"
    if problem.layer:
        return Finding(
            f"`{problem.layer.name}` cannot take the `{problem.given}`"
            " that this `Sequential` hands it",
            help,
        )
    return Finding(f"A `Sequential` takes only a tensor, not `{problem.given}`", help)


@rule("TS320", "interface-mismatch")
def interface_mismatch(problem: problems.InterfaceMismatch) -> Finding:
    return Finding(
        f"`{problem.module_type.name}.forward` does not match `{problem.declared.qualified_name}`",
        "Give both the same parameters, by name and by type, and the same result",
        (("the interface is declared", problem.declared.site),),
    )


@rule("TS322", "static-forward")
def static_forward(problem: problems.StaticForward) -> Finding:
    node, at = problem.function.node, problem.at
    first = [parameter.arg for parameter in node.args.args[:1]]
    uses = (each for each in walk(node) if isinstance(each, ast.Name) and each.id in first)
    return Finding(
        "The compiler passes the module as the first argument of `forward`, static or not",
        "Remove `@staticmethod`, and add `self`",
        tuple(("it is used", at.at(use)) for use in uses),
    )


@rule("TS323", "parametrized-layer")
def parametrized_layer(problem: problems.Parametrized) -> Finding:
    is_refused = problems.stops_compiler(problem)
    return Finding(
        f"The parametrization that `{problem.function}` adds cannot be compiled"
        if is_refused
        else "A parametrized weight raises whenever scripted code reads it",
        "Call `parametrize.remove_parametrizations` before scripting, which keeps its value",
        severity=None if is_refused else "warning",
    )


@rule("TS324", "unreadable-attribute")
def unreadable_attribute(problem: problems.UnreadableAttribute) -> Finding:
    fault, help = _UNREADABLE[problem.reason]
    return Finding(
        f"Scripting reads every attribute, used or not, and `{problem.name}` {fault}",
        f"{help}, or list it in `__jit_ignored_attributes__`",
    )


@rule("TS321", "scripted-method")
def scripted_method(problem: problems.ScriptedMethod) -> Finding:
    return Finding(
        "`torch.jit.script` compiles a method as a function, taking `self` for a Tensor",
        "Remove the decorator and script the module; use `torch.jit.export` for extra methods",
    )
