"""R's ``neuralnet``: any number of layers, trained on all rows until the gradient is flat."""

import math
import sys
import warnings
from collections.abc import Callable, Mapping, Sequence
from functools import partial

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rnnport.arrays import Array
from rnnport.checks import choice, flag, number, real, whole_number
from rnnport.frames import TableLike, as_frame
from rnnport.net.layout import Network
from rnnport.net.propagation import forward
from rnnport.r.formula.measures import measures_of
from rnnport.r.random import SHARED, Stream
from rnnport.r.random.stream import require_stream
from rnnport.r.text import number_text
from rnnport.rmodels.neuralnet import training
from rnnport.rmodels.neuralnet.data import examples, logical_columns
from rnnport.rmodels.neuralnet.fit import ACT_FCTS, ModelList, NeuralnetFit
from rnnport.rmodels.neuralnet.rules import ALGORITHMS, Resilient
from rnnport.rmodels.neuralnet.weights import fixed_weights, given_starts, weight_names
from rnnport.rmodels.new_data import labelled
from rnnport.rmodels.training_data import one_for_each

__all__ = ["NeuralnetFit", "neuralnet"]

DEFAULT_LIMITS = (1e-10, 0.1)

type Pair = Sequence[float] | Mapping[str, float]


@np.errstate(all="ignore")
def neuralnet(
    formula: str,
    data: TableLike,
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
    *,
    rng: Stream = SHARED,
) -> NeuralnetFit:
    """Train a network of any depth on all rows at once, by the steps of R's ``neuralnet``.

    Parameters
    ----------
    formula : str
        The inputs are plain columns of numbers without gaps. The left side may list several
        responses, as ``a + b ~ .``. A factor or text has an output for each class, in
        alphabetical order.
    data : table
        The columns that the formula names.
    hidden : int or sequence of int
        The units in each hidden layer, such as ``(5, 3)``; 0 for no hidden layer.
    threshold : float
        Stop when no derivative of the error is larger than this.
    stepmax : float
        Give up after so many steps, with a warning.
    rep : int
        How many times to train. The repetitions that converge are kept.
    startweights : array or list, optional
        The starting weights of one or more repetitions, or another fit's `weights`. By default
        they are standard normal draws.
    learningrate_limit : pair of float, optional
        The least and the greatest step of a weight; by default 1e-10 and 0.1.
    learningrate_factor : pair of float
        How a weight's step shrinks when its derivative changes sign, and how it grows otherwise.
    learningrate : float, optional
        The rate of "backprop", which needs one.
    lifesign : {"none", "minimal", "full"}
        Report nothing, each repetition, or also every `lifesign_step` steps, on standard error.
    lifesign_step : int
        The steps between two reports.
    algorithm : {"rprop+", "rprop-", "sag", "slr", "backprop"}
        Resilient backpropagation with or without backtracking, its two globally convergent
        forms, or plain gradient descent.
    err_fct : {"sse", "ce"}
        Half the squared error, or cross-entropy.
    act_fct : {"logistic", "tanh"}
        The activation.
    linear_output : bool
        Leave the activation off the outputs.
    exclude : array, optional
        Weights not to train: their positions, or rows of (layer, row, column), counting from 1.
    constant_weights : array, optional
        The values of the first excluded weights. The others are 0.
    likelihood : bool
        Add ``aic`` and ``bic`` to `result_matrix`.
    rng : Stream
        Where the starting weights come from; by default the stream that ``r.set_seed`` seeds.

    Returns
    -------
    NeuralnetFit

    Examples
    --------
    >>> from rnnport import r
    >>> r.set_seed(1)
    >>> fit = neuralnet("Petal.Width ~ Petal.Length", r.data("iris"), hidden=0)
    >>> fit.weights[0][0].round(2).tolist()
    [[-0.36], [0.42]]
    """
    linear_output = flag(linear_output, "linear_output")
    likelihood = flag(likelihood, "likelihood")
    if callable(act_fct) or callable(err_fct):
        raise NotImplementedError("neuralnet takes act_fct and err_fct by name, not as functions")
    act_fct = choice(act_fct, "act_fct", list(ACT_FCTS), partial=True)
    err_fct = choice(err_fct, "err_fct", ("sse", "ce"), partial=True)
    algorithm = choice(algorithm, "algorithm", ALGORITHMS, partial=True)
    lifesign = choice(lifesign, "lifesign", ("none", "minimal", "full"), partial=True)
    every = whole_number(lifesign_step, "lifesign_step") if lifesign == "full" else math.inf
    threshold = number(threshold, "threshold")
    stepmax = real(stepmax, "stepmax")
    rep = whole_number(rep, "rep")
    require_stream(rng)
    limits = DEFAULT_LIMITS
    if learningrate_limit is not None:
        limits = _pair(learningrate_limit, "learningrate_limit")
    factors = _pair(learningrate_factor, "learningrate_factor")
    rate = number(learningrate, "backprop's learningrate") if algorithm == "backprop" else None

    table = as_frame(data)
    covariate, targets, classes = examples(formula, table)
    x, y = np.asfortranarray(covariate), np.asfortranarray(targets)
    if err_fct == "ce" and not np.isin(y, (0, 1)).all():
        raise ValueError("err_fct='ce' needs a response of classes, or of 0 and 1")
    widths = _hidden_widths(hidden)
    network = Network((x.shape[1], *widths, y.shape[1]), (act_fct,) * len(widths), "linear")
    f = training.formulas(network, act_fct, err_fct, linear_output)

    # R lists the weights column by column. `order` is where each of its list lies in theta.
    order = np.concatenate([m.ravel("F") for m in network.matrices(np.arange(network.n_weights))])
    fixed, constants = fixed_weights(network, exclude, constant_weights)
    free = np.delete(order, fixed)
    n_counted = len(free) + np.count_nonzero(constants)  # by AIC and BIC
    starts = given_starts(startweights, len(free), rep)

    fit = NeuralnetFit(
        weights=[],
        model_list=ModelList(list(targets.columns), list(covariate.columns)),
        act_fct=act_fct,
        linear_output=linear_output,
        classes=classes,
        err_fct=err_fct,
        covariate=covariate,
        response=labelled(y, targets.index, targets.columns.tolist()),
        exclude=fixed + 1 if len(fixed) else None,
        measures=measures_of(table, list(covariate.columns)),
        logicals=logical_columns(table, list(covariate.columns)),
    )
    results = []
    for repetition in range(rep):
        start = np.empty(network.n_weights)
        start[order[fixed]] = constants
        start[free] = starts[repetition] if repetition < len(starts) else rng.rnorm(len(free))
        theta = start.copy()
        rule: Callable[[Array], Array]
        if rate is None:
            rule = Resilient(algorithm, len(free), limits, factors)
        else:
            rule = partial(np.multiply, rate)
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
        aic = 2 * error + 2 * n_counted
        bic = 2 * error + math.log(len(x)) * n_counted
        criteria = [aic, bic] if likelihood else []
        results.append([error, largest, step, *criteria, *theta[order]])
        fit.weights.append(network.matrices(theta))
        fit.startweights.append(network.matrices(start))
    if len(results) < rep:
        failed = f"{rep - len(results)} of {rep} repetition(s)"
        warnings.warn(f"the algorithm did not converge in {failed} within stepmax", stacklevel=3)
    if results:
        rows = ["error", "reached.threshold", "steps", *(["aic", "bic"] if likelihood else [])]
        rows += weight_names(list(covariate.columns), widths, list(targets.columns))
        fit.result_matrix = pd.DataFrame(np.transpose(results), rows, range(1, len(results) + 1))
    return fit


def _hidden_widths(hidden: int | Sequence[int]) -> list[int]:
    widths = [whole_number(width, "hidden", 0) for width in np.ravel(hidden).tolist()]
    if widths == [0]:
        return []
    if 0 in widths:
        raise ValueError(f"hidden must be 0, or each layer's number of units; got {hidden!r}")
    return widths


def _pair(given: Pair, name: str) -> tuple[float, float]:
    """The smaller and the larger. R ignores their names."""
    values = list(given.values()) if isinstance(given, Mapping) else given
    low, high = one_for_each(values, name, 2, "end").tolist()
    if low > high:
        raise ValueError(f"{name} is read by position, so put the smaller first; got {given!r}")
    return low, high
