"""rnnport data"""

import os
from pathlib import Path

import click
lazy import pandas as pd

from rnnport.cli.options import FILE, columns_option, raw_option, reading_options
from rnnport.cli.outputs import check_output, csv_output
from rnnport.cli.report import aligned_table, show, some
lazy from rnnport import r, serving
lazy from rnnport.r.datasets.archives import ARCHIVE
lazy from rnnport.r.datasets.libraries import find_packages
lazy from rnnport.r.files import nodes_in_file
lazy from rnnport.r.files.from_r import to_python
lazy from rnnport.r.files.labels import labelled, value_labels
lazy from rnnport.r.files.nodes import Node, words
lazy from rnnport.r.files.notes import noted_columns
lazy from rnnport.r.structure import cell_text, structure
lazy from rnnport.tables.columns import as_written, read_column, read_frame
lazy from rnnport.tables.options import Options
lazy from rnnport.tables.r_sources import is_r_source, objects_in, pick_object
lazy from rnnport.tables.table import open_table
lazy from rnnport.tables.writing import csv_bytes


@click.command(short_help="List, describe or convert R's data sets and files.")
@click.argument("source", metavar="[NAME|FILE]", required=False)
@click.option("--package", metavar="NAME", help="List this package alone, or look for NAME in it.")
@click.option("--csv", "--out", "out", type=FILE, help="Convert to CSV; - prints it.")
@click.option("--labels", is_flag=True, help="With --csv, write value labels instead of codes.")
@columns_option("--drop", "A column to leave out of a table")
@raw_option
@columns_option("--factor", "A column of a text file to read as categories")
@reading_options
def command(
    source: str | None,
    package: str | None,
    out: Path | None,
    labels: bool,
    drop: tuple[str, ...],
    raw: bool,
    factor: tuple[str, ...],
    reading: Options,
) -> None:
    """List R's data sets, or describe one as str() does, or convert it to CSV.

    A network that R saved is described by its columns, its steps and its layers.

    \b
    Examples:
      rnnport data --package MASS
      rnnport data MASS::crabs
      rnnport data model.rds
      rnnport data results.RData --object scores --csv scores.csv
    """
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
        return _convert(_table(source, factor, drop, reading, verbatim=True), out, labels, raw)
    if is_r_source(source) and not drop:
        return _describe(source, reading)
    _structure(_table(source, factor, drop, reading, verbatim=False))


def _only_a_package(name: str, reading: Options) -> bool:
    libraries = reading.lib_loc or None
    is_package = not Path(name).exists() and name in find_packages(None, libraries)
    return is_package and name not in set(r.list_data(lib_loc=libraries)["name"])


def _list(package: str | None, reading: Options) -> None:
    try:
        found = r.list_data(package, reading.lib_loc or None, download=reading.download)
    except LookupError as error:
        raise ValueError(error) from None
    rows = [[f"{package}::{name}", title] for package, name, title in found.to_numpy()]
    show(aligned_table(rows, left=2) if rows else "No data sets were found.")


def _table(
    source: str, factors: tuple[str, ...], drop: tuple[str, ...], reading: Options, verbatim: bool
) -> pd.DataFrame:
    with open_table(source, reading) as table:
        places = sorted(set(range(len(table.names.columns))) - table.names.listed(drop))
        if not places:
            raise ValueError(f"{source} has no columns{' but those dropped' if drop else ''}")
        if isinstance(table.source, pd.DataFrame):  # R's own, which may have no rows
            return table.source.iloc[:, places]
        read = as_written if verbatim else read_column
        frame = read_frame(table.whole(keep_empty=True), places, table.names.listed(factors), read)
    for note in table.notes:
        show(f"Note: {note}", err=True)
    return frame


def _convert(frame: pd.DataFrame, out: Path, labels: bool, raw: bool) -> None:
    columns = list(noted_columns(frame))
    if labels:
        columns = list(map(labelled, columns))
    coded = [str(column.name) for column in columns if value_labels(column)]
    if coded:
        verb = "are" if len(coded) > 1 else "is"
        advice = "" if labels else "; --labels writes their labels"
        show(f"Note: {some(coded)} {verb} written as codes{advice}", err=True)
    cells = [_cells(column) for column in columns]
    if _has_row_labels(frame):
        cells.insert(0, _cells(pd.Series(frame.index, name=frame.index.name or "")))
    with csv_output(out) as write:
        write(csv_bytes(pd.concat(cells, axis=1), missing="NA", raw=raw))


def _has_row_labels(frame: pd.DataFrame) -> bool:
    """A frame's row names 1, 2, ... only count, but those of a table are the values counted."""
    if frame.index.name or isinstance(frame.index, pd.RangeIndex):
        return bool(frame.index.name)
    is_array = "r_array" in frame.attrs
    return is_array or any(str(name) != str(k) for k, name in enumerate(frame.index, 1))


def _cells(column: pd.Series) -> pd.Series:
    column = pd.Series(column.array, name=column.name, dtype=column.dtype)
    if column.dtype == object and pd.api.types.infer_dtype(column) == "string":
        return column
    if column.dtype == object and not all(map(pd.api.types.is_scalar, column)):
        raise ValueError(
            f"the column {column.name!r} is a list, which a CSV file cannot hold; "
            "leave it out with --drop"
        )
    if column.dtype == object or isinstance(column.dtype, pd.IntervalDtype):
        return column.astype(object).map(cell_text, na_action="ignore")
    return column


def _structure(value: object) -> None:
    show("\n".join(structure(value)))


def _describe(source: str, reading: Options) -> None:
    """Every object of an R file, the one that --object names, or a data set."""
    path = Path(os.path.expanduser(source))
    if not path.is_file():
        if reading.sheet is not None:
            return _structure(pick_object(source, reading))
        [read] = objects_in(source, reading).values()
        return _structure(read())
    nodes = nodes_in_file(path, reading.encoding)
    if reading.sheet is not None:
        node = _named(nodes, reading.sheet)
        if node is not None and serving.is_model(node):
            return show(_description(node, reading.sheet, source))
        return _structure(pick_object(source, reading))
    if len(nodes) == 1:
        [(name, node)] = nodes.items()
        return show(_description(node, name, source))
    for name, node in nodes.items():
        try:
            show(f"{name}: {_description(node, name, source)}")
        except ValueError as error:
            show(f"{name}: {error}")


def _named(nodes: dict[str, Node], name: str) -> Node | None:
    """An object of the file, or an item of the one list that it holds."""
    if name in nodes or len(nodes) != 1:
        return nodes.get(name)
    [only] = nodes.values()
    return dict(zip(words(only.attributes.get("names")), only.items, strict=False)).get(name)


def _description(node: Node, name: str, source: str) -> str:
    if serving.is_model(node):
        try:
            return str(serving.model_from(node, source))
        except ValueError as error:
            show(f"Note: {error}", err=True)
    return "\n".join(structure(to_python(node, name)))
