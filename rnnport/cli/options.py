"""Options that several commands share."""

import codecs
import functools
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

Command = Callable[..., None]


def _separator(_: Any, __: Any, value: str | None) -> str | None:
    value = {"tab": "\t", "\\t": "\t", "space": " "}.get(value or "", value)
    if value is not None and len(value) != 1:
        raise click.BadParameter("give one character, 'tab' or 'space'")
    return value


def _encoding(_: Any, __: Any, value: str) -> str:
    try:
        return "utf-8-sig" if codecs.lookup(value).name == "utf-8" else value
    except LookupError:
        raise click.BadParameter(f"there is no encoding {value!r}") from None


_READING: dict[str, dict[str, Any]] = {
    "--sep": {"callback": _separator, "help": "The separator, if it is not found."},
    "--decimal": {"type": click.Choice([".", ","]), "help": "The decimal mark, if it is unclear."},
    "--encoding": {"default": "utf-8", "callback": _encoding, "help": "Of text; UTF-8 by default."},
    "--skip": {"type": click.IntRange(0), "metavar": "N", "help": "Lines above the header."},
    "--na": {"multiple": True, "metavar": "WORD", "help": "Another word for missing; repeatable."},
    "--date-format": {"metavar": "FORMAT", "help": "Such as %d/%m/%Y, if it is unclear."},
    "--sheet --object": {"metavar": "NAME", "help": "A workbook's sheet or an RData's object."},
    "--lib-loc": {
        "multiple": True,
        "metavar": "PATH",
        "help": "An R library, or a package's folder or .tar.gz.",
    },
}


def reading_options(command: Command) -> Command:
    """Add the options for reading a table, and pass them on as one argument, `reading`."""
    names = [flags.split()[0][2:].replace("-", "_") for flags in _READING]

    @functools.wraps(command)
    def wrapped(**given: Any) -> None:
        from rnnport.tables.options import Options

        command(reading=Options(**{name: given.pop(name) for name in names}), **given)

    for name, (flags, settings) in reversed(list(zip(names, _READING.items(), strict=True))):
        wrapped = click.option(*flags.split(), name, **settings)(wrapped)  # type: ignore[assignment]
    return wrapped


def columns_option(flag: str, text: str) -> Callable[[Command], Command]:
    return click.option(flag, multiple=True, metavar="COLUMN", help=f"{text}; repeatable.")


def listed_columns(given: tuple[str, ...], columns: list[str]) -> list[str]:
    """--drop a,b means two columns, unless there is one of that name."""
    return [name for item in given for name in ([item] if item in columns else item.split(","))]


def check_output(path: Path | None, *others: Any) -> None:
    """Fail before the work is done, and never write over an input."""
    if path is None:
        return
    if path.is_dir():
        raise IsADirectoryError(f"cannot write {path}: it is a folder")
    if not path.resolve().parent.is_dir() and not path.exists():
        raise FileNotFoundError(f"cannot write {path}: there is no folder {path.parent}")
    if not os.access(path if path.exists() else path.resolve().parent, os.W_OK):
        raise PermissionError(f"cannot write {path}: permission denied")
    for other in map(Path, filter(None, others)):
        if path.resolve() == other.resolve() or (
            path.is_file() and other.is_file() and path.samefile(other)
        ):
            raise ValueError(f"cannot write {path}: this command uses that file already")
