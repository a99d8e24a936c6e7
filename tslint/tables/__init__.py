"""What each torch release's compiler accepts, read from tables. Nothing here imports torch."""

from functools import cache
from pathlib import Path

from tslint.tables.entries import (
    Absent,
    Builtin,
    Class,
    Constant,
    Dispatch,
    Entry,
    Foreign,
    Function,
    Namespace,
    Opaque,
    PythonCall,
    SpecialForm,
    Uncompilable,
)
from tslint.tables.modules import Attribute, Method, ModuleClass, Variant
from tslint.tables.signatures import OPAQUE, REQUIRED, Parameter, PythonParameter, Signature
from tslint.tables.table import Table, TensorFacts

__all__ = [
    "OPAQUE",
    "REQUIRED",
    "Absent",
    "Attribute",
    "Builtin",
    "Class",
    "Constant",
    "Dispatch",
    "Entry",
    "Foreign",
    "Function",
    "Method",
    "ModuleClass",
    "Namespace",
    "Opaque",
    "Parameter",
    "PythonCall",
    "PythonParameter",
    "Release",
    "Signature",
    "SpecialForm",
    "Table",
    "TensorFacts",
    "Uncompilable",
    "Variant",
    "release_of",
    "releases",
    "table_for",
    "tables_for",
]

Release = tuple[int, int]


def release_of(version: str) -> Release:
    major, minor = version.partition("+")[0].split(".")[:2]
    return int(major), int(minor)


@cache
def _files() -> dict[Release, Path]:
    paths = (Path(__file__).parent / "releases").glob("torch-*.json.gz")
    return dict(sorted((release_of(path.name.removeprefix("torch-")), path) for path in paths))


@cache
def _load(release: Release) -> Table:
    return Table(_files()[release])


def releases() -> list[Release]:
    """The releases that have a table, oldest first."""
    return list(_files())


def tables_for(version: str | None) -> tuple[Table, ...]:
    """The table for a version such as `2.13.0+cpu`, or its two neighbours, older first.

    Beyond either end it is the nearest table, and for None the newest.
    """
    known = releases()
    target = release_of(version) if version else known[-1]
    below = [release for release in known if release <= target][-1:]
    above = [release for release in known if release >= target][:1]
    return tuple(map(_load, dict.fromkeys(below + above)))


def table_for(version: str | None) -> Table:
    """The newer of `tables_for`."""
    return tables_for(version)[-1]
