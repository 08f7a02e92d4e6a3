"""Opening any source as a table, whose columns are typed when they are asked for."""

import os
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from itertools import chain, compress
from pathlib import Path

import numpy as np
import pandas as pd

from rnnport.prediction.rows import SPREADSHEET_ERRORS
from rnnport.r.factors import as_factor
from rnnport.r.files.data_frames import as_data_frame
from rnnport.tables import values
from rnnport.tables.grid import Grid
from rnnport.tables.options import Names, Options, name_key
from rnnport.tables.r_sources import is_r_source, pick_object
from rnnport.tables.records import BLOCK, clean_word, text_records
lazy from rnnport.tables.sheets import sheet_records

SPREADSHEETS = (".xlsx", ".xlsm", ".xls", ".xlsb", ".ods")


class Table:
    """An open table. Its `source` is the records of a text file or a sheet, or a frame from R."""

    def __init__(self, source: Grid | pd.DataFrame, name: str, reader: values.Reader) -> None:
        self.source = source
        self.reader = reader
        self.names = Names([str(column) for column in source.columns], name)
        self.notes = source.notes if isinstance(source, Grid) else []

    def parts(self, numeric: Collection[int]) -> Iterator[Part]:
        """Every row in its place, an empty or ragged one too. `numeric` is a hint, for speed."""
        source = self.source
        if isinstance(source, Grid):
            return (Part(self, block, numeric) for block in source.rows(keep_empty=True))
        size = 1 + BLOCK // (1 + source.shape[1])
        return (Part(self, source.iloc[k : k + size]) for k in range(0, len(source), size))

    def whole(self, numeric: Collection[int] = (), keep_empty: bool = False) -> Part:
        """All the rows, and if `keep_empty` those of empty cells. A ragged one is an error."""
        source = self.source
        blocks = list(source.rows(keep_empty)) if isinstance(source, Grid) else [source]
        if not sum(map(len, blocks)):
            raise ValueError(f"{self.names.source} has no rows")
        self.reader.missing |= SPREADSHEET_ERRORS
        part = Part(self, pd.concat(blocks), numeric)
        if part.ragged:
            row = min(part.ragged)
            advice = "mend that line, or set --sep or --skip if the header is not the right one"
            raise ValueError(f"{part.where(row)}: {part.ragged[row]}; {advice}")
        return part


class Part:
    """Some rows of a table. Only those from text have `lines`; only R's are sure to have types."""

    def __init__(self, table: Table, rows: pd.DataFrame, numeric: Collection[int] = ()) -> None:
        self.names = table.names
        self.reader = table.reader
        self.notes = table.notes
        self.r_columns = rows.attrs.get("r_columns", {})  # what read_rds noted of each column
        self.frame = pd.DataFrame(rows)
        self.ragged: dict[int, str] = {}  # why a row was left empty
        self.lines: list[int] = []
        self.words = cache(self._words)
        if isinstance(table.source, Grid):
            # pandas may read numbers only if the decimal separator is not in doubt.
            numeric = set(numeric) if self.reader.mark or not self.reader.doubts_points else ()
            self.frame, self.ragged = table.source.split(rows, numeric, self.reader.mark or ".")
            self.lines = rows.index.tolist()

    def where(self, row: int) -> str:
        place = f"line {self.lines[row]}" if self.lines else f"row {row + 1}"
        return f"{self.names.source}, {place}"

    def typed(self, place: int) -> pd.Series | None:
        """The column if it has a type already, and None if it is still words."""
        column = self.frame.iloc[:, place].reset_index(drop=True).rename(self.names.columns[place])
        return None if self.lines and column.dtype == object else column

    def _words(self, place: int) -> pd.Categorical:
        """The column as a factor: its different words, and each row's place among them."""
        typed = self.typed(place)
        if typed is not None:
            words = as_factor(typed)
            return words.remove_categories(list(self.reader.na.intersection(words.categories)))
        codes, found = pd.factorize(self.frame.iloc[:, place].to_numpy())
        texts = list(map(clean_word, found))
        for error in sorted(SPREADSHEET_ERRORS & self.reader.missing & set(texts)):
            self._note_error(error, np.flatnonzero(codes == texts.index(error)).tolist(), place)
        missing = self.reader.missing | {values.QUOTED + word for word in self.reader.na}
        clean = [None if word in missing else word.replace(values.QUOTED, "") for word in texts]
        merged, levels = pd.factorize(np.array([*clean, None], object))
        return pd.Categorical.from_codes(merged[codes], pd.Index(levels, object))

    def _note_error(self, error: str, rows: list[int], place: int) -> None:
        """A spreadsheet's error, such as #DIV/0!, is taken as missing."""
        note = f"{self.where(rows[0])}: {error} in column {self.names.columns[place]!r} is missing"
        if len(rows) > 1:
            note += f", here and in {len(rows) - 1} more"
        self.notes.append(note)


@contextmanager
def open_table(source: str, options: Options, wanted: Sequence[str] = ()) -> Iterator[Table]:
    """`wanted` are names that the header should have, which helps to find it."""
    if is_r_source(source):
        frame = as_data_frame(pick_object(source, options, wanted), source)
        yield Table(frame, source, values.Reader(options, None, "."))
        return
    path = Path(os.path.expanduser(source))  # pathlib's own fails on a name such as ~$book.xlsx
    is_sheet = path.suffix.lower() in SPREADSHEETS
    with path.open("rb") as file:
        if is_sheet:
            blocks = iter([sheet_records(path, options, wanted)])
            sep = "\t"
        else:
            blocks, sep = text_records(file, source, options)
        grid = Grid(blocks, sep, source, wanted, options)
        # To overrule a model's decimal mark, the proof must be in a column that the model reads.
        mark = _decimal_mark(grid, wanted if options.trained.mark else (), is_sheet)
        has_columns = len(grid.columns) > 1
        yield Table(grid, source, values.Reader(options, sep if has_columns else None, mark))


def _decimal_mark(grid: Grid, names: Sequence[str], is_sheet: bool) -> str | None:
    """The mark that the first rows prove, in the named columns or else in all."""
    keys = set(map(name_key, names))
    is_named = (not keys or name_key(name) in keys for name in grid.columns)
    words = list(chain(*compress(grid.samples, is_named)))
    mark = values.proved_mark(words)
    if is_sheet and (mark is None or any("." in word for word in words)):
        return "."  # a spreadsheet's own numbers have been written with a point
    return mark
