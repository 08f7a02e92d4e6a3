"""The assertion that a port gives R's result."""

import math
import re
from collections.abc import Callable, Collection, Mapping, Sequence

from rnnport.crosscheck.closeness import Tolerance
from rnnport.crosscheck.comparison import Discrepancy, compare
from rnnport.crosscheck.draws import seeded, stream_fault

MOST_SHOWN = 5


def assert_agrees(
    r_function: Callable[..., object],
    python_function: Callable[..., object],
    args: Sequence[object] = (),
    kwargs: Mapping[str, object] | None = None,
    *,
    seed: float | None = None,
    rtol: float = 1e-12,
    atol: float = 0,
    ignore: str | Collection[str] = (),
) -> None:
    """Call an R function and its port with the same arguments, and fail if the results differ.

    A number agrees if it is within `atol` plus `rtol` times its size of R's. One that is small
    because larger terms cancelled may also differ by their rounding, at most 1e-12 of the median
    size in its vector or matrix. That holds only where R's result shows it: the values have both
    signs, or this one has lost its digits to a subtraction. So 0 does not pass for a tail
    probability of 1e-19.

    Parameters
    ----------
    r_function : callable
        The R function, from `source`.
    python_function : callable
        The port. If it draws random numbers, it must do so with `rnnport.r`.
    args : tuple, optional
        The positional arguments for both.
    kwargs : dict, optional
        The keyword arguments for both, in Python's spelling.
    seed : int, optional
        Both start after ``set.seed(seed)``, and must leave the stream at the same place. Without
        it, both start after ``set.seed(0)``, and only the results count. Either way, your own
        stream is put back afterwards.
    rtol : float, default 1e-12
        The difference allowed, relative to R's value. 0 demands equality.
    atol : float, default 0
        The difference allowed besides that, for any value.
    ignore : str or list of str, optional
        The parts to leave out, such as a call or a time stamp: items of lists, columns of frames
        or names in vectors. ``"call"`` is every part of that name, ``"fit$call"`` the one in
        ``fit``, and ``"result$call"`` the one at the top. The port need not have them.

    Raises
    ------
    AssertionError
        If the results differ, or hold no value to compare. It says where, and the likely cause.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> from rnnport.crosscheck import source
    >>> file = pathlib.Path(tempfile.mkdtemp(), "mine.R")
    >>> _ = file.write_text("halve <- function(x) list(half = x / 2, call = match.call())")
    >>> assert_agrees(source(file).halve, lambda x: {"half": x / 2}, (3.0,), ignore="call")
    """
    __tracebackhide__ = True  # pytest then shows the caller's line
    if not isinstance(args, tuple | list):
        raise TypeError(f"args must be a tuple, such as (x,); got a {type(args).__name__}")
    if not (0 <= rtol < 1 and 0 <= atol < math.inf):
        raise ValueError(f"rtol must be in [0, 1), and atol finite and >= 0; got {rtol}, {atol}")
    left_out = [ignore] if isinstance(ignore, str) else list(ignore)
    if not all(isinstance(name, str) for name in left_out):
        raise TypeError(f'ignore must hold names, such as ["call", "fit$time"]; got {ignore!r}')

    # R goes first, as the port may change its arguments. A fixed start lets any call be recorded.
    start = 0 if seed is None else seed
    in_r = seeded(lambda: r_function(*args, **(kwargs or {})), start)
    in_python = seeded(lambda: python_function(*args, **(kwargs or {})), start)
    faults = compare(in_r.result, in_python.result, Tolerance(rtol, atol), left_out).faults
    in_draws = stream_fault(in_r, in_python) if seed is not None or faults else None
    if in_draws:
        # Other draws explain other values; a pattern in them would be chance.
        faults = [fault._replace(cause=None) for fault in faults[: MOST_SHOWN - 1]]
        faults.append(in_draws)
    if faults:
        name = getattr(python_function, "__name__", "the Python function")
        raise AssertionError(f"{name} does not agree with R.\n{_explained(faults)}")


def _explained(faults: list[Discrepancy]) -> str:
    lines = []
    for fault in faults[:MOST_SHOWN]:
        lines.append(f"  {fault.text}")
        if fault.cause:
            lines.append(f"    Likely cause: {fault.cause}")
    if len(faults) > MOST_SHOWN:
        lines.append(f"  {len(faults) - MOST_SHOWN} more parts differ.")
    if any(re.search(r"[^ ]\[\d", fault.text) for fault in faults):
        lines.append("  Positions count from 1, as in R.")
    return "\n".join(lines)
