"""Functions whose wrapping keeps them from compiling: `autograd.Function`, and decorators."""

import ast

from tslint.diagnostics import Fix
from tslint.infer import problems
from tslint.infer.python import values as eager
from tslint.intents import AddDefinition, RemoveDecorator
from tslint.repairs.building import SCRIPTING, fix
from tslint.repairs.classes.hierarchy import in_snake_case
from tslint.repairs.context import RepairContext
from tslint.repairs.idioms.stand_ins import helper_name
from tslint.repairs.registry import repair
from tslint.syntax.effects import is_pure
from tslint.syntax.nodes import is_plain, method_named, parameters, signature, without_docstring
from tslint.syntax.scopes import is_static, occurrences


@repair(problems.PythonCallAtSave)
def script_the_forward_pass(ctx: RepairContext[problems.PythonCallAtSave]) -> Fix | None:
    """Eager mode keeps the `autograd.Function`. Compiled code calls a copy of its `forward`."""
    call, cls = ctx.node, ctx.problem.callee
    if ctx.problem.reason != "autograd" or not isinstance(cls, eager.Class):
        return None
    forward = method_named(cls.node, "forward")
    is_apply = isinstance(call, ast.Call) and getattr(call.func, "attr", "") == "apply"
    if not forward or not is_apply or cls.site.source is not ctx.source:
        return None
    assert isinstance(call, ast.Call)
    kept = _without_context(forward, has_context="setup_context" not in cls.variables)
    if not kept or not is_plain(call) or "# type:" in ctx.source.segment(forward):
        return None
    spec = signature(forward)
    spec = spec if "setup_context" in cls.variables else spec.partition(", ")[2]
    docstring = f"The forward pass of `{cls.name}`, which TorchScript cannot save."
    name, is_defined = helper_name(ctx, f"_{in_snake_case(cls.name)}_forward", docstring)
    lines = [f"def {name}({spec}):", f'"""{docstring}"""', *map(ctx.keep, kept)]
    definition = [] if is_defined else [AddDefinition(cls.site.span, "\n    ".join(lines))]
    given = ctx.keep_all(call.args)
    code = f"{name}({given}) if {SCRIPTING} else {ctx.keep(call.func)}({given})"
    return fix(
        "Compute its forward pass directly when scripting",
        *definition,
        ctx.replace(call, code),
        assuming="the scripted model is not trained, or `backward` is the true derivative",
    )


def _without_context(forward: ast.FunctionDef, has_context: bool) -> list[ast.stmt] | None:
    """The statements that make the result, if the others only leave notes for `backward`."""
    if len(forward.decorator_list) != 1 or not is_static(forward):
        return None
    body = without_docstring(forward)
    if not has_context:
        return body
    context = parameters(forward)[0].arg
    kept = [each for each in body if not _is_note(each, context)]
    return None if any(occurrences(context, each) for each in kept) else kept


def _is_note(statement: ast.stmt, context: str) -> bool:
    match statement:
        case ast.Assign([target], value):
            parts = getattr(target, "elts", [target])
            owners = {ast.unparse(getattr(each, "value", each)) for each in parts}
            return owners == {context} and is_pure(value)
        case ast.Expr(ast.Call(ast.Attribute(ast.Name(owner)), given)):
            return owner == context and all(map(is_pure, given))
        case ast.If(test, body, orelse):
            return is_pure(test) and all(_is_note(each, context) for each in (*body, *orelse))
    return False


@repair(problems.ScriptedMethod)
def remove_script_decorator(ctx: RepairContext[problems.ScriptedMethod]) -> Fix | None:
    decorators = getattr(ctx.node, "decorator_list", ())
    found = [each for each in decorators if ctx.dotted(each) == "torch.jit.script"]
    return fix("Remove the decorator", RemoveDecorator(ctx.span(found[0]))) if found else None
