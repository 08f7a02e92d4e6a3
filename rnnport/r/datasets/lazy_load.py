"""The database in which R installs most data sets: an index, and a file of packed records."""

import bz2
import io
import lzma
import zlib
from functools import lru_cache
from pathlib import Path
from typing import IO, NamedTuple

from rnnport.r.files.from_r import to_python
from rnnport.r.files.parser import parse_stream

_LZMA2 = [{"id": lzma.FILTER_LZMA2, "preset": 9}]


class Database(NamedTuple):
    records: dict[str, list[int]]  # each object's offset and size
    groups: dict[str, list[str]]  # the objects that each of the original files held
    scheme: int  # how the records are packed

    def record(self, stream: IO[bytes], name: str) -> bytes:
        offset, size = map(int, self.records[name])
        stream.seek(offset)
        return _inflate(stream.read(size), self.scheme)


@lru_cache(maxsize=256)  # by the files' bytes, so it cannot go stale
def read_index(rdx: bytes, rds: bytes, package: Path) -> Database:
    """From a package's Rdata.rdx and Rdata.rds. Either is empty if the package has none."""
    label = f"the index in {package}/data"
    index, groups = (
        (data and to_python(parse_stream(io.BytesIO(data), label)[0], label)) or {}
        for data in (rdx, rds)
    )
    if not (isinstance(index, dict) and isinstance(groups, dict)):
        raise ValueError(f"{label} is corrupt: it is not a named list")
    records = {name: list(place) for name, place in (index.get("variables") or {}).items()}
    scheme = int(index.get("compressed", [0])[0])
    return Database(records, {name: list(members) for name, members in groups.items()}, scheme)


def _inflate(record: bytes, scheme: int) -> bytes:
    """A record is its plain length in four bytes, in later schemes a method, then the data."""
    if scheme == 0:
        return record
    size = int.from_bytes(record[:4])
    method, packed = (b"1", record[4:]) if scheme == 1 else (record[4:5], record[5:])
    if method == b"0":
        return packed
    if method not in (b"1", b"2", b"Z"):
        raise ValueError(f"it is packed by the unknown method {method!r}")
    decompressor = (
        zlib.decompressobj()
        if method == b"1"
        else bz2.BZ2Decompressor()
        if method == b"2"
        else lzma.LZMADecompressor(lzma.FORMAT_RAW, filters=_LZMA2)
    )
    data = decompressor.decompress(packed, size + 1)
    if len(data) != size or not decompressor.eof:
        raise ValueError("it does not have the length that it declares")
    return data
