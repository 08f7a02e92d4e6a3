"""Where the lab's R code would have had a NaN cost, an optimiser says so."""

import warnings

import numpy as np
import pytest

from rnnport import costFunction, gradFunction, r
from rnnport.lab.saturation import HIGHEST_LOGIT, LOWEST_LOGIT

ARGS = {"n_input": 1, "n_hidden": 1, "n_class": 2, "X": [[-1.0], [1.0]], "y": [1, 2]}


def caught(optimiser, start, lambda_=0, **options):
    with warnings.catch_warnings(record=True) as found:
        warnings.simplefilter("always")
        optimiser(start, costFunction, gradFunction, lambda_=lambda_, **ARGS, **options)
    return [str(warning.message) for warning in found]


@pytest.mark.parametrize(("optimiser", "options"), [(r.optim, {"method": "BFGS"}), (r.nlminb, {})])
def test_one_warning_gives_the_reason(optimiser, options):
    (message,) = caught(optimiser, [0, 9, 40, -1, -41, 2], **options)
    assert "NaN" in message
    assert not caught(optimiser, [0, 9, 20, -1, -21, 2], 1, **options)


@pytest.mark.filterwarnings("error")
def test_the_cost_alone_does_not_warn():
    assert np.isfinite(costFunction([0, 9, 40, -1, -41, 2], lambda_=0, **ARGS))


@np.errstate(over="ignore")
def test_the_limits_are_where_a_plain_sigmoid_reaches_0_and_1():
    z = np.array(
        [LOWEST_LOGIT - 1e-9, LOWEST_LOGIT + 1e-9, HIGHEST_LOGIT - 1e-9, HIGHEST_LOGIT + 1e-9]
    )
    p = 1 / (1 + np.exp(-z))
    assert (p * (1 - p) == 0).tolist() == [True, False, False, True]
