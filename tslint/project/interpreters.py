"""Finding the project's interpreter, where the usual tools put it."""

import os
import sys
from collections.abc import Iterator
from itertools import chain, takewhile
from pathlib import Path

from tslint.errors import TslintError
from tslint.project.environment import Environment
from tslint.project.layout import (
    enclosing_folders,
    is_environment,
    is_shared,
    names_in,
    text_of,
    toml_of,
)
from tslint.project.settings import Settings
from tslint.project.targets import absolute


def find_environment(settings: Settings) -> Environment:
    """The one that was asked for; else the first likely one that has torch; else the first."""
    if settings.python:
        python = _python_in(settings.python) if os.path.isdir(settings.python) else settings.python
        if python is None or not os.path.isfile(python):
            raise TslintError(f"There is no Python interpreter at {settings.python}")
        return Environment(python)
    own = Path(sys.executable)
    active = [os.environ.get(name) for name in ("VIRTUAL_ENV", "CONDA_PREFIX")]
    expected = {own.parent.parent, *(absolute(prefix) for prefix in active if prefix)}
    first = None
    for python in chain(filter(None, map(_python_in, _likely_prefixes(settings.root))), [own]):
        is_expected = not expected.isdisjoint(python.parents[:2])
        candidate = Environment(python, is_obvious=is_expected and first is None)
        if candidate.torch_version:
            return candidate
        first = first or candidate
    assert first
    return first


def _likely_prefixes(root: Path) -> Iterator[Path]:
    if active := os.environ.get("VIRTUAL_ENV"):
        yield absolute(active)
    # pre-commit points VIRTUAL_ENV at the hook's own environment; the user's stays on PATH.
    on_path = [absolute(entry).parent for entry in os.get_exec_path() if "PRE_COMMIT" in os.environ]
    yield from filter(is_environment, on_path)
    conda = [absolute(prefix)] if (prefix := os.environ.get("CONDA_PREFIX")) else []
    # Conda's base environment is active in every shell, so it says little about this project.
    if os.environ.get("CONDA_DEFAULT_ENV") != "base":
        yield from conda
    # The members of a workspace share the environment at its top.
    for folder in (root, *takewhile(lambda each: not is_shared(each), enclosing_folders(root)[1:])):
        yield from filter(is_environment, _kept_for(folder))
        if os.path.exists(folder / ".git"):
            break
    yield from conda
    yield from on_path


def _kept_for(folder: Path) -> Iterator[Path]:
    """Where an environment for a folder may lie."""
    names = names_in(folder)
    if "uv.lock" in names and (chosen := os.environ.get("UV_PROJECT_ENVIRONMENT")):
        yield folder / chosen
    if ".pdm-python" in names:
        yield (folder / text_of(folder / ".pdm-python").strip()).parent.parent
    yield from (folder / name for name in (".venv", "venv", "env", ".env") if name in names)
    pixi = folder / ".pixi" / "envs"
    yield from (pixi / name for name in ("default", *sorted(names_in(pixi))))
    if "poetry.lock" in names or "poetry" in text_of(folder / "pyproject.toml"):
        yield from _poetry(folder)
    if "Pipfile" in names:
        default = "~/.virtualenvs" if os.name == "nt" else "~/.local/share/virtualenvs"
        home = Path(os.environ.get("WORKON_HOME") or default).expanduser()
        prefixes = (home / name for name in sorted(names_in(home)))
        real = os.path.realpath(folder)
        yield from (each for each in prefixes if text_of(each / ".project").strip() == real)


def _poetry(folder: Path) -> Iterator[Path]:
    """Poetry names an environment by a hash of the project's path, and the Python version."""
    from base64 import urlsafe_b64encode
    from hashlib import sha256

    path = os.fsencode(os.path.normcase(os.path.realpath(folder)))
    mark = urlsafe_b64encode(sha256(path).digest()).decode()[:8]
    home = _poetry_home(folder)
    names = sorted(name for name in names_in(home) if f"-{mark}-py" in name)
    for project, entry in toml_of(home / "envs.toml").items():
        if project.endswith(mark) and isinstance(entry, dict):
            names.insert(0, f"{project}-py{entry.get('minor')}")
    yield from (home / name for name in names)


def _poetry_home(folder: Path) -> Path:
    variable = os.environ.get
    if sys.platform == "win32":
        config, cache = (
            f"{variable('APPDATA')}/pypoetry",
            f"{variable('LOCALAPPDATA')}/pypoetry/Cache",
        )
    elif sys.platform == "darwin":
        config, cache = "~/Library/Application Support/pypoetry", "~/Library/Caches/pypoetry"
    else:
        config = f"{variable('XDG_CONFIG_HOME') or '~/.config'}/pypoetry"
        cache = f"{variable('XDG_CACHE_HOME') or '~/.cache'}/pypoetry"
    config = variable("POETRY_CONFIG_DIR") or variable("POETRY_HOME") or config
    home = "{cache-dir}/virtualenvs"
    for file in (Path(config, "config.toml").expanduser(), folder / "poetry.toml"):
        table = toml_of(file)
        cache = str(table.get("cache-dir", cache))
        match table:
            case {"virtualenvs": {"path": str(chosen)}}:
                home = chosen
    home = variable("POETRY_VIRTUALENVS_PATH") or home
    return folder / os.path.expanduser(
        home.replace("{cache-dir}", variable("POETRY_CACHE_DIR") or cache)
    )


def _python_in(prefix: Path) -> Path | None:
    places = ("bin/python", "bin/python3", "Scripts/python.exe", "python.exe")
    return next((prefix / place for place in places if os.path.isfile(prefix / place)), None)
