"""Fields of a configuration object, copied to the module so that compiled code can read them."""

import ast

from tslint.diagnostics import Fix
from tslint.infer import problems
from tslint.infer.python import lineage
from tslint.infer.python import values as eager
from tslint.intents import InsertAfter, Intent, Replace
from tslint.project.index import attribute_uses, is_write
from tslint.repairs.building import fix
from tslint.repairs.classes.constructors import assigned_value
from tslint.repairs.classes.hierarchy import Hierarchy, hierarchy_at, holder_of
from tslint.repairs.context import RepairContext
from tslint.repairs.registry import repair
from tslint.syntax.effects import is_trivial
from tslint.syntax.nodes import defaults, own_attribute
from tslint.syntax.outline import outline
from tslint.syntax.scopes import call_of, self_class
from tslint.syntax.sites import Site


@repair(problems.UnconvertibleAttribute)
def copy_fields(ctx: RepairContext[problems.UnconvertibleAttribute]) -> Fix | None:
    """`self.config.size` becomes `self.size`, which each writer of the field then keeps in step."""
    problem = ctx.problem
    config, family = (
        problem.name,
        hierarchy_at(problem.slot.site, problem.module_type, ctx.project),
    )
    if family is None:
        return None
    intents: list[Intent] = []
    names: dict[str, str] = {}
    for site in ctx.sighted_sites:
        read = outline(site.source).parent(site.node)
        field = _field(read, problem.slot.value, site)
        user = holder_of(site, problem.module_type.cls)
        if not (read and field and own_attribute(site.node) and user and family.cls in user.mro):
            return None
        if field not in names:
            choices = (field, f"{config.strip('_')}_{field}")
            names[field] = next((each for each in choices if _is_free(each, field, family)), "")
            copies = _copies(family, config, read, names[field]) if names[field] else None
            if copies is None:
                return None
            intents += copies
        same = _accesses(site.enclosing(ast.FunctionDef) or read, config, field)
        if any(_stores(node, field) for node in same):
            return None
        intents += (Replace(site.at(node).span, f"self.{names[field]}") for node in same)
    return fix(
        f"Copy {' and '.join(f'`{field}`' for field in names)} to the module",
        *dict.fromkeys(intents),
        assuming=f"`{config}` always has what is copied, and is changed only through the module",
    )


def _field(read: ast.AST | None, held: eager.Value, site: Site) -> str | None:
    """The name in `self.config.name` or `self.config["name"]`, if that holds plain data."""
    value: eager.Value | None
    match read, held:
        case ast.Attribute(attr=name, ctx=ast.Load()), eager.Instance(is_module=False):
            slot = held.attributes.get(name)
            value = slot.value if slot else lineage.find(held.cls, name)
            if value is None and not held.open and not lineage.find(held.cls, "__getattr__"):
                return None
        case ast.Attribute(attr=name, ctx=ast.Load()), eager.Foreign(
            "argparse.Namespace" | "types.SimpleNamespace"
        ):
            value = None
        case ast.Subscript(slice=ast.Constant(str(name)), ctx=ast.Load()), eager.Entries():
            if held.exact and name not in held.entries:
                return None
            value = held.entries[name][1] if name in held.entries else None
        case _:
            return None
    is_called = call_of(read, site.source)
    is_data = not isinstance(value, eager.Function | eager.Class)
    return name if name.isidentifier() and is_data and not is_called else None


def _is_free(name: str, field: str, family: Hierarchy) -> bool:
    """Whether the module has nothing of this name, or only a copy of such a field."""
    table = family.cls.frame.namespace.program.table
    is_inherited = lineage.provider(family.cls.mro, name, table) or name == "training"
    writes = filter(family.is_own, family.writes(name))
    return not is_inherited and all(_key(assigned_value(use)) == field for use in writes)


def _key(node: ast.AST | None) -> str | None:
    match node:
        case ast.Attribute(attr=name) | ast.Subscript(slice=ast.Constant(str(name))):
            return name
    return None


def _stores(node: ast.AST | None, field: str) -> bool:
    return _key(node) == field and not isinstance(getattr(node, "ctx", None), ast.Load)


def _accesses(scope: ast.AST, config: str, field: str) -> list[ast.AST]:
    nodes = (node for node in ast.walk(scope) if _key(node) == field)
    return [node for node in nodes if own_attribute(getattr(node, "value", None)) == config]


def _copies(family: Hierarchy, config: str, read: ast.AST, name: str) -> list[Intent] | None:
    """A copy after each statement that sets the object or its field. None if one cannot follow."""
    field = _key(read) or ""
    if _is_written_by_another_class(family, field):
        return None
    suffix = f".{field}" if isinstance(read, ast.Attribute) else f'["{field}"]'
    intents: list[Intent] = []
    aliases = {f"self.{config}"}
    covered: list[Site] = []
    for use in sorted(family.uses(config), key=lambda use: use.span.start):
        if not is_write(use) and not _stores(use.parent, field):
            continue
        statement = outline(use.source).statement(use.node)
        owner = getattr(use.node, "value", None)
        is_assignment = isinstance(statement, ast.Assign | ast.AugAssign | ast.AnnAssign)
        if not is_assignment or owner is None or not is_trivial(owner):
            return None
        value = assigned_value(use)
        if value is not None and _may_be_none(Site(use.source, value)):
            return None
        module = ast.unparse(owner)
        given = value.id if isinstance(value, ast.Name) else f"{module}.{config}"
        aliases.add(given)
        code = f"{module}.{name} = {given}{suffix}"
        last = _last_write(Site(use.source, statement), {given, f"{module}.{config}"}, field)
        is_covered = any(each.span.contains(last.span) for each in covered)
        if not is_covered and not _is_followed_by(last, code):
            intents.append(InsertAfter(last.span, code))
        covered.append(last)
    # An attribute of that name that is copied from elsewhere is not this field.
    copied = (assigned_value(use) for use in family.writes(name) if family.is_own(use))
    owners = {ast.unparse(getattr(value, "value", read)) for value in copied}
    return intents if owners <= aliases else None


def _may_be_none(value: Site) -> bool:
    method = value.enclosing(ast.FunctionDef)
    default = defaults(method).get(getattr(value.node, "id", "")) if method else None
    return any(isinstance(each, ast.Constant) for each in (value.node, default))


def _is_followed_by(statement: Site, code: str) -> bool:
    assert isinstance(statement.node, ast.stmt)
    block = outline(statement.source).block(statement.node)
    later = block[block.index(statement.node) + 1 :]
    return any(ast.unparse(each) == code.replace('"', "'") for each in later)


def _last_write(statement: Site, aliases: set[str], field: str) -> Site:
    """The last statement of its block to set the field, which may not exist before."""
    assert isinstance(statement.node, ast.stmt)
    block = outline(statement.source).block(statement.node)
    writing = (
        each
        for each in reversed(block[block.index(statement.node) :])
        for node in ast.walk(each)
        if isinstance(node, ast.Attribute | ast.Subscript) and _stores(node, field)
        if ast.unparse(node.value) in aliases
    )
    return statement.at(next(writing, statement.node))


def _is_written_by_another_class(family: Hierarchy, field: str) -> bool:
    """Modules often share one object, and a parent's `self.config.size = 8` reaches no copy."""
    for use in attribute_uses(field, family.source, family.project):
        match use.node:
            case ast.Attribute(value=ast.Attribute(value=receiver) as config, ctx=ast.Store()):
                if self_class(receiver, use.source) and not family.is_own(Site(use.source, config)):
                    return True
    return False
