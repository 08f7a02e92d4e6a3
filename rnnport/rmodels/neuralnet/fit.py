"""A fitted neuralnet."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Literal, NamedTuple, overload

import numpy as np
import pandas as pd

from rnnport.arrays import Array
from rnnport.checks import flag, require_finite, whole_number
from rnnport.net.activations import ACTIVATIONS, Activation
from rnnport.prediction.protocol import Predictor
from rnnport.r.arithmetic import c_library
from rnnport.r.formula.measures import Measure
from rnnport.rmodels import new_data
from rnnport.rmodels.new_data import Outputs, Rows
from rnnport.rmodels.predictor import NetworkPredictor, PlainInputs
lazy from rnnport.prediction.sklearn_face import FittedClassifier, FittedRegressor, as_estimator


def _tanh(z: Array) -> Array:
    # Near 1 the slope hangs on tanh's last bit. This form rounds there as the C library does.
    return np.copysign(1.0 - 2.0 / (np.expm1(np.abs(z + z)) + 2.0), z)


ACT_FCTS = {
    "logistic": ACTIVATIONS["logistic"],
    "tanh": Activation(_tanh, ACTIVATIONS["tanh"].slope),
}


def _exact_logistic(z: Array) -> Array:
    return 1 / (1 + c_library("exp", -z))


# Predictions have the C library's last bit, as R's do. Training uses the quicker ACT_FCTS.
EXACT_ACT_FCTS: dict[str, Callable[[Array], Array]] = {
    "logistic": _exact_logistic,
    "tanh": partial(c_library, "tanh"),
}


class Computed(NamedTuple):
    """What `NeuralnetFit.compute` returns.

    Attributes
    ----------
    neurons : list of ndarray
        Each layer's inputs, behind a column of ones.
    net_result : DataFrame, Series or ndarray
        The outputs, as `NeuralnetFit.predict` gives them.

    Examples
    --------
    >>> from rnnport import neuralnet, r
    >>> fit = neuralnet("Petal.Width ~ Petal.Length", r.data("iris"), hidden=0)
    >>> fit.compute([2, 5]).neurons[0].tolist()
    [[1.0, 2.0], [1.0, 5.0]]
    """

    neurons: list[Array]
    net_result: Outputs


class ModelList(NamedTuple):
    """The names of a neuralnet's outputs and of its inputs."""

    response: list[str]
    variables: list[str]


