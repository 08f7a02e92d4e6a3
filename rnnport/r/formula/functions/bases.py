"""A formula's functions that may give several columns."""

import math
from itertools import product

import numpy as np

from rnnport.arrays import Array
from rnnport.r.arithmetic import quantiles
from rnnport.r.formula import polynomials, splines
from rnnport.r.formula.functions.context import CallContext
from rnnport.r.formula.matching import MatchedCall, Unsupported, named, numbers, written_out
from rnnport.r.formula.syntax import Call, Name, Node, call, names_in
from rnnport.r.formula.values import Value
from rnnport.r.matrices import scale
from rnnport.r.sequences import seq

MAX_POWERS = 100_000
MAX_KNOTS = 1000


def _matrix(rows: Array, names: list[str]) -> Value:
    return Value("number", rows[0] if len(rows) == 1 else rows, names=names)


def cbind(context: CallContext, args: MatchedCall) -> Value:
    values = [context.value(node) for _, node in args.dots]
    if all(value.is_constant for value in values):
        raise ValueError("it uses no column")
    rows: list[Array] = []
    names: list[str] = []
    for (name, node), value in zip(args.dots, values, strict=True):
        rows += list(value.numbers) if value.is_matrix else [value.floats(times=True)]
        if not name and isinstance(node, Name):
            name = node.text
        names += value.names or [name]
    return _matrix(np.array(np.broadcast_arrays(*rows)), names)


def scaled(context: CallContext, args: MatchedCall) -> Value:
    x = context.column(args["x"])
    center = numbers(args.given.get("center", True))
    spread = numbers(args.given.get("scale", True))
    if center[0] is True or spread[0] is True:
        context.learn("the centre and scale")
    result = scale(x.rows().T, center, spread)
    context.for_new_rows = call(
        "scale",
        args["x"],
        center=written_out(result.attrs.get("scaled:center", [False])),
        scale=written_out(result.attrs.get("scaled:scale", [False])),
    )
    return _matrix(np.asarray(result).T, x.names or [""])


def poly(context: CallContext, args: MatchedCall) -> Value:
    inputs = [args["x"], *(node for _, node in args.dots)]
    degree_node = args.given.get("degree", 1)
    if len(inputs) == 2 and not names_in(inputs[1]):
        degree_node = inputs.pop()
    values = [context.column(node) for node in inputs]
    rows = [row for value in values for row in value.rows()]
    degree = _degree(degree_node, len(rows))
    if args.flag("raw", False):
        bases = [polynomials.powers(row, degree)[1:] for row in rows]
    elif "coefs" in args:
        coefs = _read_coefs(args["coefs"], degree)
        bases = [polynomials.evaluated(*pair) for pair in zip(rows, coefs, strict=True)]
    else:
        context.learn("the constants")
        fits = [_fitted_polynomials(row, degree, context.like_r) for row in rows]
        bases = [basis for basis, _ in fits]
        if len(rows) == 1 and values[0].names:  # or R's predict would fail on poly(scale(x))
            inputs = [call("as.numeric", *inputs)]
        written = _written_coefs([coefs for _, coefs in fits])
        context.for_new_rows = call("poly", *inputs, degree=float(degree), coefs=written)
    return _products(bases, degree)


def _degree(node: Node, n_columns: int) -> int:
    degree, *others = numbers(node)
    is_whole = not others and degree >= 1 and degree % 1 == 0
    if not is_whole or n_columns * math.log(degree + 1) > math.log(MAX_POWERS):
        raise ValueError(f"the degree must be 1, 2, 3... and give at most {MAX_POWERS} powers")
    return int(degree)


def _fitted_polynomials(x: Array, degree: int, like_r: bool) -> tuple[Array, polynomials.Coefs]:
    if like_r:
        return polynomials.fitted(x, degree)
    _, coefs = polynomials.fitted(x[np.isfinite(x)], degree)
    return polynomials.evaluated(x, coefs), coefs


