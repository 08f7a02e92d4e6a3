"""R's ``nnet``, after Ripley (1996), Pattern Recognition and Neural Networks."""

from collections.abc import Mapping

import pandas as pd
from numpy.typing import ArrayLike

from rnnport import checks
from rnnport.arrays import Array
from rnnport.checks import whole_number
from rnnport.r.factors import as_factor
from rnnport.r.formula.contrasts import Contrasts
from rnnport.rmodels import arguments
from rnnport.rmodels.nnet.fit import NnetFit
from rnnport.rmodels.nnet.fitting import Examples, start, train
from rnnport.rmodels.nnet.hessian import hessian
from rnnport.rmodels.nnet.wiring import Mode, Wiring
from rnnport.rmodels.printing import call_text


def nnet(
    x: str | ArrayLike | None = None,
    y: ArrayLike | None = None,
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
    data: pd.DataFrame | None = None,
    subset: ArrayLike | None = None,
    na_action: str = "na.omit",
    contrasts: Mapping[str, Contrasts] | None = None,
) -> NnetFit:
    """Fit ``nnet(formula, data, size=...)`` or ``nnet(x, y, size=...)`` by R's steps.

    >>> from rnnport import r
    >>> r.set_seed(1)
    >>> fit = nnet("Species ~ .", r.data("iris"), size=2, maxit=10, trace=False)
    >>> round(fit.value, 6), len(fit.wts)
    (52.38583, 19)
    """
    arguments.require_switches(linout=linout, censored=censored, skip=skip, Hess=Hess, trace=trace)
    arguments.require_switches(entropy=entropy or False, softmax=softmax or False)
    if size is None:
        raise TypeError("nnet needs size, the number of hidden units")
    size = whole_number(size, "size", 0)
    if size == 0 and not skip:
        raise ValueError("size=0 leaves no weights to fit unless skip=True")
    if isinstance(x, str) and formula is None:
        formula, x = x, None
    if formula is not None and data is None:
        data, y = y, None
    given = [value is not None for value in (formula, data, x, y)]
    if given not in ([True, True, False, False], [False, False, True, True]):
        raise TypeError("call nnet(formula, data, size=...) or nnet(x, y, size=...)")

    frame = lev = None
    if formula is not None:
        frame, weights = arguments.weighted_frame(
            formula, data, weights, subset, na_action, contrasts
        )
        x, y = frame.x[:, frame.encoding.intercept :], frame.response
        if frame.response_class == "character":
            raise TypeError(
                f"the response is text, which R refuses too; write factor({frame.response_label})"
            )
        if frame.response_class in ("factor", "ordered"):
            y, lev = _class_targets(y, MaxNWts)
            two = y.shape[1] < len(lev)
            if two and linout:
                raise ValueError("two classes are fitted by entropy, so linout must be False")
            if (entropy if two else softmax) not in (None, True):
                name = "entropy" if two else "softmax"
                raise ValueError(f"this factor response sets {name}=True; leave {name} out")
            entropy, softmax = (True, softmax) if two else (entropy, True)
    elif subset is not None or contrasts or na_action != "na.omit":
        raise TypeError("subset, na_action and contrasts need a formula")

    if isinstance(getattr(y, "dtype", None), pd.CategoricalDtype):
        raise TypeError("y is a factor; pass r.class_ind(y) and softmax=True, or use a formula")
    assert x is not None
    assert y is not None
    examples = Examples.of(x, y, weights, frame)
    shape = (examples.x.shape[1], size, examples.y.shape[1])
    wiring = Wiring(shape, bool(skip), _mode(linout, entropy, softmax, censored))
    outputs = lev if lev and shape[2] > 1 else arguments.column_names(y)
    if lev is None and (wiring.entropy or wiring.softmax):
        lev = outputs if shape[2] > 1 else ["0", "1"]
    fit = NnetFit(
        wiring=wiring,
        wts=start(wiring, Wts, checks.real(rang, "rang"), MaxNWts),
        lev=lev,
        input_names=arguments.column_names(x),
        output_names=outputs,
        call=call_text("nnet", formula=formula, size=size),
    )
    train(fit, examples, mask, decay, maxit, trace, abstol, reltol)
    if Hess:
        fit.Hessian = hessian(wiring, fit.wts, examples.x, examples.y, examples.cases, fit.decay)
    return fit


def _mode(linout: bool, entropy: bool | None, softmax: bool | None, censored: bool) -> Mode:
    if linout and entropy:
        raise ValueError("entropy needs logistic outputs, so it cannot go with linout=True")
    if censored or softmax:
        return "censored" if censored else "softmax"
    return "entropy" if entropy else "linout" if linout else "logistic"


def _class_targets(response: pd.Series, MaxNWts: float) -> tuple[Array, list[str]]:
    """Two declared levels share one output. Otherwise each level that occurs has its own."""
    factor = as_factor(response)
    if len(factor.categories) == 2:
        return factor.codes[:, None], list(factor.categories)
    return arguments.indicators(factor, MaxNWts)
