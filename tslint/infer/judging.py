"""Compiling a root in each way that it may have been built."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from tslint.infer import problems
from tslint.infer.python import values as eager
from tslint.infer.python.frames import Run
from tslint.infer.roots import Candidate
from tslint.infer.script import blame, classes, members, module_types, modules, signatures
from tslint.infer.script.compiler import Compiler
from tslint.infer.script.units import Compiled, Unit
from tslint.syntax.sites import Site


class Scripted(Unit):
    """A root's own problems, and through what it reaches, all others."""

    def __init__(self, at: Site) -> None:
        super().__init__()
        self.at = at
        self.module_type: module_types.ModuleType | None = None


class Build(NamedTuple):
    """One value of a root, compiled."""

    value: eager.Instance | eager.Function | eager.Class
    run: Run
    unit: Scripted


def builds(compiler: Compiler, candidate: Candidate) -> list[list[Build]]:
    """For each root that a candidate gives: one build, or two if anything had to be guessed."""
    first = list(_compiled(compiler, candidate, Run(compiler.program, unknown_is=True)))
    if all(build and not build.run.guesses for build in first) and first:
        return [[build] for build in first if build]
    second = list(_compiled(compiler, candidate, Run(compiler.program, unknown_is=False)))
    if len(first) != len(second):
        return []
    # A way that builds nothing has raised, and so is not the way that the code goes.
    pairs = ([build for build in pair if build] for pair in zip(first, second, strict=True))
    return [pair for pair in pairs if pair]


def _compiled(compiler: Compiler, candidate: Candidate, run: Run) -> Iterator[Build | None]:
    for value in candidate.evaluate(run):
        unit = Scripted(candidate.at)
        if isinstance(value, eager.Instance) and value.is_module:
            _module(compiler, value, run, unit, candidate)
        elif isinstance(value, eager.Function):
            _function(compiler, value, unit, candidate)
        elif isinstance(value, eager.Class):
            _class(compiler, value, unit, candidate)
        elif isinstance(value, eager.Instance) and isinstance(value.cls, eager.Class):
            _class(compiler, value.cls, unit, candidate)
        else:
            yield None
            continue
        yield Build(value, run, unit)


def _module(
    compiler: Compiler, instance: eager.Instance, run: Run, unit: Scripted, candidate: Candidate
) -> None:
    module_type = unit.module_type = module_types.module_type_of(compiler, instance, run, {})
    unit.reaches[module_type] = candidate.at
    unit.problems += _unknown_classes(module_type)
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
