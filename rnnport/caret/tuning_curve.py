"""The picture of a metric against the tuning parameters."""

from collections.abc import Mapping

import pandas as pd

from rnnport.plots.canvas import Figure, new_figure
from rnnport.r.text import number_text

MOST_LINES = 12  # a random search has a setting for each point, and no lines to speak of


def tuning_curve(
    results: pd.DataFrame, labels: Mapping[str, str], metric: str, winner: int
) -> Figure:
    """`labels` names the parameters, and `winner` is a label of the index of `results`."""
    varying = [name for name in labels if results[name].nunique() > 1]
    across = max(varying, key=lambda name: results[name].nunique())
    others = [name for name in varying if name != across]
    results = results.sort_values(across)
    figure = new_figure(6.4)
    axes = figure.add_subplot()
    if not others:
        axes.plot(results[across], results[metric], "o-")
    elif results.groupby(others).ngroups > min(MOST_LINES, len(results) - 1):
        points = axes.scatter(results[across], results[metric], c=results[others[0]])
        figure.colorbar(points, label=labels[others[0]])
    else:
        for setting, part in results.groupby(others):
            label = ", ".join(map(_value_text, setting))
            axes.plot(part[across], part[metric], "o-", label=label)
        axes.legend(title=", ".join(labels[name] for name in others))
    best = results.loc[winner]
    axes.scatter(best[across], best[metric], s=200, facecolors="none", edgecolors="black")
    axes.set_xlabel(labels[across])
    axes.set_ylabel(metric, parse_math=False)  # the user's name may hold dollar signs
    if results[across].dtype.kind == "i":
        axes.locator_params(axis="x", integer=True)
    return figure


def _value_text(value: float | bool) -> str:
    return str(value) if pd.api.types.is_bool(value) else number_text(value, 4)
