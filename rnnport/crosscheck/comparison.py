"""The verdict on each case."""

import math
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from rnnport.crosscheck.cases import PythonLab, Tolerance, outcomes


class Verdict(NamedTuple):
    function: str
    case: str
    difference: float
    tolerance: Tolerance

    @property
    def agrees(self) -> bool:
        return self.difference <= self.tolerance.size


def largest_difference(ours: Any, theirs: Any, relative: bool = False) -> float:
    """Infinite where the shapes or texts differ, or R gave NA. R's n x 1 matrix is a vector."""
    a, b = np.squeeze(np.asarray(ours)), np.squeeze(np.asarray(theirs))
    if a.shape != b.shape:
        return math.inf
    if a.dtype.kind in "OU" or b.dtype.kind in "OU":
        return 0.0 if a.tolist() == b.tolist() else math.inf
    difference = float(np.abs(a - b).max())
    if relative and difference:
        difference /= float(np.abs(b).max()) or 1
    return math.inf if math.isnan(difference) else difference


def judge(r_values: Iterable[Any]) -> list[Verdict]:
    """Compare Python's outcomes with R's values for the same cases, in order."""
    return [
        Verdict(function, case, largest_difference(value, theirs, tolerance.relative), tolerance)
        for (function, case, value, tolerance), theirs in zip(
            outcomes(PythonLab()), r_values, strict=True
        )
    ]


def validate(source: Path) -> list[Verdict]:
    """Run the R file and compare. Raises `CannotRun` if there is no R or R raises an error."""
    from rnnport.crosscheck.session import RLab

    return judge(outcome.value for outcome in outcomes(RLab(source)))
