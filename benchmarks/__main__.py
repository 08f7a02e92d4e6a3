"""Run rnnport beside its peers: python -m benchmarks [PATTERN] [--rounds N] [--write]"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile

from benchmarks import report
from benchmarks.measure import WORKS
from benchmarks.work import ROOT


def in_own_process(name: str, peer: str) -> dict:
    """No peer's idle threads, caches or memory then count against another."""
    command = [sys.executable, "-m", "benchmarks.measure", name, peer]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{name}, {peer}:\n{done.stderr}")
    return json.loads(done.stdout.splitlines()[-1])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", nargs="?", default="", help="run the works whose names match")
    parser.add_argument(
        "--rounds", type=int, default=3, help="turns for each peer; the best counts"
    )
    parser.add_argument("--write", action="store_true", help="update docs/performance.md")
    args = parser.parse_args()
    if args.write and args.pattern:
        parser.error("--write needs the whole run")
    results = {}
    print(report.HEADER)
    with tempfile.TemporaryDirectory() as os.environ["BENCHMARK_SCRATCH"]:
        for name in filter(re.compile(args.pattern).search, WORKS):
            if WORKS[name].prepare:
                in_own_process(name, "prepare")
            peers = WORKS[name].runners
            rounds = [{p: in_own_process(name, p) for p in peers} for _ in range(args.rounds)]
            results[name] = {
                peer: min((turn[peer] for turn in rounds), key=lambda run: run["seconds"])
                for peer in peers
            }
            print(report.rows(name, results[name]), flush=True)
    if args.write:
        report.write(results)


if __name__ == "__main__":
    main()
