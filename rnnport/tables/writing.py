"""CSV output in which text stays text."""

import re

import numpy as np
import pandas as pd

from rnnport.r.factors import distinct, level_text
from rnnport.tables.values import MISSING

_NUMBER = r"[-+](\d+\.?\d*|\.\d+|Inf|inf)([eE][-+]?\d+)?\Z"
# Apostrophes that the text already has get one more, so that reading can take one off.
_FORMULA = re.compile(rf"'*(?!{_NUMBER})(\s*[=+\-@].|[\t\r])", re.DOTALL)


def inert(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run as a formula.

    >>> inert("=1+1"), inert("-1"), inert("a=b")
    ("'=1+1", '-1', 'a=b')
    """
    return "'" + text if _FORMULA.match(text) else text


def original(text: str) -> str:
    """The text that `inert` was given.

    >>> original("'-ve"), original("'tis")
    ('-ve', "'tis")
    """
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text


def quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"' if re.search('[",;\t\r\n]', text) else text


def csv_bytes(
    frame: pd.DataFrame, header: bool = True, missing: str = "", raw: bool = False
) -> bytes:
    """pandas' writer is slower, and cannot quote the text NA while leaving a gap's NA bare."""

    def cell(value: object) -> str:
        text = level_text(value) if raw else inert(level_text(value))
        return f'"{text}"' if text in MISSING else quoted(text)

    def texts(column: pd.Series) -> list[str]:
        if column.dtype.kind in "Ob":
            codes, found = distinct(column)
            return np.array([*map(cell, found), missing], object)[codes].tolist()
        values = column if column.dtype in (float, int) else column.astype(str)
        return list(map(str, np.where(column.isna(), missing, values.to_numpy(object)).tolist()))

    columns = [texts(column) for _, column in pd.DataFrame(frame).items()]
    lines = list(map(",".join, zip(*columns, strict=True)))
    if header:
        lines.insert(0, ",".join(cell(str(name)) for name in frame.columns))
    # A lone empty cell is quoted, or it would be a blank line.
    return "".join([(line or '""') + "\n" for line in lines]).encode()
