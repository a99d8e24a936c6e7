"""How long the project's formatter lets a line be."""

from pathlib import Path
from typing import Any

from tslint.project.layout import enclosing_folders

# That of both black and ruff.
_DEFAULT = 88


def line_length(path: Path) -> int:
    """By the nearest settings of ruff or black in the file's repository."""
    for folder in enclosing_folders(path.parent):
        tools = _toml(folder / "pyproject.toml").get("tool")
        tables = [_toml(folder / ".ruff.toml"), _toml(folder / "ruff.toml")]
        tables += [tools.get("ruff"), tools.get("black")] if isinstance(tools, dict) else []
        for table in tables:
            match table:
                case {"line-length": int(length)} | {"line_length": int(length)}:
                    return length
        if (folder / ".git").exists():
            break
    return _DEFAULT


def _toml(file: Path) -> Any:
    """Another tool's settings are not tslint's to complain about."""
    import tomllib

    try:
        return tomllib.loads(file.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError, RecursionError):
        return {}
