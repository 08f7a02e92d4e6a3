"""What fit and partial_fit do: prepare the rows, run a solver, and record the result."""

import warnings
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import replace
from typing import Any

import numpy as np

from rnnport.estimators import features, settings, solvers, targets
from rnnport.net.inference import Predictor
from rnnport.net.layout import Weights
from rnnport.net.monitor import Monitor, StopTraining
from rnnport.net.partitions import Partitions, is_dask
from rnnport.net.rows import Rows, read_features
from rnnport.net.scaling import fit_scaling, require_finite_rows

DEFAULT_VALIDATION = 0.1


@contextmanager
def all_or_nothing(model: Any) -> Iterator[None]:
    """A fit that fails leaves the estimator as it was."""
    before = dict(vars(model))
    try:
        yield
    except BaseException:
        vars(model).clear()
        vars(model).update(before)
        raise


def fit(model: Any, X: Any, y: Any, sample_weight: Any, validation_data: Any) -> None:
    settings.check(model)
    matrix, y = _begin(model, X, y, None)
    model.solver_ = settings.solver(model, model.network_, len(y), is_dask(matrix))
    data = _labelled(model, matrix, y, _precision(model, matrix), sample_weight, model.class_weight)
    held_out = None
    if validation_data is not None:
        held_out = _given_validation(model, validation_data, data.dtype)
    elif model.early_stopping or model.validation_fraction is not None:
        if is_dask(matrix):
            raise ValueError("a Dask array cannot be split at random; pass validation_data to fit")
        share = model.validation_fraction or DEFAULT_VALIDATION
        data, held_out = (
            replace(data, subset=s) for s in targets.split(data.labels, share, model._rng)
        )
        if not (data.total_weight() and held_out.total_weight()):
            raise ValueError("the rows on one side of the validation split all have zero weight")
    _initialise(model, data)
    _count_rows(model, data)
    _train(model, data, held_out, int(model.max_iter))


def partial_fit(model: Any, X: Any, y: Any, classes: Any, sample_weight: Any) -> None:
    settings.check(model)
    if model.early_stopping or isinstance(model.class_weight, str):
        raise ValueError(
            "partial_fit sees only part of the data, so it cannot use early_stopping or "
            "class_weight='balanced'; give the class weights as a dict"
        )
    first = not hasattr(model, "theta_")
    if classes is not None:
        classes = targets.find_classes(targets.as_labels(classes, len(classes)))
    if first:
        if classes is None:
            raise ValueError("classes must be passed on the first call to partial_fit")
        matrix, y = _begin(model, X, y, classes)
    else:
        if classes is not None and set(classes) != set(model.classes_):
            raise ValueError(f"classes is {classes}, but it was {model.classes_} before")
        matrix = features.as_matrix(model, X)
        y = targets.as_labels(y, matrix.shape[0])
    solver = "adam" if model.solver == "auto" else model.solver
    same_solver = getattr(model, "solver_", None) == solver
    model.solver_ = solver
    dtype = _precision(model, matrix) if first else model.theta_.dtype
    data = _labelled(model, matrix, y, dtype, sample_weight, model.class_weight)
    if first:
        _initialise(model, data)
    else:
        model._state = deepcopy(model._state) if same_solver else None
    _count_rows(model, data)
    _train(model, data, None, 1)


def _begin(model: Any, X: Any, y: Any, classes: Any) -> tuple[Any, Any]:
    model.encoding_ = features.learn_encoding(X, model.formula)
    matrix = features.as_matrix(model, X, reset=True)
    y = targets.as_labels(y, matrix.shape[0])
    model.classes_ = targets.find_classes(y) if classes is None else classes
    model.network_ = settings.network(model, matrix.shape[1], len(model.classes_))
    model._rng = settings.generator(model.random_state)
    return matrix, y


def _precision(model: Any, matrix: Any) -> Any:
    """The quasi-Newton solvers take differences of gradients, which need doubles."""
    single = np.can_cast(matrix.dtype, np.float32) and model.solver_ in settings.GRADIENT_SOLVERS
    return np.float32 if single else np.float64


