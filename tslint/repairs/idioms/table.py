"""The table of idioms: each row has a pattern, conditions, a replacement and maybe an assumption.

Patterns and replacements are Python. A name in capitals is a hole; `*ARGS` and `**OPTIONS` take the
arguments that are left. A library's name is written in full, and is matched by meaning and spelled
as the file does. The table itself sees to it that no effect is repeated, lost or reordered.
"""

import ast
import re
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from itertools import takewhile

from tslint.diagnostics import Fix
from tslint.infer import problems, types
from tslint.infer.types import Type
from tslint.intents import MARK, InsertBefore, Intent, Replace, ReplaceStatement, ref
from tslint.repairs.building import SCRIPTING, fix, together
from tslint.repairs.certainty import is_certain, is_computed, may_be_array
from tslint.repairs.context import Context
from tslint.repairs.registry import repair
from tslint.repairs.tracers import unless_traced, unless_transformed
from tslint.syntax.effects import can_hoist, is_pure, is_trivial
from tslint.syntax.nodes import is_same, is_target
from tslint.syntax.places import place_of

# Asked of a hole's expression. A text says what holds for the compiled instance alone.
Condition = Callable[[Context], bool | str]
Filling = ast.expr | Sequence[ast.expr | ast.keyword] | str

# What gives a Python or NumPy number even to a tracer, whose sizes are tensors.
_CONVERSION = re.compile(r"(int|float|bool)\(|numpy\.|math\.(?!prod)")
_WORD = re.compile(
    rf'(?P<kept>{MARK}[^{MARK}]*{MARK}|"{{3}}.*"{{3}})|'
    r"(?<![\w.\"])(?:\**(?P<hole>[A-Z]+)\b|(?P<library>(?:builtins|torch|math|typing|einops)(?:\.\w+)+)"
    r"|(?P<builtin>abs|all|any|bool|float|int|isinstance|len|list|max|min|range|sorted|sum|zip)(?=\())"
)


class Idiom:
    def __init__(
        self,
        message: str,
        pattern: str,
        replacement: str,
        assuming: str | None = None,
        /,
        **conditions: Condition,
    ) -> None:
        """`conditions` are by hole, and `it` is the whole match. `assuming` may name holes."""
        self.message, self.pattern, self.replacement = message, pattern, replacement
        self.assuming, self.conditions = assuming, conditions

    def fixes(self, ctx: Context, whole: ast.expr | ast.stmt) -> list[Fix]:
        holes: dict[str, ast.expr | list[ast.expr | ast.keyword]] = {}
        pattern = _parsed(self.pattern)
        may_match = type(pattern) is type(whole) or isinstance(pattern, (ast.Name, ast.Attribute))
        if not (may_match and _matches(ctx, pattern, whole, holes)):
            return []
        parts = {name: each if isinstance(each, list) else [each] for name, each in holes.items()}
        # What stands in a hole may have a problem of its own, which this row does not mend.
        inside = set() if whole is ctx.node else set(ctx.outline.outwards(ctx.node))
        if any(each in inside for some in parts.values() for each in some):
            return []
        doubt = None
        for name, condition in self.conditions.items():
            for each in parts.get(name, [whole]):
                if not (verdict := condition(ctx.at(each))):
                    return []
                doubt = together(doubt, verdict if isinstance(verdict, str) else None)
        if bool(_CONVERSION.match(self.replacement)) != bool(_CONVERSION.match(self.pattern)):
            doubt = together(doubt, unless_traced(ctx))
        if ".requires_grad_(" in self.replacement:
            doubt = together(doubt, unless_transformed(ctx))
        if (arranged := self._arranged(ctx, parts, may_add_lines=not doubt)) is None:
            return []
        names, before = arranged
        code = written(ctx, self.replacement, **{**holes, **names})
        if isinstance(whole, ast.expr) and not before and not self.assuming:
            return replacing(ctx, self.message, whole, code, doubt)
        kind = Replace if isinstance(whole, ast.expr) else ReplaceStatement
        shown = {name: ctx.site.at(some[0]).text for name, some in parts.items() if some}
        assuming = self.assuming.format(**shown) if self.assuming else doubt
        return [fix(self.message, *before, kind(ctx.span(whole), code), assuming=assuming)]

    def _arranged(
        self, ctx: Context, parts: Mapping[str, Sequence[ast.AST]], *, may_add_lines: bool
    ) -> tuple[dict[str, str], list[Intent]] | None:
        """The variables for what is repeated, and what sets them. None if effects would change."""
        order = [word["hole"] for word in _WORD.finditer(self.replacement) if word["hole"]]
        acting = [name for name, some in parts.items() if not all(map(is_pure, some))]
        acting.sort(key=lambda name: ctx.site.at(parts[name][0]).span)
        if acting != [name for name in dict.fromkeys(order) if name in acting]:
            return None
        repeated = [
            (name, each)
            for name, some in parts.items()
            for each in some
            if order.count(name) > 1 and isinstance(each, ast.expr) and not is_trivial(each)
        ]
        match repeated:
            case []:
                return {}, []
            case [(_, target)] if is_target(target):
                return ({}, []) if is_pure(target) else None
            case [(name, value)] if may_add_lines and (held := named(ctx, value, "tensor")):
                return {name: held[0]}, held[1]
        return None


def idioms(records: type | tuple[type, ...], *rows: Idiom) -> None:
    """Register rows for problems. The first that fits the problem, or code around it, is used."""

    @repair(*records if isinstance(records, tuple) else [records])
    def rewrite(ctx: Context) -> list[Fix]:
        # Whichever argument is blamed, it is the call that no signature fits.
        is_mismatch = isinstance(ctx.problem, problems.ArgumentType)
        return first_fit(ctx.at(ctx.problem.call.site.node) if is_mismatch else ctx, *rows)


