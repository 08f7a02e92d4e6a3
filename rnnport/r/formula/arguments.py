"""R's matching of a call's arguments to a function's, and the constants that set its options."""

import math
from collections.abc import Sequence

from rnnport.r.formula.syntax import Call, Name, Node, deparse

BUILT_IN = {"T": True, "F": False, "pi": math.pi}  # where no column has the name

Constant = float | int | bool | str | None
MAX_SEQUENCE = 100_000


class Unsupported(ValueError):
    """An expression that no rows could make good."""


class Arguments:
    """Names match first, whole and then by their beginning; the rest match by position."""

    def __init__(self, function: str, formals: str, args: tuple[Node, ...]) -> None:
        self.function = function
        self.given: dict[str, Node] = {}
        self.dots: list[tuple[str, Node]] = []
        self.learned: Node = None  # the call to make on new rows, if it is another
        before, dots, after = (part.split() for part in formals.partition("..."))
        rest = []
        for name, value in map(named, args):
            if name in self.given:
                raise Unsupported(f"{function} got {name} twice")
            if name in before + after:
                self.given[name] = value
            else:
                rest.append((name, value))
        for name, value in sorted(rest, key=lambda pair: not pair[0]) if not dots else rest:
            free = [f for f in before if f not in self.given and f.startswith(name)]
            if free and not (name and free[1:]):
                self.given[free[0]] = value
            elif dots:
                self.dots.append((name, value))
            else:
                extra = f"the argument {name}" if name else "so many arguments"
                raise Unsupported(f"{function} takes {', '.join(before)} here, and not {extra}")

    def __getitem__(self, name: str) -> Node:
        if name not in self.given:
            raise Unsupported(f"{self.function} needs the argument {name}")
        return self.given[name]

    def option(self, name: str, default: Constant) -> Constant:
        values = constants(self.given.get(name, default))
        if len(values) != 1:
            raise Unsupported(f"{name} must be one value; got {deparse(self[name])}")
        return values[0]

    def flag(self, name: str, default: bool) -> bool:
        if (value := self.option(name, default)) not in (0, 1):
            raise Unsupported(f"{name} must be TRUE or FALSE; got {deparse(value)}")
        return bool(value)


def named(arg: Node) -> tuple[str, Node]:
    match arg:
        case Call("=", (Name(name), value)):
            return name, value
    return "", arg


def constants(node: Node) -> list[Constant]:
    """A vector that is written out, such as -1, 1:3 or c("a", "b")."""
    match node:
        case None | float() | int() | str():
            return [node]
        case Name(text) if text in BUILT_IN:
            return [BUILT_IN[text]]
        case Call("(", (inner,)):
            return constants(inner)
        case Call("-", (inner,)):
            return [-number for number in numbers(inner)]
        case Call("c", args):
            return [value for arg in args for value in constants(named(arg)[1])]
        case Call(":", (a, b)):
            first, last = numbers(a)[0], numbers(b)[0]
            if first % 1 == 0 and abs(last - first) < MAX_SEQUENCE:
                step = 1 if first <= last else -1
                return [int(first) + step * k for k in range(int(abs(last - first)) + 1)]
    raise Unsupported(f"{deparse(node):.80} must be written out as a constant")


def written_out(values: Sequence[Constant]) -> Node:
    """The reverse of `constants`."""
    return values[0] if len(values) == 1 else Call("c", tuple(values))


def numbers(node: Node) -> list[float]:
    values = constants(node)
    found = [value for value in values if isinstance(value, float | int)]
    if not found or len(found) < len(values):
        raise Unsupported(f"{deparse(node):.80} must be numbers")
    return found