def _labelled(
    model: Any, matrix: Any, y: Any, dtype: Any, sample_weight: Any, class_weight: Any
) -> Any:
    codes = targets.encode(targets.chunked_like(y, matrix), model.classes_)
    weights = targets.row_weights(sample_weight, class_weight, codes, model.classes_)
    if not is_dask(matrix):
        require_finite_rows(matrix, columns=_column_names(model))
        return Rows(matrix, codes, len(model.classes_), dtype, weights)
    data = Partitions(matrix, codes, len(model.classes_), dtype, weights)
    data.require_finite()
    return data


def _column_names(model: Any) -> Any:
    return None if model.encoding_ else getattr(model, "feature_names_in_", None)


def _given_validation(model: Any, pair: Any, dtype: Any) -> Any:
    if not isinstance(pair, tuple | list) or len(pair) != 2:
        raise ValueError("validation_data must be a pair (X, y)")
    try:
        matrix = features.as_matrix(model, pair[0])
        y = targets.as_labels(pair[1], matrix.shape[0])
        return _labelled(model, matrix, y, dtype, None, model.class_weight)
    except ValueError as error:
        raise ValueError(f"in validation_data, {error}") from None


def _count_rows(model: Any, data: Any) -> None:
    """The penalty's m is the size of the whole training set, so a part seen before counts once."""
    mark = 0
    if isinstance(data, Rows):
        head = read_features(data.X, slice(16), float, None)
        mark = zlib.crc32(data.labels.data, zlib.crc32(head.tobytes()))
    # A weight of 2 is two rows, but weights that sum to 1, as boosting's do, are not one row.
    present = replace(data, weights=None if data.weights is None else data.weights > 0)
    model._parts[f"{mark:08x}"] = max(data.total_weight(), present.total_weight())


def _initialise(model: Any, data: Any) -> None:
    model.scaling_ = None
    if model.standardize:
        model.scaling_ = data.fit_scaling() if isinstance(data, Partitions) else fit_scaling(data)
    model.theta_ = settings.start(model, model.network_, model._rng).astype(data.dtype)
    model.history_, model._state, model._parts = {}, None, {}


@contextmanager
def _progress(verbose: Any, total: int) -> Iterator[Callable[[dict[str, float]], None]]:
    if not verbose:
        yield lambda entry: None
        return
    from tqdm.auto import tqdm

    with tqdm(total=total, unit="epoch") as bar:

        def report(entry: dict[str, float]) -> None:
            shown = {name.replace("validation", "val"): f"{x:.4f}" for name, x in entry.items()}
            bar.set_postfix(shown, refresh=False)
            bar.update()

        yield report


def _train(model: Any, data: Any, held_out: Any, n_epochs: int) -> None:
    network, scaling = model.network_, model.scaling_
    data = replace(data, scaling=scaling)
    validation = held_out and solvers.summer(network, replace(held_out, scaling=scaling), n_epochs)
    weights = Weights.zeros(network, data.dtype)
    weights.flat[:] = model.theta_
    patience = int(model.n_iter_no_change) if model.early_stopping else None
    model.interrupted_ = False
    # nlminb's history holds its start as well as its steps.
    with _progress(model.verbose, n_epochs + (model.solver_ == "nlminb")) as report:
        monitor = Monitor(validation, patience, model.tol, report)
        try:
            with np.errstate(all="ignore"):
                if model.solver_ in settings.GRADIENT_SOLVERS:
                    solvers.descend(model, data, weights, monitor, n_epochs)
                else:
                    solvers.minimise(model, data, weights, monitor)
        except StopTraining:
            pass
        except KeyboardInterrupt:
            if not np.isfinite(weights.flat).all():
                raise
            model.interrupted_ = True
    model.theta_ = weights.flat if monitor.best is None else monitor.best
    model.best_iteration_ = monitor.best_epoch or None
    model._predictor = Predictor(network, model.theta_, scaling)
    for name in monitor.history[0] if monitor.history else ():
        model.history_.setdefault(name, []).extend(entry[name] for entry in monitor.history)
    if model.interrupted_:
        done = len(monitor.history)
        warnings.warn(
            f"interrupted after {done} epochs; the weights reached are kept", stacklevel=4
        )
