import math
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy.optimize import minimize

from rnnport import (
    Objective,
    class_y,
    costFunction,
    gradFunction,
    map_y,
    predict,
    r,
    rand_Weights,
    roll,
    sigmoid,
    sigmoid_grad,
    unroll,
)
from tests.differences import central_differences


@pytest.fixture
def args():
    rng = np.random.default_rng(0)
    data = {"X": rng.normal(size=(6, 3)), "y": np.array([1, 2, 2, 1, 2, 1]), "lambda_": 0.7}
    return {"vec_thetas": rng.normal(size=26), "n_input": 3, "n_hidden": 4, "n_class": 2, **data}


def test_gradient_matches_finite_differences(args):
    theta = args.pop("vec_thetas")
    numeric = central_differences(lambda t: costFunction(t, **args), theta)
    np.testing.assert_allclose(gradFunction(theta, **args), numeric, rtol=0, atol=1e-9)


def test_one_of_everything():
    z = 0.3 + 0.4 / (1 + math.exp(-(0.1 + 0.2 * 5)))
    cost = costFunction([0.1, 0.2, 0.3, 0.4], 1, 1, 1, [5], [1], 2)
    assert cost == pytest.approx(math.log1p(math.exp(-z)) + 0.2**2 + 0.4**2, rel=1e-15)
    assert predict([[0.1, 0.2]], [[0.3, 0.4]], [5]).tolist() == [1]


@pytest.mark.parametrize(
    "form", [np.ndarray.tolist, pd.DataFrame, np.asfortranarray, lambda x: x.astype(object)]
)
def test_any_container_gives_the_same(args, form):
    given = {name: form(args[name]) for name in ("vec_thetas", "X", "y")}
    np.testing.assert_array_equal(gradFunction(**args | given), gradFunction(**args))
    sizes = {"n_input": 3.0, "y": pd.Series(args["y"], dtype="Int64")}
    assert costFunction(**args | sizes) == costFunction(**args)


TABLES = {
    "polars": pl.DataFrame,
    "Arrow": pa.table,
    "Arrow-backed": lambda columns: pa.table(columns).to_pandas(types_mapper=pd.ArrowDtype),
    "columns": dict,
    "records": lambda columns: pd.DataFrame(columns).to_dict("records"),
}


@pytest.mark.parametrize("kind", TABLES)
def test_any_table_gives_the_same(args, kind):
    columns = dict(zip("abc", args["X"].T, strict=True))
    given = args | {"X": TABLES[kind](columns), "y": pl.Series(args["y"])}
    assert costFunction(**given) == pytest.approx(costFunction(**args), rel=1e-15)
    np.testing.assert_allclose(gradFunction(**given), gradFunction(**args), rtol=0, atol=1e-15)
    theta = given.pop("vec_thetas")
    assert Objective(**given)(theta)[0] == pytest.approx(costFunction(**args), rel=1e-15)
    layers = roll(theta, 3, 4, 2)
    np.testing.assert_array_equal(predict(*layers, given["X"]), predict(*layers, args["X"]))
    with pytest.raises(ValueError, match=r"missing value.*row 2, column 3 \('c'\)"):
        predict(*layers, TABLES[kind](columns | {"c": [1.0, None] * 3}))
    with pytest.raises(TypeError, match=r"'c'.*model_matrix"):
        predict(*layers, TABLES[kind](columns | {"c": list("uvwxyz")}))


def test_arguments_are_never_changed(args):
    for name in ("vec_thetas", "X", "y"):
        args[name].flags.writeable = False
    theta = args.pop("vec_thetas")
    layers = roll(theta, 3, 4, 2)
    assert not any(np.shares_memory(theta, layer) for layer in layers)
    assert predict(*layers, args["X"]).shape == (6,)
    assert r.optim(theta, costFunction, **args).value < costFunction(theta, **args)


