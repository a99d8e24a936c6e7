"""`try` statements. An archive cannot catch anything, so each exception is placed at export."""

from __future__ import annotations

import ast
import functools

from . import expressions, statements
from .branches import branch
from .errors import Caught, Raised
from .evaluation import Evaluation
from .frames import JUMP, Frame
from .program import walk

_MOST_CONDITIONS = 6


def run_try(ev: Evaluation, frame: Frame, node: ast.Try) -> None:
    def finish() -> None:
        pending = frame.variables[JUMP]
        frame.store(ev, JUMP, None)
        statements.run(ev, frame, node.finalbody)
        if frame.variables[JUMP] is None:
            frame.store(ev, JUMP, pending)

    try:
        _attempt(ev, frame, node, _MOST_CONDITIONS if node.handlers else 0)
    except Raised:
        finish()
        raise
    finish()


def _attempt(ev: Evaluation, frame: Frame, node: ast.Try, conditions_left: int) -> None:
    """Where an exception depends on a condition, that is decided ahead of the whole statement."""
    classes = [
        expressions.evaluate(h.type, ev, frame) if h.type else Exception for h in node.handlers
    ]
    outer, raised, condition = ev.catching, None, None
    ev.catching = (*outer, *classes) if conditions_left else outer
    with ev.samples.undone() as keep_samples, ev.trial() as path:
        try:
            statements.run(ev, frame, node.body)
        except Raised as error:
            raised = error
        except Caught as caught:
            if not conditions_left:
                raise
            condition = caught.condition
        finally:
            ev.catching = outer
        if condition is None:
            keep_samples()
    if condition is not None:
        # Only a condition that can be computed twice, with no effect, can be asked early.
        is_pure = not any(
            s.random or (s.effect and not s.text.startswith(("assert ", "raise ")))
            for s in walk(path.block)
        )
        if not is_pure:
            return _attempt(ev, frame, node, 0)
        ev.path.block += path.block
        ev.path.computed = path.computed
        again = functools.partial(_attempt, ev, frame, node, conditions_left - 1)
        return branch(ev, condition, again, again)  # type: ignore[no-any-return]
    ev.adopt(path)
    if raised is None:
        return statements.run(ev, frame, node.orelse)
    for handler, cls in zip(node.handlers, classes, strict=True):
        if isinstance(raised.error, cls):
            if handler.name:
                frame.store(ev, handler.name, raised.error)
            frame.handling = raised.error
            return statements.run(ev, frame, handler.body)
    raise raised
