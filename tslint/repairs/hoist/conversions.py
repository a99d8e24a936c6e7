"""Attributes whose data has no TorchScript type, stored in a form that has one."""

import ast
from collections.abc import Callable

from tslint.diagnostics import Fix
from tslint.infer import problems, types
from tslint.infer.python import values as eager
from tslint.infer.script.units import Compiled
from tslint.infer.script.values import Submodule
from tslint.intents import InsertAfter, Intent, Replace, keep, ref
from tslint.project.index import is_write
from tslint.repairs.annotate.declarations import declare
from tslint.repairs.building import fix
from tslint.repairs.classes.constructors import is_always_set
from tslint.repairs.classes.hierarchy import Hierarchy, hierarchy_at
from tslint.repairs.context import RepairContext
from tslint.repairs.registry import repair
from tslint.syntax.nodes import method_named, own_attribute
from tslint.syntax.outline import outline
from tslint.syntax.sites import Site

_Unconvertible = problems.UnconvertibleAttribute


@repair(_Unconvertible)
def store_plain_data(ctx: RepairContext[_Unconvertible]) -> Fix | None:
    problem = ctx.problem
    family = hierarchy_at(problem.slot.site, problem.module_type, ctx.project)
    stored = _stored(problem)
    if not family or not stored:
        return None
    uses = [use for use in family.uses(problem.name) if not is_write(use)]

    def converted(code: str, what: str, assuming: str | None = None) -> Fix:
        change = Replace(stored.span, code.format(keep(at)))
        return fix(f"Store {what}", change, assuming=assuming)

    at = stored.span
    # What was passed in may be of another type in another call.
    is_given = not any(isinstance(node, ast.Call) for node in ast.walk(stored.node))
    match problem.slot.value:
        case eager.Foreign("numpy.bool"):
            return converted("bool({})", "a Python bool")
        case eager.Foreign("numpy.int64"):
            is_sure = _only(uses, _is_size) or not (is_given or _may_be_float(stored.node))
            assuming = None if is_sure else f"`{problem.name}` is always a whole number"
            return converted("int({})", "a Python int", assuming)
        case eager.Foreign("numpy.ndarray") if not is_given:
            return _from_array(problem.name, family)
        case eager.Items(kind, items) if kind is range and items and _only(uses, _is_read_as_list):
            return converted("list({})", "a list")
        case eager.Items(kind, items) if kind is set and _only(uses, _is_membership):
            are_plain = items and all(isinstance(each, eager.Const) for each in items)
            return converted("list({})", "a list") if are_plain else None
    return None


@repair(_Unconvertible)
def annotate_empty_container(ctx: RepairContext[_Unconvertible]) -> Fix | None:
    """The type comes from what compiled code puts into it."""
    problem = ctx.problem
    held = problem.slot.value
    if not isinstance(held, eager.Items | eager.Entries) or eager.kind_of(held) not in (list, dict):
        return None
    if getattr(held, "items", None) or getattr(held, "entries", None):
        return None
    found = {
        kind
        for each, unit in ctx.sightings
        if isinstance(unit, Compiled) and (kind := _filled(each.at, unit))
    }
    if len(found) != 1:
        return None
    intents = declare(ctx.compiler, [problem.module_type], problem.name, found.pop())
    return fix(f"Annotate `{problem.name}` at class level", *intents) if intents else None


@repair(_Unconvertible)
def register_modules(ctx: RepairContext[_Unconvertible]) -> Fix | None:
    """A plain list of modules, as far as the keys of the `state_dict` stay what they are."""
    problem = ctx.problem
    held, stored = problem.slot.value, _stored(problem)
    if not isinstance(held, eager.Items) or held.kind is not list or not held.exact or not stored:
        return None
    modules = [each for each in held.items if isinstance(each, eager.Instance) and each.is_module]
    if not modules or len(modules) < len(held.items):
        return None
    name, module_type = problem.name, problem.module_type
    if all(map(_is_stateless, modules)):
        at = stored.span
        given = "" if isinstance(stored.node, ast.List) and not stored.node.elts else keep(at)
        return fix(
            "Make it a `ModuleList`",
            Replace(at, f"{ref('torch.nn.ModuleList')}({given})"),
            assuming=f"the modules in `{name}` never have parameters, buffers or a training mode",
        )
    named = (n for n, item in module_type.items().items() if isinstance(item, Submodule))
    if [module_type.members[each].slot.value for each in named] != modules:
        return None
    intents: list[Intent] = []
    for site in ctx.sighted_sites:
        use = Site(site.source, site.node)
        if not own_attribute(site.node) or not is_looped_over(use):
            return None
        intents.append(Replace(site.span, "self.children()"))
    assuming = f"`{name}` always holds just the module's children, in their order"
    return fix("Loop over the module's children", *intents, assuming=assuming)


