"""A description of an object, in the manner of R's ``str``."""

import json
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import pandas as pd

from rnnport.r import files
from rnnport.r.factors import level_text
from rnnport.r.files import nodes, periods
from rnnport.r.files.labels import value_labels
from rnnport.r.files.matrix_package import is_sparse
from rnnport.r.files.notes import noted_attribute, noted_columns, series_note
from rnnport.r.files.time_series import TIME
from rnnport.r.text import number_text

MAX_ITEMS = 99  # of one list
MAX_LEVELS = 4  # of lists within lists
MAX_CODE = 70  # characters
_TYPES = {"i": "int", "u": "int", "f": "num", "b": "logi", "c": "cplx", "m": "difftime"}
_EVIDENT = ("factor", "ordered", "Date", "POSIXct", "difftime", "AsIs")  # from the type shown


def structure(value: object, levels: int = MAX_LEVELS) -> list[str]:
    """The lines of the description. Lists within `levels` others are only counted.

    >>> structure(pd.DataFrame({"x": [1.5, None]}))
    ["'data.frame': 2 obs. of 1 variable:", ' $ x: num  1.5 NA  (1 missing)']
    """
    if value is None:
        return ["NULL"]
    if isinstance(value, files.RObject):
        return [_code(value)]
    if isinstance(value, pd.DataFrame):
        return _frame(value, levels)
    if isinstance(value, pd.Series) and series_note(value).get("type") == "list":
        return [f"List of {len(value)}", *_members(list(value.items()), levels)]
    if isinstance(value, dict | list):
        items = value.items() if isinstance(value, dict) else [("", item) for item in value]
        kind = _class(value)
        if isinstance(value, files.S4):
            return [f"S4 object{kind}, with slots", *_members(list(items), levels, "@")]
        return [f"List of {len(value)}{kind}", *_members(list(items), levels)]
    if isinstance(value, bytes):
        return [f"raw [1:{len(value)}] {value[:10].hex(' ')}"]
    return _array(value)


def _array(value: pd.Series) -> list[str]:
    """A Series, or anything else that has a shape."""
    shape = f"[{', '.join(f'1:{n}' for n in value.shape)}]"
    if isinstance(value, pd.Series):
        return [_vector(value, shape), *_times(value.index)]
    if is_sparse(value):
        line = _vector(pd.Series(value.data), f"{shape} sparse, with {value.nnz} stored:")
    else:
        flat = value if value.ndim == 1 else getattr(value, "values", value).ravel("F")
        line = _vector(pd.Series(flat), shape)
    source = getattr(value, "r_node", None)
    if source is None:
        return [line]
    names = [("", axis and np.array(axis)) for axis in value.dimnames]
    named = [" - dimnames:", *_members(names, 1)] if any(value.dimnames) else []
    return [f"'{source.attributes['class'].words[0]}' {line}", *named]


def _class(value: object) -> str:
    names = files.classes(value)
    return f" of class '{names[0]}'" if names else ""


def _code(value: files.RObject) -> str:
    text = " ".join(str(value).split())
    if isinstance(value, files.Environment) and value.names:
        text += f"{_class(value)} with {', '.join(value.names)}"
    elif isinstance(value, files.RCall | files.Symbol):
        text = f"{[*files.classes(value), value.node.type][0]} {text}"
    return text if len(text) <= MAX_CODE else f"{text[:MAX_CODE]} ..."


def _times(index: pd.Index) -> list[str]:
    if index.name != TIME or index.empty:
        return []
    first, last = (
        number_text(t, 7) if isinstance(t, float) else level_text(t) for t in index[[0, -1]]
    )
    zone = f" ({index.tz})" if getattr(index, "tz", None) else ""
    return [f" - time: {first} to {last}{zone}"]


