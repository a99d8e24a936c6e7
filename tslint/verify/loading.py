"""Having an interpreter load an archive without the project, and reading what it says."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import cast

from tslint.verify.client import Worker
from tslint.verify.verdicts import Toolchain
from tslint.verify.worker.archive_messages import ArchiveRequest, Loading, Replayed

_TOO_NEW = re.compile(r"file with version (\d+), but the maximum supported version .*? is (\d+)")
_MOST_NAMED = 8
_TOO_OLD = "Make the archive with a torch that is no newer than the runtime's, or update that"
_LINK_IT = "The runtime must link or load the library that defines its custom operators"


@dataclass(frozen=True)
class Loaded:
    toolchain: Toolchain
    # Why it does not load, as the rest of a sentence. None if it does.
    error: str | None
    # What to do about that, where its cause is known.
    advice: str | None
    # The operators that no libtorch has.
    custom_operators: tuple[str, ...]
    runs: tuple[Replayed, ...]
    # Why the calls came to no end.
    crash: str | None

    @property
    def fault(self) -> str | None:
        """The first thing that keeps this runtime from standing in for eager mode."""
        if self.error:
            return f"cannot load it: {self.error}"
        for run in self.runs:
            reason = run["problem"]["reason"]
            if run["outcome"] == "raises" and run["is_example"]:
                return f"raises in `{run['call']}`: {reason}"
            if run["outcome"] == "differs" and not run["is_random"]:
                return f"differs from eager mode in `{run['call']}`: {reason}"
        return self.crash and f"cannot run it: {self.crash}"


def load(worker: Worker, archive: Path, recording: Path | None = None) -> Loaded:
    """With a recording, also make its calls. The worker should not preload libraries."""
    report = worker.ask(
        ArchiveRequest(
            job="archives",
            root=str(archive),
            path=[],
            folders=[],
            output=str(archive),
            texts={},
            recipes=[],
            configuration=0,
            arguments=None,
            archive=str(archive),
            recording=str(recording) if recording else None,
        )
    )
    assert worker.toolchain is not None
    loading = cast(Loading, report.get("result", {}))
    needs = loading.get("needs")
    missing, custom = (needs["missing"], needs["custom"]) if needs else ([], [])
    error = advice = None
    if "loads" not in loading:
        reason = loading["error"]["reason"] if "error" in loading else report["died"]
        error = _obstacles(reason, missing) or reason
        if error is not reason:
            is_old = _TOO_NEW.search(reason) or set(missing) - set(custom)
            advice = _TOO_OLD if is_old else _LINK_IT
    runs, crash = tuple(loading.get("runs", ())), None if error else report.get("died")
    return Loaded(worker.toolchain, error, advice, tuple(custom), runs, crash)


def _listed(names: list[str]) -> str:
    shown = ", ".join(f"`{each}`" for each in names[:_MOST_NAMED])
    return f"{shown} and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else shown


def _obstacles(reason: str, missing: list[str]) -> str | None:
    """torch names only the first obstacle, and in the words of its own source."""
    lacks = f"it lacks {_listed(missing)}"
    if found := _TOO_NEW.search(reason):
        too_new = f"it reads formats up to {found[2]}, and the archive has format {found[1]}"
        return f"{too_new}; {lacks}" if missing else too_new
    return lacks if any(each in reason for each in missing) else None
