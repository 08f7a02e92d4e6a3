"""Permutation importance: how much worse a model gets when one column is shuffled."""

import numpy as np
lazy import pandas as pd

from rnnport.arrays import Array
from rnnport.estimators.assessment_metrics import loss
from rnnport.estimators.model import Model
from rnnport.estimators.origins import inputs_by_column
from rnnport.net.layout import Layer
from rnnport.net.operations import affine
from rnnport.net.propagation import Formulas, forward


def importance(
    model: Model, X: pd.DataFrame, actual: Array, n_draws: int, rng: np.random.Generator
) -> dict[str, float]:
    """The rise in the loss for each column, over about `n_draws` rows.

    Fewer rows than that are shuffled several times.
    """
    chosen = rng.permutation(len(X))[:n_draws]
    inputs = model.inputs(X.iloc[chosen])
    repeats = n_draws // len(chosen)
    rows = np.tile(np.arange(len(chosen)), repeats)
    donors = np.concatenate([rng.permutation(len(chosen)) for _ in range(repeats)])
    first, *rest = model.network.layers(model.theta)
    sums = affine(inputs, first)[rows]
    formulas = Formulas.named_by(model.network)

    def shuffled_loss(units: list[int]) -> float:
        # Only the change in these inputs goes through the first layer, so wide tables stay quick.
        part = inputs[:, units]
        layers = [Layer(sums, first.weights[units]), *rest]
        logits = forward(formulas, layers, part[donors] - part[rows])[1]
        return loss(actual[chosen][rows], model.answers(logits))

    intact = shuffled_loss([])
    by_column = inputs_by_column(model.features)
    return {name: shuffled_loss(units) - intact for name, units in by_column.items()}
