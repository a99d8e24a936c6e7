"""Finding the line at which a trace has frozen a size, a branch or a device."""

from __future__ import annotations

import linecache
import re
import sys
import warnings
from contextlib import contextmanager, suppress
from itertools import zip_longest
from typing import TYPE_CHECKING, Any, Callable, Iterator, NamedTuple

import torch

from .deferral import running_lines
from .programs import Workspace
from .variations import Inputs

if TYPE_CHECKING:
    from .messages import Problem

# The ways from a tensor to a Python value. A traced size is a tensor too.
_CONVERSIONS = {
    **dict.fromkeys(["__int__", "__float__", "__index__", "item"], "a number"),
    **dict.fromkeys(["__len__", "__iter__"], "a size"),
    **dict.fromkeys(["tolist", "numpy"], "values"),
    "__bool__": "a branch",
}
# A factory that is given no device makes its tensor on the CPU in eager mode too.
_FOLLOWS_A_DEVICE = re.compile(r"device|_like\(|\.new_|\.to\(")
_MAX_LINES_NAMED = 3


class _Conversion(NamedTuple):
    what: str
    places: list[tuple[str, int]]
    value: str


def blame(
    problem: Problem,
    trace: Callable[[Inputs], Any],
    example: Inputs,
    failing: Inputs,
    workspace: Workspace,
) -> None:
    """Move a problem to the first Python value that tracing the failing call gives otherwise."""
    kept, needed = (_conversions(trace, each, workspace) for each in (example, failing))
    pairs = zip_longest(kept, needed)
    found = next((old or new for old, new in pairs if old != new), None)
    if found:
        problem["reason"] = f"the trace has frozen {found.what} here: {problem['reason']}"
        problem["places"] = found.places


def device_notes(traced: Any, workspace: Workspace) -> list[str]:
    """Tracing writes down the device that a tensor was on, and not where to look it up."""
    found: dict[str, None] = {}
    graph = getattr(traced, "inlined_graph", None)
    for node in graph.nodes() if graph else ():
        inputs = (each for each in node.inputs() if each.node().kind() == "prim::Constant")
        if any(str(each.type()) == "Device" for each in inputs):
            stack = re.findall(r"(?m)^(.+)\((\d+)\): ", node.sourceRange())
            for path, row in [each for each in stack if each[0] in workspace.loaded][:1]:
                if _FOLLOWS_A_DEVICE.search(linecache.getline(path, int(row))):
                    found[f"{workspace.relative(path)}:{row}"] = None
    more = len(found) - _MAX_LINES_NAMED
    named = ", ".join(list(found)[:_MAX_LINES_NAMED]) + (f" and {more} more" if more > 0 else "")
    note = f"the trace has frozen the device at {named}, so trace on the device that will run it"
    return [note] if found else []


def _conversions(
    trace: Callable[[Inputs], Any], inputs: Inputs, workspace: Workspace
) -> list[_Conversion]:
    """Those that the tracer warns of. It follows the others."""
    found: list[_Conversion] = []

    def watched(name: str) -> Callable[..., Any]:
        real = getattr(torch.Tensor, name)

        def convert(tensor: Any, *args: Any, **kwargs: Any) -> Any:
            with warnings.catch_warnings(record=True) as caught:
                warnings.simplefilter("always")
                result = real(tensor, *args, **kwargs)
            if any(each.category.__name__ == "TracerWarning" for each in caught):
                places = [p for p in running_lines(sys._getframe(1)) if p[0] in workspace.loaded]
                result = list(result) if name == "__iter__" else result
                value = len(result) if name == "__iter__" else result
                found.append(_Conversion(_CONVERSIONS[name], places, repr(value)))
                return iter(result) if name == "__iter__" else result
            return result

        return convert

    with _tensor_methods({name: watched(name) for name in _CONVERSIONS}), suppress(Exception):
        trace(inputs)
    return found


@contextmanager
def _tensor_methods(methods: dict[str, Callable[..., Any]]) -> Iterator[None]:
    real = {name: getattr(torch.Tensor, name) for name in methods}
    for name, method in methods.items():
        setattr(torch.Tensor, name, method)
    try:
        yield
    finally:
        for name, method in real.items():
            setattr(torch.Tensor, name, method)
