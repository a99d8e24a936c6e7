"""How many modules a container holds, as a sum of what its constructor is given."""

import ast

from tslint.project.index import is_mutation, is_write
from tslint.repairs.classes.constructors import assigned_value
from tslint.repairs.classes.hierarchy import Hierarchy, hierarchy_of
from tslint.repairs.context import Context
from tslint.repairs.unroll.containers import jumps
from tslint.syntax.nodes import method_named, number, own_attribute
from tslint.syntax.scopes import dotted_name, occurrences
from tslint.syntax.sites import Site

# A sum of terms: each term's code with its factor, and the constant under "".
Sum = dict[str, int]


def as_sum(node: ast.expr) -> Sum:
    """`n - 1 + 2` is {"n": 1, "": 1}."""
    if isinstance(value := number(node), int):
        return {"": value} if value else {}
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add | ast.Sub):
        return added(as_sum(node.left), as_sum(node.right), 1 if type(node.op) is ast.Add else -1)
    is_tight = isinstance(node, ast.Name | ast.Attribute | ast.Call | ast.Subscript)
    return {ast.unparse(node) if is_tight else f"({ast.unparse(node)})": 1}


def added(first: Sum, second: Sum, sign: int = 1) -> Sum:
    total = {term: first.get(term, 0) + sign * second.get(term, 0) for term in first | second}
    return {term: factor for term, factor in total.items() if factor}


def spelled(total: Sum) -> str:
    """The code of a sum."""
    terms = [(term, factor) for term, factor in total.items() if term]
    parts = [(f"{abs(f)} * {term}" if abs(f) > 1 else term, f) for term, f in terms]
    parts += [(str(abs(total[""])), total[""])] if "" in total else []
    code = " ".join(f"{'+' if factor > 0 else '-'} {part}" for part, factor in parts)
    return code.removeprefix("+ ").replace("- ", "-", code.startswith("-")) or "0"


def has_length(ctx: Context, holder: ast.expr, length: Sum) -> bool:
    """Whether a container is known to have so many items, however the module is built."""
    if length == {f"len({ast.unparse(holder)})": 1}:
        return True
    name, family = own_attribute(holder), hierarchy_of(ctx)
    built = _built_length(name, family) if name and family else None
    if built is None or family is None:
        return False
    return _in_arguments(built, family) == _in_arguments(length, family) is not None


def _built_length(name: str, family: Hierarchy) -> Sum | None:
    """The length from `ModuleList([... for _ in range(n)])` and plain loops of `append`."""
    changes = [u for u in family.uses(name) if is_write(u) or is_mutation(u)]
    constructor = method_named(family.node, "__init__")
    if not changes or any(use.enclosing(ast.FunctionDef) is not constructor for use in changes):
        return None
    first, *appends = sorted(changes, key=lambda use: use.span.start)
    made = assigned_value(first)
    # Any other function or class may put in modules of its own.
    callee = dotted_name(made.func, first.source) if isinstance(made, ast.Call) else None
    if not callee or not callee.startswith("torch.nn."):
        return None
    match made:
        case ast.Call(args=[], keywords=[]) | ast.Call(args=[ast.List([])]):
            total: Sum | None = {}
        case ast.Call(args=[ast.ListComp(generators=[clause]) | ast.GeneratorExp(_, [clause])]):
            total = None if clause.ifs else _rounds(clause.iter)
        case _:
            return None
    for use in appends:
        times = _times_appended(use, constructor)
        total = None if total is None or times is None else added(total, times)
    return total


def _times_appended(use: Site, constructor: ast.FunctionDef | None) -> Sum | None:
    for statement in constructor.body if constructor else ():
        loop = statement if isinstance(statement, ast.For) else None
        for inner in loop.body if loop else [statement]:
            match inner:
                case ast.Expr(ast.Call(ast.Attribute(owner, "append"))) if owner is use.node:
                    return None if jumps(statement) else _rounds(loop.iter) if loop else {"": 1}
    return None


def _rounds(source: ast.expr) -> Sum | None:
    match source:
        case ast.Call(ast.Name("range"), [stop]):
            return as_sum(stop)
    return None


def _in_arguments(total: Sum, family: Hierarchy) -> Sum | None:
    """The sum over the constructor's variables, where attributes are only ever copies of those."""
    constructor = method_named(family.node, "__init__")
    result: Sum = {}
    for term, factor in total.items():
        part = {term: 1}
        if term.startswith("self.") and term[5:].isidentifier():
            writes = family.writes(term[5:])
            is_fixed = len(writes) == 1 and writes[0].enclosing(ast.FunctionDef) is constructor
            value = assigned_value(writes[0]) if is_fixed else None
            if value is None:
                return None
            part = as_sum(value) if _is_steady(value, constructor) else part
        elif term and not (term.isidentifier() and _is_steady(ast.Name(term), constructor)):
            return None
        result = added(result, part, factor)
    return result


def _is_steady(value: ast.expr, constructor: ast.FunctionDef | None) -> bool:
    """Whether a value is made of literals and of parameters that the constructor never rebinds."""
    nodes = list(ast.walk(value))
    if constructor is None or any(isinstance(node, ast.Call | ast.Attribute) for node in nodes):
        return False
    uses = (use for n in nodes if isinstance(n, ast.Name) for use in occurrences(n.id, constructor))
    return all(isinstance(use.ctx, ast.Load) for use in uses)
