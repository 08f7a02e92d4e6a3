"""The program of the process that holds R. `process.py` starts it, and nothing imports it.

It reads pickled requests from its standard input, and pickles each reply to its standard output.
It must not import NumPy, and so no part of rnnport: NumPy loads the system's libstdc++, which can
be too old for R's libraries.
"""

import os
import pickle
import queue
import shutil
import signal
import sys
import threading
import warnings
from pathlib import Path
from typing import Any, BinaryIO

lazy from rpy2 import rinterface
lazy from rpy2.rinterface_lib import embedded, openrlib

RSCRIPT_OPTIONS = ("R", "--no-echo", "--no-restore", "--no-save")


def main(scratch: Path) -> None:
    from_parent, to_parent = take_pipes(scratch)
    requests: queue.SimpleQueue[tuple[str, str, list[object]]] = queue.SimpleQueue()
    threading.Thread(target=listen, args=(from_parent, requests, scratch), daemon=True).start()

    start_r()
    operations: Any = rinterface.evalr(Path(__file__).with_name("session.R").read_text("utf-8"))
    reply: object = {}  # the first says only that R has started
    while True:
        pickle.dump(reply, to_parent)
        to_parent.flush()
        folder, operation, arguments = requests.get()
        os.chdir(folder)
        reply = from_r(operations[operation](*map(to_r, arguments)))


def take_pipes(scratch: Path) -> tuple[BinaryIO, BinaryIO]:
    """Move the pipes to the parent out of R's reach. R reads nothing, and prints to a file."""
    from_parent = os.fdopen(os.dup(0), "rb")
    to_parent = os.fdopen(os.dup(1), "wb")
    with open(os.devnull, "rb") as nothing, open(scratch / "stdout", "ab") as printed:
        os.dup2(nothing.fileno(), 0)
        os.dup2(printed.fileno(), 1)
    return from_parent, to_parent


def listen(from_parent: BinaryIO, requests: queue.SimpleQueue, scratch: Path) -> None:
    """Pass requests on until the pipe closes, as it does however the parent ends.

    This thread runs even while R loops, because rpy2 releases the GIL.
    """
    try:
        while True:
            requests.put(pickle.load(from_parent))
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
        if os.name == "posix":
            os.killpg(os.getpid(), signal.SIGKILL)  # with any process that R has started
        os._exit(1)


def start_r() -> None:
    """Start R as Rscript does.

    rpy2 alone would run .Rprofile as an interactive session, and turn off both the limit on the
    C stack and R's handler for crashes. So R's own entry points start it, and rpy2 joins it.
    """
    embedded.set_initoptions(RSCRIPT_OPTIONS)  # type: ignore[arg-type]
    if os.name == "posix":
        options = [openrlib.ffi.new("char[]", option.encode()) for option in RSCRIPT_OPTIONS]
        openrlib.rlib.Rf_initialize_R(len(options), options)
        openrlib.rlib.setup_Rmainloop()
        os.environ["R_SESSION_INITIALIZED"] = f"PID={os.getpid()}"
    with warnings.catch_warnings(action="ignore"):  # rpy2 3.5 lists the variables that R sets
        rinterface.initr(interactive=False)


def to_r(value: object) -> object:
    if isinstance(value, bytes):
        return rinterface.ByteSexpVector.from_memoryview(memoryview(value))
    if isinstance(value, list):
        return rinterface.ListSexpVector([to_r(item) for item in value])
    return rinterface.StrSexpVector([value])


def from_r(value: Any) -> object:
    """A list with names becomes a dict, a raw vector bytes, and any other vector a list."""
    if isinstance(value, rinterface.ListSexpVector):
        names: Any = value.names if len(value) else []
        return dict(zip(names, map(from_r, value), strict=True))
    if isinstance(value, rinterface.ByteSexpVector):
        # rpy2's own view of a vector may import NumPy.
        data = openrlib.rlib.RAW(openrlib.ffi.cast("SEXP", value.rid))
        return bytes(openrlib.ffi.buffer(data, len(value)))
    return list(value)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
