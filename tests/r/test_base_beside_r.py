"""R's base functions, on seeded random calls: the same result, and the same stream afterwards."""

import numpy as np
import pandas as pd
import pytest

from rnnport import r
from tests.r.calls import CASES, assert_equal, generators, literal, pick


def test_draws(both):
    def some(rng, values):
        shape = pick(rng, (), (), (1,), (3,), (2, 2))
        return rng.choice(values, shape) if shape else pick(rng, *values)

    for rng in generators():
        n = pick(rng, 0, 1, 1, 2, 7.9, [3], [5, 5, 5], 64, 65, 700, 20000)
        assert_equal(*both(rng, "runif", n, some(rng, [-1.5, 0, 1]), some(rng, [1, 2.7])))
        assert_equal(*both(rng, "rnorm", n, some(rng, [-1.5, 0, 1]), some(rng, [0, 1, 2.7])))
        assert_equal(*both(rng, "rexp", n, some(rng, [0.3, 1, 7, np.inf])))
        sizes = pick(rng, [1], [0, 1, 5, 40], [60, 100, 999], [10**6, 2 * 10**9])
        chances = [0, 1, 0.5, 1e-8, *rng.random(4).tolist()]
        assert_equal(*both(rng, "rbinom", n, some(rng, sizes), some(rng, chances)))
        assert_equal(*both(rng, "rbinom", 1, pick(rng, *sizes), rng.random()))


