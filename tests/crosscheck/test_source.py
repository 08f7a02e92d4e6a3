"""A user's R file against a user's port, live and from a record."""

import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.stats import norm

from rnnport import r
from rnnport.crosscheck import CannotRun, RError, assert_agrees, source

pytestmark = pytest.mark.r

EXAMPLE = Path(__file__).parents[2] / "examples" / "tanh_dropout"
CODE = """
rm(list = ls())
same <- function(x) x
kind <- function(x) class(x)[1]
shrink.by <- function(x, lambda, n.times = 1) x / lambda^n.times
average <- function(x, ...) mean(x, ...)
a.b <- function() "dot"
a_b <- function() "underscore"
broken <- function() stop("no such layer: ", "\u00e9")
leave <- function() base::quit(status = 0)
root <- function(x) sqrt(x)
fit <- function() lm(mpg ~ wt, mtcars)
own.seed <- function() { set.seed(5); runif(1) }
count <- local({ n <- 0; function() n <<- n + 1 })
upper.tail <- function(z) pnorm(z, lower.tail = FALSE)
tail.table <- function(z) cbind(z - 1.5, upper.tail(z))
stamped <- function(x) list(half = x / 2, call = match.call(), when = Sys.time())

product <- function(x) x %*% t(x[1:2, ])
unroll <- function(x) c(x)
fill <- function(x) matrix(c(x), 2)
ranked <- function(x) sort(c(x))
best <- function(x) apply(x, 1, which.max)
running <- function(x) cumsum(x)
spread <- function(x) var(c(x))
spreads <- function(x) apply(x, 2, sd)
decay <- function(x) cbind(0, x[, -1]) + sin(x)
flat.decay <- function(x) c(decay(x), decay(t(x)))
with.bias <- function(x) cbind(1, x)
squash <- function(x) tanh(x %*% t(x))
jitter <- function(x) x + rnorm(length(x))
pick <- function(x) { unused <- runif(1000); x[1] }
"""
X = r.Stream(3).rnorm(20).reshape(5, 4)


def decay(x):
    return x * (np.arange(x.shape[1]) > 0) + np.sin(x)


def flat(*matrices):
    return np.concatenate([matrix.ravel("F") for matrix in matrices])


# For each R function: a right port, a wrong one, and the cause that must be named.
PORTS = {
    "product": (lambda x: x @ x[:2].T, lambda x: x[:2] @ x.T, "transposed"),
    "unroll": (flat, np.ravel, "row-major"),
    "fill": (
        lambda x: flat(x).reshape(2, -1, order="F"),
        lambda x: flat(x).reshape(2, -1),
        "row-major",
    ),
    "ranked": (lambda x: np.sort(x, None), lambda x: np.sort(x, None)[::-1], "another order"),
    "best": (lambda x: x.argmax(1) + 1, lambda x: x.argmax(1), "off by one"),
    "running": (
        lambda x: flat(x).cumsum(),
        lambda x: np.r_[0, flat(x).cumsum()[:-1]],
        "off by one",
    ),
    "spread": (lambda x: x.var(ddof=1), np.var, "constant factor.* 19/20: n against n - 1"),
    "spreads": (lambda x: x.std(0, ddof=1), lambda x: x.std(0), "the root of 4/5"),
    "decay": (decay, lambda x: x + np.sin(x), "one column only.*column 1, where the bias"),
    "flat.decay": (
        lambda x: flat(decay(x), decay(x.T)),
        lambda x: flat(x + np.sin(x), x.T + np.sin(x.T)),
        "one column only.* 1 to 5 and 21 to 24",
    ),
    "with.bias": (lambda x: np.c_[np.ones(5), x], lambda x: x, "R has a first column more"),
    "squash": (
        lambda x: np.tanh(x @ x.T),
        lambda x: np.tanh(x.astype("f4") @ x.T),
        "single precision",
    ),
    "jitter": (
        lambda x: x + r.rnorm(20).reshape(4, 5).T,
        lambda x: x + np.random.default_rng(1).normal(size=x.shape),
        "R took 40 uniforms, and Python 0",
    ),
    "pick": (
        lambda x: (r.runif(1000), x[0, 0])[1],
        lambda x: (r.runif(2000), x[0, 0])[1],
        "number of random draws: R took 1000 uniforms, and Python 2000",
    ),
}


@pytest.fixture
def file(tmp_path):
    (path := tmp_path / 'it\'s "mine".R').write_text(CODE, "utf-8")
    return path


@pytest.fixture(scope="module")
def mine(tmp_path_factory):
    (path := tmp_path_factory.mktemp("source") / "mine.R").write_text(CODE, "utf-8")
    return source(path)


