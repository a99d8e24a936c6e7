"""What an archive asks of a runtime, read from its text. Nothing is loaded or unpickled.

This imports no torch, so tslint's own process can use it too.
"""

from __future__ import annotations

import pickletools
import re
import zipfile
from collections import deque
from typing import IO, Iterator, NamedTuple

_STRING = r'"(?:[^"\\\n]|\\.)*"'
# A string is matched only to be passed over.
_CALL = re.compile(
    rf'{_STRING}|(?<![\w.])(?:torch\.device\("(?P<device>[^"]*)"'
    r"|(?:torch|ops\.(?P<namespace>\w+))\.(?P<name>\w+)\()"
)


class Needs(NamedTuple):
    # As `aten::relu`, from every branch.
    operators: list[str]
    # Where the tensors were saved from. `map_location` moves these.
    weight_devices: list[str]
    # Those that code or an attribute names. Nothing moves these.
    named_devices: list[str]


def records(archive: zipfile.ZipFile) -> dict[str, zipfile.ZipInfo]:
    """By their names below the one folder that torch puts them in."""
    return {each.filename.partition("/")[2]: each for each in archive.infolist()}


def is_read(name: str) -> bool:
    """Whether `needs` reads this record."""
    return name in ("data.pkl", "constants.pkl") or bool(re.fullmatch(r"code/.*\.py", name))


def needs(archive: zipfile.ZipFile) -> Needs:
    operators: set[str] = set()
    devices: dict[str, set[str]] = {"weight": set(), "named": set()}
    for name, info in records(archive).items():
        if not is_read(name):
            continue
        with archive.open(info) as file:
            if name.endswith(".pkl"):
                for kind, device in _pickled_devices(file):
                    devices[kind].add(device)
                continue
            for found in _CALL.finditer(file.read().decode(errors="replace")):
                if found["name"]:
                    operators.add(f"{found['namespace'] or 'aten'}::{found['name']}")
                elif found["device"]:
                    devices["named"].add(found["device"])
    devices["named"].update(each for each in ("cpu", "cuda") if f"aten::{each}" in operators)
    return Needs(sorted(operators), sorted(devices["weight"]), sorted(devices["named"]))


def _pickled_devices(file: IO[bytes]) -> Iterator[tuple[str, str]]:
    """A storage is `("storage", type, key, device, size)`, and a device `torch.device(name)`."""
    memo: dict[object, object] = {}
    latest: deque[object] = deque([None, None], maxlen=2)
    for opcode, argument, _ in pickletools.genops(file):
        if opcode.name.endswith("PUT"):
            memo[argument] = latest[1]
        elif opcode.name == "BINPERSID":
            yield "weight", str(latest[0])
        elif opcode.name == "REDUCE" and latest[0] == "torch device":
            yield "named", str(latest[1])
        elif not opcode.name.startswith("TUPLE"):
            latest.append(memo.get(argument) if opcode.name.endswith("GET") else argument)
