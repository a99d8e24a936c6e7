"""What an archive asks of a runtime, read from its text. Nothing is loaded or unpickled.

This imports no torch, so tslint's own process can use it too.
"""

from __future__ import annotations

import pickletools
import re
import zipfile
from collections import deque
from typing import Iterator, NamedTuple

# The extra file in which `export` notes the version of torch.
WRITER = "torch_version"

_STRING = r'"(?:[^"\\\n]|\\.)*"?'
# A string is matched only to be passed over.
_CALL = re.compile(
    rf'{_STRING}|(?<![\w.])(?:torch\.device\("(?P<device>[^"]*)"'
    r"|(?:torch|ops\.(?P<namespace>\w+))\.(?P<name>\w+)\()"
)
_CLASS = re.compile(r"(?m)^class (\S+?)(?:\((\w+)\))?:\n((?: .*\n?)*)")
# A method's name, and all of its header's lines. Each but the last ends in a comma.
_METHOD = re.compile(r"(?m)^  def (?!__)(\w+)\(((?:.*,\n)*.*)")
_LONGEST_SIGNATURE = 4000


class Needs(NamedTuple):
    # As `forward(x: Tensor, scale: float=1.) -> Tensor`, with `forward` first.
    methods: list[str]
    # As `aten::relu`, from every branch.
    operators: list[str]
    # Where the tensors were saved from. `map_location` moves these.
    weight_devices: list[str]
    # Those that code or an attribute names. Nothing moves these.
    named_devices: list[str]


class _Class(NamedTuple):
    base: str
    body: str


def records(archive: zipfile.ZipFile) -> dict[str, zipfile.ZipInfo]:
    """By their names below the one folder that torch puts them in."""
    return {each.filename.partition("/")[2]: each for each in archive.infolist()}


def beginning(archive: zipfile.ZipFile, name: str) -> str:
    """Of a record that should be one short line. Empty if there is none."""
    info = records(archive).get(name)
    if info is None:
        return ""
    with archive.open(info) as record:
        return record.read(64).decode(errors="replace").strip()


def format_of(archive: zipfile.ZipFile) -> int:
    """Raises ValueError if what stands for it is no number."""
    return int(beginning(archive, ".data/version") or beginning(archive, "version") or 1)


def is_read(name: str) -> bool:
    """Whether `needs` reads this record."""
    return name in ("data.pkl", "constants.pkl") or bool(re.fullmatch(r"code/.*\.py", name))


def needs(archive: zipfile.ZipFile) -> Needs:
    operators: set[str] = set()
    devices: dict[str, set[str]] = {"weight": set(), "named": set()}
    classes: dict[str, _Class] = {}
    root = ""
    for name, info in records(archive).items():
        if not is_read(name):
            continue
        data = archive.read(info)
        if name == "data.pkl":
            # It starts with the protocol, and then the module and the name of the root's class.
            root = b".".join(data[3:].split(b"\n", 2)[:2]).decode(errors="replace")
        if name.endswith(".pkl"):
            for kind, device in _pickled_devices(data):
                devices[kind].add(device)
            continue
        code, module = data.decode(errors="replace"), name[5:-3].replace("/", ".")
        classes.update((f"{module}.{each}", _Class(*rest)) for each, *rest in _CLASS.findall(code))
        for found in _CALL.finditer(code):
            if found["name"]:
                operators.add(f"{found['namespace'] or 'aten'}::{found['name']}")
            elif found["device"]:
                devices["named"].add(found["device"])
    devices["named"].update(each for each in ("cpu", "cuda") if f"aten::{each}" in operators)
    return Needs(_methods(root, classes), *map(sorted, (operators, *devices.values())))


def _methods(root: str, classes: dict[str, _Class]) -> list[str]:
    def expanded(found: re.Match[str]) -> str:
        """A named tuple is shown by its fields, since its name means nothing to a caller."""
        base, body = classes.get(found[0], _Class("", ""))
        fields = (each.strip().replace(" : ", ": ") for each in body.splitlines())
        return f"({', '.join(fields)})" if base == "NamedTuple" else found[0].rpartition(".")[2]

    def spelled(text: str) -> str:
        count = 1
        while count and len(text) < _LONGEST_SIGNATURE:
            text, count = re.subn(r"__torch__[\w.]*", expanded, text, count=1)
        return text

    found = _METHOD.findall(classes[root].body) if root in classes else []
    signatures = []
    for name, header in sorted(found, key=lambda each: each[0] != "forward"):
        rest = re.sub(r"^[^,)]*,? ?", "", " ".join(header.split())).rstrip(":")
        signatures.append(spelled(f"{name}({rest}"))
    return signatures


def _pickled_devices(data: bytes) -> Iterator[tuple[str, str]]:
    """A storage is `("storage", type, key, device, size)`, and a device `torch.device(name)`."""
    memo: dict[object, object] = {}
    latest: object = None
    strings = deque(["", ""], maxlen=2)
    for opcode, argument, _ in pickletools.genops(data):
        if opcode.name.endswith("PUT"):
            memo[argument] = latest
            continue
        latest = memo.get(argument) if opcode.name.endswith("GET") else argument
        if isinstance(latest, str):
            strings.append(latest)
        elif opcode.name == "BINPERSID":
            yield "weight", strings[1]
        elif opcode.name == "REDUCE" and strings[0] == "torch device":
            yield "named", strings[1]
