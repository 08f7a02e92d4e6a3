"""What only a process of its own can show."""

import os
import subprocess
import sys

SETUP = """
import sys, threading, numpy as np
from rnnport.net.layout import Network
from rnnport.net.updates import Descent, State
from rnnport.training.backends import choose_backend
from rnnport.training.descent import epochs
from rnnport.training.inference import ForwardPass
from rnnport.training.rows import Rows

def fit(n=2000, expected_epochs=1):
    rng, network = np.random.default_rng(0), Network((300, 200, 2), ("relu",), "softmax")
    rows, theta = Rows(rng.random((n, 300)), np.arange(n) % 2, 2), rng.normal(0, 0.01, 60602)
    plan, state = Descent("adam", 0.001, 0, (1,)), State(network, float)
    backend = choose_backend(network, rows, expected_epochs, 128)
    [*epochs(network, rows, theta, state, plan, 128, 1, rng, backend)]
    return ForwardPass(network, theta)(rows.X, np.positive)
"""


def python(code):
    env = os.environ | {"OPENBLAS_NUM_THREADS": "2", "OMP_NUM_THREADS": "2"}
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, env=env)
    assert not done.stderr
    return done.stdout.strip()


def test_small_jobs_never_start_numba_however_many_there_are():
    code = "print(len({fit(300).tobytes() for _ in range(60)}), 'numba' in sys.modules)"
    assert python(SETUP + code) == "1 False"


def test_a_fit_outlives_the_main_thread():
    code = """
def late():
    threading.main_thread().join()
    print(fit(expected_epochs=10**9).shape)
assert "scipy" not in sys.modules  # so the late thread is the first to load it
threading.Thread(target=late).start()"""
    assert python(SETUP + code) == "(2000, 2)"
