"""A model's answers beside the truth."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike
lazy from matplotlib.axes import Axes

from rnnport import r
from rnnport.arrays import Array
from rnnport.checks import matrix
from rnnport.estimators.assessment_metrics import loss
from rnnport.plots.canvas import Figure, new_figure
from rnnport.plots.history import draw_curves
lazy from rnnport.estimators.assessment import Assessment
lazy from rnnport.estimators.model import Model

MOST_CLASSES = 26  # with their names and counts written out
MOST_COLUMNS = 15
COLOURS = {"network": "C0", "linear": "C1", "constant": "grey"}


def plot_confusion(actual: ArrayLike, predicted: ArrayLike, figure: Figure | None = None) -> Figure:
    """Draw the confusion matrix of two sequences of labels.

    Parameters
    ----------
    actual, predicted : array-like
        Each row's true class, and the model's.
    figure : matplotlib.figure.Figure, optional
        The figure to draw in, instead of a new one.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> plot_confusion(["a", "b", "b"], ["a", "a", "b"]).axes[0].get_title()
    'Confusion matrix'
    """
    both = np.concatenate([np.asarray(actual, object), np.asarray(predicted, object)])
    classes = list(r.factor(both).categories)
    counts = r.table(r.factor(actual, classes), r.factor(predicted, classes)).to_numpy()
    figure = figure or new_figure(5)
    _confusion(figure.subplots(), counts, classes)
    return figure


def plot_predicted(actual: ArrayLike, predicted: ArrayLike, figure: Figure | None = None) -> Figure:
    """Draw predicted numbers against actual ones, with a panel for each target.

    Parameters
    ----------
    actual, predicted : array-like of shape (rows,) or (rows, targets)
        Each row's true numbers, and the model's.
    figure : matplotlib.figure.Figure, optional
        The figure to draw in, instead of a new one.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> plot_predicted([1, 2, 3], [1.1, 1.9, 3.2]).axes[0].get_title()
    'Predicted against actual'
    """
    truth = matrix(actual, "actual").T
    answers = matrix(predicted, "predicted").T
    figure = figure or new_figure(5 * len(truth))
    for panel in zip(figure.subplots(1, len(truth), squeeze=False)[0], truth, answers, strict=True):
        _predicted(*panel)
    return figure


def plot_report(model: Model, held: Assessment) -> Figure:
    """What ``rnnport train --plot`` draws."""
    figure = new_figure(15, 9)
    figure.suptitle(f"On {len(held.actual):,} held-out rows", fontsize="x-large")
    (answers, errors, losses), (thresholds, columns, curves) = figure.subplots(2, 3)
    if held.classes:
        _confusion(answers, held.confusion(), held.classes)
        _calibration(errors, held)
        _roc(thresholds, held)
    else:
        _predicted(answers, held.actual, held.answers["network"])
        _residuals(errors, held)
        _error_sizes(thresholds, held)
    heights = [loss(held.actual, held.answers[name]) for name in COLOURS]
    bars = losses.bar(list(COLOURS), heights, color=list(COLOURS.values()))
    losses.bar_label(bars, [f"{h:,.0f}" if 1e3 <= h < 1e9 else f"{h:.3g}" for h in heights])
    losses.margins(y=0.1)
    losses.set(ylabel=f"{held.loss_name}: lower is better", title="Beside simpler answers")
    _importance(columns, held)
    draw_curves(curves, model, "cost")
    return figure


def _short(names: Iterable[str]) -> list[str]:
    """Labels, cut to fit. A $ is escaped, as it would start mathematics."""
    cut = (name if len(name) <= 22 else f"{name[:14]}…{name[-7:]}" for name in names)
    return [name.replace("$", r"\$") for name in cut]


def _confusion(axes: Axes, counts: Array, classes: list[str]) -> None:
    image = axes.imshow(counts, cmap="Blues", vmin=0, aspect="auto")
    axes.set(xlabel="predicted", ylabel="actual", title="Confusion matrix")
    if len(classes) > MOST_CLASSES:
        axes.figure.colorbar(image, ax=axes)
        return
    size = min(10, 110 / len(classes))
    labels = _short(classes)
    angle, side = (45, "right") if sum(map(len, labels)) > 30 else (0, "center")
    axes.set_xticks(range(len(classes)), labels, fontsize=size, rotation=angle, ha=side)
    axes.set_yticks(range(len(classes)), labels, fontsize=size)
    for (row, column), count in np.ndenumerate(counts):
        colour = "white" if count > counts.max() / 2 else "black"
        axes.text(column, row, count, ha="center", va="center", color=colour, fontsize=size)


def _events(held: Assessment, model: str) -> tuple[str, Array, Array]:
    """An event, the chance given to it in each row, and whether it happened.

    Of two classes the event is the rarer; of more, that the model's answer is right.
    """
    answers = held.answers[model]
    if len(held.classes) > 2:
        return "the answer given", answers.max(1), answers.argmax(1) == held.actual
    rare = held.answers["constant"][0].argmin()
    return _short(held.classes)[rare], answers[:, rare], held.actual == rare


def _calibration(axes: Axes, held: Assessment) -> None:
    for model in ("linear", "network"):
        event, chances, happened = _events(held, model)
        groups = np.array_split(chances.argsort(), np.clip(len(chances) // 20, 1, 10))
        points = np.array([(chances[g].mean(), happened[g].mean()) for g in groups])
        axes.plot(*points.T, "o-", color=COLOURS[model], label=model)
    axes.plot([0, 1], [0, 1], ":", color="grey", label="ideal")
    axes.set(xlabel=f"probability of {event}", ylabel="share of rows in which it was true")
    axes.set_title("Do the probabilities come true?")
    axes.legend()


def _roc(axes: Axes, held: Assessment) -> None:
    for model in ("linear", "network"):
        answers = held.answers[model]
        if len(held.classes) > 2:
            event, chances = "all classes together", answers.ravel()
            happened = (held.actual[:, None] == range(len(held.classes))).ravel()
        else:
            event, chances, happened = _events(held, model)
        thresholds = np.append(np.quantile(chances, np.linspace(0, 1, 500)), np.inf)
        rates = [
            1 - np.sort(side).searchsorted(thresholds) / max(1, len(side))
            for side in (chances[~happened], chances[happened])
        ]
        axes.plot(*rates, color=COLOURS[model], label=model)
    axes.plot([0, 1], [0, 1], ":", color="grey", label="constant")
    axes.set(xlabel="false positive rate", ylabel="recall", title=f"ROC curve for {event}")
    axes.legend()


def _dots(axes: Axes, x: Array, y: Array) -> None:
    many = len(x) > 2000
    axes.plot(x, y, ".", alpha=0.2 if many else 0.5, rasterized=many)
    axes.locator_params(nbins=5)


def _predicted(axes: Axes, actual: Array, predicted: Array) -> None:
    _dots(axes, actual, predicted)
    ends = [actual.min(), actual.max()]
    axes.plot(ends, ends, ":", color="grey")
    axes.set(xlabel="actual", ylabel="predicted", title="Predicted against actual")


def _residuals(axes: Axes, held: Assessment) -> None:
    predicted = held.answers["network"]
    _dots(axes, predicted, held.actual - predicted)
    axes.axhline(0, linestyle=":", color="grey")
    axes.set(xlabel="predicted", ylabel="actual minus predicted", title="Residuals")


def _error_sizes(axes: Axes, held: Assessment) -> None:
    shares = np.linspace(0, 0.99, 100)
    for model, colour in COLOURS.items():
        sizes = np.quantile(abs(held.answers[model] - held.actual), shares)
        axes.plot(sizes, shares, color=colour, label=model)
    axes.set(xlabel="error", ylabel="share of rows within it", title="How large are the errors?")
    axes.locator_params(nbins=5)
    axes.legend()


def _importance(axes: Axes, held: Assessment) -> None:
    if not held.importance:
        axes.set_visible(False)
        return
    names = list(held.importance)[:MOST_COLUMNS]
    axes.barh(
        range(len(names)), [held.importance[name] for name in names], tick_label=_short(names)
    )
    axes.invert_yaxis()
    axes.locator_params("x", nbins=5)
    axes.set(xlabel=f"rise in {held.loss_name} when shuffled", title="Importance of the columns")
