"""Calls that may script something through a library, judged by their names."""

import re

from tslint.syntax.source import Source, kept_with_source

# Each starts with a literal, which lets the search run at the speed of `str.find`.
_PARTS = (
    re.compile(r"script(?<!descript)(?<!transcript)(?<!subscript)\w*\("),
    # One that is given no model is `Module.compile`, or its like.
    re.compile(r"compile(?<!\bre\.compile)(?<!\btorch\.compile)\w*\((?!\s*[){*\"'])"),
)
_START = re.compile(r"(?:def\s+)?\w*\Z")
# Whole words only, and no question such as `is_scripting`: each such file costs a job.
_WRAPPER = re.compile(
    r"(?!_?(?:is|has|set)_)(?:\w*_)?"
    r"(?:(?:torch|jit)?script(?:ed|ify)?(?:_\w*)?|compile(?:_(?:model|module|net|network))?)"
)


@kept_with_source
def wrapper_names(source: Source) -> frozenset[str]:
    """Such as Lightning's `to_torchscript` and e3nn's `compile`."""
    text, names = source.text, set()
    for found in (each for part in _PARTS for each in part.finditer(text)):
        start = _START.search(text, max(found.start() - 60, 0), found.start())
        names.add((start[0] if start else "") + found[0][:-1])
    return frozenset(filter(_WRAPPER.fullmatch, names))
