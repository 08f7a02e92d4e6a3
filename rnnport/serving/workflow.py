"""A tidymodels workflow or parsnip fit, ready to predict."""

import textwrap
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from rnnport.arrays import Array
from rnnport.checks import choice
from rnnport.frames import TableLike, as_frame
from rnnport.prediction.protocol import Predictor
from rnnport.r.factors import from_codes
from rnnport.r.formula import UnusableValue
from rnnport.r.formula.variables import MISSING
from rnnport.r.random.stream import SHARED
from rnnport.rmodels.multinom.fit import MultinomFit
from rnnport.rmodels.nnet.fit import NnetFit, class_codes
from rnnport.serving.parsnip import ParsnipPredictor
from rnnport.steps import Step
from rnnport.steps.gower import FillFromDonors
from rnnport.steps.model_matrix import direct_design
from rnnport.steps.pipeline import StepPipeline, describe
from rnnport.steps.table import Columns, LabelColumn, to_frame
lazy from rnnport.prediction.sklearn_face import FittedClassifier, FittedRegressor, as_estimator

SECOND_SOFTMAX = (
    "parsnip passes an mlp's probabilities through a second softmax, which pulls them towards "
    "each other: with two classes they lie between 0.27 and 0.73. These are R's numbers; "
    "without_second_softmax() gives the network's own."
)


