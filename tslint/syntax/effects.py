"""What may be evaluated twice, earlier or not at all without changing a program."""

import ast
from collections.abc import Iterable, Iterator

from tslint.syntax.mutators import RESIZING, mutates
from tslint.syntax.nodes import children, last_name, nodes_in, own_attribute, walk
from tslint.syntax.outline import outline
from tslint.syntax.places import Place, place_of
from tslint.syntax.source import Source, kept_with_source

# Methods of tensors and containers, and builtins, that only look.
_QUERIES = frozenset({"size", "dim", "ndimension", "numel", "nelement", "stride", "is_contiguous"})
_PROPERTIES = ("shape", "ndim", "dtype", "device")
_LOOKING = ("super", "getattr", "hasattr", "isinstance", "len", "enumerate", "zip", "type")
_PURE_BUILTINS = frozenset({"len", "int", "float", "bool", "abs", "min", "max", "range", "list"})


def is_trivial(node: ast.expr) -> bool:
    """Whether repeating it costs nothing: a name, a literal, `self.a`, `x.shape[0]`, `x.dim()`."""
    match node:
        case ast.Name() | ast.Constant():
            return True
        case ast.Attribute(value=inner) | ast.UnaryOp(operand=ast.Constant() as inner):
            return is_trivial(inner)
        case ast.Subscript(value=ast.Attribute(attr="shape") | ast.Call() as sizes, slice=index):
            return is_trivial(sizes) and is_pure(index)
        case ast.Call(func=ast.Attribute(value=owner, attr=method), args=args, keywords=[]):
            return method in _QUERIES and all(map(is_trivial, (owner, *args)))
    return False


def is_pure(node: ast.AST) -> bool:
    """Whether evaluating it changes nothing and draws no random numbers. It may cost, or raise."""
    return not any(_has_effect(each) for each in walk(node))


def can_hoist(node: ast.expr, source: Source, within: ast.expr | None = None) -> bool:
    """Whether an expression may move to just before its statement, or the expression `within`.

    It must be evaluated exactly once whenever its statement runs, and no effect may come first.
    """
    passed: list[ast.AST] = []
    child: ast.AST = node
    for parent in outline(source).ancestors(node):
        if child is within:
            break
        order = list(_always_evaluated(parent))
        if child not in order:
            return False
        passed += order[: order.index(child)]
        if isinstance(parent, ast.stmt):
            break
        child = parent
    # What a call does might change a tensor or a container that an earlier operand has read.
    if is_pure(node):
        return all(map(is_pure, passed))
    return all(
        isinstance(each, ast.expr)
        and is_trivial(each)
        and not _is_changed_by_methods(each, [node], source)
        for each in passed
    )


def may_change(value: ast.expr, code: Iterable[ast.AST], source: Source) -> bool:
    """Whether some code, or a method that it calls on `self`, changes what an expression gives."""
    parts = list(code)
    return any(_changes(value, parts)) or _is_changed_by_methods(value, parts, source)


def changes_in_place(node: ast.AST) -> bool:
    """Whether it calls a method that changes its container or tensor, or has a `:=`."""
    return any(
        isinstance(each, ast.NamedExpr) or (isinstance(each, ast.Attribute) and mutates(each.attr))
        for each in walk(node)
    )


def _is_changed_by_methods(value: ast.expr, code: list[ast.AST], source: Source) -> bool:
    """Methods are found by name, in any class of the file. Any other may do anything."""
    watched = set(filter(_is_on_self, _places(value, measured=True)))
    if not watched:
        return False
    # What holds an attribute that is read can change it whenever it is called or asked.
    inner = (each for each in watched if each.attributes[-1] not in (*_QUERIES, *_PROPERTIES))
    holders = {
        part for each in inner for part in each.prefixes() if part.attributes and part != each
    }
    methods, attributes = _members(source)
    run = list(code)
    for part in run:
        for call in nodes_in(part, ast.Call):
            receiver = getattr(call.func, "value", None)
            name = last_name(call.func) if _is_self(receiver) else None
            given = (*call.args, *(each.value for each in call.keywords))
            is_unknown = name and name not in methods and name not in attributes
            if is_unknown or holders & {place_of(call.func), place_of(receiver)}:
                return True
            if any(map(_is_self, given)) and last_name(call.func) not in _LOOKING:
                return True
            run += [each for each in methods.get(name or "", ()) if each not in run]
    return any(map(_is_on_self, _changes(value, run[len(code) :])))


