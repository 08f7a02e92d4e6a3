"""Training a Model on one part of its rows at a time."""

from copy import deepcopy
from dataclasses import replace

from numpy.typing import ArrayLike

from rnnport.arrays import Array
from rnnport.checks import whole_number
from rnnport.estimators import plans
from rnnport.estimators.features import Features, Table
from rnnport.estimators.fitting import trained
from rnnport.estimators.model import Model
from rnnport.estimators.preparing import begin, check_task, encoded, more_rows
from rnnport.estimators.settings import Settings, generator, is_auto
from rnnport.estimators.solvers import Memory, solve
from rnnport.estimators.targets import Classes, Numbers, Target, Task
from rnnport.estimators.weights import counted_rows, sample_weights
from rnnport.net.updates import State
from rnnport.training.partitions import is_dask


def partial_fit(
    model: Model | None,
    settings: Settings,
    X: Table,
    y: ArrayLike,
    task: Task,
    classes: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
    n_samples: int | None = None,
) -> Model:
    """A new model, trained for one epoch more. `n_samples` is the size of the training set."""
    check_task(settings, task, X)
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
        features = Features.of(X, settings.formula).with_declared_levels(X)
        model, plan, data = begin(stepping, features, target, X, answers, answers.weights, rng)
    else:
        rng = deepcopy(model.memory.rng) if model.memory else generator(settings.random_state or 0)
        model = replace(model, features=model.features.meeting(X))
        data = more_rows(model, X, answers)
        plan = plans.plan(stepping, model.network, len(data), is_dask(X))
    before = model.run
    resumed = model.memory if before.solver == solver else None
    memory = Memory(deepcopy(resumed.state) if resumed else State(plan.network, data.dtype), rng)

    m = max(before.n_rows, counted_rows(data))
    if n_samples is not None:
        m = whole_number(n_samples, "n_samples")
    if not is_auto(settings.alpha):
        alpha = float(settings.alpha)
    else:  # Nothing is held out to choose by, and small parts must not bring a heavy penalty.
        alpha = min(2, m / 2000) if before.alpha is None else before.alpha
    outcome = solve(plan, data, model.theta, alpha / m, memory, 1)
    run = replace(before, solver=solver, alpha=alpha, n_rows=m, streamed=True)
    return trained(replace(model, settings=settings), run, outcome, memory)


def _target(
    model: Model | None,
    task: Task,
    X: Table,
    y: ArrayLike,
    classes: ArrayLike | None,
    weights: Array | None,
) -> Target:
    if task == "regression":
        return Numbers.learn(y, weights, X.shape[0]) if model is None else model.target
    if classes is None:
        if model is None:
            raise ValueError("classes must be passed on the first call to partial_fit")
        return model.target
    given = Classes.learn(classes)
    known = model.target if model and isinstance(model.target, Classes) else given
    if set(given.labels) != set(known.labels):
        raise ValueError(f"classes is {given.labels}, but it was {known.labels} before")
    return known
