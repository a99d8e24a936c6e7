"""The rules' pages, and the list of rules."""

import re
from collections.abc import Iterable
from pathlib import Path

from tslint.driver import RuleInfo
from tslint.report.wording import SEVERITY_COLOURS, aligned, as_text, bold

_PACKAGE = Path(__file__).parent.parent


def page(rule_name: str) -> str:
    """A rule's page, in Markdown."""
    # A wheel has the pages inside the package, and a checkout has them beside it.
    packaged = _PACKAGE / "rule-pages"
    folder = packaged if packaged.is_dir() else _PACKAGE.parent / "rules"
    return (folder / f"{rule_name}.md").read_text(encoding="utf-8")


def first_paragraph(rule_name: str) -> str:
    """As plain text: a link's target means nothing away from the page."""
    paragraph = " ".join(page(rule_name).split("\n\n")[1].split())
    return re.sub(r"\[([^][]+)\]\(\S*?\.md\S*?\)", r"\1", paragraph)


def first_sentence(rule_name: str) -> str:
    paragraph = first_paragraph(rule_name)
    # A full stop in code ends nothing.
    sentence = re.match(r"(?:`[^`]*`|[^`])*?\.(?= |$)", paragraph)
    return sentence[0] if sentence else paragraph


def styled_page(rule_name: str) -> str:
    lines, in_code = [], False
    for line in page(rule_name).splitlines():
        in_code ^= line.startswith("```")
        lines.append(bold(line) if line.startswith("#") and not in_code else line)
    return as_text(lines)


def rule_list(rules: Iterable[RuleInfo]) -> str:
    rows = [
        (bold(code, SEVERITY_COLOURS[severity]), name, severity, first_sentence(name))
        for code, name, severity in rules
    ]
    return as_text(aligned(rows))
