import json
import os
import re
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote

import jsonschema
import pytest
from click import unstyle
from lsprotocol import types
from lsprotocol.converters import get_converter

from tslint.diagnostics import Diagnostic, Fix, Related
from tslint.intents import Replace
from tslint.project import OUTPUT_FORMATS, Project, Settings
from tslint.report import render
from tslint.report.statistics import statistics
from tslint.spans import Position, Span

HOSTILE = "100%0A::error::x,y\n::warning::\x1b[2J\r"


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Project(Settings(tmp_path))


def span(path, row, column, end_row, end_column):
    return Span(path, Position(row, column), Position(end_row, end_column))


def finding(at, message="No keyword `dytpe`", **more):
    return Diagnostic("TS001", "syntax-error", "error", message, at, **more)


def typo(project, name="model.py", line="y = f(x, dytpe=1)", **more):
    path = project.settings.root / name
    path.write_text(f"import torch\n{line}\n", encoding="utf-8")
    column = line.index("dytpe") + 1
    at = span(path, 2, column, 2, column + 5)
    fixes = (
        Fix("Rename it to `type`", (Replace(at, "type"),), "That is meant"),
        Fix("Rename it to `dtype`", (Replace(at, "dtype"),)),
    )
    related = (Related("Reached from Net, scripted", span(path, 1, 1, 1, 7)),)
    return finding(at, **{"fixes": fixes, "related": related, **more})


def rendered(diagnostic, project, output_format):
    return unstyle(render([(diagnostic, project)], output_format))


def test_full(project):
    assert rendered(typo(project, help="Check the spelling"), project, "full") == (
        "error[TS001 syntax-error]: No keyword `dytpe`\n"
        " --> model.py:2:10\n"
        "  |\n"
        "2 | y = f(x, dytpe=1)\n"
        "  |          ^^^^^\n"
        "  = reached from Net, scripted at model.py:1\n"
        "  = fix (unsafe): rename it to `type`, assuming that is meant\n"
        "  = or: rename it to `dtype`\n"
        "\n"
    )


def test_help_is_shown_where_there_is_no_safe_fix(project):
    diagnostic = typo(project, help="Check the spelling:\nit is odd", fixes=())
    lines = rendered(diagnostic, project, "full").splitlines()
    assert lines[6:8] == ["  = help: check the spelling:", "  | it is odd"]


@pytest.mark.parametrize(
    ("before", "cells"), [("\t", 4), ("重み", 4), ("e\u0301", 1), ("\x1b", 4), ("\x0c", 4)]
)
def test_carets_stand_under_the_span(project, before, cells):
    text = rendered(typo(project, line=f"{before}dytpe"), project, "full")
    assert text.splitlines()[4] == f"  | {' ' * cells}^^^^^"


def test_full_cuts_long_lines_and_long_spans(project):
    diagnostic = typo(project, line="x, " * 5000 + "dytpe" + ", y" * 5000)
    source, carets = rendered(diagnostic, project, "full").splitlines()[3:5]
    assert len(source) < 300
    assert source.index("dytpe") == carets.index("^^^^^")

    path = project.settings.root / "tall.py"
    path.write_text("f(\n" + "    1,\n" * 50 + ")\n")
    lines = rendered(finding(span(path, 1, 1, 52, 2)), project, "full").splitlines()
    assert lines[3:7] == ["1 | f(", "  | ^^", "2 |     1,", "  |     ^^"]
    assert lines[-2:] == ["  | ...", ""]


@pytest.mark.parametrize("output_format", OUTPUT_FORMATS)
def test_a_file_that_cannot_be_read_is_still_reported(project, output_format):
    diagnostic = finding(span(project.settings.root / "gone.ipynb", 1, 1, 1, 1))
    assert "gone.ipynb" in rendered(diagnostic, project, output_format)


def test_concise(project):
    line = "model.py:2:10: error[TS001 syntax-error]: No keyword `dytpe`\n"
    assert rendered(typo(project), project, "concise") == line


def test_json(project):
    [found] = json.loads(rendered(typo(project, line="é = f(x, dytpe=1)"), project, "json"))
    place = {
        "filename": "model.py",
        "location": {"row": 2, "column": 10},
        "end_location": {"row": 2, "column": 15},
    }
    assert found.items() >= {"code": "TS001", "severity": "error", **place}.items()
    assert found["related"][0]["end_location"] == {"row": 1, "column": 7}
    assert (found["fix"]["applicability"], found["fix"]["assumption"]) == (
        "unsafe",
        "That is meant",
    )
    assert [fix["edits"] for fix in found["alternatives"]] == [[{**place, "content": "dtype"}]]


def test_a_notebook_is_addressed_by_cell(project):
    path = project.settings.root / "model.ipynb"
    cells = [{"cell_type": "code", "source": code} for code in ("import torch", "x = 1\ndytpe")]
    path.write_text(json.dumps({"cells": cells, "metadata": {}, "nbformat": 4}))
    row = project.source(path).lines.index("x = 1\n") + 2
    diagnostic = finding(span(path, row, 1, row, 6))
    assert "model.ipynb:cell 2:2:1\n  |\n2 | dytpe\n" in rendered(diagnostic, project, "full")
    [found] = json.loads(rendered(diagnostic, project, "json"))
    assert (found["cell"], found["location"]) == (2, {"row": 2, "column": 1})
    assert "line=" not in rendered(diagnostic, project, "github")


def test_github_paths_start_at_the_repository(project, monkeypatch):
    root = project.settings.root
    monkeypatch.setenv("GITHUB_WORKSPACE", str(root.parent))
    assert rendered(typo(project, fixes=(), related=()), project, "github") == (
        f"::error title=tslint (TS001 syntax-error),file={root.name}/model.py,"
        "line=2,endLine=2,col=10,endColumn=15::model.py:2:10: No keyword `dytpe`\n"
    )


