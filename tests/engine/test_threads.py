import threading
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from rnnport.engine.threads import allowed_threads, read_ahead, run_tasks, serial_blas


@pytest.fixture
def _two_threads():
    with threadpool_limits(2):
        yield


@pytest.mark.usefixtures("_two_threads")
def test_the_earliest_error_is_raised_and_no_task_outlives_it():
    running = []

    def task(k):
        running.append(k)
        time.sleep(0.002)
        running.remove(k)
        if k in (4, 9):
            raise ValueError(k)

    with pytest.raises(ValueError, match="4"):
        run_tasks([partial(task, k) for k in range(10)])
    assert not running


@pytest.mark.usefixtures("_two_threads")
def test_reading_ahead_keeps_the_order():
    used, items, ready = [], iter(range(50)), []
    for count, left in ((20, [20]), (30, [])):
        read_ahead(items, lambda k: run_tasks([partial(used.append, k)] * 2), ready, count)
        assert ready == left
    assert used == sorted([*range(50)] * 2)


def blas_threads():
    return {lib["num_threads"] for lib in threadpool_info() if lib["user_api"] == "blas"}


def test_overlapping_callers_leave_blas_as_it_was():
    before = blas_threads()
    entered, overlapped, left = (threading.Event() for _ in range(3))

    def first():
        with serial_blas():
            entered.set()
            overlapped.wait(10)
        left.set()

    def second():  # the last to leave is not the one that set the limit
        entered.wait(10)
        with serial_blas():
            overlapped.set()
            left.wait(10)

    with ThreadPoolExecutor(2) as pool:
        for future in [pool.submit(first), pool.submit(second)]:
            future.result()
    assert blas_threads() == before
    with threadpool_limits(2), serial_blas():
        assert (blas_threads(), allowed_threads()) == ({1}, 2)
    with threadpool_limits(1):
        assert allowed_threads() == 1
