"""The process that builds, exports and checks a model, under the project's interpreter.

It imports only the standard library, torch, the specialiser and the modules of `verify`'s worker.
Unlike that worker, it substitutes nothing and guards nothing.
"""
