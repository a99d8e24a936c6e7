"""Judging the roots of one file for one release of torch."""

from __future__ import annotations

import ast
import re
import traceback
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import count
from pathlib import Path

from tslint.checks import configurations, findings
from tslint.checks.findings import Occurrence
from tslint.diagnostics import Definition, Root
from tslint.driver.diagnostic_builder import DiagnosticBuilder
from tslint.driver.jobs import FileResult, Identity, Job, Wanted, identity
from tslint.infer import judging, problems, roots
from tslint.infer.judging import Build
from tslint.infer.python import patches
from tslint.infer.python import values as eager
from tslint.infer.python.namespaces import Program
from tslint.infer.roots import Candidate
from tslint.infer.script.compiler import Compiler
from tslint.infer.script.module_types import ModuleType
from tslint.infer.script.units import Compiled, Unit
from tslint.project import Project
from tslint.spans import Span
from tslint.syntax.sites import Site
from tslint.tables import tables_for


def compilers_for(project: Project) -> list[Compiler]:
    return [Compiler(Program(project, table)) for table in tables_for(project.target_torch)]


def check_file(job: Job, compilers: Sequence[Compiler], wanted: Wanted) -> FileResult:
    checkers = [FileChecker(compiler, job.path) for compiler in compilers]
    *older, found = (each.run(job) for each in checkers)
    # Between two tables, only what holds in both is reported.
    for other in older:
        shared = {(diagnostic.code, diagnostic.at) for diagnostic in other.diagnostics}
        kept = tuple(each for each in found.diagnostics if (each.code, each.at) in shared)
        found = replace(
            found, diagnostics=kept, dependencies=found.dependencies | other.dependencies
        )
    return checkers[-1].with_fixes(found, set(map(identity, wanted(job, found))))


