import datetime

import numpy as np
import pandas as pd
import pytest

from rnnport import r
from rnnport.r.factors import distinct


def test_factor():
    given = r.factor(["lo", "hi", "?"], levels=["lo", "mid", "hi"], ordered=True)
    assert (given.codes.tolist(), given.ordered) == ([0, 2, -1], True)
    assert list(r.factor(given).categories) == ["lo", "hi"]
    assert list(r.factor([0.1 + 0.2, 0.3, 1e5]).categories) == ["0.3", "1e+05"]


def test_table_keeps_unused_levels_and_drops_missing_values():
    a = pd.Series(r.factor(["x", "x", None, "z"], ["x", "y", "z"]), name="a")
    counts = r.table(a, [2, 1, 1, 2])
    assert counts.to_numpy().tolist() == [[1, 1], [0, 0], [0, 1]]
    assert (counts.index.name, list(counts.columns)) == ("a", ["1", "2"])
    assert r.table(a).to_dict() == {"x": 2, "y": 0, "z": 1}
    with pytest.raises(ValueError, match="got 4 and 1"):
        r.table(a, [1])


def test_complete_cases():
    assert np.count_nonzero(~r.complete_cases(r.data("BreastCancer", "mlbench"))) == 16


def test_whole_numbers_match_their_levels_however_they_are_held():
    for x in ([100000, 200000, None], np.array([1e5, 2e5, np.nan])):
        for levels in ([100000, 200000], [1e5, 2e5]):
            assert r.factor(x, levels).codes.tolist() == [0, 1, -1]
    assert list(r.factor([100000, None]).categories) == ["100000"]


@pytest.mark.parametrize(
    "x",
    [
        pd.to_timedelta([10, 1, 2], "D"),
        [datetime.timedelta(hours=h) for h in (100, 3, 20)],
        pd.PeriodIndex(["2020-10", "2019-01", "2020-02"], freq="M"),
        [pd.Interval(a, a + 1) for a in (10, 1, 2)],
    ],
)
def test_what_is_not_text_sorts_by_value(x):
    assert r.factor(x).codes.tolist() == [2, 0, 1]
    assert r.factor(x, x).codes.tolist() == [0, 1, 2]


@pytest.mark.parametrize("holder", [list, np.array, pd.Series, pd.Categorical, pd.array])
def test_long_text_in_each_container(holder):
    x = holder(["b", "ab", "B", "ba"] * 500 + ["".join(["a", "b"])])
    assert sorted(r.table(x).items()) == [("B", 500), ("ab", 501), ("b", 500), ("ba", 500)]


@pytest.mark.parametrize("holder", [list, np.array])
def test_the_short_cuts_for_long_text_agree_with_pandas(holder):
    rng = np.random.default_rng(0)
    words = ["".join(rng.choice(list("abé"), rng.integers(1, 5))) for _ in range(300)]
    x = [words[k] for k in rng.integers(300, size=5000)]
    codes, found = distinct(holder(x))
    plain_codes, plain_found = pd.factorize(np.array(x, object))
    assert (codes.tolist(), found) == (plain_codes.tolist(), plain_found.tolist())


def test_the_axes_of_a_table():
    frame = pd.DataFrame({"a": [1, 2, 2], "b": list("xxy"), "c": [True, False, False]})
    counts = r.table(frame)
    assert (counts.dims, counts.sel(a="2", b="y", c="FALSE").item()) == (("a", "b", "c"), 1)
    assert r.table([1], [1], [1]).dims == ("Var1", "Var2", "Var3")
    assert r.table(truth=[1], guess=[2]).columns.name == "guess"
    assert r.table([1], dnn="size").index.name == "size"


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: r.factor([1, 2], [1, 2], True), "ordered=True"),
        (lambda: r.factor([1, 2, 3], labels=["a", "b"]), "1 name or 3"),
        (lambda: r.factor([1], [1, 1.0]), "repeat"),
        (lambda: r.factor(pd.to_timedelta([1], "D"), [1]), "durations"),
        (lambda: r.table(*[range(2000)] * 3), "limit"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call()
