"""Finding what a file hands to `torch.jit.script`, and working out what that is."""

from __future__ import annotations

import ast
import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import NamedTuple

from tslint.diagnostics import RootReason
from tslint.infer.python import calls, containers, expressions, layers, lineage, recorded, slices
from tslint.infer.python import values as eager
from tslint.infer.python.frames import Frame, Run
from tslint.infer.python.namespaces import Namespace
from tslint.project import TslintError
from tslint.project.words import nodes_near
from tslint.project.wrappers import wrapper_names
from tslint.spelling import suggestion
from tslint.syntax.nodes import last_name, nodes_in
from tslint.syntax.scopes import dotted_name
from tslint.syntax.sites import Site
from tslint.syntax.source import Source, kept_with_source
from tslint.syntax.statements import blocks_of

_SCRIPT = eager.External("torch.jit.script")
# Starting with a literal lets the search run at the speed of `str.find`.
_SCRIPTS = re.compile(r"script(?:(?<!\wscript)\b|_if_tracing)")
_SCRIPT_IN_CODE = re.compile(r"script(?<!\wscript)\b(?! (?!as))")


class Candidate(NamedTuple):
    """A place that may give roots. `evaluate` gives them afresh for each way of guessing."""

    reason: RootReason
    at: Site
    evaluate: Callable[[Run], Iterable[eager.Value]]
    builder: eager.Function | None = None
    # The class, if it is to be built without a construction site.
    cls: eager.Class | None = None
    # Whether other code builds that class in ways that were not followed.
    built_elsewhere: bool = False


def declared(namespace: Namespace) -> Iterator[Candidate]:
    """The decorators and calls that script something, and the subclasses of ScriptModule."""
    text = namespace.source.text
    aliases = _aliases(namespace)
    wrappers = wrapper_names(namespace.source)
    if _SCRIPTS.search(text) or aliases or wrappers:
        names = aliases | wrappers | {"script", "script_if_tracing", "_script_if_tracing"}
        for node in nodes_near(namespace.source, *names):
            yield from _scripted_by(node, namespace, names)
    if "ScriptModule" in text or aliases:
        for cls in module_classes(namespace):
            if lineage.inherits(cls, "torch.jit.ScriptModule"):
                yield of_class(cls, "script-module")


def _scripted_by(node: ast.AST, namespace: Namespace, names: set[str]) -> Iterator[Candidate]:
    site = Site(namespace.source, node)
    if isinstance(node, ast.FunctionDef | ast.ClassDef):
        if any(last_name(getattr(d, "func", d)) in names for d in node.decorator_list):
            yield Candidate("decorator", site, partial(_decorated, namespace, node))
    elif isinstance(node, ast.Call) and last_name(node.func) in names:
        if dotted_name(node.func, namespace.source) in ("torch.compile", "re.compile"):
            return
        callee = next(slices.values_at(namespace, node.func, Run(namespace.program)), None)
        if not callee or not (argument := _scripted_argument(callee, node)):
            return
        evaluate = partial(slices.values_at, namespace, argument)
        if wrapper := layers.function_in(callee):
            evaluate = partial(_scripted_through, wrapper, namespace, node)
        yield Candidate("call", site.at(argument), evaluate)


def _scripted_through(
    wrapper: eager.Function, namespace: Namespace, call: ast.Call, run: Run
) -> Iterator[eager.Value]:
    """A function may prepare a model before it scripts it, or script only parts of it."""
    for _ in slices.values_at(namespace, call, run):
        found = [value for value, running in run.scripted if wrapper.node in running]
        run.scripted.clear()
        yield from found or [eager.Unknown("not scripted in this run")]


def _decorated(
    namespace: Namespace, node: ast.FunctionDef | ast.ClassDef, run: Run
) -> Iterator[eager.Value]:
    is_global = node in (namespace.body or ())
    found = (
        [namespace.lookup(node.name, node.lineno + 1)]
        if is_global
        else slices.values_at(namespace, node, run)
    )
    for value in found:
        if isinstance(value, eager.Function | eager.Class) and value.marks & {
            "script",
            "script_if_tracing",
        }:
            yield value


