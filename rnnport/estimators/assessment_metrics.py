"""How good some answers are.

For classes, `actual` holds codes from 0 and `answers` a row of probabilities for each.
For numbers both are flat. A score that does not exist, such as 0 of 0, is None.
"""

import numpy as np

from rnnport.arrays import Array

LEAST_PROBABILITY = 1e-15  # or one sure mistake would make the log loss infinite
RESAMPLES = 400
LEAST_ROWS = 6  # fewer could all favour one side by chance more than 2.5% of the time

type Scores = dict[str, float | None]


def row_losses(actual: Array, answers: Array) -> Array:
    """Each row's log loss, or its squared error."""
    if answers.ndim == 1:
        return (answers - actual) ** 2
    return -np.log(np.maximum(answers[np.arange(len(actual)), actual], LEAST_PROBABILITY))


def loss(actual: Array, answers: Array) -> float:
    """The log loss, or the RMSE."""
    mean = float(row_losses(actual, answers).mean())
    return mean if answers.ndim == 2 else mean**0.5


def scores(actual: Array, answers: Array) -> Scores:
    if answers.ndim == 2:
        accuracy = float((answers.argmax(1) == actual).mean())
        return {
            "log_loss": loss(actual, answers),
            "auc": auc(actual, answers),
            "accuracy": accuracy,
        }
    rmse = loss(actual, answers)
    mae = float(abs(answers - actual).mean())
    r2 = 1 - rmse**2 / float(actual.var()) if np.ptp(actual) else None
    return {"rmse": rmse, "mae": mae, "r2": r2}


def auc(actual: Array, probabilities: Array) -> float | None:
    """The chance that a row of a class outranks a row outside it, averaged over the classes."""
    present = np.unique(actual)
    if len(present) < 2:
        return None
    areas = []
    for k in present:
        inside = probabilities[actual == k, k]
        outside = np.sort(probabilities[actual != k, k])
        below = outside.searchsorted(inside)
        up_to = outside.searchsorted(inside, "right")
        areas.append((below + up_to).mean() / (2 * len(outside)))  # a tie counts as half
    return float(np.mean(areas))


def confusion(actual: Array, predicted: Array, n_classes: int) -> Array:
    """Counts of codes, actual by predicted."""
    counts = np.zeros((n_classes, n_classes), int)
    np.add.at(counts, (actual, predicted), 1)
    return counts


def class_scores(counts: Array) -> dict[str, list[float | None]]:
    """From a confusion matrix, each class's recall and precision."""
    hits = counts.diagonal().tolist()
    return {
        name: [hit / n if n else None for hit, n in zip(hits, totals.tolist(), strict=True)]
        for name, totals in (("recall", counts.sum(1)), ("precision", counts.sum(0)))
    }


def beats(actual: Array, answers: Array, rival: Array, rng: np.random.Generator) -> bool:
    """Whether the loss is lower than the rival's in 97.5% of bootstrap samples of the rows."""
    leads = row_losses(actual, rival) - row_losses(actual, answers)
    wins = sum(leads[rng.integers(len(leads), size=len(leads))].sum() > 0 for _ in range(RESAMPLES))
    return len(leads) >= LEAST_ROWS and bool(wins >= 0.975 * RESAMPLES)
