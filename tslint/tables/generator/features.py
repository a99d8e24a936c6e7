"""Language features that came with one release or another, each with a program that needs it."""

from __future__ import annotations

import sys
from typing import Any

from .probing import IS_PUBLIC, complaint, define, isolated, jit_script

_PRELUDE = """
import dataclasses, enum, math, typing
from typing import Any, Dict, List, NamedTuple, Optional, Tuple, Union
from torch import nn
"""


def _body(*lines: str, parameters: str = "x") -> str:
    return f"def f({parameters}):\n" + "".join(f"    {line}\n" for line in lines)


def _takes(annotation: str) -> str:
    return _body("return x", parameters=f"x: {annotation}")


def _module(*lines: str, members: str = "", init: str = "pass") -> str:
    return (
        f"class M(nn.Module):\n{members}"
        f"    def __init__(self):\n        super().__init__()\n        {init}\n"
        "    def forward(self, x):\n" + "".join(f"        {line}\n" for line in lines) + "f = M()\n"
    )


_LIST = "self.layers = nn.ModuleList([nn.ReLU(), nn.Tanh()])"
_DICT = "self.layers = nn.ModuleDict({'a': nn.ReLU()})"
_PAIR = "class P(NamedTuple):\n    a: int\n    b: int"

PROGRAMS = {
    "f-string": _body("return f'{x}'"),
    "f-string-format-spec": _body("return f'{x:.2f}'"),
    "percent-format": _body("return '%d' % 1"),
    "union": _takes("Union[int, str]"),
    "any": _takes("Any"),
    "builtin-generics": _takes("list[int]"),
    "union-operator": _takes("int | None"),
    "string-annotation": _takes("'torch.Tensor'"),
    "qualified-typing": _takes("typing.List[int]"),
    "device-annotation": _takes("torch.device"),
    "dtype-annotation": _takes("torch.dtype"),
    "size-annotation": _takes("torch.Size"),
    "tensor-subtype-annotation": _takes("torch.LongTensor"),
    "complex": _body("return 1j"),
    "keyword-only-parameter": _body("return x", parameters="x, *, n: int"),
    "keyword-only-default": _body("return x", parameters="x, *, n: int = 1"),
    "dict-comprehension": _body("return {i: x for i in range(2)}"),
    "comprehension-filter": _body("return [i for i in range(2) if i > 0]"),
    "generator-expression": _body("return list(i for i in range(2))"),
    "dict-call": _body("return dict(a=x)"),
    "list-call": _body("return list(x.shape)"),
    "mixed-list-literal": _body("return [1, 'a']"),
    "chained-comparison": _body("return 0 < x.dim() < 3"),
    "chained-assignment": _body("a = b = x", "return a + b"),
    "del-variable": _body("y = x", "del y", "return x"),
    "del-item": _body("y = [x]", "del y[0]", "return y"),
    "del-several": _body("y = x", "z = x", "del y, z", "return x"),
    "shift": _body("return 1 << x.dim()"),
    "invert": _body("return ~x"),
    "augmented-modulo": _body("x %= 2", "return x"),
    "augmented-power": _body("x **= 2", "return x"),
    "augmented-bitwise": _body("x |= x", "return x"),
    "augmented-floor-division": _body("x //= 2", "return x"),
    "list-slice-step": _body("return x.shape[::-1]"),
    "tuple-slice-step": _body("return (1, 2, 3)[::2]"),
    "slice-object": _body("return x[slice(0, 1)]"),
    "list-index": _body("return x[[0, 1]]"),
    "container-truthiness": _body("return 1 if x.shape else 0"),
    "string-truthiness": _body("return 1 if x else 0", parameters="x: str"),
    "any-all": _body("return any([True]) and all([True])"),
    "sum": _body("return sum([1, 2])"),
    "tolist": _body("y: List[int] = x.tolist()", "return y"),
    "with": _body("with torch.no_grad():", "    y = x + 1", "return y"),
    "is-scripting-prunes": _body("if not torch.jit.is_scripting():", "    x = x.nope", "return x"),
    "jit-isinstance": _body("return torch.jit.isinstance(x, List[int])", parameters="x: Any"),
    "legacy-constructor": _body("return torch.LongTensor([1])"),
    "input-keyword": _body("return torch.neg(input=x)"),
    "partial-like-call": _body("return torch.zeros_like(x, dtype=torch.float16)"),
    "enum": "class E(enum.Enum):\n    A = 1\n" + _body("return E.A.value"),
    "dataclass": "@jit_script\n@dataclasses.dataclass\nclass D:\n    a: int\n"
    + _body("return D(1).a"),
    "undecorated-dataclass": "@dataclasses.dataclass\nclass D:\n    a: int\n"
    + _body("return D(1).a"),
    "named-tuple": f"{_PAIR}\n" + _body("return P(1, 2).a"),
    "named-tuple-default": f"{_PAIR} = 0\n" + _body("return P(1).a"),
    "undecorated-class": "class C:\n    def __init__(self):\n        self.a = 1\n"
    + _body("return C().a"),
    "static-method": "class C:\n    def __init__(self):\n        self.a = 1\n"
    "    @staticmethod\n    def g():\n        return 1\n" + _body("return C.g()"),
    "property": _module(
        "return x + self.p", members="    @property\n    def p(self):\n        return 1\n"
    ),
    "hasattr": _module("return hasattr(self, 'a')"),
    "getattr-default": _module("return getattr(self, 'a', x)"),
    "module-list-index": _module("return self.layers[0](x)", init=_LIST),
    "module-list-slice": _module(
        "for m in self.layers[1:]:", "    x = m(x)", "return x", init=_LIST
    ),
    "module-list-len": _module("return len(self.layers)", init=_LIST),
    "module-list-enumerate": _module(
        "for i, m in enumerate(self.layers):", "    x = m(x)", "return x", init=_LIST
    ),
    "module-dict-index": _module("return self.layers['a'](x)", init=_DICT),
    "module-dict-items": _module(
        "for k, m in self.layers.items():", "    x = m(x)", "return x", init=_DICT
    ),
    "module-dict-contains": _module("return 'a' in self.layers", init=_DICT),
    "parameter-list": _module(
        "for p in self.ps:",
        "    x = x + p",
        "return x",
        init="self.ps = nn.ParameterList([nn.Parameter(torch.ones(1))])",
    ),
    "parameter-dict": _module(
        "return x + self.ps['a']",
        init="self.ps = nn.ParameterDict({'a': nn.Parameter(torch.ones(1))})",
    ),
    "builtin-attribute": _module("return self.g(x)", init="self.g = torch.relu"),
    "prepare-scriptable": _module(
        "return x.nope", members="    def __prepare_scriptable__(self):\n        return nn.ReLU()\n"
    ),
}
# On an older Python these fail before torch sees them, which says nothing about torch.
_NEEDS_PYTHON = {"builtin-generics": (3, 9), "union-operator": (3, 10)}


def _compiles(program: str) -> bool:
    return not complaint(lambda: jit_script(define(_PRELUDE + program).f))


def features() -> dict[str, Any]:
    asked = [name for name in PROGRAMS if sys.version_info >= _NEEDS_PYTHON.get(name, (3,))]
    found = {name: bool(isolated(_compiles, PROGRAMS[name])) for name in asked}
    return {"features": {**found, "public-script": IS_PUBLIC}}
