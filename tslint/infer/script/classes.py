"""Classes that are not modules: script classes, dataclasses, named tuples, enums and interfaces."""

from __future__ import annotations

import ast
from typing import TYPE_CHECKING

from tslint.infer import problems, types
from tslint.infer.python import calls as python
from tslint.infer.python import lineage
from tslint.infer.python import values as eager
from tslint.infer.python.definitions import ENUMS
from tslint.infer.script import casting, hints, signatures
from tslint.infer.script.overloads import Formal, Overload
from tslint.infer.script.units import Unit
from tslint.infer.script.values import Origin, Typed
from tslint.infer.types import Type

if TYPE_CHECKING:
    from tslint.infer.script.compiler import Compiler


# Their subclasses are compiled like any class, and so inherit nothing.
_DICTS = ("builtins.dict", "collections.OrderedDict", "typing.TypedDict")


class ScriptClass(Unit):
    def __init__(self, cls: eager.Class) -> None:
        super().__init__()
        self.cls = cls
        self.type = Type("class", name=cls.name, definition=self)
        # What `__init__` assigns, or the fields of a dataclass or named tuple.
        self.attributes: dict[str, Typed] = {}
        self.constructor: Overload | None = None


def is_module_class(compiler: Compiler, cls: eager.Class) -> bool:
    return lineage.is_module(cls, compiler.table)


def is_exception(cls: eager.Class) -> bool:
    ancestors = (each.name for each in cls.mro if isinstance(each, eager.External))
    return any(name.endswith(("Error", "Exception", "Warning")) for name in ancestors)


def class_type(compiler: Compiler, cls: eager.Class) -> Type | None:
    """The type of a class's instances, which compiles the class. None if it can have none."""
    if cls in compiler.classes:
        return compiler.classes[cls].type
    if "interface" in cls.marks:
        return Type("interface", name=cls.name, definition=cls)
    if is_module_class(compiler, cls) or is_exception(cls):
        return None
    if lineage.inherits(cls, "torch.Tensor"):
        return types.TENSOR
    is_enum = lineage.inherits(cls, *ENUMS)
    foreign_base = _has_foreign_base(cls) and not lineage.inherits(cls, *_DICTS)
    if "ignore" in cls.marks or (foreign_base and not is_enum and "namedtuple" not in cls.marks):
        return types.UNKNOWN
    unit = compiler.classes[cls] = ScriptClass(cls)
    if is_enum:
        _enum(compiler, unit)
    elif "namedtuple" in cls.marks:
        unit.type = types.UNKNOWN
        formals = _fields(compiler, unit)
        names = tuple(unit.attributes)
        fields = tuple(formal.type for formal in formals)
        unit.type = types.bounded(Type("Tuple", fields, cls.name, names))
        unit.constructor = Overload(formals, unit.type)
    else:
        _script_class(compiler, unit)
    return unit.type


def _has_foreign_base(cls: eager.Class) -> bool:
    return any(not isinstance(each, eager.Class) for each in cls.mro)


def instance_type(compiler: Compiler, cls: eager.Class) -> Type | None:
    """The type of an attribute that holds an instance: None if its class does not compile."""
    if lineage.inherits(cls, *_DICTS):
        return types.UNKNOWN
    found = class_type(compiler, cls)
    unit = compiler.classes.get(cls)
    fails = unit and "script" not in cls.marks and any(part.errors for part, _ in unit.closure())
    return None if fails else found


def _enum(compiler: Compiler, unit: ScriptClass) -> None:
    members = [each for each in unit.cls.variables.values() if isinstance(each, eager.Member)]
    kinds = {casting.type_of(compiler, member.value) for member in members}
    value_type = kinds.pop() if len(kinds) == 1 else None
    if types.UNKNOWN not in kinds | {value_type} and value_type not in (
        types.INT,
        types.FLOAT,
        types.STR,
    ):
        unit.problems.append(problems.UnscriptableClass(unit.cls.site, unit.cls, "enum-values"))
    unit.type = unit.type._replace(kind="enum")
    unit.attributes = {"name": Typed(types.STR), "value": Typed(value_type or types.UNKNOWN)}


def _fields(compiler: Compiler, unit: ScriptClass) -> tuple[Formal, ...]:
    formals = []
    for name in python.field_names(unit.cls):
        owner = next(
            c for c in unit.cls.mro if isinstance(c, eager.Class) and name in c.annotations
        )
        site = owner.site.at(owner.annotations[name])
        if site.node is owner.node:
            field = Typed(types.TENSOR, Origin("field", site, name=name))
        else:
            assert isinstance(site.node, ast.expr)
            reader = hints.in_unit(compiler, unit, site, owner.frame)
            declared = reader._replace(evaluated=False).read(site.node)
            field = Typed(declared, Origin("annotation", site))
        unit.attributes[name] = field
        formals.append(Formal(name, field.type, name not in owner.variables, origin=field.origin))
    return tuple(formals)


def _script_class(compiler: Compiler, unit: ScriptClass) -> None:
    cls = unit.cls
    if "script" in cls.marks and len(cls.mro) > 1:
        unit.problems.append(problems.UnscriptableClass(cls.site, cls, "inherits"))
    if "dataclass" in cls.marks:
        if "script" not in cls.marks:
            unit.problems.append(problems.UnscriptableClass(cls.site, cls, "dataclass"))
        elif "default_factory" in cls.site.source.segment(cls.site.span):
            unit.problems.append(problems.UnscriptableClass(cls.site, cls, "factory"))
        if "__init__" not in cls.variables:
            unit.constructor = Overload(_fields(compiler, unit), unit.type)
    # Every method is compiled, whether or not it is called, and `__init__` goes first.
    for name in sorted(cls.variables, key=lambda name: name != "__init__"):
        method = cls.variables[name]
        if not isinstance(method, eager.Function) or isinstance(method.node, ast.Lambda):
            continue
        if method.marks & {"staticmethod", "classmethod", "ignore"}:
            continue
        if "unused" in method.marks:
            unit.reaches[signatures.stub(compiler, method, unit.type)] = cls.site
            continue
        if "property" in method.marks and name in listed(cls, "__jit_unused_properties__"):
            continue
        for function in filter(None, (method, method.setter)):
            compiled = compiler.function(function, unit.type)
            unit.reaches[compiled] = cls.site
            unit.problems += signatures.none_defaults(compiled.overload)
            if name == "__init__":
                formals, vararg = compiled.overload.formals, compiled.overload.vararg
                unit.constructor = Overload(formals, unit.type, vararg=vararg)


def listed(cls: eager.Class | eager.External, variable: str) -> frozenset[str]:
    """The names in a class-level list such as `__constants__`."""
    return names_in(lineage.find(cls, variable))


def names_in(value: eager.Value | None) -> frozenset[str]:
    items = value.items if isinstance(value, eager.Items) else []
    return frozenset(filter(None, map(eager.text_of, items)))
