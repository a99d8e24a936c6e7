"""Running the project's examples once, for what repairs cannot infer."""

import json
from collections import defaultdict
from collections.abc import Sequence
from hashlib import sha256
from pathlib import Path

from tslint.diagnostics import Definition, Root
from tslint.project.observations import Construction, LiveValue, Observations, ValueType, Variable
from tslint.syntax.nodes import first_row
from tslint.verify.fix_loop.parts import named_definitions
from tslint.verify.verifier import Verifier
from tslint.verify.worker import messages


def observe(examples: Sequence[Root], verifier: Verifier) -> Observations:
    project = verifier.project
    reports = [verifier.ask("observing", verifier.subject(root), {}) for root in examples]
    variables = [each for report in reports for each in report.get("variables", ())]
    functions = {
        (path, first_row(node)): name
        for path in {each["path"] for each in variables}
        for name, node in named_definitions(project.source(Path(path)).tree)
    }
    types: dict[Variable, frozenset[ValueType]] = defaultdict(frozenset)
    for each in variables:
        path, owner = each["path"], each["owner"]
        if name := owner if isinstance(owner, str) else functions.get((path, owner)):
            variable = Variable(each["kind"], Definition(Path(path), name), each["name"])
            types[variable] |= _types(each["types"])
    rows: dict[Path, frozenset[int]] = defaultdict(frozenset)
    build_rows: dict[Path, frozenset[int]] = defaultdict(frozenset)
    for report in reports:
        for path, ran in report.get("build_rows", {}).items():
            build_rows[Path(path)] |= frozenset(ran)
        for path, coverage in report.get("ran", {}).items():
            rows[Path(path)] |= frozenset(coverage["rows"])
    constructions: dict[Definition, list[Construction]] = defaultdict(list)
    for call in (each for report in reports for each in report.get("constructions", ())):
        values = {name: _value(each) for name, each in call["values"].items()}
        constructions[_definition(call["cls"])].append(
            Construction(tuple(call["positional"]), values, call["has_more"])
        )
    is_complete = all("ran" in report for report in reports)
    return Observations(
        dict(types),
        frozenset(root.key for root in examples if is_complete),
        {path: (project.text(path), ran) for path, ran in rows.items()},
        dict(build_rows),
        dict(constructions),
        {
            root.builder: list(map(_value, report.get("targets", ())))
            for root, report in zip(examples, reports, strict=True)
            if root.builder
        },
        sha256(json.dumps(reports).encode()).hexdigest(),
    )


def _types(said: Sequence[messages.ValueType]) -> frozenset[ValueType]:
    return frozenset(
        ValueType(
            each["name"],
            tuple(map(_types, each["parts"])),
            tuple(each["fields"]),
            each["definition"] and _definition(each["definition"]),
        )
        for each in said
    )


def _value(said: messages.LiveValue) -> LiveValue:
    parts, cls = tuple(map(_value, said["parts"])), said["cls"] and _definition(said["cls"])
    return LiveValue(said["kind"], said["value"], parts, tuple(said["names"]), cls)


def _definition(said: tuple[str, str]) -> Definition:
    return Definition(Path(said[0]), said[1])
