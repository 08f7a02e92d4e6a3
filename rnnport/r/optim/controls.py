"""The `control` list of R's ``optim``, and how any control is read."""

import math
import warnings
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields

from numpy.typing import ArrayLike

from rnnport.checks import vector


@dataclass
class Controls:
    """R's names and defaults. `optim`'s docstring gives their meanings."""

    trace: int = 0
    REPORT: int = 10
    maxit: int = 100
    fnscale: float = 1.0
    parscale: ArrayLike | None = None
    ndeps: ArrayLike | None = None
    abstol: float = -math.inf
    reltol: float = 2**-26
    alpha: float = 1.0
    beta: float = 0.5
    gamma: float = 2.0
    warn_1d_NelderMead: int = 1
    type: int = 1
    lmm: int = 5
    factr: float = 1e7
    pgtol: float = 0.0
    temp: float = 10.0
    tmax: int = 10

    @property
    def report(self) -> int:
        """The iterations between two lines of the trace, or 0 for none."""
        return self.REPORT if self.trace else 0


KINDS = {field.name: field.type for field in fields(Controls)}
OWN_DEFAULTS = {"Nelder-Mead": {"maxit": 500}, "SANN": {"maxit": 10000, "REPORT": 100}}


def control_items(control: Mapping[str, ArrayLike] | None) -> Iterable[tuple[str, ArrayLike]]:
    if control is None or (isinstance(control, list) and not control):  # R's list()
        return ()
    if not (
        hasattr(control, "items") and all(isinstance(name, str) for name, _ in control.items())
    ):
        raise TypeError(
            f"control must be a dict; got {control!r:.80}. Pass further arguments by name"
        )
    return control.items()


def control_number(name: str, value: ArrayLike, whole: bool = False) -> float:
    """One control's value. R truncates those that count something."""
    number = vector(value, f"control {name!r}")
    if number.size != 1 or math.isnan(number.item()) or (whole and math.isinf(number.item())):
        raise ValueError(f"control {name!r} must be one {'finite ' * whole}number; got {value!r}")
    return int(number.item()) if whole else number.item()


def read_controls(control: Mapping[str, ArrayLike] | None, method: str, n: int) -> Controls:
    """Check the controls, and warn where R does."""
    controls = Controls(**OWN_DEFAULTS.get(method, {}))
    for given, value in control_items(control):
        name = given.replace(".", "_")
        if name not in KINDS:
            warnings.warn(f"the unknown control {given!r} is ignored, as in R", stacklevel=3)
            continue
        if KINDS[name] in (int, float):
            value = control_number(given, value, whole=KINDS[name] is int)
        if method == "L-BFGS-B" and name in ("reltol", "abstol"):
            warnings.warn(f"L-BFGS-B ignores {name}; it stops by factr and pgtol", stacklevel=3)
        setattr(controls, name, value)
    if controls.fnscale == 0:
        raise ValueError("control 'fnscale' cannot be 0")
    if controls.REPORT <= 0 and (method in ("BFGS", "L-BFGS-B") or controls.trace):
        raise ValueError(f"control 'REPORT' must be at least 1; got {controls.REPORT}")
    if method == "Nelder-Mead" and n == 1 and controls.warn_1d_NelderMead:
        warnings.warn(
            "Nelder-Mead is unreliable with one parameter; use method='Brent' or r.optimize",
            stacklevel=3,
        )
    return controls
