"""Numbers as R writes them."""

import math


def number_text(x: float, digits: int = 15, scipen: int = 0) -> str:
    """Write `x` with the fewest digits, up to `digits`, in the narrower of R's two notations.

    15 digits is R's ``as.character``; 7 is ``cat`` and ``print``.

    >>> number_text(0.1 + 0.2), number_text(100000.0), number_text(2 / 3, digits=7)
    ('0.3', '1e+05', '0.6666667')
    """
    if not math.isfinite(x):
        return "NaN" if math.isnan(x) else "Inf" if x > 0 else "-Inf"
    if x == 0:
        return "0"
    mantissa, exponent = f"{x:.{digits - 1}e}".split("e")
    mantissa = mantissa.rstrip("0").rstrip(".") if "." in mantissa else mantissa
    decimals = len(mantissa.partition(".")[2])
    scientific = f"{mantissa}e{exponent}"
    fixed = f"{x:.{max(0, decimals - int(exponent))}f}"
    return fixed if len(fixed) <= len(scientific) + scipen else scientific
