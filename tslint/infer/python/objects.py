"""Reading and writing attributes."""

from __future__ import annotations

import ast
import math
from typing import TYPE_CHECKING

from tslint.infer.python import arrays, calls, changes, layers, lineage
from tslint.infer.python.frames import Frame, Run
from tslint.infer.python.values import (
    FALSE,
    TENSOR,
    Arguments,
    Bound,
    Class,
    Const,
    Declared,
    Entries,
    External,
    Function,
    Imported,
    Instance,
    Items,
    Member,
    NativeMethod,
    Partial,
    Slot,
    Super,
    Tensor,
    Unknown,
    Value,
    derived,
    kind_of,
    lifted,
    widened,
)
from tslint.syntax.sites import Site
from tslint.tables import Absent, Constant, Opaque

if TYPE_CHECKING:
    from tslint.infer.python.namespaces import Program

_HOOK_DICTS = {"_forward_hooks": "forward", "_forward_pre_hooks": "pre"}
_CONSTANTS: dict[str, Value] = {
    "typing.TYPE_CHECKING": FALSE,
    "numpy.newaxis": Const(None),
    **{
        f"{library}.{name}": Const(getattr(math, name))
        for library in ("math", "numpy")
        for name in ("pi", "e", "inf", "nan")
    },
}


def get_attribute(owner: Value, name: str, frame: Frame, node: ast.AST) -> Value | None:
    """None only if the attribute is known not to exist."""
    match owner:
        case Instance():
            return _of_instance(owner, name, frame, node)
        case External():
            return of_library(owner, name, frame.run.program)
        case Imported(namespace):
            assigned = frame.run.assigned(namespace, name)
            return assigned or namespace.attribute(name) or Unknown("not in the module")
        case Super(after, Instance(cls=Class() as cls) as instance) if after in cls.mro:
            rest = cls.mro[cls.mro.index(after) + 1 :]
            found = _inherited(rest, name, instance, frame, node)
            return found or NativeMethod(instance, name)
        case Class() if name == "__name__":
            return Const(owner.name)
        case Class():
            return _inherited(owner.mro, name, owner, frame, node)
        case Tensor():
            if name in ("data", "T", "mT", "real", "imag"):
                return TENSOR
            facts = frame.run.program.table.tensor
            is_method = name in facts.eager_names and name not in facts.eager_properties
            return NativeMethod(owner, name) if is_method else Unknown("tensor property")
        case Items(cls=Class() as cls) if name in (fields := calls.field_names(cls)):
            return owner.items[fields.index(name)]
        case Items(cls=Class() as cls) if name in ("_replace", "_asdict"):
            return NativeMethod(owner, name)
        case Items(cls=Class() as cls) if name == "_fields":
            return lifted(tuple(calls.field_names(cls)))
        case Const(None):
            return None
        case Items() | Entries() | Const() | Unknown(kind=type()):
            return _of_native(owner, name)
        case Member() if name in ("name", "value"):
            return Const(owner.name) if name == "name" else owner.value
        case Partial(function, given) if name in ("func", "keywords"):
            pairs = ((key, (Const(key), value)) for key, value in given.keywords.items())
            return function if name == "func" else Entries(dict(pairs), not given.more_keywords)
        case Function() if name == "__name__":
            return Const(owner.original.name)
        case _ if arrays.is_array(owner) and name in arrays.METHODS:
            return NativeMethod(owner, name)
        case Unknown(among=(_, *_)):
            changes.after_access(owner, name, frame.site(node))
            return derived("attribute of some module", None, owner)
        case Unknown(parameter=str(parameter)):
            return Unknown("attribute of a parameter", None, f"{parameter}.{name}")
    return Unknown("attribute of an unknown value")


def _of_native(owner: Items | Entries | Const | Unknown, name: str) -> Value | None:
    kind = kind_of(owner)
    # A float of unknown value may be NumPy's.
    is_numpy = name == "astype" and isinstance(owner, Unknown)
    if is_numpy or callable(getattr(kind, name, None)):
        return NativeMethod(owner, name)
    may_have = isinstance(owner, Items | Unknown) or hasattr(kind, name)
    return derived("attribute of a built-in type", None, owner) if may_have else None


def library_constant(external: External) -> Value | None:
    """The value of `math.pi` and the like."""
    return _CONSTANTS.get(external.name)


def of_library(owner: External, name: str, program: Program) -> Value | None:
    if name == "__name__":
        return Const(owner.name.rpartition(".")[2])
    found = program.external(f"{owner.name}.{name}")
    if found.name in program.patched:
        return Unknown("patched")
    if found.name in _CONSTANTS:
        return _CONSTANTS[found.name]
    match program.table.lookup(found.name):
        case Absent() if found.name != "torch.jit.script":
            return None
        case Constant(role=None, value=value):
            # Flags and versions depend on the machine.
            return lifted(value) if isinstance(value, float) else Unknown("torch's state")
        case Opaque(python_type="bool" | "int" | "str" | "TorchVersion"):
            return Unknown("torch's state")
    is_state = owner.name in ("sys", "os") and name not in ("environ", "getenv")
    return Unknown("the machine's state") if is_state else found


