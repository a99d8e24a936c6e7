"""Every rule by code and name, and tslint's own rules, which judge no TorchScript."""

import re
from collections.abc import Iterable, Sequence
from functools import cache
from typing import NamedTuple

from tslint.diagnostics import Diagnostic, Severity
from tslint.project import SourceError, TslintError
from tslint.spans import Span
from tslint.spelling import suggestion


class RuleInfo(NamedTuple):
    code: str
    name: str
    severity: Severity

    def diagnostic(self, message: str, at: Span, help: str | None = None) -> Diagnostic:
        return Diagnostic(self.code, self.name, self.severity, message, at, help)


SYNTAX_ERROR = RuleInfo("TS001", "syntax-error", "error")
UNREADABLE_FILE = RuleInfo("TS002", "unreadable-file", "error")
LIMIT_EXCEEDED = RuleInfo("TS003", "limit-exceeded", "error")
UNUSED_IGNORE = RuleInfo("TS004", "unused-ignore", "warning")
COMPILER_ERROR = RuleInfo("TS005", "compiler-error", "error")
EXPORT_REFUSED = RuleInfo("TS006", "export-refused", "error")
UNLOADABLE_ARCHIVE = RuleInfo("TS007", "unloadable-archive", "error")
NEWER_THAN_TARGET = RuleInfo("TS008", "newer-than-target", "warning")

# Each says that a file was not judged at all.
SOURCE_RULES = (SYNTAX_ERROR, UNREADABLE_FILE, LIMIT_EXCEEDED)


@cache
def catalogue() -> tuple[RuleInfo, ...]:
    """All rules, in the order of their codes."""
    from tslint.checks import all_rules

    checks = (RuleInfo(rule.code, rule.name, rule.severity) for rule in all_rules())
    verdicts = COMPILER_ERROR, EXPORT_REFUSED, UNLOADABLE_ARCHIVE, NEWER_THAN_TARGET
    return tuple(sorted((*SOURCE_RULES, UNUSED_IGNORE, *verdicts, *checks)))


def find_rule(name: str) -> RuleInfo:
    """The rule with this name or code. Raises TslintError, naming the nearest."""
    for rule in catalogue():
        if name in (rule.name, rule.code, rule.code.lower()):
            return rule
    raise TslintError(no_such_rule(name, catalogue()))


def codes_named(name: str, rules: Sequence[RuleInfo]) -> frozenset[str]:
    """The codes that a name, a code, the start of codes (`TS1`) or `ALL` stands for."""
    prefix = "TS" if name == "ALL" else name.upper()
    if re.fullmatch(r"TS\d*", prefix):
        return frozenset(rule.code for rule in rules if rule.code.startswith(prefix))
    return frozenset(rule.code for rule in rules if rule.name == name)


def no_such_rule(name: str, rules: Iterable[RuleInfo]) -> str:
    spellings = [spelling for rule in rules for spelling in (rule.name, rule.code)]
    advice = suggestion(name, spellings) or "; `tslint rule` lists them"
    return f"There is no rule `{name}`{advice}"


def source_diagnostic(error: SourceError) -> Diagnostic:
    rule = next(rule for rule in SOURCE_RULES if rule.name == error.problem)
    return rule.diagnostic(error.message, error.span)
