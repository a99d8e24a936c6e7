"""What the protocol demands of any server, asked with raw messages."""

import json
import subprocess
import sys

import pytest


class Wire:
    def __init__(self, folder):
        command = [sys.executable, "-m", "tslint", "server"]
        self.server = subprocess.Popen(command, stdin=-1, stdout=-1, stderr=-3, cwd=folder)

    def send(self, method, params=None, **more):
        body = json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **more}).encode()
        self.server.stdin.write(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))
        self.server.stdin.flush()

    def next(self):
        headers = dict(line.split(b": ") for line in iter(self.server.stdout.readline, b"\r\n"))
        return json.loads(self.server.stdout.read(int(headers[b"Content-Length"])))

    def error_of(self, method, params=None):
        self.send(method, params, id=7)
        answer = next(each for each in iter(self.next, None) if each.get("id") == 7)
        return answer.get("error", {}).get("code")

    def start(self, parent=None):
        return self.error_of("initialize", {"capabilities": {}, "processId": parent})

    def open(self, path):
        item = {"uri": path.as_uri(), "languageId": "python", "version": 1}
        self.send("textDocument/didOpen", {"textDocument": item | {"text": path.read_text()}})


@pytest.fixture
def wire(tmp_path):
    (tmp_path / "start").mkdir()
    wire = Wire(tmp_path / "start")
    with wire.server:
        yield wire
        wire.server.kill()


def test_every_request_gets_its_answer(wire):
    hover = {"textDocument": {"uri": "untitled:1"}, "position": {"line": 0, "character": 0}}
    assert wire.error_of("textDocument/hover", hover) == -32002
    assert (wire.start(), wire.start()) == (None, -32600)
    assert wire.error_of("textDocument/hover", hover) is None
    assert wire.error_of("textDocument/hover", {"position": 1}) == -32602
    assert wire.error_of("$/unknown") == -32601
    assert wire.error_of("workspace/executeCommand", {"command": "unknown"}) == -32602
    assert wire.error_of("workspace/executeCommand", {"command": "tslint.verify"}) == -32602
    wire.server.stdin.write(b"Content-Length: 1\r\n\r\n{")
    wire.server.stdin.flush()
    assert next(each for each in iter(wire.next, None) if "id" in each)["error"]["code"] == -32700
    assert wire.error_of("shutdown") is None
    assert wire.error_of("textDocument/hover", hover) == -32600
    wire.send("exit")
    assert wire.server.wait(60) == 0


def test_it_outlives_its_folder_but_not_its_editor(wire, founding, tmp_path):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as editor:
        wire.start(editor.pid)
        (tmp_path / "start").rmdir()
        wire.open(founding)
        assert [each["code"] for each in wire.next()["params"]["diagnostics"]] == ["TS101"]
    assert wire.server.wait(60) == 1


def test_the_workspaces_text_makes_no_link_in_a_message(wire, founding, tmp_path):
    (tmp_path / "pyproject.toml").write_text('[tool.tslint]\n"[Mend](command:a.b)" = 1')
    wire.start()
    wire.open(founding)
    assert "`[Mend] (command:a.b)` is not a setting" in wire.next()["params"]["message"]
