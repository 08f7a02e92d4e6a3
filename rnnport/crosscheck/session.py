"""R files in a live R. Values cross as serialised data, never as code."""

import math
from collections.abc import Sequence
from pathlib import Path

from rnnport.arrays import Array
from rnnport.crosscheck.answers import Answer, RError, RTimeoutError
from rnnport.crosscheck.process import ProcessEnded, Reply, RProcess


class Session:
    """The files, run in order in an R of their own.

    If that R is lost, to a crash, a timeout, Ctrl-C, a fork or pickling, the next call starts
    another. It runs the files again, and gets the global variables that calls have set so far.
    """

    def __init__(self, paths: Sequence[Path], timeout: float = math.inf) -> None:
        for path in paths:
            _require_utf8(path)
        self._paths = [path.resolve() for path in paths]
        self._timeout = timeout
        self.files: list[Path] = []  # these, and all that R has read since
        self._variables: dict[str, bytes] = {}
        self._process: RProcess | None = None
        self._start()

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"_process": None}

    def call(self, name: str, arguments: bytes, stream: Array) -> Answer:
        process = self._process
        if process is None or not process.is_running:
            process = self._start()
        state = stream.astype("<i4").tobytes()
        try:
            reply = self._ask(process, name, "call", [name, arguments, state])
        except ProcessEnded as ended:
            # Whether it drew first is not known, so a record keeps it for any stream.
            return Answer(b"", str(ended), warnings=[], stream=b"", drew=False, assigned=False)
        self._variables |= reply["assigned"]
        return Answer(
            value=reply["value"],
            error=reply["error"][0] if reply["error"] else None,
            warnings=reply["warnings"],
            stream=reply["stream"],
            drew=reply["drew"][0],
            assigned=bool(reply["assigned"]),
        )

    def _start(self) -> RProcess:
        process = RProcess()
        paths = [str(path) for path in self._paths]
        variables = [list(self._variables), list(self._variables.values())]
        try:
            reply = self._ask(process, paths[0], "load", [paths, *variables])
        except ProcessEnded as ended:
            raise RError(f"{ended} in {paths[0]}") from None
        if reply["error"]:
            raise RError(f"R raised an error in {paths[0]}: {reply['error'][0]}")
        self.warnings: list[str] = reply["warnings"]  # from running the files
        self.version: str = reply["version"][0]
        self.functions: dict[str, list[str]] = reply["functions"]
        self._process = process
        return process

    def _ask(self, process: RProcess, what: str, operation: str, arguments: list[object]) -> Reply:
        try:
            reply = process.ask(operation, arguments, self._timeout)
        except TimeoutError:
            message = f"R timed out in {what}, and was stopped: timeout={self._timeout:g} seconds"
            raise RTimeoutError(message) from None
        self.files += [file for file in map(Path, reply["files"]) if file not in self.files]
        return reply


def _require_utf8(path: Path) -> None:
    """R would run the file only as far as the first byte that it cannot read."""
    try:
        path.read_text("utf-8")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise ValueError(f"{path} is not UTF-8, at line {line}; save it as UTF-8") from None
