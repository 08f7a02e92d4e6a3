"""Opening any source as a table, whose columns are typed when they are asked for."""

import io
import os
import unicodedata
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from itertools import chain, compress
from pathlib import Path

import numpy as np
import pandas as pd

from rnnport.r.factors import as_factor
from rnnport.r.files.data_frames import as_data_frame
from rnnport.tables import values
from rnnport.tables.grid import Grid
from rnnport.tables.options import Names, Options, name_key
from rnnport.tables.r_sources import is_r_source, pick_object
from rnnport.tables.records import BLOCK, text_records
lazy from rnnport.tables.sheets import sheet_records

SPREADSHEETS = (".xlsx", ".xlsm", ".xls", ".xlsb", ".ods")


class Table:
    def __init__(self, source: Grid | pd.DataFrame, name: str, reader: values.Reader) -> None:
        self.source, self.reader = source, reader
        self.names = Names([str(column) for column in source.columns], name)
        self.notes = source.notes if isinstance(source, Grid) else []

    def parts(self, numeric: Collection[int]) -> Iterator[Part]:
        """Every row in its place, an empty or ragged one too. `numeric` is a hint, for speed."""
        if isinstance(data := self.source, Grid):
            return (Part(self, block, numeric) for block in data.rows(keep_empty=True))
        size = 1 + BLOCK // (1 + data.shape[1])
        return (Part(self, data.iloc[k : k + size]) for k in range(0, len(data), size))

    def whole(self, numeric: Collection[int] = ()) -> Part:
        """All rows that are not empty. A ragged one is an error."""
        blocks = [*data.rows(keep_empty=False)] if isinstance(data := self.source, Grid) else [data]
        if not sum(map(len, blocks)):
            raise ValueError(f"{self.names.source} has no rows")
        self.reader.missing |= values.ERRORS
        part = Part(self, pd.concat(blocks), numeric)
        for row, cause in part.ragged.items():
            advice = "mend that line, or set --sep or --skip if the header is not the right one"
            raise ValueError(f"{part.where(row)}: {cause}; {advice}")
        return part


class Part:
    """Some rows of a table. Only those from text have `lines`; only R's are sure to have types."""

    def __init__(self, table: Table, rows: pd.DataFrame, numeric: Collection[int] = ()) -> None:
        self.names, self.reader, self.notes = table.names, table.reader, table.notes
        self.frame, self.ragged, self.lines = pd.DataFrame(rows), dict[int, str](), list[int]()
        self.r_columns = rows.attrs.get("r_columns", {})  # what read_rds noted of each column
        self.words = cache(self._words)
        if isinstance(table.source, Grid):
            numeric = set(numeric) if self.reader.mark or not self.reader.doubts_points else ()
            self.frame, self.ragged = table.source.split(rows, numeric, self.reader.mark or ".")
            self.lines = rows.index.tolist()

    def where(self, row: int) -> str:
        place = f"line {self.lines[row]}" if self.lines else f"row {row + 1}"
        return f"{self.names.source}, {place}"

    def typed(self, place: int) -> pd.Series | None:
        column = self.frame.iloc[:, place].reset_index(drop=True).rename(self.names.columns[place])
        return None if self.lines and column.dtype == object else column

    def _words(self, place: int) -> pd.Categorical:
        """The column as a factor: its different words, and each row's place among them."""
        if (typed := self.typed(place)) is not None:
            words = as_factor(typed)
            return words.remove_categories([*self.reader.na.intersection(words.categories)])
        codes, found = pd.factorize(self.frame.iloc[:, place].to_numpy())
        texts = [unicodedata.normalize("NFC", word).strip() for word in found]
        for word in sorted(values.ERRORS & self.reader.missing & {*texts}):
            rows, name = np.flatnonzero(codes == texts.index(word)), self.names.columns[place]
            count = f", here and in {len(rows) - 1} more" * (len(rows) > 1)
            self.notes.append(f"{self.where(rows[0])}: {word} in column {name!r} is missing{count}")
        missing = self.reader.missing | {values.QUOTED + word for word in self.reader.na}
        clean = [None if word in missing else word.replace(values.QUOTED, "") for word in texts]
        merged, levels = pd.factorize(np.array([*clean, None], object))
        return pd.Categorical.from_codes(merged[codes], pd.Index(levels, object))


@contextmanager
def open_table(source: str, options: Options, wanted: Sequence[str] = ()) -> Iterator[Table]:
    """`wanted` are names that the header should have, which helps to find it."""
    path = Path(os.path.expanduser(source))  # pathlib's own fails on a name such as ~$book.xlsx
    if is_r_source(source):
        frame = as_data_frame(pick_object(source, options, wanted), source)
        yield Table(frame, source, values.Reader(options, None, "."))
        return
    with path.open("rb") as file:
        if is_sheet := path.suffix.lower() in SPREADSHEETS:
            blocks, sep = iter([sheet_records(path, options, wanted)]), "\t"
        else:
            seekable = file if file.seekable() else io.BytesIO(file.read())
            blocks, sep = text_records(seekable, source, options)
        grid = Grid(blocks, sep, source, wanted, options)
        # To overrule a model's decimal mark, the proof must be in a column that the model reads.
        keys = set(map(name_key, wanted)) if options.trained.mark else set()
        is_read = (not keys or name_key(name) in keys for name in grid.columns)
        words = [*chain(*compress(grid.samples, is_read))]
        mark = values.proved_mark(words)
        if is_sheet and (mark is None or any("." in word for word in words)):
            mark = "."  # a spreadsheet's own numbers have been written with a point
        yield Table(grid, source, values.Reader(options, sep if grid.columns[1:] else None, mark))