def _frame(frame: pd.DataFrame, levels: int) -> list[str]:
    rows, width = frame.shape
    kind = "matrix" if "r_array" in frame.attrs else "'data.frame'"
    columns = [
        (column.name, _Line(_vector(column, "")) if k < MAX_ITEMS else None)
        for k, column in enumerate(noted_columns(frame))
    ]
    head = f"{kind}: {rows} obs. of {width} variable{'' if width == 1 else 's'}:"
    return [head, *_members(columns, levels), *_times(frame.index)]


class _Line(str):
    """A description that is ready."""


def _members(items: Sequence[tuple[object, object]], levels: int, sign: str = "$") -> list[str]:
    shown = items[:MAX_ITEMS] if levels else []
    lines = []
    width = max((len(str(name)) for name, _ in shown), default=0)
    for name, item in shown:
        first, *rest = [item] if isinstance(item, _Line) else structure(item, levels - 1)
        lines += [f" {sign} {name!s:{width}}: {first}", *(f"  ..{line}" for line in rest)]
    if len(items) > len(shown) > 0:
        lines.append(f" [{len(items) - MAX_ITEMS} more]")
    return lines


def cell_text(value: object) -> str:
    """Bytes as R shows them, a period as lubridate reads it, and an interval as ISO 8601 has it."""
    if isinstance(value, bytes):
        return value.decode("ascii", "backslashreplace")
    if isinstance(value, pd.Interval):
        return f"{value.left.isoformat()}/{value.right.isoformat()}"
    return periods.text(value) if isinstance(value, pd.DateOffset) else level_text(value)


def _quoted(text: object) -> str:
    return json.dumps(cell_text(text)[:40], ensure_ascii=False)


def _vector(values: pd.Series, shape: str) -> str:
    head = values.iloc[:10]
    if isinstance(values.dtype, pd.CategoricalDtype):
        label = _factor_label(values.dtype)
        words = [str(code + 1) if code >= 0 else "NA" for code in head.cat.codes]
    elif values.dtype.kind == "O" and any(map(_is_nested, head)):
        return f"List of {len(values)}"
    else:
        label, words = _first_values(head, shape)
    parts = [*_own_class(values), label, *words]
    if len(values) > len(words):
        parts.append("...")
    text = " ".join(filter(None, parts))
    n_missing = values.isna().sum()
    if n_missing:
        text += f"  ({n_missing} missing)"
    return text + _labels(values)


def _is_nested(item: object) -> bool:
    return isinstance(item, files.RObject) or pd.api.types.is_list_like(item)


def _factor_label(dtype: pd.CategoricalDtype) -> str:
    levels = list(map(_quoted, dtype.categories[:4]))
    if len(dtype.categories) > 4:
        levels.append("..")
    kind, joint = ("Ord.factor", "<") if dtype.ordered else ("Factor", ",")
    return f"{kind} w/ {len(dtype.categories)} levels {joint.join(levels)}:"


def _first_values(head: pd.Series, shape: str) -> tuple[str, list[str]]:
    """The type with the shape, and the values as text. Long ones are fewer."""
    kind = head.dtype.kind
    label = f"{_TYPES.get(kind, 'chr')} {shape}"
    write: Callable[..., str] = level_text
    if kind == "M":
        label = f"{'POSIXct' if head.dt.tz else 'Date'} {shape}"
    elif kind == "f":
        write = partial(number_text, digits=4)
    elif kind == "O" and all(isinstance(x, str | bytes) for x in head.dropna()):
        write = _quoted
    elif kind == "O":
        label = shape
        write = cell_text
    shown = head.iloc[:4] if kind in "OMm" else head
    return label, ["NA" if pd.isna(x) else write(x) for x in shown]


def _own_class(values: pd.Series) -> list[str]:
    names = nodes.words(noted_attribute(values, "class"))
    return [f"'{name}'" for name in names[:1] if name not in _EVIDENT]


def _labels(values: pd.Series) -> str:
    labels = [
        f"{level_text(code)} = {_quoted(text)}" for code, text in value_labels(values).items()
    ]
    return (
        f"  labels: {', '.join(labels[:4])}{', ...' if len(labels) > 4 else ''}" if labels else ""
    )
