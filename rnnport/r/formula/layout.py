"""The columns of a model matrix: their order, their names and their values."""

import math
from itertools import accumulate, pairwise, product
from typing import NamedTuple

import numpy as np

from rnnport.arrays import Array
from rnnport.r.formula.terms import contrast_flags
from rnnport.r.formula.variables import Variable

MAX_COLUMNS = 100_000
MAX_CELLS = 4 * 10**9


class TermPart(NamedTuple):
    """One variable's share in one term."""

    position: int  # among the variables
    contrast: bool  # False for a column for every level
    suffixes: list[str]


class ColumnLayout:
    """In an interaction, the first variable changes fastest. For `all_levels`, see Encoding."""

    def __init__(
        self, variables: list[Variable], terms: list[list[int]], intercept: bool, all_levels: bool
    ) -> None:
        self.variables = variables
        self.intercept = intercept
        self.terms: list[list[TermPart]] = []
        is_factor = [variable.levels is not None for variable in variables]
        width = 0
        for term, flags in zip(terms, contrast_flags(terms, is_factor, intercept), strict=True):
            parts = []
            for v, flag in zip(term, flags, strict=True):
                contrast = flag and not (all_levels and variables[v].has_treatment_contrasts)
                parts.append(TermPart(v, contrast, variables[v].suffixes(contrast)))
            width += _width(parts)
            if width > MAX_COLUMNS:
                raise self._too_large(f"{MAX_COLUMNS} columns")
            self.terms.append(parts)
        ends = accumulate(map(_width, self.terms), initial=0)
        self.spans = [slice(start, stop) for start, stop in pairwise(ends)]  # without the intercept
        self.width = width + intercept

    def _too_large(self, limit: str) -> ValueError:
        widest = max(self.variables, key=lambda variable: len(variable.levels or ()))
        reason = f"; {widest.label} has {len(widest.levels)} levels" if widest.levels else ""
        return ValueError(f"the matrix would pass {limit}{reason}")

    def column_parts(self) -> list[list[tuple[Variable, str]]]:
        """For each column but the intercept, its variables, each with the suffix of its name."""
        columns = []
        for parts in self.terms:
            choices = [[(self.variables[p.position], s) for s in p.suffixes] for p in parts]
            columns += [list(reversed(cell)) for cell in product(*reversed(choices))]
        return columns

    def names(self) -> list[str]:
        names = [":".join(v.label + suffix for v, suffix in parts) for parts in self.column_parts()]
        return ["(Intercept)", *names] if self.intercept else names

    @np.errstate(invalid="ignore", over="ignore")
    def matrix(self, values: list[Array], n_rows: int) -> Array:
        """The model matrix, from the values of each variable."""
        if n_rows * self.width > MAX_CELLS:
            raise self._too_large(f"{MAX_CELLS} cells")
        transposed = np.empty((self.width, n_rows))
        transposed[: self.intercept] = 1
        features = transposed[self.intercept :]
        for parts, span in zip(self.terms, self.spans, strict=True):
            if span.start == span.stop:
                continue
            block, *others = [
                self.variables[p.position].columns(values[p.position], p.contrast) for p in parts
            ]
            for columns in others:
                block = (columns[:, None] * block).reshape(len(columns) * len(block), n_rows)
            features[span] = block
        return transposed.T


def _width(parts: list[TermPart]) -> int:
    return math.prod(len(part.suffixes) for part in parts)
