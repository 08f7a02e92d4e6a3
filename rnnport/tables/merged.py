"""Merged cells, of which a spreadsheet stores the value in the first alone."""

import zipfile
from pathlib import Path
from xml.etree import ElementTree

type Span = tuple[tuple[int, int], tuple[int, int]]  # the row and column of its first and last cell

_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


def fill_merged(rows: list[list[object]], spans: list[Span], origin: tuple[int, int]) -> None:
    """Give each merged cell its value. `origin` is the place of rows[0][0] in the sheet.

    A title, a remark and the name of a group of columns stay in their first column, as a CSV file
    would have them.
    """
    first_row, first_column = origin
    counts = [sum(cell != "" for cell in row) for row in rows]
    widened = {top - first_row for (top, left), (_, right) in spans if right > left}
    header = next((k for k, n in enumerate(counts) if n > 1 and k not in widened), 0)
    for (top, left), (bottom, right) in spans:
        top, bottom = top - first_row, bottom - first_row
        left, right = left - first_column, right - first_column
        if not (0 <= top < len(rows) and 0 <= left < len(rows[top])):
            continue
        if counts[top] == 1 and right > left:
            continue
        if top <= header:
            right = left
        for row in rows[top : bottom + 1]:
            row[left : right + 1] = [rows[top][left]] * len(row[left : right + 1])


def ods_spans(path: Path, sheet: str) -> list[Span]:
    """python-calamine gives the merged cells of every format but OpenDocument."""
    with zipfile.ZipFile(path) as archive:
        content = archive.read("content.xml")
    if b"-spanned" not in content:
        return []
    tables = ElementTree.fromstring(content).iter(f"{_TABLE}table")
    table = next(table for table in tables if table.get(f"{_TABLE}name") == sheet)
    spans = []
    top = 0
    for row in table.iter(f"{_TABLE}table-row"):
        left = 0
        for cell in row:
            bottom = top + _number(cell, "rows-spanned") - 1
            right = left + _number(cell, "columns-spanned") - 1
            if (bottom, right) != (top, left):
                spans.append(((top, left), (bottom, right)))
            left += _number(cell, "columns-repeated")
        top += _number(row, "rows-repeated")
    return spans


def _number(element: ElementTree.Element, name: str) -> int:
    return int(element.get(f"{_TABLE}number-{name}", 1))