@dataclass(kw_only=True, eq=False, repr=False)
class NeuralnetFit:
    """What `neuralnet` returns. Each list has an item for each repetition that converged.

    Attributes
    ----------
    weights, startweights : list of list of ndarray
        Each layer's final and first weights, as (1 + inputs, units), with the biases in row 0.
    result_matrix : DataFrame or None
        The error, the largest derivative, the steps and the named weights. It has a column for
        each repetition, numbered from 1.
    net_result : list of DataFrame or Series
        The outputs for the training rows.
    generalized_weights : list of ndarray
        The slope of each output's log odds in each input, as (rows, outputs * inputs).
    covariate : DataFrame
        The training rows' inputs.
    response : DataFrame or Series
        Their targets. A single one is a Series.
    model_list : ModelList
        The names of the outputs, as `response`, and of the inputs, as `variables`.
    classes : bool
        Whether the outputs stand for the levels of one factor.
    act_fct : str or callable
        The activation's name. In a model that R saved it may be a function of an array.
    err_fct, linear_output : str and bool
        As given.
    exclude : ndarray or None
        The positions, from 1, of the weights that were not trained.

    Examples
    --------
    >>> from rnnport import neuralnet, r
    >>> r.set_seed(1)
    >>> fit = neuralnet("Petal.Width ~ Petal.Length", r.data("iris"), hidden=0)
    >>> print(fit.result_matrix.loc["error", 1].round(3))
    3.155
    """

    weights: list[list[Array]]
    model_list: ModelList
    act_fct: str | Callable[[Array], Array]
    linear_output: bool
    classes: bool = False
    err_fct: str = "sse"
    startweights: list[list[Array]] = field(default_factory=list)
    result_matrix: pd.DataFrame | None = None
    covariate: pd.DataFrame | None = None
    response: pd.DataFrame | pd.Series | None = None
    exclude: Array | None = None
    measures: dict[str, Measure] = field(default_factory=dict)  # the units of the inputs
    logicals: tuple[str, ...] = ()  # the inputs that were TRUE or FALSE

    @cached_property
    def net_result(self) -> list[pd.DataFrame | pd.Series]:
        return [self.predict(self._training_rows(), rep + 1) for rep in range(len(self.weights))]

    @cached_property
    @np.errstate(all="ignore")
    def generalized_weights(self) -> list[Array]:
        if callable(self.act_fct):
            raise ValueError("generalized weights need the activation 'logistic' or 'tanh'")
        hidden = ACT_FCTS[self.act_fct]
        last = ACTIVATIONS["identity"] if self.linear_output else hidden
        x = self._training_rows().to_numpy()
        results = []
        for matrices in self.weights:
            _, *values, o = self._forward(matrices, x)
            slopes = matrices[-1][1:].T * (last.slope(o) / (o * (1 - o)))[:, :, None]
            for value, weights in zip(reversed(values), reversed(matrices[:-1]), strict=True):
                slopes = hidden.chain(value[:, None], slopes) @ weights[1:].T
            results.append(slopes.reshape(len(o), -1))
        return results

    def _training_rows(self) -> pd.DataFrame:
        if self.covariate is None:
            raise ValueError("this model was read without its training rows; use predict")
        return self.covariate

    def repetition(self, rep: int) -> list[Array]:
        """One repetition's weights.

        Parameters
        ----------
        rep : int
            The repetition, counting from 1.

        Returns
        -------
        list of ndarray
            The same as ``weights[rep - 1]``.

        Examples
        --------
        >>> from rnnport import neuralnet, r
        >>> fit = neuralnet("Petal.Width ~ Petal.Length", r.data("iris"), hidden=0)
        >>> [layer.shape for layer in fit.repetition(1)]
        [(2, 1)]
        """
        if not self.weights:
            raise ValueError(
                "the fit did not converge; raise stepmax or threshold, or scale the data"
            )
        rep = whole_number(rep, "rep")
        if rep > len(self.weights):
            raise ValueError(f"rep must be from 1 to {len(self.weights)}; got {rep}")
        return self.weights[rep - 1]

    @overload
    def predict(
        self, newdata: pd.DataFrame, rep: int = 1, all_units: Literal[False] = False
    ) -> pd.DataFrame | pd.Series: ...
    @overload
    def predict(  # type: ignore[overload-cannot-match]  # without pandas' stubs, a frame is Any
        self, newdata: Rows, rep: int = 1, all_units: Literal[False] = False
    ) -> Outputs: ...
    @overload
    def predict(self, newdata: Rows, rep: int = 1, *, all_units: Literal[True]) -> list[Array]: ...
    @overload
    def predict(self, newdata: Rows, rep: int, all_units: bool) -> Outputs | list[Array]: ...
    def predict(
        self, newdata: Rows, rep: int = 1, all_units: bool = False
    ) -> Outputs | list[Array]:
        """The network's outputs, as R's ``predict`` gives them.

        Parameters
        ----------
        newdata : table or array
            A table is read by name, and an array by position. For a network with one input, a
            lone column may have any name. An incomplete row gets NaN, and an infinite value is an
            error.
        rep : int
            The repetition to use, counting from 1.
        all_units : bool
            Give a list of arrays instead: the inputs, each hidden layer and the outputs.

        Returns
        -------
        DataFrame, Series or ndarray
            Several outputs are a DataFrame. One is a Series on the index of a table, and otherwise
            a flat array.

        Examples
        --------
        >>> from rnnport import neuralnet, r
        >>> fit = neuralnet("Petal.Width ~ Petal.Length", r.data("iris"), hidden=0)
        >>> fit.predict({"Petal.Length": [2, 5]}).round(1).tolist()
        [0.5, 1.7]
        """
        (*layers, outputs), index = self._units_and_index(newdata, rep)
        if flag(all_units, "all_units"):
            return [*layers, outputs[:, 0] if outputs.shape[1] == 1 else outputs]
        return new_data.labelled(outputs, index, self.model_list.response)

    def compute(self, covariate: Rows, rep: int = 1) -> Computed:
        """The outputs and each layer's inputs, as R's ``compute`` gives them.

        Parameters
        ----------
        covariate : table or array
            The rows, as for `predict`.
        rep : int
            The repetition to use, counting from 1.

        Returns
        -------
        Computed

        Examples
        --------
        >>> from rnnport import neuralnet, r
        >>> fit = neuralnet("Petal.Width ~ Petal.Length", r.data("iris"), hidden=0)
        >>> fit.compute([2, 5]).net_result.round(1)
        array([0.5, 1.7])
        """
        (*layers, outputs), index = self._units_and_index(covariate, rep)
        neurons = [_with_ones(values) for values in layers]
        return Computed(neurons, new_data.labelled(outputs, index, self.model_list.response))

    def outputs(self, newdata: Rows, rep: int = 1) -> Array:
        """The numbers behind `predict`, without labels.

        Parameters
        ----------
        newdata : table or array
            As for `predict`.
        rep : int
            The repetition to use, counting from 1.

        Returns
        -------
        ndarray of shape (rows, outputs)

        Examples
        --------
        >>> from rnnport import neuralnet, r
        >>> fit = neuralnet("Petal.Width ~ Petal.Length", r.data("iris"), hidden=0)
        >>> fit.outputs([2, 5]).shape
        (2, 1)
        """
        units, _ = self._units_and_index(newdata, rep)
        return units[-1]

    def _units_and_index(self, newdata: Rows, rep: int) -> tuple[list[Array], pd.Index | None]:
        matrices = self.repetition(rep)
        variables = self.model_list.variables
        rows = new_data.table_or_array(newdata, variables, self.measures)
        names = new_data.column_names(rows)
        # A lone column cannot be out of order, and R scripts seldom give it the input's name.
        if names is None or len(names) == len(variables) == 1:
            x = new_data.by_position(rows, len(variables))
        else:
            x = new_data.by_name(rows, variables)
        # A logistic unit would turn an infinite input into 0 or 1, which passes for an answer.
        require_finite(np.where(np.isnan(x), 0, x), "newdata", variables)
        return self._forward(matrices, x), new_data.row_index(rows, len(variables))

    @np.errstate(all="ignore")
    def _forward(self, matrices: list[Array], x: Array) -> list[Array]:
        """The inputs, each hidden layer and the outputs, NaN in a row that is not finite."""
        activation = self.act_fct if callable(self.act_fct) else EXACT_ACT_FCTS[self.act_fct]
        units = [x]
        for weights in matrices:
            # net/ adds the biases after the product. R's last bit needs them inside it, and the
            # matrices in R's memory order.
            z = np.asfortranarray(_with_ones(units[-1])) @ np.asfortranarray(weights)
            is_linear = self.linear_output and len(units) == len(matrices)
            units.append(z if is_linear else activation(z))
        is_finite = np.isfinite(x).all(axis=1, keepdims=True)
        units[-1] = np.where(is_finite, units[-1], np.nan)
        return units

    def _bare_outputs(self, matrices: list[Array], x: Array) -> Array:
        return self._forward(matrices, x)[-1]

    def predictor(self, rep: int = 1) -> Predictor:
        """The fit in the shape that ``rnnport predict`` and `to_sklearn` use.

        Parameters
        ----------
        rep : int
            The repetition to use, counting from 1.

        Returns
        -------
        Predictor
            For classes its outputs are the network's own scores, which need not sum to 1.

        Examples
        --------
        >>> from rnnport import neuralnet, r
        >>> neuralnet("Petal.Width ~ Petal.Length", r.data("iris"), hidden=0).predictor().kinds
        {'Petal.Length': 'number'}
        """
        response, variables = self.model_list
        return NetworkPredictor(
            PlainInputs(variables, self.measures, self.logicals),
            partial(self._bare_outputs, self.repetition(rep)),
            output_names=response,
            classes=response if self.classes and len(response) > 1 else None,
        )

    def to_sklearn(self, rep: int = 1) -> FittedClassifier | FittedRegressor:
        """The fit as a fitted scikit-learn estimator.

        Parameters
        ----------
        rep : int
            The repetition to use, counting from 1.

        Returns
        -------
        FittedClassifier or FittedRegressor
            A classifier if the response was a factor or text.

        Examples
        --------
        >>> from rnnport import neuralnet, r
        >>> iris = r.data("iris")
        >>> model = neuralnet("Petal.Width ~ Petal.Length", iris, hidden=0).to_sklearn()
        >>> round(model.score(iris, iris["Petal.Width"]), 2)
        0.93
        """
        return as_estimator(self.predictor(rep))

    def __repr__(self) -> str:
        if not self.weights:
            return "a neuralnet that did not converge"
        response, variables = self.model_list
        sizes = [len(variables), *(weights.shape[1] for weights in self.weights[0])]
        title = f"a {'-'.join(map(str, sizes))} neuralnet for {', '.join(response)}"
        return title if self.result_matrix is None else f"{title}\n{self.result_matrix.iloc[:3]}"


def _with_ones(values: Array) -> Array:
    return np.column_stack([np.ones(len(values)), values])
