"""The table and the chart of docs/performance.md."""

import os
import platform
import re
import subprocess
from importlib.metadata import version
from statistics import median

import numpy as np
from llvmlite.binding import get_host_cpu_name
from threadpoolctl import threadpool_info

from benchmarks.measure import GROUPS
from benchmarks.work import LAB_SOURCE, ROOT

HEADER = """| work | run by | time | spread | ratio | first run | its ratio | peak memory | result |
|---|---|--:|--:|--:|--:|--:|--:|--:|"""


def duration(seconds: float) -> str:
    size, unit = next(
        (pair for pair in ((1, "s"), (1e-3, "ms")) if seconds >= pair[0]), (1e-6, "µs")
    )
    return f"{float(f'{seconds / size:.3g}'):g} {unit}"


def rows(name: str, runs: dict) -> str:
    lines = []
    for peer, run in runs.items():
        ours, time = peer == "rnnport", median(run["times"])
        low, high = np.quantile(run["times"], [0.1, 0.9]) / time - 1
        ratios = [median(run[key]) / median(runs["rnnport"][key]) for key in ("times", "firsts")]
        cells = [
            name if ours else "",
            peer,
            duration(time),
            f"{low:+.0%} to {high:+.0%}" if len(run["times"]) > 1 else "one run",
            "" if ours else f"{ratios[0]:.2f}",
            duration(median(run["firsts"])),
            "" if ours else f"{ratios[1]:.2f}",
            f"{run['peak'] / 1e6:.0f} MB",
            "" if run["result"] is None else f"{run['result']:.8g}",
        ]
        lines.append(f"| {' | '.join(cells)} |")
    return "\n".join(lines)


def chart(results: dict) -> None:
    from matplotlib.figure import Figure

    ratios = {}
    for name, runs in results.items():
        peers = {peer: median(run["times"]) for peer, run in runs.items()}
        ours = peers.pop("rnnport")
        if peers:
            fastest = min(peers, key=peers.get)
            ratios[name] = (peers[fastest] / ours, fastest)
    figure = Figure(figsize=(9, 1 + 0.27 * len(ratios)), layout="constrained")
    axes = figure.subplots()
    for k, (ratio, peer) in enumerate(ratios.values()):
        axes.barh(k, ratio - 1, left=1, color="tab:blue" if ratio >= 1 else "tab:orange")
        label = axes.text(max(ratio, 1) * 1.04, k, f"{ratio:.2f} ({peer})", va="center", size=8)
        label.set_bbox({"color": "white", "pad": 0})
    axes.set_yticks(range(len(ratios)), list(ratios), fontsize=9)
    axes.set_xscale("log", base=2)
    axes.set(xlim=(1 / 64, 64), ylim=(len(ratios) - 0.4, -0.6))
    axes.xaxis.set_major_formatter("{x:g}")
    axes.axvline(1, color="black", linewidth=1)
    axes.set_xlabel("the fastest peer's time over rnnport's: left of 1 is a loss")
    figure.savefig(ROOT / "docs" / "performance.png", dpi=100)


def replace_section(page: str, marker: str, text: str) -> None:
    path = ROOT / "docs" / page
    section = re.compile(rf"(?<=<!-- {marker} -->\n).*?(?=<!-- end -->)", re.DOTALL)
    path.write_text(section.sub(lambda _: text + "\n", path.read_text("utf-8")), "utf-8")


def write(results: dict) -> None:
    packages = ("numpy", "numba", "scikit-learn", "torch", "jax", "pyreadr")
    r_version = subprocess.check_output(["Rscript", "-e", "cat(format(getRversion()))"], text=True)
    source = (
        "`r_reference/lab.R`" if ROOT in LAB_SOURCE.resolve().parents else "the lab's original code"
    )
    blas = next(library for library in threadpool_info() if library["user_api"] == "blas")
    setting = (
        f"{os.cpu_count()} {get_host_cpu_name()} cores, {platform.system()} {platform.machine()}, "
        f"{blas['internal_api']} with {blas.get('architecture', 'its own')} kernels,\n"
        f"Python {platform.python_version()}, R {r_version} running {source},\n"
        + ", ".join(f"{name} {version(name)}" for name in packages)
    )
    sections = [f"{setting}."]
    for heading, works in GROUPS.items():
        table = "\n".join([HEADER, *(rows(work.name, results[work.name]) for work in works)])
        sections.append(f"### {heading}\n\n{table}")
    replace_section("performance.md", "figures", "\n\n".join(sections) + "\n")
    chart(results)
