"""A fitted nnet. It predicts without Numba."""

import math
import os
from dataclasses import dataclass, field
from functools import partial
from itertools import pairwise
from typing import Literal, overload

import numpy as np
import pandas as pd

from rnnport.arrays import Array
from rnnport.checks import choice, require_finite
from rnnport.frames import as_frame
from rnnport.prediction.protocol import Predictor
from rnnport.r.factors import from_codes
from rnnport.r.formula import Encoding
from rnnport.r.formula.measures import Measure
from rnnport.r.matrices import max_col
from rnnport.r.random import SHARED, Stream
from rnnport.r.random.stream import require_stream
from rnnport.r.text import number_text
from rnnport.rmodels import new_data
from rnnport.rmodels.new_data import Outputs, Rows
from rnnport.rmodels.nnet.wiring import Wiring
from rnnport.rmodels.predictor import FormulaInputs, NetworkPredictor, PlainInputs
from rnnport.rmodels.printing import Printed, formatted, vector_lines
lazy from rnnport.prediction.sklearn_face import FittedClassifier, FittedRegressor, as_estimator
lazy from rnnport.r.files import write_rds
lazy from rnnport.rmodels import to_r


def choose_classes(outputs: Array, lev: list[str], rng: Stream = SHARED) -> pd.Categorical:
    """R's choice for each row. Near-ties between several outputs draw random numbers."""
    return from_codes(class_codes(outputs, rng), lev)


def class_codes(outputs: Array, rng: Stream) -> Array:
    """The position of each row's class, from 0, or -1 for a row with NaN."""
    require_stream(rng)
    known = ~np.isnan(outputs).any(axis=1)
    codes = np.full(len(outputs), -1)
    if outputs.shape[1] == 1:
        codes[known] = outputs[known, 0] > 0.5
    else:
        codes[known] = max_col(outputs[known], rng=rng) - 1
    return codes


