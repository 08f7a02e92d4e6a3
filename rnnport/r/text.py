"""Numbers and names as R writes them."""

import difflib
import math
import re
from collections.abc import Iterable, Sequence
from itertools import count, pairwise

_SYNTACTIC = re.compile(r"(?:[^\W\d_]|\.(?!\d))[\w.]*")
_RESERVED = {
    *("if", "else", "repeat", "while", "function", "for", "in", "next", "break"),
    *("TRUE", "FALSE", "NULL", "Inf", "NaN"),
    *("NA", "NA_integer_", "NA_real_", "NA_character_", "NA_complex_"),
}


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


def interval_labels(
    breaks: Sequence[float], include_lowest: bool = False, right: bool = True, digits: int = 3
) -> list[str]:
    """As R's ``cut`` writes them, in the fewest digits from `digits` that tell the breaks apart.

    >>> interval_labels([0, 0.5, math.inf], include_lowest=True)
    ['[0,0.5]', '(0.5,Inf]']
    """
    # R pads Inf to the width of -Inf.
    infinite = {-math.inf: "-Inf", math.inf: " Inf" if -math.inf in breaks else "Inf"}
    for precision in range(digits, max(12, digits) + 1):
        texts = [infinite.get(value, f"{value + 0:.{precision}g}") for value in breaks]
        if len(set(texts)) == len(texts):
            break
    else:
        return [f"Range_{k}" for k in range(1, len(breaks))]
    labels = [f"({a},{b}]" if right else f"[{a},{b})" for a, b in pairwise(texts)]
    if include_lowest:
        outer = 0 if right else -1
        labels[outer] = f"[{labels[outer][1:-1]}]"
    return labels


def is_syntactic(name: str) -> bool:
    """Whether R takes `name` without backticks."""
    return bool(_SYNTACTIC.fullmatch(name)) and name not in _RESERVED


def quoted_name(name: str) -> str:
    if is_syntactic(name):
        return name
    return "`" + name.replace("\\", "\\\\").replace("`", "\\`").replace("\n", "\\n") + "`"


def valid_names(names: list[str]) -> list[str]:
    """R's ``make.names(names, unique = TRUE)``.

    >>> valid_names(["a b", "1st", "if", "a.b"])
    ['a.b.1', 'X1st', 'if.', 'a.b']
    """
    made = [re.sub(r"[^\w.]", ".", n if _SYNTACTIC.match(n) else "X" + n) for n in names]
    made = [name + "." if name in _RESERVED else name for name in made]
    taken = set(made)
    seen = set()
    # A name that needed no mending has first claim on itself.
    for i in sorted(range(len(made)), key=lambda i: made[i] != names[i]):
        if made[i] in seen:
            numbered = (f"{made[i]}.{k}" for k in count(1))
            made[i] = next(name for name in numbered if name not in taken)
            taken.add(made[i])
        seen.add(made[i])
    return made


def suggestion(name: str, known: Iterable[str]) -> str:
    """A clause that offers the nearest names, whatever their case, or nothing."""
    spellings = {other.lower(): other for other in known}
    near = difflib.get_close_matches(name.lower(), spellings, n=4)
    return f"; did you mean {' or '.join(repr(spellings[n]) for n in near)}?" if near else ""
