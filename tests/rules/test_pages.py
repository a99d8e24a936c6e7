"""Every page in rules/ is true: of tslint, and of the real compiler."""

import os
import re
import sys
from pathlib import Path
from typing import NamedTuple

import pytest
from real_compiler import attempt, findings, fixed, same

from tslint.driver import catalogue

FOLDER = Path(__file__).parents[2] / "rules"
SECTIONS = ["Example", "What torch says", "Fixed", "Near miss", "Fix safety"]
RULES = {rule.name: rule for rule in catalogue()}
PAGES = sorted(path.stem for path in FOLDER.glob("*.md"))
# tslint's own rules are about files and comments, of which the compiler has no opinion.
COMPILED = [name for name in PAGES if name in RULES and not RULES[name].code.startswith("TS0")]


class Block(NamedTuple):
    text: str
    # From words such as `target-torch=1.4` after the fence.
    settings: dict


def sections(name):
    _, *parts = re.split(r"^## (.*)\n", (FOLDER / f"{name}.md").read_text("utf-8"), flags=re.M)
    return dict(zip(parts[::2], parts[1::2], strict=True))


def block(name, section, language="python"):
    """A section's first block in that language."""
    found = re.search(rf"^```{language}(.*)\n((?s:.*?))^```", sections(name)[section], flags=re.M)
    if not found:
        return None
    pairs = re.findall(r"(\S+)=(\S+)", found[1])
    settings = {key.replace("-", "_"): value for key, value in pairs}
    lists = {key: settings[key].split(",") for key in settings.keys() & {"select", "ignore"}}
    return Block(found[2], settings | lists)


def program(name, section):
    """Each program of a page has the example's settings, unless it has its own."""
    text, settings = block(name, section)
    return text, settings or block(name, "Example").settings


def interpreter(settings):
    match settings.get("target_torch"):
        case None | "2.13":
            return sys.executable
        case "1.4" if python := os.environ.get("TSLINT_TEST_TORCH14_PYTHON"):
            return python
        case version:
            pytest.skip(f"no interpreter with torch {version}")


def promises_a_fix(name):
    return not sections(name)["Fix safety"].lstrip().startswith("There is no fix")


def words(text):
    return " ".join(text.split())


def test_every_rule_has_a_page_and_every_page_a_rule():
    assert sorted(RULES) == PAGES


@pytest.mark.parametrize("name", PAGES)
def test_layout(name):
    title, summary, *_ = (FOLDER / f"{name}.md").read_text("utf-8").split("\n\n")
    assert title == f"# {name} ({RULES[name].code})"
    assert not summary.startswith(("#", "```"))
    if name in COMPILED:
        assert [each for each in sections(name) if each in SECTIONS] == SECTIONS


@pytest.mark.parametrize("name", COMPILED)
def test_tslint_finds_and_fixes_the_example_alone(name, tmp_path):
    example, settings = program(name, "Example")
    found = findings(example, tmp_path, **settings)
    assert {each.name for each in found} == {name}
    assert any(each.fixes for each in found) == promises_a_fix(name)
    if promises_a_fix(name):
        assert fixed(example, tmp_path, **settings)[0] == block(name, "Fixed").text
    for section in ("Fixed", "Near miss"):
        text, settings = program(name, section)
        assert not findings(text, tmp_path, **settings), section


@pytest.mark.parametrize("name", COMPILED)
def test_torch_does_as_the_page_says(name):
    example, repaired, near_miss = (
        attempt(text, interpreter(settings))
        for text, settings in (program(name, each) for each in ("Example", "Fixed", "Near miss"))
    )
    # Some code is wrong in the same way in both modes, and its fence says so.
    assert bool(example.fault) != ("modes-agree" in sections(name)["Example"]), example.fault
    if quoted := block(name, "What torch says", "text"):
        assert words(quoted.text) in words(example.scripted_error or example.eager_error or "")
    else:
        assert not example.scripted_error, f"quote this: {example.fault}"
    assert not repaired.fault, f"Fixed: {repaired.fault}"
    assert not near_miss.fault, f"Near miss: {near_miss.fault}"
    # A port that is left to the user may change results, if its fence says so.
    if not example.eager_error and "changes-results" not in sections(name)["Fixed"]:
        assert same(example.eager, repaired.eager), "the fix changes what eager mode gives"
