"""Repairs that keep code from the compiler, and leave it as it is in eager mode."""
