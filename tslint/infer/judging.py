"""Compiling a root in each way that it may have been built."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

from tslint.infer import problems
from tslint.infer.python import values as eager
from tslint.infer.python.frames import Run
from tslint.infer.roots import Candidate
from tslint.infer.script import blame, casting, classes, members, module_types, modules, signatures
from tslint.infer.script.compiler import Compiler
from tslint.infer.script.units import Compiled, Unit
from tslint.syntax.sites import Site
from tslint.tables import Builtin


class Scripted(Unit):
    """A root's own problems, and through what it reaches, all others."""

    def __init__(self, at: Site) -> None:
        super().__init__()
        self.at = at
        self.module_type: module_types.ModuleType | None = None

    def entries(self) -> Iterator[Compiled]:
        """What a caller can call: the function, or `forward` and the exported methods."""
        for unit in (self.module_type or self).reaches:
            if isinstance(unit, Compiled) and (
                not self.module_type
                or unit.function.name == "forward"
                or "export" in unit.function.marks
            ):
                yield unit


class Build(NamedTuple):
    """One value of a root, compiled."""

    value: eager.Instance | eager.Function | eager.Class | eager.External
    run: Run
    unit: Scripted


def builds(
    compiler: Compiler, candidate: Candidate, has_findings: Callable[[Build], bool]
) -> list[list[Build]]:
    """For each root that a candidate gives: one build, or two if a guess may matter."""

    def is_enough(build: Build) -> bool:
        # The other way can only bear out a finding, or show that a parameter brings one.
        guesses = build.run.guesses
        return not guesses or not (any(each.parameter for each in guesses) or has_findings(build))

    first = list(_compiled(compiler, candidate, unknown_is=True))
    if first and all(build and is_enough(build) for build in first):
        return [[build] for build in first if build]
    second = list(_compiled(compiler, candidate, unknown_is=False))
    if len(first) != len(second):
        return []
    # A way that builds nothing has raised, and so is not the way that the code goes.
    pairs = ([build for build in pair if build] for pair in zip(first, second, strict=True))
    return [pair for pair in pairs if pair]


def _evaluated(candidate: Candidate, run: Run) -> tuple[Run, Iterable[eager.Value]]:
    kept = run.program.default_builds
    if kept is None or candidate.cls is None:
        return run, candidate.evaluate(run)
    if (key := (candidate.cls, candidate.reason, run.unknown_is)) not in kept:
        kept[key] = run, list(candidate.evaluate(run))
    run, values = kept[key]
    # Compiling makes further guesses.
    return replace(
        run, guesses=[*run.guesses], truths={**run.truths}, pinned={**run.pinned}
    ), values


def _compiled(
    compiler: Compiler, candidate: Candidate, *, unknown_is: bool
) -> Iterator[Build | None]:
    run, values = _evaluated(candidate, Run(compiler.program, unknown_is))
    for value in values:
        unit = Scripted(candidate.at)
        if isinstance(value, eager.Instance) and value.is_module:
            _module(compiler, value, run, unit, candidate)
        elif isinstance(value, eager.Function):
            _function(compiler, value, unit, candidate)
        elif isinstance(value, eager.Class):
            _class(compiler, value, unit, candidate)
        elif isinstance(value, eager.Instance) and isinstance(value.cls, eager.Class):
            _class(compiler, value.cls, unit, candidate)
        elif isinstance(value, eager.External) and _is_native(compiler, value):
            unit.problems.append(problems.NativeRoot(candidate.at, value.name))
        else:
            yield None
            continue
        if candidate.reason in ("call", "decorator") and not compiler.table.can_script:
            unit.problems.append(problems.ScriptingRemoved(candidate.at, compiler.table.version))
        unit.problems += _unloadable_names(unit)
        unit.problems += _wrong_inputs(compiler, unit, run.inputs.get(id(value), []))
        yield Build(value, run, unit)


def _is_native(compiler: Compiler, function: eager.External) -> bool:
    """Of the operators, those that are defined in a file of torch's are Python functions."""
    entry = compiler.table.lookup(function.name)
    is_python = compiler.table.lookup(function.name.replace("torch.", "torch.functional.")) == entry
    return isinstance(entry, Builtin) and not is_python


