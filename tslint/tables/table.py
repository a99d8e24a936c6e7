"""One torch release's table, decoded an entry at a time."""

import json
import zlib
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from tslint.tables.entries import Absent, Entry, Namespace, read_entry
from tslint.tables.modules import ModuleClass, read_module_class
from tslint.tables.signatures import Signature, read_signatures

_GZIP = 16 + zlib.MAX_WBITS


class TensorFacts(NamedTuple):
    """A tensor's members. Any other method `m` is the operator `aten::m`, if there is one."""

    # What compiled code can read without a call, with its type.
    properties: dict[str, str]
    # Methods such as `float` that the compiler turns into a cast, with the dtype's name.
    casts: dict[str, str]
    # Every attribute of a tensor in eager mode.
    eager_names: frozenset[str]
    # Those of them that are not methods.
    eager_properties: frozenset[str]


class Table:
    """The file is a JSON object with one member to a line, so it can be indexed unparsed."""

    def __init__(self, path: Path) -> None:
        lines = zlib.decompress(path.read_bytes(), _GZIP).split(b',\n"')
        self._members = dict(line.split(b'":', 1) for line in lines[1:-1])
        self._operators: dict[str, tuple[Signature, ...]] = {}
        self._entries: dict[str, Entry | None] = {}
        self._module_classes: dict[str, ModuleClass | None] = {}
        major, minor = self.member("release")
        self.version: tuple[int, int] = (major, minor)

    def __repr__(self) -> str:
        return "<Table for torch {}.{}>".format(*self.version)

    def member(self, key: str) -> Any:
        """The stored JSON value, or None."""
        return json.loads(self._members.get(key.encode(), b"null"))

    def keys(self, section: str) -> list[str]:
        """Everything in a section, such as `operator`, `name` or `module`."""
        prefix = f"{section} ".encode()
        return [key[len(prefix) :].decode() for key in self._members if key.startswith(prefix)]

    def operator(self, symbol: str) -> tuple[Signature, ...]:
        """The overloads of `aten::add` and the like, in the order that the compiler tries."""
        if symbol not in self._operators:
            self._operators[symbol] = read_signatures(self.member(f"operator {symbol}") or [])
        return self._operators[symbol]

    def lookup(self, dotted: str) -> Entry | None:
        """What a name such as `torch.nn.functional.relu` is, or None if it is not covered."""
        if dotted not in self._entries:
            self._entries[dotted] = self._resolve(dotted)
        return self._entries[dotted]

    def _resolve(self, dotted: str) -> Entry | None:
        match self.member(f"name {dotted}"):
            case str(canonical):
                return self.lookup(canonical)
            case dict(stored):
                return read_entry(dotted, stored)
        outer, _, last = dotted.rpartition(".")
        match self.lookup(outer) if outer else None:
            case Namespace(name) if name != outer:
                return self.lookup(f"{name}.{last}")
            case Namespace(complete=True) if not last.startswith("__"):
                return Absent(dotted)
            case Absent() as absent:
                return absent
        return None

    @property
    def can_script(self) -> bool:
        """Whether it has `torch.jit.script`. The compiler outlived that."""
        return not isinstance(self.lookup("torch.jit.script"), Absent | None)

    def names_in(self, namespace: str) -> list[str]:
        """The listed members of a namespace, given by its canonical name."""
        names = (name.rpartition(".") for name in self.keys("name"))
        return [last for outer, _, last in names if outer == namespace]

    def module_class(self, dotted: str) -> ModuleClass | None:
        """The details of a subclass of `torch.nn.Module`, or of that class itself."""
        if dotted not in self._module_classes:
            entry = self.lookup(dotted)
            stored = entry and self.member(f"module {entry.name}")
            details = read_module_class(entry.name, stored) if entry and stored else None
            self._module_classes[dotted] = details
        return self._module_classes[dotted]

    def eager_keywords(self, dotted: str) -> frozenset[str] | None:
        """The keywords that eager mode takes, or None if that is unknown or any will do.

        A method is named as `torch.Tensor.sum`. NumPy's spellings are not among them.
        """
        entry = self.lookup(dotted)
        stored = self.member(f"keywords {entry.name if entry else dotted}")
        return None if stored is None else frozenset(stored)

    @cached_property
    def numpy_keywords(self) -> dict[str, str]:
        """What torch's native functions also take in eager mode: `axis` for `dim`, and so on."""
        return dict(self.member("numpy-keywords"))

    @cached_property
    def tensor(self) -> TensorFacts:
        stored = self.member("tensor")
        return TensorFacts(
            stored["properties"],
            stored["casts"],
            frozenset(stored["eager_names"]),
            frozenset(stored["eager_properties"]),
        )

    @cached_property
    def features(self) -> frozenset[str]:
        """The language features that this release compiles; `generator/features.py` has all."""
        return frozenset(name for name, works in self.member("features").items() if works)
