"""The default classifier of a small table: the average of three fits, written as one network.

On a few hundred rows no one way to fit is best. The penalised network is joined by a linear model
that favours few inputs, and by a wider network that has dropout and is stopped early. Each counts
for more the lower its held-out loss. Logits are averaged, and not probabilities, which would lower
the loss by half a percent but no longer give one network. The constants were chosen on the tuning
tables of benchmarks/accuracy_tables.toml.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

import numpy as np
lazy from scipy.optimize import minimize

from rnnport.arrays import Array
from rnnport.engine.threads import serial_blas
from rnnport.estimators import plans, search, statistics
from rnnport.estimators.search import SearchFolds
from rnnport.estimators.settings import is_auto
from rnnport.estimators.weights import counted_rows
from rnnport.net.initial import initial_weights
from rnnport.net.layout import Network
from rnnport.net.updates import Descent, State
from rnnport.training.backends import Backend, summed_loss
from rnnport.training.descent import epochs
from rnnport.training.partitions import Data
from rnnport.training.rows import Rows, read_features

# A fit counts 1 / e times as much as the best if its summed held-out loss is higher by this share
# and this amount. The amount is for tables so easy that a row or two decides the loss.
SHARE, AMOUNT = 0.04, 6.0
# Settings that were chosen for their held-out loss are a little too sure of themselves.
CAUTION = 0.96
SMOOTH = 0.15  # the lasso's corner is rounded off over this distance, for L-BFGS
DESCENT = Descent("adam", 0.007, 0, (0.5,))
# The epochs at which it may stop. It is given up once two in a row bring no gain.
EPOCHS = (2, 3, 5, 8, 12, 18, 27, 40, 60, 90, 135)
MOST_ROWS = 1_000
MOST_VALUES = 2 * 10**5  # rows times inputs


class Member(NamedTuple):
    loss: float  # held out
    hidden: Array  # (1 + inputs, units), of ReLUs
    output: Array  # (1 + units, classes)


def applies(plan: plans.Plan, data: Data) -> bool:
    """Only if the user has left open every setting that says how to train."""
    given = plan.settings
    if not all(map(is_auto, (given.solver, given.init, given.max_iter))):
        return False
    if plan.solver != "lbfgs" or given.early_stopping or not plans.is_default_network(given):
        return False
    dense = isinstance(data, Rows) and isinstance(data.X, np.ndarray)
    small = len(data) < min(MOST_ROWS, MOST_VALUES / plan.network.sizes[0])
    return dense and small and plan.network.output == "softmax"


def blend(plan: plans.Plan, theta: Array, loss: float, folds: SearchFolds) -> tuple[Network, Array]:
    """`theta` is the penalised network, and `loss` its held-out loss. Their logits are averaged."""
    n_inputs, _, n_classes = plan.network.sizes
    standard, scale = _standardised(folds)
    members = [Member(loss, *plan.network.matrices(theta))]
    for fit in (_linear, _stopped):
        member = fit(standard)
        member.hidden[1:] /= scale[:, None]
        members.append(member)
    losses = np.array([member.loss for member in members]) * len(folds.sample)
    shares = np.exp((losses.min() - losses) / (SHARE * losses.min() + AMOUNT))
    shares *= CAUTION / shares.sum()
    outputs = [member.output * share for member, share in zip(members, shares, strict=True)]
    hidden = np.hstack([member.hidden for member in members])
    output = np.vstack([sum(out[:1] for out in outputs), *(out[1:] for out in outputs)])
    network = replace(plan.network, sizes=(n_inputs, hidden.shape[1], n_classes))
    return network, np.concatenate([hidden.ravel(), output.ravel()])


def _standardised(folds: SearchFolds) -> tuple[SearchFolds, Array]:
    """The folds with every column at a standard deviation of 1, and what each was divided by."""
    rows = folds.sample
    used = rows.locate(slice(None))
    inputs = read_features(rows.X, used, rows.dtype, rows.scaling)
    weights = None if rows.weights is None else rows.weights[used]
    known = Rows(inputs, rows.y[used], rows.n_outputs, weights=weights)
    (_, scale), constant = statistics.scaling(known, np.zeros(rows.X.shape[1]))
    scale[constant] = np.inf  # so that new rows are not scored by weights that never moved
    X = np.zeros(rows.X.shape)
    X[used] = inputs / scale
    pairs = [(_with_inputs(train, X), _with_inputs(held, X)) for train, held in folds.pairs]
    return SearchFolds(_with_inputs(rows, X), pairs, folds.seed), scale


def _with_inputs(rows: Rows, X: Array) -> Rows:
    return replace(rows, X=X, dtype=X.dtype, scaling=None)


def _linear(folds: SearchFolds) -> Member:
    """Each logit z takes two units, since z = relu(z) - relu(-z)."""
    rows = folds.sample
    n_classes = rows.n_outputs
    network = Network((rows.X.shape[1], n_classes), (), "softmax")
    scorers = [summed_loss(network, held, Backend.NUMPY, score=False) for _, held in folds.pairs]
    thetas = np.zeros((len(scorers), network.n_weights))
    losses: dict[float, float] = {}

    def loss_of(alpha: float) -> float:
        for theta, (train, _) in zip(thetas, folds.pairs, strict=True):
            theta[:] = _lasso(network, train, alpha, theta)
        return search.held_out_loss(scorers, [*thetas])

    alpha = search.best_alpha(loss_of, rows, losses)
    (weights,) = network.matrices(_lasso(network, rows, alpha, np.zeros(network.n_weights)))
    output = np.vstack([np.zeros(n_classes), np.eye(n_classes), -np.eye(n_classes)])
    return Member(min(losses.values()), np.hstack([weights, -weights]), output)


def _lasso(network: Network, rows: Rows, alpha: float, start: Array) -> Array:
    """The penalty is alpha times the length of each input's weights, and not its square."""
    total = summed_loss(network, rows, Backend.NUMPY, score=False)
    decay = alpha / counted_rows(rows)

    def cost(theta: Array) -> tuple[float, Array]:
        sums = total(theta, with_gradient=True)
        weights = network.layers(theta)[0].weights
        lengths = np.sqrt((weights * weights).sum(1, keepdims=True) + SMOOTH**2)
        gradient = sums.gradient / total.total_weight
        network.layers(gradient)[0].weights[:] += weights * (decay / lengths)
        return sums.loss / total.total_weight + decay * lengths.sum(), gradient

    options = {"maxiter": 60, "gtol": 3e-4}
    with serial_blas():
        return minimize(cost, start, method="L-BFGS-B", jac=True, options=options).x


