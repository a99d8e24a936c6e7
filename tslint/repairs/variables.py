"""Local variables that lack a value on some path, or that change their type."""

import ast
import re

from tslint.diagnostics import Fix
from tslint.infer import problems, types
from tslint.infer.types import Type
from tslint.intents import AddElse, AnnotateVariable, InsertBefore, Replace, ReplaceStatement, ref
from tslint.repairs.annotate.inference import lasting, settled_units
from tslint.repairs.annotate.joining import join
from tslint.repairs.annotate.spelling import spelled
from tslint.repairs.building import fix
from tslint.repairs.certainty import is_certain
from tslint.repairs.context import Context, RepairContext
from tslint.repairs.registry import repair
from tslint.spans import Position, Span
from tslint.syntax.effects import is_pure, is_trivial
from tslint.syntax.flow import use_def
from tslint.syntax.guards import guards, leaves, may_be_skipped
from tslint.syntax.nodes import is_same, is_target, last_name, nodes_in, symbol
from tslint.syntax.scopes import binders_of, occurrences, shared_names

_PLACEHOLDERS = {
    "Tensor": f"{ref('torch.empty')}(0)",
    "int": "0",
    "float": "0.0",
    "bool": "False",
    "str": '""',
    "Device": f'{ref("torch.device")}("cpu")',
}


def placeholder(kind: Type) -> str | None:
    """Code for a value of a type. An empty list would have no type, so a list gets one item."""
    parts = [placeholder(each) for each in kind.args]
    if kind.kind == "List" and parts[0] not in (None, "None"):
        return f"[{parts[0]}]"
    if kind.kind == "Tuple" and len(parts) > 1 and not kind.name and all(parts):
        return f"({', '.join(filter(None, parts))})"
    return "None" if kind.kind == "Optional" else _PLACEHOLDERS.get(kind.kind)


@repair(problems.UnsetVariable, problems.UndefinedName)
def set_on_every_path(
    ctx: RepairContext[problems.UnsetVariable | problems.UndefinedName],
) -> Fix | None:
    """In eager mode a path that leaves the variable unset either never reads it, or raises.

    The placeholder stands outside every loop, so that it never replaces a value.
    """
    ctx = ctx.at_use()
    read, function = ctx.node, ctx.function
    if not isinstance(read, ast.Name) or not isinstance(function, ast.FunctionDef):
        return None
    stores = use_def(function).definitions(read)
    if not stores or not all(isinstance(each, ast.Name) for each in stores):
        return None
    if _is_watched(read.id, function):
        return None
    if isinstance(ctx.problem, problems.UndefinedName) and not any(guards(ctx.site)):
        return None
    first = next(each for each in function.body if occurrences(read.id, each))
    if isinstance(first, ast.If) and (subject := _subject(first, read.id)) and _follows(ctx, first):
        code = f'raise {ref("builtins.ValueError")}("unexpected value of {subject}")'
        return fix("Raise for any other value", AddElse(ctx.span(first), code))
    kind = join(unit.type_of(each) for unit in settled_units(ctx) for each in stores)
    if kind == types.UNKNOWN:
        kind = types.INT if all(_is_unpacked_size(ctx.at(e)) for e in stores) else types.TENSOR
    # A callee that is yet to be annotated may then return other items.
    untyped = lasting(problems.TakenForTensor, ctx)
    if kind.args and any(each.function.node is not function for each in untyped):
        return None
    value = {"List": "[]", "Dict": "{}"}.get(kind.kind) or placeholder(kind)
    annotation = spelled(kind, ctx.site, ctx.compiler)
    if not value or not annotation:
        return None
    target = read.id + f": {annotation}" * (value in ("[]", "{}", "None"))
    code = f"{target} = {value}  # TorchScript needs a value on every path"
    return fix(f"Give `{read.id}` a placeholder first", InsertBefore(ctx.span(first), code))


def _is_unpacked_size(target: Context) -> bool:
    """As in `n, c = x.shape`, which gives ints even where the type of `x` is not known."""
    match target.statement:
        case ast.Assign(
            [sizes], ast.Attribute(attr="shape") | ast.Call(ast.Attribute(attr="size"))
        ):
            return target.parent is sizes
    return False


