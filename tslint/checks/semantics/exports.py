"""Methods that a scripted module lacks, because nothing made the compiler look at them."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from functools import lru_cache

from tslint.checks.rule import Finding, rule
from tslint.diagnostics import Fix
from tslint.infer import problems
from tslint.infer.eager import lineage
from tslint.infer.eager import values as eager
from tslint.infer.script.shapes import Shape
from tslint.infer.script.units import Compiled
from tslint.infer.sites import Site
from tslint.intents import AddDecorator, ref
from tslint.project import Source
from tslint.project.outline import Function, bindings, outline
from tslint.repairs.names import dotted_name, occurrences

_KEEPS_SCRIPTED = re.compile(r"=\s*[\w.]*script\(")


@rule("TS803", "unexported-method", on=Shape)
def unexported_method(shape: Shape) -> Iterator[Finding]:
    if not isinstance(shape.cls, eager.Class):
        return
    source = shape.instance.site.source
    if not _may_call_from_python(source) and not _may_call_from_python(shape.cls.site.source):
        return
    units = [unit for unit, _ in shape.closure() if isinstance(unit, Compiled)]
    compiled = {unit.site.node for unit in units}
    for use in (*_in_ignored_methods(shape, units), *_on_the_scripted(shape)):
        name = getattr(use.node, "attr", "")
        method = lineage.find(shape.cls, name)
        if not isinstance(method, eager.Function) or method.original.node in compiled:
            continue
        # torch keeps the methods that it was told to leave in Python, and has its own `train`.
        if method.marks or name in ("forward", "train", "eval", "to", "state_dict", "parameters"):
            continue
        export = AddDecorator(method.original.site.span, ref("torch.jit.export"))
        is_own = method.frame.namespace.program.project.owns(export.definition.path)
        yield Finding(
            f"The scripted `{shape.name}` has no method `{name}`, since no compiled code calls it",
            "Mark it `@torch.jit.export`",
            ((f"`{name}` is defined", method.original.site),),
            at=use,
            severity="error" if _is_unconditional(use) else "warning",
            fixes=(Fix(f"Export `{name}`", (export,)),) * is_own,
        )


@lru_cache(maxsize=32)
def _may_call_from_python(source: Source) -> bool:
    text = source.text
    return "ignore" in text or ("script(" in text and _KEEPS_SCRIPTED.search(text) is not None)


def _is_unconditional(use: Site) -> bool:
    for each in outline(use.source).ancestors(use.node):
        if isinstance(each, Function):
            return True
        if isinstance(each, ast.If | ast.IfExp | ast.Try | ast.BoolOp):
            return isinstance(each, ast.If) and "__main__" in ast.unparse(each.test)
    return True


def _in_ignored_methods(shape: Shape, units: list[Compiled]) -> Iterator[Site]:
    """When compiled code calls an ignored method, its `self` is the scripted module."""
    for unit in units:
        for problem in unit.problems if unit.receiver == shape.type else ():
            callee = problem.callee if isinstance(problem, problems.PythonCallAtSave) else None
            if isinstance(callee, eager.Function) and callee.owner and callee.node.args.args:
                yield from _attributes_of(callee.node.args.args[0].arg, callee.site)


def _on_the_scripted(shape: Shape) -> Iterator[Site]:
    """The uses of `scripted`, after `scripted = torch.jit.script(...)` of this very module."""
    source, built = shape.instance.site
    tree = outline(source)
    scope = Site(source, tree.enclosing(built, ast.FunctionDef) or source.tree)
    holders: list[ast.AST] = [built]
    match tree.parent(built):
        case ast.Assign([ast.Name(name)]):
            holders += occurrences(name, scope.node) if _is_bound_once(name, scope) else []
    for holder in holders:
        call = tree.parent(holder)
        if isinstance(call, ast.Call) and dotted_name(call.func, source) == "torch.jit.script":
            match tree.parent(call):
                case ast.Assign([ast.Name(name)]) if _is_bound_once(name, scope):
                    yield from _attributes_of(name, scope)


def _is_bound_once(name: str, scope: Site) -> bool:
    return sum(each == name for each, _ in bindings(scope.node)) == 1


def _attributes_of(name: str, scope: Site) -> Iterator[Site]:
    tree = outline(scope.source)
    for each in occurrences(name, scope.node):
        user = tree.parent(each)
        is_here = (tree.enclosing(each, ast.FunctionDef) or scope.source.tree) is scope.node
        if isinstance(user, ast.Attribute) and isinstance(user.ctx, ast.Load) and is_here:
            yield scope.at(user)
