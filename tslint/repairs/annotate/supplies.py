"""What Python code gives a parameter: its default, the examples, and callers that stay eager."""

import ast
from collections.abc import Collection, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from tslint.infer import types
from tslint.infer.judging import Build
from tslint.infer.python import calls, expressions
from tslint.infer.python import values as eager
from tslint.infer.python.frames import Frame, RaisedError, Run
from tslint.infer.script import casting, hints
from tslint.infer.script.compiler import Compiler
from tslint.infer.script.units import Compiled, Unit
from tslint.infer.types import Type
from tslint.project import Project
from tslint.project.index import Callers, callers
from tslint.project.index.lookup import answered_once
from tslint.repairs.annotate import recorded
from tslint.repairs.annotate.joining import UNTYPED
from tslint.repairs.classes.assumptions import is_in_constructor
from tslint.repairs.classes.constructors import assigned_value, outcomes
from tslint.repairs.classes.hierarchy import Hierarchy, is_write
from tslint.syntax.nodes import defaults, nodes_in, walk
from tslint.syntax.scopes import binders_of, local_scope, parameter_named, self_class
from tslint.syntax.sites import Site
from tslint.syntax.uses import is_test

_MAX_DEPTH = 4
_SAMPLES: dict[Type, eager.Value] = {
    types.TENSOR: eager.TENSOR,
    **{types.OF_PYTHON_TYPE[t]: eager.Unknown("annotated", t) for t in (int, float, bool, str)},
}


class Supply(NamedTuple):
    type: Type
    # The expression, unless an example passes the value.
    site: Site | None = None
    # The compiled function that passes it.
    caller: Compiled | None = None
    # Whether it is passed by code that these roots do not compile.
    is_eager: bool = False


def default(compiler: Compiler, unit: Compiled, parameter: ast.arg) -> Iterator[Supply]:
    function = unit.function.original
    if node := defaults(function.node).get(parameter.arg):
        yield Supply(_type_of(compiler, calls.default_value(node, function)), unit.site.at(node))


def stand_ins(unit: Compiled, parameter: ast.arg) -> Iterator[Supply]:
    """In `scale or self.scale`, what takes the place of None is of the parameter's type."""
    for choice in unit.nodes(ast.BoolOp):
        match choice:
            case ast.BoolOp(ast.Or(), [ast.Name(parameter.arg), other]):
                kind = unit.type_of(other)
                if kind in (types.INT, types.FLOAT, types.STR) and not is_test(
                    unit.site.at(choice)
                ):
                    yield Supply(kind, unit.site.at(other))


def from_examples(
    compiler: Compiler, builds: Sequence[Build], unit: Compiled, parameter: ast.arg
) -> Iterator[Supply]:
    """What the examples are seen to pass when they run, and what their text says they pass."""
    yield from map(Supply, recorded.of_parameter(compiler, unit, parameter.arg))
    index = [formal.name for formal in unit.overload.formals].index(parameter.arg)
    for build in builds:
        if unit not in entries(build):
            continue
        match build.run.inputs.get(id(build.value)):
            case [eager.Items(items=positional), *_] if index < len(positional):
                yield Supply(_type_of(compiler, positional[index]))
            case [_, eager.Entries(keywords)] if parameter.arg in keywords:
                yield Supply(_type_of(compiler, keywords[parameter.arg][1]))


def entries(build: Build) -> Iterator[Unit]:
    """What is run by calling a root."""
    for reached in build.unit.reaches:
        if isinstance(reached, Compiled):
            yield reached
        else:
            methods = (each for each in reached.reaches if isinstance(each, Compiled))
            yield from (each for each in methods if each.function.name == "forward")


def callers_of(compiler: Compiler, function: Site) -> Callers:
    if not isinstance(function.node, ast.FunctionDef):
        return Callers([], escapes=True, samples=[], strays=[])
    return callers(function.node, function.source, compiler.program.project, by_name=False)


def from_eager_callers(
    compiler: Compiler, found: Callers, parameter: str, compiled: Collection[ast.AST] = ()
) -> Iterator[Supply]:
    """The arguments of the project's calls outside the `compiled` functions."""
    for caller in (*found.calls, *found.samples):
        if caller.certain and (argument := (caller.arguments or {}).get(parameter)):
            site = Site(caller.source, argument)
            if site.enclosing(ast.FunctionDef) not in compiled:
                yield from (Supply(each, site, is_eager=True) for each in types_of(compiler, site))


def types_of(compiler: Compiler, site: Site) -> list[Type]:
    """What an expression in eager code may be, going by all assignments to what it names."""
    return [_type_of(compiler, each) for each in _values(compiler, site)]


