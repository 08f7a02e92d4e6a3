"""The package as users get it: its imports, its wheel and its examples."""

import gzip
import struct
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd

from tests.cli.test_lab import assert_prints_the_lab

ROOT = Path(__file__).parent.parent
R_SCRIPTS = [path.relative_to(ROOT).as_posix() for path in ROOT.glob("rnnport/**/*.R")]
HEAVY = {"pandas", "scipy", "sklearn", "rdata", "matplotlib", "rpy2", "numba", "dask"}


def python(*args, **options):
    done = subprocess.run([sys.executable, *args], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_the_labs_functions_load_numpy_and_little_else():
    code = """import sys, rnnport
rnnport.r.optim([0.0] * 4, rnnport.costFunction, rnnport.gradFunction, "BFGS",
                n_input=1, n_hidden=1, n_class=1, X=[1], y=[1], lambda_=1)
print(*sys.modules)"""
    assert not HEAVY & set(python("-c", code).split())


def test_the_wheel_runs_the_lab_without_r_rpy2_or_a_compiler(tmp_path):
    python("-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path, ROOT)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path)
        assert {"rnnport/py.typed", *R_SCRIPTS} <= set(wheel.namelist())
    code = f"""import sys; sys.modules.update(rpy2=None, numba=None)
import rnnport.cli
assert rnnport.cli.__file__.startswith({str(tmp_path.resolve())!r})
rnnport.cli.main(["lab"])"""
    assert_prints_the_lab(python("-c", code, cwd=tmp_path, env={"PATH": str(tmp_path)}))


def test_the_lab_script():
    assert_prints_the_lab(python(ROOT / "examples" / "lab.py"))


def test_the_mnist_script_reads_both_formats(tmp_path):
    y = np.arange(200, dtype=np.uint8) % 10
    X = (np.arange(784) % 10 == y[:, None]).astype(np.uint8) * 255
    pd.DataFrame(X).add_prefix("pixel").assign(label=y).to_csv(tmp_path / "train.csv", index=False)
    (tmp_path / "x.gz").write_bytes(
        gzip.compress(struct.pack(">4i", 2051, 200, 28, 28) + X.tobytes())
    )
    (tmp_path / "y").write_bytes(struct.pack(">2i", 2049, 200) + y.tobytes())
    for files in (["train.csv"], ["x.gz", "y"]):
        output = python(ROOT / "examples" / "mnist.py", *files, "--epochs", "100", cwd=tmp_path)
        assert "test accuracy on 40 images: 100.00%" in output
    assert (tmp_path / "mnist-cost.png").read_bytes().startswith(b"\x89PNG")
