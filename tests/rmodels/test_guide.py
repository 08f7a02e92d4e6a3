"""Both columns of each script in docs/nnet.md print the same."""

import re
from pathlib import Path

import pytest

PAGE = (Path(__file__).parents[2] / "docs" / "nnet.md").read_text("utf-8")
NNET, MULTINOM, NEURALNET = (
    ["\n".join(column) for column in zip(*lines, strict=True)]
    for table in PAGE.split("| R | Python |")[1:]
    if (lines := re.findall(r"^\| `(.*)` \| `(.*)` \|$", table.split("\n\n")[0], re.M))
)


def assert_prints(script, lines, capsys):
    exec(script, {})
    ours = [line.rstrip() for line in capsys.readouterr().out.splitlines()]
    assert len(ours) >= 3
    assert ours == [line.rstrip() for line in lines]


@pytest.mark.parametrize("columns", [NNET, MULTINOM], ids=["nnet", "multinom"])
def test_nnet_and_multinom(R, columns, capsys):
    run = R("function(code) capture.output(invisible(eval(parse(text = code))))")
    assert_prints(columns[1], run(columns[0]), capsys)


def test_neuralnet(recorded, capsys):
    theirs = recorded(Path(__file__).with_name("neuralnet.R"), needs="neuralnet")
    assert_prints(NEURALNET[1], theirs.printed_by(NEURALNET[0]), capsys)
