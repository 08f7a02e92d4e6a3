"""A formula fitted to a frame, which turns those rows or new ones into R's design matrix."""

import json
import math
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rnnport.arrays import Array
from rnnport.r.factors import NA_LEVEL, as_factor
from rnnport.r.formula.evaluation import Evaluator, kind_of
from rnnport.r.formula.syntax import Name, Node, deparse, names_in
from rnnport.r.formula.terms import Terms, contrast_flags
from rnnport.r.formula.variables import (
    MAX_ORDERED_LEVELS,
    MISSING,
    UNSEEN,
    Variable,
    stored_contrasts,
)
from rnnport.r.text import suggestion

FORMAT = 1
MAX_COLUMNS = 100_000
MAX_CELLS = 4 * 10**9


class Fault(NamedTuple):
    row: int  # position, from 0
    column: str
    cause: str


def model_matrix(formula: str, frame: pd.DataFrame) -> pd.DataFrame:
    """R's ``model.matrix``. Rows with a missing value are dropped; the index shows those kept.

    >>> frame = pd.DataFrame({"x": [1, 2, None], "g": ["u", "v", "v"]})
    >>> model_matrix("~ x * g", frame)
       (Intercept)    x   gv  x:gv
    0          1.0  1.0  0.0   0.0
    1          1.0  2.0  1.0   2.0
    """
    encoding, values, kept = Encoding._fit(formula, frame, strict=True)
    return encoding._frame(values, frame.index, kept)


