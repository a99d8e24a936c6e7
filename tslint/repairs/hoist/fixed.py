"""Is an expression fixed once `__init__` ends? Then the compiler can have it as a constant.

It moves to a property that is listed in `__constants__`, which torch reads once, on scripting.
Eager mode works it out at the same moments as before, so there is no copy to go stale.
"""

import ast
import re
from collections.abc import Iterable
from typing import NamedTuple

from tslint.diagnostics import Fix
from tslint.infer import types
from tslint.infer.python import expressions
from tslint.infer.python import values as eager
from tslint.infer.python.frames import Frame, RaisedError, Run
from tslint.infer.script.units import Compiled
from tslint.infer.types import Type
from tslint.intents import Intent, Replace, ref
from tslint.project.index import computed_uses, is_spelled
from tslint.repairs.building import fix, together
from tslint.repairs.classes import assumptions
from tslint.repairs.classes.constants import (
    declare_constant,
    is_changed_when_scripted,
    list_constant,
)
from tslint.repairs.classes.constructors import outcomes
from tslint.repairs.classes.hierarchy import (
    Hierarchy,
    hierarchy_of,
    is_write,
    module_type_of,
    module_types_of,
)
from tslint.repairs.classes.methods import add_method
from tslint.repairs.context import Context
from tslint.repairs.hoist.naming import names_for
from tslint.syntax.guards import guards
from tslint.syntax.nodes import (
    assigned_by,
    children,
    double_quoted,
    is_same,
    last_name,
    nodes_in,
    own_attribute,
    walk,
)
from tslint.syntax.scopes import local_scope, occurrences, self_class
from tslint.syntax.sites import Site
from tslint.syntax.uses import is_given_to

# Fixed for a process, though not for an archive.
_MACHINE_QUERIES = ("torch.cuda.is_available", "torch.cuda.device_count")
_TESTS = ("builtins.bool", "builtins.isinstance")
_NEVER_RAISING = (*_TESTS, "builtins.type")
_PURE_BUILTINS = "abs all any callable float int len max min round str sum tuple".split()
_PURE = (*_NEVER_RAISING, *(f"builtins.{name}" for name in _PURE_BUILTINS))
_PURE_METHODS = ("get", "lower", "upper", "startswith", "endswith")
_REGISTERING = ("register_buffer", "register_parameter")
_TENSOR_MAKER = re.compile(r"torch\.((?!device)[a-z_]+|\w*Tensor|nn\.(parameter\.)?Parameter)")
_COMBINING = ast.Compare | ast.BoolOp | ast.UnaryOp | ast.BinOp | ast.IfExp | ast.Tuple | ast.List
_ORDERING = ast.Lt | ast.LtE | ast.Gt | ast.GtE | ast.In | ast.NotIn


class Constant(NamedTuple):
    """Edits after which `self.<name>` is a constant to the compiler."""

    name: str
    intents: tuple[Intent, ...]
    assumption: str | None
    is_new: bool = True


def as_fix(constants: Iterable[Constant | None], *more: Intent) -> Fix | None:
    """None unless every constant could be made."""
    wanted = dict.fromkeys(constants)
    parts = list(filter(None, wanted))
    names = " and ".join(dict.fromkeys(f"`{each.name}`" for each in parts))
    is_new = any(each.is_new for each in parts)
    message = f"Read it from the constant {names}" if is_new else f"Declare {names} constant"
    intents = dict.fromkeys(intent for each in parts for intent in each.intents)
    assuming = together(*(each.assumption for each in parts))
    return fix(message, *intents, *more, assuming=assuming) if intents and all(wanted) else None


def declared(classes: Hierarchy | None, name: str, kind: Type, ctx: Context) -> Constant | None:
    """Make a constant of an attribute that is there already. Compiled code cannot then set it."""
    if not classes or is_changed_when_scripted(name, classes, ctx):
        return None
    intents = declare_constant(classes, name, kind)
    return Constant(name, tuple(intents), assumptions.for_constant(classes, name), is_new=False)


