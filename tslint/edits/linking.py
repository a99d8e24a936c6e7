"""Which files belong together, because something touches several at once."""

from collections.abc import Iterable
from pathlib import Path


def leaders(links: Iterable[Iterable[Path]]) -> dict[Path, Path]:
    """For each file, one that stands for all to which links lead from it."""
    above: dict[Path, Path] = {}

    def find(path: Path) -> Path:
        while (parent := above.setdefault(path, path)) != path:
            above[path], path = above[parent], parent
        return path

    for first, *others in links:
        leader = find(first)
        for other in others:
            above[find(other)] = leader
    return {path: find(path) for path in above}
