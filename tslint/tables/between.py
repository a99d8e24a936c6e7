"""A table as it serves for a release between it and its neighbour."""

from functools import cached_property
from pathlib import Path

from tslint.tables.entries import Absent, Entry, Function, Uncompilable
from tslint.tables.modules import ModuleClass
from tslint.tables.signatures import Signature
from tslint.tables.table import Table, TensorFacts


class Lenient(Table):
    """What only the neighbour compiles is taken to compile here too.

    Else a name that came or went between the two would be an error in one of them, and all that
    depends on its result would be unknown there, and so never be found in both.
    """

    def __init__(self, path: Path, neighbour: Table) -> None:
        super().__init__(path)
        self._neighbour = neighbour
        self._merged: dict[str, tuple[Signature, ...]] = {}

    def lookup(self, dotted: str) -> Entry | None:
        own, other = super().lookup(dotted), self._neighbour.lookup(dotted)
        if isinstance(own, Function) and isinstance(other, Function):
            return max(own, other, key=lambda each: len(each.signatures[0].parameters))
        is_lacking = own is None or isinstance(own, Absent | Uncompilable)
        return other if is_lacking and other and not isinstance(other, Absent) else own

    def operator(self, symbol: str) -> tuple[Signature, ...]:
        if symbol not in self._merged:
            own = super().operator(symbol)
            others = (each for each in self._neighbour.operator(symbol) if each not in own)
            self._merged[symbol] = (*own, *others)
        return self._merged[symbol]

    def module_class(self, dotted: str) -> ModuleClass | None:
        found = filter(None, (super().module_class(dotted), self._neighbour.module_class(dotted)))
        return min(found, key=lambda each: (bool(each.reason), -_breadth(each)), default=None)

    @cached_property
    def tensor(self) -> TensorFacts:
        own, other = super().tensor, self._neighbour.tensor
        return TensorFacts(
            other.properties | own.properties,
            other.casts | own.casts,
            other.eager_names | own.eager_names,
            other.eager_properties | own.eager_properties,
        )

    @cached_property
    def features(self) -> frozenset[str]:
        return super().features | self._neighbour.features


def _breadth(layer: ModuleClass) -> int:
    return len(layer.constructor) + sum(len(each.parameters) for each in layer.forward or ())
