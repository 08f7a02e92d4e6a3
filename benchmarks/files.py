"""Reading and writing R's data files."""

import os
from functools import partial
from pathlib import Path

from benchmarks.work import Work, r_job
from rnnport import r


def frame(rows: int) -> str:
    return f"""data.frame(s = paste0("id", sample({rows})), x = rnorm({rows}),
        f = factor(sample(letters[1:10], {rows}, TRUE)))"""


def path_of(name: str) -> str:
    return str(Path(os.environ["BENCHMARK_SCRATCH"]) / f"{name}.rds")


def save(name: str, code: str) -> None:
    if not Path(path_of(name)).exists():
        r_job("set.seed(1)", f"saveRDS({code}, '{path_of(name)}'); 0")()


def pyreadr_read(name: str):
    import pyreadr

    return lambda: len(pyreadr.read_r(path_of(name))[None])


def rdata_read(name: str):
    import rdata

    return lambda: len(rdata.read_rds(path_of(name)))


def reading(name: str, code: str, **peers) -> Work:
    runners = {
        "rnnport": lambda: lambda: len(r.read_rds(path_of(name))),
        "R": lambda: r_job("", f"NROW(readRDS('{path_of(name)}'))"),
        **{peer: partial(runner, name) for peer, runner in peers.items()},
    }
    return Work(f"read_rds, {name}", runners, prepare=partial(save, name, code))


def writing(name: str, code: str) -> Work:
    def with_python(write):
        data = r.read_rds(path_of(name))
        return lambda: write(data, path_of("written")) or len(data)

    def with_pyreadr():
        import pyreadr

        return with_python(lambda data, path: pyreadr.write_rds(path, data, compress="gzip"))

    def with_r():
        job = f"saveRDS(d, '{path_of('written')}'); nrow(d)"
        return r_job(f"d <- readRDS('{path_of(name)}')", job)

    runners = {"rnnport": lambda: with_python(r.write_rds), "R": with_r, "pyreadr": with_pyreadr}
    return Work(f"write_rds, {name}", runners, prepare=partial(save, name, code))


def reading_csv(rows: int) -> Work:
    name = f"{rows:,} rows"

    def path() -> str:
        return path_of(name).removesuffix(".rds") + ".csv"

    def prepare() -> None:
        r_job("set.seed(1)", f"write.csv({frame(rows)}, '{path()}', row.names = FALSE); 0")()

    def with_pandas():
        import pandas as pd

        return lambda: len(pd.read_csv(path()))

    runners = {
        "rnnport": lambda: lambda: len(r.read_csv(path())),
        "R": lambda: r_job("", f"nrow(read.csv('{path()}'))"),
        "pandas": with_pandas,  # whose names, types and last bits are not R's
    }
    return Work(f"read_csv, {name}", runners, prepare=prepare)


RECORDS = "lapply(seq_len({}), function(i) list(id = i, name = paste0('n', i)))"
FITS = "lapply(1:200, function(i) lm(mpg ~ wt + hp, mtcars[sample(32, replace = TRUE), ]))"

# pyreadr reads no lists, and rdata takes too long over the larger files.
WORKS = [
    reading("1,000,000 rows", frame(10**6), pyreadr=pyreadr_read),
    reading("10,000,000 rows", frame(10**7), pyreadr=pyreadr_read),
    reading("50,000 small lists", RECORDS.format(50_000), rdata=rdata_read),
    reading("500,000 small lists", RECORDS.format(500_000)),
    reading("200 fitted models", FITS),
    writing("100,000 rows", frame(10**5)),
    reading_csv(300_000),
]
