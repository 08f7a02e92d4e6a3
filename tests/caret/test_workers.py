"""train gives one result wherever its fits run, stops when interrupted, and holds few fits."""

import os
import pty
import signal
import subprocess
import sys
import termios
import tracemalloc

import joblib
import numpy as np
import pandas as pd
import pytest
from distributed import Client, get_task_stream

from rnnport import caret, r

LONG_RUN = """
import joblib
from rnnport import caret, r
with joblib.parallel_config({backend!r}, n_jobs=2):
    caret.train("Species ~ .", r.data("iris"), "nnet", trace=False,
                trControl=caret.trainControl(number=10_000))
"""


def everything(capsys, sampling=None):
    """With a summary function that could not be sent to a worker, and some fits that fail."""
    seen = []

    def summary(data, lev, model):
        seen.append(data["rowIndex"].sum())
        return caret.defaultSummary(data)

    control = caret.trainControl(
        "cv", 3, summaryFunction=summary, savePredictions=True, classProbs=True, sampling=sampling
    )
    grid = r.expand_grid(size=[1, 3, 200], decay=[0, 0.1])
    r.set_seed(1)
    with pytest.warns(UserWarning, match="6 of 18 fits failed"):
        fit = caret.train(
            "Species ~ .", r.data("iris")[20:], "nnet", "pca", trControl=control, tuneGrid=grid
        )
    plain = [fit.finalModel.wts.tolist(), r.runif(1).item(), seen, capsys.readouterr().out]
    return pd.concat([fit.results, fit.resample, fit.pred]), plain


def assert_identical(ours, expected):
    pd.testing.assert_frame_equal(ours[0], expected[0], check_exact=True)
    assert ours[1] == expected[1]


@pytest.mark.parametrize("sampling", [None, "up"])
@pytest.mark.parametrize("backend", ["threading", "loky"])
def test_two_workers_give_the_results_and_trace_of_one(capsys, backend, sampling):
    with joblib.parallel_config(n_jobs=1):
        expected = everything(capsys, sampling)
    stdout = sys.stdout
    with joblib.parallel_config(backend, n_jobs=2):
        assert_identical(everything(capsys, sampling), expected)
    assert sys.stdout is stdout


def test_a_dask_cluster_is_used_and_gives_the_same(capsys):
    expected = everything(capsys)
    with Client(n_workers=1, threads_per_worker=2, host="127.0.0.1", dashboard_address=None):
        with get_task_stream() as tasks:
            assert_identical(everything(capsys), expected)
        assert tasks.data
        with joblib.parallel_config("dask"):
            assert_identical(everything(capsys), expected)


def test_memory_does_not_grow_with_the_number_of_fits():
    rng = np.random.default_rng(0)
    x = pd.DataFrame(rng.normal(size=(4000, 20))).add_prefix("x")
    y = rng.uniform(size=4000)

    def peak(n_grid_rows):
        grid = {"size": [1] * n_grid_rows, "decay": range(n_grid_rows)}
        control = caret.trainControl(number=4, allowParallel=False)
        tracemalloc.start()
        caret.train(x, y, "nnet", trControl=control, tuneGrid=grid, maxit=1, trace=False)
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    peak(1)  # loads the modules
    one_prediction = 8 * 4000 * 0.37
    assert peak(26) - peak(1) < 0.25 * 100 * one_prediction


@pytest.mark.parametrize("backend", ["threading", "loky"])
def test_a_long_run_shows_a_bar_on_a_terminal_and_can_be_interrupted(backend):
    terminal, child_side = pty.openpty()
    termios.tcsetwinsize(terminal, (24, 80))
    script = LONG_RUN.format(backend=backend)
    with subprocess.Popen([sys.executable, "-c", script], stderr=child_side) as process:
        os.close(child_side)
        try:
            shown = b""
            while b"/90000" not in shown:
                shown += os.read(terminal, 4096)
            process.send_signal(signal.SIGINT)
            # The whole run would take minutes.
            assert process.wait(timeout=90) == -signal.SIGINT
        finally:
            process.kill()
            os.close(terminal)
