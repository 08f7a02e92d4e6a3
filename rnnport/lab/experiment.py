"""The lab's experiment from start to end: encode, split, initialise, train and predict."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from rnnport import r
from rnnport.arrays import Array
from rnnport.lab import functions as lab
from rnnport.r.optim.problem import Counts
from rnnport.r.text import quoted_name

TRAINING_SHARE = 0.8
# Values of this size saturate the sigmoids from the start.
LARGE = 10


class Example(NamedTuple):
    """One of the lab's data sets, and how the lab uses it."""

    package: str
    target: str
    drop: tuple[str, ...]
    optimizers: tuple[str, ...]


EXAMPLES = {
    "BreastCancer": Example("mlbench", "Class", ("Id",), ("optim", "nlminb")),
    "iris": Example("datasets", "Species", (), ("optim",)),
}


class LabFit(NamedTuple):
    par: Array
    cost: float
    counts: Counts
    predicted: Array  # for every row, training and test


@dataclass
class Experiment:
    """The encoded data, their split and the starting weights."""

    X: Array
    columns: list[str]
    y: Array
    classes: list[str]
    train: Array  # rows, from 0, in the order drawn
    test: Array
    start: Array
    n_hidden: int

    @classmethod
    def prepare(
        cls,
        frame: pd.DataFrame,
        target: str,
        drop: Sequence[str] = (),
        seed: int = 1,
        n_hidden: int = 10,
    ) -> Experiment:
        """It draws in the lab's order: the split, the hidden layer, and the output layer."""
        frame = frame.drop(columns=list(drop))
        frame = frame[r.complete_cases(frame)]
        if len(frame) < 2:
            raise ValueError(f"only {len(frame)} rows have no missing value; drop sparse columns")
        design = r.model_matrix(f"{quoted_name(target)} ~ .", frame).iloc[:, 1:]
        if design.empty:
            raise ValueError(f"there is no column beside {target!r} to learn from")
        y, classes = lab.map_y(frame[target])
        m, n_input = design.shape
        stream = r.Stream(seed)
        train = stream.sample(range(m), TRAINING_SHARE * m)
        theta_h = lab.rand_Weights(n_input, n_hidden, stream)
        theta_out = lab.rand_Weights(n_hidden, len(classes), stream)
        start = lab.unroll(theta_h, theta_out)
        test = np.delete(np.arange(m), train)
        return cls(
            design.to_numpy(), list(design.columns), y, classes, train, test, start, n_hidden
        )

    def standardize(self) -> None:
        """Centre and scale by the training rows alone, so that the test rows stay unseen."""
        seen = self.X[self.train]
        spread = np.where(np.ptp(seen, axis=0) > 0, seen.std(axis=0, ddof=1), 1)
        self.X = (self.X - seen.mean(axis=0)) / spread

    def badly_scaled(self) -> list[str]:
        """The columns whose values are large."""
        size = np.sqrt(np.mean(self.X**2, axis=0))
        return [name for name, rms in zip(self.columns, size, strict=True) if rms > LARGE]

    def fit(self, optimizer: str = "optim", lambda_: float = 1, iterations: int = 100) -> LabFit:
        sizes = {
            "n_input": self.X.shape[1],
            "n_hidden": self.n_hidden,
            "n_class": len(self.classes),
        }
        args: dict = {**sizes, "X": self.X[self.train], "y": self.y[self.train], "lambda_": lambda_}
        problem = (self.start, lab.costFunction, lab.gradFunction)
        if optimizer == "optim":
            by_optim = r.optim(*problem, method="BFGS", control={"maxit": iterations}, **args)
            par, cost, counts = by_optim.par, by_optim.value, by_optim.counts
        else:
            # R's limit of 200 evaluations would otherwise end a longer run early.
            control = {"iter.max": iterations, "eval.max": max(200, 2 * iterations)}
            by_nlminb = r.nlminb(*problem, control=control, **args)
            par, cost, counts = by_nlminb.par, by_nlminb.objective, by_nlminb.evaluations
        theta_h, theta_out = lab.roll(par, **sizes)
        return LabFit(par, cost, counts, lab.predict(theta_h, theta_out, self.X))
