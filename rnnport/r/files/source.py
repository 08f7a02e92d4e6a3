"""The bytes of an R file, read only as far as they are asked for."""

from typing import IO

CHUNK = 2**20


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
