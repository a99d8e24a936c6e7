"""Compare tslint with the compiler on the builders that `zoo_labels.py` has labelled."""

import argparse
import json
import sys
from collections import Counter
from pathlib import Path

from tslint.driver.checker import Checker
from tslint.driver.jobs import Job
from tslint.project import Project, load_settings


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("labels", type=Path, help="the output of zoo_labels.py")
    parser.add_argument("--python", required=True, help="the interpreter that made the labels")
    options = parser.parse_args()
    sys.setrecursionlimit(10_000)
    checkers, count = {}, Counter()
    for row in map(json.loads, options.labels.read_text().splitlines()):
        if row["verdict"] == "unbuilt":
            continue
        path = Path(row["path"])
        package = next(each for each in path.parents if each.parent.name == "site-packages")
        if package not in checkers:
            checkers[package] = Checker(Project(load_settings(package, python=options.python)))
        result, _ = checkers[package].run(Job(path, names=(row["name"],)))
        root = result.roots[0]
        errors = [
            found
            for found in result.diagnostics
            if found.severity == "error" and root.key in found.roots
        ]
        judged = root.definition is not None
        count[
            package.name, row["verdict"], "flagged" if errors else "clean" if judged else "unknown"
        ] += 1
        if errors and row["verdict"] == "accepted":
            print(
                "false error:",
                row["name"],
                errors[0].at.path.name,
                errors[0].at.start.row,
                errors[0].message,
            )
        elif not errors and row["verdict"] == "rejected":
            print("missed:", row["name"], " ".join(row["message"].split())[:300])
        elif not judged:
            print("not worked out:", row["name"])
        for where, trace in result.crashes:
            print("crash:", where, trace)
    for key, number in sorted(count.items()):
        print(*key, number)


if __name__ == "__main__":
    main()
