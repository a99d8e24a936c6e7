"""Python values in the form that a table stores."""

from __future__ import annotations

from typing import Any

OPAQUE = {"special": "opaque"}


def stored(value: Any) -> Any:
    if value is None or type(value) in (bool, int, float, str):
        return value
    if isinstance(value, (tuple, list)):
        items = [stored(item) for item in value]
        if OPAQUE not in items:
            return items if isinstance(value, list) else {"tuple": items}
    return OPAQUE
