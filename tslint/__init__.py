"""A TorchScript compatibility linter and auto-fixer. Its Python interface is `tslint.api`."""

__version__ = "0.2.0"
