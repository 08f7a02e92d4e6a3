"""Models that cross between NetClassifier and the lab's R functions."""

import numpy as np
import pytest

from rnnport import NetClassifier, r
from rnnport.lab.experiment import Experiment


@pytest.mark.parametrize("output", ["logistic", "softmax"])
@pytest.mark.parametrize("activation", ["logistic", "tanh"])
def test_r_predicts_the_same_classes(R, r_lab, tmp_path, activation, output):
    cars = r.data("Cars93", "MASS")
    X = cars[["Price", "Weight", "DriveTrain", "Origin", "Luggage.room"]]  # the last has gaps
    model = NetClassifier(12, activation, output=output, alpha=0.01, random_state=0)
    if output == "softmax":  # a shift that changes nothing here, but saturates R's sigmoids
        model.fit(X, cars["Type"]).intercepts_[-1][:] += 50
    else:
        model.fit(X, cars["Type"])
    model.to_rds(tmp_path / "model.rds")
    X_in_r = R("""function(path) model.matrix(
        ~ Price + Weight + DriveTrain + Origin + Luggage.room,
        model.frame(~ ., MASS::Cars93, na.action = na.pass))[, readRDS(path)$columns]
    """)(str(tmp_path / "model.rds"))
    whole = X.notna().all(axis=1)
    saved = r.read_rds(tmp_path / "model.rds")
    rows = np.reshape(list(X_in_r), (-1, len(X))).T[whole]
    codes = r_lab.predict(saved["theta.h"], saved["theta.out"], rows)
    theirs, X = np.asarray(saved["classes"])[np.ravel(codes).astype(int) - 1], X[whole]
    assert list(theirs) == list(model.predict(X))
    assert len(set(theirs)) >= 5  # every van lacks its luggage room


def test_weights_trained_in_r_load(R, r_lab, tmp_path):
    r.set_seed(1)
    run = r_lab[".experiment"](r.data("iris"), "Species", 10, 1.0, "optim", 100)
    r.write_rds(np.asarray(run["weights"]), tmp_path / "weights.rds")
    R("""function(from, to) { w <- readRDS(from); saveRDS(list(theta.h = matrix(w[1:50], 10),
        theta.out = matrix(w[-(1:50)], 3), classes = levels(iris$Species)), to) }
    """)(str(tmp_path / "weights.rds"), str(tmp_path / "model.rds"))
    model = NetClassifier.from_rds(tmp_path / "model.rds")
    iris = Experiment.prepare(r.data("iris"), "Species")
    expected = np.array(iris.classes)[np.ravel(run["classes"]).astype(int) - 1]
    np.testing.assert_array_equal(model.predict(iris.X), expected)


@pytest.fixture
def saved(R, tmp_path):
    """Saves random weights with more parts, where `x` is scale(iris[1:4])."""

    def save(parts):
        R(f"""function(path) {{
            set.seed(1); x <- scale(iris[1:4])
            center <- attr(x, "scaled:center"); spread <- attr(x, "scaled:scale")
            saveRDS(list(theta.h = matrix(rnorm(30), 6), theta.out = matrix(rnorm(21), 3), {parts}),
                    path)
        }}""")(str(tmp_path / "model.rds"))
        return tmp_path / "model.rds"

    return save


@pytest.mark.parametrize(
    ("parts", "prepared"),
    [
        ("center = center, scale = spread", "scale(iris[1:4])"),
        ("center = unname(center)", "scale(iris[1:4], scale = FALSE)"),
        ("scale = 10", "as.matrix(iris[1:4]) / 10"),
        ("center = rev(center), scale = spread, columns = names(center)", "scale(iris[1:4])"),
    ],
)
@pytest.mark.filterwarnings("ignore:X has feature names")
def test_center_and_scale_beside_the_weights_are_used(R, saved, parts, prepared):
    path = saved(parts)
    plain = NetClassifier.from_rds(path, ignore=["center", "scale", "columns"])
    expected = plain.predict_proba(np.reshape(list(R(prepared)), (4, -1)).T)
    found = NetClassifier.from_rds(path).predict_proba(r.data("iris").iloc[:, :4])
    np.testing.assert_allclose(found, expected, rtol=1e-14)


@pytest.mark.parametrize(
    ("parts", "message"),
    [
        ("mu = center, sd = spread", r"ignore=\['mu', 'sd'\]"),
        ("center = TRUE", "center must hold 1 or 4 numbers"),
        ("scale = 1:3", "scale must hold 1 or 4 numbers"),
        ("scale = 0", "holds a 0"),
        ("center = center, columns = letters[1:4]", "center is for the columns"),
        ("columns = 'a'", "names 1 columns"),
    ],
)
def test_other_parts_are_refused(saved, parts, message):
    with pytest.raises(ValueError, match=message):
        NetClassifier.from_rds(saved(parts))


def test_a_labelled_target_predicts_its_labels(R, tmp_path):
    R("""function(path) saveRDS(transform(iris, Species = haven::labelled(
        as.integer(Species), c(setosa = 1L, versicolor = 2L, virginica = 3L))), path)
    """)(str(tmp_path / "iris.rds"))
    frame = r.read_rds(tmp_path / "iris.rds")
    X, y = frame.drop(columns="Species"), frame["Species"]
    model = NetClassifier(alpha=1, random_state=0).fit(X, y)
    assert model.predict(X[:1]).tolist() == ["setosa"]
    assert model.score(X, y) > 0.95
