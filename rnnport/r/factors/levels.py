"""R's factors as pandas Categoricals, whose categories are R's levels: always strings."""

import math
import numbers
import re
from collections.abc import Sequence
from contextlib import suppress

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rnnport.arrays import Array
from rnnport.checks import flag
from rnnport.r.collation import collated
from rnnport.r.factors.vectors import as_vector, distinct, flattened
from rnnport.r.text import number_text


class NALevel(str):
    """The level that R's ``addNA`` makes. pandas allows no missing category."""

    def __reduce__(self) -> str:
        return "NA_LEVEL"  # a copy is the same object


NA_LEVEL = NALevel("<NA>")


def level_text(value: object) -> str:
    """R's ``as.character`` of one value."""
    if isinstance(value, str):
        return value if isinstance(value, NALevel) else str(value)
    if isinstance(value, bool | np.bool_):
        return "TRUE" if value else "FALSE"
    if isinstance(value, numbers.Integral):
        return str(value)
    if isinstance(value, np.float32):
        value = float(str(value))
    if isinstance(value, numbers.Real):
        return number_text(float(value))
    if isinstance(value, pd.Timestamp):
        text = str(value.tz_localize(None)).removesuffix(" 00:00:00")
        return text.rstrip("0") if "." in text else text
    return str(value)


def recoded(codes: Array, texts: Sequence[str], levels: Sequence[str], absent: int = -1) -> Array:
    """Turn codes into `texts` into codes into `levels`."""
    place = {level: i for i, level in enumerate(levels)}
    return np.array([*(place.get(text, absent) for text in texts), -1], np.int32).take(codes)


def from_codes(codes: Array, levels: Sequence[str], ordered: bool = False) -> pd.Categorical:
    plain = not any(isinstance(level, NALevel) for level in levels)
    categories = pd.Index(levels, dtype=str if plain else object)
    return pd.Categorical.from_codes(codes, categories, ordered)


def as_factor(values: object) -> pd.Categorical:
    """R's ``as.factor``: like `factor`, but a factor keeps its unused levels."""
    held = values.array if isinstance(values, pd.Series) else values
    if isinstance(held, pd.Categorical) and held.categories.dtype == "str":
        return held.copy()
    vector = values if isinstance(values, np.ndarray) else as_vector(values)
    codes, found = distinct(vector)
    texts = [level_text(value) for value in found]
    kind = vector.dtype if isinstance(vector.dtype, pd.CategoricalDtype) else None
    # Numbers that agree to 15 digits are one level.
    levels = list(dict.fromkeys(_in_order(found, texts) if kind is None else texts))
    return from_codes(recoded(codes, texts, levels), levels, kind is not None and kind.ordered)


def _in_order(values: list[object], texts: list[str]) -> list[str]:
    """Numbers, times and durations go by value. Text, and so any mixture, goes by R's collation."""
    if not any(isinstance(value, str) for value in values):
        with suppress(TypeError):
            return [texts[i] for i in np.fromiter(values, object).argsort(kind="stable")]
    return collated(texts)


def factor(
    x: ArrayLike,
    levels: ArrayLike | None = None,
    labels: ArrayLike | None = None,
    *,
    exclude: ArrayLike | None = math.nan,
    ordered: bool | None = None,
) -> pd.Categorical:
    """R's ``factor``: a pandas Categorical whose categories, R's levels, are always text.

    Parameters
    ----------
    x : vector
    levels : vector, optional
        The values to keep, in order. Others become missing. By default they are all of the values:
        numbers and times by size, and text as R sorts it in an English locale.
    labels : vector, optional
        New names for the levels. Equal labels merge their levels.
    exclude : vector or None
        Values that make no level. None makes missing values the level "<NA>".
    ordered : bool, optional
        Whether the levels have an order. By default they do if those of `x` did.

    Returns
    -------
    pandas.Categorical

    Examples
    --------
    >>> list(factor(["b", "A", "a", "B"]).categories)
    ['a', 'A', 'b', 'B']
    >>> factor([0, 1, 1], [0, 1], ["no", "yes"]).tolist()
    ['no', 'yes', 'yes']
    """
    vector = flattened(x)
    given = as_factor(vector)
    plain = levels is None and labels is None and exclude is math.nan and ordered is None
    if plain and vector.dtype.name != "category":
        return given
    texts = [*given.categories, NA_LEVEL]  # the code -1 is the last
    if levels is None:
        used = np.bincount(given.codes + np.intp(1), minlength=len(texts))
        used = np.roll(used, -1)  # the missing values were counted first
        wanted = list(dict.fromkeys(texts[i] for i in np.flatnonzero(used)))
    else:
        wanted = level_texts(list(levels) if isinstance(levels, dict | set) else levels)
        if vector.dtype.kind == "m" and flattened(levels).dtype.kind != "m":
            raise TypeError("durations have no unit here, so their levels must be durations too")
    key = _logical_key if pd.api.types.infer_dtype(vector) in ("boolean", "integer") else _key
    dropped = set() if exclude is None else set(map(key, level_texts(exclude)))
    wanted = [level for level in wanted if key(level) not in dropped]
    if labels is None and len(set(wanted)) < len(wanted):
        raise ValueError(f"levels must not repeat; got {wanted}")
    names = wanted if labels is None else _labels(labels, len(wanted))
    final = {name: code for code, name in enumerate(dict.fromkeys(names))}
    pairs = [(level, final[name]) for level, name in zip(wanted, names, strict=True)]
    pairs.reverse()  # of two equal levels, the first counts
    place = {key(level): code for level, code in pairs} | dict(pairs)
    codes = np.array([place.get(text, place.get(key(text), -1)) for text in texts], np.int32)
    is_ordered = given.ordered if ordered is None else flag(ordered, "ordered")
    return from_codes(codes.take(given.codes), list(final), is_ordered)


def level_texts(values: object) -> list[str]:
    """R's ``as.character`` of a vector, with NA_LEVEL for a missing value."""
    codes, found = distinct(flattened(values))
    texts = [*map(level_text, found), NA_LEVEL]
    return [texts[code] for code in codes]


def _key(text: str) -> str:
    """Python's 100000 may be R's double, which is written 1e+05. Either must match the other."""
    is_round = text.endswith("0000") and re.fullmatch(r"-?[1-9]\d{4,14}", text)
    return number_text(float(text)) if is_round else text


def _logical_key(text: str) -> str:
    """R matches logicals and integers by value, so that TRUE is 1."""
    return {"TRUE": "1", "FALSE": "0"}.get(text) or _key(text)


def _labels(labels: object, count: int) -> list[str]:
    if isinstance(labels, bool):
        raise TypeError(f"labels must be text or numbers; did you mean ordered={labels}?")
    names = level_texts(labels)
    if len(names) == count:
        return names
    if len(names) != 1:
        raise ValueError(
            f"labels must hold 1 name or {count}, one for each level; got {len(names)}"
        )
    return [f"{names[0]}{i + 1}" for i in range(count)]
