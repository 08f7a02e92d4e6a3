import re
from pathlib import Path

PAGE = Path(__file__).parents[2] / "docs" / "caret.md"


def test_both_columns_of_the_script_print_the_same(in_r, cli, tmp_path, monkeypatch, capsys):
    text = PAGE.read_text()
    monkeypatch.chdir(tmp_path)  # R runs in this process, so it moves too
    (command,) = re.findall(r"`rnnport (data .*?)`", text)
    done = cli(*command.split())
    assert done.returncode == 0, done.stderr
    lines = re.findall(r"^\| `(.*)` \| `(.*)` \|$", text, re.MULTILINE)
    r_script, python_script = ("\n".join(column) for column in zip(*lines, strict=True))
    exec(python_script, {})
    printed = capsys.readouterr().out
    assert "Balanced Accuracy" in printed
    assert printed.splitlines() == list(in_r(f"capture.output({{ {r_script} }})"))
