"""rnnport data"""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from rnnport.cli import printable
from rnnport.cli.options import FILE, check_output, columns_option, raw_option, reading_options
from rnnport.cli.report import aligned_table, csv_output, show

if TYPE_CHECKING:
    import pandas as pd

    from rnnport.tables.options import Options


@click.command()
@click.argument("source", metavar="[NAME|FILE]", required=False)
@click.option("--package", metavar="NAME", help="List this package alone, or look for NAME in it.")
@click.option("--csv", "--out", "out", type=FILE, help="Convert to CSV; - prints it.")
@raw_option
@columns_option("--factor", "A column of a text file to read as categories")
@reading_options
def command(
    source: str | None,
    package: str | None,
    out: Path | None,
    raw: bool,
    factor: tuple[str, ...],
    reading: Options,
) -> None:
    """List R's data sets, or describe one as str() does, or convert it to CSV.

    \b
    Examples:
      rnnport data --package MASS
      rnnport data MASS::crabs
      rnnport data results.RData --object scores --csv scores.csv
    """
    from rnnport.r.datasets.libraries import ARCHIVE
    from rnnport.tables.r_sources import is_r_source

    check_output(out, source, package, *reading.lib_loc)
    if source is not None and package is None and out is None:
        is_package = source.endswith("::") or ARCHIVE.fullmatch(Path(source).name)
        if is_package or Path(source).is_dir() or _only_a_package(source, reading):
            return _list(source.removesuffix("::"), reading)
    if source is None:
        if out is not None:
            raise click.UsageError("--csv needs a NAME or FILE to convert.")
        return _list(package, reading)
    source = source if package is None else f"{package}::{source}"
    if out is not None:
        return _convert(_table(source, factor, reading, verbatim=True), out, raw)
    if is_r_source(source):
        return _describe(source, reading)
    _structure(_table(source, factor, reading, verbatim=False))


def _only_a_package(name: str, reading: Options) -> bool:
    from rnnport import r
    from rnnport.r.datasets.libraries import find_packages

    libraries = reading.lib_loc or None
    is_package = not Path(name).exists() and name in find_packages(None, libraries)
    return is_package and name not in set(r.list_data(lib_loc=libraries)["name"])


def _list(package: str | None, reading: Options) -> None:
    from rnnport import r

    try:
        found = r.list_data(package, reading.lib_loc or None, download=reading.download)
    except LookupError as error:
        raise ValueError(error) from None
    rows = [[f"{package}::{name}", title] for package, name, title in found.to_numpy()]
    show(aligned_table(rows, left=2) if rows else "No data sets were found.")


def _table(source: str, factors: tuple[str, ...], reading: Options, verbatim: bool) -> pd.DataFrame:
    from rnnport.tables.columns import as_written, read_column, read_frame
    from rnnport.tables.table import open_table

    with open_table(source, reading) as table:
        places, read = range(len(table.names.columns)), as_written if verbatim else read_column
        frame = read_frame(table.whole(), places, table.names.listed(factors), read)
    for note in table.notes:
        show(f"Note: {note}", err=True)
    return frame


def _convert(frame: pd.DataFrame, out: Path, raw: bool) -> None:
    import pandas as pd

    from rnnport.tables.writing import csv_bytes

    index = frame.index
    only_counts = isinstance(index, pd.RangeIndex) or all(
        str(name) == str(k) for k, name in enumerate(index, 1)
    )
    if index.name or not only_counts:
        frame = frame.reset_index(names=index.name or "", allow_duplicates=True)
    for name, column in frame.items():
        if column.dtype == object and not all(map(pd.api.types.is_scalar, column)):
            raise ValueError(f"the column {name!r} is a list, which a CSV file cannot hold")
    with csv_output(out) as write:
        write(csv_bytes(frame, missing="NA", raw=raw))


def _structure(value: object) -> None:
    from rnnport.r.structure import structure

    show("\n".join(structure(value)))


def _describe(source: str, reading: Options) -> None:
    from rnnport.tables.r_sources import objects_in, pick_object

    if reading.sheet is not None:
        return _structure(pick_object(source, reading))
    objects = objects_in(source, reading)
    for name, convert in objects.items():
        if len(objects) == 1:
            return _structure(convert())
        try:
            value = convert()
        except ValueError as error:
            show(f"{name}: {error}")
        else:
            click.echo(f"{printable(name)}: ", nl=False)
            _structure(value)
