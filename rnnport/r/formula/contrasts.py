"""The columns that stand for a factor's levels, where they are not R's default."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rnnport.r.formula import polynomials

type ContrastTable = list[tuple[str, list[float]]]  # a suffix, and a value for each level
type Contrasts = str | ArrayLike | pd.DataFrame

KNOWN = ("contr.treatment", "contr.poly", "contr.sum", "contr.helmert", "contr.SAS")


def polynomial_suffixes(n: int) -> list[str]:
    return [".L", ".Q", ".C", *(f"^{k}" for k in range(4, n))][: max(0, n - 1)]


def table_of(contrasts: Contrasts, levels: list[str], label: str) -> ContrastTable:
    """From the name of one of R's functions, or from a matrix with a row for each level."""
    n = len(levels)
    names: list[str] = []
    if not isinstance(contrasts, str):
        rows = np.atleast_2d(np.asarray(contrasts, float).T)
        if rows.ndim > 2 or rows.shape[1] != n or not np.isfinite(rows).all():
            raise ValueError(f"the contrasts of {label} need a row of numbers for its {n} levels")
        if isinstance(contrasts, pd.DataFrame) and contrasts.columns.inferred_type == "string":
            names = list(contrasts.columns)
    elif contrasts == "contr.poly":
        rows = polynomials.contrasts(n, like_r=True)
        names = polynomial_suffixes(n)
    elif contrasts == "contr.sum":
        rows = np.eye(n)[:-1] - np.eye(n)[-1]
    elif contrasts == "contr.helmert":
        rows = (np.diag(np.arange(n)) - np.tri(n, k=-1))[1:]
    elif contrasts == "contr.SAS":
        rows = np.eye(n)[:-1]
        names = levels[:-1]
    else:
        raise ValueError(f"the contrasts {contrasts!r} of {label} are not among {', '.join(KNOWN)}")
    return list(zip(names or map(str, range(1, len(rows) + 1)), rows.tolist(), strict=True))


def noted(attribute: object) -> Contrasts | None:
    """The contrasts attribute that a factor had in R, as the file reader notes it."""
    match attribute:
        case {"values": values, "attributes": {"dim": [rows, width]} as notes}:
            table = pd.DataFrame(np.reshape(values, (width, rows)).T)
            match notes:
                case {"dimnames": {"items": [_, list(names)]}}:
                    table.columns = names
            return table
        case [str(name)]:
            return name
        case None:
            return None
    raise ValueError("a factor's contrasts, set in R, are neither a name nor a plain matrix")
