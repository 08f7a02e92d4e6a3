"""An honest score: on rows that training, scaling and early stopping never saw."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rnnport.arrays import Array
from rnnport.estimators import settings, targets
from rnnport.r.factors import factor, table


class Score(NamedTuple):
    accuracy: float
    baseline: float  # of always answering `majority`, the commonest class in training
    majority: Any
    confusion: list[list[int]]  # actual by predicted, in the order of classes_
    labels: tuple[Array, Array]  # actual and predicted


def fit_and_score(model: Any, X: pd.DataFrame, y: pd.Series, test_size: float) -> Score | None:
    """Fit `model` on all but a share of each class. With no share there is no score."""
    labels = y.to_numpy(object)
    if not test_size:
        model.fit(X, labels)
        return None
    # Classes are numbered as they are met, so that the split does not depend on their spelling.
    codes = pd.factorize(labels)[0]
    train, test = targets.split(codes, test_size, settings.generator(model.random_state))
    model.fit(X.iloc[train], labels[train])
    actual, predicted = labels[test], model.predict(X.iloc[test])
    majority = labels[np.argmax(codes == np.bincount(codes[train]).argmax())]
    confusion = table(factor(actual, model.classes_), factor(predicted, model.classes_))
    return Score(
        float((predicted == actual).mean()),
        float((actual == majority).mean()),
        majority,
        confusion.to_numpy().tolist(),
        (actual, predicted),
    )
