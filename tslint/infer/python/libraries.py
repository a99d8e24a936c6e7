"""What the functions of torch, NumPy and the standard library return to a constructor."""

from __future__ import annotations

import ast
import itertools
import keyword
import math
import re
import warnings
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from tslint.infer.python import (
    arrays,
    calls,
    changes,
    containers,
    copying,
    definitions,
    hooks,
    layers,
    lineage,
    natives,
    operators,
)
from tslint.infer.python.frames import Frame
from tslint.infer.python.values import (
    FALSE,
    MAX_ITEMS,
    NDARRAY,
    NONE,
    NUMPY_INT,
    TENSOR,
    Arguments,
    Class,
    Const,
    Declared,
    Entries,
    External,
    Foreign,
    Function,
    Instance,
    Items,
    Partial,
    Slot,
    Tensor,
    TypeExpression,
    Unknown,
    Value,
    derived,
    kind_of,
    lifted,
    modules_in,
    text_of,
)
from tslint.syntax.nodes import parameters
from tslint.tables import Builtin, Signature
from tslint.tables import Class as LibraryClass
from tslint.tables import Function as LibraryFunction

_MAKES_TENSOR = frozenset(
    "Tensor Variable FloatTensor DoubleTensor HalfTensor LongTensor IntTensor ByteTensor BoolTensor"
    " from_numpy tensor as_tensor".split()
)
_TUPLE_LENGTHS = {"_single": 1, "_pair": 2, "_triple": 3, "_quadruple": 4}
# Small enough to compute whatever their arguments.
_MATH = frozenset("sqrt log log2 log10 exp sin cos tan tanh pow ceil floor gcd prod".split())


def call(callee: External, arguments: Arguments, frame: Frame) -> Value:
    library, _, last = callee.name.rpartition(".")
    if library == "builtins":
        return natives.call(last, arguments, frame)
    if library in ("builtins.object", "torch.nn.Module") and last.endswith("attr__"):
        return natives.call(last.strip("_"), arguments, frame)
    if library == "builtins.str" and arguments.positional:
        text, *rest = arguments.positional
        return containers.call_method(text, last, arguments._replace(positional=rest), frame)
    if model := _MODELS.get(callee.name):
        return model(arguments, frame)
    match library.partition(".")[0]:
        case "torch":
            return _torch(callee, last, arguments, frame)
        case "numpy":
            return arrays.call(last, arguments)
        case "math":
            kind = int if last in ("ceil", "floor", "gcd") else None if last == "prod" else float
            if last in _MATH:
                return operators.computed(getattr(math, last), kind, *arguments.positional)
    return calls.unfollowed(callee, arguments, frame)


def _torch(callee: External, last: str, arguments: Arguments, frame: Frame) -> Value:
    table = frame.run.program.table
    first = arguments.get(0, "module") or NONE
    if last in _MAKES_TENSOR:
        return TENSOR
    if last in _TUPLE_LENGTHS:
        scalar = kind_of(first) in (int, float, bool, type(None)) or first is NUMPY_INT
        if isinstance(first, Items):
            return Items(tuple, first.items, first.exact)
        return Items(tuple, [first] * _TUPLE_LENGTHS[last]) if scalar else Unknown("tuple", tuple)
    if last == "__init__" and isinstance(first, Instance):
        base = frame.run.program.external(callee.name.removesuffix(".__init__")).name
        layers.initialise(
            first, base, arguments._replace(positional=arguments.positional[1:]), frame
        )
        return NONE
    if callee.name.startswith("torch.nn.utils.") and (added := hooks.call(callee, arguments)):
        return added
    match table.lookup(callee.name):
        case LibraryClass(kind="module"):
            return layers.construct(callee, arguments, frame)
        case LibraryClass() if callee.name.startswith("torch.distributions"):
            return Foreign(callee.name)
        case Builtin(symbol=symbol):
            return _result(table.operator(symbol))
        case LibraryFunction(signatures=signatures):
            return _result(signatures)
    return calls.unfollowed(callee, arguments, frame)


def _result(signatures: tuple[Signature, ...]) -> Value:
    """A tensor if every overload that eager mode has returns one."""
    for_tensors = [s for s in signatures if any("Tensor" in p.type for p in s.parameters)]
    results = {signature.result for signature in for_tensors or signatures}
    return TENSOR if results == {"Tensor"} else Unknown("result of a torch call")


def call_tensor_method(tensor: Tensor, name: str, arguments: Arguments, frame: Frame) -> Value:
    table = frame.run.program.table
    match tensor.numbers, name, arguments.positional:
        case float(number), "item", []:
            return Const(number)
        case tuple(numbers), "tolist", []:
            return lifted(list(numbers))
        case tuple(numbers), "split", [Items(items=sizes, exact=True)]:
            counts = [size.value for size in sizes if isinstance(size, Const)]
            ends = [0, *itertools.accumulate(each for each in counts if isinstance(each, int))]
            if len(ends) > len(sizes):
                return Items(
                    tuple, [Tensor(numbers=numbers[a:b]) for a, b in itertools.pairwise(ends)]
                )
    if name == "numpy":
        return NDARRAY
    if name in table.tensor.casts or name in ("bool", "type", "cuda", "cpu") or name[:3] == "new":
        return TENSOR
    if name in ("numel", "dim", "nelement"):
        return Unknown("size", int)
    result = _result(table.operator(f"aten::{name}"))
    return Tensor(tensor.role) if result is TENSOR and name.endswith("_") else result


