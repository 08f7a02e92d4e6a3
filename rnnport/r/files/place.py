"""Where an object lies in its file, for messages."""

import warnings
from typing import NamedTuple

MAX_WARNINGS = 20  # for one object, which may be a long list of like things


class Place(NamedTuple):
    """Its text, such as fit$model[[2]], is put together only if a message needs it."""

    label: str | int  # a name, or a position from 0
    warned: list[str]  # shared by all the places in an object
    parent: Place | None = None
    in_model: bool = False  # within an object whose own class says what its parts mean
    depth: int = 0

    def __str__(self) -> str:
        steps = []
        place = self
        while place.parent is not None:
            label = place.label
            steps.append(f"[[{label + 1}]]" if isinstance(label, int) else f"${label}")
            place = place.parent
        steps = steps if len(steps) <= 12 else [*steps[:6], " ... ", *steps[-6:]]
        return f"{place.label}{''.join(reversed(steps))}"

    def part(self, label: str | int) -> Place:
        return Place(label, self.warned, self, self.in_model, self.depth + 1)

    def warn(self, message: str) -> None:
        if len(self.warned) < MAX_WARNINGS:
            self.warned.append(message)
            if len(self.warned) == MAX_WARNINGS:
                message += "; further warnings are left out"
            warnings.warn(f"{self} {message}", stacklevel=2)
