"""Run `pytest` here. With R it compares live and keeps the record; without R it replays that."""

from pathlib import Path

import network
import numpy as np
import pytest

from rnnport import r
from rnnport.crosscheck import assert_agrees, source

HERE = Path(__file__).parent
in_r = source(HERE / "network.R", record=HERE / "network.jsonl")
iris = r.data("iris")
X = iris.iloc[:, :4].to_numpy() - 3
y = iris["Species"].cat.codes.to_numpy() + 1


@pytest.mark.parametrize("drop_rate", [0, 0.5])
def test_cost_and_gradient(drop_rate):
    r.set_seed(1)
    args = (in_r.new_layers(np.array([4, 8, 5, 3])), X, y, drop_rate)
    assert_agrees(in_r.cost_and_gradient, network.cost_and_gradient, args, seed=2)


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_training(seed):
    settings = {"hidden": np.array([8, 5]), "drop_rate": 0.2}
    assert_agrees(in_r.train, network.train, (X, y), settings, seed=seed)
