"""What ``train`` returns."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
lazy from matplotlib.figure import Figure

from rnnport.caret import train_text
from rnnport.caret.control import TrainControl
from rnnport.caret.methods import METHODS, FitOption
from rnnport.caret.model import CaretModel
from rnnport.checks import choice
lazy from rnnport.caret.tuning_curve import tuning_curve


@dataclass(kw_only=True, eq=False, repr=False)
class Train(CaretModel):
    """What `train` returns. It prints as R's does, and has all that a `CaretModel` has.

    It pickles, provided that a summary or selection function of your own does.

    Attributes
    ----------
    resample : DataFrame or None
        The metrics of each resample, as `returnResamp` asks. LOOCV has none.
    pred : DataFrame or None
        The held-out predictions, as `savePredictions` asks: pred, obs, any weights and
        probabilities, rowIndex (from 1), the tuning parameters and Resample.
    metric : str
        The metric that chose the winner.
    maximize : bool
        Whether larger was better.
    perfNames : list of str
        All the metrics.
    control : TrainControl
        The settings, with the resamples and seeds that were used.
    dots : dict
        The other arguments, which went to every fit.
    yLimits : tuple of float or None
        The range of a numeric outcome, widened by 5% at each end.
    coefnames : list of str or None
        The columns of the formula's model matrix.
    xlevels : dict or None
        The levels of the formula's factors.

    Examples
    --------
    >>> from rnnport import caret, r
    >>> r.set_seed(1)
    >>> folds = caret.trainControl("cv", 5)
    >>> fit = caret.train("Species ~ .", r.data("iris"), "multinom", trControl=folds, trace=False)
    >>> fit.resample["Resample"].tolist()
    ['Fold1', 'Fold4', 'Fold3', 'Fold2', 'Fold5']
    """

    resample: pd.DataFrame | None
    pred: pd.DataFrame | None
    metric: str
    maximize: bool
    perfNames: list[str]
    control: TrainControl
    dots: dict[str, FitOption]
    yLimits: tuple[float, float] | None

    @property
    def coefnames(self) -> list[str] | None:
        encoding = self.encoding
        return encoding.columns[encoding.intercept :] if encoding else None

    @property
    def xlevels(self) -> dict[str, list[str]] | None:
        return self.encoding.xlevels if self.encoding else None

    def plot(self, metric: str | None = None) -> Figure:
        """Draw the tuning curve. It needs matplotlib.

        The parameter with the most values is on the x axis, with a line for each setting of the
        others. A ring marks the winner.

        Parameters
        ----------
        metric : str, optional
            By default, the one that chose the winner.

        Returns
        -------
        matplotlib.figure.Figure
            Write it to a file with its ``savefig``.

        Examples
        --------
        >>> from rnnport import caret, r
        >>> folds = caret.trainControl("cv", 3)
        >>> fit = caret.train("Species ~ .", r.data("iris"), "nnet", trControl=folds, trace=False)
        >>> fit.plot().axes[0].get_xlabel()
        '#Hidden Units'
        """
        metric = choice(self.metric if metric is None else metric, "metric", self.perfNames)
        if len(self.results) < 2:
            raise ValueError("no tuning parameter has more than one value, so there is no curve")
        labels = METHODS[self.method].parameters
        return tuning_curve(self.results, labels, metric, self.bestTune.index[0])

    def __repr__(self) -> str:
        method = METHODS[self.method]
        lines = [f"{method.title} ", ""]
        if self.trainingData is not None:
            n_rows, n_columns = self.trainingData.shape
            lines += train_text.data_lines(n_rows, n_columns - 1, self.levels)
        lines.append(train_text.preprocessing_line(self.preProcess))
        index = self.control.index
        sizes = [np.size(rows) for rows in index.values()] if isinstance(index, Mapping) else []
        lines += train_text.resampling_lines(self.control, sizes, self.preProcess is not None)
        if len(self.results):
            lines += train_text.result_lines(self.results, list(method.parameters), self.perfNames)
        if len(self.results) > 1:
            lines += train_text.selection_lines(
                self.control, self.metric, self.maximize, self.bestTune
            )
        return "\n".join(lines)
