"""A formula fitted to a frame, which turns those rows or new ones into R's design matrix."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd

from rnnport.arrays import Array
from rnnport.checks import choice
from rnnport.frames import TableLike, as_frame
from rnnport.r.formula import stored
from rnnport.r.formula.contrasts import Contrasts
from rnnport.r.formula.evaluation import Evaluator
from rnnport.r.formula.faults import Fault, NewRows
from rnnport.r.formula.layout import ColumnLayout
from rnnport.r.formula.learning import EvaluatedFormula
from rnnport.r.formula.matching import BUILT_IN
from rnnport.r.formula.measures import Measure, conformed, measures_of
from rnnport.r.formula.syntax import names_in
from rnnport.r.formula.variables import Variable


@dataclass
class Encoding:
    """What a formula learned from the training rows, with which it encodes new ones.

    That is each factor's levels and contrasts, the constants of ``scale``, ``poly``, ``ns``, ``bs``
    and ``cut``, and the units and time zones. Make one with `fit` or `from_json`. Its methods take
    any table with named columns, and do not need the response.

    Attributes
    ----------
    columns : list of str
        R's names for the matrix's columns.
    inputs : dict
        The columns that it reads, each with its kind: "number", "logical", "text", "factor",
        "date", "time" or "duration".
    xlevels : dict
        The levels of each factor in the formula.

    Examples
    --------
    >>> training = pd.DataFrame({"x": [1, 2, 3], "g": ["u", "v", "v"]})
    >>> encoding = Encoding.fit("~ scale(x) + g", training)
    >>> encoding.transform({"x": [4], "g": ["u"]})
       (Intercept)  scale(x)   gv
    0          1.0       2.0  0.0
    """

    variables: list[Variable]
    terms: list[list[int]]  # positions among the variables
    intercept: bool
    inputs: dict[str, str]
    units: dict[str, str]  # what dates, times and durations are counted in
    offsets: list[int] = field(default_factory=list)
    like_r: bool = True  # round as R does, rather than as fast as NumPy can
    guessed: list[str] = field(default_factory=list)  # inputs whose kind a saved R model lacks
    measures: Mapping[str, Measure] = frozendict()  # that the training columns had
    all_levels: bool = False  # see with_all_levels
    undefined_is_gap: bool = False  # for models of formats 1 and 2, which learned log(0) as one

    @classmethod
    def fit(cls, formula: str, frame: TableLike, strict: bool = True) -> Encoding:
        """Learn an encoding from the training rows.

        Parameters
        ----------
        formula : str
            In R's notation, with or without a response.
        frame : table
            The training rows.
        strict : bool
            Follow R. Otherwise, as in the estimators, incomplete rows count too, a level that no
            row has is left out, and a factor with one level gives no column.

        Returns
        -------
        Encoding

        Examples
        --------
        >>> Encoding.fit("y ~ .", {"y": [0, 1], "g": ["u", "v"]}).columns
        ['(Intercept)', 'gv']
        """
        evaluated = EvaluatedFormula(formula, as_frame(frame, "frame"), strict, omit=strict)
        return learned(evaluated, contrasts={})[0]

    def with_all_levels(self) -> Encoding:
        """The same, with a column for every level in place of treatment contrasts.

        Returns
        -------
        Encoding

        Examples
        --------
        >>> Encoding.fit("~ g", {"g": ["u", "v"]}).with_all_levels().columns
        ['(Intercept)', 'gu', 'gv']
        """
        return replace(self, all_levels=True)

    @cached_property
    def layout(self) -> ColumnLayout:
        """The order of the matrix's columns."""
        return ColumnLayout(self.variables, self.terms, self.intercept, self.all_levels)

    @cached_property
    def columns(self) -> list[str]:
        """R's names for the matrix's columns."""
        return self.layout.names()

    @property
    def column_parts(self) -> list[list[tuple[Variable, str]]]:
        """For each column but the intercept, its variables, each with the suffix of its name."""
        return self.layout.column_parts()

    @property
    def spans(self) -> list[slice]:
        """The columns of each term, counted without the intercept."""
        return self.layout.spans

    @property
    def term_labels(self) -> list[str]:
        """R's name for each term."""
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
        return {
            v.source: v.levels
            for v in self.variables
            if v.levels and v.kind != "logical" and v.source is not None
        }

    def transform(self, frame: TableLike) -> pd.DataFrame:
        """Encode rows as `model_matrix` would have. A level that training lacked is an error.

        Parameters
        ----------
        frame : table

        Returns
        -------
        DataFrame
            Without the rows that have a missing value. The index shows those kept.

        Examples
        --------
        >>> Encoding.fit("~ x - 1", {"x": [1]}).transform({"x": [None, 5]})
             x
        1  5.0
        """
        rows = self._read(frame)
        rows.refuse_new_levels()
        matrix = self.layout.matrix(rows.values, len(rows.index))
        result = pd.DataFrame(matrix, rows.index, self.columns, copy=False)
        incomplete = rows.incomplete()
        return result[~incomplete] if incomplete.any() else result

    def design(
        self,
        frame: TableLike,
        intercept: bool = False,
        unseen: Literal["error", "missing"] = "error",
    ) -> Array:
        """Encode every row in its place, as the inputs of a network.

        Parameters
        ----------
        frame : table
        intercept : bool
            Keep the intercept's column, if the formula has one.
        unseen : {"error", "missing"}
            What becomes of a level that training lacked, and of an infinite value.

        Returns
        -------
        numpy.ndarray
            A term with a missing value is NaN in all its columns. No number is infinite.

        Examples
        --------
        >>> encoding = Encoding.fit("~ log(x)", {"x": [1, 2]})
        >>> encoding.design({"x": [1, None, 0]}, unseen="missing").tolist()
        [[0.0], [nan], [nan]]
        """
        rows = self._read(frame)
        if choice(unseen, "unseen", ("error", "missing")) == "error":
            rows.refuse_new_levels()
            rows.refuse("infinite")
        return self._design(rows, intercept)

    def design_and_gaps(self, frame: TableLike) -> tuple[Array, list[Array]]:
        """The design for a model that fills gaps, where an unseen level counts as one.

        An infinite or undefined value is no gap, and is an error.

        Parameters
        ----------
        frame : table

        Returns
        -------
        design : numpy.ndarray
            As from `design`.
        gaps : list of numpy.ndarray
            For each variable, the positions of the rows in which it is NaN.

        Examples
        --------
        >>> Encoding.fit("~ x", {"x": [1]}).design_and_gaps({"x": [1, None]})[1]
        [array([1])]
        """
        rows = self._read(frame)
        rows.refuse("infinite")
        rows.refuse("undefined")
        gaps = [rows.unusable(v) for v in range(len(self.variables))]
        return self._design(rows, intercept=False), gaps

    def _read(self, table: TableLike) -> NewRows:
        frame = conformed(as_frame(table, "frame"), self.measures)
        guessed = set(self.guessed)
        kinds = {name: kind for name, kind in self.inputs.items() if name not in guessed}
        units = {name: unit for name, (kind, unit) in self.measures.items() if kind == "duration"}
        evaluator = Evaluator(frame, self.like_r, kinds, units | self.units)
        return NewRows(self.variables, self.terms, evaluator, self.undefined_is_gap)

    def _design(self, rows: NewRows, intercept: bool) -> Array:
        matrix = self.layout.matrix(rows.values, len(rows.index))
        features = matrix[:, self.intercept :]
        for term, span in zip(self.terms, self.spans, strict=True):
            for v in term:
                if v in rows.faulty:
                    features[rows.unusable(v), span] = np.nan
        return matrix if intercept else features

    def offset(self, frame: TableLike) -> Array | None:
        """The sum of the formula's ``offset`` terms.

        Parameters
        ----------
        frame : table

        Returns
        -------
        numpy.ndarray or None
            A row for each of the frame's, with NaN where it is not finite. None without offsets.

        Examples
        --------
        >>> Encoding.fit("~ offset(2 * x)", {"x": [1]}).offset({"x": [3]}).tolist()
        [[6.0]]
        """
        if not self.offsets:
            return None
        total = total_offset(self, self._read(frame).values)
        return np.where(np.isfinite(total), total, np.nan)

    def faults(self, frame: TableLike) -> list[Fault]:
        """Every value that is missing, infinite or undefined, and every unseen level.

        Parameters
        ----------
        frame : table

        Returns
        -------
        list of Fault
            In the order of the rows.

        Examples
        --------
        >>> Encoding.fit("~ g", {"g": ["u", "v"]}).faults({"g": ["u", "w"]})[0].cause
        "the level 'w' was not seen in training"
        """
        return sorted(self._read(frame).faults())

    def to_json(self) -> str:
        """The encoding as text, which every later release can read.

        Returns
        -------
        str
            JSON. It holds each factor's levels and the learned constants, but no row.

        Examples
        --------
        >>> import json
        >>> json.loads(Encoding.fit("~ x", {"x": [1]}).to_json())["inputs"]
        {'x': 'number'}
        """
        return stored.to_json({each.name: getattr(self, each.name) for each in fields(self)})

    @classmethod
    def from_json(cls, text: str) -> Encoding:
        """Read a stored encoding. That runs no code.

        Parameters
        ----------
        text : str
            From `to_json`.

        Returns
        -------
        Encoding

        Examples
        --------
        >>> Encoding.from_json(Encoding.fit("~ x", {"x": [1]}).to_json()).columns
        ['(Intercept)', 'x']
        """
        try:
            encoding = cls(**stored.from_json(text))
            read = {name for variable in encoding.variables for name in names_in(variable.node)}
            if read - {*encoding.inputs, *BUILT_IN}:
                raise ValueError("a variable reads a column that is not listed")
            encoding.columns  # noqa: B018 - fails here, not later, if the terms are unsound
        except (ValueError, TypeError, LookupError, AttributeError, RecursionError) as error:
            raise ValueError(f"this is not a stored encoding: {error}") from None
        return encoding


