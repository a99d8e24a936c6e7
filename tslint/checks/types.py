"""TS2xx: the types of parameters, variables and results."""

import ast

from tslint.checks import phrases
from tslint.checks.rule import Finding, rule
from tslint.infer import problems, types
from tslint.infer.script import blame
from tslint.infer.script.values import Origin
from tslint.syntax.nodes import children, is_same, last_name, nodes_in
from tslint.syntax.outline import outline
from tslint.syntax.sites import Site

_UNREADABLE = {
    "unknown": (
        "`{}` is not a TorchScript type",
        "Use Tensor, a number, str, List, Tuple, Dict or Optional",
    ),
    "bare": ("`{}` needs the types of its items", "Write them out, as in `Dict[str, Tensor]`"),
    "ellipsis": ("A tuple must have a fixed length", "Use `List`, or name each item's type"),
    "key": ("`{}` has keys that a dict cannot have", "Use str, int, float or Tensor keys"),
    "string": ("The compiler does not read a quoted class-level annotation", "Remove the quotes"),
    "postponed": (
        "`from __future__ import annotations` makes this class-level annotation unreadable",
        "Remove the import or the annotation; `__constants__` can stand for `Final`",
    ),
    "module": ("`{}` is a module, which cannot be named as a type", "Remove the annotation"),
}
_BAD_INDEX = {
    "type": (
        "`{container}` cannot be indexed with `{index}`",
        "Use ints, slices, lists or tensors",
    ),
    "after-ellipsis": ("A list or tensor cannot follow `...` in an index", "Use `index_select`"),
    "variable": ("A `{container}` can be indexed or sliced only with literals", "Make it a list"),
    "range": ("The index is out of range for a `{container}`", "Check the tuple's annotation"),
    "assignment": ("This part of a `{container}` cannot be assigned to", "Build a new value"),
    "container": ("A value of type `{container}` cannot be indexed like this", "Check its type"),
}


def _parameter(at: Site) -> str:
    return getattr(at.node, "arg", None) or at.text


def _first_use(problem: problems.NoneDefault, test: Site | None) -> Site | None:
    after, name = getattr(test.node, "lineno", 0) if test else 0, _parameter(problem.at)
    uses = (
        e for e in nodes_in(problem.function.node, ast.Name) if e.id == name and e.lineno > after
    )
    first = min(uses, key=lambda node: node.lineno, default=None)
    return problem.at.at(first) if first and problem.declared == types.TENSOR else None


@rule("TS201", "none-default")
def none_default(problem: problems.NoneDefault) -> Finding:
    name = _parameter(problem.at)
    test = blame.none_test(Origin("unannotated", problem.at, problem.function))
    if problem.declared != types.TENSOR:
        message = f"`{name}` defaults to None, but is declared `{problem.declared}`"
    elif test:
        message = f"`{name}` is taken for a Tensor, so its `is None` branch is dropped"
    else:
        message = f"`{name}` is taken for a Tensor, so its default of None cannot be saved"
    return Finding(
        message,
        "Annotate it `Optional[...]`",
        (
            ("it is compared with None", test),
            ("the compiler stops", problem.use),
            ("it is used without being given", _first_use(problem, test)),
            ("in the signature", problem.function.site),
        ),
        severity=None if problem.fatal else "warning",
    )


@rule("TS202", "unannotated-parameter")
def unannotated_parameter(problem: problems.TakenForTensor) -> Finding:
    evidence = f"`{problem.evidence}`" if problem.evidence else "something else"
    clause = {
        "default": f"its default is {evidence}",
        "given": f"it is given {evidence}",
        "used": f"it is used as {evidence}",
    }[problem.how]
    place = (
        ("in the signature", problem.function.site)
        if problem.how == "default"
        else (f"it is {problem.how}", problem.use)
    )
    return Finding(
        f"`{_parameter(problem.at)}` has no annotation, so it is taken for a Tensor, but {clause}",
        "Annotate it with the type that its callers pass",
        (place,),
    )