def _is_self(node: ast.AST | None) -> bool:
    match node:
        case ast.Name("self") | ast.Call(ast.Name("super")):
            return True
    return False


@kept_with_source
def _members(source: Source) -> tuple[dict[str, list[ast.FunctionDef]], set[str | None]]:
    """The methods of a file's classes by name, and the attributes that their constructors set."""
    methods: dict[str, list[ast.FunctionDef]] = {}
    for cls in (each for each in source.tree.body if isinstance(each, ast.ClassDef)):
        for method in (each for each in cls.body if isinstance(each, ast.FunctionDef)):
            methods.setdefault(method.name, []).append(method)
    uses = (use for each in methods.get("__init__", ()) for use in nodes_in(each, ast.Attribute))
    return methods, {own_attribute(use) for use in uses if isinstance(use.ctx, ast.Store)}


def _is_on_self(place: Place) -> bool:
    return place.variable == "self" and bool(place.attributes)


def _changes(value: ast.expr, code: list[ast.AST]) -> Iterator[Place]:
    """The names and chains of attributes in an expression that some code itself changes."""
    changed: ast.expr
    read, looked_into = _places(value, measured=True), _places(value, measured=False)
    for node in (node for part in code for node in walk(part)):
        match node:
            case ast.Name(ctx=ast.Store() | ast.Del()) | ast.Attribute(ctx=ast.Store() | ast.Del()):
                changed, watched = node, read
            case ast.Subscript(changed, ctx=ast.Del()):
                watched = read
            case ast.Attribute(changed, method) if method in RESIZING:
                watched = read
            case ast.Attribute(changed, method) if mutates(method):
                watched = looked_into
            case ast.Subscript(changed, ctx=ast.Store()):
                # A container with other items is still the same container.
                watched = looked_into - {place_of(value)}
            case _:
                continue
        if (place := place_of(changed)) in watched:
            yield place


def _places(node: ast.AST, *, measured: bool) -> set[Place]:
    """Its names and chains of attributes; with `measured`, also those asked only for sizes."""
    match node:
        case ast.Call(ast.Name("len")) | ast.Attribute(attr="shape" | "ndim") if not measured:
            return set()
        case ast.Attribute(attr=method) if method in _QUERIES and not measured:
            return set()
    own = {place} if (place := place_of(node)) else set()
    return own.union(*(_places(each, measured=measured) for each in children(node)))


def _has_effect(node: ast.AST) -> bool:
    match node:
        case ast.Call(func=ast.Name(id=name)):
            return name not in _PURE_BUILTINS
        case ast.Call(func=ast.Attribute(value=ast.Name(id="math"))):
            return False
        case ast.Call(func=ast.Attribute(attr=method)):
            return method not in _QUERIES
    return isinstance(node, ast.Call | ast.NamedExpr | ast.Await | ast.Yield | ast.YieldFrom)


def _always_evaluated(node: ast.AST) -> Iterator[ast.AST]:
    """The children that are evaluated exactly once whenever the node is, in their order."""
    match node:
        case ast.Assign(value=value, targets=targets):
            yield from (value, *targets)
        case ast.AnnAssign(value=ast.expr() as first) | ast.For(iter=first):
            yield first
        case ast.If(test=first) | ast.IfExp(test=first) | ast.BoolOp(values=[first, *_]):
            yield first
        case ast.ListComp() | ast.SetComp() | ast.DictComp() | ast.GeneratorExp():
            yield node.generators[0]
        case ast.comprehension(iter=first) | ast.With(items=[first, *_]) | ast.Assert(test=first):
            yield first
        case ast.Compare(left=left, comparators=[right, *_]):
            yield from (left, right)
        case ast.Dict(keys=keys, values=values):
            yield from (part for pair in zip(keys, values, strict=True) for part in pair if part)
        case ast.Lambda():
            pass
        case (
            ast.expr()
            | ast.keyword()
            | ast.withitem()
            | ast.Return()
            | ast.Expr()
            | ast.AugAssign()
        ):
            located = (ast.expr, ast.keyword)
            yield from (part for part in children(node) if isinstance(part, located))
