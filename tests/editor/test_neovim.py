import json
import os
import re
import shutil
import subprocess

import pytest

NEOVIM = os.environ.get("TSLINT_TEST_NVIM") or shutil.which("nvim")
SCRIPT = """
local seen = {}
local function wait(what, condition)
  assert(vim.wait(60000, condition, 20), "no " .. what)
end
vim.notify = function(message) seen.verdict = message end
vim.lsp.handlers["window/showMessage"] = function(_, shown) seen.verdict = shown.message end

vim.cmd.edit("model.py")
wait("diagnostic", function() return #vim.diagnostic.get(0) > 0 end)
local function brief(d) return { d.code, d.lnum, d.col } end
seen.diagnostics = vim.tbl_map(brief, vim.diagnostic.get(0))

vim.api.nvim_win_set_cursor(0, { 6, 0 })
vim.lsp.buf.code_action({ apply = true, filter = function(action) return action.isPreferred end })
wait("clean buffer", function() return #vim.diagnostic.get(0) == 0 end)
wait("verdict", function() return seen.verdict ~= nil end)
vim.cmd.write()
io.stdout:write(vim.json.encode(seen))
"""


@pytest.mark.skipif(not NEOVIM, reason="there is no Neovim")
def test_the_documented_set_up_shows_and_fixes(founding, tmp_path, checkout, path_with_tools):
    [set_up] = re.findall(r"(?s)```lua\n(.*?)```", (checkout / "docs/editors.md").read_text())
    (tmp_path / "drive.lua").write_text(set_up + SCRIPT)
    source = founding.read_text().replace("return ", "print('é😋'); return ")
    founding.write_text(source)
    homes = {f"XDG_{name}_HOME": str(tmp_path / ".nvim") for name in ("STATE", "DATA", "CACHE")}
    output = subprocess.check_output(
        [NEOVIM, "--headless", "--clean", "-n", "-l", "drive.lua"],
        cwd=tmp_path,
        env=os.environ | homes | {"PATH": path_with_tools},
        stdin=subprocess.DEVNULL,
    )
    seen = json.loads(output)
    assert seen["diagnostics"] == [["TS101", 5, source.splitlines()[5].encode().index(b"dytpe")]]
    assert "passed as compiled" in seen["verdict"]
    assert founding.read_text() == source.replace("dytpe", "dtype")
