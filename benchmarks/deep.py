"""ReLU networks with softmax and L2, in float32: the time of an epoch, and of prediction."""

import warnings
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import numpy as np

from benchmarks.work import Work, repeated

ALPHA = 1.0


@dataclass(frozen=True)
class Job:
    rows: int
    sizes: tuple[int, ...]
    batch: int  # Adam at 0.001; the full batch takes plain descent at 0.1
    epochs: int
    keep: float = 1.0
    standardize: bool = False

    @property
    def full(self) -> bool:
        return self.batch == self.rows

    def data(self) -> tuple[np.ndarray, np.ndarray]:
        """Like pixels: from 0 to 1, with a tenth of the columns always 0."""
        rng, (n, *_, k) = np.random.default_rng(0), self.sizes
        y, X = rng.integers(k, size=self.rows), rng.random((self.rows, n), np.float32)
        for label, pattern in enumerate(rng.normal(0, 1 / np.sqrt(n), (k, n))):
            for start in range(0, self.rows, 4096):
                X[start : start + 4096][y[start : start + 4096] == label] += pattern
        X[:, : n // 10] = 0
        return np.clip(X, 0, 1, out=X), y


def accuracy(logits, y) -> float:
    return float((np.asarray(logits).argmax(1) == y[: len(logits)]).mean())


def our_model(job: Job):
    from rnnport import NetClassifier

    plain = {"solver": "sgd", "learning_rate_init": 0.1, "momentum": 0}
    return NetClassifier(
        job.sizes[1:-1],
        alpha=ALPHA,
        batch_size=job.batch,
        max_iter=job.epochs,
        keep_prob=job.keep,
        standardize=job.standardize,
        random_state=0,
        **(plain if job.full else {"solver": "adam"}),
    )


def sklearn_model(job: Job):
    from sklearn.neural_network import MLPClassifier

    warnings.simplefilter("ignore")
    plain = {"solver": "sgd", "learning_rate_init": 0.1, "momentum": 0, "shuffle": False}
    return MLPClassifier(
        job.sizes[1:-1],
        alpha=ALPHA * job.batch / job.rows,  # it divides by the batch, not the whole set
        batch_size=job.batch,
        max_iter=job.epochs,
        n_iter_no_change=job.epochs,
        random_state=0,
        **(plain if job.full else {}),
    )


def fitting(make, job: Job):
    model, (X, y) = make(job), job.data()
    return lambda: model.fit(X, y) and (lambda: model.score(X[:5000], y[:5000]))


def torch_model(job: Job):
    import torch

    torch.manual_seed(0)
    layers = []
    for n_in, n_out in pairwise(job.sizes):
        layers += [torch.nn.Linear(n_in, n_out), torch.nn.ReLU()]
        torch.nn.init.kaiming_normal_(layers[-2].weight)
        layers += [torch.nn.Dropout(1 - job.keep)] * (job.keep < 1)
    return torch.nn.Sequential(*layers[: -1 - (job.keep < 1)])


def torch_fitting(job: Job):
    import torch

    torch.set_flush_denormal(True)
    X, y = map(torch.from_numpy, job.data())

    def fit():
        model = torch_model(job)
        groups = [
            {"params": [p for p in model.parameters() if p.ndim == d], "weight_decay": decay}
            for d, decay in ((2, ALPHA / job.rows), (1, 0))
        ]
        update = torch.optim.SGD(groups, 0.1) if job.full else torch.optim.Adam(groups, fused=True)
        for _ in range(job.epochs):
            for at in [slice(None)] if job.full else torch.randperm(job.rows).split(job.batch):
                update.zero_grad()
                torch.nn.functional.cross_entropy(model(X[at]), y[at]).backward()
                update.step()
        return lambda: accuracy(model.eval()(X[:5000]).detach(), y.numpy())

    return fit


def jax_network(job: Job):
    import jax
    import jax.numpy as jnp

    rng = np.random.default_rng(0)
    start = [
        (jnp.array(rng.normal(0, np.sqrt(2 / a), (a, b)), jnp.float32), jnp.zeros(b))
        for a, b in pairwise(job.sizes)
    ]

    def forward(layers, x, key=None):
        for i, (w, b) in enumerate(layers[:-1]):
            x = jax.nn.relu(x @ w + b)
            if key is not None and job.keep < 1:
                x *= jax.random.bernoulli(jax.random.fold_in(key, i), job.keep, x.shape) / job.keep
        return x @ layers[-1][0] + layers[-1][1]

    return start, forward


def jax_fitting(job: Job):
    import jax
    import jax.numpy as jnp

    (X, y), (start, forward), each = map(jnp.array, job.data()), jax_network(job), jax.tree.map

    def cost(layers, x, labels, key):
        logs = jax.nn.log_softmax(forward(layers, x, key))
        squares = sum((w**2).sum() for w, _ in layers)
        return ALPHA / 2 / job.rows * squares - jnp.take_along_axis(logs, labels[:, None], 1).mean()

    @jax.jit
    def epoch(state, X, y, order):
        def step(state, at):
            layers, m, v, t = state
            batch = (X, y) if job.full else (X[at], y[at])
            g, t = jax.grad(cost)(layers, *batch, jax.random.key(t)), t + 1
            if job.full:
                return (each(lambda w, g: w - 0.1 * g, layers, g), m, v, t), None
            m = each(lambda m, g: 0.9 * m + 0.1 * g, m, g)
            v = each(lambda v, g: 0.999 * v + 0.001 * g * g, v, g)
            rate = 0.001 * jnp.sqrt(1 - 0.999**t) / (1 - 0.9**t)
            layers = each(lambda w, m, v: w - rate * m / (jnp.sqrt(v) + 1e-8), layers, m, v)
            return (layers, m, v, t), None

        return step(state, None)[0] if job.full else jax.lax.scan(step, state, order)[0]

    def fit():
        zeros, rng = each(jnp.zeros_like, start), np.random.default_rng(0)
        state = (start, zeros, zeros, jnp.int32(0))
        for _ in range(job.epochs):  # scan needs equal batches, so JAX is spared the short one
            order = rng.permutation(job.rows)[job.rows % job.batch :].reshape(-1, job.batch)
            state = epoch(state, X, y, order)
        jax.block_until_ready(state)
        return lambda: accuracy(forward(state[0], X[:5000]), np.asarray(y))

    return fit


def training(name: str, job: Job) -> Work:
    runners = {
        "rnnport": partial(fitting, our_model, job),
        "scikit-learn": partial(fitting, sklearn_model, job),
        "PyTorch": partial(torch_fitting, job),
        "JAX": partial(jax_fitting, job),
    }
    if job.keep < 1:
        del runners["scikit-learn"]
    return Work(name, runners, job.epochs)


def predicting(peer: str, job: Job, calls: int):
    """From a NumPy array to a NumPy array of classes."""
    X, _ = job.data()
    small = Job(500, job.sizes, 100, 1, standardize=job.standardize)
    if peer == "PyTorch":
        import torch

        net = torch_model(job).eval()
        predict = torch.inference_mode()(lambda X: net(torch.from_numpy(X)).argmax(1).numpy())
    elif peer == "JAX":
        import jax

        layers, forward = jax_network(job)
        classes = jax.jit(lambda X: forward(layers, X).argmax(1))

        def predict(X):
            return np.asarray(classes(X))
    else:
        predict = (
            (our_model if peer == "rnnport" else sklearn_model)(small).fit(*small.data()).predict
        )
    return repeated(lambda: len(predict(X)), calls)


def prediction(name: str, job: Job, calls: int) -> Work:
    peers = ("rnnport", "scikit-learn", "PyTorch", "JAX")
    return Work(name, {peer: partial(predicting, peer, job, calls) for peer in peers}, calls)


NARROW, WIDE = (784, 32, 16, 10), (784, 256, 128, 10)
WORKS = [
    training("A: 8,000 x 784, (32, 16), full batch", Job(8000, NARROW, 8000, 100)),
    training("B: 60,000 x 784, (256, 128), batch 128", Job(60_000, WIDE, 128, 4)),
    training("C: 60,000 x 784, (32, 16), batch 32", Job(60_000, NARROW, 32, 4)),
    training("B with dropout", Job(60_000, WIDE, 128, 4, keep=0.8)),
    training("C, with only rnnport standardising", Job(60_000, NARROW, 32, 4, standardize=True)),
    training("200,000 x 30, (100,), batch 200", Job(200_000, (30, 100, 3), 200, 4)),
    Work(
        "The same with ten times the rows",
        {"rnnport": partial(fitting, our_model, Job(2_000_000, (30, 100, 3), 200, 4))},
        4,
    ),
    training(
        "30,000 x 300, (512, 256, 64), batch 512", Job(30_000, (300, 512, 256, 64, 20), 512, 4)
    ),
    training("100,000 x 50, (64, 64), full batch", Job(100_000, (50, 64, 64, 5), 100_000, 20)),
    prediction("Predict 1 row of 784, (32, 16)", Job(1, NARROW, 1, 1), 2000),
    prediction("Predict 1,000,000 x 50, (64, 64)", Job(10**6, (50, 64, 64, 5), 1, 1), 1),
]
