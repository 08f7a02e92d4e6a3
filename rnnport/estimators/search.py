"""Choosing alpha: short fits on part of the training rows, scored on the rest of them.

They try 10, 3, 1 and so on until the held-out loss rises, or go upwards if 10 did best. The alpha
chosen is at the bottom of that curve. Below 50 rows there is no search.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rnnport.arrays import Array
from rnnport.engine.interface import SummedLoss
from rnnport.estimators import plans, splits
from rnnport.estimators.solvers import Memory, Solution, solve
from rnnport.estimators.weights import counted_rows
from rnnport.net.layout import Network
from rnnport.net.updates import State
from rnnport.training.backends import Backend, summed_loss
from rnnport.training.partitions import Data, Partitions, in_memory
from rnnport.training.rows import Rows

MOST_ROWS = 50_000  # alpha is a belief about the weights, so a sample finds it as well as the whole
MOST_FETCHED = 2**25  # values of a Dask array that are brought into memory
# Below both, classes get five folds and not three: chance sways their loss, and fits are cheap.
FIVE_FOLD_ROWS, FIVE_FOLD_WEIGHTS = 250, 10_000
# From either of these on, a fifth of the rows is held out once.
ONE_SPLIT_ROWS, ONE_SPLIT_ROWS_TIMES_WEIGHTS = 5_000, 10**8

ALPHAS = (0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30, 100, 300, 1000, 3000)
FIRST = ALPHAS.index(10)
RISE = 1.003  # losses nearer than this are level
USUAL_TRIALS = 4


class AlphaChoice(NamedTuple):
    alpha: float
    losses: dict[float, float]  # held out, in the order tried
    interrupted: Solution | None = None  # the trial that Ctrl-C ended


class SearchFolds(NamedTuple):
    sample: Rows
    pairs: list[tuple[Rows, Rows]]  # rows to train on and rows to score; none, if too few
    seed: int  # every trial meets the same batches, so that chance does not decide between them


class _Interrupted(Exception):
    pass


def _n_fits(n_rows: int, network: Network) -> int:
    weights = network.n_weights
    if n_rows < FIVE_FOLD_ROWS and weights < FIVE_FOLD_WEIGHTS and network.output != "linear":
        return 5
    return 3 if n_rows < min(ONE_SPLIT_ROWS, ONE_SPLIT_ROWS_TIMES_WEIGHTS / weights) else 1


def expected_epochs(plan: plans.Plan, n_rows: int) -> int:
    """About how many passes over the training rows a search makes."""
    n = min(n_rows, MOST_ROWS)
    share = max(1, _n_fits(n, plan.network) - 1) * n / n_rows
    return round(USUAL_TRIALS * plans.trial(plan, n).n_iter * share) if n >= plans.FEW_ROWS else 0


def make_folds(data: Data, network: Network, rng: np.random.Generator) -> SearchFolds:
    """Every fold of a small table, or a fifth of a large."""
    sample = _sample(data, rng)
    rows = np.asarray(sample.locate(slice(None)))
    fits = _n_fits(len(sample), network)
    strata = sample.y[rows] if sample.y.ndim == 1 else np.zeros(len(rows), int)
    fold = splits.folds(strata, fits if fits > 1 else 5, rng)
    fold[np.bincount(strata)[strata] == 1] = -1  # held out, a lone row's class cannot be learned
    pairs = [
        (replace(sample, subset=rows[fold != k]), replace(sample, subset=rows[fold == k]))
        for k in range(fits)
        if (fold == k).any() and len(rows) >= plans.FEW_ROWS
    ]
    return SearchFolds(sample, pairs, int(rng.integers(2**62)))


def held_out_loss(scorers: Sequence[SummedLoss], thetas: Sequence[Array]) -> float:
    """The mean over all the folds' rows, each fold scored by its own weights."""
    pairs = zip(scorers, thetas, strict=True)
    total = sum(scorer(theta, with_gradient=False).loss for scorer, theta in pairs)
    return total / sum(scorer.total_weight for scorer in scorers)