def traced(compiler: Compiler, site: Site, depth: int = 0) -> Iterator[tuple[Type, Site]]:
    """As `types_of`, but a parameter is followed to the arguments of the project's calls."""
    function, name = site.enclosing(ast.FunctionDef), getattr(site.node, "id", "")
    given: list[Site] = []
    if function and parameter_named(name, function) and depth < _MAX_DEPTH:
        calls = (each for each in callers_of(compiler, site.at(function)).calls if each.certain)
        given += (Site(e.source, node) for e in calls if (node := (e.arguments or {}).get(name)))
    is_open = bool(given and function and len(binders_of(name, function)) == 1)
    yield from ((e, site) for e in types_of(compiler, site) if e != types.UNKNOWN or not is_open)
    for argument in given:
        yield from traced(compiler, argument, depth + 1)


def first_values(compiler: Compiler, classes: Hierarchy, name: str) -> Iterator[tuple[Type, Site]]:
    """What the constructors may store in an attribute, given what the project passes them."""
    for write in filter(is_write, classes.own_uses(name)):
        if is_in_constructor(write) and (value := assigned_value(write)):
            yield from (
                each for part in outcomes(value) for each in traced(compiler, write.at(part))
            )


def _type_of(compiler: Compiler, value: eager.Value) -> Type:
    match value:
        case eager.Items(items=[]) if value.kind is list:
            return types.list_of(types.UNKNOWN)
        case eager.Entries(entries) if not entries:
            return types.dict_of(types.UNKNOWN, types.UNKNOWN)
        case eager.Function() | eager.Bound() | eager.Instance(is_module=True):
            return UNTYPED
        case eager.Instance():
            # Asking for its type would compile its class.
            return types.UNKNOWN
    return casting.type_of(compiler, value) or types.UNKNOWN


def _values(compiler: Compiler, site: Site, depth: int = 0) -> list[eager.Value]:
    if depth > _MAX_DEPTH or not isinstance(site.node, ast.expr):
        return [eager.Unknown("not followed")]
    if isinstance(site.node, ast.IfExp):
        arms = (site.at(arm) for arm in (site.node.body, site.node.orelse))
        return [value for arm in arms for value in _values(compiler, arm, depth)]
    if binders := _binders(site):
        bound = (_bound(compiler, each, depth + 1, compiler.program.project) for each in binders)
        return list(dict.fromkeys(chain.from_iterable(bound)))
    variables = {
        name.id: _agreed(compiler, _values(compiler, site.at(name), depth + 1))
        for name in walk(site.node)
        if isinstance(name, ast.Name) and _binders(site.at(name))
    }
    namespace = compiler.program.namespace(site.source.path)
    try:
        return [expressions.evaluate(site.node, Frame(Run(compiler.program), namespace, variables))]
    except RaisedError:
        return [eager.Unknown("raises")]


def _binders(site: Site) -> list[Site]:
    """The places that set a variable, or an attribute of `self`."""
    match site.node:
        case ast.Name(name) as node:
            found = binders_of(name, local_scope(node, site.source) or site.source.tree)
            return [site.at(each) for each in found if isinstance(each, ast.Name | ast.arg)]
        case ast.Attribute(owner, name) if cls := self_class(owner, site.source):
            uses = (each for each in nodes_in(cls, ast.Attribute) if each.attr == name)
            return [site.at(each) for each in uses if isinstance(each.ctx, ast.Store)]
    return []


@answered_once
def _bound(compiler: Compiler, binder: Site, depth: int, project: Project) -> list[eager.Value]:
    match binder.node, binder.parent:
        case ast.arg(annotation=ast.expr() as annotation), _:
            frame = compiler.program.namespace(binder.source.path).frame
            declared = hints.in_unit(compiler, Unit(), binder, frame).read(annotation)
            return [_SAMPLES.get(declared) or eager.Unknown("annotated")]
        case ast.arg(name), _ if function := binder.enclosing(ast.FunctionDef):
            if node := defaults(function).get(name):
                given = _values(compiler, binder.at(node), depth)
                # A default of None says nothing of what else is passed.
                is_none = any(eager.kind_of(each) is type(None) for each in given)
                return given + [eager.Unknown("parameter")] * is_none
        case _, ast.Assign(value=value) | ast.AnnAssign(value=ast.expr() as value):
            return _values(compiler, binder.at(value), depth)
        case _, ast.For(iter=ast.Call(ast.Name("range"))):
            return [_SAMPLES[types.INT]]
    return [eager.Unknown("not followed")]


def _agreed(compiler: Compiler, values: list[eager.Value]) -> eager.Value:
    if len({_type_of(compiler, each) for each in values}) == 1:
        return eager.widened(values[0])
    return eager.Unknown("varies")
