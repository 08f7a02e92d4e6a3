"""The loops that Numba compiles for nnet.

A fit is chaotic, so only R's order of arithmetic gives R's weights. Loops may be interchanged, but
each sum keeps its order and each bracket matters. Never turn on fastmath here.

Rows come in blocks. `units` is (blocks, units, rows of a block), with units numbered as in
`Wiring`, and `mode` is a position in `MODES`.
"""

import math

import numpy as np
from numba.extending import register_jitable

from rnnport.arrays import Array
from rnnport.engine.caching import cached
from rnnport.rmodels.nnet.wiring import CUT_OFF, MODES

loop = register_jitable(error_model="numpy")

LOGISTIC, LINOUT, ENTROPY, SOFTMAX, CENSORED = range(len(MODES))
TINY = 1e-80  # keeps the entropy of a saturated output finite
IMPOSSIBLE = 1000.0  # stands for -log(0)


@loop
def add_rows(out: Array, weights: Array, rows: Array, which: Array) -> None:
    """out += the sum over k of weights[k] * rows[which[k]], from first to last."""
    fours = len(weights) // 4 * 4  # four rows a pass, so that `out` is read and written less often
    for k in range(0, fours, 4):
        a, b, c, d = rows[which[k]], rows[which[k + 1]], rows[which[k + 2]], rows[which[k + 3]]
        wa, wb, wc, wd = weights[k], weights[k + 1], weights[k + 2], weights[k + 3]
        for i in range(len(out)):
            out[i] = out[i] + wa * a[i] + wb * b[i] + wc * c[i] + wd * d[i]
    for k in range(fours, len(weights)):
        a = rows[which[k]]
        wa = weights[k]
        for i in range(len(out)):
            out[i] += wa * a[i]


@loop
def add_products(out: Array, factor: Array, rows: Array, which: Array) -> None:
    """out[k] += the sum over i of factor[i] * rows[which[k], i], from first to last."""
    # Each sum waits on its own last addition, so six run abreast. Spare ones repeat the last.
    last = len(out) - 1
    for k in range(0, len(out), 6):
        k1, k2, k3 = min(k + 1, last), min(k + 2, last), min(k + 3, last)
        k4, k5 = min(k + 4, last), min(k + 5, last)
        a, b, c = rows[which[k]], rows[which[k1]], rows[which[k2]]
        d, e, f = rows[which[k3]], rows[which[k4]], rows[which[k5]]
        sa, sb, sc, sd, se, sf = out[k], out[k1], out[k2], out[k3], out[k4], out[k5]
        for i in range(len(factor)):
            by = factor[i]
            sa, sb, sc = sa + by * a[i], sb + by * b[i], sc + by * c[i]
            sd, se, sf = sd + by * d[i], se + by * e[i], sf + by * f[i]
        out[k], out[k1], out[k2], out[k3], out[k4], out[k5] = sa, sb, sc, sd, se, sf


@loop
def _logistic(a: Array) -> None:
    """In place."""
    for i in range(len(a)):
        if abs(a[i]) > CUT_OFF:
            a[i] = 1.0 if a[i] > 0 else 0.0
        else:
            a[i] = 1 / (1 + math.exp(-a[i]))


@loop
def _softmax(a: Array) -> None:
    """In place, on (outputs, rows)."""
    top = np.full(a.shape[1], -math.inf)
    total = np.zeros_like(top)
    for k in range(len(a)):
        row = a[k]
        for i in range(len(row)):
            top[i] = max(top[i], row[i])
    for k in range(len(a)):
        row = a[k]
        for i in range(len(row)):
            row[i] = math.exp(row[i] - top[i])
            total[i] += row[i]
    for k in range(len(a)):
        row = a[k]
        for i in range(len(row)):
            row[i] /= total[i]


@loop
def _add_loss(total: float, o: Array, t: Array, c: Array, mode: int) -> float:
    """Add the loss of outputs o for targets t, both (outputs, rows), with case weights c."""
    for i in range(len(c)):
        if mode == CENSORED:
            allowed = 0.0
            for k in range(len(o)):
                allowed += o[k, i] if t[k, i] == 1 else 0.0
            total += -c[i] * math.log(allowed) if allowed > 0 else c[i] * IMPOSSIBLE
            continue
        for k in range(len(o)):
            out, target = o[k, i], t[k, i]
            if mode == SOFTMAX:
                if target > 0:
                    total += -(c[i] * target) * math.log(out) if out > 0 else c[i] * IMPOSSIBLE
            elif mode == ENTROPY:
                loss = 0.0
                if target > 0:
                    loss -= target * math.log((out + TINY) / target)
                if target < 1:
                    loss -= (1 - target) * math.log(((1 - out) + TINY) / (1 - target))
                total += c[i] * loss
            else:
                total += c[i] * ((out - target) * (out - target))
    return total