def _stopped(folds: SearchFolds) -> Member:
    X = folds.sample.X.astype(np.float32)  # which takes half the time
    network = Network((X.shape[1], plans.UNITS, folds.sample.n_outputs), ("relu",), "softmax")
    start = initial_weights(network, "xavier", np.random.default_rng(folds.seed)).astype(X.dtype)

    def path(train: Rows) -> Iterator[Array]:
        """The weights after each of EPOCHS."""
        theta = start.copy()
        rng = np.random.default_rng(folds.seed)
        rows = _with_inputs(train, X)
        state = State(network, X.dtype)
        run = epochs(
            network, rows, theta, state, DESCENT, plans.BATCH, EPOCHS[-1], rng, Backend.NUMPY
        )
        for epoch, _ in enumerate(run, 1):
            if epoch in EPOCHS:
                yield theta

    scorers = [
        summed_loss(network, _with_inputs(held, X), Backend.NUMPY) for _, held in folds.pairs
    ]
    losses: list[float] = []
    for thetas in zip(*(path(train) for train, _ in folds.pairs), strict=True):
        losses.append(search.held_out_loss(scorers, thetas))
        if min(losses) not in losses[-2:]:
            break
    theta = next(islice(path(folds.sample), int(np.argmin(losses)), None))
    return Member(min(losses), *network.matrices(theta.astype(float)))
