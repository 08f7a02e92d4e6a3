"""From a table to the network's inputs. Arrays and memory maps without gaps pass uncopied."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
lazy from dask.array import Array as Lazy
lazy from scipy.sparse import csr_array

from rnnport.arrays import Array
from rnnport.checks import numeric
from rnnport.estimators.gaps import filled
from rnnport.estimators.tails import Tails
from rnnport.r.factors import as_factor
from rnnport.r.formula import Encoding, Fault
from rnnport.r.formula.syntax import Name, names_in

type Matrix = "Array | csr_array | Lazy"  # each of Dask's chunks holds whole rows
type Table = "pd.DataFrame | Matrix"

FEW_LEVELS = 50  # among more, the first hardly matters


class Design(NamedTuple):
    matrix: Matrix  # NaN in the gaps
    gaps: list[Array] | None = None  # with an encoding: the rows that lack each variable


@dataclass(frozen=True, eq=False)
class Features:
    """A gap becomes its column's mean. Each variable that had gaps gets an input that marks them.

    A variable is one of the encoding's or, without an encoding, a column of the table.
    """

    n_columns: int
    names: list[str] | None = None
    encoding: Encoding | None = None  # None if every column holds numbers or logicals
    logicals: list[str] = field(default_factory=list)  # without an encoding: which those are
    means: Array | None = None  # of the design's columns; None if gaps are refused
    gap_counts: dict[int, int] = field(default_factory=dict)  # variable: training rows without it
    tails: Tails | None = None
    unmet: dict[str, list[str]] = field(default_factory=dict)  # levels with room but no row so far

    @classmethod
    def of(cls, X: Table, formula: str | None, rows: Array | None = None) -> Features:
        """The columns of X, with the levels met in `rows`. `filling` completes it."""
        if not isinstance(X, pd.DataFrame):
            if formula is not None:
                raise TypeError(f"a formula needs X to be a DataFrame; got a {type(X).__name__}")
            return cls(X.shape[1])
        names = list(X.columns) if all(isinstance(name, str) for name in X.columns) else None
        if formula is None and all(dtype.kind in "fiub" for dtype in X.dtypes):
            logicals = [str(name) for name, dtype in X.dtypes.items() if dtype.kind == "b"]
            return cls(X.shape[1], names, logicals=logicals)
        if formula is not None and not str(formula).lstrip().startswith("~"):
            raise ValueError(f"formula must be one-sided, like '~ a + log(b)'; got {formula!r}")
        known = X if rows is None else X.iloc[rows]
        return cls(X.shape[1], names, Encoding.fit(formula or "~ .", known, strict=False))

    def with_first_levels(self) -> Features:
        """Give a factor's first level an input too, or the penalty would pull the others to it."""
        if self.encoding is None:
            return self
        variables = [replace(v) for v in self.encoding.variables]
        for v in variables:
            if v.levels and 2 < len(v.levels) <= FEW_LEVELS and not (v.ordered or v.contrasts):
                v.set_contrasts(pd.DataFrame(np.eye(len(v.levels)), columns=v.suffixes(False)))
        return replace(self, encoding=replace(self.encoding, variables=variables))

    def with_declared_levels(self, X: Table) -> Features:
        """Make room for each level of a Categorical, which later rows may bring."""
        if self.encoding is None:
            return self
        variables = [
            replace(v, levels=list(as_factor(_column(X, v.node.text)).categories))
            if isinstance(v.node, Name) and self.kinds[v.node.text] == "factor" and not v.contrasts
            else v
            for v in self.encoding.variables
        ]
        roomy = replace(self, encoding=replace(self.encoding, variables=variables))
        factors = [name for name, kind in self.kinds.items() if kind == "factor"]
        declared = {name: levels for name, levels in roomy.levels.items() if name in factors}
        return replace(roomy, unmet=declared).meeting(X)

    def meeting(self, X: Table) -> Features:
        """Once the rows of X are trained on, their levels are no longer unseen."""
        if not isinstance(X, pd.DataFrame):
            return self
        unmet = {}
        for name, levels in self.unmet.items():
            met = set(as_factor(_column(X, name)).unique()) if name in map(str, X.columns) else ()
            unmet[name] = [level for level in levels if level not in met]
        return replace(self, unmet={name: levels for name, levels in unmet.items() if levels})

    def _without_unmet(self, frame: pd.DataFrame) -> pd.DataFrame:
        for at, name in enumerate(map(str, frame.columns)) if self.unmet else ():
            if name in self.unmet:
                frame, column = frame.copy(deep=False), frame.iloc[:, at]
                frame.isetitem(at, column.mask(as_factor(column).isin(self.unmet[name])))
        return frame

    def filling(self, design: Design, means: Array, gaps: Array, used: Array | None) -> Features:
        """`means` and `gaps` are those of the design's columns, in the rows that `used` marks."""
        counts = gaps.tolist()
        if design.gaps is not None:
            counts = [len(at if used is None else at[used[at] > 0]) for at in design.gaps]
        return replace(self, means=means, gap_counts={v: n for v, n in enumerate(counts) if n})

    @property
    def fills(self) -> bool:
        return self.means is not None

    def design(self, X: Table, first_row: int = 0) -> Design:
        if self.encoding is not None:
            return self._encoded(self.encoding, X, first_row)
        if isinstance(X, pd.DataFrame):
            if self.names and list(X.columns) != self.names:
                if absent := [name for name in self.names if name not in X]:
                    raise ValueError(f"X has no column {absent[0]!r}")
                X = X[self.names]
            plain = all(isinstance(t, np.dtype) and t.kind in "fiu" for t in X.dtypes)
            X = X.to_numpy() if plain else numeric(X, "X")
        if X.shape[1] != self.n_columns:
            raise ValueError(f"X has {X.shape[1]} columns; expected {self.n_columns}")
        return Design(X)

    def _encoded(self, encoding: Encoding, X: Table, first_row: int) -> Design:
        if not isinstance(X, pd.DataFrame):
            raise TypeError(
                "this model was fitted on a DataFrame with the columns "
                f"{list(encoding.inputs)}, and needs one; got a {type(X).__name__}"
            )
        matrix, gaps = encoding.design_and_gaps(self._without_unmet(X))
        # Infinity that a formula computes, as in log(0), is a gap; in a column it is a mistake.
        for variable, at in zip(encoding.variables, gaps, strict=True):
            if len(at) and variable.levels is None and isinstance(variable.node, Name):
                name = variable.node.text
                for row in at[_column(X, name).iloc[at].isin([np.inf, -np.inf])][:1]:
                    raise _refusal(Fault(row, repr(name), "the value is infinite"), first_row)
        single = {dtype for dtype in X.dtypes if dtype.kind in "fiu"} == {np.dtype(np.float32)}
        return Design(matrix.astype(np.float32) if single else matrix, gaps)

    def complete(self, design: Design) -> Matrix:
        """The design with its gaps filled and its tails drawn in, and then the marks."""
        if self.means is None:
            return design.matrix
        matrix = filled(design.matrix, self.means, list(self.gap_counts), design.gaps)
        return matrix if self.tails is None else self.tails.draw_in(matrix)

    def matrix(self, X: Table, first_row: int = 0) -> Matrix:
        """The inputs for each row of X, before they are standardised."""
        design = self.design(X, first_row)
        if not self.fills and any(map(len, design.gaps or ())):
            raise _refusal(self.faults(X)[0], first_row)
        return self.complete(design)

    @cached_property
    def _described(self) -> Encoding:
        """The encoding, or one that describes a table of plain columns."""
        if self.encoding is not None:
            return self.encoding
        names = self.names or [f"x{k + 1}" for k in range(self.n_columns)]
        return Encoding.fit("~ .", pd.DataFrame(columns=names, dtype=float), strict=False)

    @cached_property
    def kinds(self) -> dict[str, str]:
        """The kind of each column that is read by name."""
        if self.encoding is not None:
            return self.encoding.inputs
        return dict.fromkeys(self.names or (), "number") | dict.fromkeys(self.logicals, "logical")

    @property
    def levels(self) -> dict[str, list[str]]:
        return {} if self.encoding is None else self.encoding.levels

    @property
    def width(self) -> int:
        """The number of inputs."""
        e = self.encoding
        return (self.n_columns if e is None else len(e.columns) - e.intercept) + len(
            self.gap_counts
        )

    @property
    def inputs(self) -> list[str]:
        e = self._described
        marks = [f"is.na({e.variables[v].label})" for v in self.gap_counts]
        return e.columns[e.intercept :] + marks

    @property
    def from_factors(self) -> Array:
        """For each input, whether it is made of factors alone."""
        result = np.zeros(self.width, bool)
        if (e := self.encoding) is not None:
            for term, span in zip(e.terms, e.spans, strict=True):
                result[span] = all(e.variables[v].levels is not None for v in term)
        return result

    @property
    def sources(self) -> dict[str, list[int]]:
        """For each column, the positions of the inputs that are computed from it."""
        e = self._described
        found: dict[str, list[int]] = {name: [] for name in e.inputs}
        for names, span in zip(e.term_inputs, e.spans, strict=True):
            for name in names:
                found[name] += range(span.start, span.stop)
        for at, v in enumerate(self.gap_counts, self.width - len(self.gap_counts)):
            for name in set(names_in(e.variables[v].node)):
                found[name].append(at)
        return found

    @property
    def missing(self) -> dict[str, int]:
        """How many training rows lacked each column, or each expression of a formula."""
        variables = [(self._described.variables[v], n) for v, n in self.gap_counts.items()]
        return {v.node.text if isinstance(v.node, Name) else v.label: n for v, n in variables}

    def filled_with(self, column: str) -> str:
        """What a gap in `column` becomes, in words."""
        e = self._described
        if column in self.levels or self.kinds.get(column) in ("text", "factor", "logical"):
            return "the average level"
        for term, span in zip(e.terms, e.spans, strict=True):
            plain = [e.variables[v].node for v in term] == [Name(column)]
            if plain and self.means is not None and e.inputs[column] == "number":
                return f"the mean, {self.means[span.start]:.6g}"
        return "the mean"

    def faults(self, frame: pd.DataFrame) -> list[Fault]:
        """Every missing value, unseen level and infinite value, by row."""
        frame = frame.astype(dict.fromkeys(self.logicals, "Float64"))
        return self._described.faults(self._without_unmet(frame))


def _column(frame: pd.DataFrame, name: str) -> pd.Series:
    return frame.iloc[:, list(map(str, frame.columns)).index(name)]


def _refusal(fault: Fault, first_row: int) -> ValueError:
    return ValueError(f"row {first_row + fault.row + 1}, column {fault.column}: {fault.cause}")
