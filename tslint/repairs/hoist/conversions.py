"""Attributes whose data has no TorchScript type, stored in a form that has one."""

import ast
from collections.abc import Callable

from tslint.diagnostics import Fix
from tslint.infer import problems, types
from tslint.infer.python import values as eager
from tslint.infer.script.hints import KEY_KINDS
from tslint.infer.script.units import Compiled
from tslint.intents import InsertAfter, Replace, keep, ref
from tslint.project.index import is_mutation
from tslint.repairs.annotate.declarations import declare
from tslint.repairs.building import fix, together
from tslint.repairs.classes.assumptions import NEW_CHILD
from tslint.repairs.classes.constructors import is_always_set, values_given
from tslint.repairs.classes.hierarchy import Hierarchy, hierarchy_at, is_write
from tslint.repairs.classes.methods import on_scripting
from tslint.repairs.context import Context, RepairContext
from tslint.repairs.registry import repair
from tslint.syntax.nodes import last_name, nodes_in
from tslint.syntax.sites import Site
from tslint.syntax.uses import indexed_by, is_given_to, is_looped_over, is_test, sought_in

_Unconvertible = problems.UnconvertibleAttribute
_REDUCTIONS = ("numpy.prod", "numpy.sum", "numpy.max", "numpy.min")


@repair(_Unconvertible)
def store_plain_data(ctx: RepairContext[_Unconvertible]) -> Fix | None:
    problem = ctx.problem
    classes = hierarchy_at(problem.slot.site, problem.module_type, ctx.project)
    stored = _stored(problem)
    if not classes or not stored:
        return None
    name, at = problem.name, stored.span

    def converted(function: str, what: str, is_sure: bool, otherwise: str) -> Fix:
        change = Replace(at, f"{ref(f'builtins.{function}')}({keep(at)})")
        return fix(f"Store {what}", change, assuming=None if is_sure else f"`{name}` {otherwise}")

    def is_only(kind: Callable[[Site], object]) -> bool:
        return all((is_write(e) and not is_mutation(e)) or kind(e) for e in classes.uses(name))

    # Another instance may be given another type, so the expression itself must show this one.
    made = stored.called
    match problem.slot.value:
        case eager.Foreign("numpy.bool"):
            is_sure = isinstance(stored.node, ast.Compare) and is_only(is_test)
            return converted("bool", "a Python bool", is_sure, "is always one truth value")
        case eager.Foreign("numpy.int64"):
            is_number = made in _REDUCTIONS or isinstance(stored.node, ast.BinOp)
            is_sure = is_number and is_only(_is_size)
            return converted("int", "a Python int", is_sure, "is always a whole number")
        case eager.Foreign("numpy.ndarray") | eager.Items(_, [eager.Foreign("numpy.ndarray"), *_]):
            return _from_array(name, classes, ctx)
        case eager.Items(kind, items) if kind in (list, tuple) and eager.NUMPY_INT in items:
            code = f"{ref(f'builtins.{kind.__name__}')}(map(int, {keep(at)}))"
            return fix("Store Python ints", Replace(at, code), assuming=f"`{name}` holds only ints")
        case eager.Items(kind, [_, *_]) if kind is range:
            is_sure = made == "builtins.range" and is_only(_is_read_as_list)
            return converted("list", "a list", is_sure, "serves as well as a list")
        case eager.Items(kind, items) if kind is set and is_only(sought_in):
            is_sure = made == "builtins.set" or isinstance(stored.node, ast.Set | ast.SetComp)
            if all(isinstance(each, eager.Const) for each in items):
                return converted("list", "a list", is_sure, "is always a collection")
    return None


@repair(_Unconvertible)
def annotate_empty_container(ctx: RepairContext[_Unconvertible]) -> Fix | None:
    """The type comes from what compiled code puts into it, or looks for there."""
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
    if [each.kind for each in found] != ["List" if isinstance(held, eager.Items) else "Dict"]:
        return None
    intents = declare(ctx.compiler, [problem.module_type], problem.name, found.pop())
    return fix(f"Annotate `{problem.name}` at class level", *intents) if intents else None


@repair(_Unconvertible)
def register_modules(ctx: RepairContext[_Unconvertible]) -> Fix | None:
    """To register modules that have state would add keys to every checkpoint."""
    problem = ctx.problem
    name, held, stored = problem.name, problem.slot.value, _stored(problem)
    classes = hierarchy_at(problem.slot.site, problem.module_type, ctx.project)
    if not isinstance(held, eager.Items) or held.kind is not list or not classes or not held.items:
        return None
    modules = [each for each in held.items if isinstance(each, eager.Instance) and each.is_module]
    if len(modules) < len(held.items):
        return None
    holder = ref("torch.nn.ModuleList")
    if stored and held.exact and all(map(is_stateless_layer, modules)):
        is_empty = isinstance(stored.node, ast.List) and not stored.node.elts
        stateless = f"the modules in `{name}` never have parameters, buffers or a training mode"
        change = Replace(stored.span, f"{holder}({'' if is_empty else keep(stored.span)})")
        return fix("Make it a `ModuleList`", change, assuming=together(stateless, NEW_CHILD))
    if not (intents := on_scripting(classes, f"self.{name} = {holder}(self.{name})")):
        return None
    assuming = f"once the module is scripted, `state_dict` and `train` may take in `{name}` too"
    return fix("Make it a `ModuleList` on scripting", *intents, assuming=assuming)


