import json
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def in_fork():
    """Calls a function of a file in a fresh process that has torch, and gives its result."""
    script = Path(__file__).with_name("export_forks.py")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, script], **pipes) as server:

        def call(file, function, *arguments):
            print(
                json.dumps([file, function, *arguments], default=str), file=server.stdin, flush=True
            )
            answer = json.loads(server.stdout.readline())
            assert not (isinstance(answer, dict) and "crashed" in answer), answer["crashed"]
            return answer

        yield call
