"""R's own ground: its random stream, factors, data sets and model.matrix."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd

from benchmarks.files import frame, path_of, save
from benchmarks.work import Work, r_job, repeated
from rnnport import r

CALLS = 20_000
MILLION = 10**6
WORDS = [f"level {k}" for k in range(26)]
VECTORS = f"""set.seed(1); words <- sample(paste("level", 0:25), {MILLION}, TRUE)
    numbers <- sample(10, {MILLION}, TRUE)"""


def design(rows: int) -> Work:
    name = f"{rows:,} rows"

    def ours():
        data = r.read_rds(path_of(name))
        return lambda: r.model_matrix("~ x * f", data).shape[1]

    def theirs():
        return r_job(f"d <- readRDS('{path_of(name)}')", "ncol(model.matrix(~ x * f, d))")

    runners = {"rnnport": ours, "R": theirs}
    return Work(f"model_matrix, {name}", runners, prepare=partial(save, name, frame(rows)))


def our_small_matrix():
    data = r.data("BreastCancer", "mlbench")
    return repeated(lambda: r.model_matrix("Class ~ . - Id", data).shape[1], 20)


def draws(function: str, *args: float, calls: int = 1) -> Work:
    """The result is the last value drawn, which shows that both sides did the same work."""
    code = f"{function}({', '.join(f'{arg:g}' for arg in args)})"

    def job() -> float:
        r.set_seed(1)
        draw = getattr(r, function)
        for _ in range(calls):
            x = draw(*args)
        return float(x[-1])

    theirs = partial(r_job, "", f"set.seed(1); for (i in 1:{calls}) x <- {code}; x[length(x)]")
    name = code if calls == 1 else f"{calls:,} calls of {code}"
    return Work(name, {"rnnport": lambda: job, "R": theirs})


def counting(name: str, code: str, call: Callable[[pd.Series, np.ndarray], object]) -> Work:
    def ours():
        r.set_seed(1)
        # As in R, and as from read_rds or read_csv, equal texts are one object.
        words = pd.Series(r.sample(np.array(WORDS, object), MILLION, True))
        return partial(call, words, r.sample(10, MILLION, True))

    return Work(
        f"{name}, {MILLION:,} values", {"rnnport": ours, "R": partial(r_job, VECTORS, code)}
    )


WORKS = [
    draws("runif", 1, calls=CALLS),
    draws("rnorm", 1, calls=CALLS),
    draws("sample", 150, 10, calls=CALLS),
    *(draws(function, MILLION) for function in ("runif", "rnorm", "sample", "rexp")),
    draws("rbinom", MILLION, 1, 0.3),
    counting("factor of text", "nlevels(factor(words))", lambda w, _: len(r.factor(w).categories)),
    counting(
        "factor of integers", "nlevels(factor(numbers))", lambda _, n: len(r.factor(n).categories)
    ),
    counting(
        "two-way table", "table(words, numbers)[1]", lambda w, n: int(r.table(w, n).iat[0, 0])
    ),
    Work(
        "r.data, MASS::Boston",
        {
            "rnnport": lambda: repeated(lambda: len(r.data("Boston", "MASS")), 20),
            "R": partial(r_job, "", "for (i in 1:20) data(Boston, package = 'MASS'); nrow(Boston)"),
        },
        20,
    ),
    Work(
        "model_matrix, BreastCancer",
        {
            "rnnport": our_small_matrix,
            "R": partial(
                r_job,
                "data(BreastCancer, package = 'mlbench')",
                "for (i in 1:20) m <- model.matrix(Class ~ . - Id, BreastCancer); ncol(m)",
            ),
        },
        20,
    ),
    *map(design, (10**6, 10**7)),
]
