"""The types that the project's functions are given when its examples run."""

from collections import defaultdict
from collections.abc import Iterable

from tslint.diagnostics import Definition, Root
from tslint.syntax.nodes import first_row
from tslint.verify.fix_loop.parts import named_definitions
from tslint.verify.verifier import Verifier


def observed_types(
    examples: Iterable[Root], bench: Verifier
) -> dict[tuple[Definition, str], frozenset[str]]:
    """By function and parameter, each type as TorchScript spells it."""
    seen = {each for root in examples for each in bench.observed(bench.subject(root))}
    names = {
        (path, first_row(node)): name
        for path in {path for path, *_ in seen}
        for name, node in named_definitions(bench.project.source(path).tree)
    }
    types: dict[tuple[Definition, str], set[str]] = defaultdict(set)
    for path, row, parameter, spelled in seen:
        if name := names.get((path, row)):
            types[Definition(path, name), parameter].add(spelled)
    return {key: frozenset(spellings) for key, spellings in types.items()}
