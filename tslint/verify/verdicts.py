"""What the real compiler made of a root, as plain data."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

from tslint.diagnostics import Diagnostic, Root
from tslint.verify.worker.messages import Stage

STAGES: tuple[Stage, ...] = ("script", "save", "load", "run", "agrees")


class Toolchain(NamedTuple):
    """The interpreter and the torch that gave a verdict."""

    python: Path
    torch: str


class StageResult(NamedTuple):
    status: Literal["passed", "failed", "skipped"]
    reason: str | None = None


@dataclass(frozen=True)
class Verdict:
    """How far one root got."""

    root: Root
    # Has every stage.
    stages: Mapping[Stage, StageResult]
    # Where the instance came from, as a phrase: "built as `Net(width=4)`". None if none was built.
    instance: str | None = None
    # The calls that were compared, each like "x: float32[4, 4], mask: None".
    inputs: tuple[str, ...] = ()
    # Such as how the archive's `state_dict` keys differ from the model's.
    notes: tuple[str, ...] = ()
    # Which of an example's entries or a loop's rounds it is, if there are several: "entry 2".
    configuration: str | None = None
    # Whether eager mode behaves as in the revision that it was held against, if there is one.
    unchanged: StageResult | None = None

    @property
    def name(self) -> str:
        return f"{self.root.name} ({self.configuration})" if self.configuration else self.root.name

    @property
    def columns(self) -> dict[str, StageResult]:
        """The stages, and the comparison with a revision."""
        stages = {str(stage): result for stage, result in self.stages.items()}
        return stages | {"unchanged": self.unchanged} if self.unchanged else stages

    @property
    def failed(self) -> bool:
        return any(result.status == "failed" for result in self.columns.values())

    @property
    def reached_compiler(self) -> bool:
        """False if the root could not be imported or built, and so is neither good nor bad."""
        return self.stages["script"].status != "skipped"


@dataclass(frozen=True)
class ArchiveVerdict:
    """What a file that exists already is, and what it asks of a runtime."""

    path: Path
    # As "a TorchScript archive in format 3", and "torch 2.1 or later".
    kind: str
    writer: str | None
    # None unless it is a whole TorchScript archive, and then the rest is known too.
    loaded_by: Toolchain | None = None
    loads: bool = False
    signatures: tuple[str, ...] = ()
    # Every operator that it names, and those of them that libtorch lacks.
    operators: tuple[str, ...] = ()
    custom_operators: tuple[str, ...] = ()
    # `map_location` moves the weights, but changes no device that code or an attribute names.
    weight_devices: tuple[str, ...] = ()
    named_devices: tuple[str, ...] = ()


@dataclass(frozen=True)
class VerifyOutcome:
    verdicts: tuple[Verdict, ...]
    # One for each failure, at the user's line.
    diagnostics: tuple[Diagnostic, ...]
    # None if there was no root.
    toolchain: Toolchain | None
    archives: tuple[ArchiveVerdict, ...] = ()
