"""Check and fix large trees of real code, writing nothing, and show that tslint does not break.

Give it folders, such as the installed torch, timm and transformers, and the standard library.
It fails on an internal error, or on a fixed file that does not parse.
"""

import argparse
import os
import sys
import tempfile
import time
from pathlib import Path

from tslint.api import Run
from tslint.project import SourceError


def faults_in(folder: Path, *, fixing: bool) -> list[str]:
    settings = {"all_modules": True, "no_verify": True, "unsafe_fixes": True}
    run = Run.of([folder], **settings)
    started = time.perf_counter()
    analysis = run.check()
    checked = time.perf_counter()
    crashes, texts = dict(analysis.crashes), {}
    if fixing:
        outcome = run.fix()
        crashes |= outcome.remaining.crashes
        texts = dict(outcome.texts)
    faults = [f"{where.path}::{where.name}\n{trace}" for where, trace in crashes.items()]
    for path, text in texts.items():
        try:
            _ = run.project.source(path).with_text(text).tree
        except SourceError as error:
            faults.append(f"{path}:{error.span.start.row}: after the fix: {error}")
    counts = len(analysis.files), len(analysis.roots), len(analysis.diagnostics), len(texts)
    seconds = f"{checked - started:.0f} | {time.perf_counter() - checked:.0f}"
    print(
        f"| {folder.name} | {' | '.join(map(str, counts))} | {seconds} | {len(faults)} |",
        flush=True,
    )
    return faults


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--no-fix", action="store_true", help="only check")
    options = parser.parse_args()
    print("| Tree | Files | Roots | Findings | Files fixed | `check`, s | `fix`, s | Faults |")
    print("|---|---:|---:|---:|---:|---:|---:|---:|")
    with tempfile.TemporaryDirectory() as cache:
        # It starts empty, and `fix` starts from what `check` leaves in it.
        os.environ["TSLINT_CACHE_DIR"] = cache
        fixing = not options.no_fix
        faults = [fault for each in options.folders for fault in faults_in(each, fixing=fixing)]
    for fault in faults:
        print(fault, file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
