"""Answering requests, each in a process of its own.

A request is a line of JSON. The answer is a series of JSON objects that add up to a report, so
what was found before a crash is kept. The last of them holds the key "exit".
"""

from __future__ import annotations

import faulthandler
import gc
import json
import os
import select
import shutil
import signal
import sys
import tempfile
import traceback
import warnings
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from typing import Unpack

    from .messages import Envelope, Report

_answers = -1


def report(**facts: Unpack[Report]) -> None:
    os.write(_answers, f"\n{json.dumps(facts)}\n".encode())


def is_out_of_memory(error: BaseException) -> bool:
    text = str(error)
    return isinstance(error, MemoryError) or "allocate memory" in text or "bad_alloc" in text


def serve(scratch: str) -> None:
    global _answers
    # The user's code gets neither end of the conversation.
    requests, _answers = os.fdopen(os.dup(0), "rb"), os.dup(1)
    nowhere = os.open(os.devnull, os.O_RDWR)
    os.dup2(nowhere, 0)
    os.dup2(nowhere, 1)
    warnings.simplefilter("ignore")
    gc.disable()
    try:
        import torch
    except Exception as error:
        report(no_torch=f"{type(error).__name__}: {error}", exit=1)
        return
    from .releases import restore_public_names

    reason = restore_public_names()
    if reason:
        report(no_torch=reason, exit=1)
        return
    from . import jobs

    # The child of a process that has used a thread pool hangs.
    torch.set_num_threads(1)
    jobs.warm_up()
    gc.freeze()
    gc.enable()
    os.dup2(nowhere, 2)
    report(torch=str(torch.__version__), exit=0)
    for line in requests:
        envelope: Envelope = json.loads(line)
        folder = tempfile.mkdtemp(dir=scratch)
        if not hasattr(os, "fork"):
            # The client sees this process end, and starts another.
            _attempt(envelope, folder)
        gc.disable()
        jobs.preload(envelope["preload"])
        jobs.precompile(envelope["precompile"], envelope["request"])
        # Or each child would search them for garbage, and so copy their memory.
        gc.freeze()
        gc.enable()
        status = _in_child(envelope, folder, requests.fileno())
        shutil.rmtree(folder, ignore_errors=True)
        if status is None:
            break
        report(exit=status)
    shutil.rmtree(scratch, ignore_errors=True)
    os._exit(0)


def _in_child(envelope: Envelope, folder: str, requests: int) -> int | None:
    """The child's exit status, negative for a signal. None if the client has gone meanwhile."""
    ended, alive = os.pipe()
    child = os.fork()
    if child == 0:
        _attempt(envelope, folder)
    os.close(alive)
    # The client says nothing while it waits, so its pipe is readable only once it is closed.
    abandoned = requests in select.select([ended, requests], [], [])[0]
    os.close(ended)
    if abandoned:
        os.kill(child, signal.SIGKILL)
    status = os.waitpid(child, 0)[1]
    if abandoned:
        return None
    return -os.WTERMSIG(status) if os.WIFSIGNALED(status) else os.WEXITSTATUS(status)


def _attempt(envelope: Envelope, folder: str) -> None:
    from . import jobs

    try:
        # Unlike a signal handler, this watchdog also ends a loop inside the compiler.
        faulthandler.dump_traceback_later(envelope["seconds"], exit=True, file=2)
        _cap_memory(envelope["memory"])
        os.chdir(folder)
        tempfile.tempdir = os.environ["TMPDIR"] = folder
        jobs.do(envelope["request"])
        report(finished=True)
    except BaseException as error:
        if is_out_of_memory(error):
            report(out_of_memory=True)
        report(internal_error=traceback.format_exc())
    finally:
        os._exit(0)


def _cap_memory(allowance: int | None) -> None:
    if sys.platform == "linux" and allowance:
        import resource

        page = resource.getpagesize()
        with open("/proc/self/statm") as statistics:
            in_use = int(statistics.read().split()[5]) * page
        cap = in_use + allowance
        inherited = resource.getrlimit(resource.RLIMIT_DATA)[0]
        if inherited == resource.RLIM_INFINITY or cap < inherited:
            resource.setrlimit(resource.RLIMIT_DATA, (cap, cap))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
