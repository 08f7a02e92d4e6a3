"""Pairing the parts of two nested results, down to plain arrays."""

import dataclasses
import keyword
import reprlib
from collections import Counter
from collections.abc import Iterator, Mapping
from types import SimpleNamespace
from typing import NamedTuple, TypeGuard

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionArray

from rnnport.arrays import Array
from rnnport.crosscheck.values import plain_array
from rnnport.r.factors import level_text


class Pair(NamedTuple):
    path: str  # as R would write it: result$layers[[2]]
    in_r: Array
    in_python: Array


class Mismatch(NamedTuple):
    """Two parts that cannot be paired."""

    path: str
    reason: str


def python_name(name: str) -> str:
    """
    >>> python_name("n.hidden"), python_name("lambda")
    ('n_hidden', 'lambda_')
    """
    return name.replace(".", "_") + "_" * keyword.iskeyword(name)


def pairs(in_r: object, in_python: object, path: str = "result") -> Iterator[Pair | Mismatch]:
    if in_r is None or in_python is None:
        if in_r is not None and _is_one_na(in_r):
            yield Pair(path, np.array([np.nan]), np.array([np.nan]))
        elif in_r is not in_python:
            yield _unlike(in_r, in_python, path)
    elif _holds_numbers(in_r) and (ours := _vector(in_python, len(in_r))) is not None:
        yield Pair(path, np.concatenate(in_r), ours)  # one vector shows a pattern; its items don't
    elif _is_list(in_r) or _is_record(in_python) or _is_mixed(in_r):
        yield from _items(in_r, in_python, path)
    else:
        yield from _labels(in_r, in_python, path)
        theirs, ours = plain_array(in_r), plain_array(in_python)
        if theirs is None or ours is None:
            yield _unlike(in_r, in_python, path)
            return
        if _without_column(theirs).shape == _without_column(ours).shape:
            theirs, ours = _without_column(theirs), _without_column(ours)
        yield Pair(path, theirs, ours)


def _holds_numbers(value: object) -> TypeGuard[list[Array]]:
    """Whether it is a list of single numbers, such as lapply gives."""
    return isinstance(value, list) and all(
        isinstance(item, np.ndarray) and item.shape == (1,) and item.dtype.kind in "if"
        for item in value
    )


def _vector(value: object, length: int) -> Array | None:
    array = plain_array(value) if length > 1 else None
    return array if array is not None and array.shape == (length,) else None


def _is_one_na(value: object) -> bool:
    array = None if _is_list(value) else plain_array(value)
    return array is not None and array.size == 1 and bool(pd.isna(array).all())


def _is_record(value: object) -> bool:
    return isinstance(value, Mapping | SimpleNamespace) or dataclasses.is_dataclass(value)


def _is_list(value: object) -> bool:
    if isinstance(value, pd.Series) and value.dtype == object:
        return not all(map(pd.api.types.is_scalar, value))
    return _is_record(value) or isinstance(value, list | tuple)


def _is_mixed(value: object) -> bool:
    """A frame of plain numbers is compared as a matrix, and any other column by column."""
    return isinstance(value, pd.DataFrame) and (
        value.dtypes.nunique() > 1 or any(isinstance(t, pd.CategoricalDtype) for t in value.dtypes)
    )


def _fields(value: object) -> list[tuple[str | None, object]] | None:
    """The items of a container, with their names where it has any."""
    if isinstance(value, pd.DataFrame) and _names(value.columns) is None:
        return [(None, column) for _, column in value.items()]
    if isinstance(value, pd.Series) and _names(value.index) is None:
        return [(None, item) for item in value]
    if isinstance(value, Mapping | pd.DataFrame | pd.Series):
        return [(str(name), item) for name, item in value.items()]
    if isinstance(value, SimpleNamespace):
        return list(vars(value).items())
    if dataclasses.is_dataclass(value):
        return [(field.name, getattr(value, field.name)) for field in dataclasses.fields(value)]
    if isinstance(value, list | tuple) or (isinstance(value, np.ndarray) and value.ndim == 1):
        return list(zip(getattr(value, "_fields", [None] * len(value)), value, strict=True))
    return None


