"""The type that a parameter has in eager mode, worked out through the functions around it."""

from __future__ import annotations

import ast
import builtins
from collections import defaultdict
from collections.abc import Iterator
from functools import cache, partial
from typing import NamedTuple, TypeVar

from tslint.infer import problems, types
from tslint.infer.judging import Build
from tslint.infer.problems import Problem
from tslint.infer.script.classes import ScriptClass
from tslint.infer.script.compiler import Compiler
from tslint.infer.script.module_types import ModuleType
from tslint.infer.script.overloads import Formal
from tslint.infer.script.units import Compiled, Unit
from tslint.infer.script.values import Argument, Method, Submodule, Typed
from tslint.infer.types import Type, parse_type
from tslint.repairs.annotate import supplies
from tslint.repairs.annotate.joining import UNTYPED, join
from tslint.repairs.annotate.spelling import holds_union
from tslint.repairs.annotate.supplies import Supply
from tslint.repairs.annotate.trials import (
    Misfit,
    Supposed,
    misfit,
    on_trial,
    parameter_of,
    passed,
    refutes,
)
from tslint.repairs.context import Context
from tslint.syntax.flow import use_def
from tslint.syntax.nodes import walk
from tslint.syntax.outline import outline
from tslint.syntax.sites import Site

_Problem = TypeVar("_Problem")
# What is tried for a parameter that is given nothing telling. Of equals, the first wins.
_CANDIDATES = tuple(
    map(
        parse_type,
        (
            *("int", "float", "bool", "Device", "str"),
            *("List[Tensor]", "Tuple[Tensor, Tensor]", "List[int]", "List[float]"),
            *("Dict[str, Tensor]", "List[Tuple[Tensor, Tensor]]", "List[Optional[Tensor]]"),
            *("List[List[Tensor]]", "List[str]"),
        ),
    )
)
# How many calls deep a parameter is followed.
_MAX_DEPTH = 6


class Parameter(NamedTuple):
    """A parameter of a function as it is compiled for one type of module."""

    unit: Compiled
    node: ast.arg


