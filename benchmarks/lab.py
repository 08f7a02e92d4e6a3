"""The lab's problem: BreastCancer, 546 x 80, 10 hidden units, lambda 1, in doubles."""

import warnings
from functools import cache, partial

import numpy as np
lazy import pandas as pd

import rnnport
from benchmarks.work import LAB_SOURCE, Work, r_job, repeated
from rnnport import r

CALLS = 200


def problem(rows: int | None = None, hidden: int = 10) -> tuple:
    """The starting weights and costFunction's other arguments. `rows` are drawn with repeats."""
    from rnnport.lab.experiment import Experiment

    lab = Experiment.prepare(r.data("BreastCancer", "mlbench"), "Class", ["Id"], n_hidden=hidden)
    at = lab.train if rows is None else np.resize(lab.train, rows)
    return lab.start, 80, hidden, 2, lab.X[at], lab.y[at], 1.0


def in_r(code: str, *size: int):
    from rpy2 import robjects

    start, _, hidden, _, X, y, _ = problem(*size)
    for name, values in {"start": start, "X": X, "y": y, "hidden": [hidden]}.items():
        robjects.globalenv[name] = robjects.FloatVector(np.ravel(values, "F").astype(float))
    robjects.r["source"](str(LAB_SOURCE))
    return r_job(
        "X <- matrix(X, ncol = 80); on <- function(f) \\(w) f(w, 80, hidden, 2, X, y, 1)", code
    )


def r_pair(calls: int, *size: int):
    body = "{ on(gradFunction)(start); cost <- on(costFunction)(start) }"
    return in_r(f"for (i in 1:{calls}) {body}; cost", *size)


def our_pair():
    start, *args = problem()

    def pair():
        rnnport.gradFunction(start, *args)
        return rnnport.costFunction(start, *args)

    return repeated(pair, CALLS)


def our_objective(calls: int, *size: int):
    start, *args = problem(*size)
    objective = cache(lambda: rnnport.Objective(*args))  # so that the first run holds Numba's start
    return repeated(lambda: objective()(start)[0], calls)


def jax_objective(calls: int, *size: int):
    import jax
    import jax.numpy as jnp

    jax.config.update("jax_enable_x64", True)
    start, n, h, k, X, y, lambda_ = problem(*size)

    def cost(theta, X, targets):
        a, b = theta[: h * (n + 1)].reshape(-1, h), theta[h * (n + 1) :].reshape(-1, k)
        z = jax.nn.sigmoid(X @ a[1:] + a[0]) @ b[1:] + b[0]
        squares = (a[1:] ** 2).sum() + (b[1:] ** 2).sum()
        return ((jax.nn.softplus(z) - targets * z).sum() + lambda_ / 2 * squares) / len(X)

    both, args = jax.jit(jax.value_and_grad(cost)), [*map(jnp.array, (start, X, np.eye(k)[y - 1]))]
    return repeated(lambda: float(jax.block_until_ready(both(*args))[0]), calls)


def torch_objective(calls: int, *size: int):
    import torch
    from torch.nn.functional import binary_cross_entropy_with_logits as entropy

    start, n, h, k, X, y, lambda_ = problem(*size)
    X, targets = torch.tensor(X), torch.tensor(np.eye(k)[y - 1])
    theta = torch.tensor(start, requires_grad=True)

    def both():
        a, b = theta[: h * (n + 1)].view(-1, h), theta[h * (n + 1) :].view(-1, k)
        z = torch.addmm(b[0], torch.addmm(a[0], X, a[1:]).sigmoid(), b[1:])
        squares = a[1:].square().sum() + b[1:].square().sum()
        cost = (entropy(z, targets, reduction="sum") + lambda_ / 2 * squares) / len(X)
        torch.autograd.grad(cost, theta)
        return cost.item()

    return repeated(both, calls)


def our_optimiser(name: str, as_frame: bool = False):
    start, *values = problem()
    args = dict(zip(("n_input", "n_hidden", "n_class", "X", "y", "lambda_"), values, strict=True))
    if as_frame:
        args["X"] = pd.DataFrame(args["X"])
    functions = (start, rnnport.costFunction, rnnport.gradFunction)
    if name == "optim":
        return lambda: r.optim(*functions, method="BFGS", control={"maxit": 100}, **args).value
    return lambda: r.nlminb(*functions, control={"iter.max": 100}, **args).objective


def our_classifier(solver: str):
    start, *_, X, y, _ = problem()
    model = rnnport.NetClassifier(
        10, "logistic", output="logistic", solver=solver, alpha=1, init=start, max_iter=100
    ).set_params(standardize=False)
    return lambda: model.fit(X, y).loss_


def sklearn_classifier():
    from sklearn.neural_network import MLPClassifier

    warnings.simplefilter("ignore")
    *_, X, y, _ = problem()
    model = MLPClassifier(10, "logistic", solver="lbfgs", alpha=1, max_iter=100, random_state=0)
    # One-hot targets give it the lab's two independent sigmoids, and so the lab's cost.
    targets = np.eye(2, dtype=int)[y - 1]
    return lambda: model.fit(X, targets).loss_


R_OPTIM = partial(in_r, "optim(start, on(costFunction), on(gradFunction), method = 'BFGS')$value")
R_NLMINB = partial(
    in_r,
    "nlminb(start, on(costFunction), on(gradFunction), control = list(iter.max = 100))$objective",
)
NNET = partial(
    in_r,
    """w <- c(t(matrix(start[1:810], 10)), t(matrix(start[-(1:810)], 2)))
    decay <- c(rep(c(0, rep(0.5, 80)), 10), rep(c(0, rep(0.5, 10)), 2))
    nnet::nnet(X, diag(2)[y, ], size = 10, Wts = w, decay = decay, entropy = TRUE,
               trace = FALSE)$value / 546""",
)


def objective_work(name: str, calls: int, *size: int) -> Work:
    runners = {
        "rnnport": our_objective,
        "R": r_pair,
        "PyTorch": torch_objective,
        "JAX": jax_objective,
    }
    return Work(name, {peer: partial(run, calls, *size) for peer, run in runners.items()}, calls)


WORKS = [
    Work("costFunction + gradFunction", {"rnnport": our_pair, "R": partial(r_pair, CALLS)}, CALLS),
    objective_work("Objective", CALLS),
    objective_work("Objective, 50,000 rows, 25 hidden", 5, 50_000, 25),
    Work("r.optim", {"rnnport": partial(our_optimiser, "optim"), "R": R_OPTIM}),
    Work(
        "r.optim, with X as a data frame",
        {"rnnport": partial(our_optimiser, "optim", as_frame=True), "R": R_OPTIM},
    ),
    Work("r.nlminb", {"rnnport": partial(our_optimiser, "nlminb"), "R": R_NLMINB}),
    Work(
        "NetClassifier on the lab's problem",
        {
            "rnnport": partial(our_classifier, "bfgs"),
            "R": R_OPTIM,
            "nnet": NNET,
            "scikit-learn": sklearn_classifier,
        },
    ),
    Work(
        "The same with lbfgs",
        {"rnnport": partial(our_classifier, "lbfgs"), "scikit-learn": sklearn_classifier},
    ),
]
