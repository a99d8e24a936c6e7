"""Functions whose wrapping keeps them from compiling: `autograd.Function`, and decorators."""

import ast

from tslint.diagnostics import Fix
from tslint.infer import problems
from tslint.infer.python import lineage
from tslint.infer.python import values as eager
from tslint.intents import AddDefinition, RemoveDecorator
from tslint.repairs.building import SCRIPTING, fix
from tslint.repairs.classes.assumptions import for_copy
from tslint.repairs.classes.constructors import sole_value
from tslint.repairs.classes.hierarchy import hierarchy_of, in_snake_case
from tslint.repairs.context import Context, RepairContext
from tslint.repairs.idioms.stand_ins import helper_name
from tslint.repairs.inline.closures import copy_of
from tslint.repairs.inline.expansion import Callee, CannotInlineError
from tslint.repairs.registry import repair
from tslint.syntax.effects import is_pure
from tslint.syntax.nodes import is_plain, own_attribute, parameters, walk, without_docstring
from tslint.syntax.outline import outline
from tslint.syntax.scopes import binders_of, is_static, local_scope, occurrences
from tslint.syntax.source import Source

_NOTE = "<note>"


@repair(problems.PythonCallAtSave, problems.UnsupportedFunction)
@repair(problems.ClassAttribute, problems.UnconvertibleAttribute)
def script_the_forward_pass(ctx: Context) -> Fix | None:
    """Eager mode keeps the `autograd.Function`. Compiled code calls a copy of its `forward`."""
    # `Swish().apply(x)` is blamed on `Swish()`.
    start = ctx.parent if getattr(ctx.parent, "attr", "") == "apply" else ctx.node
    around = ctx.outline.outwards(start or ctx.node)
    call = next((each for each in around if not isinstance(each, ast.Attribute)), ctx.node)
    cls = _applied_class(ctx.at(call))
    function = cls and cls.variables.get("forward")
    if not cls or not isinstance(function, eager.Function) or not isinstance(call, ast.Call):
        return None
    forward, source = function.node, function.site.source
    if not isinstance(forward, ast.FunctionDef) or forward.decorator_list[is_static(forward) :]:
        return None
    context = [each.arg for each in parameters(forward)[: "setup_context" not in cls.variables]]
    kept = [e for e in without_docstring(forward) if not any(_is_note(e, name) for name in context)]
    # A note beside other statements of an inner block is left out too.
    inner = (e for part in kept for e in walk(part) if isinstance(e, ast.Expr | ast.Assign))
    notes = [e for e in inner if any(_is_note(e, name) for name in context) and _can_go(e, source)]
    uses = {use for name in context for each in kept for use in occurrences(name, each)}
    if not is_plain(call) or uses.difference(*map(walk, notes)):
        return None
    docstring = f"The forward pass of `{cls.name}`, which TorchScript cannot save."
    name, is_defined = helper_name(ctx, f"_{in_snake_case(cls.name)}_forward", docstring)
    body: list[ast.stmt | str] = [f'"""{docstring}"""', *kept]
    callee = Callee(forward, source, function)
    try:
        code = copy_of(ctx, callee, name, [], body, dict.fromkeys(context, _NOTE))
    except CannotInlineError:
        return None
    code = "\n".join(line for line in code.split("\n") if _NOTE not in line)
    first = cls.site.span if source is ctx.source else ctx.span(ctx.statement)
    given = ctx.keep_all(call.args)
    return fix(
        "Compute its forward pass directly when scripting",
        *[AddDefinition(first, code)] * (not is_defined),
        ctx.replace(call, f"{name}({given}) if {SCRIPTING} else {ctx.keep(call.func)}({given})"),
        assuming="the scripted model is not trained, or `backward` is the true derivative",
    )


def _applied_class(ctx: Context) -> eager.Class | None:
    """The class in `Swish.apply(x)` or `self.F.apply(x)`, or after `f = Swish.apply`."""
    cls: eager.Value | None = None
    match getattr(ctx.node, "func", None), ctx.problem:
        case ast.Attribute(attr="apply"), problems.PythonCallAtSave(reason="autograd"):
            cls = ctx.problem.callee
        case ast.Attribute(owner, "apply"), problems.ClassAttribute(name=name, value=held):
            classes = own_attribute(owner) and hierarchy_of(ctx)
            cls = held if classes and len(classes.defining(name)) == 1 else None
        case callee, problems.UnconvertibleAttribute(name=name) if own_attribute(callee):
            if (classes := hierarchy_of(ctx)) and not for_copy(classes, name):
                cls = _owner_of_apply(sole_value(classes, name), ctx)
        case ast.Name(alias), _ if not binders_of(alias, ctx.function):
            match [ctx.at(each).parent for each in binders_of(alias, ctx.source.tree)]:
                case [ast.Assign([_], value)]:
                    cls = _owner_of_apply(value, ctx)
    is_function = isinstance(cls, eager.Class) and lineage.inherits(cls, "torch.autograd.Function")
    return cls if isinstance(cls, eager.Class) and is_function else None


def _owner_of_apply(value: ast.expr | None, ctx: Context) -> eager.Value | None:
    """The global in `Swish.apply`."""
    match value:
        case ast.Attribute(ast.Name() as owner, "apply") if not local_scope(owner, ctx.source):
            return ctx.compiled.function.original.frame.find(owner.id) if ctx.compiled else None
    return None


def _can_go(statement: ast.stmt, source: Source) -> bool:
    """Whether it has one line to itself, and is not the last of its block."""
    is_alone = source.line(statement.lineno).strip() == source.segment(statement)
    return is_alone and outline(source).block(statement)[-1] is not statement


def _is_note(statement: ast.stmt, context: str) -> bool:
    match statement:
        case ast.Assign([target], value):
            parts = getattr(target, "elts", [target])
            owners = {getattr(getattr(each, "value", None), "id", None) for each in parts}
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
