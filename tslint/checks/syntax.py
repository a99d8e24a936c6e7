"""TS4xx: code that the compiler refuses to read, even in a branch that it would drop."""

import ast

from tslint.checks.rule import Finding, rule
from tslint.infer import problems
from tslint.spans import Position, Span
from tslint.syntax.scopes import readings
from tslint.syntax.sites import Site

_INSTEAD = {
    "`try`": "Test for the condition beforehand",
    "`import`": "Import it at the top of the file",
    "`global`": "Keep the state in an attribute",
    "a set": "Use a list",
    "a set comprehension": "Use a list",
    "`//=`": "Write `x = x // y`",
    "`@=`": "Write `x = x @ y`",
    "`:=`": "Assign on a line of its own",
    "`yield`": "Return a list",
    "a list as a target": "Write the names as a tuple",
}
_VARIADIC = {
    "args": ("A compiled function cannot take `*{}`", "Take a list, or name the parameters"),
    "kwargs": ("A compiled function cannot take `**{}`", "Name the parameters"),
    "keyword-only": (
        "The keyword-only parameter `{}` cannot have a default",
        "Remove the `*` before it",
    ),
    "expansion": ("A compiled call cannot expand `**`", "Name the keywords"),
}


def _row(site: Site, row: int, start: str = "") -> Span:
    line = site.source.line(row)
    column = line.find(start) if start else len(line) - len(line.lstrip())
    return Span(site.source.path, Position(row, max(column, 0) + 1), Position(row, len(line) + 1))


@rule("TS401", "unsupported-syntax")
def unsupported_syntax(problem: problems.UnsupportedSyntax) -> Finding:
    help = _INSTEAD.get(
        problem.construct, "Write it in another way, or move it out of compiled code"
    )
    return Finding(f"TorchScript does not have {problem.construct}", help)


@rule("TS402", "variadic-parameters")
def variadic_parameters(problem: problems.VariadicParameters) -> Finding:
    message, help = _VARIADIC[problem.kind]
    return Finding(message.format(getattr(problem.at.node, "arg", "")), help)


@rule("TS403", "nested-function")
def nested_function(problem: problems.NestedFunction) -> Finding:
    node = problem.at.node
    what = "A lambda" if isinstance(node, ast.Lambda) else "A nested function"
    help = "Make it a method or a module-level function"
    if isinstance(node, ast.FunctionDef) and readings(node.name, node):
        help = "Write it as a loop, since a function that calls itself cannot be compiled either"
    return Finding(f"{what} cannot be compiled", help)


@rule("TS404", "comprehension-clause")
def comprehension_clause(problem: problems.ComprehensionClause) -> Finding:
    clause = "an `if`" if problem.kind == "filter" else "a second `for`"
    return Finding(f"A comprehension cannot have {clause}", "Write it as a loop")


@rule("TS405", "type-comment")
def type_comment(problem: problems.TypeComment) -> Finding:
    return Finding(
        "The compiler takes this comment for the function's signature",
        "Turn it into an annotation, or reword it",
        (("the function is defined", problem.at),),
        at=_row(problem.at, problem.row, "#"),
    )


@rule("TS406", "source-indentation")
def source_indentation(problem: problems.SourceIndentation) -> Finding:
    return Finding(
        "This line keeps the compiler from working out how its function is indented",
        "Indent it like the code around it, with the same characters",
        at=_row(problem.at, problem.row),
    )