def _first(arguments: Arguments, frame: Frame) -> Value:
    return arguments.positional[0] if arguments.positional else Unknown("no argument")


def _partial(arguments: Arguments, frame: Frame) -> Value:
    return Partial(
        _first(arguments, frame), arguments._replace(positional=arguments.positional[1:])
    )


def _wraps(arguments: Arguments, frame: Frame) -> Value:
    match arguments.positional:
        case [Function() as original, Function() as wrapper]:
            marks = original.marks | wrapper.marks
            return replace(wrapper, wrapped=original, marks=marks, owner=original.owner)
        case [_]:
            return Partial(External("functools.wraps"), arguments)
    return Unknown("wrapper")


def _scripted(arguments: Arguments, frame: Frame) -> Value:
    target = arguments.get(0, "obj") or NONE
    if not frame.run.constructing:
        frame.run.scripted.append((target, [function for function, *_ in frame.run.calls]))
    if isinstance(target, Instance):
        return replace(target, scripted=True)
    return definitions.marked(target, "script")


def _linspace(arguments: Arguments, frame: Frame) -> Value:
    """Rates of stochastic depth come from it, and decide which layers a block has."""
    match arguments.positional:
        case [Const(int(a) | float(a)), Const(int(b) | float(b)), Const(int(count))]:
            if 0 < count <= MAX_ITEMS and "dtype" not in arguments.keywords:
                steps = (index / max(count - 1, 1) for index in range(count))
                return Tensor(numbers=tuple(a + (b - a) * step for step in steps))
    return TENSOR


def _searched(name: str) -> Callable[[Arguments, Frame], Value]:
    def search(arguments: Arguments, frame: Frame) -> Value:
        texts = [text_of(each) for each in arguments.positional]
        if not texts or not texts[0] or None in texts or arguments.keywords:
            return Unknown("result of a search")
        # A repeated group, or many repeats, could take for ever even on a short text.
        repeats = re.findall(r"\)?[*+{]", texts[0])
        if len(repeats) > 4 or any(len(each) > 1 for each in repeats) or len(texts[-1] or "") > 64:
            return Unknown("result of a search")
        with suppress(re.error, TypeError), warnings.catch_warnings(action="ignore"):
            return lifted(getattr(re, name)(*texts))
        return Unknown("raises")

    return search


def _signature(arguments: Arguments, frame: Frame) -> Value:
    """Factories ask which keywords a layer takes."""
    callee, table = _first(arguments, frame), frame.run.program.table
    function = lineage.find(callee, "__init__") if isinstance(callee, Class) else callee
    if isinstance(function, Function):
        names = [each.arg for each in parameters(function.original.node)][function is not callee :]
    elif isinstance(callee, External) and (layer := table.module_class(callee.name)):
        names = [each.name for each in layer.constructor]
    else:
        return Unknown("signature")
    taken = Entries({name: (Const(name), Unknown("parameter object")) for name in names})
    slots = {"parameters": Slot(taken, arguments.site)}
    return Instance(External("inspect.Signature"), arguments.site, False, slots, open=True)


def _import_module(arguments: Arguments, frame: Frame) -> Value:
    name = text_of(arguments.get(0, "name"))
    is_absolute = name and not name.startswith(".")
    return frame.namespace.import_module(name) if name and is_absolute else Unknown("module")


def _copy(arguments: Arguments, frame: Frame) -> Value:
    copies: dict[object, Value] = {}
    try:
        copy = copying.copied(_first(arguments, frame), copies)
        changes.after_copying(modules_in(copy), arguments.site)
        return copy
    except copying.TooLargeError:
        return Unknown("too large to copy")
    finally:
        frame.run.steps -= len(copies)


def _environment(arguments: Arguments, frame: Frame) -> Value:
    """Code is judged as it is built when no variable of the environment asks otherwise."""
    return arguments.get(1, "default") or NONE


def _namespace(name: str) -> Callable[[Arguments, Frame], Value]:
    def build(arguments: Arguments, frame: Frame) -> Value:
        slots = {key: Slot(value, arguments.site) for key, value in arguments.keywords.items()}
        return Instance(External(name), arguments.site, False, slots, open=True)

    return build


def _namedtuple(arguments: Arguments, frame: Frame) -> Value:
    name, fields = text_of(arguments.get(0, "typename")), arguments.get(1, "field_names")
    if isinstance(fields, Items) and fields.exact:
        names = [text_of(each) for each in fields.items]
    else:
        names = [*(text_of(fields) or "").replace(",", " ").split()]
    node = arguments.site.node
    if not (name and names and all(names)) or "defaults" in arguments.keywords:
        return Unknown("named tuple")
    assert isinstance(node, ast.Call)
    cls = Class(node, frame.closure(), name, marks=frozenset(["namedtuple"]))
    cls.mro = [cls]
    # The call stands in for the annotations that these fields lack.
    cls.annotations = dict.fromkeys(filter(None, names), node)
    return cls


