import ast
from textwrap import dedent

import pytest

from tslint.diagnostics import Fix
from tslint.edits import plan
from tslint.project import Project, load_settings

# How people save files: what is done to a clean text, both before and after a fix.
STYLES = {
    "plain": lambda text: text,
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "tabs": lambda text: text.replace("    ", "\t"),
    "two-spaces": lambda text: text.replace("    ", "  "),
    "no-final-newline": lambda text: text.removesuffix("\n"),
    "non-ascii": lambda text: text.replace("x", "ξ"),
}


class Sample:
    """One file, whose nodes are addressed by their text."""

    def __init__(self, folder, text, style):
        self.style = style
        self.path = folder / "sample.py"
        self.path.write_bytes(style(dedent(text).lstrip("\n")).encode())
        self.project = Project(load_settings(folder))
        self.source = self.project.source(self.path)

    def _find(self, kind, wanted):
        nodes = (node for node in ast.walk(self.source.tree) if isinstance(node, kind))
        return min(self.source.span(node) for node in nodes if wanted(self.source.segment(node)))

    def expr(self, code):
        return self._find(ast.expr, lambda text: text.split() == self.style(code).split())

    def call(self, start):
        return self._find(ast.Call, lambda text: text.startswith(start))

    def stmt(self, start):
        return self._find(ast.stmt, lambda text: text.startswith(self.style(start)))

    def plan(self, *fixes):
        return plan([Fix(str(n), tuple(intents)) for n, intents in enumerate(fixes)], self.project)

    def becomes(self, intents, expected):
        outcome = self.plan(intents)
        assert not outcome.failed
        assert outcome.texts[self.path] == self.style(dedent(expected).lstrip("\n"))


@pytest.fixture
def sample(tmp_path):
    return lambda text: Sample(tmp_path, text, STYLES["plain"])


@pytest.fixture(params=STYLES)
def styled(request, tmp_path):
    return lambda text: Sample(tmp_path, text, STYLES[request.param])
