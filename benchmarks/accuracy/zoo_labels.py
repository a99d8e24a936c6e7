"""Ask the real compiler about the builder functions of timm and torchvision.

Run it with an interpreter that has both. It prints a JSON object for each builder, which
`zoo.py` reads. Models are built on the meta device, so no weights are made or fetched.
"""

import argparse
import inspect
import io
import json
import os
import sys
import warnings

import timm
import torch
import torchvision


def builders(per_file):
    by_file = {}
    everything = [timm.models.model_entrypoint(name) for name in timm.list_models()]
    everything += map(torchvision.models.get_model_builder, torchvision.models.list_models())
    for builder in everything:
        by_file.setdefault(inspect.getsourcefile(inspect.unwrap(builder)), []).append(builder)
    for path, found in by_file.items():
        step = -(-len(found) // per_file)
        yield from ((path, builder) for builder in found[::step])


def verdict(builder):
    keywords = {"weights_backbone": None}
    accepted = inspect.signature(builder).parameters
    try:
        with torch.device("meta"):
            model = builder(**{key: value for key, value in keywords.items() if key in accepted})
    except Exception as error:
        return "unbuilt", str(error)
    try:
        torch.jit.save(torch.jit.script(model), io.BytesIO())
    except Exception as error:
        return "rejected", f"{type(error).__name__}: {error}"
    return "accepted", ""


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--per-file", type=int, default=3, help="builders to take from each file")
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)
    for path, builder in builders(parser.parse_args().per_file):
        # The compiler remembers classes, so each model gets a process of its own.
        if os.fork() == 0:
            outcome, message = verdict(builder)
            row = {"path": path, "name": builder.__name__, "verdict": outcome}
            print(json.dumps(row | {"message": message[:1500]}), flush=True)
            os._exit(0)
        os.wait()


if __name__ == "__main__":
    sys.exit(main())
