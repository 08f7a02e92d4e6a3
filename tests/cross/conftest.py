"""Everything in this folder needs R, and fails without it."""

import pytest


@pytest.fixture(scope="session")
def R():
    """Evaluate R code: R("1 + 1"). R["f"] is the R function f."""
    from rpy2 import robjects

    return robjects.r
