"""Loading an archive as a runtime does: in a process that has never seen the project."""

from __future__ import annotations

import zipfile
from typing import TYPE_CHECKING, Any, Callable, Sequence

import torch

from . import contents, recordings
from .errors import explained
from .programs import Workspace
from .serving import report

if TYPE_CHECKING:
    from .archive_messages import ArchiveRequest, Loading, Replayed, Requirements

# Those of libtorch's own operators. A package that is imported here may have added others.
_BUILT_IN = {
    "aten",
    "prim",
    "cuda",
    "quantized",
    "_quantized",
    "sparse",
    "prepacked",
    "mkldnn",
    "mkldnn_prepacked",
    "mkl",
    "onednn",
    "profiler",
}
# The compiler reads these itself.
_SYNTAX = {"aten::list", "aten::dict", "prim::RaiseException", "prim::unchecked_cast"}


def run(workspace: Workspace, request: ArchiveRequest) -> None:
    """The job. It reports a `Loading` as its result, and again whenever it knows more."""
    loading: Loading = {"needs": requirements(request["archive"])}
    report(doing="load", result=loading)
    try:
        archive = load(request["archive"])
    except Exception as error:
        loading["error"] = explained(error)
    else:
        loading["loads"] = True
        if request["recording"]:
            report(doing="run", result=loading)
            calls = recordings.load(request["recording"])
            loading["runs"], _ = replayed(archive, lambda: load(request["archive"]), calls)
    report(result=loading)


def requirements(path: str) -> Requirements:
    with zipfile.ZipFile(path) as archive:
        methods, operators, weight_devices, named_devices = contents.needs(archive)
    return {
        "operators": operators,
        "custom": [each for each in operators if each.partition("::")[0] not in _BUILT_IN],
        "missing": [each for each in operators if not _has_operator(each)],
        "methods": methods,
        "weight_devices": weight_devices,
        "named_devices": named_devices,
    }


def load(path: str, device: str | None = "cpu") -> Any:
    return torch.jit.load(path, map_location=device)  # type: ignore[no-untyped-call]


def replayed(
    archive: Any, reload: Callable[[], Any], calls: Sequence[recordings.Recorded]
) -> tuple[list[Replayed], Any]:
    """What became of each call, and the copy of the archive that made the last one."""
    runs = []
    for call in calls:
        archive = reload() if call.restarts else archive
        runs.append(_replayed(archive, call))
    return runs, archive


def _replayed(archive: Any, call: recordings.Recorded) -> Replayed:
    run: Replayed = {
        "call": str(call),
        "is_example": call.is_example,
        "is_random": bool(call.draws),
        "outcome": "agrees",
        "problem": {"reason": "", "places": []},
    }
    try:
        found = recordings.replay(archive, call)
    except Exception as error:
        run["outcome"], run["problem"] = "raises", explained(error)
    else:
        if found:
            run["outcome"], run["problem"]["reason"] = "differs", found
    return run


def _has_operator(name: str) -> bool:
    return name in _SYNTAX or bool(torch._C._jit_get_schemas_for_operator(name))
