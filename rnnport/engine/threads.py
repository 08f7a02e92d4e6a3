"""Sharing tasks between threads. A thread that must wait sleeps, and none waits for a late one."""

# SciPy imports this module, and Python refuses to load it once the main thread has ended. So it is
# loaded now, for a fit in another thread that starts Numba, and with it SciPy, after that.
import concurrent.futures.thread  # noqa: F401
import os
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache, partial
from itertools import islice
from queue import SimpleQueue

lazy from threadpoolctl import ThreadpoolController

CORES = os.cpu_count() or 1

_limiting = threading.Lock()
_before_limit: list[int] = []  # BLAS's own number of threads, while `serial_blas` holds it to 1


@cache
def _blas(with_scipy: bool) -> ThreadpoolController:
    """The argument renews the search once SciPy has loaded a BLAS of its own."""
    return ThreadpoolController().select(user_api="blas")


def allowed_threads() -> int:
    """BLAS's number, so that OMP_NUM_THREADS, threadpoolctl and joblib limit ours too."""
    libraries = _blas("scipy.linalg" in sys.modules).lib_controllers
    limits = _before_limit.copy() or [library.num_threads for library in libraries]
    return min(limits, default=CORES)


@contextmanager
def serial_blas() -> Iterator[None]:
    """Hold BLAS to one thread, since its idle threads spin against ours.

    The limit is process-wide and only the thread that set it can lift it, so one caller at a time
    holds it, and any other goes on without.
    """
    if not _limiting.acquire(blocking=False):
        yield
        return
    try:
        _before_limit.append(allowed_threads())
        with _blas("scipy.linalg" in sys.modules).limit(limits=1):
            yield
    finally:
        _before_limit.clear()
        _limiting.release()


@cache
def _helpers(process: int) -> SimpleQueue[Callable[[], None]]:
    """One set for each process, since threads do not survive a fork.

    They are daemons, which serve a fit that outlives the main thread as an executor would not.
    """
    requests: SimpleQueue[Callable[[], None]] = SimpleQueue()

    def serve() -> None:
        while True:
            requests.get()()

    for _ in range(CORES - 1):
        threading.Thread(target=serve, name="rnnport", daemon=True).start()
    return requests


class _TaskQueue:
    """Hands out tasks in order."""

    def __init__(self, tasks: Sequence[Callable[[], None]]) -> None:
        self.waiting = list(enumerate(tasks))
        self.change = threading.Condition(threading.Lock())
        self.running: set[int] = set()  # of threads
        self.errors: list[tuple[int, BaseException]] = []  # with the numbers of their tasks

    def take(self, caller: bool) -> tuple[int, Callable[[], None]] | None:
        with self.change:
            self.running.discard(threading.get_ident())
            if self.errors:
                first = min(number for number, _ in self.errors)
                self.waiting = [pair for pair in self.waiting if pair[0] < first]
            if self.waiting:
                self.running.add(threading.get_ident())
                # From opposite ends, so that in each call a thread meets what its cache holds.
                return self.waiting.pop(0 if caller else -1)
            self.change.notify()
            self.change.wait_for(lambda: not (caller and self.running))
            return None

    def work(self, caller: bool = False) -> None:
        """The caller stays to the end, even after an error, so that no task outlives the call."""
        while True:
            number = 0
            try:
                taken = self.take(caller)
                if taken is None:
                    return
                number, task = taken
                task()
            except BaseException as error:
                self.errors.append((number if isinstance(error, Exception) else -1, error))


def run_tasks(tasks: Sequence[Callable[[], None]]) -> None:
    """Run the tasks on any threads. Of several errors, Ctrl-C is raised, or else the earliest."""
    queue = _TaskQueue(tasks)
    n_threads = min(len(tasks), allowed_threads(), CORES) if len(tasks) > 1 else 1
    for _ in range(n_threads - 1):
        _helpers(os.getpid()).put(queue.work)
    queue.work(caller=True)
    if queue.errors:
        raise min(queue.errors, key=lambda pair: pair[0])[1]


def read_ahead[Item](
    items: Iterator[Item], use: Callable[[Item], None], ready: list[Item], count: int
) -> None:
    """Use so many items, each while another thread draws the next. That one is left in `ready`."""
    ready += islice(items, 1 - len(ready))
    for _ in range(count):
        run_tasks([partial(use, ready.pop()), lambda: ready.extend(islice(items, 1))])