@dataclass
class Encoding:
    """What ``model_matrix`` learns from a frame: levels, contrasts and scales."""

    variables: list[Variable]
    terms: list[list[int]]
    intercept: bool
    inputs: dict[str, str]  # the kind of each column that is read
    units: dict[str, str]  # what dates and times are counted in
    scales: dict[str, list[float]]

    @classmethod
    def fit(cls, formula: str, frame: pd.DataFrame, strict: bool = True) -> "Encoding":
        """Learn the encoding. Unless `strict`, a factor with one level gives no column."""
        return cls._fit(formula, frame, strict)[0]

    @classmethod
    def _fit(
        cls, formula: str, frame: pd.DataFrame, strict: bool
    ) -> tuple["Encoding", list[Array], Array]:
        terms = Terms(formula, _column_names(frame))
        columns = _pick(frame, [name for node in terms.variables for name in names_in(node)])
        notes = frame.attrs.get("r_columns", {})
        kinds = {name: kind_of(column) for name, column in columns.items()}
        units = {
            name: {"date": "days", "time": "secs"}.get(kind) or _note(notes, name, "units")[0]
            for name, kind in kinds.items()
            if kind in ("date", "time", "duration")
        }
        evaluator = Evaluator(columns, units, {})
        series = [evaluator.series(node) for node in terms.variables]
        # Text is coded first, which finds its missing values far sooner than a search does.
        coded = [as_factor(s) if kind_of(s) in ("text", "factor") else s for s in series]
        kept = np.ones(len(frame), bool)
        for column in coded:
            kept &= ~np.asarray(column.isna())
        used = sorted({v for term in terms.terms for v in term})
        variables, values = [], []
        for v in used:
            variable, column = _learn(terms.variables[v], series[v], coded[v], kept, notes, strict)
            variables.append(variable)
            values.append(variable.read(evaluator) if column is None else column)
        place = {v: i for i, v in enumerate(used)}
        inputs = {name: kinds[name] for v in used for name in names_in(terms.variables[v])}
        numbered = [[place[v] for v in term] for term in terms.terms]
        return (
            cls(variables, numbered, terms.intercept, inputs, units, evaluator.scales),
            values,
            kept,
        )

    @cached_property
    def _layout(self) -> list[list[tuple[int, bool, list[str]]]]:
        """For each variable of each term: its position, whether it takes contrasts, its names."""
        is_factor = [variable.levels is not None for variable in self.variables]
        flags = contrast_flags(self.terms, is_factor, self.intercept)
        layout, width = [], 0
        for term, row in zip(self.terms, flags, strict=True):
            parts = [(v, f, self.variables[v].suffixes(f)) for v, f in zip(term, row, strict=True)]
            width += math.prod(len(names) for *_, names in parts)
            if width > MAX_COLUMNS:
                raise ValueError(f"the matrix would pass {MAX_COLUMNS} columns{self._widest()}")
            layout.append(parts)
        return layout

    def _widest(self) -> str:
        widest = max(self.variables, key=lambda variable: len(variable.levels or ()))
        return f"; {widest.label} has {len(widest.levels)} levels" if widest.levels else ""

    @cached_property
    def columns(self) -> list[str]:
        """R's names for the matrix's columns."""
        names = ["(Intercept)"] * self.intercept
        for parts in self._layout:
            labels = [[self.variables[v].label + s for s in suffixes] for v, _, suffixes in parts]
            names += [":".join(reversed(cell)) for cell in product(*reversed(labels))]
        return names

    def transform(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Encode rows, dropping those with a missing value. The response is not needed."""
        values = self._read(frame)
        for fault in self._faults(frame, values, unseen_only=True):
            raise ValueError(f"row {frame.index[fault.row]}, column {fault.column}: {fault.cause}")
        kept = np.ones(len(frame), bool)
        for column in values:
            kept &= ~np.isnan(column) if column.dtype.kind == "f" else column != MISSING
        return self._frame(values, frame.index, kept)

    def matrix(self, frame: pd.DataFrame, first_row: int = 0) -> Array:
        """Encode every row as an array, without the intercept. A row that cannot be is an error."""
        values = self._read(frame)
        for row, column, cause in self._faults(frame, values):
            raise ValueError(f"row {first_row + row + 1}, column {column}: {cause}")
        return self._fill(values, len(frame))[self.intercept :].T

    def faults(self, frame: pd.DataFrame) -> list[Fault]:
        """Every missing value, infinite value and unseen level, by row."""
        return sorted(self._faults(frame, self._read(frame)))

    def _read(self, frame: pd.DataFrame) -> list[Array]:
        evaluator = Evaluator(_pick(frame, list(self.inputs)), self.units, self.scales)
        return [variable.read(evaluator) for variable in self.variables]

    def _faults(
        self, frame: pd.DataFrame, values: list[Array], unseen_only: bool = False
    ) -> Iterator[Fault]:
        for variable, column in zip(self.variables, values, strict=True):
            bad = ~np.isfinite(column) if variable.levels is None else column < 0
            if unseen_only:
                bad &= column == UNSEEN
            if not bad.any():
                continue
            name = repr(variable.node.text) if isinstance(variable.node, Name) else variable.label
            evaluator = Evaluator(_pick(frame, names_in(variable.node)), self.units, self.scales)
            given = evaluator.series(variable.node).to_numpy(object)
            for row in np.flatnonzero(bad).tolist():
                cause = "the value is missing (NA or NaN)"
                if np.isinf(column[row]):
                    cause = "the value is infinite"
                elif column[row] == UNSEEN:
                    cause = f"the level {given[row]!r} was not seen in training"
                yield Fault(row, name, cause)

    def _frame(self, values: list[Array], index: pd.Index, kept: Array) -> pd.DataFrame:
        if not kept.all():
            values, index = [column[kept] for column in values], index[kept]
        return pd.DataFrame(self._fill(values, len(index)).T, index, self.columns, copy=False)

    @np.errstate(invalid="ignore")
    def _fill(self, values: list[Array], n_rows: int) -> Array:
        """The matrix, one column a row. In an interaction the first variable changes fastest."""
        if n_rows * len(self.columns) > MAX_CELLS:
            raise ValueError(f"the matrix would pass {MAX_CELLS} cells{self._widest()}")
        out = np.empty((len(self.columns), n_rows))
        start = int(self.intercept)
        out[:start] = 1
        for (v, contrast, names), *others in self._layout:
            width = len(names)
            if not (width and all(names for *_, names in others)):
                continue
            self.variables[v].columns(values[v], contrast, out[start : start + width])
            for v, contrast, names in others:
                so_far = out[start : start + width]
                columns = self.variables[v].columns(values[v], contrast)
                for k in reversed(range(len(names))):
                    np.multiply(so_far, columns[k], out[start + k * width :][:width])
                width *= len(names)
            start += width
        return out

    def to_json(self) -> str:
        fields = asdict(self)
        for stored, variable in zip(fields["variables"], self.variables, strict=True):
            if variable.levels:
                stored["levels"] = [None if v is NA_LEVEL else v for v in variable.levels]
        return json.dumps({"format": FORMAT, **fields})

    @classmethod
    def from_json(cls, text: str) -> "Encoding":
        try:
            fields = json.loads(text)
            if (found := fields.pop("format")) != FORMAT:
                raise ValueError(f"it has format {found!r}, and this rnnport reads {FORMAT}")
            variables = [Variable(**stored) for stored in fields.pop("variables")]
            for variable in variables:
                if variable.levels:
                    variable.levels = [NA_LEVEL if v is None else v for v in variable.levels]
            encoding = cls(variables, **fields)
            if not {n for v in variables for n in names_in(v.node)} <= encoding.inputs.keys():
                raise ValueError("a variable reads a column that is not listed")
            encoding.columns  # noqa: B018 - fails here, not later, if the terms are unsound
        except (ValueError, TypeError, LookupError, AttributeError, RecursionError) as error:
            raise ValueError(f"this is not a stored encoding: {error}") from None
        return encoding


def _column_names(frame: pd.DataFrame) -> list[str]:
    if not isinstance(frame, pd.DataFrame):
        raise TypeError(f"expected a DataFrame; got a {type(frame).__name__}")
    return [str(name) for name in frame.columns.tolist()]


def _pick(frame: pd.DataFrame, wanted: Sequence[str]) -> dict[str, pd.Series]:
    places: dict[str, list[Any]] = {}
    for name, label in zip(_column_names(frame), frame.columns.tolist(), strict=True):
        places.setdefault(name, []).append(label)
    for name in wanted:
        if name not in places:
            raise ValueError(f"the data have no column {name!r}{suggestion(name, places)}")
        if len(places[name]) > 1:
            raise ValueError(f"the data have {len(places[name])} columns named {name!r}")
    bare = pd.DataFrame(frame, copy=False)  # without attrs, which pandas copies for each column
    return {name: bare[places[name][0]] for name in wanted}


def _note(notes: dict[str, Any], column: str, attribute: str) -> Any:
    """An attribute that the column had in R."""
    default = ["secs"] if attribute == "units" else None
    return notes.get(column, {}).get("attributes", {}).get(attribute, default)


def _learn(
    node: Node, values: pd.Series, coded: Any, kept: Array, notes: dict[str, Any], strict: bool
) -> tuple[Variable, Array | None]:
    """A variable's levels and contrasts, with its codes if they are already at hand."""
    variable = Variable(deparse(node))
    variable.node = node
    if not isinstance(coded, pd.Categorical):
        if kind_of(values) == "logical":
            variable.levels = ["FALSE", "TRUE"]
        return variable, None
    if not isinstance(values.dtype, pd.CategoricalDtype) and not kept.all():
        # R makes text a factor after it has dropped rows.
        counts = np.bincount(coded.codes[kept], minlength=len(coded.categories))
        coded = coded.set_categories(coded.categories[counts > 0])
    variable.levels, variable.ordered = list(coded.categories), bool(coded.ordered)
    n = len(variable.levels)
    if n < 2 and strict:
        raise ValueError(f"{variable.label} has {n} level; a factor needs two or more, so drop it")
    if n > MAX_ORDERED_LEVELS and variable.ordered:
        raise ValueError(
            f"the ordered factor {variable.label} has {n} levels; as in R, "
            f"{MAX_ORDERED_LEVELS} is the most"
        )
    if isinstance(node, Name) and (own := _note(notes, node.text, "contrasts")):
        variable.ordered &= own != ["contr.treatment"]
        variable.contrasts = stored_contrasts(own, n)
    return variable, coded.codes
