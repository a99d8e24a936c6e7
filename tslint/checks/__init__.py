"""The rules. Each words one kind of problem, or looks for one pattern in what was compiled."""

from tslint.checks.rule import Rule, all_rules

__all__ = ["Rule", "all_rules"]
