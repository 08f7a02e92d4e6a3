"""Delimited text as blocks of whole records, which pandas splits into cells.

pandas pads a short row, keeps no line numbers and forgets quotes. So a block is a frame that has
each record's `text` and its `width` in fields, with the line where it starts as the index.
"""

import csv
import io
import re
from collections.abc import Collection, Iterator
from functools import partial
from itertools import chain
from typing import IO

import numpy as np
import pandas as pd

from rnnport.r.compression import DAMAGE, decompressed
from rnnport.tables.options import Options
from rnnport.tables.values import MISSING, QUOTED

SEPARATORS = "\t;|, "  # a tie goes to the earlier: a comma may be a decimal mark
SAMPLE_LINES = 200
BLOCK = 2**22  # characters
MAX_LINE = 2**24
# write.table's quoted names with a space between, or its one name above a quoted row name.
_WRITE_TABLE = re.compile(r'"[^"\n]*"( "|\n"[^"\n]*" [^\s,;|])')
_TEXT_OR_TIME = re.compile(r'("(?:[^"\\]|\\.)*+"?)|(\d{4}-\d\d-\d\d \d\d:\d\d[:.,\d]*)', re.DOTALL)
csv.field_size_limit(MAX_LINE)


def fields(text: str, sep: str, strict: bool = False) -> list[str]:
    reader = csv.reader([text], delimiter=sep, skipinitialspace=True, strict=strict)
    return [cell.strip() for cell in next(reader)]


def cells(rows: list[str], sep: str, n: int, numeric: Collection[int], mark: str) -> pd.DataFrame:
    """`n` columns of text, but for those in `numeric` that hold nothing but plain numbers."""
    text = "\n".join([sep.join(map(str, range(n))), *rows, ""])
    for word in filter(text.__contains__, MISSING if '"' in text else ()):
        text = text.replace(f'"{word}"', f'"{QUOTED}{word}"')
    layout = {"sep": sep, "skipinitialspace": True, "skip_blank_lines": False, "index_col": False}
    read = partial(pd.read_csv, **layout, keep_default_na=False, low_memory=False, decimal=mark)
    words = {str(k): object for k in range(n) if k not in numeric}
    gaps = {str(k): ["", *MISSING] for k in numeric}
    frame = read(io.BytesIO(data := text.encode()), usecols=range(n), dtype=words, na_values=gaps)
    if others := [k for k, t in enumerate(frame.dtypes) if k in numeric and t.kind not in "fiu"]:
        frame.isetitem(others, read(io.BytesIO(data), usecols=others, dtype=object))
    return frame


def text_records(file: IO[bytes], name: str, given: Options) -> tuple[Iterator[pd.DataFrame], str]:
    """The blocks, and the separator."""
    first = next(pieces := _pieces(file, name, given), "")
    sample = "\n".join(first.split("\n", n := SAMPLE_LINES + given.trained.skip)[:n])[:MAX_LINE]
    from_r, pieces = _WRITE_TABLE.match(sample), chain([first], pieces)
    seps = " " if from_r else SEPARATORS + (given.trained.sep or "")
    sep = given.sep or max(seps, key=partial(_evenness, sample))
    if from_r and sep == " ":  # R leaves a date and time unquoted, so its rows seem too long
        head, rows = (block := _split(sample, sep)).iloc[0], block.iloc[1:]
        if (rows["width"] - rows["text"].str.match(r'"\d+" ') > head["width"]).any():
            pieces = map(partial(_TEXT_OR_TIME.sub, lambda m: m[1] or f'"{m[2]}"'), pieces)
    return _blocks(pieces, sep, (given.skip or 0) + 1, name), sep


