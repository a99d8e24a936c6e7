"""Time tslint beside TorchFix, and beside one round of importing torch and scripting.

Every figure is a ratio of wall-clock times from this one run. docs/performance.md gives the
set-up and the results. Run it with the interpreter that has tslint and torch.
"""

import argparse
import compileall
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from speed_inputs import GROWTH, NANOGPT_EXPORT

import tslint

TSLINT = str(Path(sys.executable).with_name("tslint"))
CHECK = (TSLINT, "check", "--all-modules")
RUNS = 5


class Cost(NamedTuple):
    seconds: float
    # Of the largest process.
    megabytes: float


class Row(NamedTuple):
    work: str
    cost: Cost
    comparison: str
    holds: bool


def measure(
    command: Sequence[str], folder: Path, runs: int = RUNS, before: Callable[[], object] = int
) -> Cost:
    """The median time and the highest memory."""
    costs = []
    for _ in range(runs):
        before()
        with tempfile.TemporaryFile() as output:
            started = time.perf_counter()
            process = subprocess.Popen(command, cwd=folder, stdout=output, stderr=output)
            _, status, usage = os.wait4(process.pid, 0)
            costs.append(Cost(time.perf_counter() - started, usage.ru_maxrss / 1024))
            process.returncode = os.waitstatus_to_exitcode(status)
            if process.returncode not in (0, 1):
                output.seek(0)
                sys.exit(f"{output.read().decode()[-2000:]}\n{' '.join(command)} failed")
    return Cost(statistics.median(c.seconds for c in costs), max(c.megabytes for c in costs))


def precompile() -> None:
    """pip does this for every package that it installs, but not for an editable one."""
    compileall.compile_dir(Path(tslint.__file__).parent, quiet=1)


def against_torchfix(work: str, cost: Cost, torchfix: Cost, needed: int) -> Row:
    ratio = torchfix.seconds / cost.seconds
    comparison = f"{ratio:.0f} times as fast as TorchFix ({torchfix.seconds:.2f} s)"
    return Row(work, cost, comparison, ratio >= needed and cost.megabytes < 400)


def repository(folder: Path, *originals: Path) -> Path:
    """A copy to work in, so that no input is changed and no cache is left beside it."""
    (folder / ".git").mkdir(parents=True)
    for original in originals:
        if original.is_dir():
            skipped = shutil.ignore_patterns("__pycache__", ".tslint_cache", "*.so*")
            shutil.copytree(original, folder / original.name, ignore=skipped)
        else:
            shutil.copy(original, folder)
    return folder


def edit(file: Path) -> Callable[[], object]:
    return lambda: file.write_text(file.read_text("utf-8") + "# edited\n", "utf-8")


def timm(options: argparse.Namespace, scratch: Path) -> Iterator[Row]:
    folder = repository(scratch, options.packages / "timm")
    torchfix = measure((options.torchfix, "timm"), folder, runs=1)
    cold = measure((*CHECK, "--no-cache", "timm"), folder, runs=3)
    yield against_torchfix("timm, no cache", cold, torchfix, 15)
    measure((*CHECK, "timm"), folder, runs=1)
    yield against_torchfix("timm, cached", measure((*CHECK, "timm"), folder), torchfix, 250)
    changed = measure((*CHECK, "timm"), folder, before=edit(folder / "timm/models/vgg.py"))
    yield against_torchfix("timm, cached, `models/vgg.py` edited", changed, torchfix, 100)


def torchvision(options: argparse.Namespace, scratch: Path) -> Iterator[Row]:
    folder = repository(scratch, options.packages / "torchvision")
    torchfix = measure((options.torchfix, "torchvision/models"), folder, runs=1)
    cold = measure((*CHECK, "--no-cache", "torchvision/models"), folder)
    yield against_torchfix("torchvision's `models/`, no cache", cold, torchfix, 15)


