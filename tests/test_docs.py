"""The manual's examples. Some read MASS or run R."""

import doctest
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

pytestmark = pytest.mark.r

ROOT = Path(__file__).parents[1]
PAGES = {page.name: page for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]}


def blocks(page):
    return re.findall(r"^```(pycon|console)\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("name", sorted(name for name in PAGES if blocks(PAGES[name])))
def test_examples(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    for folder in ("r_reference", "fixtures"):
        (tmp_path / folder).symlink_to(ROOT / folder)
    names = {}
    for kind, text in blocks(PAGES[name]):
        if kind == "pycon":
            example = doctest.DocTestParser().get_doctest(text, names, name, None, 0)
            assert doctest.DocTestRunner().run(example, clear_globs=False).failed == 0
            names = example.globs
            continue
        for command, *shown in (part.splitlines() for part in re.split(r"(?m)^\$ ", text)[1:]):
            done = subprocess.run(command, shell=True, capture_output=True, text=True)
            assert done.returncode == 0, done.stderr
            assert set(shown) <= set(done.stdout.splitlines())


def test_both_columns_of_the_guide(R, source, capsys):
    lines = re.findall(r"^\| `(.*)` \| `(.*)` \|$", PAGES["r-to-python.md"].read_text(), re.M)
    in_r, in_python = ("\n".join(column) for column in zip(*lines, strict=True))
    exec(in_python, names := {})
    run = R("""function(code, lab) {
        capture.output(source(lab, local = environment()))
        capture.output(eval(parse(text = code)))
    }""")
    printed = " ".join(run(in_r + "\ncat(counts)", str(source))).split()
    assert capsys.readouterr().out.split() == printed[:3] == ["0.1638301", "0.1638596", "95.62044"]
    assert names["counts"].to_numpy().ravel("F").tolist() == list(map(int, printed[3:]))


@pytest.mark.parametrize("name", sorted(PAGES))
def test_links(name):
    for target, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", PAGES[name].read_text()):
        page = PAGES[name].parent / (target or name)
        assert page.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", page.read_text().lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]


IDIOMS = PAGES["idioms.md"].read_text("utf-8")


@pytest.mark.parametrize(
    ("in_r", "wrong", "safe"), re.findall(r"^\| `(.*?)` \| `(.*?)` \| `(.*?)` \|", IDIOMS, re.M)
)
def test_an_idiom_goes_wrong_and_its_safe_line_does_not(R, in_r, wrong, safe):
    names = {}
    exec("\n".join(re.findall(r"^>>> (.*)", IDIOMS, re.M)), names)
    setup = "; ".join(re.findall(r"^>>> .*# (.*)", IDIOMS, re.M))
    expected = np.array(R(f"local({{ {setup}; as.numeric(unlist({in_r})) }})"))

    def agrees(line):
        cells = np.asarray(eval(line, names), float).ravel("F")
        # Polynomial contrasts come from LAPACK, and differ by rounding.
        return cells.shape == expected.shape and np.allclose(cells, expected, 0, 1e-12, True)

    assert agrees(safe)
    assert not agrees(wrong)


def test_the_readmes_r_code_prints_what_it_shows(R, source):
    code, shown = re.findall(r"```r\n(.*?)#> (\S+)", PAGES["README.md"].read_text(), re.DOTALL)[0]
    run = R("""function(code, lab) {
        capture.output(source(lab, local = environment()))
        capture.output(eval(parse(text = code)))
    }""")
    assert list(run(code, str(source))) == [shown]


def test_the_readmes_examples_pass_mypy(tmp_path):
    examples = (text for kind, text in blocks(PAGES["README.md"]) if kind == "pycon")
    (tmp_path / "readme.py").write_text(doctest.script_from_examples("\n".join(examples)))
    options = ["--follow-imports=silent", "--ignore-missing-imports", tmp_path / "readme.py"]
    done = subprocess.run([sys.executable, "-m", "mypy", *options], cwd=ROOT, capture_output=True)
    assert done.returncode == 0, done.stdout.decode()
