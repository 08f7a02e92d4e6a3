"""The Encoding of a saved model, from its terms, levels and contrasts."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from rnnport.r.files import Environment, RCall, Symbol, attributes
from rnnport.r.formula import Encoding, Unsupported
from rnnport.r.formula.evaluation import Evaluator
from rnnport.r.formula.polynomials import MOST_ROUNDED
from rnnport.r.formula.syntax import Call, Name, Node, call, parse, rebuilt, without_tables
from rnnport.r.formula.variables import Variable
from rnnport.serving.fields import Saved, floats, sublist, texts
from rnnport.serving.kinds import input_kinds

# By R's dataClasses. Any other is a number or a matrix of numbers.
KINDS = {
    "factor": "factor",
    "ordered": "factor",
    "character": "text",
    "logical": "logical",
    "other": "date",
}


def response_of(saved: Saved) -> tuple[str, str]:
    """The response's label and class."""
    notes = attributes(saved["terms"])
    return str(notes["variables"].arguments[0][1]), texts(notes["dataClasses"])[0]


def encoding_of(saved: Saved, intercept: bool) -> Encoding:
    """`intercept` says whether the model's own column names begin with it."""
    if "rnnport.encoding" in saved:  # to_rds adds it, since R's terms hold no units or zones
        return Encoding.from_json(texts(saved["rnnport.encoding"])[0])
    notes = attributes(saved["terms"])
    members = [np.flatnonzero(column).tolist() for column in np.asarray(notes["factors"]).T]
    offsets = [int(place) - 1 for place in floats(notes.get("offset", []))]
    used = sorted({v for term in [*members, offsets] for v in term})
    place = {v: i for i, v in enumerate(used)}
    types = texts(notes["dataClasses"])
    variables = _variables(saved, notes, used)
    inputs, guessed = input_kinds(variables, [types[v] for v in used])
    encoding = Encoding(
        variables,
        [[place[v] for v in term] for term in members],
        bool(floats(notes["intercept"]).item()),
        inputs,
        units={},
        offsets=[place[v] for v in offsets],
        guessed=guessed,
    )
    _try_out(encoding)
    ours = encoding.columns if intercept else encoding.columns[encoding.intercept :]
    expected = _column_names(saved)
    if expected is not None and ours != expected:
        odd = [name for name in expected if name not in set(ours)] or expected
        raise ValueError(f"its formula does not give its columns here, such as {odd[0]!r}")
    return encoding


def _column_names(saved: Saved) -> list[str] | None:
    """Those of R's model matrix. A multinom's `coefnames` would hold its offsets too."""
    names = saved.get("vcoefnames", saved.get("coefnames"))
    return None if names is None else texts(names)


def _variables(saved: Saved, notes: Mapping[str, Any], used: list[int]) -> list[Variable]:
    """The variables at the positions `used`, each with the constants that it learned."""
    written = notes.get("predvars", notes["variables"]).arguments
    nodes = without_tables([parse(str(written[v][1])) for v in used])
    keys, types = texts(notes["dataClasses"].index), texts(notes["dataClasses"])
    # A label has any backticks that its key lacks. Only a formula with terms has labels.
    labels = texts(notes["factors"].index) if len(notes["factors"]) else keys
    variables = []
    for v, node in zip(used, nodes, strict=True):
        node = _with_constants(node, saved, notes.get(".Environment"))
        variable = Variable(labels[v], node, KINDS.get(types[v], "number"))
        if types[v].startswith("nmatrix."):
            width = int(types[v].removeprefix("nmatrix."))
            _set_matrix(variable, width, _column_names(saved) or [])
        elif variable.kind in ("factor", "text", "logical"):
            _set_levels(variable, saved, keys[v])
        variables.append(variable)
    return variables


def _set_matrix(variable: Variable, width: int, columns: list[str]) -> None:
    label, node = variable.label, variable.node
    suffixes = [name.removeprefix(label) for name in columns if name.startswith(label)]
    variable.names = [str(k + 1) for k in range(width)]
    if isinstance(node, Name) and width > 1:  # a frame read from R has it as m.1, m.2...
        names = suffixes[:width] or variable.names
        variable.node = call("cbind", **{name: Name(f"{node.text}.{name}") for name in names})
    elif isinstance(node, Call) and node.function.endswith("poly"):
        variable.node = _with_degree(node, width, several=suffixes[:1] != ["1"] and width > 1)


def _set_levels(variable: Variable, saved: Saved, key: str) -> None:
    is_logical = variable.kind == "logical"
    variable.levels = ["FALSE", "TRUE"] if is_logical else texts(sublist(saved, "xlevels")[key])
    contrasts = sublist(saved, "contrasts")[key]
    if isinstance(contrasts, np.ndarray | pd.DataFrame) and contrasts.ndim == 2:
        variable.set_contrasts(contrasts)
    else:
        set_named_contrasts(variable, texts(contrasts)[0])


def set_named_contrasts(variable: Variable, name: str) -> None:
    if name == "contr.poly" and len(variable.levels or ()) > MOST_ROUNDED:
        raise ValueError(
            f"the ordered factor {variable.label} has over {MOST_ROUNDED} levels, where R's "
            "contrasts vary from one computer to the next"
        )
    variable.set_contrasts(name)


def _with_degree(node: Call, width: int, several: bool) -> Node:
    """poly(x, k) was saved with the name k, but the degree shows in its number of columns."""
    match node.args:
        case (x, Name() | Call("=", (Name("degree"), Name())), *options) if not several:
            return Call(node.function, (x, float(width), *options))
    return node


def _with_constants(node: Node, saved: Saved, scope: object) -> Node:
    """Write in the values that a formula took from the function in which it was fitted.

    They count only if that function's data were saved too, and show that no column had the name.
    """
    made_by = saved.get("call")
    if isinstance(node, Name) or not isinstance(made_by, RCall):
        return node
    data = dict(made_by.arguments).get("data")
    if not (isinstance(scope, Environment) and isinstance(data, Symbol) and data.name in scope):
        return node

    def written(part: Node) -> Node:
        if isinstance(part, Name) and part.text in scope:
            frame = scope[data.name]
            if not isinstance(frame, pd.DataFrame) or part.text in frame:
                return part
            match np.asarray(scope[part.text], object).tolist():
                case [float() | int() | str() as constant]:
                    return call("(", constant)
        return rebuilt(part, written)

    return written(node)


def _try_out(encoding: Encoding) -> None:
    """Evaluate each variable on a made-up row: to refuse it now, and to learn its column names."""
    samples = {"number": 1.0, "logical": True, "date": pd.Timestamp(0)}
    row = pd.DataFrame({name: [samples.get(kind, "1")] for name, kind in encoding.inputs.items()})
    evaluator = Evaluator(row, like_r=True, kinds={})
    for variable in encoding.variables:
        try:
            names = evaluator.evaluate(variable.node).names
        except Unsupported:
            raise
        except ValueError:
            continue  # the row's types are only guesses
        if names and len(names) == len(variable.names or ()):
            variable.names = names
