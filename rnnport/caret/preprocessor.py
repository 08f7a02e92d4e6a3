"""What ``preProcess`` learned, in R's fields, and the steps that follow from them."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from rnnport.arrays import Array
from rnnport.frames import TableLike, as_frame
from rnnport.r.arithmetic import quantiles, refined_mean, rounded
from rnnport.r.formula.measures import Measure, conformed
from rnnport.r.text import number_text
from rnnport.rmodels.printing import formatted, vector_lines
from rnnport.steps import Step, run_steps
from rnnport.steps.columns import DropColumns
from rnnport.steps.inputs import check_kinds, read_numbers, take_columns
from rnnport.steps.neighbours import FillFromNeighbours
from rnnport.steps.numeric import (
    BoxCox,
    Center,
    FillNumbers,
    Range,
    Rotate,
    Scale,
    SpatialSign,
    YeoJohnson,
)
from rnnport.steps.table import from_matrix, to_matrix

# R's words for each transformation, in the order in which they run.
TRANSFORMATIONS = {
    "BoxCox": "Box-Cox transformation",
    "YeoJohnson": "Yeo-Johnson transformation",
    "center": "centered",
    "scale": "scaled",
    "range": "re-scaling to [0, 1]",
    "knnImpute": "nearest neighbor imputation",
    "medianImpute": "median imputation",
    "pca": "principal component signal extraction",
    "spatialSign": "spatial sign transformation",
}
MOST_LAMBDAS_LISTED = 10


def _no_values() -> pd.Series:
    return pd.Series(dtype=float)


@dataclass(kw_only=True, eq=False, repr=False)
class PreProcessor:
    """What `preProcess` returns. The estimates of a step that was not used are empty.

    Attributes
    ----------
    method : dict of list of str
        The columns of each step. Those under "ignore" are not numbers, and pass through. Those
        under "remove" are dropped.
    dim : tuple of int
        The number of complete training rows, and of columns, without those removed.
    bc, yj : Series
        Each column's Box-Cox and Yeo-Johnson power.
    mean, std, median : Series
        What "center" subtracts, "scale" divides by and "medianImpute" fills in.
    ranges : DataFrame
        Each column's least and greatest value.
    rotation : DataFrame
        The principal components, with a row for each input.
    numComp : int
        Their number.
    data : DataFrame
        The complete training rows, centred and scaled, from which "knnImpute" fills.
    thresh, pcaComp, k, fudge, rangeBounds
        As given to `preProcess`.
    measures : dict
        The units that columns had in R. New rows in other units are refused.

    Examples
    --------
    >>> from rnnport import caret
    >>> caret.preProcess({"x": [1, 3, 5]}).std.to_dict()
    {'x': 2.0}
    """

    method: dict[str, list[str]]
    dim: tuple[int, int]
    bc: pd.Series = field(default_factory=_no_values)
    yj: pd.Series = field(default_factory=_no_values)
    mean: pd.Series = field(default_factory=_no_values)
    std: pd.Series = field(default_factory=_no_values)
    median: pd.Series = field(default_factory=_no_values)
    ranges: pd.DataFrame = field(default_factory=pd.DataFrame)
    rotation: pd.DataFrame = field(default_factory=pd.DataFrame)
    data: pd.DataFrame = field(default_factory=pd.DataFrame)
    thresh: float = 0.95
    pcaComp: int | None = None
    k: int = 5
    fudge: float = 0.2
    rangeBounds: tuple[float, float] = (0.0, 1.0)
    measures: dict[str, Measure] = field(default_factory=dict)

    @property
    def numComp(self) -> int:
        return self.rotation.shape[1]

    def predict(self, newdata: TableLike) -> pd.DataFrame:
        """Apply the steps to rows.

        Parameters
        ----------
        newdata : table
            It needs the columns that the steps transform. Any others pass through.

        Returns
        -------
        DataFrame
            The same rows and columns, less those removed. Principal components come last.

        Examples
        --------
        >>> from rnnport import caret
        >>> caret.preProcess({"x": [1, 3, 5]}).predict({"x": [7], "id": ["a"]})
             x id
        0  2.0  a
        """
        frame = conformed(as_frame(newdata, "newdata").rename(columns=str), self.measures)
        needed = transformed_columns(self)
        check_kinds(take_columns(frame, needed), dict.fromkeys(needed, "number"))
        return preprocessed(frame, steps_of(self))

    def __repr__(self) -> str:
        low, high = (number_text(bound) for bound in self.rangeBounds)
        labels = TRANSFORMATIONS | {
            "range": f"re-scaling to [{low}, {high}]",
            "knnImpute": f"{self.k} nearest neighbor imputation",
            "ignore": "ignored",
            "remove": "removed",
        }
        n_columns = len(set().union(*self.method.values()))
        lines = [f"Created from {self.dim[0]} samples and {n_columns} variables", ""]
        lines.append("Pre-processing:")
        for name in sorted(self.method, key=str.casefold):
            lines.append(f"  - {labels[name]} ({len(self.method[name])})")
        lines.append("")
        for name, powers in (("BoxCox", self.bc), ("YeoJohnson", self.yj)):
            if len(powers):
                lines += [f"Lambda estimates for {labels[name]}:", *_power_lines(powers.to_numpy())]
        if self.numComp:
            lines.append(components_line(self))
        return "\n".join(lines)


def components_line(fitted: PreProcessor) -> str:
    components = f"{fitted.numComp} component{'s' * (fitted.numComp != 1)}"
    if fitted.pcaComp:
        return f"PCA used {components} as specified"
    percent = number_text(100 * fitted.thresh)
    return f"PCA needed {components} to capture {percent} percent of the variance"


def _power_lines(powers: Array) -> list[str]:
    if len(powers) <= MOST_LAMBDAS_LISTED:
        return [", ".join(map(number_text, rounded(powers, np.array(2))))]
    summary = np.insert(quantiles(powers, np.linspace(0, 1, 5)), 3, refined_mean(powers))
    names = ["Min.", "1st Qu.", "Median", "Mean", "3rd Qu.", "Max."]
    return [*vector_lines(names, formatted(summary.round(12), 4)), ""]


def transformed_columns(fitted: PreProcessor) -> list[str]:
    names = (name for step in TRANSFORMATIONS for name in fitted.method.get(step, ()))
    return list(dict.fromkeys(names))


def preprocessed(frame: pd.DataFrame, steps: Sequence[Step]) -> pd.DataFrame:
    """The frame after the steps, with its columns in their first order and any new ones last."""
    if not steps:
        return frame.copy(deep=False)
    read = {name for step in steps if not isinstance(step, DropColumns) for name in step.columns}
    inputs = [name for name in frame.columns.tolist() if name in read]
    computed = run_steps(steps, from_matrix(inputs, read_numbers(frame, inputs)))
    touched = {name for step in steps for name in step.columns} | computed.keys()
    others = [name for name in frame.columns.tolist() if name not in touched]
    values = to_matrix(computed, computed) if computed else None
    result = pd.DataFrame(values, frame.index, list(computed), copy=False)
    if not others:
        return result
    untouched = take_columns(frame, others)
    names = [name for name in frame.columns.tolist() if name in computed or name not in touched]
    result = pd.concat([untouched, result], axis=1)[list(dict.fromkeys([*names, *computed]))]
    result.attrs = untouched.attrs  # R's notes, such as a duration's unit, still hold for these
    return result


def steps_of(fitted: PreProcessor) -> list[Step]:
    """All that is done to new rows, in order."""
    steps = [
        step_of(fitted, name) for name in ("remove", *TRANSFORMATIONS) if fitted.method.get(name)
    ]
    return [step for step in steps if step.columns]


def step_of(fitted: PreProcessor, name: str) -> Step:
    """The step for one item of `method`, from that step's estimates."""
    columns = fitted.method[name]
    match name:
        case "remove":
            return DropColumns(columns)
        case "BoxCox":
            return _box_cox(fitted.bc, fitted.fudge)
        case "YeoJohnson":
            return YeoJohnson(fitted.yj.index.tolist(), fitted.yj.to_numpy())
        case "center":
            return Center(columns, _in_order(fitted.mean, columns))
        case "scale":
            return Scale(columns, _in_order(fitted.std, columns))
        case "range":
            lows, highs = fitted.ranges[columns].to_numpy()
            return Range(columns, lows, highs, fitted.rangeBounds)
        case "knnImpute":
            return FillFromNeighbours(columns, fitted.data[columns].to_numpy(float), fitted.k)
        case "medianImpute":
            return FillNumbers(columns, _in_order(fitted.median, columns))
        case "pca":
            rotation = fitted.rotation
            # caret takes the spatial sign of the original columns, and keeps them too.
            keep = bool(fitted.method.get("spatialSign"))
            names = rotation.columns.tolist()
            return Rotate(columns, rotation.loc[columns].to_numpy(), names, keep_inputs=keep)
        case "spatialSign":
            return SpatialSign(columns)
    raise AssertionError(name)


def _in_order(estimates: pd.Series, columns: list[str]) -> Array:
    by_name = dict(zip(estimates.index.tolist(), estimates.tolist(), strict=True))
    return np.array([by_name[name] for name in columns])


def _box_cox(powers: pd.Series, fudge: float) -> BoxCox:
    """Within `fudge` of 0 caret takes the logarithm, and within `fudge` of 1 it does nothing."""
    powers = powers.mask(powers.abs() < fudge, 0).dropna()
    powers = powers[~powers.between(1 - fudge, 1 + fudge, inclusive="neither")]
    return BoxCox(powers.index.tolist(), powers.to_numpy())
