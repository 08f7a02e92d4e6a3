"""The database in which R installs most data sets: an index, and a file of packed records."""

import bz2
import io
import lzma
import zlib
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import IO, Any, NamedTuple

from rnnport.r.files.from_r import to_python
from rnnport.r.files.parser import parse_stream

_LZMA2 = [{"id": lzma.FILTER_LZMA2, "preset": 9}]
_DECOMPRESSORS: dict[bytes, Callable[[], Any]] = {
    b"1": zlib.decompressobj,
    b"2": bz2.BZ2Decompressor,
    b"Z": partial(lzma.LZMADecompressor, lzma.FORMAT_RAW, filters=_LZMA2),
}


class Database(NamedTuple):
    records: dict[str, list[int]]  # each object's offset and size
    groups: dict[str, list[str]]  # the objects that each of the original files held
    scheme: int  # how the records are packed

    def record(self, stream: IO[bytes], name: str) -> bytes:
        offset, size = map(int, self.records[name])
        stream.seek(offset)
        return _inflate(stream.read(size), self.scheme)


def read_index(rdx: bytes, rds: bytes, package: Path) -> Database:
    """From a package's Rdata.rdx and Rdata.rds. Either is empty if the package has none."""
    label = f"the index in {package}/data"
    index = _named_list(rdx, label)
    records = {name: list(place) for name, place in (index.get("variables") or {}).items()}
    groups = {name: list(members) for name, members in _named_list(rds, label).items()}
    return Database(records, groups, scheme=int(index.get("compressed", [0])[0]))


def _named_list(data: bytes, label: str) -> dict[str, Any]:
    value = to_python(parse_stream(io.BytesIO(data), label)[0], label) if data else None
    if value is None or (isinstance(value, list) and not value):
        return {}
    if not isinstance(value, dict):
        raise ValueError(f"{label} is corrupt: it is not a named list")
    return value


def _inflate(record: bytes, scheme: int) -> bytes:
    """A record is its plain length in four bytes, in later schemes a method, then the data."""
    if scheme == 0:
        return record
    size = int.from_bytes(record[:4])
    method, packed = (b"1", record[4:]) if scheme == 1 else (record[4:5], record[5:])
    if method == b"0":
        return packed
    if method not in _DECOMPRESSORS:
        raise ValueError(f"it is packed by the unknown method {method!r}")
    decompressor = _DECOMPRESSORS[method]()
    data = decompressor.decompress(packed, size + 1)
    if len(data) != size or not decompressor.eof:
        raise ValueError("it does not have the length that it declares")
    return data
