"""A small network as a diagram."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from rnnport.arrays import Array
from rnnport.checks import require_finite
from rnnport.estimators.model import Fitted, Model, as_model
from rnnport.plots.canvas import new_figure
from rnnport.rmodels.multinom import MultinomFit
from rnnport.rmodels.neuralnet.fit import NeuralnetFit
from rnnport.rmodels.nnet.fit import NnetFit
from rnnport.serving import RModel, Train

type Drawable = RModel | Model | Fitted | Array | tuple[Array, ...] | list[Array]

MAX_UNITS = 300  # in a layer
LONGEST_NAME = 32
POSITIVE, NEGATIVE = "#2166ac", "#d6604d"


class Diagram(NamedTuple):
    layers: list[Array]  # each (1 + inputs, units), with the biases first
    inputs: Sequence[str] | None = None
    outputs: Sequence[str] | None = None
    skip: Array | None = None  # (inputs, outputs)


def plot_network(
    model: Drawable,
    theta_out: Array | None = None,
    *,
    inputs: Sequence[str] | None = None,
    outputs: Sequence[str] | None = None,
    rep: int = 1,
) -> Figure:
    """Draw a fitted model, or the lab's two matrices. Returns the figure.

    A line's colour is its weight's sign, and its width the size. `inputs` and `outputs` replace
    the model's own names, and `rep` picks a repetition of a neuralnet.
    """
    diagram = _diagram(model if theta_out is None else [np.asarray(model), theta_out], rep)
    sizes = [len(diagram.layers[0]) - 1, *(layer.shape[1] for layer in diagram.layers)]
    if (tallest := max(sizes)) > MAX_UNITS:
        raise ValueError(
            f"a layer of {tallest} units is too large to draw; the most is {MAX_UNITS}"
        )
    left = _names(diagram.inputs if inputs is None else inputs, sizes[0], "input")
    right = _names(diagram.outputs if outputs is None else outputs, sizes[-1], "output")

    height = float(np.clip(1.8 + 0.3 * tallest, 4.2, 16))
    figure = new_figure(2.5 + 2.2 * len(sizes), height)
    axes = figure.subplots()
    # Layer k stands at x = k, with its bias above it and its units spread from 1 down to 0.
    places = [
        np.column_stack([np.full(n + 1, k), [1.1, *(1 - (np.arange(n) + 0.5) / max(n, 1))]])
        for k, n in enumerate(sizes)
    ]
    for k, points in enumerate(places):
        pitch = 72 * (height - 1.2) / max(1, sizes[k])  # in points, from unit to unit
        area = min(18, 0.8 * pitch) ** 2
        axes.scatter(points[1:, 0], points[1:, 1], area, "white", edgecolors="0.2", zorder=3)
        if k < len(sizes) - 1:
            points[0, 0] += 0.3
            box = {"fc": "0.93", "ec": "0.5"}
            axes.annotate("bias", points[0], ha="center", va="center", bbox=box)
        if k in (0, len(sizes) - 1):
            names, offset, side = (right, 14, "left") if k else (left, -14, "right")
            for name, point in zip(names, points[1:], strict=True):
                label = axes.annotate(name, point, (offset, 0), textcoords="offset points")
                label.set(ha=side, va="center", size=min(10, 0.9 * pitch), parse_math=False)
    _draw_weights(axes, diagram, places)
    axes.set(xlim=(-0.06, len(sizes) - 0.94), ylim=(-0.04, 1.16))
    axes.set_axis_off()
    return figure


def _draw_weights(axes: Axes, diagram: Diagram, places: list[Array]) -> None:
    lines, weights = [], []
    for layer, (sources, receivers) in zip(diagram.layers, pairwise(places), strict=True):
        for (i, j), weight in np.ndenumerate(layer):
            lines.append(np.array([sources[i], receivers[1 + j]]))
            weights.append(weight)
    n_straight, t = len(lines), np.linspace(0, 1, 25)[:, None]
    if diagram.skip is not None:
        sag = t * (1 - t) * [0, 0.3]  # so that a line does not seem to end at a hidden unit
        for (i, j), weight in np.ndenumerate(diagram.skip):
            lines.append((1 - t) * places[0][1 + i] + t * places[-1][1 + j] - sag)
            weights.append(weight)
    sizes = np.abs(weights)
    require_finite(sizes, "the network's weights")
    largest, thickest = sizes.max() or 1.0, 6 if len(sizes) < 200 else 3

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


def _diagram(model: Drawable, rep: int) -> Diagram:
    if isinstance(model, Train):
        model = model.finalModel
    if isinstance(model, NnetFit):
        return _nnet_diagram(model)
    if isinstance(model, NeuralnetFit):
        response, variables = model.model_list
        return Diagram(model.repetition(rep), variables, response)
    if isinstance(model, tuple | list):
        layers = [np.asarray(theta, float).T for theta in model]
        if not layers or any(layer.ndim != 2 for layer in layers):
            raise ValueError("expected the lab's matrices, theta_h and theta_out")
        for before, after in pairwise(layers):
            if len(after) != 1 + before.shape[1]:
                raise ValueError(f"a {after.T.shape} matrix cannot follow a {before.T.shape} one")
        return Diagram(layers)
    if isinstance(model, np.ndarray):
        raise TypeError("pass the lab's two matrices; roll makes them from a flat vector")
    fitted = as_model(model)
    return Diagram(fitted.layers, fitted.features.inputs, fitted.target.names)


def _nnet_diagram(fit: NnetFit) -> Diagram:
    hidden, last = (part.T for part in fit.wiring.layers(fit.wts))
    _, h, q = fit.n
    inputs, outputs = fit.coefnames or fit.input_names, fit.output_names
    if q == 1 and fit.response_label:
        outputs = [f"{fit.response_label} = {fit.lev[1]}" if fit.lev else fit.response_label]
    elif q > 1:
        outputs = fit.lev or outputs
    if isinstance(fit, MultinomFit) and fit.encoding:
        # Its intercept is an input, and any offset follows the other inputs.
        intercept, names = fit.encoding.intercept, fit.vcoefnames
        return Diagram([last[intercept : 1 + len(names)]], names[intercept:], outputs)
    if h == 0:
        return Diagram([last], inputs, outputs)
    skip = last[1 + h :] if fit.wiring.skip else None
    return Diagram([hidden, last[: 1 + h]], inputs, outputs, skip)
