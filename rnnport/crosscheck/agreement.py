"""The assertion that a port gives R's result."""

import math
import re
from collections.abc import Callable, Mapping, Sequence

from rnnport.crosscheck.closeness import Tolerance
from rnnport.crosscheck.comparison import Fault, compare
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
) -> None:
    """Call both functions with the same arguments, and raise AssertionError if the results differ.

    With `seed`, both start after ``set.seed(seed)`` and must leave the stream at the same place.
    A value may differ from R's by `atol`, plus `rtol` times its size. One near 0 may also differ
    by rounding: 1e-12 of the median size in its vector or matrix.
    """
    __tracebackhide__ = True  # pytest then shows the caller's line
    if not isinstance(args, tuple | list):
        raise TypeError(f"args must be a tuple, such as (x,); got a {type(args).__name__}")
    if not (0 <= rtol < 1 and 0 <= atol < math.inf):
        raise ValueError(f"rtol must be in [0, 1), and atol finite and >= 0; got {rtol}, {atol}")
    # R goes first, as the port may change its arguments. A fixed start lets any call be recorded.
    start = 0 if seed is None else seed
    in_r = seeded(lambda: r_function(*args, **(kwargs or {})), start)
    in_python = seeded(lambda: python_function(*args, **(kwargs or {})), start)
    faults = compare(in_r.result, in_python.result, Tolerance(rtol, atol)).faults
    if (seed is not None or faults) and (fault := stream_fault(in_r, in_python)):
        # Other draws explain other values; a pattern in them would be chance.
        faults = [*(other._replace(cause=None) for other in faults[: MOST_SHOWN - 1]), fault]
    if faults:
        name = getattr(python_function, "__name__", "the Python function")
        raise AssertionError(f"{name} does not agree with R.\n{_explained(faults)}")


def _explained(faults: list[Fault]) -> str:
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
