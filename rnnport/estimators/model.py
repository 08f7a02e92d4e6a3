"""A fitted model: all that prediction needs, and the record of how it was trained."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Protocol

import numpy as np
import pandas as pd

from rnnport.arrays import Array
from rnnport.estimators.features import Features, Table
from rnnport.estimators.settings import Settings
from rnnport.estimators.targets import Numbers, Target, Task
from rnnport.net.layout import Network
from rnnport.net.losses import OUTPUTS, probabilities
from rnnport.training.inference import Answer, Predictor
from rnnport.training.partitions import is_dask
from rnnport.training.rows import Scaling, read_features, row_values, spans
lazy from rnnport.estimators.solvers import Memory

PART_CELLS = 2**22  # of the inputs, held at a time while predicting


@dataclass(frozen=True)
class Run:
    """How training went. Weights from elsewhere have an empty one."""

    solver: str | None = None
    alpha: float | None = None
    n_rows: float = 0  # the penalty's m
    search: dict[float, float] = field(default_factory=dict)  # alpha: held-out loss
    history: dict[str, list[float]] = field(default_factory=dict)
    n_iter: int = 0
    best_iteration: int | None = None
    interrupted: bool = False
    streamed: bool = False  # whether partial_fit had a part in it


@dataclass(frozen=True, eq=False)
class Model:
    settings: Settings
    features: Features
    target: Target
    network: Network
    theta: Array
    scaling: Scaling | None = None
    run: Run = field(default_factory=Run)
    reading: Mapping[str, object] = field(default_factory=dict)  # how a command read its table
    memory: Memory | None = None  # for partial_fit; never saved

    @property
    def task(self) -> Task:
        return self.target.task

    @property
    def layers(self) -> list[Array]:
        """Each layer's (1 + inputs, units) weights, biases first: views of `theta`."""
        return self.network.matrices(self.theta)

    def predict(self, X: Table) -> Array:
        return self.apply(X, self.target.decode)

    def predict_proba(self, X: Table) -> Array:
        if isinstance(self.target, Numbers):
            raise ValueError("this model predicts numbers, so it has no probabilities")
        return self.apply(X, self.answers)

    def answers(self, outputs: Array) -> Array:
        """From the last layer's outputs to probabilities, or to numbers in the target's units."""
        if isinstance(self.target, Numbers):
            return self.target.decode(outputs)
        return probabilities(OUTPUTS[self.network.output].log_scores(outputs))

    def decisions(self, logits: Array) -> Array:
        if logits.shape[1] != 2:
            return logits
        return np.diff(OUTPUTS[self.network.output].log_scores(logits))[:, 0]

    def inputs(self, X: pd.DataFrame | Array) -> Array:
        """What the first layer is given: encoded, filled, drawn in and standardised."""
        return read_features(self.features.matrix(X), slice(None), self.theta.dtype, self.scaling)

    def apply(self, X: Table, answer: Answer) -> Array:
        """answer(the last layer's outputs) for every row of X. It is lazy if X is Dask's."""
        features = self.features
        if is_dask(X):
            features.design(X)  # so that the wrong columns are refused now, and not on a worker
            sample = answer(np.zeros((1, self.network.sizes[-1]), self.theta.dtype))
            chunks, lost = (X.chunks[0], *sample.shape[1:]), [1] * (2 - sample.ndim)
            return X.map_blocks(self.apply, answer, meta=sample[:0], chunks=chunks, drop_axis=lost)
        if features.encoding is None:
            X = features.design(X).matrix
            if not features.gap_counts and features.tails is None:
                # The predictor refuses a gap, so rows without one need no search for it.
                try:  # not suppress, which would slow a single row by a twentieth
                    return self._predictor(X, answer)
                except ValueError:
                    pass
        rows = X.iloc if isinstance(X, pd.DataFrame) else X
        width = features.width if isinstance(X, pd.DataFrame) or features.tails else row_values(X)
        parts = [
            self._predictor(features.matrix(rows[at], at.start), answer, at.start)
            for at in spans(X.shape[0], max(1, PART_CELLS // width)) or [slice(0, 0)]
        ]
        return np.concatenate(parts)

    @cached_property
    def _predictor(self) -> Predictor:
        return Predictor(self.network, self.theta, self.scaling)


class Fitted(Protocol):
    """NetClassifier or NetRegressor."""

    model_: Model


def as_model(given: Model | Fitted) -> Model:
    if isinstance(given, Model):
        return given
    if not hasattr(given, "model_"):
        raise ValueError(f"this {type(given).__name__} is not fitted; call fit first")
    return given.model_
