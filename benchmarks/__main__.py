"""Run rnnport beside its peers: python -m benchmarks [PATTERN] [--rounds N] [--write]

Results are kept in build/benchmarks.json, so the works may be run a few at a time.
"""

import argparse
import compileall
import json
import os
import re
import subprocess
import sys
import tempfile
from statistics import median

from benchmarks import report
from benchmarks.measure import WORKS
from benchmarks.work import ROOT

SAVED = ROOT / "build" / "benchmarks.json"
# A peer this much slower than the fastest peer cannot become it, and runs in one round only.
OUT_OF_REACH = 1.3


def in_own_process(name: str, peer: str) -> dict:
    """No peer's idle threads, caches or memory then count against another."""
    command = [sys.executable, "-m", "benchmarks.measure", name, peer]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"{name}, {peer}:\n{done.stderr}")
    return json.loads(done.stdout.splitlines()[-1])


def take_turns(name: str, rounds: int) -> dict:
    if WORKS[name].prepare:
        in_own_process(name, "prepare")
    runs = {peer: in_own_process(name, peer) for peer in WORKS[name].runners}
    times = {peer: median(run["times"]) for peer, run in runs.items() if peer != "rnnport"}
    rivals = [peer for peer, time in times.items() if time < OUT_OF_REACH * min(times.values())]
    for peer in ["rnnport", *rivals] * (rounds - 1) if rivals else ():
        again = in_own_process(name, peer)
        runs[peer]["times"] += again["times"]
        runs[peer]["firsts"] += again["firsts"]
    return runs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", nargs="?", default="", help="run the works whose names match")
    parser.add_argument("--rounds", type=int, default=2, help="turns for each peer; 0 runs nothing")
    parser.add_argument("--missing", action="store_true", help="skip works that have a result")
    parser.add_argument("--write", action="store_true", help="update docs/performance.md")
    args = parser.parse_args()
    saved, failures = json.loads(SAVED.read_text()) if SAVED.exists() else {}, []
    names = [n for n in WORKS if re.search(args.pattern, n) and not (args.missing and n in saved)]
    # As pip does on installing. Under PYTHONDONTWRITEBYTECODE each process would compile again.
    compileall.compile_dir(ROOT / "rnnport", quiet=1)
    print(report.HEADER)
    with tempfile.TemporaryDirectory() as os.environ["BENCHMARK_SCRATCH"]:
        for name in names if args.rounds else ():
            try:
                saved[name] = take_turns(name, args.rounds)
            except RuntimeError as error:
                failures.append(str(error))
                continue
            SAVED.parent.mkdir(exist_ok=True)
            SAVED.write_text(json.dumps(saved))
            print(report.rows(name, saved[name]), flush=True)
    if args.write and not failures:
        if missing := [name for name in WORKS if name not in saved]:
            sys.exit("--write needs every work; add --missing to run:\n" + "\n".join(missing))
        report.write({name: saved[name] for name in WORKS})
    sys.exit("\n".join(failures) or 0)


if __name__ == "__main__":
    main()
