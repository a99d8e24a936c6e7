"""What a run covered, and what it found."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from tslint.diagnostics import Diagnostic, Root
from tslint.driver import Analysis
from tslint.project import Project
from tslint.report.notes import has_safe_fix
from tslint.report.places import Place, filename
from tslint.report.wording import bold, counted, printable

OUT_OF_MEMORY = "there is not enough memory. Check fewer files at once, or exclude large ones."
_NAMED_ROOTS = 3
_MODULE = re.compile(r"Module\)\s*:")
# The tables know this too, but a cached run loads none.
FIRST_WITHOUT_SCRIPT = (2, 16)


def check_summary(analysis: Analysis, project: Project) -> Iterator[str]:
    yield from coverage(analysis, project)
    if diagnostics := analysis.diagnostics:
        yield f"Found {tally(diagnostics)}.{_fixable(diagnostics)}"
    elif analysis.roots and not analysis.crashes:
        yield bold("No problems found.", "green")


def coverage(analysis: Analysis, project: Project) -> Iterator[str]:
    files = counted(len(analysis.files), "file")
    if not analysis.files:
        yield (
            bold("Nothing was checked:", "yellow")
            + " there is no Python file, or all are excluded."
        )
    elif not analysis.roots:
        is_hopeless = analysis.implied_all_modules or project.settings.all_modules
        advice = "" if is_hopeless else ", or pass `--all-modules`"
        yield (
            bold("Nothing was checked:", "yellow")
            + f" no root reaches the code in {files}. Name one as `file.py::Name`{advice}."
        )
    else:
        if analysis.implied_all_modules:
            yield "No scripted model was found, so every `nn.Module` was checked."
        version = (
            f"torch {project.target_torch}"
            if project.target_torch
            else "the newest torch that can script"
        )
        yield f"Checked {files} from {roots_by_name(analysis.roots)}, for {version}."
        if not project.environment.is_obvious:
            lack = "" if project.torch_version else ", which has no torch"
            yield f"The interpreter is {printable(filename(project.python))}{lack}; see `--python`."
        if _leaves_all_modules_out(analysis, project):
            yield "No `nn.Module` is scripted, so none was checked; `--all-modules` checks them."
    for at in sorted(analysis.unresolved)[:_NAMED_ROOTS]:
        yield (
            bold("Not checked:", "yellow")
            + f" tslint cannot tell what is scripted at {Place.of(at, project).to_row}."
            " Name its class as `file.py::Name`, or run `tslint verify`."
        )
    target = project.target_torch
    if target and _release(target) >= FIRST_WITHOUT_SCRIPT:
        yield f"torch {target} has no `torch.jit.script`: script with an older release."
    installed = project.torch_version
    if target and installed and _release(target) < _release(installed):
        yield (
            f"The project's torch {installed} is newer, and torch {target} may not load the "
            "archives that it writes. `tslint verify` names what the target lacks."
        )
    if analysis.partial_like_calls and project.settings.target_torch is None:
        calls = counted(len(analysis.partial_like_calls), "`*_like` call")
        yield f"{calls} would need a rewrite for torch 1.4 and older; see `--target-torch 1.4`."


def _release(version: str) -> tuple[int, ...]:
    return tuple(map(int, version.split(".")[:2]))


def _leaves_all_modules_out(analysis: Analysis, project: Project) -> bool:
    """One scripted helper would otherwise make a project of broken models look clean."""
    if project.settings.all_modules or analysis.implied_all_modules:
        return False
    is_asked_for = any(root.kind == "module" or root.reason == "named" for root in analysis.roots)
    return not is_asked_for and any(_MODULE.search(project.text(path)) for path in analysis.files)


def roots_by_name(roots: Sequence[Root]) -> str:
    names = list(dict.fromkeys(printable(root.name) for root in roots))
    shown = [*names[:_NAMED_ROOTS], "..."] if len(names) > _NAMED_ROOTS else names
    return f"{counted(len(roots), 'root')} ({', '.join(shown)})"


def tally(diagnostics: Sequence[Diagnostic]) -> str:
    counts = Counter(diagnostic.severity for diagnostic in diagnostics)
    return bold(" and ".join(counted(count, noun) for noun, count in sorted(counts.items())))


def crash_reports(analysis: Analysis, *, with_tracebacks: bool) -> Iterator[str]:
    for (path, name), traceback in analysis.crashes:
        lines = [printable(line) for line in traceback.splitlines()]
        where = printable(f"`{name}` in {filename(path)}" if name else filename(path))
        if is_out_of_memory(lines[-1]):
            yield f"{bold('tslint:', 'red')} {where} was not checked: {OUT_OF_MEMORY}"
        else:
            yield f"{bold('internal error:', 'red')} {where} was not checked: {lines[-1]}"
        if with_tracebacks:
            yield from (f"  {line}" for line in lines)


def is_out_of_memory(error: str) -> bool:
    """By the last line of a traceback. A stack or a library without room has its own words."""
    words = "^MemoryError|can't start new thread|Cannot allocate memory|failed to map segment"
    return bool(re.search(words, error))


def _fixable(diagnostics: Sequence[Diagnostic]) -> str:
    safe = sum(map(has_safe_fix, diagnostics))
    unsafe = sum(bool(each.fixes) for each in diagnostics) - safe
    if safe and unsafe:
        return f" `tslint fix` can repair {safe:,}, and {unsafe:,} more with `--unsafe-fixes`."
    if safe or unsafe:
        return f" `tslint fix{' --unsafe-fixes' if unsafe else ''}` can repair {safe + unsafe:,}."
    return ""
