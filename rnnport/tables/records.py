"""Delimited text as blocks of whole records, which pandas splits into cells.

pandas pads a short row, keeps no line numbers and forgets quotes. So a block is a frame that has
each record's `text` and its `width` in fields, with the line where it starts as the index.
"""

import csv
import io
import re
import unicodedata
from collections.abc import Collection, Iterator
from functools import partial
from itertools import chain, pairwise
from typing import IO

import numpy as np
import pandas as pd

from rnnport.r.compression import DAMAGE, decompressed
from rnnport.tables.options import Options
from rnnport.tables.values import MISSING, QUOTED
from rnnport.tables.writing import original

SEPARATORS = "\t;|, "  # a tie goes to the earlier: a comma may be a decimal mark
SAMPLE_LINES = 200
BLOCK = 2**22  # characters
MAX_LINE = 2**24
# write.table's quoted names with a space between, or its one name above a quoted row name.
_WRITE_TABLE = re.compile(r'"[^"\n]*"( "|\n"[^"\n]*" [^\s,;|])')
_TEXT_OR_TIME = re.compile(r'("(?:[^"\\]|\\.)*+"?)|(\d{4}-\d\d-\d\d \d\d:\d\d[:.,\d]*)', re.DOTALL)
csv.field_size_limit(4 * MAX_LINE)  # more than a piece holds, so that our own limit speaks first


def require_short(length: int, name: str) -> None:
    if length >= MAX_LINE:
        raise ValueError(f"{name} has a line of more than {MAX_LINE:,} characters")


def clean_word(word: str) -> str:
    """A cell's text in one Unicode form, without padding or the apostrophe that CSV output adds."""
    return original(unicodedata.normalize("NFC", word).strip()).strip()


def fields(text: str, sep: str, strict: bool = False) -> list[str]:
    reader = csv.reader([text], delimiter=sep, skipinitialspace=True, strict=strict)
    return [cell.strip() for cell in next(reader)]


def cells(
    rows: list[str], sep: str, width: int, numeric: Collection[int], mark: str
) -> pd.DataFrame:
    """Columns of text, but for those in `numeric` that hold nothing but plain numbers."""
    header = sep.join(map(str, range(width)))
    text = "\n".join([header, *rows, ""])
    if '"' in text:
        for word in MISSING:
            text = text.replace(f'"{word}"', f'"{QUOTED}{word}"')
    data = text.encode()
    read = partial(
        pd.read_csv,
        sep=sep,
        decimal=mark,
        skipinitialspace=True,
        skip_blank_lines=False,
        index_col=False,
        keep_default_na=False,
        low_memory=False,
    )
    frame = read(
        io.BytesIO(data),
        usecols=range(width),
        dtype={str(k): object for k in range(width) if k not in numeric},
        na_values={str(k): ["", *MISSING] for k in numeric},
    )
    others = [k for k, dtype in enumerate(frame.dtypes) if k in numeric and dtype.kind not in "fiu"]
    if others:
        frame.isetitem(others, read(io.BytesIO(data), usecols=others, dtype=object))
    return frame


def text_records(
    file: IO[bytes], name: str, options: Options
) -> tuple[Iterator[pd.DataFrame], str]:
    """The blocks, and the separator."""
    pieces = _pieces(file, name, options)
    first = next(pieces, "")
    pieces = chain([first], pieces)
    n_lines = SAMPLE_LINES + options.trained.skip
    sample = "\n".join(first.split("\n", n_lines)[:n_lines])[:MAX_LINE]
    is_write_table = bool(_WRITE_TABLE.match(sample))
    candidates = " " if is_write_table else SEPARATORS + (options.trained.sep or "")
    sep = options.sep or max(candidates, key=partial(_evenness, sample))
    if is_write_table and sep == " " and _has_split_times(sample):
        pieces = map(_with_quoted_times, pieces)
    return _blocks(pieces, sep, (options.skip or 0) + 1, name), sep


def _has_split_times(sample: str) -> bool:
    """write.table leaves a date and time unquoted, so its rows seem too long."""
    block = _split(sample, " ")
    rows = block.iloc[1:]
    has_row_name = rows["text"].str.match(r'"\d+" ')
    return bool((rows["width"] - has_row_name > block["width"].iloc[0]).any())


