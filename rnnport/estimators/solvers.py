"""Running each solver. All of them move `weights` in place and tell `monitor` of every step."""

import math
from contextlib import closing
from typing import Any

import numpy as np

from rnnport.arrays import Array
from rnnport.estimators import settings
from rnnport.net.descent import MiniBatches, full_batch_epochs
from rnnport.net.layout import Network, Weights
from rnnport.net.monitor import Monitor
from rnnport.net.objective import BlockSum, Objective, Summer
from rnnport.net.partitions import Partitions, PartitionSum
from rnnport.net.rows import Rows
from rnnport.net.threads import serial_blas
from rnnport.net.updates import State
from rnnport.r.optim.bfgs import optim
from rnnport.r.optim.dogleg import nlminb


def summer(network: Network, data: Rows | Partitions, calls: int) -> Summer:
    if isinstance(data, Partitions):
        return PartitionSum(network, data)
    return BlockSum(network, data, calls, score=True)


def descend(model: Any, data: Any, weights: Weights, monitor: Monitor, n_epochs: int) -> None:
    """Adam or plain gradient descent."""
    network = model.network_
    state = model._state = model._state or State(network, data.dtype)
    plan = settings.descent(model)
    size = settings.batch_size(model, len(data), isinstance(data, Partitions))
    if size < len(data):
        epochs = MiniBatches(network, data, size, weights, state, plan).epochs(n_epochs, model._rng)
    else:
        total = summer(network, data, n_epochs)
        epochs = full_batch_epochs(total, weights, state, plan, n_epochs, model._rng)
    with closing(epochs):
        for cost, accuracy in epochs:
            monitor.record(weights, cost, accuracy)


def minimise(model: Any, data: Any, weights: Weights, monitor: Monitor) -> None:
    """The quasi-Newton solvers, on the full batch."""
    objective = Objective(summer(model.network_, data, int(model.max_iter)), settings.decay(model))
    start, n = weights.flat.copy(), int(model.max_iter)

    def arrive(theta: Array) -> Array:
        """Record a step, and return the gradient: R's optimisers ask for it once at each point."""
        gradient = objective.gradient(theta)
        weights.flat[:] = theta
        monitor.record(weights, objective.value, objective.accuracy)
        return gradient

    if not math.isfinite(objective.cost(start)):
        raise ValueError("the cost overflows at the starting weights; standardise X")
    if model.solver_ == "bfgs":
        weights.flat[:] = optim(start, objective.cost, arrive, control={"maxit": n}).par
    elif model.solver_ == "nlminb":
        control = {"iter.max": n, "eval.max": max(200, 2 * n)}
        weights.flat[:] = nlminb(start, objective.cost, arrive, control).par
    else:
        from scipy.optimize import minimize

        options = {"maxiter": n, "maxfun": 50 * n, "gtol": model.tol}
        # SciPy's own vector sums are too short for threads, which would spin against ours.
        with serial_blas():
            fit = minimize(objective, start, (), "L-BFGS-B", True, callback=arrive, options=options)
        weights.flat[:] = fit.x
    if not monitor.history:
        arrive(np.array(weights.flat))
