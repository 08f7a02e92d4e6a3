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


class Example(NamedTuple):
    package: str
    target: str
    drop: tuple[str, ...]
    optimizers: tuple[str, ...]


EXAMPLES = {
    "BreastCancer": Example("mlbench", "Class", ("Id",), ("optim", "nlminb")),
    "iris": Example("datasets", "Species", (), ("optim",)),
}


class Fit(NamedTuple):
    par: Array
    cost: float
    counts: Counts
    predicted: Array  # for every row, training and test


@dataclass
class Experiment:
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
        frame = frame.drop(columns=list(drop))
        frame = frame[r.complete_cases(frame)]
        if len(frame) < 2:
            raise ValueError(f"only {len(frame)} rows have no missing value; drop sparse columns")
        design = r.model_matrix(f"{quoted_name(target)} ~ .", frame).iloc[:, 1:]
        if design.empty:
            raise ValueError(f"there is no column beside {target!r} to learn from")
        y, classes = lab.map_y(frame[target])
        (m, n_input), stream = design.shape, r.Stream(seed)
        train = stream.sample(range(m), TRAINING_SHARE * m)
        hidden = lab.rand_Weights(n_input, n_hidden, stream)
        start = lab.unroll(hidden, lab.rand_Weights(n_hidden, len(classes), stream))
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
        """The columns so large that they saturate the sigmoids from the start."""
        size = np.sqrt(np.mean(self.X**2, axis=0))
        return [name for name, rms in zip(self.columns, size, strict=True) if rms > 10]

    def fit(self, optimizer: str = "optim", lambda_: float = 1, iterations: int = 100) -> Fit:
        sizes = {
            "n_input": self.X.shape[1],
            "n_hidden": self.n_hidden,
            "n_class": len(self.classes),
        }
        args: dict = {**sizes, "X": self.X[self.train], "y": self.y[self.train], "lambda_": lambda_}
        problem = (self.start, lab.costFunction, lab.gradFunction)
        if optimizer == "optim":
            a = r.optim(*problem, method="BFGS", control={"maxit": iterations}, **args)
            par, cost, counts = a.par, a.value, a.counts
        else:
            # R's limit of 200 evaluations would otherwise end a longer run early.
            control = {"iter.max": iterations, "eval.max": max(200, 2 * iterations)}
            b = r.nlminb(*problem, control=control, **args)
            par, cost, counts = b.par, b.objective, b.evaluations
        return Fit(par, cost, counts, lab.predict(*lab.roll(par, **sizes), self.X))
