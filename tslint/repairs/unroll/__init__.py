"""Repairs for loops and indices over containers of modules, which the compiler unrolls."""
