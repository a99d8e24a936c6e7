"""Loops whose number of steps only the archive knows."""

from __future__ import annotations

from collections.abc import Callable

from . import scalars
from .branches import examples_where, raising, settle, tolerate
from .carrying import Carried
from .errors import Failure, Unsupported
from .evaluation import Evaluation
from .printing import placeholder
from .samples import NoSample, sample
from .spelling import argument
from .values import Dependence, Value

Step = Callable[[Value], Value]
"""Runs the body for an index, and says whether the loop ends there."""
_MOST_PASSES = 12
_LONGEST_SPECULATION = 100


def dynamic_loop(ev: Evaluation, length: Value, step: Step) -> None:
    """Writes a loop of `length` steps or, if that is None, one that only `step` ends."""
    if ev.path.replaying:
        return _replay(ev, length, step)
    entered = True if length is None else scalars.compare(ev, "<", 0, length)
    examples = examples_where(ev, ev.resolve(entered))
    carried = Carried()
    ev.forget_contents()
    for _ in range(_MOST_PASSES):
        carried.give_homes(lambda leaf, slot, _: ev.program.variable(leaf.type, f"{slot[1]}_next"))
        with ev.trial() as entry:
            for leaf in carried.leaves():
                assert leaf.home is not None
                ev.emit(placeholder(leaf.type), leaf.home)
            declared = {s.targets[0]: s for s in entry.block}
            carried.store(ev)
            for statement in entry.block[len(declared) :]:
                if statement.targets and statement.targets[0] in declared:
                    entry.block.remove(declared.pop(statement.targets[0]))
        variable = ev.program.variable("int", "step")
        index = ev.symbol(variable, dict.fromkeys(ev.path.examples, 0), Dependence.DATA)
        with ev.samples.undone(), ev.trial(examples) as body:
            body.is_repeated = True
            carried.load(ev)
            catching, ev.catching = ev.catching, ()
            try:
                ends = step(index)
            except Failure as failure:
                tolerate(ev, body, failure)
                if length is None:
                    raise
                body.block.append(raising(failure))
                ends = ends_in_failure = True
            else:
                ends_in_failure = False
            finally:
                ev.catching = catching
        if ends_in_failure or not carried.widen(ev, body):
            break
    else:
        raise Unsupported("the types of this loop's variables keep changing")

    if not ends_in_failure:
        with ev.trial(examples) as end:
            ev.adopt(body)
            carried.store(ev)
            if (ends := ev.resolve(ends)) is not False and ends is not None:
                ev.emit(f"if {argument(ev, ends)}: break")
        body = end
    ev.path.block += entry.block
    if length is None:
        ev.emit("while True:", blocks=(body.block,))
    else:
        header = f"for {variable} in range({argument(ev, length)}):"
        ev.emit(header, variable, blocks=(body.block,))
    _sample_results(ev, carried, length, step)
    carried.load(ev)
    return None


def _sample_results(ev: Evaluation, carried: Carried, length: Value, step: Step) -> None:
    """Runs the whole loop on each example, since what follows needs the real results."""
    for example in ev.path.examples:
        with ev.trial([example], replay=True) as path:
            try:
                _replay(ev, length, step)
                carried.store(ev)
            except Failure as failure:
                tolerate(ev, path, failure)


def _replay(ev: Evaluation, length: Value, step: Step) -> None:
    try:
        count = sample(length, ev.path.examples[0])
    except NoSample:
        return
    index = 0
    while count is None or index < count:
        if not ev.path.reached and index == _LONGEST_SPECULATION:
            return
        ev.step()
        ends = settle(ev, lambda: step(index))  # noqa: B023
        ev.path.block.clear()
        if examples_where(ev, ev.resolve(ends)):
            return
        index += 1
