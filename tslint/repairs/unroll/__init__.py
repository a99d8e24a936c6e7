"""Repairs for loops and indices over containers of modules, which the compiler unrolls.

`visits` says which containers, indices and order a loop visits. One that goes forward becomes a
loop over the whole containers, which skips rounds. Any other indexes, and `picking` mends that.
"""
