"""Forgetting what code that is not followed may have changed in a model."""

from __future__ import annotations

import ast
import re
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from tslint.infer.python import layers, lineage
from tslint.infer.python.frames import Run
from tslint.infer.python.values import (
    Arguments,
    Class,
    Entries,
    Function,
    Instance,
    Items,
    Slot,
    Unknown,
    Value,
    kind_of,
    modules_in,
    text_of,
)
from tslint.syntax.memo import kept_with_node
from tslint.syntax.mutators import mutated_by
from tslint.syntax.nodes import last_name, parameters, walk
from tslint.syntax.outline import outline
from tslint.syntax.sites import Site

_CALLING = ("__call__", "forward")
_LOADING = ("load_state_dict", "_load_from_state_dict", "set_extra_state")
# The methods that a class may override, and that one of `nn.Module`'s calls on every submodule.
_DISPATCHED = {
    **dict.fromkeys("to cuda cpu half float double bfloat16 type to_empty".split(), ("_apply",)),
    **dict.fromkeys(("eval", "train"), ("train",)),
    **dict.fromkeys(_CALLING, _CALLING),
    "load_state_dict": _LOADING,
}
_REGISTERING = ("add_module", "register_module", "register_buffer", "register_parameter")
_REPLACING = frozenset({"add_module", "register_module", "set_submodule", "_modules", "__dict__"})
# Code that cannot be read is known only by its name. Most of it runs, trains or prints a model.
_CONVERTS = re.compile(r"replace|convert|fuse|patch|swap|prepare|optimi[sz]e_|quantiz|reparam")
_UNHOOKS = re.compile(r"remove|strip|fold")
_HOOKS = re.compile(r"(weight|spectral)_norm|_hook|parametriz")
_FOR_WEIGHTS = re.compile(r"init|reset|parameters$|buffers$")
_LEAVES_STRUCTURE = re.compile(
    r"init|reset|^(isinstance|hasattr|getattr|type|len|print|eval|train)$"
    r"|(parameters|buffers|children|modules)$|[^_]_$"
)


class Writes(NamedTuple):
    """What a function's own code assigns, deletes or fills."""

    # Attributes of its first parameter, and those of any other object.
    own: frozenset[str]
    others: frozenset[str]
    # Attributes whose items it changes.
    filled: frozenset[str]
    # Whether it sets an attribute whose name is computed.
    computes_names: bool
    # The attributes and the variables that it reads, which may be methods and functions.
    attributes: frozenset[str]
    called: frozenset[str]


@kept_with_node
def writes_of(function: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda) -> Writes:
    receiver = [each.arg for each in parameters(function)[:1]]
    written: list[tuple[ast.expr, object]] = []
    filled, attributes, called = set(), set(), set()
    for node in walk(function):
        match node:
            case ast.Attribute(owner, name, ast.Store() | ast.Del()):
                written.append((owner, name))
            case ast.Attribute(attr=name):
                attributes.add(name)
            case ast.Call(ast.Name("setattr" | "delattr"), [owner, key, *_]):
                written.append((owner, key.value if isinstance(key, ast.Constant) else None))
            case ast.Call(ast.Attribute(owner, name), [key, *_]) if name in _REGISTERING:
                written.append((owner, key.value if isinstance(key, ast.Constant) else None))
            case ast.Call(ast.Name(name)):
                called.add(name)
        if isinstance(changed := mutated_by(node), ast.Attribute):
            filled.add(changed.attr)
    named = [(getattr(o, "id", "") in receiver, n) for o, n in written if isinstance(n, str)]
    return Writes(
        frozenset(name for is_own, name in named if is_own),
        frozenset(name for is_own, name in named if not is_own),
        frozenset(filled),
        len(named) < len(written),
        frozenset(attributes),
        frozenset(called),
    )


