"""The packages in R's libraries, or in the places that the user names."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from rnnport.r.datasets import installation
from rnnport.r.datasets.archives import ARCHIVE, SUFFIX, version_key

type Location = str | os.PathLike[str]
type Locations = Location | Iterable[Location] | None

BUNDLED = Path(__file__).parent / "bundled"


def is_name(package: Location | None) -> bool:
    """Whether `package` is a package's name and not a path."""
    if not isinstance(package, str) or SUFFIX.search(package):
        return False
    return bool(re.fullmatch(r"[A-Za-z][A-Za-z0-9.]*", package))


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
        return filter(os.path.isdir, dict.fromkeys([*installation.libraries(), BUNDLED]))
    given = [lib_loc] if isinstance(lib_loc, str | os.PathLike) else lib_loc
    places = [Path(os.path.expanduser(place)) for place in given]
    for place in places:
        if not place.exists():
            raise FileNotFoundError(f"there is no R library or package at {place}")
    return places


def _packages_at(place: Path, wanted: str | None) -> Iterator[tuple[str, Path]]:
    """In a library, an installed package comes before any archive, and newer archives first."""
    description = place / "DESCRIPTION"
    if place.is_file():
        match = ARCHIVE.fullmatch(place.name)
        if not match:
            raise ValueError(f"{place} is neither a folder nor a package's archive")
        yield match[1], place
    elif os.path.isfile(description):
        match = re.search(r"^Package:\s*(\S+)", description.read_text("latin-1"), re.MULTILINE)
        yield match[1] if match else place.name, place
    elif os.access(place, os.R_OK):
        names = os.listdir(place)
        for name in names:
            marks = (os.path.join(place, name, mark) for mark in ("data", "DESCRIPTION"))
            if wanted in (None, name) and any(map(os.path.exists, marks)):
                yield name, place / name
        for name in sorted(names, key=version_key, reverse=True):
            match = ARCHIVE.fullmatch(name)
            if match:
                yield match[1], place / name
