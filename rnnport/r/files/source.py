"""The numbers and strings of an R file, in its binary and its text form.

Bytes are read only as far as they are asked for, so memory follows the bytes that exist and
never a length that the file declares.
"""

import re
import struct
from collections.abc import Callable
from contextlib import suppress
from typing import IO, Literal

import numpy as np

from rnnport.arrays import Array
from rnnport.r.files.nodes import ASCII_MARK, CODES, DTYPES, NA_INTEGER, NA_REAL, UTF8_MARK, Word

CHUNK = 2**18  # small enough to stay in the processor's cache

_ESCAPE = re.compile(rb"\\([0-7]{1,3}|.)")
_ESCAPED = dict(zip(b"ntvbrfa", b"\n\t\v\b\r\f\a", strict=True))


class Binary:
    """What R writes by default, in the byte order ">", or with xdr = FALSE."""

    def __init__(self, stream: IO[bytes], order: Literal["<", ">"]) -> None:
        self.stream = stream
        self.order = order
        self.buffer = b""
        self.at = 0  # the next byte's place in the buffer
        self.passed = 0  # the bytes before the buffer
        self.unpack = struct.Struct(f"{order}i").unpack_from
        self.stored = {kind: dtype.newbyteorder(order) for kind, dtype in DTYPES.items()}

    def fill(self, size: int) -> bool:
        """Have `size` more bytes in the buffer, if there are as many."""
        held = len(self.buffer) - self.at
        if held < size:
            parts = [self.buffer[self.at :]] if held else []
            while held < size:
                part = self.stream.read(CHUNK)
                if not part:
                    break
                parts.append(part)
                held += len(part)
            self.passed = self.position()
            self.buffer = b"".join(parts)
            self.at = 0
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
        """The strings in a window of the stream, all at once. Empty if that cannot be done."""
        size = min(CHUNK, 64 * most)
        self.fill(size)
        window = np.frombuffer(self.buffer, np.uint8)[self.at : self.at + size]
        # Each has a header of 8 bytes: its flags, which start with 0 and end in its type, and its
        # length. A length can look like flags, so the guess is checked against the lengths.
        starts = np.flatnonzero((window[3:-4] == CODES["char"]) & (window[:-7] == 0))
        starts = starts[np.diff(starts, prepend=-8) >= 8][:most]
        sizes = _from_each_byte(window, ">i4")[starts + 4]
        ends = starts + 8 + np.where(sizes == -1, 0, sizes)
        n = len(ends)
        if n and ends[-1] > len(window):  # the window cuts the last one off
            n -= 1
        if self.order == "<" or not n or starts[0] or (starts[1:] != ends[:-1]).any():
            return []
        # An R string holds no NUL, so each header's first byte is left in to divide them.
        wanted = np.ones(len(window), bool)
        _from_each_byte(wanted, "<u8")[starts] = 1
        data = window[: ends[n - 1]][wanted[: ends[n - 1]]].tobytes()[1:]
        flags = _from_each_byte(window, ">i4")[starts[:n]]
        missing = sizes[:n] == -1
        found: list[Word] = []
        if data.isascii() or (missing | (flags & (ASCII_MARK | UTF8_MARK) != 0)).all():
            with suppress(UnicodeError):
                found = data.decode().split("\0")  # type: ignore[assignment]
        if not found and data.count(0) == n - 1:
            found = list(map(decode, data.split(b"\0"), flags.tolist(), strict=False))
        if len(found) != n or sizes.min() < -1:
            return []
        for i in np.flatnonzero(missing).tolist():
            found[i] = None
        self.at += int(ends[n - 1])
        return found

    def position(self) -> int:
        return self.passed + self.at

    def since(self, position: int) -> bytes:
        """The bytes read from there on, if they are few and still at hand."""
        start = position - self.passed
        return self.buffer[start : self.at] if start >= max(0, self.at - 1000) else b""

    def skip(self, expected: bytes) -> bool:
        """Pass over these bytes, if they come next."""
        found = self.buffer.startswith(expected, self.at)
        if found:
            self.at += len(expected)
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
            if len(line) > longest:
                raise ValueError("a line is too long")
            raise EOFError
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
        if line == "NA":
            return NA_REAL
        return float.fromhex(line) if "x" in line else float(line)

    def array(self, kind: str, n: int) -> Array:
        if kind == "complex":
            return self.array("double", 2 * n).view(complex)
        readers = {"double": self.double, "raw": lambda: int(self.line(), 16)}
        read = readers.get(kind, self.integer)
        return np.fromiter((read() for _ in range(n)), DTYPES[kind])

    def ended(self) -> bool:
        return not self.stream.read(1)


def _from_each_byte(data: Array, dtype: str) -> Array:
    """A view of the integer that starts at each byte."""
    return np.ndarray(
        (max(0, len(data) + 1 - np.dtype(dtype).itemsize),), dtype, data, strides=(1,)
    )


def _unescaped(match: re.Match[bytes]) -> bytes:
    code = match[1]
    return bytes([int(code, 8) if code.isdigit() else _ESCAPED.get(code[0], code[0])])
