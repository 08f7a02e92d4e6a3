import gzip

import pytest

from rnnport import r


@pytest.fixture
def library(tmp_path, monkeypatch):
    def make(folder, value, package="toy"):
        data = tmp_path / folder / package / "data"
        data.mkdir(parents=True)
        (data / "tiny.txt.gz").write_bytes(gzip.compress(f"x\n{value}\n".encode()))
        return str(tmp_path / folder)

    monkeypatch.setenv("HOME", str(tmp_path))
    for name in ("R_LIBS", "R_LIBS_USER", "R_LIBS_SITE", "R_HOME", "R_ENVIRON_USER"):
        monkeypatch.delenv(name, raising=False)
    return make


def test_without_r_the_variables_name_the_libraries(library, monkeypatch):
    def found():
        return r.data("tiny", "toy")["x"].item()

    monkeypatch.setattr("shutil.which", lambda *_, **__: None)
    for value, name in enumerate(["R_LIBS_SITE", "R_LIBS_USER", "R_LIBS"]):
        monkeypatch.setenv(name, library(name, value))
        assert found() == value
    assert r.data("tiny", "toy", library("named", 6))["x"].item() == 6
    assert r.data("BreastCancer").shape == (699, 11)


def test_without_r_the_message_says_so(library, monkeypatch):
    with pytest.raises(LookupError) as with_r:
        r.data("no_such_table")
    assert "R_HOME" not in str(with_r.value)
    monkeypatch.setattr("shutil.which", lambda *_, **__: None)
    monkeypatch.delenv("R_HOME", raising=False)
    with pytest.raises(LookupError, match="No R was found"):
        r.data("mtcars")


def test_an_r_that_fails_costs_only_its_libraries(library, tmp_path, monkeypatch):
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/Rscript").write_text("#!/bin/sh\necho broken >&2; exit 1\n")
    (tmp_path / "bin/Rscript").chmod(0o755)
    monkeypatch.setenv("R_HOME", str(tmp_path))
    with pytest.warns(UserWarning, match="could not list R's libraries: broken"):
        assert r.data("BreastCancer").shape == (699, 11)


def test_a_name_in_two_packages_is_not_guessed(library):
    library("both", 1, "one")
    with pytest.raises(ValueError, match="packages one and two"):
        r.data("tiny", lib_loc=library("both", 2, "two"))


def test_places_that_are_not_libraries(tmp_path):
    with pytest.raises(FileNotFoundError, match="no R library"):
        r.data("x", lib_loc=tmp_path / "absent")
    (tmp_path / "toy_1.0.tar.gz").write_text("<html>")
    with pytest.raises(ValueError, match="not a whole archive"):
        r.data("x", tmp_path / "toy_1.0.tar.gz")
