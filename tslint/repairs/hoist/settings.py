"""A test of how a module was built, worked out once in `__init__` and kept as a constant flag."""

import ast
import re
from collections.abc import Iterator

from tslint.infer.python import values as eager
from tslint.infer.script.module_types import ModuleType
from tslint.intents import InsertAfter, Intent, Replace
from tslint.project.index import is_mutation, is_write
from tslint.repairs.classes.constants import declare_constant
from tslint.repairs.classes.constructors import always_sets
from tslint.repairs.classes.hierarchy import Hierarchy, holder_of
from tslint.repairs.hoist.guards import branch_guards
from tslint.syntax.guards import operands
from tslint.syntax.nodes import double_quoted, method_named, own_attribute, receiver_name
from tslint.syntax.outline import outline
from tslint.syntax.sites import Site

_ORDERINGS = (ast.Lt, ast.LtE, ast.Gt, ast.GtE)
_RELATIONS = {ast.Eq: "is", ast.NotEq: "is_not", ast.Gt: "over", ast.Lt: "under"}
_LONGEST_NAME = 30


def new_flag(
    test: Site, module_type: ModuleType, family: Hierarchy
) -> tuple[str, list[Intent]] | None:
    """The flag's name and the edits that bring it in, if what the test reads never changes."""
    node = test.node
    assert isinstance(node, ast.expr)
    names = _attributes(node)
    if not names or not all(_is_plain(module_type, name) for name in names):
        return None
    holder = holder_of(module_type.members[names[0]].slot.site, family.cls)
    constructor = holder and method_named(holder.node, "__init__")
    if not holder or not constructor or receiver_name(constructor) != "self":
        return None
    home = Hierarchy(holder, family.project)
    after = _last_change(names, constructor, home, module_type)
    if after is None or not _cannot_raise(test, constructor):
        return None
    code = double_quoted(node)
    if not all(isinstance(each, ast.Compare) for each in operands(node)):
        code = f"bool({code})"
    intents: list[Intent] = []
    name = _existing(code, constructor, home)
    if name is None:
        name = _unique_name(node, family, home)
        intents += declare_constant(home, name, "bool")
        intents.append(InsertAfter(home.source.span(after), f"self.{name} = {code}"))
    method = test.enclosing(ast.FunctionDef) or node
    same = (each for each in _tests(method) if ast.dump(each) == ast.dump(node))
    return name, [*intents, *(Replace(test.at(each).span, f"self.{name}") for each in same)]


def _attributes(node: ast.AST) -> list[str]:
    return list(dict.fromkeys(filter(None, map(own_attribute, ast.walk(node)))))


def _is_plain(module_type: ModuleType, name: str) -> bool:
    slot = module_type.members[name].slot if name in module_type.members else None
    return slot is not None and isinstance(slot.value, eager.Const | eager.Items | eager.Unknown)


def _last_change(
    names: list[str], constructor: ast.FunctionDef, home: Hierarchy, module_type: ModuleType
) -> ast.stmt | None:
    """The statement of the constructor after which some attributes are set for good."""
    changes: list[Site] = []
    for name in names:
        if not always_sets(constructor.body, name):
            return None
        changes += (u for u in home.uses(name) if is_write(u) or is_mutation(u))
    if not all(
        home.is_own(use) and use.enclosing(ast.FunctionDef) is constructor for use in changes
    ):
        return None
    row = max(use.span.start.row for use in changes)
    after = next(each for each in constructor.body if row <= (each.end_lineno or 0))
    if any(eager.kind_of(module_type.members[name].slot.value) is list for name in names):
        # A list may be filled under another name.
        after = constructor.body[-1]
    returns = (node for node in ast.walk(constructor) if isinstance(node, ast.Return))
    return None if any(node.lineno <= (after.end_lineno or 0) for node in returns) else after


def _cannot_raise(test: Site, constructor: ast.FunctionDef) -> bool:
    """`None > 0` raises, and must not do so for a module that never got as far as the test."""
    risky = [
        node
        for node in ast.walk(test.node)
        if isinstance(node, ast.Call | ast.BinOp)
        or (isinstance(node, ast.Compare) and any(isinstance(op, _ORDERINGS) for op in node.ops))
    ]
    in_constructor = ast.unparse(constructor).replace("self.", "")
    if all(ast.unparse(node).replace("self.", "") in in_constructor for node in risky):
        return True
    whole = next(n for n in outline(test.source).ancestors(test.node) if hasattr(n, "test"))
    protecting = [guard.test for guard in branch_guards(test)] + [
        each for each in operands(whole.test) if each not in ast.walk(test.node)
    ]
    return not set(_attributes(test.node)) & {n for each in protecting for n in _attributes(each)}


def _existing(code: str, constructor: ast.FunctionDef, home: Hierarchy) -> str | None:
    """A flag that an earlier fix made for the same test."""
    wanted = ast.dump(ast.parse(code, mode="eval").body)
    for statement in constructor.body:
        match statement:
            case ast.Assign([target], value) if ast.dump(value) == wanted:
                name = own_attribute(target)
                if name and len(home.writes(name)) == 1:
                    return name
    return None


def _tests(scope: ast.AST) -> Iterator[ast.expr]:
    """Each condition, and each operand of one."""
    for node in ast.walk(scope):
        if isinstance(node, ast.If | ast.IfExp):
            yield from dict.fromkeys((node.test, *operands(node.test)))


def _unique_name(test: ast.expr, family: Hierarchy, home: Hierarchy) -> str:
    """Fixes are made independently, so rival tests take their names in the order of the class."""
    wanted = _name_for(test)
    rivals = (ast.dump(each) for each in _tests(family.node) if _name_for(each) == wanted)
    taken: tuple[str, ...] = ()
    for rival in dict.fromkeys(rivals):
        if rival == ast.dump(test):
            break
        taken += (home.fresh(wanted, taken=taken),)
    return home.fresh(wanted, taken=taken)


def _name_for(test: ast.expr) -> str:
    name = _spelled(test)
    if name and len(name) <= _LONGEST_NAME and re.fullmatch(r"[a-z]\w*", name, re.ASCII):
        return name
    is_negative = isinstance(test, ast.Compare) and isinstance(test.ops[0], ast.NotEq | ast.NotIn)
    setting = next(iter(_attributes(test)), "setting").strip("_")
    return f"{setting}_{'differs' if is_negative else 'matches'}"


def _spelled(test: ast.expr) -> str | None:
    match test:
        case ast.Attribute(attr=name) | ast.Call(args=[ast.Attribute(attr=name)]):
            is_flag = name.startswith(("use_", "has_", "is_", "with_"))
            return f"{name}_flag" if is_flag else f"has_{name.strip('_')}"
        case ast.Compare(left, [ast.Gt() | ast.NotEq()], [ast.Constant(0)]):
            return _spelled(left)
        case ast.Compare(ast.Attribute(attr=name), [operator], [right]) if (
            type(operator) in _RELATIONS
        ):
            other = own_attribute(right) or ast.unparse(right).strip("'").lower()
            return f"{name.strip('_')}_{_RELATIONS[type(operator)]}_{other.replace('-', '_')}"
        case ast.BoolOp(operator, values):
            parts = [_spelled(value) or "?" for value in values]
            return ("_or_" if isinstance(operator, ast.Or) else "_and_").join(parts)
    return None
