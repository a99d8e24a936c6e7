"""docs/porting.md, followed step by step."""

import doctest
import re
import shlex
import shutil


def test_the_guide_is_true(checkout, tmp_path, run_tslint):
    shutil.copytree(checkout / "fixtures/porting", tmp_path, dirs_exist_ok=True)
    guide = (checkout / "docs/porting.md").read_text(encoding="utf-8")
    for kind, name, block in re.findall(r"(?ms)^```(\w+) ?(\S*)\n(.*?)^```", guide):
        file = tmp_path / name
        if kind == "console":
            command, expected = block.removeprefix("$ tslint").split("\n", 1)
            done = run_tslint(*shlex.split(command))
            shown = done.stdout + done.stderr
            assert doctest.OutputChecker().check_output(expected, shown, doctest.ELLIPSIS), shown
        elif kind == "diff":
            old, new = (line[1:] for line in block.splitlines())
            assert old in file.read_text()
            file.write_text(file.read_text().replace(old, new))
        else:
            assert block in file.read_text()
    assert (command.strip(), done.returncode) == ("verify", 0)
