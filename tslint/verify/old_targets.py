"""What an archive asks of a `target-torch` that is older than the torch at hand, by the tables."""

import zipfile
from pathlib import Path

from tslint.project import Project
from tslint.tables import release_of, tables_for
from tslint.verify.loading import TOO_OLD, shortcomings
from tslint.verify.worker import contents

HELP = f"{TOO_OLD}. `--runtime` asks that torch itself"
# The newest file format that a release reads, where that has been tried.
_NEWEST_FORMAT = {(1, 4): 2}


def unmet_by_target(archive: Path, torch: str, project: Project) -> str | None:
    """Why the target would not load what `torch` does, as a clause. None if no reason is known."""
    target = project.settings.target_torch
    # A runtime that is at hand has the last word.
    if not target or project.runtime or release_of(target) >= release_of(torch):
        return None
    with zipfile.ZipFile(archive) as file:
        operators, format = contents.needs(file).operators, contents.format_of(file)

    def has(version: str, operator: str) -> bool:
        return any(table.operator(operator) for table in tables_for(version))

    missing = [each for each in operators if has(torch, each) and not has(target, each)]
    newest = _NEWEST_FORMAT.get(release_of(target), format)
    reasons = shortcomings(missing, (newest, format) if format > newest else None)
    return reasons and f"the target, torch {target}, would not load it: {reasons}"
