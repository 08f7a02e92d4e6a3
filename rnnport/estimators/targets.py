"""Labels and row weights, read in pieces so that memory stays near a byte a row."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import column_or_1d

from rnnport.arrays import Array
from rnnport.lab.arguments import as_floats
from rnnport.net.partitions import by_rows, is_dask

PIECE = 2**15


def as_labels(y: Any, n_rows: int) -> Any:
    if y is None:
        raise ValueError("NetClassifier requires y to be passed, but the target y is None")
    if is_dask(y):
        y = by_rows(y)
        y = y[:, 0] if y.shape[1:] == (1,) else y
    elif isinstance(y, list | tuple) and len({isinstance(label, str) for label in y}) > 1:
        y = np.array(y, object)  # NumPy would turn a NaN among strings into "nan"
    elif not (isinstance(y, np.ndarray) and y.ndim == 1):
        y = column_or_1d(np.asarray(y), warn=True)
    if y.shape != (n_rows,):
        raise ValueError(f"X has {n_rows} rows, but y has the shape {y.shape}")
    return y


def _pieces(n: int) -> Iterator[slice]:
    return (slice(start, start + PIECE) for start in range(0, n, PIECE))


def find_classes(y: Any) -> Array:
    """The distinct labels, sorted, in their own type."""
    if is_dask(y):
        y = y.map_blocks(lambda part: pd.unique(part).astype(part.dtype), meta=y._meta).compute()
    found = [pd.unique(np.asarray(y[piece])) for piece in _pieces(len(y))]
    classes = pd.unique(np.concatenate(found)).astype(y.dtype)
    if pd.isna(classes).any():
        raise ValueError("y has a missing value (NA or NaN); drop those rows")
    if y.dtype == object and not all(isinstance(label, str) for label in classes):
        if any(isinstance(label, str) for label in classes):
            raise ValueError("Unknown label type: y mixes text with other values")
        classes = np.array(classes.tolist())
    if classes.dtype.kind in "fc" and not (np.isfinite(classes).all() and (classes % 1 == 0).all()):
        raise ValueError("Unknown label type: y is continuous or infinite, and must hold classes")
    if len(classes) < 2:
        raise ValueError(f"y has only 1 class, {classes.tolist()[0]!r}; two or more are needed")
    return np.sort(classes)


def encode(y: Any, classes: Array) -> Any:
    """Each label's position in `classes`."""
    dtype = np.min_scalar_type(len(classes))
    if is_dask(y):
        return y.map_blocks(encode, classes, meta=np.empty(0, dtype)).persist()
    index, codes = pd.Index(classes), np.empty(len(y), dtype)
    for piece in _pieces(len(y)):
        codes[piece] = found = index.get_indexer(y[piece])
        if (found < 0).any():
            label = y[piece][found < 0].tolist()[0]
            raise ValueError(f"y has the label {label!r}, which is not among {classes.tolist()}")
    return codes


def row_weights(sample_weight: Any, class_weight: Any, codes: Any, classes: Array) -> Any:
    """The product of the two kinds of weight, or None if neither is given."""
    weights = None if sample_weight is None else _sample_weights(sample_weight, codes)
    if class_weight is not None:
        factors = _class_weights(class_weight, codes, classes, weights)
        looked_up = (
            codes.map_blocks(factors.take, dtype=float) if is_dask(codes) else factors[codes]
        )
        weights = looked_up if weights is None else weights * looked_up
    if weights is not None and not (weights > 0).any():
        raise ValueError("the weights are all zero; at least one weight must be non-zero")
    return weights


def _sample_weights(given: Any, codes: Any) -> Any:
    weights = given if is_dask(given) else as_floats(given, "sample_weight")
    if weights.ndim == 0:
        weights = np.broadcast_to(weights, codes.shape)
    if weights.shape != codes.shape:
        raise ValueError(f"sample_weight has the shape {weights.shape}; expected {codes.shape}")
    if not (weights.min() >= 0 and weights.max() < np.inf):
        raise ValueError("sample_weight must hold finite numbers that are not negative")
    return chunked_like(weights, codes)


def _class_weights(given: Any, codes: Any, classes: Array, weights: Any) -> Array:
    if isinstance(given, str) and given == "balanced":
        totals = np.asarray(np.bincount(codes, weights, minlength=len(classes)), float)
        return totals.sum() / np.count_nonzero(totals) / np.where(totals > 0, totals, np.inf)
    if not isinstance(given, Mapping):
        raise ValueError(f"class_weight must be None, 'balanced' or a dict; got {given!r}")
    labels = classes.tolist()
    # A class may be absent from one fold, but a stray key beside an unweighted class is a slip.
    if (stray := given.keys() - set(labels)) and set(labels) - given.keys():
        raise ValueError(
            f"class_weight names {sorted(stray, key=str)}, but the classes are {labels}"
        )
    factors = np.array([given.get(label, 1) for label in labels], float)
    if not (np.isfinite(factors) & (factors >= 0)).all():
        raise ValueError(
            f"class_weight must hold finite numbers that are not negative; got {given}"
        )
    return factors


def chunked_like(values: Any, model: Any) -> Any:
    """`values` in Dask chunks that match those of `model`, or in memory if that is."""
    if not is_dask(model):
        return np.asarray(values)
    import dask.array as da

    chunks = model.chunks[:1]
    return values.rechunk(chunks) if is_dask(values) else da.from_array(values, chunks)


def split(codes: Array, fraction: float, rng: np.random.Generator) -> tuple[Array, Array]:
    """Rows to train on and rows to hold out, by class. Every class keeps a row to train on."""
    order = rng.permutation(len(codes))
    order = order[np.argsort(codes[order], kind="stable")]
    counts = np.bincount(codes)
    # Rounding the running total keeps the whole share right when the classes are small.
    taken = np.diff(np.rint(np.cumsum(counts) * fraction), prepend=0)
    rank = np.arange(len(codes)) - np.repeat(np.cumsum(counts) - counts, counts)
    held = rank < np.repeat(np.minimum(taken, counts - 1), counts)
    if not held.any():
        raise ValueError(f"{len(codes)} rows are too few to hold out a share of {fraction:g}")
    return np.sort(order[~held]), np.sort(order[held])
