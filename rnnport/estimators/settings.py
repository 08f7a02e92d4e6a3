"""Checking an estimator's parameters, and settling those left on "auto"."""

import math
import numbers
from typing import Any

import numpy as np

from rnnport.arrays import Array, require_finite, whole_number
from rnnport.lab.arguments import as_floats
from rnnport.net.activations import ACTIVATIONS
from rnnport.net.descent import Descent
from rnnport.net.initial import RULES, initial_weights
from rnnport.net.layout import Network
from rnnport.net.losses import OUTPUTS

GRADIENT_SOLVERS = ("adam", "sgd")
SOLVERS = ("auto", *GRADIENT_SOLVERS, "bfgs", "nlminb", "lbfgs")
DEFAULT_RATE = 0.001
DEFAULT_BATCH = 200
MAX_WEIGHTS = 10**9

# Up to here "auto" takes the full batch. Past it, mini-batches learn more for the same work.
SMALL_ROWS = 5_000
SMALL_ROWS_TIMES_WEIGHTS = 5 * 10**7

UNSET = (("alpha", "auto"), ("validation_fraction", None))

# name: (least, most, which of the two are allowed)
RANGES = {
    "alpha": (0, math.inf, "[)"),
    "keep_prob": (0, 1, "(]"),
    "learning_rate_init": (0, math.inf, "()"),
    "momentum": (0, 1, "[)"),
    "beta_1": (0, 1, "[)"),
    "beta_2": (0, 1, "[)"),
    "epsilon": (0, math.inf, "()"),
    "tol": (0, math.inf, "[)"),
    "validation_fraction": (0, 1, "()"),
}


def number(name: str, value: Any) -> float:
    least, most, ends = RANGES[name]
    if isinstance(value, numbers.Real) and not isinstance(value, bool):
        x = float(value)
        if least < x < most or (x, ends[0]) == (least, "[") or (x, ends[1]) == (most, "]"):
            return x
    raise ValueError(f"{name} must be a number in {ends[0]}{least}, {most}{ends[1]}; got {value!r}")


def choice(name: str, value: Any, allowed: Any) -> str:
    if not isinstance(value, str) or value not in allowed:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, allowed))}; got {value!r}")
    return value


def _per_layer(name: str, value: Any, n_layers: int) -> list[Any]:
    if np.ndim(value) == 0:
        return [value] * n_layers
    if len(value) != n_layers:
        raise ValueError(f"{name} has {len(value)} values for {n_layers} hidden layers")
    return list(value)


def check(model: Any) -> None:
    """What can be checked before the data are read."""
    for name in RANGES:
        value = getattr(model, name)
        if name != "keep_prob" and (name, value) not in UNSET:
            number(name, value)
    for name in ("shuffle", "nesterovs_momentum", "early_stopping", "standardize"):
        if not isinstance(value := getattr(model, name), bool | np.bool_):
            raise ValueError(f"{name} must be True or False; got {value!r}")
    whole_number(model.max_iter, "max_iter")
    whole_number(model.n_iter_no_change, "n_iter_no_change")
    choice("solver", model.solver, SOLVERS)
    batch_size(model, 1)
    if model.solver not in ("auto", *GRADIENT_SOLVERS) and min(keep(model), default=1) < 1:
        raise ValueError(
            f"solver={model.solver!r} cannot use dropout: it compares costs between steps, and "
            "dropout makes the cost random; use 'adam' or 'sgd', or keep_prob=1"
        )


def hidden_sizes(model: Any) -> list[int]:
    given = model.hidden_layer_sizes
    return [whole_number(n, "hidden_layer_sizes") for n in (given if np.ndim(given) else [given])]


def keep(model: Any) -> tuple[float, ...]:
    values = _per_layer("keep_prob", model.keep_prob, len(hidden_sizes(model)))
    return tuple(number("keep_prob", p) for p in values)


def network(model: Any, n_inputs: int, n_classes: int) -> Network:
    hidden = hidden_sizes(model)
    names = _per_layer("activation", model.activation, len(hidden))
    result = Network(
        (n_inputs, *hidden, n_classes),
        tuple(choice("activation", name, ACTIVATIONS) for name in names),
        choice("output", model.output, OUTPUTS),
    )
    if result.n_weights > MAX_WEIGHTS:
        raise ValueError(
            f"layers of {result.sizes} units pass the limit of {MAX_WEIGHTS:,} weights"
        )
    return result


def solver(model: Any, net: Network, n_rows: int, distributed: bool) -> str:
    if model.solver != "auto":
        return model.solver
    asks_for_descent = (
        min(keep(model), default=1) < 1
        or model.batch_size != "auto"
        or model.learning_rate_init != DEFAULT_RATE
    )
    small = n_rows <= SMALL_ROWS and n_rows * net.n_weights <= SMALL_ROWS_TIMES_WEIGHTS
    return "lbfgs" if (small or distributed) and not asks_for_descent else "adam"


def batch_size(model: Any, n_rows: int, distributed: bool = False) -> int:
    size = "full" if model.batch_size is None else model.batch_size
    if isinstance(size, str):
        full = choice("batch_size, if not a number,", size, ("auto", "full")) == "full"
        return n_rows if full or distributed else min(DEFAULT_BATCH, n_rows)
    size = min(whole_number(size, "batch_size"), n_rows)
    if distributed and size < n_rows:
        raise ValueError(
            "a Dask array is trained on as one batch; use batch_size='full', a memory-mapped "
            "array, or partial_fit on each partition"
        )
    return size


def decay(model: Any) -> float:
    """alpha / m. On a handful of rows, a fixed alpha would leave nothing to learn."""
    m = sum(model._parts.values())
    return (min(2, m / 50) if model.alpha == "auto" else float(model.alpha)) / m


def descent(model: Any) -> Descent:
    return Descent(
        model.solver_,
        float(model.learning_rate_init),
        decay(model),
        keep(model),
        model.shuffle,
        float(model.momentum),
        model.nesterovs_momentum,
        float(model.beta_1),
        float(model.beta_2),
        float(model.epsilon),
    )


def generator(random_state: Any) -> np.random.Generator:
    if random_state is None or isinstance(random_state, np.random.RandomState):
        # None draws on NumPy's global state, so that np.random.seed works as in scikit-learn.
        random_state = (random_state or np.random).randint(2**31 - 1)
    elif isinstance(random_state, np.random.Generator):
        random_state = random_state.integers(2**62)
    return np.random.default_rng(whole_number(random_state, "random_state", 0))


def start(model: Any, net: Network, rng: np.random.Generator) -> Array:
    if isinstance(model.init, str):
        rule = choice("init", model.init, ("auto", *RULES))
        if rule == "auto":
            rule = "he" if {"relu", "leaky_relu"} & set(net.activations) else "xavier"
        return initial_weights(net, rule, rng)
    theta = as_floats(model.init, "init")
    if theta.shape != (net.n_weights,):
        raise ValueError(
            f"init has the shape {theta.shape}, but layers of {net.sizes} units need a flat "
            f"vector of {net.n_weights}"
        )
    require_finite(theta, "init")
    return theta