class FileChecker:
    def __init__(self, compiler: Compiler, path: Path) -> None:
        self._compiler = compiler
        self._project = compiler.program.project
        self._namespace = compiler.program.namespace(path)
        self._builder = DiagnosticBuilder(compiler)
        self._scanned: set[Path] = set()
        self._roots: list[Root] = []
        self._ordinals: dict[str, Iterator[int]] = defaultdict(count)
        self._reached: set[Definition] = set()
        self._like_calls: set[Span] = set()
        self._unresolved: set[Span] = set()
        self._crashes: dict[Definition, str] = {}
        self._definitions: set[ast.AST] = set()
        # Each class that a root has built, so that it need not be built from its defaults.
        self._built: dict[eager.Class | eager.External, list[ModuleType]] = {}

    def run(self, job: Job) -> FileResult:
        """The diagnostics still lack the fixes that repairs give."""
        _, _, names, examples, all_modules = job
        namespace = self._namespace
        if namespace.body is not None:
            declared = list(roots.declared(namespace))
            if names or examples or declared:
                if self._apply_patches():
                    namespace = self._namespace
                    declared = list(roots.declared(namespace))
                namespace.fill_registries()
            candidates = [roots.named(namespace, name) for name in names if name not in examples]
            candidates += [roots.example(namespace, name) for name in examples]
            candidates += declared
            for candidate in (*candidates, *(self._all_modules(candidates) if all_modules else ())):
                try:
                    self._judge(candidate)
                except Exception:
                    where = Definition(
                        namespace.path, getattr(candidate.at.node, "name", "<module>")
                    )
                    self._crashes[where] = traceback.format_exc()
        return FileResult(
            tuple(self._roots),
            self._builder.diagnostics(),
            frozenset(self._reached),
            # A registry can lead to a file that is not imported from here.
            frozenset(namespace.dependencies()).union(
                self._scanned, (definition.path for definition in self._reached)
            ),
            frozenset(self._like_calls),
            frozenset(self._unresolved),
            tuple(self._crashes.items()),
        )

    def with_fixes(self, found: FileResult, wanted: set[Identity]) -> FileResult:
        diagnostics, unrepaired = [], set()
        for each in found.diagnostics:
            if self._builder.has_repairs(each) and identity(each) not in wanted:
                unrepaired.add(identity(each))
            elif self._builder.has_repairs(each):
                try:
                    each = replace(each, fixes=self._builder.fixes(each))
                except Exception:
                    where = each.within or Definition(each.at.path, "<module>")
                    self._crashes[where] = traceback.format_exc()
            diagnostics.append(each)
        return replace(
            found,
            diagnostics=tuple(diagnostics),
            dependencies=found.dependencies | self._namespace.dependencies(),
            crashes=tuple(self._crashes.items()),
            unrepaired=frozenset(unrepaired),
        )

    def _apply_patches(self) -> bool:
        """A script that patches shared code is compiled apart from the other files."""
        own = Compiler(Program(self._project, self._compiler.table))
        namespace = own.program.namespace(self._namespace.path)
        has_patched = patches.apply(namespace)
        self._scanned = namespace.dependencies()
        if has_patched:
            self._compiler.patched[namespace.path] = own
            self._compiler, self._namespace = own, namespace
            self._builder = DiagnosticBuilder(own)
        return has_patched

    def _occurrences(self, unit: Unit) -> list[Occurrence]:
        """The rules run once on a unit, whichever files' roots reach it."""
        if unit.findings is None:
            try:
                unit.findings = findings.occurrences(unit)
            except Exception:
                if not isinstance(unit, Compiled):
                    raise
                self._compiler.crashes[unit] = traceback.format_exc()
                unit.findings = []
        return unit.findings

    def _all_modules(self, others: list[Candidate]) -> Iterator[Candidate]:
        classes = roots.module_classes(self._namespace)
        bases = {base for cls in classes for base in cls.mro[1:] if isinstance(base, eager.Class)}
        used = _mentions(classes, self._namespace.source.text) if classes else Counter()
        # Those that nothing else in the file names go first, as they build the others.
        for cls in sorted(classes, key=lambda cls: (used[cls.name] > 1, -cls.node.lineno)):
            if all(other.cls is not cls for other in others):
                candidate = roots.of_class(cls, "all-modules", is_base=cls in bases)
                yield candidate._replace(built_elsewhere=used[cls.name] > 1)

    def _judge(self, candidate: Candidate) -> None:
        if candidate.cls and candidate.reason == "all-modules" and candidate.cls in self._built:
            module_types = self._built[candidate.cls]
            root = self._add_root(candidate, module_types[0].instance)
            units = {unit for module_type in module_types for unit, _ in module_type.closure()}
            self._builder.also_reached(
                root, {o.key for unit in units for o in self._occurrences(unit)}
            )
            return
        groups = judging.builds(self._compiler, candidate, self._has_findings)
        if not groups and candidate.reason in ("named", "example"):
            self._add_root(candidate, None)
        if not groups and candidate.reason in ("named", "example", "call"):
            self._unresolved.add(candidate.at.tight_span)
        for builds in groups:
            value = builds[0].value
            if isinstance(value, eager.Function | eager.Class):
                if value.node in self._definitions:
                    continue
                self._definitions.add(value.node)
            self._weigh(self._add_root(candidate, builds[0].value), candidate, builds)

    def _has_findings(self, build: Build) -> bool:
        return any(self._occurrences(unit) for unit, _ in build.unit.closure())

    def _weigh(self, root: Root, candidate: Candidate, builds: list[Build]) -> None:
        """What every build has is a finding. What only one has may be worth a warning."""
        found = [list(self._found_in(build)) for build in builds]
        self._note_built(builds)
        everywhere = set.intersection(*({each.key for each, _ in one} for one in found))
        apart = ((each for each, _ in one if each.key not in everywhere) for one in found)
        fails_either_way = all(
            any(map(configurations.is_independent_of_guesses, each)) for each in apart
        )
        condition_for = partial(configurations.condition_for, fails_either_way=fails_either_way)
        for build, one in zip(builds, found, strict=True):
            for occurrence, path in one:
                if candidate.built_elsewhere and configurations.awaits_value(occurrence):
                    continue
                certain = occurrence.key in everywhere
                condition = None if certain else condition_for(occurrence, build.run)
                if certain or condition:
                    self._builder.add(occurrence, root, candidate.at, build, path, condition)

    def _note_built(self, builds: list[Build]) -> None:
        """A class that only one build has is not judged by it, and so still needs a root."""
        made = [[u for u, _ in each.unit.closure() if isinstance(u, ModuleType)] for each in builds]
        in_all = set.intersection(*({unit.cls for unit in one} for one in made))
        for unit in (unit for one in made for unit in one if unit.cls in in_all):
            self._built.setdefault(unit.cls, []).append(unit)

    def _found_in(self, build: Build) -> Iterator[tuple[Occurrence, tuple[Site, ...]]]:
        project, compiler = self._project, self._compiler
        for unit, path in build.unit.closure():
            occurrences = self._occurrences(unit)
            if isinstance(unit, Compiled):
                where = Definition(unit.site.source.path, unit.function.original.qualified_name)
                self._reached.add(where)
                if unit in compiler.crashes:
                    self._crashes[where] = compiler.crashes[unit]
                    continue
            for occurrence in occurrences:
                if self._is_only_counted(occurrence):
                    self._like_calls |= (
                        {occurrence.at} if project.owns(occurrence.at.path) else set()
                    )
                else:
                    yield from (
                        (each, path) for each in findings.in_project(occurrence, path, project)
                    )

    def _is_only_counted(self, occurrence: Occurrence) -> bool:
        """A partial `*_like` call that the target accepts is a finding only on request."""
        problem, rule = occurrence.problem, occurrence.rule
        if not isinstance(problem, problems.PartialLikeOptions) or problem.rejected:
            return False
        return {rule.code, rule.name}.isdisjoint(self._project.settings.select)

    def _add_root(self, candidate: Candidate, value: eager.Value | None) -> Root:
        defined = value.cls if isinstance(value, eager.Instance) else value
        defined = defined.original if isinstance(defined, eager.Function) else defined
        builder = _definition(candidate.builder.original) if candidate.builder else None
        name = getattr(defined, "name", "").rpartition(".")[2] or (
            builder.name if builder else candidate.at.text
        )
        stem = f"{self._namespace.path}::{name}"
        is_module = value is None or (isinstance(value, eager.Instance) and value.is_module)
        root = Root(
            key=f"{stem}#{next(self._ordinals[stem])}",
            name=name,
            kind="module"
            if is_module
            else "function"
            if isinstance(value, eager.Function | eager.External)
            else "class",
            reason=candidate.reason,
            at=candidate.at.tight_span,
            definition=_definition(defined)
            if isinstance(defined, eager.Class | eager.Function)
            else None,
            builder=builder,
            arguments=tuple(_literals(value)) if isinstance(value, eager.Instance) else (),
        )
        self._roots.append(root)
        return root


def _mentions(classes: list[eager.Class], text: str) -> Counter[str]:
    """How often code has each one's name, not counting `super(Name, self)` and `__all__`."""
    # The search skips quickly to a first letter, which is mostly a capital.
    initials = "".join(sorted({cls.name[0] for cls in classes}))
    return Counter(re.findall(rf"""[{initials}](?<![\w"'].)(?<!super\(.)\w*""", text))


def _definition(defined: eager.Class | eager.Function) -> Definition:
    return Definition(defined.site.source.path, defined.qualified_name)


def _literals(instance: eager.Instance) -> Iterator[tuple[str, str]]:
    for name, value in instance.arguments.items():
        try:
            text = repr(eager.concrete(value))
        except eager.NotConcreteError:
            continue
        if value != eager.NONE and "inf" not in text and "nan" not in text and text != "()":
            yield name, text
