"""What fit and partial_fit share: from a table and its answers to rows that a solver takes."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, DTypeLike
lazy import dask.array as da

from rnnport.arrays import Array
from rnnport.checks import choice
from rnnport.estimators import origins, plans, statistics, tails
from rnnport.estimators.encoder import ColumnEncoder
from rnnport.estimators.features import Features
from rnnport.estimators.gaps import GapFiller, gap_counts
from rnnport.estimators.inputs import Inputs, Matrix
from rnnport.estimators.model import Model
from rnnport.estimators.settings import DESCENTS, Settings, check, is_auto
from rnnport.estimators.targets import Classes, Target, Task
from rnnport.estimators.weights import with_class_weights
from rnnport.net.losses import CLASS_OUTPUTS
from rnnport.training.partitions import Data, Partitions, is_dask
from rnnport.training.rows import Rows, require_finite_rows


class EncodedTargets(NamedTuple):
    y: Array  # class codes, or standardised numbers
    weights: Array | None


def check_task(settings: Settings, task: Task, X: Inputs) -> None:
    check(settings)
    if choice(task, "task", ("classification", "regression")) == "classification":
        choice(settings.output, "output", CLASS_OUTPUTS)
    elif settings.class_weight is not None or settings.output != Settings.output:
        raise ValueError("class_weight and output are for classes, and this target holds numbers")
    if 0 in X.shape:
        raise ValueError(f"X must have rows and columns; got the shape {X.shape}")


def encoded(
    settings: Settings, target: Target, X: Inputs, y: ArrayLike, weights: Array | None
) -> EncodedTargets:
    codes = target.encode(y, X.shape[0])
    if isinstance(target, Classes):
        weights = with_class_weights(weights, settings.class_weight, codes, target.labels)
    return EncodedTargets(codes, weights)


def _data(
    matrix: Matrix, answers: EncodedTargets, n_outputs: int, dtype: DTypeLike = float
) -> Data:
    if not is_dask(matrix):
        return Rows(matrix, answers.y, n_outputs, dtype, answers.weights)

    def chunked(values: Array) -> da.Array:
        return da.from_array(values, (matrix.chunks[0], *values.shape[1:])).persist()

    weights = None if answers.weights is None else chunked(answers.weights)
    return Partitions(matrix, chunked(answers.y), n_outputs, dtype, weights)


def untrained(
    settings: Settings,
    encoder: ColumnEncoder,
    target: Target,
    X: Inputs,
    answers: EncodedTargets,
    training_weights: Array | None,
    rng: np.random.Generator,
) -> tuple[Model, plans.Plan, Data]:
    """A model with starting weights. Its filling and scaling come from the rows with weight."""
    n_outputs = len(target.names)
    training = EncodedTargets(answers.y, training_weights)
    features, means, matrix = _learn_features(settings, encoder, target, X, training)

    n_rows = X.shape[0] if training_weights is None else int(np.count_nonzero(training_weights))
    output = settings.output if isinstance(target, Classes) else "linear"
    network = plans.network(settings, n_rows, features.width, n_outputs, output)
    plan = plans.plan(settings, network, X.shape[0], is_dask(X))
    # The quasi-Newton solvers take differences of gradients, which need doubles.
    single = np.can_cast(matrix.dtype, np.float32) and plan.solver in DESCENTS
    dtype = np.float32 if single else np.float64
    theta = plans.start(settings, network, rng).astype(dtype)

    scaling = None
    if settings.standardize:
        origin = np.pad(means, (0, len(features.gap_counts)))
        coded = origins.from_factors(features) if is_auto(settings.standardize) else None
        training_data = _data(matrix, training, n_outputs, dtype)
        scaling, constant = statistics.scaling(training_data, origin, coded)
        if is_auto(settings.init) and not constant.all():
            # Training cannot move these weights, and new rows must not be scored by chance.
            network.layers(theta)[0].weights[constant] = 0
    data = replace(_data(matrix, answers, n_outputs, dtype), scaling=scaling)
    return Model(settings, features, target, network, theta, scaling), plan, data


def _learn_features(
    settings: Settings, encoder: ColumnEncoder, target: Target, X: Inputs, training: EncodedTargets
) -> tuple[Features, Array, Matrix]:
    """The features, the means of the design's columns, and the inputs for X."""
    design = encoder.design(X)
    names = encoder.names if encoder.encoding is None else None
    data = _data(design.matrix, training, len(target.names))
    means, column_gaps, any_gap = statistics.means(data, names)
    counts = gap_counts(design, column_gaps, training.weights)
    features = Features(encoder, GapFiller(means, counts, fills_empty_rows=False))
    if not features.width:
        raise ValueError("X gives no feature to learn from")
    matrix = design.matrix
    may_compress = isinstance(target, Classes) and plans.compresses_outliers(settings, matrix.size)
    if may_compress and isinstance(matrix, np.ndarray):
        found = tails.learn(matrix, training.weights, origins.from_factors(features))
        features = replace(features, tails=found)
    if any_gap or counts:
        features = features.trained_on(X)
    if any_gap or counts or features.tails:
        matrix = features.complete(design)
    return features, means, matrix


def more_rows(model: Model, X: Inputs, answers: EncodedTargets) -> Data:
    """Rows prepared as the model's first were."""
    data = _data(model.features.matrix(X), answers, model.network.sizes[-1], model.theta.dtype)
    if isinstance(data, Partitions):
        data.require_finite()
    else:
        require_finite_rows(data.X)
    return replace(data, scaling=model.scaling)
