"""Fill gaps from the training rows that are nearest by Gower's (1971) distance, as recipes does."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionArray

from rnnport.arrays import Array
from rnnport.r.formula.variables import MISSING
from rnnport.r.random.stream import Stream
from rnnport.steps.columns import listed
from rnnport.steps.inputs import with_columns
from rnnport.steps.labels import label_codes, with_labels

BLOCK_CELLS = 2**16  # of distances at a time, which then stay in the processor's cache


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
        """(recipients, donors), with NaN where it is not defined."""
        new = self.recipients[rows, None]
        difference = np.abs(new - self.donors)
        if self.kind == "number":
            return 1 - difference / self.spread
        if self.kind == "logical":
            difference[new + self.donors == 0] = np.nan
        return 1 - np.sign(difference)


@dataclass(frozen=True, eq=False)
class FillFromDonors:
    """As in R, a number's range is taken over the recipients too, so rows affect each other."""

    training: pd.DataFrame
    imputations: Sequence[Imputation]
    neighbors: int
    least_range: float
    rng: Stream | None = None  # decides among equally common labels; without it, the first wins

    @property
    def columns(self) -> list[str]:
        names = (name for each in self.imputations for name in (each.target, *each.predictors))
        return list(dict.fromkeys(names))

    def __call__(self, frame: pd.DataFrame) -> pd.DataFrame:
        filled = {}
        for target, predictors in self.imputations:
            if not frame[target].hasnans:
                continue
            can_be_filled = frame[target].isna() & frame[list(predictors)].notna().any(axis=1)
            rows = np.flatnonzero(can_be_filled)
            donors = self.training[self.training[target].notna()]
            nearest = self._nearest(donors, frame.iloc[rows], predictors)
            filled[target] = self._filled(frame[target], rows, donors[target], nearest)
        return with_columns(frame, filled)

    @np.errstate(all="ignore")
    def _nearest(
        self, donors: pd.DataFrame, recipients: pd.DataFrame, predictors: Sequence[str]
    ) -> list[Array]:
        """For each recipient, the positions of its neighbours among the donors."""
        comparisons = [_comparison(donors[name], recipients[name]) for name in predictors]
        comparisons = [each for each in comparisons if each.spread >= self.least_range]
        block = max(1, BLOCK_CELLS // max(1, len(donors)))
        nearest = []
        for start in range(0, len(recipients), block):
            shape = (min(block, len(recipients) - start), len(donors))
            total = np.zeros(shape)
            count = np.zeros(shape)
            for comparison in comparisons:
                similarities = comparison.similarities(slice(start, start + block))
                is_defined = np.isfinite(similarities)
                np.add(total, similarities, total, where=is_defined)
                count += is_defined
            nearest += [smallest(distances, self.neighbors) for distances in 1 - total / count]
        return nearest

    def _filled(
        self, column: pd.Series, rows: Array, known: pd.Series, nearest: list[Array]
    ) -> Array | ExtensionArray:
        if isinstance(known.dtype, pd.CategoricalDtype):
            levels, codes = known.array.categories, known.array.codes
            modes = [self._commonest(codes[some]) for some in nearest]
            return with_labels(column, rows, [None if m == MISSING else levels[m] for m in modes])
        values = known.to_numpy(float)
        means = np.array([values[some].mean() if len(some) else np.nan for some in nearest])
        numbers = column.to_numpy(float, na_value=np.nan, copy=True)
        numbers[rows] = means.round() if known.dtype.kind == "i" else means
        return numbers

    def _commonest(self, codes: Array) -> int:
        if not len(codes):
            return MISSING
        counts = np.bincount(codes)
        tied = np.flatnonzero(counts == counts.max())
        return tied[0] if self.rng is None else tied[self.rng.sample(len(tied), 1)[0] - 1]

    def __str__(self) -> str:
        targets = listed([each.target for each in self.imputations])
        return f"fill missing values of {targets} from the {self.neighbors} nearest training rows"


def _comparison(donors: pd.Series, recipients: pd.Series) -> Comparison:
    if isinstance(donors.dtype, pd.CategoricalDtype):
        both = donors.array.codes, label_codes(recipients, donors.array.categories)
        known, new = (np.where(codes == MISSING, np.nan, codes) for codes in both)
        return Comparison(known, new, "factor")
    known, new = (column.to_numpy(float, na_value=np.nan) for column in (donors, recipients))
    if donors.dtype.kind == "b":
        return Comparison(known, new, "logical")
    values = np.concatenate([known, new])
    values = values[np.isfinite(values)]
    return Comparison(known, new, "number", np.ptp(values) if len(values) else 0.0)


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
