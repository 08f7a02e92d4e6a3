"""The data sets of one package: installed, as a source folder, or as an archive."""

import io
import os
import re
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO

import numpy as np
import pandas as pd

from rnnport.r.compression import DAMAGE
from rnnport.r.datasets import archives
from rnnport.r.datasets.installation import make_data
from rnnport.r.datasets.lazy_load import Database, read_index
from rnnport.r.delimited import read_csv
from rnnport.r.files.from_r import to_python
from rnnport.r.files.nodes import Node, pairs
from rnnport.r.files.parser import parse_stream

# In R's order of preference.
_KINDS = ("r", "rdata", "rda", "tab", "txt", "csv")
_DATA_FILE = re.compile(rf"data/([^/]+)\.({'|'.join(_KINDS)})(\.gz|\.bz2|\.xz)?", re.IGNORECASE)


class Package:
    def __init__(self, name: str, path: Path, downloaded: bool = False) -> None:
        self.name = name
        self.path = path
        self.downloaded = downloaded

    @cached_property
    def _openers(self) -> dict[str, Callable[[], IO[bytes]]]:
        """The files that matter, by their path within the package."""
        if self.path.is_file():
            return {
                name: partial(io.BytesIO, data)
                for name, data in archives.data_files(self.path).items()
            }
        names = []
        for folder in ("data", "Meta"):
            with suppress(OSError):
                names += [f"{folder}/{name}" for name in os.listdir(self.path / folder)]
        return {name: partial(_open, self.path, name) for name in names}

    @cached_property
    def _files(self) -> dict[str, tuple[str, str]]:
        """The kind and path of the file that R would use for each name."""
        matches = filter(None, map(_DATA_FILE.fullmatch, sorted(self._openers)))
        ranked = sorted(matches, key=lambda match: -_KINDS.index(match[2].lower()))
        return {match[1]: (match[2].lower(), match[0]) for match in ranked}

    def _bytes(self, file: str) -> bytes:
        if file not in self._openers:
            return b""
        with self._openers[file]() as stream:
            return stream.read()

    @cached_property
    def _database(self) -> Database:
        return read_index(self._bytes("data/Rdata.rdx"), self._bytes("data/Rdata.rds"), self.path)

    def _workspace(self, file: str, encoding: str | None = None) -> dict[str, Node]:
        with self._openers[file]() as stream:
            return dict(pairs(parse_stream(stream, f"{self.path}/{file}", encoding)[0]))

    @cached_property
    def _catalogue(self) -> list[tuple[str, str, str]]:
        """The name, file and title of each object, as R noted them on installing."""
        if "Meta/data.rds" not in self._openers:
            return []
        with self._openers["Meta/data.rds"]() as stream:
            rows = to_python(parse_stream(stream, f"{self.path}/Meta/data.rds")[0], "the index")
        return [(*_item(str(item)), str(title)) for item, title in np.asarray(rows)]

    @cached_property
    def _members(self) -> set[tuple[str, str]]:
        """The name and file of each object in the data files, which are all opened for this."""
        found = {(name, source) for name, source, _ in self._catalogue if source in self._files}
        for source, (kind, file) in self._files.items():
            if kind in ("rdata", "rda"):
                with suppress(ValueError):  # its fault is reported when it is asked for
                    found |= {(name, source) for name in self._workspace(file)}
        return found

    def names(self) -> list[str]:
        return list(dict.fromkeys([*self._database.records, *self._files]))

    def titles(self) -> dict[str, str]:
        """By each name that `read` takes. An object whose name is not its own alone is "n (m)"."""
        listed = self._catalogue or [(*member, "") for member in self._members]
        own = {name: title for name, _, title in listed if name in self._database.records}
        own |= {source: title for _, source, title in listed}
        titles = {name: own.get(name, "") for name in self.names()}
        inner = [row for row in listed if row[0] != row[1] and row[1] in self._files]
        uses = Counter([*titles, *(name for name, _, _ in inner)])
        titles |= {n if uses[n] == 1 else f"{n} ({source})": title for n, source, title in inner}
        return dict(sorted(titles.items(), key=lambda item: item[0].lower()))

    def holds(self, item: str, thorough: bool) -> bool:
        """By the indexes and the names of files or, if `thorough`, by opening every file."""
        name, source = _item(item)
        if thorough:
            return (name, source) in self._members or (item == name and bool(self._sources(name)))
        if item != name:
            return name in self._database.groups.get(source, ())
        return (
            name in self._database.records or name in self._database.groups or name in self._files
        )

    def _sources(self, name: str) -> list[str]:
        return sorted(source for member, source in self._members if member == name)

    def read(self, item: str, encoding: str | None, run_r: bool) -> object:
        name, source = _item(item)
        if item == name and not self.holds(name, thorough=False):
            source, *others = self._sources(name)
            if others:
                choices = " or ".join(repr(f"{name} ({s})") for s in (source, *others))
                raise ValueError(f"{self.name} has several objects {name!r}; ask for {choices}")
        records, groups, _ = self._database
        if name in records or source in groups:
            wanted = [name] if name in records else groups[source]
            objects = {member: self._record(member, encoding) for member in wanted}
            if any(map(_is_delayed, objects.values())):
                source = next((group for group in groups if name in groups[group]), source)
                objects = self._made_by_r(source, encoding, run_r)
        else:
            kind, file = self._files[source]
            if kind == "r":
                objects = self._made_by_r(source, encoding, run_r)
            elif kind in ("rdata", "rda"):
                objects = self._workspace(file, encoding)
            else:
                return self._text_table(file, ";" if kind == "csv" else "", encoding)
        if name in objects or len(objects) == 1:
            return to_python(objects.get(name) or next(iter(objects.values())), name)
        return {member: to_python(node, member, is_part=True) for member, node in objects.items()}

    def _text_table(self, file: str, sep: str, encoding: str | None) -> pd.DataFrame:
        """R's ``data()`` calls read.table with its defaults, and sorts levels in the C locale."""
        stream = io.BytesIO(self._bytes(file))
        stream.name = f"{self.path}/{file}"
        frame = read_csv(
            stream,
            sep=sep,
            quote="\"'",
            fill=False,
            comment_char="#",
            stringsAsFactors=True,
            fileEncoding=encoding or "",
        )
        for name, column in frame.select_dtypes("category").items():
            frame[name] = column.cat.reorder_categories(sorted(column.cat.categories))
        return frame

    def _record(self, name: str, encoding: str | None) -> Node:
        label = f"the record {name!r} of {self.path}/data/Rdata.rdb"
        try:
            with self._openers["data/Rdata.rdb"]() as stream:
                data = self._database.record(stream, name)
        except (LookupError, ValueError, *DAMAGE) as error:
            raise ValueError(f"{label} is corrupt: {error}") from None
        return parse_stream(io.BytesIO(data), label, encoding)[0]

    def _made_by_r(self, source: str, encoding: str | None, run_r: bool) -> dict[str, Node]:
        if not run_r:
            advice = "pass run_r=True (--run-r) to let R run it"
            if self.downloaded:
                advice = f"nothing downloaded is run, so install the package in R, and {advice}"
            raise ValueError(f"{self.name}::{source} is made by R code; {advice}")
        with TemporaryDirectory() as scratch:
            folder = self.path
            out = Path(scratch, "made.rda")
            if self.path.is_file():
                folder = Path(scratch, self.name)
                archives.extract(self.path, folder)
            make_data(source, folder, out)
            with out.open("rb") as stream:
                objects = dict(pairs(parse_stream(stream, source, encoding)[0]))
        if not objects:
            raise ValueError(f"R ran the code of {self.name}::{source}, but it made no object")
        return objects


def _is_delayed(node: Node) -> bool:
    """Whether it is code that R would run when the object is first used."""
    return node.type == "promise" and node.items[1].type == "unbound"


def _item(item: str) -> tuple[str, str]:
    """An object's name and its file's. R lists the object n of the file m as "n (m)"."""
    name, _, source = item.partition(" (")
    return (name, source[:-1]) if source.endswith(")") else (item, item)


def _open(folder: Path, name: str) -> IO[bytes]:
    return (folder / name).open("rb")
