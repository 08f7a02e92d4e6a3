"""Comparing two nested results, and saying how they differ."""

import math
from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from rnnport.arrays import Array
from rnnport.crosscheck.causes import likely_cause
from rnnport.crosscheck.closeness import Tolerance, gaps, is_numeric
from rnnport.crosscheck.parts import Mismatch, Pair, pairs


class Discrepancy(NamedTuple):
    gap: float  # the largest difference; infinite where there is no number for it
    text: str
    cause: str | None = None


class Findings(NamedTuple):
    faults: list[Discrepancy]  # the largest first
    gap: float  # the largest difference, allowed or not


def compare(
    in_r: object, in_python: object, tolerance: Tolerance, ignore: Collection[str] = ()
) -> Findings:
    faults = []
    gap = 0.0
    compared = 0
    for part in pairs(in_r, in_python, ignore=ignore):
        if isinstance(part, Mismatch):
            faults.append(Discrepancy(math.inf, f"{part.path}: {part.reason}."))
        elif part.in_r.shape != part.in_python.shape:
            shapes = f"R has {_shape(part.in_r)}, and Python {_shape(part.in_python)}"
            cause = likely_cause(part.in_r, part.in_python, tolerance)
            faults.append(Discrepancy(math.inf, f"{part.path}: {shapes}.", cause))
        else:
            compared += part.in_r.size
            gap = max(gap, gaps(part.in_r, part.in_python).max(initial=0))
            wrong = tolerance.exceeded(part.in_r, part.in_python)
            if wrong.any():
                faults.append(_values_differ(part, wrong, tolerance))
    if not faults and not compared:
        faults.append(
            Discrepancy(math.inf, "nothing was compared: both results are empty, NULL or ignored.")
        )
    faults.sort(key=lambda fault: -fault.gap)
    return Findings(faults, float(max([gap, *(fault.gap for fault in faults)])))


def _values_differ(pair: Pair, wrong: Array, tolerance: Tolerance) -> Discrepancy:
    path, in_r, in_python = pair
    gap = np.where(wrong, gaps(in_r, in_python), 0)
    at = np.unravel_index(gap.argmax(), gap.shape)
    place = f"[{', '.join(str(i + 1) for i in at)}]" if gap.size > 1 else ""
    text = f"{path}{place}: R has {_value(in_r[at])}, and Python {_value(in_python[at])}"
    if math.isfinite(gap[at]):
        allowed = tolerance.allowed(in_r)[at]
        text += f", a difference of {gap[at]:.2g} where {allowed:.2g} is allowed"
    if gap.size > 1:
        text += f". {wrong.sum()} of {gap.size} values differ"
        text += ", this one the most" if math.isfinite(gap[at]) else ""
    cause = likely_cause(in_r, in_python, tolerance)
    if is_numeric(in_r) != is_numeric(in_python):
        cause = (
            "text against numbers. A factor's levels are text, even where they look like numbers."
        )
    return Discrepancy(float(gap[at]), f"{text}.", cause)


def _value(value: object) -> str:
    if value is None:
        return "NA"
    return f"{value!r:.80}" if type(value) is str else str(value)


def _shape(values: Array) -> str:
    if values.ndim == 1:
        return f"a vector of length {len(values)}"
    return f"a {' x '.join(map(str, values.shape))} {'matrix' if values.ndim == 2 else 'array'}"
