"""Calls of what torch, NumPy and the standard library define, as the tables describe them."""

from __future__ import annotations

import ast

from tslint import tables
from tslint.infer import problems, types
from tslint.infer.python import values as eager
from tslint.infer.script import builtin_forms, calls, overloads
from tslint.infer.script.body import Body
from tslint.infer.script.values import BOOL, TENSOR, UNKNOWN, Form, Overloaded, Typed, Value
from tslint.infer.types import Type
from tslint.syntax.scopes import dotted_name
from tslint.syntax.source import Source, kept_with_source

LEGACY_SYMBOL = "prim::LegacyTypedConstructor"
# Operators whose outcome the compiler knows, so that they prune branches.
_STATIC = {"aten::is_scripting": True, "aten::has_torch_function": False}
_EINOPS = {
    **dict.fromkeys(("rearrange", "repeat", "reduce", "einsum"), "Tensor"),
    "pack": "Tuple[Tensor, List[List[int]]]",
    "unpack": "List[Tensor]",
    "parse_shape": "Dict[str, int]",
}


def of_einops(body: Body, node: ast.Call) -> Typed | None:
    """Known by name, so that it is found, and has its result, where einops is not installed."""
    dotted = dotted_name(node.func, body.source) if _mentions_einops(body.source) else None
    package, _, name = (dotted or "").rpartition(".")
    if package not in ("einops", "einops.einops", "einops.packing") or name not in _EINOPS:
        return None
    body.report(problems.EinopsCall(body.site(node), name))
    calls.skip(body, node)
    return Typed(types.parse_type(_EINOPS[name]))


@kept_with_source
def _mentions_einops(source: Source) -> bool:
    return "einops" in source.text


def call(body: Body, callee: eager.External, node: ast.Call, hint: Type | None) -> Value:
    name, site, compiler = callee.name, body.site(node), body.compiler
    last = name.rpartition(".")[2]
    is_exception = name.startswith("builtins.") and last.endswith(("Error", "Exception", "Warning"))
    if is_exception or name == "builtins.StopIteration":
        return builtin_forms.call(body, Form("exception"), node, hint)
    if name == "builtins.super":
        return builtin_forms.call(body, Form("super"), node, hint)
    if name == "collections.OrderedDict":
        # It is the operator `dict`, which unlike the form takes no hint and no keywords.
        if node.keywords:
            return _operator(body, "OrderedDict", "aten::dict", node)
        return builtin_forms.call(body, Form("dict"), node, None)
    if name.startswith(("torch.ops.aten.", "torch.ops.prim.")) and name.count(".") == 3:
        symbol = name.removeprefix("torch.ops.").replace(".", "::")
        return (
            _operator(body, name, symbol, node)
            if compiler.operator(symbol)
            else calls.skip(body, node)
        )
    match entry := compiler.table.lookup(name):
        case tables.SpecialForm():
            return builtin_forms.call(body, Form(f"jit.{last.lstrip('_')}"), node, hint)
        case tables.Class(kind="exception"):
            return builtin_forms.call(body, Form("exception"), node, hint)
        case tables.Class() if entry.symbol == LEGACY_SYMBOL:
            calls.arguments_of(body, node)
            return TENSOR
        case tables.Class() if is_legacy(name):
            body.report(problems.LegacyConstructor(site, name))
            calls.skip(body, node)
            return TENSOR
        case tables.Builtin(symbol=symbol) | tables.Class(symbol=str(symbol)) if compiler.operator(
            symbol
        ):
            return _operator(body, _display_name(name, node), symbol, node)
        case tables.Function(signatures=signatures):
            callable_ = Overloaded(_display_name(name, node), compiler.overloads(signatures))
            return calls.apply(body, callable_, calls.arguments_of(body, node), node)
        case tables.Dispatch():
            return _dispatch(body, entry, calls.arguments_of(body, node), node)
        case tables.Class(kind="module"):
            body.report(problems.ModuleInForward(site, last))
        case tables.Class(constructor=tables.Signature() as constructor):
            built = Overloaded(name, overloads.from_table((constructor,), is_operator=False))
            calls.apply(body, built, calls.arguments_of(body, node), node)
            return Typed(types.library_class(name))
        case None if name.startswith("torch."):
            if isinstance(compiler.table.lookup(name.rpartition(".")[0]), tables.Class):
                body.report(problems.UnsupportedFunction(site, name))
        case _ if name.startswith("torch."):
            body.report(
                problems.UnsupportedFunction(site, name, not isinstance(entry, tables.Absent))
            )
        case _ if name == "builtins.next":
            # In `next(self.parameters())`, the method is the one cause.
            before = len(body.compiled.problems)
            calls.skip(body, node)
            inner = body.compiled.problems[before:]
            if not any(isinstance(each, problems.ModuleMethod) for each in inner):
                body.report(problems.PythonOnlyCall(site, "next"))
            return UNKNOWN
        case _:
            body.report(problems.PythonOnlyCall(site, name.removeprefix("builtins.")))
    return calls.skip(body, node)


def is_legacy(name: str) -> bool:
    return name.endswith("Tensor") or name == "torch.autograd.Variable"


def _display_name(name: str, node: ast.Call) -> str:
    """The tables know some functions by a private alias, which a message should not use."""
    last = name.rpartition(".")[2]
    is_alias = isinstance(node.func, ast.Attribute) and (node.func.attr != last or last == "warn")
    return ast.unparse(node.func) if is_alias else name


def _operator(body: Body, name: str, symbol: str, node: ast.Call) -> Typed:
    if symbol in _STATIC:
        calls.skip(body, node)
        prunes = "is-scripting-prunes" in body.compiler.table.features
        return BOOL._replace(constant=_STATIC[symbol]) if prunes else BOOL
    callee = Overloaded(name, body.compiler.operator(symbol), symbol)
    return calls.apply(body, callee, calls.arguments_of(body, node), node)


def _dispatch(
    body: Body, entry: tables.Dispatch, arguments: calls.Arguments, node: ast.Call
) -> Typed:
    if arguments is None:
        return UNKNOWN
    flags = (
        argument
        for position, argument in enumerate(arguments)
        if argument.name == entry.argument or (position == entry.position and not argument.name)
    )
    flag = next(flags, None)
    chosen = flag.value.constant if flag else entry.default
    if not isinstance(chosen, bool):
        if flag and flag.value.type.known:
            body.report(problems.RuntimeFlag(body.site(flag.node), entry.name, entry.argument))
        return UNKNOWN
    signature = entry.if_true if chosen else entry.if_false
    if isinstance(signature, tables.Dispatch):
        return _dispatch(body, signature, arguments, node)
    callee = Overloaded(entry.name, overloads.from_table((signature,), is_operator=False))
    return calls.apply(body, callee, arguments, node)