def _scripted_argument(callee: eager.Value, call: ast.Call) -> ast.expr | None:
    """The argument that a call scripts, itself or through a function of the user's."""
    wanted: tuple[int, str] | None = None
    if callee == _SCRIPT or (isinstance(callee, eager.Partial) and callee.function == _SCRIPT):
        wanted = 0, "obj"
    elif isinstance(callee, eager.Function):
        wanted = _scripted_parameter(callee)
    elif isinstance(callee, eager.Bound) and (wanted := _scripted_parameter(callee.function)):
        if wanted[0] == 0:
            return call.func.value if isinstance(call.func, ast.Attribute) else None
        wanted = wanted[0] - 1, wanted[1]
    if wanted is None:
        return None
    given = [
        *call.args[wanted[0] : wanted[0] + 1],
        *(k.value for k in call.keywords if k.arg == wanted[1]),
    ]
    return given[0] if given and not isinstance(given[0], ast.Starred) else None


def _scripted_parameter(function: eager.Function, depth: int = 0) -> tuple[int, str] | None:
    original = function.original
    names = [parameter.arg for parameter in original.node.args.args]
    namespace = original.frame.namespace
    frame = Frame(Run(namespace.program), namespace, {})
    for node in nodes_in(original.node, ast.Call):
        if not node.args or last_name(node.func) not in {
            "script",
            *wrapper_names(namespace.source),
        }:
            continue
        subject = node.args[0]
        # `model.eval()` and the like hand on the model.
        while isinstance(subject, ast.Call) and isinstance(subject.func, ast.Attribute):
            subject = subject.func.value
        if isinstance(subject, ast.Name) and subject.id in names:
            callee = expressions.evaluate(node.func, frame)
            if callee == _SCRIPT or (
                isinstance(callee, eager.Function)
                and depth < 2
                and _scripted_parameter(callee, depth + 1)
            ):
                return names.index(subject.id), subject.id
    return None


def _aliases(namespace: Namespace) -> set[str]:
    """Names of this file that may stand for `torch.jit.script`, or for a function that calls it."""
    project, found = namespace.program.project, set()
    mentions = _SCRIPTS.search(namespace.source.text)
    for statement in _top_level(namespace.body or []):
        match statement:
            case ast.ImportFrom(module, names, level):
                found |= {a.asname for a in names if a.asname and _SCRIPTS.search(a.name)}
                if not level and (module or "").partition(".")[0] in ("torch", "typing", "numpy"):
                    continue
                path = project.find_module(module or "", level, namespace.path)
                if path and path.suffix and project.owns(path):
                    namespace.uses.add(other := namespace.program.namespace(path))
                    if project.text(path) and _may_script(other.source) and other.body:
                        own = _own_aliases(other.source)
                        found |= {a.asname or a.name for a in names if a.name in own}
    return found | _own_aliases(namespace.source) if mentions else found


@kept_with_source
def _may_script(source: Source) -> bool:
    text = source.text
    return "jit" in text and ("ScriptModule" in text or bool(_SCRIPT_IN_CODE.search(text)))


@kept_with_source
def _own_aliases(source: Source) -> set[str]:
    found = set()
    for statement in _top_level(source.tree.body):
        match statement:
            case ast.FunctionDef(name) | ast.Assign([ast.Name(name), *_]) | ast.ClassDef(name):
                code = source.segment([*getattr(statement, "bases", ()), statement][0])
                if "ScriptModule" in code or _SCRIPTS.search(code):
                    found.add(name)
            case ast.ImportFrom(names=names):
                found |= {
                    alias.asname for alias in names if alias.asname and alias.name == "script"
                }
    return found


def _top_level(block: list[ast.stmt]) -> Iterator[ast.stmt]:
    for statement in block:
        yield statement
        if isinstance(statement, ast.If | ast.Try | ast.With):
            for inner in blocks_of(statement):
                yield from _top_level(inner)


