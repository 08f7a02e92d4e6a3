"""The five methods: their tuning parameters, and how each is fitted.

To add one, subclass `Method`, name it in `METHODS`, and teach serving/caret.py its saved form.
"""

import inspect
import math
import threading
import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import Any, ClassVar, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rnnport.arrays import Array
from rnnport.caret.networks import AvNNetFit, PcaNNetFit, components, shares
from rnnport.caret.preprocessing import estimate, preprocessing_request
from rnnport.caret.rows import OUTCOME, PreparedRows
from rnnport.checks import flag, whole_number
from rnnport.r.random import Stream
from rnnport.r.sequences import expand_grid, seq
from rnnport.rmodels.multinom import fit_multinom, multinom
from rnnport.rmodels.neuralnet import neuralnet
from rnnport.rmodels.neuralnet.fit import NeuralnetFit
from rnnport.rmodels.nnet import nnet
from rnnport.rmodels.nnet.fit import NnetFit, class_codes
from rnnport.rmodels.nnet.fitting import Examples
from rnnport.rmodels.predictor import class_columns

FORMULA = f"{OUTCOME} ~ ."
SET_BY_TRAIN = {
    *("x", "y", "formula", "data", "weights", "subset", "na_action", "contrasts", "rng"),
    *("size", "decay", "hidden"),
}

type FinalModel = NnetFit | AvNNetFit | PcaNNetFit | NeuralnetFit
type FitOption = ArrayLike | Callable[..., ArrayLike] | Mapping[str, float] | None
# A row of the grid, and the user's options. Their types go by their names, and differ from method
# to method, so it is the fitting function that checks them.
type Arguments = Mapping[str, Any]


class FitSeconds(NamedTuple):
    """A rough forecast of one fit's time, from which the kind of worker is chosen."""

    interpreted: float
    compiled: float  # which threads can share, since it does not hold Python's lock


class Method(ABC):
    title: ClassVar[str]
    parameters: ClassVar[dict[str, str]]  # each tuning parameter, with its label for a plot
    function: ClassVar[Callable[..., object]] = nnet  # takes the user's other arguments
    own_options: ClassVar[tuple[str, ...]] = ()

    def options(self) -> list[str]:
        """The other arguments that `train` passes on."""
        names = inspect.signature(type(self).function).parameters
        return [name for name in names if name not in SET_BY_TRAIN] + list(self.own_options)

    def default_grid(self, length: int) -> pd.DataFrame:
        values: dict[str, ArrayLike] = {
            "size": 2 * np.arange(length) + 1,
            "decay": [0.0, *(10.0**power for power in seq(-1, -4, length_out=length - 1).tolist())],
            "bag": [False],
            "layer1": 2 * np.arange(length) + 1,
            "layer2": [0],
            "layer3": [0],
        }
        return expand_grid({name: values[name] for name in self.parameters})

    def random_grid(self, length: int, rng: Stream) -> pd.DataFrame:
        choices = {
            "size": np.arange(1, 21),
            "bag": np.array([True, False]),
            "layer1": np.arange(2, 21),
            "layer2": np.r_[0, 2:21],
            "layer3": np.r_[0, 2:21],
        }
        columns = {}
        for name in self.parameters:
            if name == "decay":
                columns[name] = np.float_power(10, rng.runif(length, -5, 1))
            else:
                columns[name] = rng.sample(choices[name], length, replace=True)
        return pd.DataFrame(columns)

    def simplest_first(self, results: pd.DataFrame) -> pd.DataFrame:
        """Fewer units come first, and then more decay."""
        names = [name for name in self.parameters if name != "bag"]
        upwards = [name != "decay" for name in names]
        return results.sort_values(names, ascending=upwards, kind="stable")

    @abstractmethod
    def fit(self, rows: PreparedRows, arguments: Arguments, rng: Stream) -> FinalModel:
        """A model that predicts from a table."""

    def held_out_outputs(
        self, rows: PreparedRows, inputs: Array, arguments: Arguments, rng: Stream
    ) -> tuple[Array, Array]:
        """Fit. Gives the outputs for `inputs`, and the codes of the classes that they are for."""
        model = self.fit(rows, arguments, rng)
        assert isinstance(model, AvNNetFit | PcaNNetFit)
        return model.scores(inputs), np.arange(len(model.lev or ()))

    def choose(self, outputs: Array, rng: Stream) -> Array:
        """Each row's column among the classes, or -1. Near-ties draw random numbers."""
        return class_codes(outputs, rng)

    def probabilities(self, outputs: Array) -> Array:
        return class_columns(outputs)

    def seconds(self, shape: tuple[int, int, int], arguments: Arguments) -> FitSeconds:
        """`shape` is the number of rows, inputs and outputs. The constants are measured."""
        n_rows, n_inputs, n_outputs = shape
        size = arguments.get("size", 0)
        n_weights = size * (n_inputs + n_outputs) or n_inputs * n_outputs
        iterations = arguments.get("maxit", 100)
        each = 4e-9 * n_rows * n_weights + 1e-9 * n_weights**2
        return FitSeconds(2e-3 + 4e-5 * iterations, each * iterations)


