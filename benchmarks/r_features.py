"""R's own ground: its random stream, its data files and model.matrix."""

import os
from functools import partial
from pathlib import Path

from benchmarks.work import Work, r_job, repeated
from rnnport import r


def rds(rows: int) -> str:
    return str(Path(os.environ["BENCHMARK_SCRATCH"]) / f"{rows}.rds")


def write_frame(rows: int) -> None:
    if not Path(rds(rows)).exists():
        frame = f"""data.frame(s = paste0("id", sample({rows})), x = rnorm({rows}),
            f = factor(sample(letters[1:10], {rows}, TRUE)))"""
        r_job("set.seed(1)", f"saveRDS({frame}, '{rds(rows)}'); 0")()


def pyreadr_read(rows: int):
    import pyreadr

    return lambda: len(pyreadr.read_r(rds(rows))[None])


def reading(rows: int) -> Work:
    runners = {
        "rnnport": lambda: lambda: len(r.read_rds(rds(rows))),
        "R": lambda: r_job("", f"nrow(readRDS('{rds(rows)}'))"),
        "pyreadr": partial(pyreadr_read, rows),
    }
    return Work(f"read_rds, {rows:,} rows", runners, prepare=partial(write_frame, rows))


def our_matrix(rows: int):
    frame = r.read_rds(rds(rows))
    return lambda: r.model_matrix("~ x * f", frame).shape[1]


def design(rows: int) -> Work:
    def theirs():
        return r_job(f"d <- readRDS('{rds(rows)}')", "ncol(model.matrix(~ x * f, d))")

    runners = {"rnnport": partial(our_matrix, rows), "R": theirs}
    return Work(f"model_matrix, {rows:,} rows", runners, prepare=partial(write_frame, rows))


def our_small_matrix():
    frame = r.data("BreastCancer", "mlbench")
    return repeated(lambda: r.model_matrix("Class ~ . - Id", frame).shape[1], 20)


def draws(function: str) -> Work:
    def ours():
        return lambda: float(getattr(r.Stream(1), function)(10**6)[-1])

    theirs = partial(r_job, "", f"set.seed(1); {function}(1e6)[1e6]")
    return Work(f"{function}(1e6)", {"rnnport": ours, "R": theirs})


WORKS = [
    *map(draws, ("runif", "rnorm", "sample")),
    Work(
        "r.data, MASS::Boston",
        {
            "rnnport": lambda: repeated(lambda: len(r.data("Boston", "MASS")), 20),
            "R": partial(r_job, "", "for (i in 1:20) data(Boston, package = 'MASS'); nrow(Boston)"),
        },
        20,
    ),
    *map(reading, (10**6, 10**7)),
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
