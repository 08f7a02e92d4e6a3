"""From a table and its answers to a Model: prepare the rows, choose alpha, and run a solver."""

import warnings
from copy import deepcopy
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, DTypeLike

from rnnport.arrays import Array, whole_number
from rnnport.estimators import plans, search, splits, statistics
from rnnport.estimators.features import Features, Matrix, Table
from rnnport.estimators.model import Model, Run
from rnnport.estimators.settings import DESCENTS, Settings, check, choice, generator, is_auto
from rnnport.estimators.solvers import Memory, Outcome, solve
from rnnport.estimators.targets import Classes, Numbers, Target, Task
from rnnport.estimators.weights import counted_rows, sample_weights, with_class_weights
from rnnport.net.losses import CLASS_OUTPUTS
from rnnport.net.updates import State
from rnnport.training.objective import summer
from rnnport.training.partitions import Data, Partitions, is_dask
from rnnport.training.rows import Rows, require_finite_rows

VALIDATION_FRACTION = 0.1


class Answers(NamedTuple):
    y: Array  # encoded
    weights: Array | None


def fit(
    settings: Settings,
    X: Table,
    y: ArrayLike,
    task: Task = "classification",
    sample_weight: ArrayLike | None = None,
    validation_data: tuple[Table, ArrayLike] | None = None,
) -> Model:
    """Train from fresh weights."""
    _check(settings, task, X)
    rng, weights = generator(settings.random_state), sample_weights(sample_weight, X.shape[0])
    target: Target
    if task == "classification":
        target = Classes.learn(y)
        answers = _answers(settings, target, X, y, weights)
        if not isinstance(getattr(y, "dtype", None), pd.CategoricalDtype):
            target.refuse_measurement(answers.y)
        train, held = _validation_split(settings, X, answers.y, validation_data, rng)
    else:
        train, held = _validation_split(settings, X, None, validation_data, rng)
        target = Numbers.learn(y, _only(weights, train, X.shape[0]), X.shape[0])
        answers = _answers(settings, target, X, y, weights)
    used = _only(answers.weights, train, X.shape[0])
    features = Features.of(X, settings.formula, None if used is None else np.flatnonzero(used))
    model, plan, data = _begin(settings, features, target, X, answers, used, rng)
    validation = None
    if held is not None and isinstance(data, Rows):
        data, validation = replace(data, subset=train), replace(data, subset=held)
        if not validation.total_weight():
            raise ValueError("the rows held out for validation all have zero weight")
    watched = validation if validation_data is None else _validation(model, validation_data)

    # The search has its own generator, so that giving the alpha that it chose gives the same model.
    search_rng, passes = rng.spawn(1)[0], plan.n_iter
    if is_auto(settings.alpha):
        job = passes + search.expected_passes(plan, len(data))
        chosen = search.choose_alpha(plan, data, model.theta, search_rng, job)
        # Compiled code rounds differently, which only the quasi-Newton solvers would magnify.
        passes = job if plan.solver in DESCENTS else passes
    else:
        chosen = search.Choice(float(settings.alpha), {})
    run = Run(plan.solver, chosen.alpha, counted_rows(data), chosen.losses)
    memory = Memory(State(plan.network, data.dtype), rng)
    scorer = None if watched is None else summer(plan.network, watched, passes)
    decay = chosen.alpha / run.n_rows
    outcome = chosen.interrupted or solve(plan, data, model.theta, decay, memory, passes, scorer)
    return _trained(model, run, outcome, memory)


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
    _check(settings, task, X)
    if settings.early_stopping or isinstance(settings.class_weight, str):
        raise ValueError(
            "partial_fit sees only part of the data, so it cannot use early_stopping or "
            "class_weight='balanced'; give the class weights as a dict"
        )
    solver = "adam" if is_auto(settings.solver) else settings.solver
    stepping = replace(
        settings, solver=choice("partial_fit's solver", solver, DESCENTS), max_iter=1
    )
    weights = sample_weights(sample_weight, X.shape[0])
    target = _stream_target(model, task, X, y, classes, weights)
    answers = _answers(settings, target, X, y, weights)
    if model is None:
        # The first rows say nothing of how many will follow.
        sizes = 100 if is_auto(settings.hidden_layer_sizes) else settings.hidden_layer_sizes
        stepping, rng = (
            replace(stepping, hidden_layer_sizes=sizes),
            generator(settings.random_state),
        )
        features = Features.of(X, settings.formula).with_declared_levels(X)
        model, plan, data = _begin(stepping, features, target, X, answers, answers.weights, rng)
    else:
        data = _more_rows(model, X, answers)
        plan = plans.plan(stepping, model.network, len(data), is_dask(X))
        rng = deepcopy(model.memory.rng) if model.memory else generator(settings.random_state or 0)
    state, before = State(plan.network, data.dtype), model.run
    if model.memory and before.solver == solver:
        state = deepcopy(model.memory.state)
    m = max(before.n_rows, counted_rows(data))
    m = m if n_samples is None else whole_number(n_samples, "n_samples")
    if not is_auto(settings.alpha):
        alpha = float(settings.alpha)
    else:  # Nothing is held out to choose by. Small batches must not bring a heavy penalty.
        alpha = min(2, m / 2000) if before.alpha is None else before.alpha
    memory, run = (
        Memory(state, rng),
        replace(before, solver=solver, alpha=alpha, n_rows=m, streamed=True),
    )
    outcome = solve(plan, data, model.theta, alpha / m, memory, 1)
    return _trained(replace(model, settings=settings), run, outcome, memory)


