"""Saved tidymodels networks predict as they do in R. r_reference/workflows.R makes the cases."""

import io
import subprocess
from pathlib import Path

import numpy as np
import pytest

from rnnport import r, read_model

ROOT = Path(__file__).parents[2]
FIXTURE = ROOT / "fixtures" / "r-workflows.rds"
RECORDED = r.read_rds(FIXTURE)

pytestmark = pytest.mark.filterwarnings("ignore:.*(second softmax|levels that training)")


@pytest.fixture(scope="module")
def live(R, r_has, tmp_path_factory):
    """The cases as the R here makes them, or the recorded ones if it lacks a package."""
    if not all(map(r_has, ("parsnip", "workflows", "tune", "tailor", "butcher"))):
        return RECORDED
    path = tmp_path_factory.mktemp("workflows") / "cases.rds"
    script = ROOT / "r_reference" / "workflows.R"
    subprocess.run([Path(R("R.home('bin')")[0]) / "Rscript", script, path], check=True)
    return r.read_rds(path)


@pytest.fixture(params=["recorded", pytest.param("live", marks=pytest.mark.r)])
def made(request):
    return RECORDED if request.param == "recorded" else request.getfixturevalue("live")


def described(factor):
    return list(factor.cat.categories), factor.cat.ordered, list(factor.cat.codes)


@pytest.mark.parametrize("name", RECORDED["cases"])
def test_predictions_are_rs(made, name):
    case = made["cases"][name]
    model = read_model(io.BytesIO(case["file"]))
    new = made["new"].loc[case["rows"]]
    for type, theirs in case["answers"].items():
        r.set_seed(1)
        ours = model.predict(new, type=type)
        assert theirs.notna().all(axis=1).sum() > len(new) / 2
        assert list(ours.columns) == list(theirs.columns)
        assert ours.index.equals(new.index)
        if type == "class":
            assert described(ours[".pred_class"]) == described(theirs[".pred_class"])
        else:
            np.testing.assert_allclose(ours, theirs, rtol=1e-12, atol=1e-12)


@pytest.mark.parametrize("cause", RECORDED["refusals"])
def test_what_cannot_be_reproduced_is_named(made, cause):
    with pytest.raises(ValueError, match=cause):
        read_model(io.BytesIO(made["refusals"][cause]))


@pytest.mark.parametrize("name", RECORDED["cases"])
def test_each_row_without_an_answer_has_a_cause_in_its_own_columns(name):
    predictor = read_model(io.BytesIO(RECORDED["cases"][name]["file"])).predictor()
    new = RECORDED["new"]
    unanswered = np.flatnonzero(np.isnan(predictor.outputs(new)).any(axis=1))
    faults = predictor.faults(new)
    assert {fault.row for fault in faults} == set(unanswered)
    assert all(any(column in fault.column for column in predictor.kinds) for fault in faults)
    assert predictor.outputs(new.iloc[:0]).shape == (0, len(predictor.output_names))
