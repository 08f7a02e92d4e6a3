"""One variable of a formula, and the columns that it becomes."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from rnnport.arrays import Array
from rnnport.r.factors import NA_LEVEL, distinct, level_text, recoded
from rnnport.r.formula import polynomials
from rnnport.r.formula.contrasts import Contrasts, ContrastTable, polynomial_suffixes, table_of
from rnnport.r.formula.syntax import Call, Name, Node
from rnnport.r.formula.values import Value
from rnnport.r.text import number_text

MISSING = -1
UNSEEN = -2
LOGICAL_LEVELS = ("FALSE", "TRUE")
_KEEP_LABELS = ("I", "(", "factor", "as.factor", "ordered", "as.ordered")  # given one argument


@dataclass
class Variable:
    """Its `values` are (columns, rows) of numbers or, if it has levels, a code for each row."""

    label: str  # R's spelling of the expression
    node: Node  # what is evaluated: the expression, with the constants that it learned
    kind: str  # of its values; see kind_of
    levels: list[str] | None = None  # None for numbers
    ordered: bool = False
    contrasts: ContrastTable | None = None  # None: treatment, or exact polynomials if ordered
    names: list[str] | None = None  # a matrix's column names, "" where it has none

    @property
    def source(self) -> str | None:
        """The frame's column whose values are this variable's levels, if there is one."""
        node = self.node
        while isinstance(node, Call) and node.args:
            keeps_labels = node.function in _KEEP_LABELS and len(node.args) == 1
            if not (keeps_labels or node.function == "relevel"):
                return None
            node = node.args[0]
        return node.text if isinstance(node, Name) else None

    @property
    def has_treatment_contrasts(self) -> bool:
        return self.levels is not None and not self.ordered and not self.contrasts

    def set_contrasts(self, contrasts: Contrasts) -> None:
        if self.levels is None:
            raise ValueError(f"contrasts apply to factors, and {self.label} is not one")
        if isinstance(contrasts, str) and contrasts == "contr.treatment":
            self.contrasts = None
            self.ordered = False
        else:
            self.contrasts = table_of(contrasts, self.suffixes(False), self.label)

    def read(self, value: Value) -> Array:
        """Numbers with NaN where missing, or codes with MISSING and UNSEEN."""
        if self.levels is not None:
            return self._codes(value, self.levels)
        try:
            rows = value.rows()
        except ValueError as error:
            raise ValueError(f"{self.label}: {error}") from None
        if len(rows) != len(self.names or [""]):
            raise ValueError(f"{self.label} gives {len(rows)} columns, unlike in training")
        return rows

    def _codes(self, value: Value, levels: list[str]) -> Array:
        if self.kind == "logical" and value.kind in ("logical", "number"):
            x = value.numbers
            return np.select([x == 0, x == 1, np.isnan(x)], [0, 1, MISSING], UNSEEN)
        codes, found = distinct(value.series())
        texts = [level_text(item) for item in found]
        if not set(texts) <= set(levels):
            texts = _matched_as_numbers(texts, levels)
        return recoded(codes, texts, levels, UNSEEN)

    def missing(self, values: Array) -> Array:
        """For each row, whether it has no value."""
        return np.isnan(values).any(axis=0) if self.levels is None else values == MISSING

    def infinite(self, values: Array) -> Array:
        return np.isinf(values).any(axis=0) if self.levels is None else np.zeros(len(values), bool)

    def unseen(self, values: Array) -> Array:
        return np.zeros(values.shape[1], bool) if self.levels is None else values == UNSEEN

    def is_usable(self, values: Array) -> bool:
        """Whether no row is missing, infinite or unseen."""
        return bool((np.isfinite(values) if self.levels is None else values >= 0).all())

    def suffixes(self, contrast: bool) -> list[str]:
        """What follows the label in each column's name: by contrasts, or for every level."""
        if self.levels is None:
            if self.names is None or len(self.names) == 1:
                return [""]
            return self.names if any(self.names) else [str(k + 1) for k in range(len(self.names))]
        names = ["NA" if level is NA_LEVEL else level for level in self.levels]
        if not contrast:
            return names
        if self.contrasts:
            return [name for name, _ in self.contrasts]
        return polynomial_suffixes(len(names)) if self.ordered else names[1:]

    def columns(self, values: Array, contrast: bool) -> Array:
        """(columns, rows), with NaN for a level that is missing or unseen."""
        if self.levels is None:
            return values
        if contrast and not self.has_treatment_contrasts:
            columns = self._contrast_matrix(len(self.levels)).take(values, axis=1, mode="clip")
        else:
            shown = np.arange(1 if contrast else 0, len(self.levels), dtype=values.dtype)
            columns = values == shown[:, None]
        return columns if self.is_usable(values) else np.where(values < 0, np.nan, columns)

    def _contrast_matrix(self, n_levels: int) -> Array:
        if self.contrasts:
            return np.array([row for _, row in self.contrasts], float)
        return polynomials.contrasts(n_levels, like_r=False)


def _matched_as_numbers(texts: list[str], levels: list[str]) -> list[str]:
    """Whole numbers may arrive as floats, and R writes 100000 or 1e+05 by a number's type."""
    numbers = pd.to_numeric(pd.Series(levels), errors="coerce")
    if numbers.isna().any() or not numbers.is_unique:
        return texts
    by_value = dict(zip(map(number_text, numbers), levels, strict=True))
    return [by_value.get(_as_number(text), text) for text in texts]


def _as_number(text: str) -> str:
    try:
        return number_text(float(text))
    except ValueError:
        return text