@dataclass(frozen=True, eq=False, repr=False)
class Workflow:
    """A tidymodels workflow or parsnip fit, as `read_model` gives it.

    Printing it shows the columns that it needs, its steps and its network.

    Attributes
    ----------
    network : NnetFit or MultinomFit
        What R's ``extract_fit_engine`` gives, without its fitted values and residuals.
    steps : list
        What is done to new rows before the network, in order. ``str`` describes each.

    Examples
    --------
    >>> from rnnport import r, read_model
    >>> model = read_model("fixtures/iris-workflow.rds")
    >>> model.network.n
    (3, 3, 3)
    >>> print(model.steps[0])
    fill missing values of Sepal.Length, Sepal.Width, Petal.Length, Petal.Width
    """

    _title: str
    _pipeline: StepPipeline  # ends in `_results`
    _results: ParsnipPredictor
    steps: Sequence[Step]

    @property
    def network(self) -> NnetFit:
        return self._results.fit

    @property
    def probability_note(self) -> str | None:
        """What anyone who uses the probabilities should know, or None."""
        return SECOND_SOFTMAX if self._results.gives_second_softmax else None

    def predict(self, new_data: TableLike, type: str | None = None) -> pd.DataFrame | pd.Series:
        """R's ``predict``, with a row for each new row.

        A row with a gap that no step fills gets missing values. As in R, an unseen level of a
        factor counts as a gap, with a warning, and near-ties draw from R's random stream.

        Parameters
        ----------
        new_data : table
            Its columns are matched by name, and any others are ignored.
        type : {"class", "prob", "numeric", "raw"}, optional
            The default is "class" for classification and "numeric" for regression. "raw" is the
            network's own ``predict`` on the prepared rows.

        Returns
        -------
        DataFrame
            On the index of `new_data`, with R's column names: ``.pred_class``, ``.pred``, or
            ``.pred_`` and the name of each class or outcome. "raw" may give a Series.

        Raises
        ------
        ValueError
            Where R stops too: for a column that is absent or of the wrong type, or if an
            infinite value or an unseen label reaches the network.

        Examples
        --------
        >>> from rnnport import r, read_model
        >>> model = read_model("fixtures/iris-workflow.rds")
        >>> model.predict(r.data("iris").loc[[1, 101]])
            .pred_class
        1        setosa
        101   virginica
        """
        results = self._results
        allowed = ("class", "prob", "raw") if results.classes else ("numeric", "raw")
        type = allowed[0] if type is None else choice(type, "type", allowed)
        if type == "prob":
            self._check_probabilities()
        frame = as_frame(new_data, "new_data")
        prepared = self._prepared(frame)
        try:
            if type == "raw":
                return self.network.predict(to_frame(prepared, frame.index))
            outputs = self._network_outputs(prepared)
        except UnusableValue as error:
            raise self._traced(error, frame) from None
        if type == "class":
            return pd.DataFrame({".pred_class": self._classes(outputs)}, frame.index, copy=False)
        names = self._result_names.copy()
        return pd.DataFrame(results.finished(outputs), frame.index, names, copy=False)

    def without_second_softmax(self) -> Workflow:
        """The same model, but with the network's own probabilities. Its classes are the same.

        Returns
        -------
        Workflow

        Examples
        --------
        >>> from rnnport import r, read_model
        >>> model = read_model("fixtures/iris-workflow.rds").without_second_softmax()
        >>> model.predict(r.data("iris").loc[[1]], type="prob").round(2)
           .pred_setosa  .pred_versicolor  .pred_virginica
        1          0.98              0.02             0.01
        """
        results = replace(self._results, gives_own=True)
        return replace(self, _pipeline=replace(self._pipeline, network=results), _results=results)

    def to_sklearn(self) -> FittedClassifier | FittedRegressor:
        """The model as a fitted scikit-learn estimator. It keeps every row and draws nothing.

        Returns
        -------
        FittedClassifier or FittedRegressor

        Examples
        --------
        >>> from rnnport import r, read_model
        >>> iris = r.data("iris")
        >>> model = read_model("fixtures/iris-workflow.rds").without_second_softmax()
        >>> model.to_sklearn().score(iris, iris["Species"]) > 0.9
        True
        """
        self._check_probabilities()
        return as_estimator(self.predictor())

    def predictor(self) -> Predictor:
        """The model in the one shape that ``rnnport predict`` and `to_sklearn` use.

        Returns
        -------
        Predictor

        Examples
        --------
        >>> from rnnport import read_model
        >>> predictor = read_model("fixtures/iris-workflow.rds").predictor()
        >>> list(predictor.kinds)
        ['Sepal.Length', 'Sepal.Width', 'Petal.Length', 'Petal.Width']
        """
        return self._pipeline

    def _check_probabilities(self) -> None:
        if self._results.rescaling == "unknown" and not self._results.gives_own:
            raise ValueError(
                "R's probabilities come from a function that this parsnip saved, which cannot be "
                "reproduced; without_second_softmax() gives the network's own"
            )
        if self.probability_note:
            warnings.warn(self.probability_note, stacklevel=3)

    def _network_outputs(self, prepared: Columns) -> Array:
        network, encoding = self.network, self.network.encoding
        matrix = direct_design(encoding, prepared) if encoding else None
        if encoding is None or matrix is None:
            return network.outputs(to_frame(prepared))
        takes_intercept = isinstance(network, MultinomFit)
        inputs = matrix if takes_intercept else matrix[:, encoding.intercept :]
        return network.wiring.outputs(network.wts, inputs)

    @cached_property
    def _result_names(self) -> pd.Index:
        names = self._results.output_names
        return pd.Index([f".pred_{name}" for name in names] if len(names) > 1 else [".pred"])

    def _prepared(self, frame: pd.DataFrame) -> Columns:
        """As in R, and unlike `predictor`, ties among a gap's neighbours draw random numbers."""
        steps = [
            replace(step, rng=SHARED) if isinstance(step, FillFromDonors) else step
            for step in self._pipeline.steps
        ]
        return replace(self._pipeline, steps=steps).prepared_columns(frame)

    def _traced(self, error: UnusableValue, frame: pd.DataFrame) -> ValueError:
        """The network names its own column, such as PC1. Name the caller's."""
        row = error.fault.row
        faults = [fault for fault in self._pipeline.faults(frame) if fault.row == row]
        fault = next((fault for fault in faults if fault.kind != "missing"), error.fault)
        return ValueError(f"row {frame.index[row]}, column {fault.column}: {fault.cause}")

    def _classes(self, outputs: Array) -> pd.Categorical:
        results = self._results
        assert results.classes
        assert results.class_levels
        if results.threshold is None:
            codes = class_codes(outputs, SHARED)
        else:
            codes = results.choose(results.finished(outputs))
            codes[np.isnan(outputs).any(axis=1)] = MISSING
        # The outcome may have levels that had no training rows.
        codes = results.class_levels.codes(LabelColumn(codes, results.classes))
        return pd.Categorical.from_codes(codes, dtype=self._class_type, validate=False)

    @cached_property
    def _class_type(self) -> pd.CategoricalDtype:
        levels = self._results.class_levels
        assert levels
        return from_codes(np.empty(0, int), levels.levels, levels.ordered).dtype

    def __repr__(self) -> str:
        pipeline, results = self._pipeline, self._results
        lines = [self._title, describe(pipeline.kinds, pipeline.levels, self.steps)]
        lines += ["Network:", repr(self.network)]
        if results.classes:
            lines.append(f"Classes: {', '.join(results.classes)}")
        if results.classes and results.threshold is not None:
            first = results.classes[0]
            lines.append(f"Then: {first} is chosen from a probability of {results.threshold:g}")
        if np.isfinite(results.bounds).any():
            lines.append("Then: predictions are kept between {:g} and {:g}".format(*results.bounds))
        if self.probability_note:
            lines.append(textwrap.fill(f"Note: {self.probability_note}", 80))
        return "\n".join(lines)
