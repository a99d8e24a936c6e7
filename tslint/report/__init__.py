"""Results as text, for people and for programs. Nothing here prints.

Text for people carries colour codes, which whoever prints it may strip.
"""

from collections.abc import Sequence
from importlib import import_module

from tslint.diagnostics import Diagnostic
from tslint.project import Project

FORMATS_FOR_PEOPLE = ("full", "concise")


# Diagnostics, each with the project that it was found in.
Report = Sequence[tuple[Diagnostic, Project]]


def render(report: Report, output_format: str) -> str:
    """Each format is a module of `formats`, imported only when it is asked for."""
    text: str = import_module(f"{__name__}.formats.{output_format}").render(report)
    return text
