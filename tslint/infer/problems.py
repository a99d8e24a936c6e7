"""What the model of the compiler finds, without wording. Each record belongs to one rule.

`at` is where the user must edit. Any other site in a record is where the compiler would complain,
or where a value came from.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal, NamedTuple, Protocol

if TYPE_CHECKING:
    from tslint.infer.python import values as eager
    from tslint.infer.script.module_types import ModuleType
    from tslint.infer.script.overloads import Formal
    from tslint.infer.script.values import Argument, Call, Typed
    from tslint.infer.types import Type
    from tslint.syntax.sites import Site

AnnotationFault = Literal["unknown", "bare", "ellipsis", "key", "string", "postponed", "module"]
IndexFault = Literal["type", "after-ellipsis", "variable", "range", "assignment", "container"]


class Problem(Protocol):
    @property
    def at(self) -> Site: ...


# Calls


class UnknownKeyword(NamedTuple):
    at: Site
    call: Call
    keyword: str
    # The callee's parameters that the call leaves open.
    unused: frozenset[str]
    # What eager mode makes of it: the parameter that it means there, itself, or nothing.
    in_eager: str | None


class PartialLikeOptions(NamedTuple):
    """A `*_like` call with some of dtype, layout and device. Only old releases reject it."""

    at: Site
    call: Call
    missing: tuple[str, ...]
    rejected: bool


class ArgumentCount(NamedTuple):
    at: Site
    call: Call
    # The first parameter that gets no value; None if there are too many values.
    missing: str | None


class ArgumentType(NamedTuple):
    at: Site
    call: Call
    # The argument to blame and its parameter, if one argument alone is at fault.
    argument: Argument | None
    formal: Formal | None


class NumberMismatch(NamedTuple):
    """An int where a float is wanted, or the reverse; alone or inside a tuple or list."""

    at: Site
    value: Typed
    wanted: Type
    call: Call | None
    formal: Formal | None


class MissingMethod(NamedTuple):
    """`at` is the attribute access, on a value that is not a module."""

    at: Site
    receiver: Typed
    name: str
    exists_in_eager: bool


class UnsupportedFunction(NamedTuple):
    """One of torch's own functions or classes. `at` is the call."""

    at: Site
    name: str
    exists: bool = True


class NativeRoot(NamedTuple):
    """`at` hands a function without Python source to `torch.jit.script`."""

    at: Site
    name: str


class ScriptingRemoved(NamedTuple):
    """`at` is scripted for a release that no longer has `torch.jit.script`."""

    at: Site
    release: tuple[int, int]


class PythonOnlyCall(NamedTuple):
    """NumPy, the standard library or a built-in function. `at` is the call."""

    at: Site
    name: str


class EinopsCall(NamedTuple):
    """`at` calls one of the functions of einops, none of which compiles."""

    at: Site
    name: str


class LegacyConstructor(NamedTuple):
    """`Variable`, `torch.Tensor` and the typed ones. `at` is the call, or the name as a value."""

    at: Site
    name: str


class StarredList(NamedTuple):
    """`at` is the starred expression, in a call, a display or an assignment's target."""

    at: Site
    type: Type | None


class LayerArgument(NamedTuple):
    """`at` is the constructor call of one of torch's layers, or of `super().__init__`."""

    at: Site
    layer: eager.Layer
    parameter: str
    value: eager.Value
    # The kinds of argument that script, in the tables' words: `float`, `True`, `tuple[int]`.
    accepted: tuple[str, ...]


class NotCallable(NamedTuple):
    at: Site
    callee: Typed


class RuntimeFlag(NamedTuple):
    """An argument such as `return_indices`, which picks the function and so must be constant."""

    at: Site
    callee: str
    parameter: str


# Types


class NoneDefault(NamedTuple):
    """`at` is a parameter that defaults to None and is not Optional."""

    at: Site
    function: eager.Function
    declared: Type
    use: Site | None = None
    # The type that the use gives it or wants of it.
    evidence: Type | None = None
    # False for a root function: it saves, but takes the wrong branch.
    fatal: bool = True


class TakenForTensor(NamedTuple):
    """`at` is a parameter without annotation that is given, or used as, something else."""

    at: Site
    function: eager.Function
    use: Site
    how: Literal["default", "given", "used"]
    evidence: Type | None


class UnsupportedAnnotation(NamedTuple):
    """`at` is the offending part of `whole`."""

    at: Site
    whole: Site
    reason: AnnotationFault


class UntypedContainer(NamedTuple):
    """`at` is an empty list or dict, which is taken to hold tensors."""

    at: Site
    assumed: Type
    use: Site
    # The type that the use would give the container.
    evidence: Type | None


