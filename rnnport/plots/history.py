"""The course of a training run."""

lazy from matplotlib.axes import Axes

from rnnport.estimators.model import Fitted, Model, as_model
from rnnport.plots.canvas import Figure, new_figure


def plot_history(model: Model | Fitted, figure: Figure | None = None) -> Figure:
    """Draw a fitted estimator's cost in each epoch, and a classifier's accuracy.

    Parameters
    ----------
    model : NetClassifier or NetRegressor
    figure : matplotlib.figure.Figure, optional
        The figure to draw in, instead of a new one.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> from rnnport import NetRegressor
    >>> figure = plot_history(NetRegressor().fit([[1], [2], [3]], [2, 4, 6]))
    >>> figure.axes[0].get_title()
    'Cost during training'
    """
    model = as_model(model)
    names = [name for name in ("cost", "accuracy") if model.run.history.get(name)]
    if not names:
        raise ValueError("the model has no training history; call fit first")
    figure = figure or new_figure(5 * len(names))
    for axes, name in zip(figure.subplots(1, len(names), squeeze=False)[0], names, strict=True):
        draw_curves(axes, model, name)
    return figure


def draw_curves(axes: Axes, model: Model, name: str) -> None:
    run = model.run
    training = "training, with penalty" if name == "cost" else "training"
    for key, label in ((name, training), (f"validation_{name}", "held out")):
        values = run.history.get(key)
        if values:
            marker = "o" if len(values) < 20 else None
            axes.plot(range(1, len(values) + 1), values, label=label, marker=marker)
    if run.best_iteration:
        axes.axvline(run.best_iteration, color="grey", linestyle=":", label="weights kept")
    step = "epoch" if run.solver in ("adam", "sgd") else "iteration"
    axes.set(xlabel=step, ylabel=name, title=f"{name.capitalize()} during training")
    axes.locator_params("x", nbins=6, integer=True)
    axes.grid(alpha=0.3)
    axes.legend()
