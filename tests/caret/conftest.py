import pytest

from rnnport import r
from rnnport.r.files import read_rds
from tests.caret.beside_r import TABLES


@pytest.fixture(scope="session")
def in_r(R, tmp_path_factory):
    """The value of R code that may use caret and the shared tables."""
    R(f"suppressMessages(library(caret))\n{TABLES}")
    path = tmp_path_factory.mktemp("caret") / "value.rds"

    def evaluate(code):
        R(f'saveRDS(suppressWarnings(local({{ {code} }})), "{path}", compress = FALSE)')
        return read_rds(path)

    return evaluate


@pytest.fixture
def iris():
    return r.data("iris")
