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
TOO_OLD = "Make the archive with a torch that is no newer than the runtime's, or update that"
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
        error = reason = loading["error"]["reason"] if "error" in loading else report["died"]
        too_new = _TOO_NEW.search(reason)
        # torch names only the first obstacle, and in the words of its own source.
        if too_new or any(each in reason for each in missing):
            error = shortcomings(missing, (int(too_new[2]), int(too_new[1])) if too_new else None)
            advice = TOO_OLD if too_new or set(missing) - set(custom) else _LINK_IT
    runs, crash = tuple(loading.get("runs", ())), None if error else report.get("died")
    return Loaded(worker.toolchain, error, advice, tuple(custom), runs, crash)


def shortcomings(missing: list[str], formats: tuple[int, int] | None) -> str | None:
    """Of a runtime. `formats` are the newest that it reads and the archive's, if that is newer."""
    named = ", ".join(f"`{each}`" for each in missing[:_MOST_NAMED])
    more = f" and {len(missing) - _MOST_NAMED} more" if len(missing) > _MOST_NAMED else ""
    too_new = formats and "it reads formats up to {}, and the archive has format {}".format(
        *formats
    )
    return "; ".join(filter(None, [named and f"it lacks {named}{more}", too_new or ""])) or None
