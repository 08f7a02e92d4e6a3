"""nnet, multinom and neuralnet beside R's own. Both sides take the same steps."""

import sys
from functools import partial

import rnnport
from benchmarks.commands import process
from benchmarks.work import Work, r_job, repeated
from rnnport import r
from rnnport.r.datasets.libraries import find_packages

# For each data set: its package, its response, how many rows to take, and whether to scale it.
DATA = {
    "iris": ("datasets", "Species", 150, False),
    "Boston": ("MASS", "medv", 506, True),
    "Satellite": ("mlbench", "classes", 6435, True),
    "LetterRecognition": ("mlbench", "lettr", 2000, True),
    "DNA": ("mlbench", "Class", 3186, False),
}
# caret's default search: three sizes and three decays on each of 25 bootstrap samples.
R_GRID = """
library(nnet); data({0}, package = "{1}"); d <- na.omit({0}); d$Id <- NULL
set.seed(1); right <- 0
for (b in 1:25) {{
  i <- sample(nrow(d), replace = TRUE); train <- d[i, ]; test <- d[-i, ]
  for (size in c(1, 3, 5)) for (decay in c(0, 1e-4, 0.1)) {{
    fit <- nnet({2} ~ ., train, size = size, decay = decay, trace = FALSE)
    right <- right + sum(predict(fit, test, type = "class") == test${2})
  }}
}}
cat(right)
"""
R_FIT = "nnet::nnet(Species ~ ., iris, size = 2)"
OUR_FIT = """
from rnnport import nnet, r
nnet("Species ~ .", r.data("iris"), size=2)
"""
NOTHING_CACHED = 'import os, tempfile; os.environ["NUMBA_CACHE_DIR"] = tempfile.mkdtemp(dir=".")'
OUR_GRID = """
from rnnport import nnet, r
d = r.data("{0}", "{1}").dropna().drop(columns="Id", errors="ignore")
r.set_seed(1); right = 0
for b in range(25):
    i = r.sample(len(d), replace=True); train = r.rows(d, i); test = r.rows(d, -i)
    for size in (1, 3, 5):
        for decay in (0, 1e-4, 0.1):
            fit = nnet("{2} ~ .", train, size=size, decay=decay, trace=False)
            right += (fit.predict(test, type="class") == test["{2}"]).sum()
print(right)
"""


def our_fit(function: str, formula: str, name: str, calls: int, arguments: dict):
    package, _, rows, scaled = DATA[name]
    data = r.data(name, package).iloc[:rows].copy()
    if scaled:
        numbers = data.select_dtypes("number").columns
        data[numbers] = r.scale(data[numbers])

    def job() -> float:
        r.set_seed(1)
        fit = getattr(rnnport, function)(formula, data, **arguments)
        return fit.result_matrix.iloc[0, 0] if function == "neuralnet" else fit.value

    return repeated(job, calls)


def their_fit(function: str, formula: str, name: str, calls: int, arguments: dict):
    package, _, rows, scaled = DATA[name]
    setup = f"library({function.replace('multinom', 'nnet')}); data({name}, package = '{package}')"
    setup += f"; d <- {name}[1:{rows}, ]; n <- sapply(d, is.numeric)"
    setup += "; d[n] <- scale(d[n])" * scaled
    given = "".join(
        f", {key.replace('_', '.')} = {f'c{v}' if isinstance(v, tuple) else str(v).upper()}"
        for key, v in arguments.items()
    )
    fits = f"for (i in 1:{calls}) {{ set.seed(1); fit <- {function}({formula}, d{given}) }}"
    return r_job(setup, f"{fits}; c(fit$value, fit$result.matrix)")


def fitting(function: str, name: str, shape: str, calls=1, **arguments) -> Work:
    if function != "neuralnet":
        arguments["trace"] = False
    job = (function, f"{DATA[name][1]} ~ .", name, calls, arguments)
    runners = {"rnnport": partial(our_fit, *job), "R": partial(their_fit, *job)}
    return Work(f"{function}, {name}, {shape}", runners, calls)


def one_fit(name: str, script: str) -> Work:
    runners = {
        "rnnport": partial(process, sys.executable, "-c", script),
        "R": partial(process, "Rscript", "-e", R_FIT),
    }
    return Work(f"nnet, {name}, whole process", runners)


def grid(*data: str) -> Work:
    runners = {
        "rnnport": partial(process, sys.executable, "-c", OUR_GRID.format(*data)),
        "R": partial(process, "Rscript", "-e", R_GRID.format(*data)),
    }
    return Work(f"nnet, 225 fits on {data[0]}, whole process", runners)


WORKS = [
    fitting("nnet", "iris", "19 weights", 20, size=2),
    fitting("nnet", "LetterRecognition", "2,000 rows, 542 weights", size=12, decay=0.1),
    fitting("nnet", "Satellite", "6,435 rows, 866 weights", size=20, decay=0.1),
    fitting("multinom", "iris", "18 weights", 20),
    fitting("multinom", "DNA", "3,186 rows, 546 weights"),
    one_fit("the first fit after installing", NOTHING_CACHED + OUR_FIT),
    one_fit("one fit on iris", OUR_FIT),
    grid("iris", "datasets", "Species"),
    grid("Sonar", "mlbench", "Class"),
]
if find_packages("neuralnet", None):  # Debian has no such R package
    WORKS += [
        fitting("neuralnet", "iris", "4-3-3", hidden=3, linear_output=False),
        fitting("neuralnet", "Boston", "13-5-3-1", hidden=(5, 3), threshold=0.1),
    ]
