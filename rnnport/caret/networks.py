"""caret's own two networks: avNNet, an average of nnets, and pcaNNet, an nnet on components."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rnnport.arrays import Array
from rnnport.caret.preprocessor import PreProcessor, components_line, steps_of
from rnnport.frames import TableLike, as_frame
from rnnport.prediction.protocol import Predictor
from rnnport.r.formula import Encoding
from rnnport.rmodels.nnet.fit import NnetFit
from rnnport.rmodels.predictor import FormulaInputs, NetworkPredictor
from rnnport.steps import run_steps
from rnnport.steps.numeric import row_means, row_sums
from rnnport.steps.table import from_matrix, to_matrix


@np.errstate(invalid="ignore", divide="ignore")
def shares(scores: Array) -> Array:
    """Each row over its sum, which is how caret makes probabilities of least-squares outputs."""
    return scores / row_sums(scores).astype(float)[:, None]


@dataclass(kw_only=True, eq=False, repr=False)
class WrappedNnet(ABC):
    """Networks that were fitted to a model matrix, with an output for each class or one number."""

    encoding: Encoding
    names: list[str]  # the columns of the model matrix that are used
    lev: list[str] | None

    @abstractmethod
    def _scores(self, x: Array) -> Array:
        """The outputs for the columns `names`."""

    @cached_property
    def _positions(self) -> Array:
        """As in R, a name that two columns have stands for the first."""
        columns = self.encoding.columns[self.encoding.intercept :]
        for name in set(self.names).difference(columns):
            raise ValueError(f"the formula gives no column {name!r}")
        return np.array([columns.index(name) for name in self.names], int)

    def scores(self, design: Array) -> Array:
        """As `outputs`, for rows that are already encoded.

        Parameters
        ----------
        design : ndarray
            The model matrix, without its intercept.

        Returns
        -------
        ndarray of shape (rows, outputs)
        """
        scores = self._scores(design[:, self._positions])
        scores[~np.isfinite(design).all(axis=1)] = np.nan
        return scores

    def outputs(self, newdata: TableLike) -> Array:
        """The network's own outputs, before they are made probabilities.

        Parameters
        ----------
        newdata : table
            Rows that are already preprocessed.

        Returns
        -------
        ndarray of shape (rows, outputs)
            NaN for a row with a missing value.
        """
        return self.scores(self.encoding.design(as_frame(newdata, "newdata")))

    def predictor(self) -> Predictor:
        """The network as `rnnport predict` and ``to_sklearn`` see it."""
        inputs = FormulaInputs(self.encoding, is_multinom=False)
        return NetworkPredictor(inputs, self._answers, self.lev or ["prediction"], self.lev)

    def _answers(self, design: Array) -> Array:
        return shares(self.scores(design)) if self.lev else self.scores(design)


@dataclass(kw_only=True, eq=False, repr=False)
class AvNNetFit(WrappedNnet):
    """The `finalModel` of the method "avNNet". Predict through the result of `train`.

    Attributes
    ----------
    model : list of NnetFit
        The networks whose outputs are averaged.
    repeats : int
        Their number.
    bag : bool
        Whether each was fitted to its own bootstrap sample.
    seeds : list of int
        The seed of each.
    names : list of str
        Their inputs.

    Examples
    --------
    >>> from rnnport import caret, r
    >>> r.set_seed(1)
    >>> once = caret.trainControl("none")
    >>> fit = caret.train("Species ~ .", r.data("iris"), "avNNet", trControl=once, trace=False)
    >>> fit.finalModel.seeds
    [67066, 31302, 28712, 70169, 20728]
    """

    model: list[NnetFit]
    bag: bool
    seeds: list[int]

    @property
    def repeats(self) -> int:
        return len(self.model)

    def _scores(self, x: Array) -> Array:
        outputs = [fit.wiring.outputs(fit.wts, x) for fit in self.model]
        if self.lev:
            return sum(outputs[1:], outputs[0]) / self.repeats
        return row_means(np.hstack(outputs))[:, None]

    def __repr__(self) -> str:
        bagging = "and Bagging" if self.bag else ""
        title = f"Model Averaged Neural Network with {self.repeats} Repeats {bagging} "
        return f"{title}\n\n{self.model[0]!r}\n"


@dataclass(kw_only=True, eq=False, repr=False)
class PcaNNetFit(WrappedNnet):
    """The `finalModel` of the method "pcaNNet". Predict through the result of `train`.

    Attributes
    ----------
    pc : PreProcessor
        Gives the principal components that hold 99% of the variance.
    model : NnetFit
        The network on those components.
    names : list of str
        The inputs, without any that were constant.

    Examples
    --------
    >>> from rnnport import caret, r
    >>> once = caret.trainControl("none")
    >>> fit = caret.train("Species ~ .", r.data("iris"), "pcaNNet", trControl=once, trace=False)
    >>> fit.finalModel.pc.numComp
    3
    """

    pc: PreProcessor
    model: NnetFit

    def _scores(self, x: Array) -> Array:
        return self.model.wiring.outputs(self.model.wts, components(self.pc, self.names, x))

    def __repr__(self) -> str:
        n_rows, n_columns = self.pc.dim
        lines = ["Neural Network Model with PCA Pre-Processing", ""]
        lines += [f"Created from {n_rows} samples and {n_columns} variables"]
        return "\n".join([*lines, components_line(self.pc), "", repr(self.model), ""])


def components(pc: PreProcessor, names: list[str], x: Array) -> Array:
    rotated = run_steps(steps_of(pc), from_matrix(names, x))
    return to_matrix(rotated, rotated)
