"""What a user can say about a file, where it does not speak for itself."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from rnnport.prediction.levels import folded
from rnnport.r.text import suggestion


@dataclass(frozen=True)
class Remembered:
    """How a model's table was read. Model files hold these fields, so none may be removed."""

    sep: str | None = None
    mark: str | None = None  # the decimal mark in force, whether found or given as `decimal`
    date_formats: Mapping[str, Sequence[str]] = field(default_factory=dict)  # by `name_key`
    decimal: str | None = None
    encoding: str | None = None
    skip: int = 0
    na: Sequence[str] = ()
    not_na: Sequence[str] = ()
    zones: Mapping[str, str] = field(default_factory=dict)  # of an R table's times, by `name_key`


@dataclass(frozen=True)
class Options:
    """The commands' reading options, and in `trained` what a model remembers of them."""

    sep: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    skip: int | None = None  # lines above the header
    na: Sequence[str] = ()
    not_na: Sequence[str] = ()
    date_format: str | None = None
    sheet: str | None = None  # or the object in an RData file
    lib_loc: Sequence[str] = ()
    run_r: bool = False
    download: bool = False
    trained: Remembered = field(default_factory=Remembered)


def name_key(name: str) -> str:
    """Also the same after R has put dots for spaces and signs."""
    return re.sub(r"\W", ".", folded(name)).rstrip(".")


class Names:
    """Finds columns or sheets by name: exactly if it can, and otherwise by `name_key`."""

    def __init__(self, columns: Sequence[str], source: str) -> None:
        self.columns = list(columns)
        self.source = source
        self.places: dict[str, list[int]] = {}
        for place, name in enumerate(columns):
            self.places.setdefault(name_key(name), []).append(place)

    def find(self, name: str, noun: str = "column") -> int:
        near = self.places.get(name_key(name), [])
        found = [place for place in near if self.columns[place] == name] or near
        if len(found) > 1:
            spellings = " and ".join(repr(self.columns[place]) for place in found)
            raise ValueError(f"{self.source} has the {noun}s {spellings}; rename one of them")
        if not found:
            listed = ", ".join(self.columns[:12]) + (", ..." if len(self.columns) > 12 else "")
            hint = suggestion(name, self.columns) or f"; it has {listed}"
            raise ValueError(f"{self.source} has no {noun} {name!r}{hint}")
        return found[0]

    def listed(self, given: Sequence[str]) -> set[int]:
        """--drop a,b means two columns, unless there is one of that name."""
        lists = ([item] if name_key(item) in self.places else item.split(",") for item in given)
        return {self.find(name) for names in lists for name in names}
