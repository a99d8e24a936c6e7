"""What the compiler takes an expression for, in words."""

import ast
from pathlib import Path

from tslint.checks import phrases
from tslint.infer import types
from tslint.infer.script.compiler import Compiler
from tslint.infer.script.units import Compiled
from tslint.infer.script.values import Submodule, Typed, Value
from tslint.infer.tensors import flow
from tslint.spans import Position, Span


def describe(compiler: Compiler, path: Path, position: Position) -> tuple[Span, str] | None:
    point = Span(path, position, Position(position.row, position.column + 1))
    around = [
        (span, text)
        for compiled in compiler.functions.values()
        if compiled.site.source.path == path and compiled.site.span.contains(point)
        for node, value in compiled.values.items()
        if (span := compiled.site.at(node).span).contains(point)
        if (text := _text(value, node, compiled))
    ]
    if not around:
        return None
    innermost = max(
        around, key=lambda each: (each[0].start, -each[0].end.row, -each[0].end.column)
    )[0]
    # A method is compiled once for each type of module, and may have a type for each.
    return innermost, "\n\n".join(dict.fromkeys(text for span, text in around if span == innermost))


def _text(value: Value, node: ast.AST, compiled: Compiled) -> str | None:
    if isinstance(value, Submodule):
        return f"`{value.module_type.name}`, a module"
    if not isinstance(value, Typed) or value.type == types.UNKNOWN:
        return None
    reason = phrases.why(value)
    text = f"`{value.type}`"
    if value.type == types.TENSOR and (dtype := flow.infer(compiled).tensor(node).dtype):
        text += f" of `torch.{dtype}`"
    return f"{text}, because {reason}" if reason else text
