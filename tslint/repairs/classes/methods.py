"""Adding a method to a module's class, once."""

import ast
import re
from collections.abc import Collection, Iterable, Sequence

from tslint.intents import MARK, AddMethod, InsertBefore, Intent
from tslint.repairs.classes.hierarchy import Hierarchy
from tslint.spans import Span
from tslint.syntax.nodes import is_same, method_named, methods_of

_PREPARE = "__prepare_scriptable__"
_REFERENCE = re.compile(f"{MARK}ref ([\\w.]+){MARK}")


def add_method(
    classes: Hierarchy,
    wanted: Sequence[str],
    template: str,
    subjects: Collection[str],
    taken: Collection[str] = (),
) -> tuple[str, list[Intent]]:
    """A method's name, and what defines it unless an earlier fix has.

    The template has `{name}` for the name. `subjects` are as for `Hierarchy.told_apart`.
    """
    wanted = classes.told_apart(wanted, subjects)
    stems = tuple(each.lstrip("_") for each in wanted)
    gist = _gist(_parsed(template.replace("{name}", "_")).body[0])
    for method in methods_of(classes.node):
        is_alike = method.name.lstrip("_").startswith(stems) and _gist(method) == gist
        if is_alike and len(classes.defining(method.name)) == 1:
            return method.name, []
    name = classes.fresh(*wanted, taken=taken)
    return name, [AddMethod(classes.cls.site.span, template.replace("{name}", name))]


def on_scripting(classes: Hierarchy, *lines: str) -> list[Intent] | None:
    """Have torch run some lines just before it scripts an instance."""
    # Older releases do not call the method.
    if classes.cls.frame.namespace.program.table.version < (1, 13):
        return None
    match classes.defining(_PREPARE), method_named(classes.node, _PREPARE):
        case [], _:
            return [_preparation(classes.cls.site.span, lines)]
        case [_], ast.FunctionDef(body=[*earlier, ast.Return(ast.Name("self")) as last]):
            new = [e for e in lines if not any(is_same(_parsed(e).body, [s]) for s in earlier)]
            return [InsertBefore(classes.source.span(last), "\n".join(new))] if new else None
    return None


def as_one(intents: Iterable[Intent]) -> list[Intent]:
    """The intents of several fixes, with each class prepared for scripting by one method."""
    found: list[Intent] = []
    preparing: dict[Span, list[str]] = {}
    for each in dict.fromkeys(intents):
        if isinstance(each, AddMethod) and each.code.startswith(f"def {_PREPARE}("):
            preparing.setdefault(each.owner, []).extend(each.code.split("\n    ")[1:-1])
        else:
            found.append(each)
    return [*(_preparation(at, lines) for at, lines in preparing.items()), *found]


def _preparation(cls: Span, lines: Iterable[str]) -> AddMethod:
    return AddMethod(cls, "\n    ".join([f"def {_PREPARE}(self):", *lines, "return self"]))


def _parsed(code: str) -> ast.Module:
    return ast.parse(_REFERENCE.sub(r"\1", code))


def _gist(node: object) -> object:
    """A method but for its name, its annotations' spelling, and how its file imports things."""
    match node:
        case ast.FunctionDef(args=arguments, body=body, decorator_list=decorators):
            return _gist([decorators, arguments, body])
        case ast.arg(name, annotation):
            return name, annotation is None
        case ast.Attribute(ast.Name("builtins"), name) | ast.Name(name):
            return name
        case ast.Attribute(attr="is_scripting" | "unused" as name):
            return name
        case ast.AST():
            return type(node), [_gist(value) for _, value in ast.iter_fields(node)]
        case list():
            return list(map(_gist, node))
    return repr(node)