def hook(options: argparse.Namespace, scratch: Path) -> Iterator[Row]:
    """The hook's command on a file, against the same in a project that excludes all the rest."""
    folder = repository(scratch, options.packages / "timm")
    for name in ("models/resnet.py", "layers/drop.py"):
        command = (*CHECK, "--no-cache", f"timm/{name}")
        alone = measure((*command, "--exclude", "*.py", "--exclude", f"!timm/{name}"), folder)
        cost = measure(command, folder)
        ratio = cost.seconds / alone.seconds
        comparison = f"{ratio:.1f} times that file alone ({alone.seconds:.2f} s)"
        yield Row(f"The hook on timm's `{name}`, no cache", cost, comparison, ratio <= 2)


def model(options: argparse.Namespace, scratch: Path) -> Iterator[Row]:
    folder = repository(scratch, options.nanogpt / "model.py")
    torchfix = measure((options.torchfix, "model.py"), folder)
    cold = measure((TSLINT, "check", "--no-cache", "model.py"), folder)
    yield against_torchfix("nanoGPT's `model.py`, no cache", cold, torchfix, 3)
    cached = measure((TSLINT, "check", "model.py"), folder, runs=2 * RUNS + 1)
    yield against_torchfix("nanoGPT's `model.py`, cached", cached, torchfix, 8)


def fix(options: argparse.Namespace, scratch: Path) -> Iterator[Row]:
    def restore() -> None:
        shutil.copy(options.nanogpt / "model.py", scratch)

    (repository(scratch) / "export.py").write_text(NANOGPT_EXPORT)
    one_round = measure((sys.executable, "export.py"), scratch, before=restore)
    cost = measure((TSLINT, "fix", "--unsafe-fixes", "--no-cache"), scratch, before=restore)
    scripts = subprocess.run((sys.executable, "export.py"), cwd=scratch, capture_output=True)
    ratio = cost.seconds / one_round.seconds
    comparison = f"{ratio:.1f} rounds of import and script ({one_round.seconds:.2f} s)"
    holds = ratio <= 3 and scripts.returncode == 0
    yield Row("`fix --unsafe-fixes` on nanoGPT, verified", cost, comparison, holds)


def growth(options: argparse.Namespace, scratch: Path) -> Iterator[Row]:
    for index, (what, files) in enumerate(GROWTH.items()):
        costs = []
        for scale in (1, 10):
            folder = repository(scratch / f"{index}-{scale}")
            for name, text in files(scale).items():
                (folder / name).write_text(text)
            costs.append(measure((*CHECK, "--no-cache"), folder, runs=3))
        slower, larger = (big / small for small, big in zip(*costs, strict=True))
        comparison = f"{slower:.1f} times the time, {larger:.1f} times the memory"
        yield Row(what, costs[1], comparison, max(slower, larger) <= 12)


BENCHMARKS = {each.__name__: each for each in (timm, torchvision, model, hook, fix, growth)}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    path = {"type": lambda text: Path(text).absolute(), "required": True}
    parser.add_argument("--torchfix", type=os.path.abspath, required=True, help="its executable")
    parser.add_argument("--packages", help="the folder that holds timm and torchvision", **path)
    parser.add_argument("--nanogpt", help="a clone of karpathy/nanoGPT", **path)
    parser.add_argument("--only", nargs="+", choices=BENCHMARKS, default=list(BENCHMARKS))
    options = parser.parse_args()
    precompile()
    print("| Work | Seconds | MB | Comparison | Goal |\n|---|---:|---:|---|---|")
    missed = 0
    for name in options.only:
        with tempfile.TemporaryDirectory() as scratch:
            for work, cost, comparison, holds in BENCHMARKS[name](options, Path(scratch)):
                figures = f"{cost.seconds:.2f} | {cost.megabytes:.0f}"
                verdict = "met" if holds else "missed"
                print(f"| {work} | {figures} | {comparison} | {verdict} |", flush=True)
                missed += not holds
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
