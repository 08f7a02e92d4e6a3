"""A package's .tab, .txt and .csv files, read as R's ``data()`` reads them."""

import re
from typing import IO

import numpy as np
import pandas as pd

from rnnport.arrays import Array
from rnnport.r.factors import factor
from rnnport.r.text import valid_names

# R takes either kind of quote and # comments, which no CSV library does in one setting.
_QUOTED = re.compile(r""""(?:[^"\\]|\\.|"")*"|'(?:[^'\\]|\\.)*'""")
_SPACED = re.compile(rf"[ \t]*({_QUOTED.pattern}|[^\s#]*)[ \t]*(?:#.*)?(\r?\n|\Z|)")
_SEMICOLONS = re.compile(
    rf"""((?:{_QUOTED.pattern}|[^;\r\n#"']+|["'])*)(?:#.*)?(?:;|(\r\n?|\n|\Z))"""
)
_LOGICALS = {
    **dict.fromkeys(["T", "TRUE", "true", "True"], True),
    **dict.fromkeys(["F", "FALSE", "false", "False"], False),
}


def read_table(
    stream: IO[bytes], semicolons: bool, name: str, encoding: str | None
) -> pd.DataFrame:
    try:
        header, *rows = _rows(stream.read().decode(encoding or "utf-8-sig"), semicolons) or [[]]
    except UnicodeDecodeError as error:
        raise ValueError(f"cannot read {name}: {error}; name its encoding= (--encoding)") from None
    except (LookupError, EOFError, OSError) as error:
        raise ValueError(f"cannot read {name}: {error}") from None
    # A header that is one name short means that each row starts with its name.
    named = bool(rows) and len(rows[0]) == len(header) + 1
    for i, row in enumerate(rows):
        if len(row) != len(header) + named:
            raise ValueError(f"{name}: row {i + 1} has {len(row)} values for {len(header)} names")
    columns = [[row[k] for row in rows] for k in range(len(header) + named)]
    index = pd.Index(columns.pop(0)) if named else pd.RangeIndex(1, len(rows) + 1)
    names = valid_names([word.strip() for word in header])
    return pd.DataFrame(dict(zip(names, map(_typed, columns), strict=True)), index)


def _rows(text: str, semicolons: bool) -> list[list[str]]:
    rows: list[list[str]] = [[]]
    for match in (_SEMICOLONS if semicolons else _SPACED).finditer(text + "\n"):
        field, end = match.groups()
        if field or (semicolons and (rows[-1] or end is None)):
            # Between separators a quote may open anywhere, but among spaces only at the start.
            is_quoted = semicolons or _QUOTED.fullmatch(field)
            rows[-1].append(_QUOTED.sub(_unquoted, field) if is_quoted else field)
        if end:
            rows.append([])
    return [row for row in rows if row]


def _unquoted(match: re.Match[str]) -> str:
    text = match[0][1:-1].replace('""', '"') if match[0][0] == '"' else match[0][1:-1]
    return re.sub(r"""\\(["'])""", r"\1", text)


def _typed(words: list[str]) -> Array | pd.api.extensions.ExtensionArray:
    """R's ``type.convert``: logical, integer, double, or else a factor."""
    values = pd.Series(words, dtype=object)
    trimmed = values.str.strip()
    missing = trimmed.isin(["NA", ""]).to_numpy()
    known = trimmed[~missing]
    if known.isin(list(_LOGICALS)).all():
        result = trimmed.map(_LOGICALS).astype("boolean")
        return result.array if missing.any() else result.to_numpy(bool)
    try:
        numbers = np.array([float(word.replace("_", "?")) for word in trimmed.mask(missing, "nan")])
    except ValueError:
        return factor(values, sorted(set(words) - {"NA"}))  # data() sorts in the C locale
    if known.str.fullmatch(r"[-+]?\d+").all() and np.nanmax(np.abs(numbers)) < 2**31:
        return pd.array(numbers, "Int64") if missing.any() else numbers.astype(np.int64)
    return numbers
