"""Finding the table among the records: its header, its rows, and what lies below them."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from itertools import chain, islice, pairwise

import numpy as np
import pandas as pd

from rnnport.tables import values
from rnnport.tables.options import Options, name_key
from rnnport.tables.records import SAMPLE_LINES, cells, fields

MAX_TITLE_ROWS = 50
MAX_COLUMNS = 100_000
_TOTAL = re.compile(r"(grand )?(totals?|sum):?", re.IGNORECASE)


class Grid:
    """`samples` are each column's first words. `notes` collects whatever was passed over."""

    def __init__(
        self, blocks: Iterator[pd.DataFrame], sep: str, name: str, wanted: Sequence[str], o: Options
    ) -> None:
        first, reach = next(blocks), MAX_TITLE_ROWS + o.trained.skip
        filled = ((line, text) for line, text in first["text"].items() if text.strip(sep + ' "'))
        top = {line: fields(text, sep) for line, text in islice(filled, reach + SAMPLE_LINES)}
        if not (rows := list(top.values())):
            raise ValueError(f"{name} is empty")
        at = _header_position(rows, wanted, reach, sep) if o.skip is None else 0
        line, header, rows = list(top)[at], rows[at], rows[at + 1 :]
        if len(header) > MAX_COLUMNS:
            raise ValueError(f"{name} has {len(header):,} columns; the limit is {MAX_COLUMNS:,}")
        self.notes = [f"passed over what is above the header on line {line}"] if at else []
        if {len(row) for row in rows} == {len(header) + 1} and any(row[-1] for row in rows):
            header = ["", *header]  # R's write.table gives its row names no heading
        self.columns = [unicodedata.normalize("NFC", cell) for cell in header]
        gaps, places = {"", *values.MISSING}, range(len(header))
        self.samples = [[r[k] for r in rows if k < len(r) and r[k] not in gaps] for k in places]
        self.sep, self.blocks = sep, chain([first.loc[line + 1 :]], blocks)

    def rows(self, keep_empty: bool) -> Iterator[pd.DataFrame]:
        """A blank line is a row only in a table of one column, and never at the table's end."""
        blank = " " if keep_empty else self.sep + ' "'
        for block, following in pairwise(chain(self.blocks, [pd.DataFrame()])):
            if following.empty:
                block = block.iloc[: self._end(block["text"])]
            if self.columns[1:] or not keep_empty:
                block = block.loc[[bool(text.strip(blank)) for text in block["text"].tolist()]]
            if len(block):
                yield block

    def _end(self, texts: pd.Series) -> int:
        """Where the rows end, and totals and remarks begin."""
        end, is_number, in_footer = len(texts), values.LIKE_A_NUMBER.fullmatch, False
        for k in range(end - 1, -1, -1):
            if any(row := fields(texts.iloc[k], self.sep)[: len(self.columns)]):
                word = next(filter(None, row))
                above = self.samples[row.index(word)]
                stray = values.mostly(is_number, above) and not is_number(word)
                is_prose = not word[-1].isdigit() if len(row) == 1 else stray and " " in word
                alone = len(self.columns) > 2 and sum(map(bool, row)) == 1 and above.count(word) < 2
                is_total = _TOTAL.fullmatch(word) and (stray or alone or self._sums(texts[:k], row))
                if not (in_footer := k > 0 and bool(is_total or (alone and is_prose))):
                    break
                self.notes.append(f"passed over line {texts.index[k]}, a footer: {word!r:.40}")
            elif not in_footer and texts.iloc[k].strip(" "):
                break  # a row of empty cells
            end = k
        return end

    def _sums(self, above: pd.Series, row: list[str]) -> bool:
        """Whether half of the row's numbers are sums. If not, Total may be the name of a brand."""
        mark = values.proved_mark(chain(*self.samples)) or "."
        table = cells(above.tolist(), self.sep, len(row), (), mark)
        sums = [np.nansum(values.numbers(column, mark)) for _, column in table.items()]
        totals = values.numbers(row, mark)
        right = int((np.isclose(totals, sums, 1e-3) & (totals != 0)).sum())
        enough = 1 if len(above) >= 10 else 2  # one sum of a few rows may be chance
        return len(above) > 2 and right >= max(enough, int(np.isfinite(totals).sum()) / 2)

    def split(
        self, block: pd.DataFrame, numeric: Collection[int], mark: str
    ) -> tuple[pd.DataFrame, dict[int, str]]:
        """The cells, and the rows that are left empty because they do not match the header."""
        width, texts, ragged = len(self.columns), block["text"].tolist(), {}
        named = max((k + 1 for k, name in enumerate(self.columns) if name), default=0)
        for k in np.flatnonzero(block["width"] != width).tolist():
            if any((row := fields(texts[k], self.sep))[width:]) or (len(row) < named and any(row)):
                texts[k], ragged[k] = "", f"the header has {width} fields, but it has {len(row)}"
        return cells(texts, self.sep, width, numeric, mark), ragged


def _header_position(rows: list[list[str]], wanted: Sequence[str], reach: int, sep: str) -> int:
    """The first row that has most of the wanted names and is about as full as the data."""
    filled = [sum(map(bool, row)) for row in rows]
    usual = max((count, n) for n, count in Counter(filled).items())[1]
    # write.table's header is one name short. With other separators, a lone cell is a title.
    enough, keys = max(usual - 1, min(usual, 1 if sep == " " else 2)), set(map(name_key, wanted))
    named = [len(keys.intersection(map(name_key, row))) for row in rows[:reach]]
    return max(range(len(named)), key=lambda k: (named[k], filled[k] >= enough))
