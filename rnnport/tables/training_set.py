"""From a table to features and a target, with an account of all that was left out."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from pandas.api.types import is_scalar

from rnnport.estimators.targets import Task
from rnnport.r.factors import as_factor
from rnnport.r.files.labels import labelled
from rnnport.r.formula.syntax import names_in, parse
from rnnport.r.formula.values import kind_of
from rnnport.tables import values
from rnnport.tables.columns import column_kind, read_column, read_labels, settle_case
from rnnport.tables.formulas import Formula
from rnnport.tables.grid import Grid
from rnnport.tables.options import Options, Remembered, name_key
from rnnport.tables.table import Part, open_table

MAX_CLASSES = 1000
_DROPPED = "dropped on request"
_ROW_NAMES = re.compile(r"|Unnamed: 0|\.\.\.1|row[._ ]?names?", re.IGNORECASE)
_FRACTION = re.compile(r"-?\d*[.,]\d")
_IDENTIFIER = re.compile(r"(?i:(.*[\W_])?(id|uuid)([\W_].*)?)|.*[a-z](Id|ID)")


@dataclass(frozen=True)
class Choices:
    drop: Sequence[str] = ()
    keep: Sequence[str] = ()
    factor: Sequence[str] = ()
    case: str | None = None
    task: str | None = None


@dataclass
class TrainingSet:
    task: Task
    task_reason: str
    X: pd.DataFrame
    y: pd.Series  # with the target's name
    formula: str
    n_rows: int  # with those that have no target
    left_out: dict[str, str]  # column: reason
    notes: list[str]
    reading: Remembered


def read_training_set(
    source: str, options: Options, target: str | None, formula: str | None, choices: Choices
) -> TrainingSet:
    """Give a `target` or a `formula`. Rows without a target are dropped, and other gaps stay."""
    wanted = [target or ""] if formula is None else names_in(parse(formula))
    with open_table(source, options, [name for name in wanted if name != "."]) as table:
        names, grid = table.names, table.source
        dropped, kept, factors = map(names.listed, (choices.drop, choices.keep, choices.factor))
        terms = None if formula is None else Formula(formula, names)
        at = names.find(terms.target if terms else target or "")
        if at in factors or (terms and terms.of_classes):
            choices = replace(choices, task=choices.task or "classification")
        if isinstance(grid, pd.DataFrame) and choices.task != "regression":
            grid.isetitem(at, labelled(grid.iloc[:, at], partly=bool(choices.task)))
        # A column with a fraction near the top holds no codes, so its text is not needed.
        samples = enumerate(map("".join, grid.samples) if isinstance(grid, Grid) else ())
        part = table.whole({k for k, text in samples if {*".,"} & {*text}} - factors - {at})
    y, task, reason = read_target(part, at, choices)
    places = {*range(len(names.columns))} - {at}
    if terms:  # a column that it names is kept, unless it is named only to be subtracted
        kept |= {*map(names.find, terms.named & terms.used)}
        dropped |= {*map(names.find, terms.named - terms.used - {"."})}
        places = places if "." in terms.named else {*map(names.find, terms.used)}
    features, left_out = {}, {}
    for k in sorted(places):
        label = names.columns[k] or f"column {k + 1}"
        codes = not (terms and label in terms.computed)
        found = _DROPPED if k in dropped else _feature(part, k, k in kept, k in factors, codes)
        if not isinstance(found, str):
            features[label] = settle_case(part, found, label, choices.case)
        elif names.columns[k] or found != "empty":  # a trailing separator is no column
            left_out[label] = found
    if not features:
        reasons = ", ".join(f"{name} ({why})" for name, why in left_out.items())
        raise ValueError(f"no column is left to learn from{reasons and ': ' + reasons}")
    # In order of name, so that the model does not depend on the order of the file's columns.
    X = pd.DataFrame({name: features[name] for name in sorted(features, key=name_key)})
    X, y = (data[y.notna()].reset_index(drop=True) for data in (X, y))
    formula, reading = terms.features(X.columns) if terms else "~ .", table.reader.remembered(X)
    return TrainingSet(task, reason, X, y, formula, len(part.frame), left_out, table.notes, reading)


def read_target(part: Part, place: int, choices: Choices) -> tuple[pd.Series, Task, str]:
    """The target, the task that it sets, and the reason for that."""
    name, task = part.names.columns[place], choices.task
    words = part.words(place).remove_unused_categories()
    counts, texts = words.value_counts(), words.categories.tolist()
    n, rows = len(counts), counts.sum()
    if n < 2:
        raise ValueError(f"the target {name!r} needs at least 2 classes or values; it has {n}")
    reason, measured = "it holds labels", False
    if column_kind(part, place) == "number":
        numbers = (read := values.numbers(texts, part.reader.mark or "."))[~np.isnan(read)]
        whole = bool((np.trunc(numbers) == numbers).all())
        # 1.1 beside 1.10 shows labels, as does a word among whole numbers.
        textual = len(np.unique(numbers)) < len(numbers) or (len(numbers) < n and whole)
        # A measurement has rare values at its ends.
        most = 30 if textual or (whole and counts.min() >= 5) else 10 if whole else 5
        if measured := n > most or (n > max(3, rows / 2) and not textual):
            reason = f"it is a measurement with {n:,} different values"
        elif whole and not textual:
            reason = f"it has {n} different whole numbers"
    reason = "it was asked for" if task else reason
    if task == "regression" or (measured and not task):
        if column_kind(part, place, codes=False) != "number":
            raise ValueError(f"regression needs numbers, but {name!r} has {texts[0]!r:.40}")
        y = _finite(part, read_column(part, place, codes=False).astype(float).rename(name))
        return y, "regression", reason
    if not task and n > max(10, rows / 2):
        advice = "it looks like an identifier, so give --task classification if they are classes"
        raise ValueError(f"the target {name!r} has {n:,} values in {rows:,} rows; {advice}")
    if n > MAX_CLASSES:
        raise ValueError(f"the target {name!r} has {n:,} classes; the limit is {MAX_CLASSES:,}")
    y = read_labels(part, place).cat.remove_unused_categories()
    return settle_case(part, y, name, choices.case).rename(name), "classification", reason


def _feature(part: Part, place: int, keep: bool, is_factor: bool, codes: bool) -> pd.Series | str:
    """The column to learn from, or the reason to leave it out."""
    name, cells = part.names.columns[place], part.frame.iloc[:, place]
    if not (keep or part.lines) and cells.dtype == object and not all(map(is_scalar, cells)):
        return "a list"
    # What its name shows is told before a column is typed, so that an id such as A17 is no error.
    if not (keep or is_factor) and _IDENTIFIER.fullmatch(name):
        if 2 * (words := pd.Series(part.words(place))).nunique() > words.count():
            return "an identifier"
    elif not (keep or is_factor) and (not name or (place == 0 and _ROW_NAMES.fullmatch(name))):
        texts = part.words(place).categories
        if len(texts) == len(part.frame) and not (place and any(map(_FRACTION.match, texts))):
            return "row names"
    column = read_labels(part, place) if is_factor else read_column(part, place, codes)
    column = column.rename(name)
    if not keep and (reason := useless(column, is_factor)):
        return reason
    if name:
        part.names.find(name)  # refuses two columns of one name
    is_text = kind_of(column) in ("text", "factor")
    return pd.Series(as_factor(column)) if is_text else _finite(part, column)


def _finite(part: Part, column: pd.Series) -> pd.Series:
    if column.dtype.kind == "f" and (endless := column.isin([np.inf, -np.inf])).any():
        raise ValueError(f"{part.where(endless.argmax())}: column {column.name!r} is infinite")
    return column


def useless(column: pd.Series, is_factor: bool = False) -> str | None:
    n_levels, n_known = column.nunique(), column.count()
    if n_levels < 2 and n_known in (0, len(column)):  # one value and gaps are a yes and a no
        return "constant" if n_levels else "empty"
    mostly_unique = n_levels == n_known >= 10 or n_levels > max(20, n_known / 2)
    if kind_of(column) in ("text", "factor") and mostly_unique and not is_factor:
        return "an identifier"
    if column.dtype.kind not in "iuf" or not n_levels == len(column) >= 10:
        return None
    numbers = column.to_numpy(float)
    counts_rows = numbers[0] in (0, 1) and (np.diff(numbers) == 1).all()
    # write.csv's row names, once read and written again, are called X, and may have gaps.
    renamed = column.name == "X" and (numbers % 1 == 0).all() and column.is_monotonic_increasing
    return "row numbers" if counts_rows or renamed else None
