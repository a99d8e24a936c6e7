"""Calls functions that need torch, each in a fork of this one process. A script.

Each line of input is `[file, function, *arguments]`, and each line of output is the result.
"""

import json
import os
import runpy
import sys
import tempfile
import traceback
import warnings

import torch

from tslint.export.messages import Request
from tslint.export.worker import job


def in_fork(function, *arguments):
    """Its result, which goes through JSON, or {"crashed": why}."""
    reader, writer = os.pipe()
    if (child := os.fork()) == 0:
        try:
            answer = json.dumps(function(*arguments))
        except BaseException:
            answer = json.dumps({"crashed": traceback.format_exc()})
        with os.fdopen(writer, "w") as pipe:
            pipe.write(answer)
        os._exit(0)
    os.close(writer)
    with os.fdopen(reader) as pipe:
        text = pipe.read()
    status = os.waitpid(child, 0)[1]
    return json.loads(text) if text else {"crashed": f"status {status}"}


def export(file, archive):
    """The worker's report on the function `example` of a file."""
    request = Request(
        file=file,
        module="model",
        function="example",
        path=[],
        method="forward",
        archive=archive,
        test_data=None,
        replaced=[],
    )
    report = {}
    with tempfile.TemporaryDirectory() as folder:
        job.run(request, folder, report.update)
    return report


def prepare():
    warnings.simplefilter("ignore")
    # The child of a process that has used a thread pool hangs.
    torch.set_num_threads(1)
    # What the first compilation builds is then there in every child.
    torch.jit.script(torch.nn.Identity())


def _call(file, function, *arguments):
    return runpy.run_path(file, run_name="forked")[function](*arguments)


if __name__ == "__main__":
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    prepare()
    for line in sys.stdin:
        print(json.dumps(in_fork(_call, *json.loads(line))), file=answers, flush=True)
