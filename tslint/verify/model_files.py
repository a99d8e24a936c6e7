"""Telling what a saved model is from its bytes alone, before torch is allowed near it."""

import io
import os
import re
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path

from tslint.driver.machine import available_memory
from tslint.project import TslintError
from tslint.project.discovery import SUFFIXES
from tslint.verify.worker import contents

_MODEL_SUFFIXES = (".pt", ".pth", ".pt2", ".ptl", ".ts", ".jit", ".ckpt", ".bin", ".zip", ".pkl")
_MIB = 2**20
# For the list of records, and for the code and the pickles together.
_MAX_DIRECTORY, _MAX_TEXT = 16 * _MIB, 64 * _MIB
# torch compresses only code, so an archive is never many times smaller than its contents.
_MAX_GROWTH = 256 * _MIB
_HEAD = 1024
_PROGRAM = re.compile(r"(^[^/]*/models/\w+|serialized_exported_program)\.json$")

_EXPORT_IT = "Build the model, load this file into it, and name that function to `tslint export`"
_COPY_IT = "Copy or save it again"
_TORCH_SAVE = "a `torch.save` file, with weights or pickled Python objects and no code"
# By how a file that is no zip archive starts.
_BY_START = {
    rb"\x80.(\x95.{8})?\x8a\x0a\x6c\xfc\x9c\x46": (_TORCH_SAVE, _EXPORT_IT),
    rb"\x80[\x02-\x05]": ("a Python pickle", _EXPORT_IT),
    rb".{4}\0{4}\{": ("a safetensors file, with weights and no code", _EXPORT_IT),
    rb".{4}PTMF": (
        "a flatbuffer for the mobile interpreter",
        "Save the model with `torch.jit.save`",
    ),
    rb"version https://git-lfs": ("a Git LFS pointer to the real file", "Run `git lfs pull`"),
    rb"PK": ("a zip archive that is damaged or cut short", _COPY_IT),
    rb"\Z": ("empty", _COPY_IT),
}


@dataclass(frozen=True)
class ModelFile:
    # The rest of "It is ...".
    kind: str
    # As "torch 2.1 or later", as far as the file tells.
    writer: str | None = None
    # Of a TorchScript archive that is whole.
    needs: contents.Needs | None = None
    # For any other: what to do, and whether it was refused for its size.
    help: str | None = None
    is_too_large: bool = False


class _TooLarge(Exception):
    pass


class _BoundedReader(io.BufferedReader):
    """`zipfile` reads the list of records in one piece, and takes long over a huge one."""

    def read(self, size: int | None = -1) -> bytes:
        if size and size > self.most:
            raise _TooLarge(f"its list of records is over {self.most // _MIB} MiB")
        return super().read(size)

    most = _MAX_DIRECTORY


def is_model_file(path: Path) -> bool:
    """Whether a target is a saved model and not source code, which may also lack a suffix."""
    if path.suffix in SUFFIXES or not os.path.isfile(path):
        return False
    return path.suffix in _MODEL_SUFFIXES or b"\0" in _head(path)


def identify(path: Path) -> ModelFile:
    head = _head(path)
    try:
        if head.startswith(b"PK"):
            with _BoundedReader(io.FileIO(path)) as file, zipfile.ZipFile(file) as archive:
                file.most = _MAX_TEXT
                return _identified(archive, path.stat().st_size)
    except _TooLarge as error:
        return ModelFile(f"too large to examine: {error}", is_too_large=True)
    # All that `zipfile` and `pickletools` raise for bytes that make no sense.
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError) as error:
        if record := re.match(r"Bad CRC-32 for file '(.*)'", str(error)):
            return ModelFile(f"damaged: `{record[1]}` does not match its checksum", help=_COPY_IT)
    for pattern, (kind, help) in _BY_START.items():
        if re.match(pattern, head, re.DOTALL):
            return ModelFile(kind, help=help)
    return ModelFile("not a file that torch writes")


def _identified(archive: zipfile.ZipFile, size: int) -> ModelFile:
    records = contents.records(archive)
    if "archive_format" in records or any(map(_PROGRAM.search, archive.namelist())):
        help = "Compile it with AOTInductor, or name the model to `tslint export`"
        return ModelFile("a `torch.export` program", _exporter(archive), help=help)
    version = contents.format_of(archive)
    exact = contents.beginning(archive, f"extra/{contents.WRITER}")
    writer = f"torch {exact}" if exact else _writer(version, "byteorder" in records)
    if ".data/extern_modules" in records:
        return ModelFile("a `torch.package` archive, which needs Python", writer, help=_EXPORT_IT)
    if not any(name.startswith("code/") for name in records) and "constants.pkl" not in records:
        if "data.pkl" in records:
            return ModelFile(_TORCH_SAVE, writer, help=_EXPORT_IT)
        return ModelFile("a zip archive that torch did not write")
    _require_bounded(archive, size)
    for info in archive.infolist():
        # torch compares no checksum, and so would load damaged weights. Some builds write none.
        with archive.open(info) as record:
            while info.CRC and record.read(_MIB):
                pass
    return ModelFile(f"a TorchScript archive in format {version}", writer, contents.needs(archive))


def _require_bounded(archive: zipfile.ZipFile, size: int) -> None:
    records = contents.records(archive).items()
    text = sum(info.file_size for name, info in records if contents.is_read(name))
    whole = sum(info.file_size for info in archive.infolist())
    memory = (available_memory() or 0) // 2
    if text > _MAX_TEXT:
        raise _TooLarge(f"its code and attributes are over {_MAX_TEXT // _MIB} MiB")
    if whole > 2 * size + _MAX_GROWTH:
        raise _TooLarge(f"its {size / _MIB:,.1f} MiB unpack to {whole // _MIB:,} MiB")
    if 0 < memory < whole:
        raise _TooLarge(f"its {whole // _MIB:,} MiB are more than half of this machine's memory")


def _writer(version: int, has_byte_order: bool) -> str:
    """A file records its format, and not the release that wrote it."""
    if has_byte_order:
        return "torch 2.1 or later"
    by_format = {1: "torch 1.4 or older", 2: "torch 1.5"}
    return by_format.get(version, "a torch from 1.6 to 2.0")


def _exporter(archive: zipfile.ZipFile) -> str | None:
    for info in archive.infolist():
        if _PROGRAM.search(info.filename):
            with archive.open(info) as record:
                found = re.search(rb'"torch_version": "([\w.+]+)"', record.read(_MAX_TEXT))
            return f"torch {found[1].decode()}" if found else None
    return None


def _head(path: Path) -> bytes:
    try:
        with open(path, "rb") as file:
            return file.read(_HEAD)
    except OSError as error:
        raise TslintError(f"Cannot read {path}: {error.strerror}") from error