def test_lsp_counts_in_utf16_and_prefers_the_safe_fix(project):
    [file] = json.loads(rendered(typo(project, line="f('😋', dytpe=1)"), project, "lsp"))
    [diagnostic] = get_converter().structure(file["diagnostics"], list[types.Diagnostic])
    actions = get_converter().structure(file["codeActions"], list[types.CodeAction])
    assert diagnostic.range.start == types.Position(1, 8)
    assert [action.is_preferred for action in actions] == [False, True]
    assert actions[1].edit.changes[file["uri"]][0] == types.TextEdit(diagnostic.range, "dtype")


def test_sarif_is_valid(project):
    schema = os.environ.get("TSLINT_TEST_SARIF_SCHEMA")
    if not schema:
        pytest.skip("TSLINT_TEST_SARIF_SCHEMA is not set")
    outside = finding(span(Path("/elsewhere/model.py"), 1, 1, 1, 1))
    for diagnostics in ([], [typo(project), typo(project, name=f"{HOSTILE}.py"), outside]):
        log = json.loads(render([(each, project) for each in diagnostics], "sarif"))
        jsonschema.validate(log, json.loads(Path(schema).read_text(encoding="utf-8")))


def test_sarif_has_fixes_and_no_accidental_markup(project):
    diagnostic = typo(project, message="`{0}` in `layers[i](x)`")
    [result] = json.loads(rendered(diagnostic, project, "sarif"))["runs"][0]["results"]
    assert result["message"]["text"] == r"`{{0}}` in `layers\[i\](x)`"
    assert result["fixes"][1]["artifactChanges"][0]["replacements"] == [
        {
            "deletedRegion": {"startLine": 2, "startColumn": 10, "endLine": 2, "endColumn": 15},
            "insertedContent": {"text": "dtype"},
        }
    ]


@pytest.fixture
def hostile(project):
    line = "f(dytpe=1)  # \x1b[2J"
    found = typo(project, name=f"::{HOSTILE}.py", line=line, message=HOSTILE, help=HOSTILE)
    fix = Fix(HOSTILE, (Replace(found.at, "dtype"),), HOSTILE)
    return replace(found, fixes=(fix,), related=(Related(HOSTILE, found.at),))


@pytest.mark.parametrize("output_format", OUTPUT_FORMATS)
def test_hostile_text_gives_no_commands(project, hostile, output_format):
    without_our_colours = re.sub(r"\x1b\[[\d;]*m", "", render([(hostile, project)], output_format))
    lines = without_our_colours.split("\n")
    assert all(line.isprintable() for line in lines)
    commands = [line for line in lines if line.lstrip().startswith("::")]
    assert len(commands) == (output_format == "github")


def test_hostile_text_survives(project, hostile):
    spelled_out = r"100%0A::error::x,y\n::warning::\x1b[2J\r"
    assert rendered(hostile, project, "concise").count(spelled_out) == 2

    [found] = json.loads(rendered(hostile, project, "json"))
    assert (found["message"], Path(found["filename"]).name) == (HOSTILE, hostile.at.path.name)

    [result] = json.loads(rendered(hostile, project, "sarif"))["runs"][0]["results"]
    uri = result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"]
    assert unquote(uri) == hostile.at.path.name
    assert result["message"]["text"].startswith(HOSTILE)

    [file] = json.loads(rendered(hostile, project, "lsp"))
    assert unquote(file["uri"]) == f"file://{hostile.at.path}"

    _, properties, message = rendered(hostile, project, "github").split("::", 2)
    name = unquote(re.search("file=([^,]*)", properties)[1])
    assert name == hostile.at.path.name.replace("\x1b", r"\x1b")
    assert HOSTILE.replace("\x1b", r"\x1b") in unquote(message)


def test_statistics(project):
    other = Diagnostic("TS000", "rare", "warning", "", typo(project).at)
    diagnostics = [other, typo(project), typo(project, fixes=())]
    assert unstyle(statistics(diagnostics, "full")).splitlines() == [
        "    2  TS001  syntax-error  error    1 with a fix",
        "    1  TS000  rare          warning",
    ]
    assert [row["count"] for row in json.loads(statistics(diagnostics, "json"))] == [2, 1]


@pytest.mark.parametrize("output_format", OUTPUT_FORMATS)
def test_a_ci_runner_finds_no_command_inside_a_line(project, output_format):
    text = "##[error]a ##vso[task.complete]"
    found = typo(project, name="##[group].py", line=f"f(dytpe=1)  # {text}", message=text)
    output = rendered(found, project, output_format)
    assert not re.search(r"##\w*\[", output)
    assert output_format != "json" or json.loads(output)[0]["message"] == text


def test_sarif_has_what_github_requires_and_fingerprints_that_survive_a_move(run_tslint, founding):
    def fingerprints(text):
        founding.write_text(text)
        [run] = json.loads(run_tslint("check", "--output-format", "sarif").stdout)["runs"]
        [rule] = run["tool"]["driver"]["rules"]
        assert all(rule[key]["text"] for key in ("shortDescription", "fullDescription", "help"))
        return [each["partialFingerprints"]["primaryLocationLineHash"] for each in run["results"]]

    text = "import torch\n@torch.jit.script\ndef f(x):\n" + "    x.sum(dimm=0)\n" * 2
    before = fingerprints(text)
    assert len(set(before)) == 2
    assert fingerprints(text.replace("):\n", "):\n    x + 1\n")) == before
