"""What Python code gives a parameter: its default, the examples, and callers that stay eager."""

import ast
import re
from collections.abc import Collection, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from tslint.diagnostics import Definition
from tslint.infer import types
from tslint.infer.judging import Build
from tslint.infer.python import calls, expressions
from tslint.infer.python import values as eager
from tslint.infer.python.frames import Frame, RaisedError, Run
from tslint.infer.script import casting, hints
from tslint.infer.script.compiler import Compiler
from tslint.infer.script.units import Compiled, Unit
from tslint.infer.types import Type
from tslint.project.index import Callers, callers
from tslint.syntax.nodes import defaults
from tslint.syntax.outline import outline
from tslint.syntax.scopes import bindings, local_scope, self_class
from tslint.syntax.sites import Site

_MAX_DEPTH = 4
_OBSERVED = {"torch.dtype": "int", "torch.device": "Device"}
_SAMPLES: dict[Type, eager.Value] = {
    types.TENSOR: eager.TENSOR,
    **{types.OF_PYTHON_TYPE[t]: eager.Unknown("annotated", t) for t in (int, float, bool, str)},
}


class Supply(NamedTuple):
    type: Type
    # The expression, unless the value was seen in a run.
    site: Site | None = None
    # The compiled function that passes it.
    caller: Compiled | None = None
    # Whether it is passed by code that these roots do not compile.
    is_eager: bool = False


def default(compiler: Compiler, unit: Compiled, parameter: ast.arg) -> Iterator[Supply]:
    function = unit.function.original
    if node := defaults(function.node).get(parameter.arg):
        yield Supply(_type_of(compiler, calls.default_value(node, function)), unit.site.at(node))


def from_examples(
    compiler: Compiler, builds: Sequence[Build], unit: Compiled, parameter: ast.arg
) -> Iterator[Supply]:
    """What the examples are seen to pass when they run, and what their text says they pass."""
    where = Definition(unit.site.source.path, unit.function.original.qualified_name)
    for seen in sorted(map(str, compiler.program.project.observed.parameter(where, parameter.arg))):
        spelled = re.sub(r"\?|torch\.\w+", lambda word: _OBSERVED.get(word[0], "Unknown"), seen)
        yield Supply(types.parse_type(spelled))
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
    compiler: Compiler, found: Callers, parameter: ast.arg, compiled: Collection[ast.AST]
) -> Iterator[Supply]:
    """The arguments of the project's calls outside the `compiled` functions."""
    for caller in (*found.calls, *found.samples):
        argument = (caller.arguments or {}).get(parameter.arg)
        if not argument or not caller.certain:
            continue
        if outline(caller.source).enclosing(argument, ast.FunctionDef) not in compiled:
            site = Site(caller.source, argument)
            kinds = (_type_of(compiler, each) for each in _values(compiler, site))
            yield from (Supply(kind, site, is_eager=True) for kind in kinds)


def _type_of(compiler: Compiler, value: eager.Value) -> Type:
    if isinstance(value, eager.Items) and value.kind is list and not value.items:
        return types.list_of(types.UNKNOWN)
    if isinstance(value, eager.Entries) and not value.entries:
        return types.dict_of(types.UNKNOWN, types.UNKNOWN)
    # Asking for the type of an object would compile its class.
    is_object = isinstance(value, eager.Instance | eager.Function | eager.Bound)
    return (not is_object and casting.type_of(compiler, value)) or types.UNKNOWN


def _values(compiler: Compiler, site: Site, depth: int = 0) -> list[eager.Value]:
    """What an expression in eager code may be, going by all assignments to what it names."""
    if depth > _MAX_DEPTH or not isinstance(site.node, ast.expr):
        return [eager.Unknown("not followed")]
    if binders := _binders(site):
        return [value for each in binders for value in _bound(compiler, each, depth + 1)]
    names = (site.at(node) for node in ast.walk(site.node) if isinstance(node, ast.Name))
    variables = {
        ast.unparse(name.node): _agreed(compiler, _values(compiler, name, depth + 1))
        for name in names
        if _binders(name)
    }
    namespace = compiler.program.namespace(site.source.path)
    try:
        return [expressions.evaluate(site.node, Frame(Run(compiler.program), namespace, variables))]
    except RaisedError:
        return [eager.Unknown("raises")]


def _binders(site: Site) -> list[Site]:
    """The places that set a variable, or an attribute of `self`."""
    scope: ast.AST | None = None
    match site.node:
        case ast.Name() as node:
            scope = local_scope(node, site.source) or site.source.tree
        case ast.Attribute(owner):
            scope = self_class(owner, site.source)
    name = getattr(site.node, "id", None) or getattr(site.node, "attr", "")
    return [site.at(node) for node in _stores(scope).get(name, ())] if scope else []


@lru_cache(maxsize=8)
def _stores(scope: ast.AST) -> dict[str, list[ast.AST]]:
    """Of a class, the assignments to attributes; of any other scope, to its variables."""
    found: dict[str, list[ast.AST]] = {}
    if isinstance(scope, ast.ClassDef):
        for node in ast.walk(scope):
            if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store):
                found.setdefault(node.attr, []).append(node)
        return found
    for name, node in bindings(scope):
        if isinstance(node, ast.Name | ast.arg):
            found.setdefault(name, []).append(node)
    return found


def _bound(compiler: Compiler, binder: Site, depth: int) -> list[eager.Value]:
    tree = outline(binder.source)
    match binder.node, tree.parent(binder.node):
        case ast.arg(annotation=ast.expr() as annotation), _:
            frame = compiler.program.namespace(binder.source.path).frame
            declared = hints.in_unit(compiler, Unit(), binder, frame).read(annotation)
            return [_SAMPLES.get(declared) or eager.Unknown("annotated")]
        case ast.arg(name), _ if function := tree.enclosing(binder.node, ast.FunctionDef):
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