def _wrong_inputs(
    compiler: Compiler, root: Scripted, inputs: list[eager.Value]
) -> Iterator[problems.Problem]:
    """An example shows what callers pass, which nothing in the compiled code does."""
    entry = next(root.entries(), None)
    positional = inputs[0].items if inputs and isinstance(inputs[0], eager.Items) else []
    for formal, given in zip(entry.overload.formals if entry else (), positional, strict=False):
        if eager.kind_of(given) not in (None, type(None)):
            found = casting.type_of(compiler, given)
            if problem := blame.of_parameter(formal.origin, root.at, found, "given"):
                yield problem


def _unloadable_names(root: Scripted) -> Iterator[problems.Problem]:
    """The archive holds these names as source, which its parser must read again."""
    for unit, _ in root.closure():
        if not isinstance(unit, Compiled):
            continue
        function = unit.function.original
        if function.owner and not function.owner.name.isascii():
            yield problems.UnloadableName(function.owner.site, function.owner.name, "class")
        for origin in filter(None, (formal.origin for formal in unit.overload.formals)):
            if not (name := getattr(origin.site.node, "arg", "")).isascii():
                yield problems.UnloadableName(origin.site, name, "parameter")
        # The file that is run is `__main__`, whatever it is called.
        stem = unit.site.source.path.stem
        if unit.site.source is not root.at.source and not (stem.isidentifier() and stem.isascii()):
            yield problems.UnloadableName(root.at, unit.site.source.path.name, "file")


def _module(
    compiler: Compiler, instance: eager.Instance, run: Run, unit: Scripted, candidate: Candidate
) -> None:
    module_type = unit.module_type = module_types.module_type_of(compiler, instance, run, {})
    unit.reaches[module_type] = candidate.at
    unit.problems += _unknown_classes(module_type)
    overloads = members.forward_overloads(compiler, module_type) or ()
    if len(overloads) > 1 and candidate.reason != "all-modules":
        unit.problems.append(problems.OverloadedRoot(candidate.at, module_type))
    for problem in modules.root_problems(compiler, module_type):
        # Among all modules there are bases and bundles that nobody means to call.
        is_meant = candidate.reason != "all-modules" or "__call__" in getattr(
            module_type.cls, "variables", ()
        )
        if is_meant or not isinstance(problem, problems.MissingForward):
            unit.problems.append(problem)


def _unknown_classes(root: module_types.ModuleType) -> Iterator[problems.Problem]:
    units = [unit for unit, _ in root.closure()]
    found = [unit for unit in units if isinstance(unit, module_types.ModuleType)]
    named = [pair for unit in units if isinstance(unit, Compiled) for pair in unit.named_classes]
    if named and not any(map(_may_hold_more, found)):
        present = {module_type.cls for module_type in found}
        yield from (problem for cls, problem in named if cls not in present)


def _may_hold_more(module_type: module_types.ModuleType) -> bool:
    held = (member.slot.value for member in module_type.members.values())
    return module_type.instance.open or any(
        isinstance(v, eager.Unknown) and not v.kind for v in held
    )


def _function(
    compiler: Compiler, function: eager.Function, unit: Unit, candidate: Candidate
) -> None:
    if function.original.name == "<lambda>":
        unit.problems.append(problems.NestedFunction(function.original.site))
        return
    if function.owner and "script" in function.marks and _takes_self(function):
        unit.problems.append(problems.ScriptedMethod(function.site))
        return
    for compiled in members.compile_method(compiler, function, None):
        unit.reaches[compiled] = candidate.at
        for formal in compiled.overload.formals:
            if formal.origin and (test := blame.none_test(formal.origin)):
                found = signatures.none_defaults(compiled.overload)
                own = (problem for problem in found if problem.at == formal.origin.site)
                unit.problems += (problem._replace(use=test, fatal=False) for problem in own)


def _takes_self(function: eager.Function) -> bool:
    return [parameter.arg for parameter in function.node.args.args[:1]] == ["self"]


def _class(compiler: Compiler, cls: eager.Class, unit: Unit, candidate: Candidate) -> None:
    if classes.is_module_class(compiler, cls):
        unit.problems.append(problems.UnscriptableClass(candidate.at, cls, "module"))
        return
    cls.marks |= {"script"}
    classes.class_type(compiler, cls)
    if cls in compiler.classes:
        unit.reaches[compiler.classes[cls]] = candidate.at
