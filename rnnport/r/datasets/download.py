"""Source packages from a CRAN-like repository, kept in the user's cache folder."""

import hashlib
import io
import os
import re
import warnings
from pathlib import Path
from typing import IO

import pooch

from rnnport.r.compression import DAMAGE, decompressed
from rnnport.r.datasets.startup import version_key
from rnnport.r.text import suggestion

CRAN = "https://cloud.r-project.org"
MAX_INDEX_BYTES, MAX_PACKAGE_BYTES = 2**28, 2**32
_CHUNK = 2**16


class _Limited:
    """A file that takes only so many bytes, since a server may send without end."""

    def __init__(self, file: IO[bytes], limit: int) -> None:
        self.file, self.limit, self.flush = file, limit, file.flush

    def write(self, data: bytes) -> None:
        if self.file.tell() + len(data) > self.limit:
            raise OSError(f"it is over {self.limit:,} bytes")
        self.file.write(data)


def cached(package: str, repository: str = "*") -> Path | None:
    """The newest copy that was downloaded before."""
    copies = _cache().glob(f"{repository}/{package}_*.tar.gz")
    return max(copies, key=lambda path: version_key(path.name), default=None)


def fetch(package: str, repos: str | None) -> Path:
    """The repository's current version, downloaded unless the cache holds it whole."""
    url = repos or os.environ.get("RNNPORT_REPOS") or CRAN
    if not (isinstance(url, str) and url.lower().startswith(("https://", "http://"))):
        raise ValueError(f"the repository must be one http:// or https:// address; got {url!r}")
    url = f"{url.rstrip('/')}/src/contrib"
    folder = hashlib.sha256(url.encode()).hexdigest()[:12]
    try:
        entry = _entry(_index(url), package, url)
    except OSError as error:
        if (copy := cached(package, folder)) is None:
            raise OSError(f"cannot read the index of the repository {url}: {error}") from None
        warnings.warn(f"cannot reach {url}; using {copy.name}, downloaded before", stacklevel=2)
        return copy
    file = f"{package}_{entry['Version']}.tar.gz"
    source = "/".join(filter(None, [url, entry.get("Path"), entry.get("File", file)]))
    checksum = _checksum(entry, url)
    try:
        return Path(pooch.retrieve(source, checksum, file, _cache() / folder, None, _download))
    except OSError as error:
        raise OSError(f"the download of {source} failed, and nothing was kept: {error}") from None
    except ValueError:
        raise ValueError(
            f"{source} is damaged: its checksum is not that in the repository's index. "
            "Nothing was kept; try again, or try another repository"
        ) from None


def _download(url: str, path: str, _: object) -> None:
    with open(path, "wb") as file:
        download = pooch.HTTPDownloader(progressbar=True, chunk_size=_CHUNK)
        download(url, _Limited(file, MAX_PACKAGE_BYTES), None)


def _cache() -> Path:
    return pooch.os_cache("rnnport") / "packages"


def _index(url: str) -> str:
    download = pooch.HTTPDownloader(chunk_size=_CHUNK)
    try:
        download(f"{url}/PACKAGES.gz", _Limited(packed := io.BytesIO(), MAX_INDEX_BYTES), None)
    except OSError as error:
        if getattr(getattr(error, "response", None), "status_code", None) != 404:
            raise
        download(f"{url}/PACKAGES", _Limited(packed := io.BytesIO(), MAX_INDEX_BYTES), None)
    packed.seek(0)
    try:
        data = decompressed(packed).read(MAX_INDEX_BYTES + 1)
    except DAMAGE as error:
        raise ValueError(f"the index of the repository {url} is damaged: {error}") from None
    if len(data) > MAX_INDEX_BYTES:
        raise ValueError(f"the index of the repository {url} is over {MAX_INDEX_BYTES:,} bytes")
    return data.decode("latin-1").replace("\r", "")


def _entry(index: str, package: str, url: str) -> dict[str, str]:
    """The index has a paragraph for each version, and in it a line for each field."""
    is_wanted = re.compile(rf"(?m)^Package:\s*{re.escape(package)}\s*$").search
    paragraphs = filter(is_wanted, re.split(r"\n[ \t]*\n", index))
    entries = [dict(re.findall(r"(?m)^(\w+):\s*(\S+)", text)) for text in paragraphs]
    if not entries:
        if not (known := re.findall(r"(?m)^Package:\s*(\S+)", index)):
            raise ValueError(f"{url} has no index of R packages")
        raise LookupError(f"there is no package {package!r} in {url}{suggestion(package, known)}")
    # An entry with a Path is meant for one version of R, so it comes second.
    entry = max(entries, key=lambda e: ("Path" not in e, version_key(e.get("Version"))))
    if not re.fullmatch(r"\d[\d.-]*", entry.get("Version", "")):
        raise ValueError(f"the index of {url} gives no valid version for {package}")
    return entry


def _checksum(entry: dict[str, str], url: str) -> str:
    for field, method in {"SHA256sum": "sha256", "SHA256": "sha256", "MD5sum": "md5"}.items():
        if field in entry:
            return f"{method}:{entry[field]}"
    raise ValueError(
        f"the index of {url} gives no checksum for {entry['Package']}, so a download could not be "
        "checked; use another repository, or get the .tar.gz yourself and give it as lib_loc"
    )
