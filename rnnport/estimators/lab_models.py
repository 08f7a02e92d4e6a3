"""A model as the R lab holds one: theta.h and theta.out, for features that are not scaled."""

from typing import Any

import numpy as np

from rnnport.arrays import Array

# R's sigmoid is exactly 1 past 36.7, and loses the order of close logits well before that.
SAFE_LOGIT = 10


def lab_weights(model: Any) -> tuple[Array, Array]:
    network = model.network_
    if network.activations not in (("logistic",), ("tanh",)):
        raise ValueError(
            "the lab's predict takes one hidden layer of 'logistic' or 'tanh' units; this model "
            f"has the hidden layers {network.sizes[1:-1]} with {network.activations}"
        )
    hidden, out = network.matrices(model.theta_.astype(float))
    if model.scaling_ is not None:
        hidden[1:] /= model.scaling_.scale[:, None]
        hidden[0] -= model.scaling_.mean @ hidden[1:]
    if network.activations == ("tanh",):  # tanh(z) = 2 sigmoid(2 z) - 1
        hidden *= 2
        out[0] -= out[1:].sum(axis=0)
        out[1:] *= 2
    if network.output == "softmax":
        # Softmax ignores a common shift, so move the largest possible logit to where R can tell.
        out[0] -= max(0, (out[0] + np.maximum(out[1:], 0).sum(axis=0)).max() - SAFE_LOGIT)
    return hidden.T, out.T


def as_r_list(model: Any) -> dict[str, Any]:
    from rnnport.r.factors import level_text

    theta_h, theta_out = lab_weights(model)
    classes = np.array([level_text(label) for label in model.classes_], object)
    parts = {"theta.h": theta_h, "theta.out": theta_out, "classes": classes}
    if model.encoding_ is not None:
        parts["columns"] = np.array(model.encoding_.columns[model.encoding_.intercept :], object)
    elif hasattr(model, "feature_names_in_"):
        parts["columns"] = model.feature_names_in_
    return parts
