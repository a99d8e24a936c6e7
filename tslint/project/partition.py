"""Dividing targets among the projects that they belong to."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from tslint.errors import TslintError
from tslint.project.project import Overlay, Project
from tslint.project.settings import Settings, load_settings
from tslint.project.targets import Target


def by_project(
    targets: Iterable[Target], overlay: Overlay | None, overrides: Mapping[str, object]
) -> dict[Project, list[Target]]:
    """The outermost projects first. No file belongs to two of them."""
    settings: dict[Path, Settings] = {}

    def settings_of(target: Target) -> Settings:
        folder = target.path if os.path.isdir(target.path) else target.path.parent
        if folder not in settings:
            settings[folder] = load_settings(folder, **overrides)
        return settings[folder]

    shares: dict[Project, list[Target]] = {}

    def assign(target: Target) -> None:
        own = settings_of(target)
        holders = (each for each in shares if each.settings == own or each.includes(own.root))
        project = next(holders, None) or Project(own, overlay)
        shares.setdefault(project, []).append(target)
        if os.path.isdir(target.path):
            for folder in project.listing(target.path).marked:
                if project.subproject(folder) == folder:
                    assign(Target(folder))

    for target in sorted(targets, key=lambda each: settings_of(each).root):
        assign(target)
    for project in shares:
        _refuse_foreign_roots(project)
    return dict(sorted(shares.items(), key=lambda share: share[0].settings.root))


def _refuse_foreign_roots(project: Project) -> None:
    """What is wrong in them would be reported nowhere."""
    for path, name in (*project.settings.roots, *project.settings.examples):
        if top := project.subproject(path.parent):
            raise TslintError(f"{path}::{name} belongs to the project in {top}; name it there")