def learned(
    evaluated: EvaluatedFormula, contrasts: Mapping[str, Contrasts]
) -> tuple[Encoding, list[Array]]:
    """The encoding, and the values of its variables in the rows kept."""
    terms = evaluated.terms
    if terms.offsets and not evaluated.strict:
        raise ValueError("this model has no use for an offset()")
    used = sorted({v for term in [*terms.terms, terms.offsets] for v in term})
    position = {v: k for k, v in enumerate(used)}
    pairs = [evaluated.variable(v, contrasts) for v in used]
    variables = [variable for variable, _ in pairs]
    inputs = evaluated.inputs(variables)
    encoding = Encoding(
        variables,
        terms=[[position[v] for v in term] for term in terms.terms],
        intercept=terms.intercept,
        inputs=inputs,
        units=evaluated.evaluator.inputs.units,
        offsets=[position[v] for v in terms.offsets],
        like_r=evaluated.strict,
        measures=measures_of(evaluated.frame, inputs),
    )
    return encoding, [values for _, values in pairs]


def total_offset(encoding: Encoding, values: list[Array]) -> Array:
    if any(encoding.variables[v].levels is not None for v in encoding.offsets):
        raise ValueError("an offset() must hold numbers")
    return np.transpose(sum(values[v] for v in encoding.offsets))
