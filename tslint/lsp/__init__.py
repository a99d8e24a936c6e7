"""The language server.

The event loop only passes messages. One thread analyses, and another waits for the compiler, so
that a slow verdict never holds up diagnostics.
"""

from tslint.lsp.server import serve

__all__ = ["serve"]
