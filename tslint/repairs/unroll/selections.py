"""A submodule that is picked at run time, by a method that goes through all the candidates."""

import ast
import re
from typing import NamedTuple

from tslint.diagnostics import Fix
from tslint.infer import problems
from tslint.infer.problems import Problem
from tslint.infer.script import members
from tslint.infer.script.values import Submodule
from tslint.intents import MARK, AddMethod, AnnotateParameter, DeleteStatement, Intent
from tslint.repairs.building import SCRIPTING, annotation, fix
from tslint.repairs.classes.hierarchy import Hierarchy, hierarchy_of, module_types_of
from tslint.repairs.context import Context, RepairContext
from tslint.repairs.registry import repair
from tslint.repairs.unroll.containers import container, item_name
from tslint.syntax.effects import is_pure, may_change
from tslint.syntax.nodes import defaults, is_plain
from tslint.syntax.scopes import binders_of, fresh_name, occurrences


class _Picker(NamedTuple):
    """A method's source. `{}` in its body stands for what follows the chosen item."""

    name: str
    key: str
    key_type: str
    body: str


def _by_position(holder: ast.expr, ctx: Context) -> _Picker:
    code, module_type = ast.unparse(holder), container(ctx, holder)
    item = item_name(holder, module_type)
    kind = module_type.container if module_type else ""
    # A scripted ParameterList has no length.
    test = "i == index" if kind == "ParameterList" else f"index in (i, i - len({code}))"
    eager = f"if not {SCRIPTING}:\n    return {code}[index]{{}}\n" * (kind == "ParameterList")
    body = (
        f"{eager}# TorchScript can index a {kind} only with a literal.\n"
        f"for i, {item} in enumerate({code}):\n"
        f"    if {test}:\n"
        f"        return {item}{{}}\n"
        "raise IndexError(index)"
    )
    return _Picker(getattr(holder, "attr", "layer").strip("_"), "index", "int", body)


def _by_key(holder: ast.expr, ctx: Context) -> _Picker:
    code, item = ast.unparse(holder), item_name(holder, container(ctx, holder))
    body = (
        "# TorchScript can index a ModuleDict only with a literal.\n"
        f"for name, {item} in {code}.items():\n"
        "    if name == key:\n"
        f"        return {item}{{}}\n"
        "raise KeyError(key)"
    )
    return _Picker(getattr(holder, "attr", "layer").strip("_"), "key", "str", body)


_BY_NAME = _Picker(
    "child",
    "name",
    "str",
    f"if not {SCRIPTING}:\n"
    "    return getattr(self, name){}\n"
    "# TorchScript takes only a literal as the name of an attribute.\n"
    "for child_name, child in self.named_children():\n"
    "    if child_name == name:\n"
    "        return child{}\n"
    "raise AttributeError(name)",
)


@repair(problems.ModuleIndex, turn="last")
def pick_from_container(ctx: RepairContext[problems.ModuleIndex]) -> Fix | None:
    problem = ctx.problem
    node, kind = ctx.node, problem.module_type.container
    if not isinstance(node, ast.Subscript) or problem.reason != "variable":
        return None
    if not ast.unparse(node.value).startswith("self") or not container(ctx, node.value):
        return None
    if kind == "ParameterList":
        return _pick_parameter(ctx, node)
    picker = (_by_key if kind == "ModuleDict" else _by_position)(node.value, ctx)
    return None if kind == "ParameterDict" else _pick(ctx, node, node.slice, picker)


@repair(problems.ComputedName, problems.ModuleMethod)
def pick_child(ctx: RepairContext[Problem]) -> Fix | None:
    """`getattr(self, name)(x)`, where each child can be given the same arguments."""
    match ctx.node, ctx.parent:
        case ast.Call(ast.Name("getattr"), [ast.Name("self"), key]) as choice, _:
            pass
        case ast.Attribute(ast.Name("self"), "_modules"), ast.Subscript(_, key) as choice:
            if isinstance(key, ast.Constant):
                return None
        case _:
            return None
    calls, _ = calls_of(ctx, choice)
    fits = all(_children_take(ctx, call) for call in calls)
    return _pick(ctx, choice, key, _BY_NAME) if fits else None


def _children_take(ctx: Context, call: ast.Call) -> bool:
    for module_type in module_types_of(ctx):
        children = [
            item.module_type for item in module_type.items().values() if isinstance(item, Submodule)
        ]
        for child in children:
            overloads = members.forward_overloads(ctx.compiler, child)
            counts = (
                range(sum(formal.required for formal in each.formals), len(each.formals) + 1)
                for each in overloads or ()
            )
            if overloads != () and not any(len(call.args) in each for each in counts):
                return False
    return True


def _pick_parameter(ctx: Context, node: ast.Subscript) -> Fix | None:
    family, picker = hierarchy_of(ctx), _by_position(node.value, ctx)
    if family is None or not isinstance(node.ctx, ast.Load):
        return None
    code = f"(self, index: int):\n{_indented(picker.body.format('', ''))}"
    name, intents = _method(family, f"_get_{picker.name}", code)
    change = ctx.replace(node, f"self.{name}({ctx.keep(node.slice)})")
    return fix(f"Pick the parameter in a method `{name}`", *intents, change)


def _pick(ctx: Context, choice: ast.expr, key: ast.expr, picker: _Picker) -> Fix | None:
    calls, assignment = calls_of(ctx, choice)
    if not calls or (assignment and not holds_still(ctx, key, assignment, calls)):
        return None
    made = _route(ctx, calls, picker, ctx.keep(key))
    if made is None:
        return None
    if assignment:
        made.append(DeleteStatement(ctx.span(assignment)))
    function = ctx.outline.enclosing(choice, ast.FunctionDef)
    if (
        function
        and isinstance(key, ast.Name)
        and ctx.is_assumed(key)
        and _is_given(key.id, function)
    ):
        made.append(AnnotateParameter(ctx.span(function), key.id, picker.key_type))
    return fix("Pick the module in a method that loops over them", *made)


