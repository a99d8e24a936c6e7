"""The calls of a function or method anywhere in the project, in eager code too."""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from tslint.project.index.attributes import attribute_uses, attribute_uses_in
from tslint.project.index.lookup import answered_once
from tslint.project.index.references import references, subclasses
from tslint.project.project import Project
from tslint.syntax.nodes import bound_arguments, is_plain, method_named
from tslint.syntax.outline import outline
from tslint.syntax.scopes import (
    call_of,
    dotted_name,
    is_static,
    local_scope,
    occurrences,
    readings,
    self_class,
)
from tslint.syntax.sites import Site
from tslint.syntax.source import Source

# What takes a function or a module without ever calling it on arguments of its own choice.
_HARMLESS = {
    *(f"torch.{name}" for name in ("jit.script", "jit.save", "save")),
    *(f"builtins.{name}" for name in ("isinstance", "super", "issubclass", "print")),
}
_RETURNING_SELF = {"eval", "train", "to", "cuda", "cpu", "float", "half", "double"}


class Caller(NamedTuple):
    source: Source
    call: ast.Call
    # The argument for each parameter that gets one by name or position; None with `*` or `**`.
    arguments: dict[str, ast.expr] | None
    # What is left over for `*args` and `**kwargs`.
    extra: list[ast.expr | ast.keyword]
    # False where only the method's name suggests that it is this function which is called.
    certain: bool


class Callers(NamedTuple):
    calls: list[Caller]
    # Whether it, or a module whose `forward` it is, goes where its calls cannot be followed.
    escapes: bool
    # The calls that others are asked to make, as in `torch.jit.trace(model, (x, 2.5))`.
    samples: list[Caller]
    # Where it escapes without such a call.
    strays: list[Site]
    # Every expression that was taken to name it.
    nodes: frozenset[ast.AST] = frozenset()


@answered_once
def callers(
    function: ast.FunctionDef, source: Source, project: Project, *, by_name: bool = True
) -> Callers:
    """For `__init__` these are the constructions, and for `forward` the calls of instances too.

    Without `by_name`, files that do not name a method's class are not searched for its name.
    """
    owner = outline(source).parent(function)
    uses: list[tuple[Site, bool, bool]]
    if isinstance(owner, ast.ClassDef):
        uses = list(_method_uses(function, owner, source, project, by_name))
    elif isinstance(owner, ast.Module):
        uses = [(use, False, True) for use in references(function, source, project)]
    else:
        names = occurrences(
            function.name, outline(source).enclosing(function, ast.FunctionDef) or source.tree
        )
        uses = [(Site(source, name), False, True) for name in names]
    calls, escapes, samples, strays = [], False, [], []
    for use, is_bound, certain in uses:
        if call := call_of(use.node, use.source):
            calls.append(Caller(use.source, call, *_bind(call, function, is_bound), certain))
        else:
            escapes |= not _is_harmless(use)
            if sample := _sample_call(use):
                samples.append(
                    Caller(use.source, sample, *_bind(sample, function, is_bound), certain)
                )
            elif certain and not _is_harmless(use):
                strays.append(use)
    return Callers(calls, escapes, samples, strays, frozenset(use.node for use, *_ in uses))


def _method_uses(
    method: ast.FunctionDef, owner: ast.ClassDef, source: Source, project: Project, by_name: bool
) -> Iterator[tuple[Site, bool, bool]]:
    """Expressions whose call runs a method: (use, whether `self` is bound, whether certain)."""
    family = subclasses(owner, source, project)
    members = {each for _, each in family}
    inheriting = [(s, c) for s, c in family if c is owner or not method_named(c, method.name)]
    class_uses = [use for s, c in inheriting for use in references(c, s, project)]
    bases = (dotted_name(base, source) or "" for base in owner.bases)
    has_own_base = not all(base.startswith("torch.") for base in bases)
    homes = dict.fromkeys(where for where, _ in family)
    if by_name:
        uses = [use for home in homes for use in attribute_uses(method.name, home, project)]
    else:
        homes |= dict.fromkeys(use.source for use in class_uses)
        uses = [use for home in homes for use in attribute_uses_in(method.name, home)]
    for use in dict.fromkeys(uses):
        receiver = use.node.value if isinstance(use.node, ast.Attribute) else None
        is_bound = not is_static(method)
        if receiver is None:
            yield use, is_bound, False
        elif Site(use.source, receiver) in class_uses:
            is_class_method = any(
                getattr(d, "id", "") == "classmethod" for d in method.decorator_list
            )
            yield use, is_class_method, True
        elif (
            isinstance(receiver, ast.Call)
            and dotted_name(receiver.func, use.source) == "builtins.super"
        ):
            if outline(use.source).enclosing(receiver, ast.ClassDef) in members - {owner}:
                yield use, is_bound, True
        elif holder := self_class(receiver, use.source):
            # A base class's call reaches this method if it overrides the base's.
            if (use.source, holder) in inheriting or (
                has_own_base and _may_derive(owner, holder, (source, use.source))
            ):
                yield use, is_bound, holder in members
        elif method.name != "__init__" and dotted_name(receiver, use.source) is None:
            yield use, is_bound, False
    if method.name == "__init__":
        yield from ((use, True, True) for use in class_uses)
    elif method.name in ("forward", "__call__"):
        for use in class_uses:
            call = call_of(use.node, use.source)
            instances = _instances(Site(use.source, call), set()) if call else [use]
            yield from ((instance, True, True) for instance in instances)
        for where, cls in inheriting:
            selves = (Site(where, name) for name in occurrences("self", cls))
            yield from ((use, True, True) for use in selves if call_of(use.node, use.source))


