"""Lowering the intents that change calls, signatures, annotations, classes and the module."""

import ast
from collections.abc import Callable, Iterator, Sequence
from itertools import takewhile
from typing import Any

import libcst as cst

from tslint import intents
from tslint.edits import sequences
from tslint.edits.changes import Change, Insert, Modify, Substitute
from tslint.edits.layout import Layout
from tslint.edits.markers import Resolver
from tslint.edits.parentheses import ungrouped
from tslint.edits.splices import Unfixable
from tslint.edits.templates import Original, Template
from tslint.spans import Span
from tslint.syntax.nodes import parameters


def edit_arguments(
    group: Sequence[intents.AddArgument | intents.RemoveArgument], resolver: Resolver
) -> Iterator[Change]:
    layout = resolver.layout
    call = layout.node(group[0].call, ast.Call)
    places = sorted([*map(layout.range, call.args), *map(layout.range, call.keywords)])
    new, removed = [], set()
    for intent in group:
        if isinstance(intent, intents.RemoveArgument):
            removed.add([at.contains(layout.range(intent.argument)) for at in places].index(True))
        elif intent.keyword:
            new.append((len(places), True, f"f({intent.keyword}={intent.code})"))
        else:
            index = len(call.args) if intent.index is None else intent.index
            new.append((index, False, f"f({intent.code})"))
    new.sort(key=lambda each: each[:2])
    added = [(index, resolver.template(code, call)) for index, _, code in new]

    def edit(node: cst.Call, original: Original) -> Any:
        if len(node.args) != len(places):
            raise Unfixable("another edit has changed the number of arguments")
        items = [(at, arg) for at, each in added for arg in each.statement(original).value.args]
        return sequences.edit(node, items, removed)

    yield Modify(call, edit, [each for _, each in added], [places[index] for index in removed])


def edit_parameters(
    group: Sequence[intents.AddParameter | intents.RemoveParameter], resolver: Resolver
) -> Iterator[Change]:
    function = resolver.layout.function(group[0].function)
    gone = {each.name for each in group if isinstance(each, intents.RemoveParameter)}
    codes = (each.code for each in group if isinstance(each, intents.AddParameter))
    templates = [resolver.template(f"def f({code}): pass", function) for code in codes]

    def edit(node: cst.FunctionDef, original: Original) -> Any:
        every = node.params.children
        names = [each.name.value if isinstance(each, cst.Param) else "" for each in every]
        removed = [i for i, each in enumerate(every) if isinstance(each, cst.ParamStar)]
        removed = removed * ("*" in gone) + [i for i, name in enumerate(names) if name in gone]
        index = len(node.params.posonly_params) + bool(function.args.posonlyargs)
        added = (new for each in templates for new in each.statement(original).params.children)
        return sequences.edit(node, [(index + len(node.params.params), e) for e in added], removed)

    places = [resolver.layout.range(each) for each in parameters(function) if each.arg in gone]
    yield Modify(function, edit, templates, places)


def annotate_parameter(intent: intents.AnnotateParameter, resolver: Resolver) -> Iterator[Change]:
    function = resolver.layout.function(intent.function)
    old = next(each for each in parameters(function) if each.arg == intent.name).annotation

    def annotate(node: cst.FunctionDef, annotation: cst.Annotation) -> Any:
        listed = sequences.Items.of(node)
        for index, each in enumerate(listed.items):
            if isinstance(each, cst.Param) and each.name.value == intent.name:
                equal = (each.default and _spaced(each.equal)) or each.equal
                listed.items[index] = each.with_changes(annotation=annotation, equal=equal)
        return listed.into(node)

    return _annotate(function, old, intent.annotation, annotate, resolver)


def annotate_return(intent: intents.AnnotateReturn, resolver: Resolver) -> Iterator[Change]:
    function = resolver.layout.function(intent.function)

    def annotate(node: cst.FunctionDef, annotation: cst.Annotation) -> cst.FunctionDef:
        return node.with_changes(returns=annotation)

    return _annotate(function, function.returns, intent.annotation, annotate, resolver)


def annotate_variable(intent: intents.AnnotateVariable, resolver: Resolver) -> Iterator[Change]:
    def annotate(node: cst.Assign | cst.AnnAssign, annotation: cst.Annotation) -> cst.AnnAssign:
        if isinstance(node, cst.AnnAssign):
            raise Unfixable("another edit has annotated it")
        [target] = node.targets
        equal = cst.AssignEqual(target.whitespace_before_equal, target.whitespace_after_equal)
        return cst.AnnAssign(target.target, annotation, node.value, _spaced(equal), node.semicolon)

    match statement := resolver.layout.node(intent.statement, ast.stmt):
        case ast.AnnAssign() | ast.Assign(targets=[ast.Name() | ast.Attribute()]):
            old = getattr(statement, "annotation", None)
            return _annotate(statement, old, intent.annotation, annotate, resolver)
    raise Unfixable("only an assignment to one name can be annotated")


def _annotate(
    holder: ast.stmt,
    old: ast.expr | None,
    code: str,
    add: Callable[[Any, cst.Annotation], Any],
    resolver: Resolver,
) -> Iterator[Change]:
    template = resolver.template(code, holder)

    def annotate(node: Any, original: Original) -> Any:
        return add(node, cst.Annotation(template.expression(original)))

    if old is None:
        yield Modify(holder, annotate, [template])
    elif template.code != resolver.layout.source.segment(old):
        yield Substitute(old, template)


