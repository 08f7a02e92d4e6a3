"""Where R packages are."""

import glob
import os
import re
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

Location = str | os.PathLike[str]

BUNDLED = Path(__file__).parent / "bundled"
ARCHIVE = re.compile(r"([\w.]+?)(_[\d.-]+)?(_R_.*)?\.(tar\.gz|tgz)")

_USER_LIBRARIES = (
    "~/R/*-library/*",
    "~/Library/R/*/*/library",
    "~/Library/R/*/library",
    "~/AppData/Local/R/win-library/*",
    "~/Documents/R/win-library/*",
)
_R_HOMES = (
    "/usr/local/lib/R",
    "/usr/lib/R",
    "/usr/lib64/R",
    "/usr/share/R",
    "/opt/R/*/lib/R",
    "/opt/homebrew/lib/R/*",
    "/Library/Frameworks/R.framework/Resources",
    "C:/Program Files/R/R-*",
)


def find_packages(package: Location | None, lib_loc: Any) -> dict[str, Path]:
    """Each package's path, by name. The first library to hold a package wins."""
    if package is not None and not re.fullmatch(r"[A-Za-z][A-Za-z0-9.]*(?<!\.gz)", str(package)):
        package, lib_loc = None, package
    if lib_loc is None:
        places = [*dict.fromkeys(_usual_libraries()), BUNDLED]
    else:
        given = [lib_loc] if isinstance(lib_loc, str | os.PathLike) else lib_loc
        places = [Path(place).expanduser() for place in given]
        for place in places:
            if not place.exists():
                raise FileNotFoundError(f"there is no R library or package at {place}")
    found: dict[str, Path] = {}
    for place in places:
        for name, path in _packages_at(place, package):
            if package in (None, name):
                found.setdefault(name, path)
    return found


def _packages_at(place: Path, wanted: Location | None) -> Iterator[tuple[str, Path]]:
    if place.is_file():
        if not (match := ARCHIVE.fullmatch(place.name)):
            raise ValueError(f"{place} is neither a folder nor a package's .tar.gz")
        yield match[1], place
    elif (description := place / "DESCRIPTION").is_file():
        match = re.search(r"^Package:\s*(\S+)", description.read_text("latin-1"), re.MULTILINE)
        yield match[1] if match else place.name, place
    elif os.access(place, os.R_OK):
        for path in sorted(place.iterdir(), reverse=True):
            if match := ARCHIVE.fullmatch(path.name):
                yield match[1], path
            elif os.path.isdir(path / "data") or (path.name == wanted and path.is_dir()):
                yield path.name, path


def _usual_libraries() -> Iterator[Path]:
    settings = _renviron() | dict(os.environ)

    def listed(variable: str) -> list[str]:
        # %p and %v stand for R's platform and version, which only a running R knows.
        entries = filter(None, settings.get(variable, "").split(os.pathsep))
        return [re.sub("%[pvVoa]", "*", glob.escape(entry)) for entry in entries]

    homes = listed("R_HOME")
    if program := shutil.which("R"):
        prefix = glob.escape(str(Path(program).resolve().parent.parent))
        homes += [prefix, f"{prefix}/lib/R"]
    homes += [f"{prefix}/lib/R" for prefix in (*listed("CONDA_PREFIX"), glob.escape(sys.prefix))]
    homes += _R_HOMES
    if (environments := Path("~/.conda/environments.txt").expanduser()).is_file():
        homes += [f"{glob.escape(line)}/lib/R" for line in environments.read_text().splitlines()]
    patterns = [
        *listed("R_LIBS"),
        *(listed("R_LIBS_USER") or _USER_LIBRARIES),
        *listed("R_LIBS_SITE"),
        *(f"{home}/{folder}" for home in homes for folder in ("site-library", "library")),
    ]
    for pattern in patterns:
        newest_first = sorted(glob.glob(os.path.expanduser(pattern)), reverse=True)
        yield from (Path(path) for path in newest_first if os.path.isdir(path))


def _renviron() -> dict[str, str]:
    path = Path(os.environ.get("R_ENVIRON_USER") or "~/.Renviron").expanduser()
    text = path.read_text("utf-8", "replace") if path.is_file() else ""
    found = re.findall(r"^\s*(R_LIBS\w*)\s*=\s*(.*?)\s*$", text, re.MULTILINE)
    return {name: os.path.expandvars(value.strip("'\"")) for name, value in found}
