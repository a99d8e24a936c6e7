"""Lowering the intents that change calls, signatures, classes and the module."""

import ast
from collections.abc import Iterator, Sequence
from itertools import takewhile

from tslint import intents
from tslint.edits import sequences
from tslint.edits.layout import Layout
from tslint.edits.rendering import Renderer
from tslint.edits.splices import Phase, Splice, Unfixable, insertion
from tslint.edits.statements import annotate_variable, lines_after, rescue_comments, unfold
from tslint.spans import Span
from tslint.syntax.nodes import Function, defaults, parameters


def edit_arguments(
    group: Sequence[intents.AddArgument | intents.RemoveArgument], renderer: Renderer
) -> Iterator[Splice]:
    layout = renderer.layout
    call = layout.node(group[0].call, ast.Call)
    arguments: list[ast.expr | ast.keyword] = [*call.args, *call.keywords]
    arguments.sort(key=layout.start)
    added, removed = [], set()
    for intent in group:
        if isinstance(intent, intents.RemoveArgument):
            holders = [layout.source.span(each).contains(intent.argument) for each in arguments]
            removed.add(holders.index(True))
            continue
        code = renderer.text(intent.code, call)
        if intent.keyword:
            added.append((len(arguments), True, f"{intent.keyword}={code}"))
        else:
            added.append((len(call.args) if intent.index is None else intent.index, False, code))
    ordered = [(index, code) for index, _, code in sorted(added, key=lambda each: each[:2])]
    items = sequences.items(call, layout)
    splices = list(sequences.edit(items, layout, added=ordered, removed=removed))
    yield from splices
    yield from rescue_comments(splices, call, layout)


def edit_parameters(
    group: Sequence[intents.AddParameter | intents.RemoveParameter], renderer: Renderer
) -> Iterator[Splice]:
    layout = renderer.layout
    function = function_at(group[0].function, layout)
    spec = function.args
    names = [each.arg for each in spec.posonlyargs] + ["/"] * bool(spec.posonlyargs)
    names += [each.arg for each in spec.args]
    positional = len(names)
    names += [spec.vararg.arg] if spec.vararg else ["*"] * bool(spec.kwonlyargs)
    names += [each.arg for each in (*spec.kwonlyargs, spec.kwarg) if each]
    added, removed = [], set()
    for intent in group:
        if isinstance(intent, intents.AddParameter):
            added.append((positional, renderer.text(intent.code, function)))
        else:
            removed.add(names.index(intent.name))
    items = sequences.items(function, layout)
    splices = list(sequences.edit(items, layout, added=added, removed=removed))
    yield from splices
    yield from rescue_comments(splices, function, layout)


def annotate_parameter(intent: intents.AnnotateParameter, renderer: Renderer) -> Iterator[Splice]:
    layout = renderer.layout
    function = function_at(intent.function, layout)
    parameter = next(each for each in parameters(function) if each.arg == intent.name)
    annotation = renderer.text(intent.annotation, function)
    end = layout.end(parameter)
    if old := parameter.annotation:
        yield Splice(layout.start(old), layout.end(old), annotation)
    elif intent.name in defaults(function) and layout.text[end] == "=":
        space = "" if layout.text[end + 1].isspace() else " "
        yield Splice(end, end + 1, f": {annotation} ={space}")
    else:
        yield insertion(end, f": {annotation}", Phase.CLOSE_EXPRESSION)


def annotate_return(intent: intents.AnnotateReturn, renderer: Renderer) -> Iterator[Splice]:
    layout = renderer.layout
    function = function_at(intent.function, layout)
    annotation = renderer.text(intent.annotation, function)
    if old := function.returns:
        yield Splice(layout.start(old), layout.end(old), annotation)
    else:
        close = sequences.items(function, layout).close
        yield insertion(close + 1, f" -> {annotation}", Phase.LIST_ITEM)


def add_decorator(intent: intents.AddDecorator, renderer: Renderer) -> Iterator[Splice]:
    layout = renderer.layout
    definition = layout.definition(intent.definition)
    start = layout.source.offset(layout.source.span(definition).start)
    line = f"@{renderer.text(intent.code, definition)}{layout.newline(start)}"
    yield insertion(start, line + layout.line_indent(start), Phase.HEADER)


def remove_decorator(intent: intents.RemoveDecorator, renderer: Renderer) -> Iterator[Splice]:
    layout = renderer.layout
    decorator = layout.node(intent.decorator, ast.expr)
    start, end = layout.text.rindex("@", 0, layout.start(decorator)), layout.end(decorator)
    if comments := layout.comments(end, layout.line_end(end)):
        yield Splice(start, layout.line_end(end), comments[0])
    else:
        yield Splice(layout.line_start(start), layout.next_line(end), "")