def _with_quoted_times(piece: str) -> str:
    return _TEXT_OR_TIME.sub(lambda match: match[1] or f'"{match[2]}"', piece)


def _pieces(file: IO[bytes], name: str, options: Options) -> Iterator[str]:
    """The text, cut at line ends outside quotes. The last piece is long enough to show a footer."""
    try:
        text = io.TextIOWrapper(decompressed(file), options.encoding or "utf-8")
        for _ in range(options.skip or 0):
            if not text.readline(MAX_LINE):
                break
        piece = ""
        while more := text.read(BLOCK):
            is_closed = piece.count('"') % 2 == 0 or len(piece) > 2 * MAX_LINE  # or a stray quote
            if piece and is_closed and len(more) == BLOCK:
                yield piece
                piece = ""
            more = (more + text.readline(MAX_LINE)).removeprefix("\ufeff")
            last_line_start = more.rfind("\n", 0, -1) + 1
            require_short(len(more) - last_line_start, name)
            if "\0" in more:
                raise ValueError(f"{name} has a NUL character; for UTF-16, give --encoding utf-16")
            piece += more
        yield piece
    except UnicodeError:
        hint = "name its encoding: for Excel, --encoding cp1252 or --encoding utf-16"
        raise ValueError(f"{name} is not {options.encoding or 'UTF-8'} text; {hint}") from None
    except DAMAGE as error:
        raise ValueError(f"cannot read {name}: {error}") from None


def _split(text: str, sep: str, first_line: int = 1) -> pd.DataFrame:
    text = _with_doubled_quotes(text, sep).removesuffix("\n")
    lines = text.split("\n")
    widths = _counted_widths(text, sep)
    if widths is not None:
        records = lines
        starts = np.arange(len(lines))
    else:
        stripped = (line.rstrip(" ") for line in lines)
        reader = csv.reader(stripped, delimiter=sep, skipinitialspace=True)
        widths = []
        bounds = [0]
        for row in reader:
            widths.append(len(row))
            bounds.append(reader.line_num)
        records = ["\n".join(lines[start:stop]).rstrip(" ") for start, stop in pairwise(bounds)]
        starts = np.array(bounds[:-1])
    return pd.DataFrame({"text": records, "width": widths}, starts + first_line, dtype=object)


def _with_doubled_quotes(text: str, sep: str) -> str:
    r"""write.table writes a quote as \". A path such as "C:\" does not prove that."""
    end = rf"([{re.escape(sep)}\n]|$)"
    if '\\"' in text and (sep == " " or re.search(rf'\\"(?!"|{end})|\\""{end}', text)):
        return text.replace('\\"', '""')
    return text


def _counted_widths(text: str, sep: str) -> list[int] | None:
    """Each line's width by counting separators, which is quick. None if one stands in quotes."""
    if sep == " ":  # several are one
        return None
    data = np.frombuffer(text.encode() + b"\n", np.uint8)
    cuts = np.flatnonzero((data == ord(sep)) | (data == ord("\n")))
    if '"' in text:
        is_quoted = np.logical_xor.accumulate(data == ord('"'))
        if is_quoted[cuts].any():
            return None
    return np.diff(np.flatnonzero(data[cuts] == ord("\n")), prepend=-1).tolist()


def _blocks(pieces: Iterator[str], sep: str, line: int, name: str) -> Iterator[pd.DataFrame]:
    for piece in pieces:
        block = _split(piece, sep, line)
        texts = block["text"]
        # Only a record of several lines, or the last, can have a quote that is not closed.
        last = texts.iloc[-1]
        last_is_suspect = "\n" in last or last.count('"') % 2 == 1
        is_suspect = np.append(np.diff(block.index) > 1, last_is_suspect)
        for start, text in texts[is_suspect].items():
            if _runs_on(text, sep):
                raise ValueError(f"{name}, line {start}: a quote is opened and runs on")
            require_short(len(text), name)
        yield block
        line += piece.count("\n")


def _runs_on(record: str, sep: str) -> bool:
    """Whether a quote is never closed, or only after it has swallowed whole rows."""
    try:
        width = len(fields(record if sep == " " else re.sub('" +', '"', record), sep, strict=True))
    except csv.Error:
        return True
    lines = record.split("\n")
    if sep == " " or len(lines) <= 2 or width < 2:
        return False
    return all(line.count(sep) == width - 1 for line in lines)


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
