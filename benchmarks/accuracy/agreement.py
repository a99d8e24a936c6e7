"""Compare tslint's verdict with the real compiler's on freshly generated programs."""

import argparse
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "tests" / "differential"))

import programs
import verdicts


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first-seed", type=int, default=100_000)
    parser.add_argument("--count", type=int, default=2000)
    options = parser.parse_args()
    seeds = range(options.first_seed, options.first_seed + options.count)
    generated = [programs.program(seed) for seed in seeds]
    with tempfile.TemporaryDirectory() as folder:
        judged, refused, differing = verdicts.disagreements(generated, Path(folder))
    for source, real, own in differing:
        print(f"seed {seeds[generated.index(source)]}")
        print(f"  torch:  {real!r:.300}\n  tslint: {own!r:.300}")
    agreed = 100 * (1 - len(differing) / judged)
    print(f"programs={judged} refused={refused} agreed={agreed:.2f}")


if __name__ == "__main__":
    main()
