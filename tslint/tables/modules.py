"""The module classes of `torch.nn`, as seen by building and scripting instances of them."""

from typing import Any, Literal, NamedTuple

from tslint.tables.signatures import (
    OPAQUE,
    PythonParameter,
    Signature,
    read_python_parameters,
    read_signatures,
    read_value,
)


class Attribute(NamedTuple):
    """An attribute of the sample instance."""

    # `unconvertible` exists in Python, but compiled code that reads it fails.
    kind: Literal[
        "parameter", "buffer", "submodule", "constant", "plain", "function", "unconvertible"
    ]
    # Its TorchScript type; a submodule's class or a function's name; else its Python type.
    type: str
    # Its value if that is a literal and no constructor argument was seen to change it.
    value: object = OPAQUE
    # The constructor parameter that it holds unchanged.
    copies: str | None = None
    # The type of its value, where an annotation says otherwise. A subclass can hide annotations.
    value_type: str | None = None


class Method(NamedTuple):
    """A method, compiled on the sample instance. It has no signature if it does not compile."""

    signatures: tuple[Signature, ...]
    # The attributes and methods of `self` that it uses, itself or through those methods.
    reads: frozenset[str] = frozenset()
    # Why it does not compile.
    reason: str | None = None
    # Whether it is left to Python, so that a module that calls it cannot be saved.
    stays_python: bool = False


class Variant(NamedTuple):
    """The sample instance with one constructor argument changed."""

    parameter: str
    # One of None, True, False, int, float, str, tuple[int], list[int], tuple[float], list[float].
    given: str
    value: object
    # `invalid`: it does not build or run in eager mode either.
    outcome: Literal["scripts", "rejected", "invalid"]
    # The attributes whose kind or type differs from the sample's; None for one that is missing.
    attributes: dict[str, Attribute | None]
    # The signatures of `forward`, if they differ from the sample's.
    forward: tuple[Signature, ...] | None
    # What the compiler said, if it was rejected.
    reason: str | None


class ModuleClass(NamedTuple):
    name: str
    # Its ancestors in resolution order, up to `torch.nn.Module`.
    bases: tuple[str, ...]
    constructor: tuple[PythonParameter, ...]
    # The names in `__constants__`.
    constants: frozenset[str]
    # The class-level annotations that the compiler reads; None for one that is no script type.
    annotations: dict[str, str | None]
    # The arguments that the sample was built with, beyond the defaults; None if it has no sample.
    sample: dict[str, object] | None
    attributes: dict[str, Attribute]
    # Inherited methods too, except those of `torch.nn.Module`, which has an entry of its own.
    methods: dict[str, Method]
    # Everything else in its class body or its ancestors': properties and class attributes.
    class_attributes: frozenset[str]
    variants: tuple[Variant, ...]
    # Why the sample does not script, or None if it does.
    reason: str | None

    @property
    def forward(self) -> tuple[Signature, ...] | None:
        """The overloads of `forward`, or None if there is none that compiles."""
        method = self.methods.get("forward")
        return method.signatures or None if method else None

    def default(self, parameter: str) -> object:
        return next((each.default for each in self.constructor if each.name == parameter), OPAQUE)

    def variant(self, parameter: str, given: str) -> Variant | None:
        """What was seen for such an argument, or None if none was tried."""
        found = (v for v in self.variants if (v.parameter, v.given) == (parameter, given))
        return next(found, None)


def read_module_class(name: str, stored: dict[str, Any]) -> ModuleClass:
    sample = stored.get("sample")
    return ModuleClass(
        name,
        tuple(stored["bases"]),
        read_python_parameters(stored["constructor"]),
        frozenset(stored["constants"]),
        stored["annotations"],
        None if sample is None else {key: read_value(value) for key, value in sample.items()},
        {key: _read_attribute(each) for key, each in stored.get("attributes", {}).items()},
        {key: _read_method(each) for key, each in stored.get("methods", {}).items()},
        frozenset(stored["class_attributes"]),
        tuple(map(_read_variant, stored.get("variants", ()))),
        stored.get("reason"),
    )


def _read_attribute(stored: dict[str, Any]) -> Attribute:
    return Attribute(
        stored["kind"],
        stored["type"],
        read_value(stored.get("value", OPAQUE)),
        stored.get("copies"),
        stored.get("value_type"),
    )


def _read_method(stored: dict[str, Any]) -> Method:
    return Method(
        read_signatures(stored.get("signatures", [])),
        frozenset(stored.get("reads", ())),
        stored.get("reason"),
        stored.get("stays_python", False),
    )


def _read_variant(stored: dict[str, Any]) -> Variant:
    changed = stored.get("attributes", {})
    return Variant(
        stored["parameter"],
        stored["given"],
        read_value(stored["value"]),
        stored["outcome"],
        {name: _read_attribute(each) if each else None for name, each in changed.items()},
        read_signatures(stored["forward"]) if "forward" in stored else None,
        stored.get("reason"),
    )
