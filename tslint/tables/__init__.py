"""What each torch release's compiler accepts, read from tables. Nothing here imports torch."""

from functools import cache
from pathlib import Path

from tslint.tables.between import Lenient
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


@cache
def _between(older: Release, newer: Release) -> tuple[Table, Table]:
    return Lenient(_files()[older], _load(newer)), Lenient(_files()[newer], _load(older))


def releases() -> list[Release]:
    """The releases that have a table, oldest first."""
    return list(_files())


def tables_for(version: str | None) -> tuple[Table, ...]:
    """The table for a version such as `2.13.0+cpu`, or its two neighbours, older first.

    Beyond either end it is the nearest table, and for None the newest that can script.
    """
    known = releases()
    if not version:
        return (next(table for table in map(_load, reversed(known)) if table.can_script),)
    target = release_of(version)
    below = [release for release in known if release <= target][-1:]
    above = [release for release in known if release >= target][:1]
    nearest = sorted({*below, *above})
    return _between(*nearest) if len(nearest) == 2 else (_load(nearest[0]),)


def table_for(version: str | None) -> Table:
    """The newer of `tables_for`."""
    return tables_for(version)[-1]
