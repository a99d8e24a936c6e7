"""A function cut down to the statements around one problem, as source for a stand-in."""

import ast
import copy
from collections.abc import Iterable, Iterator, Set
from difflib import SequenceMatcher

from tslint.project import Source
from tslint.spans import Span
from tslint.syntax.flow import use_def
from tslint.syntax.guards import guards, operands
from tslint.syntax.nodes import Definition, Function, nodes_in, parameters
from tslint.syntax.outline import outline
from tslint.syntax.scopes import bindings
from tslint.syntax.sites import Site

_BLOCKS = ("body", "orelse", "finalbody", "handlers")
_STOP = ast.Raise(ast.Name("Exception"))


def statements(node: ast.AST) -> Iterator[ast.stmt]:
    """Those in a function, in order. A compound statement comes before its parts."""
    for child in _children(node):
        if isinstance(child, ast.stmt):
            yield child
        if not isinstance(child, Definition):
            yield from statements(child)


def statements_at(function: Function, places: Iterable[Span], source: Source) -> set[ast.stmt]:
    """The innermost statement at each place."""
    spans = {statement: source.span(statement) for statement in statements(function)}
    around = ([each for each, span in spans.items() if span.contains(place)] for place in places)
    return {found[-1] for found in around if found}


def counterparts(chosen: Set[ast.stmt], old: Function, new: Function) -> set[ast.stmt]:
    """What has become of some statements in another version of their function."""
    olds, news = list(statements(old)), list(statements(new))
    a, b = ([ast.dump(_header(each)) for each in side] for side in (olds, news))
    found: set[ast.stmt] = set()
    for _, first, last, start, end in SequenceMatcher(None, a, b, autojunk=False).get_opcodes():
        if last - first == end - start:
            pairs = zip(olds[first:last], news[start:end], strict=True)
            found.update(after for before, after in pairs if before in chosen)
        elif not chosen.isdisjoint(olds[first:last]):
            found.update(news[start:end])
    return found


def excerpt(
    function: Function,
    source: Source,
    targets: Set[ast.stmt],
    usable: Set[ast.stmt],
    signature: Set[str],
) -> str:
    """`def stand_in` with the targets, and those of `usable` that they depend on.

    It has the parameters that they read, and those in `signature`, where "return" stands for the
    return annotation. A variable that is set elsewhere becomes a parameter, and so a Tensor.
    """
    kept, needed, unset = _slice(function, source, targets, usable)
    own = {name for name, _ in bindings(function)} - {each.arg for each in parameters(function)}
    result = copy.copy(function)
    result.name, result.decorator_list = "stand_in", []
    result.args = _signature(function.args, needed | signature | {"self"}, unset & own)
    result.args = _with_fitting_defaults(result.args, signature)
    returns = any(isinstance(each, ast.Return) for each in targets)
    result.returns = function.returns if returns or "return" in signature else None
    # Ending in an exception leaves no path that returns None.
    result.body = [*_block(function.body, kept), *[_STOP] * bool(returns or result.returns)]
    result.body = result.body or [ast.Pass()]
    return ast.unparse(ast.fix_missing_locations(result))


def passing(old: Function, new: Function, names: Set[str]) -> Iterator[tuple[str, str]]:
    """A call that passes a value of a parameter's new type, to its old and its new declaration."""
    declared = {each.arg: each for each in parameters(old)}
    for parameter in parameters(new):
        if parameter.arg in names & declared.keys() and parameter.annotation:
            call = f"def stand_in(value: {ast.unparse(parameter.annotation)}):\n    callee(value)"
            first, second = (
                f"def callee({ast.unparse(each)}):\n    pass\n{call}"
                for each in (declared[parameter.arg], parameter)
            )
            yield first, second


