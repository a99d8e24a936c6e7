"""What `verify` found in files that exist already."""

import textwrap
from collections.abc import Iterator, Sequence

from tslint.report.places import filename
from tslint.report.wording import aligned, bold, counted, printable
from tslint.verify.verdicts import ArchiveVerdict

_WIDTH = 84


def archive_table(verdicts: Sequence[ArchiveVerdict]) -> Iterator[str]:
    for verdict in verdicts:
        writer = f", written by {verdict.writer}" if verdict.writer else ""
        yield f"{bold(printable(filename(verdict.path)))} is {printable(verdict.kind + writer)}."
        if verdict.loaded_by:
            rows = [
                [f"  {title if not number else ''}", printable(line)]
                for title, lines in _facts(verdict)
                for number, line in enumerate(lines)
            ]
            yield from aligned(rows)


def archive_summary(verdicts: Sequence[ArchiveVerdict]) -> Iterator[str]:
    if verdicts:
        loading = sum(each.loads for each in verdicts)
        colour = "green" if loading == len(verdicts) else None
        yield bold(f"{loading} of {counted(len(verdicts), 'file')} loaded.", colour)


def _facts(verdict: ArchiveVerdict) -> Iterator[tuple[str, Sequence[str]]]:
    assert verdict.loaded_by is not None
    yield "methods", verdict.signatures or ["none"]
    own = (each for each in verdict.operators if each not in verdict.custom_operators)
    yield "operators", textwrap.wrap(", ".join(own), _WIDTH) or ["none"]
    yield "custom operators", verdict.custom_operators
    devices = [f"weights on {', '.join(verdict.weight_devices)}"] * bool(verdict.weight_devices)
    if verdict.named_devices:
        named = ", ".join(verdict.named_devices)
        devices.append(f"{named} in its code or attributes, whatever `map_location` says")
    yield "devices", devices or ["none"]
    python, torch = verdict.loaded_by
    answer = "yes" if verdict.loads else "no"
    yield "loads", [f"{answer}, with torch {torch} ({filename(python)})"]
