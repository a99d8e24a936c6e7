"""Asking the real compiler, in a worker process under the project's own interpreter."""

from tslint.verify.client import Limits, Worker
from tslint.verify.process import TorchMissing
from tslint.verify.progress import Progress
from tslint.verify.roots import verify
from tslint.verify.verdicts import (
    STAGES,
    StageResult,
    Toolchain,
    Verdict,
    VerifyOutcome,
)
from tslint.verify.worker.messages import Stage

__all__ = [
    "STAGES",
    "Limits",
    "Progress",
    "Stage",
    "StageResult",
    "Toolchain",
    "TorchMissing",
    "Verdict",
    "VerifyOutcome",
    "Worker",
    "verify",
]