@rule("TS203", "unsupported-annotation")
def unsupported_annotation(problem: problems.UnsupportedAnnotation) -> Finding:
    message, help = _UNREADABLE[problem.reason]
    in_comment = isinstance(problem.at.node, ast.FunctionDef)
    call = outline(problem.at.source).enclosing(problem.at.node, ast.Call)
    if problem.reason == "bare" and call and is_same(call.func, ast.Name("isinstance")):
        # Python's own `isinstance` raises if it is given `Dict[str, Tensor]`.
        help = "Test with `torch.jit.isinstance`, which takes a type such as `Dict[str, Tensor]`"
    return Finding(message.format("# type:" if in_comment else problem.at.text), help)


@rule("TS204", "untyped-container")
def untyped_container(problem: problems.UntypedContainer) -> Finding:
    is_dict = isinstance(node := problem.at.node, ast.Dict) or (
        isinstance(node, ast.Call) and last_name(node.func) != "list"
    )
    assumed = "Dict[str, Tensor]" if is_dict else "List[Tensor]"
    known = problem.evidence and problem.evidence.known
    return Finding(
        f"An empty {'dict' if is_dict else 'list'} is taken for `{assumed}`, and this one is not",
        f"Annotate it `{problem.evidence}`" if known else "Annotate it",
        (("it meets another type", problem.use),),
    )


@rule("TS205", "type-change")
def type_change(problem: problems.TypeChange) -> Finding:
    starts_empty = problem.before.type == types.NONE
    return Finding(
        f"`{problem.at.text}` is {phrases.typed(problem.before)}, and cannot become"
        f" {phrases.typed(problem.after)} inside a branch or loop",
        f"Annotate it `{types.optional(problem.after.type)}` where it is set to None"
        if starts_empty
        else "Use another name, or give both values one type",
        (("it is first set", problem.first),),
    )


@rule("TS206", "branch-types")
def branch_types(problem: problems.BranchTypes) -> Finding:
    subject = f"`{problem.name}`" if problem.name else "This"
    return Finding(
        f"{subject} is {phrases.typed(problem.if_true)} in one branch and"
        f" {phrases.typed(problem.if_false)} in the other",
        "Give both branches one type",
        (("it is used", problem.use),),
    )


@rule("TS207", "unset-variable")
def unset_variable(problem: problems.UnsetVariable) -> Finding:
    in_branch = isinstance(problem.at.node, ast.If)
    where = "in only one branch" if in_branch else "only inside this loop"
    return Finding(
        f"`{problem.name}` is set {where}, and is used afterwards",
        "Set it on every path, or end the other paths with `raise`"
        if in_branch
        else "Set it before the loop",
        (("it is used", problem.use),),
    )


@rule("TS208", "return-types")
def return_types(problem: problems.ReturnTypes) -> Finding:
    return Finding(
        f"This returns {phrases.typed(problem.after)}, but an earlier `return` gives"
        f" {phrases.typed(problem.before)}",
        "Return one type; if a flag of the module decides, declare it `Final[bool]`",
        (("the earlier one is", problem.earlier),),
    )


@rule("TS209", "unchecked-optional")
def unchecked_optional(problem: problems.UncheckedOptional) -> Finding:
    is_variable = isinstance(problem.at.node, ast.Name)
    return Finding(
        f"`{problem.at.text}` is `{problem.value.type}`, and may be None here",
        "Test it with `is not None`, or assert that"
        if is_variable
        else "Put it into a variable and test that: only variables are narrowed",
        (("it is used", problem.use),),
    )


@rule("TS210", "not-a-condition")
def not_a_condition(problem: problems.NotACondition) -> Finding:
    found = problem.value.type
    what = "a module" if found.kind == "module" else f"`{found}`"
    if found.kind == "Tuple":
        help = "Compare its length with 0"
    elif found == types.NONE:
        help = "If it is a flag, set it to False instead; if it is optional, write `is not None`"
    elif found.present.kind in ("bool", "int", "float", "str", "List", "Dict"):
        help = "Test it with `is not None` first, and then test its value"
    else:
        help = "Write `is not None`"
    return Finding(
        f"`{problem.at.text}` is {what}, which cannot be a condition",
        help,
        (phrases.origin(problem.value),),
    )


