"""Time one peer on one work, in a process of its own: python -m benchmarks.measure WORK PEER"""

import json
import pkgutil
import resource
import sys
import time
from importlib import import_module

import benchmarks
from benchmarks import commands

NAMES = [m.name for m in pkgutil.iter_modules(benchmarks.__path__)]
GROUPS = [import_module(f"benchmarks.{n}") for n in NAMES if n not in ("__main__", "measure")]
WORKS = {work.name: work for group in GROUPS for work in getattr(group, "WORKS", ())}
SECONDS = 0.5  # of runs after the first, and at least two of them unless they are long


def measure(name: str, peer: str) -> dict:
    work, times = WORKS[name], []
    job = work.runners[peer]()
    while len(times) < 2 or sum(times[1:]) < SECONDS * (2 if len(times) == 2 else 1):
        start = time.perf_counter()
        result = job()
        times.append(time.perf_counter() - start)
    who = resource.RUSAGE_CHILDREN if work in commands.WORKS else resource.RUSAGE_SELF
    peak = resource.getrusage(who).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    first, *later = (seconds / work.units for seconds in times)
    return {
        "times": later[-100:],
        "firsts": [first],
        "peak": peak,
        "result": None if result is None else float(result() if callable(result) else result),
    }


if __name__ == "__main__":
    if sys.argv[2] == "prepare":
        WORKS[sys.argv[1]].prepare()
        print("null")
    else:
        print("\n" + json.dumps(measure(*sys.argv[1:])))
