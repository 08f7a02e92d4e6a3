"""A model as the R lab holds one: a list of theta.h and theta.out."""

from collections.abc import Collection
from dataclasses import replace
from typing import TypeGuard

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rnnport.arrays import Array
from rnnport.checks import require_finite
from rnnport.estimators.encoder import ColumnEncoder
from rnnport.estimators.features import Features
from rnnport.estimators.model import Model
from rnnport.estimators.settings import Settings
from rnnport.estimators.targets import Classes
from rnnport.lab.functions import unroll
from rnnport.net.layout import Network
from rnnport.training.rows import Scaling

# R's sigmoid is exactly 1 past 36.7, and loses the order of close logits well before that.
SAFE_LOGIT = 10
PARTS = ("theta.h", "theta.out", "classes", "columns", "center", "scale")


def as_r_list(model: Model) -> dict[str, Array]:
    """For complete rows that are not scaled, as the lab's predict takes them."""
    network = model.network
    encoder = model.features.encoder
    if network.activations not in (("logistic",), ("tanh",)):
        raise ValueError(
            "the lab's predict takes one hidden layer of 'logistic' or 'tanh' units; this model "
            f"has the hidden layers {network.sizes[1:-1]} with {network.activations}"
        )
    hidden, out = network.matrices(model.theta.astype(float))
    if model.scaling is not None:
        hidden[1:] /= model.scaling.scale[:, None]
        hidden[0] -= model.scaling.mean @ hidden[1:]
    if network.activations == ("tanh",):  # tanh(z) = 2 sigmoid(2 z) - 1
        hidden *= 2
        out[0] -= out[1:].sum(axis=0)
        out[1:] *= 2
    if network.output == "softmax":
        # Softmax ignores a common shift, so move the largest possible logit to where R can tell.
        out[0] -= max(0, (out[0] + np.maximum(out[1:], 0).sum(axis=0)).max() - SAFE_LOGIT)
    width = encoder.width  # in a complete row, every mark is 0
    classes = np.array(model.target.names, object)
    parts = {"theta.h": hidden[: 1 + width].T, "theta.out": out.T, "classes": classes}
    names = model.features.inputs[:width] if encoder.encoding else encoder.names
    if names:
        parts["columns"] = np.array(names, object)
    return parts


def from_weights(theta_h: ArrayLike, theta_out: ArrayLike, classes: ArrayLike | None) -> Model:
    theta = unroll(theta_h, theta_out)
    n_hidden, n_columns = np.shape(theta_h)
    n_inputs = n_columns - 1
    n_class = np.shape(theta_out)[0]
    network = Network((n_inputs, n_hidden, n_class), ("logistic",), "logistic")
    labels = np.arange(1, n_class + 1) if classes is None else np.array(classes)
    if labels.shape != (n_class,) or len(set(labels)) != n_class:
        raise ValueError(f"theta_out calls for {n_class} different classes; got {labels}")
    settings = Settings((n_hidden,), "logistic", output="logistic", standardize=False)
    return Model(settings, Features(ColumnEncoder(n_inputs)), Classes(labels), network, theta)


def from_r_list(parts: object, ignore: Collection[str]) -> Model:
    if not isinstance(parts, dict) or not {"theta.h", "theta.out"} <= parts.keys():
        raise ValueError("it must hold a list with theta.h, theta.out and classes")
    parts = {name: part for name, part in parts.items() if name not in ignore and part is not None}
    unknown = [name for name in parts if name not in PARTS]
    if unknown:
        raise ValueError(
            f"its list holds {unknown}, which may say how rows are prepared. Only "
            f"{', '.join(PARTS)} are understood; to pass over the rest, give ignore={unknown}"
        )
    model = from_weights(parts["theta.h"], parts["theta.out"], parts.get("classes"))
    n_inputs = model.network.sizes[0]
    named = [part for part in (parts.get("center"), parts.get("scale")) if _is_named(part)]
    names = None
    if "columns" in parts:
        names = [str(name) for name in np.ravel(parts["columns"])]
    elif named:
        names = list(named[0].index)
    if names is not None and len(names) != n_inputs:
        raise ValueError(f"it names {len(names)} columns, but theta.h calls for {n_inputs}")
    model = replace(model, features=Features(ColumnEncoder(n_inputs, names)))
    if not parts.keys() & {"center", "scale"}:
        return model
    center = _by_column("center", parts.get("center", 0), names, n_inputs)
    scale = _by_column("scale", parts.get("scale", 1), names, n_inputs)
    if not scale.all():
        raise ValueError("its scale holds a 0")
    settings = replace(model.settings, standardize=True)
    return replace(model, settings=settings, scaling=Scaling(center, scale))


def _is_named(part: object) -> TypeGuard[pd.Series]:
    return isinstance(part, pd.Series) and all(isinstance(name, str) for name in part.index)


def _by_column(name: str, part: ArrayLike, names: list[str] | None, n_inputs: int) -> Array:
    if _is_named(part) and list(part.index) != names:
        if sorted(part.index) != sorted(names or ()):
            raise ValueError(f"its {name} is for the columns {list(part.index)}, not {names}")
        part = part[names]
    values = np.ravel(part)
    if values.dtype.kind not in "fiu" or len(values) not in (1, n_inputs):
        raise ValueError(f"its {name} must hold 1 or {n_inputs} numbers; got {values!s:.60}")
    values = np.full(n_inputs, values, float)
    require_finite(values, name)
    return values
