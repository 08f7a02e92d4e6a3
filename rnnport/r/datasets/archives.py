"""A package's archive, such as MASS_7.3-66.tar.gz."""

import re
import tarfile
from collections.abc import Iterator
from pathlib import Path

from rnnport.r.compression import DAMAGE

MAX_ARCHIVE_BYTES = 4 * 2**30
SUFFIX = re.compile(r"\.(tar\.(gz|bz2|xz|zstd?)|tgz)$")
ARCHIVE = re.compile(rf"([\w.]+?)(_[\d.-]+)?(_R_.*)?{SUFFIX.pattern}")


def version_key(text: object) -> list[int]:
    """Puts 4.10 after 4.9."""
    return [int(number) for number in re.findall(r"\d{1,18}", str(text))]


def data_files(path: Path) -> dict[str, bytes]:
    """Read the data files into memory. Nothing is written to disk."""
    return dict(_files(path, ("data/", "Meta/data.rds")))


def extract(path: Path, folder: Path) -> None:
    """Write out the plain files, for R to run. Links are left out."""
    for name, data in _files(path, ("",)):
        file = folder / name
        if not file.resolve().is_relative_to(folder.resolve()):
            raise ValueError(f"{path} holds a file outside its package: {name!r}")
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(data)


def _files(path: Path, prefixes: tuple[str, ...]) -> Iterator[tuple[str, bytes]]:
    total = 0
    with path.open("rb") as file:
        try:
            with tarfile.open(fileobj=file) as archive:
                for member in archive:
                    total += member.size
                    if total > MAX_ARCHIVE_BYTES:
                        raise ValueError(f"{path} unpacks to more than {MAX_ARCHIVE_BYTES:,} bytes")
                    name = member.name.removeprefix("./").partition("/")[2]
                    is_wanted = name and member.isfile() and name.startswith(prefixes)
                    content = archive.extractfile(member) if is_wanted else None
                    if content:
                        yield name, content.read()
                archive.fileobj.read(2**20)  # the checksum is tested only at the very end
        except (tarfile.TarError, *DAMAGE) as error:
            cause = str(error).splitlines()[0]
            raise ValueError(f"{path} is not a whole archive: {cause}") from None
