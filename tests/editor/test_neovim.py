import json
import os
import re
import shutil
import subprocess

import pytest

NEOVIM = os.environ.get("TSLINT_TEST_NVIM") or shutil.which("nvim")
SCRIPT = """
local seen, said = {}, nil
local function wait(what, condition)
  assert(vim.wait(60000, condition, 20), "no " .. what .. ", after: " .. tostring(said))
end
vim.lsp.handlers["window/showMessage"] = function(_, shown) said = shown.message end

-- Picks from the menu, as a user would, and waits until so many findings are left.
local function choose(row, title, left)
  vim.ui.select = function(items, options, pick)
    pick(vim.iter(items):find(function(item) return options.format_item(item):find(title) end))
  end
  said = nil
  vim.api.nvim_win_set_cursor(0, { row, 0 })
  vim.lsp.buf.code_action()
  wait(title, function() return #vim.diagnostic.get(0) == left end)
end
local function verdict()
  wait("verdict", function() return said ~= nil end)
  return said
end

vim.cmd.edit("model.py")
wait("diagnostic", function() return #vim.diagnostic.get(0) > 0 end)
local function brief(d) return { d.code, d.lnum, d.col } end
seen.diagnostics = vim.tbl_map(brief, vim.diagnostic.get(0))

choose(6, "Rename", 3)
seen.quick_fix = verdict()
choose(9, "Ignore", 2)
choose(1, "fix all", 0)
seen.fix_all = verdict()
choose(6, "verify", 0)
seen.verify = verdict()
vim.cmd.write()
io.stdout:write(vim.json.encode(seen))
"""
MORE = """@torch.jit.script
def {}(x):
    return torch.sum(x, dimm=0)
"""


@pytest.mark.skipif(not NEOVIM, reason="there is no Neovim")
def test_the_documented_set_up_shows_and_fixes(founding, tmp_path, checkout, path_with_tools):
    [set_up] = re.findall(r"(?s)```lua\n(.*?)```", (checkout / "docs/editors.md").read_text())
    (tmp_path / "drive.lua").write_text(set_up + SCRIPT)
    source = founding.read_text().replace("return ", "print('é😋'); return ")
    source += "".join(map(MORE.format, ("ignored", "first", "second")))
    founding.write_text(source)
    homes = {f"XDG_{name}_HOME": str(tmp_path / ".nvim") for name in ("STATE", "DATA", "CACHE")}
    output = subprocess.check_output(
        [NEOVIM, "--headless", "--clean", "-n", "-l", "drive.lua"],
        cwd=tmp_path,
        env=os.environ | homes | {"PATH": path_with_tools},
        stdin=subprocess.DEVNULL,
    )
    seen = json.loads(output)
    assert ["TS101", 5, source.splitlines()[5].encode().index(b"dytpe")] in seen["diagnostics"]
    assert "passed as" in seen["quick_fix"]
    assert "Fixed 2 problems" in seen["fix_all"]
    assert "`half_like`" in seen["verify"]
    ignored = "dimm=0)  # tslint: ignore[unknown-keyword]"
    fixed = source.replace("dytpe", "dtype").replace("dimm=0)", "dim=0)")
    assert founding.read_text() == fixed.replace("dim=0)", ignored, 1)
