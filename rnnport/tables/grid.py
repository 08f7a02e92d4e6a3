"""Finding the table among the records: its header, and its rows in chunks of strings."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from rnnport.arrays import Array
from rnnport.tables.options import name_key
from rnnport.tables.records import SAMPLE_LINES, Record

CHUNK_CELLS = 2**19
MAX_TITLE_ROWS = 50
MAX_COLUMNS = 100_000
TEXT = np.dtypes.StringDType()
_TOTAL = re.compile(r"(grand )?(totals?|sum):?", re.IGNORECASE)


class Chunk(NamedTuple):
    cells: Array  # (rows, columns), without outer spaces
    lines: Array
    ragged: dict[int, str]  # the rows whose fields do not match the header, and how


def _filled(row: list[str]) -> int:
    return sum(1 for cell in row if cell.strip())


class Grid:
    """`notes` collects whatever was passed over, for the user to see."""

    def __init__(
        self, records: Iterator[Record], name: str, wanted: Sequence[str], header_first: bool
    ) -> None:
        records = (record for record in records if "".join(record[1]).strip())
        sample = list(islice(records, SAMPLE_LINES))
        if not sample:
            raise ValueError(f"{name} is empty")
        at = 0 if header_first else _header_position([row for _, row in sample], wanted)
        line, header = sample[at]
        self.sample = [row for _, row in sample[at + 1 :]]
        if not self.sample:
            raise ValueError(f"{name} has a header on line {line}, but no rows below it")
        if len(header) > MAX_COLUMNS:
            raise ValueError(f"{name} has {len(header):,} columns; the limit is {MAX_COLUMNS:,}")
        self.notes = [f"passed over what is above the header on line {line}"] if at else []
        if all(len(row) == len(header) + 1 for row in self.sample) and any(
            row[-1].strip() for row in self.sample
        ):
            header = ["", *header]  # R's write.table gives its row names no heading
        self.columns = [unicodedata.normalize("NFC", cell).strip() for cell in header]
        self.records = chain(sample[at + 1 :], records)

    def chunks(self) -> Iterator[Chunk]:
        size = max(SAMPLE_LINES, CHUNK_CELLS // len(self.columns))
        batch = list(islice(self.records, size))
        while batch:
            # The last chunk is never a sliver, so that a footer is seen beside real rows.
            following = list(islice(self.records, size))
            if len(following) < size:
                batch, following = self._without_footer(batch + following), []
            yield self._chunk(batch)
            batch = following

    def _without_footer(self, batch: list[Record]) -> list[Record]:
        while len(batch) > 1:
            line, row = batch[-1]
            place = next(k for k, cell in enumerate(row) if cell.strip())
            word = row[place].strip()
            is_total = _TOTAL.fullmatch(word) and not any(
                word in map(str.strip, other[place : place + 1]) for _, other in batch[:-1]
            )
            is_remark = len(row) == 1 and len(self.columns) > 2 and not word[-1].isdigit()
            if not (is_total or is_remark):
                break
            self.notes.append(f"passed over line {line} below the table: {word!r:.40}")
            batch.pop()
        return batch

    def _chunk(self, batch: list[Record]) -> Chunk:
        width = len(self.columns)
        named = max((k + 1 for k, name in enumerate(self.columns) if name), default=0)
        lines, rows = [line for line, _ in batch], [row for _, row in batch]
        ragged = {}
        for i in [i for i, row in enumerate(rows) if len(row) != width]:
            row = rows[i]
            if len(row) < named or _filled(row[width:]):
                ragged[i], row = f"it has {len(row)} fields, but the header has {width}", []
            rows[i] = row[:width] + [""] * (width - len(row))
        return Chunk(np.strings.strip(np.array(rows, TEXT)), np.array(lines), ragged)


def _header_position(rows: list[list[str]], wanted: Sequence[str]) -> int:
    """The first row that has most of the wanted names and is about as full as the data."""
    counts = Counter(map(_filled, rows))
    usual = max(counts, key=lambda n: (counts[n], n))
    enough = max(usual - 1, min(usual, 2))
    keys = set(map(name_key, wanted))

    def merit(k: int) -> tuple[int, bool]:
        return len(keys & set(map(name_key, rows[k]))), _filled(rows[k]) >= enough

    return max(range(min(len(rows), MAX_TITLE_ROWS)), key=merit)
