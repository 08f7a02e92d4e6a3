"""A fitted neuralnet."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rnnport.arrays import Array
from rnnport.checks import whole_number
from rnnport.net.activations import ACTIVATIONS, Activation
from rnnport.net.layout import Layer
from rnnport.net.losses import OUTPUTS
from rnnport.net.propagation import Formulas, forward
from rnnport.rmodels.arguments import by_position, column_names, columns_named, row_names


def _tanh(z: Array) -> Array:
    # Near 1 the slope hangs on tanh's last bit. This form rounds there as the C library does.
    return np.copysign(1.0 - 2.0 / (np.expm1(np.abs(z + z)) + 2.0), z)


ACT_FCTS = {
    "logistic": ACTIVATIONS["logistic"],
    "tanh": Activation(_tanh, ACTIVATIONS["tanh"].slope),
}


class Computed(NamedTuple):
    neurons: list[Array]  # each layer's inputs, behind a column of ones
    net_result: pd.DataFrame


class ModelList(NamedTuple):
    response: list[str]  # a name for each output
    variables: list[str]


@dataclass(kw_only=True, eq=False, repr=False)
class NeuralnetFit:
    """What R's neuralnet returns. Each list has an item for each repetition that converged."""

    weights: list[list[Array]]  # each layer is (1 + inputs, units), with the biases first
    model_list: ModelList
    act_fct: str
    linear_output: bool
    classes: bool = False  # whether the outputs are the levels of one factor
    err_fct: str = "sse"
    startweights: list[list[Array]] = field(default_factory=list)
    result_matrix: pd.DataFrame | None = None
    covariate: pd.DataFrame | None = None  # the training rows' inputs
    response: pd.DataFrame | None = None  # and their targets
    exclude: Array | None = None  # positions from 1

    @cached_property
    def net_result(self) -> list[pd.DataFrame]:
        """The outputs for the training rows."""
        return [self.predict(self._training(), rep + 1) for rep in range(len(self.weights))]

    @cached_property
    @np.errstate(all="ignore")
    def generalized_weights(self) -> list[Array]:
        """The slope of each output's log odds in each input, as (rows, outputs * inputs)."""
        results, hidden = [], ACT_FCTS[self.act_fct]
        for rep, matrices in enumerate(self.weights, 1):
            _, *values, o = self._units(self._training(), rep)
            slopes = matrices[-1][1:].T * (self._last.slope(o) / (o * (1 - o)))[:, :, None]
            for value, weights in zip(values[::-1], matrices[-2::-1], strict=True):
                slopes = hidden.chain(value[:, None], slopes) @ weights[1:].T
            results.append(slopes.reshape(len(o), -1))
        return results

    def repetition(self, rep: int) -> list[Array]:
        """One repetition's weights. `rep` counts from 1."""
        if not self.weights:
            raise ValueError(
                "the fit did not converge; raise stepmax or threshold, or scale the data"
            )
        if (rep := whole_number(rep, "rep")) > len(self.weights):
            raise ValueError(f"rep must be from 1 to {len(self.weights)}; got {rep}")
        return self.weights[rep - 1]

    def _training(self) -> pd.DataFrame:
        if self.covariate is None:
            raise ValueError("this model was read without its training rows; use predict")
        return self.covariate

    @property
    def _last(self) -> Activation:
        return ACTIVATIONS["identity"] if self.linear_output else ACT_FCTS[self.act_fct]

    def _inputs(self, newdata: pd.DataFrame | ArrayLike) -> Array:
        """By name, or by position from data that has none of the names."""
        variables = self.model_list.variables
        if set(column_names(newdata) or ()) & set(variables):
            return columns_named(newdata, variables)
        return by_position(newdata, len(variables))

    @np.errstate(over="ignore", invalid="ignore")
    def _units(self, newdata: pd.DataFrame | ArrayLike, rep: int) -> list[Array]:
        """The inputs, each hidden layer's values and the outputs."""
        layers = [Layer(weights[:1], weights[1:]) for weights in self.repetition(rep)]
        formulas = Formulas.of([ACT_FCTS[self.act_fct]] * (len(layers) - 1), OUTPUTS["linear"])
        x = self._inputs(newdata)
        values, z = forward(formulas, layers, x)
        return [x, *values, self._last.value(z)]

    def _labelled(self, outputs: Array, newdata: pd.DataFrame | ArrayLike) -> pd.DataFrame:
        return pd.DataFrame(outputs, row_names(newdata), self.model_list.response, copy=False)

    def outputs(self, newdata: pd.DataFrame | ArrayLike, rep: int = 1) -> Array:
        """The (rows, outputs) array behind `predict`."""
        return self._units(newdata, rep)[-1]

    def predict(
        self, newdata: pd.DataFrame | ArrayLike, rep: int = 1, all_units: bool = False
    ) -> pd.DataFrame | list[Array]:
        """The outputs, or with `all_units` every layer's values. `rep` counts from 1."""
        units = self._units(newdata, rep)
        return units if all_units else self._labelled(units[-1], newdata)

    def compute(self, covariate: pd.DataFrame | ArrayLike, rep: int = 1) -> Computed:
        *units, outputs = self._units(covariate, rep)
        neurons = [np.column_stack([np.ones(len(values)), values]) for values in units]
        return Computed(neurons, self._labelled(outputs, covariate))

    def __repr__(self) -> str:
        if not self.weights:
            return "a neuralnet that did not converge"
        response, variables = self.model_list
        sizes = [len(variables), *(weights.shape[1] for weights in self.weights[0])]
        title = f"a {'-'.join(map(str, sizes))} neuralnet for {', '.join(response)}"
        return title if self.result_matrix is None else f"{title}\n{self.result_matrix.iloc[:3]}"
