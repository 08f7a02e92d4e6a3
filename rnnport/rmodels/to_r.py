"""A fit of nnet or multinom, as the list that R's own methods expect."""

import os
from functools import partial, reduce

import numpy as np
import pandas as pd

from rnnport.r import files
from rnnport.r.factors import NA_LEVEL
from rnnport.r.formula import Encoding
from rnnport.r.formula.arguments import named
from rnnport.r.formula.syntax import Call, Name, Node, Sum, call, deparse, parse
from rnnport.r.formula.terms import contrast_flags
from rnnport.r.formula.variables import Variable
from rnnport.rmodels.multinom.fit import MultinomFit
from rnnport.rmodels.nnet.fit import NnetFit


def write_fit(fit: NnetFit, path: str | os.PathLike[str]) -> None:
    fields: dict[str, object] = {
        "n": np.array(fit.n, float),
        "nunits": fit.nunits,
        "nconn": fit.nconn.astype(float),
        "conn": fit.conn.astype(float),
        "nsunits": fit.nsunits,
        "decay": np.array(fit.decay, float, ndmin=1),
        "entropy": fit.entropy,
        "softmax": fit.softmax,
        "censored": fit.censored,
        "value": fit.value,
        "wts": fit.wts,
        "convergence": fit.convergence,
        "fitted.values": _matrix(fit.fitted_values),
        "residuals": _matrix(fit.residuals),
        "lev": _strings(fit.lev),
        "call": _language(made_by) if isinstance(made_by := _parsed(fit.call), Call) else None,
        "Hessian": None if fit.Hessian is None else _matrix(pd.DataFrame(fit.Hessian)),
    }
    kind = ["nnet"]
    if fit.encoding:
        kind.insert(0, "multinom" if isinstance(fit, MultinomFit) else "nnet.formula")
        fields |= _formula_fields(fit, fit.encoding)
    if isinstance(fit, MultinomFit):
        fields |= _multinom_fields(fit)
    present = {name: value for name, value in fields.items() if value is not None}
    files.write_rds(files.with_attributes(present, {"class": _strings(kind)}), path)


def _multinom_fields(fit: MultinomFit) -> dict[str, object]:
    has_information = fit.Hessian is not None or fit.x is not None
    return {
        "lev": None if fit.response_class.startswith("nmatrix") and fit.lab else _strings(fit.lev),
        "lab": _strings(fit.lab),
        "weights": None if fit.weights is None else fit.weights.reshape(-1, 1),
        "deviance": fit.deviance,
        "rank": fit.rank,
        "vcoefnames": _strings(fit.vcoefnames),
        "edf": float(fit.edf),
        "AIC": fit.AIC,
        # Without it, R's summary would look for the training data.
        "Hessian": _matrix(fit.information) if has_information else None,
    }


def _formula_fields(fit: NnetFit, encoding: Encoding) -> dict[str, object]:
    written = [_parsed(variable.label) for variable in encoding.variables]
    response = _parsed(fit.response_label)
    keys = [n.text if isinstance(n, Name) else deparse(n) for n in (response, *written)]
    labels = [fit.response_label, *(variable.label for variable in encoding.variables)]
    # 1 where a variable takes contrasts, and 2 where it takes a column for every level.
    codes = np.zeros((len(labels), len(encoding.terms)), np.int32)
    flags = contrast_flags(encoding.terms, [True] * len(written), intercept=True)
    for t, (term, row) in enumerate(zip(encoding.terms, flags, strict=True)):
        codes[np.add(term, 1), t] = np.where(row, 1, 2)
    parts = [
        ("+", reduce(partial(call, ":"), [written[v] for v in term])) for term in encoding.terms
    ]
    parts += [("+", written[v]) for v in encoding.offsets]
    right = Sum((*(parts or [("+", 1.0)]), *[("-", 1.0)] * (not encoding.intercept)))
    notes = {
        "variables": _language(call("list", response, *written)),
        "factors": _matrix(pd.DataFrame(codes, labels, encoding.term_labels))
        if codes.size
        else codes.ravel(),
        "term.labels": _strings(encoding.term_labels),
        "order": np.array([len(term) for term in encoding.terms], np.int32),
        "offset": np.array(encoding.offsets, np.int32) + 2 if encoding.offsets else None,
        "intercept": int(encoding.intercept),
        "response": 1,
        "class": _strings(["terms", "formula"]),
        ".Environment": files.GLOBAL_ENV,
        "predvars": _language(call("list", response, *(v.node for v in encoding.variables))),
        "dataClasses": pd.Series([fit.response_class, *map(_class, encoding.variables)], keys),
    }
    factors = {key: v for key, v in zip(keys[1:], encoding.variables, strict=True) if v.levels}
    contrasts = {
        key: kind if isinstance(kind, str) else _matrix(kind.reset_index(drop=True))
        for key, kind in zip(factors, (fit.contrasts or {}).values(), strict=True)
    }
    omitted = np.array(fit.omitted + 1, np.int32)
    return {
        "terms": files.with_attributes(
            _language(call("~", response, right)), {k: v for k, v in notes.items() if v is not None}
        ),
        "coefnames": _strings(fit.coefnames),
        "contrasts": contrasts or None,
        "xlevels": {key: _strings(v.levels) for key, v in factors.items() if v.kind != "logical"},
        "na.action": files.with_attributes(omitted, {"class": "omit"}) if len(omitted) else None,
    }


def _class(variable: Variable) -> str:
    """As in R's dataClasses, against which R checks new rows."""
    if variable.kind == "number":
        return f"nmatrix.{len(variable.names)}" if variable.names else "numeric"
    return {"text": "character", "factor": "factor", "logical": "logical"}.get(
        variable.kind, "other"
    )


def _strings(words: list[str] | None) -> object:
    if words is None:
        return None
    return pd.array([None if word is NA_LEVEL else word for word in words], "string")


def _matrix(table: pd.DataFrame | None) -> object:
    if table is None:
        return None
    names = [
        None if isinstance(a, pd.RangeIndex) else _strings(list(map(str, a))) for a in table.axes
    ]
    return files.with_attributes(table.to_numpy(), {"dimnames": names})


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
