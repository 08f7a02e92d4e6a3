"""What a model predicts: classes or numbers. Labels are read in pieces, to save memory."""

from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rnnport.arrays import Array
from rnnport.checks import numeric, require_finite
from rnnport.estimators import statistics
from rnnport.net.losses import best_class
from rnnport.r.factors import level_text
from rnnport.training.partitions import DaskArray, by_rows, in_memory, is_dask
from rnnport.training.rows import Rows, spans

type Task = Literal["classification", "regression"]
type Labels = Array | DaskArray

PIECE = 2**15
REGRESS = "to predict a number, use NetRegressor"


@dataclass(frozen=True, eq=False)
class Classes:
    labels: Array  # one for each output unit
    task: ClassVar[Task] = "classification"

    @classmethod
    def learn(cls, y: ArrayLike) -> Classes:
        """The distinct labels, sorted, in their own type."""
        given = as_labels(y)
        if is_dask(given):
            given = given.map_blocks(_distinct, dtype=given.dtype).compute()
        labels = _distinct(np.concatenate([_distinct(given[at]) for at in _pieces(given)]))
        if pd.isna(labels).any():
            raise ValueError("y has a missing value (NA or NaN); drop those rows")
        if labels.dtype == object and not all(isinstance(label, str) for label in labels):
            if any(isinstance(label, str) for label in labels):
                raise ValueError("Unknown label type: y mixes text with other values")
            labels = np.array(labels.tolist())
        if labels.dtype.kind in "fc" and not (
            np.isfinite(labels).all() and (labels % 1 == 0).all()
        ):
            raise ValueError(f"Unknown label type: y is continuous or infinite; {REGRESS}")
        if len(labels) < 2:
            raise ValueError(f"y has {len(labels)} class, {labels.tolist()}; it needs two or more")
        return cls(np.sort(labels))

    @property
    def names(self) -> list[str]:
        return [level_text(label) for label in self.labels]

    def encode(self, y: ArrayLike, n_rows: int) -> Array:
        """Each label's position among the classes."""
        given = as_labels(y)
        _require_rows(given, n_rows)
        if is_dask(given):
            return given.map_blocks(self._codes, meta=self._codes(self.labels[:0])).compute()
        return self._codes(given)

    def _codes(self, given: Array) -> Array:
        index = pd.Index(self.labels)
        codes = np.empty(len(given), np.min_scalar_type(len(index)))
        for at in _pieces(given):
            found = index.get_indexer(given[at])
            if (found < 0).any():
                label = given[at][found < 0].tolist()[0]
                known = self.labels.tolist()
                raise ValueError(f"y has the label {label!r}, which is not among {known}")
            codes[at] = found
        return codes

    def decode(self, logits: Array) -> Array:
        return self.labels[best_class(logits)]

    def refuse_measurement(self, codes: Array) -> None:
        """Prices are whole numbers too. Unlike codes they leave gaps, and many occur only once."""
        labels = self.labels
        if labels.dtype.kind not in "iuf" or len(labels) <= 20:
            return
        once = np.count_nonzero(np.bincount(codes) == 1)
        if once > len(labels) / 5 and float(labels[-1]) - float(labels[0]) > 1.2 * len(labels):
            raise ValueError(
                f"y looks like a measurement: it has {len(labels):,} different numbers, and "
                f"{once:,} occur only once; {REGRESS}. If they are classes, pass them as text "
                "or as a Categorical"
            )


@dataclass(frozen=True, eq=False)
class NumericTarget:
    """The network learns (y - mean) / scale, with a column for each name."""

    names: list[str]
    mean: Array
    scale: Array
    flat: bool  # whether y was a vector, as predictions then are
    task: ClassVar[Task] = "regression"

    @classmethod
    def learn(cls, y: ArrayLike, weights: Array | None, n_rows: int) -> NumericTarget:
        given = as_numbers(y, n_rows)
        values = given.reshape(n_rows, -1)
        flat = given.ndim == 1
        names = ["y"] if flat else [f"y{k + 1}" for k in range(values.shape[1])]
        if isinstance(y, pd.DataFrame):
            names = list(map(str, y.columns))
        elif isinstance(y, pd.Series) and y.name is not None:
            names = [str(y.name)]
        rows = Rows(values, values, len(names), weights=weights)
        (mean, scale), _ = statistics.scaling(rows, statistics.means(rows)[0])
        return cls(names, mean, scale, flat)

    def encode(self, y: ArrayLike, n_rows: int) -> Array:
        values = as_numbers(self.in_order(y), n_rows).reshape(n_rows, -1)
        if values.shape[1] != len(self.names):
            raise ValueError(f"y has {values.shape[1]} columns; expected {len(self.names)}")
        return (values - self.mean) / self.scale

    def in_order(self, y: ArrayLike) -> ArrayLike:
        """A frame that has the targets' names in another order is matched by name."""
        if not isinstance(y, pd.DataFrame):
            return y
        given = list(map(str, y.columns))
        if given == self.names or sorted(given) != sorted(self.names):
            return y
        return y.rename(columns=str)[self.names]

    def decode(self, outputs: Array) -> Array:
        values = outputs * self.scale + self.mean
        return values[:, 0] if self.flat else values


type Target = Classes | NumericTarget

Numbers = NumericTarget  # its name in the pickles of version 0.4


def as_labels(y: ArrayLike) -> Labels:
    labels: Labels
    if is_dask(y):
        labels = by_rows(y)
    elif isinstance(y, list | tuple) and len({isinstance(label, str) for label in y}) > 1:
        labels = np.array(y, object)  # NumPy would turn a NaN among strings into "nan"
    else:
        labels = np.asarray(y)
    labels = labels[:, 0] if labels.shape[1:] == (1,) else labels
    if labels.ndim != 1:
        raise ValueError(f"y should be a 1d array of labels; got the shape {labels.shape}")
    return labels


def as_numbers(y: ArrayLike, n_rows: int) -> Array:
    """A vector in memory, or a matrix with a column for each target."""
    try:
        values = numeric(in_memory(y), "y")
    except TypeError as error:
        raise ValueError(f"{error}; to predict a label, use NetClassifier") from None
    if values.ndim not in (1, 2) or not values.size:
        raise ValueError(f"y should be a vector or a matrix; got the shape {values.shape}")
    _require_rows(values, n_rows)
    require_finite(values, "y")
    return values


def _require_rows(y: Labels, n_rows: int) -> None:
    if len(y) != n_rows:
        raise ValueError(f"X has {n_rows} rows, but y has the shape {y.shape}")


def _pieces(labels: Array) -> list[slice]:
    return spans(len(labels), PIECE) or [slice(0)]


def _distinct(labels: Array) -> Array:
    return pd.unique(labels).astype(labels.dtype)