class MixedContainer(NamedTuple):
    """`at` is a list or dict display whose items have several types."""

    at: Site
    type: Type
    use: Site


class TypeChange(NamedTuple):
    """`at` is the name that is assigned in an inner block, and `first` its earlier binding."""

    at: Site
    first: Site
    before: Typed
    after: Typed


class BranchTypes(NamedTuple):
    """`at` is a conditional expression, or an `if` whose branches both set `name`."""

    at: Site
    name: str | None
    if_true: Typed
    if_false: Typed
    use: Site | None = None


class UnsetVariable(NamedTuple):
    """`at` is the `if` that sets a name in one branch only, or the loop that sets it."""

    at: Site
    name: str
    use: Site
    # Its value where it is set, and the place that sets it.
    value: Typed | None
    assigned: Site


class ReturnTypes(NamedTuple):
    """`at` is a `return` that disagrees with the `earlier` one."""

    at: Site
    earlier: Site
    before: Typed
    after: Typed


class UncheckedOptional(NamedTuple):
    at: Site
    value: Typed
    use: Site


class NotACondition(NamedTuple):
    at: Site
    value: Typed


class NoneComparison(NamedTuple):
    """`at` compares with `==` or `!=`, where one side is or may be None."""

    at: Site
    left: Typed
    right: Typed


class NotATuple(NamedTuple):
    """`at` is unpacked, or given to `tuple`, and does not have the right fixed length."""

    at: Site
    type: Type | None
    targets: int | None


class NotIterable(NamedTuple):
    at: Site
    type: Type | None


class UnsupportedIndex(NamedTuple):
    """`at` is the subscript, and `part` the offending index in it."""

    at: Site
    part: Site
    container: Typed
    reason: IndexFault
    type: Type | None = None


class AnnotationMismatch(NamedTuple):
    """`at` is a value, or a function that can end without one, against its annotation."""

    at: Site
    annotation: Site
    declared: Type
    value: Typed
    role: Literal["variable", "return", "default", "attribute"]


class RepeatedAnnotation(NamedTuple):
    """`at` is an annotated assignment in a block inside the one that defined the name."""

    at: Site
    first: Site


class UntypedList(NamedTuple):
    """`at` is a call of `tolist` without a type to go by."""

    at: Site


class MutableDefault(NamedTuple):
    at: Site
    function: eager.Function
    parameter: str


# Modules


class MissingAttribute(NamedTuple):
    """`at` reads an attribute that no constructor sets."""

    at: Site
    module_type: ModuleType
    name: str


class InheritedRead(NamedTuple):
    """`at` deletes an attribute that torch's `forward` uses."""

    at: Site
    module_type: ModuleType
    name: str
    base: str


class ConditionalAttribute(NamedTuple):
    """`at` reads an attribute that this instance lacks, or calls one that it set to None."""

    at: Site
    module_type: ModuleType
    name: str
    # The statement that would have set it, or that set it to None.
    assigned: Site
    is_none: bool


class ClassAttribute(NamedTuple):
    """`at` reads what is defined on the class, which compiled code does not see."""

    at: Site
    cls: eager.Class
    name: str
    value: eager.Value | None


class UnconvertibleAttribute(NamedTuple):
    """`at` reads an attribute whose value has no TorchScript type."""

    at: Site
    module_type: ModuleType
    name: str
    slot: eager.Slot


class NewAttribute(NamedTuple):
    """`at` is the target of an assignment to an attribute that cannot be set."""

    at: Site
    owner: Typed
    name: str
    value: Typed
    reason: Literal["missing", "constant", "not-an-object", "in-branch", "read-only"]


class AttributeTypeChange(NamedTuple):
    at: Site
    owner: Typed
    name: str
    before: Typed
    after: Typed


class InvalidConstant(NamedTuple):
    """`at` gives a constant attribute a value that cannot be one."""

    at: Site
    owner: str
    name: str
    value: eager.Value
    # The constructor parameter, if `at` builds one of torch's layers.
    parameter: str | None


class ModuleIndex(NamedTuple):
    """`at` is a subscript of a module container."""

    at: Site
    module_type: ModuleType
    reason: Literal["variable", "missing"]


class ModuleLoop(NamedTuple):
    """`at` is a `break` or `continue` in an unrolled loop, or a `zip` of unlike things."""

    at: Site
    reason: Literal["jump", "zip"]


class ModuleAsValue(NamedTuple):
    """A submodule went through a slice, a display or a branch, and is then called or rebound."""

    at: Site
    reason: Literal["called", "rebound", "unpacked", "slice-called"]
    came_from: Site | None


class StaleName(NamedTuple):
    """`at` rebinds a name that holds a submodule, to no effect."""

    at: Site
    first: Site


