"""R's ``nnet``, after Ripley (1996), Pattern Recognition and Neural Networks."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rnnport.arrays import Array
from rnnport.checks import flag, real, whole_number
from rnnport.frames import TableLike
from rnnport.r.factors import as_factor
from rnnport.r.formula import ModelFrame
from rnnport.r.formula.contrasts import Contrasts
from rnnport.r.formula.measures import measures_of
from rnnport.r.random import SHARED, Stream
from rnnport.rmodels.new_data import Rows, column_names, table_or_array
from rnnport.rmodels.nnet.fit import NnetFit
from rnnport.rmodels.nnet.fitting import Examples, start, train
from rnnport.rmodels.nnet.hessian import exact_hessian
from rnnport.rmodels.nnet.wiring import Mode, Wiring
from rnnport.rmodels.printing import call_text
from rnnport.rmodels.training_data import indicators, weighted_frame

__all__ = ["NnetFit", "nnet"]


def nnet(
    x: str | Rows | None = None,
    y: Rows | None = None,
    weights: str | ArrayLike | None = None,
    size: int | None = None,
    Wts: ArrayLike | None = None,
    mask: ArrayLike | None = None,
    linout: bool = False,
    entropy: bool | None = None,
    softmax: bool | None = None,
    censored: bool = False,
    skip: bool = False,
    rang: float = 0.7,
    decay: ArrayLike = 0,
    maxit: int = 100,
    Hess: bool = False,
    trace: bool = True,
    MaxNWts: float = 1000,
    abstol: float = 1e-4,
    reltol: float = 1e-8,
    *,
    formula: str | None = None,
    data: TableLike | None = None,
    subset: ArrayLike | None = None,
    na_action: str = "na.omit",
    contrasts: Mapping[str, Contrasts] | None = None,
    rng: Stream = SHARED,
) -> NnetFit:
    """Fit a network with one hidden layer, and reach the weights that R's ``nnet`` reaches.

    Call ``nnet(formula, data, size=...)`` or ``nnet(x, y, size=...)``. Neither scales the inputs.

    Parameters
    ----------
    x : str, table or array
        A formula such as ``"y ~ ."``, or the inputs as a matrix of numbers.
    y : table or array
        After a formula, the data. Otherwise the targets, with a column for each output. For
        classes, pass ``r.class_ind(y)`` and ``softmax=True``.
    weights : array or str, optional
        A weight for each row. With a formula it may be a column's name.
    size : int
        The number of hidden units. 0 needs `skip`.
    Wts : array, optional
        The starting weights. By default they are drawn.
    mask : array of bool, optional
        Which weights to fit. The others keep their starting values.
    linout : bool
        Use linear outputs. Otherwise numbers are predicted between 0 and 1, as in R.
    entropy : bool, optional
        Fit logistic outputs by cross-entropy, not least squares. A two-level factor sets it.
    softmax : bool, optional
        Fit a probability for each class. A factor of more levels sets it.
    censored : bool
        As `softmax`, where the 1s in a row of `y` mark the classes that it may belong to.
    skip : bool
        Also connect the inputs straight to the outputs.
    rang : float
        The starting weights are uniform between ``-rang`` and ``rang``.
    decay : float or array
        Add `decay` times each squared weight to the loss, biases included. Give one number, or
        one for each weight.
    maxit : int
        The limit on iterations of BFGS.
    Hess : bool
        Keep the second derivatives at the result, as `Hessian`.
    trace : bool
        Print R's lines of progress.
    MaxNWts : int
        The most weights allowed. Fitting n weights takes 8 n² bytes.
    abstol : float
        Stop when the loss falls below this.
    reltol : float
        Stop when a step lowers the loss by less than this fraction.
    formula, data : str and table, optional
        Other names for `x` and `y`.
    subset : array, optional
        The rows of `data` to fit: positions from 1, negative ones to leave out, or a mask.
    na_action : {"na.omit", "na.fail"}
        Drop the incomplete rows of `data`, or refuse them.
    contrasts : dict, optional
        How to code each factor, such as ``{"race": "contr.sum"}``.
    rng : Stream
        Where the starting weights come from; by default the stream that ``r.set_seed`` seeds.

    Returns
    -------
    NnetFit

    Examples
    --------
    >>> from rnnport import r
    >>> r.set_seed(1)
    >>> fit = nnet("Species ~ .", r.data("iris"), size=2, maxit=10, trace=False)
    >>> round(fit.value, 6), len(fit.wts)
    (52.38583, 19)
    """
    linout, censored = flag(linout, "linout"), flag(censored, "censored")
    entropy = None if entropy is None else flag(entropy, "entropy")
    softmax = None if softmax is None else flag(softmax, "softmax")
    skip, Hess = flag(skip, "skip"), flag(Hess, "Hess")
    if size is None:
        raise TypeError("nnet needs size, the number of hidden units")
    size = whole_number(size, "size", 0)
    if size == 0 and not skip:
        raise ValueError("size=0 leaves no weights to fit unless skip=True")
    if isinstance(x, str) and formula is None:
        formula, x = x, None
    if formula is not None and data is None:
        data, y = y, None

    lev = None
    if formula is not None and data is not None and x is None and y is None:
        frame, cases = weighted_frame(formula, data, weights, subset, na_action, contrasts)
        x = frame.x[:, frame.encoding.intercept :]
        y, lev = _response(frame, MaxNWts)
        if lev and y.shape[1] < len(lev):
            if linout:
                raise ValueError("two classes are fitted by entropy, so linout must be False")
            entropy = _set_by_factor(entropy, "entropy")
        elif lev:
            softmax = _set_by_factor(softmax, "softmax")
        examples = Examples.of(x, y, cases, frame)
    elif formula is None and data is None and x is not None and y is not None:
        if subset is not None or contrasts or na_action != "na.omit":
            raise TypeError("subset, na_action and contrasts need a formula")
        x, y = table_or_array(x), table_or_array(y)
        if isinstance(getattr(y, "dtype", None), pd.CategoricalDtype):
            raise TypeError("y is a factor; pass r.class_ind(y) and softmax=True, or use a formula")
        examples = Examples.of(x, y, weights, None)
    else:
        raise TypeError("call nnet(formula, data, size=...) or nnet(x, y, size=...)")

    n_outputs = examples.y.shape[1]
    mode = _mode(linout, entropy, softmax, censored)
    if censored and Hess and not np.isin(examples.y, (0, 1)).all():
        raise ValueError(
            "censored=True with Hess=True needs targets of 0 and 1; for others, R's Hessian is "
            "not that of the loss which it fits"
        )
    wiring = Wiring((examples.x.shape[1], size, n_outputs), skip, mode)
    output_names = lev if lev and n_outputs > 1 else column_names(y)
    if lev is None and (wiring.entropy or wiring.softmax):
        lev = output_names if n_outputs > 1 else ["0", "1"]
    fit = NnetFit(
        wiring=wiring,
        wts=start(wiring, Wts, real(rang, "rang"), MaxNWts, rng),
        lev=lev,
        input_names=_distinct(column_names(x)),
        measures=measures_of(x) if isinstance(x, pd.DataFrame) else {},
        output_names=output_names,
        call=call_text("nnet", formula=formula, size=size),
    )
    train(fit, examples, mask, decay, maxit, trace, abstol, reltol)
    if Hess:
        fit.Hessian = exact_hessian(
            wiring, fit.wts, examples.x, examples.y, examples.cases, fit.decay
        )
    return fit


def _response(frame: ModelFrame, MaxNWts: float) -> tuple[Array | pd.DataFrame, list[str] | None]:
    """The targets, and a factor's classes.

    Two declared levels share one output. Otherwise each level that occurs has its own.
    """
    if frame.response_class == "character":
        raise TypeError(
            f"the response is text, which R refuses too; write factor({frame.response_label})"
        )
    if frame.response_class not in ("factor", "ordered"):
        return frame.response, None
    factor = as_factor(frame.response)
    if len(factor.categories) == 2:
        return factor.codes[:, None], list(factor.categories)
    return indicators(factor, MaxNWts)


def _set_by_factor(given: bool | None, name: str) -> bool:
    if given is False:
        raise ValueError(f"this factor response sets {name}=True; leave {name} out")
    return True


def _mode(linout: bool, entropy: bool | None, softmax: bool | None, censored: bool) -> Mode:
    if linout and entropy:
        raise ValueError("entropy needs logistic outputs, so it cannot go with linout=True")
    if censored:
        return "censored"
    if softmax:
        return "softmax"
    if entropy:
        return "entropy"
    return "linout" if linout else "logistic"


def _distinct(names: list[str] | None) -> list[str] | None:
    """Names that repeat cannot pick out the columns of new rows."""
    return names if names and len(set(names)) == len(names) else None
