"""An honest assessment: a network and two simple rivals, on rows that none was trained on."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from rnnport.arrays import Array
from rnnport.estimators import assessment_metrics as metrics
from rnnport.estimators import splits
from rnnport.estimators.assessment_importance import importance
from rnnport.estimators.fitting import fit
from rnnport.estimators.model import Model
from rnnport.estimators.settings import Settings, generator
from rnnport.estimators.targets import Task

MODELS = ("network", "linear", "constant")
IMPORTANCE_ROWS = 2000


class RowSplit(NamedTuple):
    train: Array
    test: Array


@dataclass(frozen=True)
class Assessment:
    classes: list[str]  # empty for numbers
    actual: Array  # of the held-out rows: positions in `classes`, or numbers
    answers: dict[str, Array]  # of each of MODELS: probabilities, or numbers
    scores: dict[str, metrics.Scores]
    beats: dict[str, bool]  # for each rival
    fold_losses: list[float]
    importance: dict[str, float]  # the most important column first

    @property
    def loss_name(self) -> str:
        return "log loss" if self.classes else "RMSE"

    def confusion(self, model: str = "network") -> Array:
        return metrics.confusion(self.actual, self.answers[model].argmax(1), len(self.classes))


class Assessor:
    """Training and assessing on one table. `y` is text for classes."""

    def __init__(self, settings: Settings, X: pd.DataFrame, y: pd.Series, task: Task) -> None:
        self.settings = settings
        self.X = X
        self.y = y
        self.task = task
        self.classes: list[str] = []
        if task == "classification":
            codes, labels = pd.factorize(y.to_numpy(object), sort=True)
            self.actual = codes
            self.classes = labels.tolist()
            # Numbered as they are met, so that a split does not depend on the classes' spelling.
            self.strata = pd.factorize(codes)[0]
        else:
            self.actual = y.to_numpy()
            self.strata = np.zeros(len(y), int)
        self.rng = generator(settings.random_state)

    def hold_out(self, share: float) -> RowSplit:
        if not share:
            return RowSplit(np.arange(len(self.y)), np.arange(0))
        return RowSplit(*splits.split(self.strata, share, self.rng))

    def folds(self, k: int) -> list[RowSplit]:
        if k > len(self.y):
            raise ValueError(f"{k} folds need {k} rows; the table has {len(self.y)}")
        fold = splits.folds(self.strata, k, self.rng)
        return [
            RowSplit(np.flatnonzero(fold != i), np.flatnonzero(fold == i)) for i in np.unique(fold)
        ]

    def fit(self, split: RowSplit, watch: bool = False) -> Model:
        """With `watch`, the history has the test rows' cost, unless that would steer the fit."""
        steers = self.settings.early_stopping or self.settings.validation_fraction
        watched = self._rows(split.test) if watch and len(split.test) and not steers else None
        return fit(self.settings, *self._rows(split.train), self.task, validation_data=watched)

    def _rows(self, positions: Array) -> tuple[pd.DataFrame, pd.Series]:
        return self.X.iloc[positions], self.y.iloc[positions]

    def assess(self, splits: list[RowSplit], network: Model | None = None) -> Assessment:
        """Pool the test rows of `splits`. `network` is that of a single split, if it is fitted."""
        given = self.settings
        linear = Settings(
            hidden_layer_sizes=(),
            solver="lbfgs",  # Adam can stop short of the minimum, which would flatter the network
            formula=given.formula,
            class_weight=given.class_weight,
            random_state=given.random_state,
        )
        parts: dict[str, list[Array]] = {name: [] for name in MODELS}
        rises, losses = [], []
        for train, test in splits:
            model = (network or self._fit_whole(given, train)).for_held_out_rows()
            rival = self._fit_whole(linear, train).for_held_out_rows()
            rows = self.X.iloc[test]
            parts["network"].append(self._answers(model, rows))
            parts["linear"].append(self._answers(rival, rows))
            parts["constant"].append(self._constant(train, len(test)))
            losses.append(metrics.loss(self.actual[test], parts["network"][-1]))
            rises.append(self._importance(model, test))
        actual = self.actual[np.concatenate([split.test for split in splits])]
        answers = {name: np.concatenate(part) for name, part in parts.items()}
        scores = {name: metrics.scores(actual, answers[name]) for name in MODELS}
        if scores["constant"].get("auc") is not None:
            scores["constant"]["auc"] = 0.5  # it ranks nothing, though it differs between folds
        beats = {
            name: metrics.beats(actual, answers["network"], answers[name], self.rng)
            for name in MODELS[1:]
        }
        ranked = pd.DataFrame(rises).mean().sort_values(ascending=False, kind="stable").to_dict()
        return Assessment(self.classes, actual, answers, scores, beats, losses, ranked)

    def _fit_whole(self, settings: Settings, rows: Array) -> Model:
        model = fit(settings, *self._rows(rows), self.task)
        if model.run.interrupted:
            raise KeyboardInterrupt
        return model

    def _known(self, model: Model) -> Array:
        """The positions of the model's classes. A fold's model may lack a rare one."""
        return pd.Index(self.classes).get_indexer(model.target.names)

    def _answers(self, model: Model, X: pd.DataFrame) -> Array:
        if not self.classes:
            return model.outputs(X)
        probabilities = np.zeros((len(X), len(self.classes)))
        probabilities[:, self._known(model)] = model.outputs(X)
        return probabilities

    def _constant(self, train: Array, n_rows: int) -> Array:
        """The training rows' share of each class, or their mean."""
        seen = self.actual[train]
        if not self.classes:
            return np.full(n_rows, seen.mean())
        return np.tile(np.bincount(seen, minlength=len(self.classes)) / len(seen), (n_rows, 1))

    def _importance(self, model: Model, test: Array) -> dict[str, float]:
        actual = self.actual[test]
        if self.classes:
            actual = pd.Index(self._known(model)).get_indexer(actual)
            test, actual = test[actual >= 0], actual[actual >= 0]
        if len(test) < metrics.LEAST_ROWS:  # too few to shuffle
            return {}
        return importance(model, self.X.iloc[test], actual, IMPORTANCE_ROWS, self.rng)
