"""A description of an object, in the manner of R's ``str``."""

import json
from typing import Any

import pandas as pd

from rnnport.r.factors import level_text
from rnnport.r.text import number_text

MAX_ITEMS = 99
_TYPES = {"i": "int", "u": "int", "f": "num", "b": "logi", "c": "cplx", "m": "difftime"}


def structure(value: Any) -> list[str]:
    """The lines of the description.

    >>> structure(pd.DataFrame({"x": [1.5, None]}))
    ["'data.frame': 2 obs. of 1 variable:", ' $ x: num  1.5 NA  (1 missing)']
    """
    if value is None:
        return ["NULL"]
    if isinstance(value, pd.DataFrame):
        rows, columns = value.shape
        kind = "matrix" if "r_array" in value.attrs else "'data.frame'"
        head = f"{kind}: {rows} obs. of {columns} variable{'s' * (columns != 1)}:"
        return [head, *_members(list(pd.DataFrame(value).items()))]
    if isinstance(value, dict | list):
        items = value.items() if isinstance(value, dict) else [("", item) for item in value]
        return [f"List of {len(value)}", *_members(list(items))]
    if isinstance(value, bytes):
        return [f"raw [1:{len(value)}] {value[:10].hex(' ')}"]
    shape = ", ".join(f"1:{n}" for n in value.shape)
    flat = value if value.ndim == 1 else getattr(value, "values", value).ravel("F")
    return [_vector(pd.Series(flat), f"[{shape}]")]


def _members(items: list[tuple[Any, Any]]) -> list[str]:
    shown, lines = items[:MAX_ITEMS], []
    width = max((len(str(name)) for name, _ in shown), default=0)
    for name, item in shown:
        first, *rest = [_vector(item, "")] if isinstance(item, pd.Series) else structure(item)
        lines += [f" $ {name!s:{width}}: {first}", *(f"  ..{line}" for line in rest)]
    return lines + [f" [{len(items) - MAX_ITEMS} more]"] * (len(items) > MAX_ITEMS)


def _quoted(text: Any) -> str:
    return json.dumps(str(text)[:40], ensure_ascii=False)


def _vector(values: pd.Series, shape: str) -> str:
    head, kind = values.iloc[:10], values.dtype.kind
    if isinstance(values.dtype, pd.CategoricalDtype):
        levels, ordered = values.cat.categories, values.cat.ordered
        named = ("<" if ordered else ",").join(
            [*map(_quoted, levels[:4]), *[".."] * (len(levels) > 4)]
        )
        label = f"{'Ord.factor' if ordered else 'Factor'} w/ {len(levels)} levels {named}:"
        words = [str(code + 1) if code >= 0 else "NA" for code in head.cat.codes]
    elif kind == "O" and any(map(pd.api.types.is_list_like, head)):
        return f"List of {len(values)}"
    else:
        label = f"{_TYPES.get(kind, 'chr')} {shape}"
        if kind == "M":
            label = f"{'POSIXct' if values.dt.tz else 'Date'} {shape}"
        write = {"f": lambda x: number_text(x, 4), "O": _quoted}.get(kind, level_text)
        words = ["NA" if pd.isna(x) else write(x) for x in head.iloc[: 4 if kind in "OMm" else 10]]
    missing = values.isna().sum()
    more = ["..."] * (len(values) > len(words))
    return " ".join([label, *words, *more]) + (f"  ({missing} missing)" if missing else "")
