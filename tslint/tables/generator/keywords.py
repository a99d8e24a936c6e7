"""The keywords that eager mode takes."""

from __future__ import annotations

import ast
import inspect
from collections import defaultdict
from pathlib import Path
from typing import Any

from .namespaces import Member
from .probing import complaint, torch

# Native functions have no signature at run time; torch generates these stubs with its parser.
_STUBS = {
    "__init__.pyi": "torch",
    "_C/__init__.pyi": "torch._C",
    "_C/_VariableFunctions.pyi": "torch._VF",
    "_C/_nn.pyi": "torch._C._nn",
}


def _stub_keywords() -> dict[str, set[str]]:
    """A `**` among the keywords stands for any."""
    keywords: dict[str, set[str]] = defaultdict(set)
    for file, namespace in _STUBS.items():
        path = Path(torch.__file__).parent / file
        body = ast.parse(path.read_bytes()).body if path.exists() else []
        scopes = [(namespace, body)] + [
            ("torch.Tensor", node.body)
            for node in body
            if isinstance(node, ast.ClassDef)
            and node.name in ("Tensor", "TensorBase", "_TensorBase")
        ]
        for owner, definitions in scopes:
            for node in definitions:
                if isinstance(node, ast.FunctionDef):
                    names = {each.arg for each in node.args.args + node.args.kwonlyargs}
                    anything = {"**"} if node.args.kwarg else set()
                    keywords[f"{owner}.{node.name}"] |= names | anything
    return keywords


def _python_keywords(function: Any) -> set[str]:
    parameters = inspect.signature(
        function, follow_wrapped=not complaint(inspect.signature, function)
    ).parameters.values()
    return {
        "**" if each.kind is each.VAR_KEYWORD else each.name
        for each in parameters
        if each.kind not in (each.VAR_POSITIONAL, each.POSITIONAL_ONLY)
    }


def _numpy_keywords() -> dict[str, str]:
    x = torch.ones(2)
    calls = {
        ("axis", "dim"): lambda: torch.sum(x, axis=0),
        ("keepdims", "keepdim"): lambda: torch.sum(x, 0, keepdims=True),
        ("x", "input"): lambda: torch.neg(x=x),
        ("a", "input"): lambda: torch.neg(a=x),
        ("x1", "input"): lambda: torch.mul(x1=x, other=x),
        ("x2", "other"): lambda: torch.mul(x, x2=x),
    }
    return dict(pair for pair, call in calls.items() if not complaint(call))


def keywords(found: list[Member], canonical: dict[int, str]) -> dict[str, Any]:
    stubs = _stub_keywords()
    methods = [Member("torch.Tensor", *pair) for pair in inspect.getmembers(torch.Tensor)]
    accepted = {}
    for member in found + methods:
        is_method = member.namespace == "torch.Tensor"
        name = member.dotted if is_method else canonical.get(id(member.value))
        if inspect.isfunction(member.value):
            accepted[name] = _python_keywords(member.value) - {"self"}
        elif inspect.isroutine(member.value) and member.dotted in stubs:
            accepted[name] = stubs[member.dotted] - ({"self"} if is_method else set())
    entries: dict[str, Any] = {
        f"keywords {name}": sorted(names) for name, names in accepted.items() if "**" not in names
    }
    return {**entries, "numpy-keywords": _numpy_keywords()}
