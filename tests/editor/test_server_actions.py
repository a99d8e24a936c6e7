import asyncio
import sys

import pytest
from lsprotocol import types
from lsprotocol.types import MessageType
from pygls.exceptions import JsonRpcException

FIX_ALL = "source.fixAll.tslint"
RESOLVES = {
    "textDocument": {"codeAction": {"resolveSupport": {"properties": ["edit"]}}},
    "window": {"workDoneProgress": True},
}
# Only running it shows what is wrong.
FAILS_TO_RUN = """\
import torch


@torch.jit.script
def f(x):
    if torch.jit.is_scripting():
        raise ValueError("not here")
    return x
"""


def edited(text, edits):
    lines = text.splitlines(keepends=True)

    def offset(position):
        return len("".join(lines[: position.line])) + position.character

    for edit in sorted(edits, key=lambda edit: offset(edit.range.start), reverse=True):
        text = text[: offset(edit.range.start)] + edit.new_text + text[offset(edit.range.end) :]
    return text


async def test_quick_fixes_apply_at_once_and_are_then_checked(start_server, founding, tmp_path):
    (tmp_path / "pyproject.toml").write_text('[tool.tslint]\ntarget-torch = "1.4"\n')
    source = founding.read_text().replace("dytpe", "dtype")
    desk = await start_server()
    desk.type("model.py", source)
    actions = await desk.actions("model.py", 5, only=["quickfix"])
    assert [action.is_preferred for action in actions] == [True, False, False]
    texts = [edited(source, action.edit.changes[desk.uri("model.py")]) for action in actions]
    assert "layout=base.layout, device=base.device)" in texts[0]
    assert "torch.full(base.shape, val" in texts[1]
    assert "  # tslint: ignore[" in texts[2]
    for text in texts:
        desk.type("model.py", text)
        assert await desk.pull("model.py") == []

    verdict = await desk.execute(actions[0].command)
    assert verdict.type == MessageType.Info
    assert "passed as equivalent" in verdict.message
    assert actions[2].command is None


async def test_fix_all_and_verify(start_server, founding):
    source = founding.read_text()
    desk = await start_server(RESOLVES)
    desk.type("model.py", source)
    [listed] = await desk.actions("model.py", 0, only=["source.fixAll"])
    assert (listed.kind, listed.edit, listed.command) == (FIX_ALL, None, None)
    resolved = await desk.client.code_action_resolve_async(listed)
    fixed = edited(source, resolved.edit.changes[desk.uri("model.py")])
    assert fixed == source.replace("dytpe", "dtype")
    assert "compiled: " in desk.client.messages[-1].message
    [reports] = desk.client.progress_reports.values()
    assert any("half_like" in (report.message or "") for report in reports)

    # The same by a command, for editors that cannot resolve an edit.
    await desk.execute(types.Command("", "tslint.fixAll", arguments=[listed.data]))
    assert desk.applied == [resolved.edit]
    assert founding.read_text() == source

    desk.type("model.py", fixed)
    [verify] = await desk.actions("model.py", 5)
    verdict = await desk.execute(verify.command)
    assert (verdict.type, verdict.message.split("\n")[0]) == (
        MessageType.Info,
        "tslint: `half_like` passed.",
    )

    desk.type("model.py", FAILS_TO_RUN)
    assert await desk.pull("model.py") == []
    assert (await desk.execute(verify.command)).type == MessageType.Error
    assert [each.code for each in await desk.pull("model.py")] == ["TS005"]
    desk.type("model.py", fixed)
    assert await desk.pull("model.py") == []


def tell_tale(tmp_path):
    """An interpreter that leaves a trace, since all of the workspace's code runs through it."""
    python = tmp_path / "python"
    python.write_text(f'#!/bin/sh\ntouch "$0.ran"\nexec "{sys.executable}" "$@"\n')
    python.chmod(0o755)
    return {"python": str(python)}


async def test_nothing_runs_until_an_action_is_chosen(start_server, founding, tmp_path):
    desk = await start_server(options=tell_tale(tmp_path))
    desk.type("model.py", founding.read_text())
    desk.type("model.py", founding.read_text() + "\n")
    desk.client.text_document_did_save(types.DidSaveTextDocumentParams(desk.document("model.py")))
    on_save = {"only": [FIX_ALL], "trigger_kind": types.CodeActionTriggerKind.Automatic}
    assert not await desk.actions("model.py", 0, **on_save)
    actions = await desk.actions("model.py", 5)
    assert [a.kind for a in actions] == ["quickfix", "quickfix", FIX_ALL, "source.verify.tslint"]
    assert not (tmp_path / "python.ran").exists()

    await desk.execute(actions[0].command)
    assert (tmp_path / "python.ran").exists()


async def test_nothing_runs_in_an_untrusted_workspace(start_server, founding, tmp_path):
    desk = await start_server(options={**tell_tale(tmp_path), "trusted": False})
    desk.type("model.py", founding.read_text())
    actions = await desk.actions("model.py", 5)
    assert [(action.kind, action.command) for action in actions] == [("quickfix", None)] * 2
    cursor = {"textDocument": {"uri": desk.uri("model.py")}, "position": types.Position(5, 0)}
    for command in ("tslint.verify", "tslint.fixAll"):
        assert (
            "trust" in (await desk.execute(types.Command("", command, arguments=[cursor]))).message
        )
    assert not (tmp_path / "python.ran").exists()


async def test_edits_name_the_version_that_they_were_made_for(start_server, founding):
    desk = await start_server({"workspace": {"workspaceEdit": {"documentChanges": True}}})
    desk.type("model.py", "")
    desk.type("model.py", founding.read_text())
    for action in await desk.actions("model.py", 5, only=["quickfix"]):
        assert [each.text_document.version for each in action.edit.document_changes] == [2]


async def test_cancelling_stops_the_users_code(start_server, founding, tmp_path):
    endless = "import time, torch\nclass N(torch.nn.Module):\n    def __init__(self):\n"
    endless += "        time.sleep(600)\n    def forward(self, x):\n        return x\n"
    desk = await start_server(RESOLVES)
    desk.type("endless.py", endless)
    [verify] = await desk.actions("endless.py", 2, only=["source.verify"])
    stuck = asyncio.ensure_future(desk.execute(verify.command))
    reports = desk.client.progress_reports
    await desk.until(lambda: "Building N" in repr(reports))
    desk.client.window_work_done_progress_cancel(types.WorkDoneProgressCancelParams(*reports))
    with pytest.raises(JsonRpcException, match="cancel"):
        await stuck

    desk.type("model.py", founding.read_text().replace("dytpe", "dtype"))
    [verify] = await desk.actions("model.py", 5, only=["source.verify"])
    assert "`half_like` passed" in (await desk.execute(verify.command)).message
