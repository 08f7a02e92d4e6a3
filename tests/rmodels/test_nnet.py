import math
import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from rnnport import multinom, nnet, r
from rnnport.r.optim.curvature import DenseInverse
from rnnport.rmodels.nnet import kernels
from rnnport.rmodels.nnet.objective import CompiledInverse
from rnnport.rmodels.nnet.wiring import exp

IRIS = r.data("iris")
X, Y = IRIS.iloc[:, :4], r.class_ind(IRIS["Species"])


def quiet(*args, **options):
    r.set_seed(1)
    return nnet(*args, **{"size": 2, "trace": False, **options})


def test_rs_values_after_a_few_steps():
    # Longer fits magnify the C library's last bit, so they are compared with a live R only.
    start = quiet("Species ~ .", IRIS, skip=True, maxit=0)
    assert start.wts[0] == -0.32828787160105999
    assert start.value == pytest.approx(432.75240245461515, rel=1e-14)
    assert quiet("Species ~ .", IRIS, maxit=10).value == pytest.approx(
        52.385830169710523, rel=1e-10
    )


def test_predictions_use_the_c_librarys_exp():
    edges = [0.0, 709, -720, -745.1, -746.1, 1e-300, -math.inf, math.nan]
    x = np.append(np.random.default_rng(0).normal(0, [0.01, 8, 100], (30_000, 3)), edges)
    np.testing.assert_array_equal(exp(x), [math.exp(value) for value in x.tolist()])


def test_skipping_the_rest_of_a_hopeless_step_changes_no_weight(monkeypatch):
    many = pd.concat([IRIS] * 6)  # several blocks of rows
    quick = quiet("Species ~ .", many)
    value = kernels.value
    monkeypatch.setattr(kernels, "value", lambda *arguments: value(*arguments[:-1], math.inf))
    np.testing.assert_array_equal(quiet("Species ~ .", many).wts, quick.wts)


@pytest.mark.parametrize("n", [1, 5, 33])
def test_the_compiled_update_is_optims(n):
    rng, plain, compiled = np.random.default_rng(n), DenseInverse(n), CompiledInverse(n)
    for s, y, g in rng.normal(size=(4, 3, n)):
        assert plain.dot(s, y) == compiled.dot(s, y)
        np.testing.assert_array_equal(
            compiled.update(s, y, 0.7, g, g), plain.update(s, y, 0.7, g, g)
        )


def test_every_way_to_give_a_formula_or_matrices_agrees():
    fits = [
        quiet("Species ~ .", IRIS),
        quiet("Species ~ .", data=IRIS),
        quiet(formula="Species ~ .", data=IRIS),
        quiet("factor(Species) ~ .", IRIS.astype({"Species": str})),
        quiet(x=X, y=Y, softmax=True),
        quiet(X.to_numpy().tolist(), Y.to_numpy(bool), softmax=True),
    ]
    assert len({fit.wts.tobytes() for fit in fits}) == 1


def test_every_way_to_give_a_subset_agrees():
    odd, named = np.arange(1, 150, 2), IRIS.set_axis([f"r{k + 1}" for k in range(150)])
    subsets = [odd, -(odd + 1), [True, False], pd.array([True, None] * 75), named.index[::2]]
    fits = [quiet("Species ~ .", named, subset=subset) for subset in subsets]
    assert {fit.value for fit in fits} == {quiet("Species ~ .", IRIS[::2]).value}


def test_the_callers_arrays_stay_as_they_were():
    Wts, decay = np.full(19, 0.1), np.full(19, 0.01)
    fit = quiet(X, Y, Wts=Wts, decay=decay)
    assert (Wts == 0.1).all()
    assert not np.shares_memory(fit.decay, decay)
    changed = fit.predict()
    changed.iloc[0] = 9
    assert fit.fitted_values.iloc[0].max() <= 1


def test_predictions_keep_their_rows():
    fit = quiet("Species ~ .", IRIS)
    rows = IRIS.iloc[[100, 0, 50]].copy()
    rows.iloc[1, 0] = np.nan
    classes = fit.predict(rows, type="class")
    assert classes.index.equals(rows.index)
    assert classes.fillna("?").tolist() == ["virginica", "?", "versicolor"]
    assert fit.predict(rows[:0]).shape == (0, 3)
    assert fit.predict(rows[:0], type="class").shape == (0,)


def test_a_matrix_fit_reads_a_vector_as_one_row_and_knows_its_own_columns():
    assert quiet([1, 2, 3], [0, 1, 1]).predict([1, 2]).shape == (2,)
    fit = quiet(X, Y)
    np.testing.assert_array_equal(fit.predict(X.iloc[0]), fit.predict(X[:1]))
    for same in (X.iloc[:, ::-1], IRIS, X.set_axis(list("abcd"), axis=1)):
        pd.testing.assert_frame_equal(fit.predict(same), fit.predict(X))
    with pytest.raises(ValueError, match=r"no column 'Sepal\.Length'.*by position"):
        fit.predict(X.iloc[:, ::-1].rename(columns=str.lower))
    with pytest.raises(ValueError, match="4 columns by position"):
        fit.predict(X.to_numpy()[:, :3])
    with pytest.raises(ValueError, match="missing value"):
        fit.predict([1, 2, 3, np.nan])
    with pytest.raises(ValueError, match="classes"):
        fit.predict(X, type="class")


