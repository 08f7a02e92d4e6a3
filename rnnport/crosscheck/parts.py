"""Pairing the parts of two nested results, down to plain arrays."""

import dataclasses
import keyword
import reprlib
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from itertools import compress
from types import SimpleNamespace
from typing import NamedTuple, TypeGuard

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionArray

from rnnport.arrays import Array
from rnnport.crosscheck.values import plain_array
from rnnport.frames import is_table, to_pandas, to_series
from rnnport.r.factors import level_text

type Fields = list[tuple[str | None, object]]  # each item, with its name if it has one


class Pair(NamedTuple):
    path: str  # as R would write it: result$layers[[2]]
    in_r: Array
    in_python: Array


class Mismatch(NamedTuple):
    """Two parts that cannot be paired."""

    path: str
    reason: str


def python_name(name: str) -> str:
    """How Python spells one of R's names.

    >>> python_name("n.hidden"), python_name("lambda")
    ('n_hidden', 'lambda_')
    """
    return f"{name}_" if keyword.iskeyword(name) else name.replace(".", "_")


def pairs(
    in_r: object, in_python: object, path: str = "result", ignore: Collection[str] = ()
) -> Iterator[Pair | Mismatch]:
    """Every pair of arrays in two results, but for the parts that `ignore` names."""
    in_python = _in_pandas(in_r, in_python)
    if in_r is None or in_python is None:
        if in_r is not None and _is_one_na(in_r):
            yield Pair(path, np.array([np.nan]), np.array([np.nan]))
        elif in_r is not in_python:
            yield _unlike(in_r, in_python, path)
    elif _holds_numbers(in_r) and _is_vector(in_python, len(in_r)):
        # One vector shows a pattern, where its items would not.
        yield from pairs(np.concatenate(in_r), in_python, path)
    elif _goes_by_item(in_r, in_python) or _has_ignored_label(in_r, path, ignore):
        yield from _items(in_r, in_python, path, ignore)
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


def _is_vector(value: object, length: int) -> bool:
    array = plain_array(value) if length > 1 else None
    return array is not None and array.shape == (length,)


def _in_pandas(in_r: object, in_python: object) -> object:
    """A table or column of any library as pandas', so that its names and levels are compared."""
    # A dict or a list of dicts may as well stand for R's list.
    is_container = isinstance(in_python, dict | list | tuple)
    is_records = isinstance(in_r, pd.DataFrame) and isinstance(in_python, list | tuple)
    if is_table(in_python) and (is_records or not is_container):
        return to_pandas(in_python)
    return to_series(in_python)


def _goes_by_item(in_r: object, in_python: object) -> bool:
    return _is_list(in_r) or _is_record(in_python) or _is_mixed(in_r)


def _is_ignored(path: str, name: str | None, ignore: Collection[str]) -> bool:
    """Whether an entry of `ignore`, such as call or fit$call, is the end of the part's path."""
    steps = _steps(f"{path}${name}")
    return name is not None and any(steps[-len(end) :] == end for end in map(_steps, ignore))


def _steps(path: str) -> list[str]:
    return [python_name(step) for step in path.split("$")]


def _has_ignored_label(in_r: object, path: str, ignore: Collection[str]) -> bool:
    """Whether a frame has such a column, or a vector such a name."""
    if not ignore or not isinstance(in_r, pd.Series | pd.DataFrame):
        return False
    return any(_is_ignored(path, name, ignore) for name in _names(in_r.axes[-1]) or [])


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


def _fields(value: object) -> Fields | None:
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


def _items(
    in_r: object, in_python: object, path: str, ignore: Collection[str]
) -> Iterator[Pair | Mismatch]:
    is_frame = isinstance(in_r, pd.DataFrame)
    if is_frame and isinstance(in_python, np.ndarray) and in_python.ndim == 2:
        in_python = pd.DataFrame(in_python)
    theirs, ours = _fields(in_r), _fields(in_python)
    if theirs is None or ours is None:
        yield _unlike(in_r, in_python, path)
        return
    theirs, ours = _without_ignored(theirs, ours, path, ignore)
    their_names = [name for name, _ in theirs]
    our_names = [name for name, _ in ours]
    if is_frame and isinstance(in_python, pd.DataFrame):
        yield from _same_names(pd.Index(their_names), pd.Index(our_names), f"names({path})")
    if None not in their_names + our_names:
        matched = _in_order_of(theirs, ours)
        if matched is None:
            shown = [", ".join(map(str, names)) for names in (their_names, our_names)]
            yield Mismatch(path, "R has the names {:.300}; Python has {:.300}".format(*shown))
            return
        ours = matched
    if len(theirs) != len(ours):
        yield Mismatch(path, f"R has {len(theirs)} items, and Python {len(ours)}")
        return
    for i, ((name, their_item), (_, our_item)) in enumerate(zip(theirs, ours, strict=True), 1):
        item_path = f"{path}${name}" if name else f"{path}[[{i}]]"
        yield from pairs(their_item, our_item, item_path, ignore)


def _without_ignored(
    theirs: Fields, ours: Fields, path: str, ignore: Collection[str]
) -> tuple[Fields, Fields]:
    """A port's tuple has no names. It may hold all of R's items, or only those that count."""
    if not ignore:
        return theirs, ours

    def counted(fields: Fields) -> list[bool]:
        return [not _is_ignored(path, name, ignore) for name, _ in fields]

    by_position = len(ours) == len(theirs) and all(name is None for name, _ in ours)
    kept = compress(ours, counted(theirs if by_position else ours))
    return list(compress(theirs, counted(theirs))), list(kept)


def _in_order_of(theirs: Fields, ours: Fields) -> Fields | None:
    """Our items in the order of their names, or None if the names are not the same."""
    wanted = [python_name(str(name)) for name, _ in theirs]
    given = [python_name(str(name)) for name, _ in ours]
    if wanted == given:
        return ours
    if Counter(wanted) != Counter(given):
        return None
    by_name = dict(zip(given, ours, strict=True))
    return [by_name[name] for name in wanted]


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
    if in_r is None:
        theirs = "NULL"
    elif _is_list(in_r):
        theirs = "a list"
    else:
        theirs = _described(in_r)
    return Mismatch(path, f"R has {theirs}, and Python {_described(in_python)}")


def _described(value: object) -> str:
    if value is None:
        return "None"
    shown = value.tolist() if isinstance(value, np.ndarray | ExtensionArray) else value
    return f"{type(value).__name__} {reprlib.repr(shown)}".replace("\n", " ")
