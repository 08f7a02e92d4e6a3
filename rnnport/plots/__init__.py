"""Pictures of a training run. They need matplotlib: the "plot" extra."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from rnnport import r
from rnnport.atomic import atomic_write

try:
    from matplotlib.figure import Figure
    from matplotlib.ticker import MaxNLocator
except ImportError:
    raise ImportError("plots need matplotlib; run pip install matplotlib") from None

MAX_NUMBERED_CLASSES = 26


def _figure(width: float, figure: Any) -> Any:
    return figure or Figure(figsize=(width, 4.2), layout="constrained")


def plot_history(model: Any, figure: Any = None) -> Any:
    """A fitted NetClassifier's cost and accuracy against epochs. Returns the figure."""
    history: Mapping[str, list[float]] = getattr(model, "history_", {})
    if not history:
        raise ValueError("the model has no training history; call fit first")
    figure = _figure(10, figure)
    for axes, name in zip(figure.subplots(1, 2), ("cost", "accuracy"), strict=True):
        training = "training, with penalty" if name == "cost" else "training"
        for key, label in ((name, training), (f"validation_{name}", "validation")):
            if values := history.get(key):
                marker = "o" if len(values) < 20 else None
                axes.plot(range(1, len(values) + 1), values, label=label, marker=marker)
        if model.best_iteration_:
            axes.axvline(model.best_iteration_, color="grey", linestyle=":", label="weights kept")
        step = "epoch" if model.solver_ in ("adam", "sgd") else "iteration"
        axes.set(xlabel=step, ylabel=name, title=name.capitalize())
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
        axes.grid(alpha=0.3)
        axes.legend()
    return figure


def plot_confusion(actual: Any, predicted: Any, figure: Any = None) -> Any:
    """The confusion matrix of two sequences of labels. Returns the figure."""
    both = np.concatenate([np.asarray(actual, object), np.asarray(predicted, object)])
    classes = list(r.factor(both).categories)
    counts = r.table(r.factor(actual, classes), r.factor(predicted, classes)).to_numpy()
    figure = _figure(5, figure)
    axes = figure.subplots()
    image = axes.imshow(counts, cmap="Blues", vmin=0)
    axes.set(xlabel="predicted", ylabel="actual", title="Confusion matrix")
    if len(classes) > MAX_NUMBERED_CLASSES:
        figure.colorbar(image, ax=axes)
        return figure
    size = min(10, 110 / len(classes))
    labels = [name if len(name) <= 20 else name[:19] + "…" for name in classes]
    # A label such as $x$ is text, not mathematics.
    text = {"parse_math": False, "fontsize": size}
    slant = {"rotation": 45, "ha": "right"} if sum(map(len, labels)) > 30 else {}
    axes.set_xticks(range(len(classes)), labels, **text, **slant)
    axes.set_yticks(range(len(classes)), labels, **text)
    for (row, column), count in np.ndenumerate(counts):
        colour = "white" if count > counts.max() / 2 else "black"
        axes.text(column, row, count, ha="center", va="center", color=colour, fontsize=size)
    return figure


def plot_report(model: Any, actual: Any, predicted: Any) -> Any:
    """The curves and the matrix, side by side."""
    figure = _figure(14, None)
    curves, matrix = figure.subfigures(1, 2, width_ratios=(2, 1))
    plot_history(model, curves)
    plot_confusion(actual, predicted, matrix)
    return figure


def picture_format(path: str | os.PathLike[str]) -> str:
    suffix = Path(path).suffix.lower().removeprefix(".")
    if suffix not in ("png", "pdf", "svg", "jpg", "jpeg"):
        raise ValueError(f"a plot must end in .png, .pdf, .svg or .jpg; got {path}")
    return suffix


def save_figure(figure: Any, path: str | os.PathLike[str]) -> None:
    """Write the figure whole or not at all."""
    with atomic_write(path) as file:
        figure.savefig(file, format=picture_format(path), dpi=120)