class Inference:
    """For the functions that some roots reach."""

    def __init__(self, compiler: Compiler, builds: tuple[Build, ...]) -> None:
        self.compiler, self.builds = compiler, builds
        self.callers = cache(partial(supplies.callers_of, compiler))
        self._passed_by = cache(_passed_by)
        self._misfit_of = cache(misfit)
        self._types: dict[ast.arg, Type] = {}
        self._units: dict[ast.AST, list[Compiled]] = defaultdict(list)
        self._users: dict[Unit, list[Unit]] = defaultdict(list)
        self._blamed: dict[ast.AST, list[Type]] = defaultdict(list)
        self._suspects: set[ast.arg] = set()
        for unit in dict.fromkeys(_reached(builds)):
            for reached in unit.reaches:
                self._users[reached].append(unit)
            if isinstance(unit, Compiled):
                self._units[unit.site.node].append(unit)
            for problem in unit.problems:
                if isinstance(problem, problems.TakenForTensor | problems.NoneDefault):
                    self._blamed[problem.at.node] += filter(None, [problem.evidence])
                elif isinstance(problem, problems.ArgumentType | problems.NumberMismatch):
                    self._suspects.update(operands(problem, unit))

    def parameter(self, node: ast.AST, function: ast.AST) -> Parameter | None:
        units = (unit for unit in self._units.get(function, ()) if unit.typed(node))
        unit = next(units, None)
        return Parameter(unit, node) if unit and isinstance(node, ast.arg) else None

    def is_blamed(self, parameter: Parameter) -> bool:
        return parameter.node in self._blamed

    def is_entry(self, unit: Compiled) -> bool:
        """Whether Python's calls of a function go to its scripted form."""
        is_root = any(unit in supplies.entries(build) for build in self.builds)
        return is_root or bool(unit.function.marks & {"script", "export"})

    def settled(self, unit: Compiled, *, free_result: bool = False) -> Compiled:
        """A function as it will compile once its parameters are annotated."""
        supposed = {each.node: self.type_of(each) for each in _open_parameters(unit)}
        return on_trial(self.compiler, unit, supposed, free_result=free_result)

    def type_of(self, parameter: Parameter) -> Type:
        """For a parameter without annotation. Unknown, or partly so, if it cannot be told."""
        if parameter.node not in self._types:
            # For a cycle of calls.
            self._types[parameter.node] = types.UNKNOWN
            given = self.supplies(parameter)
            kind = self.choose(parameter, given)
            if kind.present.kind == "Union" and not self.is_entry(parameter.unit):
                kind = self.choose(parameter, [each for each in given if not each.is_eager])
            self._types[parameter.node] = types.UNKNOWN if UNTYPED in kind.members else kind
        return self._types[parameter.node]

    def supplies(self, parameter: Parameter) -> list[Supply]:
        """All that is known to be passed for a parameter."""
        unit, node = parameter
        found = [*supplies.default(self.compiler, unit, node), *self._arguments(parameter)]
        found += supplies.from_examples(self.compiler, self.builds, unit, node)
        found += supplies.stand_ins(unit, node)
        # Searching the project is slow, and a parameter that passes for a Tensor needs none.
        if self._is_suspect(parameter, 0) or any(each.type != types.TENSOR for each in found):
            found += supplies.from_eager_callers(
                self.compiler, self.callers(unit.site), node.arg, self._units
            )
        return found

    def choose(self, parameter: Parameter, given: list[Supply]) -> Type:
        joined = join(each.type for each in given)
        optional = types.NONE in joined.members
        if joined.present in (types.NONE, types.UNKNOWN):
            is_free = not any(each.caller for each in given if each.type != types.NONE)
            kind = types.TENSOR
            if optional or self._is_suspect(parameter):
                kind = self._fittest(parameter, types.TENSOR, _CANDIDATES, optional)
            return types.UNKNOWN if kind == types.TENSOR and not is_free else kind
        if joined.present == types.INT and all(_may_be_float(each) for each in given):
            return self._fittest(parameter, types.INT, (types.FLOAT, types.BOOL), optional)
        if not joined.known:
            blank = _with_tensors(joined.present)
            alike = tuple(each for each in _CANDIDATES if each.kind == blank.kind)
            return self._fittest(parameter, blank, alike, optional)
        if joined.present.kind == "Tuple" and len(items := set(joined.present.args)) == 1:
            return self._fittest(parameter, joined.present, (types.list_of(*items),), optional)
        return joined

    def misfit(self, parameter: Parameter, kind: Type) -> Misfit:
        """How a type suits a parameter's function, and those that it is handed on to."""
        return self._misfit(parameter, self._supposing(parameter, kind), _MAX_DEPTH, set())

    def trial(self, parameter: Parameter, kind: Type) -> Compiled:
        return on_trial(self.compiler, parameter.unit, self._supposing(parameter, kind))

    def is_refuted(self, parameter: Parameter, kind: Type, given: list[Supply]) -> bool:
        """Whether a type is a guess, and the function shows the guess to be wrong."""
        is_guess = not any(each.type.known for each in given if each.type != types.NONE)
        return is_guess and self._refutes(parameter, kind, _MAX_DEPTH)

    def _refutes(self, parameter: Parameter, kind: Type, depth: int) -> bool:
        trial = self.trial(parameter, kind)
        onward = self._handed_on(trial, parameter.node) if depth else ()
        return refutes(trial, parameter.node) or any(
            self._refutes(callee, kind, depth - 1)
            for callee, arguments in onward
            if arguments[callee.node] == kind and not callee.unit.type_of(callee.node).known
        )

    def _supposing(self, parameter: Parameter, kind: Type) -> Supposed:
        others = {each.node: self._so_far(each) for each in _open_parameters(parameter.unit)}
        return others | {parameter.node: kind}

    def _fittest(
        self, parameter: Parameter, usual: Type, others: tuple[Type, ...], optional: bool
    ) -> Type:
        def misfit(kind: Type) -> Misfit:
            # Optional, the branch for None is compiled too; plain, every use is matched.
            plain = self.misfit(parameter, kind)
            return plain.plus(self.misfit(parameter, types.optional(kind))) if optional else plain

        best, least = usual, misfit(usual)
        blanks = least.blanks
        evidence = [each.present for each in self._blamed.get(parameter.node, ()) if each.known]
        hinted = [
            each for each in evidence if usual == types.TENSOR and (each.args or each == types.STR)
        ]
        anyway = self._faults_of_others(parameter) if least.places else frozenset()
        for candidate in dict.fromkeys((*hinted, *others)):
            if least.places <= anyway:
                break
            if (found := misfit(candidate)).is_less(least) and found.blanks <= blanks:
                best, least = candidate, found
        return types.optional(best) if optional else best

    def _faults_of_others(self, parameter: Parameter) -> frozenset[ast.AST]:
        """What is wrong even if a parameter fits everywhere, no type of it will mend.

        In an expression that reads it, another's fault may hide its own.
        """
        source, function = parameter.unit.site
        assert isinstance(function, ast.FunctionDef | ast.AsyncFunctionDef)
        around = (outline(source).outwards(use) for use in use_def(function).uses(parameter.node))
        wholes = {[e for e in each if isinstance(e, ast.expr)][-1] for each in around}
        return self.misfit(parameter, types.UNKNOWN).places.difference(*map(walk, wholes))

    def _misfit(
        self, parameter: Parameter, supposed: Supposed, depth: int, seen: set[object]
    ) -> Misfit:
        trial = on_trial(self.compiler, parameter.unit, supposed)
        if not depth or (trial, parameter) in seen:
            return Misfit()
        seen.add((trial, parameter))
        total = self._misfit_of(trial)
        for callee, arguments in self._handed_on(trial, parameter.node):
            inner = {each.node: self._so_far(each) for each in _open_parameters(callee.unit)}
            given = {node: kind for node, kind in arguments.items() if node in inner}
            total = total.plus(self._misfit(callee, inner | given, depth - 1, seen))
        return total

    def _handed_on(self, unit: Compiled, node: ast.arg) -> Iterator[tuple[Parameter, Supposed]]:
        """The open parameters that get this one or a part, each with all that its call passes."""
        for call in unit.calls.values():
            pairs = [(a, f) for a, f in passed(call) if _is_open(f)]
            given = {p: a.value.type for a, f in pairs if (p := parameter_of(f))}
            for argument, formal in pairs:
                assert formal.origin and formal.origin.function
                callee = self.parameter(formal.origin.site.node, formal.origin.function.node)
                if callee and node in _stems(argument.node, unit.site):
                    yield callee, given

    def _so_far(self, parameter: Parameter) -> Type:
        """A stand-in for a parameter beside the one on trial, which must not start another."""
        if (known := self._types.get(parameter.node, types.UNKNOWN)).known:
            return known
        for supply in supplies.default(self.compiler, *parameter):
            return types.optional(types.TENSOR) if supply.type == types.NONE else supply.type
        return types.UNKNOWN if self.is_blamed(parameter) else types.TENSOR

    def _is_suspect(self, parameter: Parameter, depth: int = _MAX_DEPTH) -> bool:
        """Whether it fails as a Tensor, here or further on."""
        onward = self._handed_on(*parameter) if depth else ()
        fails_here = self.is_blamed(parameter) or parameter.node in self._suspects
        return fails_here or any(self._is_suspect(p, depth - 1) for p, _ in onward)

    def _arguments(self, parameter: Parameter) -> Iterator[Supply]:
        """What compiled code passes, for every type of module that has the function."""
        users = [
            user for unit in self._units[parameter.unit.site.node] for user in self._users[unit]
        ]
        # A constructor is reached through its class.
        if parameter.unit.function.name == "__init__":
            users += [outer for user in users for outer in self._users[user]]
        for user in dict.fromkeys(users):
            caller = user if isinstance(user, Compiled) else None
            settled = self.settled(caller) if caller else user
            if isinstance(settled, Compiled):
                for argument in self._passed_by(settled).get(parameter.node, ()):
                    yield Supply(
                        _supplied(argument, settled), settled.site.at(argument.node), caller
                    )
                if parameter.node in self._passed_by(settled):
                    continue
            # Of an unrolled loop, only the last round is among the calls.
            for problem in settled.problems:
                match problem:
                    case problems.TakenForTensor(at, _, use, "given", Type() as given):
                        yield from [Supply(given, use, caller)] * (at.node is parameter.node)
                    case problems.NoneDefault(at, _, _, Site() as use, Type() as given):
                        yield from [Supply(given, use, caller)] * (at.node is parameter.node)


