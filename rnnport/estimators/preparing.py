"""What fit and partial_fit share: from a table and its answers to rows that a solver takes."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, DTypeLike
lazy import dask.array as da

from rnnport.arrays import Array
from rnnport.checks import choice
from rnnport.estimators import plans, statistics, tails
from rnnport.estimators.features import Features, Matrix, Table
from rnnport.estimators.model import Model
from rnnport.estimators.settings import DESCENTS, Settings, check, is_auto
from rnnport.estimators.targets import Classes, Target, Task
from rnnport.estimators.weights import with_class_weights
from rnnport.net.losses import CLASS_OUTPUTS
from rnnport.training.partitions import Data, Partitions, is_dask
from rnnport.training.rows import Rows, require_finite_rows


class Answers(NamedTuple):
    y: Array  # encoded
    weights: Array | None


def check_task(settings: Settings, task: Task, X: Table) -> None:
    check(settings)
    if choice(task, "task", ("classification", "regression")) == "classification":
        choice(settings.output, "output", CLASS_OUTPUTS)
    elif settings.class_weight is not None or settings.output != Settings.output:
        raise ValueError("class_weight and output are for classes, and this target holds numbers")
    if 0 in X.shape:
        raise ValueError(f"X must have rows and columns; got the shape {X.shape}")


def encoded(
    settings: Settings, target: Target, X: Table, y: ArrayLike, weights: Array | None
) -> Answers:
    codes = target.encode(y, X.shape[0])
    if isinstance(target, Classes):
        weights = with_class_weights(weights, settings.class_weight, codes, target.labels)
    return Answers(codes, weights)


def _data(matrix: Matrix, answers: Answers, n_outputs: int, dtype: DTypeLike = float) -> Data:
    if not is_dask(matrix):
        return Rows(matrix, answers.y, n_outputs, dtype, answers.weights)

    def lazy(values: Array) -> da.Array:
        return da.from_array(values, (matrix.chunks[0], *values.shape[1:])).persist()

    y, weights = lazy(answers.y), None if answers.weights is None else lazy(answers.weights)
    return Partitions(matrix, y, n_outputs, dtype, weights)


def begin(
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
    matrix = design.matrix
    if isinstance(matrix, np.ndarray) and plans.draws_in_tails(settings, matrix.size):
        found = tails.learn(matrix, used, features.from_factors, isinstance(target, Classes))
        features = replace(features, tails=found)
    if any_gap or features.gap_counts or features.tails:
        matrix = features.complete(design)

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
        coded = features.from_factors if is_auto(settings.standardize) else None
        known = _data(matrix, Answers(answers.y, used), n_outputs, dtype)
        scaling, constant = statistics.scaling(known, origin, coded)
        if is_auto(settings.init) and not constant.all():
            # Training cannot move these weights, and new rows must not be scored by chance.
            network.layers(theta)[0].weights[constant] = 0
    data = replace(_data(matrix, answers, n_outputs, dtype), scaling=scaling)
    return Model(settings, features, target, network, theta, scaling), plan, data


def more_rows(model: Model, X: Table, answers: Answers) -> Data:
    """Rows prepared as the model's first were."""
    data = _data(model.features.matrix(X), answers, model.network.sizes[-1], model.theta.dtype)
    data.require_finite() if isinstance(data, Partitions) else require_finite_rows(data.X)
    return replace(data, scaling=model.scaling)