def module_classes(namespace: Namespace) -> list[eager.Class]:
    """The subclasses of `nn.Module` that a file defines at its top level."""
    found = []
    for statement in namespace.body or ():
        for node in _top_level([statement]):
            if isinstance(node, ast.ClassDef) and node.bases:
                cls = namespace.lookup(node.name, statement.lineno + 1)
                if isinstance(cls, eager.Class) and cls.node is node:
                    found.append(cls)
    return [cls for cls in found if lineage.is_module(cls, namespace.program.table)]


def of_class(cls: eager.Class, reason: RootReason, *, is_base: bool = False) -> Candidate:
    """A module built from its defaults. A base class may count on what its subclasses set."""

    def build(run: Run) -> Iterator[eager.Value]:
        frame = Frame(run, cls.frame.namespace, {})
        instance = calls.instantiate(cls, eager.Arguments([], {}, cls.site), frame)
        if isinstance(instance, eager.Instance):
            instance.open |= is_base
        yield instance

    return Candidate(reason, cls.site, build, cls=cls)


def named(namespace: Namespace, name: str) -> Candidate:
    """A class, a function, a function that builds a module, or a variable that holds one."""
    value = _defined(namespace, name)
    if isinstance(value, eager.Class) and lineage.is_module(value, namespace.program.table):
        return of_class(value, "named")
    site = value.site if isinstance(value, eager.Function | eager.Class) else None
    if site is None or site.source is not namespace.source:
        site = Site(namespace.source, namespace.binding(name.partition(".")[0]))
    if isinstance(value, eager.Function) and _is_example(value):
        return example(namespace, name)
    if isinstance(value, eager.Function) and _builds_modules(value):
        return Candidate("named", site, partial(_returned, value), builder=value)
    return Candidate("named", site, lambda run: [value])


def example(namespace: Namespace, name: str) -> Candidate:
    function = _defined(namespace, name)
    if not isinstance(function, eager.Function):
        raise TslintError(f"The example `{name}` in {namespace.path} is not a function")

    def targets(run: Run) -> Iterator[eager.Value]:
        run.is_example = True
        for result in _returned(function, run):
            for entry, case in enumerate(_cases(result)):
                target, *inputs = containers.items_of(case).items or [eager.NONE]
                # One target with several inputs is one root.
                if run.inputs.setdefault(id(target), inputs) is inputs:
                    if isinstance(target, eager.Unknown):
                        target = recorded.live_target(function, entry, run) or target
                        run.inputs[id(target)] = inputs
                    yield target

    return Candidate("example", function.site, targets, builder=function)


def _cases(result: eager.Value) -> list[eager.Value]:
    return (
        result.items if isinstance(result, eager.Items) and result.kind is not tuple else [result]
    )


def _is_example(function: eager.Function) -> bool:
    """Whether it returns a target with its inputs, which no function that compiles can do."""
    run = Run(function.frame.namespace.program)
    match _cases(next(_returned(function, run))):
        case [eager.Items(items=[target, eager.Items() | eager.Entries(), *_]), *_]:
            is_built = isinstance(target, eager.Unknown) and run.modules_built > 0
            return is_built or isinstance(target, eager.Instance | eager.Function)
    return False


def _defined(namespace: Namespace, dotted: str) -> eager.Value:
    first, *rest = dotted.split(".")
    value = namespace.lookup(first)
    for name in rest:
        value = lineage.find(value, name) if isinstance(value, eager.Class) else None
    if value is None:
        hint = suggestion(dotted, namespace.names())
        raise TslintError(f"`{dotted}` is not defined in {namespace.path}{hint}")
    return value


def _returned(function: eager.Function, run: Run) -> Iterator[eager.Value]:
    frame = Frame(run, function.frame.namespace, {})
    yield calls.invoke(function, eager.Arguments([], {}, function.site), frame)


def _builds_modules(function: eager.Function) -> bool:
    program = function.frame.namespace.program
    run = Run(program)
    result = next(_returned(function, run))
    if isinstance(result, eager.Instance) or (
        run.modules_built and isinstance(result, eager.Unknown)
    ):
        return True
    returns = getattr(function.original.node, "returns", None)
    frame = Frame(run, function.original.frame.namespace, {})
    return returns is not None and lineage.is_module(
        expressions.evaluate(returns, frame), program.table
    )
