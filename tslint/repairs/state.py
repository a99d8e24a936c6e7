"""State that compiled code cannot bring into being, or cannot assign."""

import ast

from tslint.diagnostics import Fix
from tslint.infer import problems, types
from tslint.infer.problems import Problem
from tslint.intents import ReplaceStatement
from tslint.project.index import computed_uses, in_strings, may_be_missed, name_pattern
from tslint.repairs.annotate.declarations import declare
from tslint.repairs.annotate.inference import inference
from tslint.repairs.building import fix
from tslint.repairs.classes.assumptions import is_in_constructor
from tslint.repairs.classes.constructors import in_constructor
from tslint.repairs.classes.hierarchy import (
    Hierarchy,
    hierarchy_of,
    is_write,
    module_type_of,
    module_types_of,
)
from tslint.repairs.context import RepairContext
from tslint.repairs.idioms.stand_ins import stand_in
from tslint.repairs.idioms.table import TENSOR, Idiom, idioms, is_tensor
from tslint.repairs.reach import reached
from tslint.repairs.registry import repair
from tslint.repairs.variables import placeholder
from tslint.syntax.effects import is_trivial
from tslint.syntax.nodes import last_name, nodes_in, own_attribute
from tslint.syntax.sites import Site

_OF_NEW_ATTRIBUTES = (problems.NewAttribute, problems.MissingAttribute)
_LISTINGS = ("modules", "named_modules", "children", "named_children")
_IN_PLACE = "Change the tensor in place"
_SET_DATA = '''\
def _set_data(tensor, data):
    """TorchScript cannot assign `data`. Eager mode does, since autograd would notice `set_`."""
    if torch.jit.is_scripting():
        with torch.no_grad():
            tensor.set_(data)
    else:
        tensor.data = data
'''


@repair(*_OF_NEW_ATTRIBUTES)
def set_in_constructor(ctx: RepairContext[Problem]) -> Fix | None:
    """An attribute that `forward` adds gets a first value of its type."""
    name, classes = own_attribute(ctx.node), hierarchy_of(ctx)
    if not name or not classes or classes.defining(name) or name.startswith("__"):
        return None
    units = [unit for unit in reached(ctx) if module_type_of(unit) in module_types_of(ctx)]
    found = [each for unit in units for each in inference(ctx).settled(unit).problems]
    kinds = {
        each.value.type
        for each in found
        if isinstance(each, problems.NewAttribute) and (each.name, each.reason) == (name, "missing")
    }
    if kinds == {types.UNKNOWN} and all(isinstance(each, _OF_NEW_ATTRIBUTES) for each in found):
        kinds = {types.TENSOR}
    kinds.discard(types.UNKNOWN)
    kind = types.union(kinds) if kinds else types.UNKNOWN
    value = placeholder(kind)
    if not value or not all(_is_late_assignment(use, classes) for use in classes.writes(name)):
        return None
    if _is_asked_for(name, classes) or _may_be_registered(name, classes):
        return None
    code = f"self.{name} = {value}  # TorchScript cannot add an attribute later"
    if not (intent := in_constructor(classes, code)):
        return None
    is_listed = (
        not classes.is_known or classes.own_uses("__dict__") or _lists_modules(name, classes)
    )
    assuming = f"nothing relies on the module's lacking `{name}` at first" if is_listed else None
    # Once the module has run, the type would be read off what it holds, such as a `torch.Size`.
    declaration = kind.args and declare(ctx.compiler, module_types_of(ctx), name, kind)
    message = f"Give `{name}` a first value in `__init__`"
    return fix(message, intent, *(declaration or ()), assuming=assuming)


idioms(
    problems.NewAttribute,
    # On a module the assignment does nothing, and the method freezes it.
    Idiom(_IN_PLACE, "X.requires_grad = FLAG", "X.requires_grad_(FLAG)", X=is_tensor),
    *(
        Idiom(_IN_PLACE, f"X.data {sign}= Y", f"X.data.{method}(Y)", X=TENSOR)
        for sign, method in (("+", "add_"), ("-", "sub_"), ("*", "mul_"), ("/", "div_"))
    ),
)


@repair(problems.NewAttribute)
def set_data(ctx: RepairContext[problems.NewAttribute]) -> Fix | None:
    """`copy_` would keep the old sizes, and overwrite what else holds the old data."""
    match ctx.statement:
        case ast.Assign([ast.Attribute(tensor, "data") as target], value) if is_trivial(target):
            if ctx.problem.owner.type == types.TENSOR:
                name, definition = stand_in(ctx, "_set_data", _SET_DATA)
                code = f"{name}({ctx.keep(tensor)}, {ctx.keep(value)})"
                return fix(_IN_PLACE, ReplaceStatement(ctx.span(ctx.statement), code), *definition)
    return None


def _is_late_assignment(write: Site, classes: Hierarchy) -> bool:
    """A first value would undo what a constructor sets, and `register_buffer` would refuse it."""
    method = write.enclosing(ast.FunctionDef)
    if not isinstance(write.node, ast.Attribute) or isinstance(write.node.ctx, ast.Del):
        return False
    if method is None or not classes.is_own(write):
        return True
    starters = [use for use in classes.own_uses(method.name) if is_in_constructor(use)]
    is_by_base = any(use.enclosing(ast.ClassDef) is not classes.node for use in starters)
    return method.name != "__init__" and not is_by_base


def _is_asked_for(name: str, classes: Hierarchy) -> bool:
    """Whether code that goes on without the attribute would now find it."""
    asking = list(in_strings(name, classes.source, classes.project))
    asking += (each for site in classes.classes for each in _strings(name, site))
    asking += (use for use in classes.uses(name) if may_be_missed(use) and not is_write(use))
    return not all(_demands(use.statement) for use in asking)


def _may_be_registered(name: str, classes: Hierarchy) -> bool:
    """As by `self.register_buffer(f"{side}_cache", ...)`."""
    uses = (use for how in ("buffer", "parameter") for use in classes.own_uses(f"register_{how}"))
    keys = (key for use in uses for key in getattr(use.parent, "args", ())[:1])
    return any(name_pattern(key).fullmatch(name) for key in keys)


def _lists_modules(name: str, classes: Hierarchy) -> bool:
    """Whether a function that goes through `modules()` or the like reads attributes unnamed."""
    uses = computed_uses(name, classes.source, classes.project, writes=False)
    scopes = (use.enclosing(ast.FunctionDef) or use.source.tree for use in uses)
    return any(
        each.attr in _LISTINGS for scope in scopes for each in nodes_in(scope, ast.Attribute)
    )


def _strings(text: str, owner: Site) -> list[Site]:
    return [owner.at(each) for each in nodes_in(owner.node, ast.Constant) if each.value == text]


def _demands(statement: ast.stmt) -> bool:
    match statement:
        case ast.Assert(test) | ast.If(ast.UnaryOp(ast.Not(), test), [ast.Raise()]):
            return isinstance(test, ast.Call) and last_name(test.func) == "hasattr"
    return False
