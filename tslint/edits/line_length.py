"""How long the project's formatter lets a line be."""

from pathlib import Path

from tslint.project.layout import enclosing_folders, toml_of

# That of both black and ruff.
_DEFAULT = 88


def line_length(path: Path) -> int:
    """By the nearest settings of ruff or black in the file's repository."""
    for folder in enclosing_folders(path.parent):
        tools = toml_of(folder / "pyproject.toml").get("tool")
        tables: list[object] = [toml_of(folder / ".ruff.toml"), toml_of(folder / "ruff.toml")]
        tables += [tools.get("ruff"), tools.get("black")] if isinstance(tools, dict) else []
        for table in tables:
            match table:
                case {"line-length": int(length)} | {"line_length": int(length)}:
                    return length
        if (folder / ".git").exists():
            break
    return _DEFAULT
