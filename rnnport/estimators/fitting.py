"""Training a Model from fresh weights: hold rows out, choose alpha, and run a solver."""

import warnings
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rnnport.arrays import Array
from rnnport.estimators import blending, plans, search, splits
from rnnport.estimators.encoder import ColumnEncoder
from rnnport.estimators.inputs import Inputs, with_duplicates_summed
from rnnport.estimators.model import Model, Run
from rnnport.estimators.preparing import check_task, encoded, more_rows, untrained
from rnnport.estimators.settings import DESCENTS, Settings, generator, is_auto
from rnnport.estimators.solvers import Memory, Solution, solve
from rnnport.estimators.targets import Classes, NumericTarget, Target, Task
from rnnport.estimators.weights import counted_rows, sample_weights
from rnnport.net.updates import State
from rnnport.training.backends import summed_loss
from rnnport.training.partitions import Data, is_dask
from rnnport.training.rows import Rows

VALIDATION_FRACTION = 0.1


def fit(
    settings: Settings,
    X: Inputs,
    y: ArrayLike,
    task: Task = "classification",
    sample_weight: ArrayLike | None = None,
    validation_data: tuple[Inputs, ArrayLike] | None = None,
    left_out: Mapping[str, str] = frozendict(),
) -> Model:
    """Train from fresh weights, on all columns but those of `left_out`."""
    check_task(settings, task, X)
    X = with_duplicates_summed(X)
    n_rows = X.shape[0]
    rng = generator(settings.random_state)
    weights = sample_weights(sample_weight, n_rows)
    target: Target
    if task == "classification":
        target = Classes.learn(y)
        answers = encoded(settings, target, X, y, weights)
        if not isinstance(getattr(y, "dtype", None), pd.CategoricalDtype):
            target.refuse_measurement(answers.y)
        train, held = _validation_split(settings, X, answers.y, validation_data, rng)
    else:
        train, held = _validation_split(settings, X, None, validation_data, rng)
        target = NumericTarget.learn(y, _weights_of(train, weights, n_rows), n_rows)
        answers = encoded(settings, target, X, y, weights)

    training_weights = _weights_of(train, answers.weights, n_rows)
    training_rows = None if training_weights is None else np.flatnonzero(training_weights)
    encoder = ColumnEncoder.learn(X, settings.formula, left_out, training_rows)
    if plans.gives_levels_inputs(settings):
        encoder = encoder.with_first_levels()
    model, plan, data = untrained(settings, encoder, target, X, answers, training_weights, rng)

    validation = None
    if validation_data is not None:
        validation = _given_validation(model, *validation_data)
    elif held is not None and isinstance(data, Rows):
        validation = replace(data, subset=held)
        data = replace(data, subset=train)
        if not validation.total_weight():
            raise ValueError("the rows held out for validation all have zero weight")
    return _train(model, plan, data, validation, rng)


def _train(
    model: Model, plan: plans.Plan, data: Data, validation: Data | None, rng: np.random.Generator
) -> Model:
    # The search has its own generator, so that giving the alpha that it chose gives the same fit.
    search_rng = rng.spawn(1)[0]
    backend = plan.backend(data, plan.n_iter)
    if is_auto(plan.settings.alpha):
        folds = search.make_folds(data, plan.network, search_rng)
        n_epochs = plan.n_iter + search.expected_epochs(plan, len(data))
        search_backend = plan.backend(data, n_epochs)
        chosen = search.choose_alpha(plan, data, model.theta, folds, search_backend)
        # Compiled code rounds differently, which only the quasi-Newton solvers would magnify.
        if plan.solver in DESCENTS:
            backend = search_backend
    else:
        chosen = search.AlphaChoice(float(plan.settings.alpha), {})

    run = Run(plan.solver, chosen.alpha, counted_rows(data), chosen.losses)
    memory = Memory(State(plan.network, data.dtype), rng)
    if chosen.interrupted:
        return trained(model, run, chosen.interrupted, memory)
    scorer = None if validation is None else summed_loss(plan.network, validation, backend)
    solution = solve(plan, data, model.theta, chosen.alpha / run.n_rows, memory, backend, scorer)
    if chosen.losses and not solution.interrupted and blending.applies(plan, data):
        with suppress(KeyboardInterrupt):
            loss = min(chosen.losses.values())
            network, theta = blending.blend(plan, solution.theta, loss, folds)
            return replace(trained(model, run, solution, None), network=network, theta=theta)
        solution = solution._replace(interrupted=True)
    return trained(model, run, solution, memory)


def _validation_split(
    settings: Settings, X: Inputs, codes: Array | None, given: object, rng: np.random.Generator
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
    strata = np.zeros(X.shape[0], np.uint8) if codes is None else codes
    return splits.split(strata, share, rng)


def _weights_of(rows: Array | None, weights: Array | None, n_rows: int) -> Array | None:
    """The weights of `rows`, and 0 for the others."""
    if rows is None:
        return weights
    kept = np.zeros(n_rows, np.float32 if weights is None else float)
    kept[rows] = 1 if weights is None else weights[rows]
    if not kept.any():
        raise ValueError("the rows that are not held out for validation all have zero weight")
    return kept


def _given_validation(model: Model, X: Inputs, y: ArrayLike) -> Data:
    try:
        answers = encoded(model.settings, model.target, X, y, None)
        return more_rows(model.for_held_out_rows(), X, answers)
    except ValueError as error:
        raise ValueError(f"in validation_data, {error}") from None


def trained(model: Model, before: Run, solution: Solution, memory: Memory | None) -> Model:
    """The model with the solution's weights, and its history added to `before`."""
    n_steps = len(solution.history.get("cost", ()))
    if solution.interrupted:
        message = f"interrupted after {n_steps} epochs; the weights reached are kept"
        warnings.warn(message, stacklevel=5)
    if before.solver == "nlminb":  # it records its start too
        n_steps = max(0, n_steps - 1)
    added = {name: before.history.get(name, []) + new for name, new in solution.history.items()}
    run = replace(
        before,
        history=before.history | added,
        n_iter=before.n_iter + n_steps,
        best_iteration=solution.best_iteration,
        interrupted=solution.interrupted,
    )
    return replace(model, theta=solution.theta, run=run, memory=memory)
