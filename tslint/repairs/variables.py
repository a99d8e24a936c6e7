"""Local variables that lack a value on some path, or that change their type."""

import ast
import re

from tslint.diagnostics import Fix
from tslint.infer import problems
from tslint.intents import AddElse, AnnotateVariable, InsertBefore, Replace, ReplaceStatement, ref
from tslint.repairs.building import annotation, fix
from tslint.repairs.context import Context, RepairContext
from tslint.repairs.registry import repair
from tslint.spans import Position
from tslint.syntax.effects import is_pure, is_trivial
from tslint.syntax.flow import use_def
from tslint.syntax.guards import may_be_skipped
from tslint.syntax.nodes import symbol
from tslint.syntax.scopes import binders_of, occurrences

PLACEHOLDERS = {
    "Tensor": f"{ref('torch.empty')}(0)",
    "int": "0",
    "float": "0.0",
    "bool": "False",
    "str": '""',
}


@repair(problems.UnsetVariable)
def set_on_every_path(ctx: RepairContext[problems.UnsetVariable]) -> Fix | None:
    """In eager mode a path that leaves the variable unset either never reads it, or raises."""
    ctx = ctx.at_use()
    if not isinstance(read := ctx.node, ast.Name):
        return None
    binders = binders_of(read.id, ctx.function)
    stores = sorted((node for node in binders if isinstance(node, ast.Name)), key=ctx.span)
    if not stores or len(stores) < len(binders):
        return None
    around = [ctx.outline.statement(stores[0]), *ctx.outline.ancestors(stores[0])]
    first = next(statement for statement in ctx.function.body if statement in around)
    if (
        isinstance(first, ast.If)
        and (subject := _subject(first))
        and _is_read_next(ctx, first, read)
    ):
        message = f'"unexpected value of {ast.unparse(subject).removeprefix("self.")}"'
        if (
            all(occurrences(read.id, branch) for branch in _chain(ctx, first))
            and message.count('"') == 2
        ):
            return fix(
                "Raise for any other value",
                AddElse(ctx.span(first), f"raise ValueError({message})"),
            )
    kind = str(ctx.problem.value.type) if ctx.problem.value else ""
    kind = "Tensor" if kind == "Unknown" else kind
    if kind in PLACEHOLDERS:
        code = f"{read.id} = {PLACEHOLDERS[kind]}"
    elif kind.startswith(("List[", "Dict[")) and (spelled := annotation(kind)):
        code = f"{read.id}: {spelled} = {'[]' if kind.startswith('List') else '{}'}"
    else:
        return None
    intent = InsertBefore(ctx.span(first), f"{code}  # TorchScript needs a value on every path")
    return fix(f"Give `{read.id}` a placeholder first", intent)


@repair(problems.TypeChange)
def rename_variable(ctx: RepairContext[problems.TypeChange]) -> Fix | None:
    """For an assignment that reuses a name for a value of another type."""
    target, function = ctx.node, ctx.function
    if not isinstance(target, ast.Name) or not isinstance(function, ast.FunctionDef):
        return None
    members = use_def(function).web(target)
    if not all(isinstance(each, ast.Name) for each in members):
        return None
    names = sorted((each for each in members if isinstance(each, ast.Name)), key=ctx.span)
    kinds = {ctx.type(each) for each in names if isinstance(each.ctx, ast.Store)} - {""}
    kinds.add(str(ctx.problem.after.type))
    earlier = [each for each in binders_of(target.id, function) if each not in members]
    # A variable that starts as None is better off with an annotation.
    if len(kinds) > 1 or not earlier or str(ctx.problem.before.type) == "None":
        return None
    name = ctx.fresh(f"{target.id}_{ctx.problem.after.type.kind.lower()}")
    return fix(f"Call this one `{name}`", *(ctx.replace(each, name) for each in names))


@repair(problems.UnsupportedSyntax)
def expand_assignment(ctx: RepairContext[problems.UnsupportedSyntax]) -> Fix | None:
    """`n //= 2` becomes `n = n // 2`."""
    match ctx.node:
        case ast.AugAssign(target=target, op=operator, value=value) as statement if is_pure(target):
            sign = symbol(operator)
        case _:
            return None
    code = f"{ctx.keep(target)} = {ctx.keep(target)} {sign} {ctx.keep(value)}"
    kind = ctx.type(target) or (ctx.type(target.value) if isinstance(target, ast.Subscript) else "")
    is_copy = kind in ("int", "float", "List[int]", "List[float]")
    assumption = None if is_copy else "nothing relies on a tensor being changed in place"
    return fix(
        "Write the assignment out",
        ReplaceStatement(ctx.span(statement), code),
        assuming=assumption,
    )


@repair(problems.TypeComment)
def type_comment_to_annotation(ctx: RepairContext[problems.TypeComment]) -> Fix | None:
    """`n = 1  # type: int` becomes `n: int = 1`."""
    ending = (n for n in ast.walk(ctx.node) if isinstance(n, ast.Assign))
    statement = next((each for each in ending if each.end_lineno == ctx.problem.row), None)
    if statement is None:
        return None
    end = ctx.span(statement).end
    rest = ctx.source.line(end.row)[end.column - 1 :]
    comment = re.match(r"\s*#\s*type:\s*(?!ignore)([^#]*[^#\s])", rest)
    match statement:
        case ast.Assign(targets=[ast.Name()]) if comment:
            # Python does not evaluate the annotation of a local variable.
            at = ctx.span(statement)._replace(
                start=end, end=Position(end.row, end.column + comment.end())
            )
            return fix(
                "Make it an annotation",
                AnnotateVariable(ctx.span(statement), comment[1]),
                Replace(at, ""),
            )
    return None


def _chain(ctx: Context, branch: ast.If) -> list[ast.Module]:
    """The bodies of an `if` and its `elif`s, those that leave aside."""
    bodies = (
        [] if isinstance(branch.body[-1], ast.Return | ast.Raise) else [ast.Module(branch.body, [])]
    )
    return bodies + [
        body for each in branch.orelse if isinstance(each, ast.If) for body in _chain(ctx, each)
    ]


def _subject(branch: ast.If) -> ast.expr | None:
    """What an `if` and its `elif`s compare with one value after another, if there is no `else`."""
    match branch:
        case ast.If(test=ast.Compare(left=subject, ops=[ast.Eq() | ast.In()]), orelse=orelse) if (
            is_trivial(subject)
        ):
            match orelse:
                case []:
                    return subject
                case [ast.If() as following] if other := _subject(following):
                    return subject if ast.dump(other) == ast.dump(subject) else None
    return None


def _is_read_next(ctx: Context, branch: ast.If, read: ast.Name) -> bool:
    """Whether nothing can stop eager mode from going on from a branch to the reading."""
    body = ctx.function.body
    if ctx.statement not in body or not all(
        isinstance(each, ast.Assign | ast.Return | ast.Expr | ast.AugAssign)
        for each in body[body.index(branch) + 1 : body.index(ctx.statement) + 1]
    ):
        return False
    return not may_be_skipped(read, ctx.source)
