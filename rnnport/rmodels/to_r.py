"""The parts of a fit as R holds them, so that R's own methods work on what `to_rds` writes."""

from functools import partial, reduce

import numpy as np
import pandas as pd

from rnnport.arrays import Array
from rnnport.r import files
from rnnport.r.factors import NA_LEVEL
from rnnport.r.formula import Encoding
from rnnport.r.formula.matching import named
from rnnport.r.formula.syntax import Call, Name, Node, Sum, call, deparse, parse
from rnnport.r.formula.terms import contrast_flags
from rnnport.r.formula.variables import Variable
from rnnport.rmodels.new_data import Outputs

R_CLASSES = {"text": "character", "factor": "factor", "logical": "logical"}


def r_list(fields: dict[str, object], classes: list[str]) -> object:
    """A list of those classes, without the fields that are None."""
    return files.with_attributes(_present(fields), {"class": r_strings(classes)})


def r_strings(words: list[str] | None) -> object:
    if words is None:
        return None
    return pd.array([None if word is NA_LEVEL else word for word in words], "string")


def r_matrix(values: Outputs | None) -> object:
    """A vector becomes one column. Labels that only count from 0 are left out."""
    if values is None:
        return None
    table = pd.DataFrame(values)
    dimnames = [
        None if isinstance(axis, pd.RangeIndex) else r_strings([str(label) for label in axis])
        for axis in table.axes
    ]
    return files.with_attributes(table.to_numpy(), {"dimnames": dimnames})


def r_call(text: str) -> object:
    node = _parsed(text)
    return _language(node) if isinstance(node, Call) else None


def r_omitted(positions: Array | None) -> object:
    """The field ``na.action``."""
    if positions is None:
        return None
    return files.with_attributes(positions.astype(np.int32), {"class": "omit"})


def contrasts_of(variable: Variable) -> str | pd.DataFrame:
    """A factor's entry in R's field ``contrasts``."""
    if not variable.contrasts:
        return "contr.treatment"
    names, rows = zip(*variable.contrasts, strict=True)
    return pd.DataFrame(np.transpose(rows), variable.levels, list(names))


def formula_fields(
    encoding: Encoding, response_label: str, response_class: str
) -> dict[str, object]:
    """The fields from which R's ``predict`` builds the model matrix of new rows."""
    factors = {_key(v.label): v for v in encoding.variables if v.levels}
    contrasts = {key: _r_contrasts(variable) for key, variable in factors.items()}
    return {
        "terms": _terms(encoding, response_label, response_class),
        "contrasts": contrasts or None,
        "xlevels": {key: r_strings(v.levels) for key, v in factors.items() if v.kind != "logical"},
        # R's terms cannot hold a unit or a time zone, so `read_model` takes those from here.
        "rnnport.encoding": encoding.to_json() if encoding.measures else None,
    }


def _r_contrasts(variable: Variable) -> object:
    contrasts = contrasts_of(variable)
    return contrasts if isinstance(contrasts, str) else r_matrix(contrasts.reset_index(drop=True))


def _terms(encoding: Encoding, response_label: str, response_class: str) -> object:
    labels = [response_label, *(variable.label for variable in encoding.variables)]
    response, *variables = map(_parsed, labels)
    data_classes = [response_class, *map(_data_class, encoding.variables)]
    attributes = {
        "variables": _language(call("list", response, *variables)),
        "factors": _factors(encoding, labels),
        "term.labels": r_strings(encoding.term_labels),
        "order": np.array([len(term) for term in encoding.terms], np.int32),
        "offset": np.array(encoding.offsets, np.int32) + 2 if encoding.offsets else None,
        "intercept": int(encoding.intercept),
        "response": 1,
        "class": r_strings(["terms", "formula"]),
        ".Environment": files.GLOBAL_ENV,
        "predvars": _language(call("list", response, *(v.node for v in encoding.variables))),
        "dataClasses": pd.Series(data_classes, [_key(label) for label in labels]),
    }
    formula = call("~", response, _right_side(encoding, variables))
    return files.with_attributes(_language(formula), _present(attributes))


def _factors(encoding: Encoding, labels: list[str]) -> object:
    """Variables by terms: 1 where a variable takes contrasts, and 2 where it takes every level."""
    codes = np.zeros((len(labels), len(encoding.terms)), np.int32)
    if not codes.size:
        return codes.ravel()
    flags = contrast_flags(encoding.terms, [True] * len(encoding.variables), intercept=True)
    for t, (term, takes_contrasts) in enumerate(zip(encoding.terms, flags, strict=True)):
        codes[np.add(term, 1), t] = np.where(takes_contrasts, 1, 2)
    return r_matrix(pd.DataFrame(codes, labels, encoding.term_labels))


def _right_side(encoding: Encoding, variables: list[Node]) -> Sum:
    terms = [reduce(partial(call, ":"), [variables[v] for v in term]) for term in encoding.terms]
    terms += [variables[v] for v in encoding.offsets]
    parts: list[tuple[str, Node]] = [("+", term) for term in terms or [1.0]]
    if not encoding.intercept:
        parts.append(("-", 1.0))
    return Sum(tuple(parts))


def _data_class(variable: Variable) -> str:
    """As in R's dataClasses, against which R checks new rows."""
    if variable.kind == "number":
        return f"nmatrix.{len(variable.names)}" if variable.names else "numeric"
    return R_CLASSES.get(variable.kind, "other")


def _key(label: str) -> str:
    """A variable's name in R's lists, where a plain column has no backquotes."""
    node = _parsed(label)
    return node.text if isinstance(node, Name) else deparse(node)


def _present(fields: dict[str, object]) -> dict[str, object]:
    return {name: value for name, value in fields.items() if value is not None}


def _parsed(text: str) -> Node:
    """What R only prints, such as a response d$y that was read from R, may stay a name."""
    try:
        return parse(text)
    except ValueError:
        return Name(text)


def _language(node: Node) -> object:
    match node:
        case Name(text):
            return files.symbol(text)
        case Sum(((_, first), *rest)):
            total = _language(first)
            for sign, part in rest:
                total = files.call(sign, [(None, total), (None, _language(part))])
            return total
        case Call(function, args):
            names = [(None, files.symbol(name)) for name in function.split("::")]
            head = files.call("::", names) if names[1:] else function
            return files.call(head, [(k or None, _language(v)) for k, v in map(named, args)])
        case None:
            return pd.array([None], "boolean")
    return node
