"""What tslint and the real compiler each say of a program that defines `target`."""

import importlib.util
import io
import os
import sys
import warnings

from tslint.checks import Examiner
from tslint.project import Project, load_settings

# These rules tell of failures at run time, and the programs are not run.
AT_RUN_TIME = ("TS603", "TS7", "TS8")
INVALID = "invalid"


def of_tslint(paths, **settings):
    """For each file, its errors as `code message` with their rows."""
    import torch

    release = ".".join(torch.__version__.split(".")[:2])
    settings = load_settings(paths[0].parent, target_torch=release, **settings)
    examiner = Examiner(Project(settings))
    for path in paths:
        examination = examiner.examine(path)
        assert not examination.crashes, (path, examination.crashes[0][1])
        yield [
            found
            for found in examination.diagnostics
            if found.severity == "error" and not found.code.startswith(AT_RUN_TIME)
        ]


def of_compiler(path):
    """None if it scripts, saves and loads; INVALID if it cannot be imported; else the error.

    Each attempt has a process of its own, as the compiler remembers classes and can crash.
    """
    import torch

    reader, writer = os.pipe()
    with warnings.catch_warnings(action="ignore"):
        child = os.fork()
    if child == 0:
        try:
            os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
            torch.set_num_threads(1)
            os.write(writer, _attempt(torch, path).encode())
        finally:
            os._exit(0)
    os.close(writer)
    with os.fdopen(reader) as pipe:
        answer = pipe.read()
    os.waitpid(child, 0)
    return None if answer == "accepted" else answer or INVALID


def _attempt(torch, path):
    warnings.simplefilter("ignore")
    try:
        spec = importlib.util.spec_from_file_location(path.stem, path)
        module = sys.modules[path.stem] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
    except Exception:
        return INVALID
    try:
        archive = io.BytesIO()
        torch.jit.save(torch.jit.script(module.target), archive)
        torch.jit.load(io.BytesIO(archive.getvalue()))
    except Exception as error:
        return f"{type(error).__name__}: {error}"[:20_000]
    return "accepted"
