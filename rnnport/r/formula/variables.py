"""One variable of a formula, and the columns that it becomes."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from rnnport.arrays import Array
from rnnport.checks import surely_finite
from rnnport.r.factors import NA_LEVEL, distinct, level_text, recoded
from rnnport.r.formula import polynomials
from rnnport.r.formula.contrasts import Contrasts, Table, polynomial_suffixes, table_of
from rnnport.r.formula.syntax import Call, Name, Node
from rnnport.r.formula.values import Value
from rnnport.r.text import number_text

MISSING, UNSEEN = -1, -2


@dataclass
class Variable:
    label: str  # R's spelling of the expression
    node: Node  # what is evaluated: the expression, with the constants that it learned
    kind: str  # of its values; see kind_of
    levels: list[str] | None = None  # None for numbers
    ordered: bool = False
    contrasts: Table | None = None  # None for treatment contrasts, or exact polynomials if ordered
    names: list[str] | None = None  # a matrix's column names, "" where it has none

    @property
    def source(self) -> str | None:
        """The frame's column whose values are this variable's levels, if there is one."""
        node = self.node
        while isinstance(node, Call) and node.args:
            same = ("I", "(", "factor", "as.factor", "ordered", "as.ordered")
            if not (node.function == "relevel" or (node.function in same and not node.args[1:])):
                return None
            node = node.args[0]
        return node.text if isinstance(node, Name) else None

    def set_contrasts(self, contrasts: Contrasts) -> None:
        if self.levels is None:
            raise ValueError(f"contrasts apply to factors, and {self.label} is not one")
        if isinstance(contrasts, str) and contrasts == "contr.treatment":
            self.contrasts, self.ordered = None, False
        else:
            self.contrasts = table_of(contrasts, self.suffixes(False), self.label)

    def read(self, value: Value) -> Array:
        """Numbers with NaN where missing, one column a row; or codes with MISSING and UNSEEN."""
        if self.levels is None:
            try:
                rows = value.rows()
            except ValueError as error:
                raise ValueError(f"{self.label}: {error}") from None
            if len(rows) != len(self.names or [""]):
                raise ValueError(f"{self.label} gives {len(rows)} columns, unlike in training")
            return rows
        codes, found = distinct(value.series())
        texts, levels = [level_text(value) for value in found], self.levels
        if not set(texts) <= set(levels):
            # Whole numbers may arrive as floats, and 100000 is "100000" or "1e+05" by its type.
            numbers = pd.to_numeric(pd.Series(levels), errors="coerce")
            if numbers.notna().all() and numbers.is_unique:
                by_value = dict(zip(map(number_text, numbers), levels, strict=True))
                texts = [by_value.get(_as_number(text), text) for text in texts]
        return recoded(codes, texts, levels, UNSEEN)

    def gaps(self, values: Array, or_unusable: bool = False) -> Array:
        """The rows whose value is missing and, if `or_unusable`, infinite or unseen."""
        if self.levels is not None:
            return np.flatnonzero(values < 0 if or_unusable else values == MISSING)
        if surely_finite(values):
            return np.empty(0, np.intp)
        return np.flatnonzero((~np.isfinite(values) if or_unusable else np.isnan(values)).any(0))

    def suffixes(self, contrast: bool) -> list[str]:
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

    def columns(self, values: Array, contrast: bool, out: Array | None = None) -> Array:
        """The variable's columns, one a row."""
        if self.levels is None:
            return np.positive(values, out)
        n = len(self.levels)
        if contrast and (self.contrasts or self.ordered):
            rows = [row for _, row in self.contrasts or ()]
            table = np.array(rows, float) if rows else polynomials.contrasts(n, like_r=False)
            return table.take(values, axis=1, out=out, mode="clip")
        return np.equal(values, np.arange(int(contrast), n, dtype=values.dtype)[:, None], out)


def _as_number(text: str) -> str:
    try:
        return number_text(float(text))
    except ValueError:
        return text
