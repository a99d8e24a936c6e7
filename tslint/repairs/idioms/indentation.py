"""Lines of a constructor that keep the compiler from dedenting it."""

import ast

from tslint.diagnostics import Fix
from tslint.infer import problems
from tslint.intents import Replace
from tslint.repairs.building import fix
from tslint.repairs.context import RepairContext
from tslint.repairs.registry import repair
from tslint.spans import Position, Span
from tslint.syntax.nodes import walk


@repair(problems.SourceIndentation)
def indent_like_the_rest(ctx: RepairContext[problems.SourceIndentation]) -> Fix | None:
    """Indentation means nothing inside brackets, and nothing to a program in a docstring."""
    function, source = ctx.node, ctx.source
    if not isinstance(function, ast.FunctionDef) or ctx.problem.row < function.lineno:
        return None
    margin = source.line(function.lineno)[: function.col_offset]
    if "\f" in margin + source.line(ctx.problem.row):
        return None
    statements = [node for node in walk(function) if isinstance(node, ast.stmt)]
    texts = {
        row
        for node in walk(function)
        if isinstance(node, ast.Constant | ast.JoinedStr)
        and not isinstance(ctx.at(node).parent, ast.Expr)
        for row in range(node.lineno + 1, (node.end_lineno or 0) + 1)
    }
    intents = []
    for row in range(function.lineno, (function.end_lineno or 0) + 1):
        line = source.line(row)
        if not line.strip() or line.startswith(margin) or line.lstrip().startswith("#"):
            continue
        holder = max((each for each in statements if each.lineno <= row), key=ctx.span)
        if row in texts or holder.lineno == row:
            return None
        outer = source.line(holder.lineno)[: holder.col_offset]
        is_prose = isinstance(holder, ast.Expr) and isinstance(holder.value, ast.Constant)
        indent = outer if is_prose or line.lstrip()[0] in ")]}" else outer + margin
        start = Position(row, len(line) - len(line.lstrip()) + 1)
        intents.append(Replace(Span(source.path, Position(row, 1), start), indent))
    return fix("Indent it like the code around it", *intents) if intents else None
