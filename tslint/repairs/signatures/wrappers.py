"""The compiler sees through `functools.wraps`, and so a wrapper must be written out."""

import ast
from textwrap import indent

from tslint.diagnostics import Fix
from tslint.infer import differences, problems
from tslint.infer.python import values as eager
from tslint.intents import InsertAfter, RemoveDecorator, Replace, ref
from tslint.repairs.building import fix
from tslint.repairs.context import Context
from tslint.repairs.registry import repair
from tslint.syntax.nodes import nodes_in, parameters, signature, without_docstring
from tslint.syntax.scopes import dotted_name, fresh_name, local_scope


@repair(differences.DroppedDecorator, problems.HiddenGlobal)
def write_wrapper_out(ctx: Context) -> Fix | None:
    """The function gets a private name, and a copy of the wrapper takes its place."""
    function: eager.Function = ctx.problem.function
    inner, wrapper = function.original.node, function.node
    if not isinstance(inner, ast.FunctionDef) or not isinstance(wrapper, ast.FunctionDef):
        return None
    decorator = function.site.parent
    if ctx.at(inner).parent is not ctx.source.tree or not isinstance(decorator, ast.FunctionDef):
        return None
    # It must do nothing but wrap, and take nothing but the function.
    is_plain = without_docstring(decorator)[:-1] == [wrapper] and len(parameters(decorator)) == 1
    if len(nodes_in(wrapper.args, ast.Name)) + len(nodes_in(wrapper, ast.Global)):
        return None
    if not is_plain or inner.decorator_list != [ctx.node] or len(wrapper.decorator_list) != 1:
        return None
    home, name = function.site, fresh_name(f"_{inner.name}", ctx.source.tree)
    changes: dict[ast.expr, str] = {}
    for each in (each for part in wrapper.body for each in nodes_in(part, ast.Name)):
        scope = local_scope(each, home.source)
        if scope is decorator:
            changes[each] = inner.name if each.id == wrapper.name else name
        elif scope is None and home.source is not ctx.source:
            own = f"{ctx.project.module_name(home.source.path)[1]}.{each.id}"
            dotted = dotted_name(each, home.source) or "."
            changes[each] = ref(own if dotted.startswith(".") else dotted)
    lines = (
        ctx.at(wrapper, home.source).text(
            part, {e: changes[e] for e in nodes_in(part, ast.Name) if e in changes}
        )
        for part in without_docstring(wrapper)
    )
    body = indent("\n".join(lines), "    ")
    return fix(
        f"Write the wrapper out, and call the bare function `{name}`",
        RemoveDecorator(ctx.span(inner.decorator_list[0])),
        Replace(ctx.source.name_span(inner), name),
        InsertAfter(ctx.span(inner), f"\n\ndef {inner.name}({signature(wrapper)}):\n{body}"),
        assuming=f"nothing reads the docstring or the `__wrapped__` of `{inner.name}`",
    )