def _of_instance(instance: Instance, name: str, frame: Frame, node: ast.AST) -> Value | None:
    if slot := instance.attributes.get(name):
        return slot.value.value if isinstance(slot.value, Declared) else slot.value
    if name in _HOOK_DICTS:
        # Whoever holds these can remove or replace the hooks in them.
        _drop_hooks(instance, name)
        return Unknown("hooks")
    if name == "__class__":
        return instance.cls
    if instance.cls == layers.HANDLE:
        return NativeMethod(instance, name)
    if name == "__module__" and isinstance(instance.cls, Class):
        return Const(instance.cls.frame.namespace.name)
    if instance.is_module and (found := layers.attribute(instance, name)):
        return found
    ancestors = lineage.ancestry(instance.cls, frame.run.program.table)
    if found := _inherited(ancestors, name, instance, frame, node):
        return found
    if name in ("__dict__", "_parameters", "_buffers"):
        # Whoever holds these can add attributes unseen, and replace defaults.
        instance.open = True
        for key, held in instance.attributes.items() if name == "__dict__" else ():
            if held.kind == "plain" and isinstance(held.value, Const):
                instance.attributes[key] = held._replace(value=Unknown("overwritten"))
    elif instance.is_module and name in layers.MODULE_METHODS:
        return NativeMethod(instance, name)
    dynamic = instance.open or lineage.find(instance.cls, "__getattr__")
    return derived("attribute of an open object", None, instance) if dynamic else None


def _drop_hooks(module: Instance, holder: str) -> None:
    module.hooks = tuple(hook for hook in module.hooks if hook.kind != _HOOK_DICTS[holder])


def _inherited(
    ancestors: list[Value], name: str, receiver: Instance | Class, frame: Frame, node: ast.AST
) -> Value | None:
    owner = lineage.provider(ancestors, name, frame.run.program.table)
    if isinstance(owner, External) and isinstance(receiver, Instance):
        if receiver.is_module or name == "__init__":
            return NativeMethod(receiver, name, owner.name)
        if (owner.name, name) == ("torch.autograd.Function", "apply"):
            return External(f"{owner.name}.{name}")
    elif isinstance(owner, External):
        return External(f"{owner.name}.{name}")
    if not isinstance(owner, Class):
        return owner and Unknown("inherited from an unknown class")
    found = owner.variables[name]
    if not isinstance(found, Function) or "staticmethod" in found.marks:
        return found
    if "classmethod" in found.marks:
        return Bound(found, receiver.cls if isinstance(receiver, Instance) else receiver)
    if isinstance(receiver, Class):
        return found
    if found.marks & {"property", "cached_property"}:
        return calls.invoke(found, Arguments([receiver], {}, frame.site(node)), frame)
    return Bound(found, receiver)


def set_attribute(owner: Value, name: str, value: Value, site: Site, run: Run) -> None:
    if isinstance(owner, Class) and name == "__annotations__":
        annotate_by_dict(owner, site)
    elif isinstance(owner, Class):
        # Classes are shared between runs, so what one run stores must hold for all.
        owner.variables[name] = widened(value) if owner.variables.get(name) else value
    elif isinstance(owner, Imported):
        run.rebind(owner.namespace, name, value)
    elif isinstance(owner, Unknown):
        changes.before_write(owner, Const(name), value, site, run)
    if not isinstance(owner, Instance):
        return
    if name == "__class__":
        is_class = isinstance(value, Class | External)
        owner.cls = value if isinstance(value, Class | External) else lineage.MODULE
        owner.open |= not is_class
        # A parametrization is a property of a class that was made for it.
        owner.parametrizations = ()
        return
    if name in _HOOK_DICTS:
        _drop_hooks(owner, name)
        return
    declared = lineage.find(owner.cls, name)
    if isinstance(declared, Function) and declared.setter:
        frame = Frame(run, declared.frame.namespace, {})
        calls.invoke(declared.setter, Arguments([owner, value], {}, site), frame)
        return
    if run.repeating:
        value = widened(value)
    previous = owner.attributes.get(name)
    kind = previous.kind if previous else "plain"
    if owner.is_module:
        if isinstance(value, Instance) and value.is_module:
            kind = "module"
        elif isinstance(value, Tensor) and value.role != "plain":
            kind = value.role
        elif (
            isinstance(value, Unknown) and value.kind is None and lineage.container_kind(owner.cls)
        ):
            owner.open = True
    owner.attributes[name] = Slot(value, site, kind)


def annotate_by_dict(cls: Class, statement: Site) -> None:
    """`__annotations__ = {...}`, as code from before Python 3.6 has it."""
    match statement.node:
        case ast.Assign(value=ast.Dict(keys, annotations)) if statement.source is cls.site.source:
            for key, annotation in zip(keys, annotations, strict=True):
                if isinstance(key, ast.Constant) and isinstance(key.value, str):
                    cls.annotations[key.value] = annotation


def delete_attribute(owner: Value, name: str, site: Site, run: Run) -> None:
    changes.before_write(owner, Const(name), Unknown("deleted"), site, run)
    if isinstance(owner, Instance):
        owner.attributes.pop(name, None)
        if owner.layer:
            owner.layer = owner.layer._replace(deleted=(*owner.layer.deleted, (name, site)))


def named(dotted: str, frame: Frame) -> Value:
    """What a string such as `package.module.Class` names."""
    namespace = frame.namespace
    first, *rest = dotted.split(".")
    is_own = first in ("__main__", namespace.path.stem)
    found = Imported(namespace) if is_own else namespace.import_module(first) if first else None
    for name in rest:
        found = found and get_attribute(found, name, frame, namespace.source.tree)
    return found or Unknown("not found")
