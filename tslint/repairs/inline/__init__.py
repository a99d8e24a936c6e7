"""Calls that the compiler cannot make, replaced by what they do."""
