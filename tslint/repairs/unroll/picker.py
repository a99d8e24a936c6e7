"""The method that picks a submodule: as before in eager mode, and by a loop when scripted."""

import ast
from textwrap import indent
from typing import NamedTuple

from tslint.infer import types
from tslint.infer.script.module_types import ModuleType
from tslint.repairs.annotate.spelling import spelled
from tslint.repairs.building import SCRIPTING
from tslint.repairs.context import Context
from tslint.repairs.unroll.candidates import telling_apart, values_of
from tslint.repairs.unroll.containers import free_name, is_sequence, item_name
from tslint.repairs.unroll.paths import Step, modules_at
from tslint.syntax.nodes import is_none, last_name


class _Search(NamedTuple):
    """A loop over the candidates for one key."""

    key: str
    key_type: str
    header: str
    test: str
    error: str


class _Names(list[str]):
    def new(self, *wanted: str) -> str:
        self.append(free_name(ast.Module([], []), *wanted, taken=self))
        return self[-1]


def picker(ctx: Context, path: list[Step], call: ast.Call | None) -> str | None:
    """The method's code, with `{name}` for its name. It takes the keys, then the call's values."""
    names, formals = _Names(["self"]), ["self"]
    eager = scripted = "self"
    loops: list[str] = []
    for place, step in enumerate(path):
        if not step.varies:
            eager, scripted = step.code(eager), step.code(scripted)
            continue
        owners = modules_at(ctx, path[:place])
        item = names.new(item_name(path[place - 1].node) if place else "member", "part")
        if not (search := _search(owners, step, scripted, item, names)):
            return None
        last = call if step is path[-1] else None
        tests = telling_apart(ctx, owners, modules_at(ctx, path), last, item) if last else []
        if tests is None:
            return None
        formals.append(f"{search.key}: {search.key_type}")
        loops += [search.header, f"if {' and '.join([*tests, search.test])}:"]
        eager, scripted, error = step.code(eager, search.key), item, f"{search.error}({search.key})"
    given = f"({', '.join(_passed(ctx, call, names, formals))})" if call else ""
    lines = [
        f"if not {SCRIPTING}:\n    return {eager}{given}",
        "# TorchScript can pick a submodule only with a literal.",
        *(
            "    " * depth + line
            for depth, line in enumerate([*loops, f"return {scripted}{given}"])
        ),
        f"raise {error}",
    ]
    # With nothing to loop over, the compiler would take the result for None.
    is_empty = call and not any(each.items() for each in owners)
    result = f" -> {spelled(types.TENSOR, ctx.site, ctx.compiler)}" if is_empty else ""
    return f"def {{name}}({', '.join(formals)}){result}:\n" + indent("\n".join(lines), "    ")


def _search(
    owners: list[ModuleType], step: Step, holder: str, item: str, names: _Names
) -> _Search | None:
    kind = owners[0].container if owners and step.how == "item" else None
    if kind and all(map(is_sequence, owners)):
        key, counter = names.new("index", "inner_index"), names.new("i", "j")
        # A scripted ParameterList has no length.
        test = f"{key} in ({counter}, {counter} - len({holder}))"
        test = f"{counter} == {key}" if kind == "ParameterList" else test
        header = f"for {counter}, {item} in enumerate({holder}):"
        return _Search(key, "int", header, test, "IndexError")
    meant = {m.slot.kind for e in owners for n, m in e.members.items() if step.may_mean(n, e)}
    if kind == "ModuleDict":
        listing = "items"
    elif step.how != "item" and ("module" in meant or meant == {"buffer"}):
        listing = "named_children" if "module" in meant else "named_buffers"
    else:
        return None
    key, name = names.new("key", "inner_key"), names.new("name", "inner_name")
    header = f"for {name}, {item} in {holder}.{listing}():"
    error = "AttributeError" if step.how == "getattr" else "KeyError"
    return _Search(key, "str", header, f"{name} == {key}", error)


def _passed(ctx: Context, call: ast.Call, names: _Names, formals: list[str]) -> list[str]:
    """The call's arguments as the method hands them on. Each but None adds a parameter."""
    values = values_of(call)
    keywords = [None] * len(call.args) + [each.arg for each in call.keywords]
    passed = []
    for keyword, value in zip(keywords, values, strict=True):
        name = "None"
        if not is_none(value):
            # With one argument the name says nothing, and calls that differ in it share a method.
            wanted = keyword or (values[1:] and last_name(value))
            name, kind = names.new(wanted or "x", "y", "z"), ctx.type_of(value)
            annotation = kind != types.TENSOR and spelled(kind, ctx.site, ctx.compiler)
            formals.append(f"{name}: {annotation}" if annotation else name)
        passed.append(f"{keyword}={name}" if keyword else name)
    return passed
