import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import rnnport
from rnnport import crosscheck, r
from rnnport.crosscheck import assert_agrees
from rnnport.crosscheck.cases import TRAINED, example_frame
from rnnport.crosscheck.validation import lab_session, validate
from rnnport.lab.experiment import EXAMPLES, Experiment
from rnnport.r.datasets.libraries import BUNDLED


@st.composite
def problems(draw):
    m, *sizes = (draw(st.integers(1, most)) for most in (40, 12, 20, 18))
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    n_input, n_hidden, n_class = sizes
    # Logits stay under about 8. Past that the lab's log(1 - sigmoid) itself loses 1e-12.
    theta = rng.uniform(-1, 1, n_hidden * (n_input + 1) + n_class * (n_hidden + 1))
    X, y = rng.normal(0, 2, (m, n_input)), rng.integers(1, n_class + 1, m)
    return theta, *sizes, X, y, draw(st.floats(0, 100))


def test_every_case_agrees(source):
    verdicts = validate(lab_session(source))
    assert len(verdicts) == 44
    assert [verdict for verdict in verdicts if verdict.fault] == []


@given(problem=problems())
def test_cost_gradient_and_classes_on_random_problems(r_lab, problem):
    assert_agrees(r_lab.costFunction, rnnport.costFunction, problem)
    largest = np.abs(r_lab.gradFunction(*problem)).max()
    assert_agrees(r_lab.gradFunction, rnnport.gradFunction, problem, rtol=0, atol=1e-12 * largest)
    assert_agrees(r_lab.predict, rnnport.predict, (*rnnport.roll(*problem[:4]), problem[4]))


@given(seed=st.integers(-(2**31) + 1, 2**31 - 1), a=st.integers(1, 90), b=st.integers(1, 30))
def test_initial_weights_are_equal(r_lab, seed, a, b):
    assert_agrees(r_lab.rand_Weights, rnnport.rand_Weights, (a, b), seed=seed, rtol=0)


@pytest.fixture(scope="module")
def nnet_value(tmp_path_factory):
    (path := tmp_path_factory.mktemp("nnet") / "value.R").write_text("""
        value <- function(x, y, size, w, decay) nnet::nnet(
          x, y, size = size, Wts = w, decay = decay, entropy = TRUE, maxit = 0, trace = FALSE)$value
    """)
    return crosscheck.source(path).value


@given(problem=problems())
def test_cost_is_nnets(nnet_value, problem):
    theta, n_input, n_hidden, n_class, X, y, lambda_ = problem
    X = X / np.abs(X).max()  # nnet cuts its sigmoid off beyond 15
    layers = rnnport.roll(theta, n_input, n_hidden, n_class)
    weights = np.concatenate([layer.ravel() for layer in layers])
    decay = np.concatenate([np.tile(np.arange(w.shape[1]) > 0, len(w)) for w in layers]) * lambda_
    value = nnet_value(X, np.eye(n_class)[y - 1], n_hidden, weights, decay / 2)[0]
    assert rnnport.costFunction(*problem[:4], X, y, lambda_) == pytest.approx(
        value / len(X), rel=1e-12
    )


def trained(r_lab, frame, target, seed, hidden, optimizer):
    """What `rnnport lab` runs, and the same in R."""
    prepared = Experiment.prepare(frame, target, (), seed, hidden)
    r.set_seed(seed)
    theirs = r_lab[".experiment"](frame, target, hidden, 1.0, optimizer, 100)
    np.testing.assert_array_equal(prepared.train + 1, theirs["split"])
    np.testing.assert_array_equal(prepared.start, theirs["start"])
    return prepared.fit(optimizer), theirs


@pytest.mark.parametrize("optimizer", ["optim", "nlminb"])
@pytest.mark.parametrize(("seed", "hidden"), [(2, 10), (42, 4), (2027, 15)])
@pytest.mark.parametrize("name", EXAMPLES)
def test_training_with_other_seeds_and_sizes(r_lab, name, seed, hidden, optimizer):
    frame, target = example_frame(name), EXAMPLES[name].target
    ours, theirs = trained(r_lab, frame, target, seed, hidden, optimizer)
    np.testing.assert_array_equal(ours.counts, theirs["counts"])
    np.testing.assert_array_equal(ours.predicted, theirs["classes"])
    # On this one path the two R sources differ from each other by 1e-10 and 8e-8.
    touchy = 10 if (name, seed, optimizer) == ("iris", 2, "nlminb") else 1
    cost, weights = TRAINED[name]
    assert abs(ours.cost - theirs["cost"][0]) <= cost * touchy
    assert np.abs(ours.par - theirs["weights"]).max() <= weights * touchy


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
def test_the_exercise_on_other_data(r_lab, package, name, target, drop):
    ours, theirs = trained(r_lab, r.data(name, package).drop(columns=drop), target, 1, 10, "optim")
    assert ours.cost == pytest.approx(theirs["cost"][0], abs=1e-10, rel=0)
    np.testing.assert_array_equal(ours.predicted, theirs["classes"])


@pytest.mark.parametrize("name", EXAMPLES)
def test_the_bundled_data_are_rs(R, name):
    package = EXAMPLES[name].package
    installed = R(f"local(get(data({name}, package = '{package}', envir = environment())))")
    bundled = R("function(path) get(load(path))")(str(BUNDLED / package / "data" / f"{name}.rda"))
    assert R["identical"](bundled, installed)[0]
