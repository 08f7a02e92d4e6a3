"""The numbers and strings of an R file, in its binary and its text form.

Bytes are read only as far as they are asked for, so memory follows the bytes that exist and
never a length that the file declares.
"""

import re
import struct
from collections.abc import Callable
from typing import IO, Literal

import numpy as np

from rnnport.arrays import Array
from rnnport.r.files.nodes import ASCII_MARK, CODES, DTYPES, NA_INTEGER, NA_REAL, Word

CHUNK = 2**20

# An R string holds no NUL and each 8-byte header starts with one, so this finds them all.
_STRING_HEADER = re.compile(r"\x00.{7}", re.DOTALL)
_ESCAPE = re.compile(rb"\\([0-7]{1,3}|.)")
_ESCAPED = dict(zip(b"ntvbrfa", b"\n\t\v\b\r\f\a", strict=True))


class Binary:
    def __init__(self, stream: IO[bytes], order: Literal["<", ">"]) -> None:
        self.stream, self.buffer, self.at, self.order = stream, b"", 0, order
        self.unpack = struct.Struct(f"{order}i").unpack_from
        self.stored = {kind: dtype.newbyteorder(order) for kind, dtype in DTYPES.items()}

    def fill(self, size: int) -> bool:
        """Have `size` more bytes in the buffer, if there are as many."""
        held = len(self.buffer) - self.at
        if held < size:
            parts = [self.buffer[self.at :]] if held else []
            while held < size and (part := self.stream.read(CHUNK)):
                parts.append(part)
                held += len(part)
            self.buffer, self.at = b"".join(parts), 0
        return held >= size

    def text(self, size: int) -> bytes:
        if self.at + size > len(self.buffer) and not self.fill(size):
            raise EOFError
        self.at += size
        return self.buffer[self.at - size : self.at]

    def integer(self) -> int:
        try:
            (value,) = self.unpack(self.buffer, self.at)
        except struct.error:
            return self.unpack(self.text(4))[0]
        self.at += 4
        return value

    def array(self, kind: str, n: int) -> Array:
        stored = self.stored[kind]
        size = n * stored.itemsize
        if size <= CHUNK:
            return np.frombuffer(self.text(size), stored).astype(DTYPES[kind])
        pieces = [self.text(min(CHUNK, size - start)) for start in range(0, size, CHUNK)]
        return np.concatenate([np.frombuffer(p, stored) for p in pieces], dtype=DTYPES[kind])

    def many_strings(self, most: int, decode: Callable[[bytes, int], Word]) -> list[Word]:
        """Split a window of the stream at its headers, then check them all at once."""
        if self.order == "<":
            return []
        size = min(CHUNK, 64 * most)
        self.fill(size)
        window = self.buffer[self.at : self.at + size]
        found = _STRING_HEADER.split(window.decode("latin-1"), most + 1)[1:-1]
        sizes = np.fromiter(map(len, found), np.int64, len(found))
        starts = np.cumsum(sizes + 8) - sizes - 8
        integers = np.ndarray((max(0, len(window) - 3),), ">i4", window, strides=(1,))
        flags, declared = integers[starts], integers[starts + 4]
        missing = (declared == -1) & (sizes == 0)
        if not ((flags & 0xFF == CODES["char"]) & (missing | (declared == sizes))).all():
            raise ValueError("a string's length does not match its text")
        for i in np.flatnonzero(flags & ASCII_MARK == 0).tolist():
            found[i] = None if missing[i] else decode(found[i].encode("latin-1"), int(flags[i]))
        self.at += int(sizes.sum()) + 8 * len(found)
        return found

    def ended(self) -> bool:
        return not self.fill(1)


class Text:
    """What R writes with ascii = TRUE or NA: one number or string a line."""

    def __init__(self, stream: IO[bytes]) -> None:
        self.stream = stream

    def line(self, longest: int = 100) -> bytes:
        line = self.stream.readline(longest + 2)
        if not line.endswith(b"\n"):
            raise ValueError("a line is too long") if len(line) > longest else EOFError
        return line.rstrip(b"\r\n")

    def text(self, size: int) -> bytes:
        text = _ESCAPE.sub(_unescaped, self.line(4 * size))
        if len(text) != size:
            raise ValueError("a string's length does not match its text")
        return text

    def integer(self) -> int:
        line = self.line()
        return NA_INTEGER if line == b"NA" else int(line)

    def double(self) -> float:
        line = self.line().decode()
        return NA_REAL if line == "NA" else float.fromhex(line) if "x" in line else float(line)

    def array(self, kind: str, n: int) -> Array:
        if kind == "complex":
            return self.array("double", 2 * n).view(complex)
        readers = {"double": self.double, "raw": lambda: int(self.line(), 16)}
        read = readers.get(kind, self.integer)
        return np.fromiter((read() for _ in range(n)), DTYPES[kind])

    def many_strings(self, most: int, decode: Callable[[bytes, int], Word]) -> list[Word]:
        return []

    def ended(self) -> bool:
        return not self.stream.read(1)


def _unescaped(match: re.Match[bytes]) -> bytes:
    code = match[1]
    return bytes([int(code, 8) if code.isdigit() else _ESCAPED.get(code[0], code[0])])
