"""What the compiler refuses on reading a function, before types and in dead branches too."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable, Iterator
from textwrap import dedent

from tslint.infer import problems
from tslint.infer.problems import Problem
from tslint.infer.python.values import Function
from tslint.syntax.nodes import children
from tslint.syntax.sites import Site
from tslint.syntax.source import Source, kept_with_source

_NEVER: dict[type, str] = {
    ast.Try: "`try`",
    ast.TryStar: "`try`",
    ast.Import: "`import`",
    ast.ImportFrom: "`import`",
    ast.Global: "`global`",
    ast.Nonlocal: "`nonlocal`",
    ast.ClassDef: "a class definition",
    ast.Match: "`match`",
    ast.AsyncFor: "`async for`",
    ast.AsyncWith: "`async with`",
    ast.Await: "`await`",
    ast.Yield: "`yield`",
    ast.YieldFrom: "`yield from`",
    ast.Set: "a set",
    ast.SetComp: "a set comprehension",
    ast.NamedExpr: "`:=`",
}
# What only some releases compile: the tables' name for the feature, and ours.
_BY_RELEASE: dict[type, tuple[str, str]] = {
    ast.JoinedStr: ("f-string", "an f-string"),
    ast.DictComp: ("dict-comprehension", "a dict comprehension"),
    ast.GeneratorExp: ("generator-expression", "a generator expression"),
    ast.With: ("with", "`with`"),
}
_AUGMENTED: dict[type, tuple[str, str]] = {
    ast.FloorDiv: ("augmented-floor-division", "`//=`"),
    ast.MatMult: ("", "`@=`"),
    ast.Mod: ("augmented-modulo", "`%=`"),
    ast.Pow: ("augmented-power", "`**=`"),
    ast.BitOr: ("augmented-bitwise", "`|=`"),
    ast.BitAnd: ("augmented-bitwise", "`&=`"),
    ast.BitXor: ("augmented-bitwise", "`^=`"),
}
_ALWAYS = frozenset(
    {ast.Attribute, ast.Call, ast.BinOp, ast.Assign, ast.Subscript, ast.Tuple, ast.Slice, ast.List}
    | {ast.Compare, ast.If, ast.Return, ast.Expr}
)
_NESTED = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)
_IGNORE_COMMENT = re.compile(r"# type: ignore(\[[a-zA-Z-]+\])?$")
_MISSPELLED_COMMENT = re.compile(r"#[\t ]*type[\t ]*(?!: ignore(\[.*\])?$):")


def refusals(function: Function, features: frozenset[str]) -> tuple[Problem, ...]:
    site = function.site
    assert not isinstance(function.node, ast.Lambda)
    found = [*_parameters(function), *layout(site)]
    if isinstance(function.node, ast.AsyncFunctionDef):
        found.append(problems.UnsupportedSyntax(site, "`async def`"))
    if isinstance(row := type_comment(site), int):
        found.append(problems.TypeComment(site, row))
    pending: list[ast.AST] = [*function.node.body]
    for node in pending:
        if isinstance(node, _NESTED):
            found.append(problems.NestedFunction(site.at(node)))
            continue
        if type(node) not in _ALWAYS and (problem := _refusal(site.at(node), function, features)):
            found.append(problem)
        if not isinstance(node, ast.ClassDef):
            pending += [each for each in children(node) if type(each) is not ast.Name]
    return tuple(found)


def _parameters(function: Function) -> Iterator[Problem]:
    spec, site = function.node.args, function.site
    if spec.vararg:
        yield problems.VariadicParameters(site.at(spec.vararg), "args")
    if spec.kwarg:
        yield problems.VariadicParameters(site.at(spec.kwarg), "kwargs")
    for parameter, default in zip(spec.kwonlyargs, spec.kw_defaults, strict=True):
        if default:
            yield problems.VariadicParameters(site.at(parameter), "keyword-only")


def _refusal(site: Site, function: Function, features: frozenset[str]) -> Problem | None:
    node = site.node
    match node:
        case ast.keyword(arg=None):
            return problems.VariadicParameters(site, "expansion")
        case ast.ListComp() | ast.GeneratorExp() | ast.DictComp() if len(node.generators) > 1:
            return problems.ComprehensionClause(site, "nested")
        case ast.ListComp() | ast.GeneratorExp() | ast.DictComp() if node.generators[0].ifs:
            return problems.ComprehensionClause(site, "filter")
    construct = _construct(node, function, features)
    return problems.UnsupportedSyntax(site, construct) if construct else None


def _construct(node: ast.AST, function: Function, features: frozenset[str]) -> str | None:
    gated = _BY_RELEASE.get(type(node))
    match node:
        case ast.AugAssign(op=operator):
            gated = _AUGMENTED.get(type(operator))
        case ast.For(orelse=[_, *_]) | ast.While(orelse=[_, *_]):
            return "`else` after a loop"
        case ast.AnnAssign(value=None):
            return "an annotation without a value"
        case ast.AnnAssign(target=ast.Attribute()) if function.name != "__init__":
            return "an annotation on an attribute outside `__init__`"
        case ast.Raise(exc=None):
            return "a bare `raise`"
        case ast.UnaryOp(op=ast.UAdd()):
            return "unary `+`"
        case ast.Dict(keys) if None in keys:
            return "`**` in a dict"
        case ast.Constant(bytes()):
            return "a bytes literal"
        case ast.FormattedValue() if node.conversion != -1 or node.format_spec:
            return "a format or conversion in an f-string"
    return gated[1] if gated and gated[0] not in features else _NEVER.get(type(node))


def _rows(site: Site) -> range:
    node = site.node
    assert isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)
    first = min(each.lineno for each in (node, *node.decorator_list))
    last = node.end_lineno or first
    # `inspect` also takes the comments that follow, if they are indented as far as the body.
    depth = node.body[0].col_offset
    for row in range(last + 1, len(site.source.lines) + 1):
        line = site.source.line(row)
        if line.strip() and not line.lstrip().startswith("#"):
            break
        if line.strip() and len(line) - len(line.lstrip()) >= depth:
            last = row
    return range(first, last + 1)


def layout(site: Site) -> Iterator[Problem]:
    """The compiler finds a function's indentation from the first line that starts with `def`."""
    rows = _rows(site)
    assert isinstance(site.node, ast.stmt)
    for row in range(rows.start, site.node.lineno):
        if site.source.line(row).lstrip().startswith("def"):
            yield problems.SourceIndentation(site, row)
    if fed := _form_feed_row(site, rows):
        lines = list(map(site.source.line, rows))
        margin = site.source.line(site.node.lineno)[: site.node.col_offset]
        if not _parses_dedented(margin + line.removeprefix(margin) for line in lines):
            yield problems.SourceIndentation(site, fed)