def declare(
    group: Sequence[intents.DeclareAttribute | intents.ListName], renderer: Renderer
) -> Iterator[Splice]:
    """Edit one class's declarations, and gather the new ones at its top."""
    layout = renderer.layout
    owner = _class(group[0].owner, layout)
    existing = {name: statement for statement in owner.body if (name := _declared(statement))}
    lists: dict[str, list[str]] = {}
    lines = []
    for intent in group:
        if isinstance(intent, intents.ListName):
            lists.setdefault(intent.variable, []).append(intent.name)
        elif statement := existing.get(intent.name):
            annotate = intents.AnnotateVariable(layout.source.span(statement), intent.annotation)
            yield from annotate_variable(annotate, renderer)
        else:
            lines.append(f"{intent.name}: {intent.annotation}")
    for variable, names in lists.items():
        if statement := existing.get(variable):
            yield from _extend_list(statement, names, renderer)
        else:
            lines.insert(0, f"{variable} = [{', '.join(map(_quoted, names))}]")
    if lines:
        yield from _add_declarations(owner, "\n".join(lines), renderer)


def add_method(intent: intents.AddMethod, renderer: Renderer) -> Iterator[Splice]:
    layout = renderer.layout
    last = (
        layout.definition(intent.after) if intent.after else _class(intent.owner, layout).body[-1]
    )
    yield from unfold(last, layout)
    yield lines_after(last, intent.code, renderer, blank=1)


def add_definition(intent: intents.AddDefinition, renderer: Renderer) -> Iterator[Splice]:
    layout = renderer.layout
    body = layout.source.tree.body
    holder = next(each for each in body if intent.before.start.row <= (each.end_lineno or 0))
    at = layout.above_comments(holder)
    newline = layout.newline(at)
    before = "" if layout.follows_blank_line(at) else newline * 2
    yield insertion(at, before + renderer.text(intent.code, holder) + newline * 3, Phase.DEFINITION)


def _add_declarations(owner: ast.ClassDef, code: str, renderer: Renderer) -> Iterator[Splice]:
    layout = renderer.layout
    has_docstring = ast.get_docstring(owner) is not None
    members = owner.body[has_docstring:]
    declarations = list(takewhile(_declared, members))
    yield from unfold(owner.body[0], layout)
    if declarations:
        yield lines_after(declarations[-1], code, renderer)
    elif not members:
        yield lines_after(owner.body[0], code, renderer, blank=1)
    elif not layout.starts_line(layout.start(members[0])):
        yield lines_after(members[0], code, renderer)
    else:
        at, indent = layout.above_comments(members[0]), layout.indent(members[0])
        newline = layout.newline(at)
        before = newline if has_docstring and not layout.follows_blank_line(at) else ""
        text = indent + renderer.text(code, members[0], indent) + newline * 2
        yield insertion(at, before + text, Phase.DEFINITION)


def _extend_list(statement: ast.stmt, names: list[str], renderer: Renderer) -> Iterator[Splice]:
    layout, value = renderer.layout, getattr(statement, "value", None)
    while isinstance(value, ast.BinOp):
        value = value.right if isinstance(value.right, ast.List | ast.Tuple) else value.left
    if not isinstance(value, ast.List | ast.Tuple):
        raise Unfixable(f"the list on line {statement.lineno} is not written out")
    present = {item.value for item in value.elts if isinstance(item, ast.Constant)}
    codes = [renderer.text(_quoted(name), value) for name in names if name not in present]
    if isinstance(value, ast.Tuple) and not value.elts and len(codes) == 1:
        codes[0] += ","
    added = [(len(value.elts), code) for code in codes]
    yield from sequences.edit(sequences.items(value, layout), layout, added=added)


def _quoted(name: str) -> str:
    return f'"{name}"'


def _declared(statement: ast.stmt) -> str | None:
    match statement:
        case ast.Assign(targets=[ast.Name(id=name)]) | ast.AnnAssign(target=ast.Name(id=name)):
            return name
    return None


def function_at(span: Span, layout: Layout) -> Function:
    if isinstance(definition := layout.definition(span), ast.ClassDef):
        raise Unfixable(f"`{definition.name}` is not a function")
    return definition


def _class(span: Span, layout: Layout) -> ast.ClassDef:
    if not isinstance(definition := layout.definition(span), ast.ClassDef):
        raise Unfixable(f"`{definition.name}` is not a class")
    return definition