def test_sample(both):
    for rng in generators(3 * CASES):
        n = pick(rng, 1, 2, 17, 129, 300, 5000, 32768, 32769, 70000)
        x = pick(rng, n, [n], float(n), rng.random(min(n, 300)), rng.random((3, 2)), [True], [0])
        n = n if np.size(x) == 1 and np.ravel(x)[0] == n and x is not True else np.size(x)
        n = 1 if isinstance(x, list) and x[0] is True else n
        replace = pick(rng, False, True)
        size = pick(rng, 0, 1, min(n, 10), n, 0.8 * n, 3 * n if replace else n // 2)
        weights = {"prob": rng.integers(1, 5, n)} if n <= 300 and rng.random() < 0.4 else {}
        assert_equal(*both(rng, "sample", x, size, replace, **weights))


def test_the_state_crosses_both_ways(R, tmp_path):
    stream = r.Stream()
    stream.state = np.array(R("set.seed(3); rnorm(400); .Random.seed"))
    assert_equal(stream.runif(2), R("runif(2)"))
    stream.rexp(9)
    R(f".Random.seed <- as.integer({literal(stream.state)})")
    assert_equal(stream.runif(2), R("runif(2)"))


def test_scale(both):
    for rng in generators():
        n, k = pick(rng, 1, 2, 9, 400), pick(rng, 1, 3)
        x = rng.normal(pick(rng, 0, 1e6), 10.0 ** rng.integers(-3, 4), (n, k))
        x[rng.random(x.shape) < pick(rng, 0, 0.1)] = pick(rng, np.nan, np.nan, np.inf)
        center, spread = (pick(rng, True, True, False, rng.random(k), [1] * k) for _ in range(2))
        then = 'as.double(c(x, attr(x, "scaled:center"), attr(x, "scaled:scale")))'
        ours, theirs = both(rng, "scale", x[:, 0] if k == 1 else x, center, spread, then=then)
        assert_equal(np.concatenate([ours.ravel("F"), *ours.attrs.values()]), theirs)


def test_max_col(both):
    for rng in generators():
        values = [0, 1e-7, 1, 1 + 6e-6, 1 + 12e-6, -2, *pick(rng, [], [np.inf, -np.inf, np.nan])]
        m = rng.choice(values, (pick(rng, 1, 30), pick(rng, 1, 2, 6)))
        method = pick(rng, "random", "r", "first", "last")
        assert_equal(*both(rng, "max.col", m, method, then="as.double(x)"))


def outcome(rng):
    n = pick(rng, 2, 3, 7, 20, 53, 200)
    words = rng.choice(["b", "A", "a", "_c", "10", "9"][: rng.integers(1, 7)], n).tolist()
    numbers = rng.normal(pick(rng, 0, 5, 1e4), pick(rng, 1e-3, 10, 1e3), n)
    whole = np.r_[0, 1, rng.poisson(pick(rng, 0.2, 3, 12), n - 2)]
    levels = ["b", "_c", "A", "9", "a", "10"]
    factor = r.factor(words, pick(rng, levels, [v for v in levels if v in words]))
    return pick(rng, words, numbers, numbers.round(3) + np.arange(n) // 2, whole, factor, whole > 0)


def assert_same_list(ours, theirs):
    expected = zip(theirs.names, map(list, theirs), strict=True)
    assert [(name, rows.tolist()) for name, rows in ours.items()] == list(expected)


def test_partitions(both):
    for rng in generators():
        y, p, name = outcome(rng), pick(rng, 0.5, 0.7, 0.8, 0.07, 1), "caret::createDataPartition"
        groups = pick(rng, {}, {}, {"groups": 1}, {"groups": 8})
        assert_same_list(*both(rng, name, y, pick(rng, 1, 2, 10), p, **groups))
        assert_equal(*both(rng, name, y, times=2, p=p, list=False))


def test_folds(both):
    for rng in generators():
        y, k = outcome(rng), pick(rng, 1, 2, 3, 5, 10)
        assert_same_list(*both(rng, "caret::createFolds", y, k, True, k > 1 and rng.random() < 0.5))
        assert_equal(*both(rng, "caret::createFolds", y, k, list=False))


def test_sample_split(both):
    for rng in generators(2 * CASES):
        y = outcome(rng)
        ratio = pick(rng, 2 / 3, 0.5, 0.7, 0.01, 1, len(y) // 2, len(y) - 1)
        assert_equal(*both(rng, "caTools::sample.split", y, ratio))


def test_class_ind(both):
    for rng in generators(30):
        ours, theirs = both(rng, "nnet::class.ind", outcome(rng))
        assert_equal(ours.to_numpy(), theirs)
        assert list(ours.columns) == list(theirs.colnames)


@pytest.mark.filterwarnings("ignore:positions count from 1")
def test_rows(R):
    x = np.arange(10.0, 34).reshape(8, 3)
    for rng in generators():
        size = rng.integers(9)
        at = rng.uniform(1, 8.9, size)
        i = pick(rng, at, at.astype(int), -rng.integers(1, 12, size), at > 4, 3, -8)
        expected = np.array(R(f"{literal(x)}[{literal(i)}, , drop = FALSE]")).reshape(-1, 3)
        for given in (x, pd.DataFrame(x, list("abcdefgh"))):
            assert_equal(r.rows(given, i), expected)
        for given in (x[:, 0], x[:, 0].tolist(), pd.Series(x[:, 0], range(8, 0, -1))):
            assert_equal(r.rows(given, i), expected[:, 0])


def vector(rng, n):
    """Values as a user may hold them, and the pool that they come from."""
    pool = pick(
        rng,
        ["b", "B", "a", "10", "9", "", "NA", "é", "_x"],
        [3, 10, 0, 1, -2, 100000],
        [0.1 + 0.2, 0.3, 1e5, -0.0, 1 / 3, 1e-5, np.inf, 2.0],
        [True, False],
    )
    values = [pick(rng, *pool, *pick(rng, [], [None])) for _ in range(n)]
    values[0] = pool[0]
    if rng.random() < 0.3:
        return r.factor(values, ordered=pick(rng, True, False)), pool
    return np.array(values) if None not in values and rng.random() < 0.5 else values, pool


def some_of(rng, pool):
    shuffled = [pool[i] for i in rng.permutation(len(pool)) if pool[i] not in (0.3, 0.1 + 0.2)]
    return shuffled[: rng.integers(1, len(pool))] + pick(rng, [], [], [None])


def test_factor(both, recent_r):
    for rng in generators(3 * CASES):
        x, pool = vector(rng, pick(rng, 1, 6, 30, 30, 1100))
        # R 4.2 matches no logical with the levels 1 and 0.
        levels = pick(rng, some_of(rng, pool), *[[1, 0]] * (x[0] is True and recent_r))
        options = pick(rng, {}, {"levels": levels}, {"levels": levels})
        options |= pick(rng, {}, {}, {"exclude": some_of(rng, pool)}, {"exclude": []})
        options |= pick(rng, {}, {"ordered": True}, {"ordered": False})
        count = len(r.factor(x, **options).categories)
        names = rng.choice(["u", "v", "w"], count).tolist()
        options |= pick(rng, {}, {"labels": "L"}, {"labels": names}) if count else {}
        then = "list(as.double(x) - 1, ifelse(is.na(levels(x)), '<NA>', levels(x)), is.ordered(x))"
        ours, (codes, levels, ordered) = both(rng, "factor", x, then=then, **options)
        assert_equal(ours.codes, np.nan_to_num(codes, nan=-1))
        assert (list(ours.categories), ours.ordered) == (list(levels), ordered[0])


def test_table(both):
    for rng in generators(2 * CASES):
        n = pick(rng, 1, 6, 40)
        given, pools = zip(*(vector(rng, n) for _ in range(rng.integers(1, 5))), strict=True)
        options = pick(rng, {}, {}, {"useNA": "ifany"}, {"useNA": "a"}, {"exclude": []})
        if len(given) == 1:
            options = pick(rng, options, {"exclude": some_of(rng, pools[0])})
        then = "list(x, lapply(dimnames(x), function(n) ifelse(is.na(n), '<NA>', n)))"
        ours, (counts, levels) = both(rng, "table", *given, then=then, **options)
        assert_equal(ours.to_numpy(), counts)
        axes = ours.axes if len(given) < 3 else ours.indexes.values()
        assert list(map(list, axes)) == list(map(list, levels))


def test_complete_cases(both):
    for rng in generators(20):
        matrix = rng.choice([1, 2, 3, np.nan], (9, 2))
        assert_equal(*both(rng, "complete.cases", matrix, vector(rng, 9)[0]))
