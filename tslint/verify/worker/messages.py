"""What the client and the worker say to each other, as JSON.

The worker imports this only for type checking, since Python 3.7 has no `TypedDict`.
"""

from __future__ import annotations

from typing import Any, Literal, TypedDict

Stage = Literal["script", "save", "load", "run", "agrees"]
Activity = Literal["build", "eager", "script", "save", "load", "run"]
# "scripted": what a call is given; "constructed": what a call returns; "saved": what a call saves,
# or else returns; "example": what the function `name` returns first; "value": `name` itself;
# "maker": `name`, called.
RecipeKind = Literal["scripted", "constructed", "saved", "example", "value", "maker"]
# "refused": the arguments do not fit the script's types. "ran": eager mode gave nothing to compare
# with. "broken": an example that raises in both modes. "differs_otherwise": it differs only in its
# gradients, in what it does to its arguments, or after a `train` that scripting has lost.
# "declines": it raises on purpose, on a call that the example does not make.
RunOutcome = Literal[
    "agrees",
    "differs",
    "differs_otherwise",
    "raises",
    "declines",
    "refused",
    "ran",
    "broken",
    "unknown",
]


class Recipe(TypedDict):
    """See `verify.recipes.Recipe`."""

    kind: RecipeKind
    path: str
    module: str
    name: str
    ordinal: int
    argument: int | None
    rows: tuple[int, int]
    type: str | None
    arguments: dict[str, str]


class Request(TypedDict):
    # The module of this package whose `run(workspace, request)` does the work.
    job: str
    root: str
    # What goes before the interpreter's own `sys.path`.
    path: list[str]
    # Where a file that is opened by a relative name is sought.
    folders: list[str]
    # The one folder outside its scratch folder in which the job may write.
    output: str
    # By path, what is read in place of the files on disk.
    texts: dict[str, str]
    recipes: list[Recipe]
    configuration: int
    # The constructor's arguments as source text, if an earlier trial has guessed them.
    arguments: dict[str, str] | None


class Envelope(TypedDict):
    request: Request
    seconds: float
    memory: int | None
    # Libraries to import before the fork.
    preload: list[str]
    # The project's files to compile before it.
    precompile: list[str]


class Original(TypedDict):
    """What a fixed version is held to."""

    # The file that the original's trial has saved.
    record: str
    # Whether eager results must also keep their containers and need of gradients.
    exact: bool
    scripts: bool


class TrialRequest(Request):
    with_calls: bool
    # Where to leave the archive, for another runtime to load.
    archive: str | None
    # For an original: where to save its record, and the texts that a fix plans.
    keep: str | None
    planned: dict[str, str]
    original: Original | None


class Part(TypedDict):
    """See `verify.verifier.Part`."""

    path: str
    module: str
    name: str
    kind: Literal["function", "class"]
    source: str | None
    stubs: bool
    bare: bool


class PartRequest(Request):
    part: Part
    may_build: bool


class Problem(TypedDict):
    reason: str
    # The user's lines that are involved, as (path, row), the innermost first.
    places: list[tuple[str, int]]


class Run(TypedDict):
    """One call of the scripted root."""

    outcome: RunOutcome
    problem: Problem | None


class Guess(TypedDict):
    """A constructor's arguments, as source text."""

    # What leads to the same instance in another version of the code.
    arguments: dict[str, str]
    # Those of this configuration, in which flags may be the other way.
    used: dict[str, str]


class Coverage(TypedDict):
    """What has run of one file."""

    rows: list[int]
    # Single instructions, as (row, end row, column, end column). Empty before Python 3.11.
    pieces: list[tuple[int, int, int, int]]


class ValueType(TypedDict):
    """See `project.observations.ValueType`."""

    name: str
    parts: list[list[ValueType]]
    fields: list[str]
    # The file and `__qualname__` of a class of the project.
    definition: tuple[str, str] | None


class Variable(TypedDict):
    kind: Literal["parameter", "local", "result", "attribute"]
    path: str
    # A function by its first row, or a class by its `__qualname__`.
    owner: int | str
    name: str
    types: list[ValueType]


class LiveValue(TypedDict):
    """See `project.observations.LiveValue`."""

    kind: Literal["constant", "tensor", "list", "tuple", "dict", "object", "module", "other"]
    value: object
    parts: list[LiveValue]
    names: list[str]
    cls: tuple[str, str] | None


class Construction(TypedDict):
    """See `project.observations.Construction`."""

    cls: tuple[str, str]
    positional: list[str]
    values: dict[str, LiveValue]
    has_more: bool


class Report(TypedDict, total=False):
    """All that is known of one request. It arrives in pieces, so a crash loses only the rest."""

    # In answer to starting: the version, or why there is none.
    torch: str
    no_torch: str

    doing: Activity
    finished: bool
    internal_error: str
    out_of_memory: bool
    preload: list[str]
    precompile: list[str]
    # The process's status, negative for a signal. It comes last.
    exit: int
    # Added by the client: why the job did not finish, and whether that was the code's own fault.
    died: str
    crashed: bool

    # Which recipe is being followed, and what kept those before it from working.
    recipe: int
    unbuilt: list[Problem]
    guess: Guess | None
    configurations: int
    # This configuration gives another of the recipe's roots.
    other_root: bool
    # The project's files that were imported.
    files: list[str]
    # Top-level statements that raised: something that names each, and its error.
    failed_statements: dict[str, str]

    # The calls that were made in eager mode, and why there are none or the first one fails.
    steps: list[str]
    no_input: str | None
    # Added by the client: how the process died in eager mode, before a trial without calls.
    no_calls: str
    # How many of the calls gave a result, and the same one twice.
    eager_results: int
    # Why results that agree would show nothing.
    inconclusive: str | None
    ran: dict[str, Coverage]
    # How eager mode or the checkpoint differs from the original's.
    changed: str | None

    passed: list[Stage]
    failed: tuple[Stage, Problem]
    # Added by the client: why an older `target-torch` would not load the archive.
    unmet_by_target: str | None
    # The module has nothing to compile.
    empty: bool
    # The archive needs operators that a library has to bring, so torch alone cannot load it.
    needs_library: bool
    notes: list[str]
    runs: list[Run]

    variables: list[Variable]
    constructions: list[Construction]
    build_rows: dict[str, list[int]]
    # What each entry of the example calls.
    targets: list[LiveValue]
    # What any other job gives.
    result: Any