def first_fit(ctx: Context, *rows: Idiom) -> list[Fix]:
    inside = takewhile(lambda each: not isinstance(each, ast.stmt), ctx.outline.outwards(ctx.node))
    around = [each for each in (*inside, ctx.statement) if isinstance(each, ast.expr | ast.stmt)]
    return next(filter(None, (row.fixes(ctx, whole) for row in rows for whole in around)), [])


def written(ctx: Context, template: str, **holes: Filling) -> str:
    """A replacement as code for an intent. Markers and docstrings stay as they are."""

    def fill(word: re.Match[str]) -> str:
        if not word["hole"]:
            return word["kept"] or ref(word["library"] or f"builtins.{word['builtin']}")
        given = holes[word["hole"]]
        if isinstance(given, str):
            return given
        return ctx.keep(given) if isinstance(given, ast.expr) else ctx.keep_all(given)

    for name, given in holes.items():
        if given == []:
            template = re.sub(rf", \*+{name}\b|\*+{name}\b(, )?", "", template)
    return _WORD.sub(fill, template)


def replacing(ctx: Context, message: str, old: ast.expr, new: str, doubt: str | None) -> list[Fix]:
    return replacing_all(ctx, message, {old: new}, doubt)


def replacing_all(
    ctx: Context, message: str, changes: Mapping[ast.expr, str], doubt: str | None
) -> list[Fix]:
    """A rewrite that is right for the compiled types. Behind a branch, it assumes nothing."""
    plain = fix(message, *map(ctx.replace, changes, changes.values()), assuming=doubt)
    if not doubt or "is-scripting-prunes" not in ctx.compiler.table.features:
        return [plain]
    branches = tuple(
        ctx.replace(old, f"{new} if {SCRIPTING} else {ctx.keep(old)}")
        for old, new in changes.items()
    )
    return [Fix(f"{message} when scripting", branches, stopgap=True), plain]


def named(ctx: Context, value: ast.expr, wanted: str) -> tuple[str, list[Intent]] | None:
    """Code that repeats a value for free, and what must run before its statement for that."""
    if is_trivial(value):
        return ctx.keep(value), []
    if not can_hoist(value, ctx.source):
        return None
    name = ctx.fresh(wanted)
    return name, [InsertBefore(ctx.span(ctx.statement), f"{name} = {ctx.keep(value)}")]


def typed(*kinds: Type | Callable[[Type], bool]) -> Condition:
    """For a rewrite that holds for whatever else may arrive."""

    def condition(ctx: Context) -> bool:
        found = ctx.type_of(ctx.node)
        return any(found == each if isinstance(each, Type) else each(found) for each in kinds)

    return condition


TENSOR = typed(types.TENSOR)


def is_tensor(ctx: Context) -> bool | str:
    """For a rewrite that would go wrong for what is only taken for a tensor."""
    assert isinstance(ctx.node, ast.expr)
    doubt = f"`{ctx.site.text}` is always a tensor"
    return TENSOR(ctx) and (not ctx.is_assumed(ctx.node) or doubt)


def no_array(ctx: Context) -> bool | str:
    return not may_be_array(ctx, ctx.node) or f"`{ctx.site.text}` is never a NumPy array"


def always(what: str, *kinds: Type | Callable[[Type], bool], items: bool = True) -> Condition:
    """For one that holds only for these types. Without `items`, what it holds does not matter."""

    def condition(ctx: Context) -> bool | str:
        node = ctx.node
        if not isinstance(node, ast.expr) or (kinds and not typed(*kinds)(ctx)):
            return False
        is_sure = is_certain if items else is_computed
        return is_sure(ctx, node) or f"`{ctx.site.text}` is always {what}"

    return condition


@cache
def _parsed(pattern: str) -> ast.AST:
    [statement] = ast.parse(pattern).body
    return statement.value if isinstance(statement, ast.Expr) else statement


def _matches(
    ctx: Context,
    pattern: object,
    node: object,
    holes: dict[str, ast.expr | list[ast.expr | ast.keyword]],
) -> bool:
    match pattern, node:
        case ast.Name(hole), ast.expr() as given if hole.isupper():
            return is_same(holes.setdefault(hole, given), given) and type(node) is not ast.Starred
        case ast.expr() as name, ast.expr() as given if (
            place := place_of(name)
        ) and not place.variable.isupper():
            return ctx.dotted(given).removeprefix("builtins.") == str(place)
        case [*first, ast.Starred(ast.Name(hole))], list(items) if hole.isupper():
            holes.update({hole: items[len(first) :]})
            return _matches(ctx, first, items[: len(first)], holes)
        case ast.Call(callee, positional, keywords), ast.Call() as call:
            if not _matches(ctx, [callee, *positional], [call.func, *call.args], holes):
                return False
            rest = {each.arg: each for each in call.keywords}
            for wanted in keywords:
                if wanted.arg is None and None not in rest:
                    holes[ast.unparse(wanted.value)], rest = [*rest.values()], {}
                elif not _matches(ctx, wanted, rest.pop(wanted.arg, None), holes):
                    return False
            return not rest
        case list(patterns), list(items):
            pairs = zip(patterns, items, strict=False)
            return len(patterns) == len(items) and all(_matches(ctx, *e, holes) for e in pairs)
        case ast.AST(_fields=fields), _ if type(node) is type(pattern):
            fields = tuple(each for each in fields if each not in ("kind", "type_comment"))
            return all(_matches(ctx, getattr(pattern, f), getattr(node, f), holes) for f in fields)
    return type(pattern) is type(node) and pattern == node
