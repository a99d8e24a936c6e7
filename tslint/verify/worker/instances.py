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
from typing import TYPE_CHECKING, Any, Callable, Iterator, Mapping, NamedTuple

import torch

from . import deferral, guessing, sites
from .programs import Program, Workspace
from .statements import reads
from .timeouts import time_limit

if TYPE_CHECKING:
    from .messages import Guess, Recipe

_MAX_GUESSES = 150


class Builder(NamedTuple):
    # Makes the target anew, the same each time.
    build: Callable[[], Any]
    guess: Guess | None = None
    # For an example: the (args, kwargs) that came with the latest target.
    arguments: Callable[[], tuple[Any, Any]] | None = None
    # How many configurations the recipe has. It is known once the target has been built.
    configurations: Callable[[], int] = lambda: 1


class ExampleCall(NamedTuple):
    """One call that an example gives."""

    target: Any
    args: Any
    kwargs: dict[str, Any]


class OtherRoot(BaseException):
    """This configuration, of as many as the argument says, gives another of the recipe's roots."""


def seed(number: int = 0) -> None:
    random.seed(number)
    torch.default_generator.manual_seed(number)
    if "numpy" in sys.modules:
        sys.modules["numpy"].random.seed(number)


def built(
    workspace: Workspace,
    recipe: Recipe,
    configuration: int = 0,
    arguments: Mapping[str, str] | None = None,
) -> Iterator[tuple[Builder, Any]]:
    """Each way to follow a recipe that works, with its target. Raises if there is none."""
    errors = []
    tried = 0
    for builder in islice(builders(workspace, recipe, configuration, arguments), _MAX_GUESSES):
        tried += 1
        try:
            target = _checked(builder, recipe)
        except (ImportError, OSError, MemoryError):
            # Other arguments would not help.
            raise
        except Exception as error:
            errors.append(error)
        else:
            yield builder, target
    if len(errors) == tried:
        raise errors[0]


def builders(
    workspace: Workspace,
    recipe: Recipe,
    configuration: int,
    arguments: Mapping[str, str] | None = None,
) -> Iterator[Builder]:
    """The ways to follow a recipe: one, unless arguments have to be guessed."""
    seed()
    if recipe["kind"] in ("scripted", "constructed", "saved"):
        yield _at_site(workspace, recipe, configuration)
        return
    program = workspace.module(recipe["path"], recipe["module"])
    name = ast.parse(recipe["name"], mode="eval").body
    if recipe["kind"] == "example":
        yield _example(program.evaluate(name), configuration)
    elif recipe["kind"] == "value":
        yield Builder(partial(_afresh, program.evaluate, name))
    else:
        maker = program.evaluate(name)
        known = guessing.other_than_defaults(maker, dict(recipe["arguments"]))
        guesses = guessing.argument_sets(maker, known, program.namespace)
        for each in guesses if arguments is None else [arguments]:
            yield _guessed(program, maker, each, configuration)


def _checked(builder: Builder, recipe: Recipe) -> Any:
    """Raises if what comes out is not what the analysis took the root for."""
    target = builder.build()
    if recipe["kind"] == "saved":
        known = deferral.deferred(target)
        if not (known and deferral.is_among(known.places, recipe["path"], recipe["rows"])):
            raise OtherRoot(builder.configurations())
    names = [getattr(each, "__name__", "") for each in (target, *type(target).__mro__)]
    is_module = isinstance(target, torch.nn.Module)
    if recipe["type"] and recipe["type"] not in names:
        if builder.configurations() > 1:
            raise OtherRoot(builder.configurations())
        if is_module and recipe["kind"] != "example":
            raise TypeError(f"it gave a {type(target).__name__}, not a {recipe['type']}")
    if not (is_module or isinstance(target, type) or inspect.isroutine(target)):
        raise TypeError(f"it gave a {type(target).__name__}, not a module or a function")
    return target


def _afresh(make: Callable[..., Any], *args: Any) -> Any:
    # A constructor that makes its own folder does not expect to find it there.
    os.chdir(tempfile.mkdtemp())
    seed()
    return make(*args)


def _at_site(workspace: Workspace, recipe: Recipe, configuration: int) -> Builder:
    program, call = sites.reach(
        workspace, recipe["path"], recipe["module"], recipe["name"], recipe["ordinal"]
    )
    loops = sites.Loops(configuration)
    program.namespace.update(__pick__=loops.pick, __guess__=guessing.guess)
    given = [*call.args, *(each.value for each in call.keywords)]
    expression: ast.expr = call
    if recipe["kind"] == "scripted":
        index = recipe["argument"]
        expression = getattr(call.func, "value", call) if index is None else given[index]
    # What definitions rest on runs only once, and must not use up the first build's random numbers.
    _afresh(program.provide, reads(expression))
    make = partial(
        _afresh, _saved if recipe["kind"] == "saved" else Program.evaluate, program, expression
    )
    return Builder(make, configurations=lambda: loops.configurations)


def _saved(program: Program, call: ast.expr) -> Any:
    try:
        with deferral.stopping_at_save():
            return program.evaluate(call)
    except deferral.Saved as saved:
        return saved.args[0]


def example_function(workspace: Workspace, recipe: Recipe) -> Any:
    seed()
    program = workspace.module(recipe["path"], recipe["module"])
    return program.evaluate(ast.parse(recipe["name"], mode="eval").body)


def example_calls(example: Callable[[], Any]) -> list[ExampleCall]:
    result = _afresh(example)
    entries = result if isinstance(result, list) else [result]
    if not all(isinstance(each, tuple) and len(each) in (2, 3) for each in entries):
        raise TypeError("an example returns (target, args), (target, args, kwargs) or a list")
    return [
        ExampleCall(target, args if isinstance(args, (tuple, list)) else (args,), dict(*kwargs))
        for target, args, *kwargs in entries
    ]


def _example(function: Callable[[], Any], configuration: int) -> Builder:
    latest: list[ExampleCall] = []

    def make() -> Any:
        latest[:] = example_calls(function)
        return latest[configuration].target

    return Builder(make, None, lambda: latest[configuration][1:], lambda: len(latest))


def _guessed(
    program: Program, maker: Callable[..., Any], arguments: Mapping[str, str], configuration: int
) -> Builder:
    other = guessing.flipped(maker, arguments)
    used = other if configuration else arguments

    def make() -> Any:
        values = {name: guessing.value_of(text, program.namespace) for name, text in used.items()}
        # What is built from defaults alone may be a large model, and rightly take long.
        with time_limit(5) if used else nullcontext():
            return maker(**values)

    guess: Guess = {"arguments": dict(arguments), "used": dict(used)}
    return Builder(partial(_afresh, make), guess, configurations=lambda: 1 + (other != arguments))
