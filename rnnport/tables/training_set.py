"""From a table to features and a target, with an account of all that was left out."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from pandas.api.types import is_scalar

from rnnport.arrays import Array
from rnnport.estimators.targets import Task
from rnnport.prediction import identifiers
from rnnport.prediction.rows import infinite_faults
from rnnport.r.factors import as_factor
from rnnport.r.files.labels import labelled
from rnnport.r.formula import Encoding, UnusableValue
from rnnport.r.formula.syntax import names_in, parse
from rnnport.r.formula.values import WORDS, kind_of
from rnnport.tables import values
from rnnport.tables.columns import column_kind, read_column, read_labels, settle_case, with_measures
from rnnport.tables.formulas import Formula
from rnnport.tables.grid import Grid
from rnnport.tables.options import Options, Remembered, name_key
from rnnport.tables.table import Part, Table, open_table

MAX_CLASSES = 1000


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


@dataclass(frozen=True)
class ColumnRoles:
    """What the options and the formula say of the table's columns, by place."""

    target: int
    candidates: set[int]
    dropped: set[int]
    kept: set[int]
    factors: set[int]
    computed: set[int]  # the formula computes with these, so 07 is a number and not a code


def read_training_set(
    source: str, options: Options, target: str | None, formula: str | None, choices: Choices
) -> TrainingSet:
    """Give a `target` or a `formula`. Rows without a target are dropped, and other gaps stay."""
    wanted = [target or ""] if formula is None else names_in(parse(formula))
    with open_table(source, options, [name for name in wanted if name != "."]) as table:
        terms = None if formula is None else Formula(formula, table.names)
        roles = _roles(table, target or "", terms, choices)
        if roles.target in roles.factors or (terms and terms.of_classes):
            choices = replace(choices, task=choices.task or "classification")
        part = _all_rows(table, roles, choices.task)
    y, task, reason = read_target(part, roles.target, choices)
    features, left_out = _features(part, roles, choices.case)
    # In order of name, so that the model does not depend on the order of the file's columns.
    X = pd.DataFrame({name: features[name] for name in sorted(features, key=name_key)})
    rows = np.flatnonzero(y.notna())
    X = with_measures(X.iloc[rows].reset_index(drop=True), part)
    y = y.iloc[rows].reset_index(drop=True)
    right_side = terms.features(X.columns) if terms else "~ ."
    if terms:
        _require_computable(right_side, X, part, rows)
    reading = table.reader.remembered(X)
    n_rows = len(part.frame)
    return TrainingSet(task, reason, X, y, right_side, n_rows, left_out, table.notes, reading)


def _roles(table: Table, target: str, terms: Formula | None, choices: Choices) -> ColumnRoles:
    names = table.names
    dropped = names.listed(choices.drop)
    kept = names.listed(choices.keep)
    factors = names.listed(choices.factor)
    place = names.find(terms.target if terms else target)
    candidates = set(range(len(names.columns))) - {place}
    computed = set()
    if terms:  # a column that it names is kept, unless it is named only to be subtracted
        kept.update(map(names.find, terms.named & terms.used))
        dropped.update(map(names.find, terms.named - terms.used - {"."}))
        computed = {k for k, name in enumerate(names.columns) if name in terms.computed}
        if "." not in terms.named:
            candidates = set(map(names.find, terms.used))
    return ColumnRoles(place, candidates, dropped, kept, factors, computed)


def _all_rows(table: Table, roles: ColumnRoles, task: str | None) -> Part:
    source = table.source
    if isinstance(source, Grid):
        # A column with a fraction near the top holds no codes, so its text is not needed.
        samples = enumerate(map("".join, source.samples))
        fractions = {place for place, text in samples if "." in text or "," in text}
        return table.whole(fractions - roles.factors - {roles.target})
    if task != "regression":
        source.isetitem(roles.target, labelled(source.iloc[:, roles.target], partly=bool(task)))
    return table.whole()


def _require_computable(formula: str, X: pd.DataFrame, part: Part, rows: Array) -> None:
    """Before any row is held out, while its line is still known."""
    try:
        Encoding.fit(formula, X, strict=False).design_and_gaps(X)
    except UnusableValue as error:
        fault = error.fault
        raise ValueError(f"{part.where(rows[fault.row])}: {fault.column}: {fault.cause}") from None


