"""Write the table for this interpreter's torch."""

from __future__ import annotations

import argparse
import gzip
import json
import sys
import warnings
from pathlib import Path
from typing import Any, Callable

from .dtypes import dtypes
from .features import features
from .fills import fills
from .keywords import keywords
from .modules import modules
from .names import names
from .namespaces import canonical_names, import_listed, members
from .operators import operators, tensor
from .probing import isolated, torch

RELEASE = [int(part) for part in torch.__version__.split(".")[:2]]


def _named(section: Callable[..., dict[str, Any]]) -> dict[str, Any]:
    listed = import_listed()
    found = members(listed)
    canonical = canonical_names(found)
    return names(listed, found, canonical) if section is names else section(found, canonical)


SECTIONS: dict[str, Callable[[], dict[str, Any]]] = {
    "operators": operators,
    "tensor": tensor,
    "features": features,
    "dtypes": dtypes,
    "fills": fills,
    "names": lambda: _named(names),
    "keywords": lambda: _named(keywords),
    "modules": lambda: _named(modules),
}


def write(sections: dict[str, dict[str, Any]], path: Path) -> None:
    """One member to a line, between a first and a last that the reader skips."""
    table = {key: value for section in sections.values() for key, value in section.items()}
    lines = [
        f'"{key}":{json.dumps(value, separators=(",", ":"), sort_keys=True)}'
        for key, value in sorted({**table, "release": RELEASE}.items())
    ]
    text = ",\n".join([f'{{"torch":"{torch.__version__}"', *lines, '"end":null}\n'])
    with path.open("wb") as file, gzip.GzipFile("", "wb", fileobj=file, mtime=0) as packed:
        packed.write(text.encode())


def main() -> None:
    shipped = Path(__file__).parent.parent / "releases"
    parser = argparse.ArgumentParser(prog="python -m generator", description=__doc__)
    parser.add_argument("--output", type=Path, default=shipped, help="the folder to write to")
    folder = parser.parse_args().output
    folder.mkdir(parents=True, exist_ok=True)
    warnings.simplefilter("ignore")
    # A forked process hangs if its parent has used threads.
    torch.set_num_threads(1)
    sections = {}
    for name, section in SECTIONS.items():
        print(f"torch {torch.__version__}: {name}", file=sys.stderr)
        sections[name] = isolated(section)
    path = folder / "torch-{}.{}.json.gz".format(*RELEASE)
    write(sections, path)
    print(path)


if __name__ == "__main__":
    main()
