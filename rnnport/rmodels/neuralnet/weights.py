"""R's flat list of a neuralnet's weights: their names, their starts and which are fixed."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from rnnport.arrays import Array
from rnnport.checks import numeric, require_finite
from rnnport.net.layout import Network


def fixed_weights(
    network: Network, exclude: ArrayLike | None, constants: ArrayLike | None
) -> tuple[Array, Array]:
    """The places in R's list of the weights that are not trained, from 0, and their values."""
    given = np.atleast_1d(numeric(() if exclude is None else exclude, "exclude"))
    cells = [
        (layer, row + 1, column + 1)
        for layer, (n_in, n_out) in enumerate(pairwise(network.sizes), 1)
        for column in range(n_out)
        for row in range(1 + n_in)
    ]
    keys = cells if given.ndim == 2 else [(k + 1,) for k in range(len(cells))]
    place = {key: k for k, key in enumerate(keys)}
    wanted = [tuple(np.atleast_1d(key).tolist()) for key in given]
    if not set(wanted) < place.keys() or len(set(wanted)) < len(wanted):
        raise ValueError(
            f"exclude must name some of the {len(cells)} weights, each once, by position or as "
            f"rows of (layer, row, column), counting from 1; got {exclude!r:.60}"
        )
    fixed = np.array([place[key] for key in wanted], int)
    values = numeric(() if constants is None else constants, "constant_weights").ravel("F")
    require_finite(values, "constant_weights")
    if len(values) > len(fixed):
        raise ValueError(f"there are {len(values)} constant_weights for {len(fixed)} in exclude")
    values = np.pad(values, (0, len(fixed) - len(values)))
    return (np.sort(fixed) if given.ndim == 2 else fixed), values


def _unlisted(values: ArrayLike) -> Array:
    """R's ``unlist``, so that one fit's weights can start another."""
    if isinstance(values, list | tuple):
        return np.concatenate([np.empty(0), *map(_unlisted, values)])
    return numeric(values, "startweights").ravel("F")


def given_starts(startweights: ArrayLike | None, n: int, rep: int) -> Array:
    """A row of n for each of the first repetitions. The others draw their own."""
    values = _unlisted(() if startweights is None else startweights)[: n * rep]
    require_finite(values, "startweights")
    if len(values) % n:
        raise ValueError(f"startweights needs {n} values for each repetition; got {len(values)}")
    return values.reshape(-1, n)


def weight_names(inputs: list[str], hidden: Sequence[int], outputs: list[str]) -> list[str]:
    inner = [[f"{layer}layhid{k + 1}" for k in range(n)] for layer, n in enumerate(hidden, 1)]
    return [
        f"{source}.to.{receiver}"
        for sources, receivers in pairwise([inputs, *inner, outputs])
        for receiver in receivers
        for source in ("Intercept", *sources)
    ]
