"""From the user's function to a checked archive."""

from __future__ import annotations

import os
import warnings
from collections.abc import Callable, Iterable
from itertools import chain

import torch

from tslint.export.findings import Location, Note, Refusal
from tslint.export.messages import Place, Remark, Report, Request
from tslint.export.specialiser import Specialised, specialise
from tslint.export.worker import state
from tslint.export.worker.checking import Check
from tslint.export.worker.examples import (
    BadRequest,
    Example,
    example_from,
    example_function,
    watch_for_reading,
)
from tslint.export.worker.runtime import Runtime
from tslint.export.worker.series import refusal_for, run_examples
from tslint.verify.worker.contents import WRITER

Reporter = Callable[[Report], None]


def run(request: Request, folder: str, report: Reporter) -> None:
    """Call it in a process that has not imported the project, and has run no tensor operation."""
    report({"torch": str(torch.__version__)})
    runtime = Runtime()
    try:
        _export(request, runtime, folder, report)
    except BadRequest as error:
        report({"error": str(error)})
    except Refusal as refusal:
        places = [_place(each) for each in reversed(refusal.stack)]
        help = refusal.advice or None
        report({"failure": {"message": refusal.reason, "help": help, "places": places}})
    finally:
        runtime.close()


def _export(request: Request, runtime: Runtime, folder: str, report: Reporter) -> None:
    method, archive = request["method"], request["archive"]
    example = _example(request, report)
    is_training = example.model.training
    report({"model": example.name, "definition": example.definition, "is_training": is_training})
    warnings.simplefilter("ignore")
    if any(
        map(torch.nn.parameter.is_lazy, chain(example.model.parameters(), example.model.buffers()))
    ):
        # A lazy layer gets its weights in its first call.
        run_examples(example, method)
    weights = state.fingerprints(example.model)
    report({"doing": f"Compiling {example.name}"})
    result = _specialised(example, method)
    fixed, raising = _remarks(result.fixed), _remarks(result.raising)
    report({"doing": "Saving", "source": result.source, "fixed": fixed, "raising": raising})
    try:
        result.module.save(archive, _extra_files={WRITER: torch.__version__})
    except Exception as error:
        raise refusal_for(error, "it cannot be saved") from None
    check = Check(example, method, archive, runtime, folder, lambda doing: report({"doing": doing}))
    checked = check.run(weights)
    if request["test_data"]:
        check.write_test_data(request["test_data"])
    report({"checked": checked})


def _example(request: Request, report: Reporter) -> Example:
    report({"doing": f"Running {request['function']}"})
    opened = watch_for_reading(request["replaced"])
    try:
        result = example_function(request)()
    except BadRequest:
        raise
    except (Exception, SystemExit) as error:
        raise refusal_for(error, "its function failed") from None
    finally:
        report({"printed": os.fstat(1).st_size})
    if opened:
        raise BadRequest(
            f"`{request['function']}` opens {min(opened)}, which would be overwritten. "
            "Write to another file."
        )
    return example_from(result, request["method"])


def _specialised(example: Example, method: str) -> Specialised:
    try:
        return specialise(example.model, example.calls, method)
    except Exception:
        # If the example itself is at fault, that is the thing to say.
        run_examples(example, method)
        raise


def _remarks(notes: Iterable[Note]) -> list[Remark]:
    return [
        Remark(text=each.text, place=_place(each.location) if each.location else None)
        for each in notes
    ]


def _place(location: Location) -> Place:
    return location.file, location.line
