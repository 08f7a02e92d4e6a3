"""Normal draws by inversion, equal to R's to the last bit: Wichura (1988), algorithm AS 241."""

from statistics import NormalDist

import numpy as np
lazy from scipy.special import xlogy

from rnnport.arrays import Array
from rnnport.r.random.twister import BATCH, Twister

_quantile = NormalDist().inv_cdf

# The numerator and denominator of two rational functions, from the highest power down.
_MIDDLE = np.reshape(
    [
        *(2509.0809287301226727, 33430.575583588128105, 67265.770927008700853),
        *(45921.953931549871457, 13731.693765509461125, 1971.5909503065514427),
        *(133.14166789178437745, 3.387132872796366608),
        *(5226.495278852854561, 28729.085735721942674, 39307.89580009271061),
        *(21213.794301586595867, 5394.1960214247511077, 687.1870074920579083),
        *(42.313330701600911252, 1.0),
    ],
    (2, 8),
)
_TAIL = np.reshape(
    [
        *(7.7454501427834140764e-4, 0.0227238449892691845833, 0.24178072517745061177),
        *(1.27045825245236838258, 3.64784832476320460504, 5.7694972214606914055),
        *(4.6303378461565452959, 1.42343711074968357734),
        *(1.05075007164441684324e-9, 5.475938084995344946e-4, 0.0151986665636164571966),
        *(0.14810397642748007459, 0.68976733498510000455, 1.6763848301838038494),
        *(2.05319162663775882187, 1.0),
    ],
    (2, 8),
)


def normal(source: Twister) -> float:
    return _quantile((int(source.uniform() * 2.0**27) + source.uniform()) * 2.0**-27)


def normals(source: Twister, n: int) -> Array:
    values = np.empty(n)
    for start in range(0, n, BATCH):
        u = source.uniforms(2 * min(BATCH, n - start))
        values[start : start + BATCH] = _quantiles((np.floor(u[::2] * 2**27) + u[1::2]) * 2.0**-27)
    return values


def _quantiles(p: Array) -> Array:
    q = p - 0.5
    r = 0.180625 - q * q
    values = q * _polynomial(_MIDDLE[0], r) / _polynomial(_MIDDLE[1], r)
    left = np.flatnonzero(np.abs(q) > 0.425)
    if len(p) == BATCH:  # enough to repay loading SciPy
        # It has C's own logarithm, from which NumPy's can differ in the last bit.

        r = np.sqrt(xlogy(-1.0, np.minimum(tail := p[left], 1 - tail)))
        size = _polynomial(_TAIL[0], r - 1.6) / _polynomial(_TAIL[1], r - 1.6)
        values[left] = np.copysign(size, q[left])
        left = left[r > 5]
    values[left] = list(map(_quantile, p[left].tolist()))
    return values


def _polynomial(coefficients: Array, x: Array) -> Array:
    """np.polyval, but in place, which halves the time."""
    value = coefficients[0] * x
    for coefficient in coefficients[1:-1].tolist():
        value += coefficient
        value *= x
    return value + coefficients[-1]
