"""network.R in Python. It draws from R's stream, so that the same units are dropped."""

from itertools import pairwise

import numpy as np

from rnnport import r


def new_layers(sizes):
    return [
        r.rnorm((inputs + 1) * units, sd=1 / np.sqrt(inputs)).reshape(-1, units, order="F")
        for inputs, units in pairwise(sizes)
    ]


def with_ones(matrix):
    return np.column_stack([np.ones(len(matrix)), matrix])


def cost_and_gradient(layers, X, y, drop_rate=0):
    inputs = [with_ones(X)]
    slopes = []
    for layer in layers[:-1]:
        units = np.tanh(inputs[-1] @ layer)
        kept = (r.runif(units.size) >= drop_rate).reshape(units.shape, order="F") / (1 - drop_rate)
        slopes.append((1 - units**2) * kept)
        inputs.append(with_ones(units * kept))
    odds = np.exp(inputs[-1] @ layers[-1])
    p = odds / odds.sum(axis=1, keepdims=True)
    truth = np.arange(1, p.shape[1] + 1) == y[:, None]

    delta = (p - truth) / len(X)
    gradient = []
    for k in reversed(range(len(layers))):
        gradient.insert(0, inputs[k].T @ delta)
        if k > 0:
            delta = delta @ layers[k][1:].T * slopes[k - 1]
    return {"cost": -np.log(p[truth]).mean(), "gradient": gradient}


def train(X, y, hidden, drop_rate, steps=50, batch=32, rate=0.1):
    layers = new_layers([X.shape[1], *hidden, y.max()])
    costs = []
    for _ in range(steps):
        rows = r.sample(len(X), batch)
        done = cost_and_gradient(layers, r.rows(X, rows), r.rows(y, rows), drop_rate)
        layers = [w - rate * slope for w, slope in zip(layers, done["gradient"], strict=True)]
        costs.append(done["cost"])
    return {"layers": layers, "costs": costs}
