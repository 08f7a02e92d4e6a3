"""Everything in this folder needs R, and fails without it."""

import os
from pathlib import Path

import pytest

from rnnport import crosscheck
from rnnport.crosscheck.functions import Source
from rnnport.crosscheck.validation import lab_session
from tests.conftest import REPLAYED

ROOT = Path(__file__).parents[2]
REFERENCE = ROOT / "r_reference" / "lab.R"
SOURCES = {"reference": REFERENCE}
if os.environ.get("RNNPORT_LAB_SOURCE"):
    SOURCES["original"] = Path(os.environ["RNNPORT_LAB_SOURCE"])


@pytest.fixture(scope="session", autouse=True)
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
def recorded(R, pytestconfig):
    """An R file's functions: live if R has the package that they need, and else from fixtures/."""

    def functions(path, needs):
        record = ROOT / "fixtures" / f"{path.stem}.jsonl"
        if R["system.file"](package=needs)[0]:
            return crosscheck.source(path, record if os.environ.get("RNNPORT_RECORD") else None)
        pytestconfig.stash.setdefault(REPLAYED, set()).add(needs)
        return crosscheck.source(path, record, replay=True)

    return functions
