"""Stopping the user's code from touching the world by accident. This is no sandbox."""

from __future__ import annotations

import builtins
import io
import os
import pathlib
import shutil
import socket
import subprocess
import sys
from functools import partial
from typing import Any, Callable, Sequence

import torch

from .native_writes import confine
from .paths import canonical

_WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC | os.O_APPEND
# Audit events that change files, each with what it does and the arguments that are paths.
_FILE_EVENTS = {
    "open": ("write to", (0,)),
    "os.remove": ("delete", (0,)),
    "os.rmdir": ("delete", (0,)),
    "shutil.rmtree": ("delete", (0,)),
    "os.mkdir": ("create", (0,)),
    "os.rename": ("move", (0, 1)),
    "os.link": ("link", (0, 1)),
    "os.symlink": ("link", (1,)),
    "os.truncate": ("write to", (0,)),
    "os.chmod": ("change", (0,)),
    "os.chown": ("change", (0,)),
    "os.utime": ("change", (0,)),
    "sqlite3.connect": ("write to", (0,)),
}
# Everything in `torch._C` that writes a file, unseen by Python: its class, its name, and which
# argument is the path.
_NATIVE_WRITERS = (
    ("PyTorchFileWriter", "__init__", 1),
    ("ScriptModule", "save", 1),
    ("ScriptModule", "_save_for_mobile", 1),
    ("ScriptFunction", "save", 1),
    ("", "_save_jit_module", 1),
    ("", "_save_mobile_module", 1),
    ("", "_backport_for_mobile", 1),
)
_NETWORK = ("connect", "bind", "sendto", "sendmsg", "getaddrinfo", "gethostbyname")
_PROCESSES = ("system", "exec", "fork", "forkpty", "posix_spawn", "spawn", "startfile")
_OTHER_EVENTS = {
    **{f"socket.{name}": "use the network" for name in _NETWORK},
    **{f"os.{name}": "start a process" for name in _PROCESSES},
    "subprocess.Popen": "start a process",
    "os.kill": "signal a process",
    "os.killpg": "signal a process",
}


class Stopped(PermissionError):
    """An `OSError`, so that libraries which can do without a cache or a helper carry on."""


def install(folders: Sequence[str]) -> None:
    """From here on, refuse the network, new processes, and changes outside `folders`."""
    allowed = tuple(os.path.join(canonical(each), "") for each in folders)

    def audit(event: str, args: tuple[Any, ...]) -> None:
        if event in _OTHER_EVENTS:
            raise Stopped(f"it tried to {_OTHER_EVENTS[event]}, which was stopped")
        if event not in _FILE_EVENTS or (event == "open" and not args[2] & _WRITING):
            return
        verb, positions = _FILE_EVENTS[event]
        for path in (args[position] for position in positions):
            if not isinstance(path, (str, bytes, os.PathLike)):
                continue
            name = os.fsdecode(path)
            real = canonical(name)
            # On Windows the null device has a name in every folder, and no real path.
            is_null = os.path.normcase(os.devnull) in (os.path.normcase(name), real)
            harmless = is_null or (event == "os.mkdir" and os.path.isdir(real))
            if not harmless and not os.path.join(real, "").startswith(allowed):
                raise Stopped(f"it tried to {verb} {os.path.realpath(name)}, which was stopped")

    if hasattr(sys, "addaudithook"):
        sys.addaudithook(audit)
    # Python raises the events for `os` only from 3.9 on.
    if sys.version_info[:2] < (3, 9):
        _raise_events(audit)
    for owner, name, position in _NATIVE_WRITERS:
        holder = getattr(torch._C, owner, None) if owner else torch._C
        _announce(holder, name, audit, "open", partial(_native_file, position))
    confine(folders)
    # This is how `multiprocessing` spawns, and it raises no event.
    if "_posixsubprocess" in sys.modules:
        _announce(sys.modules["_posixsubprocess"], "fork_exec", audit, "os.fork")


def _raise_events(audit: Callable[[str, tuple[Any, ...]], None]) -> None:
    for event in (*_FILE_EVENTS, *_OTHER_EVENTS):
        module, _, name = event.partition(".")
        if module == "os":
            _announce(os, name, audit, event)
        elif module == "socket":
            _announce(socket if name.startswith("get") else socket.socket, name, audit, event)
    for name, event in (("unlink", "remove"), ("replace", "rename"), ("execv", "exec")):
        _announce(os, name, audit, f"os.{event}")
    _announce(shutil, "rmtree", audit, "shutil.rmtree")
    _announce(os, "execve", audit, "os.exec")
    _announce(socket.socket, "connect_ex", audit, "socket.connect")
    _announce(subprocess.Popen, "__init__", audit, "subprocess.Popen")
    _announce(os, "open", audit, "open", lambda path, flags, *_, **__: (path, None, flags))
    for owner in (builtins, io):
        _announce(owner, "open", audit, "open", _opened_file)
    # `pathlib` took its own references to the functions of `os` when it was imported.
    accessor = vars(pathlib)["_normal_accessor"]
    for name in ("open", "unlink", "rmdir", "mkdir", "rename", "replace", "chmod", "utime"):
        setattr(accessor, name, getattr(os, name))


def _announce(
    owner: object,
    name: str,
    audit: Callable[[str, tuple[Any, ...]], None],
    event: str,
    arguments: Callable[..., tuple[Any, ...]] = lambda *args, **kwargs: (*args, *kwargs.values()),
) -> None:
    real = getattr(owner, name, None)
    if real is not None:

        def announced(*args: Any, **kwargs: Any) -> Any:
            audit(event, arguments(*args, **kwargs))
            return real(*args, **kwargs)

        setattr(owner, name, announced)


def _opened_file(file: object, mode: str = "r", *_: object, **__: object) -> tuple[Any, ...]:
    return file, mode, _WRITING if set(mode) & set("wax+") else os.O_RDONLY


def _native_file(position: int, *args: object, **kwargs: object) -> tuple[Any, ...]:
    return args[position] if len(args) > position else kwargs.get("filename"), "w", _WRITING