def _items(in_r: object, in_python: object, path: str) -> Iterator[Pair | Mismatch]:
    if isinstance(in_r, pd.DataFrame) and isinstance(in_python, np.ndarray):
        in_python = pd.DataFrame(in_python) if in_python.ndim == 2 else in_python
    theirs, ours = _fields(in_r), _fields(in_python)
    if theirs is None or ours is None:
        yield _unlike(in_r, in_python, path)
        return
    if isinstance(in_r, pd.DataFrame) and isinstance(in_python, pd.DataFrame):
        yield from _same_names(in_r.columns, in_python.columns, f"names({path})")
    if all(name is not None for name, _ in theirs + ours):
        names, own = ([python_name(name or "") for name, _ in side] for side in (theirs, ours))
        if Counter(names) != Counter(own):
            shown = [", ".join(str(name) for name, _ in side) for side in (theirs, ours)]
            yield Mismatch(path, "R has the names {:.300}; Python has {:.300}".format(*shown))
            return
        if names != own:
            by_name = dict(zip(own, ours, strict=True))
            ours = [by_name[name] for name in names]
    if len(theirs) != len(ours):
        yield Mismatch(path, f"R has {len(theirs)} items, and Python {len(ours)}")
        return
    for i, ((name, their_item), (_, our_item)) in enumerate(zip(theirs, ours, strict=True), 1):
        yield from pairs(their_item, our_item, f"{path}${name}" if name else f"{path}[[{i}]]")


def _names(index: pd.Index) -> list[str] | None:
    """Numbers are no names: R counts rows from 1, and pandas from 0."""
    return list(index) if index.inferred_type in ("string", "categorical") else None


def _are_other_numbers(in_r: pd.Index, in_python: pd.Index) -> bool:
    """R names groups "4" and "6" where pandas has 4 and 6. Rows may be numbered from 0."""
    if in_python.dtype.kind not in "iuf" or in_python.equals(pd.RangeIndex(len(in_python))):
        return False
    numbers = pd.to_numeric(in_r.astype(str), errors="coerce")
    return not (numbers.hasnans or numbers.equals(in_python + 1))


def _same_names(in_r: pd.Index, in_python: pd.Index, path: str) -> Iterator[Mismatch]:
    theirs, ours = _names(in_r), _names(in_python)
    if theirs and not ours and _are_other_numbers(in_r, in_python):
        ours = list(map(level_text, in_python))
    if theirs and ours and len(theirs) == len(ours):
        for i, (a, b) in enumerate(zip(theirs, ours, strict=True), 1):
            if python_name(str(a)) != python_name(str(b)):
                yield Mismatch(f"{path}[{i}]", f"R has {a!r}, and Python {b!r}")
                return


def _labels(in_r: object, in_python: object, path: str) -> Iterator[Pair | Mismatch]:
    """Names and levels count where both sides have them."""
    if isinstance(in_r, pd.Series | pd.DataFrame) and isinstance(
        in_python, pd.Series | pd.DataFrame
    ):
        kinds = ["names"] if in_r.ndim == 1 else ["rownames", "colnames"]
        for kind, theirs, ours in zip(kinds, in_r.axes, in_python.axes, strict=False):
            yield from _same_names(theirs, ours, f"{kind}({path})")
    a, b = getattr(in_r, "dtype", None), getattr(in_python, "dtype", None)
    if isinstance(a, pd.CategoricalDtype) and isinstance(b, pd.CategoricalDtype):
        if list(a.categories) != list(b.categories):
            yield Pair(f"levels({path})", *(t.categories.to_numpy(object) for t in (a, b)))
        if a.ordered != b.ordered:
            yield Mismatch(path, f"the factor is ordered in {'R' if a.ordered else 'Python'} only")


def _without_column(array: Array) -> Array:
    return array[:, 0] if array.shape[1:] == (1,) else array


def _unlike(in_r: object, in_python: object, path: str) -> Mismatch:
    theirs = "NULL" if in_r is None else "a list" if _is_list(in_r) else _described(in_r)
    return Mismatch(path, f"R has {theirs}, and Python {_described(in_python)}")


def _described(value: object) -> str:
    if value is None:
        return "None"
    shown = value.tolist() if isinstance(value, np.ndarray | ExtensionArray) else value
    return f"{type(value).__name__} {reprlib.repr(shown)}".replace("\n", " ")
