"""Reading words as numbers, dates or durations, without guessing."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from itertools import compress

import numpy as np
import pandas as pd

from rnnport.arrays import Array
from rnnport.r import times
from rnnport.r.formula.measures import UNKNOWN_ZONE, measures_of
from rnnport.tables.options import Options, Remembered, name_key

MISSING = ("NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL")
QUOTED = "\x01"  # put before one of those words that stood in quotes, and so is text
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
# As R formats a difftime, such as 2.5 days, or as pandas does, such as 2 days 06:00:00.
DURATION = re.compile(
    rf"(?P<count>-?\d+(\.\d+)?(e[-+]\d+)?) (?P<unit>{'|'.join(times.SECONDS)})"
    r"( \+?(?P<clock>\d+:\d\d:\d\d(\.\d+)?))?"
)
_CLOCK = re.compile(r"(-?)(\d+):([0-5]\d):([0-5]\d(?:\.\d+)?)")
_TO_MINUTES = re.compile(r"[T ](\d\d?:\d\d)(:\d\d)?")
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}([, '\u2019]\d{3})+(?![\d,])")
_ACCOUNTING_NEGATIVE = re.compile(r"\([\d.,]+[.,]\d+\)|[\d.,]+[.,]\d+-")  # (1.5) or 1.5-
_SWAPPED = str.maketrans(".,", ",.")


def plain(word: str, mark: str = ".") -> str:
    """A number with a decimal point, ordinary digits and signs, and no grouping of thousands."""
    word = unicodedata.normalize("NFKC", word).replace("\N{MINUS SIGN}", "-")
    if _ACCOUNTING_NEGATIVE.fullmatch(word):
        word = "-" + word.strip("()-")
    if mark == ",":
        word = word.translate(_SWAPPED)
    return _GROUPED.sub(lambda found: re.sub(r"[^-+\d]", "", found[0]), word, count=1)


def numbers(words: Sequence[str], mark: str) -> Array:
    """NaN for each word that is not a number with this decimal mark."""
    given = np.array(words, object)
    values = np.full(len(words), np.nan)
    if mark == ".":
        values[:] = pd.to_numeric(given, errors="coerce")
    rest = np.isnan(values)
    values[rest] = pd.to_numeric([plain(word, mark) for word in given[rest]], errors="coerce")
    return values


def durations(words: Sequence[str]) -> pd.Series:
    """NaT for each word that is neither a number with a unit nor a time such as 10:30:00."""
    return pd.Series(times.durations(np.array([_seconds(word) for word in words], float), "secs"))


def _seconds(word: str) -> float:
    if found := DURATION.fullmatch(word):
        rest = _seconds(found["clock"]) if found["clock"] else 0
        return float(found["count"]) * times.SECONDS[found["unit"]] + rest
    if found := _CLOCK.fullmatch(word):
        sign, hours, minutes, seconds = found.groups()
        total = float(hours) * 3600 + float(minutes) * 60 + float(seconds)
        return -total if sign else total
    return np.nan


def times_for_r(words: Sequence[str]) -> list[str]:
    """Year-first times with a space for the T and, if any has a clock, all with its seconds.

    R reads a column by the one format that fits every cell, which could be the date alone.

    >>> times_for_r(["2020-01-16T03:39:43", "2020-01-17 03:39", "2020-01-18"])
    ['2020-01-16 03:39:43', '2020-01-17 03:39:00', '2020-01-18 00:00:00']
    """
    if not any(":" in word for word in words):
        return list(words)
    with_clock = [word if ":" in word else f"{word} 00:00" for word in words]
    return [_TO_MINUTES.sub(_with_seconds, word) for word in with_clock]


def _with_seconds(found: re.Match[str]) -> str:
    return f" {found[1]}{found[2] or ':00'}"


def mostly(test: Callable[[str], object], words: Sequence[str]) -> bool:
    """Whether there are words, and at least half of them pass."""
    return 2 * sum(bool(test(plain(word))) for word in words) >= len(words) > 0


def proved_mark(words: Iterable[str]) -> str | None:
    """The decimal mark that these words show, or None. 1,234 and 1.234 could have either."""
    marked = [word for word in set(words) if "," in word or "." in word]
    with_point = ~np.isnan(numbers(marked, "."))
    with_comma = ~np.isnan(numbers(marked, ","))
    needs_point = (with_point & ~with_comma).any()
    needs_comma = (with_comma & ~with_point).any()
    if needs_point == needs_comma:
        return None
    return "." if needs_point else ","


class Reader:
    """Reads the words of one file, by the options, then the file's own evidence, then training.

    What one block of rows shows of the decimal mark or of a date format holds for the later ones.
    """

    def __init__(self, options: Options, sep: str | None, mark: str | None) -> None:
        trained = options.trained
        self.options = options
        self.sep = sep
        self.mark = options.decimal or mark or trained.decimal
        if self.mark is None and sep in (None, trained.sep):
            self.mark = trained.mark
        self.na = {*options.na, *trained.na} - {*options.not_na}
        self.missing = ({"", *MISSING} - {*options.not_na, *trained.not_na}) | self.na
        self.na_numbers = numbers([word.replace(",", ".") for word in self.na], ".")
        self.doubts_points = sep == ";" or trained.mark == ","  # 1.234 may then be a thousand
        self.date_formats: dict[str, Sequence[str]] = {}

    def remembered(self, X: pd.DataFrame) -> Remembered:
        """What a model that is trained on X needs in order to read other files alike."""
        zones = {
            name_key(name): measure.name
            for name, measure in measures_of(X).items()
            if measure.kind == "time" and measure.name not in ("", UNKNOWN_ZONE)
        }
        return Remembered(
            sep=self.sep,
            mark=self.mark,
            date_formats=self.date_formats,
            decimal=self.options.decimal,
            encoding=self.options.encoding,
            skip=self.options.skip or 0,
            na=list(self.options.na),
            not_na=list(self.options.not_na),
            zones=zones,
        )

    def mark_of(self, words: Sequence[str], name: str) -> str:
        """The file's decimal mark, unless the other one reads more of this column."""
        usual, other = ",." if self.mark == "," else ".,"
        marked = [word for word in words if "," in word or "." in word]
        by_usual = numbers(marked, usual)
        if self.options.decimal or (self.mark and not np.isnan(by_usual).any()):
            return usual
        by_other = numbers(marked, other)
        gain = np.isnan(by_usual).sum() - np.isnan(by_other).sum()
        better = other if gain > 0 else usual
        if gain and not self.mark:
            self.mark = better
        differing = list(compress(marked, np.nan_to_num(by_usual) != np.nan_to_num(by_other)))
        if not self.mark and differing and (self.doubts_points or "," in "".join(differing)):
            raise ValueError(
                f"column {name!r}: {differing[0]!r} can be read in two ways; say which is the "
                "decimal mark with --decimal . or --decimal ,"
            )
        return better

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
        words = pd.Series(texts, dtype=object)
        # Year-first dates are read in any column, since a spreadsheet's own dates arrive so.
        is_iso = [bool(ISO_DATE.match(text)) for text in texts]
        year_first = _dates(words.where(is_iso), "ISO8601")
        if self.options.date_format:
            self.date_formats[name_key(name)] = [self.options.date_format]
            return _dates(words, self.options.date_format).fillna(year_first)
        others = words[year_first.isna()]
        if others.empty:
            return year_first
        return year_first.fillna(self._by_best_format(others, name))

    def _by_best_format(self, words: pd.Series, name: str) -> pd.Series:
        """By the format that reads the most. Two that tie must agree, unless training chose."""
        key = name_key(name)
        trained = self.options.trained.date_formats.get(key, ())
        formats = self.date_formats.get(key) or dict.fromkeys([*trained, *DATE_FORMATS])
        readings = {form: _dates(words, form) for form in formats}
        most = max(reading.count() for reading in readings.values())
        best = [form for form in formats if readings[form].count() == most]
        best = [form for form in best if form in trained] or best
        rivals = [form for form in best if not readings[form].equals(readings[best[0]])]
        if rivals:
            raise ValueError(
                f"column {name!r}: dates such as {words.iloc[0]!r} can be read in two ways; "
                f"give --date-format '{best[0]}' or --date-format '{rivals[0]}'"
            )
        if most:
            self.date_formats[key] = best
        return readings[best[0]]


def _dates(words: pd.Series, form: str) -> pd.Series:
    """A time of day may follow the date, whether or not `form` has one."""
    has_clock = form.startswith("%") and not re.search("%[HI]", form) and ":" in "".join(words)
    dates = pd.Series(pd.NaT, words.index, "datetime64[us]")
    for clock in ("", " %H:%M", " %H:%M:%S") if has_clock else ("",):
        parsed = pd.to_datetime(words, format=form + clock, errors="coerce", utc=True)
        dates = dates.fillna(parsed.dt.tz_convert(None).dt.as_unit("us"))
    return dates
