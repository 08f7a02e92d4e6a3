"""Training a Model on one part of its rows at a time."""

from copy import deepcopy
from dataclasses import replace

import pandas as pd
from numpy.typing import ArrayLike

from rnnport.arrays import Array
from rnnport.checks import whole_number
from rnnport.estimators import declared_levels, plans
from rnnport.estimators.encoder import ColumnEncoder
from rnnport.estimators.fitting import trained
from rnnport.estimators.inputs import Inputs, with_duplicates_summed
from rnnport.estimators.left_out import columns_to_leave_out
from rnnport.estimators.model import Model
from rnnport.estimators.preparing import check_task, encoded, more_rows, untrained
from rnnport.estimators.settings import Settings, generator, is_auto
from rnnport.estimators.solvers import Memory, solve
from rnnport.estimators.targets import Classes, NumericTarget, Target, Task
from rnnport.estimators.weights import counted_rows, sample_weights
from rnnport.net.updates import State
from rnnport.training.partitions import is_dask


def partial_fit(
    model: Model | None,
    settings: Settings,
    X: Inputs,
    y: ArrayLike,
    task: Task,
    classes: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
    n_samples: int | None = None,
) -> Model:
    """A new model, trained for one epoch more. `n_samples` is the size of the training set."""
    check_task(settings, task, X)
    X = with_duplicates_summed(X)
    if settings.early_stopping or isinstance(settings.class_weight, str):
        raise ValueError(
            "partial_fit sees only part of the data, so it cannot use early_stopping or "
            "class_weight='balanced'; give the class weights as a dict"
        )
    solver = "adam" if is_auto(settings.solver) else settings.solver
    # The first rows say nothing of how many will follow, so "auto" cannot go by size.
    sizes = plans.UNITS if is_auto(settings.hidden_layer_sizes) else settings.hidden_layer_sizes
    stepping = replace(settings, hidden_layer_sizes=sizes, solver=solver, max_iter=1)
    weights = sample_weights(sample_weight, X.shape[0])
    target = _target(model, task, X, y, classes, weights)
    answers = encoded(settings, target, X, y, weights)
    if model is None:
        rng = generator(settings.random_state)
        encoder = _first_encoder(X, settings.formula)
        model, plan, data = untrained(stepping, encoder, target, X, answers, answers.weights, rng)
    else:
        rng = deepcopy(model.memory.rng) if model.memory else generator(settings.random_state or 0)
        encoder = declared_levels.after_meeting(model.features.encoder, X)
        model = replace(model, features=replace(model.features, encoder=encoder).trained_on(X))
        data = more_rows(model, model.checked(X), answers)
        plan = plans.plan(stepping, model.network, len(data), is_dask(X))
    before = model.run
    if model.memory and before.solver == solver:
        memory = Memory(deepcopy(model.memory.state), rng)
    else:
        memory = Memory(State(plan.network, data.dtype), rng)

    m = max(before.n_rows, counted_rows(data))
    if n_samples is not None:
        m = whole_number(n_samples, "n_samples")
    if not is_auto(settings.alpha):
        alpha = float(settings.alpha)
    else:  # Nothing is held out to choose by, and small parts must not bring a heavy penalty.
        alpha = min(2, m / 2000) if before.alpha is None else before.alpha
    solution = solve(plan, data, model.theta, alpha / m, memory, plan.backend(data, 1))
    run = replace(before, solver=solver, alpha=alpha, n_rows=m, streamed=True)
    return trained(replace(model, settings=settings), run, solution, memory)


def _first_encoder(X: Inputs, formula: str | None) -> ColumnEncoder:
    factors = []
    if isinstance(X, pd.DataFrame):  # in a small first part, a factor's levels may all differ
        factors = [str(label) for label, dtype in X.dtypes.items() if dtype == "category"]
    left_out = columns_to_leave_out(X, formula, keep=factors)
    return declared_levels.with_room(ColumnEncoder.learn(X, formula, left_out), X)


def _target(
    model: Model | None,
    task: Task,
    X: Inputs,
    y: ArrayLike,
    classes: ArrayLike | None,
    weights: Array | None,
) -> Target:
    if task == "regression":
        return NumericTarget.learn(y, weights, X.shape[0]) if model is None else model.target
    if classes is None:
        if model is None:
            raise ValueError("classes must be passed on the first call to partial_fit")
        return model.target
    given = Classes.learn(classes)
    known = model.target if model and isinstance(model.target, Classes) else given
    if set(given.labels) != set(known.labels):
        raise ValueError(f"classes is {given.labels}, but it was {known.labels} before")
    return known
