"""Statements, and how branches come together again."""

from __future__ import annotations

import ast
from collections.abc import Callable
from functools import partial
from typing import Any

from tslint.infer import problems, types
from tslint.infer.python import lineage
from tslint.infer.python.values import External
from tslint.infer.script import assignments, blame, calls, conditions, expressions, loops, variables
from tslint.infer.script.body import Block, Body, Variable
from tslint.infer.script.conditions import Condition
from tslint.infer.script.units import Conversion
from tslint.infer.script.values import NONE, UNKNOWN, Argument, Held, Typed
from tslint.syntax.guards import leaves, operands
from tslint.syntax.nodes import own_attribute
from tslint.syntax.outline import outline
from tslint.syntax.sites import Site
from tslint.syntax.statements import blocks_of, bound_names

_NOT_IMPLEMENTED = Held(External("builtins.NotImplemented"))

_ASSERTED = {
    **{name: name for name in ("int", "float", "bool", "str")},
    **dict.fromkeys(("list", "tuple"), "List[Tensor]"),
    "dict": "Dict[str, Tensor]",
}


def compile_body(body: Body, node: ast.FunctionDef | ast.AsyncFunctionDef) -> None:
    compile_block(body, node.body)
    if body.blocks[0].exits:
        return
    site = body.site(node)
    if body.declared_result is None:
        _merge_result(body, NONE, site)
    elif body.declared_result[0] not in (types.NONE, types.UNKNOWN):
        declared, annotation = body.declared_result
        body.report(problems.AnnotationMismatch(site, annotation, declared, NONE, "return"))


def compile_block(body: Body, statements: list[ast.stmt]) -> None:
    block = body.blocks[-1]
    for statement in statements:
        if block.exits:
            return
        if not body.doubt:
            body.compiled.statements[statement] = None
        _HANDLERS.get(type(statement), _refused)(body, statement)


def _refused(body: Body, node: ast.stmt) -> None:
    """`syntax` has reported it. Go on as if it worked, so that nothing fails because of it."""
    if isinstance(node, ast.Try):
        compile_block(body, node.body + node.orelse + node.finalbody)
        # Its handlers may return something else.
        body.result = body.result and (UNKNOWN, body.result[1])
    elif blocks_of(node) and not isinstance(node, ast.FunctionDef | ast.ClassDef):
        body.doubt += 1
    names = node.names if isinstance(node, ast.Global | ast.Nonlocal) else bound_names(node)
    for name in names:
        if not isinstance(node, ast.Try) or not body.find(name):
            body.blocks[-1].typed[name] = Variable(UNKNOWN, node)


def _expression(body: Body, node: ast.Expr) -> None:
    expressions.sugared(body, node.value)


def _return(body: Body, node: ast.Return) -> None:
    declared, annotation = body.declared_result or (None, None)
    value = expressions.typed(body, node.value, declared) if node.value else NONE
    site = body.site(node.value or node)
    if declared and annotation:
        converted = blame.convert(value, declared)
        if converted is None:
            mismatch = problems.AnnotationMismatch(site, annotation, declared, value, "return")
            body.report(blame.of_value(value, site, declared) or mismatch)
        elif converted is not value:
            body.compiled.conversions.append(Conversion(site, value, converted.type, annotation))
        body.result = value, site
    else:
        _merge_result(body, value, body.site(node))
    body.blocks[-1].exits = True


def _merge_result(body: Body, value: Typed, site: Site) -> None:
    if body.result is None:
        body.result = value, site
        return
    before, earlier = body.result
    merged = conditions.merge(before, value)
    if merged is None:
        blamed = (
            blame.of_origin(before, site, value.type, "given")
            if before.type.kind == "List"
            else None
        )
        body.report(blamed or problems.ReturnTypes(site, earlier, before, value))
    unsure = merged is None or (body.doubt and before.type != value.type)
    body.result = UNKNOWN if unsure or not merged else merged, earlier


def _raise(body: Body, node: ast.Raise) -> None:
    if node.exc:
        raised = expressions.sugared(body, node.exc)
        if raised == _NOT_IMPLEMENTED or (isinstance(raised, Typed) and raised.type.known):
            body.report(problems.UnsupportedSyntax(body.site(node), "raising what is no exception"))
    body.blocks[-1].exits = True


