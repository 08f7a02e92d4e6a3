"""Decimal text as the doubles that R reads from it.

Python gives the nearest double. R gathers the digits in a long double, scales that by a power of
ten, and then rounds again, so about one number in 3,000 ends in another last bit.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from rnnport.arrays import Array
from rnnport.r.arithmetic.elementwise import powers_of_ten

DECIMAL = r"[-+]?+(?:[0-9]++\.?+[0-9]*+|\.[0-9]++)(?:[eE][-+]?+[0-9]++)?+"
_EXACT_DIGITS = 19  # which a 64-bit integer holds, and so does a long double
_MAX_EXPONENT = 99_999  # far past the range of a long double


@np.errstate(all="ignore")  # 1e400 is Inf, and 1e-400 is 0
def read_decimals(words: Sequence[str] | Array) -> Array:
    """The doubles for words that all match `DECIMAL`.

    >>> read_decimals(["1.5", "-2e3", ".25"]).tolist()
    [1.5, -2000.0, 0.25]
    """
    is_negative, digits, exponents = _parts(words)
    significands = _significands(digits)
    codes, distinct = pd.factorize(np.abs(exponents))
    scales = powers_of_ten(distinct, np.longdouble)[codes]
    values = np.where(exponents < 0, significands / scales, significands * scales)
    values[significands == 0] = 0
    return np.where(is_negative, -values, values).astype(float)


def loses_digits(words: Sequence[str] | Array) -> bool:
    """Whether any of these decimals has more digits than a double holds."""
    _, digits, _ = _parts(words)
    return bool((_significands(digits) > 2**53).any())


def _parts(words: Sequence[str] | Array) -> tuple[Array, Array, Array]:
    """Each word's sign, its digits without the point, and the power of ten that they count."""
    text = np.array(words, np.dtypes.StringDType())
    mantissas, _, powers = _partition(np.strings.replace(text, "E", "e"), "e")
    whole, _, fractions = _partition(np.strings.lstrip(mantissas, "+-"), ".")
    exponents = -np.strings.str_len(fractions)
    has_power = powers != ""
    given = powers[has_power].astype(float).clip(-_MAX_EXPONENT, _MAX_EXPONENT)
    exponents[has_power] += given.astype(int)
    return np.strings.startswith(text, "-"), whole + fractions, exponents


def _partition(text: Array, mark: str) -> tuple[Array, Array, Array]:
    return np.strings.partition(text, np.array(mark, text.dtype))


def _significands(digits: Array) -> Array:
    """Past the exact digits, each further one is added with its own rounding."""
    values = np.strings.slice(digits, _EXACT_DIGITS).astype(np.uint64).astype(np.longdouble)
    lengths = np.strings.str_len(digits)
    position = _EXACT_DIGITS
    longer = np.flatnonzero(lengths > position)
    while len(longer):
        digit = np.strings.slice(digits[longer], position, position + 1).astype(int)
        values[longer] = 10 * values[longer] + digit
        position += 1
        longer = longer[(lengths[longer] > position) & np.isfinite(values[longer])]
    return values
