"""A fitted model: all that prediction needs, and the record of how it was trained."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Protocol

import numpy as np
import pandas as pd

from rnnport.arrays import Array
from rnnport.estimators.features import Features
from rnnport.estimators.inputs import Inputs
from rnnport.estimators.predictor import ModelPredictor
from rnnport.estimators.settings import Settings
from rnnport.estimators.targets import NumericTarget, Target, Task
from rnnport.net.layout import Network
from rnnport.net.losses import OUTPUTS, probabilities
from rnnport.prediction.levels import warn_of_new_levels
from rnnport.prediction.protocol import Predictor
from rnnport.prediction.rows import described
from rnnport.training.inference import Answer, ForwardPass
from rnnport.training.partitions import DaskArray, is_dask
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
    reading: Mapping[str, Any] = field(default_factory=dict)  # how a command read its table
    memory: Memory | None = None  # for partial_fit; pickled, but not saved

    @property
    def task(self) -> Task:
        return self.target.task

    @property
    def layers(self) -> list[Array]:
        """Each layer's (1 + inputs, units) weights, biases first: views of `theta`."""
        return self.network.matrices(self.theta)

    def predict(self, X: Inputs) -> Array:
        return self.apply(self.checked(X), self.target.decode)

    def predict_proba(self, X: Inputs) -> Array:
        return self.outputs(self.checked(X))

    def decision_function(self, X: Inputs) -> Array:
        return self.apply(self.checked(X), self._decisions)

    def predictor(self) -> Predictor:
        return ModelPredictor(self.features, self.target, self.outputs)

    def checked(self, X: Inputs) -> Inputs:
        """X with its levels spelled as in training. New levels give a warning."""
        encoder = self.features.encoder
        if not isinstance(X, pd.DataFrame):
            return X
        if encoder.encoding is None and self.features.filler is None:
            return X  # the lab's weights and format 1 do not say which columns were logicals
        frame = encoder.with_matched_levels(X)
        unknown = encoder.unknown_values(frame)
        for fault in unknown:
            if fault.kind != "unseen" or self.features.filler is None:
                raise ValueError(described(fault))
        warn_of_new_levels(unknown)
        return frame

    def for_held_out_rows(self) -> Model:
        """Held-out rows are part of the training table, so an empty one is scored too."""
        return replace(self, features=self.features.filling_empty_rows())

    def outputs(self, X: Inputs) -> Array:
        """Each row's probabilities, or its numbers."""
        return self.apply(X, self.answers)

    def answers(self, logits: Array) -> Array:
        """From the last layer's outputs to probabilities, or to numbers in the target's units."""
        if isinstance(self.target, NumericTarget):
            return self.target.decode(logits)
        return probabilities(OUTPUTS[self.network.output].log_scores(logits))

    def _decisions(self, logits: Array) -> Array:
        if logits.shape[1] != 2:
            return logits
        return np.diff(OUTPUTS[self.network.output].log_scores(logits))[:, 0]

    def inputs(self, X: pd.DataFrame | Array) -> Array:
        """What the first layer is given: encoded, filled, compressed and standardised."""
        return read_features(self.features.matrix(X), slice(None), self.theta.dtype, self.scaling)

    def apply(self, X: Inputs, answer: Answer) -> Array:
        """answer(the last layer's outputs) for every row of X. It is lazy if X is Dask's."""
        if is_dask(X):
            return self._apply_lazily(X, answer)
        features = self.features
        if features.encoder.encoding is None:
            X = features.encoder.design(X).matrix
            if not features.gap_counts and features.tails is None:
                # The forward pass refuses a gap, so rows without one need no search for it.
                with suppress(ValueError):
                    return self._forward(X, answer)
        is_frame = isinstance(X, pd.DataFrame)
        rows = X.iloc if isinstance(X, pd.DataFrame) else X
        width = features.width if is_frame or features.tails else row_values(X)
        parts = []
        for span in spans(X.shape[0], max(1, PART_CELLS // width)) or [slice(0, 0)]:
            matrix = features.matrix(rows[span], span.start)
            parts.append(self._forward(matrix, answer, span.start))
        return np.concatenate(parts)

    def _apply_lazily(self, X: DaskArray, answer: Answer) -> Array:
        self.features.encoder.design(X)  # the wrong columns are refused now, and not on a worker
        sample = answer(np.zeros((1, self.network.sizes[-1]), self.theta.dtype))
        chunks = (X.chunks[0], *sample.shape[1:])
        lost_axes = [1] if sample.ndim == 1 else []
        return X.map_blocks(self.apply, answer, meta=sample[:0], chunks=chunks, drop_axis=lost_axes)

    @cached_property
    def _forward(self) -> ForwardPass:
        return ForwardPass(self.network, self.theta, self.scaling)


class Fitted(Protocol):
    """NetClassifier or NetRegressor."""

    model_: Model


def as_model(given: Model | Fitted) -> Model:
    if isinstance(given, Model):
        return given
    if not hasattr(given, "model_"):
        raise ValueError(f"this {type(given).__name__} is not fitted; call fit first")
    return given.model_