def _assert(body: Body, node: ast.Assert) -> None:
    def fail() -> None:
        if node.msg:
            expressions.typed(body, node.msg)
        body.blocks[-1].exits = True

    condition = conditions.compile_condition(body, node.test)
    # An assertion is not expected to fail for certain, so what follows is not in doubt.
    if condition.doubtful:
        return
    if condition.static is False and (problem := _never_met(body, node.test)):
        body.report(problem)
        return
    _branch(body, node, condition, lambda: None, fail)


def _never_met(body: Body, test: ast.expr) -> problems.Problem | None:
    """`assert isinstance(xs, list)` of a parameter that is taken for a tensor always raises."""
    match test:
        case ast.Call(
            ast.Name("isinstance"), [subject, ast.Name(cls) | ast.Tuple([ast.Name(cls), *_])]
        ):
            value = body.compiled.typed(subject)
            if value and cls in _ASSERTED:
                meant = types.parse_type(_ASSERTED[cls])
                return blame.of_parameter(value.origin, body.site(test), meant, "used")
    return None


def _if(body: Body, node: ast.If) -> None:
    condition = conditions.compile_condition(body, node.test)
    is_open = condition.doubtful or (condition.static is not None and _is_guessed(body, node.test))
    if is_open and (outcome := _recorded_outcome(body, node)) is not None:
        condition = condition._replace(static=outcome, doubtful=False)
    arms = (partial(compile_block, body, block) for block in (node.body, node.orelse))
    _branch(body, node, condition, *arms)


def _is_guessed(body: Body, test: ast.expr) -> bool:
    """A constant that a property gives may rest on a global that could not be worked out."""
    owner = body.compiled.function.original.owner
    if not owner or not body.compiler.program.project.observed.roots:
        return False
    members = (lineage.find(owner, own_attribute(each) or "") for each in operands(test))
    return all("property" in getattr(each, "marks", ()) for each in members)


def _recorded_outcome(body: Body, node: ast.If) -> bool | None:
    """The one way that the examples take is compiled, whether or not the other is too."""
    observed = body.compiler.program.project.observed
    if not observed.roots or observed.never_reach(body.source, node):
        return None
    if observed.never_reach(body.source, node.body[0]):
        return False
    block = outline(body.source).block(node)
    other = node.orelse or block[block.index(node) + 1 :] * leaves(node.body)
    return True if other and observed.never_reach(body.source, other[0]) else None


def _branch(
    body: Body,
    node: ast.stmt,
    condition: Condition,
    if_true: Callable[[], None],
    if_false: Callable[[], None],
) -> None:
    arms = ((if_true, condition.if_true), (if_false, condition.if_false))
    if condition.static is not None:
        # The one branch that is compiled is part of the enclosing block.
        arm, refinements = arms[not condition.static]
        conditions.refine(body, refinements)
        arm()
        return
    blocks = []
    for arm, refinements in arms:
        with body.block() as block, body.doubtful(condition.doubtful):
            conditions.refine(body, refinements)
            arm()
        blocks.append(block)
    first, second = blocks
    body.blocks[-1].exits = first.exits and second.exits
    if condition.doubtful:
        _join_doubtful(body, first, second)
    elif not body.blocks[-1].exits:
        _join(body, body.site(node), first, second)


def _join_doubtful(body: Body, first: Block, second: Block) -> None:
    """Either branch may be the only one compiled, so only what both agree on is known."""
    if first.exits != second.exits:
        # If it is the one that returns, the rest of the function is never compiled.
        body.doubt += 1
    for name in (*first.typed, *second.typed, *first.untyped, *second.untyped):
        ends = [
            block.typed.get(name) or block.untyped.get(name) or body.find(name)
            for block in (first, second)
        ]
        variable = ends[0] or ends[1]
        assert variable
        found = {getattr(end.value, "type", None) if end else None for end in ends}
        agreed = found.pop() if len(found) == 1 else None
        body.blocks[-1].untyped.pop(name, None)
        body.blocks[-1].typed[name] = Variable(Typed(agreed) if agreed else UNKNOWN, variable.node)


