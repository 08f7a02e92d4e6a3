"""Finding R and rpy2, and saying what to do when they will not start."""

import importlib.util
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from rnnport.crosscheck.answers import CannotRun

REPLAY = (
    "Without R, a record of its answers can be replayed: make one with "
    "source(path, record=...) where R works, and pass replay=True here."
)


def find_r(program: str = "R") -> str | None:
    """R or Rscript, under R_HOME if that is set, and otherwise on PATH."""
    home = os.environ.get("R_HOME")
    return shutil.which(program, path=Path(home, "bin") if home else None)


def is_installed() -> bool:
    """Whether R and rpy2 are both there. Neither is loaded."""
    return find_r() is not None and _has_rpy2()


def _has_rpy2() -> bool:
    return importlib.util.find_spec("rpy2") is not None


def cannot_start(printed: str = "") -> CannotRun:
    """The error for an R that did not start, with its cure. `printed` is what the attempt said."""
    return CannotRun(f"{_diagnosis(printed)}\n{REPLAY}")


def _diagnosis(printed: str) -> str:
    rscript = find_r("Rscript")
    if rscript is None or find_r() is None:
        if home := os.environ.get("R_HOME"):
            return f"R was not found in R_HOME, {home}. Unset it, or set it to what `R RHOME` says."
        return (
            "R was not found. Install it, as with `apt install r-base-core` or "
            "`conda install -c conda-forge r-base`, and put it on PATH or set R_HOME."
        )

    # rpy2 3.6 calls R_getVar, which came with R 4.5.
    code = 'cat("", if (getRversion() < "4.5") "rpy2==3.5.17" else "rpy2", format(getRversion()))'
    alone = subprocess.run(
        [rscript, "-e", code], stdin=subprocess.DEVNULL, capture_output=True, errors="replace"
    )
    if alone.returncode or "rpy2" not in alone.stdout:
        return (
            f"R does not start, even as {rscript}. Mend your .Rprofile, or else install R again. "
            f"It said:\n{alone.stderr.strip()}"
        )

    requirement, version = alone.stdout.split()[-2:]
    pip = f"{shlex.quote(sys.executable)} -m pip"
    # In its ABI mode, which is the one in use here, rpy2 installs without a compiler.
    install = f"RPY2_CFFI_MODE=ABI {pip} install --no-cache-dir {requirement}"
    if not _has_rpy2():
        return f"rpy2 is not installed. For your R {version}, run:\n  {install}"
    last_line = printed.strip().rpartition("\n")[2]
    return (
        f"rpy2 could not start R {version}: {last_line}\n"
        "It may be too new for this R, or built for another. To replace all its parts, run:\n"
        f"  {pip} uninstall -y rpy2 rpy2-rinterface rpy2-robjects\n"
        f"  {install}"
    )
