import io

import numpy as np
import pytest
from matplotlib.collections import LineCollection
from matplotlib.colors import to_hex

from rnnport import NetClassifier, NetRegressor, multinom, neuralnet, nnet, r, read_model
from rnnport.plots.network import NEGATIVE, POSITIVE, plot_network

IRIS = r.data("iris")
INPUTS, SPECIES = list(IRIS.columns[:4]), list(IRIS["Species"].cat.categories)
SMALL = {"hidden_layer_sizes": (2,), "alpha": 1.0, "max_iter": 5, "random_state": 0}


def drawn(figure):
    """The names, and the lines."""
    figure.savefig(io.BytesIO())
    (axes,) = figure.axes
    (lines,) = (c for c in axes.collections if isinstance(c, LineCollection))
    return [text.get_text() for text in axes.texts if text.get_text() != "bias"], lines


@pytest.mark.parametrize(
    ("fit", "outputs", "n_lines"),
    [
        (lambda: nnet("Species ~ .", IRIS, size=2, skip=True), SPECIES, 31),
        (lambda: nnet("Species ~ .", IRIS, size=0, skip=True), SPECIES, 15),
        (lambda: nnet(IRIS[INPUTS], IRIS["Petal.Width"], size=1), ["output 1"], 7),
        (lambda: multinom("Species ~ .", IRIS), SPECIES, 10),
        (lambda: multinom("Species == 'setosa' ~ . - 1", IRIS), ['Species == "setosa" = TRUE'], 4),
        (lambda: neuralnet("Species ~ .", IRIS, hidden=(2, 1), threshold=9), SPECIES, 19),
        (lambda: NetClassifier(**SMALL).fit(IRIS[INPUTS], IRIS["Species"]), SPECIES, 19),
        # A blend has 1,107 weights, of which 12 are 0.
        (lambda: NetClassifier(random_state=0).fit(IRIS[INPUTS], IRIS["Species"]), SPECIES, 1095),
        (lambda: NetRegressor(**SMALL).fit(IRIS[INPUTS], np.arange(150.0)), ["y"], 13),
    ],
)
def test_each_kind_has_its_names_and_a_line_for_each_weight(fit, outputs, n_lines):
    r.set_seed(1)
    names, lines = drawn(plot_network(fit()))
    assert (names, len(lines.get_segments())) == (INPUTS + outputs, n_lines)


def test_a_saved_model(tmp_path):
    multinom("Species ~ .", IRIS).to_rds(tmp_path / "fit.rds")
    assert drawn(plot_network(read_model(tmp_path / "fit.rds")))[0] == INPUTS + SPECIES


def test_a_line_shows_its_own_weights_sign_and_size():
    theta_h, theta_out = np.array([[0, 1, 0], [0, 0, 0]]), np.array([[0, 0, -3]])
    names, lines = drawn(plot_network(theta_h, theta_out, inputs=["$a^$", "b"]))
    assert names == ["$a^$", "b", "output 1"]
    assert [s.tolist() for s in lines.get_segments()] == [
        [[0, 0.75], [1, 0.75]],
        [[1, 0.25], [2, 0.5]],
    ]
    assert list(map(to_hex, lines.get_colors())) == [POSITIVE, NEGATIVE]
    assert lines.get_linewidths()[0] < lines.get_linewidths()[1]


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        ((np.ones((2, 500)), np.ones((1, 3))), {}, "too large"),
        ((np.ones((2, 5)), np.ones((1, 2))), {}, "cannot follow"),
        ((np.ones((2, 5)), np.ones((1, 3))), {"inputs": ["a"]}, "4 inputs"),
        (np.ones(13), {}, "roll"),
        (NetClassifier(), {}, "not fitted"),
    ],
)
def test_bad_input(model, options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        plot_network(model, **options)
