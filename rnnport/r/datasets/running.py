"""Having R run the code that makes a data set. This happens only on request."""

import os
import shutil
import subprocess
from pathlib import Path

from rnnport.r.datasets.startup import homes

_SCRIPT = Path(__file__).with_name("make_data.R")


def make_data(name: str, package: Path, out: Path) -> None:
    """Save in `out` what R's ``data(name)`` makes, from an installed package or a source folder."""
    package = package.absolute()
    # The R that the package was installed into suits it best.
    places = sorted(homes(), key=lambda home: not package.is_relative_to(home))
    programs = (shutil.which("Rscript", path=home / "bin") for home in places)
    if not (program := next(filter(None, programs), None) or shutil.which("Rscript")):
        raise FileNotFoundError("run_r needs R, and no Rscript was found; install R")
    library = package.parent if (package / "Meta/package.rds").exists() else ""
    given = {"NAME": name, "OUT": out, "FOLDER": package, "PACKAGE": package.name}
    done = subprocess.run(
        [program, "--no-init-file", _SCRIPT],
        env=os.environ
        | {f"RNNPORT_{k}": str(v) for k, v in (given | {"LIBRARY": library}).items()},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
    )
    if done.returncode or not out.exists():
        said = " ".join(done.stderr.replace("Execution halted", "").split())[-500:]
        raise ValueError(f"R could not make the data set {name!r}: {said or 'it ended early'}")
