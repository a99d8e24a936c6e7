"""The project's interpreter and its installed packages, read from disk without running it."""

from __future__ import annotations

import ast
import os
import re
import site
import sys
from functools import cached_property
from pathlib import Path

from tslint.project.layout import names_in, text_of
from tslint.project.requirements import PythonVersion
from tslint.project.targets import absolute

_TORCH_METADATA = re.compile(r"torch-(\d+(?:\.\d+)+).*\.(?:dist|egg)-info")
# As in `lib/python3.9`, `python39.dll` and the `version = 3.9.1` of a `pyvenv.cfg`.
_PYTHON_VERSION = re.compile(r"(?m)^(?:python|version(?:_info)? *= *)3\.?(\d{1,2})")


class Environment:
    def __init__(self, python: Path, *, is_obvious: bool = True) -> None:
        self.python = python
        # Whether the user chose it, or it is active or runs tslint and no other was passed over.
        self.is_obvious = is_obvious

    @cached_property
    def torch_version(self) -> str | None:
        """As "2.13.0", without the build's suffix."""
        for folder in self.import_path:
            for name in names_in(folder):
                if found := _TORCH_METADATA.fullmatch(name):
                    return found[1]
        return None

    @cached_property
    def python_version(self) -> PythonVersion | None:
        if self.python == Path(sys.executable):
            return sys.version_info[:2]
        clues = (
            *(folder.parent.name for folder in self._sites),
            text_of(self.python.parent.parent / "pyvenv.cfg"),
            os.path.basename(os.path.realpath(self.python)),
            *names_in(self.python.parent),
        )
        found = next(filter(None, map(_PYTHON_VERSION.search, clues)), None)
        return (3, int(found[1])) if found else None

    @cached_property
    def import_path(self) -> list[Path]:
        """What the interpreter has on `sys.path` beside the standard library."""
        entries = os.environ.get("PYTHONPATH", "").split(os.pathsep)
        folders = [absolute(entry) for entry in entries if entry]
        for folder in self._sites:
            folders.append(folder)
            for name in sorted(name for name in names_in(folder) if name.endswith(".pth")):
                lines = (line.strip() for line in text_of(folder / name).splitlines())
                folders += [absolute(folder / n) for n in lines if n and os.path.isdir(folder / n)]
        return list(dict.fromkeys(folders))

    @cached_property
    def editable_packages(self) -> dict[str, Path]:
        """Where the import hooks of editable installs send each dotted name."""
        hooks = (
            folder / name
            for folder in self._sites
            for name in names_in(folder)
            if name.startswith(("__editable__", "_editable_impl_")) and name.endswith(".py")
        )
        return {name: Path(place) for hook in hooks for name, place in _mapping(hook).items()}

    @cached_property
    def _sites(self) -> list[Path]:
        if self.python == Path(sys.executable):
            user = [site.getusersitepackages()] if site.ENABLE_USER_SITE else []
            return [Path(folder) for folder in (*user, *site.getsitepackages())]
        prefix = self.python.parent.parent
        configuration = text_of(prefix / "pyvenv.cfg")
        if not configuration:
            return _installation_sites(self.python)
        sites = _sites_under(prefix, "python3*")
        home = re.search(r"(?m)^home *= *(.+)", configuration)
        if home and re.search(r"(?mi)^include-system-site-packages *= *true", configuration):
            sites += _installation_sites(Path(home[1].strip(), self.python.name))
        return sites


def _installation_sites(python: Path) -> list[Path]:
    real = Path(os.path.realpath(python))
    versioned = re.match(r"python3\.\d+", real.name)
    library = versioned[0] if versioned else "python3*"
    prefix = real.parent if real.suffix == ".exe" else real.parent.parent
    user = _sites_under(Path(site.getuserbase()), library) if versioned else []
    return user + _sites_under(prefix, library)


def _sites_under(prefix: Path, library: str) -> list[Path]:
    layouts = (
        f"lib/{library}/site-packages",
        f"lib64/{library}/site-packages",
        f"local/lib/{library}/dist-packages",
        "lib/python3/dist-packages",
        "Lib/site-packages",
    )
    return [folder for layout in layouts for folder in sorted(prefix.glob(layout))]


def _mapping(hook: Path) -> dict[str, str]:
    """That of setuptools, or of the `editables` library, which hatchling and PDM use."""
    text = text_of(hook)
    tables = re.findall(r"(?m)^MAPPING\b.*?= *(\{.*\})$", text)
    pairs = re.findall(r"(?m)^F\.map_module(\(.*\))$", text)
    try:
        mapping = dict(ast.literal_eval(tables[0]) if tables else map(ast.literal_eval, pairs))
        return {name: re.sub(r"(.__init__)?\.py$", "", place) for name, place in mapping.items()}
    except (SyntaxError, ValueError, TypeError):
        return {}