def _is_given(name: str, function: ast.FunctionDef) -> bool:
    """Whether it is a parameter with no default to go by, and is never rebound."""
    binders = binders_of(name, function)
    return name not in defaults(function) and len(binders) == 1 and isinstance(binders[0], ast.arg)


def route_item(
    ctx: Context, uses: list[ast.Name], holder: ast.expr, key: str
) -> list[Intent] | None:
    """Route the uses of a loop's variable, if all are calls of it."""
    calls = ctx.calls_among(uses)
    if len(calls) < len(uses) or not ast.unparse(holder).startswith("self"):
        return None
    return _route(ctx, calls, _by_position(holder, ctx), key)


def _route(ctx: Context, calls: list[ast.Call], picker: _Picker, key: str) -> list[Intent] | None:
    """Send calls of a chosen module through a method that is given the choice as `key`."""
    family = hierarchy_of(ctx)
    codes = {_source(ctx, call, picker) for call in calls if is_plain(call)}
    if family is None or len(codes) != 1 or not all(map(is_plain, calls)):
        return None
    name, intents = _method(family, f"_call_{picker.name.lower()}", codes.pop())
    for call in calls:
        arguments = map(ctx.keep, (*call.args, *(each.value for each in call.keywords)))
        intents.append(ctx.replace(call, f"self.{name}({', '.join([key, *arguments])})"))
    return intents


def calls_of(ctx: Context, choice: ast.expr) -> tuple[list[ast.Call], ast.Assign | None]:
    """The calls of what was chosen, and the assignment that names it on the way, if any."""
    match ctx.at(choice).parent:
        case ast.Call(func=callee) as call if callee is choice:
            return [call], None
        case ast.Assign(targets=[ast.Name(id=name)]) as assignment:
            calls = _calls_of_alias(ctx, name, assignment)
            return calls, assignment
    return [], None


def _calls_of_alias(ctx: Context, name: str, assignment: ast.Assign) -> list[ast.Call]:
    """The calls of a name in the rest of its block, if it is used for nothing else."""
    block = ctx.outline.block(assignment)
    later = [u for each in block[block.index(assignment) + 1 :] for u in occurrences(name, each)]
    calls = ctx.calls_among(later)
    others = [use for use in occurrences(name, ctx.function) if use not in later]
    # Elsewhere the name may be used again, as long as it is first set again.
    escapes = next((use for use in others if use.lineno > assignment.lineno), None)
    is_read = escapes is not None and isinstance(escapes.ctx, ast.Load)
    return calls if len(calls) == len(later) and not is_read else []


def holds_still(ctx: Context, key: ast.expr, assignment: ast.Assign, calls: list[ast.Call]) -> bool:
    """Whether the key can be worked out at each call instead."""
    block = ctx.outline.block(assignment)
    between = [s for s in block if assignment.lineno < s.lineno <= calls[-1].lineno]
    formats = (ast.unparse(n.func).rpartition(".")[2] for n in ast.walk(key) if type(n) is ast.Call)
    is_harmless = is_pure(key) or set(formats) <= {"str", "format"}
    return is_harmless and not may_change(key, between, ctx.source)


def _source(ctx: Context, call: ast.Call, picker: _Picker) -> str:
    """The method from its parameters on."""
    body = _tree(picker.body.format("", ""))
    taken = ["self", picker.key]
    formals, actuals = [], []
    given = [(None, each) for each in call.args] + [(k.arg, k.value) for k in call.keywords]
    for keyword, value in given:
        # With one argument the name says nothing, and calls that differ only in it share a method.
        wanted = keyword or (getattr(value, "id", "x") if len(given) > 1 else "x")
        name = fresh_name(wanted, body, taken)
        taken.append(name)
        kind = ctx.type(value)
        spelled = annotation(kind) if kind not in ("Tensor", "None") else None
        formals.append(f"{name}: {spelled}" if spelled else name)
        actuals.append(f"{keyword}={name}" if keyword else name)
    arguments, key = f"({', '.join(actuals)})", f"{picker.key}: {picker.key_type}"
    header = f"({', '.join(['self', key, *formals])})"
    is_empty = isinstance(ctx.problem, problems.ModuleIndex) and not ctx.problem.module_type.items()
    # With nothing to loop over, the compiler would take the result for None.
    header += f" -> {annotation('Tensor')}" if is_empty else ""
    return f"{header}:\n{_indented(picker.body.format(arguments, arguments))}"


def _indented(code: str) -> str:
    return "\n".join(f"    {line}" for line in code.split("\n"))


def _method(family: Hierarchy, wanted: str, code: str) -> tuple[str, list[Intent]]:
    """A new method, or the one that an earlier fix made for the same purpose."""
    gist = _gist(_tree(f"def _{code}").body[0])
    for method in (each for each in family.node.body if isinstance(each, ast.FunctionDef)):
        if method.name.startswith(wanted) and _gist(method) == gist:
            return method.name, []
    name = family.fresh(wanted)
    return name, [AddMethod(family.cls.site.span, f"def {name}{code}")]


def _gist(method: ast.stmt) -> list[object]:
    """The loop and which parameters have types: what does not depend on the file's imports."""
    assert isinstance(method, ast.FunctionDef)
    return [*map(ast.dump, method.body[-2:]), *(bool(a.annotation) for a in method.args.args)]


def _tree(code: str) -> ast.Module:
    return ast.parse(re.sub(f"{MARK}.*?{MARK}", "_", code))