def _products(bases: list[Array], degree: int) -> Value:
    """Every product of one polynomial from each basis whose degrees add up to `degree` at most."""
    columns = []
    names = []
    for backwards in product(range(degree + 1), repeat=len(bases)):
        degrees = backwards[::-1]  # in R the first changes fastest
        if 0 < sum(degrees) <= degree:
            parts = [basis[k - 1] for basis, k in zip(bases, degrees, strict=True) if k]
            columns.append(math.prod(parts))
            names.append(".".join(map(str, degrees)))
    return _matrix(np.array(columns), names)


def _written_coefs(coefs: list[polynomials.Coefs]) -> Node:
    lists = [call("list", alpha=written_out(c.alpha), norm2=written_out(c.norm2)) for c in coefs]
    return lists[0] if len(lists) == 1 else call("list", *lists)


def _read_coefs(node: Node, degree: int) -> list[polynomials.Coefs]:
    parts = []
    if isinstance(node, Call) and node.function == "list":
        parts = [named(arg) for arg in node.args]
    if parts and not any(name for name, _ in parts):
        return [coefs for _, part in parts for coefs in _read_coefs(part, degree)]
    alpha = numbers(dict(parts).get("alpha"))
    norm2 = numbers(dict(parts).get("norm2"))
    if len(alpha) != degree or len(norm2) != degree + 2:
        raise ValueError(f"coefs are not those of degree {degree}")
    return [polynomials.Coefs(alpha, norm2)]


def spline(context: CallContext, args: MatchedCall) -> Value:
    """R's ``ns`` and ``bs``."""
    x = context.column(args["x"]).vector(times=True)
    intercept = args.flag("intercept", False)
    degree = int(args.number("degree", 3))
    if "Boundary.knots" in args:
        boundary = sorted(numbers(args["Boundary.knots"]))
    else:
        context.learn("the range")
        known = x[~np.isnan(x)]
        boundary = [float(known.min(initial=np.inf)), float(known.max(initial=-np.inf))]
    if "knots" in args:
        knots = numbers(args["knots"], empty_ok=True)
        _check_knot_count(len(knots))
    elif "df" in args:
        context.learn("the knots")
        without_knots = (degree if args.function == "bs" else 1) + intercept
        knots = _quantile_knots(x, math.ceil(args.number("df", 0)) - without_knots, boundary)
    else:
        knots = []
    options = {"knots": written_out(knots), "Boundary.knots": written_out(boundary)}
    if args.function == "bs":
        basis = splines.bs(x, knots, boundary, degree, intercept)
        options["degree"] = degree
    else:
        basis = splines.ns(x, knots, boundary, intercept)
    # With its package's name, so that R needs no library(splines) to predict.
    function = f"splines::{args.function}"
    context.for_new_rows = call(function, args["x"], intercept=intercept, **options)
    return _matrix(basis.T, [str(k + 1) for k in range(basis.shape[1])])


def _check_knot_count(count: int) -> None:
    if count > MAX_KNOTS:
        raise Unsupported(f"a spline may have {MAX_KNOTS} knots; got {count}")


def _quantile_knots(x: Array, count: int, boundary: list[float]) -> list[float]:
    _check_knot_count(count)
    if count < 1:
        return []
    inside = x[(boundary[0] <= x) & (x <= boundary[-1])]
    if not len(inside):
        raise ValueError("no value lies between its boundary knots")
    knots = quantiles(inside, seq(0, 1, length_out=count + 2)[1:-1])
    for end in boundary:
        others = knots[knots != end]
        if not len(others):
            raise ValueError(f"all its knots fall on {end:g}, where most values are; give knots")
        # R moves a knot off the boundary, by an eighth of the way to the nearest other one.
        nearest = others[np.abs(others - end).argmin()]
        knots[knots == end] += (nearest - end) / 8
    return knots.tolist()
