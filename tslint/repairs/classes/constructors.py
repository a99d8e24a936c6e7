"""What the constructors of a module store, and where one more statement can go."""

import ast
from collections.abc import Iterator

from tslint.infer.python import lineage
from tslint.intents import InsertAfter, Intent, ReplaceStatement, keep
from tslint.repairs.classes.assumptions import is_set_by_name
from tslint.repairs.classes.hierarchy import Hierarchy, hierarchy_of
from tslint.repairs.context import Context
from tslint.syntax.flow import use_def
from tslint.syntax.nodes import (
    argument_values,
    assigned_by,
    last_name,
    method_named,
    methods_of,
    nodes_in,
    own_attribute,
    receiver_name,
    walk,
)
from tslint.syntax.places import Place, place_of
from tslint.syntax.scopes import binders_of
from tslint.syntax.sites import Site


def in_constructor(classes: Hierarchy, code: str, value: ast.expr | None = None) -> Intent | None:
    """Run `code`, which sets an attribute, before any method of a new instance runs.

    The globals in `value`, if that is moved there, must not be hidden by the constructor's names.
    """
    constructor = classes.constructor
    read = nodes_in(value, ast.Name) if value else ()
    if constructor and any(binders_of(each.id, constructor) for each in read):
        return None
    below = filter(None, (method_named(each.node, "__init__") for each in classes.subclasses))
    if not all(_base_call(each, classes.node.name) for each in below):
        return None
    if constructor is None:
        first = methods_of(classes.node)[0]
        if classes.cls.mro[1:] != [lineage.MODULE] or first.decorator_list or classes.subclasses:
            return None
        at = classes.source.span(first)
        added = f"def __init__(self):\n    super().__init__()\n    {code}\n\n{keep(at)}"
        return None if classes.node.decorator_list else ReplaceStatement(at, added)
    start = _base_call(constructor, None)
    if start is None or receiver_name(constructor) != "self":
        return None
    runs_methods = any(
        isinstance(node, ast.Return)
        or _hands_itself_over(node)
        or ((name := own_attribute(node)) and classes.defining(name))
        for node in walk(constructor)
    )
    return InsertAfter(classes.source.span(start if runs_methods else constructor.body[-1]), code)


def is_always_set(classes: Hierarchy, name: str) -> bool:
    """Whether each instance has the attribute, and never as None."""
    constructors = filter(None, (method_named(each.node, "__init__") for each in classes.classes))
    values = filter(None, (assigned_by(use.parent) for use in classes.writes(name)))
    is_set = any(use_def(each).always_sets(Place("self", (name,))) for each in constructors)
    return is_set and not any(
        isinstance(each, ast.Constant) for value in values for each in outcomes(value)
    )


def sole_value(classes: Hierarchy, name: str) -> ast.expr | None:
    """What the one statement that sets an attribute stores, if that is this constructor's."""
    match classes.own_writes(name):
        case [write] if write.enclosing(ast.FunctionDef) is classes.constructor:
            match write.parent:
                case ast.Assign([_], value) if not classes.defining(name):
                    return value
    return None


def assigned_values(ctx: Context, attribute: ast.AST) -> list[Site]:
    """Every expression that `self.name` may be given. Nothing if some write does not show one."""
    name, classes = own_attribute(attribute), hierarchy_of(ctx)
    return values_given(classes, name) if name and classes else []


def values_given(classes: Hierarchy, name: str) -> list[Site]:
    """The same, for an attribute of other classes than those in which the problem stands."""
    values = {use: assigned_by(use.parent) for use in classes.writes(name)}
    if not all(values.values()) or classes.defining(name) or is_set_by_name(classes, name):
        return []
    return [use.at(each) for use, value in values.items() if value for each in outcomes(value)]


def assigned_value(write: Site) -> ast.expr | None:
    return assigned_by(write.parent)


def outcomes(value: ast.expr) -> Iterator[ast.expr]:
    """The expressions that a choice may give."""
    match value:
        case ast.IfExp(body=body, orelse=orelse):
            yield from (*outcomes(body), *outcomes(orelse))
        case ast.BoolOp(ast.Or(), [ast.BoolOp(ast.And(), [*_, chosen]), otherwise]):
            yield from (*outcomes(chosen), *outcomes(otherwise))
        case _:
            yield value


def _hands_itself_over(node: ast.AST) -> bool:
    """Whether a call lets other code at the instance, as `self(x)` and `prepare(self)` do."""
    if not isinstance(node, ast.Call) or last_name(node.func) == "super":
        return False
    given = (node.func, *argument_values(node))
    return own_attribute(node.func) == "apply" or Place("self") in map(place_of, given)


def _base_call(constructor: ast.FunctionDef, through: str | None) -> ast.stmt | None:
    """The call of a base's `__init__`, unless it goes around the class named `through`."""
    for statement in constructor.body:
        match statement:
            case ast.Expr(ast.Call(ast.Attribute(base, "__init__"))):
                skipped = base.args[:1] if isinstance(base, ast.Call) else []
                is_around = through in map(last_name, skipped) or last_name(base) == "Module"
                return None if through and is_around else statement
    return None
