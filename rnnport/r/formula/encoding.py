"""A formula fitted to a frame, which turns those rows or new ones into R's design matrix."""

import json
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate, pairwise, product
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from rnnport.arrays import Array
from rnnport.r.formula import stored
from rnnport.r.formula.arguments import BUILT_IN
from rnnport.r.formula.contrasts import Contrasts
from rnnport.r.formula.evaluation import Evaluator
from rnnport.r.formula.learning import Lesson
from rnnport.r.formula.syntax import Name, names_in
from rnnport.r.formula.terms import contrast_flags
from rnnport.r.formula.variables import UNSEEN, Variable

FORMAT = 2
MAX_COLUMNS = 100_000
MAX_CELLS = 4 * 10**9


class Fault(NamedTuple):
    row: int  # position, from 0
    column: str
    cause: str


@dataclass
class Encoding:
    """What ``model_matrix`` learns from a frame: levels, contrasts and constants."""

    variables: list[Variable]
    terms: list[list[int]]  # positions among the variables
    intercept: bool
    inputs: dict[str, str]  # the kind of each column that is read
    units: dict[str, str]  # what dates and times are counted in
    offsets: list[int] = field(default_factory=list)
    like_r: bool = True  # round as R does, rather than as fast as NumPy can
    guessed: list[str] = field(default_factory=list)  # inputs whose kind a saved R model lacks

    @classmethod
    def fit(cls, formula: str, frame: pd.DataFrame, strict: bool = True) -> Encoding:
        """Learn the encoding, by R's rules if `strict`.

        Otherwise incomplete rows count too, a level that no row has is left out, and a factor
        with one level gives no column.
        """
        return cls.learn(Lesson(formula, frame, strict), {})[0]

    @classmethod
    def learn(
        cls, lesson: Lesson, contrasts: Mapping[str, Contrasts]
    ) -> tuple[Encoding, list[Array]]:
        """The encoding, and the values of its variables in the rows kept."""
        terms = lesson.terms
        if terms.offsets and not lesson.strict:
            raise ValueError("this model has no use for an offset()")
        used = sorted({v for term in [*terms.terms, terms.offsets] for v in term})
        place = {v: i for i, v in enumerate(used)}
        learned = [lesson.variable(v, contrasts) for v in used]
        variables = [variable for variable, _ in learned]
        encoding = cls(
            variables,
            [[place[v] for v in term] for term in terms.terms],
            terms.intercept,
            lesson.inputs(variables),
            lesson.evaluator.units,
            [place[v] for v in terms.offsets],
            lesson.strict,
        )
        return encoding, [values for _, values in learned]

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

    @cached_property
    def spans(self) -> list[slice]:
        """The columns of each term, counted without the intercept."""
        widths = (math.prod(len(names) for *_, names in parts) for parts in self._layout)
        return [slice(*ends) for ends in pairwise(accumulate(widths, initial=0))]

    @property
    def term_labels(self) -> list[str]:
        return [":".join(self.variables[v].label for v in term) for term in self.terms]

    @property
    def term_inputs(self) -> list[list[str]]:
        """The frame's columns that each term reads."""
        read = ([n for v in term for n in names_in(self.variables[v].node)] for term in self.terms)
        return [list(dict.fromkeys(names)) for names in read]

    @property
    def xlevels(self) -> dict[str, list[str]]:
        """The levels of each variable that has them, as in R, which leaves logicals out."""
        return {v.label: v.levels for v in self.variables if v.levels and v.kind != "logical"}

    @property
    def levels(self) -> dict[str, list[str]]:
        """The levels of each of the frame's columns that serves as a factor."""
        found = {}
        for variable in self.variables:
            if variable.levels and variable.kind != "logical" and (name := variable.source):
                found[name] = variable.levels
        return found

    def transform(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Encode rows, dropping those with a missing value. The response is not needed."""
        values = self._read(frame, refuse_unseen=True)
        kept = np.ones(len(frame), bool)
        for variable, column in zip(self.variables, values, strict=True):
            kept[variable.gaps(column)] = False
        if not kept.all():
            values = [column[..., kept] for column in values]
        matrix = self.fill(values, int(kept.sum()))
        return pd.DataFrame(matrix, frame.index[kept], self.columns, copy=False)

    def design(
        self,
        frame: pd.DataFrame,
        intercept: bool = False,
        unseen: Literal["error", "missing"] = "error",
    ) -> Array:
        """Encode every row in its place. A term with a missing value is NaN in all its columns.

        With unseen="missing", an unseen level or an infinite value counts as missing.
        """
        return self.design_and_gaps(frame, intercept, unseen)[0]

    def design_and_gaps(
        self,
        frame: pd.DataFrame,
        intercept: bool = False,
        unseen: Literal["error", "missing"] = "missing",
    ) -> tuple[Array, list[Array]]:
        """The design, and for each variable the positions of the rows in which it is missing."""
        values = self._read(frame, refuse_unseen=unseen == "error")
        gaps = [v.gaps(x, unseen != "error") for v, x in zip(self.variables, values, strict=True)]
        matrix = self.fill(values, len(frame))
        features = matrix[:, self.intercept :]
        for term, span in zip(self.terms, self.spans, strict=True):
            for v in term:
                if len(gaps[v]):
                    features[gaps[v], span] = np.nan
        return matrix if intercept else features, gaps

    def offset(self, frame: pd.DataFrame) -> Array | None:
        """The sum of the offset() terms, with a row for each of the frame's."""
        return self.total_offset(self._read(frame)) if self.offsets else None

    def total_offset(self, values: list[Array]) -> Array | None:
        if any(self.variables[v].levels is not None for v in self.offsets):
            raise ValueError("an offset() must hold numbers")
        return np.transpose(sum(values[v] for v in self.offsets)) if self.offsets else None

    def faults(self, frame: pd.DataFrame) -> list[Fault]:
        """Every missing value, infinite value and unseen level, by row."""
        return sorted(self._faults(frame, self._read(frame)))

    def _evaluator(self, frame: pd.DataFrame) -> Evaluator:
        known = {name: kind for name, kind in self.inputs.items() if name not in self.guessed}
        return Evaluator(frame, self.like_r, known, self.units)

    def _read(self, frame: pd.DataFrame, refuse_unseen: bool = False) -> list[Array]:
        evaluator = self._evaluator(frame)
        values = [v.read(evaluator.evaluate(v.node)) for v in self.variables]
        for fault in self._faults(frame, values, unseen_only=True) if refuse_unseen else ():
            raise ValueError(f"row {frame.index[fault.row]}, column {fault.column}: {fault.cause}")
        return values

    def _faults(
        self, frame: pd.DataFrame, values: list[Array], unseen_only: bool = False
    ) -> Iterator[Fault]:
        evaluator = None
        for variable, column in zip(self.variables, values, strict=True):
            if unseen_only and variable.levels is None:
                continue
            rows = np.flatnonzero(column == UNSEEN) if unseen_only else variable.gaps(column, True)
            if not len(rows):
                continue
            evaluator = evaluator or self._evaluator(frame)
            # Where one column is behind the fault, it goes by that column's name.
            names = set(names_in(variable.node)) & self.inputs.keys()
            missing = set(variable.gaps(column).tolist())
            blank = np.zeros(len(frame), bool)
            if len(names) == 1:
                blank = evaluator.evaluate(Name(*names)).series().isna().to_numpy()
            plain = isinstance(variable.node, Name)
            given = None
            if variable.levels is not None:
                given = evaluator.evaluate(variable.node).series().to_numpy(object)
            for row in rows.tolist():
                if row in missing:
                    cause = "the value is missing (NA or NaN)"
                elif given is None:
                    cause = "the value is infinite"
                else:
                    cause = f"the level {given[row]!r} was not seen in training"
                yield Fault(row, repr(*names) if plain or blank[row] else variable.label, cause)

    @np.errstate(invalid="ignore")
    def fill(self, values: list[Array], n_rows: int) -> Array:
        """The matrix of the variables' values. In an interaction the first changes fastest."""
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
        return out.T

    def to_json(self) -> str:
        fields = {name: getattr(self, name) for name in self.__dataclass_fields__}
        fields["variables"] = list(map(stored.written, self.variables))
        return json.dumps({"format": FORMAT, **fields})

    @classmethod
    def from_json(cls, text: str) -> Encoding:
        try:
            fields = json.loads(text)
            if (found := fields.pop("format")) == 1:
                scales, units = fields.pop("scales"), fields["units"]
                for variable in fields["variables"]:
                    variable["code"] = stored.upgraded(variable["label"], scales, units)
                fields["like_r"] = False
            elif found != FORMAT:
                raise ValueError(f"it has format {found!r}, and this rnnport reads 1 and {FORMAT}")
            variables = [stored.variable(**written) for written in fields.pop("variables")]
            encoding = cls(variables, **fields)
            if {n for v in variables for n in names_in(v.node)} - {*encoding.inputs, *BUILT_IN}:
                raise ValueError("a variable reads a column that is not listed")
            encoding.columns  # noqa: B018 - fails here, not later, if the terms are unsound
        except (ValueError, TypeError, LookupError, AttributeError, RecursionError) as error:
            raise ValueError(f"this is not a stored encoding: {error}") from None
        return encoding
