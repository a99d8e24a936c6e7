"""The built-in functions and methods that the compiler handles itself."""

from __future__ import annotations

import ast
import math
from collections.abc import Callable

from tslint.infer import problems, relations, types
from tslint.infer.python import values as eager
from tslint.infer.script import (
    attributes,
    blame,
    calls,
    conditions,
    displays,
    expressions,
    loops,
    signatures,
)
from tslint.infer.script.body import Body
from tslint.infer.script.overloads import Formal, Overload
from tslint.infer.script.values import (
    BOOL,
    INT,
    NONE,
    STR,
    TENSOR,
    UNKNOWN,
    Argument,
    Call,
    Form,
    Held,
    Iteration,
    Overloaded,
    Submodule,
    Typed,
    Unrolled,
    Value,
)
from tslint.infer.types import Type

_OPERATORS = {
    **{name: f"aten::{name}" for name in "len hex oct round hash all any divmod sum".split()},
    **{name: f"aten::{name}" for name in "ord chr bin pow sorted".split()},
    **{name: f"prim::{name}" for name in ("min", "max", "abs", "id")},
    **{name: f"aten::{name.title()}" for name in ("int", "float", "bool", "complex")},
    "str": "aten::str",
}
_CASTS = {
    kind.kind: kind for kind in (types.INT, types.FLOAT, types.BOOL, types.STR, types.COMPLEX)
}
# The parameters that must be given by position, how many may be, and whether keywords may follow.
_ARITIES: dict[str, tuple[tuple[str, ...], float, bool]] = {
    "isinstance": (("object", "type"), 2, False),
    "hasattr": (("object", "name"), 2, False),
    "getattr": (("object", "name"), 3, False),
    "list": ((), 1, False),
    "zip": (("iterable",), math.inf, True),
    "enumerate": (("iterable",), 2, True),
    "slice": (("stop",), 3, False),
    "jit.isinstance": (("obj", "target_type"), 2, False),
    "jit.annotate": (("the_type", "the_value"), 2, False),
    "jit.fork": (("func",), math.inf, True),
    "jit.awaitable": (("func",), math.inf, True),
}


def call(body: Body, form: Form, node: ast.Call, hint: Type | None) -> Value:
    if form.name in _OPERATORS:
        return _operator(body, form.name, node)
    if form.name in _ARITIES and refuse_arguments(body, form.name, node):
        return UNKNOWN
    return _FORMS[form.name](body, form, node, hint)


def refuse_arguments(body: Body, form: str, node: ast.Call) -> bool:
    """Report a call that a form does not take. To a form, a starred argument counts as one."""
    required, most, takes_keywords = _ARITIES[form]
    # `list` without an argument is an empty list before its keywords are looked at.
    has_stray = node.keywords and node.args and not takes_keywords
    if len(required) <= len(node.args) <= most and not has_stray:
        return False
    given = [Argument(each, UNKNOWN) for each in node.args]
    given += [Argument(each.value, UNKNOWN, each) for each in node.keywords]
    refused = Call(body.site(node), ast.unparse(node.func), (), tuple(given))
    missing = required[len(given)] if len(given) < len(required) else None
    body.report(problems.ArgumentCount(refused.site, refused, missing))
    calls.skip(body, node)
    return True


def _operator(body: Body, name: str, node: ast.Call) -> Typed:
    arguments = calls.arguments_of(body, node)
    match arguments:
        case [Argument(_, value, None)]:
            found = value.type
            if found == _CASTS.get(name):
                return value
            if name == "len" and (found.kind in ("Tuple", "tuple") or _is_sized(found)):
                return INT
            if found.kind in ("class", "module") and name in ("len", "int", "float", "bool"):
                return calls.call_special(body, arguments[0], name, (), node)
            if name == "bool" and found.kind in ("List", "Dict", "str"):
                return BOOL
    symbol = _OPERATORS[name]
    callee = Overloaded(name, body.compiler.operator(symbol), symbol)
    result = calls.apply(body, callee, arguments, node)
    certain = _CASTS.get(name) or (types.INT if name == "len" else None)
    return result._replace(type=certain) if certain else result


def _is_sized(found: Type) -> bool:
    """The compiler adds `__len__` to the containers of modules, though not to those of tensors."""
    module_type = found.definition
    if found.kind != "module":
        return False
    return (
        module_type.container in ("Sequential", "ModuleList", "ModuleDict")
        or module_type.instance.open
    )


def _print(body: Body, form: Form, node: ast.Call, hint: Type | None) -> Value:
    printer = Overloaded("print", (Overload((), types.NONE, vararg=True),))
    calls.apply(body, printer, calls.arguments_of(body, node), node)
    return NONE


def _exception(body: Body, form: Form, node: ast.Call, hint: Type | None) -> Value:
    calls.arguments_of(body, node)
    return Form("raised")


