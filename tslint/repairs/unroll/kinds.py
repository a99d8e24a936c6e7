"""`isinstance` on the items of a container, by which a loop chooses how to call each."""

import ast

from tslint.diagnostics import Fix
from tslint.infer import problems
from tslint.infer.python import values as eager
from tslint.infer.script.values import Submodule
from tslint.repairs.building import SCRIPTING, fix
from tslint.repairs.classes.assumptions import for_new_method
from tslint.repairs.classes.hierarchy import Hierarchy, in_snake_case
from tslint.repairs.classes.methods import add_method
from tslint.repairs.context import Context
from tslint.repairs.hoist.fixed import built_value
from tslint.repairs.reach import with_units
from tslint.repairs.registry import repair
from tslint.syntax.guards import guards

_MARKER = '''\
def {name}(self) -> None:
    """TorchScript cannot ask a module for its class, but it can ask for this method."""'''


@repair(problems.UnsupportedAnnotation, problems.ArgumentCount, problems.ArgumentType)
def ask_for_a_method(ctx: Context) -> Fix | None:
    """The compiler knows nothing of base classes, and only one configuration of each class."""
    around = (ctx.parent, *(part.test for each in guards(ctx.site) for part in each.parts()))
    match next((each for each in around if ctx.is_call(each, "builtins.isinstance")), None):
        case ast.Call(args=[subject, asked]) as test if (ctx := with_units(ctx)).units:
            is_module = isinstance(ctx.units[0].values.get(subject), Submodule)
        case _:
            return None
    cls = built_value(asked, ctx.units[0], ctx) if is_module else None
    if not isinstance(cls, eager.Class) or not ctx.project.owns(cls.site.source.path):
        return None
    classes = Hierarchy(cls, ctx.project)
    name, marker = add_method(classes, [f"_is_{in_snake_case(cls.name)}"], _MARKER, ())
    code = f'hasattr({ctx.keep(subject)}, "{name}") if {SCRIPTING} else {ctx.keep(test)}'
    assuming = for_new_method(classes, name)
    return fix(f"Ask for a method `{name}`", *marker, ctx.replace(test, code), assuming=assuming)
