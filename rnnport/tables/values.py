"""Reading words as numbers or dates, without guessing."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence

import numpy as np
import pandas as pd

from rnnport.arrays import Array
from rnnport.tables.options import Options, Remembered, name_key

MISSING = ("NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL")
QUOTED = "\x01"  # put before one of those words that stood in quotes, and so is text
ERRORS = {"#DIV/0!", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!", "#SPILL!", "#CALC!"}
DATE_FORMATS = (
    *("%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d-%m-%Y", "%m-%d-%Y", "%Y/%m/%d"),
    *("%d/%m/%y", "%m/%d/%y", "%d.%m.%y", "%d-%b-%Y", "%d-%b-%y"),
    *("%d %b %Y", "%d %B %Y", "%b %d, %Y", "%B %d, %Y"),
)
ZONED = re.compile(r":\d\d(\.\d+)? ?(Z|UTC|GMT|[-+]\d)")
ISO_DATE = re.compile(r"\d{4}-\d\d?-\d\d?")
LIKE_A_DATE = re.compile(
    r"(?!\d\.\d\d?\.\d\d$|\d\d\.\d\.\d\d$)"  # 1.2.10 is a version
    r"(\d{4}[-/]\d\d?[-/]\d\d?|\d\d?[-/. ](\d\d?|[A-Za-z]{3,9})[-/. ](\d{4}|\d\d)"
    r"|[A-Za-z]{3,9} \d\d?, \d{4})([ T]\d\d?:\d\d.*)?"
)
LIKE_A_NUMBER = re.compile(
    r"[-+]?[$€£]? ?[-+]?((\d{1,3}([., '\u2019]\d{2,3})+(?<=\d{3})|\d+)([.,]\d*)?|[.,]\d+|inf)"
    r"(inity|e[-+]?\d+)? ?[%€]?",
    re.IGNORECASE,
)
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}([, '\u2019]\d{3})+(?![\d,])")
_OWED = re.compile(r"\([\d.,]+[.,]\d+\)|[\d.,]+[.,]\d+-")  # how accountants write -1.5
_SWAPPED = str.maketrans(".,", ",.")


def plain(word: str, mark: str = ".") -> str:
    """A number with a decimal point, ordinary digits and signs, and no grouping of thousands."""
    word = unicodedata.normalize("NFKC", word).replace("\N{MINUS SIGN}", "-")
    word = "-" + word.strip("()-") if _OWED.fullmatch(word) else word
    word = word.translate(_SWAPPED) if mark == "," else word
    return _GROUPED.sub(lambda found: re.sub(r"[^-+\d]", "", found[0]), word, count=1)


def numbers(words: Sequence[str], mark: str) -> Array:
    """NaN for each word that is not a number with this decimal mark."""
    given, values = np.array(words, object), np.full(len(words), np.nan)
    if mark == ".":
        values[:] = pd.to_numeric(given, errors="coerce")
    rest = np.isnan(values)
    values[rest] = pd.to_numeric([plain(word, mark) for word in given[rest]], errors="coerce")
    return values


def mostly(test: Callable[[str], object], words: Sequence[str]) -> bool:
    return 2 * sum(bool(test(plain(word))) for word in words) >= len(words) > 0


def proved_mark(words: Iterable[str]) -> str | None:
    """The decimal mark that these words prove, or None. 1,234 and 1.234 prove nothing."""
    marked = [word for word in set(words) if "," in word or "." in word]
    point, comma = (~np.isnan(numbers(marked, mark)) for mark in ".,")
    proved = "." * int((point > comma).any()) + "," * int((comma > point).any())
    return proved if len(proved) == 1 else None


class Reader:
    """Reads the words of one file, by the options, then the file's own evidence, then training."""

    def __init__(self, options: Options, sep: str | None, mark: str | None) -> None:
        trained = options.trained
        alike = sep is None or sep == trained.sep
        self.options, self.sep = options, sep
        self.mark = options.decimal or mark or trained.decimal or (trained.mark if alike else None)
        self.na = {*options.na, *trained.na} - {*options.not_na}
        self.missing = {"", *MISSING} - {*options.not_na, *trained.not_na} | self.na
        self.na_numbers = numbers([word.replace(",", ".") for word in self.na], ".")
        self.doubts_points = sep == ";" or trained.mark == ","
        self.date_formats: dict[str, Sequence[str]] = {}

    def remembered(self, X: pd.DataFrame) -> Remembered:
        o, found = self.options, (self.sep, self.mark, self.date_formats)
        zones = {name_key(name): str(t.tz) for name, t in X.dtypes.items() if hasattr(t, "tz")}
        return Remembered(*found, o.decimal, o.encoding, o.skip or 0, [*o.na], [*o.not_na], zones)

    def mark_of(self, words: Sequence[str], name: str) -> str:
        """The file's decimal mark, unless the other one reads more of this column."""
        usual, other = ",." if self.mark == "," else ".,"
        marked = np.array([word for word in words if "," in word or "." in word], object)
        first = numbers(list(marked), usual)
        if self.options.decimal or (self.mark and not np.isnan(first).any()):
            return usual
        second = numbers(list(marked), other)
        if gain := np.isnan(first).sum() - np.isnan(second).sum():
            self.mark = self.mark or (other if gain > 0 else usual)  # for the rest of the file
        differing = marked[np.nan_to_num(first) != np.nan_to_num(second)]
        if not self.mark and len(differing) and (self.doubts_points or "," in "".join(differing)):
            raise ValueError(
                f"column {name!r}: {differing[0]!r} can be read in two ways; say which is the "
                "decimal mark with --decimal . or --decimal ,"
            )
        return other if gain > 0 else usual

    def dates(self, texts: Sequence[str], name: str) -> pd.Series:
        """Times in UTC if the text or the model gives their zone, and otherwise clock times."""
        dates = self._as_if_utc(texts, name)
        has_offset = dates.notna() & np.array([bool(ZONED.search(text)) for text in texts], bool)
        zone = self.options.trained.zones.get(name_key(name))
        if zone:
            local = dates.dt.tz_localize(zone, "NaT", "NaT").dt.tz_convert(None)
            return dates.where(has_offset, local).dt.tz_localize("UTC")
        if has_offset.any():  # so one without an offset could be in any zone, and is left unread
            return dates.where(has_offset).dt.tz_localize("UTC")
        return dates

    def _as_if_utc(self, texts: Sequence[str], name: str) -> pd.Series:
        # Year-first dates are read alone, since a spreadsheet's own dates arrive so.
        words, key, given = pd.Series(texts, dtype=object), name_key(name), self.options.date_format
        result = _dates(words.where([bool(ISO_DATE.match(word)) for word in texts]), "ISO8601")
        if given:
            self.date_formats[key] = [given]
            return _dates(words, given).fillna(result)
        if (others := words[result.isna()]).empty:
            return result
        trained = self.options.trained.date_formats.get(key, ())
        formats = self.date_formats.get(key) or dict.fromkeys([*trained, *DATE_FORMATS])
        readings = {form: _dates(others, form) for form in formats}
        most = max(reading.count() for reading in readings.values())
        best = [form for form in formats if readings[form].count() == most]
        best = [form for form in best if form in trained] or best
        if rivals := [form for form in best if not readings[form].equals(readings[best[0]])]:
            raise ValueError(
                f"column {name!r}: dates such as {others.iloc[0]!r} can be read in two ways; "
                f"give --date-format '{best[0]}' or --date-format '{rivals[0]}'"
            )
        if most:
            self.date_formats[key] = best  # later blocks keep to what this one proved
        return result.fillna(readings[best[0]])


def _dates(words: pd.Series, form: str) -> pd.Series:
    """A time of day may follow the date, whether or not `form` has one."""
    has_clock = form.startswith("%") and not re.search("%[HI]", form) and ":" in "".join(words)
    dates = pd.Series(pd.NaT, words.index, "datetime64[us]")
    for clock in ("", " %H:%M", " %H:%M:%S") if has_clock else ("",):
        parsed = pd.to_datetime(words, format=form + clock, errors="coerce", utc=True)
        dates = dates.fillna(parsed.dt.tz_convert(None).dt.as_unit("us"))
    return dates
