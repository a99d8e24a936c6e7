"""What an archive takes, what it takes for granted, and what it was held to."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from click import style

from tslint.export.findings import Note
from tslint.export.outcome import Archive, ExportOutcome
from tslint.report.places import filename
from tslint.report.wording import bold, counted, printable

_MOST_ITEMS = 12
# The errors of a guard, and of a call that does not fit the signature.
_TOLD_ABOVE = re.compile(r"tslint export: |\bDeclaration: |^\w+\(\) Expected a value of type")
_MOST_OUTPUT_LINES = 20


def export_summary(outcome: ExportOutcome) -> Iterator[str]:
    printed = outcome.output.splitlines()[-_MOST_OUTPUT_LINES:]
    yield from (style(f"| {printable(line.expandtabs())}", dim=True) for line in printed)
    archive = outcome.archive
    if archive:
        yield from _contents(archive)
        yield from _evidence(archive, outcome)
    for what, path in (("generated code", outcome.emitted), ("test data", outcome.test_data)):
        if path:
            yield f"Wrote the {what} to {_name(path)}."
    if archive:
        kilobytes = archive.path.stat().st_size / 1e3
        size = f"{kilobytes:.0f} kB" if kilobytes < 1e3 else f"{kilobytes / 1e3:,.1f} MB"
        yield bold(
            f"Exported {printable(outcome.name)} to {_name(archive.path)} ({size}).", "green"
        )
    else:
        yield bold("No archive was written.", "red")


def _contents(archive: Archive) -> Iterator[str]:
    yield from _section("Methods", archive.signatures, most=len(archive.signatures))
    yield from _section("Fixed to the examples; anything else raises", map(_note, archive.fixed))
    yield from _section("Lines that now raise; no example runs them", map(_note, archive.raising))
    # One call stands for all whose errors differ only in their numbers.
    calls: dict[str, str] = {}
    for call, error in archive.rejected:
        if not _TOLD_ABOVE.search(error):
            calls.setdefault(re.sub(r"\d+", "", error), f"{call}: {error}")
    rejected = calls.values()
    yield from _section("Calls that eager mode takes and the archive does not", rejected)
    if archive.custom_operators:
        libraries = (f"defined in {filename(each)}" for each in archive.libraries)
        needs = [*archive.custom_operators, *libraries]
        yield from _section("Operators that the runtime must supply", needs, most=len(needs))
    else:
        yield "It needs no operator beyond libtorch's own."
    if devices := [each for each in archive.named_devices if each != "cpu"]:
        yield f"Its code names {', '.join(devices)}, which `map_location` does not change."
    if archive.is_training:
        yield (
            f"{bold('The model is in training mode.', 'yellow')} For inference, "
            "return `model.eval()`."
        )


def _evidence(archive: Archive, outcome: ExportOutcome) -> Iterator[str]:
    sizes = f"at {archive.sizes} sets of sizes" if archive.sizes > 1 else "at the example's sizes"
    yield (
        f"Loaded without the project by torch {outcome.toolchain.torch}, it agrees with eager "
        f"mode in {counted(archive.calls, 'call')}, {sizes}."
    )
    if archive.samples:
        yield (
            f"No seed makes the two draw the same random numbers, so {archive.samples} runs of "
            "each were compared by their distribution."
        )
    if outcome.runtime:
        python, torch = outcome.runtime
        yield f"It also loads and runs with torch {torch} ({_name(python)})."


def _section(title: str, items: Iterable[str], most: int = _MOST_ITEMS) -> Iterator[str]:
    lines = list(dict.fromkeys(items))
    if lines:
        yield bold(f"{title}:")
        yield from (f"  {printable(line)}" for line in lines[:most])
    if len(lines) > most:
        yield f"  and {len(lines) - most} more, which `tslint.api.export` lists"


def _note(note: Note) -> str:
    at = note.location
    return f"{filename(Path(at.file))}:{at.line}: {note.text}" if at else note.text


def _name(path: Path) -> str:
    return printable(filename(path))
