"""The user's project as files: settings, sources, imports and environment. Nothing is run."""

from tslint.errors import SourceError, TslintError
from tslint.project.partition import by_project
from tslint.project.project import Overlay, Project
from tslint.project.settings import LIKE_STYLES, OUTPUT_FORMATS, Settings, load_settings
from tslint.project.stack import with_deep_stack
from tslint.project.targets import Target, absolute, as_on_disk
from tslint.syntax.source import Source, split_lines

__all__ = [
    "LIKE_STYLES",
    "OUTPUT_FORMATS",
    "Overlay",
    "Project",
    "Settings",
    "Source",
    "SourceError",
    "Target",
    "TslintError",
    "absolute",
    "as_on_disk",
    "by_project",
    "load_settings",
    "split_lines",
    "with_deep_stack",
]
