"""Strings: placeholders that the compiler does not know, and values that it spells otherwise."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

from tslint.checks.rule import Finding, rule
from tslint.checks.semantics import advice, evidence, flow
from tslint.checks.semantics.flow import Fate
from tslint.infer import differences, types
from tslint.infer.script.units import Compiled
from tslint.infer.script.values import Call, Typed

_PERCENT = re.compile(r"%(?:\([^)]*\))?[-+ #0-9.*]*.", re.DOTALL)
_KNOWN_PERCENT = {f"%{letter}" for letter in "%cdieEfFs"}
_BY_BYTE = frozenset("len ord [] str.upper str.lower str.title str.find str.index".split())


@rule("TS851", "format-placeholder", "warning", on=Compiled)
def format_placeholder(compiled: Compiled) -> Iterator[Finding]:
    for node in _strings(compiled):
        found = None
        match node:
            case ast.Call(ast.Attribute(template, "format")):
                found = _braces(compiled, compiled.calls.get(node), template)
            case ast.BinOp(template, ast.Mod(), values):
                found = _percent(compiled, node, template, values)
            case ast.JoinedStr(parts) if any("{}" in str(getattr(e, "value", "")) for e in parts):
                message = "When scripted, the escaped `{}` is taken for one more placeholder"
                found = Finding(message, "Add the braces with `+`", at=compiled.site.at(node))
        if found and not flow.is_in_message(compiled, node):
            yield found


def _strings(compiled: Compiled) -> list[ast.AST]:
    return [n for n, v in compiled.values.items() if type(v) is Typed and v.type.kind == "str"]


def _braces(compiled: Compiled, call: Call | None, template: ast.expr) -> Finding | None:
    text = evidence.constant(compiled, template)
    fields = differences.BRACES.findall(text) if isinstance(text, str) else []
    odd = next((each for each in fields if each != "{}"), None)
    if not odd or not call or not call.match:
        return None
    return Finding(
        f"When scripted, `format` knows only `{{}}`, and leaves `{odd}` in the text",
        "Use `{}`, with the values in order and already rounded",
        at=compiled.site.at(template),
        record=differences.FormatFields(compiled.site.at(template), call, fields),
    )


def _percent(
    compiled: Compiled, node: ast.BinOp, template: ast.expr, values: ast.expr
) -> Finding | None:
    text, given = evidence.constant(compiled, template), compiled.type_of(values)
    fields = _PERCENT.findall(text) if isinstance(text, str) else []
    pairs = zip(
        (each for each in fields if each != "%%"),
        given.args if given.kind == "Tuple" else [given],
        strict=False,
    )
    if odd := next((each for each in fields if each not in _KNOWN_PERCENT), None):
        message = f"When scripted, `%` takes no flags, widths or precisions, and raises on `{odd}`"
        if len(odd) == 2:
            message = f"When scripted, `%` does not know `{odd}`, and raises"
        help = "Use `%d`, `%f` or `%s`"
    elif odd := next((f for f, t in pairs if f != "%s" and t in (types.TENSOR, types.BOOL)), None):
        message = f"When scripted, `{odd}` takes no tensor and no bool, and raises"
        help = "Convert the value with `int()` or `float()`"
    else:
        return None
    return Finding(
        message, help, at=compiled.site.at(template), severity=advice.severity(compiled, node)
    )


@rule("TS852", "value-as-text", "warning", on=Compiled)
def value_as_text(compiled: Compiled) -> Iterator[Finding]:
    for node, part in _spelled(compiled):
        example = _spelling(compiled, part)
        if example and (use := flow.shown_at(compiled, node, _as_text)):
            yield Finding(
                f"When scripted, this is written differently: {example}",
                "Build the text from ints and strings, or in Python",
                advice.shown(compiled, use),
                compiled.site.at(part),
            )


def _spelled(compiled: Compiled) -> Iterator[tuple[ast.expr, ast.expr]]:
    """Each string that is made of other values, with each of those."""
    for node in _strings(compiled):
        match node:
            case ast.JoinedStr(parts):
                yield from ((node, e.value) for e in parts if isinstance(e, ast.FormattedValue))
            case ast.Call(ast.Name("str"), given):
                yield from ((node, each) for each in given)
            case ast.Call(ast.Attribute(template, "format"), given):
                text = evidence.constant(compiled, template)
                if isinstance(text, str) and {*differences.BRACES.findall(text)} == {"{}"}:
                    yield from ((node, each) for each in given)
            case ast.BinOp(ast.Constant(str(text)), ast.Mod(), right):
                fields = (each for each in _PERCENT.findall(text) if each != "%%")
                pairs = zip(fields, getattr(right, "elts", [right]), strict=False)
                yield from ((node, each) for field, each in pairs if field == "%s")


def _spelling(compiled: Compiled, node: ast.expr) -> str | None:
    found = compiled.type_of(node).present
    if found in (types.FLOAT, types.list_of(types.FLOAT)) or (
        found == types.NUMBER and not evidence.is_integral(compiled, node)
    ):
        value = evidence.constant(compiled, node)
        is_same = (
            isinstance(value, float) and not value.is_integer() and f"{value:.17g}" == str(value)
        )
        return None if is_same else "0.1 as `0.10000000000000001`, and 2.0 as `2.`"
    if found == types.TENSOR:
        return "a tensor as its values and then `[ CPUFloatType{} ]`"
    if found.kind == "enum":
        return f"a member as `Enum<{found}.NAME>`"
    if found.kind in ("List", "Tuple", "Dict") and types.STR in found.args:
        return "strings in a container without their quotes"
    if found.kind == "List" and evidence.sequence_kind(compiled, node) is tuple:
        return "a shape as a plain list"
    return None


def _as_text(compiled: Compiled, value: ast.expr, user: ast.AST) -> Fate:
    call = compiled.calls.get(user)
    joins = isinstance(user, ast.BinOp | ast.AugAssign | ast.JoinedStr | ast.Tuple | ast.List)
    if isinstance(user, ast.FormattedValue):
        whole = flow.parent(compiled, user)
        is_shown = isinstance(whole, ast.expr) and flow.shown_at(compiled, whole, _as_text)
        return "shown" if is_shown else "hidden"
    return "carried" if joins or (call and call.callee in ("str.format", "str.join")) else "shown"


@rule("TS853", "text-as-bytes", "warning", on=Compiled)
def text_as_bytes(compiled: Compiled) -> Iterator[Finding]:
    for call in compiled.calls.values():
        subject = flow.subject_of(call)
        if call.callee in _BY_BYTE and subject and subject.value.type == types.STR:
            text = evidence.constant(compiled, subject.node)
            if isinstance(text, str) and not text.isascii():
                yield Finding(
                    "When scripted, a string is its UTF-8 bytes, and this one is not ASCII",
                    "Keep the characters in a list of strings",
                    at=call.site,
                )