@kept_with_node
def may_restructure(code: ast.AST) -> bool:
    """Whether a function, or a loop, may do more to the modules it is given than set weights."""
    if isinstance(code, ast.For):
        given = {each.id for each in walk(code.target) if isinstance(each, ast.Name)}
        name = last_name(getattr(code.iter, "func", code.iter)) or ""
    else:
        assert isinstance(code, ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda)
        given, name = {each.arg for each in parameters(code)}, getattr(code, "name", "")
    if _FOR_WEIGHTS.search(name):
        # Whatever it hands its arguments to is for weights too.
        given = set()
    for node in walk(code):
        match node:
            case ast.Attribute(_, name, ast.Store() | ast.Del()):
                if name not in ("data", "requires_grad"):
                    return True
            case ast.Subscript(owner, _, ast.Store() | ast.Del()):
                if last_name(owner) not in ("data", "weight", "bias"):
                    return True
            case ast.Yield():
                return True
            case ast.Call(callee) if not _LEAVES_STRUCTURE.search(name := last_name(callee) or ""):
                values = (getattr(callee, "value", None), *node.args, *node.keywords)
                handed = (each.value if type(each) is ast.keyword else each for each in values)
                if _UNHOOKS.search(name) or any(getattr(e, "id", "") in given for e in handed):
                    return True
    return False


def skips(function: Function, module: Instance, site: Site) -> bool:
    """Whether a function need not be run on every layer, once what it may set is forgotten."""
    if not may_restructure(function.node):
        return True
    writes = writes_of(function.node)
    if writes.computes_names or any(map(_HOOKS.search, writes.attributes | writes.called)):
        return False
    _after_running(layers.descendants(module), (), site, function)
    return True


def forget(owner: Value, name: str | None, site: Site) -> None:
    """Take an attribute or an item to be unknown from now on; without a name, all of them."""
    changed = Unknown("may have been changed")
    match owner:
        case Instance(attributes=attributes):
            for each in [name] if name else list(attributes):
                before = attributes.get(each) or Slot(changed, site)
                attributes[each] = before._replace(value=Unknown(changed.reason))
            owner.open |= name is None
        case Class(variables=variables):
            variables.update(dict.fromkeys([name] if name else list(variables), changed))
        case Entries(entries):
            for key in entries.keys() & {name} if name else entries:
                entries[key] = entries[key][0], Unknown(changed.reason)
            owner.exact = False
        case Items():
            owner.items, owner.exact = [changed], False


def after_method(modules: tuple[Instance, ...], name: str, site: Site) -> None:
    """Allow for a call of a method on any module beneath these."""
    if modules:
        _after_running(layers.descendants(*modules), _DISPATCHED.get(name, (name,)), site)


def after_module_method(module: Instance, name: str, site: Site) -> None:
    """Allow for what one of `nn.Module`'s own methods leaves to the classes of the submodules."""
    if name in _DISPATCHED:
        after_method((module,), name, site)


def after_copying(copies: tuple[Instance, ...], site: Site) -> None:
    """A class may choose the state that a copy gets."""
    modules = layers.descendants(*copies)
    _after_running(modules, ("__deepcopy__", "__setstate__"), site)
    for module in modules:
        if lineage.find(module.cls, "__getstate__"):
            forget(module, None, site)


def after_access(part: Unknown, name: str, site: Site) -> None:
    """Allow for the use of an attribute of what may be any of some submodules."""
    if name in ("weight", "bias", "data"):
        return
    modules = layers.descendants(*part.among)
    after_method(part.among, name, site)
    for module in modules:
        if name in _REPLACING:
            _forget_children(module, site)
        elif name.endswith("hooks"):
            module.unhook()


def after_unknown_call(arguments: Arguments, run: Run) -> None:
    """Allow for a function that cannot be read, and that is given modules."""
    given = modules_in(*arguments.positional, *arguments.keywords.values())
    if not given:
        return
    site = arguments.site
    name = last_name(getattr(site.node, "func", site.node)) or ""
    # One that is called for its result leaves the original as it is.
    converts = _CONVERTS.search(name) and type(outline(site.source).parent(site.node)) is ast.Expr
    if run.constructing and not (converts or _UNHOOKS.search(name)):
        return
    modules = layers.descendants(*given)
    if not run.constructing:
        _after_running(modules, (*_CALLING, *_LOADING, "train"), site)
    for module in modules:
        if converts:
            _forget_children(module, site)
        if converts or _UNHOOKS.search(name):
            module.unhook()