@loop
def _output_deltas(o: Array, t: Array, mode: int) -> Array:
    """The loss's derivative in each output's weighted input, as (outputs, rows)."""
    deltas = np.empty_like(o)
    total = np.zeros(o.shape[1])  # of the targets, or if censored of the allowed outputs
    for k in range(len(o)):
        out, target = o[k], t[k]
        for i in range(len(total)):
            if mode == SOFTMAX:
                total[i] += target[i]
            elif mode == CENSORED and target[i] == 1:
                total[i] += out[i]
    for k in range(len(o)):
        delta, out, target = deltas[k], o[k], t[k]
        for i in range(len(total)):
            if mode == LOGISTIC:
                delta[i] = (2 * (out[i] - target[i])) * (out[i] * (1 - out[i]))
            elif mode == LINOUT:
                delta[i] = 2 * (out[i] - target[i])
            elif mode == ENTROPY:
                delta[i] = out[i] - target[i]
            elif mode == SOFTMAX:
                delta[i] = total[i] * out[i] - target[i]
            else:
                delta[i] = out[i] - out[i] / total[i] if target[i] == 1 else out[i]
    return deltas


@cached
def value(
    w: Array,
    decay: Array,
    conn: Array,
    nconn: Array,
    units: Array,
    targets: Array,
    cases: Array,
    first_hidden: int,
    mode: int,
    ceiling: float,
) -> float:
    """The penalised loss, or inf once it has passed `ceiling`. It fills in `units`."""
    n_blocks, n_units, width = units.shape
    first_output = n_units - targets.shape[1]
    total = penalty = 0.0
    for k in range(len(w)):
        penalty += (decay[k] * w[k]) * w[k]
    for b in range(n_blocks):
        if total + penalty > ceiling:  # no row's loss is negative
            return math.inf
        block = units[b]
        c = cases[b * width : (b + 1) * width]
        for u in range(first_hidden, n_units):
            start, stop = nconn[u], nconn[u + 1]
            block[u] = 0.0
            add_rows(block[u], w[start:stop], block, conn[start:stop])
            if u < first_output or mode in (LOGISTIC, ENTROPY):
                _logistic(block[u])
        if mode in (SOFTMAX, CENSORED):
            _softmax(block[first_output:])
        total = _add_loss(total, block[first_output:], targets[b], c, mode)
    return total + penalty


@cached
def gradient(
    w: Array,
    decay: Array,
    conn: Array,
    nconn: Array,
    units: Array,
    targets: Array,
    cases: Array,
    first_hidden: int,
    mode: int,
) -> Array:
    """The gradient at w, where `value` must last have been called."""
    n_blocks, n_units, width = units.shape
    first_output = n_units - targets.shape[1]
    delta = np.empty(width)
    g = np.empty_like(w)
    for k in range(len(w)):
        g[k] = (2 * decay[k]) * w[k]
    for b in range(n_blocks):
        block = units[b]
        c = cases[b * width : (b + 1) * width]
        deltas = _output_deltas(block[first_output:], targets[b], mode)
        for u in range(first_hidden, n_units):
            if u < first_output:
                delta[:] = 0.0
                for output in range(n_units - 1, first_output - 1, -1):  # R sums from the last
                    onward = w[nconn[output] + 1 + u - first_hidden]
                    later = deltas[output - first_output]
                    for i in range(width):
                        delta[i] += onward * later[i]
                z = block[u]
                for i in range(len(c)):
                    delta[i] = c[i] * (delta[i] * (z[i] * (1 - z[i])))
            else:
                own = deltas[u - first_output]
                for i in range(len(c)):
                    delta[i] = c[i] * own[i]
            start, stop = nconn[u], nconn[u + 1]
            add_products(g[start:stop], delta[: len(c)], block, conn[start:stop])
    return g


@cached
def dot(a: Array, b: Array) -> float:
    total = 0.0
    for i in range(len(a)):
        total += a[i] * b[i]
    return total


@cached
def update(matrix: Array, s: Array, y: Array, rho: float, g: Array) -> Array:
    """`DenseInverse.update`. The matrix is symmetric, so its products can run along its rows."""
    n = len(matrix)
    w = np.zeros(n)
    add_rows(w, y, matrix, np.arange(n))
    kappa = 1 + dot(y, w) / rho
    direction = np.zeros(n)
    for i in range(n):
        row = matrix[i]
        si, wi, gi = s[i], w[i], g[i]
        for j in range(n):
            below = (kappa * si) * s[j] - wi * s[j] - si * w[j]
            above = (kappa * s[j]) * si - w[j] * si - s[j] * wi
            row[j] += (below if j <= i else above) / rho
            direction[j] -= gi * row[j]
    return direction
