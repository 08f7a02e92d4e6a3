import numpy as np
import pytest
from sklearn.metrics import log_loss
from sklearn.neural_network import MLPClassifier

from rnnport import NetClassifier
from rnnport.training.monitor import Monitor

SOLVERS = ["adam", "sgd", "bfgs", "nlminb", "lbfgs"]


def net(**settings):
    return NetClassifier(**{"hidden_layer_sizes": 8, "alpha": 2, "random_state": 0} | settings)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(
    "rule", [{"solver": "adam"}, {"solver": "sgd"}, {"solver": "sgd", "nesterovs_momentum": False}]
)
@pytest.mark.parametrize("batch", [40, 150])
def test_steps_are_scikit_learns_with_the_short_batch_kept(iris, rule, batch):
    common = {"alpha": 0, "batch_size": batch, "shuffle": False, "max_iter": 5, **rule}
    common |= {"hidden_layer_sizes": (6, 5), "activation": "tanh", "epsilon": 0.1}
    theirs = MLPClassifier(warm_start=True, random_state=0, **common).fit(*iris)
    layers = zip(theirs.intercepts_, theirs.coefs_, strict=True)
    start = np.concatenate([np.vstack(layer).ravel() for layer in layers])
    ours = net(init=start, standardize=False, **common).fit(*iris)
    for a, b in zip(ours.coefs_, theirs.fit(*iris).coefs_, strict=True):
        np.testing.assert_allclose(a, b, rtol=0, atol=1e-10)


def test_the_penalty_is_over_the_whole_set_whatever_the_batch():
    X, y = np.zeros((100, 1)), np.arange(100) % 2
    settings = {"solver": "sgd", "momentum": 0, "learning_rate_init": 0.1, "standardize": False}
    model = net(hidden_layer_sizes=(), init=np.ones(4), alpha=5, batch_size=10, **settings)
    model.set_params(max_iter=1).fit(X, y)
    np.testing.assert_allclose(model.coefs_[0], (1 - 0.1 * 5 / 100) ** 10, rtol=1e-14)


@pytest.mark.parametrize("solver", SOLVERS)
def test_each_solver_learns_and_repeats_itself(iris, solver):
    settings = {"solver": solver, "learning_rate_init": 0.02, "batch_size": 32, "max_iter": 60}
    first, again = (net(**settings).fit(*iris) for _ in range(2))
    assert first.score(*iris) > 0.95
    assert first.loss_curve_[-1] < first.loss_curve_[0] / 2
    np.testing.assert_array_equal(first.theta_, again.theta_)
    assert not np.array_equal(first.theta_, net(**settings, random_state=1).fit(*iris).theta_)


@pytest.mark.parametrize("solver", ["adam", "sgd"])
@pytest.mark.parametrize("batch", [32, "full"])
def test_float32_stays_and_every_epoch_runs(iris, solver, batch):
    X = iris[0].astype(np.float32)
    model = net(solver=solver, batch_size=batch, keep_prob=0.7, max_iter=40, tol=9).fit(X, iris[1])
    assert model.theta_.dtype == model.predict_proba(X).dtype == np.float32
    assert model.n_iter_ == len(model.history_["accuracy"]) == 40
    np.testing.assert_array_equal(model.predict_proba(X), model.predict_proba(X))


@pytest.mark.parametrize("solver", SOLVERS)
def test_early_stopping_restores_the_best_weights(solver):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(120, 20))
    y = X[:, 0] + rng.normal(size=120) > 0
    model = net(solver=solver, alpha=0, early_stopping=True, learning_rate_init=0.05, tol=0)
    model.set_params(n_iter_no_change=5).fit(X[:60], y[:60], validation_data=(X[60:], y[60:]))
    curve, best = model.history_["validation_cost"], model.best_iteration_
    assert len(curve) == best + 6  # as in MLPClassifier, it waits more than n_iter_no_change
    assert log_loss(y[60:], model.predict_proba(X[60:])) == pytest.approx(min(curve), rel=1e-12)
    assert model.score(X[60:], y[60:]) == model.history_["validation_accuracy"][best - 1]


