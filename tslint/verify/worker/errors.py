"""An exception as a sentence and the user's lines that it names."""

from __future__ import annotations

import inspect
import re
import traceback
from typing import TYPE_CHECKING, Any, Iterator

from .guard import Stopped
from .programs import Workspace
from .serving import is_out_of_memory, report

if TYPE_CHECKING:
    from .messages import Problem

_PLACE = re.compile(r'File "([^"\n]+)", line (\d+)')
# Where the compiler's message ends and its quotation of the source begins.
_QUOTATION = re.compile(
    r'\n\s*(?:File "|The original call is|Serialized\s+File|.*\n\s*~+ <--- HERE)'
)


def described(error: BaseException, workspace: Workspace) -> Problem:
    """With only the project's own lines."""
    if is_out_of_memory(error):
        # The client may try again with more.
        report(out_of_memory=True)
    problem = explained(error)
    for function, _ in _being_compiled(error):
        if hasattr(function, "stands_for"):
            problem["reason"] = f"`{function.stands_for}` needs Python, and cannot be compiled"
            break
        if function.__code__.co_filename not in workspace.loaded:
            name = ".".join(dict.fromkeys([*function.__module__.split("."), function.__name__]))
            problem["reason"] = f"`{name}` cannot be compiled: {problem['reason']}"
            break
    problem["places"] = [each for each in problem["places"] if each[0] in workspace.loaded]
    return problem


def explained(error: BaseException) -> Problem:
    text = str(error)
    named = [(path, int(row)) for path, row in _PLACE.findall(text)]
    frames = [
        (each.filename, each.lineno or 0) for each in traceback.extract_tb(error.__traceback__)
    ]
    if "Traceback of TorchScript" in text or "operation failed in" in text:
        named.reverse()
        message = re.findall(r"(?m)^[\w.]*(?:Error|Exception): .*", text)[-1:] or [text]
        text = message[0]
    callers = [place for _, places in _being_compiled(error) for place in places]
    places = [*named, *callers[::-1], *reversed(frames)]
    return {"reason": _sentence(error, text), "places": list(dict.fromkeys(places))}


def _being_compiled(error: BaseException) -> Iterator[tuple[Any, list[tuple[str, int]]]]:
    """The functions that the compiler had gone into, each with its call, the outermost first.

    An error in a function's syntax names none of them.
    """
    for frame, _ in traceback.walk_tb(error.__traceback__):
        function, call = frame.f_locals.get("fn"), frame.f_locals.get("loc")
        if frame.f_code.co_name == "try_compile_fn" and inspect.isfunction(function):
            found = _PLACE.findall(str(call.highlight())) if call else []
            yield inspect.unwrap(function), [(path, int(row)) for path, row in found]


def _sentence(error: BaseException, text: str) -> str:
    if isinstance(error, SystemExit):
        return f"it called sys.exit({error.code!r})"
    if is_out_of_memory(error):
        return "it ran out of memory"
    for link in (error, error.__context__, getattr(error, "reason", None)):
        if isinstance(link, Stopped):
            return str(link)
    head = _QUOTATION.split(text.strip(), 1)[0]
    words = " ".join(_without_schemas(head).split()).rstrip(":. ")
    words = words if len(words) <= 400 else f"{words[:400]}..."
    is_torch = type(error) is RuntimeError or type(error).__module__.startswith("torch")
    name = type(error).__name__
    return (words if is_torch else f"{name}: {words}") if words else name


def _without_schemas(message: str) -> str:
    """The compiler lists every overload of an operator, each with why it does not fit."""
    misfits = re.findall(r"(?m)^\s*(\w+::\w+).*:\n\s*(.+)", message)
    if not misfits:
        return message.partition("\nPosition: ")[0]
    reasons = list(dict.fromkeys(reason for _, reason in misfits))
    return f"no form of `{misfits[0][0]}` fits. {' '.join(reasons[:2])}"
