"""What a formula learns from the training rows: R's ``model.frame``."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from rnnport.arrays import Array
from rnnport.checks import surely_finite
from rnnport.r.factors import as_factor
from rnnport.r.formula.contrasts import Contrasts, noted
from rnnport.r.formula.evaluation import Evaluator
from rnnport.r.formula.syntax import Call, Name, Node, deparse, names_in
from rnnport.r.formula.terms import terms_of
from rnnport.r.formula.values import WORDS, Value
from rnnport.r.formula.variables import Variable

MAX_ORDERED_LEVELS = 95


class Lesson:
    """A formula evaluated on a frame. Unless `strict`, no row is dropped: see Encoding.fit."""

    def __init__(
        self, formula: str, frame: pd.DataFrame, strict: bool, rows: Array | None = None
    ) -> None:
        self.strict = strict
        self.evaluator = Evaluator(frame, like_r=strict)
        self.terms = terms_of(formula, self.evaluator.names)
        self.values = [self.evaluator.evaluate(node) for node in self.terms.variables]
        # Text is coded first, which finds its missing values far sooner than a search does.
        self._coded = [as_factor(v.series()) if v.kind in WORDS else None for v in self.values]
        missing = np.zeros(len(frame), bool)
        for value, coded in zip(self.values, self._coded, strict=True) if strict else ():
            if coded is not None:
                missing |= coded.codes < 0
            elif not surely_finite(value.numbers):
                missing |= np.isnan(value.rows()).any(axis=0)
        chosen = np.arange(len(frame)) if rows is None else np.asarray(rows, np.intp)
        self.rows, self.omitted = chosen[~missing[chosen]], chosen[missing[chosen]]
        self.kept = self.rows if rows is not None or len(self.omitted) else slice(None)

    def variable(self, v: int, contrasts: Mapping[str, Contrasts]) -> tuple[Variable, Array]:
        """A variable with its levels and contrasts, and its values in the rows kept."""
        node, value, coded = self.terms.variables[v], self.values[v], self._coded[v]
        variable = Variable(deparse(node), self.evaluator.settled(node), value.kind)
        variable.names = value.names
        if isinstance(node, Name) and value.kind == "number":
            match self.evaluator.attribute(node.text, "dim"):
                case [_, 1]:  # R's predict tells a column that scale() made from a plain one
                    variable.names = [""]
        if coded is not None:
            coded = coded[self.kept]
            if value.kind == "text" or not self.strict:  # R makes it a factor after dropping rows
                counts = np.bincount(coded.codes + np.intp(1), minlength=len(coded.categories) + 1)
                coded = coded if counts[1:].all() else coded.remove_unused_categories()
            variable.levels, variable.ordered = list(coded.categories), bool(coded.ordered)
            self._check_levels(variable, len(coded.categories))
        elif value.kind == "logical":
            variable.levels = ["FALSE", "TRUE"]
        own = contrasts.get(node.text if isinstance(node, Name) else deparse(node, exact=True))
        if own is None and coded is not None:
            own = self._own_contrasts(node, value, coded)
        if own is not None:
            variable.set_contrasts(own)
        return variable, variable.read(value)[..., self.kept] if coded is None else coded.codes

    def _check_levels(self, variable: Variable, n: int) -> None:
        if n < 2 and self.strict:
            raise ValueError(
                f"{variable.label} has {n} level; a factor needs two or more, so drop it"
            )
        if n > MAX_ORDERED_LEVELS and variable.ordered:
            raise ValueError(
                f"the ordered factor {variable.label} has {n} levels; as in R, "
                f"{MAX_ORDERED_LEVELS} is the most"
            )

    def _own_contrasts(self, node: Node, value: Value, coded: pd.Categorical) -> Contrasts | None:
        """Those that the column had in R, unless its levels have changed since."""
        while isinstance(node, Call) and node.function in ("I", "(", "as.factor", "as.ordered"):
            node = node.args[0]
        own = None
        if isinstance(node, Name) and value.kind == "factor":
            own = noted(self.evaluator.attribute(node.text, "contrasts"))
        if isinstance(own, pd.DataFrame) and len(own) != len(coded.categories):
            own = None
        return "contr.poly" if own is None and coded.ordered and self.strict else own

    def inputs(self, variables: list[Variable]) -> dict[str, str]:
        kinds = self.evaluator.kinds
        return {name: kinds[name] for v in variables for name in names_in(v.node) if name in kinds}
