"""An R source file's lab functions, called through rpy2. Values cross as data, never as code."""

import importlib.util
import os
import shutil
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from rnnport.crosscheck.cases import FUNCTIONS
from rnnport.lab.experiment import EXAMPLES
from rnnport.r.datasets.libraries import BUNDLED


class CannotRun(RuntimeError):
    """The comparison could not be made: there is no R, or R raised an error."""


def _start_r() -> Any:
    if not (os.environ.get("R_HOME") or shutil.which("R")):
        raise CannotRun("R was not found; install it and put it on PATH, or set R_HOME")
    if importlib.util.find_spec("rpy2") is None:
        raise CannotRun("rpy2 is not installed; run pip install rpy2 (rpy2==3.5.17 for R 4.2)")
    try:
        from rpy2 import robjects
    except Exception as error:  # rpy2 fails in many ways when it does not match R
        raise CannotRun(f"rpy2 could not start R (R 4.2 needs rpy2==3.5.17): {error}") from None
    return robjects


class RLab:
    """The R side of each case. It has the methods of `PythonLab`."""

    def __init__(self, source: Path) -> None:
        if not source.is_file():
            raise CannotRun(f"there is no file {source}")
        self.ro = _start_r()
        harness = self.ro.r(Path(__file__).with_name("harness.R").read_text("utf-8"))
        self.harness = dict(zip(harness.names, harness, strict=True))
        self.lab = self._attempt(str(source), self.harness["read_source"], str(source.resolve()))
        is_defined = self.ro.r("function(f, env) exists(f, env, mode='function', inherits=FALSE)")
        if missing := [name for name in FUNCTIONS if not is_defined(name, self.lab)[0]]:
            raise CannotRun(f"{source} does not define {', '.join(missing)}")
        self.version = self.ro.r("R.version.string")[0]

    def _attempt(self, what: str, function: Any, *args: Any) -> Any:
        packed = self.ro.baseenv["list"](*map(self._to_r, args))
        value, message = self.harness["attempt"](function, packed)
        if message is not self.ro.NULL:
            raise CannotRun(f"R raised an error in {what}: {message[0].splitlines()[0]}")
        return value

    def _to_r(self, value: Any) -> Any:
        ro = self.ro
        if isinstance(value, pd.Categorical):
            levels = ro.StrVector(list(value.categories))
            return ro.baseenv["factor"](ro.StrVector(list(value)), levels=levels)
        if isinstance(value, np.ndarray):
            vector = ro.FloatVector(value.ravel("F").tolist())
            return ro.baseenv["matrix"](vector, len(value)) if value.ndim == 2 else vector
        if isinstance(value, list | tuple):
            return ro.StrVector(value)
        return float(value) if isinstance(value, int) else value

    def _from_r(self, value: Any) -> Any:
        base = self.ro.baseenv
        if base["is.list"](value)[0]:
            return dict(zip(base["names"](value) or (), map(self._from_r, value), strict=False))
        if not (base["is.numeric"](value)[0] or base["is.logical"](value)[0]):
            return np.array(list(base["as.character"](value)), object)
        return np.array(base["as.double"](value)).reshape(base["dim"](value) or -1, order="F")

    def call(self, function: str, *args: Any) -> Any:
        return self._from_r(self._attempt(function, self.lab[function], *args))

    def seed(self, value: int) -> None:
        self.harness["seed"](value)

    def bundled(self, name: str) -> Any:
        """R reads the copy that ships with rnnport, so that it needs no mlbench."""
        return self.harness["read_data"](str(BUNDLED / EXAMPLES[name].package / f"data/{name}.rda"))

    def experiment(self, frame: Any, *settings: Any) -> Any:
        return self._from_r(
            self._attempt("training", self.harness["experiment"], self.lab, frame, *settings)
        )
