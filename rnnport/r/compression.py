"""Opening a file that may be compressed in any of the ways that R writes."""

import bz2
import io
import lzma
import zlib
from collections.abc import Callable
from compression import zstd
from typing import IO, cast

from isal import igzip, isal_zlib

OPENERS: dict[bytes, Callable[[IO[bytes]], object]] = {
    b"\x1f\x8b": igzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ\x00": lzma.open,
    b"\x28\xb5\x2f\xfd": zstd.open,
}
# What reading a damaged or cut-off file may raise.
DAMAGE = (
    OSError,
    EOFError,
    zlib.error,
    cast(type[Exception], isal_zlib.error),
    lzma.LZMAError,
    zstd.ZstdError,
)


def decompressed(file: IO[bytes]) -> IO[bytes]:
    """R tells the compression by the first bytes, whatever the file is called."""
    if not (isinstance(file, io.IOBase) and file.seekable()):  # such as a pipe or a download
        file = io.BytesIO(file.read())
    start = file.read(6)
    file.seek(-len(start), io.SEEK_CUR)
    opened = (opener(file) for mark, opener in OPENERS.items() if start.startswith(mark))
    return cast(IO[bytes], next(opened, file))
