"""Each feature's mean and spread, from sums that add up over blocks."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from rnnport.arrays import Array, require_finite, surely_finite
from rnnport.net.rows import Rows, Scaling, block_rows, read_features, spans
from rnnport.net.threads import in_lanes


def require_finite_rows(X: Any, first_row: int = 0, columns: Any = None) -> None:
    def check(_: int, run: Sequence[slice]) -> None:
        for span in run:
            block = read_features(X, span, X.dtype, None)
            if not surely_finite(block):
                require_finite(block, "X", columns, first_row + span.start)

    if X.dtype.kind == "f":
        in_lanes(check, spans(X.shape[0], block_rows(X.shape[1] * X.dtype.itemsize)))


def moments(rows: Rows, origin: Array) -> Array:
    """Weighted sums of (x - origin) and of its square.

    With a real row as the origin, a constant gives exactly 0 and a large mean costs no digits.
    """

    @np.errstate(all="ignore")
    def add_run(_: int, run: Sequence[slice]) -> Array:
        total = np.zeros((2, len(origin)))
        for span in run:
            where = span if rows.subset is None else rows.subset[span]
            offsets = read_features(rows.X, where, rows.dtype, None) - origin
            weights = np.ones(len(offsets)) if rows.weights is None else rows.weights[where]
            total[0] += weights @ offsets
            total[1] += weights @ np.square(offsets, offsets)
        return total

    return np.sum(in_lanes(add_run, spans(len(rows), block_rows(16 * len(origin)))), axis=0)


@np.errstate(all="ignore")
def scaling_from(sums: Array, origin: Array, total_weight: float, dtype: Any) -> Scaling:
    shift, square = sums / total_weight
    spread = np.sqrt(np.maximum(square - shift**2, 0))
    if not (fine := np.isfinite(spread.astype(dtype))).all():
        raise ValueError(f"column {fine.argmin() + 1} of X is too large to standardise")
    # A feature that varies only by rounding is a constant.
    varies = spread > np.maximum(np.finfo(dtype).eps * np.abs(origin), np.finfo(dtype).tiny)
    return Scaling((origin + shift).astype(dtype), np.where(varies, spread, 1).astype(dtype))


def fit_scaling(rows: Rows) -> Scaling:
    used = rows.subset if rows.subset is not None else slice(None)
    first = 0 if rows.weights is None else int(rows.weights[used].argmax())
    first = first if rows.subset is None else int(rows.subset[first])
    origin = read_features(rows.X, slice(first, first + 1), np.float64, None)[0]
    return scaling_from(moments(rows, origin), origin, rows.total_weight(), rows.dtype)
