"""Repairs that tell the compiler a type. They leave eager mode alone, so the risk is a wrong type.

`inference` works out what a parameter is, from what it is given (`supplies`) and, failing that,
from what its function does with it (`trials`). The other modules are the repairs.
"""
