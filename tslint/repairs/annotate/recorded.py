"""The types that a run of the examples showed, as the compiler would have them."""

from collections.abc import Iterable

from tslint.diagnostics import Definition
from tslint.infer import types
from tslint.infer.python import values as eager
from tslint.infer.script import classes
from tslint.infer.script.compiler import Compiler
from tslint.infer.script.units import Compiled
from tslint.infer.types import Type
from tslint.project.observations import ValueType
from tslint.repairs.annotate.joining import UNTYPED, join

_PLAIN = {
    **{str(each): each for each in (types.TENSOR, *types.OF_PYTHON_TYPE.values())},
    "torch.dtype": types.INT,
    "torch.device": types.DEVICE,
    "numpy.int64": types.INT,
    "numpy.float64": types.FLOAT,
}


def of_parameter(compiler: Compiler, unit: Compiled, name: str) -> list[Type]:
    return _types(compiler, compiler.program.project.observed.parameter(_definition(unit), name))


def of_variable(compiler: Compiler, unit: Compiled, name: str) -> list[Type]:
    """All that it held at any time."""
    return _types(compiler, compiler.program.project.observed.local(_definition(unit), name))


def of_attribute(compiler: Compiler, cls: eager.Class, name: str) -> list[Type]:
    owner = Definition(cls.site.source.path, cls.name)
    return _types(compiler, compiler.program.project.observed.attribute(owner, name))


def _definition(unit: Compiled) -> Definition:
    return Definition(unit.site.source.path, unit.function.original.qualified_name)


def _types(compiler: Compiler, seen: Iterable[ValueType]) -> list[Type]:
    return sorted((_type(compiler, each) for each in seen), key=str)


def _type(compiler: Compiler, seen: ValueType) -> Type:
    if seen.definition:
        cls = compiler.program.namespace(seen.definition.path).lookup(seen.definition.name)
        return (isinstance(cls, eager.Class) and classes.class_type(compiler, cls)) or UNTYPED
    if seen.name in ("List", "Tuple", "Dict"):
        return Type(seen.name, tuple(join(_types(compiler, part)) for part in seen.parts))
    return _PLAIN.get(seen.name, UNTYPED)
