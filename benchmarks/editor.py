"""Time the language server from an edit to its diagnostics, beside `import torch`.

The edits type a line, one key at a time, into a method in a copy of a package. Run it with
the interpreter that has tslint and torch. docs/performance.md gives the result.
"""

import argparse
import asyncio
import re
import statistics
import sys
import tempfile
import time
from pathlib import Path

from lsprotocol import types
from pygls.lsp.client import LanguageClient
from speed import TSLINT, measure, precompile, repository

# Most of its prefixes parse, so that few edits end early with a syntax error.
TYPED = "x = x + x.dim() * self.training - x.shape[0] + x.ndim"
ROUNDS = 3


async def latencies(file: Path, root: Path) -> list[float]:
    """The first is for opening the file."""
    client, answers = LanguageClient("benchmark", "0"), asyncio.Queue[int | None]()
    uri, text = file.as_uri(), file.read_text("utf-8")

    @client.feature(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)
    def published(params: types.PublishDiagnosticsParams) -> None:
        if params.uri == uri:
            answers.put_nowait(params.version)

    await client.start_io(TSLINT, "server")
    able = types.ClientCapabilities()
    await client.initialize_async(types.InitializeParams(able, None, root_uri=root.as_uri()))
    client.initialized(types.InitializedParams())

    *_, forward = re.finditer(r"(?m)^    def (forward|apply_transform)\([^\"]*?:\n", text)
    head, tail = text[: forward.end()], text[forward.end() :]
    typed = [f"{TYPED[:keys]}  # {turn}" for turn in range(ROUNDS) for keys in range(len(TYPED))]
    seconds = []
    for version, line in enumerate(["", *typed]):
        edited = f"{head}        {line}\n{tail}"
        started = time.perf_counter()
        if version == 0:
            item = types.TextDocumentItem(uri, "python", version, edited)
            client.text_document_did_open(types.DidOpenTextDocumentParams(item))
        else:
            document = types.VersionedTextDocumentIdentifier(version, uri)
            changes = [types.TextDocumentContentChangeWholeDocument(edited)]
            client.text_document_did_change(types.DidChangeTextDocumentParams(document, changes))
        while await answers.get() != version:
            continue
        seconds.append(time.perf_counter() - started)
    await client.shutdown_async(None)
    client.exit(None)
    await client.stop()
    return seconds


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--packages", type=Path, required=True, help="the folder that holds it")
    parser.add_argument("--file", default="timm/models/fastvit.py", help="the file to edit")
    options = parser.parse_args()
    precompile()
    with tempfile.TemporaryDirectory() as scratch:
        root = repository(Path(scratch), options.packages / Path(options.file).parts[0])
        (root / "pyproject.toml").write_text("[tool.tslint]\nall-modules = true\n")
        file = root / options.file
        length = len(file.read_bytes().splitlines())
        opening, *edits = asyncio.run(latencies(file, root))
        torch = measure((sys.executable, "-c", "import torch"), root).seconds
    slow = statistics.quantiles(edits, n=20)[-1]
    print(f"{options.file}, {length:,} lines: opened in {opening * 1000:.0f} ms")
    median = statistics.median(edits)
    print(
        f"{len(edits)} edits: median {median * 1000:.0f} ms, 95th percentile {slow * 1000:.0f} ms"
    )
    print(f"import torch: {torch * 1000:.0f} ms; ratio {slow / torch:.3f}, goal under 0.05")
    return 0 if slow < torch / 20 else 1


if __name__ == "__main__":
    sys.exit(main())
