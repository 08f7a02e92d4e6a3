import shutil
import subprocess

import pytest

from rnnport import r
from tests.r.datasets.frames import PACKAGES, assert_same_frame, data_frames, data_sets

pytestmark = pytest.mark.r


def test_every_frame_loads_from_its_installed_package(R):
    count = 0
    for package in PACKAGES:
        for name, expected in data_frames(R, package).items():
            assert_same_frame(R, r.data(name, package), expected)
            count += 1
    assert count >= 138


@pytest.mark.parametrize("compress", [False, "gzip", "bzip2", "xz"])
def test_every_frame_loads_from_saved_files(R, tmp_path, compress):
    save = R("""function(x, folder, compress) {
        saveRDS(x, file.path(folder, "x.rds"), compress = compress)
        save(x, file = file.path(folder, "x.rda"), compress = compress, compression_level = 1)
    }""")
    for package in PACKAGES:
        for expected in data_frames(R, package).values():
            save(expected, str(tmp_path), compress)
            loaded = r.read_rds(tmp_path / "x.rds")
            assert_same_frame(R, loaded, expected)
            assert r.load(tmp_path / "x.rda")["x"].equals(loaded)


@pytest.mark.parametrize("package", PACKAGES)
def test_every_object_goes_back_to_r_identical(R, tmp_path, package):
    # An attribute's formula or function comes back in the global environment.
    same = R("""function(x, path) {
        y <- readRDS(path)
        identical(x, y, ignore.environment = TRUE) || !is.null(attr(x, "formula")) &&
            isTRUE(all.equal(x, y, tolerance = 0, check.environment = FALSE))
    }""")
    different = []
    for name, expected in data_sets(R, package).items():
        r.write_rds(r.data(name, package), tmp_path / "x.rds")
        if not same(expected, str(tmp_path / "x.rds"))[0]:
            different.append(name)
    assert different == []


TABLES = {
    "spaced.tab": "# note\na b 'c d'\nr1 1 x 2.5\n\nr2 NA \"y z\" -1e3 # end\nr3 3 X NA\n",
    "plain.txt": "flag\tn n\n T\t1 2147483648\nFALSE\t2 1\nNA\t3 4\n",
    "commas.csv": '"a","b"\n1,2\n"x"y,"z;w"\n',
    "inner.csv": 'a;b\r\nx"p;q"r;it\'s\'\r\n "x" ;"p""q"',
    "semi.csv": 'id;a b;w\n1;"p;q";\n2;;0.5\n3;NA; 7\n4;it is;1\n',
}


@pytest.fixture(scope="module")
def source_package(R, tmp_path_factory):
    folder = tmp_path_factory.mktemp("source") / "toy"
    (folder / "data").mkdir(parents=True)
    fields = "Package: toy\nVersion: 1.0\nTitle: Toy\nDescription: Toy.\nLicense: CC0\n"
    (folder / "DESCRIPTION").write_text(fields + "Author: none\nMaintainer: none <a@b.example>\n")
    (folder / "NAMESPACE").touch()
    for name, text in TABLES.items():
        (folder / "data" / name).write_text(text)
    (folder / "data" / "coded.R").write_text("coded <- data.frame(x = 1:3)\n")
    R("""function(path) {
        one <- iris; two <- 1:3
        attr(one, "formula") <- local(y ~ x)
        save(one, two, file = path)
    }""")(str(folder / "data" / "pair.rda"))
    return folder


@pytest.mark.parametrize("how", ["folder", "archive", "files", "gzip", "bzip2", "xz"])
def test_a_package_in_each_form(R, source_package, tmp_path, how):
    place = source_package
    if how == "archive":
        place = shutil.make_archive(tmp_path / "toy_1.0", "gztar", source_package.parent)
    elif how != "folder":
        copy = shutil.copytree(source_package, tmp_path / "source" / "toy")
        if how != "files":
            with (copy / "DESCRIPTION").open("a") as file:
                file.write(f"LazyData: true\nLazyDataCompression: {how}\n")
        place = tmp_path
        subprocess.run(["R", "CMD", "INSTALL", "-l", place, copy], check=True, capture_output=True)
    library = place if how in ("gzip", "bzip2", "xz") else source_package.parent
    read = R("""function(name, library, folder) {
        holder <- new.env()
        if (dir.exists(file.path(library, "toy", "Meta"))) {
            data(list = name, package = "toy", lib.loc = library, envir = holder)
        } else {
            before <- setwd(folder); on.exit(setwd(before))
            data(list = name, package = character(), envir = holder)
        }
        holder[[name]]
    }""")
    for name in (file.split(".")[0] for file in TABLES):
        expected = read(name, str(library), str(source_package))
        assert_same_frame(R, r.data(name, "toy", place), expected)
    assert_same_frame(R, r.data("one", "toy", place), R("iris"))
    assert list(r.data("pair", lib_loc=place)) == ["one", "two"]
    assert "semi" in set(r.list_data(lib_loc=place)["name"])
    if how in ("folder", "archive", "files"):
        with pytest.raises(ValueError, match="made by R code"):
            r.data("coded", "toy", place)
    else:
        assert r.data("coded", "toy", place)["x"].tolist() == [1, 2, 3]


def test_names_that_are_wrong_or_ambiguous():
    with pytest.raises(LookupError, match="did you mean 'crabs'"):
        r.data("Crab", "MASS")
    with pytest.raises(LookupError, match=r"(?s)did you mean 'MASS'.*install.packages"):
        r.data("crabs", "mass")
    assert r.data("crabs").shape == (200, 8)
    assert r.list_data("MASS").set_index("name").loc["crabs", "title"].endswith("Crabs")