def _slice(
    function: Function, source: Source, targets: Set[ast.stmt], usable: Set[ast.stmt]
) -> tuple[set[ast.stmt], set[str], set[str]]:
    """The statements to keep, the variables that they read, and those set by a dropped one."""
    flow, places = use_def(function), outline(source)
    last_row = max((each.lineno for each in targets), default=0)
    found, read, unset = list(targets), set[str](), set[str]()
    for statement in found:
        wanted = list(places.ancestors(statement))
        names = nodes_in(_header(statement), ast.Name)
        for name in names:
            definitions = [places.statement(each) for each in flow.definitions(name)]
            earlier = [d for d in definitions if d is not function and d.lineno <= last_row]
            wanted += earlier
            if not all(each in usable or each in targets for each in earlier):
                unset.add(name.id)
        read.update(name.id for name in names)
        tests = guards(Site(source, statement))
        wanted += (each.owner for each in tests if _refined(each.test) & read)
        new = (each for each in dict.fromkeys(wanted) if isinstance(each, ast.stmt))
        found += (each for each in new if each in usable and each not in found)
    return set(found), read, unset


def _block(block: list[ast.stmt], kept: Set[ast.stmt], inside: bool = False) -> list[ast.stmt]:
    result: list[ast.stmt] = []
    for statement in block:
        if statement in kept:
            result.append(_with_kept_parts(statement, kept))
        elif inside and isinstance(statement, ast.Return | ast.Raise | ast.Continue | ast.Break):
            # What follows an early exit may rely on the test that led to it.
            result.append(_STOP)
        elif not isinstance(statement, Definition):
            parts = [each for each in _children(statement) if isinstance(each, ast.stmt)]
            result += _block(parts, kept)
    return result


def _with_kept_parts(statement: ast.stmt, kept: Set[ast.stmt]) -> ast.stmt:
    if isinstance(statement, Definition | ast.Try):
        return statement
    result = copy.copy(statement)
    for field in _BLOCKS:
        if block := getattr(statement, field, None):
            setattr(result, field, _block(block, kept, inside=True) or [ast.Pass()])
    return result


def _signature(spec: ast.arguments, wanted: Set[str], extra: Set[str]) -> ast.arguments:
    positional = spec.posonlyargs + spec.args
    required = len(positional) - len(spec.defaults)
    optional = zip(positional[required:], spec.defaults, strict=True)
    keyword_only = zip(spec.kwonlyargs, spec.kw_defaults, strict=True)
    defaults = {each: value for each, value in optional if each.arg in wanted}
    keywords = {each: value for each, value in keyword_only if each.arg in wanted}
    first = [each for each in positional[:required] if each.arg in wanted]
    return ast.arguments(
        posonlyargs=[],
        args=[*first, *map(ast.arg, sorted(extra)), *defaults],
        vararg=spec.vararg if spec.vararg and spec.vararg.arg in wanted else None,
        kwonlyargs=list(keywords),
        kw_defaults=list(keywords.values()),
        kwarg=spec.kwarg if spec.kwarg and spec.kwarg.arg in wanted else None,
        defaults=list(defaults.values()),
    )


def _with_fitting_defaults(spec: ast.arguments, untouched: Set[str]) -> ast.arguments:
    """A parameter that is taken for a Tensor against its default is a problem of its own."""
    result = copy.deepcopy(spec)
    for parameter, default in zip(reversed(result.args), reversed(result.defaults), strict=False):
        if isinstance(default, ast.Constant) and parameter.arg not in untouched:
            is_none = default.value is None
            spelled = "Optional[Tensor]" if is_none else type(default.value).__name__
            parameter.annotation = parameter.annotation or ast.parse(spelled, mode="eval").body
    return result


def _children(node: ast.AST) -> list[ast.AST]:
    return [child for field in _BLOCKS for child in getattr(node, field, ())]


def _header(statement: ast.stmt) -> ast.stmt:
    """A statement without the statements inside it."""
    result = copy.copy(statement)
    for field in () if isinstance(statement, Definition) else _BLOCKS:
        if hasattr(result, field):
            setattr(result, field, [])
    return result


def _refined(test: ast.expr) -> set[str]:
    """The variables whose type a test may narrow."""
    found = set()
    for operand in operands(test):
        match operand:
            case ast.Compare(ast.Name(name), [ast.Is() | ast.IsNot()]):
                found.add(name)
            case ast.Call(ast.Name("isinstance"), [ast.Name(name), _]):
                found.add(name)
    return found
