"""neuralnet beside R's. Each call is written once, in text that both languages read."""

import re
import warnings
from pathlib import Path

import numpy as np
import pytest

from rnnport import neuralnet, r

CASE = '"case ~ parity + induced + spontaneous", infert'
CALLS = [
    f'{CASE}, err_fct="ce", linear_output=FALSE',
    f'{CASE}, hidden=2, err_fct="ce", linear_output=FALSE, likelihood=TRUE, threshold=0.1',
    f"{CASE}, hidden=0, rep=3",
    f"{CASE}, hidden=c(3, 2), threshold=0.1, rep=2",
    f'{CASE}, hidden=2, act_fct="tanh", threshold=0.1',
    f'{CASE}, hidden=2, act_fct="tanh", linear_output=FALSE, threshold=0.1',
    f'{CASE}, hidden=2, algorithm="rprop-", linear_output=FALSE',
    # Long runs of these two are chaotic: a start moved by one bit changes R's own step count.
    f'{CASE}, algorithm="sag", linear_output=FALSE, threshold=1',
    f'{CASE}, algorithm="slr", linear_output=FALSE, threshold=1',
    f'{CASE}, algorithm="backprop", learningrate=0.01, err_fct="ce", linear_output=FALSE',
    f"{CASE}, learningrate_limit=c(1e-4, 0.03), learningrate_factor=c(0.6, 1.1), threshold=0.1",
    f"{CASE}, hidden=2, exclude=c(9, 1, 4), constant_weights=0.5, threshold=0.1, likelihood=TRUE",
    f"{CASE}, exclude=rbind(c(2, 1, 1), c(1, 2, 1)), constant_weights=c(1, 0.2), threshold=0.1",
    f"{CASE}, startweights=c(0.1, 0.2, 0.3, 0.4, 0.5, 0.6), rep=2, threshold=0.1",
    f"{CASE}, hidden=3, stepmax=20",
    '"case ~ parity", infert, hidden=0, err_fct="ce", startweights=c(0.4, 0.01)',
    '"Species ~ .", iris, hidden=2, linear_output=FALSE, threshold=0.3, stepmax=5000',
    '"Species ~ Petal.Width", backwards, linear_output=FALSE, threshold=0.1',
    "\"Species == 'setosa' ~ Petal.Length + Petal.Width\", iris, linear_output=FALSE",
    '"log(Sepal.Length) + Sepal.Width ~ Petal.Length + Petal.Width", iris, threshold=0.1',
    '"medv ~ rm + lstat + crim", boston, hidden=c(3, 2), threshold=0.5',
]


@pytest.fixture(scope="module")
def both(recorded):
    theirs = recorded(Path(__file__).with_name("neuralnet.R"), needs="neuralnet")
    iris = r.data("iris")
    backwards = iris.Species.cat.reorder_categories(iris.Species.cat.categories[::-1])
    names = {
        "iris": iris,
        "backwards": iris.assign(Species=backwards),
        "infert": r.data("infert", "datasets"),
        "boston": r.scale(r.data("Boston", "MASS")),
        "neuralnet": neuralnet,
        "c": lambda *values: values,
        "rbind": lambda *rows: rows,
        "TRUE": True,
        "FALSE": False,
    }

    def run(call, seed):
        code = re.sub(r'^"(.*?)"', r"\1", call).replace("_", ".")
        r.set_seed(seed)
        with warnings.catch_warnings(action="ignore"):
            fit = eval(f"neuralnet({call})", names)
        return fit, r.runif(1), theirs.fitted_by(f"neuralnet({code})", seed)

    return run


def assert_close(ours, theirs, rtol):
    theirs = np.nan_to_num(np.reshape(theirs, np.shape(ours)))  # R shows an excluded weight as NA
    atol = rtol * np.abs(theirs).max()
    np.testing.assert_allclose(np.nan_to_num(ours), theirs, rtol=0, atol=atol)


@pytest.mark.parametrize("seed", [1, 2, 3])
@pytest.mark.parametrize("call", CALLS)
def test_rs_steps(both, call, seed):
    fit, draw, theirs = both(call, seed)
    assert draw == theirs["draw"]
    if "result" not in theirs:
        assert fit.result_matrix is None
        return
    assert list(fit.result_matrix.index) == list(theirs["names"])
    result = np.nan_to_num(theirs["result"])
    np.testing.assert_array_equal(fit.result_matrix.loc["steps"], result[2])
    start = [layer.ravel("F") for layers in fit.startweights for layer in layers]
    assert_close(np.concatenate(start), theirs["start"], 0)

    # rprop's moves hang on signs alone, so its weights are R's bits. Elsewhere the order of sums
    # shows: the largest deviation measured is 6e-15.
    exact = not re.search("sag|slr|backprop", call)
    weights = fit.result_matrix.index.str.contains(".to.", regex=False)
    assert_close(fit.result_matrix[weights], result[weights], 0 if exact else 1e-12)
    assert_close(fit.result_matrix[~weights], result[~weights], 1e-12)
    assert_close(fit.net_result[-1][:3], theirs["outputs"], 1e-12)
    assert_close(fit.generalized_weights[-1][:2], theirs["generalized"], 1e-12)
    if theirs["neurons"] is not None:
        neurons = fit.compute(fit.covariate[:2], len(fit.weights)).neurons
        assert_close(np.concatenate([n.ravel("F") for n in neurons]), theirs["neurons"], 1e-12)
