"""Running a plan's solver once, from given weights."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

import numpy as np
lazy from scipy.optimize import minimize
lazy from tqdm.auto import tqdm

from rnnport.arrays import Array
from rnnport.checks import require_finite
from rnnport.engine.interface import SummedLoss
from rnnport.engine.threads import serial_blas
from rnnport.estimators.plans import Plan
from rnnport.estimators.settings import DESCENTS
from rnnport.net.updates import State
from rnnport.training.backends import Backend, summed_loss
from rnnport.training.cost import Cost
from rnnport.training.descent import epochs
from rnnport.training.monitor import Monitor, StopTraining
from rnnport.training.partitions import Data
lazy from rnnport.r.optim import nlminb
lazy from rnnport.r.optim.bfgs import bfgs


class Memory(NamedTuple):
    """What descent carries from one epoch to the next, beside the weights."""

    state: State
    rng: np.random.Generator


class Solution(NamedTuple):
    theta: Array
    history: dict[str, list[float]]
    best_iteration: int | None
    interrupted: bool


def solve(
    plan: Plan,
    data: Data,
    start: Array,
    decay: float,
    memory: Memory,
    backend: Backend,
    validation: SummedLoss | None = None,
    label: str | None = None,
) -> Solution:
    """Ctrl-C keeps the weights reached. A progress bar with a `label` is cleared when it ends."""
    settings = plan.settings
    theta = start.astype(data.dtype)
    interrupted = False
    stops = settings.early_stopping and validation is not None
    with _progress(plan, label) as report, np.errstate(all="ignore"):
        patience = int(settings.n_iter_no_change) if stops else None
        monitor = Monitor(validation, patience, settings.tol, report)

        def record(cost: float, accuracy: float) -> None:
            monitor.record(theta, cost, None if plan.network.output == "linear" else accuracy)

        try:
            with suppress(StopTraining):
                if plan.solver in DESCENTS:
                    for cost, accuracy in epochs(
                        plan.network,
                        data,
                        theta,
                        memory.state,
                        plan.descent(decay),
                        plan.batch_size,
                        plan.n_iter,
                        memory.rng,
                        backend,
                    ):
                        record(cost, accuracy)
                else:
                    objective = Cost(summed_loss(plan.network, data, backend), decay)
                    _minimise(plan, objective, theta, record)
        except KeyboardInterrupt:
            if not np.isfinite(theta).all():
                raise
            interrupted = True
    entries = monitor.history
    names = entries[0] if entries else ()
    history = {name: [entry[name] for entry in entries] for name in names}
    kept = theta if monitor.best is None else monitor.best
    return Solution(kept, history, monitor.best_epoch or None, interrupted)


def _minimise(
    plan: Plan, objective: Cost, theta: Array, record: Callable[[float, float], None]
) -> None:
    """The quasi-Newton solvers, on the full batch. They move `theta` in place."""
    start = theta.astype(float)
    n = plan.n_iter
    moved = False

    def arrive(point: Array) -> Array:
        """Record a step, and return the gradient: R's optimisers ask for it once at each point."""
        nonlocal moved
        gradient = objective.gradient(point)
        theta[:] = point
        moved = True
        record(objective.value, objective.accuracy)
        return gradient

    if not math.isfinite(objective.cost(start)):
        raise ValueError("the cost overflows at the starting weights; standardise X")
    if plan.solver == "bfgs":

        def checked(point: Array) -> Array:
            gradient = arrive(point)
            require_finite(gradient, "the gradient")
            return gradient

        theta[:] = bfgs(objective.cost, checked, start, n).x
    elif plan.solver == "nlminb":
        control = {"iter.max": n, "eval.max": max(200, 2 * n)}
        theta[:] = nlminb(start, objective.cost, arrive, control).par
    else:
        options = {"maxiter": n, "maxfun": 50 * n, "gtol": plan.settings.tol}
        # SciPy's own vector sums are too short for threads, which would spin against ours.
        with serial_blas():
            fit = minimize(
                objective, start, method="L-BFGS-B", jac=True, callback=arrive, options=options
            )
        theta[:] = fit.x
    if not moved:
        arrive(theta.astype(float))


@contextmanager
def _progress(plan: Plan, label: str | None) -> Iterator[Callable[[dict[str, float]], None]]:
    if not plan.settings.verbose:
        yield lambda entry: None
        return

    total = plan.n_iter + (plan.solver == "nlminb")  # which reports its start as well as its steps
    with tqdm(desc=label, total=total, unit="epoch", leave=label is None) as bar:

        def report(entry: dict[str, float]) -> None:
            shown = {name.replace("validation", "val"): f"{x:.4f}" for name, x in entry.items()}
            bar.set_postfix(shown, refresh=False)
            bar.update()

        yield report