def test_a_validation_fraction_of_0_holds_nothing_out(iris):
    whole, zero = (net(validation_fraction=share, max_iter=3).fit(*iris) for share in (None, 0))
    np.testing.assert_array_equal(zero.theta_, whole.theta_)


def test_rows_held_out_do_not_reach_the_scaling():
    X, y = 2.0 ** np.arange(20)[:, None], np.arange(20) % 2
    model = net(validation_fraction=0.2, max_iter=2).fit(X, y)
    # Each row is one bit of the sum.
    assert round(model.scaling_.mean[0] * 16).bit_count() == 16
    assert "validation_accuracy" in model.history_


@pytest.mark.parametrize("solver", ["sgd", "lbfgs"])
def test_weights_are_repeated_rows(iris, solver):
    X, y = iris
    counts = np.arange(150) % 3
    model = net(activation="tanh", solver=solver, batch_size="full", max_iter=8)
    repeats = counts * np.where(y == "setosa", 2, 1)
    repeated = model.fit(X.repeat(repeats, axis=0), y.repeat(repeats)).theta_
    weighted = model.set_params(class_weight={"setosa": 2}).fit(X, y, counts).theta_
    np.testing.assert_allclose(weighted, repeated, rtol=0, atol=1e-12)


def test_weights_that_sum_to_1_do_not_strengthen_the_penalty(iris):
    plain = net(activation="tanh", max_iter=8).fit(*iris).theta_
    shares = net(activation="tanh", max_iter=8).fit(*iris, np.full(150, 1 / 150)).theta_
    np.testing.assert_allclose(shares, plain, rtol=0, atol=1e-12)


def test_the_defaults_learn_from_four_rows():
    X, y = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]
    assert NetClassifier(random_state=0).fit(X, y).predict(X).tolist() == y


def test_float32_beside_factors_stays(mixed):
    X = mixed[0].astype(dict.fromkeys(mixed[0].columns[:4], np.float32))
    assert net(solver="adam", max_iter=1).fit(X, mixed[1]).theta_.dtype == np.float32


@pytest.mark.parametrize("solver", ["adam", "lbfgs"])
def test_balanced_weights_even_out_the_classes(solver):
    X, y = np.zeros((400, 1)), np.arange(400) < 40
    model = net(solver=solver, learning_rate_init=0.01, class_weight="balanced").fit(X, y)
    assert model.predict_proba(X[:1])[0, 1] == pytest.approx(0.5, abs=0.02)


def test_partial_fit_goes_on_where_it_left_off(iris):
    X, y = iris
    whole, stepped = (net(solver="adam", batch_size=32, keep_prob=0.8, max_iter=4) for _ in "ab")
    with pytest.raises(ValueError, match="classes must be passed"):
        stepped.partial_fit(X, y)
    for _ in range(4):
        stepped.partial_fit(X, y, classes=np.unique(y))
    np.testing.assert_array_equal(stepped.theta_, whole.fit(X, y).theta_)
    assert stepped.history_ == whole.history_
    with pytest.raises(ValueError, match="'rose', which is not among"):
        stepped.partial_fit(X[:1], ["rose"])


def test_partial_fit_on_a_stream(iris):
    X, y = iris
    model = net(learning_rate_init=0.02)
    for rows in np.split(np.random.default_rng(0).permutation(150), 10) * 20:
        model.partial_fit(X[rows], y[rows], classes=["virginica", "setosa", "versicolor"])
    assert model.score(X, y) > 0.93


def test_partial_fit_from_a_single_row(iris):
    X, y = iris
    model = net(learning_rate_init=0.01, alpha="auto")
    for k in np.tile(np.random.default_rng(0).permutation(150), 4):
        model.partial_fit(X[[k]], y[[k]], classes=np.unique(y))
    assert model.score(X, y) > 0.85


