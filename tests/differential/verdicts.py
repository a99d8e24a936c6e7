"""What tslint and the real compiler each say of a program that defines `target`."""

import importlib.util
import io
import json
import os
import re
import sys
import warnings
from typing import NamedTuple

from tslint.driver.checker import Checker
from tslint.driver.jobs import Job
from tslint.project import Project, load_settings

# These rules tell of failures at run time, and the programs are not run.
AT_RUN_TIME = ("TS603", "TS7", "TS8")


class Verdict(NamedTuple):
    # Why it is refused, or None if it scripts, saves and loads.
    error: str | None
    # What it returns, as an annotation; None if that is not known.
    result: str | None = None
    # The row that the compiler names; the rows that tslint shows.
    rows: list[int] | None = None


def of_tslint(paths):
    import torch

    release = ".".join(torch.__version__.split(".")[:2])
    project = Project(load_settings(paths[0].parent, target_torch=release))
    checker = Checker(project)
    for path in paths:
        checked, _ = checker.run(Job(path))
        assert not checked.crashes, (path, checked.crashes[0][1])
        errors = [
            found
            for found in checked.diagnostics
            if found.severity == "error" and not found.code.startswith(AT_RUN_TIME)
        ]
        spans = [place.at for found in errors for place in (found, *found.related)]
        yield Verdict(
            "; ".join(f"{found.code} {found.message}" for found in errors) or None,
            _inferred_result(checker.compilers[-1], path, checked),
            [row for span in spans for row in range(span.start.row, span.end.row + 1)],
        )


def _inferred_result(compiler, path, checked):
    name = checked.roots[-1].name if checked.roots else ""
    results = [
        compiled.overload.result
        for compiled in compiler.functions.values()
        if compiled.site.source.path == path
        if compiled.function.qualified_name in (name, f"{name}.forward")
    ]
    return str(results[0]) if len(results) == 1 and results[0].known else None


def of_compiler(path):
    """None if the program cannot be imported, or crashes the compiler.

    Each attempt has a process of its own, as the compiler remembers classes and can crash.
    """
    import torch

    reader, writer = os.pipe()
    with warnings.catch_warnings(action="ignore"):
        child = os.fork()
    if child == 0:
        try:
            os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
            torch.set_num_threads(1)
            os.write(writer, json.dumps(_attempt(torch, path)).encode())
        finally:
            os._exit(0)
    os.close(writer)
    with os.fdopen(reader) as pipe:
        answer = pipe.read()
    os.waitpid(child, 0)
    return Verdict(*json.loads(answer)) if answer else None


def _attempt(torch, path):
    warnings.simplefilter("ignore")
    spec = importlib.util.spec_from_file_location(path.stem, path)
    module = sys.modules[path.stem] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    try:
        archive = io.BytesIO()
        scripted = torch.jit.script(module.target)
        torch.jit.save(scripted, archive)
        torch.jit.load(io.BytesIO(archive.getvalue()))
    except Exception as error:
        named = re.findall(rf'File "{re.escape(str(path))}", line (\d+)', str(error))
        return Verdict(f"{type(error).__name__}: {error}"[:2000], None, [*map(int, named[:1])])
    result = getattr(scripted, "forward", scripted).schema.returns[0].type.annotation_str
    return Verdict(None, re.sub(r"__torch__[\w.]*\.", "", result).replace("NoneType", "None"))


def disagreements(programs, folder):
    """How many programs the compiler judged and refused, and each that tslint judges otherwise."""
    paths = [folder / f"program_{index}.py" for index in range(len(programs))]
    for path, source in zip(paths, programs, strict=True):
        path.write_text(source, encoding="utf-8")
    pairs = [(of_compiler(path), own) for path, own in zip(paths, of_tslint(paths), strict=True)]
    judged = [real for real, _ in pairs if real]
    differing = [
        (source, real, own)
        for source, (real, own) in zip(programs, pairs, strict=True)
        if real and not _agree(real, own)
    ]
    return len(judged), sum(bool(real.error) for real in judged), differing


def _agree(real, own):
    if real.error or own.error:
        return bool(real.error) == bool(own.error) and set(real.rows) <= set(own.rows)
    # The two order and nest the members of a union differently.
    return own.result in (None, real.result) or "Union" in real.result
