"""Source packages from a CRAN-like repository, kept in the user's cache folder."""

import hashlib
import io
import os
import re
import warnings
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any, NamedTuple

import pooch

from rnnport.r.compression import DAMAGE, decompressed
from rnnport.r.datasets.archives import SUFFIX, data_files, version_key
from rnnport.r.text import suggestion

CRAN = "https://cloud.r-project.org"
MAX_INDEX_BYTES = 2**28
MAX_PACKAGE_BYTES = 2**32
_CHUNK = 2**16


class Checksum(NamedTuple):
    method: str
    digest: str


class _Limited:
    """A file that takes only so many bytes, since a server may send without end."""

    def __init__(self, file: IO[bytes], limit: int) -> None:
        self.file = file
        self.limit = limit
        self.flush = file.flush

    def write(self, data: bytes) -> None:
        if self.file.tell() + len(data) > self.limit:
            raise OSError(f"it is over {self.limit:,} bytes")
        self.file.write(data)


def cached(package: str, repository: str = "*") -> Path | None:
    """The newest copy that was downloaded before."""
    copies = _cache().glob(f"{repository}/{package}_*")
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
        copy = cached(package, folder)
        if copy is None:
            raise OSError(f"cannot read the index of the repository {url}: {error}") from None
        warnings.warn(f"cannot reach {url}; using {copy.name}, downloaded before", stacklevel=2)
        return copy
    stem = f"{package}_{entry['Version']}"
    remote = entry.get("File", f"{stem}.tar.gz")
    suffix = SUFFIX.search(remote)
    target = _cache() / folder / (stem + (suffix[0] if suffix else ".tar.gz"))
    source = "/".join(filter(None, [url, entry.get("Path"), remote]))
    checksum = _checksum(entry)
    try:
        if not _is_whole(target, checksum):
            _download(source, target, checksum)
    except OSError as error:
        raise OSError(f"the download of {source} failed, and nothing was kept: {error}") from None
    return target


def _download(url: str, target: Path, checksum: Checksum | None) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=target.parent) as scratch:
        path = Path(scratch, target.name)
        with path.open("wb") as file:
            _get(url, file, MAX_PACKAGE_BYTES, progress=True)
        if not _is_whole(path, checksum):
            raise ValueError(
                f"{url} is damaged: it does not match its checksum. "
                "Nothing was kept; try again, or try another repository"
            )
        path.replace(target)


def _is_whole(path: Path, checksum: Checksum | None) -> bool:
    """By the index's checksum or, if it gives none, by the one inside the archive."""
    if not path.exists():
        return False
    if checksum:
        return pooch.file_hash(path, checksum.method) == checksum.digest.lower()
    try:
        data_files(path)
    except ValueError:
        return False
    return True


def _get(url: str, file: IO[bytes], limit: int, progress: bool = False) -> None:
    """Write the very bytes that the server holds."""
    download = pooch.HTTPDownloader(
        progressbar=progress,
        chunk_size=_CHUNK,
        headers={"Accept-Encoding": "identity"},
        hooks={"response": _keep_compressed},
    )
    download(url, _Limited(file, limit), None)


def _keep_compressed(response: Any, **_: object) -> None:
    """Some servers label a .gz file with Content-Encoding, and requests would then unpack it."""
    response.raw.headers.pop("Content-Encoding", None)


def _cache() -> Path:
    return pooch.os_cache("rnnport") / "packages"


def _index(url: str) -> str:
    packed = io.BytesIO()
    try:
        _get(f"{url}/PACKAGES.gz", packed, MAX_INDEX_BYTES)
    except OSError as error:
        if getattr(getattr(error, "response", None), "status_code", None) != 404:
            raise
        _get(f"{url}/PACKAGES", packed, MAX_INDEX_BYTES)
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
        known = re.findall(r"(?m)^Package:\s*(\S+)", index)
        if not known:
            raise ValueError(f"{url} has no index of R packages")
        raise LookupError(f"there is no package {package!r} in {url}{suggestion(package, known)}")
    # An entry with a Path is meant for one version of R, so it comes second.
    entry = max(entries, key=lambda e: ("Path" not in e, version_key(e.get("Version"))))
    if not re.fullmatch(r"\d[\d.-]*", entry.get("Version", "")):
        raise ValueError(f"the index of {url} gives no valid version for {package}")
    return entry


def _checksum(entry: dict[str, str]) -> Checksum | None:
    for field, method in {"SHA256sum": "sha256", "SHA256": "sha256", "MD5sum": "md5"}.items():
        if field in entry:
            return Checksum(method, entry[field])
    return None
