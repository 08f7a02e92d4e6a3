"""caret's saved ``train`` objects: a formula, the preProcess steps and one of five networks."""

import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from rnnport.caret.control import prediction_bounds
from rnnport.caret.methods import METHODS, FinalModel
from rnnport.caret.model import CaretModel
from rnnport.caret.networks import AvNNetFit, PcaNNetFit
from rnnport.caret.preprocessor import TRANSFORMATIONS, PreProcessor
from rnnport.r.files import attributes, classes
from rnnport.r.formula import Encoding
from rnnport.r.formula.measures import measures_of
from rnnport.rmodels.neuralnet.fit import NeuralnetFit
from rnnport.serving.fields import (
    Saved,
    by_name,
    column_names,
    flag,
    floats,
    items,
    optional_table,
    sublist,
    texts,
)
from rnnport.serving.networks import read_neuralnet, read_nnet
from rnnport.serving.terms import encoding_of


def read_train(saved: Saved) -> CaretModel:
    (method,) = texts(saved["method"])
    if method not in METHODS:
        raise ValueError(
            f"caret's method {method!r} cannot be reproduced; {', '.join(METHODS)} can"
        )
    if "train.recipe" in classes(saved):
        raise ValueError("caret's train with a recipe cannot be reproduced; preProcess can")
    is_regression = texts(saved["modelType"]) == ["Regression"]
    final_fields = sublist(saved, "finalModel")
    levels = None if is_regression else texts(final_fields["obsLevels"])
    final = _final_model(method, final_fields, levels)
    preprocessor = _preprocessor(sublist(saved, "preProcess")) if saved.get("preProcess") else None
    training_rows = optional_table(saved, "trainingData")
    prototype = optional_table(saved, "ptype") if "ptype" in saved else training_rows
    measures = measures_of(prototype)
    encoding = None
    if "train.formula" in classes(saved):
        encoding = replace(_formula(saved), measures=measures)
    elif not isinstance(final, NeuralnetFit) and final.encoding:
        final.encoding = replace(final.encoding, measures=measures)
    bounds = _bounds(saved) if is_regression else (-math.inf, math.inf)
    model = CaretModel(
        method=method,
        levels=levels,
        ordered=_is_ordered(training_rows),
        results=optional_table(saved, "results"),
        bestTune=optional_table(saved, "bestTune"),
        finalModel=final,
        preProcess=preprocessor,
        trainingData=training_rows if len(training_rows) else None,
        encoding=encoding,
        predictors=column_names(prototype) or [],
        measures=measures,
        bounds=bounds,
    )
    model.predictor()  # so that parts which do not fit together are refused now
    return model


def _is_ordered(training_rows: pd.DataFrame) -> bool:
    return bool(getattr(training_rows.dtypes.get(".outcome"), "ordered", False))


def _formula(saved: Saved) -> Encoding:
    # caret drops each column with this word in its name, so coefnames then lacks some.
    if any("Intercept" in label for label in texts(attributes(saved["terms"])["term.labels"])):
        saved = {name: saved[name] for name in saved if name != "coefnames"}
    return encoding_of(saved, intercept=False)


def _final_model(method: str, saved: Saved, levels: list[str] | None) -> FinalModel:
    if method == "neuralnet":
        return read_neuralnet(saved)
    if method in ("nnet", "multinom"):
        fit = read_nnet(saved)
        if fit.encoding is None or bool(levels) != bool(fit.lev):
            raise ValueError("its finalModel has no formula, or not the same kind of outcome")
        return fit
    encoding = encoding_of(saved, intercept=False)
    names = texts(saved.get("names")) or encoding.columns[encoding.intercept :]
    if method == "pcaNNet":
        pc = _preprocessor(sublist(saved, "pc"))
        network = read_nnet(sublist(saved, "model"))
        return PcaNNetFit(encoding=encoding, names=names, lev=levels, pc=pc, model=network)
    members = {str(k): member for k, member in enumerate(items(saved["model"]), 1)}
    return AvNNetFit(
        encoding=encoding,
        names=names,
        lev=levels,
        model=[read_nnet(sublist(members, number)) for number in members],
        bag=flag(saved, "bag"),
        seeds=floats(saved.get("seeds", [])).astype(int).tolist(),
    )


def _preprocessor(saved: Saved) -> PreProcessor:
    method = {step: texts(columns) for step, columns in sublist(saved, "method").items()}
    for step in method:
        if step not in (*TRANSFORMATIONS, "ignore", "remove"):
            known = ", ".join(TRANSFORMATIONS)
            raise ValueError(f"the preProcess step {step!r} cannot be reproduced; {known} can")
    wildcards = sublist(saved, "wildcards").values() if saved.get("wildcards") else ()
    if any(map(texts, wildcards)):
        raise ValueError("preProcess steps on the components (_PC_) cannot be reproduced")
    n_rows, n_columns = floats(saved["dim"]).astype(int).tolist()
    low, high = floats(saved.get("rangeBounds", [0, 1])).tolist()
    fitted = PreProcessor(
        method=method,
        dim=(n_rows, n_columns),
        thresh=floats(saved["thresh"]).item(),
        k=int(floats(saved["k"]).item()),
        rangeBounds=(low, high),
    )
    for step, field in (("center", "mean"), ("scale", "std"), ("medianImpute", "median")):
        if method.get(step):
            setattr(fitted, field, pd.Series(by_name(saved[field])))
    if method.get("BoxCox"):
        _read_box_cox(fitted, sublist(saved, "bc"))
    if method.get("YeoJohnson"):
        fitted.yj = _yeo_johnson_powers(saved.get("yj"))
    if method.get("range"):
        fitted.ranges = pd.DataFrame(saved["ranges"], dtype=float)
    if method.get("knnImpute"):
        if 'UseMethod("mean")' not in str(saved["knnSummary"]):
            raise ValueError("its knnSummary is R code; only the mean can be reproduced")
        fitted.data = pd.DataFrame(saved["data"], dtype=float)
    if method.get("pca"):
        fitted.rotation = pd.DataFrame(saved["rotation"], dtype=float)
        fitted.pcaComp = None if saved.get("pcaComp") is None else fitted.numComp
    return fitted


def _read_box_cox(fitted: PreProcessor, saved: Saved) -> None:
    powers = {}
    for column in fitted.method["BoxCox"]:
        fields = sublist(saved, column)
        powers[column] = pd.Series(fields["lambda"]).to_numpy(float, na_value=np.nan).item()
        fitted.fudge = floats(fields.get("fudge", fitted.fudge)).item()
    fitted.bc = pd.Series(powers)


def _yeo_johnson_powers(saved: object) -> pd.Series:
    """With a formula caret estimates none, and so predicts without this step."""
    if isinstance(saved, Mapping) and len(saved):
        raise ValueError("its YeoJohnson step is in an older format, which cannot be read")
    return pd.Series(by_name(saved) if isinstance(saved, pd.Series) else {}, dtype=float)


def _bounds(saved: Saved) -> tuple[float, float]:
    control = sublist(saved, "control") if saved.get("control") else {}
    given = pd.Series(control.get("predictionBounds", [])).tolist()
    return prediction_bounds(given, floats(saved.get("yLimits")).ravel().tolist())
