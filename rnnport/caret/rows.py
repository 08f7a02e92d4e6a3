"""The rows that ``train`` is given: checked, split, and made ready for a network."""

import warnings
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rnnport.arrays import Array
from rnnport.caret.balancing import balanced_rows
from rnnport.caret.dummies import formula_columns
from rnnport.caret.preprocessing import PreprocessingRequest, estimate
from rnnport.caret.preprocessor import PreProcessor, preprocessed, steps_of
from rnnport.checks import require_finite, vector
from rnnport.frames import TableLike, as_frame, to_series
from rnnport.r.factors import as_factor, as_vector
from rnnport.r.formula import Encoding, ModelFrame, model_frame
from rnnport.r.formula.syntax import children, deparse, parse
from rnnport.r.formula.values import WORDS, kind_of
from rnnport.r.random import Stream
from rnnport.rmodels.training_data import one_for_each
from rnnport.steps import Step
from rnnport.steps.inputs import take_columns

OUTCOME = ".outcome"  # caret's name for the response in the data of each fit


@dataclass(frozen=True, eq=False)
class LabelledRows:
    """Predictors, with an outcome and perhaps a weight for each row."""

    x: pd.DataFrame
    y: pd.Categorical | Array
    weights: Array | None

    @cached_property
    def levels(self) -> list[str] | None:
        """The classes, or None for a regression."""
        return self.y.categories.tolist() if isinstance(self.y, pd.Categorical) else None

    def take(self, rows: Array) -> Self:
        """The rows at these positions, from 0."""
        weights = None if self.weights is None else self.weights[rows]
        return type(self)(self.x.take(rows), self.y[rows], weights)

    def with_outcome(self) -> pd.DataFrame:
        outcome = pd.Series(self.y, self.x.index, name=OUTCOME)
        frame = pd.concat([self.x, outcome], axis=1)
        frame.attrs = self.x.attrs
        return frame


def rows_of_formula(
    table: pd.DataFrame, frame: ModelFrame, cases: Array | None
) -> tuple[LabelledRows, pd.DataFrame]:
    """The model matrix of `table` as the predictors, and R's ``trainingData``."""
    if frame.offset is not None:
        raise ValueError("caret would ignore the formula's offset(); leave it out")
    encoding = frame.encoding
    names = encoding.columns[encoding.intercept :]
    for name in (name for name in names if "Intercept" in name):
        warnings.warn(
            f"R's train drops the column {name!r}, because of its name. Here it is kept; rename "
            "it in R to get the same numbers",
            stacklevel=3,
        )
    x = pd.DataFrame(frame.x[:, encoding.intercept :], table.index[frame.rows], names)
    if cases is not None:
        require_finite(cases, "weights")

    left, right = children(parse(frame.formula))
    predictors = formula_columns(deparse(right, exact=True), table)
    responses = formula_columns(deparse(left, exact=True), table)
    original = table[[*responses[:1], *predictors]]
    original = original.set_axis([*([OUTCOME] if responses else []), *predictors], axis=1)
    return _checked(x, frame.response, cases), original


def rows_of_table(
    x: TableLike, y: ArrayLike, weights: ArrayLike | None
) -> tuple[LabelledRows, pd.DataFrame]:
    """The rows, and R's ``trainingData``."""
    table = as_frame(x, "x").rename(columns=str)
    table = take_columns(table, table.columns.tolist())  # which refuses a repeated name
    if OUTCOME in table.columns:
        raise ValueError(f"x must not have a column {OUTCOME!r}, which is caret's name for y")
    cases = None if weights is None else one_for_each(weights, "weights", len(table), "row")
    rows = _checked(table, to_series(y), cases)
    original = rows.with_outcome()
    return rows, original if cases is None else original.assign(**{".weights": cases})


def _checked(x: pd.DataFrame, y: object, weights: Array | None) -> LabelledRows:
    outcome = as_vector(y)
    if len(outcome) != len(x):
        raise ValueError(f"x has {len(x)} rows, but y has {len(outcome)}")
    if not x.size:
        raise ValueError("there is nothing to fit: no row, or no predictor")
    if outcome.isna().any():
        position = outcome.isna().argmax() + 1
        raise ValueError(f"the outcome is missing at position {position}; drop such rows")
    if kind_of(outcome) == "number":
        numbers = vector(outcome, "the outcome")
        require_finite(numbers, "the outcome")
        return LabelledRows(x, numbers, weights)
    if kind_of(outcome) not in WORDS:
        raise TypeError(
            f"the outcome must hold numbers or classes; got {outcome.dtype}, so use r.factor"
        )
    classes = as_factor(outcome)
    counts = np.bincount(classes.codes, minlength=len(classes.categories))
    if not counts.all():
        empty = classes.categories[counts.argmin()]
        raise ValueError(f"no row has the class {empty!r}; r.factor(y) drops unused levels")
    if len(counts) < 2:
        raise ValueError(f"every row has the class {classes.categories[0]!r}")
    return LabelledRows(x, classes, weights)


@dataclass(frozen=True, eq=False)
class PreparedRows:
    """Training rows after sampling and preprocessing, as a table and as a network's inputs."""

    table: LabelledRows
    preprocessor: PreProcessor | None
    steps: list[Step]  # the preprocessor's
    remarks: list[str]
    encoding: Encoding
    # Of the complete rows only. The model matrix has no intercept.
    x: Array
    y: pd.Categorical | Array
    weights: Array | None

    def inputs_for(self, new_rows: pd.DataFrame) -> Array:
        """The model matrix of other rows, with NaN where a value is missing."""
        return self.encoding.design(preprocessed(new_rows, self.steps))


def prepare(
    rows: LabelledRows, request: PreprocessingRequest | None, sampling: str | None, rng: Stream
) -> PreparedRows:
    """Only `sampling` draws random numbers."""
    if sampling:
        rows = rows.take(balanced_rows(sampling, rows.y, rng))
    preprocessor, remarks = estimate(rows.x, request) if request else (None, [])
    steps = steps_of(preprocessor) if preprocessor else []
    if steps:
        rows = replace(rows, x=preprocessed(rows.x, steps))
    if not rows.x.shape[1]:
        raise ValueError("preProcess removed every predictor")
    frame = model_frame("~ .", rows.x)
    if not len(frame.rows):
        raise ValueError("every row has a missing value; add an imputation to preProcess")
    weights = None if rows.weights is None else rows.weights[frame.rows]
    x = frame.x[:, 1:]
    y = rows.y[frame.rows]
    return PreparedRows(rows, preprocessor, steps, remarks, frame.encoding, x, y, weights)
