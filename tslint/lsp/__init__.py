"""The language server.

The event loop only passes messages. Diagnostics, quick-fixes and the compiler's verdicts each have
a thread, so that the slower never hold up the quicker.
"""

from tslint.lsp.server import serve

__all__ = ["serve"]
