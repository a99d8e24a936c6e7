"""Ways to put a question to the compiler and to read its answer."""

from __future__ import annotations

import importlib
import itertools
import linecache
import os
import pickle
import re
import sys
import types
from typing import Any, Callable, NamedTuple

from .schema_text import parse_schema

# Untyped, because its internals differ from one release to the next.
torch: Any = importlib.import_module("torch")
# torch 2.16 has the compiler, but no public name for it.
IS_PUBLIC = hasattr(torch.jit, "script")
jit_script = torch.jit.script if IS_PUBLIC else torch.jit._script.script

# No callee takes this keyword, so a call with it makes the compiler list what it tried.
STRAY_KEYWORD = "no_such_keyword=0"

_SCHEMA_LINE = re.compile(r"^\s*([\w:.<>]*\(.*\) -> .*):$", re.MULTILINE)
_serial = itertools.count()


def isolated(question: Callable[..., Any], *arguments: Any) -> Any:
    """The answer from a forked process, or None if a signal ended it.

    A failed compilation leaves state behind that changes later verdicts, and some end in a crash.
    """
    reading, writing = os.pipe()
    child = os.fork()
    if child == 0:
        try:
            with os.fdopen(writing, "wb") as pipe:
                pickle.dump(question(*arguments), pipe)
            os._exit(0)
        except BaseException:
            sys.excepthook(*sys.exc_info())
        os._exit(1)
    os.close(writing)
    with os.fdopen(reading, "rb") as pipe:
        answer = pipe.read()
    status = os.waitpid(child, 0)[1]
    if os.WIFSIGNALED(status):
        return None
    if status:
        raise RuntimeError(f"{question.__name__} failed; see above")
    return pickle.loads(answer)


def define(source: str, **names: Any) -> Any:
    """Run source text as a module whose text the compiler can read."""
    module = types.ModuleType(f"probe{next(_serial)}")
    path = module.__file__ = f"{module.__name__}.py"
    linecache.cache[path] = (len(source), None, source.splitlines(True), path)
    sys.modules[module.__name__] = module
    vars(module).update(names, torch=torch, jit_script=jit_script)
    exec(compile(source, path, "exec", dont_inherit=True), vars(module))
    return module


def script(source: str, **names: Any) -> Any:
    """Compile the function `f` of the source text."""
    return jit_script(define(source, **names).f)


def complaint(action: Callable[..., Any], *arguments: Any, **keywords: Any) -> str | None:
    """The message of what the action raises, or None if it succeeds."""
    try:
        action(*arguments, **keywords)
    except Exception as error:
        return str(error).strip() or type(error).__name__
    return None


def first_sentence(message: str) -> str:
    """The gist of a message, without what differs between machines and runs."""
    if "INTERNAL ASSERT" in message:
        return "The compiler fails with an internal error"
    lines = (line.strip() for line in _SCHEMA_LINE.sub("", message).splitlines())
    gist = next((line for line in lines if line), "")
    gist = re.sub(
        r" at 0x\w+| \(of Python compilation unit at: \w+\)|___torch_mangle_\d+\.", "", gist
    )
    gist = re.sub(r"(?<![\w)])/[\w./+-]+|probe\d+\.", "", gist)
    return gist.split(". ")[0].rstrip(":. ")[:160]


class Answer(NamedTuple):
    """The reply to a call with the stray keyword: what the callee takes, or why it is refused."""

    signatures: list[dict[str, Any]]
    message: str


def read_answer(message: str | None) -> Answer:
    innermost = (message or "").partition("<--- HERE")[0]
    # An error that points elsewhere arose inside the callee.
    listed = _SCHEMA_LINE.findall(innermost) if STRAY_KEYWORD in innermost else []
    return Answer([parse_schema(line) for line in listed], message or "")


def ask_call(callee: str, parameters: str = "", **names: Any) -> Answer:
    source = f"def f({parameters}):\n    return {callee}({STRAY_KEYWORD})\n"
    return read_answer(complaint(script, source, **names))


def ask_type(expression: str, parameters: str = "", **names: Any) -> str | None:
    """The type of an expression, or None if it does not compile."""
    try:
        function = script(f"def f({parameters}):\n    return {expression}\n", **names)
    except Exception:
        return None
    return annotation(function.schema.returns[0].type)


def annotation(script_type: Any) -> str:
    text = getattr(script_type, "annotation_str", None) or str(script_type)
    return re.sub(r"\bNone\b", "NoneType", text).replace("__torch__.", "")


def without_self(signature: dict[str, Any]) -> dict[str, Any]:
    return {**signature, "parameters": signature["parameters"][1:]}
