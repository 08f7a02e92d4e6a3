"""Time one peer on one work, in a process of its own: python -m benchmarks.measure WORK PEER"""

import json
import pkgutil
import resource
import statistics
import sys
import time
from importlib import import_module

import benchmarks
from benchmarks import commands

NAMES = [m.name for m in pkgutil.iter_modules(benchmarks.__path__)]
GROUPS = [import_module(f"benchmarks.{n}") for n in NAMES if n not in ("__main__", "measure")]
WORKS = {work.name: work for group in GROUPS for work in getattr(group, "WORKS", ())}
SECONDS = 1.5


def measure(name: str, peer: str) -> dict:
    work, times = WORKS[name], []
    job = work.runners[peer]()
    while len(times) < 2 or sum(times[1:]) < SECONDS:
        start = time.perf_counter()
        result = job()
        times.append(time.perf_counter() - start)
    who = resource.RUSAGE_CHILDREN if work in commands.WORKS else resource.RUSAGE_SELF
    peak = resource.getrusage(who).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    warm = statistics.median(times[1:])
    return {
        "seconds": warm / work.units,
        "first": max(0, times[0] - warm),
        "peak": peak,
        "result": result() if callable(result) else result,
    }


if __name__ == "__main__":
    if sys.argv[2] == "prepare":
        WORKS[sys.argv[1]].prepare()
        print("null")
    else:
        print("\n" + json.dumps(measure(*sys.argv[1:])))
