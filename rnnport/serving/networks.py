"""Saved fits of nnet, multinom and neuralnet."""

import numpy as np
import pandas as pd

from rnnport.arrays import Array
from rnnport.r.files import Function, attributes, classes
from rnnport.r.formula.expressions import CellFunction
from rnnport.r.formula.measures import measures_of
from rnnport.r.formula.syntax import Name, names_in, parse
from rnnport.rmodels.multinom.fit import MultinomFit
from rnnport.rmodels.neuralnet.data import logical_columns
from rnnport.rmodels.neuralnet.fit import ModelList, NeuralnetFit
from rnnport.rmodels.new_data import Outputs, labelled
from rnnport.rmodels.nnet.fit import NnetFit
from rnnport.rmodels.nnet.wiring import Mode, Wiring
from rnnport.serving.fields import (
    Saved,
    column_names,
    flag,
    floats,
    items,
    optional_table,
    sublist,
    texts,
)
from rnnport.serving.parts import SavedPart
from rnnport.serving.terms import encoding_of, response_of


def read_nnet(saved: Saved) -> NnetFit:
    is_multinom = "multinom" in classes(saved)
    fit = (MultinomFit if is_multinom else NnetFit)(wiring=_wiring(saved), wts=floats(saved["wts"]))
    if is_multinom or "nnet.formula" in classes(saved):
        fit.encoding = encoding_of(saved, intercept=is_multinom)
        fit.formula = str(saved["terms"])
        fit.response_label, fit.response_class = response_of(saved)
    fit.output_names = column_names(saved.get("fitted.values"))
    fit.lev = _classes(saved, fit)
    if fit.softmax:
        fit.output_names = fit.output_names or fit.lev
    _read_training_results(saved, fit)
    return fit


def _classes(saved: Saved, fit: NnetFit) -> list[str] | None:
    """R's lev does not match the outputs if a level is empty, or several are fitted by entropy."""
    labels = texts(saved.get("lev", saved.get("lab")))
    n_outputs = fit.n[2]
    if n_outputs == 1:
        return labels if len(labels) == 2 else None
    if labels and (len(labels) != n_outputs or fit.entropy):
        return fit.output_names
    return labels or None


def _read_training_results(saved: Saved, fit: NnetFit) -> None:
    """What prediction does not need. People often take these out to make the file smaller."""
    fit.fitted_values = _by_row(saved.get("fitted.values"), fit.n[2])
    fit.residuals = _by_row(saved.get("residuals"), fit.n[2])
    fit.value = floats(saved.get("value", np.nan)).item()
    fit.convergence = int(floats(saved.get("convergence", 0)).item())
    decay = floats(saved.get("decay", 0))
    fit.decay = decay.item() if decay.size == 1 else decay
    hessian = saved.get("Hessian")
    if isinstance(hessian, np.ndarray | pd.DataFrame):
        fit.Hessian = hessian
    fit.omitted = floats(saved.get("na.action", [])).astype(int) - 1
    fit.call = str(saved.get("call") or "")
    if isinstance(fit, MultinomFit):
        fit.rank = int(floats(saved.get("rank", 0)).item())
        fit.weights = floats(saved["weights"]).ravel() if "weights" in saved else None


def _by_row(table: object, n_outputs: int) -> Outputs | None:
    if not isinstance(table, np.ndarray | pd.DataFrame):
        return None
    if table.shape[1:] != (n_outputs,) or not len(table):
        return None
    index = None
    if isinstance(table, pd.DataFrame) and not isinstance(table.index, pd.RangeIndex):
        index = table.index
    return labelled(floats(table), index, column_names(table))


def _wiring(saved: Saved) -> Wiring:
    p, h, q = map(int, floats(saved["n"]))
    mode: Mode = "linout" if floats(saved["nsunits"]) < floats(saved["nunits"]) else "logistic"
    if flag(saved, "softmax"):
        mode = "censored" if flag(saved, "censored") else "softmax"
    elif flag(saved, "entropy"):
        mode = "entropy"
    conn = floats(saved["conn"])
    for skip in (False, True):
        wiring = Wiring((p, h, q), skip, mode)
        if wiring.n_weights == len(conn) and np.array_equal(wiring.conn, conn):
            return wiring
    raise ValueError(f"its connections are not those of a {p}-{h}-{q} network")


def read_neuralnet(saved: Saved) -> NeuralnetFit:
    if saved.get("weights") is None:
        raise ValueError("it has no weights, since neuralnet did not converge")
    names, are_classes = _outputs(saved)
    inputs = texts(sublist(saved, "model.list")["variables"])
    data = optional_table(saved, "data")
    return NeuralnetFit(
        # R writes NA for a weight that it held at 0.
        weights=[[np.nan_to_num(floats(m)) for m in items(rep)] for rep in items(saved["weights"])],
        model_list=ModelList(names, inputs),
        act_fct=_activation(saved["act.fct"]),
        linear_output=flag(saved, "linear.output"),
        classes=are_classes,
        result_matrix=_result_matrix(saved.get("result.matrix")),
        measures=measures_of(data, inputs),
        logicals=logical_columns(data, inputs),
    )


def _result_matrix(results: object) -> pd.DataFrame | None:
    """With a column for each repetition, numbered from 1."""
    if not isinstance(results, pd.DataFrame):
        return None
    return results.set_axis(pd.RangeIndex(1, results.shape[1] + 1), axis=1)


def _activation(function: object) -> str | CellFunction:
    """Its name, or the user's own function as an expression for the formula evaluator."""
    (name,) = texts(attributes(function)["type"])
    if name in ("logistic", "tanh"):
        return name
    if not isinstance(function, Function) or function.node.type != "closure":
        raise ValueError("its act.fct is not a function written in R")
    closure = SavedPart(function.node)
    body = closure.items[2]
    while body.is_call_of("{", "return") and len(body.items) == 2:
        body = body.items[1]
    if len(closure.parameters) != 1 or body.is_call_of("{"):
        raise ValueError("its act.fct must have one argument and one expression")
    try:
        return CellFunction(closure.parameters[0], parse(body.code))
    except ValueError as error:
        raise ValueError(f"its act.fct cannot be reproduced: {error}") from None


def _outputs(saved: Saved) -> tuple[list[str], bool]:
    """The true name of each output, and whether they are the classes of one factor.

    R lists classes as they first appear, whatever the order of their outputs. The training
    targets show that order; without them the outputs can only be numbered.
    """
    names, data = texts(sublist(saved, "model.list")["response"]), saved.get("data")
    if len(names) == 1:
        return names, False
    if saved.get("response") is None or not isinstance(data, pd.DataFrame):
        return [str(k + 1) for k in range(len(names))], False
    targets = np.asarray(saved["response"])
    if targets.dtype != bool or (targets.sum(axis=1) != 1).any():
        return names, False
    if all(_is_written(*pair, data) for pair in zip(names, targets.T, strict=True)):
        return names, False
    places = pd.unique(targets.argmax(axis=1))
    return [names[k] for k in np.argsort(places)], True


def _is_written(name: str, target: Array, data: pd.DataFrame) -> bool:
    """Whether a response is a column of the data, or an expression of its columns."""
    if name in data:
        return np.array_equal(data[name], target)
    try:
        node = parse(name)
    except ValueError:
        return False
    return not isinstance(node, Name) and any(column in data for column in names_in(node))
