"""caret's knnImpute: a missing value becomes the mean of the nearest complete training rows."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rnnport.arrays import Array
from rnnport.steps.numeric import NumericStep, row_means

BLOCK_DISTANCES = 2**16  # so many at a time stay in the processor's cache
NEARLY_LONGEST = 0.999


@dataclass(frozen=True, eq=False)
class FillFromNeighbours(NumericStep):
    """Distances are Euclidean, over the columns that the row has. A row with none stays empty."""

    donors: Array  # (complete training rows, columns)
    k: int
    verb = "fill from the nearest training rows the missing values of"

    def compute(self, x: Array) -> Array:
        missing = np.isnan(x)
        fillable = missing.any(axis=1) & ~missing.all(axis=1) & ~np.isinf(x).any(axis=1)
        rows_by_pattern: dict[bytes, list[int]] = {}
        for row in np.flatnonzero(fillable).tolist():
            rows_by_pattern.setdefault(missing[row].tobytes(), []).append(row)
        filled = x.copy()
        for rows in rows_by_pattern.values():
            absent = missing[rows[0]]
            queries, places = np.unique(x[rows][:, ~absent], axis=0, return_inverse=True)
            nearest = _nearest(self.donors[:, ~absent], queries, self.k)
            for column in np.flatnonzero(absent):
                filled[rows, column] = row_means(self.donors[nearest, column])[places]
        return filled


def _nearest(points: Array, queries: Array, k: int) -> Array:
    """(queries, k): the positions of the nearest points, nearest first."""
    tree = _KdNode(points, np.arange(len(points)), points.min(axis=0), points.max(axis=0))
    nearest = np.empty((len(queries), k), np.intp)
    for row, distances in enumerate(_squared_distances(points, queries)):
        close = np.flatnonzero(distances <= np.partition(distances, k - 1)[k - 1])
        if len(set(distances[close].tolist())) < len(close):
            close = np.array(tree.walk(queries[row], set(close.tolist())))
        nearest[row] = close[distances[close].argsort(kind="stable")[:k]]
    return nearest


def _squared_distances(points: Array, queries: Array) -> Iterator[Array]:
    """For each query, to every point. Adding column by column, as R does, gives R's ties."""
    columns = np.ascontiguousarray(points.T)
    step = max(1, BLOCK_DISTANCES // len(points))
    for start in range(0, len(queries), step):
        block = queries[start : start + step]
        distances = np.zeros((len(block), len(points)))
        for query_column, column in zip(block.T, columns, strict=True):
            distances += np.square(query_column[:, None] - column)
        yield from distances


@dataclass(eq=False)
class _KdNode:
    """A node of the sliding-midpoint k-d tree (Maneewongvatana and Mount 1999) that R searches.

    R ranks equally distant points in the order in which it meets them. The tree serves only to
    find that order, so a node is split when a tie first leads into it.
    """

    points: Array
    rows: Array  # those of `points` that lie in the node
    low: Array  # the corners of its box
    high: Array

    def walk(self, query: Array, wanted: set[int]) -> list[int]:
        """The `wanted` rows in the order of a search, which takes the query's own side first."""
        found: list[int] = []
        waiting = [(self, wanted)]
        while waiting:
            node, rows = waiting.pop()
            if len(rows) < 2:
                found += rows
                continue
            side, cut, lower, upper = node.split
            in_lower = rows & lower.members
            children = [(upper, rows - in_lower), (lower, in_lower)]
            waiting += children if query[side] < cut else reversed(children)
        return found

    @cached_property
    def members(self) -> set[int]:
        return set(self.rows.tolist())

    @cached_property
    def split(self) -> tuple[int, float, _KdNode, _KdNode]:
        """The side that is cut, the place of the cut, and the lower and the upper child."""
        lengths = self.high - self.low
        spreads = np.ptp(self.points[self.rows], axis=0)
        side = int(np.where(lengths >= NEARLY_LONGEST * lengths.max(), spreads, -1).argmax())
        values = self.points[:, side]
        middle = (self.low[side] + self.high[side]) / 2
        cut = float(np.clip(middle, values[self.rows].min(), values[self.rows].max()))

        rows = self.rows.copy()
        n_below = _bring_to_front(rows, values[rows] < cut)
        n_equal = _bring_to_front(rows[n_below:], values[rows[n_below:]] <= cut)
        if cut > middle:
            n_lower = 1
        elif cut < middle:
            n_lower = len(rows) - 1
        else:
            n_lower = min(max(len(rows) // 2, n_below), n_below + n_equal)

        is_side = np.arange(len(lengths)) == side
        lower = _KdNode(self.points, rows[:n_lower], self.low, np.where(is_side, cut, self.high))
        upper = _KdNode(self.points, rows[n_lower:], np.where(is_side, cut, self.low), self.high)
        return side, cut, lower, upper


def _bring_to_front(rows: Array, belongs: Array) -> int:
    """Swap the first misplaced row with the last, and so on inwards. Gives how many belong."""
    count = int(belongs.sum())
    early = np.flatnonzero(~belongs[:count])
    late = count + np.flatnonzero(belongs[count:])[::-1]
    rows[early], rows[late] = rows[late], rows[early]
    return count
