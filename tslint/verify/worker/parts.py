"""Compiling one part of a root by itself, while other parts still fail."""

from __future__ import annotations

import inspect
import io
from contextlib import suppress
from typing import TYPE_CHECKING, Any, Iterator, Mapping

import torch

from . import deferral, instances
from .errors import described
from .programs import Workspace, remember
from .serving import report
from .signatures import TYPE_NAMES
from .stages import report_failure

if TYPE_CHECKING:
    from .messages import PartRequest, Recipe

_NAME = "stand_in"
_MAX_INSTANCES = 6


def run(workspace: Workspace, request: PartRequest) -> None:
    """A part is a module, one of its methods, a function, or the `source` put in place of one."""
    report(doing="build")
    try:
        targets = _targets(workspace, request)
    except (Exception, SystemExit) as error:
        report(unbuilt=[described(workspace.cause(error), workspace)])
        return
    report(doing="script")
    try:
        for target in targets:
            scripted = deferral.compile_script(target)
            if not isinstance(target, type):
                torch.jit.save(scripted, io.BytesIO())
    except Exception as error:
        report_failure("script", error, workspace)
    else:
        report(passed=["script"])


def _targets(workspace: Workspace, request: PartRequest) -> list[Any]:
    part = request["part"]
    recipe: Recipe = {
        "kind": "value",
        "path": part["path"],
        "module": part["module"],
        "name": part["name"],
        "ordinal": 0,
        "argument": 0,
        "rows": (0, 0),
        "type": None,
        "arguments": {},
    }
    if part["source"] and "(self" not in part["source"] and "<locals>" not in part["name"]:
        return [_written(part["source"], next(instances.builders(workspace, recipe, 0)).build())]
    root = _first_built(
        workspace, request["recipes"], request["configuration"], request["arguments"]
    )
    *outer, last = part["name"].split(".")
    owner_name = (outer[-1] if outer else None) if part["kind"] == "function" else last
    modules = root.modules() if isinstance(root, torch.nn.Module) else ()
    owners = [each for each in modules if _base_named(type(each), owner_name)]
    if not owners:
        if inspect.isfunction(root) and root.__name__ == last:
            return [_written(part["source"], root) if part["source"] else root]
        if owner_name and part["kind"] == "function":
            recipe["name"] = ".".join(outer)
        found = next(instances.builders(workspace, recipe, 0)).build()
        if not (isinstance(found, type) and issubclass(found, torch.nn.Module)):
            function = getattr(found, last) if outer and part["kind"] == "function" else found
            return [_written(part["source"], function) if part["source"] else found]
        guessed: Recipe = {**recipe, "kind": "maker"}
        built = _first_built(workspace, [guessed] if request["may_build"] else [], 0, None)
        owners = [_blank(found) if built is None else built]
    owners = owners[:_MAX_INSTANCES]
    if part["kind"] == "class":
        return [_isolated(each, _Bare.forward) for each in owners] if part["bare"] else owners
    function = _unwrapped(vars(_base_named(type(owners[0]), owner_name))[last])
    if part["source"]:
        function = _written(part["source"], function)
    if "self" not in function.__code__.co_varnames[:1]:
        return [function]
    for each in owners if part["stubs"] else ():
        _stub_layers(each)
    return [_isolated(_without_other_layers(each, function), function) for each in owners]


class _Bare(torch.nn.Module):
    # A method needs no annotation for `self`, and so no comment for mypy, which torch 1.4 would
    # take for the types of the parameters.
    def forward(self) -> None:
        pass


class _Stub(torch.nn.Module):
    def forward(self, x: torch.Tensor, a: Any = None, b: Any = None, c: Any = None) -> torch.Tensor:
        return x


def _stub_layers(module: Any) -> None:
    for name, layer in module._modules.items():
        if type(layer).__module__ == torch.nn.Sequential.__module__:
            _stub_layers(layer)
        elif layer is not None:
            layer._forward_pre_hooks.clear()
            if not type(layer).__module__.startswith("torch."):
                module._modules[name] = _Stub()


def _first_built(
    workspace: Workspace,
    recipes: list[Recipe],
    configuration: int,
    arguments: Mapping[str, str] | None,
) -> Any:
    for recipe in recipes:
        with suppress(Exception, SystemExit):
            return next(instances.built(workspace, recipe, configuration, arguments))[1]
    return None


def _blank(kind: type) -> Any:
    module: Any = object.__new__(kind)
    torch.nn.Module.__init__(module)
    return module


def _base_named(kind: type, name: str | None) -> type | None:
    named = (each for each in kind.__mro__ if each.__name__ == name)
    return next((each for each in named if not each.__module__.startswith("torch.")), None)


def _unwrapped(member: Any) -> Any:
    return inspect.unwrap(getattr(member, "__func__", None) or getattr(member, "fget", member))


def _written(source: str, original: Any) -> Any:
    """The function in `source`, among the globals and the closure of the one that it stands for."""
    original = _unwrapped(original)
    namespace = {**TYPE_NAMES, **original.__globals__}
    namespace.update(inspect.getclosurevars(original).nonlocals)
    remember(f"{_NAME}.py", source)
    exec(compile(source, f"{_NAME}.py", "exec", dont_inherit=True), namespace)
    return namespace[_NAME]


def _without_other_layers(module: Any, function: Any) -> Any:
    """Every layer is compiled, called or not."""
    used = set(_names_used(function, type(module), set()))
    is_container = isinstance(module, (torch.nn.Sequential, torch.nn.ModuleList))
    if "getattr" not in used and not is_container:
        for name in set(module._modules) - used:
            del module._modules[name]
    return module


def _isolated(module: Any, function: Any) -> Any:
    """The module with `function` as its `forward`, and without hooks or other properties."""
    kind: Any = type(module)
    module._forward_hooks.clear()
    module._forward_pre_hooks.clear()
    members = {name: inspect.getattr_static(kind, name) for name in dir(kind)}
    changes = {
        "__module__": kind.__module__,
        "__jit_unused_properties__": [
            name
            for name, each in members.items()
            if isinstance(each, property) and name not in function.__code__.co_names
        ],
        "forward": function,
    }
    module.__class__ = type(kind)(kind.__name__, (kind,), changes)
    return module


def _names_used(function: Any, kind: type, seen: set[str]) -> Iterator[str]:
    """The attribute names in a function and in the methods that it may call."""
    pending = [function.__code__]
    while pending:
        code = pending.pop()
        pending += filter(inspect.iscode, code.co_consts)
        for name in set(code.co_names) - seen:
            seen.add(name)
            yield name
            method = _unwrapped(inspect.getattr_static(kind, name, None))
            if inspect.isfunction(method):
                yield from _names_used(method, kind, seen)
