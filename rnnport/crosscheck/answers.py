"""What a live R and a record have in common: both answer calls."""

from typing import NamedTuple, Protocol

from rnnport.arrays import Array


class RError(RuntimeError):
    """R raised an error. The message ends with R's own."""


class CannotRun(RuntimeError):
    """There is no answer to compare with: no R, and no record that holds one."""


class Answer(NamedTuple):
    value: bytes  # as R's serialize gives it; empty after an error
    error: str | None
    warnings: list[str]
    stream: bytes  # .Random.seed afterwards, as little-endian integers; empty if it did not move
    drew: bool  # whether the answer depends on where the stream stood before
    assigned: bool  # whether the call changed a global variable, on which later answers may depend


class Oracle(Protocol):
    version: str
    functions: dict[str, list[str]]  # each function's parameters

    def call(self, name: str, arguments: bytes, stream: Array) -> Answer: ...
