"""A fitted multinom: its coefficients, their errors and its predictions."""

from dataclasses import dataclass
from functools import cached_property
from statistics import NormalDist

import numpy as np
import pandas as pd

from rnnport.arrays import Array
from rnnport.checks import choice, flag
from rnnport.r.formula import Encoding
from rnnport.r.random import SHARED, Stream
from rnnport.r.text import number_text
from rnnport.rmodels.new_data import Rows, as_columns, labelled
from rnnport.rmodels.nnet.fit import NnetFit, choose_classes
from rnnport.rmodels.predictor import FormulaInputs
from rnnport.rmodels.printing import table_lines
lazy from rnnport.rmodels import to_r

# A Series for two classes. Otherwise a row for each class but the first.
type ByClass = pd.Series | pd.DataFrame

SMALLEST_SINGULAR_VALUE = 2**-26  # relative to the largest
BLOCK_VALUES = 2**20


@dataclass(kw_only=True, eq=False, repr=False)
class MultinomFit(NnetFit):
    """What `multinom` returns. It prints as in R, and has all of `NnetFit`'s fields as well.

    Attributes
    ----------
    deviance : float
        Twice the loss, with the penalty if there is `decay`.
    AIC : float
        `deviance` plus twice `edf`.
    edf : int
        How many coefficients the data can determine.
    rank : int
        The rank of the model matrix.
    weights : ndarray
        The weight of each row; for a response of counts, times the row's total.
    lab : list of str or None
        The classes, if each has an output.
    vcoefnames : list of str
        The columns of the model matrix, with its intercept.
    information : DataFrame
        Fisher's information, without decay or censoring. ``Hess=True`` keeps it as `Hessian`.

    Examples
    --------
    >>> from rnnport import multinom, r
    >>> fit = multinom("Species ~ Sepal.Width", r.data("iris"), trace=False)
    >>> round(fit.deviance, 2), fit.edf
    (252.54, 4)
    """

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

    @property
    def coefnames(self) -> list[str] | None:
        return self.encoding.columns if self.encoding else None

    def logLik(self) -> float:
        """The log-likelihood, which is half the deviance with its sign changed.

        Returns
        -------
        float

        Examples
        --------
        >>> from rnnport import multinom, r
        >>> fit = multinom("Species ~ Sepal.Width", r.data("iris"), trace=False)
        >>> round(fit.logLik(), 2)
        -126.27
        """
        return -self.value

    def _formula_inputs(self, encoding: Encoding) -> FormulaInputs:
        return FormulaInputs(encoding, is_multinom=True)

    def predict(
        self, newdata: Rows | None = None, type: str = "class", *, rng: Stream = SHARED
    ) -> pd.DataFrame | pd.Series:
        """The classes or their probabilities, as R's ``predict`` gives them.

        Parameters
        ----------
        newdata : table, optional
            The rows to predict; by default the training rows. An incomplete row gets a missing
            value. An infinite value or a new level is an error.
        type : {"class", "probs"}
            "class" breaks near-ties at random, as R does, and so can draw random numbers.
        rng : Stream
            Where those come from; by default the stream that ``r.set_seed`` seeds.

        Returns
        -------
        Series or DataFrame
            The classes as a factor, or a column of probabilities for each class. For two classes
            the probabilities are a Series, of the second.

        Examples
        --------
        >>> from rnnport import multinom, r
        >>> fit = multinom("Species ~ Sepal.Width", r.data("iris"), trace=False)
        >>> fit.predict({"Sepal.Width": [4.0, 2.2]}).tolist()
        ['setosa', 'versicolor']
        """
        type = choice(type, "type", ("class", "probs"), partial=True)
        outputs, index = self._outputs_and_index(newdata)
        if type == "class":
            return pd.Series(choose_classes(outputs, self.lev or [], rng), index)
        return labelled(outputs, index, self.lab)

    def _table(self, values: Array) -> ByClass:
        if self.lab is None:
            return pd.Series(values.ravel(), self.vcoefnames, copy=True)
        rows = values.reshape(len(self.lab) - 1, -1)
        return pd.DataFrame(rows, self.lab[1:], self.vcoefnames, copy=True)

    def _names(self) -> list[str]:
        if self.lab is None:
            return self.vcoefnames
        return [f"{level}:{column}" for level in self.lab[1:] for column in self.vcoefnames]

    def coef(self) -> ByClass:
        """The coefficients: the log odds of each class against the first.

        Returns
        -------
        DataFrame or Series
            A row for each class but the first. For two classes it is a Series.

        Examples
        --------
        >>> from rnnport import multinom, r
        >>> fit = multinom("Species ~ Sepal.Width", r.data("iris"), trace=False)
        >>> fit.coef().loc["virginica"].round(2).to_dict()
        {'(Intercept)': 13.0, 'Sepal.Width': -4.08}
        """
        by_output = self.wts.reshape(self.n[2], -1)
        return self._table(by_output[self.softmax :, 1 : 1 + len(self.vcoefnames)])

    @cached_property
    def information(self) -> pd.DataFrame:
        if self.Hessian is not None:
            values = np.asarray(self.Hessian)
        elif self.x is None or self.weights is None or self.fitted_values is None:
            raise ValueError("this model has no standard errors; fit it in R with Hess = TRUE")
        else:
            probabilities = as_columns(self.fitted_values)[:, self.softmax :]
            values = _information(self.x, probabilities, self.weights)
        return pd.DataFrame(values, self._names(), self._names())

    def vcov(self) -> pd.DataFrame:
        """The covariance of the coefficients.

        Returns
        -------
        DataFrame
            Its rows and columns are named ``class:column``, or for two classes by the column.

        Examples
        --------
        >>> from rnnport import multinom, r
        >>> fit = multinom("Species ~ Sepal.Width", r.data("iris"), trace=False)
        >>> fit.vcov().index[0]
        'versicolor:(Intercept)'
        """
        inverse = np.linalg.pinv(self.information, SMALLEST_SINGULAR_VALUE, hermitian=True)
        return pd.DataFrame(inverse, *self.information.axes)

    def standard_errors(self) -> ByClass:
        """The standard error of each coefficient.

        Returns
        -------
        DataFrame or Series
            In the shape of `coef`.

        Examples
        --------
        >>> from rnnport import multinom, r
        >>> fit = multinom("Species ~ Sepal.Width", r.data("iris"), trace=False)
        >>> fit.standard_errors().loc["virginica"].round(2).tolist()
        [2.69, 0.84]
        """
        return self._table(np.sqrt(np.diag(self.vcov())))

    def confint(self, level: float = 0.95) -> pd.DataFrame:
        """Wald intervals for the coefficients.

        Parameters
        ----------
        level : float
            The confidence level.

        Returns
        -------
        DataFrame
            The two bounds, with a row for each name in `vcov`.

        Examples
        --------
        >>> from rnnport import multinom, r
        >>> fit = multinom("Species ~ Sepal.Width", r.data("iris"), trace=False)
        >>> fit.confint().loc["virginica:Sepal.Width"].round(1).to_dict()
        {'2.5 %': -5.7, '97.5 %': -2.4}
        """
        if not 0 < level < 1:
            raise ValueError(f"level must lie between 0 and 1; got {level!r}")
        coefficients, errors = np.ravel(self.coef()), np.ravel(self.standard_errors())
        bounds = {
            f"{number_text(100 * p, 3)} %": coefficients + NormalDist().inv_cdf(p) * errors
            for p in ((1 - level) / 2, (1 + level) / 2)
        }
        return pd.DataFrame(bounds, self._names())

    def summary(self, Wald_ratios: bool = False) -> MultinomSummary:  # type: ignore[override]
        """The coefficients and their errors, which print as in R.

        Parameters
        ----------
        Wald_ratios : bool
            Also give each coefficient over its standard error.

        Returns
        -------
        MultinomSummary

        Examples
        --------
        >>> from rnnport import multinom, r
        >>> fit = multinom("Species ~ Sepal.Width", r.data("iris"), trace=False)
        >>> fit.summary().coefficients.shape
        (2, 2)
        """
        coefficients, errors = self.coef(), self.standard_errors()
        ratios = coefficients / errors if flag(Wald_ratios, "Wald_ratios") else None
        return MultinomSummary(self.call, coefficients, errors, ratios, self.deviance, self.AIC)

    def __repr__(self) -> str:
        return _report(self.call, {"Coefficients": self.coef()}, self.deviance, self.AIC)

    def _r_classes(self) -> list[str]:
        return ["multinom", "nnet"]

    def _r_fields(self) -> dict[str, object]:
        has_information = self.Hessian is not None or self.x is not None
        is_of_counts = self.response_class.startswith("nmatrix") and self.lab is not None
        return super()._r_fields() | {
            "lev": None if is_of_counts else to_r.r_strings(self.lev),
            "lab": to_r.r_strings(self.lab),
            "weights": None if self.weights is None else self.weights.reshape(-1, 1),
            "deviance": self.deviance,
            "rank": self.rank,
            "vcoefnames": to_r.r_strings(self.vcoefnames),
            "edf": float(self.edf),
            "AIC": self.AIC,
            # Without it, R's summary would look for the training data.
            "Hessian": to_r.r_matrix(self.information) if has_information else None,
        }


