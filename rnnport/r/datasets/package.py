"""The data sets of one package: installed, as a source folder, or as a .tar.gz."""

import bz2
import io
import lzma
import re
import tarfile
import zlib
from collections.abc import Callable
from functools import cached_property, partial
from pathlib import Path
from typing import IO, Any

from rnnport.r.compression import decompressed
from rnnport.r.datasets.text_tables import read_table
from rnnport.r.files.from_r import to_python
from rnnport.r.files.nodes import RObject, pairs
from rnnport.r.files.parser import parse_stream

MAX_ARCHIVE_BYTES = 4 * 2**30

# In R's order of preference.
_KINDS = ("r", "rdata", "rda", "tab", "txt", "csv")
_DATA_FILE = re.compile(rf"data/([^/]+)\.({'|'.join(_KINDS)})(\.gz|\.bz2|\.xz)?", re.IGNORECASE)
_LZMA2 = [{"id": lzma.FILTER_LZMA2, "preset": 9}]


class Package:
    def __init__(self, name: str, path: Path) -> None:
        self.name, self.path = name, path
        self._workspaces: dict[str, dict[str, RObject]] = {}

    @cached_property
    def _openers(self) -> dict[str, Callable[[], IO[bytes]]]:
        """The files that matter, by their path within the package."""
        if self.path.is_file():
            return {name: partial(io.BytesIO, data) for name, data in _unpack(self.path).items()}
        paths = [*self.path.glob("data/*"), *self.path.glob("Meta/data.rds")]
        return {p.relative_to(self.path).as_posix(): partial(_open, p) for p in paths}

    @cached_property
    def _files(self) -> dict[str, tuple[str, str]]:
        """The kind and path of the file that R would use for each name."""
        matches = filter(None, map(_DATA_FILE.fullmatch, self._openers))
        ranked = sorted(matches, key=lambda match: -_KINDS.index(match[2].lower()))
        return {match[1]: (match[2].lower(), match[0]) for match in ranked}

    def _parse(self, file: str) -> RObject:
        with self._openers[file]() as stream:
            return parse_stream(stream, f"{self.path}/{file}")[0]

    def _rds(self, file: str) -> Any:
        return to_python(self._parse(file), file) if file in self._openers else None

    @cached_property
    def _database(self) -> dict[str, Any]:
        index = self._rds("data/Rdata.rdx") or {}
        return {**index, "variables": index.get("variables") or {}}

    @cached_property
    def _groups(self) -> dict[str, Any]:
        """The objects that each of the original files held."""
        return self._rds("data/Rdata.rds") or {}

    def _workspace(self, file: str) -> dict[str, RObject]:
        if file not in self._workspaces:
            self._workspaces[file] = dict(pairs(self._parse(file)))
        return self._workspaces[file]

    def _file_holding(self, name: str) -> str | None:
        for kind, file in self._files.values():
            try:
                if kind in ("rdata", "rda") and name in self._workspace(file):
                    return file
            except ValueError:
                continue  # another data set's file; its fault is reported when it is asked for
            self._workspaces.pop(file, None)
        return None

    def names(self) -> list[str]:
        return list(dict.fromkeys([*self._database["variables"], *self._files]))

    def titles(self) -> dict[str, str]:
        index = self._rds("Meta/data.rds")
        return {} if index is None else {str(row[0]).split(" (")[0]: row[1] for row in index}

    def holds(self, name: str, thorough: bool) -> bool:
        if thorough:
            return self._file_holding(name) is not None
        return name in self.names() or name in self._groups

    def read(self, name: str) -> Any:
        if name in self._database["variables"]:
            return to_python(self._record(name), name)
        if name in self._groups:
            objects = {item: self._record(item) for item in self._groups[name]}
        else:
            kind, file = self._files.get(name) or ("rda", self._file_holding(name) or "")
            if kind == "r":
                raise ValueError(
                    f"{self.name}::{name} is made by R code ({file}), which rnnport does not run; "
                    "make it in R and save it with saveRDS()"
                )
            if kind not in ("rdata", "rda"):
                with self._openers[file]() as stream:
                    return read_table(decompressed(stream), kind == "csv", f"{self.path}/{file}")
            objects = self._workspace(file)
        if name in objects or len(objects) == 1:
            return to_python(objects.get(name) or next(iter(objects.values())), name)
        return {item: to_python(node, item) for item, node in objects.items()}

    def _record(self, name: str) -> RObject:
        label = f"the record {name!r} of {self.path}/data/Rdata.rdb"
        try:
            offset, size = map(int, self._database["variables"][name])
            with self._openers["data/Rdata.rdb"]() as stream:
                stream.seek(offset)
                data = _inflate(stream.read(size), int(self._database["compressed"][0]))
        except (LookupError, OSError, ValueError, EOFError, zlib.error, lzma.LZMAError) as error:
            raise ValueError(f"{label} is corrupt: {error}") from None
        return parse_stream(io.BytesIO(data), label)[0]


def _open(path: Path) -> IO[bytes]:
    return path.open("rb")


def _inflate(record: bytes, scheme: int) -> bytes:
    """A record is its plain length in four bytes, in later schemes a method, then the data."""
    if scheme == 0:
        return record
    size = int.from_bytes(record[:4])
    method, packed = (b"1", record[4:]) if scheme == 1 else (record[4:5], record[5:])
    if method == b"0":
        return packed
    makers: dict[bytes, Any] = {
        b"1": zlib.decompressobj,
        b"2": bz2.BZ2Decompressor,
        b"Z": partial(lzma.LZMADecompressor, lzma.FORMAT_RAW, filters=_LZMA2),
    }
    decompressor = makers[method]()
    data = decompressor.decompress(packed, size + 1)
    if len(data) != size or not decompressor.eof:
        raise ValueError("it does not have the length that it declares")
    return data


def _unpack(path: Path) -> dict[str, bytes]:
    """Read an archive's data files into memory. Nothing is written to disk."""
    files, total = {}, 0
    try:
        with tarfile.open(path) as archive:
            for member in archive:
                name = member.name.removeprefix("./").partition("/")[2]
                if (total := total + member.size) > MAX_ARCHIVE_BYTES:
                    raise ValueError(f"{path} unpacks to more than {MAX_ARCHIVE_BYTES:,} bytes")
                if member.isfile() and name.startswith(("data/", "Meta/data.rds")):
                    files[name] = archive.extractfile(member).read()  # type: ignore[union-attr]
    except (tarfile.TarError, EOFError, zlib.error) as error:
        cause = str(error).splitlines()[0]
        raise ValueError(f"{path} is not a whole .tar.gz archive: {cause}") from None
    return files