def inference(ctx: Context) -> Inference:
    return ctx.shared(_inference)


def settled_units(ctx: Context) -> list[Compiled]:
    """The functions that met a problem, as they will be once their parameters are annotated."""
    return [inference(ctx).settled(unit) for unit in ctx.units]


def lasting(record: type[_Problem], ctx: Context) -> list[_Problem]:
    """Those functions' problems of one kind that annotating parameters will not mend."""
    found = (problem for unit in settled_units(ctx) for problem in unit.problems)
    return [problem for problem in found if isinstance(problem, record)]


def _inference(ctx: Context) -> Inference:
    return Inference(ctx.compiler, ctx.builds)


def _reached(builds: tuple[Build, ...]) -> Iterator[Unit]:
    """All that is compiled for some roots, the classes of the objects in attributes included."""
    for build in builds:
        for unit, _ in build.unit.closure():
            yield unit
            for member in unit.members.values() if isinstance(unit, ModuleType) else ():
                held = member.value.type.definition if isinstance(member.value, Typed) else None
                if isinstance(held, ScriptClass):
                    yield from (part for part, _ in held.closure())


def operands(problem: Problem, unit: Unit) -> Iterator[ast.arg]:
    """The parameters without a telling type that a problem's code is, holds, or is one of."""
    values: list[tuple[ast.AST, str]]
    call = getattr(problem, "call", None)
    # In eager mode, `sum([x, y])` takes tensors as well as numbers.
    takes_anything = call and not call.receiver and hasattr(builtins, call.callee)
    match node := problem.at.node:
        case ast.Tuple(items) | ast.List(items) if not takes_anything:
            values = [(each, "unannotated") for each in items]
        case ast.Name() | ast.Subscript() if (
            isinstance(unit, Compiled) and unit.type_of(node) == types.TENSOR
        ):
            values = [(each, "unannotated") for each in _stems(node, unit.site)]
        case ast.Attribute(operand) | (ast.Name() as operand):
            values = [(operand, "annotation")]
        case _:
            return
    for each, kind in values:
        value = unit.typed(each) if isinstance(unit, Compiled) else None
        if value and value.origin and value.origin.kind == kind:
            is_vague = kind == "unannotated" or value.type.present == types.ANY
            if is_vague and isinstance(value.origin.site.node, ast.arg):
                yield value.origin.site.node


