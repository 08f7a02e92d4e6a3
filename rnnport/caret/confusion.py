"""``confusionMatrix``: predicted classes against true ones, with caret's statistics."""

import math
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
lazy from scipy import special

from rnnport.arrays import Array
from rnnport.caret.confusion_text import confusion_text
from rnnport.caret.model import CaretModel
from rnnport.caret.summaries import agreement, cross_counts
from rnnport.checks import choice, matrix, number
from rnnport.frames import to_series
from rnnport.r.factors import as_factor, as_vector, level_text

MODES = ("sens_spec", "prec_recall", "everything")


@dataclass(frozen=True, eq=False, repr=False)
class ConfusionMatrix:
    """What `confusionMatrix` returns. It prints as R's does.

    Attributes
    ----------
    table : DataFrame
        The counts, with predictions in rows and the truth in columns.
    overall : Series
        Accuracy, Kappa, the ends of the accuracy's exact 95% interval, the share of the largest
        class (AccuracyNull), the p-value of the accuracy against that, and McNemar's p-value.
    byClass : Series or DataFrame
        Sensitivity, specificity and related rates: those of `positive` if there are two classes,
        and otherwise a row for each class against the rest.
    positive : str or None
        The class that counts as positive, if there are two.
    mode : str
        Which rates are printed.

    Examples
    --------
    >>> result = confusionMatrix(["a", "b", "b", "b"], ["a", "a", "b", "b"])
    >>> print(result.overall["Accuracy"], result.byClass["Sensitivity"])
    0.75 0.5
    """

    table: pd.DataFrame
    overall: pd.Series
    byClass: pd.Series | pd.DataFrame
    positive: str | None
    mode: str

    def __repr__(self) -> str:
        return confusion_text(self.table, self.overall, self.byClass, self.positive, self.mode)


def confusionMatrix(
    data: ArrayLike,
    reference: ArrayLike | None = None,
    positive: str | None = None,
    dnn: Sequence[str] = ("Prediction", "Reference"),
    prevalence: float | Mapping[str, float] | None = None,
    mode: str = "sens_spec",
) -> ConfusionMatrix:
    """Count predicted classes against true ones, and compute the usual rates.

    Parameters
    ----------
    data : vector, or table of counts
        The predicted classes. Or a square table such as ``r.table(predicted, truth)``.
    reference : vector, optional
        The true classes, in the same order of rows. A pair with a missing value is left out.
    positive : str, optional
        Which of two classes counts as positive. By default, the first level.
    dnn : pair of str
        The names of the table's axes, if `data` is not a table already.
    prevalence : float or dict, optional
        The share of positives in the population, for the predictive values; with more than two
        classes, that of each class. By default, the shares in `reference`.
    mode : {"sens_spec", "prec_recall", "everything"}
        Which rates to print. All are computed.

    Returns
    -------
    ConfusionMatrix

    Examples
    --------
    >>> confusionMatrix(["a", "b", "b", "b"], ["a", "a", "b", "b"]).table.to_numpy()
    array([[1, 0],
           [1, 2]])
    """
    mode = choice(mode, "mode", MODES)
    if isinstance(data, CaretModel):
        raise NotImplementedError(
            "confusionMatrix takes no train object; set savePredictions='final', and pass "
            "fit.pred['pred'] and fit.pred['obs']"
        )
    table = _given_table(data) if reference is None else _counted_table(data, reference, dnn)
    levels = table.index.tolist()
    counts = table.to_numpy()
    if len(levels) < 2 or not counts.any():
        raise ValueError("a confusion matrix needs two or more classes, and at least one row")
    positive = choice(levels[0] if positive is None else level_text(positive), "positive", levels)
    rates = _class_rates(counts, _prevalences(prevalence, levels, counts))
    if len(levels) == 2:
        by_class = rates.iloc[levels.index(positive)].rename(None)
        return ConfusionMatrix(table, _overall(counts), by_class, positive, mode)
    rates.index = pd.Index([f"Class: {level}" for level in levels])
    return ConfusionMatrix(table, _overall(counts), rates, None, mode)


