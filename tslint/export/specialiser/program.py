"""The residual program: what is left to do when the archive runs."""

from __future__ import annotations

import ast
import itertools
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from tslint.export.findings import Location, Note

REFERENCE = re.compile("\ue000(\\d+)\ue001")
"""How a variable appears in a statement's text. Names are chosen when the program is printed."""


@dataclass(eq=False)
class Variable:
    """`path` is the fixed spelling of a parameter or an attribute; a local has a `hint` at most."""

    number: int
    type: str
    hint: str = ""
    path: str = ""

    def __str__(self) -> str:
        return f"\ue000{self.number}\ue001"


@dataclass(eq=False)
class Statement:
    """`targets = text`, a statement without targets, or the header of `blocks`.

    The second block of an `if` is its `else`. A `for` has its index as its target.
    """

    text: str
    targets: tuple[Variable, ...] = ()
    blocks: tuple[list[Statement], ...] = ()
    location: Location | None = None
    unpacks: bool = False
    effect: bool = False
    random: bool = False
    protects: Variable | None = None
    """A guard without `effect` is kept if this variable is used."""
    fixes: Note | None = None
    gives_up: Note | None = None

    @property
    def is_loop(self) -> bool:
        return bool(self.blocks) and self.text.startswith(("for ", "while "))

    def uses(self) -> list[int]:
        return [int(number) for number in REFERENCE.findall(self.text)]


Block = list[Statement]


@dataclass
class Method:
    name: str
    parameters: list[str]
    result_type: str
    body: Block


@dataclass
class Program:
    variables: list[Variable] = field(default_factory=list)
    methods: list[Method] = field(default_factory=list)
    records: dict[str, list[tuple[str, str]]] = field(default_factory=dict)
    """The named tuples that it declares, with the name and the type of each field."""
    attributes: dict[Variable, object] = field(default_factory=dict)
    """What the root module holds besides the model's weights."""
    functions: dict[str, object] = field(default_factory=dict)
    """Functions that were scripted already."""

    def variable(self, type_: str, hint: str = "", path: str = "") -> Variable:
        self.variables.append(Variable(len(self.variables), type_, hint, path))
        return self.variables[-1]

    def attribute(self, type_: str, hint: str, value: object) -> Variable:
        name = re.sub(r"\W+", "_", hint, flags=re.ASCII).strip("_")
        variable = self.variable(type_, path=f"self._{name}_{len(self.attributes)}")
        self.attributes[variable] = value
        return variable

    def statements(self) -> Iterator[Statement]:
        return itertools.chain.from_iterable(walk(method.body) for method in self.methods)


def walk(block: Sequence[Statement]) -> Iterator[Statement]:
    for statement in block:
        yield statement
        for inner in statement.blocks:
            yield from walk(inner)


def remove_dead_code(program: Program) -> None:
    """Keeps effects and what they need, so state that nothing reads goes too."""
    parents: dict[Statement, Statement] = {}
    definitions = defaultdict(list)
    for statement in program.statements():
        parents |= {inner: statement for block in statement.blocks for inner in block}
        for target in filter(None, (*statement.targets, statement.protects)):
            definitions[target.number].append(statement)
    live: set[Statement] = set()
    used: set[int] = set()

    def keep(pending: list[Statement]) -> None:
        while pending:
            if (statement := pending.pop()) in live:
                continue
            live.add(statement)
            for number in set(statement.uses()) - used:
                used.add(number)
                pending += definitions[number]
            if statement in parents:
                pending.append(parents[statement])
            if statement.is_loop:
                pending += [s for s in statement.blocks[0] if s.text.endswith(": break")]

    keep([statement for statement in program.statements() if statement.effect])
    unused_draws = {s for s in program.statements() if s.random and s not in live}
    keep(list(unused_draws))

    def prune(block: Block) -> None:
        kept = []
        for statement in filter(live.__contains__, block):
            kept.append(statement)
            for inner in statement.blocks:
                prune(inner)
            if statement in unused_draws:
                # The executor drops a draw that nothing uses, which would shift all later ones.
                use = f"assert {statement.targets[0]}.numel() >= 0"
                kept.append(Statement(use, location=statement.location))
        block[:] = kept

    for method in program.methods:
        prune(method.body)
    program.attributes = {v: value for v, value in program.attributes.items() if v.number in used}


def type_arguments(type_: str) -> list[str]:
    node = ast.parse(type_, mode="eval").body
    assert isinstance(node, ast.Subscript)
    arguments = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
    return [ast.unparse(argument) for argument in arguments]
