"""Models that cross between NetClassifier and the lab's R functions."""

import numpy as np
import pytest

from rnnport import NetClassifier, r
from rnnport.lab.experiment import Experiment


@pytest.mark.parametrize("output", ["logistic", "softmax"])
@pytest.mark.parametrize("activation", ["logistic", "tanh"])
def test_r_predicts_the_same_classes(R, r_lab, tmp_path, activation, output):
    cars = r.data("Cars93", "MASS")[["Type", "Price", "Weight", "DriveTrain", "Origin"]]
    X = cars.drop(columns="Type")
    model = NetClassifier(12, activation, output=output, alpha=0.01, random_state=0)
    if output == "softmax":  # a shift that changes nothing here, but saturates R's sigmoids
        model.fit(X, cars["Type"]).intercepts_[-1][:] += 50
    else:
        model.fit(X, cars["Type"])
    model.to_rds(tmp_path / "model.rds")
    theirs = R("""function(lab, path) {
        model <- readRDS(path)
        X <- model.matrix(~ Price + Weight + DriveTrain + Origin, MASS::Cars93)[, model$columns]
        lab$class_y(lab$predict(model$theta.h, model$theta.out, X), model$classes)$y_class
    }""")(r_lab.lab, str(tmp_path / "model.rds"))
    assert list(theirs) == list(model.predict(X))
    assert len(set(theirs)) == 6


def test_weights_trained_in_r_load(R, r_lab, tmp_path):
    run = r_lab.experiment(R("iris"), "Species", [], 1, 10, 1, "optim")
    R("""function(w, path) saveRDS(list(theta.h = matrix(w[1:50], 10),
        theta.out = matrix(w[-(1:50)], 3), classes = levels(iris$Species)), path)
    """)(r_lab._to_r(run["weights"]), str(tmp_path / "model.rds"))
    model = NetClassifier.from_rds(tmp_path / "model.rds")
    iris = Experiment.prepare(r.data("iris"), "Species")
    expected = np.array(iris.classes)[run["classes"].astype(int) - 1]
    np.testing.assert_array_equal(model.predict(iris.X), expected)
