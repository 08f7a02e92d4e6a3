"""Time one peer on one work, in a process of its own: python -m benchmarks.measure WORK PEER"""

import json
import resource
import statistics
import sys
import time

from benchmarks import commands, deep, lab, r_features

WORKS = {work.name: work for group in (lab, deep, r_features, commands) for work in group.WORKS}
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
