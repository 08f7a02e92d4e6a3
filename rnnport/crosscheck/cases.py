"""What is compared, and how closely. The same cases run on R, on Python and on the fixtures."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rnnport import r
from rnnport.lab import functions as lab
from rnnport.lab.experiment import EXAMPLES, Experiment
from rnnport.r.datasets.libraries import BUNDLED

FUNCTIONS = (
    "sigmoid",
    "sigmoid.grad",
    "costFunction",
    "gradFunction",
    "rand.Weights",
    "predict",
    "map_y",
    "class_y",
)

# (rows, inputs, hidden units, classes, lambda). Unequal sizes expose a transposed matrix.
SHAPES = [(30, 4, 5, 3, 1), (17, 7, 3, 2, 0), (40, 3, 6, 4, 2.5), (1, 1, 1, 1, 0.5)]


class Tolerance(NamedTuple):
    size: float
    relative: bool = False  # to the largest value that R gave


EQUAL = Tolerance(0)
ROUNDING = Tolerance(1e-12, relative=True)
# Another spelling of the same formula, such as runif(n, -e, e), moves the last bit.
LAST_BIT = Tolerance(1e-15, relative=True)
# (cost, weights). R differs from itself on iris by 3e-14 and 2e-11 when its BLAS changes, and
# noise of one rounding unit moves iris by 4e-13 and 5e-10, BreastCancer by 3e-17 and 8e-15.
TRAINED = {"BreastCancer": (1e-13, 1e-11), "iris": (1e-10, 1e-7)}


class Outcome(NamedTuple):
    function: str
    case: str
    value: Any
    tolerance: Tolerance


class PythonLab:
    """The Python side of each case."""

    def __init__(self) -> None:
        self.stream = r.Stream(1)

    def call(self, function: str, *args: Any) -> Any:
        if function == "rand.Weights":
            args = (*args, self.stream)
        value = getattr(lab, function.replace(".", "_"))(*args)
        return value._asdict() if isinstance(value, lab.Mapped | lab.Classed) else value

    def seed(self, value: int) -> None:
        self.stream.set_seed(value)

    def bundled(self, name: str) -> pd.DataFrame:
        return r.data(name, EXAMPLES[name].package, BUNDLED)

    def experiment(self, frame: Any, *settings: Any) -> dict[str, Any]:
        *preparation, lambda_, optimizer = settings
        prepared = Experiment.prepare(frame, *preparation)
        fit = prepared.fit(optimizer, lambda_)
        return {
            "design": prepared.X,
            "columns": prepared.columns,
            "split": prepared.train + 1,
            "start": prepared.start,
            "weights": fit.par,
            "cost": fit.cost,
            "counts": fit.counts,
            "classes": fit.predicted,
        }


def outcomes(side: Any) -> Iterator[Outcome]:
    """Run every case on a `PythonLab` or an `RLab`."""
    yield from _elementwise(side)
    yield from _random_networks(side)
    yield from _labels(side)
    for name in EXAMPLES:
        yield from _example(side, name)


def _elementwise(side: Any) -> Iterator[Outcome]:
    for function in ("sigmoid", "sigmoid.grad"):
        x = np.linspace(-12, 12, 24).reshape(4, 6)
        yield Outcome(function, "4 x 6 matrix", side.call(function, x), ROUNDING)
    for seed, n_prev, n_next in [(1, 80, 10), (7, 3, 5)]:
        side.seed(seed)
        weights = side.call("rand.Weights", n_prev, n_next)
        yield Outcome("rand.Weights", f"seed {seed}, {n_prev} to {n_next}", weights, LAST_BIT)


def _random_networks(side: Any) -> Iterator[Outcome]:
    stream = r.Stream(2)
    for m, *given, lambda_ in SHAPES:
        n_input, n_hidden, n_class = sizes = [int(size) for size in given]
        X = stream.runif(int(m) * n_input, -3, 3).reshape(-1, n_input)
        y = stream.sample(n_class, m, replace=True)
        theta = stream.runif(n_hidden * (n_input + 1) + n_class * (n_hidden + 1), -1.5, 1.5)
        case = f"{m} rows, {n_input}-{n_hidden}-{n_class}, lambda {lambda_}"
        for function in ("costFunction", "gradFunction"):
            yield Outcome(
                function, case, side.call(function, theta, *sizes, X, y, lambda_), ROUNDING
            )
        yield Outcome("predict", case, side.call("predict", *lab.roll(theta, *sizes), X), EQUAL)


def _labels(side: Any) -> Iterator[Outcome]:
    levels = ["low", "unused", "High", "mid"]
    y = r.factor(["mid", "low", "High", "low", "mid"], levels)
    results = {
        "map_y": side.call("map_y", y),
        "class_y": side.call("class_y", np.array([4, 1, 3, 3]), levels),
    }
    for function, first in (("map_y", "y_map"), ("class_y", "y_class")):
        result = results[function] if isinstance(results[function], dict) else {}
        for part in (first, "classes"):
            yield Outcome(function, f"${part}", result.get(part, []), EQUAL)


def _example(side: Any, name: str) -> Iterator[Outcome]:
    example, (cost, weights) = EXAMPLES[name], TRAINED[name]
    for optimizer in ("optim", "nlminb"):
        run = side.experiment(side.bundled(name), example.target, example.drop, 1, 10, 1, optimizer)
        if optimizer == "optim":
            yield Outcome("model.matrix", f"{name} names", run["columns"], EQUAL)
            yield Outcome("model.matrix", f"{name} values", run["design"], ROUNDING)
            yield Outcome("sample", f"{name} split", run["split"], EQUAL)
            yield Outcome("rand.Weights", f"{name} start", run["start"], LAST_BIT)
        yield Outcome(optimizer, f"{name} cost", run["cost"], Tolerance(cost))
        yield Outcome(optimizer, f"{name} weights", run["weights"], Tolerance(weights))
        yield Outcome(optimizer, f"{name} counts", run["counts"], EQUAL)
        yield Outcome("predict", f"{name} after {optimizer}", run["classes"], EQUAL)