class Nnet(Method):
    title = "Neural Network"
    parameters: ClassVar = {"size": "#Hidden Units", "decay": "Weight Decay"}

    def fit(self, rows: PreparedRows, arguments: Arguments, rng: Stream) -> FinalModel:
        return nnet(FORMULA, rows.table.with_outcome(), rows.table.weights, **arguments, rng=rng)

    def held_out_outputs(
        self, rows: PreparedRows, inputs: Array, arguments: Arguments, rng: Stream
    ) -> tuple[Array, Array]:
        """The same fit as by the formula, from the matrix that the whole grid shares."""
        targets = rows.y
        codes = np.empty(0, int)
        if isinstance(rows.y, pd.Categorical):
            is_binary = len(rows.y.categories) == 2
            codes = np.arange(2) if is_binary else np.unique(rows.y.codes)
            targets = rows.y.codes[:, None] == (1 if is_binary else codes)
            arguments = {**arguments, "entropy" if is_binary else "softmax": True}
        fit = nnet(rows.x, targets, rows.weights, **arguments, rng=rng)
        return fit.wiring.outputs(fit.wts, inputs), codes


class Multinom(Method):
    title = "Penalized Multinomial Regression"
    parameters: ClassVar = {"decay": "Weight Decay"}
    function = multinom

    def fit(self, rows: PreparedRows, arguments: Arguments, rng: Stream) -> FinalModel:
        return multinom(FORMULA, rows.table.with_outcome(), rows.table.weights, **arguments)

    def held_out_outputs(
        self, rows: PreparedRows, inputs: Array, arguments: Arguments, rng: Stream
    ) -> tuple[Array, Array]:
        """The same fit as by the formula, from the matrix that the whole grid shares."""
        assert isinstance(rows.y, pd.Categorical)
        codes = np.unique(rows.y.codes)
        if len(codes) < 2:
            raise ValueError("multinom needs two or more classes among the training rows")
        targets = rows.y.codes[:, None] == (codes[1] if len(codes) == 2 else codes)
        examples = Examples.of(_with_intercept(rows.x), targets, rows.weights, None)
        settings = {k: v for k, v in arguments.items() if k not in ("Hess", "summ", "model")}
        fit = fit_multinom(examples, rows.y.categories[codes].tolist(), **settings)
        return fit.wiring.outputs(fit.wts, _with_intercept(inputs)), codes


class AvNNet(Method):
    title = "Model Averaged Neural Network"
    parameters: ClassVar = Nnet.parameters | {"bag": "Bagging"}
    own_options = ("repeats", "allowParallel")

    def fit(self, rows: PreparedRows, arguments: Arguments, rng: Stream) -> FinalModel:
        settings = dict(arguments)
        bag = flag(settings.pop("bag"), "bag")
        repeats = whole_number(settings.pop("repeats", 5), "repeats")
        settings.pop("allowParallel", None)  # R's results do not depend on it
        names = _input_names(rows)
        targets, levels = _least_squares_targets(rows)
        seeds = rng.sample(100_000, repeats).tolist()
        fits = []
        for number, seed in enumerate(seeds, 1):
            if settings.get("trace", True):
                print(f"Fitting Repeat {number} \n")
            rng.set_seed(seed)
            taken = rng.sample(len(targets), replace=True) - 1 if bag else slice(None)
            fits.append(nnet(rows.x[taken], targets[taken], rows.weights, **settings, rng=rng))
        return AvNNetFit(
            encoding=rows.encoding, names=names, lev=levels, model=fits, bag=bag, seeds=seeds
        )

    def choose(self, outputs: Array, rng: Stream) -> Array:
        return np.where(np.isnan(outputs).any(axis=1), -1, outputs.argmax(axis=1))

    def probabilities(self, outputs: Array) -> Array:
        return shares(outputs)

    def seconds(self, shape: tuple[int, int, int], arguments: Arguments) -> FitSeconds:
        repeats = whole_number(arguments.get("repeats", 5), "repeats")
        return FitSeconds(*(repeats * part for part in super().seconds(shape, arguments)))


