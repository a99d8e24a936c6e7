"""A submodule that is picked at run time, by a method that goes through all the candidates."""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from tslint.diagnostics import Fix
from tslint.infer import problems
from tslint.intents import AnnotateParameter, DeleteStatement, Intent, ReplaceStatement
from tslint.project.index import name_pattern
from tslint.repairs.building import fix
from tslint.repairs.classes.assumptions import for_new_method
from tslint.repairs.classes.hierarchy import Hierarchy, hierarchy_of
from tslint.repairs.classes.methods import add_method
from tslint.repairs.context import Context
from tslint.repairs.registry import repair
from tslint.repairs.unroll.containers import free_name, is_sequence
from tslint.repairs.unroll.names import alias_uses, changes_before
from tslint.repairs.unroll.paths import Step, modules_at, steps_from, within_modules
from tslint.repairs.unroll.picker import Use, picker
from tslint.repairs.unroll.visits import new_header, outlives
from tslint.syntax.effects import is_pure, may_change
from tslint.syntax.flow import use_def
from tslint.syntax.nodes import (
    argument_values,
    defaults,
    is_none,
    is_plain,
    is_written,
    last_name,
    nodes_in,
)
from tslint.syntax.scopes import binders_of

_VERBS: dict[Use, str] = {"value": "_get", "length": "_count", "presence": "_has"}


@repair(problems.ModuleIndex, problems.ComputedName, problems.ModuleMethod, turn="last")
def pick_in_a_method(ctx: Context) -> Fix | None:
    """`self.layers[i](x)`, `getattr(self, name).scale`, and the same through a variable."""
    classes = hierarchy_of(ctx)
    starts = (
        e for e in nodes_in(ctx.node, ast.Name) if classes and classes.is_self(ctx.site.at(e))
    )
    paths = (steps_from(ctx, each) for each in starts)
    path = next((p for p in paths if p and ctx.span(p[-1].node).contains(ctx.site.span)), [])
    if not classes or not any(step.varies for step in path):
        return None
    picking = _Picking(ctx, classes, {e.key: ctx.keep(e.key) for e in path if e.varies})
    if not picking.follow(path):
        return None
    intents = dict.fromkeys([*_annotations(ctx, path), *picking.intents])
    assuming = for_new_method(classes, next(iter(picking.names.values())))
    return fix("Pick the module in a method", *intents, assuming=assuming)