@pytest.mark.parametrize("name", PORTS)
def test_a_wrong_port_is_explained_and_a_right_one_passes(mine, name):
    right, wrong, cause = PORTS[name]
    assert_agrees(mine[name], right, (X,), seed=1)
    with pytest.raises(AssertionError, match=f"Likely cause: .*{cause}"):
        assert_agrees(mine[name], wrong, (X,), seed=1)


@given(x=arrays(float, (4, 3), elements=st.floats(-1e6, 1e6)), lambda_=st.floats(0.1, 9))
def test_under_hypothesis(mine, x, lambda_):
    assert_agrees(mine.shrink_by, lambda x, lambda_: x / lambda_, (x,), {"lambda_": lambda_})


@pytest.mark.parametrize("far", [[9, 10], [7], [8]])
@pytest.mark.parametrize("slip", [0, -1e-14])
def test_a_wrong_tail_probability_fails(mine, far, slip):
    z = np.array([0.0, 1, 2, *far])

    def wrong(z):
        return 1 - norm.cdf(z) + slip

    assert_agrees(mine.upper_tail, norm.sf, (z,))
    assert_agrees(mine.tail_table, lambda z: np.c_[z - 1.5, norm.sf(z)], (z,))
    with pytest.raises(AssertionError, match=r"R has \S+e-\d+, and Python"):
        assert_agrees(mine.upper_tail, wrong, (z,))
    with pytest.raises(AssertionError, match=r", 2\]: R has \S+e-\d+, and Python"):
        assert_agrees(mine.tail_table, lambda z: np.c_[z - 1.5, wrong(z)], (z,))


def test_a_probability_that_underflows_is_not_negative(mine):
    with pytest.raises(AssertionError, match=r"R has 0\.0, and Python -1e-14"):
        assert_agrees(mine.upper_tail, lambda z: [*norm.sf(z[:2]), -1e-14], (np.r_[0.0, 1, 40],))


def test_a_call_and_a_time_stamp_can_be_ignored(mine):
    assert_agrees(mine.stamped, lambda x: {"half": x / 2}, (X,), ignore=["call", "when"])
    with pytest.raises(AssertionError, match=r"result\$half"):
        assert_agrees(mine.stamped, lambda x: {"half": x}, (X,), ignore=["call", "when"])


def test_names(mine):
    assert mine.shrink_by(8, n_times=2, lambda_=2) == 2
    assert mine.average(np.array([1, np.nan]), na_rm=True) == 1
    assert [mine.a_b()[0], mine["a.b"]()[0]] == ["underscore", "dot"]
    with pytest.raises(AttributeError, match=r"no function shrink; it has .*shrink_by"):
        mine.shrink()


def test_values_cross_as_data(mine):
    iris, text = r.data("iris"), '"); stop("run'
    pd.testing.assert_frame_equal(mine.same(iris), iris)
    nested = {
        "m": X,
        "l": [None, {"f": r.factor(["b", None])}],
        "i": pd.array([1, None]),
        "t": text,
    }
    assert_agrees(mine.same, lambda x: x, (nested,))
    kinds = [mine.kind(value)[0] for value in (X, iris, iris["Species"].array, 1, 1.0, None, [1])]
    assert kinds == ["matrix", "data.frame", "factor", "integer", "numeric", "NULL", "list"]
    model = mine.fit()
    assert model["coefficients"]["wt"] == pytest.approx(-5.344472)
    assert mine.kind(model["call"])[0] == "call"


def test_errors_and_warnings(mine):
    with pytest.raises(RError, match="broken: no such layer: \u00e9"):
        mine.broken()
    with pytest.raises(RError, match="R quit"):
        mine.leave()
    with pytest.raises(RError, match="pass an array"):
        mine.root([1, 2])
    with pytest.warns(UserWarning, match="pass an array"):
        mine.average([1, 2])
    with pytest.warns(UserWarning, match="NaNs produced"):
        assert np.isnan(mine.root(-1.0))


def test_r_and_python_draw_from_one_stream(mine):
    r.set_seed(4)
    drawn = [*r.rnorm(1), *mine.jitter(np.zeros(2)), *r.rnorm(1)]
    assert drawn == r.Stream(4).rnorm(4).tolist()


def test_a_file_that_chooses_its_generator(tmp_path):
    file = tmp_path / "old.R"
    file.write_text('RNGversion("3.5.0"); draw <- function() sample(10)')
    with pytest.warns(UserWarning, match=r"R warned in .*old\.R: .*Rounding"):
        old = source(file)
    with pytest.raises(AssertionError, match=r"only R samples as R did before 3\.6"):
        assert_agrees(old.draw, lambda: r.sample(10), seed=1)
    file.write_text('RNGkind("Knuth-TAOCP"); draw <- function() sample(10)')
    with pytest.raises(CannotRun, match="another generator"):
        source(file).draw()


