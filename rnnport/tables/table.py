"""Opening any source as a table, whose columns are typed when they are asked for."""

import io
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from rnnport.arrays import Array
from rnnport.r.factors import as_factor
from rnnport.tables import values
from rnnport.tables.grid import CHUNK_CELLS, TEXT, Chunk, Grid
from rnnport.tables.options import Names, Options
from rnnport.tables.r_sources import as_frame, is_r_source, pick_object
from rnnport.tables.records import sheet_records, text_records

SPREADSHEETS = (".xlsx", ".xlsm", ".xls", ".xlsb", ".ods")


class Part:
    """Some rows of a table. Columns from R have their types; those from text are strings."""

    def __init__(self, data: Chunk | pd.DataFrame, names: Names, reader: values.Reader) -> None:
        self.data, self.names, self.reader = data, names, reader
        self.is_text = isinstance(data, Chunk)
        self.ragged = data.ragged if isinstance(data, Chunk) else {}

    def __len__(self) -> int:
        return len(self.data.cells if isinstance(self.data, Chunk) else self.data)

    def line(self, row: int) -> int | None:
        return int(self.data.lines[row]) if isinstance(self.data, Chunk) else None

    def typed(self, place: int) -> pd.Series | None:
        if isinstance(self.data, Chunk):
            return None
        return self.data.iloc[:, place].reset_index(drop=True)

    def cells(self, place: int) -> Array:
        if isinstance(self.data, Chunk):
            return self.data.cells[:, place]
        levels = as_factor(self.data.iloc[:, place])
        return np.strings.strip(np.array([*map(str, levels.categories), ""], TEXT))[levels.codes]

    def words(self, place: int) -> pd.Series:
        """The column as a factor, with its levels in the order met."""
        if (typed := self.typed(place)) is not None:
            return pd.Series(as_factor(typed))
        codes, found = pd.factorize(self.cells(place).astype(object))
        missing = self.reader.missing_words
        clean = [None if w in missing else unicodedata.normalize("NFC", w) for w in found]
        merged, levels = pd.factorize(np.array(clean, object))
        return pd.Series(pd.Categorical.from_codes(merged[codes], levels))


class Table:
    def __init__(self, source: Grid | pd.DataFrame, name: str, reader: values.Reader) -> None:
        self.source, self.reader = source, reader
        self.names = Names([str(column) for column in source.columns], name)
        self.notes = source.notes if isinstance(source, Grid) else []
        self.attrs = {} if isinstance(source, Grid) else source.attrs

    def parts(self) -> Iterator[Part]:
        chunks: Any
        if isinstance(self.source, Grid):
            chunks = self.source.chunks()
        else:
            frame, size = (
                pd.DataFrame(self.source),
                1 + 8 * CHUNK_CELLS // (1 + self.source.shape[1]),
            )
            chunks = (frame.iloc[start : start + size] for start in range(0, len(frame), size))
        return (Part(chunk, self.names, self.reader) for chunk in chunks)

    def whole(self) -> Part:
        if not isinstance(self.source, Grid):
            return Part(pd.DataFrame(self.source), self.names, self.reader)
        chunks = list(self.source.chunks())
        for chunk in chunks:
            for row, cause in chunk.ragged.items():
                raise ValueError(
                    f"{self.names.source}, line {chunk.lines[row]}: {cause}; mend that line, or "
                    "set --sep or --skip if the header is not the right one"
                )
        cells, lines = (np.concatenate([chunk[k] for chunk in chunks]) for k in (0, 1))
        return Part(Chunk(cells, lines, {}), self.names, self.reader)


@contextmanager
def open_table(source: str, options: Options, wanted: Sequence[str] = ()) -> Iterator[Table]:
    """`wanted` are names that the header should have, which helps to find it."""
    path = Path(source).expanduser()
    if is_r_source(source):
        frame = as_frame(pick_object(source, options, wanted), source)
        if len(frame) == 0:
            raise ValueError(f"{source} has no rows")
        yield Table(frame, source, values.Reader(options, ".", None))
        return
    with path.open("rb") as file:
        sep = None
        if path.suffix.lower() in SPREADSHEETS:
            records = sheet_records(path, options, wanted)
        else:
            seekable = file if file.seekable() else io.BytesIO(file.read())
            records, sep = text_records(seekable, source, options)
        grid = Grid(records, source, wanted, header_first=options.skip is not None)
        yield Table(
            grid, source, values.Reader(options, values.decimal_mark(grid.sample, sep), sep)
        )
