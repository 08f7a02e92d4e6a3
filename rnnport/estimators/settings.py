"""The estimators' parameters, and their checks. NetClassifier's docstring explains each."""

import math
import numbers
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass

import numpy as np
from numpy.typing import ArrayLike

from rnnport.checks import choice, whole_number

type Seed = int | np.random.RandomState | np.random.Generator | None

AUTO = "auto"
DESCENTS = ("adam", "sgd")
SOLVERS = (AUTO, *DESCENTS, "bfgs", "nlminb", "lbfgs")

# name: (least, most, which of the two are allowed)
RANGES = {
    "alpha": (0, math.inf, "[)"),
    "keep_prob": (0, 1, "(]"),
    "learning_rate_init": (0, math.inf, "()"),
    "momentum": (0, 1, "[]"),
    "beta_1": (0, 1, "[)"),
    "beta_2": (0, 1, "[)"),
    "epsilon": (0, math.inf, "()"),
    "tol": (0, math.inf, "[)"),
    "validation_fraction": (0, 1, "[)"),
}


@dataclass(eq=False)
class CommonSettings:
    """Those that serve classes and numbers alike."""

    hidden_layer_sizes: int | Sequence[int] | str = AUTO
    activation: str | Sequence[str] = "relu"
    _: KW_ONLY
    solver: str = AUTO
    alpha: float | str = AUTO
    keep_prob: float | Sequence[float] = 1.0
    init: str | ArrayLike = AUTO
    batch_size: int | str | None = AUTO
    learning_rate_init: float | str = AUTO
    momentum: float = 0.9
    nesterovs_momentum: bool = True
    beta_1: float = 0.9
    beta_2: float = 0.999
    epsilon: float = 1e-8
    shuffle: bool = True
    max_iter: int | str = AUTO
    early_stopping: bool = False
    validation_fraction: float | None = None
    n_iter_no_change: int = 10
    tol: float = 1e-4
    standardize: bool | str = AUTO
    formula: str | None = None
    random_state: Seed = None
    verbose: bool = False


@dataclass(eq=False, kw_only=True)
class Settings(CommonSettings):
    output: str = "softmax"
    class_weight: Mapping[Hashable, float] | str | None = None


def is_auto(value: object) -> bool:
    return isinstance(value, str) and value == AUTO


def in_range(name: str, value: object) -> float:
    least, most, ends = RANGES[name]
    if isinstance(value, numbers.Real) and not isinstance(value, bool):
        x = float(value)
        above_least = x >= least if ends[0] == "[" else x > least
        below_most = x <= most if ends[1] == "]" else x < most
        if above_least and below_most:
            return x
    raise ValueError(f"{name} must be a number in {ends[0]}{least}, {most}{ends[1]}; got {value!r}")


def listed(value: object) -> list[object]:
    """A sequence's items, or a list of the one value."""
    return np.array(value, object, ndmin=1).tolist()


def per_layer(name: str, value: object, n_layers: int) -> list[object]:
    values = listed(value)
    if np.array(value, object).ndim == 0:
        return values * n_layers
    if len(values) != n_layers:
        raise ValueError(f"{name} has {len(values)} values for {n_layers} hidden layers")
    return values


def drops(settings: Settings) -> bool:
    return min([in_range("keep_prob", p) for p in listed(settings.keep_prob)], default=1) < 1


def check(settings: Settings) -> None:
    """What can be checked before the data are read. A parameter's default always passes."""
    given = {
        name: value
        for name, value in vars(settings).items()
        if not (isinstance(value, str | None) and value == getattr(Settings, name))
    }
    for name, value in given.items():
        if name in RANGES and name != "keep_prob":
            in_range(name, value)
        elif name in ("max_iter", "n_iter_no_change"):
            whole_number(value, name)
        elif name in ("shuffle", "nesterovs_momentum", "early_stopping", "standardize"):
            if not isinstance(value, bool | np.bool_):
                raise ValueError(f"{name} must be True or False; got {value!r}")
        elif name == "batch_size" and value not in ("full", None):
            whole_number(value, "batch_size, if not 'auto' or 'full',")
    choice(settings.solver, "solver", SOLVERS)
    if settings.formula is not None and not str(settings.formula).lstrip().startswith("~"):
        raise ValueError(
            f"formula must be one-sided, like '~ a + log(b)'; got {settings.formula!r}"
        )
    if drops(settings) and settings.solver not in (AUTO, *DESCENTS):
        raise ValueError(
            f"solver={settings.solver!r} cannot use dropout: it compares costs between steps, and "
            "dropout makes the cost random; use 'adam' or 'sgd', or keep_prob=1"
        )


def generator(random_state: Seed) -> np.random.Generator:
    if random_state is None or isinstance(random_state, np.random.RandomState):
        # None draws on NumPy's global state, so that np.random.seed works as in scikit-learn.
        random_state = (random_state or np.random).randint(2**31 - 1)
    elif isinstance(random_state, np.random.Generator):
        random_state = int(random_state.integers(2**62))
    return np.random.default_rng(whole_number(random_state, "random_state", 0))
