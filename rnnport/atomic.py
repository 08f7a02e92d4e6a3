"""Files that are written whole or not at all."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO


def is_stream(path: Path) -> bool:
    """A pipe, a device, or an open file under a name such as /dev/stdout: never to be replaced."""
    return _open_file(path) is not None or (path.exists() and not path.is_file())


def _open_file(path: Path) -> Path | None:
    """The entry in a process's folder of open files to which `path` leads, if it does."""
    while path.exists():
        folder = path.parent.resolve()
        if folder.match("/proc/*/fd") or folder == Path("/dev/fd"):
            return folder / path.name
        if not path.is_symlink():
            break
        path = path.parent / path.readlink()
    return None


def _open_stream(path: Path) -> BinaryIO:
    entry = _open_file(path)
    if entry is None or entry.parent != Path("/dev/fd").resolve():
        return path.open("ab")
    # Opened anew by its name, it would get its own position, and others would write over it.
    return open(os.dup(int(entry.name)), "wb")


@contextmanager
def atomic_write(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """Open a scratch file that takes the place of `path` only if the block succeeds."""
    given = Path(os.path.expanduser(path))
    if is_stream(given):
        with _open_stream(given) as file:
            yield file
        return
    target = given.resolve()
    if not target.parent.is_dir():
        raise FileNotFoundError(f"cannot write {path}: there is no folder {given.parent}")
    scratch = target.with_name(f".{target.name[:50]}.{secrets.token_hex(4)}.part")
    try:
        with scratch.open("xb") as file:
            if target.exists():
                shutil.copymode(target, scratch)
            yield file
            file.flush()
            os.fsync(file.fileno())
        scratch.replace(target)
    finally:
        scratch.unlink(missing_ok=True)
