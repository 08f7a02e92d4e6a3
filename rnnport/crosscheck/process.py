"""A child process that holds R, so that nothing R does can hang or end Python."""

import contextlib
import math
import os
import pickle
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
import weakref
from pathlib import Path
from typing import IO, Any, cast

from rnnport.crosscheck import installation

POLL_SECONDS = 0.05  # how often to show what R has printed, and to look at the clock

type Reply = dict[str, Any]


class ProcessEnded(Exception):
    """R quit or crashed before it replied. The message says which."""


class RProcess:
    """Runs `child.py`. The process ends with this object, or with Python, whichever is first."""

    def __init__(self) -> None:
        if not installation.is_installed():
            raise installation.cannot_start()
        # R's temporary files go here too, since an R that is killed cannot remove them.
        scratch = Path(tempfile.mkdtemp(prefix="rnnport-"))
        self._printed = {name: _new_log(scratch / name) for name in ("stdout", "stderr")}
        self._child = _launch(scratch)
        self._requests = cast(IO[bytes], self._child.stdin)
        self._replies = cast(IO[bytes], self._child.stdout)
        self._stop = weakref.finalize(self, _stop, self._child, [*self._printed.values()], scratch)
        _STARTED.add(self)
        try:
            self._exchange(None, math.inf, show=False)
        except ProcessEnded as ended:
            printed = self._printed["stderr"].read()
            self._stop()
            raise installation.cannot_start(printed or str(ended)) from None

    @property
    def is_running(self) -> bool:
        if self._stop.alive and self._child.poll() is not None:
            self._stop()
        return self._stop.alive

    def ask(self, operation: str, arguments: list[object], timeout: float) -> Reply:
        """Run one of session.R's operations, in Python's working directory.

        Raises TimeoutError or ProcessEnded. After those, or Ctrl-C, the process is gone.
        """
        try:
            return self._exchange((os.getcwd(), operation, arguments), timeout, show=True)
        except ProcessEnded:
            self._stop()
            raise

    def _exchange(self, request: object, timeout: float, *, show: bool) -> Reply:
        replies: list[Reply] = []
        # Pipes block, so another thread uses them while this one stays free to give up.
        courier = threading.Thread(target=self._deliver, args=(request, replies), daemon=True)
        deadline = time.monotonic() + timeout
        try:
            courier.start()
            while True:
                courier.join(POLL_SECONDS)
                is_over = not courier.is_alive() or self._child.poll() is not None
                if show:
                    self._show_printed()
                if is_over:
                    break
                if time.monotonic() > deadline:
                    raise TimeoutError
        except BaseException:
            self._stop()  # or its late reply would be taken for the next request's
            raise
        if not replies:
            _kill(self._child)
            raise ProcessEnded(_how_it_ended(self._child.returncode))
        return replies[0]

    def _deliver(self, request: object, replies: list[Reply]) -> None:
        # Each of these errors means that the process has gone, which the caller reports.
        with contextlib.suppress(OSError, EOFError, ValueError, pickle.UnpicklingError):
            if request is not None:
                pickle.dump(request, self._requests)
                self._requests.flush()
            replies.append(pickle.load(self._replies))

    def _show_printed(self) -> None:
        """Through sys.stdout and sys.stderr, so that notebooks and pytest see it."""
        for name, log in self._printed.items():
            if text := log.read():
                print(text, end="", file=getattr(sys, name), flush=True)

    def disown(self) -> None:
        """In a fork of Python, leave the process to the Python that started it."""
        if self._stop.detach():
            # An open pipe would keep R alive. Closing a buffer could wait on a vanished thread.
            for pipe in (self._requests, self._replies):
                cast(Any, pipe).raw.close()
            self._child.returncode = 0  # it is not this process's child to wait for


def _new_log(path: Path) -> IO[str]:
    path.touch()
    return path.open(encoding="utf-8", errors="replace", newline="")


def _launch(scratch: Path) -> subprocess.Popen[bytes]:
    command = [sys.executable, "-P", str(Path(__file__).with_name("child.py")), str(scratch)]
    if os.name == "posix":
        # R CMD sets the variables and the library path that R's own programs get.
        command = [str(installation.find_r()), "CMD", *command]
    # In ABI mode, rpy2 loads the R that was found, and not the one that it was compiled against.
    variables = os.environ | {"RPY2_CFFI_MODE": "ABI", "TMPDIR": str(scratch)}
    with (scratch / "stderr").open("ab") as errors:
        return subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=errors,
            env=variables,
            start_new_session=True,  # a group of its own, to be killed as one
        )


def _kill(child: subprocess.Popen[bytes]) -> None:
    with contextlib.suppress(ProcessLookupError, PermissionError):  # it has ended already
        if os.name == "posix":
            os.killpg(child.pid, signal.SIGKILL)
        else:
            child.kill()
    child.wait()


def _stop(child: subprocess.Popen[bytes], logs: list[IO[str]], scratch: Path) -> None:
    _kill(child)
    for file in filter(None, [child.stdin, child.stdout, *logs]):
        with contextlib.suppress(OSError):  # part of a request may be unsent
            file.close()
    shutil.rmtree(scratch, ignore_errors=True)


def _how_it_ended(status: int) -> str:
    if status < 0:
        return f"R crashed ({signal.strsignal(-status)})"
    return f"R quit, with status {status}"


def _disown_all() -> None:
    for process in _STARTED:
        process.disown()


_STARTED: weakref.WeakSet[RProcess] = weakref.WeakSet()
if os.name == "posix":
    os.register_at_fork(after_in_child=_disown_all)