@repair(problems.TypeChange)
def rename_variable(ctx: RepairContext[problems.TypeChange]) -> Fix | None:
    """For an assignment that reuses a name for a value of another type."""
    names, after = renamable(ctx), ctx.problem.after.type
    kinds = {ctx.type_of(each) for each in names if is_target(each)}
    # A variable that starts as None is better off with an annotation.
    if not names or not kinds <= {after, types.UNKNOWN} or ctx.problem.before.type == types.NONE:
        return None
    name = ctx.fresh(f"{names[0].id.rstrip('_')}_{after.present.kind.lower()}")
    return fix(f"Call this one `{name}`", *(ctx.replace(each, name) for each in names))


def renamable(ctx: Context) -> list[ast.Name]:
    """A target and all that must keep one name with it, if the variable has other uses too."""
    target, function = ctx.node, ctx.function
    if not isinstance(target, ast.Name) or not isinstance(function, ast.FunctionDef):
        return []
    web = use_def(function).web(target)
    names = [each for each in occurrences(target.id, function) if each in web]
    is_apart = len(names) == len(web) and not web.issuperset(binders_of(target.id, function))
    return names if is_apart and not _is_watched(target.id, function) else []


@repair(problems.UnsupportedSyntax)
def expand_assignment(ctx: RepairContext[problems.UnsupportedSyntax]) -> Fix | None:
    """`n //= 2` becomes `n = n // 2`, which is the same for a number."""
    statement = ctx.node
    if not isinstance(statement, ast.AugAssign) or not is_pure(target := statement.target):
        return None
    held = target.value if isinstance(target, ast.Subscript) else target
    kind = ctx.type_of(held)
    is_number = (kind.args[0] if kind.kind == "List" else kind) in (types.INT, types.FLOAT)
    is_copy = is_number and is_certain(ctx, held)
    operation = f"{ctx.keep(target)} {symbol(statement.op)} {ctx.keep(statement.value)}"
    intent = ReplaceStatement(ctx.span(statement), f"{ctx.keep(target)} = {operation}")
    assumption = None if is_copy else "nothing relies on a tensor being changed in place"
    return fix("Write the assignment out", intent, assuming=assumption)


@repair(problems.TypeComment)
def type_comment_to_annotation(ctx: RepairContext[problems.TypeComment]) -> Fix | None:
    """`n = 1  # type: int` becomes `n: int = 1`, which Python does not evaluate."""
    ending = (each for each in nodes_in(ctx.node, ast.Assign) if each.end_lineno == ctx.problem.row)
    match next(ending, None):
        case ast.Assign([ast.Name(name)]) as statement if name not in shared_names(ctx.node):
            path, _, end = ctx.span(statement)
            rest = ctx.source.line(end.row)[end.column - 1 :]
            if comment := re.match(r"\s*#\s*type:\s*(?!ignore)([\w.]+(\[.*\])?)(?=\s*(#|$))", rest):
                at = Span(path, end, Position(end.row, end.column + comment.end()))
                annotation = AnnotateVariable(ctx.span(statement), comment[1])
                return fix("Make it an annotation", annotation, Replace(at, ""))
    return None


def _is_watched(name: str, function: ast.FunctionDef) -> bool:
    """Whether the function could tell that a variable has another name, or has been set."""
    asks = any(occurrences(each, function) for each in ("locals", "vars", "dir", "eval"))
    return asks or bool(nodes_in(function, ast.Try)) or name in shared_names(function)


def _subject(branch: ast.If, name: str) -> str | None:
    """What an `if` and its `elif`s compare, if there is no `else` and each sets a variable."""
    test = branch.test
    if not isinstance(test, ast.Compare) or not isinstance(test.ops[0], ast.Eq | ast.In):
        return None
    if not leaves(branch.body) and not any(occurrences(name, each) for each in branch.body):
        return None
    match branch.orelse:
        case [] if is_trivial(test.left) and "'" not in (code := ast.unparse(test.left)):
            return last_name(test.left) or code
        case [ast.If(ast.Compare(other)) as following] if is_same(other, test.left):
            return _subject(following, name)
    return None


def _follows(ctx: Context, branch: ast.If) -> bool:
    """Whether nothing can stop eager mode from going on from a branch to the reading."""
    body = ctx.function.body
    if ctx.statement not in body or may_be_skipped(ctx.node, ctx.source):
        return False
    between = body[body.index(branch) + 1 : body.index(ctx.statement) + 1]
    return all(isinstance(e, ast.Assign | ast.Return | ast.Expr | ast.AugAssign) for e in between)
