"""R's matching of a call's arguments to a function's, and the constants that set its options."""

import math
from collections.abc import Sequence

from rnnport.r.formula.syntax import Call, Name, Node, deparse
from rnnport.r.sequences import seq

BUILT_IN = {"T": True, "F": False, "pi": math.pi}  # where no column has the name
MAX_SEQUENCE = 100_000

type Constant = float | int | bool | str | None


class Unsupported(ValueError):
    """An expression that no rows could make good."""


class MatchedCall:
    """Names match first, whole and then by their beginning; the rest match by position.

    `formals` are the function's arguments in R's order, such as ``"x ... degree"``.
    """

    def __init__(self, function: str, formals: str, args: tuple[Node, ...]) -> None:
        self.function = function
        self.given: dict[str, Node] = {}
        self.dots: list[tuple[str, Node]] = []
        before, dots, after = (part.split() for part in formals.partition("..."))
        rest = []
        for name, value in map(named, args):
            if name in self.given:
                raise Unsupported(f"{function} got {name} twice")
            if name in before + after:
                self.given[name] = value
            else:
                rest.append((name, value))
        if not dots:  # which would have to keep their order
            rest.sort(key=lambda pair: not pair[0])
        for name, value in rest:
            free = [f for f in before if f not in self.given and f.startswith(name)]
            is_ambiguous = bool(name) and len(free) > 1
            if free and not is_ambiguous:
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

    def __contains__(self, name: str) -> bool:
        return name in self.given

    def option(self, name: str, default: Constant) -> Constant:
        values = constants(self.given.get(name, default))
        if len(values) != 1:
            raise Unsupported(f"{name} must be one value; got {deparse(self[name])}")
        return values[0]

    def flag(self, name: str, default: bool) -> bool:
        value = self.option(name, default)
        if value not in (0, 1):
            raise Unsupported(f"{name} must be TRUE or FALSE; got {deparse(value)}")
        return bool(value)

    def number(self, name: str, default: float) -> float:
        value = self.option(name, default)
        if not (isinstance(value, float | int) and math.isfinite(value)):
            raise Unsupported(f"{name} must be a finite number; got {deparse(value)}")
        return value


def named(arg: Node) -> tuple[str, Node]:
    """An argument's name, which may be empty, and its value."""
    match arg:
        case Call("=", (Name(name), value)):
            return name, value
    return "", arg


def constants(node: Node) -> list[Constant]:
    """A vector that is written out, such as -1, 1:3, c("a", "b") or seq(0, 10, by = 2)."""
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
            return _joined(args)
        case Call("numeric", (0,)):
            return []
        case Call(":", (_, _) as ends):
            return _sequence(ends)
        case Call("seq", args):
            return _sequence(args)
    raise Unsupported(f"{deparse(node):.80} must be written out as a constant")


def _joined(args: tuple[Node, ...]) -> list[Constant]:
    values: list[Constant] = []
    for arg in args:
        values += constants(named(arg)[1])
        _check_length(len(values) - len(args))
    return values


def _check_length(length: float) -> None:
    if length > MAX_SEQUENCE:
        raise Unsupported(f"a sequence in a formula may have {MAX_SEQUENCE} values")


def _sequence(args: tuple[Node, ...]) -> list[Constant]:
    matched = MatchedCall("seq", "from to by length.out", args)
    given = {name: matched.number(name, 1) for name in matched.given}
    span = abs(given.get("to", 1) - given.get("from", 1))
    _check_length(given.get("length.out", span / abs(given.get("by") or 1)))
    return seq(*map(given.get, ("from", "to", "by", "length.out"))).tolist()


def written_out(values: Sequence[Constant]) -> Node:
    """The reverse of `constants`."""
    if not values:
        return Call("numeric", (0.0,))
    return values[0] if len(values) == 1 else Call("c", tuple(values))


def numbers(node: Node, empty_ok: bool = False) -> list[float]:
    values = constants(node)
    found = [value for value in values if isinstance(value, float | int)]
    if len(found) < len(values) or not (found or empty_ok):
        raise Unsupported(f"{deparse(node):.80} must be numbers")
    return found
