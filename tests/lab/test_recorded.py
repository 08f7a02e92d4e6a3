"""The original R code's recorded numbers, replayed without R."""

from pathlib import Path

from rnnport.crosscheck.record import Replay
from rnnport.crosscheck.validation import validate

LAB_RECORD = Path(__file__).parents[2] / "fixtures" / "lab.jsonl"


def test_every_recorded_case_agrees():
    verdicts = validate(Replay(LAB_RECORD))
    assert len(verdicts) == 44
    assert [verdict for verdict in verdicts if verdict.fault] == []
    assert all(v.difference == 0 for v in verdicts if v.function == "rand.Weights")
