"""What a new result of ``train`` and one that R saved have in common: they predict."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from rnnport.arrays import Array
from rnnport.caret.methods import METHODS, FinalModel
from rnnport.caret.pipeline import CaretPipeline, pipeline_of
from rnnport.caret.preprocessor import PreProcessor
from rnnport.checks import choice
from rnnport.frames import TableLike, as_frame
from rnnport.prediction.protocol import Predictor
from rnnport.r.factors import from_codes, recoded
from rnnport.r.formula import Encoding
from rnnport.r.formula.measures import Measure
from rnnport.r.random import SHARED, Stream
lazy from rnnport.prediction.sklearn_face import FittedClassifier, FittedRegressor, as_estimator


@dataclass(kw_only=True, eq=False, repr=False)
class CaretModel:
    """A model that caret's ``train`` chose, as `read_model` opens it.

    Printing it shows the columns that it needs, its steps and its network.

    Attributes
    ----------
    method : str
        "nnet", "multinom", "avNNet", "pcaNNet" or "neuralnet".
    modelType : str
        "Classification" or "Regression".
    levels : list of str or None
        The classes.
    results : DataFrame
        Each row of the grid, with the mean and standard deviation of each metric over the
        resamples. The index holds R's row names.
    bestTune : DataFrame
        The row of the grid that won.
    finalModel : NnetFit, MultinomFit, AvNNetFit, PcaNNetFit or NeuralnetFit
        The network that was fitted with it to all rows. It expects preprocessed rows.
    preProcess : PreProcessor or None
        The preprocessing that was estimated from all rows.
    trainingData : DataFrame or None
        The original rows, with the outcome as ".outcome".
    encoding : Encoding or None
        The formula, fitted to those rows. None if ``train`` was given x and y.
    predictors : list of str
        The columns that went into preprocessing.
    measures : dict
        The units and time zones of the training columns, in which new rows are read.
    bounds : tuple of float
        The interval to which numeric predictions are clipped.
    ordered : bool
        Whether the classes are ordered.

    Examples
    --------
    >>> from rnnport import caret, r
    >>> once = caret.trainControl("none")
    >>> fit = caret.train("Species ~ .", r.data("iris"), "multinom", trControl=once, trace=False)
    >>> fit.modelType, fit.levels
    ('Classification', ['setosa', 'versicolor', 'virginica'])
    """

    method: str
    levels: list[str] | None
    results: pd.DataFrame
    bestTune: pd.DataFrame
    finalModel: FinalModel
    preProcess: PreProcessor | None
    trainingData: pd.DataFrame | None
    encoding: Encoding | None
    predictors: list[str]
    measures: dict[str, Measure]
    bounds: tuple[float, float]
    ordered: bool = False

    @property
    def modelType(self) -> str:
        return "Regression" if self.levels is None else "Classification"

    @cached_property
    def pipeline(self) -> CaretPipeline:
        # Made on demand, so that a final neuralnet that did not converge still has its results.
        return pipeline_of(
            self.finalModel,
            self.preProcess,
            self.encoding,
            self.predictors,
            self.measures,
            self.bounds,
        )

    def predict(
        self,
        newdata: TableLike | None = None,
        type: str = "raw",
        na_action: str = "na.omit",
        *,
        rng: Stream = SHARED,
    ) -> pd.Series | pd.DataFrame:
        """Preprocess rows and predict them. A new level or an infinite value is an error.

        Parameters
        ----------
        newdata : table, optional
            Its columns are found by name. By default, the training rows.
        type : {"raw", "prob"}
            Classes or numbers, or the probability of each class.
        na_action : {"na.omit", "na.exclude", "na.pass", "na.fail"}
            What a model fitted by a formula does with an incomplete row. As in R, the default
            drops it, even if the model could impute. "na.pass" keeps it, and so does a model
            fitted to x and y: it is imputed, or else its prediction is missing.
        rng : Stream
            As in R, choosing among nearly tied classes draws random numbers.

        Returns
        -------
        Series or DataFrame
            A factor or numbers, or a column for each class. The index is that of the rows kept.

        Examples
        --------
        >>> from rnnport import caret, r
        >>> once = caret.trainControl("none")
        >>> iris = r.data("iris")[["Species", "Petal.Width"]]
        >>> fit = caret.train("Species ~ .", iris, "multinom", trControl=once, trace=False)
        >>> fit.predict({"Petal.Width": [0.2, None, 2.4]}).to_dict()
        {0: 'setosa', 2: 'virginica'}
        """
        type = choice(type, "type", ("raw", "prob"), partial=True)
        na_action = choice(na_action, "na_action", ("na.omit", "na.exclude", "na.pass", "na.fail"))
        if type == "prob" and self.levels is None:
            raise ValueError("this model predicts numbers, so it has no probabilities")
        if newdata is None and self.trainingData is None:
            raise ValueError("this model does not hold its training rows; give newdata")
        frame = as_frame(self.trainingData if newdata is None else newdata, "newdata")
        outputs, index = self._outputs(frame, na_action)
        if self.levels is None:
            return pd.Series(outputs[:, 0].clip(*self.bounds), index)
        method = METHODS[self.method]
        classes = [str(label) for label in self.pipeline.classes or ()]
        if type == "prob":
            chances = pd.DataFrame(method.probabilities(outputs), index, classes)
            return chances.reindex(columns=self.levels)
        codes = recoded(method.choose(outputs, rng), classes, self.levels)
        return pd.Series(from_codes(codes, self.levels, self.ordered), index)

    def _outputs(self, frame: pd.DataFrame, na_action: str) -> tuple[Array, pd.Index]:
        """The final network's own outputs, and the labels of their rows."""
        faults = self.pipeline.cell_faults(frame)
        for fault in faults:
            if fault.kind in ("unseen", "infinite") or na_action == "na.fail":
                place = f"row {frame.index[fault.row]}, column {fault.column}"
                raise ValueError(f"{place}: {fault.cause}")
        outputs = self.finalModel.outputs(self.pipeline.prepare(frame))
        if na_action == "na.pass" or not faults:
            return outputs, frame.index
        dropped = [fault.row for fault in faults]
        return np.delete(outputs, dropped, axis=0), frame.index.delete(dropped)

    def predictor(self) -> Predictor:
        """The model as `rnnport predict` and `to_sklearn` see it.

        Returns
        -------
        Predictor
            It keeps every row, imputes where the model can, and draws no random number. Printing
            it shows the columns that the model needs, and its steps.

        Examples
        --------
        >>> from rnnport import caret, r
        >>> once = caret.trainControl("none")
        >>> iris = r.data("iris")[["Species", "Petal.Width"]]
        >>> fit = caret.train("Species ~ .", iris, "multinom", trControl=once, trace=False)
        >>> fit.predictor().kinds
        {'Petal.Width': 'number'}
        """
        return self.pipeline

    def to_sklearn(self) -> FittedClassifier | FittedRegressor:
        """The model, with its preprocessing, as a fitted scikit-learn estimator.

        Returns
        -------
        FittedClassifier or FittedRegressor

        Examples
        --------
        >>> from rnnport import caret, r
        >>> once = caret.trainControl("none")
        >>> iris = r.data("iris")[["Species", "Petal.Width"]]
        >>> fit = caret.train("Species ~ .", iris, "multinom", trControl=once, trace=False)
        >>> fit.to_sklearn().score(iris, iris["Species"])
        0.96
        """
        return as_estimator(self.pipeline)

    def __repr__(self) -> str:
        title = f"caret's train, with the method {self.method}"
        return f"{title}\n{self.pipeline!r}\nNetwork:\n{self.finalModel!r}".rstrip()