def _pieces(file: IO[bytes], name: str, options: Options) -> Iterator[str]:
    """The text, cut at line ends outside quotes. The last piece is long enough to show a footer."""
    try:
        text, piece = io.TextIOWrapper(decompressed(file), options.encoding or "utf-8"), ""
        all(text.readline(MAX_LINE) for _ in range(options.skip or 0))  # stops at the end
        while more := text.read(BLOCK).removeprefix("\ufeff"):
            is_closed = piece.count('"') % 2 == 0 or len(piece) > 2 * MAX_LINE  # or a stray quote
            if piece and is_closed and len(more) == BLOCK:
                yield piece
                piece = ""
            if len(rest := text.readline(MAX_LINE)) == MAX_LINE:
                raise ValueError(f"{name} has a line of more than {MAX_LINE:,} characters")
            if "\0" in more or "\0" in rest:
                raise ValueError(f"{name} has a NUL character; for UTF-16, give --encoding utf-16")
            piece += more + rest
        yield piece
    except UnicodeError:
        hint = "name its encoding, as in Excel's --encoding cp1252 or --encoding utf-16"
        raise ValueError(f"{name} is not {options.encoding or 'UTF-8'} text; {hint}") from None
    except DAMAGE as error:
        raise ValueError(f"cannot read {name}: {error}") from None


def _split(text: str, sep: str, line: int = 1) -> pd.DataFrame:
    # write.table writes a quote as \". A path such as "C:\" does not prove that.
    end = rf"([{re.escape(sep)}\n]|$)"
    if '\\"' in text and (sep == " " or re.search(rf'\\"(?!"|{end})|\\""{end}', text)):
        text = text.replace('\\"', '""')
    texts = (text := text.removesuffix("\n")).split("\n")
    starts, data = np.arange(len(texts)), np.frombuffer(text.encode() + b"\n", np.uint8)
    cuts = np.flatnonzero((data == ord(sep)) | (data == ord("\n")))
    # If no separator or line end is in quotes, counting them is enough, and is much quicker.
    if sep != " " and not ('"' in text and np.logical_xor.accumulate(data == ord('"'))[cuts].any()):
        widths = np.diff(np.flatnonzero(data[cuts] == ord("\n")), prepend=-1).tolist()
    else:
        reader = csv.reader((t.rstrip(" ") for t in texts), delimiter=sep, skipinitialspace=True)
        widths, ends = map(list, zip(*((len(row), reader.line_num) for row in reader), strict=True))
        starts = np.array([0, *ends[:-1]])
        texts = ["\n".join(texts[a:b]).rstrip(" ") for a, b in zip(starts, ends, strict=True)]
    return pd.DataFrame({"text": texts, "width": widths}, starts + line, dtype=object)


def _blocks(pieces: Iterator[str], sep: str, line: int, name: str) -> Iterator[pd.DataFrame]:
    for piece in pieces:
        try:
            texts = (block := _split(piece, sep, line))["text"]
            # Only a record of several lines, or the last, can have a quote that is not closed.
            after = block.index[-1] + 1 + (last := texts.iloc[-1]).count('"') % 2 + last.count("\n")
            for start, text in texts[np.diff(block.index, append=after) > 1].items():
                line, rows = start, text.split("\n")
                n = len(fields(text if sep == " " else re.sub('" +', '"', text), sep, strict=True))
                if sep != " " and len(rows) > 2 <= n and {r.count(sep) for r in rows} == {n - 1}:
                    raise csv.Error  # it is closed only after it has swallowed whole rows
        except csv.Error:
            raise ValueError(f"{name}, line {line}: a quote is opened and runs on") from None
        yield block
        line = block.index[0] + piece.count("\n")


def _evenness(sample: str, sep: str) -> float:
    """How many lines `sep` cuts into one number of fields, if that is most of the table."""
    rows = [(text, n) for text, n in _split(sample, sep).to_numpy() if text.strip(" ")]
    widths = [n for _, n in rows]
    count, width = max(((widths.count(n), n) for n in widths if n > 1), default=(0, 0))
    if not count or count <= (len(widths) - widths.index(width)) / 2:
        return 0
    # A lone name above numbers such as 1,5 or words such as New York is one column.
    halves = (text.rpartition(",")[2].strip().isdigit() for text, n in rows if n == 2)
    if width == 2 and widths[0] == 1 and (sep == " " or (sep == "," and all(halves))):
        return 0
    # write.table's header is one name short. Spaces win only where nothing else is even.
    return (count + (width - 1 in widths) / 2) / (1000 if sep == " " else 1)
