"""rdata's parser, with limits, quick strings, and the record types that it lacks."""

import re
from itertools import pairwise
from pathlib import Path
from typing import IO, Any

import numpy as np
from rdata.parser._ascii import ParserASCII
from rdata.parser._parser import CharFlags, Parser, parse_r_object_info

from rnnport.arrays import Array
from rnnport.r.compression import DECOMPRESSION_ERRORS, decompressed
from rnnport.r.files import altrep
from rnnport.r.files.nodes import ATOMIC, MAX_DEPTH, RObject, Type, make
from rnnport.r.files.source import CHUNK, Source

MAX_LENGTH = 200_000_000  # of one vector or string
MAX_VALUES = 1_000_000_000  # in one file
MAX_ITEMS = 10_000_000  # of all its lists, since each becomes several Python objects

# Records that rdata has no name for. Each stands for an environment.
PERSISTENT, PACKAGE, BASE_NAMESPACE, UNBOUND = 247, 248, 250, 252
CHAR, PAIRLIST, ALTREP = Type.CHAR.value, Type.LIST.value, Type.ALTREP.value
ATOMIC_CODES = {kind.value for kind in ATOMIC}
BULK_FROM = 32

# An R string holds no NUL and each 8-byte header starts with one, so this finds them all.
_STRING_HEADER = re.compile(r"\x00.{7}", re.DOTALL)


class Refusal(ValueError):
    """A fault in the file that can be named."""


def parse_file(path: Path) -> tuple[RObject, bool]:
    with path.open("rb") as file:
        return parse_stream(file, str(path))


def parse_stream(file: IO[bytes], name: str) -> tuple[RObject, bool]:
    """Return the tree, and whether it is a workspace made by save()."""
    try:
        source = Source(decompressed(file))
        header = re.match(rb"(RD[XAB][23]\r?\n)?([XAB])\r?\n", source.peek(9))
        if header is None:
            old = source.peek(4) in (b"RDX1", b"RDA1", b"RDB1")
            raise Refusal("is from R before 1.4" if old else "is not an R data file")
        source.take(header.end())
        parser = _Text(source) if header[2] == b"A" else _Binary(source, header[2] == b"X")
        parser.encoding = parser.parse_extra_info(parser.parse_versions()).encoding or "UTF-8"
        node = parser.parse_R_object([])
        if source.peek(1):  # this also makes the decompressor check its checksum
            raise Refusal("is corrupt: it has bytes after its last object")
        return node, header[1] is not None
    except Refusal as error:
        raise ValueError(f"{name} {error}") from None
    except EOFError:
        raise ValueError(f"{name} is truncated: it ends inside an object") from None
    except MemoryError:
        raise ValueError(f"{name} is too large for the memory available") from None
    except (
        *(ValueError, TypeError, LookupError, AttributeError, AssertionError, ArithmeticError),
        *(NotImplementedError, UnboundLocalError, OSError, *DECOMPRESSION_ERRORS),
    ) as error:
        raise ValueError(f"{name} is corrupt: {str(error) or 'a record is malformed'}") from None


