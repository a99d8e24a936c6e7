"""From the intents for one file to the splices that carry them out together."""

import ast
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import Any, NamedTuple

from tslint import intents
from tslint.edits import definitions, statements
from tslint.edits.imports import add_imports
from tslint.edits.layout import LINE_END, Layout
from tslint.edits.rendering import Renderer
from tslint.edits.splices import Splice, Unfixable
from tslint.edits.wrapping import wrap_signature
from tslint.intents import Intent
from tslint.spans import Span

_Lower = Callable[[Any, Renderer], Iterator[Splice]]
_ALONE: dict[type, _Lower] = {
    intents.Replace: statements.replace,
    intents.ReplaceStatement: statements.replace_statement,
    intents.InsertBefore: statements.insert_before,
    intents.InsertAfter: statements.insert_after,
    intents.Wrap: statements.wrap,
    intents.AddElse: statements.add_else,
    intents.AnnotateVariable: statements.annotate_variable,
    intents.AnnotateParameter: definitions.annotate_parameter,
    intents.AnnotateReturn: definitions.annotate_return,
    intents.AddDecorator: definitions.add_decorator,
    intents.RemoveDecorator: definitions.remove_decorator,
    intents.AddMethod: definitions.add_method,
    intents.AddDefinition: definitions.add_definition,
}


class Lowered(NamedTuple):
    splices: list[Splice]
    # Apart from the rest, because those of several fixes are merged and never conflict.
    imports: list[Splice]
    # The ranges that are indented one level further.
    deepened: list[tuple[int, int]]


def anchor(intent: Intent) -> Span:
    """The span by which an intent addresses code, which is always its first field."""
    span: Span = next(iter(vars(intent).values()))
    return span


def lower(group: Iterable[Intent], layout: Layout) -> Lowered:
    renderer = Renderer(layout)
    splices: list[Splice] = []
    deepened: list[tuple[int, int]] = []
    added_lines: list[Splice] = []
    together: dict[tuple[_Lower, Hashable], list[Intent]] = defaultdict(list)
    annotated: list[Span] = []
    for intent in dict.fromkeys(group):
        if isinstance(intent, intents.AnnotateParameter | intents.AnnotateReturn):
            annotated.append(intent.function)
        if key := _shared_target(intent, layout):
            together[key].append(intent)
            continue
        made = list(_ALONE[type(intent)](intent, renderer))
        splices += made
        if _deepens(intent, layout):
            _, start, end = anchor(intent)
            deepened.append((layout.source.offset(start), layout.source.offset(end)))
        else:
            added_lines += made
    for (lower_group, _), members in together.items():
        splices += lower_group(members, renderer)
    if any(breaks_lines_in(splice, *where) for splice in added_lines for where in deepened):
        raise Unfixable("it adds lines to a block that it also indents")
    changes = [s for s in splices if s.text != layout.text[s.start : s.end]]
    for function in dict.fromkeys(definitions.function_at(each, layout) for each in annotated):
        changes += wrap_signature(function, changes, layout)
    imports = list(add_imports(renderer.imports, layout)) if renderer.imports else []
    return Lowered(changes, imports, deepened)


def breaks_lines_in(splice: Splice, start: int, end: int) -> bool:
    """Whether a splice writes new lines inside a range, at the indentation that it has now."""
    return start < splice.end and splice.start < end and bool(LINE_END.search(splice.text))


def _shared_target(intent: Intent, layout: Layout) -> tuple[_Lower, Hashable] | None:
    """For intents whose commas or blank lines depend on each other: who lowers them, and where."""
    match intent:
        case intents.AddArgument() | intents.RemoveArgument():
            return definitions.edit_arguments, intent.call
        case intents.AddParameter() | intents.RemoveParameter():
            return definitions.edit_parameters, layout.definition(intent.function)
        case intents.DeclareAttribute() | intents.ListName():
            return definitions.declare, layout.definition(intent.owner)
        case intents.DeleteStatement():
            return statements.delete, None
    return None


def _deepens(intent: Intent, layout: Layout) -> bool:
    if isinstance(intent, intents.InsertBefore):
        return layout.outline.is_elif(layout.node(intent.statement, ast.stmt))
    return isinstance(intent, intents.Wrap)
