"""From a table to features and labels, with an account of all that was left out."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from rnnport.r.factors import as_factor
from rnnport.r.formula.evaluation import kind_of
from rnnport.tables.inference import read_column, read_labels, settle_case
from rnnport.tables.options import name_key
from rnnport.tables.table import Part

MAX_CLASSES = 1000
_ROW_NAMES = re.compile(r"|X|V1|Unnamed: 0|\.\.\.1|row[._ ]?names?", re.IGNORECASE)
_IDENTIFIER = re.compile(r"(?i:(.*[\W_])?(id|uuid)([\W_].*)?)|.*[a-z](Id|ID)")


@dataclass(frozen=True)
class Choices:
    drop: Sequence[str] = ()
    keep: Sequence[str] = ()
    factor: Sequence[str] = ()
    case: str | None = None


@dataclass
class TrainingSet:
    target: str
    X: pd.DataFrame
    y: pd.Series
    n_rows: int  # before any were dropped
    left_out: dict[str, str] = field(default_factory=dict)  # column: reason
    missing: dict[str, int] = field(default_factory=dict)  # column: rows
    lost_classes: list[str] = field(default_factory=list)  # those with no complete row


def training_set(
    part: Part, target: str, choices: Choices, only: Sequence[str] | None = None
) -> TrainingSet:
    """`only` limits the features. Without it, those that cannot help are found and left out."""
    names = part.names
    at = names.find(target)
    dropped, factors = ({*map(names.find, given)} for given in (choices.drop, choices.factor))
    kept = {*map(names.find, [*choices.keep, *(only or ())])}
    target = names.columns[at]
    y = read_labels(part, at)
    require_classes(y, target)
    left_out, features = {}, {}
    for place, name in enumerate(names.columns):
        if place == at or (only is not None and place not in kept):
            continue
        label = name or f"column {place + 1}"
        if place in dropped:
            left_out[label] = "dropped on request"
            continue
        if place not in kept | factors and (reason := _named_reason(part, place)):
            if name or reason != "empty":  # a trailing separator is no column
                left_out[label] = reason
            continue
        column = (read_labels if place in factors else read_column)(part, place)
        if place not in kept and (reason := useless(column, name, place in factors)):
            left_out[label] = reason
            continue
        if name:
            names.find(name)  # refuses two columns of one name
        features[label] = _checked(part, column, label, choices.case)
    if not features:
        reasons = ", ".join(f"{name} ({why})" for name, why in left_out.items())
        raise ValueError(f"no column is left to learn from{reasons and ': ' + reasons}")
    # In order of name, so that the model does not depend on the order of the file's columns.
    X = pd.DataFrame({name: features[name] for name in sorted(features, key=name_key)})
    y = settle_case(y, target, choices.case) if part.is_text else y
    return _complete(TrainingSet(target, X, y, len(X), left_out))


def require_classes(y: pd.Series, name: str) -> None:
    n_known, n_classes = y.count(), y.nunique()
    if n_classes < 2:
        raise ValueError(f"the target {name!r} needs at least 2 classes; it has {n_classes}")
    fractional = sum(bool(re.fullmatch(r"-?\d*\.\d+", str(v))) for v in y.dropna().unique())
    if n_classes > min(MAX_CLASSES, max(10, n_known / 2)) or fractional > 10:
        raise ValueError(
            f"the target {name!r} has {n_classes} different values in {n_known} rows, so it is a "
            "measurement or an identifier; rnnport predicts classes"
        )


def _named_reason(part: Part, place: int) -> str | None:
    """What can be told before the column is typed, so that an id such as A17 raises no error."""
    name = part.names.columns[place]
    is_first = place == 0 or not name
    if not ((is_first and _ROW_NAMES.fullmatch(name)) or _IDENTIFIER.fullmatch(name)):
        return None
    words = part.words(place)
    n_levels, n_known = words.nunique(), words.count()
    if n_known == 0:
        return "empty"
    if _IDENTIFIER.fullmatch(name):
        return "an identifier" if n_levels > n_known / 2 else None
    says_so = not name or name.lower().startswith(("row", "unnamed", "."))
    fractional = any(re.fullmatch(r"-?\d*[.,]\d+", level) for level in words.cat.categories[:50])
    return (
        "row names"
        if says_so and n_levels == len(words) and (place == 0 or not fractional)
        else None
    )


def useless(column: pd.Series, name: str, is_factor: bool = False) -> str | None:
    n_levels, n_known = column.nunique(), column.count()
    if n_levels < 2:
        return "constant" if n_levels else "empty"
    kind = kind_of(column.rename(name))
    mostly_unique = n_levels == n_known >= 10 or n_levels > max(20, n_known / 2)
    if kind in ("text", "factor") and mostly_unique and not is_factor:
        return "an identifier"
    if kind == "number" and n_levels == len(column) >= 10:
        numbers = column.to_numpy(float)
        counts_rows = numbers[0] in (0, 1) and (np.diff(numbers) == 1).all()
        # write.csv's row names, once read and written again, are called X, and may have gaps.
        renamed = (
            _ROW_NAMES.fullmatch(name)
            and (numbers % 1 == 0).all()
            and column.is_monotonic_increasing
        )
        if counts_rows or (renamed and name == "X"):
            return "row numbers"
    return None


def _checked(part: Part, column: pd.Series, name: str, case: str | None) -> pd.Series:
    kind = kind_of(column.rename(name))
    if kind == "number":
        for row in np.flatnonzero(np.isinf(column.to_numpy(float, na_value=0)))[:1]:
            where = f"line {part.line(row)}" if part.is_text else f"row {row + 1}"
            raise ValueError(f"{part.names.source}, {where}: column {name!r} is infinite")
    if kind not in ("text", "factor"):
        return column
    return pd.Series(as_factor(settle_case(column, name, case) if part.is_text else column))


def _complete(data: TrainingSet) -> TrainingSet:
    gaps = data.X.isna()
    counts = {**gaps.sum().to_dict(), data.target: data.y.isna().sum()}
    data.missing = {name: int(n) for name, n in sorted(counts.items(), key=lambda c: -c[1]) if n}
    whole = ~gaps.any(axis=1) & data.y.notna()
    data.lost_classes = sorted(set(data.y.dropna().unique()) - set(data.y[whole].unique()))
    data.X, data.y = data.X[whole], data.y[whole].cat.remove_unused_categories()
    if data.y.nunique() < 2:
        worst = next(iter(data.missing))
        raise ValueError(
            f"only {len(data.y)} rows have no missing value, with fewer than 2 classes; "
            f"{worst!r} lacks {data.missing[worst]}, so try --drop {worst!r}"
        )
    for name in data.X.select_dtypes("category"):
        # A level that no row has would be scored by weights that were never trained.
        data.X[name] = data.X[name].cat.remove_unused_categories()
    return data
