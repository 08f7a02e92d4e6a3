"""R in its child process: how it starts, and that nothing it does can hang or end Python.

Every R loop here is endless, so a test that fails to stop one hangs; none measures a time.
"""

import os
import pickle
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from rnnport import r
from rnnport.crosscheck import CannotRun, RError, RTimeoutError, assert_agrees, source

pytestmark = pytest.mark.r

CODE = """
rate <- 1
set.rate <- function(x) rate <<- x
times <- function(x) rate * x
pid <- function() Sys.getpid()
draw <- function(n) runif(n)
run <- function(code) eval(str2expression(code), globalenv())
deep <- function(n) sapply(n + 1, deep)
spin <- function() { cat(Sys.getpid(), tempdir(), "\\n"); repeat {} }
"""


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    path = tmp_path_factory.mktemp("a folder") / "mine.R"
    path.write_text(CODE)
    return path


@pytest.fixture(scope="module")
def mine(file):
    return source(file)


def script(file, tmp_path, code):
    """Start a program without a main guard, in which `mine` is the R file."""
    start = f"from rnnport.crosscheck import source\nmine = source({str(file)!r})\n"
    (tmp_path / "program.py").write_text(start + code)
    command = [sys.executable, tmp_path / "program.py"]
    return subprocess.Popen(command, stdout=subprocess.PIPE, text=True)


def wait_until_gone(pid):
    """A process whose parent has died may stay a zombie, where nothing collects it."""
    command = ["ps", "-o", "stat=", "-p", str(pid)]
    for _ in range(1200):
        state = subprocess.run(command, capture_output=True, text=True).stdout.strip()
        if state[:1] in ("", "Z"):
            return
        time.sleep(0.05)
    os.kill(int(pid), signal.SIGKILL)
    pytest.fail("R is still running")


def test_r_starts_as_rscript_does(file, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    r_code = "stale <- 1; save.image()"
    subprocess.run(["Rscript", "-e", r_code], check=True)
    Path(".Rprofile").write_text("options(was.interactive = interactive())\n")
    facts = """paste(interactive(), getOption("was.interactive"), exists("stale"),
        Cstack_info()[["size"]], getOption("keep.source"), R.home("share"), .libPaths()[1])"""
    Path("facts.R").write_text(f"cat({facts})")
    by_rscript = subprocess.check_output(["Rscript", "facts.R"], text=True)
    assert by_rscript.startswith("FALSE FALSE FALSE")
    assert source(file).run(facts)[0] == by_rscript


def test_the_file_runs_in_a_global_environment_of_its_own(mine, file):
    mine.run("left.over <- 1; toString.mine <- function(x, ...) 'dispatched'")
    assert mine.run("sapply(list(structure(1, class = 'mine')), toString)")[0] == "dispatched"
    assert not source(file).run("exists('left.over')")[0]


def test_calls_follow_pythons_folder_and_leave_no_plot(mine, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    mine.run("writeLines('a', 'here.txt'); plot(1); setwd('..')")
    assert os.listdir() == ["here.txt"]
    assert mine.run("readLines('here.txt')")[0] == "a"


def test_what_r_prints_reaches_python(mine, capsys):
    with pytest.warns(UserWarning, match="careful"):
        mine.run("cat('é\\n'); system('echo shell'); message('note'); warning('careful')")
    assert capsys.readouterr() == ("é\nshell\n", "note\n")
    mine.run("cat(strrep('x', 1e6)); readLines('stdin')")
    assert len(capsys.readouterr().out) == 10**6


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("tools::pskill(Sys.getpid(), 11)", r"R crashed \(Segmentation fault"),
        ("try(quit(status = 0))", "R quit, with status 0"),
        ("options(expressions = 5e5); deep(1)", "stack"),
        ("stop(rawToChar(as.raw(255)))", "R raised an error in run"),
    ],
)
def test_a_crash_is_an_error_and_the_next_call_works(mine, code, words):
    mine.set_rate(len(code))
    r.set_seed(1)
    with pytest.raises(RError, match=words):
        mine.run(code)
    assert mine.times(2) == 2 * len(code)
    assert mine.draw(1) == r.Stream(1).runif(1)


def test_a_record_keeps_a_crash(file, tmp_path):
    for replay in (False, True):
        mine = source(file, tmp_path / "record", replay=replay)
        mine.set_rate(3)
        with pytest.raises(RError, match="R quit"):
            mine.run("quit()")
        assert mine.times(2) == 6