class SuperCall(NamedTuple):
    """`at` is `super().name` or `Base.name`."""

    at: Site
    name: str
    target: eager.Value | None


class ComputedName(NamedTuple):
    """`at` is a call of `getattr` or `hasattr` whose name is not a literal."""

    at: Site


class ModuleInForward(NamedTuple):
    at: Site
    name: str


class UnscriptableHook(NamedTuple):
    at: Site
    hook: eager.Hook
    reason: Literal["object", "lambda", "signature"]


class Parametrized(NamedTuple):
    """`at` is the call of `function`, which registers a parametrization."""

    at: Site
    function: str


class UnreadableAttribute(NamedTuple):
    """`at` sets or defines what makes scripting fail as it reads a module, be it used or not."""

    at: Site
    name: str
    reason: Literal["key", "overflow", "raises"]


class OverloadedRoot(NamedTuple):
    """`at` scripts a module whose `forward` has overloads, and so is not there by that name."""

    at: Site
    module_type: ModuleType


class UnscriptableLayer(NamedTuple):
    at: Site
    name: str
    lazy: bool


class MissingForward(NamedTuple):
    """`at` is the class of a root, or a call of a module that has no `forward`."""

    at: Site
    module_type: ModuleType


class ModuleMethod(NamedTuple):
    """`at` names a method of `nn.Module`, or of one of torch's layers, that does not compile."""

    at: Site
    module_type: ModuleType
    name: str


class SequentialInput(NamedTuple):
    """`at` calls a Sequential with no tensor, or builds one whose layers do not chain."""

    at: Site
    module_type: ModuleType
    given: Type
    layer: ModuleType | None


class InterfaceMismatch(NamedTuple):
    """`at` uses a module as an interface whose method `declared` it does not match."""

    at: Site
    module_type: ModuleType
    declared: eager.Function


class StaticForward(NamedTuple):
    """`at` is a `forward` without `self`, whose first parameter gets the module all the same."""

    at: Site
    function: eager.Function


class ScriptedMethod(NamedTuple):
    """`at` is a method that is decorated with `torch.jit.script`."""

    at: Site


# Syntax


class UnsupportedSyntax(NamedTuple):
    at: Site
    construct: str


class VariadicParameters(NamedTuple):
    """`at` is `*args` or `**kwargs`, a keyword-only default, or `**` in a call."""

    at: Site
    kind: Literal["args", "kwargs", "keyword-only", "expansion"]


class NestedFunction(NamedTuple):
    at: Site


class ComprehensionClause(NamedTuple):
    at: Site
    kind: Literal["filter", "nested"]


class TypeComment(NamedTuple):
    """A `# type:` comment on a row of the function `at` that is not a valid signature."""

    at: Site
    row: int


class SourceIndentation(NamedTuple):
    """A row of the function `at` that is indented less than its `def`, or in other characters."""

    at: Site
    row: int


# Names and definitions


class GlobalValue(NamedTuple):
    """`at` reads a global or an enclosing function's variable."""

    at: Site
    value: eager.Value
    enclosed: bool


class UndefinedName(NamedTuple):
    at: Site
    name: str


class HiddenGlobal(NamedTuple):
    """`at` is a decorator from another file, behind which the global `use` is not found."""

    at: Site
    function: eager.Function
    use: Site


class RecursiveCall(NamedTuple):
    at: Site
    function: eager.Function


class UnscriptableClass(NamedTuple):
    at: Site
    cls: eager.Class
    reason: Literal[
        "dataclass", "inherits", "no-init", "module", "enum-call", "enum-values", "factory"
    ]


class NotAValue(NamedTuple):
    """`at` is a function, class, range or the like where a value is needed."""

    at: Site
    what: str
    # Where a branch or a loop gives it its name, if that is why a value is needed.
    named: Site | None = None


class UntypedOverload(NamedTuple):
    at: Site


# Saving, loading and running


class PythonCallAtSave(NamedTuple):
    at: Site
    callee: eager.Value
    reason: Literal["autograd", "ignore", "cached"]


class UnloadableName(NamedTuple):
    at: Site
    name: str
    of: Literal["attribute", "class", "parameter", "file"] = "attribute"


class UnusedCall(NamedTuple):
    """`at` calls an `@unused` function on every run."""

    at: Site
    function: eager.Function


def stops_compiler(problem: Problem) -> bool:
    """The others show only later, or only in another release."""
    if isinstance(problem, PartialLikeOptions):
        return problem.rejected
    if isinstance(problem, Parametrized):
        return problem.function in ("spectral_norm", "orthogonal")
    return not isinstance(problem, PythonCallAtSave | UnloadableName | UnusedCall)
