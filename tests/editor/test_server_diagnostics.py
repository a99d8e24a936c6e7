import json

import pytest
from lsprotocol import types
from lsprotocol.converters import get_converter

HELPER = "import torch\n\n\ndef total(x, scale: float):\n    return x.sum(dim=0) * scale\n"
EXPORT = """\
import torch
from helper import total


@torch.jit.script
def f(x):
    return total(x, scale=2.0)
"""
WATCHES = {"workspace": {"didChangeWatchedFiles": {"dynamicRegistration": True}}}
PULLS = {"textDocument": {"diagnostic": {}}, "workspace": {"diagnostics": {"refreshSupport": True}}}
# The first analysis fails, as a fault in tslint would make it.
FAULTY_SERVER = """
from tslint.driver import Analyser
from tslint.cli import main

analyse = Analyser.analyse
def fail_once(*arguments, **keywords):
    Analyser.analyse = analyse
    raise RuntimeError("a fault")
Analyser.analyse = fail_once
main()
"""


async def test_an_unsaved_buffer_has_the_findings_of_the_command(
    start_server, founding, run_tslint
):
    [expected] = json.loads(run_tslint("check", "--output-format", "lsp").stdout)
    source = founding.read_text()
    founding.unlink()
    desk = await start_server()
    desk.type("model.py", source)
    assert await desk.pushed("model.py") == ["TS101"]
    assert get_converter().unstructure(await desk.pull("model.py")) == expected["diagnostics"]

    desk.type("model.py", source.replace("dytpe", "dtype"))
    assert await desk.pushed("model.py") == []
    desk.type("model.py", source)
    desk.close("model.py")
    assert await desk.pushed("model.py") == []


async def test_an_edit_to_a_helper_or_the_settings_refreshes_its_users(start_server, tmp_path):
    (tmp_path / "helper.py").write_text(HELPER)
    (tmp_path / "export.py").write_text(EXPORT)
    desk = await start_server(WATCHES)
    desk.type("export.py", EXPORT)
    assert await desk.pushed("export.py") == []
    assert [each.method for each in desk.registrations] == ["workspace/didChangeWatchedFiles"]

    desk.type("helper.py", HELPER.replace("scale", "factor"))
    assert await desk.pushed("export.py") == ["TS101"]
    desk.close("helper.py")
    assert await desk.pushed("export.py") == []

    desk.save("helper.py", HELPER.replace("dim=", "dimm="))
    assert await desk.pushed("helper.py") == ["TS101"]
    related = (await desk.pull("helper.py"))[0].related_information
    assert desk.uri("export.py") in [each.location.uri for each in related]

    desk.save("pyproject.toml", '[tool.tslint]\nignore = ["TS101"]\n')
    assert await desk.pushed("helper.py") == []

    desk.save("pyproject.toml", "[tool.tslint]\nignroe = []\n")
    await desk.pull("export.py")
    desk.type("export.py", EXPORT + "\n")
    await desk.pull("export.py")
    [message] = desk.client.messages
    assert "did you mean `ignore`?" in message.message


async def test_the_disk_is_read_again_where_the_editor_watches_nothing(start_server, tmp_path):
    (tmp_path / "helper.py").write_text(HELPER)
    desk = await start_server()
    desk.type("export.py", EXPORT)
    assert await desk.pushed("export.py") == []
    (tmp_path / "helper.py").write_text(HELPER.replace("scale", "factor"))
    desk.type("export.py", EXPORT + "\n")
    await desk.until(lambda: desk.client.diagnostics[desk.uri("export.py")])


async def test_an_editor_that_pulls_is_told_when_to(start_server):
    desk = await start_server(PULLS)
    assert desk.capabilities.diagnostic_provider.inter_file_dependencies
    desk.type("helper.py", HELPER)
    desk.type("export.py", EXPORT)
    assert await desk.pull("export.py") == []
    desk.type("helper.py", HELPER.replace("scale", "factor"))
    assert [each.code for each in await desk.pull("export.py")] == ["TS101"]
    assert desk.client.diagnostic_refresh_count == 1
    assert desk.client.diagnostics == {}


async def test_half_typed_code_gives_one_finding_at_most(start_server, founding):
    source = founding.read_text().replace("dytpe", "dtype")
    desk = await start_server()
    counts = []
    for length in range(source.index("return"), len(source)):
        desk.type("model.py", source[:length])
        counts.append(len(await desk.pull("model.py")))
    assert (max(counts), counts[-1]) == (1, 0)


async def test_a_burst_of_edits_ends_with_the_last(start_server, founding):
    source = founding.read_text()
    desk = await start_server()
    for count in range(200):
        desk.type("model.py", "\n" * count + source)
    assert await desk.pushed("model.py") == ["TS101"]
    assert desk.client.diagnostics[desk.uri("model.py")][0].range.start.line == 5 + 199


@pytest.mark.parametrize(("encoding", "units"), [("utf-8", 6), ("utf-16", 3), ("utf-32", 2)])
async def test_positions_and_hover(start_server, encoding, units):
    line = "    print('é😋'); return mask.sum(dimm=0)"
    source = f"\ufeffimport torch\r\n\x0c\r\n@torch.jit.script\r\ndef f(mask):\r\n{line}\r\n"
    desk = await start_server({"general": {"positionEncodings": [encoding]}})
    desk.type("model.py", source)
    [diagnostic] = await desk.pull("model.py")
    assert diagnostic.range.start == types.Position(4, line.index("dimm") - 2 + units)

    at = types.Position(4, line.index("mask") - 2 + units)
    params = types.HoverParams(desk.document("model.py"), at)
    hover = await desk.client.text_document_hover_async(params)
    assert hover.range.start == at
    assert "Tensor" in hover.contents.value
    assert "`mask` has no annotation" in hover.contents.value


async def test_an_internal_error_is_logged_and_the_server_lives(start_server, founding):
    desk = await start_server(command=("-c", FAULTY_SERVER, "server"))
    desk.type("model.py", founding.read_text())
    assert await desk.pull("model.py") == []
    assert "RuntimeError: a fault" in desk.client.log_messages[0].message
    desk.type("model.py", founding.read_text())
    assert await desk.pushed("model.py") == ["TS101"]