def _spaced(equal: Any) -> cst.AssignEqual:
    gaps = (equal.whitespace_before, equal.whitespace_after)
    return cst.AssignEqual(*(cst.SimpleWhitespace(" ") if gap.empty else gap for gap in gaps))


def add_decorator(intent: intents.AddDecorator, resolver: Resolver) -> Iterator[Change]:
    definition = resolver.layout.definition(intent.definition)
    template = resolver.template(intent.code, definition)

    def add(node: cst.FunctionDef | cst.ClassDef, original: Original) -> cst.CSTNode:
        new = cst.Decorator(template.expression(original))
        return node.with_changes(decorators=[*node.decorators, new])

    yield Modify(definition, add, [template])


def remove_decorator(intent: intents.RemoveDecorator, resolver: Resolver) -> Iterator[Change]:
    layout = resolver.layout
    decorator = layout.node(intent.decorator, ast.expr)

    def remove(node: cst.FunctionDef | cst.ClassDef, original: Original) -> cst.CSTNode:
        old = original.expression(decorator)
        left = [
            each for each in node.decorators if not ungrouped(each.decorator)[1].deep_equals(old)
        ]
        return node.with_changes(decorators=left)

    kept = [Template("", [decorator])]
    yield Modify(layout.outline.statement(decorator), remove, kept, [layout.range(decorator)])


def declare(
    group: Sequence[intents.DeclareAttribute | intents.ListName], resolver: Resolver
) -> Iterator[Change]:
    """Edit one class's declarations, and gather the new ones at its top."""
    layout = resolver.layout
    owner = _class(group[0].owner, layout)
    existing = {name: statement for statement in owner.body if (name := _declared(statement))}
    lists: dict[str, list[str]] = {}
    lines = []
    for intent in group:
        if isinstance(intent, intents.ListName):
            lists.setdefault(intent.variable, []).append(intent.name)
        elif statement := existing.get(intent.name):
            annotate = intents.AnnotateVariable(layout.source.span(statement), intent.annotation)
            yield from annotate_variable(annotate, resolver)
        else:
            lines.append(f"{intent.name}: {intent.annotation}")
    for variable, names in lists.items():
        if statement := existing.get(variable):
            yield from _extend_list(statement, names, layout)
        else:
            lines.insert(0, f"{variable} = [{', '.join(map(repr, names))}]")
    if lines:
        yield _add_declarations(owner, "\n".join(lines), resolver)


def _add_declarations(owner: ast.ClassDef, code: str, resolver: Resolver) -> Insert:
    has_docstring = ast.get_docstring(owner) is not None
    members = owner.body[has_docstring:]
    if declarations := list(takewhile(_declared, members)):
        return Insert(declarations[-1], resolver.template(code, declarations[-1]), is_after=True)
    if not members:
        return Insert(owner.body[0], resolver.template(f"\n{code}", owner.body[0]), is_after=True)
    comments, is_set_off = resolver.layout.heading(members[0])
    before = "\n" if has_docstring and not is_set_off else ""
    return Insert(members[0], resolver.template(f"{before}{code}\n", members[0]), above=comments)


def _extend_list(statement: ast.stmt, names: list[str], layout: Layout) -> Iterator[Change]:
    value = getattr(statement, "value", None)
    while isinstance(value, ast.BinOp):
        value = value.right if isinstance(value.right, ast.List | ast.Tuple) else value.left
    if not isinstance(value, ast.List | ast.Tuple):
        raise Unfixable(f"the list on line {statement.lineno} is not written out")
    present = {item.value for item in value.elts if isinstance(item, ast.Constant)}
    strings = [layout.quote + name + layout.quote for name in names if name not in present]
    if added := [(len(value.elts), cst.Element(cst.SimpleString(each))) for each in strings]:
        yield Modify(value, lambda node, _: sequences.edit(node, added))


def add_method(intent: intents.AddMethod, resolver: Resolver) -> Iterator[Change]:
    layout, after = resolver.layout, intent.after
    last = layout.definition(after) if after else _class(intent.owner, layout).body[-1]
    yield Insert(last, resolver.template("\n" + intent.code.rstrip("\n"), last), is_after=True)


def add_definition(intent: intents.AddDefinition, resolver: Resolver) -> Iterator[Change]:
    body = resolver.layout.source.tree.body
    holder = next(each for each in body if intent.before.start.row <= (each.end_lineno or 0))
    comments, is_set_off = resolver.layout.heading(holder)
    code = ("" if is_set_off else "\n\n") + intent.code.rstrip("\n") + "\n\n"
    yield Insert(holder, resolver.template(code, holder), above=comments)


def _declared(statement: ast.stmt) -> str | None:
    match statement:
        case ast.Assign(targets=[ast.Name(id=name)]) | ast.AnnAssign(target=ast.Name(id=name)):
            return name
    return None


def _class(span: Span, layout: Layout) -> ast.ClassDef:
    if not isinstance(definition := layout.definition(span), ast.ClassDef):
        raise Unfixable(f"`{definition.name}` is not a class")
    return definition