@rule("TS211", "none-comparison")
def none_comparison(problem: problems.NoneComparison) -> Finding:
    literal = any(getattr(each, "value", 0) is None for each in children(problem.at.node))
    return Finding(
        f"`{problem.left.type}` and `{problem.right.type}` cannot be compared with `==` or `!=`",
        "Use `is None` or `is not None`" if literal else "Test for None first, with `is`",
        (phrases.origin(problem.left), phrases.origin(problem.right)) if not literal else (),
    )


@rule("TS212", "not-a-tuple")
def not_a_tuple(problem: problems.NotATuple) -> Finding:
    what = f"a `{problem.type}`" if problem.type else "this value"
    if problem.targets is None:
        return Finding(
            f"`tuple` cannot convert {what}, whose length is not known when compiling",
            "Keep it a list",
        )
    return Finding(
        f"The compiler cannot unpack {what} into {problem.targets} names",
        "Unpack `x.unbind(0)`"
        if problem.type == types.TENSOR
        else "Match the number of names to the value",
    )


@rule("TS213", "not-iterable")
def not_iterable(problem: problems.NotIterable) -> Finding:
    return Finding(
        f"A value of type `{problem.type}` cannot be looped over",
        "Loop over a list, tuple, dict, string, range, tensor or container of modules",
    )


@rule("TS214", "unsupported-index")
def unsupported_index(problem: problems.UnsupportedIndex) -> Finding:
    message, help = _BAD_INDEX[problem.reason]
    container = problem.container.type
    if problem.reason == "variable" and container.args and container.args[0].kind == "module":
        return Finding(
            "A `ModuleList` or `Sequential` can be sliced only with literals",
            "Loop over all of it with `enumerate`, and test the index: `if i < n:`",
        )
    words = {
        "container": container.kind if len(container.args) > 4 else container,
        "index": problem.type or problem.part.text,
    }
    return Finding(message.format(**words), help, (phrases.origin(problem.container),))


@rule("TS215", "annotation-mismatch")
def annotation_mismatch(problem: problems.AnnotationMismatch) -> Finding:
    if isinstance(problem.at.node, ast.FunctionDef):
        message = f"This is declared to return `{problem.declared}`, but can end without `return`"
        return Finding(message, "End every path with `return` or `raise`")
    subject = {"return": "result"}.get(problem.role, problem.role)
    given = phrases.typed(problem.value) if problem.value.type.known else "of another type"
    return Finding(
        f"The {subject} is declared `{problem.declared}`, but the value is {given}",
        "Change the annotation or the value: the compiler holds them to each other",
        (("it is declared", problem.annotation), phrases.origin(problem.value)),
    )


@rule("TS216", "repeated-annotation")
def repeated_annotation(problem: problems.RepeatedAnnotation) -> Finding:
    return Finding(
        "A variable of an enclosing block cannot be annotated again",
        "Annotate only its first assignment",
        (("it is first set", problem.first),),
    )


@rule("TS217", "untyped-tolist")
def untyped_tolist(problem: problems.UntypedList) -> Finding:
    return Finding(
        "The compiler cannot tell what `tolist` returns",
        "Assign it to an annotated variable, as in `sizes: List[int] = x.tolist()`",
    )


@rule("TS218", "mixed-container")
def mixed_container(problem: problems.MixedContainer) -> Finding:
    return Finding(
        f"The items have several types (`{problem.type}`), so none can be used as it is",
        "Give them one type, use a NamedTuple, or narrow each with `isinstance`",
        (("one is used", problem.use),),
    )


@rule("TS219", "mutable-default")
def mutable_default(problem: problems.MutableDefault) -> Finding:
    return Finding(
        f"`{problem.parameter}` has a list or dict as its default",
        "Use a tuple, or default to None",
        (("in the signature", problem.function.site),),
    )
