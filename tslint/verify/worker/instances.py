"""Getting the thing to script, by the first of the client's recipes that works."""

from __future__ import annotations

import ast
import inspect
import os
import random
import sys
import tempfile
from contextlib import nullcontext
from functools import partial
from itertools import islice
from typing import Any, Callable, Iterator, Mapping, NamedTuple

import torch

from . import guessing, sites
from .patience import time_limit
from .programs import Program, Workspace
from .statements import reads

_MAX_GUESSES = 150


class Subject(NamedTuple):
    # Makes the target anew, the same each time.
    build: Callable[[], Any]
    # What leads to the same subject in another version of the code.
    choice: dict[str, Any]
    # For an example: the (args, kwargs) that came with the latest target.
    arguments: Callable[[], tuple[Any, Any]] | None = None
    # How many configurations the recipe has. It is known once the target has been built.
    configurations: Callable[[], int] = lambda: 1


class OtherRoot(BaseException):
    """This configuration, of as many as the argument says, gives another of the recipe's roots."""


def seed(number: int = 0) -> None:
    random.seed(number)
    torch.default_generator.manual_seed(number)
    if "numpy" in sys.modules:
        sys.modules["numpy"].random.seed(number)


def built(
    workspace: Workspace,
    recipe: Mapping[str, Any],
    configuration: int = 0,
    arguments: Mapping[str, str] | None = None,
) -> Iterator[tuple[Subject, Any]]:
    """Each way to follow a recipe that works, with its target. Raises if there is none."""
    errors = []
    tried = 0
    for subject in islice(subjects(workspace, recipe, configuration, arguments), _MAX_GUESSES):
        tried += 1
        try:
            target = _checked(subject, recipe)
        except (ImportError, OSError, MemoryError):
            # Other arguments would not help.
            raise
        except Exception as error:
            errors.append(error)
        else:
            yield subject, target
    if len(errors) == tried:
        raise errors[0]


def subjects(
    workspace: Workspace,
    recipe: Mapping[str, Any],
    configuration: int,
    arguments: Mapping[str, str] | None = None,
) -> Iterator[Subject]:
    """The ways to follow a recipe: one, unless arguments have to be guessed."""
    seed()
    if recipe["kind"] in ("scripted", "constructed"):
        yield _at_site(workspace, recipe, configuration)
        return
    program = workspace.module(recipe["path"], recipe["module"])
    name = ast.parse(recipe["name"], mode="eval").body
    if recipe["kind"] == "example":
        yield _example(program.evaluate(name), configuration)
    elif recipe["kind"] == "value":
        yield Subject(partial(_anew, program.evaluate, name), {})
    else:
        maker = program.evaluate(name)
        known = guessing.other_than_defaults(maker, dict(recipe["arguments"]))
        guesses = guessing.argument_sets(maker, known, program.namespace)
        for each in guesses if arguments is None else [arguments]:
            yield _guessed(program, maker, each, configuration)


def _checked(subject: Subject, recipe: Mapping[str, Any]) -> Any:
    """Raises if what comes out is not what the analysis took the root for."""
    target = subject.build()
    names = [getattr(each, "__name__", "") for each in (target, *type(target).__mro__)]
    is_module = isinstance(target, torch.nn.Module)
    if recipe["type"] and recipe["type"] not in names:
        if subject.configurations() > 1:
            raise OtherRoot(subject.configurations())
        if is_module and recipe["kind"] != "example":
            raise TypeError(f"it gave a {type(target).__name__}, not a {recipe['type']}")
    if not (is_module or isinstance(target, type) or inspect.isroutine(target)):
        raise TypeError(f"it gave a {type(target).__name__}, not a module or a function")
    return target


def _anew(make: Callable[..., Any], *args: Any) -> Any:
    # A constructor that makes its own folder does not expect to find it there.
    os.chdir(tempfile.mkdtemp())
    seed()
    return make(*args)


def _at_site(workspace: Workspace, recipe: Mapping[str, Any], configuration: int) -> Subject:
    program, call = sites.reach(
        workspace, recipe["path"], recipe["module"], recipe["name"], recipe["ordinal"]
    )
    loops = sites.Loops(configuration)
    program.namespace.update(__pick__=loops.pick, __guess__=guessing.guess)
    given = [*call.args, *(each.value for each in call.keywords)]
    expression = given[recipe["argument"]] if recipe["kind"] == "scripted" else call
    # What definitions rest on runs only once, and must not use up the first build's random numbers.
    _anew(program.provide, reads(expression))
    make = partial(_anew, program.evaluate, expression)
    return Subject(make, {}, configurations=lambda: loops.configurations)


def _example(function: Callable[[], Any], configuration: int) -> Subject:
    latest: dict[str, Any] = {}

    def make() -> Any:
        result = _anew(function)
        entries = result if isinstance(result, list) else [result]
        if not all(isinstance(each, tuple) and len(each) in (2, 3) for each in entries):
            raise TypeError("an example returns (target, args), (target, args, kwargs) or a list")
        target, args, *kwargs = entries[configuration]
        args = args if isinstance(args, (tuple, list)) else (args,)
        latest.update(arguments=(args, dict(*kwargs)), count=len(entries))
        return target

    return Subject(make, {}, lambda: latest["arguments"], lambda: latest["count"])


def _guessed(
    program: Program, maker: Callable[..., Any], arguments: Mapping[str, str], configuration: int
) -> Subject:
    other = guessing.flipped(maker, arguments)
    used = other if configuration else arguments

    def make() -> Any:
        values = {name: guessing.value_of(text, program.namespace) for name, text in used.items()}
        # What is built from defaults alone may be a large model, and rightly take long.
        with time_limit(5) if used else nullcontext():
            return maker(**values)

    choice = {"arguments": dict(arguments), "used": dict(used)}
    return Subject(partial(_anew, make), choice, configurations=lambda: 1 + (other != arguments))
