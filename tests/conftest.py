import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

lazy from rnnport import crosscheck
lazy from rnnport.crosscheck.functions import Source
lazy from rnnport.crosscheck.validation import lab_session

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

# Not an address, so no test or example can fetch a package from outside.
os.environ["RNNPORT_REPOS"] = "no-repository"

ROOT = Path(__file__).parents[1]
REFERENCE = ROOT / "r_reference" / "lab.R"
SOURCES = {"reference": REFERENCE}
if os.environ.get("RNNPORT_LAB_SOURCE"):
    SOURCES["original"] = Path(os.environ["RNNPORT_LAB_SOURCE"])
REPLAYED = pytest.StashKey[set]()


def pytest_collection_modifyitems(items):
    """Mark the users of the R fixture, and crosscheck's examples, so that `-m "not r"` works."""
    for item in items:
        is_live_example = item.path.is_relative_to(ROOT / "rnnport" / "crosscheck")
        if is_live_example or "R" in getattr(item, "fixturenames", ()):
            item.add_marker(pytest.mark.r)


def pytest_terminal_summary(terminalreporter, config):
    for package in sorted(config.stash.get(REPLAYED, ())):
        terminalreporter.line(
            f"R has no {package} here: its cases were only replayed from fixtures/."
        )


@pytest.fixture(scope="session")
def cli():
    """Run the rnnport command as a user would; returns the finished process."""

    def run(*args, **options):
        command = [sys.executable, "-m", "rnnport", *map(str, args)]
        return subprocess.run(command, capture_output=True, encoding="utf-8", **options)

    return run


@pytest.fixture(scope="session")
def R():
    """Evaluate R code: R("1 + 1"). R["f"] is the R function f."""
    # Starting R puts its libraries first, and a child process could then load another libpython.
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LD_LIBRARY_PATH", os.environ.get("LD_LIBRARY_PATH", ""))
        from rpy2 import robjects

    # R's usual collation, even where the tests run in the C locale.
    robjects.r('icuSetCollate(locale = "root")')
    return robjects.r


@pytest.fixture(scope="session")
def recent_r(R):
    """Where R's versions differ, rnnport follows 4.5."""
    return R('getRversion() >= "4.5"')[0]


@pytest.fixture(scope="session", params=SOURCES)
def source(request):
    return SOURCES[request.param]


@pytest.fixture(scope="session")
def r_lab(source, R):
    return Source(lab_session(source))


@pytest.fixture(scope="session")
def r_has(R, pytestconfig):
    """Whether R has a package. The summary names each that it lacks."""

    def has(package):
        found = bool(R["system.file"](package=package)[0])
        if not found:
            pytestconfig.stash.setdefault(REPLAYED, set()).add(package)
        return found

    return has


@pytest.fixture(scope="session")
def recorded(r_has):
    """An R file's functions: live if R has the package that they need, and else from fixtures/."""

    def functions(path, needs):
        record = ROOT / "fixtures" / f"{path.stem}.jsonl"
        if r_has(needs):
            return crosscheck.source(path, record if os.environ.get("RNNPORT_RECORD") else None)
        return crosscheck.source(path, record, replay=True)

    return functions
