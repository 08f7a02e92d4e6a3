"""Opening a file that may be compressed in any of the ways that R writes."""

import bz2
import gzip
import lzma
import sys
import zlib
from typing import IO, Any

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

OPENERS: dict[bytes, Any] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ\x00": lzma.open,
    b"\x28\xb5\x2f\xfd": zstd.open,
}
DECOMPRESSION_ERRORS = (zlib.error, lzma.LZMAError, zstd.ZstdError)


def decompressed(file: IO[bytes]) -> IO[bytes]:
    """R tells the compression by the first bytes, whatever the file is called."""
    start = file.read(6)
    file.seek(0)
    return next((opener(file) for m, opener in OPENERS.items() if start.startswith(m)), file)
