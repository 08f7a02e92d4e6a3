"""A package's .tar.gz."""

import gzip
import tarfile
import zlib
from collections.abc import Iterator
from pathlib import Path

MAX_ARCHIVE_BYTES = 4 * 2**30


def data_files(path: Path) -> dict[str, bytes]:
    """Read the data files into memory. Nothing is written to disk."""
    return dict(_files(path, ("data/", "Meta/data.rds")))


def extract(path: Path, folder: Path) -> None:
    """Write out the plain files, for R to run. Links are left out."""
    for name, data in _files(path, ("",)):
        if not (file := folder / name).resolve().is_relative_to(folder.resolve()):
            raise ValueError(f"{path} holds a file outside its package: {name!r}")
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(data)


def _files(path: Path, prefixes: tuple[str, ...]) -> Iterator[tuple[str, bytes]]:
    total = 0
    try:
        with tarfile.open(path) as archive:
            for member in archive:
                name = member.name.removeprefix("./").partition("/")[2]
                if (total := total + member.size) > MAX_ARCHIVE_BYTES:
                    raise ValueError(f"{path} unpacks to more than {MAX_ARCHIVE_BYTES:,} bytes")
                if name and member.isfile() and name.startswith(prefixes):
                    yield name, archive.extractfile(member).read()  # type: ignore[union-attr]
            archive.fileobj.read(2**20)  # gzip tests its checksum only at the very end
    except (tarfile.TarError, EOFError, zlib.error, gzip.BadGzipFile) as error:
        cause = str(error).splitlines()[0]
        raise ValueError(f"{path} is not a whole .tar.gz archive: {cause}") from None
