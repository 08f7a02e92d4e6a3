"""Loops that are compiled once, and then loaded without Numba."""

import os
import subprocess
import sys

import numpy as np
import pytest

from rnnport.rmodels.nnet.standalone import bind

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="elsewhere, Numba loads the loops")

LOOPS = """
import numpy as np
from numba.extending import register_jitable

@register_jitable
def corner(a, b, number):
    return a[-1, -1, -2] + b[-1] + number

@register_jitable
def making(a, b):
    return np.cumsum(b)[1]
"""
USE = """
import gc, sys, numpy as np
from rnnport.rmodels.nnet.standalone import bind
loop = bind("loops", sys.argv[1], np.arange(24.0).reshape(2, 3, 4).copy(), np.array([0, 100]))
gc.collect(); others = [np.zeros(24), np.zeros(2)]
print(loop(0.5), "numba" in sys.modules)
"""


@pytest.fixture
def run(tmp_path):
    (tmp_path / "loops.py").write_text(LOOPS)

    def run(name="corner", **settings):
        env = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache"), **settings}
        command = [sys.executable, "-B", "-c", USE, name]
        done = subprocess.run(command, capture_output=True, text=True, env=env, cwd=tmp_path)
        return done.stdout.strip() or done.stderr

    return run


def test_a_loop_is_compiled_again_only_after_an_edit_or_damage(run, tmp_path):
    assert [run(), run()] == ["122.5 True", "122.5 False"]
    (file,) = (tmp_path / "cache" / "loops").iterdir()
    damaged = bytearray(file.read_bytes())
    damaged[len(damaged) // 2] ^= 255
    file.write_bytes(damaged)
    assert [run(), run()] == ["122.5 True", "122.5 False"]
    (tmp_path / "loops.py").write_text(LOOPS.replace("+ number", "- number"))
    assert run() == "121.5 True"


def test_a_loop_runs_with_no_folder_to_keep_it_in_and_with_numba_switched_off(run, tmp_path):
    assert run(NUMBA_CACHE_DIR=str(tmp_path / "loops.py" / "cache")) == "122.5 True"
    assert run(NUMBA_DISABLE_JIT="1") == "122.5 True"


def test_a_loop_that_makes_an_array_is_refused(run):
    assert "making makes an array" in run("making")


@pytest.mark.parametrize("array", [np.ones(4)[::2], np.ones((2, 3)).T, np.ones((1,) * 4)])
def test_an_array_that_the_loop_would_misread_is_refused(array):
    with pytest.raises(TypeError, match="stored by row"):
        bind("loops", "corner", array)
