"""Runs the `use.py` of each folder that is named, in a fork of its own, and prints its result."""

import json
import os
import runpy
import sys
import warnings
from pathlib import Path
from unittest import mock  # noqa: F401

import numpy
import torch
from torch.utils._pytree import tree_map

sys.path.append(str(Path(__file__).parent.parent))
from fork_server import plain


def outcome(folder):
    os.chdir(folder)
    sys.path.insert(0, folder)
    torch.manual_seed(0)
    numpy.random.seed(0)
    try:
        result = runpy.run_path("use.py")["result"]
    except Exception as error:
        return {"error": f"{type(error).__name__}: {error}"}
    shapes = tree_map(lambda v: list(v.shape) if getattr(v, "is_meta", False) else v, result)
    return {"result": plain(shapes)}


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)
    # What these import on first use is then there in every child.
    torch.optim.SGD([torch.zeros(1, requires_grad=True)], 0.1)
    for line in sys.stdin:
        if os.fork() == 0:
            print(json.dumps(outcome(line.strip())), flush=True)
            os._exit(0)
        os.wait()