@dataclass(kw_only=True, eq=False, repr=False)
class NnetFit:
    """What `nnet` returns: R's fields, with ``_`` for ``.`` in their names. It prints as in R.

    Attributes
    ----------
    wts : ndarray
        The weights, in R's order. `coef` gives them with names.
    value : float
        The loss plus the penalty, at `wts`.
    convergence : int
        1 if `maxit` was reached, and otherwise 0.
    fitted_values, residuals : DataFrame, Series or ndarray
        The outputs for the training rows, and the targets less those, shaped as by `predict`.
    lev : list of str or None
        The classes: one for each output, or two for a single output.
    decay : float or ndarray
        As given.
    Hessian : ndarray or None
        With ``Hess=True``, the second derivatives of `value` in the weights.
    n : tuple of int
        The numbers of inputs, hidden units and outputs.
    nunits, nsunits : int
        The number of units with the constant 1; and the same without linear or softmax outputs.
    conn, nconn : ndarray
        The unit that each weight comes from, and where in `wts` each unit's weights begin.
    entropy, softmax, censored : bool
        Which loss was fitted.
    formula : str or None
        The formula with its dot written out. It stands in for R's ``terms``.
    coefnames : list of str or None
        The columns of the formula's model matrix.
    xlevels, contrasts : dict or None
        Each factor's levels; and "contr.treatment" or its matrix of contrasts.
    na_action : ndarray or None
        The positions, from 1, of the rows dropped for a missing value.
    call : str
        The call, in short.

    Examples
    --------
    >>> from rnnport import nnet, r
    >>> fit = nnet("Species ~ .", r.data("iris"), size=2, trace=False)
    >>> fit.n, fit.lev
    ((4, 2, 3), ['setosa', 'versicolor', 'virginica'])
    """

    wiring: Wiring
    wts: Array
    encoding: Encoding | None = None  # None for a fit to matrices
    formula: str | None = None
    response_label: str = ""
    response_class: str = ""
    lev: list[str] | None = None
    input_names: list[str] | None = None  # of a fit to a table without a formula
    measures: dict[str, Measure] = field(default_factory=dict)  # the units of those columns
    output_names: list[str] | None = None
    value: float = math.nan
    convergence: int = 0
    decay: float | Array = 0.0
    fitted_values: Outputs | None = None
    residuals: Outputs | None = None
    Hessian: Array | pd.DataFrame | None = None
    omitted: Array = field(default_factory=lambda: np.empty(0, int))
    call: str = ""

    def __post_init__(self) -> None:
        if len(self.wts) != self.wiring.n_weights:
            raise ValueError(f"{len(self.wts)} weights do not fit {self._shape()}")

    n = property(lambda self: self.wiring.n)
    nunits = property(lambda self: self.wiring.nunits)
    nsunits = property(lambda self: self.wiring.nsunits)
    conn = property(lambda self: self.wiring.conn)
    nconn = property(lambda self: self.wiring.nconn)
    entropy = property(lambda self: self.wiring.entropy)
    softmax = property(lambda self: self.wiring.softmax)
    censored = property(lambda self: self.wiring.censored)

    @property
    def coefnames(self) -> list[str] | None:
        return self.encoding.columns[self.encoding.intercept :] if self.encoding else None

    @property
    def xlevels(self) -> dict[str, list[str]] | None:
        return self.encoding.xlevels if self.encoding else None

    @property
    def contrasts(self) -> dict[str, str | pd.DataFrame] | None:
        variables = self.encoding.variables if self.encoding else []
        return {v.label: to_r.contrasts_of(v) for v in variables if v.levels} or None

    @property
    def na_action(self) -> Array | None:
        return self.omitted + 1 if len(self.omitted) else None

    @overload
    def predict(
        self, newdata: Rows | None = None, *, type: Literal["class"], rng: Stream = SHARED
    ) -> pd.Series: ...
    @overload
    def predict(
        self, newdata: pd.DataFrame, type: str = ..., *, rng: Stream = SHARED
    ) -> pd.DataFrame | pd.Series: ...
    @overload
    def predict(
        self, newdata: Rows | None = None, type: str = ..., *, rng: Stream = SHARED
    ) -> Outputs: ...
    def predict(
        self, newdata: Rows | None = None, type: str = "raw", *, rng: Stream = SHARED
    ) -> Outputs:
        """The network's outputs or classes, as R's ``predict`` gives them.

        Parameters
        ----------
        newdata : table or array, optional
            The rows to predict; by default the training rows. A formula fit reads a table by name,
            and gives a missing value for an incomplete row. A fit to matrices takes the columns
            by position, unless they have the names that it was fitted with. It reads a vector as
            one row, and refuses missing values. Both refuse an infinite value.
        type : {"raw", "class"}
            "class" breaks near-ties at random, as R does, and so can draw random numbers.
        rng : Stream
            Where those come from; by default the stream that ``r.set_seed`` seeds.

        Returns
        -------
        DataFrame, Series or ndarray
            Several outputs are a DataFrame. One is a Series on the index of a table, and otherwise
            a flat array. Classes are a Series of text.

        Examples
        --------
        >>> from rnnport import nnet, r
        >>> iris = r.data("iris")
        >>> r.set_seed(1)
        >>> fit = nnet("Petal.Length ~ Petal.Width", iris, size=2, linout=True, trace=False)
        >>> (iris["Petal.Length"] - fit.predict(iris)).shape
        (150,)
        """
        type = choice(type, "type", ("raw", "class"), partial=True)
        outputs, index = self._outputs_and_index(newdata)
        if type == "raw":
            return new_data.labelled(outputs, index, self.output_names)
        if self.lev is None:
            raise ValueError("this network was not fitted to named classes; use type='raw'")
        labels = np.array([*self.lev, None], object)
        return pd.Series(labels[class_codes(outputs, rng)], index)

    def outputs(self, newdata: Rows) -> Array:
        """The numbers behind `predict`, without labels.

        Parameters
        ----------
        newdata : table or array
            As for `predict`.

        Returns
        -------
        ndarray of shape (rows, outputs)

        Examples
        --------
        >>> from rnnport import nnet
        >>> nnet([1, 2, 3], [0, 1, 1], size=1, trace=False).outputs([1, 2]).shape
        (2, 1)
        """
        return self._outputs_and_index(newdata)[0]

    def _outputs_and_index(self, newdata: Rows | None) -> tuple[Array, pd.Index | None]:
        if newdata is None:
            if self.fitted_values is None:
                raise ValueError("this model was saved without its fitted values; give newdata")
            return new_data.as_columns(self.fitted_values), new_data.row_index(self.fitted_values)
        if self.encoding:
            rows = as_frame(newdata, "newdata")
            x = self._formula_inputs(self.encoding).matrix(rows, strict=True)
        else:
            rows = new_data.table_or_array(newdata, self._column_names(), self.measures)
            x = self._matrix_inputs(rows)
        return self.wiring.outputs(self.wts, x), new_data.row_index(rows, self.n[0])

    def _formula_inputs(self, encoding: Encoding) -> FormulaInputs:
        return FormulaInputs(encoding, is_multinom=False)

    def _matrix_inputs(self, rows: pd.DataFrame | Array) -> Array:
        """By position, as in R, unless a name shows that the caller means the training columns."""
        known = self.input_names or []
        given = new_data.column_names(rows)
        if given and set(map(str.casefold, given)) & set(map(str.casefold, known)):
            x = new_data.by_name(rows, known)
            given = known
        else:
            x = new_data.by_position(rows, self.n[0])
        require_finite(x, "newdata", given)
        return x

    def _column_names(self) -> list[str]:
        """The inputs of a fit to matrices. Unnamed ones are called as R's data frames would."""
        return self.input_names or [f"V{k + 1}" for k in range(self.n[0])]

    def predictor(self) -> Predictor:
        """The fit in the shape that ``rnnport predict`` and `to_sklearn` use.

        Returns
        -------
        Predictor

        Examples
        --------
        >>> from rnnport import nnet, r
        >>> fit = nnet("Species ~ log(Petal.Width)", r.data("iris"), size=1, trace=False)
        >>> fit.predictor().kinds
        {'Petal.Width': 'number'}
        """
        inputs: FormulaInputs | PlainInputs
        if self.encoding:
            inputs = self._formula_inputs(self.encoding)
        else:
            inputs = PlainInputs(self._column_names(), self.measures)
        return NetworkPredictor(
            inputs,
            partial(self.wiring.outputs, self.wts.copy()),
            output_names=self.lev or self._distinct_output_names(),
            classes=self.lev,
            by_position=not (self.encoding or self.input_names),
        )

    def _distinct_output_names(self) -> list[str]:
        n_outputs = self.n[2]
        if self.output_names and len(set(self.output_names) - {""}) == n_outputs:
            return self.output_names
        return ["prediction"] if n_outputs == 1 else [str(k + 1) for k in range(n_outputs)]

    def to_sklearn(self) -> FittedClassifier | FittedRegressor:
        """The fit as a fitted scikit-learn estimator, which draws no random number.

        Returns
        -------
        FittedClassifier or FittedRegressor
            A classifier if the fit has classes in `lev`.

        Examples
        --------
        >>> from rnnport import nnet, r
        >>> iris = r.data("iris")
        >>> model = nnet("Species ~ .", iris, size=2, trace=False).to_sklearn()
        >>> model.predict_proba(iris).shape
        (150, 3)
        """
        return as_estimator(self.predictor())

    def coef(self) -> pd.Series | pd.DataFrame:
        """The weights with R's names, such as ``i2->h1``: from input 2 to hidden unit 1.

        Returns
        -------
        Series

        Examples
        --------
        >>> from rnnport import nnet
        >>> nnet([1, 2, 3], [0, 1, 1], size=1, trace=False).coef().index.tolist()
        ['b->h1', 'i1->h1', 'b->o', 'h1->o']
        """
        return pd.Series(self.wts, self.wiring.weight_names(), copy=True)

    def summary(self) -> str:
        """The weights of each unit, as R prints them.

        Returns
        -------
        str

        Examples
        --------
        >>> from rnnport import nnet
        >>> fit = nnet([1, 2], [0, 1], size=1, Wts=[1, 2, 3, 4], maxit=0, trace=False)
        >>> fit.summary()  # doctest: +NORMALIZE_WHITESPACE
        a 1-1-1 network with 4 weights
        options were -
         b->h1 i1->h1
             1      2
         b->o h1->o
            3     4
        """
        names = self.wiring.weight_names()
        texts = formatted(round(weight, 2) for weight in self.wts.tolist())
        lines = [self._shape(), self._options()]
        for start, stop in pairwise(self.nconn):
            lines += vector_lines(names[start:stop], texts[start:stop])
        return Printed("\n".join(lines))

    def __repr__(self) -> str:
        lines = [self._shape()]
        if self.coefnames:
            lines += [f"inputs: {' '.join(self.coefnames)} ", f"output(s): {self.response_label} "]
        return "\n".join([*lines, self._options()])

    def _shape(self) -> str:
        return "a {}-{}-{} network with {} weights".format(*self.n, self.wiring.n_weights)

    def _options(self) -> str:
        decay = float(np.ravel(self.decay)[0])
        applies = {
            " skip-layer connections ": self.wiring.skip and self.n[0] > 0,
            " linear output units ": self.wiring.mode == "linout",
            " entropy fitting ": self.entropy,
            " softmax modelling ": self.softmax,
            f" decay={number_text(decay, 7)}": decay > 0,
        }
        return "options were -" + "".join(text for text, on in applies.items() if on)

    def to_rds(self, path: str | os.PathLike[str]) -> None:
        """Write the fit as an object on which R's own ``predict`` works.

        Parameters
        ----------
        path : str or path
            The file, for R's ``readRDS`` or for `read_model`.

        Examples
        --------
        >>> import tempfile
        >>> from rnnport import nnet, read_model
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     nnet([1, 2, 3], [0, 1, 1], size=1, trace=False).to_rds(f"{folder}/fit.rds")
        ...     read_model(f"{folder}/fit.rds").predict([1, 2]).shape
        (2,)
        """
        write_rds(to_r.r_list(self._r_fields(), self._r_classes()), path)

    def _r_classes(self) -> list[str]:
        return ["nnet.formula", "nnet"] if self.encoding else ["nnet"]

    def _r_fields(self) -> dict[str, object]:
        fields: dict[str, object] = {
            "n": np.array(self.n, float),
            "nunits": self.nunits,
            "nconn": self.nconn.astype(float),
            "conn": self.conn.astype(float),
            "nsunits": self.nsunits,
            "decay": np.array(self.decay, float, ndmin=1),
            "entropy": self.entropy,
            "softmax": self.softmax,
            "censored": self.censored,
            "value": self.value,
            "wts": self.wts,
            "convergence": self.convergence,
            "fitted.values": to_r.r_matrix(self.fitted_values),
            "residuals": to_r.r_matrix(self.residuals),
            "lev": to_r.r_strings(self.lev),
            "call": to_r.r_call(self.call),
            "Hessian": to_r.r_matrix(self.Hessian),
            "coefnames": to_r.r_strings(self.coefnames),
            "na.action": to_r.r_omitted(self.na_action),
        }
        if self.encoding:
            fields |= to_r.formula_fields(self.encoding, self.response_label, self.response_class)
        return fields
