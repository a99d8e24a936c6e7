"""The parts of a root in which one fix may show, each before and after it."""

import ast
from collections.abc import Iterable, Iterator, Sequence
from itertools import product

from tslint.diagnostics import Definition, Diagnostic
from tslint.intents import AddDecorator
from tslint.project import Project, Source
from tslint.spans import Span
from tslint.syntax import nodes as syntax
from tslint.syntax.nodes import Function, first_row, parameters
from tslint.syntax.scopes import bindings
from tslint.verify.fix_loop.excerpts import (
    counterparts,
    excerpt,
    passing,
    statements,
    statements_at,
)
from tslint.verify.fix_loop.expressions import changed_expressions, stand_ins
from tslint.verify.fix_loop.steps import Step
from tslint.verify.verifier import Part


def parts_for(
    step: Step, final: Project, remaining: Sequence[Diagnostic]
) -> list[tuple[Part, Part]]:
    """Each part before and after, roughly from the largest to the smallest."""
    diagnostic = step.diagnostic
    places = _places(diagnostic)
    owners = [_definitions_at(place, step.before) for place in places]
    functions = [diagnostic.within] if diagnostic.within else []
    functions += [each for each, _ in owners if each and not each.name.endswith(".__init__")]
    # A method may be mended by its class, but a function only where it stands.
    functions = [each for each in functions if each.path in step.paths or "." in each.name]
    found = _decorated(step) + [
        pair
        for function in dict.fromkeys(functions)
        if final.owns(function.path)
        for pair in _parts_of(function, places, step.before, final, remaining)
    ]
    function, owner = owners[0]
    # What is mended in a constructor or a class body may show in no method.
    if owner and (function is None or function.name.endswith(".__init__") or not found):
        found += ((Part(*owner, "class", bare=bare),) * 2 for bare in (False, True))
    return list(dict.fromkeys(found))


def _decorated(step: Step) -> list[tuple[Part, Part]]:
    """A decorator can keep a function, and all that only it calls, from the compiler."""
    added = (each for each in step.fix.intents if isinstance(each, AddDecorator))
    functions = (_definitions_at(each.definition, step.before)[0] for each in added)
    return [(Part(*each, "function"),) * 2 for each in functions if each]


def _parts_of(
    function: Definition,
    places: Sequence[Span],
    earlier: Project,
    final: Project,
    remaining: Sequence[Diagnostic],
) -> Iterator[tuple[Part, Part]]:
    old_source, new_source = earlier.source(function.path), final.source(function.path)
    old, new = _function(function.name, old_source), _function(function.name, new_source)
    if old is None or new is None:
        return
    whole = Part(*function, "function")
    stubbed = whole._replace(stubs="." in function.name)
    errors = [each for each in remaining if each.severity == "error"]
    if not any(each.within == function for each in errors):
        yield whole, whole
    old_targets = statements_at(old, places, old_source)
    new_targets = counterparts(old_targets, old, new)
    signature = {
        name
        for name, node in (*((each.arg, each) for each in parameters(old)), ("return", old.returns))
        if node and any(_overlap(old_source.span(node), place) for place in places)
    }
    if not old_targets and not signature:
        if not any(place.path == function.path and _holds(old, place) for place in places):
            return
        signature = {each.arg for each in (*parameters(old), *parameters(new))} | {"return"}
    if signature:
        first = excerpt(old, old_source, set(), set(), signature)
        second = excerpt(new, new_source, set(), set(), signature)
        sources = [*passing(old, new, signature), (first, second)]
        yield from _written(stubbed, sources)
    if not old_targets:
        return

    def excerpts(old_usable: set[ast.stmt], new_usable: set[ast.stmt]) -> list[tuple[str, str]]:
        first = excerpt(old, old_source, old_targets, old_usable, signature)
        return [(first, excerpt(new, new_source, new_targets, new_usable, signature))]

    broken = statements_at(new, [at for each in errors for at in _places(each)], new_source)
    unsound = counterparts(broken, new, old)
    sliced = excerpts(set(statements(old)) - unsound, set(statements(new)) - broken)
    yield from _written(whole, sliced)
    yield from _written(stubbed, sliced + excerpts(set(), set()))
    variables = {name for each in (old, new) for name, _ in bindings(each)}
    for before, after in product(_in_order(old_targets)[:1], _in_order(new_targets)[-1:]):
        pairs = changed_expressions(
            before, after, lambda node: any(_overlap(old_source.span(node), at) for at in places)
        )
        for pair in pairs:
            yield from _written(whole, stand_ins(*pair, variables))


def _written(part: Part, sources: Iterable[tuple[str, str]]) -> Iterator[tuple[Part, Part]]:
    return ((part._replace(source=old), part._replace(source=new)) for old, new in sources)


def _in_order(chosen: Iterable[ast.stmt]) -> list[ast.stmt]:
    return sorted(chosen, key=lambda each: (each.lineno, each.col_offset))


def _places(diagnostic: Diagnostic) -> list[Span]:
    return [diagnostic.at, *(related.at for related in diagnostic.related)]


def _overlap(a: Span, b: Span) -> bool:
    return a.path == b.path and a.start < b.end and b.start < a.end


def _holds(definition: syntax.Definition, place: Span) -> bool:
    return first_row(definition) <= place.start.row <= (definition.end_lineno or 0)


def _definitions_at(place: Span, project: Project) -> tuple[Definition | None, Definition | None]:
    """The outermost function and the innermost class around it or around the place."""
    owner = None
    for name, node in named_definitions(project.source(place.path).tree):
        if _holds(node, place):
            if isinstance(node, Function):
                return Definition(place.path, name), owner
            owner = Definition(place.path, name)
    return None, owner


def _function(name: str, source: Source) -> Function | None:
    found = dict(named_definitions(source.tree)).get(name)
    return found if isinstance(found, Function) else None


def named_definitions(scope: ast.AST, prefix: str = "") -> Iterator[tuple[str, syntax.Definition]]:
    """Every function and class with its `__qualname__`, the outer before the inner."""
    for node in statements(scope):
        if isinstance(node, syntax.Definition):
            yield prefix + node.name, node
            inside = "." if isinstance(node, ast.ClassDef) else ".<locals>."
            yield from named_definitions(node, prefix + node.name + inside)
