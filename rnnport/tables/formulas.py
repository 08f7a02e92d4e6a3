"""A training set chosen by a formula rather than by a target column."""

from dataclasses import replace

from rnnport.r.formula import Encoding
from rnnport.r.formula.syntax import Call, Name, Node, Sum, deparse, names_in, parse
from rnnport.r.formula.terms import Terms
from rnnport.tables.options import Names
from rnnport.tables.table import Part
from rnnport.tables.training_set import Choices, TrainingSet, training_set


def mentioned(formula: str) -> list[str]:
    return [name for name in names_in(parse(formula)) if name != "."]


def _respelled(node: Node, names: Names) -> Node:
    """The same tree, with each column named as the file spells it."""
    match node:
        case Name(text) if text != ".":
            return Name(names.columns[names.find(text)])
        case Sum(parts):
            return Sum(tuple((sign, _respelled(part, names)) for sign, part in parts))
        case Call("=", (keyword, value)):
            return Call("=", (keyword, _respelled(value, names))) if names_in(node) else node
        case Call(function, args):
            return Call(function, tuple(_respelled(arg, names) for arg in args))
    return node


def formula_set(part: Part, formula: str, choices: Choices) -> tuple[TrainingSet, str]:
    """The training set, and the formula's right side for the model."""
    match _respelled(parse(formula), part.names):
        case Call("~", (Name(target) | Call("factor" | "as.factor", (Name(target),)), right)):
            features = "~ " + deparse(right)
        case _:
            raise ValueError(
                f"the formula needs one column on the left, as in 'y ~ .'; got {formula!r}"
            )
    named = set(names_in(right))
    if target in named:
        raise ValueError(f"the target {target!r} is on both sides of the formula")
    # Columns that are only taken away, as in "y ~ . - id", need not be read.
    terms = Terms(features, [name for name in part.names.columns if name and name != target])
    used = {n for term in terms.terms for v in term for n in names_in(terms.variables[v])}
    removed = named - used - {"."}
    choices = replace(
        choices, drop=[*choices.drop, *removed], keep=[*choices.keep, *(named & used)]
    )
    data = training_set(part, target, choices, None if "." in named else sorted(used))
    labels = [":".join(deparse(terms.variables[v]) for v in term) for term in terms.terms]
    usable = [
        label
        for label, term in zip(labels, terms.terms, strict=True)
        if all(name in data.X for v in term for name in names_in(terms.variables[v]))
    ]
    features = "~ " + " + ".join(usable) + " - 1" * (not terms.intercept)
    # log(0) and the like leave a row without a value, as R's NaN does.
    faults = Encoding.fit(features, data.X, strict=False).faults(data.X)
    for fault in faults:
        data.missing[fault.column] = data.missing.get(fault.column, 0) + 1
    bad = data.X.index[sorted({fault.row for fault in faults})]
    data.X, data.y = data.X.drop(bad), data.y.drop(bad)
    return data, features
