"""Methods that a scripted module lacks, because nothing made the compiler look at them."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from tslint.checks.rule import Finding, rule
from tslint.infer import differences, problems
from tslint.infer.judging import Scripted
from tslint.infer.python import lineage
from tslint.infer.python import values as eager
from tslint.infer.script.module_types import ModuleType
from tslint.infer.script.units import Compiled
from tslint.syntax.nodes import Function, is_main_guard
from tslint.syntax.outline import outline
from tslint.syntax.scopes import binders_of, dotted_name, occurrences
from tslint.syntax.sites import Site


@rule("TS803", "unexported-method", on=(ModuleType, Scripted))
def unexported_method(unit: ModuleType | Scripted) -> Iterator[Finding]:
    module_type = unit.module_type if isinstance(unit, Scripted) else unit
    if not module_type or not isinstance(module_type.cls, eager.Class):
        return
    uses = (
        _on_the_scripted(unit.at)
        if isinstance(unit, Scripted)
        else _in_ignored_methods(module_type)
    )
    for use in uses:
        compiled = (
            each.site.node for each, _ in module_type.closure() if isinstance(each, Compiled)
        )
        name = getattr(use.node, "attr", "")
        method = lineage.find(module_type.cls, name)
        if not isinstance(method, eager.Function) or method.original.node in compiled:
            continue
        # torch keeps the methods that it was told to leave in Python, and has its own `train`.
        if method.marks or name in ("forward", "train", "eval", "to", "state_dict", "parameters"):
            continue
        yield Finding(
            f"The scripted `{module_type.name}` has no method `{name}`,"
            " since no compiled code calls it",
            "Mark it `@torch.jit.export`",
            ((f"`{name}` is defined", method.original.site),),
            at=use,
            severity="error" if _is_unconditional(use) else "warning",
            record=differences.UnexportedMethod(method.original.site),
        )


def _is_unconditional(use: Site) -> bool:
    for each in outline(use.source).ancestors(use.node):
        if isinstance(each, Function):
            return True
        if isinstance(each, ast.If | ast.IfExp | ast.Try | ast.BoolOp):
            return is_main_guard(each)
    return True


def _in_ignored_methods(module_type: ModuleType) -> Iterator[Site]:
    """When compiled code calls an ignored method, its `self` is the scripted module."""
    methods = [each for each in module_type.reaches if isinstance(each, Compiled)]
    for method in methods:
        own = (
            e for e in method.reaches if isinstance(e, Compiled) and e.receiver == module_type.type
        )
        methods += [each for each in own if each not in methods]
        for problem in method.problems:
            callee = problem.callee if isinstance(problem, problems.PythonCallAtSave) else None
            if isinstance(callee, eager.Function) and callee.owner and callee.node.args.args:
                yield from _attributes_of(callee.node.args.args[0].arg, callee.site)


def _on_the_scripted(argument: Site) -> Iterator[Site]:
    """The uses of `scripted`, after `scripted = torch.jit.script(argument)`."""
    source, node = argument
    if not isinstance(node, ast.expr):
        return
    tree = outline(source)
    scope = Site(source, tree.enclosing(node, ast.FunctionDef) or source.tree)
    match tree.parent(tree.parent(node) or node):
        case ast.Assign([ast.Name(name)], ast.Call(callee)):
            is_bound_once = len(binders_of(name, scope.node)) == 1
            if is_bound_once and dotted_name(callee, source) == "torch.jit.script":
                yield from _attributes_of(name, scope)


def _attributes_of(name: str, scope: Site) -> Iterator[Site]:
    tree = outline(scope.source)
    for each in occurrences(name, scope.node):
        user = tree.parent(each)
        is_here = (tree.enclosing(each, ast.FunctionDef) or scope.source.tree) is scope.node
        if isinstance(user, ast.Attribute) and isinstance(user.ctx, ast.Load) and is_here:
            yield scope.at(user)
