"""Running many fits through joblib, on whatever will finish them soonest."""

import sys
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TypedDict

lazy import joblib
lazy from threadpoolctl import threadpool_limits

from rnnport.caret.methods import FitSeconds

# To import pandas and Numba and load the compiled loops. joblib keeps them for the next call.
PROCESS_START_SECONDS = 1.5
THREAD_START_SECONDS = 0.05


class WorkerSettings(TypedDict, total=False):
    """Arguments for ``joblib.parallel_config``."""

    backend: str
    n_jobs: int
    prefer: str


@contextmanager
def results_in_order[T](
    jobs: Iterable[Callable[[], T]], total: FitSeconds, allow_parallel: bool
) -> Iterator[Iterator[T]]:
    """Jobs are taken only as workers need them. Leaving the block early abandons the rest."""
    settings = _settings(total) if allow_parallel else WorkerSettings(backend="sequential")
    # One BLAS thread in every kind of worker: no crowding, and the same sums.
    with threadpool_limits(1, "blas"):
        with joblib.parallel_config(**settings):  # Parallel alone does not know Dask's name
            parallel = joblib.Parallel(return_as="generator", max_nbytes=None)
        results = parallel(joblib.delayed(job)() for job in jobs)
        try:
            yield results
        finally:
            with warnings.catch_warnings(action="ignore"):  # joblib remarks on abandoned jobs
                results.close()


def _settings(total: FitSeconds) -> WorkerSettings:
    """What the user configured comes first."""
    _, configured_jobs = joblib.parallel.get_active_backend()
    if configured_jobs is not None:
        return {}
    if _has_dask_client():
        return {"backend": "dask", "n_jobs": -1}
    cores = joblib.cpu_count()
    serial = total.interpreted + total.compiled
    # Threads wait for Python's lock about as long again as they hold it.
    threads = THREAD_START_SECONDS + total.interpreted + serial / cores
    processes = PROCESS_START_SECONDS + serial / cores
    if serial <= min(threads, processes):
        return {"n_jobs": 1}
    return {"n_jobs": cores, "prefer": "threads" if threads < processes else "processes"}


def _has_dask_client() -> bool:
    """Whether the user has made a Dask client the default, as ``Client()`` does."""
    dask = sys.modules.get("dask")
    return dask is not None and dask.config.get("scheduler", None) == "dask.distributed"
