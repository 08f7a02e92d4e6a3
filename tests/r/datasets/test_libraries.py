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


def test_libraries_are_searched_in_rs_order(library, tmp_path, monkeypatch):
    def found():
        return r.data("tiny", "toy")["x"].item()

    library("conda/lib/R/library", 1)
    monkeypatch.setenv("CONDA_PREFIX", str(tmp_path / "conda"))
    assert found() == 1
    library("home/library", 2)
    monkeypatch.setenv("R_HOME", str(tmp_path / "home"))
    assert found() == 2
    library("R/x86_64-pc-linux-gnu-library/4.5", 3)
    assert found() == 3
    library("mine/4.5", 4)
    (tmp_path / ".Renviron").write_text('R_LIBS_USER="~/mine/%v"\n')
    assert found() == 4
    monkeypatch.setenv("R_LIBS", library("first", 5))
    assert found() == 5
    assert r.data("tiny", "toy", library("named", 6))["x"].item() == 6


def test_a_name_in_two_packages_is_not_guessed(library):
    library("both", 1, "one")
    with pytest.raises(ValueError, match="packages one and two"):
        r.data("tiny", lib_loc=library("both", 2, "two"))


def test_places_that_are_not_libraries(tmp_path):
    with pytest.raises(FileNotFoundError, match="no R library"):
        r.data("x", lib_loc=tmp_path / "absent")
    (tmp_path / "toy_1.0.tar.gz").write_text("<html>")
    with pytest.raises(ValueError, match=r"not a whole \.tar\.gz"):
        r.data("x", tmp_path / "toy_1.0.tar.gz")