def read_target(part: Part, place: int, choices: Choices) -> tuple[pd.Series, Task, str]:
    """The target, the task that it sets, and the reason for that."""
    name = part.names.columns[place]
    words = part.words(place).remove_unused_categories()
    n_values = len(words.categories)
    n_rows = int(words.notna().sum())
    if n_values < 2:
        raise ValueError(
            f"the target {name!r} needs at least 2 classes or values; it has {n_values}"
        )
    task, reason = (choices.task, "it was asked for") if choices.task else _task(part, place, words)
    if task == "regression":
        if column_kind(part, place, codes=False) != "number":
            example = words.categories[0]
            raise ValueError(f"regression needs numbers, but {name!r} has {example!r:.40}")
        y = read_column(part, place, codes=False).astype(float).rename(name)
        _require_finite(part, y)
        return y, "regression", reason
    if not choices.task and n_values > max(10, n_rows / 2):
        raise ValueError(
            f"the target {name!r} has {n_values:,} values in {n_rows:,} rows; it looks like an "
            "identifier, so give --task classification if they are classes"
        )
    if n_values > MAX_CLASSES:
        raise ValueError(
            f"the target {name!r} has {n_values:,} classes; the limit is {MAX_CLASSES:,}"
        )
    y = read_labels(part, place).cat.remove_unused_categories()
    return settle_case(part, y, name, choices.case).rename(name), "classification", reason


def _task(part: Part, place: int, words: pd.Categorical) -> tuple[Task, str]:
    if column_kind(part, place) != "number":
        return "classification", "it holds labels"
    counts = words.value_counts()
    n_values = len(counts)
    numbers = values.numbers(words.categories.tolist(), part.reader.mark or ".")
    numbers = numbers[~np.isnan(numbers)]
    are_whole = bool((np.trunc(numbers) == numbers).all())
    # 1.1 beside 1.10 shows labels, as does a word among whole numbers.
    are_labels = len(np.unique(numbers)) < len(numbers) or (len(numbers) < n_values and are_whole)
    if are_labels or (are_whole and counts.min() >= 5):  # a measurement has rare values at its ends
        most_classes = 30
    elif are_whole:
        most_classes = 10
    else:
        most_classes = 5
    mostly_differ = n_values > max(3, counts.sum() / 2)
    if n_values > most_classes or (mostly_differ and not are_labels):
        return "regression", f"it is a measurement with {n_values:,} different values"
    if are_whole and not are_labels:
        return "classification", f"it has {n_values} different whole numbers"
    return "classification", "it holds labels"


def _features(
    part: Part, roles: ColumnRoles, case: str | None
) -> tuple[dict[str, pd.Series], dict[str, str]]:
    """The columns to learn from, and the reasons for leaving out the others."""
    found = {place: _feature(part, place, roles) for place in sorted(roles.candidates)}
    if all(isinstance(reason, str) for reason in found.values()):
        # With nothing else to learn from, 1, 2, 3 is a measurement.
        counting = {k for k, reason in found.items() if reason == identifiers.ROW_NUMBERS}
        found |= {k: _feature(part, k, replace(roles, kept=counting)) for k in counting}
    features = {}
    left_out = {}
    for place, column in found.items():
        name = part.names.columns[place]
        label = name or f"column {place + 1}"
        if not isinstance(column, str):
            features[label] = settle_case(part, column, label, case)
        elif name or column != "empty":  # a trailing separator is no column
            left_out[label] = column
    if not features:
        reasons = ", ".join(f"{name} ({reason})" for name, reason in left_out.items())
        raise ValueError(f"no column is left to learn from: {reasons}".removesuffix(": "))
    return features, left_out


def _feature(part: Part, place: int, roles: ColumnRoles) -> pd.Series | str:
    """The column to learn from, or the reason to leave it out."""
    if place in roles.dropped:
        return "dropped on request"
    name = part.names.columns[place]
    is_kept = place in roles.kept
    is_factor = place in roles.factors
    cells = part.frame.iloc[:, place]
    if not (is_kept or part.lines) and cells.dtype == object and not all(map(is_scalar, cells)):
        return "a list"
    # A heading is judged before its column is typed, so that an id such as A17 is no error.
    if not (is_kept or is_factor) and identifiers.has_suspect_heading(name, place):
        reason = identifiers.shown_by_heading(name, place, pd.Series(part.words(place)))
        if reason:
            return reason
    if is_factor:
        column = read_labels(part, place).rename(name)
    else:
        column = read_column(part, place, codes=place not in roles.computed).rename(name)
    reason = None if is_kept else useless(column, is_factor)
    if reason:
        return reason
    if name:
        part.names.find(name)  # refuses two columns of one name
    if kind_of(column) in WORDS:
        return pd.Series(as_factor(column))
    _require_finite(part, column)
    return column


def _require_finite(part: Part, column: pd.Series) -> None:
    faults = infinite_faults(str(column.name), column)
    if faults:
        raise ValueError(f"{part.where(faults[0].row)}: column {column.name!r} is infinite")


def useless(column: pd.Series, is_factor: bool = False) -> str | None:
    """Why a network can learn nothing from the column's values, if that is so."""
    n_known = column.count()
    if n_known == 0:
        return "empty"
    if n_known == len(column) and column.nunique() == 1:  # one value and gaps are a yes and a no
        return "constant"
    return None if is_factor else identifiers.shown_by_values(column)