def is_fixed(site: Site) -> bool:
    """Whether an expression is made of `self`, literals and globals alone, and has no effect."""
    parts: Iterable[ast.AST]
    match node := site.node:
        case ast.Constant():
            return True
        case ast.Name(name, ast.Load()):
            is_outer = local_scope(node, site.source) is not site.enclosing(ast.FunctionDef)
            return is_outer or (name == "self" and bool(self_class(node, site.source)))
        case ast.Attribute(owner, name, ast.Load()) if name != "training":
            parts = [owner]
        case ast.Subscript(owner, key, ast.Load()):
            parts = [owner, key]
        case ast.Call(_, [], []) if site.called in _MACHINE_QUERIES:
            return True
        case ast.Call(callee, arguments, []) if _is_pure_call(site, callee):
            parts = [callee, *arguments]
        case _ if isinstance(node, _COMBINING):
            parts = children(node)
        case _:
            return False
    return all(is_fixed(site.at(each)) for each in parts)


def built_value(node: ast.expr, unit: Compiled, ctx: Context) -> eager.Value | None:
    """What a fixed expression gives for a module as it was built. None if that is a guess."""
    module_type, function = module_type_of(unit), unit.function.original
    decided = ctx.shared(_decisions)
    run = Run(ctx.compiler.program, truths=dict(decided.truths), pinned=dict(decided.pinned))
    variables: dict[str, eager.Value] = {"self": module_type.instance} if module_type else {}
    frame = Frame(run, function.frame.namespace, variables, function.frame, function)
    try:
        value = expressions.evaluate(node, frame)
    except RaisedError:
        return None
    return None if run.guesses else value


def built_outcome(test: ast.expr, unit: Compiled, ctx: Context) -> bool | None:
    choice = ast.IfExp(test, ast.Constant(True), ast.Constant(False))
    value = built_value(choice, unit, ctx)
    return bool(value.value) if isinstance(value, eager.Const) else None


def hoist(site: Site, ctx: Context, places: Iterable[ast.expr] = ()) -> Constant | None:
    """Make a constant of an expression, which stands in the method that has the problem.

    If that is a test, `places` are where only its truth is asked for.
    """
    node, places = site.node, list(places)
    assert isinstance(node, ast.expr)
    is_bool = not places or isinstance(node, ast.Compare) or ctx.is_call(node, *_TESTS)
    code = double_quoted(node) if is_bool else f"{ref('builtins.bool')}({double_quoted(node)})"
    made = constant_for(site, code, names_for(node, is_test=bool(places)), ctx)
    if made is None:
        return None
    changes = (Replace(site.at(each).span, f"self.{made.name}") for each in places or [node])
    return made._replace(intents=(*made.intents, *changes))


def constant_for(site: Site, code: str, names: list[str], ctx: Context) -> Constant | None:
    """A property for some code, which reads what the expression at a site reads."""
    classes, read = hierarchy_of(ctx), _own_attributes(site.node)
    if classes is None or not is_fixed(site):
        return None
    attributes = {each.attr for each in nodes_in(site.node, ast.Attribute)}
    if any(is_changed_when_scripted(name, classes, ctx) for name in attributes):
        return None
    uses = [use for name in read for use in classes.own_uses(name)]
    members = filter(None, (e.members.get(name) for e in module_types_of(ctx) for name in read))
    # What the compiler could not convert was never on a scripted module, to be changed there.
    settable = [each.slot.value for each in members if each.kind == "attribute"]
    # It shares its tensors with the original, and so whatever is put on them later.
    tags = [e.attr for e in nodes_in(site.node, ast.Attribute) if _is_own_tensor(e.value, ctx)]
    is_mutable = any(eager.kind_of(each) in (list, dict) for each in settable)
    if any(_stores_tensor(e) if is_write(e) else is_mutable and _escapes(e) for e in uses):
        return None
    decorators = f"@{ref('builtins.property')}\n@{ref('torch.jit.unused')}\n"
    template = f"{decorators}def {{name}}(self):\n    return {code}"
    subjects = read or [each.id for each in nodes_in(site.node, ast.Name)]
    name, definition = add_method(classes, names, template, subjects)
    asks_machine = any(ctx.is_call(e, *_MACHINE_QUERIES) for e in nodes_in(site.node, ast.Call))
    assumption = together(
        assumptions.for_new_method(classes, name),
        "the saved model runs on a machine like the one that scripts it" if asks_machine else None,
        assumptions.for_constant(classes, *(read if settable else ()), *tags),
        f"`{site.text}` works for every instance" if _may_raise(site, classes) else None,
    )
    intents = (*definition, *list_constant(classes, name)) if definition else ()
    return Constant(name, intents, assumption)


