"""CSV output in which text stays text."""

import re
from typing import Any

import numpy as np
import pandas as pd

from rnnport.r.factors import distinct, level_text

_FORMULA = re.compile(r"\s*[=+\-@].|[\t\r]", re.DOTALL)
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")


def inert(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run as a formula.

    >>> inert("=1+1"), inert("-1"), inert("a=b")
    ("'=1+1", '-1', 'a=b')
    """
    return "'" + text if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text


def csv_bytes(frame: pd.DataFrame, header: bool = True, missing: str = "") -> bytes:
    columns: list[Any] = []
    for _, column in pd.DataFrame(frame).reset_index(drop=True).items():
        if column.dtype.kind in "Ob":
            codes, found = distinct(column)
            texts = np.array([*(inert(level_text(value)) for value in found), None], object)
            column = pd.Series(texts[codes], dtype=object)
        columns.append(column)
    names = [inert(str(name)) for name in frame.columns]
    table = pd.DataFrame(dict(enumerate(columns)))
    # Python quotes a cell only for the characters of the line end that it is told of.
    has_return = any("\r" in "".join(c.dropna().unique()) for c in columns if c.dtype == object)
    ending = "\r\n" if has_return or "\r" in "".join(names) else "\n"
    text = table.to_csv(header=header and names, index=False, na_rep=missing, lineterminator=ending)
    return text.encode()
