"""R's algebra of terms: what ``a * b - a:b`` means, and which factors take contrasts."""

from collections.abc import Iterable, Sequence
from functools import cached_property

from rnnport.checks import single
from rnnport.r.formula.syntax import (
    Call,
    Name,
    Node,
    Sum,
    call,
    deparse,
    names_in,
    parse,
    rebuilt,
    without_tables,
)

MAX_TERMS = 100_000

type Term = frozenset[int]  # positions in the list of variables


class Terms:
    """A formula's variables, in order of first mention, and its terms, in R's order.

    `variables` are as written, and `expressions` the same with each d$x as x.
    """

    def __init__(self, formula: str, columns: Sequence[str]) -> None:
        text = single(formula)
        if not isinstance(text, str):
            raise TypeError(f"the formula must be a string such as 'y ~ .'; got {formula!r:.80}")
        tree = parse(text, like_r=True)
        if not (isinstance(tree, Call) and tree.function == "~"):
            raise ValueError(f"a formula needs a ~, as in 'y ~ a + b' or '~ .'; got {formula!r}")
        *left, right = tree.args
        self.response: Node | None = left[0] if left else None
        self.variables: list[Node] = []
        self.intercept = True
        self._places: dict[str, int] = {}
        on_left = set(names_in(left[0]) if left else ())
        self._dot = [Name(column) for column in columns if column not in on_left]
        response = [self._variable(node) for node in left]
        terms = [term for term in self._expand(right, True) if term not in response]
        self.offsets = [v for v, node in enumerate(self.variables) if _is_offset(node)]
        for v in self.offsets:
            if [term for term in terms if v in term] != [{v}]:
                raise ValueError(f"{deparse(self.variables[v])} must be a term by itself")
            terms.remove(frozenset([v]))
        self.terms = [tuple(sorted(term)) for term in sorted(terms, key=len)]
        self.expressions = without_tables(self.variables)
        self._tree = tree

    @cached_property
    def expanded(self) -> str:
        """The formula with the columns written out in place of its dot."""
        listed = Sum(tuple(("+", name) for name in self._dot)) if self._dot else 1.0

        def part(node: Node) -> Node:
            return call("(", listed) if node == Name(".") else rebuilt(node, part)

        def side(node: Node) -> Node:
            return listed if node == Name(".") else part(node)

        return deparse(rebuilt(self._tree, side), exact=True)

    def _variable(self, node: Node) -> Term:
        place = self._places.setdefault(deparse(node, exact=True), len(self.variables))
        if place == len(self.variables):
            self.variables.append(node)
        return frozenset([place])

    def _expand(self, node: Node, adding: bool) -> list[Term]:
        """The terms of a part of the formula, which is subtracted unless `adding`."""
        match node:
            case float() | int() if node in (0, 1):
                self.intercept = node == (1 if adding else 0)
                return []
            case Name("."):
                return [self._variable(name) for name in self._dot]
            case Sum(parts):
                return self._sum(parts, adding)
            case Call("+" | "-" as sign, (only,)):
                return self._sum([(sign, only)], adding)
            case Call("(", (inner,)):
                return self._expand(inner, adding)
            case Call("^", (base, power)):
                return self._power(self._expand(base, adding), power)
            case Call(":" | "*" | "/" | "%in%" as symbol, (left, right)):
                return _combine(symbol, self._expand(left, adding), self._expand(right, adding))
            case Name() | Call():
                return [self._variable(node)]
        raise ValueError(f"{deparse(node)} cannot be a term; put arithmetic inside I()")

    def _sum(self, parts: Iterable[tuple[str, Node]], adding: bool) -> list[Term]:
        terms: dict[Term, None] = {}
        for sign, part in parts:
            for term in self._expand(part, adding if sign == "+" else not adding):
                if sign == "+":
                    terms[term] = None
                else:
                    terms.pop(term, None)
            _check_count(len(terms))
        return list(terms)

    def _power(self, base: list[Term], power: Node) -> list[Term]:
        if not (isinstance(power, float | int) and power % 1 == 0 and power >= 1):
            raise ValueError(f"the power in a formula must be 1, 2, 3...; got {deparse(power)}")
        terms = base
        for _ in range(min(int(power), len(base) + 1) - 1):
            terms = _combine(":", base, terms)
        return terms


def _is_offset(node: Node) -> bool:
    return isinstance(node, Call) and node.function == "offset"


def _check_count(count: int) -> None:
    if count > MAX_TERMS:
        raise ValueError(f"the formula expands to more than {MAX_TERMS} terms")


def _combine(symbol: str, left: list[Term], right: list[Term]) -> list[Term]:
    if not left:
        return []
    terms: dict[Term, None] = {}
    if symbol == "*":
        terms = dict.fromkeys(left + right)
    elif symbol == "/":
        terms = dict.fromkeys(left)
        left = [frozenset().union(*left)]
    elif symbol == "%in%":
        right = [frozenset().union(*right)]
    for a in left:
        terms.update(dict.fromkeys(a | b for b in right))
        _check_count(len(terms))
    return list(terms)


def contrast_flags(
    terms: Sequence[Sequence[int]], is_factor: Sequence[bool], intercept: bool
) -> list[list[bool]]:
    """For each variable of each term: contrasts (True), or a column for every level (False).

    A factor takes contrasts where the rest of its term lies within an earlier term. Without an
    intercept, the first factor to appear takes its place.
    """
    earlier: dict[int, set[int]] = {}  # for each variable, the terms so far that hold it
    flags = []
    for t, term in enumerate(terms):
        row = []
        for v in term:
            covered = is_factor[v] and (
                len(term) == 1 or _share_one([earlier.get(o, set()) for o in term if o != v])
            )
            row.append(covered and intercept)
            intercept = intercept or is_factor[v]
        flags.append(row)
        for v in term:
            earlier.setdefault(v, set()).add(t)
    return flags


def _share_one(sets: list[set[int]]) -> bool:
    return any(all(item in other for other in sets) for item in min(sets, key=len))
