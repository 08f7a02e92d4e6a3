"""The Encoding for terms that R saved without levels, as a workflow's formula and step_interact.

R takes the levels from each batch of new rows. Here they come from the columns in training.
"""

from collections.abc import Collection, Mapping, Sequence

import numpy as np
import pandas as pd

from rnnport.r.formula import Encoding
from rnnport.r.formula.evaluation import Evaluator
from rnnport.r.formula.syntax import Call, Name, Node, call, names_in, parse
from rnnport.r.formula.values import WORDS, kind_of
from rnnport.r.formula.variables import Variable
from rnnport.r.text import number_text
from rnnport.serving.parts import SavedPart
from rnnport.serving.terms import set_named_contrasts
from rnnport.steps.labels import LevelSet


def batch_encoding(
    terms: SavedPart,
    sample: pd.DataFrame,
    levels: Mapping[str, LevelSet],
    one_hot: bool = False,
    columns: Sequence[str] = (),
    without: Collection[str] = (),
) -> Encoding:
    """`sample` is a row of the right types, and `columns` are those that R's matrix had.

    The terms of the columns `without` are left out.
    """
    table = terms.attribute("factors")  # variables by terms
    written = (terms.attribute("predvars") or terms.attribute("variables")).items[1:]
    nodes = [parse(variable.code) for variable in written]
    unwanted = {v for v, node in enumerate(nodes) if not set(names_in(node)).isdisjoint(without)}
    members = [np.flatnonzero(column).tolist() for column in table.numbers.T]
    members = [term for term in members if unwanted.isdisjoint(term)]
    used = sorted({v for term in members for v in term})
    labels = table.dimnames(0)
    intercept = terms.attribute("intercept").flag()
    variables = []
    for v in used:
        variable = _variable(labels[v], nodes[v], sample)
        if variable.kind in WORDS:
            later = _later_levels(labels[v], columns) if intercept and not one_hot else []
            _set_levels(variable, sample, levels, later)
        if variable.levels and variable.ordered:
            set_named_contrasts(variable, "contr.poly")
        elif variable.levels and one_hot:
            variable.set_contrasts(
                pd.DataFrame(np.eye(len(variable.levels)), None, variable.levels)
            )
        variables.append(variable)
    read = [name for variable in variables for name in names_in(variable.node) if name in sample]
    inputs = {name: kind_of(sample[name]) for name in read}
    positions = [[used.index(v) for v in term] for term in members]
    return Encoding(variables, positions, intercept, inputs, units={}, guessed=list(inputs))


def _variable(label: str, node: Node, sample: pd.DataFrame) -> Variable:
    value = Evaluator(sample, like_r=True, kinds={}).evaluate(node)
    levels = ["FALSE", "TRUE"] if value.kind == "logical" else None
    return Variable(label, node, value.kind, levels, names=value.names)


def _set_levels(
    variable: Variable, sample: pd.DataFrame, levels: Mapping[str, LevelSet], later: list[str]
) -> None:
    if isinstance(variable.node, Name) and variable.node.text in levels:
        variable.levels = list(levels[variable.node.text].levels)
        variable.ordered = levels[variable.node.text].ordered
        return
    # Levels that are there without any row, as those of cut(x, breaks), depend on no batch.
    fixed = Evaluator(sample.iloc[:0], like_r=True).evaluate(variable.node).series()
    if isinstance(fixed.dtype, pd.CategoricalDtype) and len(fixed.cat.categories):
        variable.levels = list(fixed.cat.categories)
        variable.ordered = fixed.cat.ordered
        return
    match variable.node:
        case Call("factor" | "as.factor", (Name(name),)) if name in levels:
            variable.levels = list(levels[name].levels)
            variable.ordered = levels[name].ordered
        case Call("factor" | "as.factor", (Name(name),)) if sample[name].dtype.kind == "b":
            variable.levels = ["FALSE", "TRUE"]
        case Call("factor" | "as.factor", (Name() as x,)) if later and _is_number(sample[x.text]):
            # No column is named after the first level. All that is known is that it is the lowest.
            second = float(later[0])
            variable.levels = [number_text(second - 1), *later]
            variable.node = call("factor", call("ifelse", call("<", x, second), second - 1, x))
        case _:
            raise ValueError(
                f"R takes the levels of {variable.label} from each batch of new rows, and the "
                "model kept none"
            )


def _is_number(column: pd.Series) -> bool:
    return column.dtype.kind == "f"


def _later_levels(label: str, columns: Sequence[str]) -> list[str]:
    """A factor's levels from the second on, as the names of its columns show them."""
    own = [name for name in columns if name.startswith(label) and ":" not in name[len(label) :]]
    return [name.removeprefix(label) for name in own]