@dataclass
class _Picking:
    """The edits that send every use of a picked module through a method."""

    ctx: Context
    classes: Hierarchy
    # The code that gives each key where the module is used.
    keys: dict[ast.expr, str]
    # The methods that have been asked for, by their code.
    names: dict[str, str] = field(default_factory=dict)
    intents: list[Intent] = field(default_factory=list)

    def follow(self, path: list[Step]) -> bool:
        """False if the path ends in a use that no method can serve."""
        ctx = self.ctx
        path = within_modules(ctx, path)
        end, is_module = path[-1].node, bool(modules_at(ctx, path))
        user = ctx.at(end).parent
        match user:
            case ast.Call(callee) if callee is end:
                return is_plain(user) and self._replace(user, path, user)
            case ast.Compare(_, [ast.Is() | ast.IsNot() as how], [other]) if is_module:
                negation = "not " * isinstance(how, ast.Is)
                return is_none(other) and self._replace(user, path, "presence", negation)
            case ast.Call(args=[_]) if is_module and ctx.is_call(user, "builtins.len"):
                return self._replace(user, path, "length")
            case ast.Assign() if is_module:
                uses = alias_uses(ctx, user)
                return bool(uses) and self._keep_keys(path, user, uses) and self._each(path, uses)
        if is_module:
            # No method can hand a module back.
            return self._loop(path)
        return not is_written(end) and self._replace(end, path, "value")

    def _each(self, path: list[Step], uses: list[ast.expr]) -> bool:
        routes = [[*path[:-1], path[-1]._replace(node=e), *steps_from(self.ctx, e)] for e in uses]
        new = (each for route in routes for each in route[len(path) :] if each.varies)
        self.keys |= {step.key: self.ctx.keep(step.key) for step in new}
        return all(map(self.follow, routes))

    def _loop(self, path: list[Step]) -> bool:
        """`for layer in picked` counts instead, and picks each layer anew."""
        ctx, end = self.ctx, path[-1].node
        loop = ctx.at(end).statement
        match loop:
            case ast.For(ast.Name() as item, source) if source is end:
                counter = free_name(ctx.function, "j", "k", "n", taken=self.keys.values())
            case ast.For(
                ast.Tuple([ast.Name(counter), ast.Name() as item]), ast.Call(_, [only], []) as call
            ) if only is end and ctx.is_call(call, "builtins.enumerate"):
                pass
            case _:
                return False
        assert isinstance(ctx.function, ast.FunctionDef)
        flow, read = use_def(ctx.function), [*(e.key for e in path), ast.Name(counter)]
        uses = flow.uses(item)
        is_changed = any(may_change(each, loop.body, ctx.source) for each in (end, *read))
        is_changed |= any(may_change(step.key, [loop.target], ctx.source) for step in path)
        is_steady = all(map(is_pure, read)) and not is_changed
        if not is_steady or outlives(ctx, loop) or len(flow.web(item)) != len(uses) + 1:
            return False
        if not all(map(is_sequence, modules_at(ctx, path))):
            return False
        step = Step(item, "item", ast.Name(counter))
        self.keys[step.key] = counter
        length = self._call(path, "length")
        self.intents += new_header(ctx, loop, counter, f"range({length})")
        return bool(length) and self._each([*path, step], uses)

    def _keep_keys(self, path: list[Step], assignment: ast.Assign, uses: list[ast.expr]) -> bool:
        """Each use of the variable picks anew, so a key that may change gets a variable instead."""
        ctx, keys = self.ctx, self.keys
        holders = [step.node for step in path[: [each.varies for each in path].index(True)]]
        if holders and changes_before(ctx, holders[-1], assignment, uses):
            return False
        lines, alias = [], last_name(uses[0])
        for key in (step.key for step in path if step.varies):
            if changes_before(ctx, key, assignment, uses):
                wanted = f"{alias}_key", f"{alias}_inner_key"
                name = free_name(ctx.function, *wanted, taken=keys.values())
                lines.append(f"{name} = {keys[key]}")
                keys[key] = name
        at = ctx.span(assignment)
        change = ReplaceStatement(at, "\n".join(lines)) if lines else DeleteStatement(at)
        self.intents.append(change)
        return True

    def _replace(self, node: ast.expr, path: list[Step], use: Use, negation: str = "") -> bool:
        code = self._call(path, use)
        self.intents.append(self.ctx.replace(node, f"{negation}{code}"))
        return bool(code)

    def _call(self, path: list[Step], use: Use) -> str | None:
        """A call of the method for one use, which is added if need be."""
        ctx, names = self.ctx, self.names
        if (template := picker(ctx, path, use)) is None:
            return None
        values = argument_values(use) if isinstance(use, ast.Call) else []
        if template not in names:
            words = [word for step in path if (word := _word(step))]
            stem = "_".join([_VERBS.get(use, "_call"), *(words or ["by_name"])]).lower()
            extras = "_and_".join(last_name(each) or "value" for each in values[1:] or values)
            wanted = [stem, f"{stem}_with_{extras or 'key'}"]
            subjects = ["getattr", "_modules"] if path[0].varies else words[:1]
            names[template], added = add_method(
                self.classes, wanted, template, subjects, names.values()
            )
            self.intents += added
        given = [self.keys[step.key] for step in path if step.varies]
        given += (ctx.keep(each) for each in values if not is_none(each))
        return f"self.{names[template]}({', '.join(given)})"


def _word(step: Step) -> str:
    """What a step adds to a method's name: `block` for `.block`, and for `f"block{i}"`."""
    text = name_pattern(step.key).pattern.partition(".*")[0] if step.varies else str(step.literal)
    return "_".join(re.findall(r"[^\W_]+", text))


def _annotations(ctx: Context, path: list[Step]) -> Iterator[Intent]:
    """A parameter that is used as a key, and has no default to go by, is no tensor."""
    function = ctx.function
    assert isinstance(function, ast.FunctionDef)
    for place, (_, how, key) in enumerate(path):
        if not isinstance(key, ast.Name) or not ctx.is_assumed(key) or key.id in defaults(function):
            continue
        if [type(each) for each in binders_of(key.id, function)] == [ast.arg]:
            kinds = {each.container for each in modules_at(ctx, path[:place])}
            is_text = how != "item" or "ModuleDict" in kinds
            yield AnnotateParameter(ctx.span(function), key.id, "str" if is_text else "int")