@pytest.mark.parametrize(("batch", "n_samples"), [(300, None), (20, 300)])
def test_reshuffled_passes_keep_the_penalty_of_the_training_set(tmp_path, batch, n_samples):
    rng, sizes = np.random.default_rng(0), []
    X, y = np.zeros((300, 1)), np.arange(300) % 2
    settings = {"solver": "sgd", "momentum": 0, "learning_rate_init": 0.1, "standardize": False}
    model = net(hidden_layer_sizes=(), init=np.ones(4), alpha=5, batch_size="full", **settings)
    for _ in range(2):
        while len(sizes) * 120 + 120 > getattr(model, "n_iter_", 0):
            for rows in rng.permutation(300).reshape(-1, batch):
                model.partial_fit(X[rows], y[rows], [0, 1], n_samples=n_samples)
        model.save(tmp_path / "m")
        sizes.append((tmp_path / "m").stat().st_size)
    # X is 0, so nothing but the penalty moves these weights.
    np.testing.assert_allclose(model.coefs_[0], (1 - 0.1 * 5 / 300) ** 240, rtol=1e-13)
    assert sizes[1] < 1.05 * sizes[0]
    assert (len(model.loss_curve_), NetClassifier.load(tmp_path / "m").n_iter_) == (240, 240)


@pytest.mark.parametrize("fault", ["diverges", "label", "infinite"])
def test_a_partial_fit_that_fails_changes_nothing(iris, fault):
    X, y = iris
    hurt, spared = (net(solver="sgd", batch_size=16).partial_fit(X, y, np.unique(y)) for _ in "ab")
    twice, labels = np.tile(X, (2, 1)), np.tile(y, 2)
    with pytest.raises(ValueError, match=r"diverged|not among|infinite"):
        hurt.set_params(learning_rate_init=1e6 if fault == "diverges" else "auto").partial_fit(
            twice + (np.inf if fault == "infinite" else 0),
            np.char.upper(labels) if fault == "label" else labels,
        )
    hurt.set_params(learning_rate_init="auto").partial_fit(X, y)
    np.testing.assert_array_equal(hurt.theta_, spared.partial_fit(X, y).theta_)
    assert hurt.history_ == spared.history_


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("batch", [16, "full"])
def test_divergence_names_the_learning_rate(iris, batch):
    model = net(solver="sgd", learning_rate_init=1e4, batch_size=batch)
    with pytest.raises(ValueError, match=r"diverged.*learning rate 10000"):
        model.fit(*iris)
    assert not hasattr(model, "theta_")


@pytest.mark.parametrize("alpha", [2, "auto"])
@pytest.mark.parametrize("solver", SOLVERS)
def test_ctrl_c_keeps_the_weights_reached(iris, solver, alpha, monkeypatch):
    record, reached = Monitor.record, []

    def interrupted(self, weights, *scores):
        record(self, weights, *scores)
        reached.append(weights.copy())
        if len(reached) == 5:
            raise KeyboardInterrupt

    monkeypatch.setattr(Monitor, "record", interrupted)
    with pytest.warns(UserWarning, match="interrupted after 5"):
        model = net(solver=solver, alpha=alpha).fit(*iris)
    np.testing.assert_array_equal(model.theta_, reached[-1])
    assert len(model.predict(iris[0])) == 150


def test_progress_is_shown_only_when_asked_for(iris, capsys):
    net(max_iter=3).fit(*iris)
    assert capsys.readouterr() == ("", "")
    net(solver="adam", max_iter=3, verbose=True).fit(*iris)
    assert "3/3" in capsys.readouterr().err


def test_bfgs_names_a_gradient_that_overflows():
    X, y = np.random.default_rng(0).uniform(-1, 1, (200, 2)) * 1e306, np.arange(200) % 2
    start = np.r_[np.zeros(8), 50, -50, 50, -50]
    model = NetClassifier(2, "tanh", solver="bfgs", alpha=1, standardize=False, init=start)
    with pytest.raises(ValueError, match="the gradient has"):
        model.fit(X, y)