def _range(body: Body, form: Form, node: ast.Call, hint: Type | None) -> Value:
    arguments = calls.arguments_of(body, node)
    if arguments is not None and not 1 <= len(arguments) <= 3:
        refused = Call(body.site(node), "range", (), arguments)
        body.report(problems.ArgumentCount(refused.site, refused, None if arguments else "stop"))
    for argument in arguments or ():
        value, site = argument.value, body.site(argument.node)
        # Unlike a call of an operator, `range` converts nothing.
        if not relations.is_subtype(value.type, types.INT):
            fallback = problems.NumberMismatch(site, value, types.INT, None, None)
            body.report(blame.of_value(value, site, types.INT) or fallback)
    return Iteration("range", INT)


def _zip(body: Body, form: Form, node: ast.Call, hint: Type | None) -> Value:
    counted = form.name == "enumerate"
    if any(isinstance(each, ast.Starred) for each in node.args):
        # `zip` and `enumerate` never spread their arguments, not even a tuple.
        for starred in (each for each in node.args if isinstance(each, ast.Starred)):
            body.report(problems.StarredList(body.site(starred), None))
        return UNKNOWN
    sources = node.args[:1] if counted else node.args
    for extra in (*node.args[len(sources) :], *(keyword.value for keyword in node.keywords)):
        expressions.typed(body, extra)
    if node.keywords and not counted:
        body.report(problems.UnsupportedSyntax(body.site(node.keywords[0]), "a keyword for `zip`"))
    columns = [loops.iterate(body, expressions.sugared(body, each), each) for each in sources]
    fixed = [column for column in columns if isinstance(column, Unrolled)]
    running = [column.item for column in columns if isinstance(column, Iteration)]
    if fixed and running:
        if any(item != UNKNOWN for item in running):
            body.report(problems.ModuleLoop(body.site(node), "zip"))
        running = [c.item if isinstance(c, Iteration) else UNKNOWN for c in columns]
        return Iteration("unknown", Unrolled(tuple(running)))
    first = (INT,) if counted else ()
    if not fixed:
        unsure = any(isinstance(c, Iteration) and c.name == "unknown" for c in columns)
        return Iteration("unknown" if unsure else form.name, Unrolled((*first, *running)))
    rows = zip(*(column.items for column in fixed), strict=False)
    return Unrolled(tuple(Unrolled((*first, *row)) for row in rows), all(c.exact for c in fixed))


def _list(body: Body, form: Form, node: ast.Call, hint: Type | None) -> Value:
    if not node.args:
        return displays.empty(body, node, "List", hint)
    source = node.args[0]
    if isinstance(source, ast.Starred):
        return calls.skip(body, node)
    items = loops.iterate(body, expressions.sugared(body, source, hint), source)
    each = items.items if isinstance(items, Unrolled) else (items.item,)
    return displays.list_from(
        body, node, [expressions.as_typed(body, i, source) for i in each], hint
    )


def _dict(body: Body, form: Form, node: ast.Call, hint: Type | None) -> Value:
    if not node.args and not node.keywords:
        return displays.empty(body, node, "Dict", hint)
    values = [expressions.typed(body, keyword.value) for keyword in node.keywords]
    if not node.args:
        return displays.dict_from(body, node, [STR], values, hint)
    given = expressions.sugared(body, node.args[0], hint)
    if isinstance(given, Typed) and given.type.kind == "Dict":
        return given
    items = loops.iterate(body, given, node.args[0])
    pair = expressions.as_typed(body, items.item, node) if isinstance(items, Iteration) else UNKNOWN
    return Typed(Type("Dict", pair.type.args)) if len(pair.type.args) == 2 else UNKNOWN


def _tuple(body: Body, form: Form, node: ast.Call, hint: Type | None) -> Value:
    if len(node.args) != 1:
        body.report(problems.NotATuple(body.site(node), None, None))
        return calls.skip(body, node)
    value = expressions.sugared(body, node.args[0])
    if isinstance(value, Unrolled):
        return expressions.as_typed(body, value, node)
    found = value.type if isinstance(value, Typed) else None
    if found and found.kind in ("Tuple", "Unknown"):
        return Typed(types.tuple_of(found.args)) if found.args else UNKNOWN
    site = body.site(node)
    blamed = (
        blame.of_parameter(value.origin, site, None, "used") if isinstance(value, Typed) else None
    )
    body.report(blamed or problems.NotATuple(site, found, None))
    return UNKNOWN


def _reflection(body: Body, form: Form, node: ast.Call, hint: Type | None) -> Value:
    if form.name != "getattr":
        return conditions.as_value(conditions.reflective(body, form.name, node))
    match node.args:
        case [owner, ast.Constant(str(name))]:
            return attributes.read(body, expressions.sugared(body, owner), name, node, owner)
        case [owner, ast.Constant(str(name)), default]:
            value = expressions.sugared(body, owner)
            has = attributes.has(body, value, name, node)
            if has is None:
                return UNKNOWN
            return (
                attributes.read(body, value, name, node, owner)
                if has
                else expressions.sugared(body, default)
            )
    body.report(problems.ComputedName(body.site(node)))
    return calls.skip(body, node)


