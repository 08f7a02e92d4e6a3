"""What `rnnport validate` compares, and how closely."""

from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from rnnport import r
from rnnport.arrays import Array
from rnnport.lab.experiment import EXAMPLES
from rnnport.lab.functions import roll
from rnnport.r.datasets.libraries import BUNDLED

Lab = Mapping[str, Callable]  # the functions of one side, by R's names

NETWORK = ("vec_thetas", "n.input", "n.hidden", "n.class", "X", "y", "lambda")
SIGNATURES = {
    "sigmoid": ("x",),
    "sigmoid.grad": ("x",),
    "costFunction": NETWORK,
    "gradFunction": NETWORK,
    "rand.Weights": ("n.prev", "n.next"),
    "predict": ("theta.h", "theta.out", "X"),
    "map_y": ("y",),
    "class_y": ("y_map", "classes"),
}
FOR_TRAINING = {"costFunction", "gradFunction", "rand.Weights", "predict", "map_y"}

# (rows, inputs, hidden units, classes, lambda). Unequal sizes expose a transposed matrix.
SHAPES = [(30, 4, 5, 3, 1.0), (17, 7, 3, 2, 0.0), (40, 3, 6, 4, 2.5), (1, 1, 1, 1, 0.5)]


class Limit(NamedTuple):
    size: float
    relative: bool = False  # to the largest value that R gave


EQUAL = Limit(0)
ROUNDING = Limit(1e-12, relative=True)
# Another spelling of the same formula, such as runif(n, -e, e), moves the last bit.
LAST_BIT = Limit(1e-15, relative=True)
# (cost, weights). R differs from itself on iris by 3e-14 and 2e-11 when its BLAS changes, and
# noise of one rounding unit moves iris by 4e-13 and 5e-10, BreastCancer by 3e-17 and 8e-15.
# nlminb on iris is the most sensitive: with 3 seeds of 23 the cost came near its limit or past it,
# at worst by 7e-9, and there two R versions of the same formulas differed by up to 3e-9.
TRAINED = {"BreastCancer": (1e-13, 1e-11), "iris": (1e-10, 1e-7)}


class Case(NamedTuple):
    function: str
    name: str
    limit: Limit
    part: str | None = None  # of a result that is a list


class LabCall(NamedTuple):
    """One call, and the cases that its result decides."""

    function: str
    args: tuple[object, ...]
    cases: list[Case]
    seed: int = 1


def _single(function: str, name: str, limit: Limit, *args: object, seed: int = 1) -> LabCall:
    return LabCall(function, args, [Case(function, name, limit)], seed)


def trials(steps: int) -> Iterator[LabCall]:
    for function in ("sigmoid", "sigmoid.grad"):
        yield _single(function, "4 x 6 matrix", ROUNDING, np.linspace(-12, 12, 24).reshape(4, 6))
    for seed, n_prev, n_next in [(1, 80, 10), (7, 3, 5)]:
        name = f"seed {seed}, {n_prev} to {n_next}"
        yield _single("rand.Weights", name, LAST_BIT, n_prev, n_next, seed=seed)
    for name, network in networks():
        for function in ("costFunction", "gradFunction"):
            yield _single(function, name, ROUNDING, *network)
        yield _single("predict", name, EQUAL, *roll(*network[:4]), network.X)
    levels = np.array(["low", "unused", "High", "mid"], object)
    for function, first, args in [
        ("map_y", "y_map", (r.factor(["mid", "low", "High", "low", "mid"], levels),)),
        ("class_y", "y_class", (np.array([4, 1, 3, 3]), levels)),
    ]:
        parts = (first, "classes")
        yield LabCall(function, args, [Case(function, f"${part}", EQUAL, part) for part in parts])
    for name in EXAMPLES:
        yield from _training(name, steps)


class CostArguments(NamedTuple):
    theta: Array
    n_input: int
    n_hidden: int
    n_class: int
    X: Array
    y: Array
    lambda_: float