def choose_alpha(
    plan: plans.Plan, data: Data, start: Array, folds: SearchFolds, backend: Backend
) -> AlphaChoice:
    sample, pairs, seed = folds
    if not pairs:
        # On a handful of rows, a fixed alpha would leave nothing to learn.
        return AlphaChoice(min(2, counted_rows(data) / plans.FEW_ROWS), {})
    trial = plans.trial(plan, len(sample))
    network = plan.network
    scorers = [summed_loss(network, held, Backend.NUMPY) for _, held in pairs]
    losses: dict[float, float] = {}

    def loss_of(alpha: float) -> float:
        thetas = []
        for train, _ in pairs:
            memory = Memory(State(network, data.dtype), np.random.default_rng(seed))
            decay = alpha / counted_rows(train)
            label = f"trying alpha {alpha:.3g}"
            solution = solve(trial, train, start, decay, memory, backend, label=label)
            if solution.interrupted:
                raise _Interrupted(AlphaChoice(alpha, losses, solution))
            thetas.append(solution.theta)
        return held_out_loss(scorers, thetas)

    try:
        return AlphaChoice(best_alpha(loss_of, sample, losses), losses)
    except _Interrupted as stop:
        return stop.args[0]


def best_alpha(
    loss_of: Callable[[float], float], sample: Rows, losses: dict[float, float]
) -> float:
    """Each alpha that is tried is entered in `losses`."""
    unit = counted_rows(sample) / len(sample)  # heavy rows call for a heavy penalty

    def loss_at(step: int) -> float:
        alpha = float(f"{ALPHAS[step] * unit:.3g}")
        losses[alpha] = loss_of(alpha)
        return losses[alpha]

    _walk(loss_at)
    return _lowest(losses)


def _walk(loss_at: Callable[[int], float]) -> None:
    """Step down through ALPHAS until the loss rises; then up, if the largest was the best."""
    seen = [loss_at(FIRST)]
    for step in reversed(range(FIRST)):
        # Level ground is crossed: a penalty that silences every unit gives one loss at any size.
        seen.append(loss_at(step))
        if seen[-1] > RISE * min(seen):
            break
    best = seen[0]
    if best > RISE * min(seen):
        return
    for step in range(FIRST + 1, len(ALPHAS)):
        loss = loss_at(step)
        if loss >= best:
            break
        best = loss


def _lowest(losses: dict[float, float]) -> float:
    """The lowest point of a parabola in log(alpha) through the best and its two neighbours."""
    alphas = sorted(losses)
    at = alphas.index(min(alphas, key=losses.__getitem__))
    if at in (0, len(alphas) - 1):
        return alphas[at]
    near = alphas[at - 1 : at + 2]
    curve, slope, _ = np.polyfit(np.log(near), [losses[alpha] for alpha in near], 2)
    return float(f"{math.exp(-slope / curve / 2):.2g}")


def _sample(data: Data, rng: np.random.Generator) -> Rows:
    """Up to MOST_ROWS of the rows that have weight. Only Dask's are copied."""
    most = MOST_ROWS
    if isinstance(data, Partitions):
        most = min(most, max(ONE_SPLIT_ROWS, MOST_FETCHED // data.X.shape[1]))
    usable = None if isinstance(data, Partitions) else data.subset
    if data.weights is not None:
        heavy = in_memory(data.weights) > 0
        usable = np.flatnonzero(heavy) if usable is None else usable[heavy[usable]]
    n = len(data) if usable is None else len(usable)
    edges = np.arange(min(n, most) + 1) * n // min(n, most)
    rows = rng.integers(edges[:-1], edges[1:])  # one from each stretch
    rows = rows if usable is None else usable[rows]
    if isinstance(data, Rows):
        return replace(data, subset=rows)
    return data.fetch(rows)
