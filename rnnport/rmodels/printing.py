"""Named vectors and matrices as R prints them, at its default of 7 digits and 80 columns."""

import math
from collections.abc import Iterable, Sequence

import pandas as pd

from rnnport.r.formula.syntax import deparse, parse
from rnnport.r.text import number_text

DIGITS = 7
WIDTH = 80


class Printed(str):
    """Text that shows itself at the prompt, as an R summary does."""

    def __repr__(self) -> str:
        return str(self)


def call_text(function: str, formula: str | None, **others: str | float | None) -> str:
    """The call as R code, with the arguments that are not None."""
    arguments = {"formula": formula and deparse(parse(formula)), **others}
    given = (f"{name} = {value}" for name, value in arguments.items() if value is not None)
    return f"{function}({', '.join(given)})"


def formatted(values: Iterable[float], digits: int = DIGITS) -> list[str]:
    """R's ``format``: one notation and one width, in which every value has its digits."""
    values = [float(value) + 0.0 for value in values]  # without negative zeros
    decimals = places = 0
    for value in filter(math.isfinite, values):
        mantissa, exponent = f"{abs(value):.{digits - 1}e}".split("e")
        needed = len(mantissa.rstrip("0")) - 2
        decimals = max(decimals, needed - int(exponent))
        places = max(places, needed)
    fixed, scientific = (
        [format(v, spec) if math.isfinite(v) else number_text(v) for v in values]
        for spec in (f".{decimals}f", f".{places}e")
    )
    texts = min(fixed, scientific, key=_widest)
    width = _widest(texts)
    return [text.rjust(width) for text in texts]


def vector_lines(names: Sequence[str], texts: Sequence[str]) -> list[str]:
    width = _widest([*names, *texts])
    across = max(1, WIDTH // (width + 1))
    return [
        "".join(cell.rjust(width) + " " for cell in row[start : start + across])
        for start in range(0, len(names), across)
        for row in (names, texts)
    ]


def table_lines(table: pd.Series | pd.DataFrame, digits: int = DIGITS) -> list[str]:
    if isinstance(table, pd.Series):
        return vector_lines(list(table.index), formatted(table, digits))
    margin = [label.ljust(_widest(table.index)) for label in ["", *table.index]]
    pages = [margin]
    for name, values in table.items():
        cells = [str(name), *formatted(values, digits)]
        width = 1 + _widest(cells)
        if pages[-1] is not margin and len(pages[-1][0]) + width >= WIDTH:
            pages.append(margin)
        pages[-1] = [line + cell.rjust(width) for line, cell in zip(pages[-1], cells, strict=True)]
    return [line for page in pages for line in page]


def _widest(texts: Iterable[str]) -> int:
    return max(map(len, texts), default=0)