def _annotate(body: Body, form: Form, node: ast.Call, hint: Type | None) -> Value:
    declared = signatures.read_annotation(body, node.args[0])
    value = expressions.typed(body, node.args[1], declared)
    converted = blame.convert(value, declared)
    if converted is None:
        at, annotation = body.site(node.args[1]), body.site(node.args[0])
        body.report(problems.AnnotationMismatch(at, annotation, declared, value, "variable"))
    # Only None takes on an Optional type: any other value keeps its own.
    keeps = converted and converted.type != types.NONE and converted.type.known and declared.known
    return Typed(converted.type if converted and keeps else declared)


def _fork(body: Body, form: Form, node: ast.Call, hint: Type | None) -> Value:
    if isinstance(node.args[0], ast.Starred):
        return calls.skip(body, node)
    inner = ast.copy_location(ast.Call(node.args[0], node.args[1:], node.keywords), node)
    result = expressions.typed(body, inner).type
    return Typed(types.bounded(Type("Future" if form.name == "jit.fork" else "Await", (result,))))


def _tolist(body: Body, form: Form, node: ast.Call, hint: Type | None) -> Value:
    if hint is None:
        body.report(problems.UntypedList(body.site(node)))
    return Typed(hint or types.UNKNOWN)


def _cast(body: Body, form: Form, node: ast.Call, hint: Type | None) -> Value:
    assert isinstance(node.func, ast.Attribute | ast.Name | ast.Call)
    name = getattr(node.func, "attr", "cast")
    receiver = form.receiver if isinstance(form.receiver, Typed) else TENSOR
    own = Argument(getattr(node.func, "value", node.func), receiver)
    overload = Overload((Formal("self", types.TENSOR),), types.TENSOR)
    callee = Overloaded(f"Tensor.{name}", (overload,), None, own)
    return calls.apply(body, callee, calls.arguments_of(body, node), node)


def _forward(body: Body, form: Form, node: ast.Call, hint: Type | None) -> Value:
    assert isinstance(form.receiver, Submodule)
    return calls.call_module(body, form.receiver.module_type.type, node)


def _listing(body: Body, form: Form, node: ast.Call, hint: Type | None) -> Value:
    assert isinstance(form.receiver, Submodule)
    module_type = form.receiver.module_type
    if form.name.endswith(("modules", "buffers")):
        item = Unrolled((STR, UNKNOWN)) if form.name.startswith("named") else UNKNOWN
        return Unrolled((item,), exact=False)
    items = module_type.items().values()
    if form.name in ("items", "named_children"):
        return Unrolled(
            tuple(Unrolled((STR, item)) for item in items), not module_type.instance.open
        )
    return Unrolled(
        tuple(STR if form.name == "keys" else i for i in items), not module_type.instance.open
    )


def _super(body: Body, form: Form, node: ast.Call, hint: Type | None) -> Value:
    owner = body.compiled.function.original.owner
    return Held(eager.Super(owner, eager.NONE)) if owner else UNKNOWN


def _slice(body: Body, form: Form, node: ast.Call, hint: Type | None) -> Value:
    calls.arguments_of(body, node)
    return Form("slice object")


def _autograd(body: Body, form: Form, node: ast.Call, hint: Type | None) -> Value:
    assert isinstance(form.receiver, Held)
    body.report(problems.PythonCallAtSave(body.site(node), form.receiver.value, "autograd"))
    calls.arguments_of(body, node)
    return UNKNOWN


_FORMS: dict[str, Callable[[Body, Form, ast.Call, Type | None], Value]] = {
    "print": _print,
    "range": _range,
    "zip": _zip,
    "enumerate": _zip,
    "list": _list,
    "dict": _dict,
    "tuple": _tuple,
    "slice": _slice,
    "getattr": _reflection,
    "hasattr": _reflection,
    "isinstance": _reflection,
    "jit.isinstance": _reflection,
    "jit.annotate": _annotate,
    "jit.fork": _fork,
    "jit.awaitable": _fork,
    "exception": _exception,
    "super": _super,
    "tolist": _tolist,
    "cast": _cast,
    "forward": _forward,
    "apply": _autograd,
    **dict.fromkeys(("children", "named_children", "modules", "named_modules"), _listing),
    **dict.fromkeys(("named_buffers", "keys", "values", "items"), _listing),
    **dict.fromkeys(
        ("raised", "slice object"), lambda body, form, node, hint: calls.skip(body, node)
    ),
}
# These names mean the compiler's own forms even where the file defines or imports them.
NAMES = frozenset(
    [
        *_OPERATORS,
        *"print range zip enumerate list dict tuple slice getattr hasattr isinstance".split(),
    ]
)
