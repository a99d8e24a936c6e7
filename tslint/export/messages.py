"""What `export` and its worker say to each other, as JSON in the files of one folder."""

from __future__ import annotations

from typing import TypedDict

REQUEST, REPORT, OUTPUT, RECORDING = "request.json", "report.jsonl", "output.txt", "calls.pt"
# Set in the worker, so that a file which exports when it is imported does not start another.
NESTING_VARIABLE = "TSLINT_EXPORTING"

Place = tuple[str, int]


class Request(TypedDict):
    # The example function: its file, that file's dotted name, and its own name.
    file: str
    module: str
    function: str
    # What goes before the interpreter's own `sys.path`.
    path: list[str]
    method: str
    # Where to write. tslint's own process moves the files into place.
    archive: str
    test_data: str | None
    # The files that they will then replace.
    replaced: list[str]


class Remark(TypedDict):
    text: str
    place: Place | None


class Failure(TypedDict):
    message: str
    help: str | None
    # The innermost first, whether or not it is the project's.
    places: list[Place]


class Checked(TypedDict):
    """What the fresh process found in an archive that passed."""

    signatures: list[str]
    operators: list[str]
    custom_operators: list[str]
    # The shared libraries that define the custom ones.
    libraries: list[str]
    named_devices: list[str]
    # How many calls agreed with eager mode, and at how many sets of sizes.
    calls: int
    sizes: int
    # The calls that eager mode takes and the archive does not, each with its error.
    rejected: list[tuple[str, str]]
    # How many runs of each were compared, where only their distribution can agree.
    samples: int


class Report(TypedDict, total=False):
    """It arrives in pieces, so a crash loses only the rest."""

    doing: str
    torch: str
    # The request cannot be carried out, whatever the model is like.
    error: str
    internal_error: str
    # How many bytes had been printed when the example function returned.
    printed: int
    model: str
    # Where the exported method is defined.
    definition: Place | None
    is_training: bool
    source: str
    fixed: list[Remark]
    raising: list[Remark]
    failure: Failure
    checked: Checked
    finished: bool
