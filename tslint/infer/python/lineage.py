"""What a class inherits, from source that is read and from torch's classes."""

from __future__ import annotations

from typing import Literal

from tslint.infer.python.values import Class, External, Instance, Slot, Unknown, Value
from tslint.tables import Class as LibraryClass
from tslint.tables import ModuleClass, Table

MODULE = External("torch.nn.Module")

ContainerKind = Literal["Sequential", "ModuleList", "ModuleDict", "ParameterList", "ParameterDict"]
_CONTAINERS: dict[str, ContainerKind] = {
    "torch.nn.Sequential": "Sequential",
    "torch.nn.ModuleList": "ModuleList",
    "torch.nn.ModuleDict": "ModuleDict",
    "torch.nn.ParameterList": "ParameterList",
    "torch.nn.ParameterDict": "ParameterDict",
}
# Bases that add nothing that the compiler sees.
_INERT = frozenset(["builtins.object", "abc.ABC", "typing.Generic", "typing.Protocol"])


def ancestry(cls: Value, table: Table) -> list[Value]:
    """A class and its ancestors."""
    if isinstance(cls, Class):
        return cls.mro
    if isinstance(cls, External):
        entry = table.lookup(cls.name)
        bases = entry.bases if isinstance(entry, LibraryClass) else ()
        return [cls, *map(External, bases)]
    return [cls]


def linearise(cls: Class, bases: list[Value], table: Table) -> list[Value]:
    """Python's C3 order, or depth first where that has no answer."""
    bases = [base for base in bases if not (isinstance(base, External) and base.name in _INERT)]
    if len(bases) == 1:
        return [cls, *ancestry(bases[0], table)]
    pending = [list(ancestry(base, table)) for base in bases] + [bases]
    order: list[Value] = [cls]
    while pending := [line for line in pending if line]:
        heads = (line[0] for line in pending)
        free = (head for head in heads if not any(head in line[1:] for line in pending))
        order.append(next(free, pending[0][0]))
        pending = [[each for each in line if each != order[-1]] for line in pending]
    return order


def inherits(cls: Class | External, *names: str) -> bool:
    """Whether a class of the user's descends from one of the named library classes."""
    ancestors = cls.mro if isinstance(cls, Class) else [cls]
    return any(isinstance(each, External) and each.name in names for each in ancestors)


def is_module(cls: Value, table: Table) -> bool:
    return MODULE in ancestry(cls, table)


def is_known(cls: Class | External, table: Table) -> bool:
    """Whether all that the class inherits is known."""
    return not any(
        isinstance(each, Unknown)
        or (isinstance(each, External) and each != MODULE and not _is_described(each, table))
        for each in ancestry(cls, table)
    )


def _is_described(cls: External, table: Table) -> bool:
    return cls.name == "torch.jit.ScriptModule" or table.module_class(cls.name) is not None


def library_base(cls: Class | External, table: Table) -> ModuleClass | None:
    """The nearest of torch's own module classes among the ancestors."""
    for each in ancestry(cls, table):
        if isinstance(each, External) and (details := table.module_class(each.name)):
            return details
    return None


def find(cls: Class | External, name: str) -> Value | None:
    """A class attribute that is defined in source."""
    for each in cls.mro if isinstance(cls, Class) else ():
        if isinstance(each, Class) and name in each.variables:
            return each.variables[name]
    return None


def provider(ancestors: list[Value], name: str, table: Table) -> Value | None:
    """The first of some ancestors that defines a name, or that is unknown and so may."""
    for each in ancestors:
        if isinstance(each, Class):
            if name in each.variables:
                return each
        elif not isinstance(each, External) or name == "__init__":
            return each
        elif details := table.module_class(each.name):
            if name in details.methods or name in details.class_attributes:
                return each
        elif each.name != "torch.jit.ScriptModule":
            return each
    return None


def container_kind(cls: Class | External) -> ContainerKind | None:
    for each in cls.mro if isinstance(cls, Class) else (cls,):
        if type(each) is External and each.name in _CONTAINERS:
            return _CONTAINERS[each.name]
    return None


def item_kind(cls: Class | External) -> Literal["parameter", "module"]:
    return "parameter" if (container_kind(cls) or "").startswith("Parameter") else "module"


def contents(instance: Instance) -> dict[str, Slot]:
    """The items of a container; of any other module, its submodules."""
    kind = item_kind(instance.cls)
    return {name: slot for name, slot in instance.attributes.items() if slot.kind == kind}
