"""The bytes of an R file, decompressed only as far as they are asked for."""

import bz2
import gzip
import lzma
import sys
from typing import IO, Any

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

CHUNK = 2**20
OPENERS: dict[bytes, Any] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ\x00": lzma.open,
    b"\x28\xb5\x2f\xfd": zstd.open,
}
DECOMPRESSION_ERRORS = (lzma.LZMAError, zstd.ZstdError)


def decompressed(file: IO[bytes]) -> IO[bytes]:
    """R tells the compression by the first bytes, whatever the file is called."""
    start = file.read(6)
    file.seek(0)
    return next((opener(file) for m, opener in OPENERS.items() if start.startswith(m)), file)


class Source:
    """A buffer over a stream. Memory follows the bytes that exist, not a length declared."""

    def __init__(self, stream: IO[bytes]) -> None:
        self.stream, self.buffer, self.at = stream, b"", 0

    def peek(self, size: int) -> bytes:
        """Up to `size` bytes."""
        if self.at + size > len(self.buffer):
            parts = [self.buffer[self.at :]]
            held = len(parts[0])
            while held < size and (part := self.stream.read(CHUNK)):
                parts.append(part)
                held += len(part)
            self.buffer, self.at = b"".join(parts), 0
        return self.buffer[self.at : self.at + size]

    def take(self, size: int) -> bytes:
        data = self.peek(size)
        if len(data) != size:
            raise EOFError
        self.at += size
        return data

    def line(self) -> bytes:
        size = 64
        while b"\n" not in (data := self.peek(size)):
            if len(data) < size:
                raise EOFError
            size *= 8
        return self.take(data.index(b"\n") + 1).rstrip(b"\r\n")
