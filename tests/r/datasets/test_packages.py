"""Finding packages as R does, letting R make data, and downloading from a loopback server."""

import os
import shutil
import subprocess
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace

import pytest

from rnnport import r

pytestmark = pytest.mark.r


def make_package(folder, value, version="1.0", fields=""):
    (folder / "data").mkdir(parents=True)
    (folder / "DESCRIPTION").write_text(
        f"Package: {folder.name}\nVersion: {version}\nTitle: Toy\nDescription: Toy.\n"
        f"License: CC0\nAuthor: none\nMaintainer: none <a@b.example>\n{fields}"
    )
    (folder / "NAMESPACE").touch()
    (folder / "data/tiny.txt").write_text(f"x\n{value}\n")
    return folder


def install(source, library):
    library.mkdir()
    subprocess.run(["R", "CMD", "INSTALL", "-l", library, source], check=True, capture_output=True)
    return library


def tiny(**options):
    return r.data("tiny", "toy", **options)["x"].item()


@pytest.fixture
def home(tmp_path, monkeypatch):
    """An empty home, cache and working folder, and no default repository."""
    for name in [n for n in os.environ if n.startswith(("R_LIBS", "R_ENVIRON", "R_HOME", "XDG_"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("RNNPORT_REPOS", "no-repository")
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    return tmp_path


# Each case is the environment, and files by their place in the home folder.
STARTS = [
    ({}, {}),
    ({"R_LIBS_USER": "~/a"}, {".Renviron": "R_LIBS_USER=~/b"}),
    ({"MY": "a"}, {".Renviron": 'R_LIBS="${HOME}/${MY}:~/c d"'}),
    ({"R_LIBS_USER": "~/v/%v"}, {}),
    ({"R_LIBS_USER": "NULL", "R_LIBS_SITE": "%S:~/b"}, {}),
    ({"R_LIBS": "~/v/*"}, {}),
    ({"R_ENVIRON_USER": "~/mine"}, {"mine": "R_LIBS=~/a", "work/.Renviron": "R_LIBS=~/b"}),
]


@pytest.mark.parametrize(("variables", "files"), STARTS)
def test_the_copy_that_r_would_find(R, home, monkeypatch, variables, files):
    platform, arch, system, full = R(
        "with(R.version, c(platform, arch, os, paste0(major, '.', minor)))"
    )
    versions = ["3.6", full.rpartition(".")[0], "9.10", f"{arch}-{system}-{full}"]
    folders = [f"{top}/{v}" for top in ("v", f"R/{platform}-library") for v in versions]
    for folder in ["a", "b", "c d", *folders]:
        make_package(home / folder / "toy", f'"{folder}"')
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    for name, text in files.items():
        (home / name).write_text(text + "\n")
    code = "cat(.libPaths()[dir.exists(file.path(.libPaths(), 'toy'))][1])"
    command = ["Rscript", "--default-packages=base", "-e", code]
    # The embedded R sets variables that os.environ lacks, and a child would inherit them.
    first = subprocess.check_output(command, text=True, env=os.environ)
    assert (home / tiny()).resolve() == Path(first)


def test_finding_a_package_runs_no_code_from_the_working_folder(home):
    code = f"file.create('{home}/ran')\n"
    for name in (".Rprofile", "work/.Rprofile", "work/code.R"):
        (home / name).write_text(code)
    (home / "work/.Renviron").write_text("R_PROFILE=code.R\nR_TESTS=code.R\n")
    assert len(r.data("crabs", "MASS")) == 200
    assert not (home / "ran").exists()


def test_a_library_that_r_makes_later_is_found(R, home):
    with pytest.raises(LookupError, match="not installed"):
        tiny()
    library = R('with(R.version, sprintf("R/%s-library/%s.%.1s", platform, major, minor))')[0]
    make_package(home / library / "toy", 7)
    assert tiny() == 7


@pytest.fixture(scope="module")
def coded(R, tmp_path_factory):
    folder = make_package(tmp_path_factory.mktemp("coded") / "toy", 1)
    (folder / "data/made.R").write_text("cat('noise'); made <- data.frame(x = 1:3); extra <- 4\n")
    (folder / "data/late.R").write_text("delayedAssign('late', 6 * 7)\n")
    R("""function(folder) {
        m <- 1; n <- 2; x <- 3; save(m, n, x, file = file.path(folder, "m.rda"))
        k <- 4; x <- 5; save(k, x, file = file.path(folder, "k.rda"))
    }""")(str(folder / "data"))
    return folder


@pytest.mark.parametrize("how", ["folder", "archive", "installed", "lazy"])
def test_code_runs_only_on_request_and_no_object_is_lost(coded, tmp_path, how):
    place = coded
    if how == "archive":
        place = shutil.make_archive(tmp_path / "toy_1.0", "gztar", coded.parent)
    elif how != "folder":
        copy = shutil.copytree(coded, tmp_path / "toy")
        with (copy / "DESCRIPTION").open("a") as file:
            file.write(f"LazyData: {'true' if how == 'lazy' else 'false'}\n")
        place = install(copy, tmp_path / "it's a library")
    read = partial(r.data, package="toy", lib_loc=place)
    with pytest.raises(ValueError, match=r"made by R code.*run_r=True \(--run-r\)"):
        read("late")
    assert read("late", run_r=True).item() == 42
    assert read("made", run_r=True)["x"].tolist() == [1, 2, 3]
    assert [read(name).item() for name in ("m", "n", "n (m)")] == [1, 2, 2]
    listed = set(r.list_data("toy", place)["name"])
    assert {"m", "n"} <= listed
    if how != "lazy":  # R's database keeps one x
        assert [read(name).item() for name in sorted(listed)[-2:]] == [5, 3]
        with pytest.raises(ValueError, match=r"'x \(k\)' or 'x \(m\)'"):
            read("x")


def test_a_name_stays_text_and_rs_error_is_shown(home):
    folder = make_package(home / "toy", 1)
    name = "-e 'a\"); stop(1) #"
    (folder / "data" / f"{name}.R").write_text("value <- 5\n")
    assert r.data(name, folder, run_r=True).item() == 5
    (folder / "data/broken.R").write_text("stop('no such source')\n")
    with pytest.raises(ValueError, match="no such source"):
        r.data("broken", folder, run_r=True)


def test_a_sparse_matrix_that_code_makes(R):
    made = r.data("KNex", "Matrix", run_r=True)
    assert made["mm"].sum() == pytest.approx(R("data(KNex, package = 'Matrix'); sum(KNex$mm@x)")[0])


@pytest.fixture
def repository(R, home):
    """`publish` adds a version of the package toy; `spoil` changes an archive as it is sent."""
    contrib = home / "repository/src/contrib"
    contrib.mkdir(parents=True)

    def publish(version, value, form="gztar", index="type = 'source'"):
        source = make_package(home / version / "toy", value, version)
        for script in ("data/made.R", "configure"):
            (source / script).write_text(f"file.create('{home}/ran')\n")
        shutil.make_archive(contrib / f"toy_{version}", form, source.parent, "toy")
        R(f"function(folder) tools::write_PACKAGES(folder, {index})")(str(contrib))

    class Handler(SimpleHTTPRequestHandler):
        def copyfile(self, source, out):
            spoil = served.spoil if self.path.endswith(".tar.gz") else bytes
            out.write(spoil(source.read()))

        def end_headers(self):
            if served.is_labelled and self.path.endswith(".gz"):
                self.send_header("Content-Encoding", "gzip")
            super().end_headers()

        def log_request(self, *args):
            served.requests.append(self.path.rpartition("/")[2])

    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=home / "repository"))
    url = f"http://127.0.0.1:{server.server_port}"
    served = SimpleNamespace(url=url, contrib=contrib, publish=publish, spoil=bytes, requests=[])
    served.is_labelled = False
    publish("1.9", 19)
    threading.Thread(target=server.serve_forever, args=(0.01,)).start()
    yield served
    server.shutdown()
    server.server_close()


def kept(home):
    return [path for path in home.glob("**/rnnport/**/*") if path.is_file()]


def test_a_package_is_fetched_once_and_only_on_request(repository, home, monkeypatch, capfd):
    monkeypatch.setenv("RNNPORT_REPOS", repository.url + "/")
    with pytest.raises(LookupError, match=r"download=True \(--download\)"):
        tiny()
    assert repository.requests == []
    assert tiny(download=True) == 19
    assert "100%" in capfd.readouterr().err
    assert (tiny(download=True), tiny()) == (19, 19)
    assert repository.requests == ["PACKAGES.gz", "toy_1.9.tar.gz", "PACKAGES.gz"]
    assert [path.name for path in kept(home)] == ["toy_1.9.tar.gz"]
    assert list(r.list_data("toy")["name"]) == ["made", "tiny"]
    with pytest.raises(ValueError, match="nothing downloaded is run"):
        r.data("made", "toy", download=True, run_r=True)
    assert not (home / "ran").exists()
    repository.publish("1.10", 110)
    assert (tiny(), tiny(download=True), tiny()) == (19, 110, 110)
    (repository.contrib / "PACKAGES.gz").unlink()
    assert tiny(download=True) == 110
    shutil.rmtree(repository.contrib)
    with pytest.warns(UserWarning, match="downloaded before"):
        assert tiny(download=True) == 110


def flipped(data):
    return data[:-8] + bytes([data[-8] ^ 1]) + data[-7:]


def test_a_server_that_labels_archives_as_gzip(repository):
    repository.is_labelled = True
    assert tiny(download=True, repos=repository.url) == 19


@pytest.mark.parametrize("form", ["bztar", "xztar", "zstdtar"])
def test_other_compressions(repository, form):
    repository.publish("2.0", 20, form, "addFiles = TRUE")
    [archive] = repository.contrib.glob("toy_2.0*")
    assert tiny(download=True, repos=repository.url) == tiny() == tiny(lib_loc=archive) == 20


@pytest.mark.parametrize("has_checksum", [True, False])
@pytest.mark.parametrize("spoil", [flipped, lambda data: data[:100]], ids=["damaged", "cut off"])
def test_a_bad_download_is_not_kept_and_a_bad_copy_is_replaced(
    repository, home, spoil, has_checksum
):
    if not has_checksum:
        (repository.contrib / "PACKAGES.gz").write_text("Package: toy\nVersion: 1.9\n")
    repository.spoil = spoil
    with pytest.raises((OSError, ValueError), match=r"(?i)nothing was kept"):
        tiny(download=True, repos=repository.url)
    assert kept(home) == []
    repository.spoil = bytes
    assert tiny(download=True, repos=repository.url) == 19
    [copy] = kept(home)
    copy.write_bytes(spoil(copy.read_bytes()))
    with pytest.raises(ValueError, match="not a whole"):
        tiny()
    assert tiny(download=True, repos=repository.url) == 19


@pytest.mark.parametrize(
    ("index", "message"),
    [
        (b"Package: toy\nVersion: ../1.9\nMD5sum: 0\n", "no valid version"),
        (b"Package: Toy\nVersion: 1.9\n", "did you mean 'Toy'"),
        (b"<html>Sign in</html>", "no index"),
        (b"\x1f\x8b\x08\x00", "index.*damaged"),
    ],
)
def test_a_bad_index(repository, index, message):
    (repository.contrib / "PACKAGES.gz").write_bytes(index)
    with pytest.raises((LookupError, ValueError), match=message):
        tiny(download=True, repos=repository.url)
    assert repository.requests == ["PACKAGES.gz"]


@pytest.mark.parametrize("limit", ["MAX_INDEX_BYTES", "MAX_PACKAGE_BYTES"])
def test_a_download_stops_at_its_limit(repository, home, monkeypatch, limit):
    monkeypatch.setattr(f"rnnport.r.datasets.download.{limit}", 50)
    with pytest.raises(OSError, match="over 50 bytes"):
        tiny(download=True, repos=repository.url)
    assert kept(home) == []


def test_an_installed_copy_is_not_fetched(repository):
    assert len(r.data("crabs", "MASS", download=True, repos=repository.url)) == 200
    with pytest.raises(ValueError, match="name the package"):
        r.data("tiny", download=True, repos=repository.url)
    assert repository.requests == []