def _join(body: Body, site: Site, first: Block, second: Block) -> None:
    for name in dict.fromkeys([*first.typed, *second.typed, *first.untyped, *second.untyped]):
        before = body.find(name)
        ends = [block.typed.get(name) or before for block in (first, second) if not block.exits]
        values = [end.value for end in ends if end and isinstance(end.value, Typed)]
        if len(values) < len(ends):
            assigned = (first.untyped | first.typed).get(name) or (second.untyped | second.typed)[
                name
            ]
            # If an inner branch already lost the name, that is the one to mend.
            if not before:
                variables.lose(body, name, partial(loops.unset, site, name, assigned))
            continue
        was = getattr(before and before.value, "type", types.UNKNOWN)
        to_union = was.kind in ("Union", "Optional", "number")
        merged = conditions.merge(values[0], values[-1], to_union=to_union)
        if merged is None and before is None:
            variables.lose(body, name, partial(_disagreement, site, name, values[0], values[-1]))
            continue
        if merged is None and was.known:
            body.report(problems.BranchTypes(site, name, values[0], values[-1]))
        node = before.node if before else next(end.node for end in ends if end)
        body.blocks[-1].typed[name] = Variable(merged or UNKNOWN, node)


def _disagreement(at: Site, name: str, first: Typed, second: Typed, use: Site) -> problems.Problem:
    return (
        blame.of_origin(first, at, second.type, "given")
        or blame.of_origin(second, at, first.type, "given")
        or problems.BranchTypes(at, name, first, second, use)
    )


def _for(body: Body, node: ast.For) -> None:
    loops.repeat(body, node.target, node.iter, partial(compile_block, body, node.body), node)


def _while(body: Body, node: ast.While) -> None:
    # A loop's condition refines nothing.
    conditions.compile_condition(body, node.test)
    outer, body.loop = body.loop, "ordinary"
    with body.block() as block:
        compile_block(body, node.body)
    body.loop = outer
    loops.leave(body, block, body.site(node))


def _jump(body: Body, node: ast.Break | ast.Continue) -> None:
    if body.loop == "unrolled":
        body.report(problems.ModuleLoop(body.site(node), "jump"))


def _with(body: Body, node: ast.With) -> None:
    for item in node.items:
        manager = expressions.typed(body, item.context_expr)
        is_own = manager.type.kind == "class" and manager.type.definition
        if manager.type.kind not in ("class", "Unknown") or (
            is_own and not calls.special_method(manager.type, "enter")
        ):
            construct = f"`with` on a value of type `{manager.type}`"
            body.report(problems.UnsupportedSyntax(body.site(item.context_expr), construct))
        if item.optional_vars:
            assignments.assign(body, item.optional_vars, UNKNOWN, item.context_expr)
    compile_block(body, node.body)


def _delete(body: Body, node: ast.Delete) -> None:
    for target in node.targets:
        match target:
            case ast.Name(name):
                expressions.sugared(body, target)
                body.blocks[-1].typed.pop(name, None)
                body.blocks[-1].untyped.pop(name, None)
            case ast.Subscript(owner, index) if not isinstance(index, ast.Slice):
                operands = [
                    Argument(each, expressions.typed(body, each)) for each in (owner, index)
                ]
                if operands[0].value.type.kind != "class":
                    calls.operator(body, "del", "aten::Delete", operands, target)
            case _:
                construct = "`del` of anything but a variable or an item"
                body.report(problems.UnsupportedSyntax(body.site(target), construct))


_HANDLERS: dict[type, Callable[[Body, Any], None]] = {
    ast.Assign: lambda body, node: assignments.plain(body, node),
    ast.AnnAssign: lambda body, node: assignments.annotated(body, node),
    ast.AugAssign: lambda body, node: assignments.augmented(body, node),
    ast.Expr: _expression,
    ast.Return: _return,
    ast.Raise: _raise,
    ast.Assert: _assert,
    ast.If: _if,
    ast.For: _for,
    ast.While: _while,
    ast.Break: _jump,
    ast.Continue: _jump,
    ast.With: _with,
    ast.Delete: _delete,
    ast.Pass: lambda body, node: None,
}
