"""Runs test programs eagerly and scripted. A script for any interpreter that has torch.

Each line of input is a program's path, and each line of output says what became of it. The
compiler remembers what it has seen, so every program gets a process of its own.
"""

import collections.abc
import enum
import gc
import io
import json
import os
import runpy
import signal
import sys
import types
import warnings
from unittest import mock

import torch


def plain(value):
    """A result as JSON, with all that a caller could tell apart."""
    if isinstance(value, torch.Tensor):
        numbers = value.detach().to_dense() if value.is_sparse else value.detach()
        facts = [str(value.dtype), list(value.shape), value.requires_grad]
        return {"Tensor": [*facts, plain(numbers.flatten().tolist())]}
    if isinstance(value, enum.Enum):
        return value.name
    if isinstance(value, (list, tuple)):
        return [plain(each) for each in value]
    if isinstance(value, collections.abc.Mapping):
        return {"dict": [[plain(key), plain(each)] for key, each in value.items()]}
    if isinstance(value, complex):
        return {"complex": [value.real, value.imag]}
    return value if value is None or isinstance(value, (int, float, str)) else repr(value)


def examples(program):
    torch.manual_seed(0)
    given = program["example"]()
    return given if isinstance(given, list) else [given]


def observe(program, target, args, kwargs=None):
    """The results, and the arguments afterwards, in eval mode and then in training mode."""
    seen = []
    for training in (False, True) if isinstance(target, torch.nn.Module) else (None,):
        if training is not None:
            target.train(training)
        torch.manual_seed(0)
        result = program["use"](target) if "use" in program else target(*args, **kwargs or {})
        seen.append(plain([result, args]))
    return seen


def eager(path, report):
    with mock.patch("torch.jit.script", lambda target: target):
        program = runpy.run_path(path)
        built = examples(program)
    report["keys"] = [list(getattr(target, "state_dict", dict)()) for target, *_ in built]
    report["eager"] = [observe(program, *each) for each in built]


def scripted(path, report):
    report["stage"] = "script"
    module = sys.modules["program"] = types.ModuleType("program")
    module.__file__ = path
    with open(path, "rb") as file:
        exec(compile(file.read(), path, "exec", dont_inherit=True), vars(module))
    results = []
    for target, *arguments in examples(vars(module)):
        report["stage"] = "script"
        compiled = target if is_compiled(target) else torch.jit.script(target)
        report["stage"] = "save"
        archive = reloaded(compiled, report)
        report["stage"] = "run"
        # An archive has lost a function's defaults, and the Python side that `use` may show.
        is_whole = isinstance(target, torch.nn.Module) and "use" not in vars(module)
        results.append(observe(vars(module), archive if is_whole else compiled, *arguments))
    report["scripted"] = results


def is_compiled(target):
    return isinstance(target, (torch.jit.ScriptModule, torch._C.ScriptFunction))


def reloaded(compiled, report):
    archive = io.BytesIO()
    torch.jit.save(compiled, archive)
    report["stage"] = "load"
    return torch.jit.load(io.BytesIO(archive.getvalue()))


def attempt(path):
    report = {}
    for mode in (eager, scripted):
        try:
            mode(path, report)
        except Exception as error:
            report[f"{mode.__name__}_error"] = f"{type(error).__name__}: {error}"
    return report


def serve():
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    warnings.simplefilter("ignore")
    # The child of a process that has used a thread pool hangs.
    torch.set_num_threads(1)
    # What the first compilation imports is then there in every child.
    reloaded(torch.jit.script(torch.nn.Identity()), {})
    gc.freeze()
    for line in sys.stdin:
        if os.fork() == 0:
            signal.alarm(60)
            print(json.dumps(attempt(line.strip())), file=answers, flush=True)
            os._exit(0)
        status = os.wait()[1]
        if status:
            death = {"stage": "script", "scripted_error": f"died with status {status}"}
            print(json.dumps(death), file=answers, flush=True)


if __name__ == "__main__":
    serve()
