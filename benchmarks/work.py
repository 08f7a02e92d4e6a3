"""What a benchmark is."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parent.parent
LAB_SOURCE = Path(os.environ.get("RNNPORT_LAB_SOURCE") or ROOT / "r_reference" / "lab.R")

# Sets a job up and returns it. The job returns the result that it reached, or a function that
# finds that result once the clock has stopped.
Runner = Callable[[], Callable[[], object]]


@dataclass(frozen=True)
class Work:
    name: str
    runners: dict[str, Runner]
    units: int = 1  # how many epochs or calls one job holds
    prepare: Callable[[], None] | None = None  # makes input files, in a process of its own


def r_job(setup: str, code: str) -> Callable[[], object]:
    from rpy2.robjects import r

    r(setup)
    job = r(f"function() {{ {code} }}")
    return lambda: job()[0]


def repeated(call: Callable[[], object], times: int) -> Callable[[], object]:
    def job() -> object:
        for _ in range(times):
            result = call()
        return result

    return job