def _is_own_tensor(node: ast.expr, ctx: Context) -> bool:
    return bool(own_attribute(node)) and ctx.type_of(node) == types.TENSOR


def _decisions(ctx: Context) -> Run:
    """How unknown conditions were taken when the roots were built."""
    run = Run(ctx.compiler.program)
    for build in ctx.builds:
        run.truths |= build.run.truths
        run.pinned |= build.run.pinned
    return run


def _is_pure_call(call: Site, callee: ast.expr) -> bool:
    if name := call.called:
        return name in _PURE or name.rpartition(".")[0] in ("math", "numpy")
    return isinstance(callee, ast.Attribute) and callee.attr in _PURE_METHODS


def _own_attributes(node: ast.AST) -> list[str]:
    return sorted(set(filter(None, map(own_attribute, nodes_in(node, ast.Attribute)))))


def _stores_tensor(write: Site) -> bool:
    """A tensor changes in training, and is no constant even where this instance has a number."""
    value = assigned_by(write.parent)
    if value is None:
        return isinstance(write.node, ast.Call) and last_name(write.node.func) in _REGISTERING
    return any(_TENSOR_MAKER.fullmatch(write.at(each).called) for each in outcomes(value))


def _escapes(use: Site) -> bool:
    """Whether a method may go on to change a list or a dict under another name."""
    if is_given_to(use, "len", "enumerate", "zip", "list"):
        return False
    is_handed = isinstance(use.parent, ast.Call | ast.keyword | ast.Assign | ast.Return)
    return is_handed and not assumptions.is_in_constructor(use)


def _may_raise(site: Site, classes: Hierarchy) -> bool:
    """torch reads the property of every instance, also of one that never gets to the expression.

    It puts up with an `AttributeError`, but not with what `None > 0` raises.
    """
    is_forward = getattr(site.enclosing(ast.FunctionDef), "name", "") == "forward"
    is_reached = is_forward and not any(guards(site)) and not classes.subclasses
    # Tracing reads the properties too, and `trace_module` need not run `forward`.
    is_reached = is_reached and not is_spelled("trace_module", site.source, classes.project)
    if is_reached or not _own_attributes(site.node):
        return False
    if _is_read_by_listing(classes):
        return True
    tests = [e.test for e in getattr(classes.constructor, "body", ()) if isinstance(e, ast.If)]
    tried = [_without_self(each) for test in tests for each in walk(test)]
    return any(
        _is_partial(site.at(node)) and not any(is_same(_without_self(node), e) for e in tried)
        for node in walk(site.node)
    )


def _is_read_by_listing(classes: Hierarchy) -> bool:
    """`getattr(module, name) for name in dir(module)` puts up with no error at all."""
    uses = computed_uses("_", classes.source, classes.project, writes=False)
    return any(
        occurrences("dir", use.enclosing(ast.FunctionDef) or use.source.tree) for use in uses
    )


def _is_partial(site: Site) -> bool:
    match site.node:
        case ast.Call():
            return site.called not in _NEVER_RAISING
        case ast.Compare(ops=operators, comparators=[*_, last]):
            is_listed = isinstance(last, ast.Tuple | ast.List)
            return not is_listed and any(isinstance(each, _ORDERING) for each in operators)
    return isinstance(site.node, ast.BinOp | ast.Subscript)


def _without_self(node: ast.AST) -> ast.AST:
    """A constructor tests its parameter `rate` where other methods test `self.rate`."""
    if isinstance(node, ast.Compare) and (name := own_attribute(node.left)):
        return ast.Compare(ast.Name(name), node.ops, node.comparators)
    return node
