"""Picking rows, and what is done to them around a fit. The values are R's."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse

from rnnport import r


@pytest.fixture
def iris():
    return r.data("iris")


def test_a_column_cannot_be_realigned(iris):
    iris["Species"] = r.rows(iris["Species"], range(150, 0, -1))
    assert r.rows(iris, [1, 150])["Species"].to_dict() == {1: "virginica", 150: "setosa"}


def test_names_are_kept_and_can_pick():
    named = pd.Series({"a": 1, "b": 2, "c": 3})
    assert r.rows(named, -2).to_dict() == r.rows(named, ["a", "c"]).to_dict() == {"a": 1, "c": 3}


def test_a_named_vector_is_not_realigned_either():
    x = pd.Series({"a": 1, "b": 4, "c": 9})
    assert (r.rows(x, -1) - r.rows(x, -3)).tolist() == [3, 5]
    assert r.rows(r.rows(x, -1), "c").tolist() == [9]


def test_an_index_holds_row_names_and_not_positions(iris):
    backwards = r.rows(iris, range(150, 0, -1))
    names = r.Stream(1).sample(backwards.index, 3)
    assert r.rows(backwards, names).index.tolist() == [83, 22, 108]
    with pytest.raises(IndexError, match="row names"):
        r.rows(backwards.to_numpy(), names)


def test_the_kept_scale_is_a_vector_that_pandas_can_carry():
    z = r.scale(pd.DataFrame({"a": [1, 2, 3], "b": [10, 30, 50]}))
    center, scale = pd.concat([z, z]).attrs.values()
    assert (center + 2 * scale).tolist() == [4, 70]
    assert (center + scale).tolist() == [3, 50]
    assert ((4 - center) / scale).tolist() == [2, -1.3]


def test_matrices():
    assert r.rows([[1, 2], [3, 4]], 2)[:, 1].tolist() == [4]
    assert r.rows(sparse.coo_array(np.eye(2)), -1).toarray().tolist() == [[0, 1]]


@pytest.mark.parametrize("i", [[0, 1, 2], np.argmax([9, 1]), range(3), [-1, 0], 0.5, -0.0])
def test_position_zero_is_an_error(i):
    with pytest.raises(IndexError, match="count from 1"):
        r.rows([10, 20, 30, 40], i)


@pytest.mark.parametrize("make", [pl.DataFrame, pa.table, dict])
def test_other_tables_are_read_as_frames(make):
    table = make({"a": [1.0, 2.0, None], "b": [5, 7, 9]})
    assert r.rows(table, -1)["b"].tolist() == [7, 9]
    assert r.complete_cases(table).tolist() == [True, True, False]
    assert r.scale(table)["b"].tolist() == [-1, 0, 1]
    assert r.table(table).shape == (2, 3)
    assert r.rows(table["b"], pl.Series([3])).tolist() == [9]
    assert list(r.factor(table["b"]).categories) == ["5", "7", "9"]


def test_splitters(iris):
    y = iris["Species"]
    assert r.createFolds(y, 5, False, rng=r.Stream(1))[:8].tolist() == [4, 4, 1, 4, 3, 3, 4, 3]
    assert r.rows(iris, ~r.sample_split(y, 0.7, rng=r.Stream(1))).index[:3].tolist() == [4, 6, 7]


def test_max_col_undoes_class_ind(iris):
    assert (r.max_col(r.class_ind(iris["Species"])) == iris["Species"].cat.codes + 1).all()
    assert r.max_col(np.ones((8, 3)), rng=r.Stream(1)).tolist() == [2, 1, 2, 1, 3, 3, 1, 1]


def test_scale_keeps_a_frames_labels_and_leaves_it_unchanged(iris):
    x = r.rows(iris.iloc[:, :2], [3, 1, 2])
    z = r.scale(x)
    assert z["Sepal.Length"].round(9).to_dict() == {3: -1, 1: 1, 2: 0}
    assert r.scale(x, z.attrs["scaled:center"], z.attrs["scaled:scale"]).equals(z)
    assert x.iloc[0, 0] == 4.7


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda d: r.rows(d, 151), "no row 151"),
        (lambda d: r.rows(d, [1, -2]), "mix"),
        (lambda d: r.rows(d, [1, None]), "missing"),
        (lambda d: r.rows(d, [True] * 151), "151 values"),
        (lambda d: r.rows(d, [range(1, 3), range(5, 7)]), "list of vectors"),
        (lambda d: r.rnorm(4, [np.zeros(2), np.ones(2)]), "mean is a list of vectors"),
        (lambda d: r.optim([1, 2, 3, 4], sum, lambda p: [p[:2], p[2:]], "CG"), "list of vectors"),
        (lambda d: r.scale([[1, 2], [3]]), "differ in length"),
        (lambda d: r.set_seed(1, kind="Super-Duper"), "Mersenne-Twister"),
        (lambda d: r.nlminb([1], lambda p, **_: p @ p, grad=abs), "in full"),
        (lambda d: r.rows(d, "x"), "no row named"),
        (lambda d: r.rows(d, d["Species"]), "factor"),
        (lambda d: r.scale(d), "'Species'"),
        (lambda d: r.scale(d.iloc[:, :4], 1), "each of 4"),
        (lambda d: r.max_col([[1]], "middle"), "ties_method"),
        (lambda d: r.createDataPartition(d["Species"], p=80), "from 0 to 1"),
        (lambda d: r.createFolds(pd.date_range("2020", periods=9), 3), "numbers or classes"),
        (lambda d: r.createFolds([1, None, 2]), "position 2"),
        (lambda d: r.sample_split(d["Species"], 150), "below"),
    ],
)
def test_bad_input(iris, call, message):
    with pytest.raises((TypeError, ValueError, IndexError), match=message):
        call(iris)


def test_a_plain_arrow_array_is_a_vector():
    assert list(r.rows(pa.array(["a", "b"]), pa.array([False, True]))) == ["b"]
    assert sorted(r.sample(pa.array([5, 7]))) == [5, 7]


def test_max_col_takes_a_dict_of_columns():
    assert r.max_col({"a": [1, 4], "b": [2, 3]}).tolist() == [2, 1]
