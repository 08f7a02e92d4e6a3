"""R's ``neuralnet``: any number of layers, trained on all rows until the gradient is flat."""

import math
import sys
import warnings
from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rnnport.checks import choice, number, real, whole_number
from rnnport.net.layout import Network
from rnnport.net.propagation import forward
from rnnport.r.random import rnorm
from rnnport.r.text import number_text
from rnnport.rmodels.arguments import require_switches, vector
from rnnport.rmodels.neuralnet import training
from rnnport.rmodels.neuralnet.data import examples
from rnnport.rmodels.neuralnet.fit import ACT_FCTS, ModelList, NeuralnetFit
from rnnport.rmodels.neuralnet.rules import ALGORITHMS, Resilient
from rnnport.rmodels.neuralnet.weights import fixed_weights, given_starts, weight_names

Pair = Sequence[float] | Mapping[str, float]


@np.errstate(all="ignore")
def neuralnet(
    formula: str,
    data: pd.DataFrame,
    hidden: int | Sequence[int] = 1,
    threshold: float = 0.01,
    stepmax: float = 1e5,
    rep: int = 1,
    startweights: ArrayLike | None = None,
    learningrate_limit: Pair | None = None,
    learningrate_factor: Pair = (0.5, 1.2),
    learningrate: float | None = None,
    lifesign: str = "none",
    lifesign_step: int = 1000,
    algorithm: str = "rprop+",
    err_fct: str = "sse",
    act_fct: str = "logistic",
    linear_output: bool = True,
    exclude: ArrayLike | None = None,
    constant_weights: ArrayLike | None = None,
    likelihood: bool = False,
) -> NeuralnetFit:
    """Train by R's steps, `rep` times, until no derivative exceeds `threshold`.

    >>> from rnnport import r
    >>> r.set_seed(1)
    >>> fit = neuralnet("Petal.Width ~ Petal.Length", r.data("iris"), hidden=0)
    >>> fit.weights[0][0].round(2).tolist()
    [[-0.36], [0.42]]
    """
    require_switches(linear_output=linear_output, likelihood=likelihood)
    if callable(act_fct) or callable(err_fct):
        raise NotImplementedError("neuralnet takes act_fct and err_fct by name, not as functions")
    act_fct = choice(act_fct, "act_fct", list(ACT_FCTS), partial=True)
    err_fct = choice(err_fct, "err_fct", ("sse", "ce"), partial=True)
    algorithm = choice(algorithm, "algorithm", ALGORITHMS, partial=True)
    lifesign = choice(lifesign, "lifesign", ("none", "minimal", "full"), partial=True)
    every = whole_number(lifesign_step, "lifesign_step") if lifesign == "full" else math.inf
    threshold, stepmax = number(threshold, "threshold"), real(stepmax, "stepmax")
    rep = whole_number(rep, "rep")
    limits = (1e-10, 0.1) if learningrate_limit is None else learningrate_limit
    rates = _pair(limits, "learningrate_limit"), _pair(learningrate_factor, "learningrate_factor")
    rate = number(learningrate, "backprop's learningrate") if algorithm == "backprop" else None

    covariate, targets, classes = examples(formula, data)
    x, y = np.asfortranarray(covariate), np.asfortranarray(targets)
    if err_fct == "ce" and not np.isin(y, (0, 1)).all():
        raise ValueError("err_fct='ce' needs a response of classes, or of 0 and 1")
    widths = [whole_number(width, "hidden", 0) for width in np.ravel(hidden).tolist()]
    if 0 in widths and widths != [0]:
        raise ValueError(f"hidden must be 0, or each layer's number of units; got {hidden!r}")
    sizes = (x.shape[1], *filter(None, widths), y.shape[1])
    network = Network(sizes, (act_fct,) * (len(sizes) - 2), "linear")
    f = training.formulas(network, act_fct, err_fct, linear_output)

    # R lists the weights column by column. `order` is where each of its list lies in theta.
    order = np.concatenate([m.ravel("F") for m in network.matrices(np.arange(network.n_weights))])
    fixed, constants = fixed_weights(network, exclude, constant_weights)
    free, n_counted = np.delete(order, fixed), len(order) - np.count_nonzero(constants == 0)
    starts = given_starts(startweights, len(free), rep)

    fit = NeuralnetFit(
        weights=[],
        model_list=ModelList(list(targets.columns), list(covariate.columns)),
        act_fct=act_fct,
        linear_output=bool(linear_output),
        classes=classes,
        err_fct=err_fct,
        covariate=covariate,
        response=targets.set_axis(covariate.index),
        exclude=fixed + 1 if len(fixed) else None,
    )
    results = []
    for repetition in range(rep):
        start = np.empty(network.n_weights)
        start[order[fixed]] = constants
        start[free] = starts[repetition] if repetition < len(starts) else rnorm(len(free))
        theta = start.copy()
        rule = (
            Resilient(algorithm, len(free), *rates) if rate is None else partial(np.multiply, rate)
        )
        title = f"rep: {repetition + 1}/{rep}    steps:"
        for step, largest in enumerate(training.steps(network, f, x, y, theta, free, rule), 1):
            if step >= stepmax or largest <= threshold:
                break
            if step % every == 0:
                print(f"{title} {step:7}    thresh: {number_text(largest, 7)}", file=sys.stderr)
        error = float(f.loss(forward(f, network.layers(theta), x)[1], y).sum())
        if lifesign != "none":
            print(f"{title} {step:7}    error: {number_text(error, 7)}", file=sys.stderr)
        if largest > threshold:
            continue
        if math.isnan(error):
            warnings.warn("the error is NaN: 'ce' needs outputs between 0 and 1", stacklevel=3)
        criteria = [2 * error + cost * n_counted for cost in (2, math.log(len(x))) if likelihood]
        results.append([error, largest, step, *criteria, *theta[order]])
        fit.weights.append(network.matrices(theta))
        fit.startweights.append(network.matrices(start))
    if len(results) < rep:
        failed = f"{rep - len(results)} of {rep} repetition(s)"
        warnings.warn(f"the algorithm did not converge in {failed} within stepmax", stacklevel=3)
    if results:
        rows = ["error", "reached.threshold", "steps", *(["aic", "bic"] if likelihood else [])]
        rows += weight_names(list(covariate.columns), sizes[1:-1], list(targets.columns))
        fit.result_matrix = pd.DataFrame(np.transpose(results), rows, range(1, len(results) + 1))
    return fit


def _pair(given: Pair, name: str) -> tuple[float, float]:
    """The smaller and the larger. R ignores their names."""
    values = list(given.values()) if isinstance(given, Mapping) else given
    low, high = vector(values, 2, name, "end").tolist()
    if low > high:
        raise ValueError(f"{name} is read by position, so put the smaller first; got {given!r}")
    return low, high
