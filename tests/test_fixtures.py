"""The original R code's recorded numbers, replayed without R."""

import hashlib
import json
from pathlib import Path

from rnnport.crosscheck.comparison import judge

RECORD = json.loads((Path(__file__).parent.parent / "fixtures" / "lab.json").read_text())


def test_every_recorded_case_agrees():
    verdicts = judge(case["value"] for case in RECORD["cases"])
    assert [v[:2] for v in verdicts] == [(c["function"], c["case"]) for c in RECORD["cases"]]
    assert [verdict for verdict in verdicts if not verdict.agrees] == []
    assert all(v.difference == 0 for v in verdicts if v.function == "rand.Weights")


def test_the_stamp():
    assert RECORD["stamp"]["r_version"].startswith("R version 4")
    assert len(RECORD["stamp"]["sha256"]) == len(hashlib.sha256().hexdigest())
