"""Running the rules over a project: what is covered, what can be reused, and what is reported."""

from tslint.driver.analyser import Analyser, Analysis, Progress, analyse
from tslint.driver.catalogue import COMPILER_ERROR, RuleInfo, catalogue, find_rule

__all__ = [
    "COMPILER_ERROR",
    "Analyser",
    "Analysis",
    "Progress",
    "RuleInfo",
    "analyse",
    "catalogue",
    "find_rule",
]