def _check(settings: Settings, task: Task, X: Table) -> None:
    check(settings)
    if choice("task", task, ("classification", "regression")) == "classification":
        choice("output", settings.output, CLASS_OUTPUTS)
    elif settings.class_weight is not None or settings.output != Settings.output:
        raise ValueError("class_weight and output are for classes, and this target holds numbers")
    if 0 in X.shape:
        raise ValueError(f"X must have rows and columns; got the shape {X.shape}")


def _stream_target(
    model: Model | None,
    task: Task,
    X: Table,
    y: ArrayLike,
    classes: ArrayLike | None,
    weights: Array | None,
) -> Target:
    given = None if classes is None else Classes.learn(classes)
    if model is not None:
        if (
            given
            and isinstance(known := model.target, Classes)
            and {*given.labels} != {*known.labels}
        ):
            raise ValueError(f"classes is {given.labels}, but it was {known.labels} before")
        return model.target
    if task == "regression":
        return Numbers.learn(y, weights, X.shape[0])
    if given is None:
        raise ValueError("classes must be passed on the first call to partial_fit")
    return given


def _answers(
    settings: Settings, target: Target, X: Table, y: ArrayLike, weights: Array | None
) -> Answers:
    encoded = target.encode(y, X.shape[0])
    if isinstance(target, Classes):
        weights = with_class_weights(weights, settings.class_weight, encoded, target.labels)
    return Answers(encoded, weights)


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


def _data(matrix: Matrix, answers: Answers, n_outputs: int, dtype: DTypeLike = float) -> Data:
    if not is_dask(matrix):
        return Rows(matrix, answers.y, n_outputs, dtype, answers.weights)
    import dask.array as da

    def lazy(values: Array) -> da.Array:
        return da.from_array(values, (matrix.chunks[0], *values.shape[1:])).persist()

    y, weights = lazy(answers.y), None if answers.weights is None else lazy(answers.weights)
    return Partitions(matrix, y, n_outputs, dtype, weights)


def _begin(
    settings: Settings,
    features: Features,
    target: Target,
    X: Table,
    answers: Answers,
    used: Array | None,
    rng: np.random.Generator,
) -> tuple[Model, plans.Plan, Data]:
    """An untrained model. It learns its filling and scaling from the rows, weighted by `used`."""
    design, n_outputs = features.design(X), len(target.names)
    known = _data(design.matrix, Answers(answers.y, used), n_outputs)
    means, gaps, any_gap = statistics.means(known, features.names)
    features = features.filling(design, means, gaps, used)
    if not features.width:
        raise ValueError("X gives no feature to learn from")
    matrix = features.complete(design) if any_gap or features.gap_counts else design.matrix

    n_rows = len(known) if used is None else int(np.count_nonzero(used))
    output = settings.output if isinstance(target, Classes) else "linear"
    network = plans.network(settings, n_rows, features.width, n_outputs, output)
    plan = plans.plan(settings, network, X.shape[0], is_dask(X))
    # The quasi-Newton solvers take differences of gradients, which need doubles.
    single = np.can_cast(matrix.dtype, np.float32) and plan.solver in DESCENTS
    dtype, scaling = np.float32 if single else np.float64, None
    theta = plans.start(settings, network, rng).astype(dtype)
    if settings.standardize:
        origin = np.pad(means, (0, len(features.gap_counts)))
        leave = features.from_factors if is_auto(settings.standardize) else None
        known = _data(matrix, Answers(answers.y, used), n_outputs, dtype)
        scaling, constant = statistics.scaling(known, origin, leave)
        if is_auto(settings.init) and not constant.all():
            # Training cannot move these weights, and new rows must not be scored by chance.
            network.layers(theta)[0].weights[constant] = 0
    data = replace(_data(matrix, answers, n_outputs, dtype), scaling=scaling)
    return Model(settings, features, target, network, theta, scaling), plan, data


def _more_rows(model: Model, X: Table, answers: Answers) -> Data:
    """Rows prepared as the model's first were."""
    data = _data(model.features.matrix(X), answers, model.network.sizes[-1], model.theta.dtype)
    data.require_finite() if isinstance(data, Partitions) else require_finite_rows(data.X)
    return replace(data, scaling=model.scaling)


def _validation(model: Model, pair: tuple[Table, ArrayLike]) -> Data:
    X, y = pair
    try:
        return _more_rows(model, X, _answers(model.settings, model.target, X, y, None))
    except ValueError as error:
        raise ValueError(f"in validation_data, {error}") from None


def _trained(model: Model, before: Run, outcome: Outcome, memory: Memory) -> Model:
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
