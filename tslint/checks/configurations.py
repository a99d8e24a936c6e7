"""Weighing what was found in only one of the ways that a module may be built."""

from __future__ import annotations

import ast

from tslint.checks.findings import Occurrence
from tslint.infer import problems, types
from tslint.infer.python.frames import Guess, Run
from tslint.infer.script.values import Argument
from tslint.syntax.outline import outline
from tslint.syntax.sites import Site

# These follow from a value that was only guessed, such as None for a size, too often to mention.
_FROM_GUESSED_VALUES = (
    problems.ArgumentType,
    problems.AttributeTypeChange,
    problems.BranchTypes,
    problems.LayerArgument,
    problems.MissingAttribute,
    problems.MissingMethod,
    problems.ModuleIndex,
    problems.NoneComparison,
    problems.NotATuple,
    problems.NotIterable,
    problems.NumberMismatch,
    problems.TakenForTensor,
    problems.TypeChange,
    problems.UnsupportedIndex,
)


def is_independent_of_guesses(found: Occurrence) -> bool:
    """Whether it is an error that owes nothing to a guessed value."""
    problem = found.problem
    if not found.is_error or problem is None or isinstance(problem, _FROM_GUESSED_VALUES):
        return False
    # A module that always uses what it lacks fails in eager mode too, so nobody builds it.
    return not isinstance(problem, problems.ConditionalAttribute) or _is_guarded(problem.at)


def condition_for(found: Occurrence, run: Run, *, fails_either_way: bool) -> str | None:
    """The configuration to warn of, or None if the finding is better left unsaid."""
    if not is_independent_of_guesses(found):
        return None
    places = [site for _, site in found.finding.related if site]
    free = [guess for guess in run.guesses if guess.parameter]
    deciding = [guess for guess in free if any(_decides(guess, place) for place in places)]
    otherwise = "in one of the ways that it may be built" if fails_either_way else None
    if not deciding and len({guess.parameter for guess in run.guesses}) > 1:
        return otherwise
    return next((_phrase(guess) for guess in deciding or free), otherwise)


def awaits_value(found: Occurrence) -> bool:
    """Whether it fails on a None that whoever builds the module is meant to replace."""
    match found.problem:
        case (
            problems.ArgumentType(argument=Argument(value=value))
            | problems.NoneComparison(right=value)
        ):
            is_none = types.NONE in (value.type, *value.type.args)
            return is_none and value.origin is not None and value.origin.kind == "attribute"
    return False


def _is_guarded(site: Site) -> bool:
    return any(
        isinstance(each, ast.If | ast.IfExp) for each in outline(site.source).ancestors(site.node)
    )


def _decides(guess: Guess, place: Site) -> bool:
    statement = outline(guess.test.source).statement(guess.test.node)
    return guess.test.at(statement).span.contains(place.span)


def _phrase(guess: Guess) -> str:
    node = guess.test.node
    if isinstance(node, ast.Name | ast.Attribute | ast.Assign):
        return f"when built with `{guess.parameter}={guess.outcome}`"
    return f"when built so that `{guess.test.text}` is {str(guess.outcome).lower()}"
