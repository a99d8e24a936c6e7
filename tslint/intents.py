"""What a fix means to do, as plain data. `tslint.edits` lowers it to text edits.

Code is addressed by the span of its `ast` node. A `function`, `owner` or `definition` is the span
of a `def` or `class` statement, or of the name in its header.

Code in an intent is written flush left, with `\\n` for line ends, four spaces for each level and
double quotes. It is put into the file's own style. It may hold the markers `ref` and `keep`.
"""

from dataclasses import dataclass

from tslint.spans import Span

# Python refuses a source that holds a null character, so markers never collide with code.
MARK = "\0"


def ref(name: str) -> str:
    """A marker for an importable name, such as `typing.Optional` or `torch.nn.functional.linear`.

    It is spelled with what the file already imports, or else an import is added.
    """
    return f"{MARK}ref {name}{MARK}"


def keep(at: Span) -> str:
    """A marker for code of the edited file, with its layout and comments.

    That is an expression, parenthesised if its new place needs that; or neighbouring statements,
    if the marker has a line to itself; or any other stretch, such as several arguments.

    What is kept from within the code that an intent replaces gets the other edits that are made
    in it, in each copy. What is kept from elsewhere is a copy of the original.
    """
    return f"{MARK}keep {at.start.row} {at.start.column} {at.end.row} {at.end.column}{MARK}"


@dataclass(frozen=True)
class Replace:
    """Replace any span. An expression gets parentheses if its place needs them."""

    at: Span
    code: str


@dataclass(frozen=True)
class ReplaceStatement:
    """Replace a statement, with its decorators, by one or more statements."""

    statement: Span
    code: str


@dataclass(frozen=True)
class InsertBefore:
    """Run `code` just before a statement. Before an `elif`, only if its test is reached."""

    statement: Span
    code: str


@dataclass(frozen=True)
class InsertAfter:
    statement: Span
    code: str


@dataclass(frozen=True)
class DeleteStatement:
    """Remove a statement, leaving `pass` if its block would be empty."""

    statement: Span


@dataclass(frozen=True)
class Wrap:
    """Indent neighbouring statements, from the first's start to the last's end, under a header."""

    statements: Span
    # With its colon: "with torch.no_grad():".
    header: str


@dataclass(frozen=True)
class AddElse:
    """Append `code` to the final `else` of an `if` or its `elif` chain, creating the `else`."""

    statement: Span
    code: str


@dataclass(frozen=True)
class AnnotateParameter:
    """Set or replace a parameter's annotation."""

    function: Span
    name: str
    annotation: str


@dataclass(frozen=True)
class AnnotateReturn:
    """Set or replace a function's return annotation."""

    function: Span
    annotation: str


@dataclass(frozen=True)
class AnnotateVariable:
    """Set or replace the annotation of an assignment to one name or attribute."""

    statement: Span
    annotation: str


@dataclass(frozen=True)
class DeclareAttribute:
    """Set or replace the class-level annotation `name: annotation`."""

    owner: Span
    name: str
    annotation: str


@dataclass(frozen=True)
class ListName:
    """Add a string to a class-level list such as `__constants__`, creating the list."""

    owner: Span
    variable: str
    name: str


@dataclass(frozen=True)
class AddArgument:
    """Pass `keyword=code` last, or else `code` by position: at `index`, or after the others."""

    call: Span
    code: str
    keyword: str | None = None
    index: int | None = None


@dataclass(frozen=True)
class RemoveArgument:
    """Remove an argument, given the span of its value or of its `ast.keyword`."""

    call: Span
    argument: Span


@dataclass(frozen=True)
class AddParameter:
    """Add a parameter, such as `mask: Tensor = None`, after the other positional ones."""

    function: Span
    code: str


@dataclass(frozen=True)
class RemoveParameter:
    """Remove a parameter by its bare name. The name `*` removes the keyword-only marker."""

    function: Span
    name: str


@dataclass(frozen=True)
class AddDecorator:
    """Add `@code` as the innermost decorator."""

    definition: Span
    code: str


@dataclass(frozen=True)
class RemoveDecorator:
    """Remove a decorator, given the span of its expression."""

    decorator: Span


@dataclass(frozen=True)
class AddMethod:
    """Add a method after the method `after`, or else at the end of the class."""

    owner: Span
    code: str
    after: Span | None = None


@dataclass(frozen=True)
class AddDefinition:
    """Add module-level code before the top-level statement that holds `before`."""

    before: Span
    code: str


Intent = (
    Replace
    | ReplaceStatement
    | InsertBefore
    | InsertAfter
    | DeleteStatement
    | Wrap
    | AddElse
    | AnnotateParameter
    | AnnotateReturn
    | AnnotateVariable
    | DeclareAttribute
    | ListName
    | AddArgument
    | RemoveArgument
    | AddParameter
    | RemoveParameter
    | AddDecorator
    | RemoveDecorator
    | AddMethod
    | AddDefinition
)


def anchor(intent: Intent) -> Span:
    """The span by which an intent addresses code, which is always its first field."""
    span: Span = next(iter(vars(intent).values()))
    return span