def _from_array(name: str, classes: Hierarchy, ctx: Context) -> Fix | None:
    """Once the constructor is done with an array, it may be turned into what its readers take."""
    constructor = classes.constructor
    if not constructor or not is_always_set(classes, name) or nodes_in(constructor, ast.Return):
        return None
    # As an index, torch takes any array but a mask for int64. The copy has no negative strides.
    dtype = '{0}.dtype if {0}.dtype in ("bool", "uint8") else "int64"'
    as_tensor = f"{ref('torch.from_numpy')}({{0}}.astype({dtype}))"
    sites = ctx.sighted_sites
    if isinstance(ctx.problem.slot.value, eager.Items):
        items = [s.at(s.parent) for s in sites if isinstance(s.parent, ast.Subscript)]
        if len(items) < len(sites) or not all(_indexes_tensor(each, ctx) for each in items):
            return None
        arrays = f"{as_tensor.format('array')} for array in self.{name}"
        what, code = "a tuple of tensors", f"{ref('builtins.tuple')}({arrays})"
    elif all(_indexes_tensor(each, ctx) for each in sites):
        what, code = "a tensor", as_tensor.format(f"self.{name}")
    elif all(_callee(each) == "new_tensor" for each in sites):
        what, code = "a list", f"self.{name}.tolist()"
    else:
        return None
    later = (use for use in classes.uses(name) if use.enclosing(ast.FunctionDef) is not constructor)
    makers = [each.called for each in values_given(classes, name)]
    is_sure = makers and all(each.startswith("numpy.") for each in makers)
    is_sure = is_sure and set(later) <= set(sites)
    change = InsertAfter(classes.source.span(constructor.body[-1]), f"self.{name} = {code}")
    doubt = f"`{name}` is always from NumPy, and serves as well as {what}"
    return fix(f"Store {what}", change, assuming=None if is_sure else doubt)


def _stored(problem: _Unconvertible) -> Site | None:
    """The expression that the constructor assigns."""
    match problem.slot.site.node:
        case ast.Assign([ast.Attribute()], value) | ast.AnnAssign(value=ast.expr() as value):
            return Site(problem.slot.site.source, value)
    return None


def _callee(use: Site) -> str | None:
    call = use.parent
    return last_name(call.func) if isinstance(call, ast.Call) and use.node in call.args else None


def _is_size(use: Site) -> bool:
    """These refuse a float, so that `int` cuts off nothing that worked."""
    return _callee(use) in ("view", "reshape", "range", "expand", "repeat", "Linear")


def _indexes_tensor(use: Site, ctx: Context) -> bool:
    """A lone index may also be into a list."""
    if (indexed := indexed_by(use)) is None:
        return False
    return isinstance(use.parent, ast.Tuple) or ctx.type_of(indexed) == types.TENSOR


def _is_read_as_list(use: Site) -> bool:
    is_indexed = isinstance(use.parent, ast.Subscript) and use.parent.value is use.node
    return is_indexed or is_looped_over(use) or is_given_to(use, "len") or bool(sought_in(use))


def _filled(use: Site, unit: Compiled) -> types.Type | None:
    match use.parent, use.parent and use.at(use.parent).parent:
        case ast.Attribute(attr="append"), ast.Call(args=[item]):
            kind = types.list_of(unit.type_of(item))
        case ast.Subscript(slice=key, ctx=ast.Store()), ast.Assign(value=item) if (
            unit.type_of(key).kind in KEY_KINDS
        ):
            kind = types.dict_of(unit.type_of(key), unit.type_of(item))
        case _ if (sought := sought_in(use)) and unit.type_of(sought) == types.INT:
            kind = types.list_of(types.INT)
        case _:
            return None
    return kind if kind.known else None


def is_stateless_layer(module: eager.Instance) -> bool:
    details = module.layer.details if module.layer and not module.attributes else None
    forward = details and details.methods.get("forward")
    if not details or not forward or isinstance(module.cls, eager.Class):
        return False
    kinds = {each.kind for each in details.attributes.values()}
    return not kinds & {"parameter", "buffer", "submodule"} and "training" not in forward.reads