def _open_parameters(unit: Compiled) -> Iterator[Parameter]:
    """Those that the compiler takes for tensors without being told so, or in spite of a None."""
    for formal in unit.overload.formals:
        if (node := parameter_of(formal)) and formal.origin and formal.origin.kind != "annotation":
            yield Parameter(unit, node)


def _is_open(formal: Formal) -> bool:
    """Whether it has no annotation, or one that the compiler cannot read."""
    is_written = formal.origin and formal.origin.function and parameter_of(formal)
    return bool(
        is_written
        and formal.origin
        and (formal.origin.kind == "unannotated" or not formal.type.known)
    )


def _passed_by(caller: Compiled) -> dict[ast.arg | None, list[Argument]]:
    arguments = defaultdict(list)
    for call in caller.calls.values():
        for given, formal in passed(call):
            arguments[parameter_of(formal)].append(given)
    return arguments


def _supplied(argument: Argument, caller: Compiled) -> Type:
    """An empty list says nothing of its items."""
    is_function = isinstance(argument.node, ast.Lambda)
    if is_function or isinstance(caller.values.get(argument.node), Method | Submodule):
        return UNTYPED
    kind = argument.value.type
    if argument.value.origin and argument.value.origin.kind == "power":
        return types.INT
    if argument.value.constant == []:
        return types.list_of(types.UNKNOWN)
    # Values of several types in a container mostly come of a wrong annotation further up.
    return types.UNKNOWN if any(holds_union(a) for m in kind.members for a in m.args) else kind


def _stems(node: ast.AST, function: Site, depth: int = _MAX_DEPTH) -> Iterator[ast.arg]:
    """The parameters of which an expression may be the value, or an item."""
    assert isinstance(function.node, ast.FunctionDef | ast.AsyncFunctionDef)
    parts: list[ast.AST] = []
    match node:
        case ast.arg():
            yield node
        case ast.Name(ctx=ast.Load()):
            parts += use_def(function.node).definitions(node)
        case ast.Name():
            statement = outline(function.source).statement(node)
            if isinstance(statement, ast.Assign | ast.For):
                parts.append(statement.iter if isinstance(statement, ast.For) else statement.value)
        case ast.Subscript(owner):
            parts.append(owner)
        case ast.IfExp(_, first, second):
            parts += first, second
        case ast.Call(ast.Name("zip" | "enumerate"), arguments):
            parts += arguments
    for part in parts if depth else ():
        yield from _stems(part, function, depth - 1)


def _may_be_float(supply: Supply) -> bool:
    """A default of `1` may stand for `1.0`. What compiled code passes stays an int."""
    return supply.caller is None or supply.type.present != types.INT


def _with_tensors(kind: Type) -> Type:
    if kind.kind == "Dict" and not kind.args[0].known:
        kind = types.dict_of(types.STR, kind.args[1])
    if kind == types.UNKNOWN:
        return types.TENSOR
    return kind._replace(args=tuple(map(_with_tensors, kind.args)))
