"""Reading a column of strings as numbers, logicals or dates, without guessing."""

import re
import unicodedata
from collections.abc import Iterable

import numpy as np
import pandas as pd

from rnnport.arrays import Array
from rnnport.tables.options import Options

MISSING = ("", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL")
LOGICALS = {"true": True, "false": False}
DATE_FORMATS = (
    *("%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d-%m-%Y", "%m-%d-%Y", "%Y/%m/%d"),
    *("%d/%m/%y", "%m/%d/%y", "%d.%m.%y", "%d-%b-%Y", "%d-%b-%y"),
    *("%d %b %Y", "%d %B %Y", "%b %d, %Y", "%B %d, %Y"),
)
_DATE = re.compile(
    r"(\d{4}[-/]\d\d?[-/]\d\d?|\d\d?[-/. ](\d\d?|[A-Za-z]{3,9})[-/. ](\d{4}|\d\d)"
    r"|[A-Za-z]{3,9} \d\d?, \d{4})([ T]\d\d?:\d\d.*)?"
)
_NUMBERS = {
    mark: re.compile(
        rf"[-+]?((\d+|[1-9]\d{{0,2}}([{groups} '\u2019]\d{{3}})+)([{mark}]\d*)?|[{mark}]\d+)"
        r"(e[-+]?\d+)?|[-+]?inf(inity)?",
        re.IGNORECASE,
    )
    for mark, groups in ((".", ","), (",", "."))
}
_LIKE_A_NUMBER = re.compile(r"[-+]?[$€£]? ?[-+]?[\d.,]*\d ?[%€]?")


def _plain(word: str) -> str:
    """With ordinary digits, spaces and minus signs."""
    return unicodedata.normalize("NFKC", word).replace("\N{MINUS SIGN}", "-")


def number(word: str, mark: str) -> float:
    """NaN unless `word` is a number with this decimal mark, and perhaps grouped thousands."""
    if not _NUMBERS[mark].fullmatch(word := _plain(word)):
        return np.nan
    grouping = ", '\u2019" if mark == "." else ". '\u2019"
    return float(word.translate(dict.fromkeys(map(ord, grouping))).replace(",", "."))


def is_like_a_number(word: str) -> bool:
    word = _plain(word)
    return bool(_LIKE_A_NUMBER.fullmatch(word) or any(p.fullmatch(word) for p in _NUMBERS.values()))


def is_like_a_date(word: str) -> bool:
    return bool(_DATE.fullmatch(word))


def decimal_mark(rows: Iterable[list[str]], sep: str | None) -> str | None:
    """The mark that the sample proves, or None. 1,234 and 1.234 prove nothing."""
    words = {_plain(cell).strip() for row in rows for cell in row if "," in cell or "." in cell}
    fits = {tuple(m for m, pattern in _NUMBERS.items() if pattern.fullmatch(w)) for w in words}
    proved = [marks[0] for marks in fits if len(marks) == 1]
    if sep is None and proved != [","]:
        return "."  # a spreadsheet's own numbers have been written with a point
    return proved[0] if len(proved) == 1 else None


class Reader:
    """Reads the columns of one file. A value that cannot be read becomes missing."""

    def __init__(self, options: Options, mark: str | None, sep: str | None) -> None:
        self.options, self.mark, self.sep = options, options.decimal or mark, sep
        self.missing_words = (*MISSING, *options.na)
        self.date_formats: dict[str, list[str]] = {}

    def missing(self, cells: Array) -> Array:
        found = cells == ""
        for word in self.missing_words[1:]:
            found |= cells == word
        return found

    def plain_numbers(self, cells: Array) -> Array | None:
        """The quick way, for a column in which every cell is a number without grouping."""
        if self.mark == "," or self.sep == ";":
            if self.mark != "." and (np.strings.find(cells, ".") >= 0).any():
                return None
            if self.mark == ",":
                cells = np.strings.replace(cells, ",", ".")
        try:
            values = cells.astype(float)
        except ValueError:
            return None
        # Python reads 1_000 as a number.
        plain = not self.options.na and not (np.strings.find(cells, "_") >= 0).any()
        return values if plain else None

    def numbers(self, cells: Array, name: str) -> Array:
        if (values := self.plain_numbers(cells)) is not None:
            return values
        known, values = ~self.missing(cells), np.full(len(cells), np.nan)
        if (plain := self.plain_numbers(cells[known])) is not None:
            values[known] = plain
            return values
        codes, words = pd.factorize(cells[known].astype(object))
        marks = self.options.decimal or (",." if self.mark == "," else ".,")
        readings = [np.array([number(word, mark) for word in words]) for mark in marks]
        counts = [np.count_nonzero(~np.isnan(reading[codes])) for reading in readings]
        if self.mark is None and counts[0] == counts[1]:
            differs = np.nan_to_num(readings[0]) != np.nan_to_num(readings[1])
            if differs.any() and (self.sep == ";" or "," in "".join(words[differs])):
                raise ValueError(
                    f"column {name!r}: {words[differs][0]!r} can be read in two ways; say which "
                    "is the decimal mark with --decimal . or --decimal ,"
                )
        values[known] = readings[np.argmax(counts)][codes]
        return values

    def dates(self, cells: Array, name: str) -> pd.Series:
        words = pd.Series(cells.astype(object)).mask(self.missing(cells))
        if self.options.date_format:
            return _parsed_dates(words, self.options.date_format)
        # Year-first dates are read alone, since a spreadsheet's own dates arrive so.
        iso = words.str.match(r"\d{4}-\d\d?-\d\d?", na=False)
        result, others = _parsed_dates(words.where(iso), "ISO8601"), words.mask(iso)
        if others.isna().all():
            return result
        clock = {1: " %H:%M", 2: " %H:%M:%S"}.get(others.str.count(":").max(), "")
        formats = self.date_formats.get(name) or [form + clock for form in DATE_FORMATS]
        readings = {form: _parsed_dates(others, form) for form in formats}
        most = max(reading.count() for reading in readings.values())
        best = [form for form in formats if readings[form].count() == most]
        if rivals := [form for form in best if not readings[form].equals(readings[best[0]])]:
            raise ValueError(
                f"column {name!r}: dates such as {others.dropna().iloc[0]!r} can be read in two "
                f"ways; give --date-format '{best[0]}' or --date-format '{rivals[0]}'"
            )
        if most:
            self.date_formats[name] = best  # later chunks keep to what this one proved
        return result.fillna(readings[best[0]])


def _parsed_dates(words: pd.Series, form: str) -> pd.Series:
    parsed = pd.to_datetime(words, format=form, errors="coerce", utc=True)
    return parsed.dt.tz_convert(None).dt.as_unit("us")
