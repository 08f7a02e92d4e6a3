"""A fully connected network of any depth. It knows nothing of R or pandas, and checks no input.

The mathematics is written as ``do(np.add, a, b, out)``. `do` is either ``operator.call``, which
runs the operation at once, or a tape's recorder, whose tape is then replayed without Python.
"""

from collections.abc import Callable
from typing import Any

Do = Callable[..., Any]
