"""Compare tslint with the real compiler on freshly generated programs."""

import argparse
import sys
import tempfile
from collections import Counter
from pathlib import Path

TESTS = Path(__file__).resolve().parents[2] / "tests"
sys.path[:0] = map(str, (TESTS, TESTS / "differential"))

import programs  # noqa: E402
import results  # noqa: E402
import runnable  # noqa: E402
import verdicts  # noqa: E402


def by_verdict(seeds, folder):
    generated = [programs.program(seed) for seed in seeds]
    judged, refused, differing = verdicts.disagreements(generated, folder)
    for source, real, own in differing:
        print(f"seed {seeds[generated.index(source)]}")
        print(f"  torch:  {real!r:.300}\n  tslint: {own!r:.300}")
    agreed = 100 * (1 - len(differing) / judged)
    print(f"programs={judged} refused={refused} agreed={agreed:.2f}")


def by_result(seeds, folder):
    compared = results.comparisons([runnable.program(seed) for seed in seeds], folder)
    total, reported, false_errors = Counter(), Counter(), 0
    for seed, each in zip(seeds, compared, strict=True):
        total[each.fate] += 1
        reported[each.fate] += bool(each.findings)
        false_errors += each.is_false_error
        if each.is_missed or each.is_false_error:
            print(f"seed {seed}: {each.fate}, with the findings {each.findings}")
    for fate in sorted(total):
        print(f"{fate}: {reported[fate]} of {total[fate]} have a finding")
    print(f"false_errors={false_errors}")


def main():
    jobs = {"verdicts": by_verdict, "results": by_result}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("compare", choices=jobs)
    parser.add_argument("--first-seed", type=int, default=100_000)
    parser.add_argument("--count", type=int, default=2000)
    options = parser.parse_args()
    seeds = range(options.first_seed, options.first_seed + options.count)
    with tempfile.TemporaryDirectory() as folder:
        jobs[options.compare](seeds, Path(folder))


if __name__ == "__main__":
    main()