def networks() -> Iterator[tuple[str, CostArguments]]:
    stream = r.Stream(2)
    for m, n_input, n_hidden, n_class, lambda_ in SHAPES:
        X = stream.runif(m * n_input, -3, 3).reshape(-1, n_input)
        y = stream.sample(n_class, m, replace=True)
        theta = stream.runif(n_hidden * (n_input + 1) + n_class * (n_hidden + 1), -1.5, 1.5)
        name = f"{m} rows, {n_input}-{n_hidden}-{n_class}, lambda {lambda_:g}"
        yield name, CostArguments(theta, n_input, n_hidden, n_class, X, y, lambda_)


def example_frame(name: str) -> pd.DataFrame:
    example = EXAMPLES[name]
    frame = pd.DataFrame(r.data(name, example.package, lib_loc=BUNDLED))
    return frame.drop(columns=list(example.drop))


def _training(name: str, steps: int) -> Iterator[LabCall]:
    cost, weights = TRAINED[name]
    preparation = [
        Case("model.matrix", f"{name} names", EQUAL, "columns"),
        Case("model.matrix", f"{name} values", ROUNDING, "design"),
        Case("sample", f"{name} split", EQUAL, "split"),
        Case("rand.Weights", f"{name} start", LAST_BIT, "start"),
    ]
    for optimizer, cases in (("optim", preparation), ("nlminb", [])):
        cases += [
            Case(optimizer, f"{name} cost", Limit(cost), "cost"),
            Case(optimizer, f"{name} weights", Limit(weights), "weights"),
            Case(optimizer, f"{name} counts", EQUAL, "counts"),
            Case("predict", f"{name} after {optimizer}", EQUAL, "classes"),
        ]
        args = (example_frame(name), EXAMPLES[name].target, 10, 1.0, optimizer, steps)
        yield LabCall(".experiment", args, cases)


def part_of(result: object, name: str | None) -> object:
    """A port may give R's two-item lists as dicts, objects or plain pairs."""
    if name is None:
        return result
    if isinstance(result, Mapping):
        return result.get(name)
    if isinstance(result, tuple | list) and len(result) == 2:
        return result[1 if name == "classes" else 0]
    return getattr(result, name, None)


def experiment(
    lab: Lab,
    frame: pd.DataFrame,
    target: str,
    hidden: int,
    lambda_: float,
    optimizer: str,
    steps: int,
) -> dict[str, object]:
    """experiment.R, on a Python port's functions."""
    frame = frame[r.complete_cases(frame)]
    design = r.model_matrix("~ .", frame.drop(columns=target)).iloc[:, 1:]
    response = lab["map_y"](r.factor(frame[target]))
    y = np.asarray(part_of(response, "y_map"))
    classes = np.asarray(part_of(response, "classes"))
    X = design.to_numpy()
    sizes = (X.shape[1], hidden, len(classes))

    rows = r.sample(len(X), 0.8 * len(X))
    layers = [lab["rand.Weights"](*sizes[:2]), lab["rand.Weights"](*sizes[1:])]
    start = np.concatenate([np.ravel(layer, "F") for layer in layers])

    data = (*sizes, r.rows(X, rows), r.rows(y, rows), lambda_)

    def cost(weights: Array) -> float:
        return lab["costFunction"](weights, *data)

    def gradient(weights: Array) -> Array:
        return lab["gradFunction"](weights, *data)

    if optimizer == "optim":
        by_optim = r.optim(start, cost, gradient, method="BFGS", control={"maxit": steps})
        weights, value, counts = by_optim.par, by_optim.value, by_optim.counts
    else:
        by_nlminb = r.nlminb(start, cost, gradient, control={"iter.max": steps})
        weights, value, counts = by_nlminb.par, by_nlminb.objective, by_nlminb.evaluations
    return {
        "design": X,
        "columns": list(design.columns),
        "split": rows,
        "start": start,
        "weights": weights,
        "cost": value,
        "counts": list(counts),
        "classes": lab["predict"](*roll(weights, *sizes), X),
    }
