"""R's optimisers on three real models, each written in its own language as a user would write it.

SciPy runs its nearest method. It takes other steps, so compare the results as well as the times.
"""

from functools import partial

import numpy as np

from benchmarks.work import Work, r_job, repeated
from rnnport import r

# Each R snippet defines start, fn and gr.
GAMMA = """x <- MASS::Boston$medv; start <- c(0, 0); gr <- NULL
fn <- function(p) { a <- exp(p[1]); b <- exp(p[2])
    -sum(a * log(b) - lgamma(a) + (a - 1) * log(x) - b * x) }"""
LOGISTIC = """data({name}, package = "mlbench"); d <- {name}; y <- as.integer(d[[ncol(d)]]) == 1
X <- cbind(1, scale(as.matrix(d[-ncol(d)]))); start <- numeric(ncol(X))
fn <- function(b) {{ z <- X %*% b; mean(log(1 + exp(z)) - y * z) + sum(b^2) / 200 }}
gr <- function(b) drop(crossprod(X, 1 / (1 + exp(-X %*% b)) - y)) / nrow(X) + b / 100"""


def gamma():
    from math import lgamma

    x = r.data("Boston", "MASS")["medv"].to_numpy()

    def fn(p):
        a, b = np.exp(p)
        return -(a * np.log(b) - lgamma(a) + (a - 1) * np.log(x) - b * x).sum()

    return np.zeros(2), fn, None


def logistic(name: str):
    d = r.data(name, "mlbench")
    y = (d.iloc[:, -1].cat.codes == 0).to_numpy()
    X = np.column_stack([np.ones(len(d)), r.scale(d.iloc[:, :-1].to_numpy(float))])

    def fn(b):
        z = X @ b
        return (np.log(1 + np.exp(z)) - y * z).mean() + b @ b / 200

    def gr(b):
        return (1 / (1 + np.exp(-(X @ b))) - y) @ X / len(X) + b / 100

    return np.zeros(X.shape[1]), fn, gr


MODELS = {
    "2 parameters": (gamma, GAMMA),
    "Sonar": (partial(logistic, "Sonar"), LOGISTIC.format(name="Sonar")),
    "Satellite": (partial(logistic, "Satellite"), LOGISTIC.format(name="Satellite")),
}


def work(method: str, model: str, times: int, bound: float = np.inf) -> Work:
    problem, setup = MODELS[model]

    def ours():
        start, fn, gr = problem()

        def run():
            r.set_seed(1)
            if method == "nlminb":
                return r.nlminb(start, fn, gr).objective
            return r.optim(start, fn, gr, method, lower=-bound, upper=bound).value

        return repeated(run, times)

    def scipy():
        from scipy.optimize import Bounds, minimize

        start, fn, gr = problem()
        box = Bounds(-bound, bound) if bound < np.inf else None
        return repeated(lambda: minimize(fn, start, (), method, gr, bounds=box).fun, times)

    limits = f", lower = {-bound}, upper = {bound}" if bound < np.inf else ""
    call = f"optim(start, fn, gr, method = '{method}'{limits})$value"
    if method == "nlminb":
        call = "nlminb(start, fn, gr)$objective"
    theirs = partial(r_job, setup, f"for (i in 1:{times}) {{ set.seed(1); v <- {call} }}; v")
    runners = {"rnnport": ours, "R": theirs}
    if method not in ("SANN", "nlminb"):
        runners["SciPy"] = scipy
    return Work(f"{method}{' with bounds' * bool(limits)}, {model}", runners, times)


WORKS = [
    work("Nelder-Mead", "2 parameters", 50),
    work("SANN", "2 parameters", 1),
    work("nlminb", "2 parameters", 50),
    work("BFGS", "Sonar", 20),
    work("CG", "Sonar", 20),
    work("L-BFGS-B", "Sonar", 20),
    work("L-BFGS-B", "Sonar", 20, bound=0.3),
    work("BFGS", "Satellite", 3),
    work("L-BFGS-B", "Satellite", 3, bound=0.3),
]
