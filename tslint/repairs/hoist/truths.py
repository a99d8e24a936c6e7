"""An attribute used as a condition: a submodule, None, or a container."""

import ast
from collections.abc import Iterator

from tslint.diagnostics import Fix
from tslint.infer import problems
from tslint.infer.python import lineage
from tslint.infer.python import values as eager
from tslint.repairs.building import fix
from tslint.repairs.classes.constructors import assigned_values
from tslint.repairs.context import Context, RepairContext
from tslint.repairs.hoist.branches import hoist_test
from tslint.repairs.hoist.fixed import as_fix
from tslint.repairs.registry import repair
from tslint.syntax.nodes import own_attribute
from tslint.syntax.scopes import dotted_name, local_scope
from tslint.syntax.sites import Site
from tslint.syntax.uses import is_test

_CONTAINERS = ("Sequential", "ModuleList", "ModuleDict", "ParameterList", "ParameterDict")


@repair(problems.NotACondition, problems.UnconvertibleAttribute)
def spell_truth(ctx: Context) -> Iterator[Fix | None]:
    """`if self.norm:` is `is not None`, unless some instance may hold False or an empty one."""
    if not own_attribute(ctx.node) or not is_test(ctx.site):
        return
    is_typed = isinstance(ctx.problem, problems.NotACondition)
    if is_typed and (given := assigned_values(ctx, ctx.node)):
        if all(_is_none_or_true(each, ctx) for each in given):
            yield _rewrite(ctx, "Compare it with None", "{} is not None", "{} is None")
            return
        if all(map(_is_container, given)):
            yield _rewrite(ctx, "Test its length", "len({}) > 0", "len({}) == 0")
            return
    yield as_fix([hoist_test(ctx.site, ctx)])


def _rewrite(ctx: RepairContext[problems.NotACondition], message: str, test: str, no: str) -> Fix:
    node, parent = ctx.node, ctx.parent
    assert isinstance(node, ast.expr)
    whole, code = (parent, no) if isinstance(parent, ast.UnaryOp) else (node, test)
    return fix(message, ctx.replace(whole, code.format(ctx.keep(node))))


def _is_container(value: Site) -> bool:
    library, _, name = value.called.rpartition(".")
    return library == "torch.nn" and name in _CONTAINERS


def _is_none_or_true(value: Site, ctx: Context) -> bool:
    """Whether a value, if it is not None, is sure to be true."""
    match value.node:
        case ast.Constant(None) | ast.Lambda() | ast.BoolOp(ast.Or(), [*_, ast.Constant(None)]):
            return True
        case ast.Attribute() if name := dotted_name(value.node, value.source):
            return name.startswith("torch.")
        case ast.Call(args=layers) if _is_container(value):
            # A lone argument may be a list or a dict of layers, which may be empty.
            plain = [each for each in layers if not isinstance(each, ast.Starred)]
            return len(plain) > 1 or any(_builds_layer(value.at(each), ctx) for each in plain)
    return _builds_layer(value, ctx)


def _builds_layer(value: Site, ctx: Context) -> bool:
    """Whether it calls the class of a module that has no length, nor a truth of its own."""
    callee = getattr(value.node, "func", None)
    program = ctx.compiler.program
    if value.called.startswith("torch."):
        return program.table.module_class(value.called) is not None and not _is_container(value)
    if not isinstance(callee, ast.Name) or local_scope(callee, value.source):
        return False
    cls = program.namespace(value.source.path).lookup(callee.id)
    if not isinstance(cls, eager.Class) or not lineage.is_known(cls, program.table):
        return False
    has_truth = any(lineage.find(cls, each) for each in ("__len__", "__bool__", "__new__"))
    return not has_truth and not lineage.container_kind(cls)