def _instances(made: Site, followed: set[ast.AST]) -> list[Site]:
    """A new instance, followed to the variable or the attribute of `self` that holds it.

    Variables may be assigned to each other, so no assignment is `followed` twice.
    """
    made = _handed_back(made)
    source, tree = made.source, outline(made.source)
    match made.parent:
        case ast.IfExp() as choice:
            return _instances(Site(source, choice), followed)
        case ast.Assign(targets=[ast.Name(id=name) as target]):
            if target in followed:
                return []
            followed.add(target)
            found: list[Site] = []
            for each in readings(name, local_scope(target, source) or source.tree):
                read = Site(source, each)
                found += [read] if _handed_back(read) == read else _instances(read, followed)
            return found
        case ast.Assign(targets=[ast.Attribute(value=ast.Name(id=name), attr=attribute)]):
            scope = tree.enclosing(made.node, ast.ClassDef) or source.tree
            return [
                Site(source, read)
                for read in map(tree.parent, occurrences(name, scope))
                if isinstance(read, ast.Attribute) and read.attr == attribute
                if isinstance(read.ctx, ast.Load)
            ]
    return [made]


def _handed_back(module: Site) -> Site:
    """The last of the calls that give a module back, as in `torch.jit.script(net.eval())`."""
    source = module.source
    match module.parent:
        case ast.Attribute(attr=name) as method if name in _RETURNING_SELF:
            if call := call_of(method, source):
                return _handed_back(Site(source, call))
        case ast.Call(callee, [first, *_]) as call if first is module.node:
            if dotted_name(callee, source) == "torch.jit.script":
                return _handed_back(Site(source, call))
    return module


def _sample_call(use: Site) -> ast.Call | None:
    """The call that a function or module stands for when a tuple of arguments follows it."""
    parent = use.parent
    items = getattr(parent, "elts", None) or (parent.args if isinstance(parent, ast.Call) else [])
    match items:
        case [ast.expr() as first, ast.Tuple(arguments), *_] if first is use.node:
            return ast.copy_location(ast.Call(first, arguments, []), first)
    return None


def _is_harmless(use: Site) -> bool:
    match use.parent:
        case ast.Call(func=callee):
            return dotted_name(callee, use.source) in _HARMLESS
        case ast.Attribute() | ast.ClassDef() | ast.Compare() | ast.arg() | ast.If() | ast.Expr():
            return True
    return False


def _may_derive(derived: ast.ClassDef, base: ast.ClassDef, homes: tuple[Source, Source]) -> bool:
    """A base class that neither file defines, and that is not torch's, may lead anywhere."""
    classes = {c.name: (c, s) for s in homes for c in s.tree.body if isinstance(c, ast.ClassDef)}
    line = [(derived, homes[0])]
    for each, where in line:
        for named in each.bases:
            dotted = dotted_name(named, where) or ast.unparse(named)
            found = classes.get(dotted.rpartition(".")[2])
            if not found and not dotted.startswith(("torch.", "builtins.")):
                return True
            line += [found] if found and found not in line else []
    return any(each is base for each, _ in line)


def _bind(
    call: ast.Call, function: ast.FunctionDef, is_bound: bool
) -> tuple[dict[str, ast.expr] | None, list[ast.expr | ast.keyword]]:
    spec = function.args
    positional = [each.arg for each in (*spec.posonlyargs, *spec.args)][is_bound:]
    named = {each.arg for each in (*spec.args, *spec.kwonlyargs)}
    extra: list[ast.expr | ast.keyword] = [*call.args[len(positional) :]]
    extra += (keyword for keyword in call.keywords if keyword.arg not in named)
    if not is_plain(call):
        return None, extra
    given = bound_arguments(call, positional)
    return {name: value for name, value in given.items() if name in {*named, *positional}}, extra
