"""Repairs of what a function takes."""
