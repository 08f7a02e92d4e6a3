"""New rows, and why one may have no value for a variable of a formula."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np

from rnnport.arrays import Array
from rnnport.r.formula.evaluation import Evaluator
from rnnport.r.formula.syntax import Call, Name, Node, descendants, names_in
from rnnport.r.formula.variables import Variable

type FaultKind = Literal["missing", "unseen", "infinite", "undefined", "unreadable"]

_CAUSES = {
    "missing": "the value is missing (NA or NaN)",
    "unseen": "the level {!r} was not seen in training",
    "infinite": "the value is infinite",
    "undefined": "the formula has no value for this row",
}
_LOOK_UP_LEVELS = ("factor", "ordered", "match")  # they give NA for a value that is not listed


class Fault(NamedTuple):
    """A value that a model cannot use as it is.

    Attributes
    ----------
    row : int
        The row's position, from 0.
    column : str
        The column's name in quotes, or the expression of the formula.
    cause : str
        The reason, in words.
    kind : str
        "missing", "unseen" for a new level, "infinite", "undefined" for a result such as
        ``log(-1)``, or "unreadable" for a cell of a file. Only the first is a gap in the data.

    Examples
    --------
    >>> import pandas as pd
    >>> from rnnport import r
    >>> encoding = r.Encoding.fit("~ log(x)", pd.DataFrame({"x": [1, 2]}))
    >>> encoding.faults({"x": [1, 0]})
    [Fault(row=1, column='log(x)', cause='the value is infinite', kind='infinite')]
    """

    row: int
    column: str
    cause: str
    kind: FaultKind = "unreadable"


class UnusableValue(ValueError):
    """The refusal of a fault. `row_name` is what the caller calls its row."""

    def __init__(self, fault: Fault, row_name: object) -> None:
        super().__init__(fault, row_name)
        self.fault = fault
        self.row_name = row_name

    def __str__(self) -> str:
        return f"row {self.row_name}, column {self.fault.column}: {self.fault.cause}"


class NewRows:
    """The values of some variables in the evaluator's rows, and their faults."""

    def __init__(
        self,
        variables: list[Variable],
        terms: list[list[int]],
        evaluator: Evaluator,
        undefined_is_gap: bool,
    ) -> None:
        self.variables = variables
        self.evaluator = evaluator
        self.undefined_is_gap = undefined_is_gap
        self.index = evaluator.inputs.frame.index
        self.values = [variable.read(evaluator.evaluate(variable.node)) for variable in variables]
        # For each variable that has faults, the positions of the rows that have each kind.
        self.faulty: dict[int, dict[FaultKind, Array]] = {}
        for v, variable in enumerate(variables):
            if not variable.is_usable(self.values[v]) or self._checks_cells(variable):
                self._find_faults(v)
        for term in terms:
            self._find_overflows([v for v in term if variables[v].levels is None])

    def _checks_cells(self, variable: Variable) -> bool:
        """R computes with an infinite cell, as in x > 5. The estimators do not."""
        refuses = not (self.evaluator.like_r or self.undefined_is_gap)
        return refuses and not isinstance(variable.node, Name)

    def _add(self, v: int, kind: FaultKind, mask: Array) -> None:
        """A row keeps the first fault that is found in a variable."""
        if not mask.any():
            return
        rows = np.flatnonzero(mask)
        if v in self.faulty:
            rows = np.setdiff1d(rows, self.unusable(v))
        if len(rows):
            by_kind = self.faulty.setdefault(v, {})
            by_kind[kind] = np.union1d(by_kind[kind], rows) if kind in by_kind else rows

    def _find_faults(self, v: int) -> None:
        variable = self.variables[v]
        missing = variable.missing(self.values[v])
        infinite = variable.infinite(self.values[v])
        if isinstance(variable.node, Name):
            self._add(v, "infinite", infinite)
        elif self.undefined_is_gap:
            missing |= infinite
        else:
            cells = [self.evaluator.inputs.read(name) for name in self._columns_read(variable)]
            if self._checks_cells(variable):
                infinite |= np.any([np.isinf(c.numbers) for c in cells if c.kind == "number"], 0)
            self._add(v, "infinite", infinite)
            lacks_cell = np.any([column.missing() for column in cells], axis=0)
            self._add(v, _meaning_of_computed_na(variable.node), missing & ~lacks_cell)
        self._add(v, "unseen", variable.unseen(self.values[v]))
        self._add(v, "missing", missing)

    @np.errstate(over="ignore", invalid="ignore")
    def _find_overflows(self, multiplied: list[int]) -> None:
        """An interaction of finite numbers can be infinite. The largest of them is blamed."""
        if len(multiplied) < 2:
            return
        sizes = np.array([np.abs(self.values[v]).max(axis=0) for v in multiplied])
        overflows = np.isinf(sizes.prod(axis=0))
        if overflows.any():
            for k, v in enumerate(multiplied):
                self._add(v, "infinite", overflows & (sizes.argmax(axis=0) == k))

    def _columns_read(self, variable: Variable) -> list[str]:
        names = dict.fromkeys(names_in(variable.node))
        return [name for name in names if name in self.evaluator.inputs]

    def unusable(self, v: int) -> Array:
        """The positions of the rows in which variable `v` has any fault."""
        return np.sort(np.concatenate([np.empty(0, np.intp), *self.faulty.get(v, {}).values()]))

    def incomplete(self) -> Array:
        """For each row, whether some variable is NA in it, so that R would omit it."""
        result = np.zeros(len(self.index), bool)
        for v in self.faulty:
            result |= self.variables[v].missing(self.values[v])
        return result

    def faults(self) -> Iterator[Fault]:
        for v, by_kind in self.faulty.items():
            for kind, rows in by_kind.items():
                yield from self._described(v, kind, rows)

    def refuse(self, kind: FaultKind) -> None:
        for v, by_kind in self.faulty.items():
            if kind in by_kind:
                raise self._refusal(v, kind, by_kind[kind])

    def refuse_new_levels(self) -> None:
        """As R does. A value that factor(x, levels) does not list is only NA."""
        for v in self.faulty:
            rows = np.flatnonzero(self.variables[v].unseen(self.values[v]))
            if len(rows):
                raise self._refusal(v, "unseen", rows)

    def _refusal(self, v: int, kind: FaultKind, rows: Array) -> UnusableValue:
        first = next(self._described(v, kind, rows))
        return UnusableValue(first, self.index[first.row])

    def _described(self, v: int, kind: FaultKind, rows: Array) -> Iterator[Fault]:
        variable = self.variables[v]
        names = self._columns_read(variable)
        column = variable.label
        if isinstance(variable.node, Name) or (kind == "missing" and len(names) == 1):
            column = repr(names[0])
        labels = self._labels(v) if kind == "unseen" else None
        for row in rows.tolist():
            cause = _CAUSES[kind] if labels is None else _CAUSES[kind].format(labels[row])
            yield Fault(row, column, cause, kind)

    def _labels(self, v: int) -> Array:
        """What each row was looked up by: the variable's value or, if that is NA, its column's."""
        variable = self.variables[v]
        first_column = self.evaluator.inputs.read(self._columns_read(variable)[0])
        labels = first_column.series().to_numpy(object)
        if variable.levels is None:
            return labels
        own = self.evaluator.evaluate(variable.node).series().to_numpy(object)
        return np.where(variable.unseen(self.values[v]), own, labels)


def _meaning_of_computed_na(node: Node) -> FaultKind:
    """Why an expression may give NA although all the cells that it reads have values."""
    parts = list(descendants(node))
    if None in parts:  # it was asked for, as in ifelse(x < 0, NA, x)
        return "missing"
    if any(isinstance(part, Call) and part.function in _LOOK_UP_LEVELS for part in parts):
        return "unseen"
    return "undefined"