def _field(arguments: Arguments, frame: Frame) -> Value:
    if factory := arguments.keywords.get("default_factory"):
        return calls.call(factory, Arguments([], {}, arguments.site), frame)
    return arguments.keywords.get("default") or Unknown("field")


def _replace(arguments: Arguments, frame: Frame) -> Value:
    copy = _copy(arguments, frame)
    if not isinstance(copy, Instance) or arguments.more_keywords:
        return Unknown("replaced")
    copy.attributes |= {key: Slot(v, arguments.site) for key, v in arguments.keywords.items()}
    return copy


def _declared(arguments: Arguments, frame: Frame) -> Value:
    node = arguments.site.node
    if isinstance(node, ast.Call) and len(node.args) == len(arguments.positional) == 2:
        return Declared(arguments.positional[0], TypeExpression(node.args[1], frame))
    return Unknown("declared attribute")


def _repeat(arguments: Arguments, frame: Frame) -> Value:
    times = arguments.get(1, "times") or Unknown("for ever", int)
    return operators.binary(ast.Mult(), Items(map, [_first(arguments, frame)]), times)


def _chain(arguments: Arguments, frame: Frame) -> Value:
    result = Items(map, [], not arguments.more_positional)
    for part in arguments.positional:
        containers.extend(result, part, arguments.site, frame.run)
    return result


def _combined(name: str) -> Callable[[Arguments, Frame], Value]:
    def combine(arguments: Arguments, frame: Frame) -> Value:
        def first_few(*given: object) -> list[object]:
            return list(itertools.islice(getattr(itertools, name)(*given), MAX_ITEMS + 1))

        sizes = (each.value for each in arguments.positional if isinstance(each, Const))
        if arguments.keywords or any(type(size) is int and size > MAX_ITEMS for size in sizes):
            return Unknown("combinations")
        found = operators.computed(first_few, None, *arguments.positional)
        return Items(map, found.items, found.exact) if isinstance(found, Items) else found

    return combine


def _returning(value: Value) -> Callable[[Arguments, Frame], Value]:
    return lambda arguments, frame: value


_MODELS: dict[str, Callable[[Arguments, Frame], Value]] = {
    "functools.partial": _partial,
    "functools.wraps": _wraps,
    "copy.copy": _copy,
    "copy.deepcopy": _copy,
    "collections.OrderedDict": lambda arguments, frame: natives.call("dict", arguments, frame),
    "collections.namedtuple": _namedtuple,
    "collections.deque": _returning(Foreign("collections.deque")),
    "dataclasses.field": _field,
    "dataclasses.replace": _replace,
    "enum.auto": lambda arguments, frame: derived("enum value", int),
    "itertools.repeat": _repeat,
    "itertools.chain": _chain,
    **{f"itertools.{n}": _combined(n) for n in ("combinations", "permutations")},
    "types.SimpleNamespace": _namespace("types.SimpleNamespace"),
    "argparse.Namespace": _namespace("argparse.Namespace"),
    "logging.getLogger": _returning(Foreign("logging.Logger")),
    "typing.TypeVar": _returning(Foreign("typing.TypeVar")),
    "typing.NewType": _returning(Foreign("typing.NewType")),
    **{f"re.{name}": _searched(name) for name in ("split", "findall", "sub")},
    "keyword.iskeyword": lambda arguments, frame: operators.computed(
        keyword.iskeyword, bool, *arguments.positional
    ),
    "inspect.signature": _signature,
    "importlib.import_module": _import_module,
    "torch.linspace": _linspace,
    "os.getenv": _environment,
    "os.environ.get": _environment,
    "typing.cast": lambda arguments, frame: arguments.get(1, "val") or NONE,
    "torch.nn.Parameter": _returning(Tensor("parameter")),
    "torch.nn.Buffer": _returning(Tensor("buffer")),
    "torch.device": _returning(Foreign("torch.device")),
    "torch.Size": lambda arguments, frame: natives.call("tuple", arguments, frame),
    "torch.jit.Attribute": _declared,
    "torch.jit.annotate": lambda arguments, frame: arguments.get(1, "the_value") or NONE,
    "torch.jit.script": _scripted,
    "torch.jit.is_scripting": _returning(FALSE),
    "torch.jit.is_tracing": _returning(FALSE),
    "torch.jit.ignore": lambda arguments, frame: definitions.marked(
        _first(arguments, frame), "ignore"
    ),
    "torch.jit.unused": lambda arguments, frame: definitions.marked(
        _first(arguments, frame), "unused"
    ),
    "torch.jit.export": lambda arguments, frame: definitions.marked(
        _first(arguments, frame), "export"
    ),
    "torch.fx.wrap": _first,
}
