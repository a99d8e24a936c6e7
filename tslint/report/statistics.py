"""How often each rule was broken."""

import json
from collections import Counter
from collections.abc import Sequence

from tslint.diagnostics import Diagnostic
from tslint.report import FORMATS_FOR_PEOPLE
from tslint.report.wording import SEVERITY_COLOURS, aligned, as_text, bold

STATISTICS_FORMATS = (*FORMATS_FOR_PEOPLE, "json")


def statistics(diagnostics: Sequence[Diagnostic], output_format: str) -> str:
    counts = Counter((each.code, each.name, each.severity) for each in diagnostics)
    fixable = Counter((each.code, each.severity) for each in diagnostics if each.fixes)
    rows = [
        (count, code, name, severity, fixable[code, severity])
        for (code, name, severity), count in sorted(counts.items(), key=lambda c: (-c[1], c[0]))
    ]
    if output_format == "json":
        keys = ("count", "code", "name", "severity", "fixable")
        return json.dumps([dict(zip(keys, row, strict=True)) for row in rows], indent=2) + "\n"
    cells = [
        (
            f"{count:5}",
            bold(code, SEVERITY_COLOURS[severity]),
            name,
            severity,
            f"{fixes} with a fix" if fixes else "",
        )
        for count, code, name, severity, fixes in rows
    ]
    return as_text(aligned(cells))
