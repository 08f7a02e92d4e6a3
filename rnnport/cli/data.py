"""rnnport data"""

from pathlib import Path
from typing import Any

import click

from rnnport.cli import printable
from rnnport.cli.options import check_output, columns_option, reading_options
from rnnport.cli.report import aligned_table, csv_output, show


@click.command()
@click.argument("source", metavar="[NAME|FILE]", required=False)
@click.option("--package", metavar="NAME", help="List this package alone, or look for NAME in it.")
@click.option(
    "--csv", "--out", "out", type=click.Path(path_type=Path), help="Convert to CSV; - prints it."
)
@columns_option("--factor", "A column of a text file to read as categories")
@reading_options
def command(
    source: str | None, package: str | None, out: Path | None, factor: tuple[str, ...], reading: Any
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

    check_output(out, source)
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
        return _convert(_table(source, factor, reading), out)
    if is_r_source(source):
        return _describe(source, reading)
    _structure(_table(source, factor, reading))


def _only_a_package(name: str, reading: Any) -> bool:
    from rnnport import r
    from rnnport.r.datasets.libraries import find_packages

    libraries = reading.lib_loc or None
    is_package = not Path(name).exists() and name in find_packages(None, libraries)
    return is_package and name not in set(r.list_data(lib_loc=libraries)["name"])


def _list(package: str | None, reading: Any) -> None:
    from rnnport import r

    found = r.list_data(package, reading.lib_loc or None)
    rows = [[f"{package}::{name}", title] for package, name, title in found.to_numpy()]
    show(aligned_table(rows, left=2) if rows else "No data sets were found.")


def _table(source: str, factors: tuple[str, ...], reading: Any) -> Any:
    from rnnport.tables.inference import read_frame
    from rnnport.tables.table import open_table

    with open_table(source, reading) as table:
        places = range(len(table.names.columns))
        frame = read_frame(table.whole(), places, set(map(table.names.find, factors)))
    for note in table.notes:
        show(f"Note: {note}", err=True)
    return frame


def _convert(frame: Any, out: Path) -> None:
    import pandas as pd

    from rnnport.tables.writing import csv_bytes

    index = frame.index
    only_counts = isinstance(index, pd.RangeIndex) or all(
        str(name) == str(k) for k, name in enumerate(index, 1)
    )
    if not only_counts:
        frame = frame.reset_index(names=frame.index.name or "", allow_duplicates=True)
    with csv_output(out) as write:
        write(csv_bytes(frame, missing="NA"))


def _structure(value: Any) -> None:
    from rnnport.r.structure import structure

    show("\n".join(structure(value)))


def _describe(source: str, reading: Any) -> None:
    from rnnport.tables.r_sources import objects_in, pick_object

    if reading.sheet is not None:
        return _structure(pick_object(source, reading))
    objects = objects_in(source, reading)
    for name, convert in objects.items():
        if len(objects) == 1:
            return _structure(convert())
        click.echo(f"{printable(name)}: ", nl=False)
        try:
            _structure(convert())
        except ValueError as error:
            show(str(error))