@pytest.mark.parametrize("name", ["vec_thetas", "X", "y"])
def test_a_change_in_place_is_seen(args, name):
    before = costFunction(**args)
    args[name][-1] = 2
    fresh = Objective(*list(args.values())[1:])(args["vec_thetas"])
    np.testing.assert_allclose(gradFunction(**args), fresh[1], rtol=0, atol=1e-15)
    assert costFunction(**args) == pytest.approx(fresh[0], rel=1e-15)
    assert fresh[0] != before


def test_results_are_the_callers_own(args):
    expected = gradFunction(**args).copy()
    gradFunction(**args)[:] = 0
    np.testing.assert_array_equal(gradFunction(**args), expected)
    objective = Objective(*list(args.values())[1:])
    first = objective(args["vec_thetas"])[1]
    args["X"][:] = 0
    objective(2 * args["vec_thetas"])
    np.testing.assert_array_equal(objective(args["vec_thetas"])[1], first)


def test_an_objective_can_be_pickled(args):
    theta = args.pop("vec_thetas")
    objective = Objective(**args)
    objective(theta)
    assert pickle.loads(pickle.dumps(objective))(theta / 2)[0] == objective(theta / 2)[0]


def test_threads_do_not_share_buffers(args):
    theta = args.pop("vec_thetas")
    points = [theta * k / 100 for k in range(200)]
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(lambda t: gradFunction(t, **args), points))
    np.testing.assert_array_equal(together, [gradFunction(t, **args) for t in points])


def test_many_rows_are_the_sum_of_their_parts(args):
    repeated = {"X": np.tile(args["X"], (20_000, 1)), "y": np.tile(args["y"], 20_000)}
    repeated["lambda_"] = args["lambda_"] * 20_000
    np.testing.assert_allclose(gradFunction(**args | repeated), gradFunction(**args), atol=1e-12)
    assert costFunction(**args | repeated) == pytest.approx(costFunction(**args), rel=1e-12)


def test_scipy_minimises_an_objective(args):
    theta = args.pop("vec_thetas")
    fit = minimize(Objective(**args), theta, jac=True)
    assert np.abs(gradFunction(fit.x, **args)).max() < 1e-5  # SciPy's default tolerance


def test_unrolling_is_by_column():
    theta_h, theta_out = roll(np.arange(9), 2, 2, 1)
    assert (theta_h.tolist(), theta_out.tolist()) == ([[0, 2, 4], [1, 3, 5]], [[6, 7, 8]])
    assert unroll(theta_h, theta_out).tolist() == list(range(9))


@pytest.mark.filterwarnings("error")
def test_sigmoid_keeps_its_shape_and_precision():
    assert isinstance(sigmoid(0), float)
    assert sigmoid([-1000, 0, 1000]).tolist() == [0, 0.5, 1]
    assert sigmoid_grad(np.zeros((2, 3))).tolist() == [[0.25] * 3] * 2
    assert sigmoid_grad([36.8, -700]) == pytest.approx(np.exp([-36.8, -700]), rel=1e-15, abs=0)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("logits", "cost"), [((50, -800), math.exp(-50)), ((-800, 40), 840), ((1000, 1000), 1000)]
)
def test_saturated_logits_have_the_true_cost(logits, cost):
    given = ([0, 0, *logits, 0, 0], 1, 1, 2, [[1]], [1], 0)
    assert costFunction(*given) == pytest.approx(cost, rel=1e-15, abs=0)
    assert np.isfinite(gradFunction(*given)).all()


@pytest.mark.parametrize(
    ("logits", "best"), [((37, 50), 2), ((-800, -720), 2), ((3, 3), 1), ((1, 40, 40), 2)]
)
def test_predict_compares_logits(logits, best):
    assert predict([[0, 0]], [[z, 0] for z in logits], [[1]]).tolist() == [best]


def with_value(value):
    X = np.zeros((6, 3))
    X[4, 1] = value
    return X


