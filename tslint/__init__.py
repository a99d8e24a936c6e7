"""A TorchScript compatibility linter and auto-fixer."""
