"""Settling what is left on "auto", from the size of the data. search.py settles alpha.

The constants were chosen on the tuning tables of benchmarks/accuracy_tables.toml.
"""

from dataclasses import dataclass, replace

import numpy as np

from rnnport.arrays import Array
from rnnport.checks import choice, numeric, require_finite, whole_number
from rnnport.estimators.settings import (
    AUTO,
    DESCENTS,
    Settings,
    drops,
    in_range,
    is_auto,
    listed,
    per_layer,
)
from rnnport.net.activations import ACTIVATIONS
from rnnport.net.initial import RULES, initial_weights
from rnnport.net.layout import Network
from rnnport.net.updates import Descent
from rnnport.training.backends import Backend, choose_backend
from rnnport.training.partitions import Data

MAX_WEIGHTS = 10**9

# MLPClassifier's defaults.
UNITS = 100
RATE = 0.001
BATCH = 200
ITERATIONS = 200

# Up to here "auto" takes the full batch. Past it, mini-batches learn more for the same work.
SMALL_ROWS = 2_000
# Below this, a held-out loss is mostly chance, and where L-BFGS ends turns on rounding.
FEW_ROWS = 50
SMALL_ROWS_TIMES_WEIGHTS = 5 * 10**7

# A rate that falls to 0 can start higher, and settles in a fraction of the epochs.
FALLING_RATE = 0.01
FALLING_STEPS = 3_000
FALLING_EPOCHS = (30, 400)

MOST_COMPRESSED = 2**21  # rows times inputs

# A trial of one alpha gets this share of a whole fit's iterations.
TRIAL_SHARE = 0.3


@dataclass(frozen=True)
class Plan:
    settings: Settings
    network: Network
    solver: str
    batch_size: int
    n_iter: int
    falling: bool  # whether the learning rate falls to 0 over the run

    def backend(self, data: Data, n_epochs: int) -> Backend:
        batch_size = self.batch_size if self.solver in DESCENTS else None
        return choose_backend(self.network, data, n_epochs, batch_size)

    def descent(self, decay: float) -> Descent:
        given = self.settings
        hidden = self.network.sizes[1:-1]
        rate = RATE if is_auto(given.learning_rate_init) else float(given.learning_rate_init)
        if self.falling:
            rate = min(FALLING_RATE, 1 / max(hidden, default=1))  # wide layers want short steps
        keep = per_layer("keep_prob", given.keep_prob, len(hidden))
        return Descent(
            self.solver,
            rate,
            decay,
            tuple(in_range("keep_prob", p) for p in keep),
            given.shuffle,
            float(given.momentum),
            given.nesterovs_momentum,
            float(given.beta_1),
            float(given.beta_2),
            float(given.epsilon),
            (lambda epoch: 1 - epoch / self.n_iter) if self.falling else None,
        )


def network(settings: Settings, n_rows: int, n_inputs: int, n_outputs: int, output: str) -> Network:
    sizes = settings.hidden_layer_sizes
    if is_auto(sizes):
        # Many inputs, such as words, make each unit dear.
        small = n_rows < (SMALL_ROWS if n_outputs <= 10 else SMALL_ROWS / 4)
        sizes = 32 if small or n_inputs > 2_000 else UNITS
    hidden = [whole_number(n, "hidden_layer_sizes") for n in listed(sizes)]
    names = per_layer("activation", settings.activation, len(hidden))
    activations = tuple(choice(name, "activation", ACTIVATIONS) for name in names)
    result = Network((n_inputs, *hidden, n_outputs), activations, output)
    if result.n_weights > MAX_WEIGHTS:
        raise ValueError(
            f"layers of {result.sizes} units pass the limit of {MAX_WEIGHTS:,} weights"
        )
    return result


def is_default_network(settings: Settings) -> bool:
    default = is_auto(settings.hidden_layer_sizes) and listed(settings.activation) == ["relu"]
    return default and is_auto(settings.standardize)


def compresses_outliers(settings: Settings, n_values: int) -> bool:
    """Only for a table that is small enough to copy."""
    return is_default_network(settings) and n_values <= MOST_COMPRESSED


def gives_levels_inputs(settings: Settings) -> bool:
    """Not where the user has counted on R's columns, in a formula or in starting weights."""
    plain = "".join((settings.formula or "~.").split()) == "~."
    return is_default_network(settings) and plain and isinstance(settings.init, str)


def plan(settings: Settings, network: Network, n_rows: int, distributed: bool = False) -> Plan:
    solver = settings.solver
    falling = False
    if solver == AUTO:
        own_rate = not is_auto(settings.learning_rate_init)
        descends = own_rate or drops(settings) or not is_auto(settings.batch_size)
        small = FEW_ROWS <= n_rows < min(SMALL_ROWS, SMALL_ROWS_TIMES_WEIGHTS / network.n_weights)
        linear = len(network.sizes) == 2  # its one minimum is found soonest on the full batch
        solver = "lbfgs" if (small or distributed or linear) and not descends else "adam"
        falling = solver == "adam" and not own_rate
    batch_size = _batch_size(settings.batch_size, n_rows, distributed)
    n_iter = ITERATIONS
    if not is_auto(settings.max_iter):
        n_iter = int(settings.max_iter)
    elif falling:
        n_iter = int(np.clip(FALLING_STEPS * batch_size / n_rows, *FALLING_EPOCHS))
    return Plan(settings, network, solver, batch_size, n_iter, falling)


def trial(whole: Plan, n_rows: int) -> Plan:
    """A short fit of the same network, by whichever solver settles soonest on so many rows."""
    settings = replace(
        whole.settings,
        solver=AUTO,
        batch_size=AUTO,
        learning_rate_init=AUTO,
        max_iter=AUTO,
        shuffle=True,
    )
    quick = plan(settings, whole.network, n_rows)
    return replace(quick, n_iter=min(whole.n_iter, round(quick.n_iter * TRIAL_SHARE)))


def _batch_size(size: int | str | None, n_rows: int, distributed: bool) -> int:
    if size is None or isinstance(size, str):
        return min(BATCH, n_rows) if size == AUTO and not distributed else n_rows
    if distributed and size < n_rows:
        raise ValueError(
            "a Dask array is trained on as one batch; use batch_size='full', a memory-mapped "
            "array, or partial_fit on each partition"
        )
    return min(int(size), n_rows)


def start(settings: Settings, network: Network, rng: np.random.Generator) -> Array:
    if isinstance(settings.init, str):
        rule = choice(settings.init, "init", (AUTO, *RULES))
        if rule == AUTO:
            rule = "he" if {"relu", "leaky_relu"} & set(network.activations) else "xavier"
        return initial_weights(network, rule, rng)
    theta = numeric(settings.init, "init")
    if theta.shape != (network.n_weights,):
        raise ValueError(
            f"init has the shape {theta.shape}, but layers of {network.sizes} units need a flat "
            f"vector of {network.n_weights}"
        )
    require_finite(theta, "init")
    return theta
