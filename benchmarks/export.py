#!/usr/bin/env python3
"""Measure `tslint export` beside tracing and `torch.export`. See docs/export.md."""

from __future__ import annotations

import argparse
import copy
import importlib
import os
import re
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import torch
from torch.utils._pytree import tree_leaves, tree_map_only

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE / "accuracy"))

import judge  # noqa: E402
from cases import Case, labelled_cases  # noqa: E402

from tslint.export.messages import Report, Request  # noqa: E402
from tslint.export.worker import job  # noqa: E402
from tslint.verify.worker.instances import seed  # noqa: E402
from tslint.verify.worker.nesting import leaves  # noqa: E402

Call = tuple[Any, dict[str, Any]]
ANSWERS = ("right", "refused", "raises", "wrong", "crashed")
BUILD = """

def build():
    import random, numpy, torch
    random.seed(0), numpy.random.seed(0), torch.manual_seed(0)
    model, args, kwargs = example()
    return torch.nn.Module.train(model, False), tuple(args), kwargs
"""
TORCH_EXPORT = """
import runpy, sys, torch
from torch.utils._pytree import tree_leaves
model, args, *kwargs = runpy.run_path(sys.argv[1])[sys.argv[2]]()
shapes = torch.export.ShapesCollection()
for tensor in filter(torch.is_tensor, tree_leaves((args, kwargs))):
    shapes[tensor] = [torch.export.Dim.AUTO] * tensor.dim()
torch.export.save(torch.export.export(model, args, *kwargs, dynamic_shapes=shapes), sys.argv[3])
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    jobs = parser.add_subparsers(required=True)
    modules = jobs.add_parser("paritybench", help="the labelled modules that do not script")
    modules.add_argument("corpus", type=Path, help="the `generated` folder")
    modules.add_argument("--every", type=int, default=1, metavar="N", help="take every Nth")
    modules.add_argument("--start", type=int, default=0, metavar="N", help="skip this many first")
    modules.add_argument("--only", default="", metavar="REGEX", help="by name or kind")
    modules.add_argument("--ways", nargs="+", choices=WAYS, default=list(WAYS))
    modules.add_argument("--keep", type=Path, metavar="DIR", help="leave each module's file here")
    modules.set_defaults(run=paritybench)
    models = jobs.add_parser("speed", help="time whole commands, and calls of their archives")
    models.add_argument("examples", nargs="*", metavar="FILE.py::FUNCTION")
    models.set_defaults(run=speed)
    options = parser.parse_args()
    options.run(options)


def paritybench(options: argparse.Namespace) -> None:
    judge.SECONDS = 300
    header, *rows = (HERE / "accuracy" / "paritybench-labels.tsv").read_text().splitlines()
    failing = [row for row in rows if "\taccepted\t" not in row][options.start :: options.every]
    # Each child is then spared the compiler's own start.
    torch.jit.script(torch.nn.Identity())
    with tempfile.TemporaryDirectory() as scratch:
        labels = Path(scratch, "labels.tsv")
        labels.write_text("\n".join([header, *filter(re.compile(options.only).search, failing)]))
        cases = list(labelled_cases(options.corpus, labels))
        folders = [(options.keep or Path(scratch)).resolve() / case.name for case in cases]
        usable = [each for each, case in zip(folders, cases, strict=True) if prepared(each, case)]
        for way in options.ways:
            if way == "torch.export":
                importlib.import_module("torch._dynamo")
            results = [outcome(way, folder) for folder in usable]
            count = Counter(each["verdict"] for each in results)
            seconds = [each["seconds"] for each in results if "seconds" in each] or [0]
            print(
                f"{way}: modules={len(usable)} right={100 * count['right'] / len(usable):.1f}%",
                *(f"{answer}={count[answer]}" for answer in ANSWERS[1:]),
                f"median_seconds={statistics.median(seconds):.2f}",
                flush=True,
            )


def prepared(folder: Path, case: Case) -> bool:
    folder.mkdir(parents=True, exist_ok=True)
    source = f"{case.without_main().source}\n\n{case.example}{BUILD}"
    (folder / "case.py").write_text(source, encoding="utf-8")
    (folder / "weights.pt").unlink(missing_ok=True)
    return judge.isolated(record, folder)["verdict"] == "recorded"


def outcome(way: str, folder: Path) -> dict[str, Any]:
    result = judge.isolated(WAYS[way], folder)
    if result["verdict"] == "written":
        result |= judge.isolated(lambda: compare(torch.jit.load(folder / "model.pt"), folder))
    if way == "tslint" and result["verdict"] != "right":
        print(f"{folder.name}: {result['verdict']}: {result.get('message', '')}"[:400], flush=True)
    return result


def built(folder: Path) -> tuple[torch.nn.Module, Any, dict[str, Any]]:
    """With the recorded weights, once there are some: `torch.empty` gives others each time."""
    sys.path.insert(0, str(folder))
    model, args, kwargs = importlib.import_module("case").build()
    if (folder / "weights.pt").exists():
        model.load_state_dict(torch.load(folder / "weights.pt"))
    return model, args, kwargs


def record(folder: Path) -> dict[str, Any]:
    """Eager mode's answers. These calls are not the ones that `export` checks itself with."""
    model, args, kwargs = built(folder)
    for parameter in filter(torch.is_floating_point, model.parameters()):
        sane = parameter.data.nan_to_num(0, 0, 0)
        parameter.data = sane.where(sane.abs() < 1e3, 0) + 0.05 * torch.rand_like(sane)
    torch.save(model.state_dict(), folder / "weights.pt")
    with open(folder / "case.py", "a", encoding="utf-8") as file:
        file.write(
            "\n\ndef trained():\n    model, args, kwargs = build()\n"
            f"    model.load_state_dict(torch.load({str(folder / 'weights.pt')!r}))\n"
            "    return model, args, kwargs\n"
        )
    calls = [(args, kwargs)]
    for call in other_calls((args, kwargs)):
        with suppress(Exception):
            answer(built(folder)[0], call)
            calls.append(call)
    model, recorded = built(folder)[0], []
    for call in calls * 2:
        try:
            # What changes with Python's seed cannot be compared value by value.
            recorded.append((call, answer(model, call), draws_outside_torch()))
        except Exception:
            break
    torch.save(recorded, folder / "calls.pt")
    return {"verdict": "recorded" if recorded else "broken"}


