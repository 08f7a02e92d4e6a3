"""The Encoding of a saved model, from its terms, levels and contrasts."""

import numpy as np
import pandas as pd

from rnnport.r.files import Call as RCall
from rnnport.r.files import Environment, Symbol, attributes
from rnnport.r.formula import Encoding
from rnnport.r.formula.arguments import BUILT_IN, Unsupported
from rnnport.r.formula.evaluation import Evaluator
from rnnport.r.formula.polynomials import MOST_ROUNDED
from rnnport.r.formula.syntax import Call, Name, Node, call, names_in, parse, rebuilt
from rnnport.r.formula.variables import Variable
from rnnport.serving.fields import Saved, floats, sublist, texts
from rnnport.serving.kinds import guess_kinds

KINDS = {"factor": "factor", "ordered": "factor", "character": "text", "logical": "logical"}


def response_of(saved: Saved) -> tuple[str, str]:
    """The response's label and class."""
    notes = attributes(saved["terms"])
    return str(notes["variables"].arguments[0][1]), texts(notes["dataClasses"])[0]


def encoding_of(saved: Saved, intercept: bool) -> Encoding:
    """`intercept` says whether the model's own column names begin with it."""
    notes = attributes(saved["terms"])
    expected = texts(saved["coefnames"]) if "coefnames" in saved else None
    table = notes["factors"]  # variables by terms
    terms = [np.flatnonzero(column).tolist() for column in np.asarray(table).T]
    offsets = [int(place) - 1 for place in floats(notes.get("offset", []))]
    used = sorted({v for term in [*terms, offsets] for v in term})
    written = notes.get("predvars", notes["variables"]).arguments
    keys, types = texts(notes["dataClasses"].index), texts(notes["dataClasses"])
    variables, inputs = [], {}
    guesses: dict[str, str] = {}
    for v in used:
        node = _with_constants(parse(str(written[v][1])), saved, notes.get(".Environment"))
        label = str(table.index[v]) if terms else keys[v]
        variables.append(variable := _variable(saved, label, keys[v], node, types[v], expected))
        if isinstance(variable.node, Name) and types[v] != "other":
            inputs[variable.node.text] = variable.kind
        else:
            guess_kinds(variable.node, variable.kind, guesses)
    place = {v: i for i, v in enumerate(used)}
    # As in R, pi and the T of `x == T` are columns only if the new rows have them.
    inputs = {name: "number" for name in ("T", "F") if guesses.get(name) == "number"} | inputs
    kinds = {name: kind for name, kind in guesses.items() if name not in BUILT_IN} | inputs
    encoding = Encoding(
        variables,
        [[place[v] for v in term] for term in terms],
        bool(floats(notes["intercept"]).item()),
        {name: kinds[name] for v in variables for name in names_in(v.node) if name in kinds},
        units={},
        offsets=[place[v] for v in offsets],
        guessed=[name for name in guesses if name not in inputs],
    )
    _try_out(encoding)
    ours = encoding.columns[encoding.intercept and not intercept :]
    if expected is not None and ours != expected:
        odd = [name for name in expected if name not in set(ours)] or expected
        raise ValueError(f"its formula does not give its columns here, such as {odd[0]!r}")
    return encoding


def _variable(
    saved: Saved, label: str, key: str, node: Node, type: str, columns: list[str] | None
) -> Variable:
    variable = Variable(label, node, KINDS.get(type, "date" if type == "other" else "number"))
    if type.startswith("nmatrix."):
        width = int(type.removeprefix("nmatrix."))
        found = [name.removeprefix(label) for name in columns or () if name.startswith(label)]
        variable.names = [str(k + 1) for k in range(width)]
        if isinstance(node, Name) and width > 1:  # a frame read from R has it as m.1, m.2...
            names = found[:width] or variable.names
            variable.node = call("cbind", **{name: Name(f"{node.text}.{name}") for name in names})
        elif isinstance(node, Call) and node.function.endswith("poly"):
            variable.node = _with_degree(node, width, several=found[:1] != ["1"] and width > 1)
    elif type in KINDS:
        variable.levels = (
            ["FALSE", "TRUE"] if type == "logical" else texts(sublist(saved, "xlevels")[key])
        )
        contrasts = sublist(saved, "contrasts")[key]
        if isinstance(contrasts, np.ndarray | pd.DataFrame) and contrasts.ndim == 2:
            variable.set_contrasts(contrasts)
        elif texts(contrasts) == ["contr.poly"] and len(variable.levels) > MOST_ROUNDED:
            raise ValueError(
                f"the ordered factor {label} has over {MOST_ROUNDED} levels, where R's "
                "contrasts vary from one computer to the next"
            )
        else:
            variable.set_contrasts(texts(contrasts)[0])
    return variable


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
            frame, value = scope[data.name], np.asarray(scope[part.text], object)
            match value.tolist():
                case [float() | int() | str() as constant] if isinstance(frame, pd.DataFrame):
                    return part if part.text in frame else call("(", constant)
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
