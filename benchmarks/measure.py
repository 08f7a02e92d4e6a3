"""Time one peer on one work, in a process of its own: python -m benchmarks.measure WORK PEER"""

import json
import resource
import sys
import time
from importlib import import_module

from benchmarks import commands

# The modules that have works, in the order of the page of figures, each with its heading there.
HEADINGS = {
    "lab": "The lab",
    "rmodels": "nnet, multinom and neuralnet",
    "caret": "caret",
    "serving": "Models that R saved",
    "optimisers": "Optimisers",
    "r_features": "Random numbers, factors and formulas",
    "files": "R's files",
    "deep": "Deep networks",
    "commands": "Commands",
}
GROUPS = {heading: import_module(f"benchmarks.{name}").WORKS for name, heading in HEADINGS.items()}
WORKS = {work.name: work for works in GROUPS.values() for work in works}
SECONDS = 0.5  # of runs after the first, and at least two of them unless they are long


def measure(name: str, peer: str) -> dict:
    work = WORKS[name]
    times = []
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