@dataclass(frozen=True, eq=False, repr=False)
class MultinomSummary:
    """What `MultinomFit.summary` returns.

    Attributes
    ----------
    call : str
        The call, in short.
    coefficients, standard_errors : DataFrame or Series
        A row for each class but the first. For two classes each is a Series.
    Wald_ratios : DataFrame, Series or None
        Their quotient, if it was asked for.
    deviance, AIC : float
        As in the fit.

    Examples
    --------
    >>> from rnnport import multinom, r
    >>> s = multinom("Species ~ Sepal.Width", r.data("iris"), trace=False).summary()
    >>> (s.coefficients / s.standard_errors).loc["virginica"].round(1).tolist()
    [4.8, -4.8]
    """

    call: str
    coefficients: ByClass
    standard_errors: ByClass
    Wald_ratios: ByClass | None
    deviance: float
    AIC: float

    def __repr__(self) -> str:
        parts = [self.coefficients, self.standard_errors]
        if self.Wald_ratios is not None:
            parts.append(self.Wald_ratios)
        titles = ["Coefficients", "Std. Errors", "Value/SE (Wald statistics)"]
        if isinstance(self.coefficients, pd.Series):
            headings = ["Values", "Std. Err.", "Value/SE"][: len(parts)]
            parts = [pd.concat(parts, axis=1, keys=headings)]
        return _report(self.call, dict(zip(titles, parts, strict=False)), self.deviance, self.AIC)


def _report(call: str, tables: dict[str, ByClass], deviance: float, AIC: float) -> str:
    lines = ["Call:", call, ""]
    for title, table in tables.items():
        lines += [f"{title}:", *table_lines(table), ""]
    lines += [f"Residual Deviance: {number_text(deviance, 7)} ", f"AIC: {number_text(AIC, 7)} "]
    return "\n".join(lines)


def _information(x: Array, probabilities: Array, cases: Array) -> Array:
    """The sum over rows of weight * (diag(p) - p p') (Kronecker product) x x'."""
    width = x.shape[1]
    size = width * probabilities.shape[1]
    total = np.zeros((size, size))
    step = max(256, BLOCK_VALUES // size)
    for start in range(0, len(x), step):
        rows = slice(start, start + step)
        scaled = probabilities[rows] * np.sqrt(cases[rows, None])
        both = (scaled[:, :, None] * x[rows, None]).reshape(-1, size)
        total -= both.T @ both
    for k, p in enumerate(probabilities.T):  # p (1 - p) keeps digits that p - p p would lose
        own = slice(k * width, (k + 1) * width)
        total[own, own] = (x.T * (cases * p * (1 - p))) @ x
    return total
