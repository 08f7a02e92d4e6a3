"""The default classifier of a small table: the average of three fits, written as one network.

On a few hundred rows no one way to fit is best. The penalised network is joined by a linear model,
and by a wider network that has no penalty but is stopped early. Each counts for more the lower its
held-out loss. The constants were chosen on the tuning tables of benchmarks/accuracy_tables.toml.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

import numpy as np

from rnnport.arrays import Array
from rnnport.estimators import plans, search, statistics
from rnnport.estimators.search import Folds
from rnnport.estimators.settings import is_auto
from rnnport.estimators.solvers import Memory, solve
from rnnport.estimators.weights import counted_rows
from rnnport.net.initial import initial_weights
from rnnport.net.layout import Network
from rnnport.net.updates import Descent, State
from rnnport.training.descent import epochs
from rnnport.training.objective import summer
from rnnport.training.partitions import Data
from rnnport.training.rows import Rows, read_features

# A fit whose held-out loss is this share above the best one's counts 1 / e times as much.
TOLERANCE = 0.12
DESCENT = Descent("adam", 0.003, 0, (1.0,))
# The epochs at which it may stop. It is given up once two in a row bring no gain.
EPOCHS = (2, 3, 5, 8, 12, 18, 27, 40, 60, 90, 135, 200)
MOST_ROWS, MOST_VALUES = 1_000, 2 * 10**5


class Member(NamedTuple):
    loss: float  # held out
    hidden: Array  # (1 + inputs, units), of ReLUs
    output: Array  # (1 + units, classes)


def applies(plan: plans.Plan, data: Data) -> bool:
    """Only if the user has left open every setting that says how to train."""
    given, inputs = plan.settings, plan.network.sizes[0]
    left = all(map(is_auto, (given.solver, given.init, given.max_iter))) and plan.solver == "lbfgs"
    left &= plans.is_default_network(given) and not given.early_stopping
    dense = isinstance(data, Rows) and isinstance(data.X, np.ndarray)
    small = len(data) < min(MOST_ROWS, MOST_VALUES / inputs)
    return left and dense and small and plan.network.output == "softmax"


def blend(plan: plans.Plan, theta: Array, loss: float, folds: Folds) -> tuple[Network, Array]:
    """`theta` is the penalised network, and `loss` its held-out loss. Their logits are averaged."""
    n_inputs, _, n_classes = plan.network.sizes
    members = [Member(loss, *plan.network.matrices(theta)), _linear(plan, folds), _stopped(folds)]
    losses = np.array([member.loss for member in members])
    shares = np.exp((1 - losses / max(losses.min(), 1e-12)) / TOLERANCE)
    outputs = [m.output * share for m, share in zip(members, shares / shares.sum(), strict=True)]
    hidden = np.hstack([member.hidden for member in members])
    output = np.vstack([sum(out[:1] for out in outputs), *(out[1:] for out in outputs)])
    network = replace(plan.network, sizes=(n_inputs, hidden.shape[1], n_classes))
    return network, np.concatenate([hidden.ravel(), output.ravel()])


def _linear(plan: plans.Plan, folds: Folds) -> Member:
    """Each logit z takes two units, since z = relu(z) - relu(-z)."""
    rows, (n_inputs, _, n_classes) = folds.sample, plan.network.sizes
    plan = replace(plan, network=Network((n_inputs, n_classes), (), "softmax"))
    start = np.zeros(plan.network.n_weights)
    chosen = search.choose_alpha(plan, rows, start, folds, 0)
    memory = Memory(State(plan.network, rows.dtype), np.random.default_rng(folds.seed))
    decay, label = chosen.alpha / counted_rows(rows), "a linear model"
    outcome = chosen.interrupted or solve(plan, rows, start, decay, memory, 0, label=label)
    if outcome.interrupted:
        raise KeyboardInterrupt
    (weights,), eye = plan.network.matrices(outcome.theta), np.eye(n_classes)
    output = np.vstack([np.zeros(n_classes), eye, -eye])
    return Member(min(chosen.losses.values()), np.hstack([weights, -weights]), output)


def _stopped(folds: Folds) -> Member:
    """It sees every column at a standard deviation of 1, to differ more from the other two."""
    rows, used = folds.sample, folds.sample.locate(slice(None))
    inputs = read_features(rows.X, used, rows.dtype, rows.scaling)
    weights = None if rows.weights is None else rows.weights[used]
    known = Rows(inputs, rows.y[used], rows.n_outputs, weights=weights)
    (_, scale), constant = statistics.scaling(known, np.zeros(rows.X.shape[1]))
    X = np.zeros(rows.X.shape, np.float32)  # which takes half the time
    X[used] = inputs / scale
    network = Network((len(scale), plans.UNITS, rows.n_outputs), ("relu",), "softmax")
    start = initial_weights(network, "xavier", np.random.default_rng(folds.seed)).astype(X.dtype)
    network.layers(start)[0].weights[constant] = 0

    def own(part: Rows) -> Rows:
        return replace(part, X=X, dtype=X.dtype, scaling=None)

    def path(train: Rows) -> Iterator[Array]:
        """The weights after each of EPOCHS."""
        theta, rng = start.copy(), np.random.default_rng(folds.seed)
        job = own(train), theta, State(network, X.dtype), DESCENT
        for epoch, _ in enumerate(epochs(network, *job, plans.BATCH, EPOCHS[-1], rng, 0), 1):
            if epoch in EPOCHS:
                yield theta

    scorers = [summer(network, own(held), 0) for _, held in folds.pairs]
    losses: list[float] = []
    for thetas in zip(*(path(train) for train, _ in folds.pairs), strict=True):
        losses.append(search.held_out_loss(scorers, thetas))
        if min(losses) not in losses[-2:]:
            break
    theta = next(islice(path(rows), int(np.argmin(losses)), None))
    hidden, output = network.matrices(theta.astype(rows.dtype))
    hidden[1:] /= scale[:, None]
    return Member(min(losses), hidden, output)
