"""Repairs for what is fixed once `__init__` ends, though the compiler cannot see that.

`fixed` has the question and its remedy. The other files know where to ask.
"""
