"""The course of a training run."""

lazy from matplotlib.axes import Axes

from rnnport.estimators.model import Model, as_model
from rnnport.plots.canvas import Figure, new_figure
lazy from rnnport.estimators.model import Fitted


def plot_history(model: Model | Fitted, figure: Figure | None = None) -> Figure:
    """A fitted model's cost against epochs, and a classifier's accuracy. Returns the figure."""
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
        if values := run.history.get(key):
            marker = "o" if len(values) < 20 else None
            axes.plot(range(1, len(values) + 1), values, label=label, marker=marker)
    if run.best_iteration:
        axes.axvline(run.best_iteration, color="grey", linestyle=":", label="weights kept")
    step = "epoch" if run.solver in ("adam", "sgd") else "iteration"
    axes.set(xlabel=step, ylabel=name, title=f"{name.capitalize()} during training")
    axes.locator_params("x", nbins=6, integer=True)
    axes.grid(alpha=0.3)
    axes.legend()
