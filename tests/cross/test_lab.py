import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import rnnport
from rnnport import r
from rnnport.crosscheck.cases import TRAINED, PythonLab, outcomes
from rnnport.crosscheck.comparison import judge, largest_difference
from rnnport.lab.experiment import EXAMPLES


@st.composite
def problems(draw):
    m, *sizes = (draw(st.integers(1, most)) for most in (40, 12, 20, 18))
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    n_input, n_hidden, n_class = sizes
    # Logits stay under about 8. Past that the lab's log(1 - sigmoid) itself loses 1e-12.
    theta = rng.uniform(-1, 1, n_hidden * (n_input + 1) + n_class * (n_hidden + 1))
    X, y = rng.normal(0, 2, (m, n_input)), rng.integers(1, n_class + 1, m)
    return theta, *sizes, X, y, draw(st.floats(0, 100))


def test_every_case_agrees(r_lab):
    verdicts = judge(outcome.value for outcome in outcomes(r_lab))
    assert len(verdicts) == 44
    assert [verdict for verdict in verdicts if not verdict.agrees] == []


@given(problem=problems())
def test_cost_gradient_and_classes_on_random_problems(r_lab, problem):
    for name in ("costFunction", "gradFunction"):
        ours, theirs = getattr(rnnport, name)(*problem), r_lab.call(name, *problem)
        assert largest_difference(ours, theirs, relative=True) <= 1e-12
    layers, X = rnnport.roll(*problem[:4]), problem[4]
    np.testing.assert_array_equal(rnnport.predict(*layers, X), r_lab.call("predict", *layers, X))


@given(seed=st.integers(-(2**31) + 1, 2**31 - 1), a=st.integers(1, 90), b=st.integers(1, 30))
def test_initial_weights_are_equal(r_lab, seed, a, b):
    r_lab.seed(seed)
    ours = rnnport.rand_Weights(a, b, r.Stream(seed))
    np.testing.assert_array_equal(ours, r_lab.call("rand.Weights", a, b))


@given(problem=problems())
def test_cost_is_nnets(R, r_lab, problem):
    theta, n_input, n_hidden, n_class, X, y, lambda_ = problem
    X = X / np.abs(X).max()  # nnet cuts its sigmoid off beyond 15
    layers = rnnport.roll(theta, n_input, n_hidden, n_class)
    weights = np.concatenate([layer.ravel() for layer in layers])
    decay = np.concatenate([np.tile(np.arange(w.shape[1]) > 0, len(w)) for w in layers]) * lambda_
    value = R("""function(x, y, size, w, decay) nnet::nnet(
        x, y, size = size, Wts = w, decay = decay, entropy = TRUE, maxit = 0, trace = FALSE)$value
    """)(*map(r_lab._to_r, (X, np.eye(n_class)[y - 1], n_hidden, weights, decay / 2)))[0]
    assert rnnport.costFunction(*problem[:4], X, y, lambda_) == pytest.approx(
        value / len(X), rel=1e-12
    )


@pytest.mark.parametrize("optimizer", ["optim", "nlminb"])
@pytest.mark.parametrize(("seed", "hidden"), [(2, 10), (42, 4), (2027, 15)])
@pytest.mark.parametrize("name", EXAMPLES)
def test_training_with_other_seeds_and_sizes(r_lab, name, seed, hidden, optimizer):
    settings = (EXAMPLES[name].target, EXAMPLES[name].drop, seed, hidden, 1, optimizer)
    ours, theirs = (side.experiment(side.bundled(name), *settings) for side in (PythonLab(), r_lab))
    for part in ("split", "start", "counts", "classes"):
        np.testing.assert_array_equal(ours[part], theirs[part])
    # On this one path the two R sources differ from each other by 1e-10 and 8e-8.
    touchy = 10 if (name, seed, optimizer) == ("iris", 2, "nlminb") else 1
    for part, tolerance in zip(("cost", "weights"), TRAINED[name], strict=True):
        assert largest_difference(ours[part], theirs[part]) <= tolerance * touchy


@pytest.mark.parametrize(
    ("package", "name", "target", "drop"),
    [
        ("mlbench", "Sonar", "Class", []),
        ("mlbench", "Ionosphere", "Class", ["V2"]),
        ("mlbench", "Vowel", "Class", []),
        ("mlbench", "Zoo", "type", []),
        ("mlbench", "HouseVotes84", "Class", []),
        ("mlbench", "Soybean", "Class", []),
        ("MASS", "biopsy", "class", ["ID"]),
    ],
)
def test_the_exercise_on_other_data(R, r_lab, package, name, target, drop):
    settings = (target, drop, 1, 10, 1, "optim")
    frame = R(f"local(get(data({name}, package = '{package}', envir = environment())))")
    ours = PythonLab().experiment(r.data(name, package), *settings)
    theirs = r_lab.experiment(frame, *settings)
    assert ours["cost"] == pytest.approx(theirs["cost"][0], abs=1e-10, rel=0)
    np.testing.assert_array_equal(ours["classes"], theirs["classes"])


@pytest.mark.parametrize("name", EXAMPLES)
def test_the_bundled_data_are_rs(R, r_lab, name):
    package = EXAMPLES[name].package
    installed = R(f"local(get(data({name}, package = '{package}', envir = environment())))")
    assert R["identical"](r_lab.bundled(name), installed)[0]
