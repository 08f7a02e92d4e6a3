"""What a formula learns from the training rows: R's ``model.frame``."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from rnnport.arrays import Array
from rnnport.r.factors import as_factor
from rnnport.r.formula.contrasts import Contrasts, noted
from rnnport.r.formula.evaluation import Evaluator
from rnnport.r.formula.measures import r_attributes
from rnnport.r.formula.syntax import Call, Name, Node, deparse, names_in
from rnnport.r.formula.terms import Terms
from rnnport.r.formula.values import WORDS, Value
from rnnport.r.formula.variables import LOGICAL_LEVELS, Variable

MAX_ORDERED_LEVELS = 95


class EvaluatedFormula:
    """A formula's variables, computed on the training rows.

    `rows` is R's subset, as positions from 0. If `omit`, those with a missing value are dropped.
    For `strict`, see `Encoding.fit`.
    """

    def __init__(
        self, formula: str, frame: pd.DataFrame, strict: bool, omit: bool, rows: Array | None = None
    ) -> None:
        self.frame = frame
        self.strict = strict
        self.evaluator = Evaluator(frame, like_r=strict)
        self.terms = Terms(formula, list(self.evaluator.inputs.labels))
        self.values = [self.evaluator.evaluate(node) for node in self.terms.expressions]
        self._factors = [as_factor(v.series()) if v.kind in WORDS else None for v in self.values]
        missing = self._incomplete() if omit else np.zeros(len(frame), bool)
        chosen = np.arange(len(frame)) if rows is None else np.asarray(rows, np.intp)
        self.rows = chosen[~missing[chosen]]
        self.omitted = chosen[missing[chosen]]
        keeps_all = rows is None and not len(self.omitted)
        self.kept = slice(None) if keeps_all else self.rows  # a slice copies nothing

    def _incomplete(self) -> Array:
        missing = np.zeros(len(self.frame), bool)
        for value, factor in zip(self.values, self._factors, strict=True):
            if factor is not None:
                missing |= factor.codes < 0
            else:
                missing |= np.isnan(value.rows()).any(axis=0)
        return missing

    def variable(self, v: int, contrasts: Mapping[str, Contrasts]) -> tuple[Variable, Array]:
        """Variable `v` with its levels and contrasts, and its values in the rows kept."""
        node = self.terms.expressions[v]
        value = self.values[v]
        label = deparse(self.terms.variables[v])
        variable = Variable(label, self.evaluator.settled(node), value.kind, names=value.names)
        chosen = contrasts.get(contrast_key(self.terms.variables[v]))
        factor = self._factors[v]
        if factor is not None:
            factor = self._kept_levels(factor, value)
            variable.levels = list(factor.categories)
            variable.ordered = bool(factor.ordered)
            self._check_levels(label, factor)
            if chosen is None:
                chosen = self._own_contrasts(node, value, factor)
        elif value.kind == "logical":
            variable.levels = list(LOGICAL_LEVELS)
        elif self._was_one_column_matrix(node):
            variable.names = [""]
        if chosen is not None:
            variable.set_contrasts(chosen)
        values = variable.read(value)[..., self.kept] if factor is None else factor.codes
        return variable, values

    def _kept_levels(self, factor: pd.Categorical, value: Value) -> pd.Categorical:
        """R makes text a factor after it has dropped rows, but leaves a factor its levels."""
        factor = factor[self.kept]
        if self.strict and value.kind == "factor":
            return factor
        counts = np.bincount(factor.codes + np.intp(1), minlength=len(factor.categories) + 1)
        return factor if counts[1:].all() else factor.remove_unused_categories()

    def _was_one_column_matrix(self, node: Node) -> bool:
        """As scale() makes. R's predict tells such a column from a plain one."""
        if isinstance(node, Name):
            match r_attributes(self.frame, node.text):
                case {"dim": [_, 1]}:
                    return True
        return False

    def _check_levels(self, label: str, factor: pd.Categorical) -> None:
        n = len(factor.categories)
        if n < 2 and self.strict:
            raise ValueError(f"{label} has {n} level; a factor needs two or more, so drop it")
        if n > MAX_ORDERED_LEVELS and factor.ordered:
            raise ValueError(
                f"the ordered factor {label} has {n} levels; as in R, "
                f"{MAX_ORDERED_LEVELS} is the most"
            )

    def _own_contrasts(self, node: Node, value: Value, factor: pd.Categorical) -> Contrasts | None:
        """Those that the column had in R, unless its levels have changed since."""
        while isinstance(node, Call) and node.function in ("I", "(", "as.factor", "as.ordered"):
            node = node.args[0]
        own = None
        if isinstance(node, Name) and value.kind == "factor":
            own = noted(r_attributes(self.frame, node.text).get("contrasts"))
        if isinstance(own, pd.DataFrame) and len(own) != len(factor.categories):
            own = None
        if own is None and factor.ordered and self.strict:
            return "contr.poly"
        return own

    def inputs(self, variables: list[Variable]) -> dict[str, str]:
        """The kind of each column that these variables read."""
        kinds = self.evaluator.inputs.kinds
        return {name: kinds[name] for v in variables for name in names_in(v.node) if name in kinds}


def contrast_key(node: Node) -> str:
    """The name by which a caller chooses a variable's contrasts. It has no backticks."""
    return node.text if isinstance(node, Name) else deparse(node, exact=True)
