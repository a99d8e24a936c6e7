"""Findings that a fix has brought, as opposed to those that it has only uncovered."""

import ast
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import cached_property
from pathlib import Path

from tslint import intents
from tslint.diagnostics import Diagnostic
from tslint.edits import edits_of
from tslint.edits.splices import Range, differences
from tslint.spans import Span
from tslint.syntax.flow import use_def
from tslint.syntax.nodes import Function
from tslint.syntax.outline import outline
from tslint.syntax.source import Source
from tslint.verify.fix_loop.choices import kind_and_scope
from tslint.verify.fix_loop.steps import Round, Step

_WHATEVER_THE_TYPES = ("python-only-call", "installed-code")


def new_findings(before: Sequence[Diagnostic], after: Sequence[Diagnostic]) -> list[Diagnostic]:
    old, new = Counter(map(_identity, before)), Counter(map(_identity, after))
    return [each for each in after if new[_identity(each)] > old[_identity(each)]]


def brought_findings(
    steps: Sequence[Step],
    remaining: Sequence[Diagnostic],
    may_be_fixed: Callable[[Diagnostic], bool],
) -> Iterator[tuple[Step, Diagnostic]]:
    """The steps that one of `remaining` is due to: it lies in their code, or contradicts a type."""
    left = {_identity(each): each for each in remaining}
    by_file: dict[tuple[Round, Path], list[Step]] = defaultdict(list)
    for step in steps:
        for path in step.paths:
            by_file[step.round, path].append(step)
    for each in dict.fromkeys(step.round for step in steps):
        changes: dict[Path, _Change] = {}
        for finding in each.new_findings:
            path, final = finding.at.path, left.get(_identity(finding))
            if final is None or (each, path) not in by_file:
                continue
            if path not in changes:
                changes[path] = _Change(each, path, by_file[each, path])
            change = changes[path]
            culprits = list(change.writers_of(finding))
            is_about_types = final.severity == "error" and final.name not in _WHATEVER_THE_TYPES
            if not culprits and is_about_types and not may_be_fixed(final):
                culprits = list(change.annotators_of(finding))
            yield from ((step, final) for step in culprits)


def _identity(finding: Diagnostic) -> Hashable:
    return kind_and_scope(finding), finding.message


class _Change:
    """What one round did to one file."""

    def __init__(self, round: Round, path: Path, steps: Sequence[Step]) -> None:
        self._round = round
        self._steps = steps
        self._old = round.before.source(path)
        self._new = self._old.with_text(round.texts[path])
        self._edited: dict[Step, list[Range]] = {}

    @cached_property
    def _splices(self) -> list[tuple[Range, Range]]:
        """Each changed stretch, in the old text and in the new."""
        found, shift = [], 0
        for (start, end), text in differences(self._old.text, self._new.text):
            found.append((Range(start, end), Range(start + shift, start + shift + len(text))))
            shift += len(text) - (end - start)
        return found

    def writers_of(self, finding: Diagnostic) -> Iterator[Step]:
        at = _range(finding.at, self._new)
        line = self._new.line(finding.at.start.row).strip()
        for old, new in self._splices:
            if not new.overlaps(at) or self._was_there(finding, old, line):
                continue
            for step in self._steps:
                places = [step.diagnostic.at, *map(intents.anchor, step.fix.intents)]
                own = (_range(each, self._old) for each in places if each.path == self._old.path)
                starts, ends = zip(old, *(each for each in own if _meet(each, old)), strict=True)
                # A finding that reaches further out is about the code around the edit.
                reach = Range(new.start + min(starts) - old.start, new.end + max(ends) - old.end)
                if reach.contains(at) and self._edits(step, old):
                    yield step

    def annotators_of(self, finding: Diagnostic) -> Iterator[Step]:
        """Those that gave a type to a variable which the finding's expression works on."""
        places = outline(self._new)
        node = places.find(finding.at, ast.expr)
        function = places.enclosing(node, ast.FunctionDef) if node else None
        if node is None or function is None:
            return
        parent = places.parent(node)
        is_operand = isinstance(parent, ast.Call | ast.Compare | ast.Subscript | ast.BinOp)
        around = [node, parent] if parent and is_operand else [node]
        operands = [node, *(each for part in around for each in ast.iter_child_nodes(part))]
        for annotation in {a for each in operands for a in _annotations(each, function, self._new)}:
            at = _range(self._new.span(annotation), self._new)
            for old, new in self._splices:
                if new.overlaps(at):
                    yield from (step for step in self._steps if self._edits(step, old))

    def _was_there(self, finding: Diagnostic, old: Range, line: str) -> bool:
        """Whether its line has only been moved, or the finding has only been reworded."""
        first, last = (self._old.position(each).row for each in old)
        if line in (self._old.line(row).strip() for row in range(first, last + 1)):
            return True
        return any(
            kind_and_scope(each) == kind_and_scope(finding)
            and _meet(_range(each.at, self._old), old)
            for each in self._round.old_findings
        )

    def _edits(self, step: Step, stretch: Range) -> bool:
        if step not in self._edited:
            edits = edits_of(step.fix, self._round.before)
            own = (each.at for each in edits if each.at.path == self._old.path)
            self._edited[step] = [_range(each, self._old) for each in own]
        return any(_meet(each, stretch) for each in self._edited[step])


def _annotations(node: ast.AST, function: Function, source: Source) -> Iterator[ast.expr]:
    """Those that give a variable its type, be it as an item of what a loop goes over."""
    for definition in use_def(function).definitions(node):
        match definition, outline(source).statement(definition):
            case ast.arg(annotation=ast.expr() as annotation), _:
                yield annotation
            case _, ast.AnnAssign(annotation=annotation):
                yield annotation
            case _, ast.For(iter=ast.Name() as items) if items.lineno < getattr(node, "lineno", 0):
                yield from _annotations(items, function, source)


def _range(span: Span, source: Source) -> Range:
    return Range(source.offset(span.start), source.offset(span.end))


def _meet(a: Range, b: Range) -> bool:
    return a.start <= b.end and b.start <= a.end
