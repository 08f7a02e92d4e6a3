"""What needs the installed R: where its libraries are, and running a data set's code."""

import os
import shutil
import subprocess
import sys
import warnings
from functools import lru_cache
from pathlib import Path

_VARIABLES = ("R_LIBS", "R_LIBS_USER", "R_LIBS_SITE")
# .libPaths() lacks the user's library until the first package is installed there.
_PRINT_LIBRARIES = """
    named <- unlist(strsplit(Sys.getenv(c("R_LIBS", "R_LIBS_USER")), .Platform$path.sep))
    for (entry in path.expand(named)) writeLines(c(Sys.glob(entry), entry))
    writeLines(.libPaths())
"""
_MAKE_DATA = Path(__file__).with_name("make_data.R")


def libraries() -> list[Path]:
    """The folders that R searches for packages, or without R those that the variables name."""
    program = _rscript()
    reported = _reported_libraries(program, frozenset(os.environ.items())) if program else []
    named = [entry for name in _VARIABLES for entry in os.environ.get(name, "").split(os.pathsep)]
    return [Path(os.path.expanduser(entry)) for entry in [*reported, *named] if entry]


def _rscript() -> str | None:
    """That of R_HOME, of PATH, or of the conda environment that runs this Python."""
    folders = [*os.get_exec_path(), os.path.dirname(sys.executable)]
    if os.environ.get("R_HOME"):
        folders.insert(0, os.path.join(os.environ["R_HOME"], "bin"))
    return shutil.which("Rscript", path=os.pathsep.join(folders))


@lru_cache(maxsize=8)  # R takes a tenth of a second to start
def _reported_libraries(program: str, environment: frozenset[tuple[str, str]]) -> list[str]:
    """R reads no profile, and starts in the home folder: a stranger's .Renviron can run code."""
    home = os.path.expanduser("~")
    options = ["--no-init-file", "--no-site-file", "--default-packages=NULL"]
    done = subprocess.run(
        [program, *options, "-"],
        input=_PRINT_LIBRARIES.encode(),
        env=dict(environment),
        cwd=home if os.path.isdir(home) else sys.prefix,
        capture_output=True,
    )
    if done.returncode:
        cause = _complaint(done.stderr)
        warnings.warn(f"{program} could not list R's libraries: {cause}", stacklevel=2)
    return [line for line in os.fsdecode(done.stdout).splitlines() if os.path.isabs(line)]


def make_data(name: str, package: Path, out: Path) -> None:
    """Save in `out` what R's ``data(name)`` makes, from an installed package or a source folder."""
    program = _rscript()
    if program is None:
        raise FileNotFoundError("run_r needs R, and no Rscript was found; install R, or set R_HOME")
    package = package.absolute()
    is_installed = (package / "Meta/package.rds").exists()
    arguments = {
        "RNNPORT_NAME": name,
        "RNNPORT_OUT": str(out),
        "RNNPORT_FOLDER": str(package),
        "RNNPORT_PACKAGE": package.name,
        "RNNPORT_LIBRARY": str(package.parent) if is_installed else "",
    }
    done = subprocess.run(
        [program, "--no-init-file", _MAKE_DATA],
        env=os.environ | arguments,
        stdin=subprocess.DEVNULL,
        capture_output=True,
    )
    if done.returncode or not out.exists():
        raise ValueError(f"R could not make the data set {name!r}: {_complaint(done.stderr)}")


def _complaint(stderr: bytes) -> str:
    words = stderr.decode(errors="replace").replace("Execution halted", "").split()
    return " ".join(words)[-500:] or "it ended early"
