"""caret's train objects: a formula, then centring and scaling, then an nnet or multinom fit."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from rnnport.arrays import Array
from rnnport.checks import choice
from rnnport.r.files import classes
from rnnport.r.formula import Encoding
from rnnport.rmodels.nnet.fit import NnetFit, choose_classes
from rnnport.serving.fields import Saved, by_name, column_names, floats, sublist, texts
from rnnport.serving.networks import read_nnet
from rnnport.serving.terms import encoding_of

STEPS = ("center", "scale", "range")
NO_STEPS = ("ignore", "remove")  # finalModel was fitted without the columns removed

Step = dict[str, tuple[float, float, float]]  # a column x becomes (x - a) / b + c


@dataclass(kw_only=True, eq=False, repr=False)
class Train:
    method: str
    finalModel: NnetFit
    formula: Encoding | None  # None if train was given x and y
    steps: list[Step]
    levels: list[str] | None  # None for regression
    bounds: tuple[float, float]

    @property
    def encoding(self) -> Encoding:
        """What reads the raw columns."""
        encoding = self.formula or self.finalModel.encoding
        assert encoding, "caret fits its final model by a formula"
        return encoding

    def outputs(self, newdata: pd.DataFrame) -> Array:
        """The final network's outputs, with NaN for an incomplete row."""
        if self.formula:
            names = self.formula.columns[self.formula.intercept :]
            frame = pd.DataFrame(self.formula.design(newdata), columns=names, copy=False)
        else:
            self.encoding.faults(newdata)  # raises for an absent column or a wrong type
            frame = newdata.copy(deep=False)
        for step in self.steps:
            for name, (a, b, c) in step.items():
                frame[name] = (frame[name].to_numpy(float, na_value=np.nan) - a) / b + c
        return np.clip(self.finalModel.outputs(frame), *self.bounds)

    def predict(self, newdata: pd.DataFrame, type: str = "raw") -> pd.Series | pd.DataFrame:
        """Classes or numbers; or with ``type="prob"``, a probability for each class.

        As in R, a model fitted by a formula drops incomplete rows. The index shows those kept.
        """
        type = choice(type, "type", ("raw", "prob"), partial=True)
        if type == "prob" and self.levels is None:
            raise ValueError("this model predicts numbers, so it has no probabilities")
        outputs, index = self.outputs(newdata), newdata.index
        if self.formula:
            kept = ~np.isnan(outputs).any(axis=1)
            outputs, index = outputs[kept], index[kept]
        if self.levels is None:
            return pd.Series(outputs[:, 0], index)
        if type == "raw":
            return pd.Series(choose_classes(outputs, self.levels), index)
        return pd.DataFrame(probabilities(outputs), index, self.levels)

    def __repr__(self) -> str:
        return f"caret's train, by {self.method}, around\n{self.finalModel!r}"


def probabilities(outputs: Array) -> Array:
    """A column for each class. With two classes, the one output is the second's."""
    return np.hstack([1 - outputs, outputs]) if outputs.shape[1] == 1 else outputs


def read_train(saved: Saved) -> Train:
    (method,) = texts(saved["method"])
    if method not in ("nnet", "multinom"):
        raise ValueError(f"caret's method {method!r} cannot be reproduced; nnet and multinom can")
    if "train.recipe" in classes(saved):
        raise ValueError("a recipe cannot be reproduced; train with a formula and preProcess")
    final = read_nnet(sublist(saved, "finalModel"))
    is_regression = texts(saved["modelType"]) == ["Regression"]
    if final.encoding is None or not (is_regression or final.lev):
        raise ValueError("its finalModel has no formula or no classes")
    steps = _steps(sublist(saved, "preProcess"), final.encoding) if saved.get("preProcess") else []
    has_formula = "train.formula" in classes(saved)
    return Train(
        method=method,
        finalModel=final,
        formula=encoding_of(saved, intercept=False) if has_formula else None,
        steps=steps,
        levels=None if is_regression else final.lev,
        bounds=_bounds(saved) if is_regression else (-np.inf, np.inf),
    )


def _steps(saved: Saved, encoding: Encoding) -> list[Step]:
    columns = {step: texts(names) for step, names in sublist(saved, "method").items()}
    for step in columns.keys() - {*STEPS, *NO_STEPS}:
        raise ValueError(
            f"the preProcess step {step!r} cannot be reproduced; {', '.join(STEPS)} can"
        )
    steps: list[Step] = []
    if columns.get("center"):
        means = by_name(saved["mean"])
        steps.append({name: (means[name], 1, 0) for name in columns["center"]})
    if columns.get("scale"):
        deviations = by_name(saved["std"])
        steps.append({name: (0, deviations[name], 0) for name in columns["scale"]})
    if columns.get("range"):
        low, high = floats(saved.get("rangeBounds", [0, 1]))
        names, ranges = column_names(saved["ranges"]) or (), floats(saved["ranges"])
        starts, spans = ranges[0], (ranges[1] - ranges[0]) / (high - low)
        ranged = {n: (a, b, low) for n, a, b in zip(names, starts, spans, strict=True)}
        steps.append({name: ranged[name] for name in columns["range"]})
    return [{name: step[name] for name in step if name in encoding.inputs} for step in steps]


def _bounds(saved: Saved) -> tuple[float, float]:
    """predictionBounds holds two numbers or NA, or two logicals that stand for yLimits."""
    control = sublist(saved, "control") if saved.get("control") else {}
    given = pd.Series(control.get("predictionBounds", [False, False]))
    ends = given.to_numpy(float, na_value=np.nan)
    if given.dtype.kind == "b":
        ends = np.where(ends == 1, floats(saved["yLimits"]), np.nan)
    low, high = np.where(np.isnan(ends), [-np.inf, np.inf], ends)
    return low, high
