"""One variable of a formula, and the columns that it becomes."""

from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import numpy as np
import pandas as pd

from rnnport.arrays import Array
from rnnport.r.factors import NA_LEVEL, distinct, level_text, recoded
from rnnport.r.formula.evaluation import Evaluator
from rnnport.r.formula.syntax import Node, parse
from rnnport.r.text import number_text

MISSING, UNSEEN = -1, -2
MAX_ORDERED_LEVELS = 95


@cache
def polynomial(n: int) -> Array:
    """``contr.poly``: orthonormal polynomials of degree 1 to n - 1 on n even steps, one a row."""
    # R factorises a table of powers, which loses digits as n grows. This recurrence does not.
    x = np.arange(n) - (n - 1) / 2
    basis = np.full((n, n), n**-0.5)
    for degree in range(1, n):
        row = x * basis[degree - 1]
        for _ in range(2):
            row -= (basis[:degree] @ row) @ basis[:degree]
        basis[degree] = row / np.linalg.norm(row)
    return basis[1:]


@dataclass
class Variable:
    label: str  # R's spelling of the expression
    levels: list[str] | None = None  # None for a number
    ordered: bool = False
    contrasts: list[tuple[str, list[float]]] | None = None  # a factor's own, from R

    @cached_property
    def node(self) -> Node:
        return parse(self.label)

    def read(self, evaluator: Evaluator) -> Array:
        """Numbers with NaN where missing, or codes with MISSING and UNSEEN."""
        if self.levels is None:
            with np.errstate(all="ignore"):
                return evaluator.numbers(self.node)
        values = evaluator.series(self.node)
        codes, found = distinct(values)
        texts, levels = [level_text(value) for value in found], self.levels
        if not set(texts) <= set(levels):
            # Whole numbers may arrive as floats, and 100000 is "100000" or "1e+05" by its type.
            numbers = pd.to_numeric(pd.Series(levels), errors="coerce")
            if numbers.notna().all() and numbers.is_unique:
                by_value = dict(zip(map(number_text, numbers), levels, strict=True))
                texts = [by_value.get(_as_number(text), text) for text in texts]
        return recoded(codes, texts, levels, UNSEEN)

    def suffixes(self, contrast: bool) -> list[str]:
        if self.levels is None:
            return [""]
        names = ["NA" if level is NA_LEVEL else level for level in self.levels]
        if not contrast:
            return names
        if self.contrasts:
            return [name for name, _ in self.contrasts]
        if self.ordered:
            return [".L", ".Q", ".C", *(f"^{k}" for k in range(4, len(names)))][: len(names) - 1]
        return names[1:]

    def columns(self, values: Array, contrast: bool, out: Any = None) -> Array:
        """The variable's columns, one a row."""
        if self.levels is None:
            return np.positive(values[None], out)
        n = len(self.levels)
        if contrast and (self.contrasts or self.ordered):
            table = np.array([row for _, row in self.contrasts or ()] or polynomial(n))
            return table.take(values, axis=1, out=out, mode="clip")
        return np.equal(values, np.arange(int(contrast), n, dtype=values.dtype)[:, None], out)


def _as_number(text: str) -> str:
    try:
        return number_text(float(text))
    except ValueError:
        return text


def stored_contrasts(attribute: Any, n_levels: int) -> list[tuple[str, list[float]]] | None:
    """Read the contrasts attribute that a factor had in R: a matrix, or a function's name."""
    n = n_levels
    match attribute:
        case {"values": values, "attributes": {"dim": [rows, width]}} if rows == n:
            table = np.array(values, float).reshape(width, n)
            names = attribute["attributes"].get("dimnames", {"items": [None, None]})["items"][1]
        case ["contr.treatment"]:
            return None
        case ["contr.poly"]:
            table, names = polynomial(n), Variable("", [""] * n, True).suffixes(True)
        case ["contr.sum"]:
            table, names = np.eye(n)[:-1] - np.eye(n)[-1], None
        case ["contr.helmert"]:
            table, names = (np.diag(np.arange(n)) - np.tri(n, k=-1))[1:], None
        case [str(name)]:
            raise NotImplementedError(f"the contrasts {name!r}, set in R, are not implemented")
        case _:
            return None
    names = names or [str(k + 1) for k in range(len(table))]
    return list(zip(names, table.tolist(), strict=True))