def _counted_table(data: ArrayLike, reference: ArrayLike, dnn: Sequence[str]) -> pd.DataFrame:
    predictions = as_vector(to_series(data))
    predicted = as_factor(predictions)
    observed = as_factor(to_series(reference))
    if len(predicted) != len(observed):
        raise ValueError(
            f"data has {len(predicted)} values, but reference has {len(observed)}; if predict "
            "dropped incomplete rows, give it na_action='na.pass'"
        )
    levels = observed.categories.tolist()
    unknown = [
        level for level in predicted.remove_unused_categories().categories if level not in levels
    ]
    if unknown:
        raise ValueError(
            f"data has the class {unknown[0]!r}, which is no level of reference; give both the "
            "same levels with r.factor"
        )
    if predictions.dtype == "category" and predicted.categories.tolist() != levels:
        warnings.warn("data has other levels than reference, whose order is used", stacklevel=3)
    rows, columns = (pd.Index(levels, name=name) for name in dnn)
    return pd.DataFrame(cross_counts(predicted, observed), rows, columns)


def _given_table(data: ArrayLike) -> pd.DataFrame:
    if np.ndim(data) != 2:
        raise TypeError("confusionMatrix needs reference, unless data is a table of counts")
    counts = matrix(data, "data")
    if not ((counts >= 0) & (counts % 1 == 0)).all():
        raise ValueError("a table given as data must hold counts")
    table = pd.DataFrame(data).astype(int).rename(index=level_text, columns=level_text)
    if table.index.tolist() != table.columns.tolist():
        raise ValueError("the table must have the same classes, in one order, on both sides")
    return table


def _prevalences(
    given: float | Mapping[str, float] | None, levels: list[str], counts: Array
) -> Array:
    if given is None:
        return counts.sum(axis=0) / counts.sum()
    if len(levels) == 2:  # only the positive class's rates are kept
        shares = [number(given, "prevalence")] * 2
    elif isinstance(given, Mapping | pd.Series) and set(given.keys()) == set(levels):
        shares = [number(given[level], "prevalence") for level in levels]
    else:
        raise ValueError(f"prevalence must be a dict with a share for each of {levels}")
    if max(shares) > 1:
        raise ValueError(f"a prevalence must be from 0 to 1; got {max(shares)}")
    return np.array(shares)


@np.errstate(invalid="ignore", divide="ignore")
def _class_rates(counts: Array, prevalence: Array) -> pd.DataFrame:
    n = counts.sum()
    hits = counts.diagonal()
    predicted = counts.sum(axis=1)
    actual = counts.sum(axis=0)
    sensitivity = hits / actual
    specificity = (n - predicted - actual + hits) / (n - actual)
    precision = hits / predicted
    true_positives = sensitivity * prevalence
    true_negatives = specificity * (1 - prevalence)
    false_positives = (1 - specificity) * (1 - prevalence)
    false_negatives = (1 - sensitivity) * prevalence
    return pd.DataFrame(
        {
            "Sensitivity": sensitivity,
            "Specificity": specificity,
            "Pos Pred Value": true_positives / (true_positives + false_positives),
            "Neg Pred Value": true_negatives / (false_negatives + true_negatives),
            "Precision": precision,
            "Recall": sensitivity,
            "F1": 2 * precision * sensitivity / (precision + sensitivity),
            "Prevalence": prevalence,
            "Detection Rate": hits / n,
            "Detection Prevalence": predicted / n,
            "Balanced Accuracy": (sensitivity + specificity) / 2,
        }
    )


def _overall(counts: Array) -> pd.Series:
    n = int(counts.sum())
    right = int(counts.trace())
    wrong = n - right
    accuracy, kappa = agreement(counts)
    largest_share = counts.sum(axis=0).max() / n
    return pd.Series(
        {
            "Accuracy": accuracy,
            "Kappa": kappa,
            # Clopper and Pearson's (1934) interval.
            "AccuracyLower": special.betaincinv(right, wrong + 1, 0.025) if right else 0.0,
            "AccuracyUpper": special.betaincinv(right + 1, wrong, 0.975) if wrong else 1.0,
            "AccuracyNull": largest_share,
            "AccuracyPValue": special.betainc(right, wrong + 1, largest_share) if right else 1.0,
            "McnemarPValue": _mcnemar(counts),
        }
    )


def _mcnemar(counts: Array) -> float:
    pairs = np.triu_indices(len(counts), 1)
    totals = (counts + counts.T)[pairs]
    if not totals.all():
        return math.nan
    differences = np.abs(counts - counts.T)[pairs].astype(float)
    if len(counts) == 2:
        differences = np.maximum(differences - 1, 0)  # the correction for continuity
    return float(special.chdtrc(len(totals), np.sum(differences**2 / totals)))
