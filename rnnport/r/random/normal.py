"""Normal quantiles, equal to R's to the last bit: Wichura (1988), algorithm AS 241."""

from statistics import NormalDist

import numpy as np

from rnnport.arrays import Array

# The rational function for the middle 85%, from the highest power down.
_ABOVE = (
    *(2509.0809287301226727, 33430.575583588128105, 67265.770927008700853, 45921.953931549871457),
    *(13731.693765509461125, 1971.5909503065514427, 133.14166789178437745, 3.387132872796366608),
)
_BELOW = (
    *(5226.495278852854561, 28729.085735721942674, 39307.89580009271061, 21213.794301586595867),
    *(5394.1960214247511077, 687.1870074920579083, 42.313330701600911252, 1.0),
)


def quantiles(p: Array) -> Array:
    q = p - 0.5
    r = 0.180625 - q * q
    values = q * np.polyval(_ABOVE, r) / np.polyval(_BELOW, r)
    # The tails need C's own logarithm, from which NumPy's can differ in the last bit.
    tails = np.flatnonzero(np.abs(q) > 0.425)
    values[tails] = list(map(NormalDist().inv_cdf, p[tails].tolist()))
    return values
