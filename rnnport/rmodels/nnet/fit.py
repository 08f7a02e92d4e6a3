"""A fitted nnet. It predicts without Numba."""

import math
import os
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rnnport.arrays import Array
from rnnport.checks import choice, require_finite
from rnnport.r.factors import from_codes
from rnnport.r.formula import Encoding
from rnnport.r.formula.variables import Variable
from rnnport.r.matrices import max_col
from rnnport.r.text import number_text
from rnnport.rmodels.arguments import by_position, column_names, row_names
from rnnport.rmodels.nnet.wiring import Wiring
from rnnport.rmodels.printing import Printed, formatted, vector_lines
lazy from rnnport.rmodels.to_r import write_fit


def choose_classes(outputs: Array, lev: list[str]) -> pd.Categorical:
    """R's choice for each row. Near-ties between several outputs draw random numbers."""
    return from_codes(_codes(outputs), lev)


def _codes(outputs: Array) -> Array:
    known = ~np.isnan(outputs).any(1)
    codes = np.full(len(outputs), -1)
    codes[known] = outputs[known, 0] > 0.5 if outputs.shape[1] == 1 else max_col(outputs[known]) - 1
    return codes


def _contrasts(variable: Variable) -> str | pd.DataFrame:
    if not variable.contrasts:
        return "contr.treatment"
    names, rows = zip(*variable.contrasts, strict=True)
    return pd.DataFrame(np.transpose(rows), variable.levels, list(names))


@dataclass(kw_only=True, eq=False, repr=False)
class NnetFit:
    """What R's nnet returns, with `_` for `.` in the names."""

    wiring: Wiring
    wts: Array
    encoding: Encoding | None = None  # None for a fit to matrices
    formula: str | None = None
    response_label: str = ""
    response_class: str = ""
    lev: list[str] | None = None  # one for each output, or two if there is one output
    input_names: list[str] | None = None
    output_names: list[str] | None = None
    value: float = math.nan
    convergence: int = 0
    decay: float | Array = 0.0
    fitted_values: pd.DataFrame | None = None
    residuals: pd.DataFrame | None = None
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
        """For each factor among the inputs, "contr.treatment" or its matrix of contrasts."""
        variables = self.encoding.variables if self.encoding else []
        return {v.label: _contrasts(v) for v in variables if v.levels} or None

    @property
    def na_action(self) -> Array | None:
        """The positions, from 1, of the rows dropped for a missing value."""
        return self.omitted + 1 if len(self.omitted) else None

    def inputs(self, newdata: pd.DataFrame | ArrayLike) -> Array:
        """The network's inputs for new rows, with NaN where a formula meets a missing value."""
        if self.encoding:
            return self.encoding.design(newdata)
        x = by_position(newdata, self.n[0])
        given, known = column_names(newdata), self.input_names
        if given and known and given != known and sorted(given) == sorted(known):
            raise ValueError(f"columns are taken by position, so put them in the order {known}")
        require_finite(x, "newdata", given)
        return x

    def outputs(self, newdata: pd.DataFrame | ArrayLike) -> Array:
        """The (rows, outputs) array behind `predict`."""
        return self.wiring.outputs(self.wts, self.inputs(newdata))

    def _outputs_and_index(
        self, newdata: pd.DataFrame | ArrayLike | None
    ) -> tuple[Array, pd.Index | None]:
        if newdata is not None:
            return self.outputs(newdata), row_names(newdata)
        if self.fitted_values is None:
            raise ValueError("this model was saved without its fitted values; give newdata")
        return self.fitted_values.to_numpy(copy=True), self.fitted_values.index

    def predict(
        self, newdata: pd.DataFrame | ArrayLike | None = None, type: str = "raw"
    ) -> pd.DataFrame | pd.Series:
        """The outputs, or with ``type="class"`` the classes as text, for new or training rows."""
        type = choice(type, "type", ("raw", "class"), partial=True)
        outputs, index = self._outputs_and_index(newdata)
        if type == "raw":
            return pd.DataFrame(outputs, index, self.output_names, copy=False)
        if self.lev is None:
            raise ValueError("this network was not fitted to named classes; use type='raw'")
        return pd.Series(np.array([*self.lev, None], object)[_codes(outputs)], index)

    def coef(self) -> pd.Series | pd.DataFrame:
        """The weights, named like ``i2->h1``: from input 2 to hidden unit 1."""
        return pd.Series(self.wts, self.wiring.weight_names(), copy=True)

    def to_rds(self, path: str | os.PathLike[str]) -> None:
        """Write the fit as an object on which R's own ``predict`` works."""

        write_fit(self, path)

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

    def __repr__(self) -> str:
        lines = [self._shape()]
        if self.coefnames:
            lines += [f"inputs: {' '.join(self.coefnames)} ", f"output(s): {self.response_label} "]
        return "\n".join([*lines, self._options()])

    def summary(self) -> object:
        """The weights of each unit, as R prints them."""
        names, texts = self.wiring.weight_names(), formatted(round(w, 2) for w in self.wts.tolist())
        lines = [self._shape(), self._options()]
        for start, stop in pairwise(self.nconn):
            lines += vector_lines(names[start:stop], texts[start:stop])
        return Printed("\n".join(lines))
