"""Where the commands write, and what they refuse to write over."""

import os
import sys
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal

import click

from rnnport.atomic import atomic_write, is_stream
from rnnport.cli import printable


@contextmanager
def csv_output(path: Path | None) -> Iterator[Callable[[bytes], object]]:
    """A function that writes to `path`, whole or not at all, or else to standard output."""
    if path is not None and str(path) != "-":
        with atomic_write(path) as file:
            yield file.write
    elif sys.stdout.isatty():
        yield lambda data: click.echo(printable(data.decode()), nl=False)
    else:
        yield sys.stdout.buffer.write
        sys.stdout.buffer.flush()


def check_output(
    path: Path | None,
    *inputs: str | Path | None,
    holds: Literal["table", "model", "picture"] = "table",
) -> None:
    """Fail before the work is done if `path` cannot be written, or if that would lose a file."""
    read = [Path(os.path.expanduser(name)) for name in inputs if name]
    if path is None or (str(path) == "-" and holds == "table"):
        return _check_standard_output(read)
    if path.is_dir():
        raise IsADirectoryError(f"cannot write {path}: it is a folder")
    if not path.resolve().parent.is_dir() and not path.exists():
        raise FileNotFoundError(f"cannot write {path}: there is no folder {path.parent}")
    if not os.access(path if path.exists() else path.resolve().parent, os.W_OK):
        raise PermissionError(f"cannot write {path}: permission denied")
    if path.exists() and not path.is_file():
        return  # a pipe or a terminal
    for other in read:
        same = path.exists() and other.exists() and path.samefile(other)
        if same or path.resolve() == other.resolve():
            raise ValueError(f"cannot write {path}: this command uses that file already")
    if is_stream(path) or not path.exists() or not path.stat().st_size:
        return
    advice = "remove it or choose another name"
    if holds == "table" and _is_model(path):
        raise ValueError(f"cannot write {path}: it is a model; {advice}")
    if holds == "model" and not _is_model(path):
        raise ValueError(f"cannot write {path}: it is not an rnnport model; {advice}")
    if holds == "picture" and not _is_plot(path):
        raise ValueError(f"cannot write {path}: it is not an earlier plot; {advice}")


def _check_standard_output(inputs: list[Path]) -> None:
    for path in inputs:
        with suppress(OSError):  # standard output may have no file behind it
            if path.is_file() and os.path.samestat(path.stat(), os.fstat(sys.stdout.fileno())):
                raise ValueError(f"standard output goes to {path}, which this command reads")


def _is_model(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            return "model.json" in archive.namelist()
    except zipfile.BadZipFile:
        return False


def _is_plot(path: Path) -> bool:
    """Matplotlib signs the pictures that it saves."""
    return path.stat().st_size < 2**27 and b"matplotlib.org" in path.read_bytes()
