"""Net's elementwise formulas, as compiled code knows them.

The engine is compiled once for all networks, and a function cannot be passed to compiled code. So
a kernel holds every formula of its kind, and is told by a number which one to run.
"""

# In compiled code a formula is a number.
# mypy: disable-error-code="arg-type"

import operator
from collections.abc import Callable, Iterable, Iterator

import numpy as np

from rnnport.engine.vectors import Code, Register
from rnnport.net.activations import ACTIVATIONS
from rnnport.net.losses import OUTPUTS
from rnnport.net.propagation import Formulas
from rnnport.net.updates import RULES


class Numbering:
    """Functions that take the same arguments. Both methods read one list, so they cannot differ."""

    def __init__(self, *groups: Iterable[Callable]) -> None:
        self._functions = [function for group in groups for function in group]

    def number(self, function: Callable) -> int:
        """For the caller of a kernel."""
        return self._functions.index(function)

    def cases(self, code: Code, number: Register) -> Iterator[Callable]:
        """For a kernel: emit the loop's body for each function. Only `number`'s will run."""
        for n in code.cases(number, range(len(self._functions))):
            yield self._functions[n]


UNARY = Numbering(activation.value for activation in ACTIVATIONS.values())
BINARY = Numbering(
    [operator.mul],
    (activation.chain for activation in ACTIVATIONS.values()),
    (output.loss for output in OUTPUTS.values()),
    (output.delta for output in OUTPUTS.values()),
)
UPDATES = Numbering(RULES.values())
MULTIPLY = BINARY.number(operator.mul)


def numbered(formulas: Formulas) -> Formulas:
    """The same formulas for compiled code, with a number in place of each function."""
    return Formulas(
        values=np.array([UNARY.number(value) for value in formulas.values], np.int64),
        chains=np.array([BINARY.number(chain) for chain in formulas.chains], np.int64),
        slope_takes_z=np.array(formulas.slope_takes_z, bool),
        loss=BINARY.number(formulas.loss),
        delta=BINARY.number(formulas.delta),
        normalised=formulas.normalised,
    )
