"""Repairs for what is fixed once `__init__` ends, though the compiler cannot see that."""
