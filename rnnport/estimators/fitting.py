"""Training a Model from fresh weights: hold rows out, choose alpha, and run a solver."""

import warnings
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rnnport.arrays import Array
from rnnport.estimators import blending, plans, search, splits
from rnnport.estimators.features import Features, Table
from rnnport.estimators.model import Model, Run
from rnnport.estimators.preparing import begin, check_task, encoded, more_rows
from rnnport.estimators.settings import DESCENTS, Settings, generator, is_auto
from rnnport.estimators.solvers import Memory, Outcome, solve
from rnnport.estimators.targets import Classes, Numbers, Target, Task
from rnnport.estimators.weights import counted_rows, sample_weights
from rnnport.net.updates import State
from rnnport.training.objective import summer
from rnnport.training.partitions import Data, is_dask
from rnnport.training.rows import Rows

VALIDATION_FRACTION = 0.1


def fit(
    settings: Settings,
    X: Table,
    y: ArrayLike,
    task: Task = "classification",
    sample_weight: ArrayLike | None = None,
    validation_data: tuple[Table, ArrayLike] | None = None,
) -> Model:
    """Train from fresh weights."""
    check_task(settings, task, X)
    rng, weights = generator(settings.random_state), sample_weights(sample_weight, X.shape[0])
    target: Target
    if task == "classification":
        target = Classes.learn(y)
        answers = encoded(settings, target, X, y, weights)
        if not isinstance(getattr(y, "dtype", None), pd.CategoricalDtype):
            target.refuse_measurement(answers.y)
        train, held = _validation_split(settings, X, answers.y, validation_data, rng)
    else:
        train, held = _validation_split(settings, X, None, validation_data, rng)
        target = Numbers.learn(y, _only(weights, train, X.shape[0]), X.shape[0])
        answers = encoded(settings, target, X, y, weights)
    used = _only(answers.weights, train, X.shape[0])
    features = Features.of(X, settings.formula, None if used is None else np.flatnonzero(used))
    if plans.gives_levels_inputs(settings):
        features = features.with_first_levels()
    model, plan, data = begin(settings, features, target, X, answers, used, rng)
    validation = None
    if held is not None and isinstance(data, Rows):
        data, validation = replace(data, subset=train), replace(data, subset=held)
        if not validation.total_weight():
            raise ValueError("the rows held out for validation all have zero weight")
    watched = validation if validation_data is None else _validation(model, validation_data)

    # The search has its own generator, so that giving the alpha that it chose gives the same fit.
    search_rng, passes = rng.spawn(1)[0], plan.n_iter
    if is_auto(settings.alpha):
        job = passes + search.expected_passes(plan, len(data))
        folds = search.deal(data, plan.network, search_rng)
        chosen = search.choose_alpha(plan, data, model.theta, folds, job)
        # Compiled code rounds differently, which only the quasi-Newton solvers would magnify.
        passes = job if plan.solver in DESCENTS else passes
    else:
        chosen = search.Choice(float(settings.alpha), {})
    run = Run(plan.solver, chosen.alpha, counted_rows(data), chosen.losses)
    memory = Memory(State(plan.network, data.dtype), rng)
    scorer = None if watched is None else summer(plan.network, watched, passes)
    decay = chosen.alpha / run.n_rows
    outcome = chosen.interrupted or solve(plan, data, model.theta, decay, memory, passes, scorer)
    if chosen.losses and not outcome.interrupted and blending.applies(plan, data):
        with suppress(KeyboardInterrupt):
            network, theta = blending.blend(plan, outcome.theta, min(chosen.losses.values()), folds)
            return replace(trained(model, run, outcome, None), network=network, theta=theta)
        outcome = outcome._replace(interrupted=True)
    return trained(model, run, outcome, memory)


def _validation_split(
    settings: Settings, X: Table, codes: Array | None, given: object, rng: np.random.Generator
) -> tuple[Array, Array] | tuple[None, None]:
    share = settings.validation_fraction
    if share is None:
        share = VALIDATION_FRACTION if settings.early_stopping else 0
    if given is not None or not (share or settings.early_stopping):
        return None, None
    if not share:
        raise ValueError("early_stopping needs validation_data, or a validation_fraction above 0")
    if is_dask(X):
        raise ValueError("a Dask array cannot be split at random; pass validation_data to fit")
    return splits.split(np.zeros(X.shape[0], np.uint8) if codes is None else codes, share, rng)


def _only(weights: Array | None, rows: Array | None, n_rows: int) -> Array | None:
    """The weights of `rows`, and 0 for the others."""
    if rows is None:
        return weights
    kept = np.zeros(n_rows, np.float32 if weights is None else float)
    kept[rows] = 1 if weights is None else weights[rows]
    if not kept.any():
        raise ValueError("the rows that are not held out for validation all have zero weight")
    return kept


def _validation(model: Model, pair: tuple[Table, ArrayLike]) -> Data:
    X, y = pair
    try:
        return more_rows(model, X, encoded(model.settings, model.target, X, y, None))
    except ValueError as error:
        raise ValueError(f"in validation_data, {error}") from None


def trained(model: Model, before: Run, outcome: Outcome, memory: Memory | None) -> Model:
    steps = len(outcome.history.get("cost", ()))
    if outcome.interrupted:
        message = f"interrupted after {steps} epochs; the weights reached are kept"
        warnings.warn(message, stacklevel=4)
    added = {name: before.history.get(name, []) + new for name, new in outcome.history.items()}
    run = replace(
        before,
        history=before.history | added,
        n_iter=before.n_iter + max(0, steps - (before.solver == "nlminb")),  # it records its start
        best_iteration=outcome.best_iteration,
        interrupted=outcome.interrupted,
    )
    return replace(model, theta=outcome.theta, run=run, memory=memory)
