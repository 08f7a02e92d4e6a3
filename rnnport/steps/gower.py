"""Fill gaps from the training rows that are nearest by Gower's (1971) distance, as recipes does."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rnnport.arrays import Array
from rnnport.r.formula.variables import MISSING
from rnnport.r.random.stream import Stream
from rnnport.steps.columns import listed
from rnnport.steps.labels import LevelSet, with_labels
from rnnport.steps.table import Column, Columns, LabelColumn, missing_rows, numbers_of

BLOCK_CELLS = 2**15  # of distances at a time, which then stay in the processor's cache


class Imputation(NamedTuple):
    target: str
    predictors: Sequence[str]


class Comparison(NamedTuple):
    """One predictor in the donors and in the recipients, with NaN where missing."""

    donors: Array
    recipients: Array
    kind: str
    spread: float = 1.0

    def similarities(self, rows: slice) -> Array:
        """(recipients, donors), with 0 where it is not defined."""
        new = self.recipients[rows, None]
        if self.kind == "factor":
            return new == self.donors
        if self.kind == "logical":
            return (new == 1) & (self.donors == 1)
        # In place, since this is nearly all of the step's time.
        values = new - self.donors
        np.abs(values, out=values)
        values /= self.spread
        np.subtract(1, values, out=values)
        return np.fmax(values, 0, out=values)


@dataclass(frozen=True, eq=False)
class FillFromDonors:
    """As in R, a number's range is taken over the recipients too, so rows affect each other."""

    training: Columns
    imputations: Sequence[Imputation]
    neighbors: int
    least_range: float
    rng: Stream | None = None  # decides among equally common labels; without it, the first wins

    @property
    def columns(self) -> list[str]:
        names = (name for each in self.imputations for name in (each.target, *each.predictors))
        return list(dict.fromkeys(names))

    def __call__(self, columns: Columns) -> Columns:
        filled = dict(columns)
        for target, predictors in self.imputations:
            lacks_target = missing_rows(columns[target])
            if not lacks_target.any():
                continue
            lacks_all = np.all([missing_rows(columns[name]) for name in predictors], axis=0)
            recipients = np.flatnonzero(lacks_target & ~lacks_all)
            donors = np.flatnonzero(~missing_rows(self.training[target]))
            comparisons = [
                _comparison(self.training[name], donors, columns[name], recipients)
                for name in predictors
            ]
            nearest = self._nearest(comparisons, len(donors), len(recipients))
            neighbours = [donors[positions] for positions in nearest]
            filled[target] = self._filled(columns[target], recipients, target, neighbours)
        return filled

    def _nearest(
        self, comparisons: list[Comparison], n_donors: int, n_recipients: int
    ) -> list[Array]:
        """For each recipient, the positions of its neighbours among the donors."""
        comparisons = [each for each in comparisons if each.spread >= self.least_range]
        if not comparisons:
            return [np.empty(0, int)] * n_recipients
        in_recipients, in_donors = _indicators(comparisons)
        block = max(1, BLOCK_CELLS // max(1, n_donors))
        nearest = []
        for start in range(0, n_recipients, block):
            rows = slice(start, start + block)
            n_defined = in_recipients[rows] @ in_donors
            total = np.zeros_like(n_defined)
            for comparison in comparisons:
                total += comparison.similarities(rows)
            nearest += [smallest(distances, self.neighbors) for distances in 1 - total / n_defined]
        return nearest

    def _filled(self, column: Column, rows: Array, target: str, neighbours: list[Array]) -> Column:
        """`neighbours` are the training rows for each of `rows`."""
        rows = rows[[len(some) > 0 for some in neighbours]]
        neighbours = [some for some in neighbours if len(some)]
        known = self.training[target]
        if isinstance(known, LabelColumn):
            labels = [known.levels[self._commonest(known.codes[some])] for some in neighbours]
            return with_labels(column, rows, labels)
        values = numbers_of(known)
        means = np.array([values[some].mean() for some in neighbours])
        numbers = numbers_of(column).copy()
        numbers[rows] = means.round() if known.dtype.kind == "i" else means
        return numbers

    def _commonest(self, codes: Array) -> int:
        counts = np.bincount(codes)
        tied = np.flatnonzero(counts == counts.max())
        return tied[0] if self.rng is None else tied[self.rng.sample(len(tied), 1)[0] - 1]

    def __str__(self) -> str:
        targets = listed([each.target for each in self.imputations])
        return f"fill missing values of {targets} from the {self.neighbors} nearest training rows"


def _comparison(training: Column, donors: Array, column: Column, recipients: Array) -> Comparison:
    if isinstance(training, LabelColumn):
        both = training.codes[donors], LevelSet(training.levels).codes(column)[recipients]
        known, new = (np.where(codes == MISSING, np.nan, codes) for codes in both)
        return Comparison(known, new, "factor")
    known, new = numbers_of(training)[donors], numbers_of(column)[recipients]
    if training.dtype.kind == "b":
        return Comparison(known, new, "logical")
    values = np.concatenate([known, new])
    values = values[np.isfinite(values)]
    return Comparison(known, new, "number", np.ptp(values) if len(values) else 0.0)


def _indicators(comparisons: list[Comparison]) -> tuple[Array, Array]:
    """Two matrices whose product counts the similarities that are defined for each pair of rows.

    A similarity needs both values, and is not defined for two logicals that are both false.
    """
    new = [np.isfinite(each.recipients) * 1.0 for each in comparisons]
    known = [np.isfinite(each.donors) * 1.0 for each in comparisons]
    for each in comparisons:
        if each.kind == "logical":
            new.append((each.recipients == 0) * -1.0)
            known.append((each.donors == 0) * 1.0)
    return np.transpose(new), np.array(known)


def smallest(distances: Array, k: int) -> Array:
    """The positions of the k smallest that are not NaN, with ties broken as R's gower does.

    It passes through the distances with a list of the best k. One that ties with the last entry
    pushes out the oldest of its equals, but only if at least two of the entries tie with it.

    >>> smallest(np.array([1.0, 1, 1, 1]), 2), smallest(np.array([1.0, 1, 0, 1]), 2)
    (array([2, 3]), array([2, 1]))
    """
    defined = np.flatnonzero(~np.isnan(distances))
    if len(defined) <= k:
        return defined
    limit = np.partition(distances, k - 1)[k - 1]
    nearer = np.flatnonzero(distances < limit)
    tied = np.flatnonzero(distances == limit)
    room = k - len(nearer)
    if room > 1:
        return np.append(nearer, tied[-room:])
    earlier = tied[tied < nearer.max(initial=0)]
    return np.append(nearer, earlier[-1] if len(earlier) else tied[0])
