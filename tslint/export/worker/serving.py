"""Answering the one request of this process."""

from __future__ import annotations

import json
import os
import sys
import traceback

from tslint.export.messages import REPORT, REQUEST, Report

_OLDEST_TORCH = (2, 1)


def serve(folder: str) -> None:
    answers = os.open(os.path.join(folder, REPORT), os.O_WRONLY | os.O_APPEND)

    def report(facts: Report) -> None:
        os.write(answers, f"{json.dumps(facts)}\n".encode())

    try:
        if unfit := _why_unfit():
            report({"error": f"{sys.executable} {unfit}"})
        else:
            from tslint.export.worker.job import run

            with open(os.path.join(folder, REQUEST), "rb") as request:
                run(json.load(request), folder, report)
    except BaseException:
        report({"internal_error": traceback.format_exc()})
    report({"finished": True})
    # The user's threads must not keep it alive, and tearing torch down takes long.
    os._exit(0)


def _why_unfit() -> str | None:
    try:
        import torch
    except Exception as error:
        return (
            f"has no usable torch ({type(error).__name__}: {error}). Activate the project's "
            "environment, name its interpreter with `--python`, or install torch."
        )
    if tuple(map(int, torch.__version__.split(".")[:2])) < _OLDEST_TORCH:
        return f"has torch {torch.__version__}, and `export` needs 2.1 or later"
    return None
