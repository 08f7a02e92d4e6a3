"""What a live R and a record have in common: both answer calls, and both can fail."""

from typing import NamedTuple, Protocol

from rnnport.arrays import Array


class RError(RuntimeError):
    """R raised an error, quit or crashed. The message ends with R's own.

    The next call works as usual.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> from rnnport.crosscheck import source
    >>> file = pathlib.Path(tempfile.mkdtemp(), "mine.R")
    >>> _ = file.write_text("check <- function(x) stop('no such layer')")
    >>> source(file).check(1)
    Traceback (most recent call last):
    rnnport.crosscheck.answers.RError: R raised an error in check: no such layer
    """


class RTimeoutError(RError, TimeoutError):
    """R took longer than the `timeout` given to `source`, and was stopped.

    It is both an `RError` and a `TimeoutError`. The next call works as usual.

    Examples
    --------
    >>> issubclass(RTimeoutError, RError), issubclass(RTimeoutError, TimeoutError)
    (True, True)
    """


class CannotRun(RuntimeError):
    """There is no answer to compare with: R does not start, or the record does not hold one.

    The message says what to do.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> from rnnport.crosscheck import source
    >>> file = pathlib.Path(tempfile.mkdtemp(), "mine.R")
    >>> _ = file.write_text("double <- function(x) 2 * x")
    >>> source(file, record="absent.jsonl", replay=True)  # doctest: +ELLIPSIS
    Traceback (most recent call last):
    rnnport.crosscheck.answers.CannotRun: the record absent.jsonl does not exist, ...
    """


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
