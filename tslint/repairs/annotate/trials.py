"""Compiling a function as if its parameters had other types, to see which of them suit it."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from tslint.infer import problems, types
from tslint.infer.problems import Problem
from tslint.infer.script import signatures, statements
from tslint.infer.script.body import Body, Variable
from tslint.infer.script.compiler import Compiler
from tslint.infer.script.overloads import Formal
from tslint.infer.script.units import Compiled
from tslint.infer.script.values import Argument, Call, Typed
from tslint.infer.types import Type
from tslint.project.index import TooWidelyUsedError
from tslint.syntax.flow import use_def

Supposed = Mapping[ast.arg, Type]

# The problems that show a type to be wrong, where the others may have a repair of their own.
_REFUTING = (
    problems.ArgumentType,
    problems.MissingMethod,
    problems.NotCallable,
    problems.NotIterable,
    problems.UnsupportedIndex,
)
# A long function with dozens of open parameters would be compiled thousands of times. Past this
# many rows in all, its remaining parameters get no fix.
_MAX_ROWS = 15_000
# The problems that can come and go with a parameter's type.
_OF_TYPES = (
    *_REFUTING,
    problems.AnnotationMismatch,
    problems.AttributeTypeChange,
    problems.BranchTypes,
    problems.MixedContainer,
    problems.NoneDefault,
    problems.NotACondition,
    problems.NotATuple,
    problems.NumberMismatch,
    problems.ReturnTypes,
    problems.SequentialInput,
    problems.TakenForTensor,
    problems.TypeChange,
    problems.UntypedContainer,
)


class Misfit(NamedTuple):
    """How badly some types suit a function. Less is better."""

    errors: int = 0
    # Tensors that the compiler would quietly turn into numbers.
    conversions: int = 0
    # Expressions left without a type. An error leaves some, and they hide further errors.
    blanks: int = 0
    # Where the errors and the conversions are.
    places: frozenset[ast.AST] = frozenset()

    def is_less(self, other: Misfit) -> bool:
        return self[:3] < other[:3]

    def plus(self, other: Misfit) -> Misfit:
        errors, conversions, blanks = map(int.__add__, self[:3], other[:3])
        return Misfit(errors, conversions, blanks, self.places | other.places)


def on_trial(
    compiler: Compiler, unit: Compiled, supposed: Supposed, *, free_result: bool = False
) -> Compiled:
    """The function alone is compiled again: its callees keep their signatures.

    With `free_result`, its return annotation is left out.
    """
    changes = {each: kind for each, kind in supposed.items() if kind != unit.type_of(each)}
    if not changes and not free_result:
        return unit
    key = frozenset(changes.items()), free_result
    if key not in unit.trials:
        unit.trials[key] = _compile(compiler, unit, changes, free_result)
    return unit.trials[key]


def _compile(compiler: Compiler, unit: Compiled, changes: Supposed, free_result: bool) -> Compiled:
    trial, function = Compiled(unit.function, unit.receiver), unit.function.original
    assert not isinstance(function.node, ast.Lambda)
    rows = (function.node.end_lineno or 0) - function.node.lineno + 1
    compiler.rows_on_trial[function.node] += rows
    if compiler.rows_on_trial[function.node] > _MAX_ROWS:
        raise TooWidelyUsedError
    body = Body(compiler, trial)
    trial.overload = signatures.declare(body, function)
    trial.problems.clear()
    for parameter, kind in changes.items():
        trial.values[parameter] = Typed(kind)
        body.blocks[0].typed[parameter.arg] = Variable(Typed(kind), parameter)
    if free_result:
        body.declared_result = None
    statements.compile_body(body, function.node)
    trial.overload.result = body.result[0].type if body.result else types.NONE
    return trial


def misfit(trial: Compiled) -> Misfit:
    errors = [problem.at.node for problem in trial.problems if _counts(problem, trial)]
    conversions = [each.site.node for each in trial.conversions]
    conversions += (
        argument.node
        for call in trial.calls.values()
        for argument, formal in passed(call)
        if argument.value.type == types.TENSOR and formal.type.present in (types.INT, types.FLOAT)
    )
    blanks = sum(isinstance(v, Typed) and not v.type.known for v in trial.values.values())
    return Misfit(len(errors), len(conversions), blanks, frozenset(errors + conversions))


def _counts(problem: Problem, trial: Compiled) -> bool:
    match problem:
        case (
            problems.MissingMethod(exists_in_eager=True)
            | problems.TakenForTensor(how="default")
            | problems.AnnotationMismatch(role="default")
        ):
            return False
        # A callee that lacks an annotation is judged by a trial of its own.
        case problems.TakenForTensor() | problems.NoneDefault():
            return problem.function.node is trial.site.node
    return isinstance(problem, _OF_TYPES) and not is_filled_with_none(problem)


def refutes(trial: Compiled, parameter: ast.arg) -> bool:
    """Whether a function does something with a parameter that no value of its type can do."""
    assert isinstance(trial.site.node, ast.FunctionDef | ast.AsyncFunctionDef)
    reads = set(use_def(trial.site.node).uses(parameter))
    for problem in trial.problems:
        if isinstance(problem, _REFUTING) and _counts(problem, trial):
            # Of an operator's operands, either may be the one that is blamed.
            whole = problem.call.site.node if isinstance(problem, problems.ArgumentType) else None
            node = whole if whole and not isinstance(whole, ast.Call) else problem.at.node
            if not reads.isdisjoint([node, *ast.iter_child_nodes(node)]):
                return True
    return False


def passed(call: Call) -> Iterator[tuple[Argument, Formal]]:
    """Each argument with its parameter; of a call that fails, only if there is one signature."""
    formals: tuple[Formal | None, ...] = ()
    if call.match:
        formals = call.match.formals
    elif len(call.overloads) == 1 and not call.receiver:
        declared = call.overloads[0].formals
        by_name, by_position = {formal.name: formal for formal in declared}, iter(declared)
        formals = tuple(
            by_name.get(each.name) if each.name else next(by_position, None)
            for each in call.arguments
        )
    pairs = zip(call.arguments, formals, strict=False)
    return ((argument, formal) for argument, formal in pairs if formal)


def parameter_of(formal: Formal) -> ast.arg | None:
    """The parameter's node, if the function is read from source."""
    node = formal.origin and formal.origin.site.node
    return node if isinstance(node, ast.arg) else None


def is_filled_with_none(problem: object) -> bool:
    """Whether a list of optional values is given a list of None, which only lacks an annotation."""
    if not isinstance(problem, problems.TypeChange):
        return False
    kind = problem.before.type.present
    is_optional = kind.kind == "List" and kind.args[0].kind == "Optional"
    return is_optional and problem.after.type == types.list_of(types.NONE)