def test_a_file_is_run_whole_or_refused(tmp_path, monkeypatch):
    monkeypatch.setenv("LC_ALL", "C")
    code = "k <- 1; f <- function() k\r\nk <- nchar('café')\r\n"
    file = tmp_path / "mine.R"
    file.write_bytes(code.encode("utf-8-sig"))
    assert source(file).f() == 4
    for encoding, line in [("cp1252", 2), ("utf-16", 1)]:
        file.write_bytes(code.encode(encoding))
        with pytest.raises(ValueError, match=f"not UTF-8, at line {line}"):
            source(file)


def use(mine):
    for name, (right, wrong, _) in PORTS.items():
        assert_agrees(mine[name], right, (X,), seed=1)
        with pytest.raises(AssertionError):
            assert_agrees(mine[name], wrong, (X,), seed=1)
    with pytest.raises(RError, match="no such layer"):
        mine.broken()
    r.set_seed(None)
    return mine.squash(X).tobytes(), mine.own_seed(), r.runif(1)


def test_a_record_gives_what_r_gave(R, file, tmp_path):
    record = tmp_path / "new" / "mine.jsonl"
    assert use(source(file, record)) == use(source(file, record, replay=True))
    text = record.read_text()
    assert R("R.version.string")[0] in text.splitlines()[0]
    source(file, record).squash(X)
    assert record.read_text() == text


def test_what_a_record_cannot_answer_fails(file, tmp_path):
    record = tmp_path / "mine.jsonl"
    with pytest.raises(CannotRun, match=r"does not exist.*To record again"):
        source(file, record, replay=True)
    use(live := source(file, record))
    live.count(), live.count()
    replay = source(file, record, replay=True)
    for args, seed in [((X,), 2), ((np.nextafter(X, 9),), 1)]:
        with pytest.raises(CannotRun, match=r"never recorded.*To record again"):
            assert_agrees(replay.jitter, PORTS["jitter"][0], args, seed=seed)
    with pytest.raises(CannotRun, match="different answers"):
        replay.count()

    file.write_bytes(file.read_bytes().replace(b"\n", b"\r\n"))
    source(file, record, replay=True)
    file.write_text(CODE.replace("tanh", "sin"), "utf-8")
    with pytest.raises(CannotRun, match=r"has changed.*To record again"):
        source(file, record, replay=True)
    source(file, record)
    with pytest.raises(CannotRun, match="never recorded"):
        source(file, record, replay=True).squash(X)


@pytest.mark.parametrize(
    "code",
    [
        'source("{}")',
        'sys.source("{}", environment())',
        'one <- function() {{ source("{}", local = TRUE); one() }}',
    ],
)
def test_a_file_that_the_source_reads_is_watched_too(tmp_path, code):
    (part := tmp_path / "part.R").write_text("one <- function() 1")
    (file := tmp_path / "main.R").write_text(code.format(part.as_posix()))
    record = tmp_path / "record"
    assert source(file, record).one() == 1
    source(file, record)
    assert source(file, record, replay=True).one() == 1
    part.write_text("one <- function() 2")
    with pytest.raises(CannotRun, match=r"part\.R has changed"):
        source(file, record, replay=True)


@pytest.mark.parametrize("start", ["rate <- 1", ""])
def test_a_record_follows_global_variables(tmp_path, start):
    code = "set.rate <- function(x) rate <<- x; times <- function(x) rate * x"
    (file := tmp_path / "main.R").write_text(f"{start}\n{code}")

    def times(rate, replay):
        mine = source(file, tmp_path / "record", replay=replay)
        if rate:
            mine.set_rate(rate)
        return mine.times(10)

    for replay in (False, True):
        assert [times(rate, replay) for rate in (2, 2, 3)] == [20, 20, 30]
    with pytest.raises(CannotRun, match="never recorded"):
        times(None, replay=True)


def test_a_record_replaces_no_other_file_and_survives_a_cut(file, tmp_path):
    with pytest.raises(CannotRun, match="not a record"):
        source(file, record=file)
    assert file.read_text("utf-8") == CODE
    live = source(file, record := tmp_path / "record")
    live.same(1), live.same(2)
    with pytest.raises(CannotRun, match="is the record of"):
        source(shutil.copy(file, tmp_path / "other.R"), record)
    record.write_bytes(record.read_bytes()[:-20])
    with pytest.raises(CannotRun, match="never recorded"):
        source(file, record, replay=True).same(2)
    source(file, record).same(2)
    assert [source(file, record, replay=True).same(n) for n in (1, 2)] == [1, 2]


def test_the_example_live(tmp_path):
    folder = shutil.copytree(
        EXAMPLE, tmp_path / "example", ignore=shutil.ignore_patterns("*.jsonl")
    )
    done = subprocess.run(
        [sys.executable, "-m", "pytest"], cwd=folder, capture_output=True, text=True
    )
    assert " 5 passed" in done.stdout, done.stdout
    assert (folder / "network.jsonl").exists()
