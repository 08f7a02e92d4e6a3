"""Everything in this folder needs R, and fails without it."""

import os
from pathlib import Path

import pytest

from rnnport.crosscheck.session import RLab

REFERENCE = Path(__file__).parents[2] / "r_reference" / "lab.R"
SOURCES = {"reference": REFERENCE}
if os.environ.get("RNNPORT_LAB_SOURCE"):
    SOURCES["original"] = Path(os.environ["RNNPORT_LAB_SOURCE"])


@pytest.fixture(scope="session")
def R():
    """Evaluate R code: R("1 + 1"). R["f"] is the R function f."""
    from rpy2 import robjects

    # R's usual collation, even where the tests run in the C locale.
    robjects.r('icuSetCollate(locale = "root")')
    return robjects.r


@pytest.fixture(scope="session", params=SOURCES)
def source(request):
    return SOURCES[request.param]


@pytest.fixture(scope="session")
def r_lab(source, R):
    return RLab(source)
