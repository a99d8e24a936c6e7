"""Running the rules over a project: what is covered, what can be reused, and what is reported."""

from tslint.analysis.analyser import Analyser, Analysis, analyse
from tslint.analysis.catalogue import COMPILER_ERROR, RuleInfo, catalogue, find_rule
from tslint.analysis.comments import silencing_edit

__all__ = [
    "COMPILER_ERROR",
    "Analyser",
    "Analysis",
    "RuleInfo",
    "analyse",
    "catalogue",
    "find_rule",
    "silencing_edit",
]
