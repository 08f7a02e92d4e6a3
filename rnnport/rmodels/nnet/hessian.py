"""The exact second derivative of nnet's objective."""

import numpy as np

from rnnport.arrays import Array
from rnnport.rmodels.nnet.wiring import Wiring

BLOCK_VALUES = 2**20


def exact_hessian(
    wiring: Wiring, wts: Array, x: Array, y: Array, cases: Array, decay: float | Array
) -> Array:
    total = np.diag(np.full(len(wts), 2 * decay))
    step = max(64, BLOCK_VALUES // (len(wts) * wiring.n[2]))
    for start in range(0, len(x), step):
        rows = slice(start, start + step)
        total += _of_block(wiring, wts, x[rows], y[rows], cases[rows])
    return (total + total.T) / 2


def _of_block(wiring: Wiring, wts: Array, x: Array, y: Array, cases: Array) -> Array:
    """J' C J + the sum over outputs of delta * a'', where J is the Jacobian of their sums a."""
    p, h, q = wiring.n
    n_rows = len(x)
    z, o = wiring.forward(wts, x)
    slope = z * (1 - z)
    inputs = np.column_stack([np.ones(n_rows), x])
    sources = np.column_stack([np.ones(n_rows), z, *([x] if wiring.skip else [])])
    onward = wiring.layers(wts)[1][:, 1 : 1 + h]  # (outputs, hidden)
    to_hidden, to_outputs = wiring.layers(np.arange(len(wts)))

    jacobian = np.zeros((n_rows, q, len(wts)))
    through = (onward * slope[:, None])[..., None] * inputs[:, None, None]
    jacobian[:, :, : h * (1 + p)] = through.reshape(n_rows, q, -1)
    jacobian[:, np.arange(q)[:, None], to_outputs] = sources[:, None]
    delta, curvature = _loss_derivatives(wiring, o, y)
    delta, curvature = delta * cases[:, None], curvature * cases[:, None, None]
    total = jacobian.reshape(-1, len(wts)).T @ (curvature @ jacobian).reshape(-1, len(wts))

    bend = (delta @ onward) * slope * (1 - 2 * z)
    for j, own in enumerate(to_hidden):
        total[np.ix_(own, own)] += (inputs.T * bend[:, j]) @ inputs
        mixed = (inputs.T * slope[:, j]) @ delta
        total[np.ix_(own, to_outputs[:, 1 + j])] += mixed
        total[np.ix_(to_outputs[:, 1 + j], own)] += mixed.T
    return total


@np.errstate(invalid="ignore")  # NaN, as in R, where a censored row is impossible
def _loss_derivatives(wiring: Wiring, o: Array, t: Array) -> tuple[Array, Array]:
    """First (rows, outputs) and second (rows, outputs, outputs) derivatives in the sums a."""
    eye = np.eye(o.shape[1])
    slope = o * (1 - o)

    def covariance(u: Array) -> Array:
        return u[:, :, None] * (eye - u[:, None, :])

    match wiring.mode:
        case "logistic":
            diagonal = 2 * slope * (slope + (o - t) * (1 - 2 * o))
            return 2 * (o - t) * slope, diagonal[:, :, None] * eye
        case "linout":
            return 2 * (o - t), 2 * eye[None]
        case "entropy":
            return o - t, slope[:, :, None] * eye
        case "softmax":
            totals = t.sum(1, keepdims=True)
            return totals * o - t, totals[:, :, None] * covariance(o)
        case "censored":
            allowed = o * (t == 1)
            allowed /= allowed.sum(1, keepdims=True)
            return o - allowed, covariance(o) - covariance(allowed)
