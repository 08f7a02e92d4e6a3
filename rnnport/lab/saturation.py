"""The one place where training parts from the lab's R code: outputs of exactly 0 or 1."""

import math
import sys

from rnnport.arrays import Array
from rnnport.r.optim.problem import caveat

# Beyond these logits a double's sigmoid is exactly 0 or 1, so the R code takes log(0).
LOWEST_LOGIT = -math.log(sys.float_info.max)
HIGHEST_LOGIT = sys.float_info.mant_dig * math.log(2)
SATURATED = (
    "an output unit has saturated: its sigmoid is exactly 0 or 1 for some row. The lab's R code "
    "gives a NaN or infinite cost there, so R's optimiser stops short of this point, while rnnport "
    "goes on with the true cost. Expect other numbers than R's; a larger lambda avoids it"
)


def note_saturation(logits: Array) -> None:
    """Tell a running ``r.optim`` or ``r.nlminb``, which warns if it moves to this point."""
    if logits.min() < LOWEST_LOGIT or logits.max() > HIGHEST_LOGIT:
        caveat(SATURATED)