def _from_array(name: str, family: Hierarchy) -> Fix | None:
    """Once the constructor is done with an array, it may be turned into what its readers take."""
    constructor = method_named(family.node, "__init__")
    later = [use for use in family.uses(name) if use.enclosing(ast.FunctionDef) is not constructor]
    if not constructor or not is_always_set(family, name):
        return None
    if _only(later, _is_index):
        # torch refuses an array with negative strides, which a copy does not have.
        what, code = "a tensor", f"{ref('torch.from_numpy')}(self.{name}.copy())"
    elif _only(later, _is_copied):
        what, code = "a list", f"self.{name}.tolist()"
    else:
        return None
    at = family.source.span(constructor.body[-1])
    return fix(f"Store {what}", InsertAfter(at, f"self.{name} = {code}"))


def _stored(problem: _Unconvertible) -> Site | None:
    """The expression that the constructor assigns."""
    match problem.slot.site.node:
        case ast.Assign([ast.Attribute()], value) | ast.AnnAssign(value=ast.expr() as value):
            return Site(problem.slot.site.source, value)
    return None


def _only(uses: list[Site], kind: Callable[[Site], bool]) -> bool:
    return all(map(kind, uses))


def _callee(use: Site) -> str:
    parent = use.parent
    is_argument = isinstance(parent, ast.Call) and use.node in parent.args
    return ast.unparse(parent.func).rpartition(".")[2] if is_argument else ""  # type: ignore[union-attr]


def _is_size(use: Site) -> bool:
    return _callee(use) in ("view", "reshape", "range", "expand", "repeat", "Linear")


def _may_be_float(value: ast.AST) -> bool:
    """NumPy's `prod` and `sum` give what they are given, which is often sizes and may not be."""
    return any(isinstance(node, ast.Div) for node in ast.walk(value))


def _is_index(use: Site) -> bool:
    index = Site(use.source, use.parent) if isinstance(use.parent, ast.Tuple) else use
    parent = index.parent
    # A lone index may be into a list or an array.
    return isinstance(parent, ast.Subscript) and parent.slice is index.node and index is not use


def _is_copied(use: Site) -> bool:
    return _callee(use) == "new_tensor"


def _is_membership(use: Site) -> bool:
    match use.parent:
        case ast.Compare(ops=[ast.In() | ast.NotIn()], comparators=[container]):
            return container is use.node
    return False


def is_looped_over(use: Site) -> bool:
    is_source = getattr(use.parent, "iter", None) is use.node
    return is_source or _callee(use) in ("enumerate", "zip")


def _is_read_as_list(use: Site) -> bool:
    is_indexed = isinstance(use.parent, ast.Subscript) and use.parent.value is use.node
    return is_indexed or is_looped_over(use) or _is_membership(use) or _callee(use) == "len"


def _filled(use: Site, unit: Compiled) -> types.Type | None:
    tree = outline(use.source)
    match use.parent, use.parent and tree.parent(use.parent):
        case ast.Attribute(attr="append"), ast.Call(args=[item]):
            kind = types.list_of(unit.type_of(item))
        case ast.Subscript(slice=key, ctx=ast.Store()), ast.Assign(value=item):
            kind = types.dict_of(unit.type_of(key), unit.type_of(item))
        case _:
            return None
    return kind if kind.known else None


def _is_stateless(module: eager.Instance) -> bool:
    details = module.layer.details if module.layer and not module.attributes else None
    forward = details and details.methods.get("forward")
    if not details or not forward or isinstance(module.cls, eager.Class):
        return False
    kinds = {each.kind for each in details.attributes.values()}
    return not kinds & {"parameter", "buffer", "submodule"} and "training" not in forward.reads