def after_unfinished(function: Function, arguments: Arguments) -> None:
    """Allow for the rest of a function that was cut short at a limit."""
    if function.name != "__init__" and may_restructure(function.node):
        for module in modules_in(*arguments.positional, *arguments.keywords.values()):
            module.unhook()
            forget(module, None, arguments.site)


def before_write(owner: Value, key: Value | slice, value: Value, site: Site, run: Run) -> None:
    """Allow for setting an attribute or an item, where the module or the name is not known."""
    name = None if isinstance(key, slice) else text_of(key)
    if isinstance(owner, Unknown):
        modules = layers.descendants(*owner.among)
    elif isinstance(owner, Instance) and isinstance(key, Unknown | slice):
        modules = [owner]
    else:
        return
    # Constructors, and loops that number their layers, add names rather than use them again.
    adds = run.constructing or getattr(key, "reason", "") == "formatted string"
    for module in modules:
        if name:
            forget(module, name, site)
        elif not isinstance(key, slice) and kind_of(key) is not int and adds:
            module.open = True
        elif isinstance(value, Instance) and value.is_module:
            _forget_children(module, site)
        else:
            forget(module, None, site)


def _forget_children(module: Instance, site: Site) -> None:
    module.open = True
    for name in lineage.contents(module):
        forget(module, name, site)


def _after_running(
    modules: list[Instance], entries: tuple[str, ...], site: Site, *functions: Value
) -> None:
    own = dict.fromkeys(module.cls for module in modules if type(module.cls) is Class)
    classes = dict.fromkeys(e for cls in own for e in getattr(cls, "mro", ()) if type(e) is Class)
    runs_forward = "forward" in entries
    hooks = [hook.function for module in modules for hook in module.hooks if runs_forward]
    hooks += functions
    hooks += (each for module in modules for each in module.loaders if _LOADING[0] in entries)
    reached = list(_reached(classes, entries, filter(None, map(layers.function_in, hooks))))
    for module in modules:
        module.called |= runs_forward
    for function in reached:
        writes = writes_of(function.node)
        if not (writes.own or writes.others or writes.filled or writes.computes_names):
            continue
        for module in modules:
            is_receiver = not function.owner or function.owner in getattr(module.cls, "mro", ())
            names = writes.others | writes.own if is_receiver else writes.others
            # What is set on some other object is taken to be for a module that has the name.
            certain = writes.own if is_receiver and function.owner else frozenset()
            for name in sorted(certain | (names & module.attributes.keys())):
                forget(module, name, site)
            module.open |= is_receiver and (writes.computes_names or bool(writes.own - certain))
            for name in writes.filled & module.attributes.keys() if is_receiver else ():
                forget(module.attributes[name].value, None, site)
    for function in reached:
        writes = writes_of(function.node)
        if any(map(_UNHOOKS.match, writes.attributes | writes.called)):
            for module in modules:
                module.unhook()
            break


def _reached(
    classes: Collection[Class], entries: tuple[str, ...], others: Iterable[Function]
) -> Iterator[Function]:
    """The methods of these names, and the methods and functions that those may call."""
    asked = {"__init__"}

    def methods(names: Iterable[str]) -> list[Function]:
        new = set(names) - asked
        asked.update(new)
        found = (
            cls.variables[each] for cls in classes for each in sorted(cls.variables.keys() & new)
        )
        return [each.original for each in found if isinstance(each, Function)]

    pending = [*others, *methods(entries)]
    seen = set()
    for function in pending:
        if function.node in seen:
            continue
        seen.add(function.node)
        yield function
        writes = writes_of(function.node)
        pending += methods(writes.attributes)
        found = map(function.frame.find, sorted(writes.called))
        pending += (each.original for each in found if isinstance(each, Function))
