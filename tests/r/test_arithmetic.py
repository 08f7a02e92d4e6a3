"""R's sums, means, rounding, logarithms and sequences, to the bit, on seeded random calls."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

from rnnport import r
from tests.r.calls import assert_equal, generators, literal, pick


def numbers(rng, *shape, gaps=0.0):
    values = rng.normal(pick(rng, 0, 1, 1000), 10.0 ** rng.integers(-3, 6), shape)
    if rng.random() < 0.3:
        values = values.round(2)
    return np.where(rng.random(shape) < gaps, np.nan, values)


def test_sum_mean_and_sd(both):
    for rng in generators():
        x = numbers(rng, int(rng.integers(0, 60)), gaps=pick(rng, 0, 0, 0.1))
        na_rm = pick(rng, True, False)
        assert_equal(*both(rng, "sum", x, na_rm=na_rm))
        assert_equal(*both(rng, "sum", x, numbers(rng, 3, 2), 0.1, numbers(rng, 9), na_rm=na_rm))
        assert_equal(*both(rng, "mean", x, pick(rng, 0, 0, 0.1, 0.3, 0.5), na_rm))
        assert_equal(*both(rng, "mean", rng.integers(-99, 10**6, 7)))
        assert_equal(*both(rng, "sd", x, na_rm))


def test_a_trimmed_mean_whose_last_bit_depends_on_the_order(both):
    for rng in generators(60):
        half = rng.normal(size=20) * 10.0 ** rng.integers(0, 9, 20)
        x = rng.permutation(np.r_[half, -half, 0.001])
        assert_equal(*both(rng, "mean", x, 0.1))


def test_var(both):
    for rng in generators():
        n = int(rng.integers(8, 40))
        gaps = pick(rng, 0, 0.05)
        x = numbers(rng, *pick(rng, (n,), (n, 3)), gaps=gaps)
        others = pick(rng, [], [numbers(rng, n)], [numbers(rng, n, 2, gaps=gaps)])
        rule = pick(rng, {}, {"na_rm": True}, {"use": "complete"}, {"use": "pairwise"})
        ours, theirs = both(rng, "var", x, *others, **rule)
        assert np.ndim(ours) == (2 if max(np.ndim(v) for v in [x, *others]) == 2 else 0)
        assert_equal(ours, theirs)


def test_round(both):
    rng = np.random.default_rng(0)
    for digits in (-2, -1, 0, 1, 2, 3, 2.6):
        assert_equal(*both(rng, "round", np.arange(-999, 9999) * 5 / 10 ** (digits + 1), digits))
    for rng in generators():
        power = int(pick(rng, rng.integers(-12, 12), rng.integers(-300, 300)))
        x = np.r_[rng.normal(size=20) * 10.0**power, 0, np.inf, np.nan]
        assert_equal(*both(rng, "round", x, int(rng.integers(-2, 18)) - power))
    assert_equal(*both(rng, "round", numbers(rng, 3, 2), [1, 2]))
    assert_equal(*both(rng, "round", 0.12345, [1, 2, 400, -400]))


@pytest.mark.filterwarnings("ignore:invalid value")
def test_logarithms_and_exp(both):
    for rng in generators(30):
        x = np.r_[numbers(rng, 100), 0, 40, 1000, 8, np.inf, -np.inf, np.nan]
        for name in ("log", "log10", "exp"):
            assert_equal(*both(rng, name, x))
        assert_equal(*both(rng, "log", x, pick(rng, 2, 10, 3.5, [2, 7])))


def test_seq(both):
    for rng in generators(400):
        start = pick(rng, int(rng.integers(-5, 5)), int(rng.integers(-50, 50)) / 10)
        step = pick(rng, 1, 3, -2, 0.1, -0.01, 0.7)
        end = round(start + step * pick(rng, int(rng.integers(30)), 30 * rng.random()), 2)
        length = pick(rng, int(rng.integers(12)), 4.2)
        args, options = pick(
            rng,
            ([start, end], {}),
            ([start, end, step], {}),
            ([start, end], {"length_out": length}),
            ([start], {"by": step, "length_out": length}),
            ([start], {"length_out": length}),
            ([], {"to": end, "by": step, "length_out": length}),
            ([], {"to": end, "length_out": length}),
            ([start, end], {"along_with": [5, 6, 7, 8]}),
            ([end], {}),
            ([[5, 6, 7]], {}),
        )
        assert_equal(*both(rng, "seq", *args, **options))


@pytest.mark.filterwarnings("ignore:.* do not fill")
def test_matrix(both):
    for rng in generators():
        shape = pick(rng, {}, {"nrow": 3}, {"ncol": 2.5}, {"nrow": 4, "ncol": 3})
        data = pick(rng, numbers(rng, int(rng.integers(1, 13))), numbers(rng, 2, 3), 0, [1.0, None])
        ours, theirs = both(rng, "matrix", data, byrow=pick(rng, True, False), **shape)
        assert ours.shape == tuple(theirs.dim)
        assert_equal(ours, theirs)


def test_expand_grid(R):
    ours = r.expand_grid([0.5, 1], kind=["z", "a", "z"], bag=False, size=r.seq(1, 5, 2))
    theirs = R('expand.grid(c(0.5, 1), kind = c("z", "a", "z"), bag = FALSE, size = seq(1, 5, 2))')
    assert list(ours) == list(theirs.names)
    assert list(ours["kind"].cat.categories) == list(theirs[1].levels)
    assert_equal(
        ours.assign(kind=ours["kind"].cat.codes + 1).astype(float), R["data.matrix"](theirs)
    )
    assert r.expand_grid({"a": [1, 2], "b": []}).shape == (0, 2)
    assert r.expand_grid(a=["u"], stringsAsFactors=False)["a"].dtype == "str"


def test_which_is_max(both):
    for rng in generators():
        assert_equal(*both(rng, "nnet::which.is.max", rng.integers(0, 4, rng.integers(1, 8))))


def test_scaling_by_hand_has_rs_bits(R):
    x = r.data("iris").iloc[:, :4]
    ours = (x - x.apply(r.mean)) / x.apply(r.sd)
    assert_equal(ours, R("sapply(iris[1:4], function(v) (v - mean(v)) / sd(v))"))
    assert_equal(r.sum(x), R("sum(iris[1:4])"))
    assert_equal(r.var(x), R("var(iris[1:4])"))
    assert list(r.var(x)) == list(r.var(x).index) == list(x)
    assert_equal(r.mean(x["Sepal.Width"] > 3), R(f"mean(iris$Sepal.Width > {literal(3.0)})"))


def test_results_keep_their_names_and_shape():
    frame = pd.DataFrame({"a": [1.0, 10.0]}, index=["u", "v"])
    pd.testing.assert_frame_equal(r.log10(frame), frame.assign(a=[0.0, 1.0]))
    pd.testing.assert_series_equal(r.round(frame["a"] + 0.2), frame["a"])
    assert r.exp(pl.DataFrame({"a": [0]})).to_dict("list") == {"a": [1.0]}
    assert r.mean(pl.Series([1, None, 3]), na_rm=True) == 2
    named = r.matrix([1, 2], 1, dimnames=[None, ["a", "b"]])
    assert named.to_dict() == {"a": {1: 1.0}, "b": {1: 2.0}}


def test_a_matrix_of_zeros_takes_fractions():
    zeros = r.matrix(0, 2, 2)
    zeros[0, 0] = 0.5
    assert zeros.sum() == 0.5


def test_cells_that_do_not_fit_are_warned_of():
    with pytest.warns(UserWarning, match="5 values do not fill a 2 x 3 matrix"):
        r.matrix(r.seq(5), 2)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: r.mean(pd.DataFrame({"a": [1]})), "frame.apply"),
        (lambda: r.sum(r.factor([1, 2])), "must hold numbers"),
        (lambda: r.sum(["1"]), "must hold numbers"),
        (lambda: r.var([1, None], use="all.obs"), "row 2 has a missing value"),
        (lambda: r.var([1, 2], [1, 2, 3]), "2 rows and y has 3"),
        (lambda: r.seq(1, 5, -1), "do not lead from 1 to 5"),
        (lambda: r.seq(1, 5, 1, 5), "no more than three"),
        (lambda: r.seq(0, 1, 1e-12), "the limit is"),
        (lambda: r.matrix(pd.DataFrame({"a": [1]})), "to_numpy"),
        (lambda: r.matrix(1, 2, 2, dimnames=[["a"], None]), "1 names for 2 rows"),
        (lambda: r.which_is_max([1, None]), "missing value"),
    ],
)
def test_what_has_no_answer_is_refused(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call()
