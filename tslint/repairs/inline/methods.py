"""Methods that the compiler does not treat as Python does."""

import ast

from tslint.diagnostics import Fix
from tslint.infer import problems
from tslint.intents import AddDefinition, RemoveDecorator, Replace
from tslint.project.index import references, subclasses
from tslint.repairs.building import fix
from tslint.repairs.certainty import origins
from tslint.repairs.classes.hierarchy import in_snake_case
from tslint.repairs.context import RepairContext
from tslint.repairs.inline.closures import definition_code
from tslint.repairs.registry import repair
from tslint.syntax.effects import is_trivial
from tslint.syntax.nodes import last_name, method_named, nodes_in, parameters
from tslint.syntax.scopes import binders_of, fresh_name, is_static, occurrences


@repair(problems.StaticForward)
def give_forward_a_self(ctx: RepairContext[problems.StaticForward]) -> Fix | None:
    function, owner = ctx.node, ctx.parent
    if not isinstance(function, ast.FunctionDef) or not isinstance(owner, ast.ClassDef):
        return None
    if not is_static(function) or len(function.decorator_list) > 1 or not function.args.args:
        return None
    family = subclasses(owner, ctx.source, ctx.project)
    uses = (use for source, each in family for use in references(each, source, ctx.project))
    if any(getattr(use.parent, "attr", "") == "forward" for use in uses):
        return None
    first = ctx.span(function.args.args[0])
    return fix(
        "Make `forward` an ordinary method",
        RemoveDecorator(ctx.span(function.decorator_list[0])),
        Replace(first._replace(end=first.start), f"{fresh_name('self', function)}, "),
        assuming="nothing outside the project calls it on the class",
    )


@repair(problems.MissingMethod)
def method_to_function(ctx: RepairContext[problems.MissingMethod]) -> Fix | None:
    """The methods of named tuples and enums are not compiled, but a function is.

    The method stays, for other callers, and passes its arguments on.
    """
    member, call = ctx.node, ctx.call_of(ctx.node)
    if not isinstance(member, ast.Attribute) or not call:
        return None
    class_name = ctx.type_of(member.value).name or last_name(member.value) or ""
    owner = next(iter(binders_of(class_name, ctx.source.tree)), None)
    if not isinstance(owner, ast.ClassDef) or owner not in ctx.source.tree.body:
        return None
    method = method_named(owner, member.attr)
    if method is None or len(method.decorator_list) > is_static(method):
        return None
    spec, following = method.args, ctx.outline.after(owner)
    is_private = any(each.attr.startswith("__") for each in nodes_in(method, ast.Attribute))
    if (
        is_private
        or occurrences("super", method)
        or parameters(method) != spec.args
        or not following
    ):
        return None
    if is_static(method) and not is_trivial(member.value):
        return None
    if len(subclasses(owner, ctx.source, ctx.project)) > 1:
        return None
    name = fresh_name(f"_{in_snake_case(owner.name)}_{method.name}", ctx.source.tree)
    receiver = [each.arg for each in spec.args[: not is_static(method)]]
    leading = [f"{each}: {owner.name}" for each in receiver]
    code = definition_code(ctx, method, name, leading, receiver)
    arguments = [
        *[ctx.keep(member.value)] * len(receiver),
        ctx.keep_all([*call.args, *call.keywords]),
    ]
    made = (getattr(each, "func", each) for each in origins(ctx, member.value))
    is_own = all(last_name(each) == owner.name for each in made)
    body = ctx.stretch(method.body)
    doubt = f"`{ctx.site.at(member.value).text}` is always a `{owner.name}`"
    return fix(
        f"Move the body of `{method.name}` into a function",
        AddDefinition(ctx.span(following[0]), code),
        Replace(body, f"return {name}({', '.join(each.arg for each in spec.args)})"),
        ctx.replace(call, f"{name}({', '.join(filter(None, arguments))})"),
        assuming=None if is_own else doubt,
    )
