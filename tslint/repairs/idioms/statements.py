"""Statements and other syntax that the compiler does not have."""

import ast
import re

from tslint.diagnostics import Fix
from tslint.infer import problems, types
from tslint.intents import DeleteStatement, InsertBefore, Replace, ReplaceStatement, Wrap, keep
from tslint.repairs.building import SCRIPTING, fix
from tslint.repairs.context import RepairContext
from tslint.repairs.idioms.table import Idiom, idioms, written
from tslint.repairs.registry import repair
from tslint.spans import Position, Span
from tslint.syntax.effects import can_hoist
from tslint.syntax.guards import jumps
from tslint.syntax.scopes import binders_of, occurrences


@repair(problems.PythonOnlyCall)
def exit_by_raising(ctx: RepairContext[problems.PythonOnlyCall]) -> Fix | None:
    """Compiled code can raise no `SystemExit`."""
    match ctx.parent:
        case ast.Expr(ast.Call(_, [] | [_] as given, []) as call) as statement:
            if ctx.is_call(call, "sys.exit", "builtins.exit"):
                code = written(ctx, "raise builtins.RuntimeError(*ARGS)", ARGS=given)
                change = ReplaceStatement(ctx.span(statement), code)
                assuming = "an exception serves in place of the exit"
                return fix("Raise an error", change, assuming=assuming)
    return None


@repair(problems.UnsupportedSyntax)
def loop_else_by_flag(ctx: RepairContext[problems.UnsupportedSyntax]) -> Fix | None:
    """The `else` of a loop runs unless the loop was left by `break`."""
    loop = ctx.node
    if not isinstance(loop, ast.For) or not loop.orelse:
        return None
    flag, body, after = ctx.fresh("exhausted"), ctx.stretch(loop.body), ctx.stretch(loop.orelse)
    exits = (each for each in jumps(loop) if isinstance(each, ast.Break))
    breaks = [InsertBefore(ctx.span(each), f"{flag} = False") for each in exits]
    code = f"for {ctx.keep(loop.target)} in {ctx.keep(loop.iter)}:\n    {keep(body)}\n"
    code = f"{flag} = True\n{code}if {flag}:\n    {keep(after)}" if breaks else code + keep(after)
    return fix("Write the `else` after the loop", ReplaceStatement(ctx.span(loop), code), *breaks)


@repair(problems.UnsupportedSyntax)
def assign_first(ctx: RepairContext[problems.UnsupportedSyntax]) -> Fix | None:
    """`if (n := len(xs)) > 1:` becomes `n = len(xs)` and `if n > 1:`."""
    node, statement = ctx.node, ctx.statement
    if not isinstance(node, ast.NamedExpr) or not can_hoist(node, ctx.source):
        return None
    name = node.target.id
    # What stands before it in the statement reads the old value.
    if occurrences(name, statement)[0] is not node.target:
        return None
    first = InsertBefore(ctx.span(statement), f"{name} = {ctx.keep(node.value)}")
    return fix("Assign it in a statement of its own", first, ctx.replace(node, name))


@repair(problems.UnsupportedSyntax)
def remove_needless_statement(ctx: RepairContext[problems.UnsupportedSyntax]) -> Fix | None:
    """An annotation without a value, or an import that the file has made already."""
    match ctx.node:
        case ast.AnnAssign(ast.Name(name), value=None) as statement:
            is_needless = len(binders_of(name, ctx.function)) > 1
        case ast.Import(names) | ast.ImportFrom(names=names) as statement:
            is_needless = all(_is_imported_globally(ctx, each) for each in names)
        case _:
            return None
    return fix("Remove it", DeleteStatement(ctx.span(statement))) if is_needless else None


def _is_imported_globally(ctx: RepairContext[problems.UnsupportedSyntax], alias: ast.alias) -> bool:
    name, tree = alias.asname or alias.name, ctx.source.tree
    binders = [*binders_of(name, tree), *binders_of(name, ctx.function)]
    is_at_the_top = any(ctx.at(each).parent in tree.body for each in binders)
    return is_at_the_top and {*map(ctx.outline.imported, binders)} == {ctx.outline.imported(alias)}


@repair(problems.UnsupportedSyntax)
def format_by_method(ctx: RepairContext[problems.UnsupportedSyntax]) -> Fix | None:
    """In a message, `f"{x:.2f}"` becomes `"{:.2f}".format(x)`, which at least compiles."""
    whole = ctx.node if isinstance(ctx.node, ast.JoinedStr) else ctx.parent
    is_message = isinstance(ctx.statement, ast.Raise | ast.Assert)
    if not isinstance(whole, ast.JoinedStr) or not is_message:
        return None
    template, values = "", []
    for part in whole.values:
        match part:
            case ast.Constant(str(text)):
                template += text.replace("{", "{{").replace("}", "}}")
            case ast.FormattedValue(value, conversion, None | ast.JoinedStr([ast.Constant()])):
                suffix = f"!{chr(conversion)}" if conversion > 0 else ""
                spec = "".join(f":{each.value}" for each in getattr(part.format_spec, "values", ()))
                template += f"{{{suffix}{spec}}}"
                values.append(ast.unparse(value))
            case _:
                return None
    return fix("Use `format`", ctx.replace(whole, f"{template!r}.format({', '.join(values)})"))


@repair(problems.TypeComment)
def space_the_ignore_comment(ctx: RepairContext[problems.TypeComment]) -> Fix | None:
    row = ctx.problem.row
    found = re.search(r"#\s*type\s*:\s*ignore(?=(\[[a-zA-Z-]+\])?$)", ctx.source.line(row))
    if not found or found[0] == "# type: ignore":
        return None
    at = Span(ctx.source.path, Position(row, found.start() + 1), Position(row, found.end() + 1))
    return fix("Write `# type: ignore`", Replace(at, "# type: ignore"))


@repair(problems.NewAttribute, turn="last")
def tag_in_eager_mode(ctx: RepairContext[problems.NewAttribute]) -> Fix | None:
    """For an attribute of the user's own that is set on a tensor."""
    problem = ctx.problem
    is_own = problem.name not in ctx.compiler.table.tensor.eager_names
    match ctx.statement:
        case ast.Assign([_]) as statement if problem.owner.type == types.TENSOR and is_own:
            intent = Wrap(ctx.span(statement), f"if not {SCRIPTING}:")
            assuming = f"nothing looks for `{problem.name}` on a tensor from scripted code"
            return fix("Set it only in eager mode", intent, assuming=assuming)
    return None


idioms(
    problems.UntypedContainer,
    Idiom(
        "Use a plain dict",
        "NAME: KIND = collections.OrderedDict()",
        "NAME: KIND = {}",
        "nothing needs `{NAME}` to be an `OrderedDict`",
    ),
)
