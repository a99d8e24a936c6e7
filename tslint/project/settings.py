"""The `[tool.tslint]` table, and the options that override it."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, get_args

from tslint.errors import TslintError
from tslint.project.layout import enclosing_folders, project_root
from tslint.project.patterns import setting_patterns
from tslint.project.targets import Target, absolute
from tslint.spelling import suggestion

LikeStyle = Literal["arguments", "full"]
OutputFormat = Literal["full", "concise", "json", "sarif", "github", "lsp"]
LIKE_STYLES: tuple[str, ...] = get_args(LikeStyle)
OUTPUT_FORMATS: tuple[str, ...] = get_args(OutputFormat)


@dataclass(frozen=True)
class Settings:
    """Each field but `root` is a setting, spelled with hyphens in `pyproject.toml`."""

    root: Path
    all_modules: bool = False
    # "X.Y"; see `Project.target_torch` for the version that applies when this is None.
    target_torch: str | None = None
    # Rule names, codes or code prefixes. Nothing selected means every rule.
    select: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    # Patterns have the syntax of a `.gitignore` in the root.
    exclude: tuple[str, ...] = ()
    per_file_ignores: tuple[tuple[str, tuple[str, ...]], ...] = ()
    roots: tuple[Target, ...] = ()
    examples: tuple[Target, ...] = ()
    like_style: LikeStyle = "arguments"
    unsafe_fixes: bool = False
    no_verify: bool = False
    python: Path | None = None
    runtime: Path | None = None
    output_format: OutputFormat = "full"
    no_cache: bool = False


def load_settings(start: Path, **overrides: object) -> Settings:
    """The settings of the project that holds `start`, a file or a folder.

    An override that is None or empty was not given. Those of `ignore` and `exclude` add to the
    file's, and the others replace them. Paths in overrides are relative to the working folder.
    """
    start = absolute(start)
    folder = start if os.path.isdir(start) else start.parent
    root, values = _configured(folder) or (project_root(folder), {})
    given = {
        name.replace("_", "-"): value
        for name, value in overrides.items()
        if value not in (None, (), [])
    }
    for name, value in _read(given, Path.cwd(), origin="").items():
        if name == "exclude":
            value = tuple(_anchored(pattern, root) for pattern in value)
        elif name == "per_file_ignores":
            value = tuple((_anchored(pattern, root), rules) for pattern, rules in value)
        values[name] = values.get(name, ()) + value if name in ("ignore", "exclude") else value
    return Settings(root, **values)


def _configured(start: Path) -> tuple[Path, dict[str, Any]] | None:
    for folder in enclosing_folders(start):
        if (table := settings_table(folder)) is not None:
            return folder, _read(table, folder, origin=f"{folder / 'pyproject.toml'}: ")
    return None


def settings_table(folder: Path) -> dict[str, object] | None:
    file = folder / "pyproject.toml"
    if not os.path.isfile(file):
        return None
    try:
        contents = file.read_bytes()
        if b"tslint" not in contents:
            return None
        import tomllib

        document = tomllib.loads(contents.decode("utf-8-sig"))
    except (OSError, ValueError, RecursionError) as error:
        raise TslintError(f"{file} cannot be read: {error}") from error
    match document:
        case {"tool": {"tslint": dict(table)}}:
            return table
        case {"tool": {"tslint": _}}:
            raise TslintError(f"{file}: `tool.tslint` must be a table")
    return None


def _read(table: Mapping[str, object], folder: Path, origin: str) -> dict[str, Any]:
    values = {}
    for key, value in table.items():
        if key not in _READERS:
            raise TslintError(f"{origin}`{key}` is not a setting{suggestion(key, _READERS)}")
        try:
            values[key.replace("-", "_")] = _READERS[key](value, folder)
        except _Expected as expected:
            raise TslintError(f"{origin}`{key}` must be {expected}, not {value!r}") from None
    return values


def _anchored(pattern: str, root: Path) -> str:
    """A path typed on the command line starts at the working folder, not at the root."""
    pattern = pattern.replace(os.sep, "/")
    if setting_patterns(Path.cwd(), [pattern.removeprefix("./")]).cover(root, is_folder=True):
        return "*"
    if "/" not in pattern.rstrip("/") or pattern.startswith(("**", "!")):
        return pattern
    path = absolute(pattern)
    return f"/{path.relative_to(root).as_posix()}" if root in path.parents else pattern


class _Expected(Exception):
    """A value is of the wrong kind; the message describes the right one."""


# Takes a value and the folder that its paths start from.
_Reader = Callable[[object, Path], object]


def _flag(value: object, folder: Path) -> bool:
    if not isinstance(value, bool):
        raise _Expected("true or false")
    return value


def _version(value: object, folder: Path) -> str:
    # A TOML number would not do, since 1.10 and 1.1 are the same float.
    if isinstance(value, str) and (found := re.fullmatch(r"(\d{1,3}\.\d{1,3})(\.\d\S*)?", value)):
        return found[1]
    raise _Expected('a version such as "2.13"')


def _strings(value: object, folder: Path) -> tuple[str, ...]:
    if isinstance(value, list | tuple) and all(isinstance(item, str) for item in value):
        return tuple(value)
    raise _Expected("a list of strings")


def _strings_by_pattern(value: object, folder: Path) -> tuple[tuple[str, tuple[str, ...]], ...]:
    if isinstance(value, Mapping) and all(isinstance(v, list | tuple) for v in value.values()):
        return tuple((pattern, _strings(rules, folder)) for pattern, rules in value.items())
    raise _Expected("a table that gives a list of rules for each pattern")


def _definitions(value: object, folder: Path) -> tuple[Target, ...]:
    targets = tuple(Target.parse(text, folder) for text in _strings(value, folder))
    if not all(target.name for target in targets):
        raise _Expected('a list of definitions such as "model.py::Net"')
    return targets


def _interpreter(value: object, folder: Path) -> Path:
    if not isinstance(value, str | Path):
        raise _Expected("the path of an interpreter or of a virtual environment")
    path = absolute(folder / os.path.expanduser(value))
    if os.path.exists(path):
        return path
    import shutil

    return absolute(shutil.which(value) or path)


def _one_of(choices: tuple[str, ...]) -> _Reader:
    def read(value: object, folder: Path) -> object:
        if value not in choices:
            raise _Expected("one of " + ", ".join(f'"{choice}"' for choice in choices))
        return value

    return read


_READERS: dict[str, _Reader] = {
    "all-modules": _flag,
    "target-torch": _version,
    "select": _strings,
    "ignore": _strings,
    "exclude": _strings,
    "per-file-ignores": _strings_by_pattern,
    "roots": _definitions,
    "examples": _definitions,
    "like-style": _one_of(LIKE_STYLES),
    "unsafe-fixes": _flag,
    "no-verify": _flag,
    "python": _interpreter,
    "runtime": _interpreter,
    "output-format": _one_of(OUTPUT_FORMATS),
    "no-cache": _flag,
}
