"""R's factors as pandas Categoricals, whose categories are R's levels: always strings."""

import numbers
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from rnnport.arrays import Array
from rnnport.r.text import number_text


class NALevel(str):
    """The level that R's ``addNA`` makes. pandas allows no missing category."""

    def __reduce__(self) -> str:
        return "NA_LEVEL"  # a copy is the same object


NA_LEVEL = NALevel("<NA>")


def collated(words: Iterable[str]) -> list[str]:
    """Sort as R does with ICU in an English locale, whatever this process's locale is."""
    import icu

    key = icu.Collator.createInstance(icu.Locale.getRoot()).getSortKey
    return sorted(words, key=lambda word: (key(word), word))


def level_text(value: Any) -> str:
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
        return str(value.tz_localize(None)).removesuffix(" 00:00:00")
    return str(value)


def as_vector(values: Any) -> pd.Series:
    if isinstance(values, pd.DataFrame) and values.shape[1] == 1:
        return values.iloc[:, 0]
    if isinstance(values, np.ndarray) and values.shape[1:] == (1,):
        values = values[:, 0]
    if getattr(values, "ndim", 1) > 1:
        raise ValueError(f"expected one column of values; got shape {values.shape}")
    return values if isinstance(values, pd.Series) else pd.Series(values)


def distinct(values: pd.Series) -> tuple[Array, list[Any]]:
    """Codes (-1 where missing) and the values that they stand for, in no special order."""
    if isinstance(values.dtype, pd.CategoricalDtype):
        return values.array.codes, list(values.array.categories)
    try:
        codes, found = pd.factorize(values)
    except TypeError:
        raise TypeError(f"{values.name or 'a factor'} cannot hold lists or arrays") from None
    return codes, list(found.to_numpy() if values.dtype == np.float32 else found)


def recoded(codes: Array, texts: Sequence[str], levels: Sequence[str], absent: int = -1) -> Array:
    """Turn codes into `texts` into codes into `levels`."""
    place = {level: i for i, level in enumerate(levels)}
    return np.array([*(place.get(text, absent) for text in texts), -1], np.int32)[codes]


def from_codes(codes: Array, levels: Sequence[str], ordered: bool = False) -> pd.Categorical:
    plain = not any(isinstance(level, NALevel) for level in levels)
    categories = pd.Index(levels, dtype=str if plain else object)
    return pd.Categorical.from_codes(codes, categories, ordered)


def as_factor(values: Any) -> pd.Categorical:
    """R's ``as.factor``: like `factor`, but a factor keeps its unused levels."""
    vector = as_vector(values)
    codes, found = distinct(vector)
    texts = [level_text(value) for value in found]
    is_factor = isinstance(vector.dtype, pd.CategoricalDtype)
    if is_factor:
        levels = texts
    elif all(isinstance(value, numbers.Real | np.bool_ | pd.Timestamp) for value in found):
        levels = [texts[i] for i in sorted(range(len(found)), key=found.__getitem__)]
    else:
        levels = collated(texts)
    levels = list(dict.fromkeys(levels))  # numbers that agree to 15 digits are one level
    return from_codes(recoded(codes, texts, levels), levels, is_factor and vector.dtype.ordered)


def factor(
    values: Any, levels: Iterable[Any] | None = None, ordered: bool | None = None
) -> pd.Categorical:
    """R's ``factor``. Values that are not among `levels` become missing.

    >>> list(factor(["b", "A", "a", "B"]).categories)
    ['a', 'A', 'b', 'B']
    """
    result = as_factor(values)
    if levels is None:
        result = result.remove_unused_categories()
    else:
        wanted = [level_text(level) for level in levels]
        if len(set(wanted)) < len(wanted):
            raise ValueError(f"levels must not repeat; got {wanted}")
        codes = recoded(result.codes, list(result.categories), wanted)
        result = from_codes(codes, wanted, result.ordered)
    return result if ordered is None else result.as_ordered() if ordered else result.as_unordered()


def complete_cases(frame: Any) -> Array:
    """For each row, whether none of its values is missing."""
    return pd.DataFrame(frame).notna().to_numpy(bool).all(axis=1)


def table(a: Any, b: Any = None, dnn: Sequence[str] | None = None) -> Any:
    """Count the levels of `a`, in a Series, or of `a` by `b`, in a DataFrame.

    As in R, missing values are left out and a factor's unused levels are kept.
    `dnn` names the axes.
    """
    given = [a] if b is None else [a, b]
    factors = [as_factor(values) for values in given]
    if len(factors[0]) != len(factors[-1]):
        raise ValueError(f"a and b must be equally long; got {len(factors[0])} and {len(b)}")
    names: Sequence[Any] = dnn or [getattr(values, "name", None) for values in given]
    axes = [f.categories.rename(name) for f, name in zip(factors, names, strict=True)]
    shape = [len(axis) for axis in axes]
    codes = np.array([f.codes for f in factors], np.int64)
    counts = np.zeros(shape, np.int64)
    np.add.at(counts, tuple(codes[:, (codes >= 0).all(axis=0)]), 1)
    return pd.Series(counts, *axes) if b is None else pd.DataFrame(counts, *axes)