@pytest.mark.parametrize("function", [costFunction, gradFunction])
@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"y": [0, 1, 1, 0, 1, 0]}, "got 0 at position 1.*map_y"),
        ({"y": [1, 2, 3, 1, 1, 1]}, "got 3 at position 3.*map_y"),
        ({"y": [1, 1.5, 1, 1, 1, 1]}, "got 1.5.*map_y"),
        ({"y": [1, None, 1, 1, 1, 1]}, "got nan.*map_y"),
        ({"y": pd.Categorical([1, 2] * 3)}, "map_y"),
        ({"y": list("ababab")}, "map_y"),
        ({"y": [1, 2]}, "2 labels, but X has 6 rows"),
        ({"X": with_value(np.nan)}, "missing value.*row 5, column 2"),
        ({"X": pd.DataFrame(with_value(np.inf), columns=list("abc"))}, r"row 5, column 2 \('b'\)"),
        ({"X": pd.DataFrame(with_value(np.nan)).astype("Int64")}, "row 5, column 2"),
        ({"X": np.ma.masked_equal(with_value(7), 7)}, "row 5, column 2"),
        ({"vec_thetas": [0] * 25 + [np.inf]}, "infinite value.*position 26"),
        ({"vec_thetas": [0] * 25}, "25 values.*26"),
        ({"X": np.zeros((6, 4))}, "4 columns, but n_input is 3"),
        ({"X": np.ones((6, 4))}, "drop the intercept"),
        ({"X": np.zeros((0, 3)), "y": []}, "no rows"),
        ({"X": pd.DataFrame({"a": 1, "b": 2, "f": pd.Categorical(range(6))})}, "'f'.*model_matrix"),
        ({"X": [["1", "2", "3"]] * 6}, "model_matrix"),
        ({"lambda_": -1}, "lambda_.*at least 0"),
        ({"n_hidden": 0}, "n_hidden"),
    ],
)
def test_bad_input_is_refused(args, function, change, message):
    with pytest.raises((ValueError, TypeError), match=message):
        function(**args | change)


def test_predict_refuses_bad_input(args):
    theta_h, theta_out = roll(args["vec_thetas"], 3, 4, 2)
    with pytest.raises(ValueError, match="row 5, column 2"):
        predict(theta_h, theta_out, with_value(np.nan))
    with pytest.raises(ValueError, match=r"4 columns.*call for 5"):
        predict(theta_h, theta_out[:, 1:], args["X"])
    theta_h[1, 2] = np.nan
    with pytest.raises(ValueError, match=r"theta_h.*row 2, column 3"):
        predict(theta_h, theta_out, args["X"])


@pytest.mark.parametrize(
    ("y", "y_map", "classes"),
    [
        (["b", "A", "a", "B"], [3, 2, 1, 4], ["a", "A", "b", "B"]),
        ([10, 2, 2.5], [3, 1, 2], ["2", "2.5", "10"]),
        (np.array([True, False]), [2, 1], ["FALSE", "TRUE"]),
        (pd.Series(pd.Categorical(["a"], ["unused", "a"])), [2], ["unused", "a"]),
        (pl.Series(["a"], dtype=pl.Enum(["z", "a"])), [2], ["z", "a"]),
        (pa.chunked_array([["b"], ["a"]]), [2, 1], ["a", "b"]),
    ],
)
def test_map_y(y, y_map, classes):
    mapped = map_y(y)
    assert (mapped.y_map.tolist(), mapped.classes) == (y_map, classes)
    assert class_y(*mapped).y_class.tolist() == [classes[k - 1] for k in y_map]


def test_labels_that_cannot_be_mapped():
    with pytest.raises(ValueError, match=r"missing value.*position 2"):
        map_y(["a", None])
    for bad in (0, 3, 1.5):
        with pytest.raises(ValueError, match="from 1 to 2"):
            class_y([1, bad], ["a", "b"])


def test_rand_weights():
    r.set_seed(1)
    private = rand_Weights(3, 2, r.Stream(1))
    assert private.shape == (2, 4)
    np.testing.assert_array_equal(rand_Weights(3, 2), private)
    for sizes in ((2.5, 2), (-1, 3)):
        with pytest.raises(ValueError, match="n_prev must be a whole number"):
            rand_Weights(*sizes)