def test_where_r_goes_wrong():
    constant = quiet("Sepal.Length ~ 1", IRIS, linout=True)
    assert constant.predict(IRIS[:1]).item() == pytest.approx(IRIS["Sepal.Length"].mean())
    only_second = IRIS.assign(Species=r.factor(["b"] * 150, ["a", "b"]))
    assert set(quiet("Species ~ .", only_second).predict(type="class")) == {"b"}
    assert quiet(X, Y, entropy=True).predict(X[:1], type="class").tolist() == ["setosa"]


@pytest.mark.parametrize(
    ("args", "options", "message"),
    [
        ((X, Y), {"maxiter": 5}, "maxiter"),
        ((X, Y), {"rng": 1}, r"r\.Stream"),
        ((X, Y), {"size": None}, "needs size"),
        ((X, Y), {"size": 0}, "skip=True"),
        ((X, Y), {"size": 200}, "MaxNWts=1603"),
        ((X, Y), {"linout": "FALSE"}, "True or False"),
        ((X, Y), {"linout": True, "entropy": True}, "linout"),
        ((X, 0.5 + Y / 2), {"censored": True, "Hess": True}, "targets of 0 and 1"),
        ((X, Y), {"decay": [0.1, 0.2]}, "decay must have 19"),
        ((X, Y), {"Wts": [0.1]}, "Wts must have 19"),
        ((X, Y), {"mask": [True]}, "mask must have 19"),
        ((X, Y), {"weights": -np.ones(150)}, "negative"),
        ((X, Y), {"subset": [1, 2]}, "need a formula"),
        ((X, Y[:5]), {}, "150 rows"),
        ((X[:0], Y[:0]), {}, "nothing to fit"),
        ((X, Y["setosa"]), {"softmax": True}, "two or more"),
        ((X, IRIS["Species"]), {}, "class_ind"),
        ((X.where(X < 7.8), Y), {}, "row 132, column 1"),
        ((X,), {}, "call nnet"),
        (("Species ~ .", IRIS), {"weights": "Freq"}, "no column 'Freq'"),
        (("Species ~ .", IRIS), {"softmax": False}, "leave softmax out"),
        (("Species ~ .", IRIS.astype({"Species": str})), {}, r"factor\(Species\)"),
        (("factor(Petal.Width > 1) ~ .", IRIS), {"linout": True}, "linout must be False"),
        (("Species ~ log(Petal.Width - 0.1)", IRIS), {}, "not finite in row 10"),
        (("factor(Sepal.Length) ~ .", IRIS), {"MaxNWts": 30}, "35 classes"),
        (("~ .", IRIS), {}, "needs a response"),
        (("Species ~ .", IRIS), {"subset": [False]}, "no row"),
    ],
)
def test_bad_input(args, options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        quiet(*args, **options)


def test_a_pickled_fit_predicts_without_numba():
    fits = [quiet("Species ~ .", IRIS), multinom("Species ~ .", IRIS, trace=False)]
    code = """
import pickle, sys
fits, data = pickle.load(sys.stdin.buffer)
print(*(fit.predict(data, type="class").iloc[0] for fit in fits), "numba" in sys.modules)
"""
    done = subprocess.run(
        [sys.executable, "-c", code], input=pickle.dumps((fits, IRIS)), capture_output=True
    )
    assert done.stdout.split() == [b"setosa", b"setosa", b"False"], done.stderr


def test_multinoms_values():
    fit = multinom("Species ~ .", IRIS, trace=False)
    # Another C library's exp moved these by up to 2e-12.
    assert fit.deviance == pytest.approx(11.899734276750548, rel=1e-9)
    assert fit.coef().loc["versicolor", "(Intercept)"] == pytest.approx(18.690374256935872, 1e-9)
    assert fit.summary().standard_errors.iloc[0, 0] == pytest.approx(34.97115909998453, rel=1e-6)
    assert str(fit).startswith("Call:\nmultinom(formula = Species ~ .)\n")


def test_multinom_keeps_its_offset_when_it_predicts():
    data = X.assign(long=X["Sepal.Length"] > 6)
    fit = multinom("long ~ Petal.Length + offset(Sepal.Width)", data, Hess=True, trace=False)
    odds = fit.coef().iloc[0] + fit.coef().iloc[1] * X["Petal.Length"] + X["Sepal.Width"]
    np.testing.assert_allclose(fit.predict(data, type="probs"), 1 / (1 + np.exp(-odds)), 1e-13)
    assert list(fit.vcov().columns) == ["(Intercept)", "Petal.Length"]


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("a ~ x", {"size": 2}, "size"),
        ("a ~ x", {"summ": 2}, "summ"),
        ("one ~ x", {}, "two or more classes"),
        ("cbind(a, b) ~ x", {}, "row 0 of the data"),
        ("x ~ a + offset(b)", {}, "offset must have 3 columns"),
    ],
)
def test_multinoms_bad_input(formula, options, message):
    data = pd.DataFrame({"a": [0, 1, 1], "b": [0, 0, 2], "x": [1, 2, 3], "one": "u"})
    with pytest.raises((TypeError, ValueError, NotImplementedError), match=message):
        multinom(formula, data, **options)


def test_contrasts_and_dropped_rows_are_fields_as_in_r():
    data = IRIS.assign(wide=IRIS["Sepal.Width"] > 3)
    data.iloc[4, 0] = np.nan
    fit = quiet("Sepal.Length ~ Species + wide", data, contrasts={"Species": "contr.sum"}, maxit=0)
    assert fit.na_action.tolist() == [5]
    assert fit.contrasts["wide"] == "contr.treatment"
    assert fit.contrasts["Species"].loc["virginica"].tolist() == [-1, -1]
    matrices = quiet(X, Y, maxit=0)
    assert matrices.contrasts is matrices.na_action is None
