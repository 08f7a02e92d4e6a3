"""The rows of a text file or a spreadsheet as strings, each with its line number."""

import csv
import datetime
import io
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any

from rnnport.r.compression import DECOMPRESSION_ERRORS, decompressed
from rnnport.tables.options import Options, name_key

Record = tuple[int, list[str]]

# A tie goes to the earlier, since a comma may be a decimal mark and a space may be anywhere.
SEPARATORS = "\t;|, "
SAMPLE_LINES = 200
MAX_LINE = 2**24
MAX_WORKBOOK_BYTES = 2**31


def text_records(file: IO[bytes], name: str, options: Options) -> tuple[Iterator[Record], str]:
    """The records, and the separator."""
    lines = _lines(file, name, options.encoding)
    skipped = options.skip or 0
    sample = list(islice(lines, skipped, skipped + SAMPLE_LINES))
    sep = options.sep or max(SEPARATORS, key=lambda sep: _evenness(sample, sep))
    if not options.sep and not _evenness(sample, sep):
        sep = "\t"  # one column
    return _parsed(chain(sample, lines), sep, skipped, name), sep


def _lines(file: IO[bytes], name: str, encoding: str) -> Iterator[str]:
    text = io.TextIOWrapper(decompressed(file), encoding, newline="")
    try:
        for number, line in enumerate(iter(partial(text.readline, MAX_LINE), ""), 1):
            if len(line) == MAX_LINE:
                raise ValueError(f"{name} has a line of more than {MAX_LINE:,} characters")
            if "\0" in line:
                raise ValueError(
                    f"{name}, line {number}: there is a NUL character, so the file is not plain "
                    "text; if it is UTF-16, give --encoding utf-16"
                )
            yield line
    except UnicodeError:
        raise ValueError(
            f"{name} is not {encoding.removesuffix('-sig').upper()} text; name its encoding, as in "
            "--encoding cp1252 (Excel's CSV) or --encoding utf-16 (Excel's Unicode Text)"
        ) from None
    except (EOFError, OSError, *DECOMPRESSION_ERRORS) as error:
        raise ValueError(f"cannot read {name}: {error}") from None


def _reader(lines: Iterable[str], sep: str) -> Any:
    if sep == " ":
        lines = (line.strip(" \r\n") + "\n" for line in lines)
    return csv.reader(lines, delimiter=sep, skipinitialspace=True)


def _evenness(sample: list[str], sep: str) -> float:
    """How many lines `sep` cuts into one number of fields, if that is most of the table."""
    try:
        widths = [len(row) for row in _reader(sample, sep) if "".join(row).strip()]
    except csv.Error:
        return 0
    counts = Counter(width for width in widths if width > 1)
    if not counts:
        return 0
    width, count = max(counts.items(), key=lambda item: item[::-1])
    from_first = len(widths) - widths.index(width)
    if count <= from_first / 2 or (sep in ", " and width == 2 and _is_one_column(sample, sep)):
        return 0
    # write.table's header is one name short. Spaces win only where nothing else is even.
    return (count + (width - 1 in widths) / 2) / (1000 if sep == " " else 1)


def _is_one_column(sample: list[str], sep: str) -> bool:
    """A lone name above numbers such as 1,5 or words such as New York."""
    rows = [row for row in _reader(sample, sep) if row]
    cut = [row for row in rows if len(row) == 2]
    return len(rows[0]) == 1 and (sep == " " or all(row[1].strip().isdigit() for row in cut))


def _parsed(lines: Iterable[str], sep: str, skipped: int, name: str) -> Iterator[Record]:
    reader, line = _reader(lines, sep), 1
    try:
        for row in reader:
            if reader.line_num > line and any(
                "\n" in cell.strip() and cell.count(sep) >= max(2, len(row) - 1) and sep != " "
                for cell in row
            ):
                raise csv.Error("a quote is opened and runs on into the next rows")
            yield line + skipped, row
            line = reader.line_num + 1
    except csv.Error as error:
        raise ValueError(f"{name}, line {line + skipped}: {error}") from None


def sheet_records(path: Path, options: Options, wanted: Sequence[str]) -> Iterator[Record]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                if sum(member.file_size for member in archive.infolist()) > MAX_WORKBOOK_BYTES:
                    raise ValueError(f"{path} unpacks to more than {MAX_WORKBOOK_BYTES:,} bytes")
        with path.open("rb") as file:
            book = CalamineWorkbook.from_filelike(file)
        sheet = _choose_sheet(book, path, options.sheet, wanted)
    except (CalamineError, zipfile.BadZipFile) as error:
        raise ValueError(f"{path} is damaged or is not a spreadsheet: {error}") from None
    rows = enumerate(sheet.iter_rows() if sheet.height else (), 1)
    return ((line, [*map(_cell_text, row)]) for line, row in islice(rows, options.skip, None))


def _choose_sheet(book: Any, path: Path, chosen: str | None, wanted: Sequence[str]) -> Any:
    names, read = book.sheet_names, partial(book.get_sheet_by_name, load_merged_cells=False)
    if chosen is not None:
        if not (found := [name for name in names if name_key(name) == name_key(chosen)]):
            raise ValueError(f"{path} has no sheet {chosen!r}; it has {', '.join(names)}")
        return read(chosen if chosen in names else found[0])
    sheets = [read(name) for name in names]
    sheets = [sheet for sheet in sheets if sheet.height] or sheets[:1]
    keys = set(map(name_key, wanted))
    fitting = [
        sheet
        for sheet in sheets
        if any(keys <= {name_key(str(cell)) for cell in row} for row in sheet.to_python(nrows=50))
    ] or sheets
    if len(fitting) > 1:
        listed = ", ".join(sheet.name for sheet in fitting)
        raise ValueError(f"{path} has the sheets {listed}; choose one with --sheet")
    return fitting[0]


def _cell_text(value: Any) -> str:
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    if isinstance(value, bool):
        return str(value).upper()
    return value.isoformat() if isinstance(value, datetime.date) else str(value)
