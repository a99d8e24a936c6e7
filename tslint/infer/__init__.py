"""A model of the TorchScript compiler, which finds problems and leaves the wording to the rules.

`eager` works out what Python would build: functions, classes and module instances. `script` then
reads those as the compiler does. What neither can work out is unknown, and is never reported.
"""
