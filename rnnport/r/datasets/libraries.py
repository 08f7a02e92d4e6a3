"""The packages in R's libraries, or in the places that the user names."""

import os
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

from rnnport.r.datasets import startup

Location = str | os.PathLike[str]
Locations = Location | Iterable[Location] | None

BUNDLED = Path(__file__).parent / "bundled"
ARCHIVE = re.compile(r"([\w.]+?)(_[\d.-]+)?(_R_.*)?\.(tar\.gz|tgz)")


def is_name(package: Location | None) -> bool:
    """Whether `package` is a package's name and not a path."""
    return isinstance(package, str) and bool(
        re.fullmatch(r"[A-Za-z][A-Za-z0-9.]*(?<!\.gz)(?<!\.tgz)", package)
    )


def find_packages(package: Location | None, lib_loc: Locations) -> dict[str, Path]:
    """Each package's path, by name. The first library to hold a package wins."""
    wanted = str(package) if is_name(package) else None
    found: dict[str, Path] = {}
    for place in _places(lib_loc if wanted or package is None else package):
        for name, path in _packages_at(place, wanted):
            if name == wanted:
                return {name: path}
            if wanted is None:
                found.setdefault(name, path)
    return found


def _places(lib_loc: Locations) -> Iterable[Path]:
    if lib_loc is None:
        return filter(os.path.isdir, chain(startup.libraries(), [BUNDLED]))
    given = [lib_loc] if isinstance(lib_loc, str | os.PathLike) else lib_loc
    places = [Path(os.path.expanduser(place)) for place in given]
    for place in places:
        if not place.exists():
            raise FileNotFoundError(f"there is no R library or package at {place}")
    return places


def _packages_at(place: Path, wanted: str | None) -> Iterator[tuple[str, Path]]:
    """In a library, an installed package comes before any archive, and newer archives first."""
    if place.is_file():
        if not (match := ARCHIVE.fullmatch(place.name)):
            raise ValueError(f"{place} is neither a folder nor a package's .tar.gz")
        yield match[1], place
    elif os.path.isfile(description := place / "DESCRIPTION"):
        match = re.search(r"^Package:\s*(\S+)", description.read_text("latin-1"), re.MULTILINE)
        yield match[1] if match else place.name, place
    elif os.access(place, os.R_OK):
        names = os.listdir(place)
        for name in names:
            marks = (os.path.join(place, name, mark) for mark in ("data", "DESCRIPTION"))
            if wanted in (None, name) and any(map(os.path.exists, marks)):
                yield name, place / name
        for name in sorted(names, key=startup.version_key, reverse=True):
            if match := ARCHIVE.fullmatch(name):
                yield match[1], place / name
