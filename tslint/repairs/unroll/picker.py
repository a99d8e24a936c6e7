"""The method that picks a submodule: as before in eager mode, and by a loop when scripted."""

import ast
from textwrap import indent
from typing import Literal, NamedTuple

from tslint.infer import types
from tslint.infer.script.module_types import ModuleType
from tslint.repairs.annotate.spelling import spelled
from tslint.repairs.building import SCRIPTING
from tslint.repairs.context import Context
from tslint.repairs.unroll.candidates import telling_apart, values_of
from tslint.repairs.unroll.containers import free_name, is_dense, is_listed, item_name, submodules
from tslint.repairs.unroll.paths import Step, modules_at, taken
from tslint.syntax.nodes import is_none, last_name

# What is done with the end of a path.
Use = ast.Call | Literal["value", "length", "presence"]
_FORMS = {"value": "{}", "length": "len({})", "presence": "{} is not None"}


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


def picker(ctx: Context, path: list[Step], use: Use) -> str | None:
    """The method's code, with `{name}` for its name. It takes the keys, then a call's values."""
    names, formals = _Names(["self"]), ["self"]
    eager = scripted = "self"
    loops: list[str] = []
    call = use if isinstance(use, ast.Call) else None
    # A loop is compiled for all its items, of which the path means only some.
    compiled = modules_at(ctx, [])
    for place, step in enumerate(path):
        owners, compiled = compiled, taken(compiled, step)
        if not _is_searched(step, owners):
            eager, scripted = step.code(eager), step.code(scripted)
            continue
        holder = path[place - 1] if place else None
        wanted = "member" if not holder else "layer" if holder.varies else item_name(holder.node)
        item = names.new(wanted, "part")
        if not (search := _search(owners, step, scripted, item, names)):
            return None
        meant, tests = modules_at(ctx, path[: place + 1]), list[str]()
        compiled = [each for owner in owners for each in submodules(owner)]
        if step is path[-1] and call:
            if (apart := telling_apart(ctx, owners, meant, call, item)) is None:
                return None
            tests = apart
        elif member := _needed(path[place + 1 :], use, compiled):
            tests = [f'hasattr({item}, "{member}")']
            compiled = [each for each in compiled if member in each.members]
        if step is path[-1] and use == "presence":
            if search.error != "IndexError" or loops:
                return None
            within = f"-len({scripted}) <= {search.key} < len({scripted})"
        formals += [f"{search.key}: {search.key_type}"] * step.varies
        loops += [search.header, f"if {' and '.join([*tests, search.test])}:"]
        eager, scripted = step.code(eager, search.key), item
        error = f"{search.error}({search.key})"
    form = f"{{}}({', '.join(_passed(ctx, call, names, formals))})" if call else _FORMS[str(use)]
    found = "True" if use == "presence" else form.format(scripted)
    lines = [
        f"if not {SCRIPTING}:\n    return {form.format(eager)}",
        "# TorchScript can pick a submodule only with a literal.",
        *("    " * depth + line for depth, line in enumerate([*loops, f"return {found}"])),
        *([f"if {within}:\n    return False"] if use == "presence" else []),
        f"raise {error}",
    ]
    # With nothing to loop over, the compiler would take the result for None.
    is_empty = call and not compiled
    result = f" -> {spelled(types.TENSOR, ctx.site, ctx.compiler)}" if is_empty else ""
    return f"def {{name}}({', '.join(formals)}){result}:\n" + indent("\n".join(lines), "    ")


def chooser(ctx: Context, modules: list[ast.expr], call: ast.Call) -> str:
    """The code of a method that calls one of some modules, by its position among them."""
    formals = ["self", "index: int"]
    given = ", ".join(_passed(ctx, call, _Names(["self", "index"]), formals))
    arms = (
        f"    if index in ({n}, {n - len(modules)}):\n        return {ast.unparse(each)}({given})\n"
        for n, each in enumerate(modules)
    )
    return f"def {{name}}({', '.join(formals)}):\n{''.join(arms)}    raise IndexError(index)"


def _is_searched(step: Step, owners: list[ModuleType]) -> bool:
    """A literal index is compiled for each container, and passes over the gaps in one."""
    if step.varies or not isinstance(step.literal, int):
        return step.varies
    return not all(is_dense(e) and any(step.may_mean(n, e) for n in e.items()) for e in owners)


def _needed(rest: list[Step], use: Use, modules: list[ModuleType]) -> str | None:
    """The member that what follows needs, if some of the modules lack it."""
    if rest and rest[0].how == "attribute":
        name = str(rest[0].literal)
        return None if all(name in each.members for each in modules) else name
    has_items = bool(rest) or use == "length"
    return "0" if has_items and not all(each.container for each in modules) else None


def _search(
    owners: list[ModuleType], step: Step, holder: str, item: str, names: _Names
) -> _Search | None:
    kind = owners[0].container if owners and step.how == "item" else None
    if kind and all(map(is_listed, owners)):
        key = names.new("index", "inner_index") if step.varies else str(step.literal)
        if not all(map(is_dense, owners)):
            name = names.new("name", "inner_name")
            header = f"for {name}, {item} in {holder}.named_children():"
            test = f"int({name}) in ({key}, {key} + len({holder}))"
            test = f'{name} == "{key}"' if key.isdigit() else test
            is_numbered = all(each.container == "ModuleList" for each in owners)
            return _Search(key, "int", header, test, "IndexError") if is_numbered else None
        counter = names.new("i", "j")
        # A scripted ParameterList has no length.
        test = f"{key} in ({counter}, {counter} - len({holder}))"
        test = f"{counter} == {key}" if kind == "ParameterList" or key.isdigit() else test
        header = f"for {counter}, {item} in enumerate({holder}):"
        return _Search(key, "int", header, test, "IndexError")
    meant = {m.slot.kind for e in owners for n, m in e.members.items() if step.may_mean(n, e)}
    if kind == "ModuleDict" and step.varies:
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