def _form_feed_row(site: Site, rows: range) -> int | None:
    """Python counts indentation from a form feed on, and `dedent` only up to one."""
    if not _has_form_feeds(site.source):
        return None
    fed = [row for row in rows if site.source.line(row).lstrip(" \t").startswith("\f")]
    return min(fed, key=lambda row: not site.source.line(row).strip(), default=None)


@kept_with_source
def _has_form_feeds(source: Source) -> bool:
    return "\f" in source.text


def _parses_dedented(lines: Iterable[str]) -> bool:
    try:
        ast.parse(dedent("\n".join(line.rstrip("\r\n") for line in lines)))
    except SyntaxError:
        return False
    return True


def constructor_layout(site: Site) -> Iterator[Problem]:
    """A module's `__init__` is dedented and parsed too, with less care than its methods."""
    assert isinstance(site.node, ast.stmt)
    margin = site.source.line(site.node.lineno)[: site.node.col_offset]
    rows = _rows(site)
    if fed := _form_feed_row(site, rows):
        kept = (line for line in map(site.source.line, rows) if not _is_plain_comment(line))
        if _parses_dedented(kept):
            return
    for row in rows if margin and "\f" not in margin else ():
        line = site.source.line(row)
        if line.strip() and not line.startswith(margin) and not _is_plain_comment(line):
            yield problems.SourceIndentation(site, row)
            return
    if fed:
        yield problems.SourceIndentation(site, fed)


def _is_plain_comment(line: str) -> bool:
    return line.lstrip().startswith("#") and not line.lstrip().startswith("# type:")


def type_comment_row(site: Site) -> int:
    return next(row for row in _rows(site) if "# type:" in site.source.line(row))


@kept_with_source
def _has_type_comments(source: Source) -> bool:
    return bool(re.search(r"#[\t ]*type[\t ]*:(?! ignore(\[[a-zA-Z-]+\])?\r?\n)", source.text))


def type_comment(site: Site) -> ast.FunctionType | int | None:
    """The signature in a function's type comments, or the row of one that the compiler refuses."""
    if not _has_type_comments(site.source):
        return None
    lines = {row: site.source.line(row) for row in _rows(site) if "type" in site.source.line(row)}
    typed = {r: x for r, x in lines.items() if "# type:" in x and not _IGNORE_COMMENT.search(x)}
    if not typed:
        return next((row for row, line in lines.items() if _MISSPELLED_COMMENT.search(line)), None)
    first = next(iter(typed))
    comments = [line.partition("# type:")[2].strip() for line in typed.values()]
    if len(typed) == 1:
        # The whole line goes to the parser, so the comment must stand alone.
        text = comments[0] if typed[first].lstrip().startswith("# type:") else ""
    else:
        last = next((i for i, each in enumerate(comments) if each.startswith("(...) -> ")), None)
        text = "" if last is None else comments[last].replace("...", ", ".join(comments[:last]))
    try:
        parsed = ast.parse(text, mode="func_type")
    except (SyntaxError, ValueError, RecursionError):
        return first
    return parsed
