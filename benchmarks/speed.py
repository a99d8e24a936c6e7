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

from speed_inputs import GROWTH, NANOGPT_EXPORT, SCRIPT_EXAMPLE

import tslint
from tslint.project import load_settings

TSLINT = str(Path(sys.executable).with_name("tslint"))
CHECK = (TSLINT, "check", "--all-modules")
RUNS = 5
MAX_MEGABYTES = 1000
# How many times as fast as TorchFix each must be. For any other tree it is 15.
TREES = {
    "timm": 30,
    "torchvision/models": 20,
    "monai/networks": 20,
    "kornia": 20,
    "transformers": 20,
}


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
    comparison = (
        f"{ratio:.{0 if ratio > 10 else 1}f} times as fast as TorchFix ({torchfix.seconds:.2f} s)"
    )
    return Row(work, cost, comparison, ratio >= needed and cost.megabytes < MAX_MEGABYTES)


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


def tree(options: argparse.Namespace, scratch: Path, target: str) -> Iterator[Row]:
    """A package or a part of one, whole; then its model file of median size; then its fixes."""
    folder = repository(
        scratch / target.replace("/", "-"), options.packages / Path(target).parts[0]
    )
    torchfix = measure((options.torchfix, target), folder, runs=1)
    cold = measure((*CHECK, "--no-cache", target), folder, runs=3)
    yield against_torchfix(f"`{target}`, no cache", cold, torchfix, TREES.get(target, 15))

    models = (
        path for path in (folder / target).rglob("*.py") if b"def forward(" in path.read_bytes()
    )
    files = sorted((path.stat().st_size, str(path.relative_to(folder))) for path in models)
    _, file = files[len(files) // 2]
    alone = measure((*CHECK, "--no-cache", file), folder)
    yield against_torchfix(f"`{file}`", alone, measure((options.torchfix, file), folder, runs=3), 3)

    command = (TSLINT, "fix", "--diff", "--no-verify", "--all-modules", "--no-cache", target)
    fixing = measure(command, folder, runs=1)
    ratio = fixing.seconds / cold.seconds
    holds = ratio <= 4 and fixing.megabytes < MAX_MEGABYTES
    yield Row(f"`fix --diff --no-verify {target}`", fixing, f"{ratio:.1f} times its check", holds)

    if target == "timm":
        measure((*CHECK, target), folder, runs=1)
        yield against_torchfix("`timm`, cached", measure((*CHECK, target), folder), torchfix, 250)
        changed = measure((*CHECK, target), folder, before=edit(folder / "timm/models/vgg.py"))
        yield against_torchfix("`timm`, cached, `models/vgg.py` edited", changed, torchfix, 100)


def trees(options: argparse.Namespace, scratch: Path) -> Iterator[Row]:
    for target in options.trees:
        yield from tree(options, scratch, target)


def model(options: argparse.Namespace, scratch: Path) -> Iterator[Row]:
    folder = repository(scratch, options.nanogpt / "model.py")
    torchfix = measure((options.torchfix, "model.py"), folder)
    cold = measure((TSLINT, "check", "--no-cache", "model.py"), folder)
    yield against_torchfix("nanoGPT's `model.py`, no cache", cold, torchfix, 4)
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


def projects(options: argparse.Namespace, scratch: Path) -> Iterator[Row]:
    """Each is a project whose settings name `examples`. Scripting the first of them is a round."""
    for folder in options.projects:
        path, name = load_settings(folder).examples[0]
        script = (sys.executable, "-B", "-c", SCRIPT_EXAMPLE, str(path), str(name))
        one_round = measure(script, folder, runs=3)
        cost = measure((TSLINT, "fix", "--unsafe-fixes", "--diff", "--no-cache"), folder, runs=1)
        ratio = cost.seconds / one_round.seconds
        comparison = f"{ratio:.1f} rounds of import and script ({one_round.seconds:.2f} s)"
        yield Row(f"`fix --unsafe-fixes` in `{folder}`, verified", cost, comparison, ratio <= 10)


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


BENCHMARKS = {each.__name__: each for each in (trees, model, fix, projects, growth)}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    path = {"type": lambda text: Path(text).absolute(), "required": True}
    parser.add_argument("--torchfix", type=os.path.abspath, required=True, help="its executable")
    parser.add_argument("--packages", help="the folder that holds the trees", **path)
    parser.add_argument("--trees", nargs="+", default=list(TREES), metavar="PACKAGE[/FOLDER]")
    parser.add_argument("--nanogpt", help="a clone of karpathy/nanoGPT", **path)
    parser.add_argument("--projects", nargs="+", type=path["type"], default=[], metavar="FOLDER")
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