def test_timeout(file, tmp_path):
    mine = source(file, timeout=2)
    first = mine.pid()[0]
    with pytest.raises(RTimeoutError, match=r"in spin.*timeout=2 seconds"):
        mine.spin()
    wait_until_gone(first)
    assert mine.times(2) == 2
    (tmp_path / "endless.R").write_text("repeat {}")
    with pytest.raises(TimeoutError, match=r"endless\.R"):
        source(tmp_path / "endless.R", timeout=0.1)


@pytest.mark.parametrize("timeout", [0, -1, np.nan, "5"])
def test_a_timeout_must_be_positive(file, timeout):
    with pytest.raises(ValueError, match="timeout must be"):
        source(file, timeout=timeout)


def test_ctrl_c_stops_r_and_the_parent_never_imports_rpy2(file, tmp_path):
    code = """
import signal, sys
signal.signal(signal.SIGINT, signal.default_int_handler)
try:
    mine.spin()
except KeyboardInterrupt:
    print(mine.times(2)[0], "rpy2" in sys.modules)
"""
    with script(file, tmp_path, code) as program:
        pid, _ = program.stdout.readline().split()
        program.send_signal(signal.SIGINT)
        assert program.stdout.read() == "2.0 False\n"
    wait_until_gone(pid)


def test_r_dies_with_a_killed_parent_whose_fork_lives_on(file, tmp_path):
    code = """
import os, time
fork = os.fork()
if fork == 0:
    time.sleep(600)
    os._exit(0)
print(fork, flush=True)
mine.spin()
"""
    with script(file, tmp_path, code) as program:
        fork = int(program.stdout.readline())
        try:
            pid, scratch = program.stdout.readline().split()
            program.kill()
            wait_until_gone(pid)
        finally:
            os.kill(fork, signal.SIGKILL)
    assert not Path(scratch).exists()


def test_r_ends_with_its_source(file):
    wait_until_gone(source(file).pid()[0])


def test_a_fork_gets_its_own_r_with_the_same_variables(file, tmp_path):
    code = """
import os
mine.set_rate(5)
first = mine.pid()[0]
if os.fork() == 0:
    print(mine.times(2)[0], mine.pid()[0] == first)
    raise SystemExit
os.wait()
print(mine.times(3)[0], mine.pid()[0] == first)
"""
    with script(file, tmp_path, code) as program:
        assert program.stdout.read() == "10 False\n15 True\n"


def test_a_function_can_be_sent_to_a_worker(mine):
    mine.run("rate <- 7; rm(deep)")
    copy = pickle.loads(pickle.dumps(mine.run))
    assert copy("c(rate, exists('deep'))").tolist() == [7, 0]


def test_threads_share_the_stream(mine):
    r.set_seed(1)
    with ThreadPoolExecutor(4) as pool:
        drawn = np.concatenate(list(pool.map(mine.draw, [3] * 100)))
        proofs = [pool.submit(assert_agrees, mine.draw, r.runif, (9,), seed=k) for k in range(100)]
    assert sorted(drawn) == sorted(r.Stream(1).runif(300))
    assert [proof.exception() for proof in proofs] == [None] * 100


def test_without_r(file, tmp_path, monkeypatch):
    monkeypatch.setenv("R_HOME", str(tmp_path))
    with pytest.raises(CannotRun, match=r"(?s)not found in R_HOME.*replayed"):
        source(file)
    monkeypatch.delenv("R_HOME")
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(CannotRun, match=r"(?s)R was not found. Install it.*replayed"):
        source(file, record=tmp_path / "absent")


def test_without_rpy2(file, monkeypatch):
    monkeypatch.setitem(sys.modules, "rpy2", None)
    with pytest.raises(CannotRun, match=r"(?s)rpy2 is not installed.* install .*rpy2.*replayed"):
        source(file)


def test_an_rpy2_that_does_not_load(file, tmp_path, monkeypatch):
    (tmp_path / "rpy2.py").write_text("raise ImportError('undefined symbol: R_getVar')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    words = r"(?s)R_getVar.*uninstall -y rpy2 rpy2-rinterface rpy2-robjects.*replayed"
    with pytest.raises(CannotRun, match=words):
        source(file)


def test_a_broken_profile_is_not_blamed_on_rpy2(file, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path(".Rprofile").write_text("stop('a slip in the profile')\n")
    with pytest.raises(CannotRun, match=r"(?s)R does not start.*a slip in the profile"):
        source(file)
