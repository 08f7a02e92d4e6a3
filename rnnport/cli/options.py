"""Options that several commands share."""

import functools
import os
import pkgutil
from collections.abc import Callable
from dataclasses import fields
from pathlib import Path

import click

type Command = Callable[..., None]
type Decorator = Callable[[Command], Command]


class _File(click.Path):
    def coerce_path_result(self, value: str | os.PathLike[str]) -> Path:
        return Path(os.path.expanduser(value))


FILE = _File()


def _separator(_: object, __: object, value: str | None) -> str | None:
    value = {"tab": "\t", "\\t": "\t", "space": " "}.get(value or "", value)
    if value is not None and (len(value) != 1 or not value.isascii() or value in '"\r\n'):
        raise click.BadParameter("give one plain character, 'tab' or 'space'")
    return value


def _encoding(_: object, __: object, value: str | None) -> str | None:
    try:
        "a".encode(value or "utf-8")
    except LookupError:
        raise click.BadParameter(f"there is no encoding {value!r}") from None
    return value


def grouped(argument: str, record: str, *options: Decorator) -> Decorator:
    """Add `options` to a command, which gets them as one `argument`: the dataclass `record`.

    The class is given as "module:name", so that --help does not have to import it.
    """

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def with_record(**given: object) -> None:
            kind = pkgutil.resolve_name(record)
            values = {field.name: given.pop(field.name, None) for field in fields(kind)}
            given[argument] = kind(**{name: v for name, v in values.items() if v is not None})
            command(**given)

        result: Command = with_record
        for option in reversed(options):
            result = option(result)
        return result

    return decorate


reading_options = grouped(
    "reading",
    "rnnport.tables.options:Options",
    click.option("--sep", callback=_separator, help="The separator, if it is not found."),
    click.option("--decimal", type=click.Choice([".", ","]), help="The decimal mark, if unclear."),
    click.option("--encoding", callback=_encoding, help="Of text; UTF-8, or as in training."),
    click.option("--skip", type=click.IntRange(0), metavar="N", help="Lines above the header."),
    click.option("--na", multiple=True, metavar="WORD", help="A word for missing; repeatable."),
    click.option("--not-na", multiple=True, metavar="WORD", help="A word, like NA, that is text."),
    click.option("--date-format", metavar="FORMAT", help="Such as %d/%m/%Y, if it is unclear."),
    click.option("--sheet", "--object", metavar="NAME", help="A sheet, or an RData's object."),
    click.option(
        "--lib-loc",
        multiple=True,
        metavar="PATH",
        help="An R library, or a package's folder or .tar.gz.",
    ),
    click.option("--run-r", is_flag=True, help="Let R make a data set that is R code."),
    click.option("--download", is_flag=True, help="Fetch the package from CRAN."),
)


def columns_option(flag: str, text: str) -> Decorator:
    return click.option(flag, multiple=True, metavar="COLUMN", help=f"{text}; repeatable.")


raw_option = click.option(
    "--raw", is_flag=True, help="For a program to read: no apostrophe before text such as -ve."
)
