"""Pictures of a model and of its answers. They need matplotlib: the "plot" extra."""

from rnnport.plots.canvas import picture_format, save_figure
from rnnport.plots.held_out import plot_confusion, plot_predicted
from rnnport.plots.history import plot_history
from rnnport.plots.network import plot_network

__all__ = [
    "picture_format",
    "plot_confusion",
    "plot_history",
    "plot_network",
    "plot_predicted",
    "save_figure",
]
