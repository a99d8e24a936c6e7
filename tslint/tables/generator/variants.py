"""What becomes of a module when one constructor argument has another value or type."""

from __future__ import annotations

from typing import Any

from .attributes import attributes, literal_attributes
from .literals import OPAQUE, stored
from .methods import ask_method
from .probing import complaint, first_sentence, isolated, jit_script, torch
from .samples import SIZE, constructor_parameters, sample_inputs

_LENGTHS = (2, 1, 3, 4, 6)
_WORDS = ["same", "relu", "max", "sum", "bilinear", "reflect", "tanh"]


def _candidates(usual: Any) -> dict[str, list[Any]]:
    """For each type, values in the order that they are likely to suit the parameter."""
    whole = [usual] if type(usual) is int else []
    whole += [SIZE, 2, 1, 0]
    real = [float(usual)] if type(usual) in (int, float) else []
    real += [0.5, 2.0]
    ints = [(item,) * length for item in (whole[0], 1) for length in _LENGTHS]
    floats = [(item,) * length for item in real[-2:] for length in _LENGTHS]
    return {
        "None": [None],
        "True": [True],
        "False": [False],
        "int": whole,
        "float": real,
        "str": [usual, *_WORDS] if type(usual) is str else _WORDS,
        "tuple[int]": ints,
        "list[int]": [list(each) for each in ints],
        "tuple[float]": floats,
        "list[float]": [list(each) for each in floats],
    }


class Study:
    """Varies the arguments of one sample, one at a time."""

    def __init__(self, cls: Any, arguments: dict[str, Any], canonical: dict[int, str]) -> None:
        self.cls, self.arguments, self.canonical = cls, arguments, canonical
        self.sample = cls(**arguments)
        self.inputs = sample_inputs(cls(**arguments))
        self.attributes = attributes(self.sample, canonical)
        self.forward = isolated(lambda: ask_method(self.sample, "forward").signatures)
        # The recurrent layers pass `**kwargs` on to their base class.
        hidden = any(each.kind is each.VAR_KEYWORD for each in constructor_parameters(cls))
        owner = cls.__mro__[1] if hidden and arguments else cls
        self.usual = {
            each.name: arguments.get(each.name, each.default)
            for each in constructor_parameters(owner)
            if each.kind in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY)
            and each.name not in ("device", "dtype")
            and (each.name in arguments or each.default is not each.empty)
        }

    def _build(self, parameter: str, value: Any) -> Any:
        try:
            return self.cls(**{**self.arguments, parameter: value})
        except Exception:
            return None

    def variants(self) -> list[dict[str, Any]]:
        found = []
        for parameter, usual in self.usual.items():
            tried = _candidates(usual)
            # Forks are most of the cost, so each variant gets its own only after a crash.
            outcomes = isolated(self._try_all, parameter, tried) or [
                isolated(self._try, parameter, values) for values in tried.values()
            ]
            for (given, values), outcome in zip(tried.items(), outcomes):
                variant = {"parameter": parameter, "given": given, "value": stored(values[0])}
                found.append({**variant, **(outcome or {"outcome": "invalid"})})
        return found

    def _try_all(self, parameter: str, tried: dict[str, list[Any]]) -> list[Any]:
        return [self._try(parameter, values) for values in tried.values()]

    def _try(self, parameter: str, values: list[Any]) -> dict[str, Any] | None:
        for value in values:
            module = self._build(parameter, value)
            if module is not None and not (self.inputs and complaint(module, *self.inputs)):
                return {"value": stored(value), **self._script(module)}
        return None

    def _script(self, module: Any) -> dict[str, Any]:
        result: dict[str, Any] = {"outcome": "scripts"}
        if not complaint(attributes, module, self.canonical):
            now = attributes(module, self.canonical)
            names = sorted({*now, *self.attributes})
            changed = {n: now.get(n) for n in names if now.get(n) != self.attributes.get(n)}
            result["attributes"] = changed
        # The compiler would reuse the sample's methods for constants that are equal, as 1 and 1.0.
        torch.jit._recursive.concrete_type_store.type_store.pop(self.cls, None)
        message = complaint(jit_script, module)
        if message:
            return {**result, "outcome": "rejected", "reason": first_sentence(message)}
        forward = ask_method(module, "forward").signatures
        return result if forward == self.forward else {**result, "forward": forward}

    def _observations(self) -> list[tuple[str, Any, dict[str, Any]]]:
        """(parameter, argument, the attributes' values) for the variations that build."""
        seen = []
        for parameter, usual in self.usual.items():
            candidates = _candidates(usual)
            kinds = ("None", "True", "False", "int", "float", "str")
            for value in [v for kind in kinds for v in candidates[kind]] + [(1, 1), [1, 1]]:
                module = self._build(parameter, value)
                if module is not None:
                    seen.append((parameter, value, literal_attributes(module)))
        return seen

    def origins(self) -> dict[str, dict[str, Any]]:
        """The sample's attributes, with how each follows from the arguments."""
        seen, described = self._observations(), {}
        for name, value in literal_attributes(self.sample).items():
            attribute = described[name] = dict(self.attributes[name])
            history = [(key, given, held.get(name, OPAQUE)) for key, given, held in seen]
            causes = {key for key, _, held in history if repr(held) != repr(value)}
            if not causes and value != OPAQUE:
                attribute["value"] = value
            if len(causes) == 1 and all(
                repr(held) == repr(stored(given)) for key, given, held in history if key in causes
            ):
                attribute["copies"] = min(causes)
        return described