class _Guarded(Parser):
    def __init__(self, source: Source) -> None:
        Parser.__init__(self, expand_altrep=False)
        self.source, self.encoding = source, "UTF-8"
        self.depth = self.values = self.items = 0
        self.unread: int | None = None

    def read_int(self) -> int:
        return int(self._parse_array_values(np.int32, 1)[0])

    def parse_int(self) -> int:
        value, self.unread = self.unread, None
        return self.read_int() if value is None else value

    def admit(self, length: int) -> int:
        self.values += length
        if length < 0:
            raise Refusal(f"is corrupt: it declares a length of {length}")
        if length > MAX_LENGTH:
            raise Refusal(f"declares a length of {length:,}; the limit is {MAX_LENGTH:,}")
        if self.values > MAX_VALUES:
            raise Refusal(f"declares more values than the limit of {MAX_VALUES:,}")
        return length

    def admit_items(self, count: int) -> int:
        self.items += count
        if self.items > MAX_ITEMS:
            raise Refusal(f"declares more list items than the limit of {MAX_ITEMS:,}")
        return count

    def length(self) -> int:
        length = self.parse_int()
        return self.admit(length if length != -1 else self.parse_int() << 32 | self.parse_int())

    def parse_R_object(
        self, reference_list: Any = None, bytecode_rep_list: Any = None, info_int: int | None = None
    ) -> RObject:
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise Refusal(f"is nested more than {MAX_DEPTH} deep, which is the limit")
        if info_int in (2, 6, 21, 239, 240, 243, 244):  # byte code's own records
            node = super().parse_R_object(reference_list, bytecode_rep_list, info_int)
        else:
            node = self._record(self.parse_int(), reference_list)
        self.depth -= 1
        return node

    def _record(self, flags: int, references: list[RObject]) -> RObject:
        code = flags & 0xFF
        if code in (PERSISTENT, PACKAGE, Type.NAMESPACE.value):
            self.parse_int()
            self.strings(self.length())
            references.append(make(Type.GLOBALENV))
            return references[-1]
        if code in (BASE_NAMESPACE, UNBOUND):
            return make(Type.GLOBALENV)
        if code == CHAR:
            return make(Type.CHAR, self.string(flags))
        if code in (PAIRLIST, Type.LANG.value):
            return self._pairlist(flags, references)
        if code not in ATOMIC_CODES and code not in (Type.VEC.value, Type.EXPR.value, ALTREP):
            self.unread = flags
            return super().parse_R_object(references)
        info = parse_r_object_info(flags)
        if code == ALTREP:
            parts = [self.parse_R_object(references) for _ in range(3)]
            return altrep.expand(parts[0], parts[1], parts[2], self.admit)
        n = self.length()
        value: Any
        if info.type in (Type.VEC, Type.EXPR):
            value = [self.parse_R_object(references) for _ in range(self.admit_items(n))]
        elif info.type is Type.STR:
            value = self.strings(n)
        else:
            value = self._parse_array_values(ATOMIC[info.type], n)
        return RObject(info, value, self.parse_R_object(references) if info.attributes else None)

    def _pairlist(self, flags: int, references: list[RObject]) -> RObject:
        """Read by a loop, since a long list is not a deep one."""
        cells: list[RObject] = []
        while not cells or flags & 0xFF == PAIRLIST:
            self.admit_items(1)
            info = parse_r_object_info(flags)
            attributes = self.parse_R_object(references) if info.attributes else None
            tag = self.parse_R_object(references) if info.tag else None
            cells.append(RObject(info, self.parse_R_object(references), attributes, tag))
            flags = self.parse_int()
        self.unread = flags
        for cell, rest in pairwise([*cells, self.parse_R_object(references)]):
            cell.value = (cell.value, rest)
        return cells[0]

    def string(self, flags: int) -> str | bytes | None:
        if flags & 0xFF != CHAR:
            raise Refusal("is corrupt: a character vector holds something other than strings")
        size = self.parse_int()
        return None if size == -1 else self.decode(self.parse_string(self.admit(size)), flags)

    def decode(self, data: bytes, flags: int) -> str | bytes:
        marks = flags >> 12
        if marks & CharFlags.BYTES.value:
            return data
        # R reads what is marked Latin-1 as Windows-1252.
        marked = "UTF-8" if marks & CharFlags.UTF8.value else self.encoding
        encoding = "cp1252" if marks & CharFlags.LATIN1.value else marked
        try:
            return data.decode("UTF-8" if encoding == "ANSI_X3.4-1968" else encoding)
        except UnicodeDecodeError:
            raise Refusal(
                f"holds the string {data!r:.60}, which is not valid {encoding}; "
                "declare its Encoding() in R and save it again"
            ) from None

    def strings(self, n: int) -> Array:
        return np.array([self.string(self.parse_int()) for _ in range(n)], object)


class _Binary(_Guarded):
    def __init__(self, source: Source, big_endian: bool) -> None:
        super().__init__(source)
        self.big_endian = big_endian

    def read_int(self) -> int:
        order: Any = "big" if self.big_endian else "little"
        return int.from_bytes(self.source.take(4), order, signed=True)

    def parse_string(self, length: int) -> bytes:
        return self.source.take(length)

    def _parse_array_values(self, dtype: Any, length: int) -> Array:
        stored = np.dtype(dtype).newbyteorder(">" if self.big_endian else "<")
        sizes = (min(CHUNK, length - start) for start in range(0, length or 1, CHUNK))
        pieces = [np.frombuffer(self.source.take(n * stored.itemsize), stored) for n in sizes]
        return np.concatenate(pieces, dtype=dtype)

    def strings(self, n: int) -> Array:
        if n < BULK_FROM or not self.big_endian:
            return super().strings(n)
        found: list[Any] = []
        while len(found) < n - 1:
            found += self._many_strings(n - 1 - len(found)) or super().strings(1).tolist()
        found += super().strings(1).tolist()  # the last has no header after it to end it
        return np.fromiter(found, object, n)

    def _many_strings(self, most: int) -> list[Any]:
        """Split a window of the stream at its headers, then check them all at once."""
        window = self.source.peek(min(CHUNK, 64 * most))
        found: list[Any] = _STRING_HEADER.split(window.decode("latin-1"), most + 1)[1:-1]
        sizes = np.fromiter(map(len, found), np.int64, len(found))
        starts = np.cumsum(sizes + 8) - sizes - 8
        integers = np.ndarray((max(0, len(window) - 3),), ">i4", window, strides=(1,))
        flags, declared = integers[starts], integers[starts + 4]
        missing = (declared == -1) & (sizes == 0)
        if not ((flags & 0xFF == CHAR) & (missing | (declared == sizes))).all():
            raise Refusal("is corrupt: a string's length does not match its text")
        for i in np.flatnonzero(flags >> 12 & CharFlags.ASCII.value == 0).tolist():
            found[i] = (
                None if missing[i] else self.decode(found[i].encode("latin-1"), int(flags[i]))
            )
        self.source.take(int(sizes.sum()) + 8 * len(found))
        return found


class _Text(_Guarded, ParserASCII):
    def _readline(self) -> str:
        return self.source.line().decode("ascii")

    def _parse_array_values(self, dtype: Any, length: int) -> Array:
        if dtype is np.uint8:
            return np.array([int(self._readline(), 16) for _ in range(length)], dtype)
        return super()._parse_array_values(dtype, length)
