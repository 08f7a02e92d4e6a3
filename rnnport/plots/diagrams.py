"""The weights and names of each kind of model, in the one form that `plot_network` draws."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple, Protocol, runtime_checkable

import numpy as np

from rnnport.arrays import Array
from rnnport.estimators.model import Fitted, Model, as_model
from rnnport.rmodels.multinom.fit import MultinomFit
from rnnport.rmodels.neuralnet.fit import NeuralnetFit
from rnnport.rmodels.nnet.fit import NnetFit


@runtime_checkable
class HasFinalModel(Protocol):
    """A result of caret's train."""

    @property
    def finalModel(self) -> object: ...


@runtime_checkable
class HasInnerFit(Protocol):
    """A tidymodels workflow."""

    @property
    def network(self) -> NnetFit: ...


type Matrices = Array | tuple[Array, ...] | list[Array]
type Drawable = NnetFit | NeuralnetFit | HasFinalModel | HasInnerFit | Model | Fitted | Matrices


class Diagram(NamedTuple):
    layers: list[Array]  # each (1 + inputs, units), with the biases first
    inputs: Sequence[str] | None = None
    outputs: Sequence[str] | None = None
    skip: Array | None = None  # (inputs, outputs)


def diagram_of(model: Drawable, rep: int) -> Diagram:
    if isinstance(model, NnetFit):
        return _nnet_diagram(model)
    if isinstance(model, NeuralnetFit):
        response, variables = model.model_list
        return Diagram(model.repetition(rep), variables, response)
    if isinstance(model, HasFinalModel):
        return diagram_of(_only_network(model.finalModel), rep)
    if isinstance(model, HasInnerFit) and isinstance(model.network, NnetFit):
        return _nnet_diagram(model.network)
    if isinstance(model, tuple | list):
        return _lab_diagram(model)
    if isinstance(model, np.ndarray):
        raise TypeError("pass the lab's two matrices; roll makes them from a flat vector")
    fitted = as_model(model)
    return Diagram(fitted.layers, fitted.features.inputs, fitted.target.names)


def _only_network(final_model: object) -> NnetFit | NeuralnetFit:
    """pcaNNet keeps its network as `model`, and avNNet a list of them."""
    network = getattr(final_model, "model", final_model)
    if not isinstance(network, NnetFit | NeuralnetFit):
        raise TypeError("this model averages several networks; draw one, as finalModel.model[0]")
    return network


def _lab_diagram(matrices: Sequence[Array]) -> Diagram:
    layers = [np.asarray(theta, float).T for theta in matrices]
    if not layers or any(layer.ndim != 2 for layer in layers):
        raise ValueError("expected the lab's matrices, theta_h and theta_out")
    for before, after in pairwise(layers):
        if len(after) != 1 + before.shape[1]:
            raise ValueError(f"a {after.T.shape} matrix cannot follow a {before.T.shape} one")
    return Diagram(layers)


def _nnet_diagram(fit: NnetFit) -> Diagram:
    hidden, last = (part.T for part in fit.wiring.layers(fit.wts))
    n_hidden = fit.n[1]
    inputs = fit.coefnames or fit.input_names
    outputs = _output_names(fit)
    if isinstance(fit, MultinomFit) and fit.encoding:
        # Its intercept is an input, and any offset follows the other inputs.
        intercept = int(fit.encoding.intercept)
        names = fit.vcoefnames
        return Diagram([last[intercept : 1 + len(names)]], names[intercept:], outputs)
    if n_hidden == 0:
        return Diagram([last], inputs, outputs)
    skip = last[1 + n_hidden :] if fit.wiring.skip else None
    return Diagram([hidden, last[: 1 + n_hidden]], inputs, outputs, skip)


def _output_names(fit: NnetFit) -> list[str] | None:
    if fit.n[2] > 1:
        return fit.lev or fit.output_names
    if not fit.response_label:
        return fit.output_names
    return [f"{fit.response_label} = {fit.lev[1]}" if fit.lev else fit.response_label]
