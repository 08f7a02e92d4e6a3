"""A spreadsheet's rows as records of tab-separated text."""

import datetime
import zipfile
from collections.abc import Sequence
from pathlib import Path

import pandas as pd
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, CellError

from rnnport.tables.options import Options, name_key
from rnnport.tables.writing import quoted

MAX_WORKBOOK_BYTES = 2**31


def sheet_records(path: Path, options: Options, wanted: Sequence[str]) -> pd.DataFrame:
    try:
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                if sum(member.file_size for member in archive.infolist()) > MAX_WORKBOOK_BYTES:
                    raise ValueError(f"{path} unpacks to more than {MAX_WORKBOOK_BYTES:,} bytes")
        with path.open("rb") as file:
            sheet = _choose(CalamineWorkbook.from_filelike(file), path, options.sheet, wanted)
    except (CalamineError, zipfile.BadZipFile) as error:
        raise ValueError(f"{path} is damaged or is not a spreadsheet: {error}") from None
    rows = sheet.iter_rows(preserve_errors=True) if sheet.height else ()
    texts = ["\t".join(_text(value, options.decimal or ".") for value in row) for row in rows]
    records = pd.DataFrame({"text": texts, "width": sheet.width}, dtype=object)
    return records.set_axis(records.index + 1).iloc[options.skip :]


def _choose(
    book: CalamineWorkbook, path: Path, chosen: str | None, wanted: Sequence[str]
) -> CalamineSheet:
    names = [n for n in book.sheet_names if chosen is None or name_key(n) == name_key(chosen)]
    if not names:
        raise ValueError(f"{path} has no sheet {chosen!r}; it has {', '.join(book.sheet_names)}")
    names = [chosen] if chosen is not None and chosen in names else names
    sheets = [book.get_sheet_by_name(name, load_merged_cells=False) for name in names]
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


def _text(value: object, mark: str) -> str:
    match value:
        case float():
            return repr(value).removesuffix(".0").replace(".", mark)
        case bool():
            return str(value).upper()
        case datetime.date():
            return value.isoformat()
        case CellError():
            return value.value
    return quoted(str(value))
