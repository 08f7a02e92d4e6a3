"""R files in a live R, through rpy2. Values cross as serialised data, never as code."""

import importlib.util
import os
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import cast

import numpy as np
lazy from rpy2.rinterface import ByteSexpVector, IntSexpVector

from rnnport.arrays import Array
from rnnport.crosscheck.answers import Answer, CannotRun, RError


def missing() -> str | None:
    """What this machine lacks to run R, if anything."""
    if not (os.environ.get("R_HOME") or shutil.which("R")):
        return "R was not found; install it and put it on PATH, or set R_HOME"
    if importlib.util.find_spec("rpy2") is None:
        return "rpy2 is not installed; run pip install rpy2 (rpy2==3.5.17 before R 4.5)"
    return None


class Session:
    """The files, run in order in one new environment."""

    def __init__(self, paths: Sequence[Path]) -> None:
        if reason := missing():
            raise CannotRun(reason)
        libraries = os.environ.get("LD_LIBRARY_PATH")
        try:
            from rpy2 import rinterface

            rinterface.initr()
        except Exception as error:  # rpy2 fails in many ways when it does not match R
            raise CannotRun(
                f"rpy2 could not start R (before R 4.5, use rpy2==3.5.17): {error}"
            ) from None
        # rpy2 puts R's libraries first, and a child process could then load another libpython.
        os.environ.pop("LD_LIBRARY_PATH", None)
        if libraries is not None:
            os.environ["LD_LIBRARY_PATH"] = libraries
        code = Path(__file__).with_suffix(".R").read_text("utf-8")
        start = cast(rinterface.SexpClosure, rinterface.evalr(code))
        names = rinterface.StrSexpVector([str(path.resolve()) for path in paths])
        message, self._call, files, version, functions = start(names)
        if message:
            raise RError(f"R raised an error in {paths[0]}: {message[0]}")
        self.files = [Path(file) for file in files]
        self.version: str = version[0]
        self.functions: dict[str, list[str]] = dict(
            zip(functions.names if functions else (), map(list, functions), strict=True)
        )

    def call(self, name: str, arguments: bytes, stream: Array) -> Answer:

        data = ByteSexpVector.from_memoryview(memoryview(arguments))
        state = IntSexpVector.from_memoryview(stream.astype(np.intc).data)
        value, error, warnings, after, reseeded, assigned, files = self._call(name, data, state)
        self.files = [Path(file) for file in files]  # a function may have read another
        return Answer(
            np.asarray(value).tobytes() if value else b"",
            error[0] if error else None,
            list(warnings),
            np.asarray(after).astype("<i4").tobytes() if after else b"",
            bool(after) and not reseeded[0],
            assigned[0],
        )
