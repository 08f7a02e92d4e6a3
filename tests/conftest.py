import os
import subprocess
import sys

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

# Not an address, so no test or example can fetch a package from outside.
os.environ["RNNPORT_REPOS"] = "no-repository"

REPLAYED = pytest.StashKey[set]()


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
