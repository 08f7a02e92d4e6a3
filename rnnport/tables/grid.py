"""Finding the table among the records: its header, its rows, and what lies below them."""

import re
from collections.abc import Collection, Iterator, Sequence
from itertools import chain, islice, pairwise

import numpy as np
import pandas as pd

from rnnport.tables import values
from rnnport.tables.header import find_header
from rnnport.tables.options import Options
from rnnport.tables.records import SAMPLE_LINES, cells, clean_word, fields

MAX_TITLE_ROWS = 50
MAX_COLUMNS = 100_000
_TOTAL = re.compile(r"(grand )?(totals?|sum):?", re.IGNORECASE)


class Grid:
    """The records of a text file or a sheet, from the header down.

    `columns` are the names, and `samples` each column's first words. `notes` collects whatever was
    passed over.
    """

    def __init__(
        self,
        blocks: Iterator[pd.DataFrame],
        sep: str,
        name: str,
        wanted: Sequence[str],
        options: Options,
    ) -> None:
        self.sep = sep
        first_block = next(blocks)
        reach = MAX_TITLE_ROWS + options.trained.skip
        filled = (record for record in first_block["text"].items() if self._has_cells(record[1]))
        top = dict(islice(filled, reach + SAMPLE_LINES))
        if not top:
            raise ValueError(f"{name} is empty")
        lines = list(top)
        rows = [fields(text, sep) for text in top.values()]
        widest = max(map(len, rows))
        if widest > MAX_COLUMNS:
            raise ValueError(f"{name} has {widest:,} columns; the limit is {MAX_COLUMNS:,}")

        header = find_header(rows, wanted, reach if options.skip is None else 1, sep)
        self.columns = [clean_word(name) for name in header.names]
        self.samples = [_known_words(rows[header.stop :], k) for k in range(len(self.columns))]
        self.notes = []
        if header.start:
            self.notes.append(f"the header is line {lines[header.start]}; all above it was skipped")
        first_line = lines[header.stop - 1] + 1
        if header.stop - header.start > 1:
            self.notes.append(f"took line {first_line - 1} as a second row of the header")
            if header.stop < len(lines):  # pandas leaves an empty row below such a header
                first_line = lines[header.stop]
        self.blocks = chain([first_block.loc[first_line:]], blocks)

    def _has_cells(self, text: str) -> bool:
        return bool(text.strip(self.sep + ' "'))

    def rows(self, keep_empty: bool) -> Iterator[pd.DataFrame]:
        """Blocks of rows. With `keep_empty`, a row of empty cells is a row too.

        A blank line is such a row only in a table of one column, and never at the table's end.
        """
        for block, following in pairwise(chain(self.blocks, [pd.DataFrame()])):
            if following.empty:
                block = block.iloc[: self._end(block["text"])]
            texts = block["text"].tolist()
            if not keep_empty:
                block = block.loc[list(map(self._has_cells, texts))]
            elif len(self.columns) > 1:
                block = block.loc[[bool(text.strip(" ")) for text in texts]]
            if len(block):
                yield block

    def _end(self, texts: pd.Series) -> int:
        """Where the rows end, and totals and remarks begin."""
        end = len(texts)
        has_footer = False
        for k in reversed(range(end)):
            row = fields(texts.iloc[k], self.sep)[: len(self.columns)]
            if any(row):
                if k == 0 or not self._is_footer(row, texts.iloc[:k]):
                    break
                has_footer = True
                word = next(filter(None, row))
                self.notes.append(f"passed over line {texts.index[k]}, a footer: {word!r:.40}")
            elif texts.iloc[k].strip(" ") and not has_footer:
                break  # a row of empty cells
            end = k
        return end

    def _is_footer(self, row: list[str], above: pd.Series) -> bool:
        """Whether the row is a total, or a remark that stands alone on its line."""
        is_number = values.LIKE_A_NUMBER.fullmatch
        word = next(filter(None, row))
        column = self.samples[row.index(word)]
        among_numbers = values.mostly(is_number, column) and not is_number(word)
        is_alone = len(self.columns) > 2 and sum(map(bool, row)) == 1 and column.count(word) < 2
        if _TOTAL.fullmatch(word):
            return among_numbers or is_alone or self._holds_sums(row, above)
        if len(row) == 1:
            return is_alone and not word[-1].isdigit()
        return is_alone and among_numbers and " " in word

    def _holds_sums(self, row: list[str], above: pd.Series) -> bool:
        """Whether half of the row's numbers are sums. If not, Total may be the name of a brand."""
        mark = values.proved_mark(chain(*self.samples)) or "."
        table = cells(above.tolist(), self.sep, len(row), (), mark)
        sums = [np.nansum(values.numbers(column, mark)) for _, column in table.items()]
        totals = values.numbers(row, mark)
        n_right = int((np.isclose(totals, sums, 1e-3) & (totals != 0)).sum())
        enough = 1 if len(above) >= 10 else 2  # one sum of a few rows may be chance
        return len(above) > 2 and n_right >= max(enough, int(np.isfinite(totals).sum()) / 2)

    def split(
        self, block: pd.DataFrame, numeric: Collection[int], mark: str
    ) -> tuple[pd.DataFrame, dict[int, str]]:
        """The cells, and the rows that are left empty because they do not match the header."""
        width = len(self.columns)
        named_width = max((k + 1 for k, name in enumerate(self.columns) if name), default=0)
        texts = block["text"].tolist()
        ragged = {}
        for k in np.flatnonzero(block["width"] != width).tolist():
            row = fields(texts[k], self.sep)
            if any(row[width:]) or (len(row) < named_width and any(row)):
                texts[k] = ""
                ragged[k] = f"the header has {width} fields, but it has {len(row)}"
        return cells(texts, self.sep, width, numeric, mark), ragged


def _known_words(rows: list[list[str]], position: int) -> list[str]:
    words = (row[position] for row in rows if position < len(row))
    return [word for word in words if word and word not in values.MISSING]
