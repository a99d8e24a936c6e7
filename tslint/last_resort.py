"""The fixes that `fix` holds back."""

from tslint.diagnostics import Fix


class LastResort(Fix):
    """It keeps some code from the compiler, and so waits until no other fix is left."""