def other_calls(call: Call) -> Iterator[Call]:
    def remade(change: Callable[[int, int], int]) -> Call:
        def remake(tensor: torch.Tensor) -> torch.Tensor:
            shape = [change(axis, size) for axis, size in enumerate(tensor.shape)]
            if tensor.is_floating_point():
                return 1.5 * torch.rand(shape, dtype=tensor.dtype) - 0.3
            return tensor.flatten()[torch.randint(tensor.numel(), shape)]

        return tree_map_only(torch.Tensor, remake, call)

    yield remade(lambda axis, size: size)
    yield remade(lambda axis, size: 3 if axis == 0 else size)
    yield remade(lambda axis, size: size * 3 // 2 if axis >= 2 else size)
    yield remade(lambda axis, size: size + 3 if axis == 1 else size)
    yield remade(lambda axis, size: size + 3 if axis == 2 else size)
    yield remade(lambda axis, size: size + 2)
    yield remade(lambda axis, size: size * 3 if axis == 3 else size)


def answer(model: Any, call: Call) -> list[Any]:
    args, kwargs = copy.deepcopy(call)
    seed(1)
    return [leaf.value for leaf in leaves(model(*args, **kwargs)) if not leaf.is_optional]


def draws_outside_torch() -> bool:
    def draw() -> tuple[float, float]:
        return sys.modules["random"].random(), sys.modules["numpy"].random.random()

    after = draw()
    seed(1)
    return after != draw()


def compare(model: Any, folder: Path) -> dict[str, Any]:
    """A wrong result outranks an exception."""
    result = {"verdict": "right"}
    for call, expected, is_random in torch.load(folder / "calls.pt", weights_only=False):
        try:
            actual = answer(model, call)
        except Exception as error:
            result = {"verdict": "raises", "message": str(error).strip().rpartition("\n")[2]}
            continue
        try:
            if not is_random:
                torch.testing.assert_close(actual, expected, rtol=1e-4, atol=1e-5, equal_nan=True)
        except (AssertionError, TypeError) as error:
            return {"verdict": "wrong", "message": " ".join(str(error).split())}
    return result


def by_tslint(folder: Path) -> dict[str, Any]:
    """What the command's worker does once it has imported torch."""
    file, archive = str(folder / "case.py"), str(folder / "model.pt")
    request = Request(
        file=file,
        module="case",
        function="trained",
        path=[],
        method="forward",
        archive=archive,
        test_data=None,
        replaced=[],
    )
    report: Report = {}
    started = processor_seconds()
    try:
        job.run(request, os.getcwd(), report.update)
    except Exception as error:
        return {"verdict": "crashed", "message": repr(error)}
    if "checked" not in report:
        failure = report["failure"]
        return {"verdict": "refused", "message": f"{failure['places'][:1]} {failure['message']}"}
    return {"verdict": "written", "seconds": processor_seconds() - started}


def by_tracing(folder: Path) -> dict[str, Any]:
    def trace(model: Any, args: Any, kwargs: dict[str, Any]) -> None:
        inputs = {"example_kwarg_inputs": kwargs} if kwargs else {"example_inputs": args}
        torch.jit.trace(model, **inputs, strict=False, check_trace=False).save(folder / "model.pt")

    return captured(trace, folder)[1]


def by_torch_export(folder: Path) -> dict[str, Any]:
    def export(model: Any, args: Any, kwargs: dict[str, Any]) -> Any:
        shapes = torch.export.ShapesCollection()
        for tensor in filter(torch.is_tensor, tree_leaves((args, kwargs))):
            shapes[tensor] = [torch.export.Dim.AUTO] * tensor.dim()
        return torch.export.export(model, args, kwargs, dynamic_shapes=shapes)

    program, result = captured(export, folder)
    return result | compare(program.module(), folder) if program else result


def captured(capture: Callable[..., Any], folder: Path) -> tuple[Any, dict[str, Any]]:
    started = processor_seconds()
    try:
        made = capture(*built(folder))
    except Exception:
        return None, {"verdict": "refused"}
    return made, {"verdict": "written", "seconds": processor_seconds() - started}


WAYS = {"tslint": by_tslint, "trace": by_tracing, "torch.export": by_torch_export}


def speed(options: argparse.Namespace) -> None:
    own = HERE / "export_models.py"
    names = re.findall(r"(?m)^def ([a-z]\w*)", own.read_text(encoding="utf-8"))
    ratios, slowdowns = [], []
    for example in options.examples or [f"{own}::{name}" for name in names]:
        file, _, function = example.rpartition("::")
        with tempfile.TemporaryDirectory() as scratch:
            archive = f"{scratch}/model.pt"
            ours = command_seconds("-m", "tslint", "export", example, "--output", archive)
            theirs = command_seconds("-c", TORCH_EXPORT, file, function, f"{archive}2")
            slowdown = ours and call_ratio(file, function, archive)
        ratios += [ours / theirs] if ours and theirs else []
        slowdowns += [slowdown] if slowdown else []
        shown = (f"{each:.2f}" if each else "refused" for each in (ours, theirs, slowdown))
        print("{}: export={} torch.export={} archive/eager={}".format(function, *shown), flush=True)
    print(
        f"median export/torch.export={statistics.median(ratios):.2f}",
        f"worst archive/eager={max(slowdowns):.2f}",
    )


def command_seconds(*arguments: str) -> float | None:
    started = processor_seconds()
    environment = os.environ | {"OMP_NUM_THREADS": "1"}
    done = subprocess.run([sys.executable, *arguments], env=environment, capture_output=True)
    return None if done.returncode else processor_seconds() - started


def call_ratio(file: str, function: str, archive: str) -> float:
    """The archive's time for the example over eager mode's: the best of calls made in turns."""
    sys.path.insert(0, str(Path(file).parent))
    model, args, *kwargs = getattr(importlib.import_module(Path(file).stem), function)()
    times: dict[Any, list[float]] = {torch.jit.load(archive): [], model: []}
    with torch.no_grad():
        for _ in range(15):
            for target, taken in times.items():
                started = time.process_time()
                target(*args, **dict(*kwargs))
                taken.append(time.process_time() - started)
    scripted, eager = map(min, times.values())
    return scripted / eager


def processor_seconds() -> float:
    """Of this process and of those that it has waited for."""
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(each.ru_utime + each.ru_stime for each in usages)


if __name__ == "__main__":
    main()
