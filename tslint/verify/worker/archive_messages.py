"""The request and the result of the job `archives`. Like `messages`, only for type checking."""

from __future__ import annotations

from typing import Literal, TypedDict

from .messages import Problem, Request


class ArchiveRequest(Request):
    archive: str
    # A file of `recordings.save`, whose calls are then made.
    recording: str | None


class Requirements(TypedDict):
    # Every one that the archive names; those that are not libtorch's; those that this torch lacks.
    operators: list[str]
    custom: list[str]
    missing: list[str]
    # See `contents.Needs`.
    methods: list[str]
    weight_devices: list[str]
    named_devices: list[str]


class Replayed(TypedDict):
    call: str
    is_example: bool
    # Whether eager mode drew random numbers. Another release of torch may draw others.
    is_random: bool
    outcome: Literal["agrees", "differs", "raises"]
    # Its reason is empty if it agrees.
    problem: Problem


class Loading(TypedDict, total=False):
    needs: Requirements
    # One of these is there once torch has answered.
    loads: Literal[True]
    error: Problem
    runs: list[Replayed]
