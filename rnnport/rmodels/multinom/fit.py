"""A fitted multinom: its coefficients, their errors and its predictions."""

from dataclasses import dataclass
from functools import cached_property
from statistics import NormalDist

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rnnport.arrays import Array
from rnnport.checks import choice
from rnnport.r.formula import Encoding
from rnnport.r.text import number_text
from rnnport.rmodels.nnet.fit import NnetFit, choose_classes
from rnnport.rmodels.printing import table_lines

# A Series for two classes. Otherwise a row for each class but the first.
type Table = pd.Series | pd.DataFrame

SMALLEST_SINGULAR_VALUE = 2**-26  # relative to the largest
BLOCK_VALUES = 2**20


@dataclass(kw_only=True, eq=False, repr=False)
class MultinomFit(NnetFit):
    """What R's multinom returns. The network's inputs are the model matrix, then any offset."""

    rank: int = 0
    weights: Array | None = None
    x: Array | None = None  # the model matrix

    @property
    def deviance(self) -> float:
        return 2 * self.value

    @property
    def edf(self) -> int:
        return max(1, self.n[2] - 1) * self.rank

    @property
    def AIC(self) -> float:
        return self.deviance + 2 * self.edf

    @property
    def lab(self) -> list[str] | None:
        return self.lev if self.softmax else None

    @property
    def _design(self) -> Encoding:
        assert self.encoding, "multinom has no matrix interface"
        return self.encoding

    @property
    def vcoefnames(self) -> list[str]:
        return self._design.columns

    coefnames = vcoefnames

    def logLik(self) -> float:
        return -self.value

    def inputs(self, newdata: pd.DataFrame | ArrayLike) -> Array:
        x, offset = self._design.design(newdata, intercept=True), self._design.offset(newdata)
        return x if offset is None else np.hstack([x, offset])

    def predict(
        self, newdata: pd.DataFrame | ArrayLike | None = None, type: str = "class"
    ) -> pd.DataFrame | pd.Series:
        """The classes, or with ``type="probs"`` their probabilities: of two, the second's."""
        type = choice(type, "type", ("class", "probs"), partial=True)
        outputs, index = self._outputs_and_index(newdata)
        if type == "class":
            return pd.Series(choose_classes(outputs, self.lev or []), index)
        if self.softmax:
            return pd.DataFrame(outputs, index, self.lev, copy=False)
        return pd.Series(outputs[:, 0], index)

    def _table(self, values: Array) -> Table:
        if self.lab is None:
            return pd.Series(values.ravel(), self.vcoefnames, copy=True)
        rows = values.reshape(len(self.lab) - 1, -1)
        return pd.DataFrame(rows, self.lab[1:], self.vcoefnames, copy=True)

    def _names(self) -> list[str]:
        if self.lab is None:
            return self.vcoefnames
        return [f"{level}:{column}" for level in self.lab[1:] for column in self.vcoefnames]

    def coef(self) -> Table:
        """The log odds of each class against the first."""
        by_output = self.wts.reshape(self.n[2], -1)
        return self._table(by_output[self.softmax :, 1 : 1 + len(self.vcoefnames)])

    @cached_property
    def information(self) -> pd.DataFrame:
        """Fisher's information, which R keeps as ``Hessian``. It ignores decay and censoring."""
        if self.Hessian is not None:
            values = np.asarray(self.Hessian)
        elif self.x is None or self.weights is None or self.fitted_values is None:
            raise ValueError("this model has no standard errors; fit it in R with Hess = TRUE")
        else:
            chances = self.fitted_values.to_numpy()[:, self.softmax :]
            values = _information(self.x, chances, self.weights)
        return pd.DataFrame(values, self._names(), self._names())

    def vcov(self) -> pd.DataFrame:
        inverse = np.linalg.pinv(self.information, SMALLEST_SINGULAR_VALUE, hermitian=True)
        return pd.DataFrame(inverse, *self.information.axes)

    def standard_errors(self) -> Table:
        return self._table(np.sqrt(np.diag(self.vcov())))

    def confint(self, level: float = 0.95) -> pd.DataFrame:
        """Wald intervals, with a row for each name in `vcov`."""
        if not 0 < level < 1:
            raise ValueError(f"level must lie between 0 and 1; got {level!r}")
        coefficients, errors = np.ravel(self.coef()), np.ravel(self.standard_errors())
        bounds = {
            f"{number_text(100 * p, 3)} %": coefficients + NormalDist().inv_cdf(p) * errors
            for p in ((1 - level) / 2, (1 + level) / 2)
        }
        return pd.DataFrame(bounds, self._names())

    def summary(self, Wald_ratios: bool = False) -> Summary:
        coefficients, errors = self.coef(), self.standard_errors()
        ratios = coefficients / errors if Wald_ratios else None
        return Summary(self.call, coefficients, errors, ratios, self.deviance, self.AIC)

    def __repr__(self) -> str:
        return _report(self.call, {"Coefficients": self.coef()}, self.deviance, self.AIC)


@dataclass(frozen=True, eq=False, repr=False)
class Summary:
    call: str
    coefficients: Table
    standard_errors: Table
    Wald_ratios: Table | None
    deviance: float
    AIC: float

    def __repr__(self) -> str:
        parts = [self.coefficients, self.standard_errors]
        parts += [] if self.Wald_ratios is None else [self.Wald_ratios]
        titles = ["Coefficients", "Std. Errors", "Value/SE (Wald statistics)"]
        if isinstance(self.coefficients, pd.Series):
            headings = ["Values", "Std. Err.", "Value/SE"][: len(parts)]
            parts = [pd.concat(parts, axis=1, keys=headings)]
        return _report(self.call, dict(zip(titles, parts, strict=False)), self.deviance, self.AIC)


def _report(call: str, tables: dict[str, Table], deviance: float, AIC: float) -> str:
    lines = ["Call:", call, ""]
    for title, table in tables.items():
        lines += [f"{title}:", *table_lines(table), ""]
    lines += [f"Residual Deviance: {number_text(deviance, 7)} ", f"AIC: {number_text(AIC, 7)} "]
    return "\n".join(lines)


def _information(x: Array, chances: Array, cases: Array) -> Array:
    """The sum over rows of weight * (diag(p) - p p') (Kronecker product) x x'."""
    width, size = x.shape[1], x.shape[1] * chances.shape[1]
    total = np.zeros((size, size))
    step = max(256, BLOCK_VALUES // size)
    for start in range(0, len(x), step):
        rows = slice(start, start + step)
        scaled = chances[rows] * np.sqrt(cases[rows, None])
        both = (scaled[:, :, None] * x[rows, None]).reshape(-1, size)
        total -= both.T @ both
    for k, p in enumerate(chances.T):  # p (1 - p) keeps digits that p - p p would lose
        own = slice(k * width, (k + 1) * width)
        total[own, own] = (x.T * (cases * p * (1 - p))) @ x
    return total
