"""A formula's functions that may give several columns."""

import math
from itertools import product

import numpy as np

from rnnport.arrays import Array
from rnnport.r.formula import polynomials
from rnnport.r.formula.arguments import (
    Arguments,
    named,
    numbers,
    written_out,
)
from rnnport.r.formula.functions.context import Context
from rnnport.r.formula.syntax import Call, Name, Node, call, names_in
from rnnport.r.formula.values import Value
from rnnport.r.matrices import scale

MAX_POWERS = 100_000


def _matrix(rows: Array, names: list[str]) -> Value:
    return Value("number", rows[0] if len(rows) == 1 else rows, names=names)


def cbind(context: Context, args: Arguments) -> Value:
    values = [context.value(node) for _, node in args.dots]
    if all(value.is_constant for value in values):
        raise ValueError("it uses no column")
    rows, names = [], []
    for (name, node), value in zip(args.dots, values, strict=True):
        rows += list(value.numbers) if value.numbers.ndim > 1 else [value.floats(times=True)]
        names += value.names or [name or (node.text if isinstance(node, Name) else "")]
    return _matrix(np.array(np.broadcast_arrays(*rows)), names)


def scaled(context: Context, args: Arguments) -> Value:
    x = context.column(args["x"])
    center, spread = (numbers(args.given.get(name, True)) for name in ("center", "scale"))
    if any(given[0] is True for given in (center, spread)):
        context.learn("the centre and scale")
    result = scale(x.rows().T, center, spread)
    used = {
        name: written_out(result.attrs.get(f"scaled:{name}", [False]))
        for name in ("center", "scale")
    }
    args.learned = call("scale", args["x"], **used)
    return _matrix(np.asarray(result).T, x.names or [""])


def poly(context: Context, args: Arguments) -> Value:
    inputs = [args["x"], *(node for _, node in args.dots)]
    degree_node = args.given.get("degree", 1)
    if len(inputs) == 2 and not names_in(inputs[1]):
        degree_node = inputs.pop()
    values = list(map(context.column, inputs))
    rows = [row for value in values for row in value.rows()]
    degree, *others = numbers(degree_node)
    if others or not (degree >= 1 and degree % 1 == 0 and (degree + 1) ** len(rows) <= MAX_POWERS):
        raise ValueError(f"the degree must be 1, 2, 3... and give at most {MAX_POWERS} powers")
    degree = int(degree)
    if args.flag("raw", False):
        bases = [polynomials.powers(row, degree)[1:] for row in rows]
    elif "coefs" in args.given:
        coefs = _coefs(args["coefs"], degree)
        bases = [polynomials.evaluated(*pair) for pair in zip(rows, coefs, strict=True)]
    else:
        context.learn("the constants")
        usable = [row if context.like_r else row[np.isfinite(row)] for row in rows]
        bases, coefs = map(list, zip(*(polynomials.fitted(x, degree) for x in usable), strict=True))
        if not context.like_r:
            bases = list(map(polynomials.evaluated, rows, coefs, strict=False))
        lists = [
            call("list", alpha=written_out(c.alpha), norm2=written_out(c.norm2)) for c in coefs
        ]
        written = lists[0] if len(lists) == 1 else call("list", *lists)
        if len(rows) == 1 and values[0].names:  # or R's predict would fail on poly(scale(x))
            inputs = [call("as.numeric", *inputs)]
        args.learned = call("poly", *inputs, degree=float(degree), coefs=written)
    # Every product of one polynomial from each column whose degrees add up to `degree` at most.
    grid = [p[::-1] for p in product(range(degree + 1), repeat=len(rows)) if 0 < sum(p) <= degree]
    columns = [math.prod(b[k - 1] for b, k in zip(bases, p, strict=True) if k) for p in grid]
    return _matrix(np.array(columns), [".".join(map(str, p)) for p in grid])


def _coefs(node: Node, degree: int) -> list[polynomials.Coefs]:
    parts = (
        list(map(named, node.args)) if isinstance(node, Call) and node.function == "list" else []
    )
    if parts and not any(name for name, _ in parts):
        return [coefs for _, part in parts for coefs in _coefs(part, degree)]
    alpha, norm2 = (numbers(dict(parts).get(name)) for name in ("alpha", "norm2"))
    if (len(alpha), len(norm2)) != (degree, degree + 2):
        raise ValueError(f"coefs are not those of degree {degree}")
    return [polynomials.Coefs(alpha, norm2)]