class PcaNNet(Method):
    title = "Neural Networks with Feature Extraction"
    parameters: ClassVar = Nnet.parameters

    def fit(self, rows: PreparedRows, arguments: Arguments, rng: Stream) -> FinalModel:
        varies = np.ptp(rows.x, axis=0) > 0
        x = rows.x[:, varies]
        names = np.array(_input_names(rows), object)[varies].tolist()
        if len(names) < 2:
            raise ValueError("pcaNNet needs two or more predictors that vary")
        pc, _ = estimate(pd.DataFrame(x, columns=names), preprocessing_request("pca", thresh=0.99))
        targets, levels = _least_squares_targets(rows)
        fit = nnet(components(pc, names, x), targets, rows.weights, **arguments, rng=rng)
        return PcaNNetFit(encoding=rows.encoding, names=names, lev=levels, pc=pc, model=fit)

    def probabilities(self, outputs: Array) -> Array:
        return shares(outputs)


class Neuralnet(Method):
    title = "Neural Network"
    parameters: ClassVar = {f"layer{k}": f"#Hidden Units in Layer {k}" for k in (1, 2, 3)}
    function = neuralnet
    _filters_lock = threading.Lock()  # Python's warning filters are shared by all threads

    def fit(self, rows: PreparedRows, arguments: Arguments, rng: Stream) -> NeuralnetFit:
        settings = dict(arguments)
        layers = [settings.pop(name) for name in self.parameters]
        hidden = layers[: [*layers, 0].index(0)]
        if not hidden:
            raise ValueError("layer1 must have at least one unit")
        return neuralnet(FORMULA, rows.table.with_outcome(), hidden, **settings, rng=rng)

    def held_out_outputs(
        self, rows: PreparedRows, inputs: Array, arguments: Arguments, rng: Stream
    ) -> tuple[Array, Array]:
        # Predicting raises an error in place of this warning, and train reports that.
        with self._filters_lock, warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".*did not converge")
            fit = self.fit(rows, arguments, rng)
        return fit.outputs(inputs), np.empty(0, int)

    def seconds(self, shape: tuple[int, int, int], arguments: Arguments) -> FitSeconds:
        n_rows, n_inputs, _ = shape
        steps = min(5000, arguments.get("stepmax", math.inf))  # a typical number
        return FitSeconds(steps * (4e-5 + 2e-9 * n_rows * n_inputs * arguments["layer1"]), 0)


def _with_intercept(x: Array) -> Array:
    return np.column_stack([np.ones(len(x)), x])


def _input_names(rows: PreparedRows) -> list[str]:
    """avNNet and pcaNNet find their inputs by name, so no name may repeat."""
    names = pd.Index(rows.encoding.columns[1:])
    if names.has_duplicates:
        raise ValueError(
            f"a factor's name and level give the column {names[names.duplicated()][0]!r} twice, "
            "and R would use the first for both; rename one of the two predictors"
        )
    return names.tolist()


def _least_squares_targets(rows: PreparedRows) -> tuple[Array, list[str] | None]:
    """A column for each class, even if there are two, and the classes; or the numbers."""
    if not isinstance(rows.y, pd.Categorical):
        return rows.y, None
    levels = rows.y.categories.tolist()
    return rows.y.codes[:, None] == np.arange(len(levels)), levels


METHODS: dict[str, Method] = {
    "nnet": Nnet(),
    "multinom": Multinom(),
    "avNNet": AvNNet(),
    "pcaNNet": PcaNNet(),
    "neuralnet": Neuralnet(),
}
