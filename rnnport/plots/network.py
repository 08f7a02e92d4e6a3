"""A small network as a diagram."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from rnnport.arrays import Array
from rnnport.checks import require_finite
from rnnport.plots.canvas import new_figure
from rnnport.plots.diagrams import Diagram, Drawable, diagram_of

MAX_UNITS = 300  # in a layer
LONGEST_NAME = 32
POSITIVE, NEGATIVE = "#2166ac", "#d6604d"


def plot_network(
    model: Drawable,
    theta_out: Array | None = None,
    *,
    inputs: Sequence[str] | None = None,
    outputs: Sequence[str] | None = None,
    rep: int = 1,
) -> Figure:
    """Draw a network. A line's colour is its weight's sign, and its width the weight's size.

    Parameters
    ----------
    model : fitted model or ndarray
        A fitted estimator, a fit of `nnet`, `multinom`, `neuralnet` or ``caret.train``, anything
        that `read_model` gives, or the lab's matrix ``theta_h``.
    theta_out : ndarray, optional
        The lab's second matrix.
    inputs, outputs : sequence of str, optional
        Names to show in place of the model's own.
    rep : int, default 1
        Which repetition of a neuralnet, counting from 1.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> from rnnport import multinom, r
    >>> figure = plot_network(multinom("Species ~ Petal.Width", r.data("iris"), trace=False))
    >>> [label.get_text() for label in figure.axes[0].texts]
    ['bias', 'Petal.Width', 'setosa', 'versicolor', 'virginica']
    """
    diagram = diagram_of(model if theta_out is None else [np.asarray(model), theta_out], rep)
    sizes = [len(diagram.layers[0]) - 1, *(layer.shape[1] for layer in diagram.layers)]
    if max(sizes) > MAX_UNITS:
        raise ValueError(
            f"a layer of {max(sizes)} units is too large to draw; the most is {MAX_UNITS}"
        )
    input_names = _names(diagram.inputs if inputs is None else inputs, sizes[0], "input")
    output_names = _names(diagram.outputs if outputs is None else outputs, sizes[-1], "output")

    height = float(np.clip(1.8 + 0.3 * max(sizes), 4.2, 16))
    figure = new_figure(2.5 + 2.2 * len(sizes), height)
    axes = figure.subplots()
    places = [_places(layer, n_units) for layer, n_units in enumerate(sizes)]
    pitches = [72 * (height - 1.2) / max(1, n) for n in sizes]  # in points, from unit to unit
    for points, pitch in zip(places, pitches, strict=True):
        area = min(18, 0.8 * pitch) ** 2
        axes.scatter(points[1:, 0], points[1:, 1], area, "white", edgecolors="0.2", zorder=3)
    for points in places[:-1]:
        axes.annotate("bias", points[0], ha="center", va="center", bbox={"fc": "0.93", "ec": "0.5"})
    _label(axes, input_names, places[0][1:], pitches[0], on_the_left=True)
    _label(axes, output_names, places[-1][1:], pitches[-1], on_the_left=False)
    _draw_weights(axes, diagram, places)
    axes.set(xlim=(-0.06, len(sizes) - 0.94), ylim=(-0.04, 1.16))
    axes.set_axis_off()
    return figure


def _places(layer: int, n_units: int) -> Array:
    """(x, y) of the bias, and then of the units, which are spread from y = 1 down to 0."""
    heights = 1 - (np.arange(n_units) + 0.5) / max(n_units, 1)
    return np.array([(layer + 0.3, 1.1), *((layer, height) for height in heights)])


def _label(axes: Axes, names: list[str], points: Array, pitch: float, on_the_left: bool) -> None:
    offset = (-14 if on_the_left else 14, 0)
    alignment = "right" if on_the_left else "left"
    for name, point in zip(names, points, strict=True):
        label = axes.annotate(name, point, offset, textcoords="offset points")
        label.set(ha=alignment, va="center", size=min(10, 0.9 * pitch), parse_math=False)


def _draw_weights(axes: Axes, diagram: Diagram, places: list[Array]) -> None:
    lines = []
    weights = []
    for layer, (sources, receivers) in zip(diagram.layers, pairwise(places), strict=True):
        for (i, j), weight in np.ndenumerate(layer):
            lines.append(np.array([sources[i], receivers[1 + j]]))
            weights.append(weight)
    n_straight = len(lines)
    if diagram.skip is not None:
        t = np.linspace(0, 1, 25)[:, None]
        sag = t * (1 - t) * [0, 0.3]  # so that a line does not seem to end at a hidden unit
        for (i, j), weight in np.ndenumerate(diagram.skip):
            lines.append((1 - t) * places[0][1 + i] + t * places[-1][1 + j] - sag)
            weights.append(weight)
    sizes = np.abs(weights)
    require_finite(sizes, "the network's weights")
    largest = sizes.max() or 1.0
    thickest = 6 if len(sizes) < 200 else 3

    def width(size: float) -> float:
        return 0.5 + thickest * size / largest

    drawn = [k for k in np.argsort(sizes) if sizes[k]]  # the heaviest on top
    collection = LineCollection(
        [lines[k] for k in drawn],
        colors=[(_colour(weights[k]), 0.5 + 0.45 * sizes[k] / largest) for k in drawn],
        linewidths=[width(sizes[k]) for k in drawn],
        linestyles=["solid" if k < n_straight else (0, (3, 1.5)) for k in drawn],
    )
    axes.add_collection(collection)
    key = [
        Line2D([], [], c=_colour(w), lw=width(abs(w)), label=f"{w:+.3g}")
        for w in largest * np.array([-1, -0.2, 0.2, 1])
    ]
    if diagram.skip is not None:
        key.append(Line2D([], [], c="0.4", ls="--", label="skip layer"))
    axes.legend(handles=key, loc="upper center", bbox_to_anchor=(0.5, 0), ncols=5, frameon=False)


def _colour(weight: float) -> str:
    return POSITIVE if weight > 0 else NEGATIVE


def _names(names: Sequence[str] | None, n: int, kind: str) -> list[str]:
    texts = [f"{kind} {k + 1}" for k in range(n)] if names is None else list(map(str, names))
    if len(texts) != n:
        raise ValueError(f"the network has {n} {kind}s, but there are {len(texts)} names")
    return [t if len(t) <= LONGEST_NAME else t[: LONGEST_NAME - 1] + "…" for t in texts]
