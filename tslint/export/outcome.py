"""What came of an export, as plain data."""

from dataclasses import dataclass
from pathlib import Path

from tslint.diagnostics import Diagnostic
from tslint.export.findings import Note
from tslint.verify import Toolchain


@dataclass(frozen=True)
class Archive:
    """An archive that has passed, and what its user should know."""

    path: Path
    # Each method, the entry first, as `forward(x: Tensor) -> Tensor`.
    signatures: tuple[str, ...]
    # What was fixed to the examples' value, and the lines that now raise.
    fixed: tuple[Note, ...]
    raising: tuple[Note, ...]
    # Calls that eager mode takes and the archive does not, each with its error.
    rejected: tuple[tuple[str, str], ...]
    # Every operator that it names; those that libtorch lacks; the libraries that have these.
    operators: tuple[str, ...]
    custom_operators: tuple[str, ...]
    libraries: tuple[Path, ...]
    # Devices that its code names, and that `map_location` does not change.
    named_devices: tuple[str, ...]
    is_training: bool
    # How many calls agreed with eager mode, and at how many sets of sizes.
    calls: int
    sizes: int
    # If not 0, results were compared by their distribution over this many runs.
    samples: int


@dataclass(frozen=True)
class ExportOutcome:
    # The model's class, or the example function if that gave none.
    name: str
    # None if it was refused, and then there is a diagnostic.
    archive: Archive | None
    diagnostics: tuple[Diagnostic, ...]
    toolchain: Toolchain
    # The other interpreter that has loaded and run the archive.
    runtime: Toolchain | None = None
    # The generated Python and the test data, if they were written.
    emitted: Path | None = None
    test_data: Path | None = None
    # The end of what the example function printed.
    output: str = ""
